#!/usr/bin/env bash
# Uses the npm package of HEAD as an outsider would, from its tarball and by git URL, and runs its README's program.
# The argument is the `quorate` command, which makes the committee and decrypts.
set -euo pipefail
root=$(git rev-parse --show-toplevel) commit=$(git rev-parse HEAD)
quorate=$1 npm=${NPM:-npm}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export npm_config_audit=false npm_config_fund=false npm_config_loglevel=error

use() {
    mkdir "$scratch/$1" && cd "$scratch/$1"
    echo '{}' >package.json
    "$npm" install "$2"
    git -C "$root" show HEAD:bindings/js/README.md | awk '/^```/ { if (on) exit; on = $0 == "```js"; next } on' >main.mjs
    node main.mjs "$("$quorate" setup --local --members 4 --key mempool=split-encryption --dir net)"
    for id in 1 2; do "$quorate" share --dir net/$id --key mempool --in transaction.enc --label chain-7 --out $id.share; done
    "$quorate" combine --dir net/1 --key mempool --in transaction.enc --label chain-7 --out - 1.share 2.share |
        grep -x 'pay 10 to account 4'
}

git clone --quiet --depth=1 "file://$root" "$scratch/clone"
(cd "$scratch/clone/bindings/js" && "$npm" ci && "$npm" pack)
use from-tarball "$scratch"/clone/bindings/js/quorate-*.tgz
use from-git "git+file://$root#$commit::path:bindings/js"
