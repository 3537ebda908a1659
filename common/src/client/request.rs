//! The steps of one operation: share, authenticate, verify, combine.

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;
use core::sync::atomic::Ordering::Relaxed;

use super::combine::DecodedShare;
use super::request_state::RequestState;
use crate::base::sift::Expect;
use crate::schemes::Trust;
use crate::schemes::table::{ShareCheck, Tag};
use crate::{Collector, Evidence, MemberId, Rejection, RequestId, Result, Share, Variant, Work, limits};

/// One input, or one batch, under one key.
///
/// Most applications call [`share`](Self::share), send the result to all members, and feed what
/// arrives to a [`collector`](Self::collector). The other methods are the plain steps, for engines
/// that keep their own books.
///
/// A request remembers the work done on its input, so use the same one for every step, and make
/// this member's share first. Clones are cheap, and share that work.
///
/// ```
#[doc = members_with!("votes", "SplitSignature")]
/// use quorate::Sign;
///
/// let key = members[0].key::<Sign>("votes")?;
/// let request = key.request(b"block 7")?;
/// let own = request.share()?;
/// let theirs = members[2].key::<Sign>("votes")?.request(b"block 7")?.share()?;
///
/// let quorum = [request.verify(&own)?, request.verify(&theirs)?];
/// let signature = request.combine(&quorum)?;
/// key.public().verify(b"block 7", signature.as_bytes())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Request<W> {
    state: Arc<RequestState>,
    work: PhantomData<fn() -> W>,
}

/// Proof that a member's enclave vouched for a share. A broken enclave vouches for wrong shares, so
/// this is not enough to combine.
#[derive(Clone, Copy, Debug)]
pub struct Authentic(MemberId);

impl Authentic {
    /// The member.
    pub fn member(&self) -> MemberId {
        self.0
    }
}

/// A share that is right, whatever its enclave did. Any quorum of these combines.
#[derive(Clone)]
pub struct Verified(Arc<DecodedShare>);

impl Verified {
    /// The member.
    pub fn member(&self) -> MemberId {
        self.0.share.member()
    }

    /// The share.
    pub fn share(&self) -> &Share {
        &self.0.share
    }
}

impl fmt::Debug for Verified {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Verified").field(self.share()).finish()
    }
}

/// Turns the entries that fail `check` into errors.
fn reject(
    entries: &mut [Result<DecodedShare>],
    reason: Rejection,
    check: impl FnOnce(&[&DecodedShare]) -> Result<Vec<bool>>,
) -> Result<()> {
    let mut verdicts = check(&entries.iter().flatten().collect::<Vec<_>>())?.into_iter();
    for entry in entries {
        if let Ok(decoded) = entry
            && verdicts.next() != Some(true)
        {
            *entry = Err(reason.of(decoded.share.member()));
        }
    }
    Ok(())
}

impl<W: Work> Request<W> {
    pub(crate) fn new(state: Arc<RequestState>) -> Self {
        Self { state, work: PhantomData }
    }

    /// What its shares name it by.
    pub fn id(&self) -> RequestId {
        let key = &self.state.key;
        RequestId::new(key.committee.fingerprint(), key.decoded.index, *self.state.input.digest())
    }

    /// This member's share, from one call to its enclave. It is the same bytes every time.
    ///
    /// A single ciphertext that fails its public check gets no share from any member, but
    /// [`Error::Malformed`](crate::Error::Malformed). Any client can send one, so poll first. In a batch such an item is
    /// simply left out.
    ///
    /// ```
    #[doc = members_with!("mempool", "SplitEncryption")]
    /// use quorate::{Ciphertext, Decrypt, Flaw, Progress};
    ///
    /// let request = members[0].key::<Decrypt>("mempool")?.request(Ciphertext::new(b"chain 7", b"junk"))?;
    /// match request.collector().poll()? {
    ///     Progress::Done(done) => assert_eq!(done.output.plaintext(), Err(Flaw::Encoding)),
    ///     _ => println!("send {:?}", request.share()?),
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn share(&self) -> Result<Share> {
        self.state.share().cloned()
    }

    /// A collector for this request's shares.
    pub fn collector(&self) -> Collector<W> {
        Collector::new(self.state.clone())
    }

    /// Rebuilds `member`'s share of this request from its [body](Share::body). Nothing is checked yet.
    pub fn share_from_body(&self, member: MemberId, body: &[u8]) -> Result<Share> {
        limits::check("bytes in a share", body.len(), Share::BODY_LIMIT)?;
        Ok(Share { header: self.state.header(member), body: body.into() })
    }

    /// Once [`try_combine`](Self::try_combine) has failed, one check of all shares together would fail too,
    /// so it is skipped.
    fn expect(&self) -> Expect {
        if self.state.failed.load(Relaxed) { Expect::Bad } else { Expect::Good }
    }

    fn decode(&self, share: &Share) -> Result<DecodedShare> {
        let voter = self.state.admit(share)?;
        self.state.decode(share.clone(), voter).map_err(|share| Rejection::Encoding.of(share.member()))
    }

    /// Decodes each share, and runs its cheapest check.
    fn authentic<'a>(
        &self,
        shares: impl IntoIterator<Item = &'a Share>,
    ) -> Result<Vec<Result<DecodedShare>>> {
        let state = &self.state;
        let mut entries: Vec<_> = shares.into_iter().map(|share| self.decode(share)).collect();
        let (reason, expect) = match state.rules().tag {
            Tag::None => (Rejection::Wrong, self.expect()),
            Tag::Signature | Tag::Mac => (Rejection::NotAuthentic, Expect::Good),
        };
        reject(&mut entries, reason, |shares| state.authenticate_each(shares, expect))?;
        Ok(entries)
    }

    /// Did this member's enclave vouch for the share? This checks the validity signature or the
    /// MAC. A standard share has neither, and is verified instead; anyone can make one for a batch
    /// with no well-formed item, since it is empty.
    ///
    /// Only [`Error::Share`](crate::Error::Share) means that the share is bad.
    pub fn authenticate(&self, share: &Share) -> Result<Authentic> {
        self.authentic([share])?.into_iter().try_for_each(|entry| entry.map(drop))?;
        Ok(Authentic(share.member()))
    }

    /// Is the share authentic, and right whatever its enclave did?
    ///
    /// Only [`Error::Share`](crate::Error::Share) means that the share is bad. The shares of `split-coin` without
    /// forensics, and of `split-encryption` with combinatorial forensics, carry no proofs, so these keys
    /// cannot answer; use a collector.
    pub fn verify(&self, share: &Share) -> Result<Verified> {
        self.verify_all([share])?.pop().unwrap_or(Err(Rejection::Wrong.of(share.member())))
    }

    /// [Verifies](Self::verify) many shares as a batch, and gives a verdict on each, in order. The
    /// outer error means that no check could be made.
    pub fn verify_all<'a>(
        &self,
        shares: impl IntoIterator<Item = &'a Share>,
    ) -> Result<Vec<Result<Verified>>> {
        let state = &self.state;
        if state.rules().share_check == ShareCheck::None {
            return Err(state
                .spec()
                .scheme
                .unsupported("without proofs in its shares cannot verify them; use a collector"));
        }
        let mut entries = self.authentic(shares)?;
        if state.rules().variant == Variant::Split {
            // If some were not authentic, they may be why a quorum failed, and the rest may all be right.
            let expect = if entries.iter().all(Result::is_ok) { self.expect() } else { Expect::Good };
            reject(&mut entries, Rejection::Wrong, |shares| Ok(state.verify_each(shares, expect)))?;
        }
        Ok(entries.into_iter().map(|entry| entry.map(|decoded| Verified(Arc::new(decoded)))).collect())
    }

    /// Combines a quorum of this request's verified shares. A member's repeats count once.
    pub fn combine<'a>(&self, shares: impl IntoIterator<Item = &'a Verified>) -> Result<W::Output> {
        let admitted = shares
            .into_iter()
            .map(|verified| self.state.admit(verified.share()).map(|voter| (voter, &*verified.0)));
        let quorum = self.state.key.pick_quorum(admitted)?;
        Ok(W::output(self.state.spec().scheme, self.state.combine(&quorum)?))
    }

    /// Combines the first quorum of `shares` without verifying them, and checks the result instead.
    /// This is a collector's first step, for engines that fall back on [`verify_all`](Self::verify_all)
    /// themselves.
    ///
    /// `None` means that one of that quorum was bad, and [`Error::TooFewShares`](crate::Error::TooFewShares) that there is no quorum
    /// of readable shares. The coins on ristretto255 cannot check their result, and refuse.
    pub fn try_combine<'a>(&self, shares: impl IntoIterator<Item = &'a Share>) -> Result<Option<W::Output>> {
        let scheme = self.state.spec().scheme;
        if !self.state.rules().checks_result {
            return Err(scheme.unsupported("cannot check its result; use a collector"));
        }
        let (mut tally, mut quorum) = (self.state.key.tally(), Vec::new());
        for decoded in shares.into_iter().filter_map(|share| self.decode(share).ok()) {
            if tally.add(decoded.voter) {
                quorum.push(decoded);
            }
            if tally.is_reached() {
                let results = self.state.try_combine(&quorum.iter().collect::<Vec<_>>(), Trust::Unchecked)?;
                self.state.failed.store(results.is_none(), Relaxed);
                return Ok(results.map(|results| W::output(scheme, results)));
            }
        }
        Err(tally.too_few_shares())
    }

    /// Evidence against the share's member, if the share is validly signed and wrong. This is for
    /// engines that use [`verify`](Self::verify); a collector gathers evidence itself.
    pub fn accuse(&self, share: &Share) -> Option<Evidence> {
        let evidence = Evidence::new(&self.state, share.clone(), None);
        evidence.holds(&self.state).is_ok().then_some(evidence)
    }
}

impl<W> Clone for Request<W> {
    fn clone(&self) -> Self {
        Self { state: self.state.clone(), work: PhantomData }
    }
}

impl<W> fmt::Debug for Request<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Request({}, {})", self.state.spec().name, hex::encode(self.state.input.digest()))
    }
}
