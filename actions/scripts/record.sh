#!/usr/bin/env bash
# Records this run of the default branch. patchgate outputs the name of the `artifact` to keep it in.
# shellcheck source=actions/scripts/common.sh
source "$(dirname "$0")/common.sh"

arguments=(record "--output=$RUNNER_TEMP/patchgate/patchgate.record")
flag junit "$INPUT_JUNIT"
flag coverage "$INPUT_COVERAGE"
flag policy "$INPUT_POLICY"
export PATCHGATE_ID=${INPUT_ID:-${PATCHGATE_ID:-}}
export PATCHGATE_TOKEN=${INPUT_TOKEN:-${PATCHGATE_TOKEN:-}}

mkdir -p "$RUNNER_TEMP/patchgate"
# A job that runs no tests has nothing to record, and must not turn the default branch red.
"$BINARY" "${arguments[@]}" || echo "Nothing was recorded, so pull requests are not compared with this commit."
