name: Set up patchgate
description: Put patchgate on the PATH of a job that runs tests with `patchgate collect`.

inputs:
  binary:
    description: A patchgate to use in place of a release, by its path or its name on the PATH.
  release-url:
    description: A mirror that holds the release's files. The default is this action's own repository.
  checksum:
    description: The SHA-256 of the release's SHA256SUMS. With it, only that release is used.
  cache:
    description: Whether to use the Actions cache.
    default: "true"

runs:
  using: composite
  # Most of these steps are the main action's too. An action cannot call a sibling on Enterprise Server.
  steps:
    # Only before any nested action does `github.action_repository` name this one.
    - name: Find patchgate
      id: find
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../scripts/find-binary.sh"
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_RELEASE_URL: ${{ inputs.release-url }}
        INPUT_CHECKSUM: ${{ inputs.checksum }}

    - name: Decide what to cache
      id: cache
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../scripts/plan-cache.sh"
      env:
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        INPUT_CACHE: ${{ inputs.cache }}
        RUNS_THE_CHANGE: "true"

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
      run: bash "$GITHUB_ACTION_PATH/../scripts/build.sh"
      env:
        BINARY: ${{ steps.find.outputs.binary }}

    - name: Save the build
      if: steps.find.outputs.build-key && steps.cache.outputs.save && steps.build-cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.find.outputs.binary }}
        key: ${{ steps.find.outputs.build-key }}

    - name: Add patchgate to the PATH
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/../scripts/add-to-path.sh"
      env:
        BINARY: ${{ steps.find.outputs.binary }}
