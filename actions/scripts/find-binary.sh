#!/usr/bin/env bash
# Outputs `binary`: the one given, a release, or the place of one that is still to be built and has a `build-key`.
# shellcheck source=actions/scripts/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=actions/scripts/release.sh
source "$(dirname "$0")/release.sh"

use_given() {
  local found
  found=$(type -P -- "$1") || fail "the binary '$1' is neither a program's path nor on the PATH"
  output binary "$(cd "$(dirname -- "$found")" && pwd)/${found##*/}"
}

target() {
  local processor=$RUNNER_ARCH
  case $processor in
    X64) processor=x86_64 ;;
    ARM64) processor=aarch64 ;;
  esac
  case $RUNNER_OS in
    macOS) echo "$processor-apple-darwin" ;;
    Windows) echo "$processor-pc-windows-msvc" ;;
    *) echo "$processor-unknown-linux-musl" ;;
  esac
}

# No token is sent: the release may be on another server.
download() {
  curl --silent --fail --location --globoff --retry 3 --connect-timeout 20 --max-time 300 \
    --proto-redir =https --output "$downloads/$1" --url "$release/$1"
}

# verify FILE CHECKSUM
verify() {
  local actual
  actual=$(sha256 <"$downloads/$1")
  [ "$actual" = "$2" ] || fail "$1 of the release has the checksum $actual, not '$2'; nothing of it was run"
}

listed() {
  awk -v file="$1" '$2 == file { print $1 }' "$downloads/SHA256SUMS"
}

# Leaves `obstacle` empty if the release is now in place. A wrong checksum ends the step.
use_release() {
  local archive
  archive=patchgate-$(target).tar.gz
  obstacle="this copy of the action belongs to no repository"
  [ -n "$release" ] || return 0
  obstacle="release v$(version) could not be downloaded"
  download SHA256SUMS || return 0
  [ -z "$INPUT_CHECKSUM" ] || verify SHA256SUMS "$(tr -d '[:space:]' <<<"$INPUT_CHECKSUM" | tr A-F a-f)"
  if [ "$(listed SOURCE)" != "$(sha256 <<<"$digest")" ]; then
    obstacle="release v$(version) was built from other source than this action's"
  elif [ -z "$(listed "$archive")" ]; then
    obstacle="release v$(version) has no $archive"
  elif download "$archive"; then
    verify "$archive" "$(listed "$archive")"
    mkdir -p "$folder/bin"
    (cd "$folder/bin" && tar -xzf - "$program") <"$downloads/$archive"
    obstacle=
  fi
}

if [ -n "${INPUT_BINARY:-${PATCHGATE_BINARY:-}}" ]; then
  use_given "${INPUT_BINARY:-$PATCHGATE_BINARY}"
  exit
fi

folder=$RUNNER_TEMP/patchgate
downloads=$folder/downloads
program=patchgate
[ "$RUNNER_OS" != Windows ] || program=patchgate.exe
release=${INPUT_RELEASE_URL:-${ACTION_REPOSITORY:+$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$(version)}}
release=${release%/}
digest=$(source_digest)
mkdir -p "$downloads"
use_release
output binary "$folder/bin/$program"
if [ -n "$obstacle" ]; then
  [ -z "$INPUT_CHECKSUM" ] || fail "a checksum is given, but $obstacle"
  echo "patchgate comes from source, since $obstacle."
  output build-key "patchgate-binary-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-other}-$digest"
fi
