#!/usr/bin/env bash
# Fails if an object has a return, or a branch through memory, that no `lfence` precedes. rustc hands the LVI
# options to LLVM without promising to, so a compiler that drops them must not go unnoticed.
set -euo pipefail

objdump --disassemble --demangle --no-show-raw-insn "$1" | awk -F '\t' -v file="$1" '
    /^[0-9a-f]+ <.*>:$/ { symbol = $0 }
    NF >= 2 && $1 ~ /^ *[0-9a-f]+:$/ {
        # gcc fences a load where it happens, so its branch through a register needs no second fence.
        if ($2 ~ /^(repz )?ret|^(notrack )?(call|jmp)q? +\*[^%]/ && previous !~ /^lfence/) {
            print file ": `" $2 "` is not hardened in " symbol > "/dev/stderr"
            found++
        }
        fences += $2 ~ /^lfence/
        previous = $2
    }
    END {
        if (found || !fences) exit 1
        print file ": " fences " fences, and no unfenced return or branch through memory"
    }'
