//! A share of a key. Its one use is to multiply bases that have passed their public check.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use quorate_common::internal::math::group::{Field, Group};
use quorate_common::internal::schemes::input::Input;
use quorate_common::internal::schemes::table::ShareCheck;
use quorate_common::internal::schemes::{Bases, SharePoint, Threshold};
use quorate_common::{Flaw, KeySpec};
use zeroize::Zeroizing;

use crate::state::Secret;

const ROOM_FOR_PROOF_AND_TAG: usize = 96 + 64;

/// What a key share makes of an input.
pub struct Multiplied {
    /// For each item, why it fails its public check.
    pub flaws: Vec<Option<Flaw>>,
    /// The encoded base of each item that passes.
    pub bases: Vec<u8>,
    /// The share's body without its tag: each base times each unit's share, then the proof if the key has one.
    pub content: Vec<u8>,
}

/// A key share, whatever its group.
pub trait SharedKey: Send + Sync {
    /// Share generation (SplitTEE, section 2.1), for the share with this encoded `header`.
    fn share(&self, header: &[u8], input: &Input) -> Multiplied;
}

struct KeyShare<K: Threshold> {
    public: Arc<K>,
    /// One for each of the member's units.
    secrets: Zeroizing<Vec<<K::Point as Group>::Scalar>>,
    verification_keys: Vec<u8>,
    proves: bool,
}

/// Decodes `secrets`. `None` unless they are the logarithms of `verification_keys`, which lie back to back.
pub fn decode<G: Group>(verification_keys: &[u8], secrets: &[Secret]) -> Option<Zeroizing<Vec<G::Scalar>>> {
    // A vector that grew would leave copies behind.
    let mut scalars = Zeroizing::new(Vec::with_capacity(secrets.len()));
    for secret in secrets {
        scalars.push(Field::decode(secret)?);
    }
    let keys: Vec<_> = scalars.iter().map(|scalar| G::mul_base(scalar).to_bytes()).collect();
    keys.iter().map(AsRef::as_ref).eq(verification_keys.chunks(G::LEN)).then_some(scalars)
}

/// `None` unless `secrets` are the logarithms of `verification_keys`.
pub fn new<K: Threshold>(
    public: Arc<K>,
    spec: &KeySpec,
    verification_keys: &[u8],
    secrets: &[Secret],
) -> Option<Box<dyn SharedKey>> {
    Some(Box::new(KeyShare {
        public,
        secrets: decode::<<K::Point as SharePoint>::Key>(verification_keys, secrets)?,
        verification_keys: verification_keys.into(),
        proves: spec.rules().share_check == ShareCheck::Proof,
    }))
}

impl<K: Threshold> SharedKey for KeyShare<K> {
    fn share(&self, header: &[u8], input: &Input) -> Multiplied {
        let bases = Bases::new(&*self.public, input);
        let mut content = Vec::with_capacity(self.secrets.len() * bases.bytes.len() + ROOM_FOR_PROOF_AND_TAG);
        for secret in self.secrets.iter() {
            content.extend(K::Point::write_products(&bases.points, secret));
        }
        if self.proves && !content.is_empty() {
            content.extend(K::Point::prove(header, &self.secrets, &self.verification_keys, &bases, &content));
        }
        Multiplied { flaws: bases.flaws, bases: bases.bytes, content }
    }
}
