# A review of a fork's pull request gets a token that cannot post.
# The end of this run starts patchgate-gate.yml, whose token can.
name: patchgate-review

on:
  pull_request_review:
    types: [submitted, edited, dismissed]

permissions: {}

jobs:
  relay:
    runs-on: ubuntu-latest
    steps:
      - run: "true"
