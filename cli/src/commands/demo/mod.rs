//! `demo`: every scheme in memory, then the same with broken enclaves. It checks all that it shows.

mod round;

use std::time::Instant;

use quorate::testing::Dealer;
use quorate::{Backend, EnclaveKind, KeySpec, Member, MemberId, Protocol, Quorum, Scheme, setup};

use self::round::{Round, job, round, wrong};
use super::setup::base_keys;
use crate::failure::{Failure, Result};
use crate::ui::{self, Status};
use crate::{args, load, text};

/// One process does the work of every member, and set-up's grows with the cube of their number.
const MOST_GENERATED: u16 = 16;
/// An interactive signature takes each signer work for each other one.
const MOST_INTERACTIVE: u16 = 64;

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
    let keys = [base_keys(faults)?, interactive_keys(size, faults, &backend)?].concat();
    ui::print(format_args!(
        "A committee of {}, of whom {faults} may be faulty. Each result needs {}.",
        text::count(size.into(), "member"),
        text::count(usize::from(faults) + 1, "share")
    ))?;
    let (members, dealer) = committee(size, faults, &keys, &backend)?;

    ui::print("")?;
    ui::print(format_args!("{:20} {:>9} {:>9} {:>11}  result", "scheme", "share", "collect", "share size"))?;
    let (interactive, one_round): (Vec<_>, Vec<_>) = keys.iter().partition(|key| key.scheme.is_interactive());
    for key in one_round {
        let status = Status::new(key.scheme);
        // The first round builds the tables that a running member would have.
        round(&members, key, 0)?;
        let Round { share, collect, share_len, result, .. } = round(&members, key, 1)?;
        drop(status);
        let (share, collect) = (ui::duration(share), ui::duration(collect));
        ui::print(format_args!("{:20} {share:>9} {collect:>9} {share_len:>9} B  {result}", key.scheme))?;
    }
    if !interactive.is_empty() {
        ui::print("")?;
        ui::print(format_args!("{:34} {:>15}  result", "in several rounds", "all members"))?;
    }
    for key in interactive {
        let (name, status) = (&key.name, Status::new(key.scheme));
        let (time, result, _) = job(&members, key)?;
        drop(status);
        ui::print(format_args!("{name:34} {:>15}  {result}", ui::duration(time)))?;
    }
    if broken > 0 {
        break_enclaves(dealer, size, faults, broken, &keys)?;
    }
    Ok(())
}

/// A key of each interactive scheme, by each protocol that this build has and that fits the committee.
fn interactive_keys(size: u16, faults: u16, backend: &Backend) -> Result<Vec<KeySpec>> {
    let mut keys = Vec::new();
    for &scheme in Scheme::ALL.iter().filter(|scheme| scheme.is_interactive() && size <= MOST_INTERACTIVE) {
        let key = KeySpec::new(scheme.name(), scheme, Quorum::new(faults + 1)?);
        // Which protocols an image has, only a set-up could tell.
        for &protocol in Protocol::ALL.iter().filter(|_| backend.kind() == EnclaveKind::Software) {
            let mut key = key.clone();
            (key.name, key.protocol) = (format!("{scheme}.{protocol}"), Some(protocol));
            keys.push(key);
        }
        keys.push(key);
    }
    // Each pair of signers takes DKLs23 about a second, and CGGMP's primes take minutes.
    keys.retain(|key| key.protocol != Some(Protocol::Dkls) || key.signers() <= 3);
    keys.retain(|key| key.protocol != Some(Protocol::Cggmp));
    keys.retain(|key| key.check(size, faults).and_then(|()| key.check_built()).is_ok());
    Ok(keys)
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
    ui::print(format_args!("{:23} {:>9}  result and verdict", "scheme", "collect"))?;
    for key in keys.iter().filter(|key| key.has_forensics()) {
        let status = Status::new(key.scheme);
        let (collect, result, convicted) = match key.scheme.is_interactive() {
            true => job(&members, key)?,
            false => round(&members, key, 1).map(|round| (round.collect, round.result, round.convicted))?,
        };
        drop(status);
        if !convicted.iter().copied().eq(1..=broken) {
            return Err(wrong(key, format!("it convicted {}, and not {culprits}", text::members(convicted))));
        }
        ui::print(format_args!(
            "{:23} {:>9}  {result}; convicted {}",
            key.scheme,
            ui::duration(collect),
            text::members(convicted)
        ))?;
    }
    ui::print("")?;
    ui::print("Each conviction has evidence, which was checked with the public committee file alone.")?;
    ui::print("Standard keys rest on no enclave. A broken one gives a common key away.")
}
