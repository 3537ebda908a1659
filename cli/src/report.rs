//! What several commands say of a committee, in words and in JSON.

use quorate::{Committee, KeySpec, MemberId, Purpose};
use serde_json::{Map, Value, json};

use crate::failure::{Failure, Result};
use crate::{text, ui};

/// Warns of the keys that do not suit a committee of this size and these faults.
pub fn warn_of_keys<'a>(members: u16, faults: u16, keys: impl Iterator<Item = &'a KeySpec> + Clone) {
    if let Some(warning) = certificates_warning(members, faults, keys.clone()) {
        ui::warn(warning);
    }
    signers_warnings(members, faults, keys).for_each(ui::warn);
}

/// The warning for signature keys that look like votes, where two quorums need share no honest member.
fn certificates_warning<'a>(
    members: u16,
    faults: u16,
    keys: impl IntoIterator<Item = &'a KeySpec>,
) -> Option<String> {
    let (n, t) = (u32::from(members), u32::from(faults));
    let votes =
        |key: &&KeySpec| key.scheme.purpose() == Purpose::Sign && u32::from(key.quorum.get()) + t == n;
    let names: Vec<&str> = keys.into_iter().filter(votes).map(|key| key.name.as_str()).collect();
    (n <= 3 * t && !names.is_empty()).then(|| {
        format!(
            "signatures by {} are not safe as BFT certificates: with n = {members} and {faults} faulty, two \
             quorums of n-t need share no honest member. That takes n > 3t, so `faults` of at most {}",
            names.join(", "),
            n.saturating_sub(1) / 3
        )
    })
}

/// A warning for each key that takes more signers than are sure to be honest.
pub fn signers_warnings<'a>(
    members: u16,
    faults: u16,
    keys: impl IntoIterator<Item = &'a KeySpec>,
) -> impl Iterator<Item = String> {
    let needed = move |key: &KeySpec| key.signers() + usize::from(faults);
    keys.into_iter().filter(move |key| needed(key) > members.into()).map(move |key| {
        format!(
            "key {} takes {} signers, so with {faults} faulty it is only sure to have them among {} members, and \
             there are {members}",
            key.name,
            key.signers(),
            needed(key)
        )
    })
}

const LEFT_OUT: &str = "set-up left it out, so it holds no keys";
const UNCONFIRMED: &str = "it has not signed this committee file, so it may not have stored its keys";

/// The members who hold keys, but whose signatures this copy of the committee file lacks.
pub fn unconfirmed(committee: &Committee) -> impl Iterator<Item = MemberId> {
    committee.members().filter(|id| !committee.signed().endorsements().iter().any(|(signer, _)| signer == id))
}

/// Warns of the members that hold no keys, or may hold none.
pub fn warn_of_members(committee: &Committee) {
    let epoch = committee.epoch();
    let left_out = Vec::from_iter(committee.left_out().map(MemberId::get));
    if !left_out.is_empty() {
        ui::warn(format_args!("epoch {epoch} left out {}, who got no keys", text::members(left_out)));
    }
    let unconfirmed = Vec::from_iter(unconfirmed(committee).map(MemberId::get));
    if !unconfirmed.is_empty() {
        ui::warn(format_args!(
            "epoch {epoch}'s committee file has no signature of {}; ask for a `quorate check` there",
            text::members(unconfirmed)
        ));
    }
}

/// Prints the fingerprint of a committee whose keys have just been stored.
pub fn print_fingerprint(committee: &Committee) {
    ui::note("compare this fingerprint with every other operator's before you use the keys:");
    ui::after_the_fact(ui::print(committee.fingerprint()));
}

/// The fields that name a committee and its members without keys.
pub fn committee(committee: &Committee) -> Value {
    let entry = |reason| move |member: MemberId| json!({ "member": member.get(), "reason": reason });
    json!({
        "name": committee.name(),
        "epoch": committee.epoch().get(),
        "fingerprint": committee.fingerprint().to_string(),
        "left_out": Vec::from_iter(committee.left_out().map(entry(LEFT_OUT))),
        "unconfirmed": Vec::from_iter(unconfirmed(committee).map(entry(UNCONFIRMED))),
    })
}

/// What a command prints under `--json`. It gathers fields, so that a failure shows all that was known.
#[derive(Default)]
pub struct Report(Map<String, Value>);

impl Report {
    /// Runs a command that changes the disk for good, and then prints its report if `json` is set.
    pub fn of_lasting_work(json: bool, work: impl FnOnce(&mut Self) -> Result) -> Result {
        let mut report = Self::default();
        let outcome = work(&mut report);
        if json {
            let printed = report.print(outcome.as_ref().err());
            if outcome.is_ok() {
                ui::after_the_fact(printed);
            }
        }
        outcome
    }

    /// Runs a command whose report is its result, so that it fails if that cannot be printed.
    pub fn of_check(json: bool, work: impl FnOnce(&mut Self) -> Result) -> Result {
        let mut report = Self::default();
        let outcome = work(&mut report);
        let printed = if json { report.print(outcome.as_ref().err()) } else { Ok(()) };
        outcome.and(printed)
    }

    /// Adds the fields of an object.
    pub fn add(&mut self, fields: Value) {
        if let Value::Object(fields) = fields {
            self.0.extend(fields);
        }
    }

    /// Prints the fields after `outcome`, which is `done` or `failed`.
    fn print(self, failure: Option<&Failure>) -> Result {
        let mut whole = Self::default();
        whole.add(match failure {
            None => json!({ "outcome": "done" }),
            Some(failure) => {
                json!({ "outcome": "failed", "error": failure.message, "advice": failure.hints })
            }
        });
        whole.0.extend(self.0);
        ui::print_json(&whole.0.into())
    }
}
