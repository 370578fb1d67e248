#!/usr/bin/env bash
# Decides whether this job may `restore` and `save` caches.
#
# A run sees its own ref's entries before the default branch's, and a pull request's code can write under its ref.
# A restored entry can put any file anywhere, so it counts as code.
# shellcheck source=actions/scripts/common.sh
source "$(dirname "$0")/common.sh"

is_on cache "$INPUT_CACHE" || exit 0
# A day's commits cost little to read, and an entry for each would crowd out the repository's other caches.
output day "$(date -u +%F)"

if [ "$GITHUB_REF" = "refs/heads/$DEFAULT_BRANCH" ]; then
  output restore true
  case $GITHUB_EVENT_NAME in
    # A run that was dispatched for a pull request handles that pull request's reports.
    push | schedule | workflow_dispatch) [ -n "${PULL_REQUEST:-}" ] || output save true ;;
  esac
elif [ "${RUNS_THE_CHANGE:-}" = true ]; then
  output restore true
elif ! own=$(api "actions/caches?per_page=100" --get --data-urlencode "ref=$GITHUB_REF" 2>/dev/null); then
  echo "No cache is used: it takes the permission 'actions: read' to see who wrote it."
# Keys may match in any case, so the API's own filter is not relied on. One page must hold them all.
elif [[ $own =~ \"total_count\":\ *[0-9]{1,2}[^0-9] ]] && ! grep -qi '"key": *"patchgate-' <<<"$own"; then
  output restore true
else
  say warning "no cache is used: this ref has an entry that starts with 'patchgate-', or too many to tell"
fi
