#!/usr/bin/env bash
# Packages the crates, and builds each from the others' packages. Arguments go to `cargo package`.
set -euo pipefail
cargo=${CARGO:-cargo}
cd "$(git rev-parse --show-toplevel)"

# Cargo takes one version from one folder to be the same code for ever, and would build against what an
# earlier run packaged. So each run has a folder with a new name.
rm -rf target/packages
mkdir -p target/packages
CARGO_TARGET_DIR=$(mktemp -d "$PWD/target/packages/XXXXXX")
export CARGO_TARGET_DIR

$cargo package --locked "$@"

patches=()
for crate in quorate quorate-common quorate-edl quorate-trusted; do
    patches+=(--config "patch.crates-io.$crate.path='$(echo "$CARGO_TARGET_DIR/package/$crate"-[0-9]*/)'")
done
$cargo package --manifest-path integrations/commonware/Cargo.toml --exclude-lockfile "${patches[@]}" "$@"
ls "$CARGO_TARGET_DIR"/package/*.crate
