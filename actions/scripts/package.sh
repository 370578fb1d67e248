#!/usr/bin/env bash
# Makes the files of a release.
# Usage: package.sh archive FOLDER TARGET PROGRAM   for each target, and then
#        package.sh checksums FOLDER TAG
set -euo pipefail
# shellcheck source=actions/scripts/release.sh
source "$(dirname "$0")/release.sh"

mkdir -p "$2"
case $1 in
  archive)
    tar -czf - -C "$(dirname "$4")" "$(basename "$4")" -C "$project" LICENSE >"$2/patchgate-$3.tar.gz"
    ;;
  checksums)
    [ "$3" = "v$(version)" ] || { echo "the tag is $3, but Cargo.toml says v$(version)" >&2; exit 2; }
    cd "$2"
    source_digest >SOURCE
    for file in SOURCE patchgate-*.tar.gz; do
      echo "$(sha256 <"$file")  $file"
    done >SHA256SUMS
    ;;
  *)
    echo "unknown step: $1" >&2
    exit 2
    ;;
esac
