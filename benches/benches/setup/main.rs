//! One member's time, memory and bytes in an honest set-up, and in a handover that carries its keys.
//!
//! All members run in this thread, and each is charged for its own calls, so no network or disk is in the
//! figures. Numbers among the arguments are the committee sizes; the default is 4, 16 and 64.
//! `--no-handover` leaves the second run out. `--chain` takes a chain's committee instead, and hands its
//! keys over both in rounds and on a log.

mod log;
mod meter;
mod rounds;

use std::error::Error;
use std::time::{Duration, SystemTime};

use quorate::setup::log::Run;
use quorate::setup::{Consent, Draft, Identity, Log, Policy, Previous, Roster, RosterMember, Session};
use quorate::{Backend, KeySpec, Member, MemberId, Quorum, Scheme};

use crate::meter::Measured;

const ROUND: Duration = Duration::from_secs(1);

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Operators(Vec<Identity>, Backend);

impl Operators {
    fn new(n: u16) -> Self {
        Self((0..n).map(|_| Identity::from_seed(&rand::random())).collect(), Backend::software())
    }

    /// With a BLS key for `n-t` and an encryption key for `t+1`.
    fn draft(&self, t: u16) -> Result<Draft> {
        let mut draft = Draft::new("bench", t, SystemTime::now().try_into()?, ROUND, Policy::Software);
        for (id, operator) in (1..).zip(&self.0) {
            draft.members.push(RosterMember::new(MemberId::new(id)?, operator.public_key()));
        }
        draft.keys = vec![
            KeySpec::new("signing", Scheme::SplitSignature, Quorum::new(u16::try_from(self.0.len())? - t)?),
            KeySpec::new("mempool", Scheme::SplitEncryption, Quorum::new(t + 1)?),
        ];
        Ok(draft)
    }

    fn set_up(&self, draft: Draft) -> Result<Measured> {
        let (Self(operators, backend), roster) = (self, Roster::new(draft)?);
        match roster.log() {
            Some(_) => {
                log::measure(operators.len(), |at| Ok(Run::setup(&roster, &operators[at], backend, &[])?))
            }
            None => {
                rounds::measure(operators.len(), |at| Ok(Session::setup(&roster, &operators[at], backend)?))
            }
        }
    }

    fn hand_over(&self, old: &Measured, log: Option<Log>) -> Result<Measured> {
        let mut draft =
            Draft::handover(&old.committee, SystemTime::now().try_into()?, ROUND, Policy::Software);
        draft.log = log;
        let (Self(operators, backend), roster, consent) = (self, Roster::new(draft)?, Consent::default());
        let keys = |at: usize| {
            Member::from_sealed(old.committee.clone(), &old.sealed[at], backend).map(Previous::Member)
        };
        match roster.log() {
            Some(_) => log::measure(operators.len(), |at| {
                Ok(Run::handover(&roster, &operators[at], backend, keys(at)?, consent, &[])?)
            }),
            None => rounds::measure(operators.len(), |at| {
                Ok(Session::handover(&roster, &operators[at], backend, keys(at)?, consent)?)
            }),
        }
    }
}

/// The highest `t`, and a common coin as a third key.
fn in_rounds(n: u16, with_handover: bool) -> Result<()> {
    let (operators, t) = (Operators::new(n), n.saturating_sub(1) / 2);
    let mut draft = operators.draft(t)?;
    draft.keys.push(KeySpec::new("coin", Scheme::CommonCoin, Quorum::new(t + 1)?));
    let old = operators.set_up(draft)?;
    old.print("set-up");
    if with_handover {
        operators.hand_over(&old, None)?.print("handover");
    }
    Ok(())
}

/// `n > 3t`, and `t` may be absent.
fn on_a_chain(n: u16) -> Result<()> {
    let (operators, t, log) = (Operators::new(n), n.saturating_sub(1) / 3, Some(Log::new("bench", 40, 1000)));
    let mut draft = operators.draft(t)?;
    (draft.log, draft.absent) = (log.clone(), t);
    let old = operators.set_up(draft)?;
    old.print("set-up on a log");
    let (in_rounds, on_a_log) = (operators.hand_over(&old, None)?, operators.hand_over(&old, log)?);
    in_rounds.print("handover in rounds");
    on_a_log.print("handover on a log");
    println!("On a log it takes {:.2} of the time in rounds.", on_a_log.time() / in_rounds.time());
    Ok(())
}

fn main() -> Result<()> {
    let mut sizes: Vec<u16> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    if sizes.is_empty() {
        sizes = vec![4, 16, 64];
    }
    let has = |flag| std::env::args().any(|argument| argument == flag);
    println!("Software back end: the median member.\n{}", Measured::HEADING);
    sizes
        .into_iter()
        .try_for_each(|n| if has("--chain") { on_a_chain(n) } else { in_rounds(n, !has("--no-handover")) })
}
