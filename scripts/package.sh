#!/usr/bin/env bash
# Checks that each crate for users packages with its licences, and claims no older Rust than its
# dependencies do. It then runs the core's example in a new project outside the checkout: once against
# the package, and once against the last commit through a git URL.
#
#   scripts/package.sh          as above
#   scripts/package.sh --all    also runs an example of each adapter and of the C library, in both ways
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
adapters=(tickbus-bevy tickbus-ggrs tickbus-hecs tickbus-sdl2 tickbus-winit)
crates=(tickbus tickbus-c "${adapters[@]}")

step() { printf '\n-- %s (%d s in)\n' "$1" "$SECONDS"; }

fail() {
    echo "error: $*" >&2
    exit 1
}

case $* in
    "") chosen=(tickbus) ;;
    --all)
        chosen=("${crates[@]}")
        scripts/install-debian.sh libsdl2-dev libxcursor1 libxi6 libxkbcommon-x11-0 xauth xdotool xvfb
        ;;
    *) fail "usage: $0 [--all]" ;;
esac
command -v jq >/dev/null || scripts/install-debian.sh jq

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
commit=$(git rev-parse HEAD)

folder_of() {
    case $1 in
        tickbus) echo "$root" ;;
        tickbus-c) echo "$root/bindings/c" ;;
        *) echo "$root/integrations/$1" ;;
    esac
}

# Unpacks the package of the crate $1 to $scratch/$1. Only the core's has a lock file, since making
# another's would look for the core in a registry.
unpack() {
    local lock=--exclude-lockfile
    [[ $1 != tickbus ]] || lock=--locked
    cargo package --quiet --manifest-path "$(folder_of "$1")/Cargo.toml" --package "$1" \
        --allow-dirty --no-verify $lock --target-dir "$scratch/packed/$1"
    mkdir "$scratch/$1"
    tar -xzmf "$scratch/packed/$1"/package/*.crate -C "$scratch/$1" --strip-components=1
}

check_licences() {
    local licence
    for licence in LICENSE-APACHE LICENSE-MIT; do
        cmp -s "$licence" "$scratch/$1/$licence" || fail "the package of $1 needs a copy of $licence"
    done
}

# Follows all but dev-dependencies, at their locked versions and with every feature.
check_rust_version() {
    local host newer
    host=$(rustc -vV | sed -n 's/^host: //p')
    newer=$(cargo metadata --quiet --format-version 1 --locked --all-features --filter-platform "$host" \
        --manifest-path "$(folder_of "$1")/Cargo.toml" | jq --raw-output --arg crate "$1" '
        def rust: (.rust_version // "0") | split(".") | map(tonumber) + [0, 0] | .[:3];
        INDEX(.packages[]; .id) as $packages
        | INDEX(.resolve.nodes[]; .id) as $nodes
        | def closure:
            (. + [$nodes[.[]].deps[] | select(any(.dep_kinds[]; .kind != "dev")) | .pkg] | unique) as $more
            | if $more == . then . else $more | closure end;
        (.packages[] | select(.name == $crate)) as $ours
        | $packages[[$ours.id] | closure[]] | select(rust > ($ours | rust))
        | "\(.name) needs \(.rust_version)"')
    [[ -z $newer ]] || fail "the rust-version of $1 is too low:"$'\n'"$newer"
}

# Prints the first Rust example of the README $1 as a program, as rustdoc would complete it.
readme_example() {
    local code
    code=$(awk '/^```rust/ { inside = 1; next } inside && /^```/ { exit } inside' "$1" | sed 's/^# //')
    case $code in
        *"fn main"*) echo "$code" ;;
        *"Ok::<"*) printf 'fn main() -> Result<(), impl std::fmt::Debug> {\n%s\n}\n' "$code" ;;
        *) printf 'fn main() {\n%s\n}\n' "$code" ;;
    esac
}

# Runs the program $1 until its window, whose title has $2, has taken the key Escape.
run_in_window() {
    # shellcheck disable=SC2016
    xvfb-run --auto-servernum --server-args="-screen 0 1024x768x24 -noreset" timeout 60 bash -c '
        "$1" &
        while kill -0 $! 2>/dev/null; do
            xdotool search --onlyvisible --name "$2" windowfocus && xdotool key Escape
            sleep 0.2
        done 2>/dev/null
        wait $!' - "$@"
}

# Runs an example of the crate $1 in a new project, which takes our crates from $2: `package` or `git`.
run_rust() {
    local files=$scratch/$1 example="" title="" others=() features="" crate
    [[ $2 == package ]] || files=$(root=$scratch/clone folder_of "$1")
    case $1 in
        tickbus-bevy) example=skirmish others=(bevy_{app,ecs,time}@0.20) features=std ;;
        tickbus-hecs) others=(hecs@0.11) ;;
        tickbus-sdl2) example=lamp title="Press a key" others=(sdl2@0.38) ;;
        tickbus-winit) example=typing title="jobs done" others=(winit@0.30) ;;
    esac

    cargo new --quiet --vcs none --name game "$scratch/$1-from-$2"
    cd "$scratch/$1-from-$2"
    if [[ $example ]]; then cat "$files/examples/$example.rs"; else readme_example "$files/README.md"; fi >src/main.rs
    [[ $2 == git || $1 == tickbus ]] || use_packages "$1"
    for crate in $(printf '%s\n' tickbus "$1" | uniq); do
        case $2 in
            package) cargo add --quiet --path "$scratch/$crate" ;;
            git) cargo add --quiet --git "file://$root" --rev "$commit" "$crate" ;;
        esac
    done
    for crate in "${others[@]}"; do
        cargo add --quiet --no-default-features --features "$features" "$crate"
    done
    cargo build --quiet
    if [[ $title ]]; then run_in_window "$built/game" "$title"; else "$built/game"; fi
}

# Builds the C library from $1, `package` or `git`, and runs its example.
run_c() {
    case $1 in
        package) cd "$scratch/tickbus-c" && use_packages tickbus-c ;;
        git) cd "$scratch/clone/bindings/c" ;;
    esac
    cargo build --quiet
    "${CC:-cc}" -std=c99 -Iinclude examples/loop.c "$built/libtickbus_c.a" -lpthread -ldl -lm -o "$scratch/loop"
    "$scratch/loop" | grep -x '1500 ms: health 0'
}

# The package $1 names our other crates by version, so this points the project here to their packages.
use_packages() {
    printf '\n[patch.crates-io]\ntickbus.path = "%s"\n' "$scratch/tickbus" >>Cargo.toml
    if [[ $1 == tickbus-ggrs ]]; then printf 'tickbus-hecs.path = "%s"\n' "$scratch/tickbus-hecs" >>Cargo.toml; fi
}

step "Licences and Rust versions"
for crate in "${crates[@]}"; do
    unpack "$crate"
    check_licences "$crate"
    check_rust_version "$crate"
done

# Not the checkout's own directory, where cargo would take the clone's builds for the checkout's.
export CARGO_TARGET_DIR=$target/consumer
built=$CARGO_TARGET_DIR/debug
git clone --quiet --no-checkout "file://$root" "$scratch/clone"
git -C "$scratch/clone" checkout --quiet "$commit"

for crate in "${chosen[@]}"; do
    for source in package git; do
        step "$crate, from $source"
        if [[ $crate == tickbus-c ]]; then (run_c $source); else (run_rust "$crate" $source); fi
    done
done
step "Passed"
