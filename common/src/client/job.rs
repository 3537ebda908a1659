//! One input under one key, and the checks on its shares. Requests, collectors and evidence all
//! judge shares through here, so they cannot disagree.

use alloc::collections::BTreeSet;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::AtomicBool;

use spin::Once;

use super::key::Handle;
use super::link::Acted;
use super::task::{Partial, Task, slots};
use crate::base::names::Family;
use crate::base::sift::{Expect, sift};
use crate::committee::share::Header;
use crate::schemes::input::Input;
use crate::schemes::outcome::Outcome;
use crate::schemes::{Points, Trust, hpke};
use crate::{Approvals, Error, Flaw, Forensics, KeySpec, MemberId, Result, Scheme, Share, Variant, limits};

pub(crate) struct Job {
    pub key: Arc<Handle>,
    pub input: Arc<Input>,
    pub excluded: Arc<BTreeSet<MemberId>>,
    /// `None` for a common key, whose shares hold no arithmetic.
    pub task: Option<Arc<dyn Task>>,
    /// This member's share, once made.
    pub own: Once<Share>,
    /// Whether a quorum of unchecked shares has given no result, so that some are known to be bad.
    pub failed: AtomicBool,
    common_flaws: Once<Vec<Option<Flaw>>>,
}

impl Job {
    pub fn new(key: Arc<Handle>, input: Input) -> Arc<Self> {
        let input = Arc::new(input);
        let task = key.material.sharing.clone().map(|sharing| sharing.task(input.clone()));
        Arc::new(Self {
            excluded: key.exclusions.snapshot(),
            key,
            input,
            task,
            own: Once::new(),
            failed: false.into(),
            common_flaws: Once::new(),
        })
    }

    pub fn spec(&self) -> &KeySpec {
        &self.key.material.spec
    }

    pub fn variant(&self) -> Variant {
        self.spec().scheme.variant()
    }

    pub fn header(&self, member: MemberId) -> Header {
        Header::new(
            self.key.committee.signed(),
            self.key.material.index,
            self.spec().scheme,
            member,
            self.input.digest(),
        )
    }

    /// The public check of each item.
    pub fn flaws(&self) -> &[Option<Flaw>] {
        let check = || match self.spec().scheme.family() {
            Family::Hpke => self.input.items().into_iter().map(|item| hpke::check(item).err()).collect(),
            _ => alloc::vec![None; self.input.len()],
        };
        self.task.as_ref().map_or_else(|| self.common_flaws.call_once(check).as_slice(), |task| task.flaws())
    }

    /// The outcomes that need no shares: those of the items that fail the public check.
    pub fn settled(&self) -> Vec<Option<Outcome>> {
        self.flaws().iter().map(|flaw| flaw.map(|flaw| Err(flaw).into())).collect()
    }

    pub fn share(&self) -> Result<&Share> {
        let link = self.key.link()?;
        if let Some(share) = self.own.get() {
            return Ok(share);
        }
        match link.share(self.key.material.index, &self.input, self.task.as_deref())? {
            Some(body) => Ok(self.own.call_once(|| Share { header: self.header(link.member()), body })),
            None => Err(match (self.input.is_batch(), self.flaws()) {
                (false, [Some(flaw)]) => Error::Malformed(*flaw),
                _ => Error::Backend(
                    "the enclave gave no share of a sound input; use the enclave image of this release"
                        .into(),
                ),
            }),
        }
    }

    /// Checks that `share` claims to be for this job, and gives its member's seat.
    pub fn admit(&self, share: &Share) -> Result<usize> {
        let member = share.member();
        share.header.check(&self.header(member)).map_err(|reason| reason.of(member))?;
        self.key.seat(member, &self.excluded)
    }

    /// Decodes an admitted share's points, or gives it back if they or its length are wrong.
    pub fn decode(&self, share: Share, position: usize) -> Result<Partial, Share> {
        let layout = self.key.material.layout;
        let points = match &self.task {
            None => (share.body.len() == layout.tag).then_some(Points::None),
            Some(task) => {
                let len = task.base_bytes().len();
                let fits = share.body.len() == layout.body_len(len / layout.point);
                share.body.get(..len).filter(|_| fits).and_then(|points| task.decode(points))
            }
        };
        match points {
            Some(points) => Ok(Partial { share, position, points }),
            None => Err(share),
        }
    }

    /// Whether each admitted share bears its member's validity signature.
    pub fn signed(&self, shares: &[&Share], expect: Expect) -> Vec<bool> {
        let bodies: Vec<_> = shares.iter().map(|share| (share.member(), share.body())).collect();
        let subject = shares.first().map(|share| self.header(share.member()).subject());
        subject.map(|subject| subject.check(self.key.committee.signed(), &bodies, expect)).unwrap_or_default()
    }

    /// Each share's cheapest check: its signature or MAC, or for a standard key its proof or pairing.
    /// An error is the enclave's failure, and says nothing of the shares.
    pub fn authentic(&self, partials: &[&Partial], expect: Expect) -> Result<Vec<bool>> {
        let shares: Vec<&Share> = partials.iter().map(|partial| &partial.share).collect();
        Ok(match (self.variant(), self.spec().approvals) {
            (Variant::Standard, _) => self.right(partials, expect),
            (_, Approvals::Signed) => self.signed(&shares, expect),
            (_, Approvals::Mac) => {
                let calls = shares
                    .chunks(limits::MEMBERS)
                    .map(|shares| self.key.link()?.check(self.key.material.index, &self.input, shares));
                calls.collect::<Result<Vec<_>>>()?.concat()
            }
        })
    }

    /// Whether shares can be checked without trusting the enclaves that made them.
    pub fn can_verify(&self) -> bool {
        let spec = self.spec();
        spec.scheme != Scheme::SplitCoin
            && (spec.scheme != Scheme::SplitEncryption || spec.forensics == Forensics::Direct)
    }

    /// Whether each share's points are right. Only for jobs that [can verify](Self::can_verify).
    pub fn right(&self, partials: &[&Partial], expect: Expect) -> Vec<bool> {
        sift(partials, expect, |group| self.task.as_ref().is_none_or(|task| task.verify(group)))
    }

    /// Hands a common key's approvals to the enclave.
    pub fn act(&self, approvals: Vec<&Share>) -> Result<Acted> {
        self.key.link()?.act(self.key.material.index, &self.input, approvals, self.own.get())
    }

    /// Every item's outcome from this quorum, unless one fails its check.
    pub fn resolve(&self, quorum: &[&Partial], trust: Trust) -> Result<Option<Vec<Outcome>>> {
        let Some(task) = &self.task else {
            return Ok(self.act(quorum.iter().map(|partial| &partial.share).collect())?.1);
        };
        let mut resolved = task.resolve(quorum, &slots(self.flaws()).collect::<Vec<_>>(), trust).into_iter();
        Ok(self.settled().into_iter().map(|settled| settled.or_else(|| resolved.next()?)).collect())
    }

    /// Combines a quorum of verified shares.
    pub fn combine(&self, quorum: &[&Partial]) -> Result<Vec<Outcome>> {
        let misfit = || {
            Error::invalid(
                "committee",
                "a quorum of verified shares gave no result, so its keys do not fit together",
            )
        };
        self.resolve(quorum, Trust::Verified)?.ok_or_else(misfit)
    }
}
