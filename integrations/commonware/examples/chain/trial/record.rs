//! What the validators have said. It fails as soon as two of them disagree.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::Result;
use crate::report::Report;

#[derive(Default)]
pub struct Record {
    said: BTreeSet<(u16, Report, u64)>,
    /// The epoch and the digest of the block at each height.
    pub blocks: BTreeMap<u64, (u64, String)>,
    /// Each plaintext's height, and who has read it.
    pub plaintexts: BTreeMap<Vec<u8>, (u64, BTreeSet<u16>)>,
    /// The evidence on the chain, by height.
    pub evidence: BTreeSet<(u64, Vec<u8>)>,
    /// The last lines, but for blocks and plaintexts, to show after a failure.
    pub recent: VecDeque<String>,
}

impl Record {
    pub fn take(&mut self, id: u16, line: &str) -> Result {
        let (report, number, text) =
            Report::parse(line).ok_or_else(|| format!("validator {id} said {line:?}"))?;
        let is_new = self.said.insert((id, report, number));
        let bytes = || hex::decode(text).map_err(|error| error.to_string());
        let agrees = match report {
            Report::Final => {
                let (epoch, digest) = text.split_once(' ').ok_or("a block has no digest")?;
                let block = (epoch.parse()?, digest.to_owned());
                *self.blocks.entry(number).or_insert_with(|| block.clone()) == block
            }
            Report::Read => {
                let (height, readers) = self.plaintexts.entry(bytes()?).or_insert((number, BTreeSet::new()));
                readers.insert(id);
                *height == number
            }
            Report::Convicted => {
                self.evidence.insert((number, bytes()?));
                true
            }
            _ => {
                self.recent
                    .extend((is_new || report == Report::Note).then(|| format!("validator {id}: {line}")));
                self.recent.drain(..self.recent.len().saturating_sub(80));
                true
            }
        };
        if agrees { Ok(()) } else { Err(format!("validator {id} disagrees with another: {line}").into()) }
    }

    pub fn has(&self, id: u16, report: Report, number: u64) -> bool {
        self.said.contains(&(id, report, number))
    }

    pub fn all_have(&self, ids: &[u16], report: Report, number: u64) -> bool {
        ids.iter().all(|&id| self.has(id, report, number))
    }

    /// The greatest number that this validator has said so, or 0.
    pub fn last(&self, id: u16, report: Report) -> u64 {
        self.said.range((id, report, 0)..=(id, report, u64::MAX)).next_back().map_or(0, |said| said.2)
    }

    pub fn height(&self) -> u64 {
        self.blocks.keys().next_back().copied().unwrap_or(0)
    }

    pub fn epoch_at(&self, height: u64) -> Option<u64> {
        self.blocks.get(&height).map(|block| block.0)
    }

    /// The height at which all of these have read `plaintext`.
    pub fn read_by(&self, ids: &[u16], plaintext: &[u8]) -> Option<u64> {
        let (height, readers) = self.plaintexts.get(plaintext)?;
        ids.iter().all(|id| readers.contains(id)).then_some(*height)
    }
}
