# A review, a label or an edit on a fork's pull request gets a token that cannot post.
# The end of this run starts patchgate-gate.yml, whose token can.
name: patchgate-review

on:
  pull_request:
    types: [edited, labeled, unlabeled, ready_for_review, converted_to_draft]
  pull_request_review:
    types: [submitted, edited, dismissed]

permissions: {}

jobs:
  relay:
    runs-on: ubuntu-latest
    steps:
      - run: "true"
