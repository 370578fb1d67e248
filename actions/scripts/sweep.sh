#!/usr/bin/env bash
# Starts the gate's workflow for each open pull request on which something happened after its verdict.
# shellcheck source=actions/scripts/common.sh
source "$(dirname "$0")/common.sh"

need jq "the pull requests cannot be read without it"
[[ $INPUT_WORKFLOW =~ ^[A-Za-z0-9._-]+\.ya?ml$ ]] || fail "the input 'workflow' is '$INPUT_WORKFLOW', but must be a file's name"

query=$(jq --null-input --rawfile query "$(dirname "$0")/sweep.graphql" \
  --arg owner "${GITHUB_REPOSITORY%/*}" --arg name "${GITHUB_REPOSITORY#*/}" '{$query, variables: {$owner, $name}}')
numbers=$(request "$GITHUB_GRAPHQL_URL" --data "$query" | jq --from-file "$(dirname "$0")/sweep.jq") ||
  fail "cannot list the pull requests; the job needs the permissions to read contents, pull-requests and statuses"

for number in $numbers; do
  echo "Deciding again on pull request $number."
  dispatch=$(jq --null-input --arg ref "$GITHUB_REF_NAME" --arg number "$number" '{$ref, inputs: {"pull-request": $number}}')
  api "actions/workflows/$INPUT_WORKFLOW/dispatches" --data "$dispatch" >/dev/null ||
    fail "cannot start $INPUT_WORKFLOW; the job needs the permission 'actions: write'"
done
