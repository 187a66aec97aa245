#!/usr/bin/env bash
# Checks today's code against the release, which it takes from git history.
#
#   scripts/compat.sh [--core] [semver] [tests] [programs] [lint]
#
# With no part named it runs them all. --core leaves out the adapters, which need Bevy and the
# packages that integrations/check installs.
set -euo pipefail
cd "$(dirname "$0")/.."
source compat/common.sh

# Those that the release has.
adapters=(tickbus-bevy tickbus-sdl2 tickbus-winit)

step() { printf '\n-- %s (%d s in)\n' "$1" "$SECONDS"; }

# Writes the API of the package $3 in the workspace $2 to the file $1. Other arguments go to cargo.
# cargo-semver-checks can do this itself, but would build every dependency again for each version.
describe() {
    local flags="-Z unstable-options --output-format json --cap-lints allow"
    local package
    # Cargo would take pages that are there for the JSON of an earlier run, which has been moved.
    for package in $3; do
        rm -rf "$CARGO_TARGET_DIR/doc/${package//-/_}"
    done
    RUSTDOC=$root/compat/rustdoc RUSTDOCFLAGS="$flags --document-private-items --document-hidden-items" \
        cargo doc --quiet --no-deps --lib --manifest-path "$2/Cargo.toml" "${@:4}"
    for package in $3; do
        mv "$CARGO_TARGET_DIR/doc/${package//-/_}.json" "$work/$package.$1.json"
    done
}

# Compares the packages $2 in the workspace $1. Other arguments go to cargo.
compare_api() {
    cp "$1/Cargo.lock" "$release/$1/"
    describe release "$release/$1" "${@:2}"
    describe today "$1" "${@:2}" --locked
    local package
    for package in $2; do
        # A minor release may add to the API and break nothing, whatever the version numbers say.
        cargo semver-checks --release-type minor \
            --baseline-rustdoc "$work/$package.release.json" --current-rustdoc "$work/$package.today.json"
    done
}

check_semver() {
    scripts/install.sh semver-checks
    step "The core's API"
    CARGO_TARGET_DIR=$target compare_api . tickbus --all-features
    step "The core's API without features"
    CARGO_TARGET_DIR=$target compare_api . tickbus
    if ((${#adapters[@]})); then
        step "The adapters' API"
        CARGO_TARGET_DIR=$adapter_target compare_api integrations "${adapters[*]}"
    fi
}

# Turns the released package in $1 into one that has only tests and examples, and depends on
# today's packages in the other directories. Its features become those of the first of them.
retarget() {
    local manifest=$1/Cargo.toml name directory
    name=$(sed -n '2s/^name = "\(.*\)"/\1/p' "$manifest")
    rm -r "${1:?}/src"
    sed -i -E "2s/$name/tests-of-$name/; /^tickbus = /d
        /^\[features\]/,/^$/ s|^(serde\|tracing\|x11) = \[|&\"$name/\1\", |" "$manifest"
    for directory in "${@:2}"; do
        name=$(sed -n '0,/^name = /s/^name = "\(.*\)"/\1/p' "$directory/Cargo.toml")
        printf '\n[dependencies.%s]\npath = "%s"\n' "$name" "$directory" >>"$manifest"
    done
}

superseded() { grep -Ev '^\s*(#|$)' compat/superseded.txt || true; }

# Runs the test suite $1, less its superseded tests. The other arguments are the cargo command.
run_suite() {
    local suite name skips=()
    while read -r suite name _; do
        [[ $suite == "$1" ]] || continue
        grep -qxF "$name: test" <<<"$("${@:2}" --test "$1" -- --list --format terse </dev/null)" ||
            fail "compat/superseded.txt lists $name, which is not in the release's suite \`$1\`"
        skips+=(--skip "$name")
    done < <(superseded)
    "${@:2}" --test "$1" -- --exact "${skips[@]}" || failed+=("$1")
}

check_tests() {
    local tree=$work/tests suites=(bus files frame_memory lane_memory memory spans mahjong)
    local failed=() suite name reason adapter
    while read -r suite name reason; do
        # The suites `frozen` and `window` have no harness, so they cannot skip a test.
        [[ " ${suites[*]} app " == *" $suite "* ]] ||
            fail "compat/superseded.txt names the suite \`$suite\`, which is not one of: ${suites[*]} app"
        [[ $reason ]] || fail "compat/superseded.txt gives no reason for $name"
    done < <(superseded)

    unpack "$tree"
    retarget "$tree" "$root"
    sed -i "s|path = \"\.\./\.\.|path = \"$root|" "$tree/demos/mahjong/Cargo.toml"
    cp Cargo.lock "$tree/"

    step "The release's tests"
    local options=(--manifest-path "$tree/Cargo.toml" --target-dir "$target")
    local core=("${options[@]}" --all-features)
    cargo build "${core[@]}" --tests
    for suite in frozen "${suites[@]}"; do
        if [[ $suite == mahjong ]]; then
            run_suite "$suite" cargo test --quiet "${options[@]}" --package mahjong
        else
            run_suite "$suite" cargo test --quiet "${core[@]}"
        fi
    done

    step "The release's examples"
    local example=(cargo run --quiet --release --config .cargo/examples.toml "${options[@]}" --example)
    "${example[@]}" engine || failed+=(engine)
    "${example[@]}" rollback || failed+=(rollback)
    "${example[@]}" soak -- 1000000 | tail -n 1 || failed+=(soak)

    if ((${#adapters[@]})); then
        step "The release's tests and examples of the adapters"
        command -v xvfb-run >/dev/null || fail "xvfb-run is missing: integrations/check installs it"
        cargo check --quiet "${options[@]}" --package mahjong --features window
        for adapter in "${adapters[@]}"; do
            # With all of these adapters, Bevy gets the features that it has been built with.
            retarget "$tree/integrations/$adapter" "$root" "${adapters[@]/#/$root/integrations/}"
        done
        cp integrations/Cargo.lock "$tree/integrations/"
        options=(--manifest-path "$tree/integrations/Cargo.toml" --target-dir "$adapter_target")
        cargo build "${options[@]}" --tests --examples
        run_suite app cargo test --quiet "${options[@]}"
        xvfb-run --auto-servernum --server-args="-screen 0 1024x768x24 -noreset" \
            cargo test --quiet "${options[@]}" --test window || failed+=(window)
        # The other two examples wait for a person.
        cargo run --quiet "${options[@]}" --example poison || failed+=(poison)
    fi
    ((${#failed[@]} == 0)) || fail "these of the release's suites and examples fail today: ${failed[*]}"
}

check_programs() {
    step "Random programs on both versions"
    cargo build --manifest-path compat/Cargo.toml --target-dir "$target" --all-features \
        --bin programs-release --bin programs-today
    local out=$work/programs failed=() part line
    rm -rf "$out"
    mkdir -p "$out"/{files,release,today}
    "$target/debug/programs-release" write "$out/files" "$out/release"
    "$target/debug/programs-today" read "$out/files" "$out/today"
    for part in programs snapshots recordings values; do
        if line=$(LC_ALL=C cmp "$out"/{release,today}/$part.txt 2>&1); then
            echo "$part: $(wc -l <"$out/today/$part.txt") results are equal"
        else
            failed+=("$part")
            line=${line##* }
            echo "$part: the first difference is near line $line of $out/{release,today}/$part.txt"
            diff --label release --label today -U2 <(head -n $((line + 1)) "$out/release/$part.txt") \
                <(head -n $((line + 1)) "$out/today/$part.txt") | cut -c 1-1000 || true
        fi
    done
    ((${#failed[@]} == 0)) || fail "today's results differ from the release's in: ${failed[*]}"
}

check_lint() {
    step "Format and lints of compat/"
    cargo fmt --check --manifest-path compat/today/Cargo.toml
    cargo clippy --manifest-path compat/Cargo.toml --target-dir "$target" --all-features \
        --package on-today --no-deps -- -D warnings
}

parts=()
for argument; do
    case $argument in
        --core) adapters=() ;;
        semver | tests | programs | lint) parts+=("$argument") ;;
        *) fail "unknown argument \`$argument\`. Usage: $0 [--core] [semver] [tests] [programs] [lint]" ;;
    esac
done
((${#parts[@]})) || parts=(programs tests semver lint)

prepare_release
for part in "${parts[@]}"; do
    "check_$part"
done
step "Passed: ${parts[*]}"
