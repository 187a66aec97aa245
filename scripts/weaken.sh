#!/bin/sh
# Takes away each Acquire and each Release in the lanes and receivers, one at a time, and fails unless
# loom objects to every loss. No file is changed: the stand-in for the atomics reads TICKBUS_WEAKEN.
# Arguments name other directories to take them from, such as src/local alone.
set -eu
cd "$(dirname "$0")/.."
# Two are enough to show each loss, and much quicker than three.
export LOOM_MAX_PREEMPTIONS="${LOOM_MAX_PREEMPTIONS:-2}"
[ $# -gt 0 ] || set -- src/lane src/producer src/local
scripts/loom.sh --quiet

missed=0
for half in Acquire Release; do
    sites=$(grep -rnE --exclude-dir=models "^[^/]*[( ]($half|AcqRel)\)" "$@" | cut -d: -f1,2)
    [ -n "$sites" ] || { echo "found no $half to weaken" >&2; exit 1; }
    for site in $sites; do
        if log=$(TICKBUS_WEAKEN="$site:$half" scripts/loom.sh -- --test-threads=1 --nocapture 2>&1); then
            model=
        else
            model=$(echo "$log" | sed -n "s/^thread '\([a-z]*::models::[^']*\)'.* panicked.*/\1/p" | head -n 1)
        fi
        [ -n "$model" ] || missed=$((missed + 1))
        printf '%-26s without %s: %s\n' "$site" "$half" "${model:-NO MODEL OBJECTS}"
    done
done
[ "$missed" -eq 0 ] || { echo "$missed orderings are either not needed or not tested" >&2; exit 1; }
