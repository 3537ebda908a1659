#!/usr/bin/env bash
# Wraps gcc to harden against load value injection. C gets the flags of Intel's "LOAD" level. blst's
# assembly places its own fences, far fewer than the assembler would.
set -euo pipefail

for argument; do
    [[ $argument == *.S ]] && exec gcc -D__SGX_LVI_HARDENING__ "$@"
done
exec gcc -fcf-protection=none -fno-plt -mindirect-branch-register -mfunction-return=thunk-extern \
    -Wa,-mlfence-after-load=yes,-mlfence-before-indirect-branch=memory,-mlfence-before-ret=shl "$@"
