name: Upload reports for patchgate
description: Hand this job's test reports to the job that decides. It needs no permission.

inputs:
  path:
    description: Reports beside those of `patchgate collect`, as files, folders or globs, one a line.
  outcome:
    description: The outcome of the tests' step, if that has `continue-on-error`. It shows a run that never started.
  name:
    description: Tells apart jobs with one id, as in a reusable workflow that is called twice.
    default: ${{ github.job }}
  legs:
    description: How many jobs of this matrix upload. The tests are unknown unless all did.
    default: ${{ strategy.job-total }}
  retention-days:
    description: For how long an approval can be judged without running the tests again.
    default: "30"
  working-directory:
    description: The checkout, if it is not at the top of the workspace.
    default: .

runs:
  using: composite
  steps:
    - name: Name the reports
      id: name
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/../scripts/name-reports.sh"
      env:
        JOB_STATUS: ${{ job.status }}
        LEG: ${{ strategy.job-index }}
        INPUT_LEGS: ${{ inputs.legs }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_OUTCOME: ${{ inputs.outcome }}
        INPUT_PATH: ${{ inputs.path }}

    - name: Upload the reports
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.name.outputs.name }}
        path: |
          ${{ inputs.working-directory }}/patchgate-reports
          ${{ inputs.path }}
        include-hidden-files: true
        retention-days: ${{ inputs.retention-days }}
