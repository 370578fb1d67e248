# The tests run once for each push. A review, a label or a waiver only decides again, from their saved reports.
# Make the status patchgate/verdict required, and neither job: a skipped job counts as passed.
name: patchgate

on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled, ready_for_review, converted_to_draft]
  pull_request_review:
    types: [submitted, edited, dismissed]
  # Waivers are comments. This event has a token that can write, so only `gate` may run on it.
  issue_comment: # zizmor: ignore[dangerous-triggers]
  merge_group:
  # Fills the cache that pull requests read.
  push:
    branches: [main]

permissions: {}

jobs:
  test:
    if: >-
      github.event_name == 'push' || github.event_name == 'merge_group' ||
      contains(fromJSON('["opened", "synchronize", "reopened"]'), github.event.action)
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

  # Runs none of the project's code.
  gate:
    needs: test
    if: >-
      !cancelled() && (github.event_name != 'issue_comment' || github.event.issue.pull_request &&
      contains(format('{0} {1}', github.event.comment.body, github.event.changes.body.from), 'patchgate '))
    runs-on: ubuntu-latest
    permissions:
      actions: read # the tests' reports
      contents: read
      checks: write # annotations
      pull-requests: write # the comment
      statuses: write # patchgate/verdict
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/patchgate/actions/download@v0.2.0
        id: reports
      - uses: OWNER/patchgate@v0.2.0
        if: steps.reports.outputs.ready == 'true'
