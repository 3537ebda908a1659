//! X25519 (RFC 7748, section 5).

use alloc::vec::Vec;

use curve25519_dalek::MontgomeryPoint;
use curve25519_dalek::constants::X25519_LOW_ORDER_POINTS;
use zeroize::Zeroizing;

use crate::math::lanes::curve25519::backend;

/// Such a point gives the same shared secret with every key. X25519 ignores the top bit, and the list has
/// the encodings that are not reduced.
pub fn has_low_order(point: &[u8; 32]) -> bool {
    let mut point = *point;
    point[31] &= 0x7f;
    X25519_LOW_ORDER_POINTS.iter().any(|low| low.0 == point)
}

/// `X25519(secret, 9)`.
pub fn public_key(secret: &[u8; 32]) -> [u8; 32] {
    MontgomeryPoint::mul_base_clamped(*secret).0
}

/// `X25519(secret, point)` for each point.
pub fn shared_each(secret: &[u8; 32], points: &[[u8; 32]]) -> Zeroizing<Vec<[u8; 32]>> {
    let mut products = Zeroizing::new(points.to_vec());
    match backend() {
        Some(lanes) => lanes.x25519_each(&mut products, secret),
        None => products.iter_mut().for_each(|point| *point = *without_lanes(secret, point)),
    }
    products
}

/// A point of the curve is multiplied in Edwards form, which takes less work; one of the twist has no such
/// form. Which it is depends on `point` alone, and so is public.
fn without_lanes(secret: &[u8; 32], point: &[u8; 32]) -> Zeroizing<[u8; 32]> {
    let point = MontgomeryPoint(*point);
    let product = Zeroizing::new(match point.to_edwards(0) {
        Some(point) => Zeroizing::new(point.mul_clamped(*secret)).to_montgomery(),
        None => point.mul_clamped(*secret),
    });
    Zeroizing::new(product.0)
}

#[cfg(test)]
mod tests {
    use curve25519_dalek::EdwardsPoint;
    use curve25519_dalek::constants::EIGHT_TORSION;

    use super::*;
    use crate::math::transcript::Transcript;

    #[test]
    fn a_point_has_low_order_exactly_if_its_products_are_zero() {
        let near = |first, rest| core::array::from_fn(|i| if i == 0 { first } else { rest });
        let near_zero_and_p = (0..20).flat_map(|n| [near(n, 0), near(0xff - n, 0xff)]);
        for mut point in near_zero_and_p.chain(X25519_LOW_ORDER_POINTS.map(|low| low.0)) {
            for _ in 0..2 {
                point[31] ^= 0x80;
                assert_eq!(has_low_order(&point), *shared_each(&[7; 32], &[point]) == [[0; 32]], "{point:?}");
            }
        }
    }

    #[test]
    fn the_edwards_form_agrees_with_the_ladder_on_any_bytes() {
        let mut stream = Transcript::new("test").stream();
        let mixed =
            EIGHT_TORSION.map(|small| (EdwardsPoint::mul_base(&stream.scalar()) + small).to_montgomery());
        // Half of these lie on the twist, and half have the top bit set. The last is not reduced.
        let any: Vec<_> = (0..64).map(|_| *stream.array()).chain([[0xff; 32]]).map(MontgomeryPoint).collect();
        for point in mixed.into_iter().chain(any) {
            let secret = stream.array();
            assert_eq!(*without_lanes(&secret, &point.0), point.mul_clamped(*secret).0);
        }
    }
}
