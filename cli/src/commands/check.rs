//! `check`: shows that a member's directory opens here, and that each key works.

use quorate::{Ciphertext, Coin, Decrypt, Error, Key, KeySpec, Member, Operation, Purpose, Sign, Toss};

use crate::failure::{Failure, Result};
use crate::{args, load, text, ui};

/// 32 bytes, which suits keys that sign digests too. Its shares never leave this process.
const PROBE: &[u8; 32] = b"quorate check: does this key go?";

pub fn check(args: &args::Check) -> Result {
    let member = load::member(&args.dir, args.enclave.image.as_deref())?;
    let committee = member.committee();
    ui::print(format_args!("member {} of {}, epoch {}", member.id(), committee.name(), committee.epoch()))?;
    ui::print(format_args!("fingerprint {}", committee.fingerprint()))?;
    let width = committee.keys().map(|key| key.name.len()).max().unwrap_or(0);
    let mut failed = 0;
    for key in committee.keys() {
        let verdict = try_key(&member, key).map_or_else(|error| format!("FAILED: {error}"), |()| "ok".into());
        failed += usize::from(verdict != "ok");
        ui::print(format_args!("{:width$}  {verdict}", key.name))?;
    }
    if failed > 0 {
        return Err(Failure::system(format_args!("{} did not work", text::count(failed, "key")))
            .hint("Stop using this member, and give it fresh shares with a handover."));
    }
    Ok(())
}

fn try_key(member: &Member, spec: &KeySpec) -> quorate::Result<()> {
    match spec.scheme.purpose() {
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
