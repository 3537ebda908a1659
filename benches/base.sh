#!/bin/sh
# base.sh COMMIT: builds today's worker in that commit's tree, and prints the program's path.
#
# That tree gets today's release profile, and Cargo runs from here, so it has the same flags too.
set -eu
cd "$(dirname "$0")/.."

if ! commit=$(git rev-parse --quiet --verify "$1^{commit}"); then
    echo "this clone has no commit $1; run \`git fetch --unshallow\`, or name another in BASE" >&2
    exit 2
fi
tree=${CARGO_TARGET_DIR:-$PWD/target}/base/$commit
if [ ! -d "$tree" ]; then
    mkdir -p "$tree.partial"
    git archive --output "$tree.tar" "$commit"
    tar -xf "$tree.tar" -C "$tree.partial"
    rm "$tree.tar"
    mv "$tree.partial" "$tree"
fi

profiles='/^\[/ { inside = /^\[profile\.release[].]/ } inside == wanted'
{
    git show "$commit:Cargo.toml" | awk -v wanted=0 "BEGIN { inside = 0 } $profiles"
    awk -v wanted=1 "$profiles" Cargo.toml
} >"$tree/Cargo.toml"
cp -pR benches/src/bin/worker "$tree/benches/src/bin/"

# A target directory of its own: Cargo would take the two trees' crates for the same ones.
${CARGO:-cargo} build --locked --release --manifest-path "$tree/Cargo.toml" --target-dir "$tree/target" \
    -p quorate-benches --bin worker
echo "$tree/target/release/worker"
