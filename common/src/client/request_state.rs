//! One input under one key, and the checks on its shares. Requests, collectors and evidence all
//! judge shares through here, so they cannot disagree.

use alloc::collections::BTreeSet;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::AtomicBool;

use spin::Once;

use super::combine::{Attempt, Combiner, DecodedShare};
use super::enclave::EnclaveCalls;
use super::key_state::KeyState;
use crate::base::sift::{Expect, sift};
use crate::committee::quorum::Voter;
use crate::committee::share::Header;
use crate::schemes::Trust;
use crate::schemes::input::Input;
use crate::schemes::result::ItemResult;
use crate::schemes::table::{Rules, ShareCheck, Tag};
use crate::{Error, KeySpec, MemberId, Result, Share, limits};

/// What a request's clones and collectors share.
pub(crate) struct RequestState {
    pub key: Arc<KeyState>,
    pub input: Arc<Input>,
    pub excluded: Arc<BTreeSet<MemberId>>,
    pub combiner: Arc<dyn Combiner>,
    /// This member's share, once made.
    pub own: Once<Share>,
    /// Whether a quorum of unchecked shares has given no result, so that some are known to be bad.
    pub failed: AtomicBool,
}

impl RequestState {
    pub fn new(key: Arc<KeyState>, input: Input) -> Arc<Self> {
        let input = Arc::new(input);
        Arc::new(Self {
            excluded: key.memory.exclusions.snapshot(),
            combiner: key.decoded.method.combiner(input.clone(), key.enclave.as_ref()),
            key,
            input,
            own: Once::new(),
            failed: false.into(),
        })
    }

    pub fn spec(&self) -> &KeySpec {
        &self.key.decoded.spec
    }

    pub fn rules(&self) -> Rules {
        self.key.decoded.rules
    }

    /// The header that `member`'s share must have.
    pub fn header(&self, member: MemberId) -> Header {
        Header::new(
            self.key.committee.signed(),
            self.key.decoded.index,
            self.spec().scheme,
            member,
            self.input.digest(),
        )
    }

    fn calls(&self) -> Result<EnclaveCalls<'_>> {
        let enclave = self.key.enclave.as_deref().ok_or(Error::NoEnclave)?;
        Ok(EnclaveCalls { enclave, key: self.key.decoded.index, rules: self.rules(), input: &self.input })
    }

    /// This member's share. Only the first use calls the enclave.
    pub fn share(&self) -> Result<&Share> {
        let calls = self.calls()?;
        if let Some(share) = self.own.get() {
            return Ok(share);
        }
        match calls.share(|check| self.combiner.learn(check))? {
            Some(body) => {
                Ok(self.own.call_once(|| Share { header: self.header(calls.enclave.member()), body }))
            }
            None => Err(match (self.input.is_batch(), self.combiner.flaws()) {
                (false, [Some(flaw)]) => Error::Malformed(*flaw),
                _ => Error::Backend(
                    "the enclave gave no share of a sound input; use the enclave image of this release"
                        .into(),
                ),
            }),
        }
    }

    /// Checks that `share` claims to be for this request, and from a member whose shares count.
    pub fn admit(&self, share: &Share) -> Result<Voter> {
        let member = share.member();
        share.header.check(&self.header(member)).map_err(|reason| reason.of(member))?;
        self.key.voter(member, &self.excluded)
    }

    /// Decodes an admitted share's points, or gives it back if they or its length are wrong.
    pub fn decode(&self, share: Share, voter: Voter) -> Result<DecodedShare, Share> {
        match self.combiner.decode(voter, share.body()) {
            Some(points) => Ok(DecodedShare { share, voter, points }),
            None => Err(share),
        }
    }

    /// The same for each share. Where all are well formed, this takes less time than decoding them in turn.
    pub fn decode_each(&self, shares: Vec<(Share, Voter)>) -> Vec<Result<DecodedShare, Share>> {
        let bodies: Vec<_> = shares.iter().map(|(share, voter)| (*voter, share.body())).collect();
        match (bodies.len() > 1).then(|| self.combiner.decode_all(&bodies)).flatten() {
            Some(all) => shares
                .into_iter()
                .zip(all)
                .map(|((share, voter), points)| Ok(DecodedShare { share, voter, points }))
                .collect(),
            None => shares.into_iter().map(|(share, voter)| self.decode(share, voter)).collect(),
        }
    }

    /// Whether an admitted share bears its member's validity signature. Its body need not decode.
    pub fn is_signed(&self, share: &Share) -> bool {
        self.signed_each([share].into_iter(), Expect::Good) == [true]
    }

    fn signed_each<'a>(&self, shares: impl Iterator<Item = &'a Share>, expect: Expect) -> Vec<bool> {
        let mut shares = shares.peekable();
        let Some(subject) = shares.peek().map(|share| self.header(share.member()).subject()) else {
            return Vec::new();
        };
        subject.check(self.key.committee.signed(), shares.map(|share| (share.member(), share.body())), expect)
    }

    /// Each share's cheapest check: its signature or MAC, or else its proof or pairing.
    ///
    /// An error is the failure of this member's enclave, and says nothing of the shares.
    pub fn authenticate_each(&self, shares: &[&DecodedShare], expect: Expect) -> Result<Vec<bool>> {
        Ok(match self.rules().tag {
            Tag::None => self.verify_each(shares, expect),
            Tag::Signature => self.signed_each(shares.iter().map(|decoded| &decoded.share), expect),
            Tag::Mac => {
                let mut verdicts = Vec::with_capacity(shares.len());
                for shares in shares.chunks(limits::MEMBERS) {
                    verdicts.extend(self.calls()?.check(shares.iter().map(|decoded| &decoded.share))?);
                }
                verdicts
            }
        })
    }

    /// Whether each share's points are right. The key's [`ShareCheck`] must not be `None`.
    pub fn verify_each(&self, shares: &[&DecodedShare], expect: Expect) -> Vec<bool> {
        debug_assert_ne!(self.rules().share_check, ShareCheck::None);
        sift(shares, expect, |group| self.combiner.all_correct(group))
    }

    /// An entry for each item. Those that fail the public check have their result already.
    pub fn results_without_shares(&self) -> Vec<Option<ItemResult>> {
        self.combiner.flaws().iter().map(|flaw| flaw.map(|flaw| Err(flaw).into())).collect()
    }

    /// Fills in those of `results` that are missing, as far as `quorum` gives them.
    pub fn attempt(
        &self,
        quorum: &[&DecodedShare],
        results: &mut [Option<ItemResult>],
        trust: Trust,
    ) -> Result<Attempt> {
        self.combiner.combine(quorum, results, trust, self.own.get())
    }

    /// Every item's result from this quorum, unless one fails its check.
    pub fn try_combine(&self, quorum: &[&DecodedShare], trust: Trust) -> Result<Option<Vec<ItemResult>>> {
        let mut results = self.results_without_shares();
        self.attempt(quorum, &mut results, trust)?;
        Ok(results.into_iter().collect())
    }

    /// Combines a quorum of verified shares.
    pub fn combine(&self, quorum: &[&DecodedShare]) -> Result<Vec<ItemResult>> {
        self.try_combine(quorum, Trust::Verified)?.ok_or_else(|| {
            Error::invalid(
                "committee",
                "a quorum of verified shares gave no result, so its keys do not fit together",
            )
        })
    }
}
