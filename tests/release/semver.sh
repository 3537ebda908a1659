#!/usr/bin/env bash
# Compares the working tree with a released commit. Needs cargo-semver-checks and cargo-public-api.
#
# The first knows Rust's rules for what may be added, but not whether a type in a signature has changed.
# The second sees every signature.
set -euo pipefail
cargo=${CARGO:-cargo}
base=$(git rev-parse --verify --quiet "${1:-}^{commit}") || {
    echo 'name a commit: make semver BASE=COMMIT' >&2
    exit 2
}
cd "$(git rev-parse --show-toplevel)"
work=$PWD/target/semver
rm -rf "$work/base"
mkdir -p "$work/base"
git archive "$base" | tar -xm -C "$work/base"

# Both tools read rustdoc's JSON, which a stable toolchain writes only when asked like this.
describe() {
    RUSTC_BOOTSTRAP=1 RUSTDOCFLAGS='-Z unstable-options --output-format json --document-hidden-items' \
        $cargo doc --quiet --locked --no-deps --all-features --manifest-path "$1/Cargo.toml" --target-dir "$work/build"
    mv "$work/build/doc/$2.json" "$3"
}

failed=()
for crate in common:quorate_common untrusted:quorate integrations/commonware:quorate_commonware; do
    folder=${crate%:*} name=${crate#*:}
    describe "$work/base/$folder" "$name" "$work/old.json"
    describe "$folder" "$name" "$work/new.json"
    $cargo semver-checks --release-type minor --baseline-rustdoc "$work/old.json" --current-rustdoc "$work/new.json" &&
        $cargo public-api -s diff --deny changed --deny removed "$work/old.json" "$work/new.json" || failed+=("$name")
done

# A test holds the command to this list.
flags=cli/tests/cli/flags.txt
grep -vxFf "$flags" "$work/base/$flags" && failed+=("the command's flags")
git diff --exit-code --name-status --diff-filter=a "$base" -- ':(glob)*/tests/golden/*/**' || failed+=("the golden files")

for what in "${failed[@]}"; do echo "broken since $1: $what" >&2; done
((${#failed[@]} == 0))
