//! X25519 (RFC 7748, section 5).

use curve25519_dalek::MontgomeryPoint;
use curve25519_dalek::constants::X25519_LOW_ORDER_POINTS;
use zeroize::Zeroizing;

/// Such a point gives the same shared secret with every key. Points compare as field elements, so
/// this catches their non-canonical encodings too.
pub fn has_low_order(point: &[u8; 32]) -> bool {
    X25519_LOW_ORDER_POINTS.contains(&MontgomeryPoint(*point))
}

/// `X25519(secret, 9)`.
pub fn public_key(secret: &[u8; 32]) -> [u8; 32] {
    MontgomeryPoint::mul_base_clamped(*secret).0
}

/// `X25519(secret, point)`. A point of the curve is multiplied in Edwards form, for which there is vector
/// code; one of the twist has no such form. Which it is depends on `point` alone, and so is public.
pub fn shared(secret: &[u8; 32], point: &[u8; 32]) -> Zeroizing<[u8; 32]> {
    let point = MontgomeryPoint(*point);
    let product = Zeroizing::new(match point.to_edwards(0) {
        Some(point) => Zeroizing::new(point.mul_clamped(*secret)).to_montgomery(),
        None => point.mul_clamped(*secret),
    });
    Zeroizing::new(product.0)
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use curve25519_dalek::EdwardsPoint;
    use curve25519_dalek::constants::EIGHT_TORSION;

    use super::*;
    use crate::math::transcript::Transcript;

    #[test]
    fn the_edwards_form_agrees_with_the_ladder_on_any_bytes() {
        let mut stream = Transcript::new("test").stream();
        let mixed =
            EIGHT_TORSION.map(|small| (EdwardsPoint::mul_base(&stream.scalar()) + small).to_montgomery());
        // Half of these lie on the twist, and half have the top bit set. The last is not reduced.
        let any: Vec<_> = (0..64).map(|_| *stream.array()).chain([[0xff; 32]]).map(MontgomeryPoint).collect();
        for point in mixed.into_iter().chain(any) {
            let secret = stream.array();
            assert_eq!(*shared(&secret, &point.0), point.mul_clamped(*secret).0);
        }
    }
}
