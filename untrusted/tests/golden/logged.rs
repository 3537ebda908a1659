//! A handover over a log, through the public API and with real run files.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use quorate::setup::log::{Output, Run};
use quorate::setup::{Consent, Draft, Log, Policy, Previous, Roster};
use quorate::storage::RunFile;
use quorate::{Backend, Member};

use crate::record::{START, identity};

/// What has passed between the members of a run.
#[derive(Default)]
pub struct Traffic {
    pub blocks: Vec<Vec<Arc<[u8]>>>,
    pub letters: Vec<Arc<[u8]>>,
}

pub fn hand_over(old: &[Member]) -> Vec<Member> {
    go_on(old, tempfile::tempdir().unwrap().path(), &mut Traffic::default(), usize::MAX)
}

/// Goes on until the new members have their keys, or the chain has `most` blocks. Each member starts again from its
/// run file in `folder` for every block.
pub fn go_on(
    old: &[Member],
    folder: &Path,
    Traffic { blocks, letters }: &mut Traffic,
    most: usize,
) -> Vec<Member> {
    let (now, backend) = (UNIX_EPOCH + START, Backend::software());
    let mut draft =
        Draft::handover(old[0].committee(), now.try_into().unwrap(), Duration::ZERO, Policy::Software);
    (draft.log, draft.exposed_keys) = (Some(Log::new("golden", 4, 20)), true);
    let roster = Roster::new(draft).unwrap();
    let mut new = Vec::new();
    while new.is_empty() && blocks.len() < most {
        let mut block = Vec::new();
        for member in old {
            let path = RunFile::beside(folder.join(member.id().to_string()));
            let (mut file, saved) = RunFile::open(&path).unwrap();
            assert!(RunFile::open(&path).is_err(), "one process has it at a time");
            let (identity, previous) = (identity(member.id().get()), Previous::Member(member.clone()));
            let mut run =
                Run::handover(&roster, &identity, &backend, previous, Consent::default(), &saved).unwrap();
            (0..).zip(&*blocks).for_each(|(height, block)| run.finalize(height, block).unwrap());
            letters.iter().for_each(|letter: &Arc<[u8]>| run.receive(letter));
            while let Some(output) = run.poll(now).unwrap() {
                match output {
                    Output::Save { offset, bytes, .. } => {
                        file.save(offset, &bytes).unwrap();
                        run.saved();
                    }
                    Output::Post(entry) => block.push(entry),
                    Output::Send { bytes, .. } => letters.push(bytes),
                    Output::Done { outcome, keys, .. } => {
                        new.push(Member::from_sealed(outcome.committee, &keys.unwrap(), &backend).unwrap());
                    }
                    Output::Abandoned { cause, .. } => panic!("{cause}"),
                    _ => {}
                }
            }
            if !new.is_empty() {
                file.erase().unwrap();
                assert!(!path.exists());
            }
        }
        blocks.push(block);
    }
    new
}
