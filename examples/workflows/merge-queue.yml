# One job, also in the merge queue. Each queued pull request is judged again on its own diff and approvals,
# with the tests of the queue's commit. Make the status patchgate/verdict required.
name: tests

on:
  pull_request:
  # Without this the queue waits for a status that never comes.
  merge_group:
  # Makes the records and the cache that pull requests read.
  push:
    branches: [main]

permissions: {}

jobs:
  test:
    runs-on: ubuntu-latest
    permissions:
      actions: read # the records, and who wrote the cache
      contents: read
      checks: write # annotations
      pull-requests: write # the comment
      statuses: write # patchgate/verdict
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
        # The gate decides what a failure means. On the default branch it stays red.
        continue-on-error: ${{ github.event_name != 'push' }}
      - uses: OWNER/patchgate@v0.2.0
        if: ${{ !cancelled() }}
