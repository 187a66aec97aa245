#!/bin/sh
# Runs the loom models of the lanes and receivers. Arguments go to `cargo test`.
set -eu
cd "$(dirname "$0")/.."
# A directory of its own, so that the flag does not make cargo rebuild everything else.
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-target}/loom"
export RUSTFLAGS="${RUSTFLAGS:-} --cfg tickbus_loom"
# Loom's threads have stacks too small to print a backtrace from.
export RUST_BACKTRACE=0
exec cargo test --lib --config 'profile.dev.package.loom.opt-level=2' ::models:: "$@"
