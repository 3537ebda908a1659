//! One operation of the demonstration, checked by other means than those that made it.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use quorate::signing::Outcome;
use quorate::testing::run_job;
use quorate::{
    Ciphertext, Coin, Committee, Decrypt, Evidence, KeySpec, Member, Operation, Progress, Purpose, Sign, Toss,
};

use crate::failure::{Failure, Result};

const LABEL: &[u8] = b"demo";

pub struct Round {
    /// One member's time to make its share.
    pub share: Duration,
    /// One member's time to get from the shares to the result.
    pub collect: Duration,
    pub share_len: usize,
    pub result: String,
    pub convicted: BTreeSet<u16>,
}

pub fn wrong(key: &KeySpec, problem: impl std::fmt::Display) -> Failure {
    Failure::no(format_args!("{} went wrong: {problem}", key.scheme))
        .hint("This is a bug in Quorate. Please report it.")
}

/// Runs one operation, and checks its result by some means other than the collector's.
pub fn round(members: &[Member], key: &KeySpec, number: u64) -> Result<Round> {
    let committee =
        members.first().map(Member::committee).ok_or_else(|| wrong(key, "there are no members"))?;
    let message = format!("block {number}");
    let (round, result) = match key.scheme.purpose() {
        Purpose::Sign => {
            let (round, signature) = exchange::<Sign>(members.iter(), key, message.as_bytes())?;
            committee.key::<Sign>(&key.name)?.public().verify(message.as_bytes(), signature.as_bytes())?;
            (round, format!("signature {}", brief(signature.as_bytes())))
        }
        Purpose::Coin => {
            let toss = Toss::new(LABEL, number);
            let (round, coin) = exchange::<Coin>(members.iter(), key, toss)?;
            let again = match coin.proof() {
                Some(proof) => committee.key::<Coin>(&key.name)?.public().verify(toss, proof)?,
                None => exchange::<Coin>(members.iter().rev(), key, toss)?.1,
            };
            if again != coin {
                return Err(wrong(key, "two members got different coins"));
            }
            (round, format!("coin {}", brief(coin.as_bytes())))
        }
        _ => {
            let ciphertext =
                committee.key::<Decrypt>(&key.name)?.public().encrypt(LABEL, message.as_bytes())?;
            let (round, decryption) =
                exchange::<Decrypt>(members.iter(), key, Ciphertext::new(LABEL, &ciphertext))?;
            if decryption.plaintext() != Ok(message.as_bytes()) {
                return Err(wrong(key, "the plaintext is not the one that was encrypted"));
            }
            (round, format!("plaintext {message:?}"))
        }
    };
    Ok(Round { result, ..round })
}

/// The members send their shares in this order, and the last of them collects.
fn exchange<'a, O: Operation>(
    members: impl Iterator<Item = &'a Member> + Clone,
    key: &KeySpec,
    input: O::Input<'_>,
) -> Result<(Round, O::Output)> {
    let last = members.clone().last().ok_or_else(|| wrong(key, "there are no members"))?;
    let own_key = last.key::<O>(&key.name)?;
    let began = Instant::now();
    let request = own_key.request(input)?;
    let share_len = request.share()?.to_bytes().len();
    let share = began.elapsed();

    let (mut collector, mut collect) = (request.collector(), Duration::ZERO);
    for member in members {
        let sent = member.key::<O>(&key.name)?.request(input)?.share()?;
        let began = Instant::now();
        let progress = collector.add(sent)?;
        collect += began.elapsed();
        if let Progress::Done(done) = progress {
            let evidence = done.bad_shares.iter().filter_map(|bad| bad.evidence.as_ref());
            let convicted = convicted(evidence, last.committee())?;
            return Ok((Round { share, collect, share_len, result: String::new(), convicted }, done.output));
        }
    }
    Err(wrong(key, "all shares together gave no result"))
}

/// Judges the evidence as an outsider would: from its bytes, and the committee.
fn convicted<'a>(
    evidence: impl Iterator<Item = &'a Evidence>,
    committee: &Committee,
) -> Result<BTreeSet<u16>> {
    evidence
        .map(|evidence| Ok(Evidence::from_bytes(&evidence.to_bytes())?.verify(committee)?.get()))
        .collect()
}

/// Signs with an interactive key. Gives the time that all members took together, the result, and who was convicted.
pub fn job(members: &[Member], key: &KeySpec) -> Result<(Duration, String, BTreeSet<u16>)> {
    let jobs = members.iter().map(|member| member.key::<Sign>(&key.name)?.job(b"pay 10"));
    let (jobs, began) = (jobs.collect::<quorate::Result<Vec<_>>>()?, Instant::now());
    let ((Outcome::Signed(signature), evidence), Some(job)) = (run_job(&jobs)?, jobs.first()) else {
        return Err(wrong(key, "all members together gave no signature"));
    };
    let (time, committee) = (began.elapsed(), job.key().committee());
    committee.key::<Sign>(&key.name)?.public().verify(b"pay 10", signature.as_bytes())?;
    Ok((time, format!("signature {}", brief(signature.as_bytes())), convicted(evidence.iter(), committee)?))
}

fn brief(bytes: &[u8]) -> String {
    format!("{:.16}...", hex::encode(bytes))
}
