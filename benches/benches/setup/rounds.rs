//! A run in rounds, as the command makes it.

use quorate::setup::{Output, Session};

use crate::Result;
use crate::meter::{Measured, Meter};

/// Runs the sessions of members 1 to `n`, which `start` makes from their places.
pub fn measure(n: usize, start: impl Fn(usize) -> Result<Session>) -> Result<Measured> {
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
    let sealed = stored.into_iter().flatten().collect();
    Ok(Measured { committee, sealed, meters, steps: sessions[0].rounds() as usize, bytes_on_log: 0 })
}
