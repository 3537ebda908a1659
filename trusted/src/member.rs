//! What an opened enclave does for its host: make shares, check approvals, and use common keys.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use quorate_common::internal::base::parallel;
use quorate_common::internal::base::sift::Expect;
use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::internal::committee::SignedCommittee;
use quorate_common::internal::committee::share::{Header, Layout};
use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::internal::schemes::input::Input;
use quorate_common::{Approvals, Flaw, KeySpec, MemberId, Refusal, RefusalKind, Variant, limits};
use spin::Once;
use zeroize::Zeroizing;

use crate::keys::Held;
use crate::mac::{MacKeys, TAG_LEN};
use crate::state::Secrets;

/// A member's keys in one epoch. Nothing in here changes, so replaying an old state gains nothing.
pub struct Opened {
    /// The committee that the secrets were sealed for.
    pub committee: Arc<SignedCommittee>,
    /// The secrets.
    pub secrets: Secrets,
    position: usize,
    validity: Box<SigningKey>,
    /// Each is expanded on first use.
    keys: Vec<Once<Result<Key, Refusal>>>,
}

struct Key {
    index: u8,
    spec: KeySpec,
    held: Held,
    macs: Option<MacKeys>,
}

type Approval<'a> = (MemberId, &'a [u8]);

impl Opened {
    /// Joins unsealed secrets with their signed committee.
    pub fn new(committee: Arc<SignedCommittee>, secrets: Secrets) -> Result<Self, Refusal> {
        let position = committee
            .body()
            .position(secrets.member)
            .filter(|_| secrets.fingerprint == committee.fingerprint());
        let position = position.ok_or_else(|| {
            Refusal::new(RefusalKind::Sealed, "the sealed state belongs to another committee or epoch; restore the committee.json that was written with it")
        })?;
        let keys = secrets.keys.iter().map(|_| Once::new()).collect();
        Ok(Self {
            validity: SigningKey::from_seed(&secrets.validity).into(),
            committee,
            secrets,
            position,
            keys,
        })
    }

    fn key(&self, index: u8) -> Result<&Key, Refusal> {
        let at = usize::from(index);
        let (Some(cache), Some(record), Some(secret)) =
            (self.keys.get(at), self.committee.body().keys.get(at), self.secrets.keys.get(at))
        else {
            return Err(Refusal::new(RefusalKind::Request, "the committee has no such key"));
        };
        let expand = || {
            let macs = (record.spec.approvals == Approvals::Mac)
                .then(|| MacKeys::new(&self.secrets.mac, &self.committee, index));
            Ok(Key {
                index,
                spec: record.spec.clone(),
                held: Held::new(record, self.position, secret)?,
                macs,
            })
        };
        cache.call_once(expand).as_ref().map_err(Clone::clone)
    }

    fn header(&self, key: &Key, digest: &[u8; 32]) -> Header {
        Header::new(&self.committee, key.index, key.spec.scheme, self.secrets.member, digest)
    }

    /// Answers [`SHARE`](quorate_common::internal::calls::SHARE).
    pub fn share(&self, mut request: Reader<'_>) -> Result<Vec<u8>, Refusal> {
        let key = self.key(request.u8()?)?;
        let input = Input::parse(&key.spec, request.bytes(Input::LIMIT)?)?;
        request.finish()?;

        let header = self.header(key, input.digest());
        let mut reply = Writer::with_capacity(if key.macs.is_some() { 5 + TAG_LEN } else { 320 });
        let (mut body, well_formed) = match &key.held {
            Held::Share(share) => {
                let content = share.share(&header, &input, &mut reply);
                let well_formed = !content.is_empty();
                (content, well_formed)
            }
            Held::Whole(whole) => (Vec::new(), input.item(0).is_some_and(|item| whole.accepts(item))),
        };
        if !input.is_batch() && !well_formed {
            reply.u8(false.into());
            return Ok(reply.finish());
        }
        match (&key.macs, key.spec.scheme.variant()) {
            (Some(macs), _) => body.extend(macs.tag(self.position, input.digest()).iter().flatten()),
            (None, Variant::Standard) => {}
            (None, _) => body.extend(self.validity.sign(&header.subject().vouched(header.member, &body))),
        }
        reply.u8(true.into()).bytes(&body);
        Ok(reply.finish())
    }

    /// Judges each approval against a header that this enclave builds itself.
    fn judge(&self, key: &Key, digest: &[u8; 32], approvals: &[Approval<'_>]) -> Vec<bool> {
        let Some(macs) = &key.macs else {
            return self.header(key, digest).subject().check(&self.committee, approvals, Expect::Good);
        };
        let seat = |member| self.committee.body().position(member);
        approvals
            .iter()
            .map(|&(member, tag)| seat(member).is_some_and(|at| macs.holds(at, digest, tag)))
            .collect()
    }

    /// How many seats these members fill.
    fn distinct(&self, members: impl Iterator<Item = MemberId>) -> usize {
        let mut seen = [false; limits::MEMBERS];
        let seats = members.filter_map(|member| self.committee.body().position(member));
        seats.filter(|&seat| seen.get_mut(seat).is_some_and(|seen| !core::mem::replace(seen, true))).count()
    }

    /// Answers [`CHECK`](quorate_common::internal::calls::CHECK).
    pub fn check(&self, mut request: Reader<'_>) -> Result<Vec<u8>, Refusal> {
        let key = self.key(request.u8()?)?;
        if key.macs.is_none() {
            return Err(Refusal::new(RefusalKind::Request, "this key has no MAC approvals"));
        }
        let digest = request.array()?;
        let approvals = read_approvals(request, TAG_LEN)?;
        Ok(self.judge(key, digest, &approvals).into_iter().map(u8::from).collect())
    }

    /// Answers [`ACT`](quorate_common::internal::calls::ACT), counting this member in if it `approve`s.
    pub fn act(&self, mut request: Reader<'_>, approve: bool) -> Result<Vec<u8>, Refusal> {
        let key = self.key(request.u8()?)?;
        let Held::Whole(whole) = &key.held else {
            return Err(Refusal::new(RefusalKind::Request, "this is not a common key"));
        };
        let input = Input::parse(&key.spec, request.bytes(Input::LIMIT)?)?;
        let approvals = read_approvals(request, Layout::of(&key.spec).tag)?;

        let verdicts = self.judge(key, input.digest(), &approvals);
        let good = approvals.iter().zip(&verdicts).filter(|(_, good)| **good).map(|(approval, _)| approval.0);
        let quorum =
            self.distinct(good.chain(approve.then_some(self.secrets.member))) >= key.spec.quorum.get().into();
        let mut opening = Vec::with_capacity(verdicts.len() + 1);
        opening.extend(verdicts.into_iter().chain([quorum]).map(u8::from));
        if !quorum {
            return Ok(opening);
        }

        let results = parallel::map(&input.items(), |&item| Ok(whole.apply(item)?.map(Zeroizing::new)));
        let results = results.into_iter().collect::<Result<Vec<_>, Refusal>>()?;
        let len: usize =
            results.iter().map(|result| 5 + result.as_ref().map_or(0, |value| value.len())).sum();
        let mut reply = Writer::with_capacity(opening.len() + 4 + len);
        reply.raw(&opening).count(results.len());
        for result in &results {
            reply
                .u8(Flaw::code(result.as_ref().err().copied()))
                .bytes(result.as_ref().map_or(&[], |value| value));
        }
        Ok(reply.finish())
    }
}

fn read_approvals(mut request: Reader<'_>, len: usize) -> Result<Vec<Approval<'_>>, Refusal> {
    let approvals = request.list(limits::MEMBERS, |r| Ok((r.member()?, r.raw(len)?)))?;
    request.finish()?;
    Ok(approvals)
}
