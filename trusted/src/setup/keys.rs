//! The keys that an enclave makes for a run, and encryption to a transfer key.
//!
//! A transfer key is X-Wing: X25519 with ML-KEM-768. What travels to it stays secret while either holds.

use alloc::vec::Vec;

use chacha20poly1305::aead::{Aead, KeyInit};
use chacha20poly1305::{ChaCha20Poly1305, Nonce};
use quorate_common::MemberId;
use quorate_common::internal::base::wire::Writer;
use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::internal::math::group::{Ristretto, Scalar};
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::internal::setup::{EnclaveKeys, TRANSFER_OVERHEAD, Table};
use x_wing::{Decapsulate, DecapsulationKey, Decapsulator, Encapsulate, EncapsulationKey, KeyExport};
use zeroize::Zeroizing;

use crate::state::Secret;

pub struct OwnKeys {
    pub validity: Secret,
    pub deal: Zeroizing<Scalar>,
    transfer: DecapsulationKey,
    pub public: EnclaveKeys,
}

/// What a message to a transfer key holds. One kind never opens as another.
#[derive(Clone, Copy)]
pub enum Cargo {
    /// The sender's contribution to the common secret.
    Contribution = 0,
    /// The seeds of the common keys that a handover carries.
    Seeds = 1,
    /// The sender's share of the common secret, and the contributions that count.
    Opening = 2,
}

impl OwnKeys {
    pub fn new(rng: &mut Stream) -> Self {
        let (validity, deal) = (rng.array(), Zeroizing::new(rng.scalar()));
        let transfer = DecapsulationKey::from(*rng.array::<32>());
        let public = EnclaveKeys {
            validity: SigningKey::from_seed(&validity).public(),
            deal: Ristretto::mul_base(&deal),
            transfer: transfer.encapsulation_key().to_bytes().into(),
        };
        Self { validity, deal, transfer, public }
    }

    /// Shows that the validity key is this enclave's own, so that nobody can claim a copy of it.
    pub fn sign(&self, binding: &[u8; 64]) -> [u8; 64] {
        SigningKey::from_seed(&self.validity).sign(binding)
    }

    /// Opens a message of at most `limit` bytes. Anyone can make one, so its content must be checked
    /// against a commitment.
    pub fn receive(
        &self,
        route: Route<'_>,
        to: MemberId,
        message: &[u8],
        limit: usize,
    ) -> Option<Zeroizing<Vec<u8>>> {
        if message.len() > limit + TRANSFER_OVERHEAD {
            return None;
        }
        let (encapsulated, body) = message.split_first_chunk::<{ x_wing::CIPHERTEXT_SIZE }>()?;
        let shared = Zeroizing::new(self.transfer.decapsulate(encapsulated.into()).0);
        route.cipher(to, &shared).decrypt(&Nonce::default(), body).ok().map(Zeroizing::new)
    }
}

/// Who sends what, in which run.
#[derive(Clone, Copy)]
pub struct Route<'a> {
    /// The run's enclaves.
    pub table: &'a Table,
    /// What is sent.
    pub cargo: Cargo,
    /// The sender.
    pub from: MemberId,
}

impl Route<'_> {
    /// Each key seals one message, so the nonce can be fixed.
    fn cipher(&self, to: MemberId, shared: &[u8; 32]) -> ChaCha20Poly1305 {
        let hash = Transcript::new("transfer").bytes(&self.table.digest).number(self.cargo as u64);
        let key = hash.number(self.from.get().into()).number(to.get().into()).bytes(shared).secret();
        ChaCha20Poly1305::new((&*key).into())
    }

    /// Appends `secret`, encrypted to each of `recipients` in turn. A member whose transfer key is
    /// no key gets an empty message: it must not be able to stop the others.
    pub fn send(
        &self,
        secret: &[u8],
        recipients: impl Iterator<Item = MemberId>,
        out: &mut Writer,
        rng: &mut Stream,
    ) {
        for to in recipients {
            out.bytes(&self.encrypt(secret, to, rng).unwrap_or_default());
        }
    }

    fn encrypt(&self, secret: &[u8], to: MemberId, rng: &mut Stream) -> Option<Vec<u8>> {
        let key = EncapsulationKey::try_from(self.table.enclaves.get(&to)?.transfer.as_slice()).ok()?;
        let (encapsulated, shared) = key.encapsulate_with_rng(rng);
        let body = self.cipher(to, &Zeroizing::new(shared.0)).encrypt(&Nonce::default(), secret).ok()?;
        Some([encapsulated.as_slice(), &body].concat())
    }
}
