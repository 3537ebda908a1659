//! Gives every share file a verdict.
//!
//! A collector alone would stop at the first quorum that works, and pass over the bad shares beyond
//! it. An operator wants each one named, so here all are checked before it sees them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use quorate::{
    BadShare, Committee, Error, Evidence, Key, Member, MemberId, Operation, Progress, Rejection, Request,
    Share, Work, storage,
};
use serde_json::{Value, json};

use crate::failure::{Exit, Failure, InFile, Result};
use crate::files::{self, KIB};
use crate::{ending, text, ui};

/// How much longer than any share a file may be, and still be told what is wrong with it.
const SLACK: usize = 4 * KIB;

struct Rejected<'a> {
    file: &'a Path,
    member: Option<u16>,
    reason: String,
    evidence: Option<Evidence>,
    evidence_file: Option<PathBuf>,
}

pub struct Tally<'a> {
    files: &'a [PathBuf],
    quorum: usize,
    good: Vec<(&'a Path, Share)>,
    rejected: Vec<Rejected<'a>>,
}

impl<'a> Tally<'a> {
    pub fn new(files: &'a [PathBuf], quorum: usize) -> Self {
        Self { files, quorum, good: Vec::new(), rejected: Vec::new() }
    }

    fn reject(
        &mut self,
        file: &'a Path,
        share: Option<&Share>,
        reason: impl ToString,
        evidence: Option<Evidence>,
    ) {
        let member = share.map(|share| share.member().get());
        self.rejected.push(Rejected {
            file,
            member,
            reason: reason.to_string(),
            evidence,
            evidence_file: None,
        });
    }

    pub fn collect<O: Operation>(&mut self, key: &Key<O>, input: O::Input<'_>) -> Result<O::Output> {
        let request = &key.request(input)?;
        self.screen(request, key.share_len(), key.committee().is_weighted())?;
        let mut collector = request.collector();
        self.good.iter().try_for_each(|(_, share)| collector.insert(share.clone()))?;
        let progress = collector.poll()?;
        let bad_shares: Vec<BadShare> = match &progress {
            Progress::Done(done) => done.bad_shares.clone(),
            _ => collector.bad_shares().cloned().collect(),
        };
        bad_shares.into_iter().for_each(|bad| self.reject_bad_share(bad));
        let accepted = self.good.iter().map(|(_, share)| share.member());
        let (have, need) = (key.committee().signed().voters().count(accepted, 0).have(), self.quorum);
        let more = match key.committee().is_weighted() {
            true => format!("further members who weigh {} together", need.saturating_sub(have)),
            false => text::count(need.saturating_sub(have), "more member"),
        };
        match progress {
            Progress::Done(done) => Ok(done.output),
            _ if have < need => Err(Failure::from(Error::TooFewShares { have, need })
                .hint(format_args!("Run this again with the shares of {more}."))),
            _ => Err(Failure::new(Exit::NotYet, "undecided: no subset that was tried gives a result")
                .hint("This key's forensics are combinatorial. More shares may help, unless the ciphertext is malformed.")),
        }
    }

    fn screen<W: Work>(&mut self, request: &Request<W>, share_len: usize, lengths_differ: bool) -> Result {
        let mut read: Vec<(&Path, Share)> = Vec::new();
        for file in self.files {
            let parse = |bytes: Vec<u8>| {
                Share::from_bytes(&bytes).map_err(|error| match error {
                    Error::Invalid { .. } if bytes.len() != share_len && !lengths_differ => Failure::usage(
                        format_args!("{error}; expected {share_len} bytes, and found {}", bytes.len()),
                    ),
                    error => error.into(),
                })
            };
            match files::read_unnamed(file, "a share", share_len + SLACK).and_then(parse) {
                Ok(share) => read.push((file, share)),
                Err(failure) => self.reject(file, None, failure.message, None),
            }
        }
        let shares = read.iter().map(|(_, share)| share);
        let verdicts: Vec<_> = match request.verify_all(shares.clone()) {
            // These shares carry no proof.
            Err(Error::Unsupported { .. }) => {
                shares.map(|share| request.authenticate(share).map(drop)).collect()
            }
            verdicts => verdicts?.into_iter().map(|verdict| verdict.map(drop)).collect(),
        };
        for ((file, share), verdict) in read.into_iter().zip(verdicts) {
            match (verdict, self.good.iter().find(|(_, good)| *good == share)) {
                (Ok(()), None) => self.good.push((file, share)),
                (Ok(()), Some((first, _))) => {
                    let reason = format!(
                        "share from member {} repeats {}, and counts once",
                        share.member(),
                        first.display()
                    );
                    self.reject(file, Some(&share), reason, None);
                }
                (Err(error @ Error::Share { reason, .. }), _) => {
                    let suspect = matches!(reason, Rejection::Wrong | Rejection::Encoding);
                    let evidence = suspect.then(|| request.accuse(&share)).flatten();
                    self.reject(file, Some(&share), error, evidence);
                }
                // Our own enclave failed, which says nothing about the share.
                (Err(error), _) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Rejects the file of a share that the collector found bad. Without evidence that shows which share it
    /// was, that is the member's last.
    fn reject_bad_share(&mut self, BadShare { member, reason, evidence, .. }: BadShare) {
        let accused = evidence.as_ref().map(Evidence::share);
        let is_accused =
            |(_, share): &(_, Share)| accused.map_or(share.member() == member, |accused| accused == share);
        if let Some(index) = self.good.iter().rposition(is_accused) {
            let (file, share) = self.good.remove(index);
            self.reject(file, Some(&share), Error::Share { member, reason }, evidence);
        }
    }

    /// Names the rejected files. Evidence goes to the member that combines, and into `directory`.
    pub fn report(
        &mut self,
        committee: &Committee,
        member: Option<&Member>,
        directory: Option<&Path>,
    ) -> Result {
        let stored = |id| member.and_then(|member| member.evidence_file(id));
        let read = |id| {
            let bytes =
                files::read(&stored(MemberId::new(id).ok()?)?, "evidence", storage::file::EVIDENCE_LIMIT);
            Evidence::from_bytes(&bytes.ok()?).ok()
        };
        let mut earlier = BTreeMap::new();
        for rejected in &mut self.rejected {
            ui::note(format_args!("rejected {}: {}", rejected.file.display(), rejected.reason));
            // The shares of a member that was convicted earlier are not looked at, and its verdict stands.
            if let (None, Some(id)) = (&rejected.evidence, rejected.member) {
                rejected.evidence.clone_from(earlier.entry(id).or_insert_with(|| read(id)));
            }
        }
        for rejected in &mut self.rejected {
            let Some(evidence) = &rejected.evidence else { continue };
            let culprit = evidence.share().member();
            // A member on a read-only volume must still get its result.
            if let Some(Err(error)) = ending::uninterrupted(|| member.map(|member| member.convict(evidence)))?
            {
                ui::warn(format_args!(
                    "the evidence is not stored, so pass --exclude {culprit} from now on: {error}"
                ));
            }
            let copy = directory.map(|directory| keep(evidence, directory, committee)).transpose()?;
            rejected.evidence_file = copy.or_else(|| stored(culprit));
            let kept = match &rejected.evidence_file {
                Some(file) => format!("the evidence is in {}", file.display()),
                None => "pass --evidence-dir to keep the evidence".into(),
            };
            ui::note(format_args!("member {culprit} is convicted: its enclave signed a wrong share; {kept}"));
        }
        Ok(())
    }

    pub fn accepted(&self) -> BTreeSet<u16> {
        self.good.iter().map(|(_, share)| share.member().get()).collect()
    }

    pub fn convicted(&self) -> BTreeSet<u16> {
        self.rejected
            .iter()
            .filter(|rejected| rejected.evidence.is_some())
            .filter_map(|rejected| rejected.member)
            .collect()
    }

    pub fn rejected(&self) -> Vec<Value> {
        let entry = |rejected: &Rejected<'_>| {
            json!({
                "file": rejected.file.to_string_lossy(),
                "member": rejected.member,
                "reason": rejected.reason,
                "evidence": rejected.evidence_file.as_deref().map(Path::to_string_lossy),
            })
        };
        self.rejected.iter().map(entry).collect()
    }
}

fn keep(evidence: &Evidence, directory: &Path, committee: &Committee) -> Result<PathBuf> {
    let share = evidence.share();
    let key = committee.keys().nth(share.header().key.into()).map_or("", |key| &key.name);
    let stem = format!("member-{}-{key}-epoch-{}", share.member(), share.epoch());
    ending::uninterrupted(|| storage::keep_evidence(directory, &stem, evidence))?.in_file(directory)
}
