# The privileged part. GitHub runs the default branch's copy of this file, so it takes effect once merged.
# Add no step that checks out or runs the pull request's code. Make the status patchgate/verdict required.
name: patchgate-gate

on: # zizmor: ignore[dangerous-triggers] the pull request is only read, as git objects and reports
  workflow_run:
    workflows: [patchgate-tests, patchgate-review]
    types: [completed]
  # Waivers are comments.
  issue_comment:
  # From patchgate-sweep.yml, or by hand.
  workflow_dispatch:
    inputs:
      pull-request:
        description: The number of the pull request to decide on again
        required: true

permissions: {}

jobs:
  # Its own comment must not start it again, as it would with an App's token.
  gate:
    if: >-
      github.event_name == 'workflow_dispatch' ||
      contains(fromJSON('["pull_request", "pull_request_review", "merge_group"]'), github.event.workflow_run.event) ||
      github.event.issue.pull_request &&
      contains(github.event.changes.body.from || github.event.comment.body, 'patchgate ') &&
      !startsWith(github.event.changes.body.from || github.event.comment.body, '<!-- patchgate:')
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
        with:
          workflow: patchgate-tests.yml
      - uses: OWNER/patchgate@v0.2.0
        id: gate
        if: steps.reports.outputs.ready == 'true'

  # If the gate job dies, an earlier green status must not stand. This needs no action and no checkout.
  no-verdict:
    needs: gate
    if: >-
      always() && !needs.gate.outputs.verdict &&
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
          COMMIT: ${{ github.event.workflow_run.head_sha }}
          NUMBER: ${{ github.event.issue.number || inputs.pull-request }}
