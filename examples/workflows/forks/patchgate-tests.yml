# The unprivileged part: it runs the pull request's code, with a token that can only read.
name: patchgate-tests

on:
  pull_request:
  merge_group:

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
      # What the tests need.
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: 3.x
      - run: pip install pytest coverage
      - uses: OWNER/patchgate/actions/setup@v0.2.0
      - run: patchgate collect -- pytest
      - uses: OWNER/patchgate/actions/upload@v0.2.0
        if: always()
