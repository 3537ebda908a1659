#!/usr/bin/env bash
# Uses the Go module of HEAD as an outsider would, in two ways, and runs its example as a program.
# pkg-config must find the C library. The arguments are flags for `go run`.
set -euo pipefail
root=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
go=${GO:-go} module=quorate.example/quorate version=v0.1.0 flags=("$@")

# The only proxy is a directory, so nothing but HEAD can be what is installed.
export GOPROXY=file://$scratch/proxy GONOSUMDB=$module GOMODCACHE=$scratch/cache GOWORK=off
export GOFLAGS="${GOFLAGS:-} -modcacherw"

new_program() {
    mkdir "$scratch/$1" && cd "$scratch/$1"
    "$go" mod init "$1"
    git -C "$root" show HEAD:bindings/go/example_test.go |
        sed 's/^package quorate_test$/package main/; s/^func Example()/func main()/' >main.go
}

run_program() {
    "$go" run "${flags[@]}" . | grep -x 'pay 10 to account 4'
}

served=$scratch/proxy/$module/@v
mkdir -p "$served"
git -C "$root" archive --format=zip --prefix="$module@$version/" --output="$served/$version.zip" HEAD:bindings/go
git -C "$root" show HEAD:bindings/go/go.mod >"$served/$version.mod"
echo "{\"Version\": \"$version\"}" >"$served/$version.info"
echo "$version" >"$served/list"
new_program from-zip
"$go" get "$module@$version"
run_program

git clone --quiet --depth=1 "file://$root" "$scratch/clone"
new_program from-git
"$go" mod edit -require "$module@$version" -replace "$module=$scratch/clone/bindings/go"
run_program
