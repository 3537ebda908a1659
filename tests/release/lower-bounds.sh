#!/usr/bin/env bash
# Checks the published crates against the oldest release of each dependency that their manifests allow.
set -euo pipefail
cargo=${CARGO:-cargo}
cd "$(git rev-parse --show-toplevel)"

# The lock files change, so this works on a copy.
copy=target/lower-bounds
rm -rf $copy/tree
mkdir -p $copy/tree
git ls-files -z | xargs -0 cp --parents --preserve=timestamps --target-directory $copy/tree
export CARGO_TARGET_DIR=$PWD/$copy/target
cd $copy/tree

# Only the choice of versions needs an unstable flag. The build is an ordinary one.
check() {
    RUSTC_BOOTSTRAP=1 $cargo generate-lockfile -Z direct-minimal-versions --manifest-path "$1"
    $cargo check --locked --all-features --config 'profile.dev.package."*".opt-level=0' --manifest-path "$@"
}

# The benchmarks are not published, and their peers would raise the bounds that users get.
sed -i.bak '/^members = /s/ "benches",//' Cargo.toml
check Cargo.toml
check integrations/commonware/Cargo.toml
