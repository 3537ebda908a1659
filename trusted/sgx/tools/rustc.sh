#!/usr/bin/env bash
# Wraps rustc so that nothing about the build's location reaches the image. Paths get there in two
# ways: in panic locations, and in Cargo's `-C metadata` hash, which names and so orders symbols.
set -euo pipefail

[[ -n ${CARGO_PKG_NAME:-} ]] || exec "$@"

package=$CARGO_PKG_NAME-$CARGO_PKG_VERSION
command=()
for argument; do
    [[ $argument == metadata=* ]] && argument=metadata=$package
    command+=("$argument")
done

# With the rust-src component installed, the standard library has local paths too.
sources=$("$1" --print sysroot)/lib/rustlib/src/rust
commit=$("$1" -vV | sed -n 's/^commit-hash: //p')
exec "${command[@]}" \
    "--remap-path-prefix=$CARGO_MANIFEST_DIR=/$package" \
    "--remap-path-prefix=$sources=/rustc/$commit"
