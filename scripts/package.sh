#!/bin/sh
# Packages the crate, and runs the README's example in a new project outside the checkout: once
# against that package, and once against the last commit through a git URL.
set -eu
cd "$(dirname "$0")/.."
root=$PWD
target=${CARGO_TARGET_DIR:-$root/target}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cargo package --package tickbus --locked --allow-dirty
version=$(cargo pkgid --package tickbus | sed 's/.*[#@]//')
tar -xzf "$target/package/tickbus-$version.crate" -C "$scratch"

cargo new --quiet --vcs none "$scratch/game"
cd "$scratch/game"
awk '/^```rust/ { inside = 1; next } inside && /^```/ { exit } inside' "$root/README.md" >src/main.rs
export CARGO_TARGET_DIR="$target/consumer"

cargo add --quiet --path "$scratch/tickbus-$version"
cargo run --quiet
cargo remove --quiet tickbus
cargo add --quiet --git "file://$root" --rev "$(git -C "$root" rev-parse HEAD)" tickbus
cargo run --quiet
echo "The README's example runs from the package and from git."
