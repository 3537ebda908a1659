//! What an opened enclave does for its host: make shares, check approvals, and use common keys.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use quorate_common::internal::base::sift::Expect;
use quorate_common::internal::calls::{
    Act, ActReply, ApprovalList, Check, MakeShare, PublicCheck, ShareReply, Verdicts,
};
use quorate_common::internal::committee::SignedCommittee;
use quorate_common::internal::committee::quorum::{Tally, Voter};
use quorate_common::internal::committee::share::{Header, Subject};
use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::internal::schemes::input::Input;
use quorate_common::internal::schemes::table::{Rules, Tag};
use quorate_common::{KeySpec, Refusal, RefusalKind};
use spin::Once;

use crate::keys::{Held, Multiplied};
use crate::mac::MacKeys;
use crate::state::{Secret, Secrets};

/// A member's keys in one epoch. Nothing in here changes, so replaying an old state gains nothing.
pub struct Opened {
    /// The committee that the secrets were sealed for.
    pub committee: Arc<SignedCommittee>,
    /// The secrets.
    pub secrets: Secrets,
    voter: Voter,
    validity: Box<SigningKey>,
    /// Each is expanded on first use.
    keys: Vec<Once<Result<Key, Refusal>>>,
}

struct Key {
    index: u8,
    spec: KeySpec,
    rules: Rules,
    held: Held,
    /// Present if its tags are MACs.
    macs: Option<MacKeys>,
}

impl Opened {
    /// Joins unsealed secrets with their signed committee.
    pub fn new(committee: Arc<SignedCommittee>, secrets: Secrets) -> Result<Self, Refusal> {
        let voter =
            committee.voters().get(secrets.member).filter(|_| secrets.fingerprint == committee.fingerprint());
        let voter = voter.ok_or_else(|| {
            Refusal::new(RefusalKind::Sealed, "the sealed state belongs to another committee or epoch; restore the committee.json that was written with it")
        })?;
        let keys = committee.body().keys.iter().map(|_| Once::new()).collect();
        Ok(Self {
            validity: SigningKey::from_seed(&secrets.validity).into(),
            committee,
            secrets,
            voter,
            keys,
        })
    }

    /// This member's seat.
    pub fn voter(&self) -> Voter {
        self.voter
    }

    /// Its shares of the key at `position`, or that key's seed.
    pub fn secrets_of(&self, position: usize) -> &[Secret] {
        let range = self.committee.body().secrets_of(position, self.voter);
        range.and_then(|range| self.secrets.keys.get(range)).unwrap_or_default()
    }

    fn key(&self, index: u8) -> Result<&Key, Refusal> {
        let at = usize::from(index);
        let (Some(cache), Some(record)) = (self.keys.get(at), self.committee.body().keys.get(at)) else {
            return Err(Refusal::new(RefusalKind::Request, "the committee has no such key"));
        };
        let expand = || {
            let rules = record.spec.rules();
            let macs =
                (rules.tag == Tag::Mac).then(|| MacKeys::new(&self.secrets.mac, &self.committee, index));
            Ok(Key {
                index,
                spec: record.spec.clone(),
                rules,
                held: Held::new(record, self.voter, self.secrets_of(at))?,
                macs,
            })
        };
        cache.call_once(expand).as_ref().map_err(Clone::clone)
    }

    /// The protocol of the interactive key at this position, with this member's share.
    #[cfg(feature = "signing")]
    pub fn protocol(&self, index: u8) -> Result<Arc<dyn crate::keys::interactive::Protocol>, Refusal> {
        match &self.key(index)?.held {
            Held::Interactive(protocol) => Ok(protocol.clone()),
            _ => Err(Refusal::new(RefusalKind::Request, "this is not an interactive key")),
        }
    }

    /// Ends `content` with the validity key's signature.
    pub fn vouch(&self, subject: &Subject, mut content: Vec<u8>) -> Vec<u8> {
        content.extend(self.validity.sign(&subject.vouched(self.secrets.member, &content)));
        content
    }

    fn header(&self, key: &Key, digest: &[u8; 32]) -> Header {
        Header::new(&self.committee, key.index, key.spec.scheme, self.secrets.member, digest)
    }

    /// Makes this member's share: its points and proof if the key is shared, then the tag that vouches for it.
    pub fn share(&self, call: &MakeShare<'_>) -> Result<Vec<u8>, Refusal> {
        let key = self.key(call.key)?;
        let input = self.committee.check_batch(&key.spec, Input::parse(&key.spec, call.input)?)?;
        let header = self.header(key, input.digest());

        let found;
        let (check, mut body, well_formed) = match &key.held {
            Held::Share(share) => {
                let Multiplied { flaws, bases, content } = share.share(&header.to_bytes(), &input);
                found = bases;
                (Some(PublicCheck { flaws, bases: &found }), content, !found.is_empty())
            }
            #[cfg(feature = "signing")]
            Held::Interactive(_) => {
                return Err(Refusal::new(
                    RefusalKind::Request,
                    "an interactive key makes no shares; start a job",
                ));
            }
            Held::Whole(whole) => (None, Vec::new(), input.item(0).is_some_and(|item| whole.accepts(item))),
        };
        if !input.is_batch() && !well_formed {
            return Ok(ShareReply { check, body: None }.to_bytes());
        }
        if let Some(macs) = &key.macs {
            body.extend(macs.tag(self.voter.position(), input.digest()).iter().flatten());
        } else if key.rules.tag == Tag::Signature {
            body = self.vouch(&header.subject(), body);
        }
        Ok(ShareReply { check, body: Some(&body) }.to_bytes())
    }

    /// Judges each approval against a header that this enclave builds itself.
    fn judge(&self, key: &Key, digest: &[u8; 32], approvals: &ApprovalList<'_>) -> Result<Verdicts, Refusal> {
        if !approvals.has_tags_of(key.rules.tag_len()) {
            return Err(Refusal::new(
                RefusalKind::Request,
                "these approvals have a wrong length for this key",
            ));
        }
        let Some(macs) = &key.macs else {
            let subject = self.header(key, digest).subject();
            return Ok(Verdicts(subject.check(&self.committee, approvals.iter(), Expect::Good)));
        };
        let seat = |member| self.committee.body().position(member);
        let mut verdicts = Vec::with_capacity(approvals.count());
        verdicts.extend(
            approvals.iter().map(|(member, tag)| seat(member).is_some_and(|at| macs.holds(at, digest, tag))),
        );
        Ok(Verdicts(verdicts))
    }

    /// Says whether each MAC approval holds. Hosts check signed approvals themselves.
    pub fn check(&self, call: &Check<'_>) -> Result<Vec<u8>, Refusal> {
        let key = self.key(call.key)?;
        if key.macs.is_none() {
            return Err(Refusal::new(RefusalKind::Request, "this key has no MAC approvals"));
        }
        Ok(self.judge(key, call.digest, &call.approvals)?.into_bytes())
    }

    /// Uses a common key if distinct members who weigh its quorum have approved the input (SplitTEE, section 3.2).
    /// This member is one of them if it `approves`.
    pub fn act(&self, call: &Act<'_>, approves: bool) -> Result<Vec<u8>, Refusal> {
        let key = self.key(call.key)?;
        let Held::Whole(whole) = &key.held else {
            return Err(Refusal::new(RefusalKind::Request, "this is not a common key"));
        };
        let input = Input::parse(&key.spec, call.input)?;
        let verdicts = self.judge(key, input.digest(), &call.approvals)?;

        let good = call.approvals.iter().zip(&verdicts.0).filter(|(_, good)| **good);
        let mut tally = Tally::new(key.spec.quorum.get().into());
        tally.extend(good.filter_map(|((member, _), _)| self.committee.voters().get(member)));
        tally.extend(approves.then_some(self.voter));

        let results = tally.is_reached().then(|| whole.apply_each(&input.items()));
        Ok(ActReply { verdicts, results: results.transpose()? }.to_bytes())
    }
}
