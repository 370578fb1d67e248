#!/usr/bin/env bash
# Outputs the `name` of this job's artifact. The name says what reports.jq needs, so that nothing has to be
# unpacked to choose among artifacts.
# shellcheck source=actions/scripts/common.sh
source "$(dirname "$0")/common.sh"

[[ $INPUT_NAME =~ ^[A-Za-z0-9_-]{1,100}$ ]] || fail "the input 'name' may hold only letters, digits, '-' and '_'"
[[ ${INPUT_LEGS:=1} =~ ^[1-9][0-9]{0,3}$ ]] || fail "the input 'legs' is '$INPUT_LEGS', but must be a count"
# Not git itself, which refuses a checkout that another user owns.
tested=$(cat .git/HEAD 2>/dev/null) || true
[[ $tested =~ ^[0-9a-f]{40,64}$ ]] || tested=$(git rev-parse HEAD 2>/dev/null) || tested=$GITHUB_SHA

# Some file must exist, or a job that ran no tests would leave no trace.
mkdir -p patchgate-reports
echo '*' >patchgate-reports/.gitignore

# A job that failed for another reason than its tests may have skipped some.
state=partial
result=$JOB_STATUS
if [ -n "${INPUT_OUTCOME:-}" ] && [ "$GITHUB_EVENT_NAME" != push ]; then
  # The tests' step has `continue-on-error`, so it is another step that can fail the job.
  if [ "$JOB_STATUS" = success ]; then result=$INPUT_OUTCOME; else result=stopped; fi
fi
if [ "$result" = success ]; then
  state=whole
elif [ "$result" = failure ]; then
  runs=(patchgate-reports/*/patchgate-run.json)
  if [ -f "${runs[0]}" ]; then
    ! grep -qE '"exit_status": *-?[1-9]' "${runs[@]}" || state=whole
  elif [ -n "$INPUT_PATH" ]; then
    # Whether its tests explain the failure is for `check` to see, in reports that it can read.
    state=whole
    mkdir -p patchgate-reports/job
    printf '{"version": 2, "runner": "job %s", "job": "%s", "attempt": 1, "started": "%s", "exit_status": 1}\n' \
      "$INPUT_NAME" "${LEG:-0}" "$(date -u +%FT%TZ)" >patchgate-reports/job/patchgate-run.json
  fi
fi
output name "patchgate-reports.$INPUT_NAME.${LEG:-0}.$INPUT_LEGS.$GITHUB_RUN_ATTEMPT.$tested.$state.$RANDOM$RANDOM"
