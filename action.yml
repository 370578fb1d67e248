name: patchgate
description: Decide whether a pull request may merge, how risky it is, and which line is probably wrong.
branding:
  icon: git-merge
  color: green

inputs:
  junit:
    description: JUnit files, folders or globs, one a line. By default they are found.
  coverage:
    description: Coverage files, folders or globs, one a line. By default they are found.
  policy:
    description: Policies that apply beside the repository's own, one a line.
  facts:
    description: Other tools' JSON for rules to read, as one NAME=FILE a line.
  advisory:
    description: Say what would block, and pass.
    default: "false"
  post:
    description: Whether to post the status, the check run and the comment.
    default: "true"
  override-by:
    description: Who may pass any verdict in an emergency, as one @user or @org/team a line.
  id:
    description: Keeps this result apart from other jobs'. The default is the workflow, the job and its matrix values.
  legs:
    description: How many jobs of this matrix run the action. The status waits for them all.
    default: ${{ strategy.job-total }}
  sarif:
    description: A file to write the annotations to, as SARIF.
  token:
    description: Reads the pull request and posts the result.
    default: ${{ github.token }}
  teams-token:
    description: Reads the organisation's teams, which the job's own token cannot.
  working-directory:
    description: The checkout, if it is not at the top of the workspace.
    default: .
  binary:
    description: A patchgate to use in place of a release, by its path or its name on the PATH.
  release-url:
    description: A mirror that holds the release's files. The default is this action's own repository.
  checksum:
    description: The SHA-256 of the release's SHA256SUMS. With it, only that release is used.
  cache:
    description: Whether to use the Actions cache.
    default: "true"

outputs:
  verdict:
    description: "`pass`, `blocked` or `undecided`."
    value: ${{ steps.check.outputs.verdict }}
  waiting:
    description: Whether only people's approval is missing.
    value: ${{ steps.check.outputs.waiting }}
  risk-level:
    description: "`low`, `medium` or `high`; empty if the risk is unknown."
    value: ${{ steps.check.outputs.risk-level }}
  risk-percentile:
    description: The share of this repository's changes that scored lower, from 0 to 100.
    value: ${{ steps.check.outputs.risk-percentile }}
  risk-probability:
    description: The chance that the change needs a fix, from 0 to 1.
    value: ${{ steps.check.outputs.risk-probability }}
  suspects:
    description: How many lines are suspected with confidence.
    value: ${{ steps.check.outputs.suspects }}
  pull-request:
    description: The pull request's number.
    value: ${{ steps.check.outputs.pull-request }}
  head:
    description: The commit that was judged.
    value: ${{ steps.check.outputs.head }}
  tested:
    description: The commit that the tests ran on.
    value: ${{ steps.check.outputs.tested }}

runs:
  using: composite
  steps:
    # Only before any nested action does `github.action_repository` name this one.
    - name: Find patchgate
      id: find
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/actions/scripts/find-binary.sh"
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_RELEASE_URL: ${{ inputs.release-url }}
        INPUT_CHECKSUM: ${{ inputs.checksum }}

    - name: Decide what to cache
      id: cache
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/actions/scripts/plan-cache.sh"
      env:
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        PULL_REQUEST: ${{ github.event.inputs.pull-request }}
        INPUT_CACHE: ${{ inputs.cache }}
        INPUT_TOKEN: ${{ inputs.token }}

    - name: Restore the build
      id: build-cache
      if: steps.find.outputs.build-key && steps.cache.outputs.restore
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.find.outputs.binary }}
        key: ${{ steps.find.outputs.build-key }}

    - name: Build patchgate
      if: steps.find.outputs.build-key
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/actions/scripts/build.sh"
      env:
        BINARY: ${{ steps.find.outputs.binary }}

    - name: Save the build
      if: steps.find.outputs.build-key && steps.cache.outputs.save && steps.build-cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.find.outputs.binary }}
        key: ${{ steps.find.outputs.build-key }}

    - name: Restore the model
      id: model-cache
      if: steps.cache.outputs.restore
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/patchgate/model
        key: patchgate-model-${{ steps.cache.outputs.day }}
        restore-keys: patchgate-model-

    # Before the check, whose failure would skip it. A red run is recorded too.
    - name: Record the default branch's run
      id: record
      if: github.event_name == 'push' && github.ref == format('refs/heads/{0}', github.event.repository.default_branch)
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/actions/scripts/record.sh"
      env:
        BINARY: ${{ steps.find.outputs.binary }}
        PATCHGATE_MATRIX: ${{ toJSON(matrix) }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_COVERAGE: ${{ inputs.coverage }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_ID: ${{ inputs.id }}
        INPUT_TOKEN: ${{ inputs.token }}

    # Enterprise Server refuses the upload. Its pull requests then have no record, and say so.
    - name: Keep the record
      if: steps.record.outputs.artifact
      continue-on-error: true
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.record.outputs.artifact }}
        path: ${{ runner.temp }}/patchgate/patchgate.record
        overwrite: true

    - name: Check the change
      id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/actions/scripts/check.sh"
      env:
        BINARY: ${{ steps.find.outputs.binary }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        PATCHGATE_MATRIX: ${{ toJSON(matrix) }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_COVERAGE: ${{ inputs.coverage }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_FACTS: ${{ inputs.facts }}
        INPUT_ADVISORY: ${{ inputs.advisory }}
        INPUT_POST: ${{ inputs.post }}
        INPUT_OVERRIDE_BY: ${{ inputs.override-by }}
        INPUT_ID: ${{ inputs.id }}
        INPUT_LEGS: ${{ inputs.legs }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_TEAMS_TOKEN: ${{ inputs.teams-token }}

    - name: Withdraw any earlier verdict
      if: always() && !steps.check.outputs.verdict && github.event.workflow_run.event != 'push'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/actions/scripts/stopped.sh"
      env:
        COMMIT: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha || github.event.workflow_run.head_sha }}
        NUMBER: ${{ github.event.issue.pull_request && github.event.issue.number || github.event.inputs.pull-request }}
        INPUT_POST: ${{ inputs.post }}
        INPUT_TOKEN: ${{ inputs.token }}

    - name: Save the model
      if: steps.cache.outputs.save && steps.check.outputs.risk-level && steps.model-cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/patchgate/model
        key: patchgate-model-${{ steps.cache.outputs.day }}
