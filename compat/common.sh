# shellcheck shell=bash
# Shared by scripts/compat.sh and scripts/instructions.sh, which source it from the repository's root.

commit=5e08855fa9f8e79efa85a11ad5184cf45003fd75
root=$PWD
# Not under CARGO_TARGET_DIR, because the manifests in compat/ name this path.
work=$root/target/compat
release=$work/release
# The directories of the ordinary builds, so that no dependency is built twice.
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
adapter_target=$(realpath -m "${CARGO_TARGET_DIR:-integrations/target}")

fail() {
    echo "error: $*" >&2
    exit 1
}

# Replaces the directory $1 with the released commit's files.
unpack() {
    git cat-file -e "$commit^{commit}" 2>/dev/null ||
        fail "the released commit $commit is not in this repository's history." \
            "If this is a shallow clone, run \`git fetch --unshallow\`."
    rm -rf "$1"
    mkdir -p "$1"
    git archive "$commit" | tar -x -C "$1"
}

# Unpacks the release for compat/ to build on. Its library is left as it is.
prepare_release() {
    if ! cmp -s compat/common.sh "$release/.prepared"; then
        unpack "$release"
        (
            cd "$release" || exit
            # A lock file cannot hold two packages with one name and version.
            sed -i 's/^version = "0.1.0"/version = "0.0.0"/; s/version = "0.1.0", path/path/' \
                Cargo.toml integrations/*/Cargo.toml

            # compat/programs drives the model from outside, and saves its messages and listeners.
            cd tests/model || exit
            sed -i 's/^mod /pub mod /' mod.rs
            sed -i -E 's/^fn /pub fn /; s/^    (bus|world|producers): ([A-Z][^:]*,)$/    pub \1: \2/' subject.rs
            sed -i 's/^#\[derive(/&serde::Serialize, /' call.rs
            sed -i 's/^#\[derive(/&serde::Serialize, serde::Deserialize, /
                s/^    pub script:/    #[serde(with = "crate::script")]\n&/' actor.rs

            # compat/instructions counts what the workloads would time.
            cd ../../benches/workloads || exit
            sed -i '/^pub mod threads;/d' mod.rs
            sed -i 's/^use std::time::{Duration, Instant};/use {crate::callgrind::Instant, std::time::Duration};/' ./*.rs
        )
        cp compat/common.sh "$release/.prepared"
    fi
    # Both versions get today's dependencies.
    cp Cargo.lock compat/
}
