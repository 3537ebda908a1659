#!/usr/bin/env bash
# Counts what an auditor of the image must read. Takes the list of sources that cargo wrote beside the archive.
set -euo pipefail
root=$(git rev-parse --show-toplevel)
total=0
for folder in common/src edl/src trusted/src trusted/sgx/src; do
    # Code alone: no blank lines, comments or test modules.
    lines=$(tr ' ' '\n' <"$1" | grep '\.rs$' | xargs realpath | sort -u | grep "^$root/$folder/" |
        xargs awk 'FNR == 1 { test = 0 } /^#\[cfg\(test\)\]/ { test = 1 } !test && !/^ *(\/\/|$)/' | wc -l)
    printf '%6d lines in %s\n' "$lines" "$folder"
    total=$((total + lines))
done
printf '%6d lines of Quorate in all\n' "$total"
