//! A share of a key. Its one use is to multiply bases that have passed their public check.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use quorate_common::KeySpec;
use quorate_common::internal::base::parallel;
use quorate_common::internal::base::wire::Writer;
use quorate_common::internal::committee::share::{Header, Layout};
use quorate_common::internal::math::group::{Field, Group};
use quorate_common::internal::schemes::input::Input;
use quorate_common::internal::schemes::{Bases, SharePoint, Threshold};
use zeroize::Zeroizing;

/// A key share, whatever its group.
pub trait SharedKey: Send + Sync {
    /// The points and the proof of a share of `input`. Writes the public check's outcome to `reply`.
    fn share(&self, header: &Header, input: &Input, reply: &mut Writer) -> Vec<u8>;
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
        proves: Layout::of(spec).proof != 0,
    }))
}

impl<K: Threshold> SharedKey for KeyShare<K> {
    fn share(&self, header: &Header, input: &Input, reply: &mut Writer) -> Vec<u8> {
        let bases = Bases::new(&*self.public, input);
        bases.write(reply);
        let points = parallel::map(&bases.points, |&base| (base * *self.secret).write());
        let mut content: Vec<u8> = points.iter().flat_map(|point| point.as_ref()).copied().collect();
        if self.proves && !content.is_empty() {
            content.extend(K::Point::prove(header, &self.secret, &self.verification_key, &bases, &content));
        }
        content
    }
}
