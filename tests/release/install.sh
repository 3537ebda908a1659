#!/usr/bin/env bash
# Uses HEAD as an outsider would: through its git URL, from an empty folder.
set -euo pipefail
cargo=${CARGO:-cargo}
root=$(git rev-parse --show-toplevel)
source=(--git "file://$root" --rev "$(git rev-parse HEAD)")
export CARGO_TARGET_DIR=$root/target/install-check
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

$cargo install --locked "${source[@]}" --root installed quorate-cli
env -i installed/bin/quorate demo

$cargo new --vcs none application
cd application
$cargo add "${source[@]}" quorate
git -C "$root" show HEAD:README.md | sed -n '/^```rust$/,/^```$/{/^```/!p}' >src/main.rs
$cargo run
echo "The command and the README's example both work."
