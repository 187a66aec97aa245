#!/bin/sh
# Takes the place of Microsoft's lib.exe in a `cargo check` from another system. The benchmarks' harness
# has a build script that archives some C, and a check links nothing, so the archive may be empty.
for argument; do
    case $argument in
        -out:*) : >"${argument#-out:}" ;;
    esac
done
