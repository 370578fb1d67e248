#!/usr/bin/env bash
# Builds $BINARY from the action's source, unless the cache brought one that runs here.
# shellcheck source=actions/scripts/common.sh
source "$(dirname "$0")/common.sh"

"$BINARY" --version 2>/dev/null && exit
need cargo "install Rust and a C compiler, or set the input 'binary'"
# The job's own settings for Rust are meant for the project under test, and so are those in its checkout.
unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_BUILD_TARGET RUSTC_WORKSPACE_WRAPPER
cd "$(dirname "$0")/../.."
cargo build --release --locked --bin patchgate --target-dir "$RUNNER_TEMP/patchgate/target" ||
  fail "patchgate could not be built; the log has cargo's reason"
mkdir -p "$(dirname "$BINARY")"
mv "$RUNNER_TEMP/patchgate/target/release/${BINARY##*/}" "$BINARY"
rm -rf "$RUNNER_TEMP/patchgate/target"
