#!/bin/sh
# Installs the cargo subcommands that are named, if they are missing.
set -eu
for tool; do
    # Each runs for seconds, so the time to build it is what counts.
    cargo "$tool" --version >/dev/null 2>&1 ||
        cargo install "cargo-$tool" --quiet --locked --debug \
            --config 'profile.dev.debug=false' --config 'profile.dev.package."*".opt-level=0'
done
