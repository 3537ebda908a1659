//! `demo`: every scheme in memory, then the same with broken enclaves. It checks all that it shows.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use quorate::testing::Dealer;
use quorate::{
    Backend, Ciphertext, Coin, Committee, Decrypt, Done, EnclaveKind, Evidence, KeySpec, Member, MemberId,
    Operation, Progress, Purpose, Sign, Toss, setup,
};

use super::setup::base_keys;
use crate::failure::{Failure, Result};
use crate::ui::{self, Status};
use crate::{args, load, text};

/// One process does the work of every member, and set-up's grows with the cube of their number.
const MOST_GENERATED: u16 = 16;
const LABEL: &[u8] = b"demo";

pub fn demo(args: &args::Demo) -> Result {
    let (size, faults) = (args.members, (args.members - 1) / 2);
    let broken = args.broken.unwrap_or(faults.min(1));
    if broken > faults {
        return Err(Failure::usage(format_args!(
            "--broken {broken} is too many: fewer than half of the members may be faulty, so at most {faults} of {size}"
        )));
    }
    if size > MOST_GENERATED && args.enclave.image.is_some() {
        return Err(Failure::usage(format_args!(
            "an enclave takes no dealt keys, so --enclave allows at most {MOST_GENERATED} members"
        )));
    }
    let backend = load::backend(&args.enclave)?;
    let keys = base_keys(faults)?;
    ui::print(format_args!(
        "A committee of {}, of whom {faults} may be faulty. Each result needs {}.",
        text::count(size.into(), "member"),
        text::count(usize::from(faults) + 1, "share")
    ))?;
    let (members, dealer) = committee(size, faults, &keys, &backend)?;

    ui::print("")?;
    ui::print(format_args!("{:20} {:>9} {:>9} {:>11}  result", "scheme", "share", "collect", "share size"))?;
    for key in &keys {
        let status = Status::new(key.scheme);
        // The first round builds the tables that a running member would have.
        round(&members, key, 0)?;
        let Round { share, collect, share_len, result, .. } = round(&members, key, 1)?;
        drop(status);
        let (share, collect) = (ui::duration(share), ui::duration(collect));
        ui::print(format_args!("{:20} {share:>9} {collect:>9} {share_len:>9} B  {result}", key.scheme))?;
    }
    if broken > 0 {
        break_enclaves(dealer, size, faults, broken, &keys)?;
    }
    Ok(())
}

/// The members, and a dealer who can break their enclaves if those are software.
fn committee(
    size: u16,
    faults: u16,
    keys: &[KeySpec],
    backend: &Backend,
) -> Result<(Vec<Member>, Option<Dealer>)> {
    let (began, status) = (Instant::now(), Status::new("making the keys"));
    let (members, dealer, how);
    if size > MOST_GENERATED {
        let dealt = deal(size, faults, keys)?;
        members = dealt.committee().members().map(|id| dealt.member(id)).collect::<quorate::Result<_>>()?;
        (dealer, how) =
            (Some(dealt), format!("dealt, not generated, as there are over {MOST_GENERATED} members,"));
    } else {
        let made = setup::local(size, faults, keys, backend)?;
        members = made.open(backend)?;
        let sealed = made.members.iter().map(|member| &*member.sealed);
        let is_software = backend.kind() == EnclaveKind::Software;
        dealer = is_software.then(|| Dealer::from_sealed(made.committee.clone(), sealed)).transpose()?;
        how = "generated, with no dealer,".into();
    }
    drop(status);
    ui::print(format_args!("Its {} keys were {how} in {}.", keys.len(), ui::duration(began.elapsed())))?;
    Ok((members, dealer))
}

fn deal(size: u16, faults: u16, keys: &[KeySpec]) -> Result<Dealer> {
    Ok(Dealer::new(getrandom::u64().map_err(Failure::system)?, 1..=size, faults, keys)?)
}

fn break_enclaves(dealer: Option<Dealer>, size: u16, faults: u16, broken: u16, keys: &[KeySpec]) -> Result {
    ui::print("")?;
    if dealer.is_none() {
        ui::print(
            "This program cannot break an SGX enclave, so the rest uses dealt keys on the software back end.",
        )?;
    }
    let dealer = dealer.map_or_else(|| deal(size, faults, keys), Ok)?;
    let open = |id: MemberId| if id.get() <= broken { dealer.broken_member(id) } else { dealer.member(id) };
    let members = dealer.committee().members().map(open).collect::<quorate::Result<Vec<_>>>()?;
    let culprits = text::members(1..=broken);
    ui::print(format_args!(
        "Breaking the {} of {culprits}: wrong shares, validly signed, now arrive first.",
        if broken == 1 { "enclave" } else { "enclaves" }
    ))?;
    ui::print("")?;
    ui::print(format_args!("{:20} {:>9}  result and verdict", "scheme", "collect"))?;
    for key in keys.iter().filter(|key| key.has_forensics()) {
        let status = Status::new(key.scheme);
        let Round { collect, result, convicted, .. } = round(&members, key, 1)?;
        drop(status);
        if !convicted.iter().copied().eq(1..=broken) {
            return Err(wrong(key, format!("it convicted {}, and not {culprits}", text::members(convicted))));
        }
        ui::print(format_args!(
            "{:20} {:>9}  {result}; convicted {}",
            key.scheme,
            ui::duration(collect),
            text::members(convicted)
        ))?;
    }
    ui::print("")?;
    ui::print("Each conviction has evidence, which was checked with the public committee file alone.")?;
    ui::print("Standard keys rest on no enclave. A broken one gives a common key away.")
}

struct Round {
    /// One member's time to make its share.
    share: Duration,
    /// One member's time to get from the shares to the result.
    collect: Duration,
    share_len: usize,
    result: String,
    convicted: BTreeSet<u16>,
}

fn wrong(key: &KeySpec, problem: impl std::fmt::Display) -> Failure {
    Failure::no(format_args!("{} went wrong: {problem}", key.scheme))
        .hint("This is a bug in Quorate. Please report it.")
}

/// Runs one operation, and checks its result by some means other than the collector's.
fn round(members: &[Member], key: &KeySpec, number: u64) -> Result<Round> {
    let committee =
        members.first().map(Member::committee).ok_or_else(|| wrong(key, "there are no members"))?;
    let message = format!("block {number}");
    let brief = |bytes: &[u8]| format!("{:.16}...", hex::encode(bytes));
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
            let convicted = convicted(&done, last.committee())?;
            return Ok((Round { share, collect, share_len, result: String::new(), convicted }, done.output));
        }
    }
    Err(wrong(key, "all shares together gave no result"))
}

/// Judges the evidence as an outsider would: from its bytes, and the committee.
fn convicted<T>(done: &Done<T>, committee: &Committee) -> Result<BTreeSet<u16>> {
    let evidence = done.bad_shares.iter().filter_map(|bad| bad.evidence.as_ref());
    evidence
        .map(|evidence| Ok(Evidence::from_bytes(&evidence.to_bytes())?.verify(committee)?.get()))
        .collect()
}
