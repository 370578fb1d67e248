# The unprivileged part: it runs the pull request's code, with a token that can only read.
name: patchgate-tests

on:
  pull_request:
  merge_group:
  # Makes the records and the cache that pull requests read.
  push:
    branches: [main]

permissions: {}

jobs:
  test:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          # After a failure, the tests run on the base too.
          fetch-depth: ${{ github.event_name == 'merge_group' && '0' || '2' }}
      # What the tests need.
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: 3.x
      - run: pip install pytest coverage
      - uses: OWNER/patchgate/actions/setup@v0.2.0
      - run: patchgate collect -- pytest
        id: tests
        # The gate decides what a failure means. On the default branch it stays red.
        continue-on-error: ${{ github.event_name != 'push' }}
      - uses: OWNER/patchgate/actions/upload@v0.2.0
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
      - uses: OWNER/patchgate/actions/download@v0.2.0
      - uses: OWNER/patchgate@v0.2.0
        with:
          id: patchgate-gate/gate
          post: false
