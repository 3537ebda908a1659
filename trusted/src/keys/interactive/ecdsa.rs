//! What all ECDSA protocols share: private letters between the signers, which an untrusted coordinator carries.
//!
//! An offer is a fresh X25519 key. Each letter has a key of its own, from the two signers' shared secret, the
//! ticket, the round, the sender and the recipient. So it opens in one place only, and the nonce can be fixed.

use alloc::boxed::Box;
use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;

use chacha20poly1305::aead::{Aead, KeyInit};
use chacha20poly1305::{ChaCha20Poly1305, Nonce};
use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::math::x25519;
use quorate_common::internal::schemes::ecdsa::digest;
use quorate_common::internal::ticket::Name;
use quorate_common::{MemberId, Refusal};
use zeroize::Zeroizing;

use super::{Letters, Offer, Progress, Protocol, Round, Start, abort};
use crate::state::Secret;

/// An ECDSA protocol, with this member's share of one key. Its letters are in the clear.
pub trait Ecdsa: Send + Sync {
    /// Starts a run. One that ends in a presignature need not look at the input.
    fn start(&self, start: Start<'_>) -> Result<Progress, Refusal>;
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
        let (mut others, mut keys) = (Vec::new(), Vec::new());
        for &(member, offer) in start.offers.iter().filter(|offer| offer.0 != start.member) {
            let key = offer.try_into().ok().filter(|key| !x25519::has_low_order(key));
            keys.push(key.ok_or_else(|| abort(format!("member {member} offers no X25519 key")))?);
            others.push(member);
        }
        let channels = Channels {
            member: start.member,
            others,
            shared: x25519::shared_each(&self.secret, &keys),
            ticket: *start.ticket,
            round: 0,
            // It is fixed here, before anything of the nonce is.
            digest: start.input.map(|input| digest(start.spec, input)),
        };
        channels.send(self.protocol.0.start(start)?)
    }
}

/// One signer's ends of a run's channels.
struct Channels {
    member: MemberId,
    others: Vec<MemberId>,
    /// The secret that it shares with each of the others.
    shared: Zeroizing<Vec<[u8; 32]>>,
    ticket: Name,
    round: u64,
    /// `None` if the run is to end in a presignature.
    digest: Option<[u8; 32]>,
}

impl Channels {
    fn cipher(&self, shared: &[u8; 32], from: MemberId, to: MemberId) -> ChaCha20Poly1305 {
        let hash = Transcript::new("letter").bytes(shared).bytes(&self.ticket).number(self.round);
        ChaCha20Poly1305::new((&*hash.number(from.get().into()).number(to.get().into()).secret()).into())
    }

    fn send(mut self, progress: Progress) -> Result<Progress, Refusal> {
        match (progress, self.digest) {
            (Progress::Letters(round, plain), _) => {
                self.round += 1;
                let mut letters = Letters::new();
                for (&to, shared) in self.others.iter().zip(self.shared.iter()) {
                    let plain = plain.get(&to).map_or(&[][..], |plain| plain);
                    let letter = self.cipher(shared, self.member, to).encrypt(&Nonce::default(), plain);
                    letters.insert(to, letter.map_err(|_| abort("a letter is too long"))?.into());
                }
                Ok(Progress::Letters(Box::new(Encrypted { channels: self, round }), letters))
            }
            (Progress::Presigned(presignature), Some(digest)) => {
                Ok(Progress::Part(presignature.sign(&digest)?.to_bytes()))
            }
            (ended, _) => Ok(ended),
        }
    }
}

struct Encrypted {
    channels: Channels,
    round: Box<dyn Round>,
}

impl Round for Encrypted {
    fn step(self: Box<Self>, letters: &Letters) -> Result<Progress, Refusal> {
        let (Self { channels, round }, mut plain) = (*self, Letters::new());
        for (&from, shared) in channels.others.iter().zip(channels.shared.iter()) {
            let cipher = channels.cipher(shared, from, channels.member);
            let opened =
                letters.get(&from).and_then(|letter| cipher.decrypt(&Nonce::default(), &letter[..]).ok());
            let opened = opened
                .ok_or_else(|| abort(format!("member {from}'s letter is missing, or does not open")))?;
            plain.insert(from, opened.into());
        }
        channels.send(round.step(&plain)?)
    }
}
