#!/usr/bin/env bash
# Readies the downloaded reports for `check`. Whatever is missing becomes a run that did not finish, so that
# the verdict is undecided and replaces any earlier one.
# shellcheck source=actions/scripts/common.sh
source "$(dirname "$0")/common.sh"

[ "$HAS_FAILED" = false ] || GAPS="the step that downloads the reports"
mkdir -p patchgate-reports "$RUNNER_TEMP/patchgate"
scratch=$RUNNER_TEMP/patchgate/manifest.json
suites=$RUNNER_TEMP/patchgate/suites.json
echo null >"$suites"
while IFS= read -r -d '' manifest; do
  # Only each job's last attempt was downloaded. `check` would let a retried leg replace the other legs too.
  # A broken manifest is for `check` to report.
  jq '.attempt = 1' <"$manifest" >"$scratch" 2>/dev/null || continue
  jq --compact-output .suite "$scratch" >>"$suites"
  mv "$scratch" "$manifest"
done < <(find patchgate-reports -type f -name patchgate-run.json -size -65536k -print0)

[ -n "$GAPS" ] || exit 0
count=0
while read -r suite; do
  folder=patchgate-reports/missing-$((++count))
  mkdir "$folder"
  printf '{"version": 2, "runner": "%s", "suite": %s, "attempt": 1, "started": "%s"}\n' \
    "$GAPS" "$suite" "$(date -u +%FT%TZ)" >"$folder/patchgate-run.json"
done < <(sort -u "$suites")
