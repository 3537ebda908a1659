//! A run over a log, in which every entry goes into the next block.

use std::time::SystemTime;

use quorate::setup::Event;
use quorate::setup::log::{Output, Run};

use crate::Result;
use crate::meter::{Measured, Meter};

/// Runs members 1 to `n`, which `start` makes from their places. Each keeps a ledger too, and pays for it.
pub fn measure(n: usize, start: impl Fn(usize) -> Result<Run>) -> Result<Measured> {
    let mut meters = vec![Meter::default(); n];
    let mut runs = (0..n).map(|at| meters[at].charge(|| start(at))).collect::<Result<Vec<_>>>()?;
    let (mut stored, mut committee, mut phases, mut bytes_on_log) = (vec![None; n], None, 1, 0);
    for height in 0.. {
        let mut block = Vec::new();
        for at in 0..n {
            while let Some(output) = meters[at].charge(|| runs[at].poll(SystemTime::now()))? {
                match &output {
                    Output::Save { .. } => runs[at].saved(),
                    Output::Post(entry) => {
                        meters[at].bytes_sent += entry.len();
                        block.push(entry.to_vec());
                    }
                    Output::Send { to, bytes, .. } => {
                        let to = usize::from(to.get()) - 1;
                        meters[to].charge(|| runs[to].receive(bytes));
                        meters[at].bytes_sent += bytes.len();
                    }
                    Output::Event(Event::Phase { .. }) if at == 0 => phases += 1,
                    Output::Done { outcome, keys, .. } => {
                        (committee, stored[at]) = (Some(outcome.committee.clone()), keys.clone())
                    }
                    Output::Abandoned { cause, .. } => return Err(cause.clone().into()),
                    _ => {}
                }
                meters[at].charge(|| drop(output));
            }
        }
        if runs.iter().all(Run::is_finished) {
            break;
        }
        bytes_on_log += block.iter().map(Vec::len).sum::<usize>();
        for (run, meter) in runs.iter_mut().zip(&mut meters) {
            meter.charge(|| run.finalize(height, &block))?;
        }
    }
    let sealed = stored.into_iter().collect::<Option<_>>().ok_or("a member has no keys")?;
    Ok(Measured {
        committee: committee.ok_or("nobody finished")?,
        sealed,
        meters,
        steps: phases,
        bytes_on_log,
    })
}
