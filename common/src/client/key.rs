//! One of a committee's keys, as an application holds it.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use spin::Once;
use spin::mutex::SpinMutex;

use super::job::Job;
use super::link::Link;
use super::public_key::Parsed;
use super::task::{Sharing, sharing};
use crate::committee::share::Layout;
use crate::committee::{Body, KeyRecord};
use crate::math::group::G1;
use crate::math::lagrange::Interpolator;
use crate::schemes::input::Builder;
use crate::schemes::{Public, SharePoint};
use crate::{
    Batch, Committee, Error, KeySpec, MemberId, Operation, PublicKey, Rejection, Request, Result, Sign,
    Signature, Work,
};

/// A key's decoded public side, which its committee caches.
pub(crate) struct Material {
    pub index: u8,
    pub spec: KeySpec,
    pub layout: Layout,
    pub public: Arc<Parsed>,
    /// `None` for a common key.
    pub sharing: Option<Arc<dyn Sharing>>,
}

impl Material {
    fn new(index: u8, record: &KeyRecord) -> Result<Arc<Self>> {
        let spec = record.spec.clone();
        let public = Parsed::new(spec.scheme, spec.digests, &record.public)?;
        Ok(Arc::new(Self {
            index,
            layout: Layout::of(&spec),
            sharing: sharing(&public.key, record)?,
            spec,
            public,
        }))
    }
}

/// A committee's keys, each decoded on first use: a thousand points of G2 take a while.
pub(crate) struct Materials(Vec<Once<Result<Arc<Material>>>>);

impl Materials {
    pub fn new(keys: usize) -> Self {
        Self((0..keys).map(|_| Once::new()).collect())
    }

    fn get(&self, body: &Body, index: usize) -> Result<Arc<Material>> {
        match (u8::try_from(index), self.0.get(index), body.keys.get(index)) {
            (Ok(index), Some(cache), Some(record)) => {
                cache.call_once(|| Material::new(index, record)).clone()
            }
            _ => Err(Error::invalid("key", "the committee has none at this position")),
        }
    }
}

/// The members whose shares do not count. Clones share them.
#[derive(Clone, Default)]
pub struct Exclusions(Arc<SpinMutex<Arc<BTreeSet<MemberId>>>>);

impl Exclusions {
    /// Those so far. A request keeps to them, so that its books stay consistent.
    pub(crate) fn snapshot(&self) -> Arc<BTreeSet<MemberId>> {
        self.0.lock().clone()
    }
}

/// A [`Key`] without its operation's type.
pub(crate) struct Handle {
    pub committee: Committee,
    pub material: Arc<Material>,
    pub link: Option<Arc<dyn Link>>,
    pub exclusions: Exclusions,
}

impl Handle {
    pub fn new(
        committee: &Committee,
        index: usize,
        link: Option<Arc<dyn Link>>,
        exclusions: Exclusions,
    ) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            committee: committee.clone(),
            material: committee.materials().get(committee.body(), index)?,
            link,
            exclusions,
        }))
    }

    pub fn quorum(&self) -> usize {
        self.material.spec.quorum.count()
    }

    pub fn link(&self) -> Result<&(dyn Link + 'static)> {
        self.link.as_deref().ok_or(Error::NoEnclave)
    }

    /// The seat of a member whose shares count.
    pub fn seat(&self, member: MemberId, excluded: &BTreeSet<MemberId>) -> Result<usize> {
        let position =
            self.committee.body().position(member).ok_or_else(|| Rejection::UnknownMember.of(member))?;
        if excluded.contains(&member) {
            return Err(Rejection::Excluded.of(member));
        }
        Ok(position)
    }

    /// One entry for each of the first `q` members.
    pub fn pick_quorum<T>(
        &self,
        entries: impl IntoIterator<Item = Result<(MemberId, T)>>,
    ) -> Result<(Vec<MemberId>, Vec<T>)> {
        let mut distinct = BTreeMap::new();
        for entry in entries {
            let (member, entry) = entry?;
            distinct.entry(member).or_insert(entry);
        }
        if distinct.len() < self.quorum() {
            return Err(Error::TooFewShares { have: distinct.len(), need: self.quorum() });
        }
        Ok(distinct.into_iter().take(self.quorum()).unzip())
    }
}

/// A key for signing, decrypting or tossing coins. Code that uses it with a
/// [`Collector`](crate::Collector) is the same in every variant.
///
/// A key taken from a member can do everything. One taken from a bare [`Committee`] has no enclave:
/// it cannot make shares, use a common key or check MAC approvals.
///
/// Clones are cheap.
///
/// ```
#[doc = members_with!("votes", "SplitSignature")]
/// use quorate::{Key, Sign};
///
/// let votes: Key<Sign> = members[0].key("votes")?;
/// let share = votes.request(b"block 7")?.share()?;
///
/// let observer: Key<Sign> = members[0].committee().key("votes")?;
/// observer.request(b"block 7")?.verify(&share)?;
/// assert_eq!(observer.request(b"block 7")?.share(), Err(quorate::Error::NoEnclave));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Key<O> {
    handle: Arc<Handle>,
    public: PublicKey<O>,
}

impl Committee {
    /// The key of this name, for those who hold no secret: to encrypt, to verify, and to combine
    /// standard and split shares.
    pub fn key<O: Operation>(&self, name: &str) -> Result<Key<O>> {
        self.linked_key(name, None, Exclusions::default())
    }

    #[doc(hidden)]
    pub fn linked_key<O: Operation>(
        &self,
        name: &str,
        link: Option<Arc<dyn Link>>,
        exclusions: Exclusions,
    ) -> Result<Key<O>> {
        let unknown = || Error::UnknownKey {
            name: name.into(),
            known: self.keys().map(|key| key.name.clone()).collect(),
        };
        let handle = Handle::new(
            self,
            self.keys().position(|key| key.name == name).ok_or_else(unknown)?,
            link,
            exclusions,
        )?;
        Ok(Key { public: PublicKey::typed(handle.material.public.clone())?, handle })
    }
}

impl<O: Operation> Key<O> {
    /// Starts work on one input. The request makes this member's share, and checks and combines
    /// the others'.
    pub fn request(&self, input: O::Input<'_>) -> Result<Request<O>> {
        self.start(false, [input])
    }

    /// Starts work on many inputs, such as a block of ciphertexts. Each member sends one share for
    /// all of them, and each input gets its own outcome, in order.
    ///
    /// ```
    #[doc = members_with!("mempool", "SplitEncryption")]
    /// use quorate::{Ciphertext, Decrypt, Flaw, Progress};
    ///
    /// let key = members[0].key::<Decrypt>("mempool")?;
    /// let block = [key.public().encrypt(b"chain 7", b"pay 10")?, b"junk".to_vec()];
    /// let inputs = || block.iter().map(|bytes| Ciphertext::new(b"chain 7", bytes));
    ///
    /// let request = key.batch(inputs())?;
    /// let mut collector = request.collector();
    /// collector.insert(request.share()?)?;
    /// collector.insert(members[1].key::<Decrypt>("mempool")?.batch(inputs())?.share()?)?;
    ///
    /// let Progress::Done(done) = collector.poll()? else { panic!("two are a quorum") };
    /// assert_eq!(done.output[0].plaintext()?, b"pay 10");
    /// assert_eq!(done.output[1].plaintext(), Err(Flaw::Encoding));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn batch<'a>(&self, inputs: impl IntoIterator<Item = O::Input<'a>>) -> Result<Request<Batch<O>>> {
        self.start(true, inputs)
    }

    fn start<'a, W: Work>(
        &self,
        batch: bool,
        inputs: impl IntoIterator<Item = O::Input<'a>>,
    ) -> Result<Request<W>> {
        let mut builder = Builder::new(self.spec(), batch);
        inputs.into_iter().try_for_each(|input| builder.push(O::item(&input)))?;
        Ok(Request::new(Job::new(self.handle.clone(), builder.finish()?)))
    }

    /// Ignores `member`'s shares in all requests that start from now on. Do this on
    /// [`Evidence`](crate::Evidence), so that one broken enclave cannot cause the slow path twice.
    ///
    /// It holds for this key's clones and, if it came from a member, for all of that member's keys.
    /// Nothing is stored: after a restart, exclude the member again.
    pub fn exclude(&self, member: MemberId) {
        Arc::make_mut(&mut self.handle.exclusions.0.lock()).insert(member);
    }

    /// Its name, scheme and settings.
    pub fn spec(&self) -> &KeySpec {
        &self.handle.material.spec
    }

    /// Its public part.
    pub fn public(&self) -> &PublicKey<O> {
        &self.public
    }

    /// The committee that holds it.
    pub fn committee(&self) -> &Committee {
        &self.handle.committee
    }

    /// The member whose enclave it uses, if any.
    pub fn member(&self) -> Option<MemberId> {
        self.handle.link.as_ref().map(|link| link.member())
    }

    /// The length of the [body](crate::Share::body) of every share of a single input.
    pub fn body_len(&self) -> usize {
        self.handle.material.layout.body_len(1)
    }
}

impl Key<Sign> {
    /// Combines the [bodies](crate::Share::body) of standard or split signature shares without
    /// their message, for engines that have dropped it by then.
    ///
    /// **Nothing here can tell a wrong share.** Pass only shares of one message that
    /// [`Request::verify`] accepted, or else verify the signature.
    pub fn combine_unchecked<'a>(
        &self,
        bodies: impl IntoIterator<Item = (MemberId, &'a [u8])>,
    ) -> Result<Signature> {
        let scheme = self.spec().scheme;
        let Public::Bls(key) = &self.public.inner.key else {
            return Err(scheme.unsupported("cannot combine without the message; use a request"));
        };
        let excluded = self.handle.exclusions.snapshot();
        let (ids, points) = self.handle.pick_quorum(bodies.into_iter().map(|(member, body)| {
            self.handle.seat(member, &excluded)?;
            let point = body.get(..G1::WIDTH).filter(|_| body.len() == self.body_len()).and_then(G1::read);
            Ok((member, point.ok_or(Rejection::Encoding.of(member))?))
        }))?;
        let outcome = key.release(&Interpolator::new(&ids).vartime_at_zero(&points));
        let outcome = outcome.ok_or(Error::VerificationFailed {
            what: "signature",
            problem: "a share was not verified, and is wrong",
        })?;
        Ok(Signature::new(scheme, outcome))
    }
}

impl<O> Clone for Key<O> {
    fn clone(&self) -> Self {
        Self { handle: self.handle.clone(), public: self.public.clone() }
    }
}

impl<O: Operation> fmt::Debug for Key<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Key")
            .field("spec", self.spec())
            .field("member", &self.member())
            .finish_non_exhaustive()
    }
}
