#!/usr/bin/env bash
# Shows that a hardened image is never linked from an SDK's unhardened libraries.
set -euo pipefail
check=$(dirname "$0")/check-sdk.sh
sdk=$(mktemp -d)
trap 'rm -rf "$sdk"' EXIT

mkdir -p "$sdk/bin/x64" "$sdk/lib64/cve_2020_0551_load"
install /dev/null "$sdk/bin/x64/sgx_sign"
touch "$sdk"/lib64/libsgx_{trts,tstdc,tservice}.a
"$check" "$sdk" HW off >/dev/null
for name in trts tstdc tservice; do
    if "$check" "$sdk" HW on >/dev/null 2>&1; then
        echo "an SDK without a hardened libsgx_$name.a passes the check" >&2
        exit 1
    fi
    touch "$sdk/lib64/cve_2020_0551_load/libsgx_$name.a"
done
[[ $("$check" "$sdk" HW on | grep -c cve_2020_0551_load) == 3 ]]
