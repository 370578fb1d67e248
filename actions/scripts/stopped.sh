#!/usr/bin/env bash
# Replaces the status of a job that ends without a verdict, so that an earlier green one does not stand.
# shellcheck source=actions/scripts/common.sh
source "$(dirname "$0")/common.sh"

is_on post "$INPUT_POST" || exit 0
[ -n "$COMMIT$NUMBER" ] || exit 0
commit=${COMMIT:-$(api "pulls/$NUMBER" | jq --raw-output .head.sha)}
# By the fragment, another job's patchgate knows whose earlier result no longer counts.
link="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID#patchgate-stopped:$GITHUB_JOB:${GITHUB_WORKFLOW_REF%%@*}"
status='{"context": "patchgate/verdict", "state": "error", "description": "stopped without a verdict", "target_url": "'$link'"}'
api "statuses/$commit" --data "$status" >/dev/null || say warning "the status patchgate/verdict could not be replaced"
