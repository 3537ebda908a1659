//! A public key of any scheme.

use alloc::sync::Arc;

use super::{bls, bls_g2, hpke, prf, suite, tdh2};
use crate::base::names::Family;
use crate::{Error, Result, Scheme};

/// A parsed public key. It is an enum, since a vtable could link clients' code into the SGX image.
#[derive(Clone)]
pub enum Public {
    /// TDH2.
    Tdh2(Arc<tdh2::Key>),
    /// The coin on ristretto255.
    Prf(Arc<prf::Key>),
    /// Threshold BLS, for signatures or for coins.
    Bls(Arc<bls::Key>),
    /// Threshold BLS, with signatures in G2.
    BlsG2(Arc<bls_g2::Key>),
    /// HPKE.
    Hpke(hpke::Key),
    /// The common coin, which has no public key.
    Hmac,
    /// An ordinary signature scheme, under a common key or an interactive one.
    Suite(Arc<suite::Verifier>),
}

impl Public {
    /// Reads a key's standard encoding. `digests` is the key's setting of that name.
    pub fn parse(scheme: Scheme, digests: bool, bytes: &[u8]) -> Result<Self> {
        let key = match scheme.family() {
            Family::Suite | Family::Frost | Family::Ecdsa => {
                suite::Verifier::parse(scheme, digests, bytes)?.map(|key| Self::Suite(key.into()))
            }
            _ if digests => None,
            Family::Tdh2 => tdh2::Key::parse(bytes).map(|key| Self::Tdh2(key.into())),
            Family::Prf => prf::Key::parse(bytes).map(|key| Self::Prf(key.into())),
            Family::Bls => bls::Key::parse(bls::Use::Signature, bytes).map(|key| Self::Bls(key.into())),
            Family::BlsCoin => bls::Key::parse(bls::Use::Coin, bytes).map(|key| Self::Bls(key.into())),
            Family::BlsG2 => bls_g2::Key::parse(bytes).map(|key| Self::BlsG2(key.into())),
            Family::Hpke => hpke::Key::parse(bytes).map(Self::Hpke),
            Family::Hmac => bytes.is_empty().then_some(Self::Hmac),
        };
        key.ok_or_else(|| Error::invalid("public key", alloc::format!("these bytes are not a {scheme} key")))
    }
}
