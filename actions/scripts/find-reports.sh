#!/usr/bin/env bash
# Finds the workflow run that tested this event's commit. Outputs its `run` and `artifacts`, or `wait`.
# shellcheck source=actions/scripts/common.sh
source "$(dirname "$0")/common.sh"

# The checkout may be the pull request's, with reports or a link of its own making.
rm -rf patchgate-reports
need jq "the reports cannot be found without it"

event() {
  jq --raw-output "$1 // empty" "$GITHUB_EVENT_PATH"
}

get() {
  api "$1" || fail "cannot read ${1%%\?*}; the job needs the permissions to read actions, pull-requests and statuses"
}

# list PATH KEY: the items of every page, as one array.
list() {
  local page=0 reply
  while ((++page <= 20)); do
    reply=$(get "$1&per_page=100&page=$page") || exit
    jq --compact-output ".$2[]" <<<"$reply"
    [ "$(jq ".$2 | length" <<<"$reply")" = 100 ] || return 0
  done
  fail "${1%%\?*} has more than 2,000 entries"
}

look_at() {
  run=$1
  artifacts=$(list "actions/runs/$run/artifacts?" artifacts | jq --slurp .)
  reports=$(jq --from-file "$(dirname "$0")/reports.jq" <<<"$artifacts")
  has_reports=$(jq .found <<<"$reports")
}

# Takes the newest run with reports. Sets `is_early` if a gate is yet to start that will see what this event brings.
search() {
  local runs id status attempt is_judged any_judged=false any_running=false
  runs=$(list "actions/workflows/$workflow/runs?event=$1&head_sha=$head" workflow_runs |
    jq --raw-output --slurp 'sort_by(-.id)[] | "\(.id) \(if .conclusion == "action_required" then "waiting" else .status end) \(.run_attempt)"')
  while read -r id status attempt; do
    [ "${id:-$GITHUB_RUN_ID}" != "$GITHUB_RUN_ID" ] || continue
    look_at "$id"
    is_judged=$(jq --arg mark "patchgate-judging.$attempt" 'any(.name == $mark)' <<<"$artifacts")
    if $has_reports; then
      [ "$status" = completed ] || $is_judged || is_early=true
      return
    fi
    ! $is_judged || any_judged=true
    [ "$status" = completed ] || any_running=true
  done < <(tr -d '\r' <<<"$runs")
  if $any_running && ! $any_judged; then is_early=true; fi
}

own_workflow=${GITHUB_WORKFLOW_REF%%@*}
workflow=${INPUT_WORKFLOW:-$own_workflow}
workflow=${workflow##*/}
[[ $workflow =~ ^[A-Za-z0-9._-]+\.ya?ml$ ]] || fail "the input 'workflow' is '$workflow', but must be a file's name, such as ci.yml"
is_own=false has_reports=false is_early=false run='' cause=$GITHUB_EVENT_NAME
[ "$workflow" != "${own_workflow##*/}" ] || is_own=true

named_pull=$(event '.inputs["pull-request"]')
[[ $named_pull =~ ^[0-9]*$ ]] || fail "the input 'pull-request' must be a number"

case $GITHUB_EVENT_NAME.$(event .action).$named_pull in
  workflow_dispatch..?*) head=$(get "pulls/$named_pull" | jq --raw-output .head.sha) cause=pull_request ;;
  workflow_run.*) head=$(event .workflow_run.head_sha) cause=$(event .workflow_run.event) ;;
  issue_comment.*) head=$(get "pulls/$(event .issue.number)" | jq --raw-output .head.sha) ;;
  pull_request.opened. | pull_request.synchronize. | pull_request.reopened.) $is_own && head='' || head=$(event .pull_request.head.sha) ;;
  pull_request*) head=$(event .pull_request.head.sha) ;;
  *) $is_own && head='' || head=$GITHUB_SHA ;;
esac
case $cause in
  pull_request* | issue_comment) cause=pull_request ;;
esac

if [ "$(event .workflow_run.path)" = ".github/workflows/$workflow" ] && [ "$(event .workflow_run.event)" = "$cause" ]; then
  # The lists of runs can lag behind this event.
  look_at "$(event .workflow_run.id)"
elif $is_own && [ "$cause" = "$GITHUB_EVENT_NAME" ]; then
  look_at "$GITHUB_RUN_ID"
fi
if ! $has_reports && [ -n "$head" ]; then
  search "$cause"
fi

if $is_early; then
  shown=$(get "commits/$head/status?per_page=100" | jq --raw-output '.statuses[] | select(.context == "patchgate/verdict").state')
  # A green status must not outlast a withdrawn approval for as long as someone keeps the tests running.
  if [ "$shown" = success ]; then
    output gaps "the tests"
  else
    echo "The tests are still running. The decision is made when they end."
    output wait true
  fi
  exit
fi

if [ -z "$run" ]; then
  say warning "$workflow has not run for this commit"
  exit
fi
mkdir -p "$RUNNER_TEMP/patchgate"
jobs=$(list "actions/runs/$run/jobs?filter=latest" jobs |
  jq --slurp --arg gate "$($is_own && echo "$GITHUB_JOB")" --from-file "$(dirname "$0")/jobs.jq")
jq .results <<<"$jobs" >"$RUNNER_TEMP/patchgate/jobs.json"
output run "$run"
output artifacts "$(jq --raw-output .ids <<<"$reports")"
output gaps "$(jq --raw-output --argjson lost "$(jq .lost <<<"$jobs")" '.gaps + $lost | join(" and of ")' <<<"$reports")"
echo "PATCHGATE_TESTED=$(jq --raw-output .tested <<<"$reports")" >>"$GITHUB_ENV"
if $is_own && [ "$GITHUB_EVENT_NAME" = pull_request ]; then
  output mark "patchgate-judging.$GITHUB_RUN_ATTEMPT"
fi
