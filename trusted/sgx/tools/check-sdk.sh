#!/usr/bin/env bash
# Fails if the SDK in $1 lacks what an image for SGX_MODE=$2 and SGX_LVI=$3 is linked from, and otherwise
# prints those libraries. They are named in full, since a linker that searches would fall back on the
# unhardened ones without a word.
set -euo pipefail
sdk=$1 mode=$2 lvi=$3

if [[ ! -x $sdk/bin/x64/sgx_sign ]]; then
    echo "Intel's SGX SDK is not in $sdk: install it and set SGX_SDK (see docs/sgx.md)" >&2
    exit 2
fi
folder=lib64
[[ $lvi == on ]] && folder=lib64/cve_2020_0551_load
libraries=("$folder/libsgx_trts.a" "$folder/libsgx_tstdc.a" "$folder/libsgx_tservice.a")
# Intel hardens no simulator.
[[ $mode == SIM ]] && libraries=(lib64/libsgx_trts_sim.a "$folder/libsgx_tstdc.a" lib64/libsgx_tservice_sim.a)

for library in "${libraries[@]}"; do
    [[ -f $sdk/$library ]] && continue
    echo "the SDK in $sdk has no $library: install one that has" >&2
    [[ $library == */cve_* ]] && echo "Intel's installer has the hardened libraries; SGX_LVI=off builds without them" >&2
    exit 2
done
printf '%s\n' "${libraries[@]}"
