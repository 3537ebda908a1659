#!/usr/bin/env bash
# Compares the working tree with a released commit. Needs cargo-semver-checks.
#
# That tool knows Rust's rules for what may be added, but not whether a type in a signature has changed.
set -euo pipefail
cargo=${CARGO:-cargo}
base=$(git rev-parse --verify --quiet "${1:-}^{commit}") || {
    echo 'name a commit: make semver BASE=COMMIT' >&2
    exit 2
}
cd "$(git rev-parse --show-toplevel)"
work=$PWD/target/semver
crates=(common:quorate_common untrusted:quorate integrations/commonware:quorate_commonware)

# Describes the crates of the tar archive on standard input. Both trees are built in one place, so that
# they share their dependencies. The tool reads rustdoc's JSON, which a stable toolchain writes only on request.
# Without the private fields, it would take a struct that has only such for one that anyone can build.
json='-Z unstable-options --output-format json --document-private-items --document-hidden-items --cap-lints allow'
describe() {
    rm -rf "$work/tree" "${work:?}/$1"
    mkdir -p "$work/tree" "$work/$1"
    tar -xm -C "$work/tree"
    for crate in "${crates[@]}"; do
        RUSTC_BOOTSTRAP=1 RUSTDOCFLAGS=$json $cargo doc --quiet --locked \
            --no-deps --all-features --manifest-path "$work/tree/${crate%:*}/Cargo.toml" --target-dir "$work/build"
        mv "$work/build/doc/${crate#*:}.json" "$work/$1"
    done
}
git archive "$base" | describe old
git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | describe new

failed=()
for name in "${crates[@]#*:}"; do
    old=$work/old/$name.json new=$work/new/$name.json
    $cargo semver-checks --release-type minor --baseline-rustdoc "$old" --current-rustdoc "$new" || failed+=("$name")
done

# A test holds the command to this list.
flags=cli/tests/cli/flags.txt
# A flag may stop being required, but may not vanish or become required.
git show "$base:$flags" | grep -vxFf <(sed 'p; / (required)$/!s/$/ (required)/' "$flags") && failed+=("the command's flags")
git diff --exit-code --name-status --diff-filter=a "$base" -- ':(glob)*/tests/golden/*/**' || failed+=("the golden files")

for what in "${failed[@]}"; do echo "broken since $1: $what" >&2; done
((${#failed[@]} == 0))
