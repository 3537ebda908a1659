//! The steps of one operation: share, authenticate, verify, combine.

use alloc::collections::BTreeSet;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;
use core::sync::atomic::Ordering::Relaxed;

use super::job::Job;
use super::task::Partial;
use crate::base::names::Family;
use crate::base::sift::Expect;
use crate::schemes::Trust;
use crate::{
    Collector, Error, Evidence, MemberId, Rejection, RequestId, Result, Share, Variant, Work, limits,
};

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
    job: Arc<Job>,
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
pub struct Verified(Arc<Partial>);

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
    entries: &mut [Result<Partial>],
    reason: Rejection,
    check: impl FnOnce(&[&Partial]) -> Result<Vec<bool>>,
) -> Result<()> {
    let mut verdicts = check(&entries.iter().flatten().collect::<Vec<_>>())?.into_iter();
    for entry in entries {
        if let Ok(partial) = entry
            && verdicts.next() != Some(true)
        {
            *entry = Err(reason.of(partial.share.member()));
        }
    }
    Ok(())
}

impl<W: Work> Request<W> {
    pub(crate) fn new(job: Arc<Job>) -> Self {
        Self { job, work: PhantomData }
    }

    /// What its shares name it by.
    pub fn id(&self) -> RequestId {
        let key = &self.job.key;
        RequestId::new(key.committee.fingerprint(), key.material.index, *self.job.input.digest())
    }

    /// This member's share, from one call to its enclave. It is the same bytes every time.
    ///
    /// A single ciphertext that fails its public check gets no share from any member, but
    /// [`Error::Malformed`]. Any client can send one, so poll first. In a batch such an item is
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
        self.job.share().cloned()
    }

    /// A collector for this request's shares.
    pub fn collector(&self) -> Collector<W> {
        Collector::new(self.job.clone())
    }

    /// Rebuilds `member`'s share of this request from its [body](Share::body). Nothing is checked yet.
    pub fn share_from_body(&self, member: MemberId, body: &[u8]) -> Result<Share> {
        limits::check("bytes in a share", body.len(), Share::BODY_LIMIT)?;
        Ok(Share { header: self.job.header(member), body: body.into() })
    }

    /// A batch check that is bound to fail is not worth its pairing.
    fn expect(&self) -> Expect {
        if self.job.failed.load(Relaxed) { Expect::Bad } else { Expect::Good }
    }

    fn decode(&self, share: &Share) -> Result<Partial> {
        let position = self.job.admit(share)?;
        self.job.decode(share.clone(), position).map_err(|share| Rejection::Encoding.of(share.member()))
    }

    fn authentic<'a>(&self, shares: impl IntoIterator<Item = &'a Share>) -> Result<Vec<Result<Partial>>> {
        let job = &self.job;
        let mut entries: Vec<_> = shares.into_iter().map(|share| self.decode(share)).collect();
        let (reason, expect) = match job.variant() {
            Variant::Standard => (Rejection::Wrong, self.expect()),
            _ => (Rejection::NotAuthentic, Expect::Good),
        };
        reject(&mut entries, reason, |partials| job.authentic(partials, expect))?;
        Ok(entries)
    }

    /// Did this member's enclave vouch for the share? This checks the validity signature or the
    /// MAC. A standard share has neither, and is verified instead; anyone can make one for a batch
    /// with no well-formed item, since it is empty.
    ///
    /// Only [`Error::Share`] means that the share is bad.
    pub fn authenticate(&self, share: &Share) -> Result<Authentic> {
        self.authentic([share])?.into_iter().try_for_each(|entry| entry.map(drop))?;
        Ok(Authentic(share.member()))
    }

    /// Is the share authentic, and right whatever its enclave did?
    ///
    /// Only [`Error::Share`] means that the share is bad. `split-coin`, and
    /// `split-encryption` with combinatorial forensics, carry no proofs and cannot answer; use a
    /// collector.
    pub fn verify(&self, share: &Share) -> Result<Verified> {
        self.verify_all([share])?.pop().unwrap_or(Err(Rejection::Wrong.of(share.member())))
    }

    /// [Verifies](Self::verify) many shares as a batch, and gives a verdict on each, in order. The
    /// outer error means that no check could be made.
    pub fn verify_all<'a>(
        &self,
        shares: impl IntoIterator<Item = &'a Share>,
    ) -> Result<Vec<Result<Verified>>> {
        let job = &self.job;
        if !job.can_verify() {
            return Err(job
                .spec()
                .scheme
                .unsupported("without proofs in its shares cannot verify them; use a collector"));
        }
        let mut entries = self.authentic(shares)?;
        if job.variant() == Variant::Split {
            // Shares that are not authentic already explain a failure.
            let expect = if entries.iter().all(Result::is_ok) { self.expect() } else { Expect::Good };
            reject(&mut entries, Rejection::Wrong, |partials| Ok(job.right(partials, expect)))?;
        }
        Ok(entries.into_iter().map(|entry| entry.map(|partial| Verified(Arc::new(partial)))).collect())
    }

    /// Combines a quorum of this request's verified shares. A member's repeats count once.
    pub fn combine<'a>(&self, shares: impl IntoIterator<Item = &'a Verified>) -> Result<W::Output> {
        let admitted = shares
            .into_iter()
            .map(|verified| self.job.admit(verified.share()).map(|_| (verified.member(), &*verified.0)));
        let (_, quorum) = self.job.key.pick_quorum(admitted)?;
        Ok(W::output(self.job.spec().scheme, self.job.combine(&quorum)?))
    }

    /// Combines the first quorum of `shares` without verifying them, and checks the result instead.
    /// This is a collector's first step, for engines that fall back on [`verify_all`](Self::verify_all)
    /// themselves.
    ///
    /// `None` means that one of that quorum was bad, and [`Error::TooFewShares`] that there is no quorum
    /// of readable shares. The coins on ristretto255 cannot check their result, and refuse.
    pub fn try_combine<'a>(&self, shares: impl IntoIterator<Item = &'a Share>) -> Result<Option<W::Output>> {
        let scheme = self.job.spec().scheme;
        if scheme.family() == Family::Prf {
            return Err(scheme.unsupported("cannot check its result; use a collector"));
        }
        let (mut members, mut quorum) = (BTreeSet::new(), Vec::new());
        for partial in shares.into_iter().filter_map(|share| self.decode(share).ok()) {
            if members.insert(partial.position) {
                quorum.push(partial);
            }
            if quorum.len() == self.job.key.quorum() {
                let outcomes = self.job.resolve(&quorum.iter().collect::<Vec<_>>(), Trust::Unchecked)?;
                self.job.failed.store(outcomes.is_none(), Relaxed);
                return Ok(outcomes.map(|outcomes| W::output(scheme, outcomes)));
            }
        }
        Err(Error::TooFewShares { have: quorum.len(), need: self.job.key.quorum() })
    }

    /// Evidence against the share's member, if the share is validly signed and wrong. This is for
    /// engines that use [`verify`](Self::verify); a collector gathers evidence itself.
    pub fn accuse(&self, share: &Share) -> Option<Evidence> {
        let evidence = Evidence::new(&self.job, share.clone(), None);
        evidence.holds(&self.job).is_ok().then_some(evidence)
    }
}

impl<W> Clone for Request<W> {
    fn clone(&self) -> Self {
        Self { job: self.job.clone(), work: PhantomData }
    }
}

impl<W> fmt::Debug for Request<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Request({}, {})", self.job.spec().name, hex::encode(self.job.input.digest()))
    }
}
