//! Verifies the evidence that peers send.

use std::collections::BTreeSet;

use quorate::{Evidence, Member, MemberId};

use super::{Approved, Context, Effects, Id, Letter, Session};

pub struct Court {
    member: Member,
    /// Those who have sent evidence that does not hold. Verifying is costly, so they are not heard again.
    perjurers: BTreeSet<MemberId>,
}

impl Court {
    pub fn open(member: &Member) -> Approved {
        let court = Self { member: member.clone(), perjurers: BTreeSet::new() };
        Approved { id: Id::Court, session: Box::new(court), keep: None }
    }
}

impl Session for Court {
    fn step(&mut self, _: &Context<'_>, mail: &[Letter], out: &mut Effects) {
        let mut convicted = self.member.convicted();
        for (from, bytes) in mail {
            match Evidence::from_bytes(bytes) {
                _ if self.perjurers.contains(from) => {}
                Ok(evidence) if convicted.contains(&evidence.share().member()) => {}
                Ok(evidence) if evidence.verify(self.member.committee()).is_ok() => {
                    convicted.push(evidence.share().member());
                    out.evidence.push(evidence);
                }
                _ => {
                    self.perjurers.insert(*from);
                    out.rejected.push(*from);
                }
            }
        }
    }
}
