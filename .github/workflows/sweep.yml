# Catches what review.yml misses: a first-time contributor's workflows wait for approval, a merge conflict
# starts none, and a fork can delete that file. In a private repository each run is billed as a minute.
name: sweep

on:
  schedule:
    - cron: "7,22,37,52 * * * *"

permissions: {}

jobs:
  sweep:
    runs-on: ubuntu-latest
    permissions:
      actions: write # starts the gate
      contents: read
      pull-requests: read
      statuses: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./actions/sweep
        with:
          workflow: gate.yml
