//! One of a committee's keys, as an application holds it.

use alloc::sync::Arc;
use core::fmt;

use super::combine::Method;
use super::enclave::EnclaveHandle;
use super::key_state::{KeyState, Memory};
use super::request_state::RequestState;
use crate::schemes::input::Builder;
use crate::schemes::table::ShareCheck;
use crate::{
    Batch, Committee, Error, KeySpec, MemberId, Operation, PublicKey, Rejection, Request, Result, Share,
    Sign, Signature, Work,
};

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
    pub(super) state: Arc<KeyState>,
    public: PublicKey<O>,
}

impl Committee {
    /// The key of this name, for those who hold no secret: to encrypt, to verify, and to combine
    /// standard and split shares.
    pub fn key<O: Operation>(&self, name: &str) -> Result<Key<O>> {
        self.linked_key(name, None, Memory::default())
    }

    #[doc(hidden)]
    pub fn linked_key<O: Operation>(
        &self,
        name: &str,
        enclave: Option<Arc<dyn EnclaveHandle>>,
        memory: Memory,
    ) -> Result<Key<O>> {
        let unknown = || Error::UnknownKey {
            name: name.into(),
            known: self.keys().map(|key| key.name.clone()).collect(),
        };
        let state = KeyState::new(
            self,
            self.keys().position(|key| key.name == name).ok_or_else(unknown)?,
            enclave,
            memory,
        )?;
        Ok(Key { public: PublicKey::typed(state.decoded.public.clone())?, state })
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
        if self.spec().scheme.is_interactive() {
            return Err(self
                .spec()
                .scheme
                .unsupported("signs in several rounds, and has no shares; start a job"));
        }
        let mut builder = Builder::new(self.spec(), batch);
        inputs.into_iter().try_for_each(|input| builder.push(O::item(&input)))?;
        let input = self.committee().signed().check_batch(self.spec(), builder.finish()?)?;
        Ok(Request::new(RequestState::new(self.state.clone(), input)))
    }

    /// Ignores `member`'s shares in all requests that start from now on. Do this on
    /// [`Evidence`](crate::Evidence), so that one broken enclave cannot cause the slow path twice.
    ///
    /// It holds for this key's clones and, if it came from a member, for all of that member's keys.
    /// Nothing is stored. `Member::convict` also stores the evidence, so that the exclusion outlasts a restart.
    pub fn exclude(&self, member: MemberId) {
        self.state.memory.exclusions.insert(member);
    }

    /// Its name, scheme and settings.
    pub fn spec(&self) -> &KeySpec {
        &self.state.decoded.spec
    }

    /// Its public part.
    pub fn public(&self) -> &PublicKey<O> {
        &self.public
    }

    /// The committee that holds it.
    pub fn committee(&self) -> &Committee {
        &self.state.committee
    }

    /// The member whose enclave it uses, if any.
    pub fn member(&self) -> Option<MemberId> {
        self.state.enclave.as_ref().map(|enclave| enclave.member())
    }

    /// The length of the [body](crate::Share::body) of every share of a single input. In a weighted
    /// committee it is that of the heaviest member's, and others may be shorter.
    pub fn body_len(&self) -> usize {
        self.state.decoded.rules.body_len(self.committee().signed().heaviest())
    }

    /// [`body_len`](Self::body_len), with the header that an encoded share adds.
    #[doc(hidden)]
    pub fn share_len(&self) -> usize {
        Share::FRAMING + self.body_len()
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
        let decoded = &self.state.decoded;
        let (Method::Interpolate(key), ShareCheck::Pairing) = (&decoded.method, decoded.rules.share_check)
        else {
            return Err(scheme.unsupported("cannot combine without the message; use a request"));
        };
        let excluded = self.state.memory.exclusions.snapshot();
        let quorum = self.state.pick_quorum(bodies.into_iter().map(|(member, body)| {
            let voter = self.state.voter(member, &excluded)?;
            Ok((voter, (voter, key.decode(voter, 1, body).ok_or(Rejection::Encoding.of(member))?)))
        }))?;
        let result = key.combine_unchecked(&quorum);
        let result = result.ok_or(Error::VerificationFailed {
            what: "signature",
            problem: "a share was not verified, and is wrong",
        })?;
        Ok(Signature::new(scheme, result))
    }
}

impl<O> Clone for Key<O> {
    fn clone(&self) -> Self {
        Self { state: self.state.clone(), public: self.public.clone() }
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
