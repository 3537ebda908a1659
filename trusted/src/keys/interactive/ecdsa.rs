//! What all ECDSA protocols share: their letters are encrypted, and their digest is fixed before they start.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use quorate_common::Refusal;
use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::math::group::Group;
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::math::x25519;
use quorate_common::internal::schemes::ecdsa::digest;
use zeroize::Zeroizing;

use super::channels::Channels;
use super::{Letters, Offer, Progress, Protocol, Round, Start};
use crate::keys::shared::decode;
use crate::state::Secret;

/// An ECDSA protocol, with this member's share of one key. Its letters are in the clear.
pub trait Ecdsa: Send + Sync {
    /// Starts a run. One that ends in a presignature need not look at the input.
    fn start(&self, start: Start<'_>) -> Result<Progress, Refusal>;
}

/// The logarithm of `verification_key`, if `secrets` hold it. Interactive keys have no weights, so there is one.
pub fn only_share<G: Group>(verification_key: &[u8], secrets: &[Secret]) -> Option<Zeroizing<G::Scalar>> {
    decode::<G>(verification_key, secrets)?.first().copied().map(Zeroizing::new)
}

/// The protocol, with its letters encrypted.
pub fn with_letters(protocol: Box<dyn Ecdsa>) -> Arc<dyn Protocol> {
    Arc::new(WithLetters(protocol))
}

struct WithLetters(Box<dyn Ecdsa>);

struct OfferedKey {
    protocol: Arc<WithLetters>,
    secret: Secret,
}

impl Protocol for WithLetters {
    fn offer(self: Arc<Self>, random: &[u8; 64]) -> Result<(Box<dyn Offer>, Vec<u8>), Refusal> {
        let secret = Transcript::new("offered key").bytes(random).secret();
        let content = x25519::public_key(&secret).into();
        Ok((Box::new(OfferedKey { protocol: self, secret }), content))
    }
}

impl Offer for OfferedKey {
    fn start(self: Box<Self>, start: Start<'_>) -> Result<Progress, Refusal> {
        let channels = Channels::new(start.member, &self.secret, start.offers, *start.ticket)?;
        // It is fixed here, before anything of the nonce is.
        let digest = start.input.map(|input| digest(start.spec, input));
        send(channels, digest, self.protocol.0.start(start)?)
    }
}

fn send(mut channels: Channels, digest: Option<[u8; 32]>, progress: Progress) -> Result<Progress, Refusal> {
    match (progress, digest) {
        (Progress::Letters(round, plain), _) => {
            let letters = channels.encrypt(&plain)?;
            Ok(Progress::Letters(Box::new(Encrypted { channels, digest, round }), letters))
        }
        (Progress::Presigned(presignature), Some(digest)) => {
            Ok(Progress::Part(presignature.sign(&digest)?.to_bytes()))
        }
        (ended, _) => Ok(ended),
    }
}

struct Encrypted {
    channels: Channels,
    /// `None` if the run is to end in a presignature.
    digest: Option<[u8; 32]>,
    round: Box<dyn Round>,
}

impl Round for Encrypted {
    fn step(self: Box<Self>, letters: &Letters) -> Result<Progress, Refusal> {
        let Self { channels, digest, round } = *self;
        let progress = round.step(&channels.decrypt(letters)?)?;
        send(channels, digest, progress)
    }
}
