#!/usr/bin/env bash
# Builds a copy of the source in which a variable switches single checks off, and runs the model against each.
set -euo pipefail
cd "$(dirname "$0")/../.."
# A target directory of its own: Cargo would take the copy's crates for the real ones, and `make test` would run them.
export CARGO_TARGET_DIR=$PWD/target/teeth/build
copy=target/teeth/tree
rm -rf $copy && mkdir -p $copy
git ls-files -z | xargs -0 cp --parents -t $copy
cd $copy

cases=()
# The check's name, its file, its text, the text with OFF for the switch, the model, and the property that must fail.
remove() {
    local source switch="std::env::var(\"QUORATE_REMOVE\").is_ok_and(|name| name == \"$1\")"
    source=$(<"$2")
    [[ $source == *"$3"* ]] || { echo "$2 no longer has: $3" >&2; exit 1; }
    printf '%s\n' "${source/"$3"/"${4/OFF/"$switch"}"}" >"$2"
    cases+=("$1|$5|$6")
}

remove the-limit-on-absent common/src/committee/body.rs \
    '(members.saturating_sub(faults).saturating_sub(1) / 2).min(faults)' \
    'if OFF { faults } else { (members.saturating_sub(faults).saturating_sub(1) / 2).min(faults) }' \
    set_up_of_five_with_two_faults_in_rounds 'one committee at most'
remove the-enclaves-count-of-authorizations trusted/src/setup/release.rs \
    'if !tally.is_reached() {' 'if !OFF && !tally.is_reached() {' \
    handover_in_rounds 'no release without the old n-t'
remove relaying untrusted/src/setup/rounds/broadcast.rs \
    'if self.round + 1 < Self::rounds' 'if !OFF && self.round + 1 < Self::rounds' \
    set_up_of_four_in_rounds 'honest members finish when timing holds'
remove refusing-entries-after-the-deadline untrusted/src/setup/log/ledger.rs \
    'Status::Abandoned => false,' 'Status::Abandoned => OFF,' \
    set_up_of_three_on_a_log 'one successor on a log'
remove resuming-from-the-saved-seed untrusted/src/setup/log/run.rs \
    'steps.announce(seed)?' 'steps.announce(seed.filter(|_| !OFF))?' \
    set_up_of_three_on_a_log 'honest members finish when timing holds'

model() { "${CARGO:-cargo}" test --locked --features quorate-cli/cggmp,quorate-cli/loose --lib "$@"; }
model --no-run
for case in "${cases[@]}"; do
    IFS='|' read -r name test property <<<"$case"
    output=$(QUORATE_REMOVE=$name model -- --include-ignored --exact "setup::tests::model::$test" 2>&1) || true
    found=$(grep -m1 "^counterexample.* $property" <<<"$output") || { echo "$output"; echo "no counterexample without $name"; exit 1; }
    echo "without $name: $found"
done
