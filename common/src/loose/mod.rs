//! The public side of loose keys: ECDSA keys that a running committee makes on demand.
//!
//! A key's holders have Shamir shares at the points 1, 2, 3 and so on, by rising id, since `cggmp24` generates those.

/// Evaluates `$body` with `$group` as the group of these terms.
#[doc(hidden)]
#[macro_export]
macro_rules! on_loose_curve {
    ($terms:expr, |$group:ident| $body:expr) => {{
        use $crate::internal::math::{curve, group};
        if $terms.scheme.row().curve == Some(curve::CurveId::P256) {
            type $group = group::P256;
            $body
        } else {
            type $group = group::Secp256k1;
            $body
        }
    }};
}

mod deal;
mod record;
mod terms;

pub use deal::Deal;
pub use record::{Point, Record};
pub use terms::{KEY_NAME, Terms, offer_subject};
