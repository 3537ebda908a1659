//! Time, rounds and bytes of an honest set-up of three keys, and of a handover that carries them.
//!
//! All members run in this thread, so the time is the processor time of them all, with no network in it.
//! Arguments are the committee sizes; the default is 4, 16 and 64.

use std::error::Error;
use std::time::{Duration, SystemTime};

use cpu_time::ThreadTime;
use quorate::setup::{self, Consent, Draft, Local, Policy, Previous, Roster, Session};
use quorate::{Backend, KeySpec, Quorum, Scheme};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A handover to the same members, with the same keys.
fn refresh(old: &Local, backend: &Backend) -> Result<Local> {
    let (start, round) = (SystemTime::now().try_into()?, Duration::from_secs(1));
    let roster = Roster::new(Draft::handover(&old.committee, start, round, Policy::Software))?;
    let mut sessions = Vec::new();
    for (member, keys) in old.members.iter().zip(old.open(backend)?) {
        let keys = Previous::Member(keys);
        sessions.push(Session::handover(&roster, &member.identity, backend, keys, Consent::default())?);
    }
    Ok(setup::run_local(sessions)?)
}

fn measure(what: &str, run: impl FnOnce() -> Result<Local>) -> Result<Local> {
    let began = ThreadTime::now();
    let made = run()?;
    let (seconds, n) = (began.elapsed().as_secs_f64(), made.members.len() as f64);
    let (each, sent) = (1000.0 * seconds / n, made.bytes_sent as f64 / n / 1000.0);
    println!(
        "{what:<9} {n:>4} {:>4} {:>7} {seconds:>11.2} {each:>14.0} {sent:>19.1}",
        made.committee.faults(),
        made.rounds
    );
    Ok(made)
}

fn main() -> Result<()> {
    let mut sizes: Vec<u16> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    if sizes.is_empty() {
        sizes = vec![4, 16, 64];
    }
    let backend = Backend::software();
    println!("run          n    t  rounds  all, in s  per member, ms  sent per member, kB");
    for n in sizes {
        let t = n.saturating_sub(1) / 2;
        let keys = [
            KeySpec::new("votes", Scheme::SplitSignature, Quorum::new(n - t)?),
            KeySpec::new("mempool", Scheme::SplitEncryption, Quorum::new(t + 1)?),
            KeySpec::new("coin", Scheme::CommonCoin, Quorum::new(t + 1)?),
        ];
        let first = measure("set-up", || Ok(setup::local(n, t, &keys, &backend)?))?;
        measure("handover", || refresh(&first, &backend))?;
    }
    Ok(())
}
