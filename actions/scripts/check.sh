#!/usr/bin/env bash
# Turns the action's inputs into `patchgate check`.
# shellcheck source=actions/scripts/common.sh
source "$(dirname "$0")/common.sh"

arguments=(check "--cache-dir=$RUNNER_TEMP/patchgate/model")
flag junit "$INPUT_JUNIT"
flag coverage "$INPUT_COVERAGE"
flag policy "$INPUT_POLICY"
flag fact "$INPUT_FACTS"
flag override-by "$INPUT_OVERRIDE_BY"
flag id "$INPUT_ID"
flag legs "$INPUT_LEGS"
flag sarif "$INPUT_SARIF"
is_on post "$INPUT_POST" || arguments+=(--no-post)
if is_on advisory "$INPUT_ADVISORY"; then
  arguments+=(--advisory)
elif [ "$GITHUB_EVENT_NAME $GITHUB_REF" = "push refs/heads/$DEFAULT_BRANCH" ]; then
  # The change has merged, and a push has no approvals to show.
  arguments+=(--advisory)
fi
export PATCHGATE_TOKEN=${INPUT_TOKEN:-${PATCHGATE_TOKEN:-}}
export PATCHGATE_TEAMS_TOKEN=${INPUT_TEAMS_TOKEN:-${PATCHGATE_TEAMS_TOKEN:-}}

status=0
"$BINARY" "${arguments[@]}" || status=$?
if [ $status = 1 ] && grep -qx held=true "$GITHUB_OUTPUT"; then
  echo "This step passes, since the required status patchgate/verdict holds the merge until people have approved."
  status=0
fi
exit $status
