//! Encryption to an enclave's transfer key.
//!
//! A transfer key is X-Wing (draft-connolly-cfrg-xwing-kem): X25519 with ML-KEM-768. What travels to it
//! stays secret while either holds.

use alloc::vec::Vec;

use chacha20poly1305::aead::{Aead, KeyInit};
use chacha20poly1305::{ChaCha20Poly1305, Nonce};
use quorate_common::MemberId;
use quorate_common::internal::base::message::ToTheEnd;
use quorate_common::internal::calls::setup::{Letters, TransferKind};
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::internal::setup::{DealContext, TRANSFER_OVERHEAD};
use x_wing::{Decapsulate, DecapsulationKey, Encapsulate, EncapsulationKey};
use zeroize::Zeroizing;

/// What one member sends to the enclaves of a run.
#[derive(Clone, Copy)]
pub struct Transfer<'a> {
    /// The run, and as its dealer the sender.
    pub context: DealContext<'a>,
    /// What is sent.
    pub kind: TransferKind,
}

impl Transfer<'_> {
    /// Each key seals one message, so the nonce can be fixed.
    fn cipher(&self, to: MemberId, shared: &[u8; 32]) -> ChaCha20Poly1305 {
        let hash = Transcript::new("transfer").bytes(&self.context.binding).number(self.kind.code().into());
        let key =
            hash.number(self.context.dealer.get().into()).number(to.get().into()).bytes(shared).secret();
        ChaCha20Poly1305::new((&*key).into())
    }

    /// `secret`, encrypted to each of `recipients` in turn. A member whose transfer key is no key gets
    /// an empty message: it must not be able to stop the others.
    pub fn send(
        &self,
        secret: &[u8],
        recipients: impl Iterator<Item = MemberId>,
        rng: &mut Stream,
    ) -> Letters<'static> {
        ToTheEnd(recipients.map(|to| self.encrypt(secret, to, rng).unwrap_or_default().into()).collect())
    }

    fn encrypt(&self, secret: &[u8], to: MemberId, rng: &mut Stream) -> Option<Vec<u8>> {
        let key = EncapsulationKey::try_from(self.context.recipients.get(&to)?.transfer.as_slice()).ok()?;
        let (encapsulated, shared) = key.encapsulate_with_rng(rng);
        let body = self.cipher(to, &Zeroizing::new(shared.0)).encrypt(&Nonce::default(), secret).ok()?;
        Some([encapsulated.as_slice(), &body].concat())
    }

    /// Opens a message to the member `to`, which holds exactly `len` bytes. Anyone can make one, so its
    /// content must be checked against a commitment.
    pub(super) fn open(
        &self,
        to: MemberId,
        key: &DecapsulationKey,
        message: &[u8],
        len: usize,
    ) -> Option<Zeroizing<Vec<u8>>> {
        if message.len() != len + TRANSFER_OVERHEAD {
            return None;
        }
        let (encapsulated, body) = message.split_first_chunk::<{ x_wing::CIPHERTEXT_SIZE }>()?;
        let shared = Zeroizing::new(key.decapsulate(encapsulated.into()).0);
        self.cipher(to, &shared).decrypt(&Nonce::default(), body).ok().map(Zeroizing::new)
    }
}
