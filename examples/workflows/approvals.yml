# The tests run once for each push. A review, a label or a waiver only decides again, from their saved reports.
# Make the status patchgate/verdict required, and no job: a skipped job counts as passed.
name: patchgate

on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled, ready_for_review, converted_to_draft]
  pull_request_review:
    types: [submitted, edited, dismissed]
  # Waivers are comments. This event has a token that can write, so only `gate` may run on it.
  issue_comment: # zizmor: ignore[dangerous-triggers]
  merge_group:
  # Makes the records and the cache that pull requests read.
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

  # Runs none of the project's code. Its own comment must not start it again, as it would with an App's token.
  gate:
    needs: test
    if: >-
      !cancelled() && (github.event_name != 'issue_comment' || github.event.issue.pull_request &&
      contains(github.event.changes.body.from || github.event.comment.body, 'patchgate ') &&
      !startsWith(github.event.changes.body.from || github.event.comment.body, '<!-- patchgate:'))
    runs-on: ubuntu-latest
    permissions:
      actions: read # the tests' reports, and the records
      contents: read
      checks: write # annotations
      pull-requests: write # the comment
      statuses: write # patchgate/verdict
    outputs:
      verdict: ${{ steps.gate.outputs.verdict }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/patchgate/actions/download@v0.2.0
        id: reports
      - uses: OWNER/patchgate@v0.2.0
        id: gate
        if: steps.reports.outputs.ready == 'true'

  # If the gate job dies, an earlier green status must not stand. This needs no action and no checkout.
  no-verdict:
    needs: gate
    if: >-
      always() && github.event_name != 'push' && !needs.gate.outputs.verdict &&
      contains(fromJSON('["failure", "cancelled"]'), needs.gate.result)
    runs-on: ubuntu-latest
    permissions:
      pull-requests: read
      statuses: write # patchgate/verdict
    steps:
      - run: |
          api() { curl -fsS --retry 3 -H "Authorization: Bearer $TOKEN" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$1" "${@:2}"; }
          commit=${COMMIT:-$(api "pulls/$NUMBER" | jq -r .head.sha)}
          link="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID#patchgate-stopped:gate:${GITHUB_WORKFLOW_REF%%@*}"
          api "statuses/$commit" -d "$(jq -n --arg link "$link" '{context: "patchgate/verdict", state: "error", target_url: $link}')"
        env:
          TOKEN: ${{ github.token }}
          COMMIT: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
          NUMBER: ${{ github.event.issue.number }}
