# The privileged part. GitHub runs the default branch's copy of this file, so it takes effect once merged.
# Add no step that checks out or runs the pull request's code. Make the status patchgate/verdict required.
name: patchgate-gate

on: # zizmor: ignore[dangerous-triggers] the pull request is only read, as git objects and reports
  workflow_run:
    workflows: [patchgate-tests, patchgate-review]
    types: [completed]
  pull_request_target:
    types: [edited, labeled, unlabeled, ready_for_review, converted_to_draft]
  # Waivers are comments.
  issue_comment:
  # Fills the cache that pull requests read.
  push:
    branches: [main]

permissions: {}

jobs:
  gate:
    if: >-
      github.event_name == 'pull_request_target' ||
      contains(fromJSON('["pull_request", "pull_request_review", "merge_group"]'), github.event.workflow_run.event) ||
      github.event.issue.pull_request &&
      contains(format('{0} {1}', github.event.comment.body, github.event.changes.body.from), 'patchgate ')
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
        with:
          workflow: patchgate-tests.yml
      - uses: OWNER/patchgate@v0.2.0
        if: steps.reports.outputs.ready == 'true'

  cache:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: OWNER/patchgate@v0.2.0
        with:
          post: false
