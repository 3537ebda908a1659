#!/usr/bin/env bash
# Fails if an object, archive or image holds an instruction that faults inside an enclave. The
# simulator executes them all, so nothing else would notice before the first run on hardware.
set -euo pipefail

# Intel's list of "Illegal Instructions within an Enclave", and the privileged SGX instructions.
# `int` is INT n; INT3, the padding between functions, is spelled `int3`.
forbidden='cpuid|getsec|rdpmc|rdtscp?|sgdt|sidt|sldt|str|vmcall|vmfunc|encls|enclv'
forbidden+='|in|out|ins[bwl]?|outs[bwl]?|int|into|iret[wlq]?|syscall|sysenter'
forbidden+='|lcall[wlq]?|ljmp[wlq]?|lret[wlq]?|l[defgs]s'

objdump --disassemble --demangle --no-show-raw-insn "$1" | awk -F '\t' -v file="$1" \
    -v forbidden="^($forbidden)\$" '
    /^[0-9a-f]+ <.*>:$/ { symbol = $0; sub(/^[0-9a-f]+ </, "", symbol); sub(/>:$/, "", symbol) }
    NF >= 2 && $1 ~ /^ *[0-9a-f]+:$/ {
        total++
        count = split($2, word, / +/)
        i = 1
        while (i < count && word[i] ~ /^(rep[a-z]*|lock|data16|addr32|notrack|bnd|rex.*|[c-gs]s)$/) i++
        loads_segment = word[i] ~ /^(mov|pop)/ && word[i + 1] ~ /(^|,)%[defgs]s$/
        if (word[i] ~ forbidden || loads_segment) {
            print file ": `" $2 "` in " symbol " is illegal in an enclave" > "/dev/stderr"
            found++
        }
    }
    END {
        if (!total) print file ": no code to check" > "/dev/stderr"
        if (found || !total) exit 1
        print file ": " total " instructions, none illegal in an enclave"
    }'
