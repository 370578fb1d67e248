# approvals.yml with sharded tests and a linter. The last job sees every shard's reports, and gives the other
# jobs' results to rules such as:
#
#   - id: jobs-pass
#     require: facts.jobs.all(job, job.result in ["success", "skipped"])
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
    strategy:
      # A cancelled shard leaves the tests unknown, and then no line is suspected.
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # What the tests need.
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: 3.x
      - run: pip install pytest coverage pytest-split
      - uses: OWNER/patchgate/actions/setup@v0.2.0
      - run: patchgate collect --shard "$SHARD/2" -- pytest --splits 2 --group "$SHARD"
        env:
          SHARD: ${{ matrix.shard }}
      - uses: OWNER/patchgate/actions/upload@v0.2.0
        if: always()

  lint:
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
      - run: pipx run ruff check

  # Runs none of the project's code.
  gate:
    needs: [test, lint]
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
        with:
          facts: jobs=${{ steps.reports.outputs.jobs }}
