name: Sweep pull requests for patchgate
description: Start the gate again for each pull request whose reviews, labels or target changed after its verdict.

inputs:
  workflow:
    description: The file name of the gate's workflow, which takes the input `pull-request`.
    required: true
  token:
    description: Reads the pull requests and starts the workflow.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Find what the gate has not seen
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../scripts/sweep.sh"
      env:
        INPUT_WORKFLOW: ${{ inputs.workflow }}
        INPUT_TOKEN: ${{ inputs.token }}
