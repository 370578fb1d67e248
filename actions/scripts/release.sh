# shellcheck shell=bash
# The layout of a release, for the script that makes one and the one that downloads it.
#
#   patchgate-TARGET.tar.gz   the program and its licence
#   SHA256SUMS                a line for each file, as sha256sum writes them
#   SOURCE                    the digest of the source that the programs were built from

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Of standard input.
sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -c 1-64
}

version() {
  # The workspace's, which every crate takes.
  sed -n '/^version = /{s/^[^"]*"\([^"]*\)".*/\1/p;q;}' "$project/Cargo.toml"
}

# An action is unpacked without its git folder, so this stands in for a commit id.
source_digest() (
  cd "$project" || exit
  files=$(find Cargo.toml Cargo.lock src crates examples templates -type f | LC_ALL=C sort)
  {
    echo "$files"
    tr '\n' '\0' <<<"$files" | xargs -0 cat
  } | sha256
)
