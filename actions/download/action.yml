name: Download reports for patchgate
description: Fetch the reports of the run that tested this pull request's head, as data. It runs none of their content.

inputs:
  workflow:
    description: The file name of the workflow that runs the tests. The default is this workflow.
  token:
    description: Reads the workflow's runs and artifacts.
    default: ${{ github.token }}
  working-directory:
    description: The checkout, if it is not at the top of the workspace.
    default: .

outputs:
  ready:
    description: False while the tests are still running. The decision is then made when they end.
    value: ${{ steps.find.outputs.wait != 'true' }}
  jobs:
    description: A JSON file that lists the `name` and `result` of that run's other jobs, for the input `facts`.
    value: ${{ runner.temp }}/patchgate/jobs.json

runs:
  using: composite
  # No failure here stops the job, which would leave an earlier verdict standing. The tests become unknown.
  steps:
    - name: Find the tests' run
      id: find
      continue-on-error: true
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/../scripts/find-reports.sh"
      env:
        INPUT_WORKFLOW: ${{ inputs.workflow }}
        INPUT_TOKEN: ${{ inputs.token }}

    # An approval that finds no such mark on a running workflow can count on that workflow to see it.
    - name: Mark that the tests have ended
      if: steps.find.outputs.mark
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.find.outputs.mark }}
        path: ${{ runner.temp }}/patchgate/jobs.json
        overwrite: true

    # Never into the checkout's top, where an artifact could replace .git or a script.
    - name: Download the reports
      id: download
      if: steps.find.outputs.artifacts
      continue-on-error: true
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        artifact-ids: ${{ steps.find.outputs.artifacts }}
        run-id: ${{ steps.find.outputs.run }}
        github-token: ${{ inputs.token }}
        path: ${{ inputs.working-directory }}/patchgate-reports/downloaded

    - name: Note what is missing
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/../scripts/finish-reports.sh"
      env:
        GAPS: ${{ steps.find.outputs.gaps }}
        HAS_FAILED: ${{ steps.find.outcome == 'failure' || steps.download.outcome == 'failure' }}
