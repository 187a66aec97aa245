#!/usr/bin/env bash
# Counts the instructions of the comparison's one-thread rows under callgrind, on the release and
# on today's code. Fails if a row takes over 5% more today. Needs valgrind, and Linux on x86-64.
#
#   scripts/instructions.sh [PATTERN]
#
# PATTERN is a regular expression that selects rows by name, such as 'owner|timers'.
# Each row leaves a profile for callgrind_annotate in target/compat/instructions.
set -euo pipefail
cd "$(dirname "$0")/.."
source compat/common.sh

command -v valgrind >/dev/null || fail "valgrind is not installed"
prepare_release
cargo build --release --manifest-path compat/Cargo.toml --target-dir "$target" \
    --bin instructions-release --bin instructions-today
program=$target/release/instructions
out=$work/instructions
rows=$("$program-today" | grep -E -- "${1:-}") ||
    fail "no row matches \`${1:-}\`. The rows are: $("$program-today" | xargs)"

# A count holds for as long as its program is the same. On one core `Dispatch::Auto` is serial.
for side in release today; do
    stamp="$(cksum <"$program-$side") $(valgrind --version) $(nproc)"
    if [[ $stamp != "$(cat "$out/$side/stamp" 2>/dev/null)" ]]; then
        rm -rf "${out:?}/$side"
        mkdir -p "$out/$side"
        echo "$stamp" >"$out/$side/stamp"
    fi
done

# Writes the instructions and the items of the row $2 on the side $1.
count() {
    local file=$out/$1/${2//\//-} items
    [[ -s $file.count ]] && return
    items=$(valgrind --quiet --tool=callgrind --instr-atstart=no --collect-atstart=no \
        --callgrind-out-file="$file.callgrind" "$program-$1" "$2") || return
    echo "$(sed -n 's/^totals: //p' "$file.callgrind") $items" >"$file.count"
}
export -f count
export out program
for row in $rows; do
    echo release "$row" today "$row"
done | xargs -n 2 -P "$(nproc)" bash -c 'count "$@"' count || fail "a row did not run to its end"

for row in $rows; do
    echo "$row" "$(<"$out/release/${row//\//-}.count")" "$(<"$out/today/${row//\//-}.count")"
done | awk -v limit=1.05 '
    BEGIN { printf "%-28s %12s %12s %7s\n", "Instructions for each item", "release", "today", "ratio" }
    NF != 5 || $2 == 0 || $4 == 0 { printf "%-28s nothing was counted\n", $1; failed++; next }
    {
        over = $4 > limit * $2
        failed += over
        printf "%-28s %12.1f %12.1f %7.3f%s\n", $1, $2 / $3, $4 / $5, $4 / $2, over ? "  over " limit : ""
    }
    END { exit failed > 0 }'
