//! One member's time, memory and bytes in an honest set-up of three keys, and in a handover that
//! carries them.
//!
//! All members run in this thread, and each is charged for its own calls, so no network is in the
//! figures. Numbers among the arguments are the committee sizes; the default is 4, 16 and 64.
//! `--no-handover` leaves the second run out.

use std::error::Error;
use std::time::{Duration, SystemTime};

use quorate::setup::{Consent, Draft, Identity, Output, Policy, Previous, Roster, RosterMember, Session};
use quorate::{Backend, Committee, KeySpec, Member, MemberId, Quorum, Scheme, Sealed};
use quorate_benches::{median, timed};

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

const ROUND: Duration = Duration::from_secs(1);

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// What one member has used.
#[derive(Clone, Default)]
struct Meter {
    time: Duration,
    heap: isize,
    peak_heap: isize,
    bytes_sent: usize,
}

impl Meter {
    fn charge<T>(&mut self, work: impl FnOnce() -> T) -> T {
        HEAP.reset_peak_usage();
        let without_it = HEAP.current_usage() as isize - self.heap;
        let (result, time) = timed(work);
        self.time += time;
        self.heap = HEAP.current_usage() as isize - without_it;
        self.peak_heap = self.peak_heap.max(HEAP.peak_usage() as isize - without_it);
        result
    }
}

/// Runs the sessions of members 1 to `n`, which `start` makes from their places, and prints a row.
fn measure(
    what: &str,
    n: usize,
    start: impl Fn(usize) -> Result<Session>,
) -> Result<(Committee, Vec<Sealed>)> {
    let mut meters = vec![Meter::default(); n];
    let mut sessions = (0..n).map(|at| meters[at].charge(|| start(at))).collect::<Result<Vec<_>>>()?;
    let (mut stored, mut committee, mut finished) = (vec![None; n], None, 0);
    while finished < n {
        let mut idle = true;
        for at in 0..n {
            // A member pays for a round's messages until all have left, as it would for its outbox.
            let mut outbox = Vec::new();
            while let Some(output) = meters[at].charge(|| sessions[at].poll())? {
                idle = false;
                match output {
                    Output::Send { to, bytes, .. } => outbox.push((usize::from(to.get()) - 1, bytes)),
                    Output::Store { sealed, .. } => {
                        stored[at] = Some(sealed);
                        meters[at].charge(|| sessions[at].stored());
                    }
                    Output::Done(outcome) => (committee, finished) = (Some(outcome.committee), finished + 1),
                    other => meters[at].charge(|| drop(other)),
                }
            }
            let from = sessions[at].id();
            for (to, bytes) in outbox {
                meters[to].charge(|| sessions[to].receive(from, &bytes));
                meters[at].bytes_sent += bytes.len();
                meters[at].charge(|| drop(bytes));
            }
        }
        assert!(!idle, "an honest run waits for a deadline");
    }

    let committee = committee.ok_or("nobody finished")?;
    let typical = |figure: fn(&Meter) -> f64| median(meters.iter().map(figure).collect());
    println!(
        "{what:<9} {n:>4} {:>4} {:>7} {:>9.0} {:>14.1} {:>9.1}",
        committee.faults(),
        sessions[0].rounds(),
        typical(|meter| meter.time.as_secs_f64() * 1e3),
        typical(|meter| meter.peak_heap as f64 / 1e6),
        typical(|meter| meter.bytes_sent as f64 / 1e3),
    );
    Ok((committee, stored.into_iter().flatten().collect()))
}

fn rows(n: u16, with_handover: bool) -> Result<()> {
    let (t, backend) = (n.saturating_sub(1) / 2, Backend::software());
    let operators: Vec<_> = (0..n).map(|_| Identity::from_seed(&rand::random())).collect();
    let mut draft = Draft::new("bench", t, SystemTime::now().try_into()?, ROUND, Policy::Software);
    for (id, operator) in (1..=n).zip(&operators) {
        draft.members.push(RosterMember::new(MemberId::new(id)?, operator.public_key()));
    }
    draft.keys = vec![
        KeySpec::new("signing", Scheme::SplitSignature, Quorum::new(n - t)?),
        KeySpec::new("mempool", Scheme::SplitEncryption, Quorum::new(t + 1)?),
        KeySpec::new("coin", Scheme::CommonCoin, Quorum::new(t + 1)?),
    ];
    let roster = Roster::new(draft)?;
    let (old, sealed) =
        measure("set-up", n.into(), |at| Ok(Session::setup(&roster, &operators[at], &backend)?))?;

    if with_handover {
        let roster =
            Roster::new(Draft::handover(&old, SystemTime::now().try_into()?, ROUND, Policy::Software))?;
        measure("handover", n.into(), |at| {
            let keys = Previous::Member(Member::from_sealed(old.clone(), &sealed[at], &backend)?);
            Ok(Session::handover(&roster, &operators[at], &backend, keys, Consent::default())?)
        })?;
    }
    Ok(())
}

fn main() -> Result<()> {
    let mut sizes: Vec<u16> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    if sizes.is_empty() {
        sizes = vec![4, 16, 64];
    }
    let with_handover = std::env::args().all(|argument| argument != "--no-handover");
    println!("Software back end: the median member.");
    println!("run          n    t  rounds  time, ms  peak heap, MB  sent, kB");
    sizes.into_iter().try_for_each(|n| rows(n, with_handover))
}
