# gate.yml decides from this workflow's reports and results.
name: ci

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions: {}

concurrency:
  group: ci-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          init-shell: none
      - run: .ci/run

  # With the oldest Rust that Cargo.toml allows, and under the change's own `collect`.
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    permissions:
      contents: read
    steps:
      # The tests compare the bytes of checked-in files.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          # After a failure, the tests run on the base too.
          fetch-depth: ${{ github.event_name == 'merge_group' && '0' || '2' }}
      - run: |
          oldest=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$oldest" --profile minimal --component llvm-tools
          rustup override set "$oldest"
          cargo build --locked
      - uses: ./actions/setup
        with:
          binary: target/debug/patchgate${{ runner.os == 'Windows' && '.exe' || '' }}
      - run: patchgate collect -- cargo test --locked
        id: tests
        # The gate decides what a failure means. On the default branch it stays red.
        continue-on-error: ${{ github.event_name != 'push' }}
      - uses: ./actions/upload
        if: always()
        with:
          outcome: ${{ steps.tests.outcome }}

  # Only a push's own run can write a record. With the gate job's id, it is the one that the gate reads.
  record:
    needs: test
    if: ${{ !cancelled() && github.event_name == 'push' }}
    runs-on: ubuntu-latest
    permissions:
      actions: read # the tests' reports, and the records
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./actions/download
      - uses: ./
        with:
          id: gate/gate
          post: false
