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

/// What a key share makes of an input.
pub struct Multiplied {
    /// For each item, why it fails its public check.
    pub flaws: Vec<Option<Flaw>>,
    /// The encoded base of each item that passes.
    pub bases: Vec<u8>,
    /// The share's body without its tag: each base times the key share, then the proof if the key has one.
    pub content: Vec<u8>,
}

/// A key share, whatever its group.
pub trait SharedKey: Send + Sync {
    /// Share generation (SplitTEE, section 2.1), for the share with this encoded `header`.
    fn share(&self, header: &[u8], input: &Input) -> Multiplied;
}

struct KeyShare<K: Threshold> {
    public: Arc<K>,
    secret: Zeroizing<<K::Point as Group>::Scalar>,
    verification_key: Vec<u8>,
    proves: bool,
}

/// `None` unless `secret` is the logarithm of `verification_key`.
pub fn new<K: Threshold>(
    public: Arc<K>,
    spec: &KeySpec,
    verification_key: &[u8],
    secret: &[u8; 32],
) -> Option<Box<dyn SharedKey>> {
    let secret = Zeroizing::new(Field::decode(secret)?);
    if <K::Point as SharePoint>::Key::mul_base(&secret).to_bytes().as_ref() != verification_key {
        return None;
    }
    Some(Box::new(KeyShare {
        public,
        secret,
        verification_key: verification_key.into(),
        proves: spec.rules().share_check == ShareCheck::Proof,
    }))
}

impl<K: Threshold> SharedKey for KeyShare<K> {
    fn share(&self, header: &[u8], input: &Input) -> Multiplied {
        let bases = Bases::new(&*self.public, input);
        let mut content = K::Point::write_products(&bases.points, &self.secret);
        if self.proves && !content.is_empty() {
            content.extend(K::Point::prove(header, &self.secret, &self.verification_key, &bases, &content));
        }
        Multiplied { flaws: bases.flaws, bases: bases.bytes, content }
    }
}
