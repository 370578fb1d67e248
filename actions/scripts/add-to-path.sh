#!/usr/bin/env bash
# Lets later steps call `patchgate`, and the main action use the same program.
# shellcheck source=actions/scripts/common.sh
source "$(dirname "$0")/common.sh"

# A folder of its own: the given binary's could hide the job's other tools, or be rebuilt by the tests.
folder=$RUNNER_TEMP/patchgate/bin
installed=$folder/patchgate
[ "$RUNNER_OS" != Windows ] || installed+=.exe
mkdir -p "$folder"
[ "$BINARY" -ef "$installed" ] || cp "$BINARY" "$installed"
echo "$folder" >>"$GITHUB_PATH"
echo "PATCHGATE_BINARY=$installed" >>"$GITHUB_ENV"
