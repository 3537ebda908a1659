//! `setup --local`: a whole committee in one process, with all that a later handover needs.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use quorate::setup::{self, Event, Field, Local, Policy, Roster, RosterError, Session, SetupError};
use quorate::storage::{COMMITTEE_FILE, NewDirectory};
use quorate::{Forensics, KeySpec, Quorum, Scheme, Variant};
use serde_json::json;

use crate::failure::{Failure, Result};
use crate::report::{self, Report};
use crate::ui::{self, Status};
use crate::{args, ending, load, roster, spelling, text};

/// The schemes that `demo` runs, and `setup --local` makes by default.
const BASE_SCHEMES: [Scheme; 11] = [
    Scheme::StandardEncryption,
    Scheme::SplitEncryption,
    Scheme::CommonEncryption,
    Scheme::StandardSignature,
    Scheme::SplitSignature,
    Scheme::CommonSignature,
    Scheme::StandardCoin,
    Scheme::SplitCoin,
    Scheme::CommonCoin,
    Scheme::StandardCoinBls,
    Scheme::SplitCoinBls,
];

/// One key of each base scheme, named after it, with quorum t+1.
pub fn base_keys(faults: u16) -> Result<Vec<KeySpec>> {
    let quorum = Quorum::new(faults + 1)?;
    Ok(BASE_SCHEMES.map(|scheme| KeySpec::new(scheme.name(), scheme, quorum)).into())
}

pub fn local(args: &args::Setup, report: &mut Report) -> Result {
    let members = args.members.unwrap_or(1);
    let weights = weights(args, members)?;
    let size = weights.iter().copied().fold(0, u16::saturating_add);
    let faults = faults(args, size)?;
    let key = |key: &String| {
        spelling::key(key, size, faults)
            .map_err(|problem| Failure::usage(format_args!("--key {}: {problem}", text::quote(key))))
    };
    let keys = if args.keys.is_empty() {
        base_keys(faults)?
    } else {
        args.keys.iter().map(key).collect::<Result<_>>()?
    };
    let backend = load::backend(&args.enclave)?;
    let (roster, identities) =
        setup::local_roster(&weights, faults, &keys, &backend).map_err(|error| match &error {
            SetupError::Roster(RosterError { field: Field::Weight(i), .. }) => {
                Failure::usage(format_args!("--weights, member {}: {error}", i + 1))
            }
            _ => error.into(),
        })?;
    // By default t+1 can equal n-t, and then nobody has asked for certificates.
    if args.faults.is_some() {
        roster::warn_of_keys(&roster);
    } else {
        report::signers_warnings(size, faults, &keys).for_each(ui::warn);
    }
    // The claim is given up again, since an interrupt during the work would leave its lock file.
    NewDirectory::new(&args.dir)?;

    let what = format!("{} for {}", text::count(keys.len(), "key"), text::count(members.into(), "member"));
    let (bytes, time) = estimate(&roster);
    report.add(json!({ "estimate": { "memory_bytes": bytes, "seconds": time.as_secs_f64() } }));
    let is_long = time > Duration::from_secs(3);
    if is_long || args.run.dry_run {
        ui::note(format_args!(
            "{what} need about {} MB of memory and {} of one core's time, since one process does the work of all",
            bytes.div_ceil(1_000_000),
            ui::duration(time)
        ));
    }
    if args.run.dry_run {
        ui::note("every check passed; nothing was generated");
        return Ok(());
    }

    let (began, status) = (Instant::now(), Status::new(format_args!("generating {what}")));
    let sessions = identities.iter().map(|identity| Session::setup(&roster, identity, &backend));
    let sessions = sessions.collect::<Result<Vec<_>, _>>()?;
    let (rounds, mut latest) = (sessions.first().map_or(0, Session::rounds), None);
    let made = setup::run_local_with(sessions, |member, event| {
        let &Event::Round { step, round, .. } = event else { return };
        let line = format!("round {} of {rounds}: {step}", round + 1);
        // Without a terminal there is no spinner.
        if is_long && latest < Some(step) {
            latest = Some(step);
            status.note(&line);
        }
        status.set(format_args!("{line} (member {member} of {members})"));
    })?;
    status.set("writing the directories");
    write(args, &roster, &made)?;
    drop(status);

    report.add(report::committee(&made.committee));
    report.add(json!({ "signed": true, "dir": args.dir.to_string_lossy() }));
    ui::note(format_args!(
        "generated {what}, of whom {}{faults} may be faulty, in {}",
        if roster.is_weighted() { format!("all weigh {size} and a weight of ") } else { String::new() },
        ui::duration(began.elapsed())
    ));
    let [committee, first, last, operators, roster] =
        [COMMITTEE_FILE, "1", &members.to_string(), OPERATORS, ROSTER]
            .map(|name| args.dir.join(name).display().to_string());
    ui::note(format_args!(
        "wrote {committee} and {first} to {last}, and for a handover {operators} and {roster}"
    ));
    if !args.run.json {
        ui::note("the fingerprint is:");
        ui::after_the_fact(ui::print(made.committee.fingerprint()));
    }
    Ok(())
}

fn weights(args: &args::Setup, members: u16) -> Result<Vec<u16>> {
    match args.weights.len() {
        0 => Ok(vec![1; members.into()]),
        count if count == usize::from(members) => Ok(args.weights.clone()),
        count => Err(Failure::usage(format_args!(
            "--weights lists {}, and --members is {members}; give one for each member",
            text::count(count, "weight")
        ))),
    }
}

/// `t`, for members whose weights sum to `members`. A key that is asked for as `n-t` signs certificates, which
/// need `n > 3t`.
fn faults(args: &args::Setup, members: u16) -> Result<u16> {
    let most = (members - 1) / 2;
    match (args.faults, args.keys.iter().find(|key| spelling::is_for_certificates(key))) {
        (Some(faults), _) if faults > most => Err(Failure::usage(format_args!(
            "--faults {faults} is too many: fewer than half of the members, or of their weight, may be faulty, so at most {most} of {members}"
        ))),
        (Some(faults), _) => Ok(faults),
        (None, None) => Ok(most),
        (None, Some(_)) if members >= 4 => Ok((members - 1) / 3),
        (None, Some(key)) => Err(Failure::usage(format_args!(
            "--key {} signs certificates, and those need 4 members to tolerate one fault",
            text::quote(key)
        ))
        .hint("Pass --members 4, or choose --faults yourself: --faults 0 is safe.")),
    }
}

/// Bytes of memory, and time. The factors are fitted to measured runs, and another processor may take
/// half or twice as long.
///
/// Each pair of members exchanges a transfer, a share of each shared key, and a signed bundle in each
/// round. Each member also holds a table of every other's key, its commitments, and its shares for all.
fn estimate(roster: &Roster) -> (u64, Duration) {
    let (n, units) = (roster.members().len() as u64, u64::from(roster.size()));
    let t = roster.voters().most_faulty(roster.faults()) as u64;
    let shared = roster.keys().iter().filter(|key| key.scheme.variant() != Variant::Common);
    let quorums: Vec<u64> = shared.map(|key| key.quorum.get().into()).collect();
    let (secrets, commitments, rounds) = (quorums.len() as u64, quorums.iter().sum::<u64>(), 3 * t + 10);
    let bytes_per_pair = 20_000 + 200 * commitments + (64 * units + 400 * units / n) * secrets;
    let micros_per_pair = 1_200 + 600 * secrets + 20 * (commitments * (units / n).min(4) + rounds);
    (16_000_000 + n * n * bytes_per_pair, Duration::from_micros(n * n * micros_per_pair))
}

const OPERATORS: &str = "operators";
const ROSTER: &str = "roster.toml";

fn write(args: &args::Setup, roster: &Roster, made: &Local) -> Result {
    let passphrase = load::passphrase(args.enclave.passphrase_file.as_deref())?;
    let mut files = vec![(PathBuf::from(ROSTER), loopback_roster(roster).into())];
    for member in &made.members {
        let path = PathBuf::from(format!("{OPERATORS}/{}.pem", member.id));
        files.push((path, member.identity.to_pem(passphrase.as_ref())?));
    }
    let files: Vec<_> = files.iter().map(|(path, text)| (path.clone(), text.as_bytes())).collect();
    ending::irrevocably(|| Ok(NewDirectory::new(&args.dir)?.write_local_with(made, &files)?))
}

/// The roster that was run, as a file in which each member has a port of this machine.
fn loopback_roster(roster: &Roster) -> String {
    let mut text = format!(
        "name = \"{}\"\nfaults = {}\nstart = {}\nround = \"{}s\"\n",
        roster.name(),
        roster.faults(),
        spelling::show_instant(roster.start().get()),
        roster.round().as_secs()
    );
    let mut line = |line: std::fmt::Arguments| text += &format!("{line}\n");
    if roster.check_protection().is_err() {
        line(format_args!("exposed_keys = true"));
    }
    let policy = roster.policy();
    line(format_args!("\n[attestation]\nkind = \"{}\"", policy.kind()));
    if let Policy::Simulation { measurements, .. } | Policy::Dcap { measurements, .. } = policy {
        line(format_args!("measurements = {:?}", Vec::from_iter(measurements.iter().map(hex::encode))));
    }
    if let Policy::Dcap { tcb_statuses, advisories, collateral, .. } = policy {
        line(format_args!(
            "tcb_statuses = {:?}",
            Vec::from_iter(tcb_statuses.iter().map(|status| status.name()))
        ));
        line(format_args!("advisories = {advisories:?}"));
        line(format_args!("collateral = {}", toml_edit::Value::from(&*String::from_utf8_lossy(collateral))));
    }
    // Two committees seldom get the same ports, and all lie below those of outgoing connections.
    let [high, low, ..] = roster.id();
    let ports = u16::try_from(roster.members().len()).unwrap_or(1);
    let first_port = 30_000 + u16::from_be_bytes([high, low]) % (2_700 / ports) * ports;
    for member in roster.members() {
        let (id, operator) = (member.id.get(), hex::encode(member.operator));
        let address = format!("127.0.0.1:{}", first_port + id);
        line(format_args!("\n[[member]]\nid = {id}\naddress = \"{address}\"\noperator = \"{operator}\""));
        if roster.is_weighted() {
            line(format_args!("weight = {}", member.weight));
        }
    }
    for KeySpec { name, scheme, quorum, approvals, forensics, digests, protocol, .. } in roster.keys() {
        line(format_args!("\n[[key]]\nname = \"{name}\"\nscheme = \"{scheme}\"\nquorum = {quorum}"));
        if scheme.variant() == Variant::Common {
            line(format_args!("approvals = \"{approvals}\""));
        }
        if *forensics != Forensics::Direct {
            line(format_args!("forensics = \"{forensics}\""));
        }
        if let Some(protocol) = protocol {
            line(format_args!("protocol = \"{protocol}\""));
        }
        if *digests {
            line(format_args!("digests = true"));
        }
    }
    text
}
