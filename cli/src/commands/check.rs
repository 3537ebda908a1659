//! `check`: shows that a member's directory opens here, and that each key works.

use std::path::Path;

use quorate::storage::{self, Successor};
use quorate::testing::run_job;
use quorate::{
    Ciphertext, Coin, Decrypt, Error, Key, KeySpec, Member, MemberId, Operation, Purpose, Sign, Toss,
};
use serde_json::{Value, json};

use crate::failure::{Failure, Result};
use crate::report::{self, Report};
use crate::{args, load, text, ui};

/// 32 bytes, which suits keys that sign digests too. Its shares never leave this process.
const PROBE: &[u8; 32] = b"quorate check: does this key go?";

pub fn check(args: &args::Check) -> Result {
    Report::of_check(args.json, |report| try_keys(args, report))
}

fn try_keys(args: &args::Check, report: &mut Report) -> Result {
    let print = |line: String| if args.json { Ok(()) } else { ui::print(line) };
    let member = load::member(&args.dir, &args.fingerprint, &args.enclave)?;
    let committee = member.committee();
    print(format!("member {} of {}, epoch {}", member.id(), committee.name(), committee.epoch()))?;
    print(format!("fingerprint {}", committee.fingerprint()))?;
    report.add(json!({ "member": member.id().get(), "dir": args.dir.to_string_lossy() }));
    report.add(report::committee(committee));
    report.add(describe_history(&member, &args.dir)?);

    // This member excludes itself if its own enclave is convicted, which would fail each key for that reason.
    if member.convicted().contains(&member.id()) {
        return Err(Failure::system("this member's own enclave is convicted of signing a wrong share")
            .hint("Stop using this member, and replace its machine with a handover."));
    }
    let width = committee.keys().map(|key| key.name.len()).max().unwrap_or(0);
    let (mut keys, mut failed) = (Vec::new(), 0);
    for key in committee.keys() {
        let error = try_key(&member, key).err().map(|error| error.to_string());
        let verdict = error.as_ref().map_or("ok".into(), |error| format!("FAILED: {error}"));
        print(format!("{:width$}  {verdict}", key.name))?;
        failed += usize::from(error.is_some());
        keys.push(
            json!({ "name": key.name, "scheme": key.scheme.name(), "ok": error.is_none(), "error": error }),
        );
    }
    report.add(json!({ "keys": keys }));
    if failed > 0 {
        return Err(Failure::system(format_args!("{} did not work", text::count(failed, "key")))
            .hint("Stop using this member, and give it fresh shares with a handover."));
    }
    Ok(())
}

/// Keys that work may still be of a committee that has moved on. Warns of that, and gives it for the report.
fn describe_history(member: &Member, directory: &Path) -> Result<Value> {
    report::warn_of_members(member.committee());
    let convicted = Vec::from_iter(member.convicted().into_iter().map(MemberId::get));
    if !convicted.is_empty() {
        ui::warn(format_args!("stored evidence convicts and excludes {}", text::members(convicted.clone())));
    }
    let mut successors = Vec::new();
    for Successor { path, committee } in storage::find_successors(directory, member.committee())? {
        let (epoch, fingerprint) = (committee.epoch(), committee.fingerprint().to_string());
        ui::warn(format_args!(
            "this epoch has a successor: {} is epoch {epoch} ({fingerprint})",
            path.display()
        ));
        successors.push(json!({ "path": path.to_string_lossy(), "fingerprint": fingerprint }));
    }
    Ok(json!({ "convicted": convicted, "successors": successors }))
}

fn try_key(member: &Member, spec: &KeySpec) -> quorate::Result<()> {
    match spec.scheme.purpose() {
        // One member alone gets as far as its offer, for which its enclave checks its share.
        _ if spec.scheme.is_interactive() => {
            run_job(&[member.key::<Sign>(&spec.name)?.job(PROBE)?]).map(drop)
        }
        Purpose::Sign => try_share(&member.key::<Sign>(&spec.name)?, PROBE),
        Purpose::Coin => try_share(&member.key::<Coin>(&spec.name)?, Toss::new(PROBE, 0)),
        _ => {
            let key = member.key::<Decrypt>(&spec.name)?;
            try_share(&key, Ciphertext::new(PROBE, &key.public().encrypt(PROBE, PROBE)?))
        }
    }
}

fn try_share<O: Operation>(key: &Key<O>, input: O::Input<'_>) -> quorate::Result<()> {
    let share = key.request(input)?.share()?;
    // A request takes its own share on trust, so a fresh one does the checking.
    let request = key.request(input)?;
    match request.verify(&share) {
        Err(Error::Unsupported { .. }) => request.authenticate(&share).map(drop),
        verified => verified.map(drop),
    }
}
