#!/usr/bin/env bash
# Checks the platforms that docs/platforms.md lists.
#
#   scripts/platforms.sh [wasm] [browser] [aarch64] [windows] [macos] [workflow]
#
# With no part named it runs them all. A target's standard library comes from your toolchain if that
# has it, and else from conda-forge, with a compiler to match, into target/platforms.
# `--fetch-wasm` does only that for wasm, so that CI can download while it builds.
set -euo pipefail
cd "$(dirname "$0")/.."
# The same in both workspaces, so that they share their builds of dependencies.
export CARGO_PROFILE_DEV_DEBUG=false

target=${CARGO_TARGET_DIR:-target}
[[ $target == /* ]] || target=$PWD/$target
work=$target/platforms
host=$(rustc -vV | sed -n 's/^host: //p')
adapters=(--manifest-path integrations/Cargo.toml)

step() { printf '\n-- %s (%d s in)\n' "$1" "$SECONDS"; }
has() { command -v "$1" >/dev/null; }

fail() {
    echo "error: $*" >&2
    exit 1
}

# Makes sure of the program $1, which the other arguments are the Debian packages of.
need() {
    has "$1" || { has apt-get && scripts/install-debian.sh "${@:2}" && has "$1"; } ||
        fail "\`$1\` is missing. On Debian it comes with: ${*:2}"
}

# Installs packages from conda-forge in the directory $1.
conda_install() {
    local verb=create
    [[ -d $1/conda-meta ]] && verb=install
    micromamba "$verb" --quiet --yes --override-channels --channel conda-forge --prefix "$@"
}

# Makes `cross` build for the target $1, into $built. $2 is the version to take from conda-forge.
use_target() {
    triple=$1 toolchain=$PATH built=$target
    [[ -d $(rustc --print target-libdir --target "$triple") ]] && return
    local prefix=$work/rust-$2 advice="Run \`rustup target add $triple\`"
    toolchain=$prefix/bin:$PATH built=$work/build-$2
    [[ -e $prefix/has-$triple ]] && return
    has micromamba || fail "Rust's library for $triple is missing. $advice, or install micromamba."
    # Its dependencies are a C toolchain, which a machine with Rust already has.
    conda_install "$prefix" --no-deps "rust=$2" "rust-std-$host=$2" "rust-std-$triple=$2" ||
        fail "conda-forge did not supply Rust $2 for $triple. $advice."
    touch "$prefix/has-$triple"
}

cross() { PATH=$toolchain CARGO_TARGET_DIR=$built cargo "$1" --locked --target "$triple" "${@:2}"; }

# How each platform runs the scenario.
on_host() { "$target/debug/platforms" "$@"; }
on_wasm() { node platforms/run.mjs "$wasm_module" "$@"; }
on_aarch64() { qemu-aarch64 -L /usr/aarch64-linux-gnu "$aarch64_program" "$@"; }

# Fails with the first difference between the transcripts $1 and $2.
expect_same() {
    cmp -s "$1" "$2" && return
    diff "$1" "$2" | head -n 6 | cut -c 1-400 >&2 || true
    fail "$2 differs from $1"
}

# Opens on the platform $2 the files that $1 saved. Each game must carry on as if it had never stopped.
open_saves() {
    local game format out=$work/out
    for game in listeners events; do
        grep "^$game second half:" "$out/host/serial.txt" >"$out/$game.txt"
        for format in json postcard; do
            "on_$2" open $game $format <"$out/$1/$game.$format" >"$out/$2/$game.$format.from-$1.txt"
            expect_same "$out/$game.txt" "$out/$2/$game.$format.from-$1.txt"
        done
    done
    echo "$2 opens the saves of $1, and carries on alike"
}

# Plays the scenario on the platform $1, and trades saves with each that has played it before.
played=()
play() {
    local out=$work/out/$1 threads game format other
    rm -rf "$out"
    mkdir -p "$out"
    for threads in serial auto parallel global custom jobs; do
        "on_$1" play $threads >"$out/$threads.txt"
        expect_same "$work/out/host/serial.txt" "$out/$threads.txt"
    done
    echo "$1: checksum $(cksum <"$out/serial.txt" | cut -d ' ' -f 1) under every dispatch and pool"
    for game in listeners events; do
        for format in json postcard; do
            "on_$1" save $game $format >"$out/$game.$format"
        done
    done
    for other in ${played[@]+"${played[@]}"}; do
        open_saves "$other" "$1"
        open_saves "$1" "$other"
    done
    played+=("$1")
}

play_on_host() {
    ((${#played[@]})) && return
    step "The scenario on the host, $host"
    cargo build --locked --package platforms --target-dir "$target"
    play host
}

use_wasm() { use_target wasm32-unknown-unknown 1.96.0; }

check_wasm() {
    # These know when there is no clock. Elsewhere it could be read on a path that the scenario misses.
    local careful='^src/(deliver/|frame/|events/parallel.rs|util/timeout.rs)'
    if grep -rnE '^[^/]*\b(Instant|SystemTime)\b' src | grep -vE "$careful"; then
        fail "reading the system's clock panics on wasm: see src/util/timeout.rs"
    fi
    need node nodejs
    use_wasm
    play_on_host
    step "The scenario on $triple, under node"
    cross build --package platforms
    wasm_module=$built/$triple/debug/platforms.wasm
    play wasm
    step "The core, and the hecs and winit adapters, for $triple"
    cross clippy --all-features --package tickbus --package tickbus-hecs -- -D warnings
    cross clippy "${adapters[@]}" --package tickbus-winit --lib --example web -- -D warnings
}

check_browser() {
    need node nodejs
    need "${CHROMIUM:=chromium}" chromium
    use_wasm
    step "The winit adapter in a browser"
    local version bindgen
    # The tool must be of the library's version.
    version=$(cargo pkgid "${adapters[@]}" wasm-bindgen | sed 's/.*@//')
    bindgen=$work/wasm-bindgen-$version
    [[ -x $bindgen/bin/wasm-bindgen ]] ||
        cargo install wasm-bindgen-cli --version "$version" --bin wasm-bindgen \
            --quiet --debug --root "$bindgen"
    cross build "${adapters[@]}" --package tickbus-winit --example web
    "$bindgen/bin/wasm-bindgen" --target web --out-dir "$work/web" "$built/$triple/debug/examples/web.wasm"
    node platforms/browser.mjs "$CHROMIUM" "$work/web"
}

check_aarch64() {
    need qemu-aarch64 qemu-user
    need aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    use_target aarch64-unknown-linux-gnu 1.94.0
    play_on_host
    step "The scenario on $triple, under qemu"
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc cross build --package platforms
    aarch64_program=$built/$triple/debug/platforms
    play aarch64
}

check_windows() {
    use_target x86_64-pc-windows-msvc 1.96.0
    step "The core, the adapters, the demos and their tests, for $triple"
    AR_x86_64_pc_windows_msvc=$PWD/platforms/empty-lib.sh \
        cross check --workspace --all-targets --all-features
    cross check "${adapters[@]}" --workspace --all-targets
}

check_macos() {
    use_target aarch64-apple-darwin 1.96.0
    step "The core, for $triple"
    cross check --package tickbus --all-features
}

check_workflow() {
    step "The GitHub workflow"
    local PATH=$PATH:$work/actionlint/bin
    has actionlint || { has micromamba && conda_install "$work/actionlint" actionlint; } ||
        fail "\`actionlint\` is missing. Install it, or micromamba."
    actionlint .github/workflows/*.yml
}

if [[ $* == --fetch-wasm ]]; then
    use_wasm
    exit
fi

all=(wasm browser aarch64 windows macos workflow)
(($#)) || set -- "${all[@]}"
for part; do
    declare -F "check_$part" >/dev/null || fail "unknown part \`$part\`. The parts are: ${all[*]}"
done
for part; do
    "check_$part"
done
step "Passed: $*"
