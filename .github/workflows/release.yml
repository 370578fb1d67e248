# A tag vX.Y.Z that matches Cargo.toml becomes a release. It uses no cache, so that nothing but the tag goes in.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

jobs:
  build:
    strategy:
      matrix:
        include:
          - {target: x86_64-unknown-linux-musl, runner: ubuntu-24.04}
          - {target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm}
          - {target: x86_64-apple-darwin, runner: macos-15-intel}
          - {target: aarch64-apple-darwin, runner: macos-15}
          - {target: x86_64-pc-windows-msvc, runner: windows-2025, suffix: .exe}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    defaults:
      run:
        shell: bash
    env:
      CARGO_PROFILE_RELEASE_STRIP: symbols
      TARGET: ${{ matrix.target }}
      PROGRAM: target/${{ matrix.target }}/release/patchgate${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          echo CC=musl-gcc >>"$GITHUB_ENV"
          echo HOST_CC=cc >>"$GITHUB_ENV"
      - run: |
          rustup target add "$TARGET"
          cargo build --release --locked --target "$TARGET"
          "$PROGRAM" demo
          actions/scripts/package.sh archive dist "$TARGET" "$PROGRAM"
      - if: runner.os == 'Linux'
        run: file "$PROGRAM" | grep -E 'static(ally|-pie) linked'
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write # the release
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          path: dist
          merge-multiple: true
      - run: |
          actions/scripts/package.sh checksums dist "$GITHUB_REF_NAME"
          checksum=$(sha256sum <dist/SHA256SUMS | cut -c 1-64)
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes "To pin this release: checksum: $checksum"
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
