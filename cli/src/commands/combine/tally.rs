//! Gives every share file a verdict.
//!
//! A collector alone would stop at the first quorum that works, and pass over the bad shares beyond
//! it. An operator wants each one named, so here all are checked before it sees them.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use quorate::{BadShare, Error, Evidence, Progress, Rejection, Request, Share, Work};
use serde_json::{Value, json};

use crate::failure::{Exit, Failure, InFile, Result};
use crate::files::{self, Access, KIB};
use crate::{text, ui};

/// Far more than the share of any one input.
const SHARE_LIMIT: usize = 4 * KIB;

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

    pub fn collect<W: Work>(&mut self, request: &Request<W>) -> Result<W::Output> {
        self.screen(request)?;
        let mut collector = request.collector();
        self.good.iter().try_for_each(|(_, share)| collector.insert(share.clone()))?;
        let progress = collector.poll()?;
        let bad_shares: Vec<BadShare> = match &progress {
            Progress::Done(done) => done.bad_shares.clone(),
            _ => collector.bad_shares().cloned().collect(),
        };
        bad_shares.into_iter().for_each(|bad| self.apply(bad));
        let (have, need) = (self.accepted().len(), self.quorum);
        match progress {
            Progress::Done(done) => Ok(done.output),
            _ if have < need => Err(Failure::from(Error::TooFewShares { have, need })
                .hint(format_args!("Run this again with the shares of {}.", text::count(need - have, "more member")))),
            _ => Err(Failure::new(Exit::NotYet, "undecided: no subset that was tried gives a result")
                .hint("This key's forensics are combinatorial. More shares may help, unless the ciphertext is malformed.")),
        }
    }

    fn screen<W: Work>(&mut self, request: &Request<W>) -> Result {
        let mut read: Vec<(&Path, Share)> = Vec::new();
        for file in self.files {
            match files::read_unnamed(file, "a share", SHARE_LIMIT)
                .and_then(|bytes| Ok(Share::from_bytes(&bytes)?))
            {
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

    /// Finds the file of a bad share. Of two shares in one name, it drops the later.
    fn apply(&mut self, BadShare { member, reason, evidence, .. }: BadShare) {
        let accused = evidence.as_ref().map(Evidence::share);
        let is_it =
            |(_, share): &(_, Share)| accused.map_or(share.member() == member, |accused| accused == share);
        if let Some(index) = self.good.iter().rposition(is_it) {
            let (file, share) = self.good.remove(index);
            self.reject(file, Some(&share), Error::Share { member, reason }, evidence);
        }
    }

    /// Names the rejected files, and writes the evidence if there is a directory for it.
    pub fn report(&mut self, directory: Option<&Path>, key: &str) -> Result {
        for rejected in &self.rejected {
            ui::note(format_args!("rejected {}: {}", rejected.file.display(), rejected.reason));
        }
        for rejected in &mut self.rejected {
            let Some(evidence) = &rejected.evidence else { continue };
            rejected.evidence_file = directory.map(|directory| keep(evidence, directory, key)).transpose()?;
            let kept = match &rejected.evidence_file {
                Some(file) => format!("the evidence is in {}", file.display()),
                None => "pass --evidence-dir to keep the evidence".into(),
            };
            ui::note(format_args!(
                "member {} is convicted: its enclave signed a wrong share; {kept}",
                evidence.share().member()
            ));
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

/// Writes evidence under the first name that is free, or finds it already there.
fn keep(evidence: &Evidence, directory: &Path, key: &str) -> Result<PathBuf> {
    let (bytes, share) = (evidence.to_bytes(), evidence.share());
    fs::create_dir_all(directory).in_file(directory)?;
    let stem = format!("member-{}-{key}-epoch-{}", share.member(), share.epoch());
    for copy in 1..=u16::MAX {
        let file = directory.join(if copy == 1 {
            format!("{stem}.evidence")
        } else {
            format!("{stem}.{copy}.evidence")
        });
        match fs::symlink_metadata(&file) {
            Ok(taken)
                if taken.len() == bytes.len() as u64 && fs::read(&file).is_ok_and(|there| there == bytes) =>
            {
                return Ok(file);
            }
            Ok(_) => {}
            Err(_) => match files::create(&file, &bytes, Access::Public) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => return created.in_file(&file).map(|()| file),
            },
        }
    }
    Err(Failure::usage("holds too much evidence against one member; name another directory")
        .in_file(directory))
}
