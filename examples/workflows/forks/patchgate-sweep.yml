# Catches what patchgate-review.yml misses: a first-time contributor's workflows wait for approval, a merge conflict
# starts none, and a fork can delete that file. In a private repository each run is billed as a minute.
name: patchgate-sweep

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
      - uses: OWNER/patchgate/actions/sweep@v0.2.0
        with:
          workflow: patchgate-gate.yml
