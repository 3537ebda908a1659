//! Hashing to G1: the suite `BLS12381G1_XMD:SHA-256_SSWU_RO_` of RFC 9380, whose sections are cited here.
//!
//! Constants are multiplied by `R`.

use alloc::vec::Vec;
use core::array::from_fn;

use blst::{blst_fp, blst_p1};

use super::constants::{Limbs, Z};
use super::ffi;
use super::fp::Fp;
use super::point::Point;
use super::points::{Law, Points};
use crate::math::lanes::cpu::{Cpu, Ifma, Vector};

/// The curve `y² = x³ + A·x + B` that the map lands on (section 8.8.1).
const A: Limbs = [
    0xef04ef21a1d3d,
    0xbbb7dd060d393,
    0xff807c891fa32,
    0x4fa226001e542,
    0x7bb9118160f3,
    0x1b290faa81f81,
    0x9d3a96a7ea346,
    0xf49b,
];
const B: Limbs = [
    0x3b73bc2a9d2a5,
    0x15a68b00ba2c3,
    0x9cc6f3e45ccb6,
    0x954434d7b95ae,
    0xabe57e8ae707a,
    0x9f7da2e4af85,
    0xb2d5637f0c3a9,
    0x13315,
];
/// A square root of -11.
const ROOT: Limbs = [
    0xb25c369c73944,
    0xb664abeed21be,
    0x5828e15c64ff6,
    0x8d08801a58aa3,
    0x653f03a219d26,
    0x8ea42c6ccb7b7,
    0xfe127773da07a,
    0x84b4,
];
/// The monic polynomial `h` of the isogeny's kernel, from `x⁴` down. Appendix E.2 lists `h²` as `x_den`.
const KERNEL: [Limbs; 5] = [
    [
        0x27e1dcb09965c,
        0x193c6610dc82c,
        0xe0ce0293e3eda,
        0x5b01efe25916e,
        0xb2e85a6afcc41,
        0x9b1f1bcbef0cc,
        0x1a8bfa177dbc0,
        0x761,
    ],
    [
        0x75e91ba2933fc,
        0x6ae05a940b125,
        0xe1ed8f0bc658b,
        0x97c31a80b90da,
        0xfed1cd4c11925,
        0x23be746fe0a42,
        0x7cce3325d1391,
        0x129e6,
    ],
    [
        0x7ab8ac2e48540,
        0xee15fdda213ac,
        0xdb0c6c5f90204,
        0x6394e830bd63c,
        0x42093d3c198f1,
        0x9a74366be8eee,
        0xfc7927aff8b2,
        0x55f1,
    ],
    [
        0x7c28ca5c5b897,
        0x41372923eb29b,
        0x332c3593fd26e,
        0xa0865d06cc834,
        0x3c99b167af951,
        0x6986851d89f13,
        0x1f33781ab9cf5,
        0xe8b3,
    ],
    [
        0xc1cf913befc70,
        0x7f966c5b7501c,
        0xd7b972c7cd304,
        0x455e1c436b58f,
        0x53e45c65650b4,
        0xaf99401e1e5f4,
        0xa430e1f6a5389,
        0xc915,
    ],
];
/// The monic polynomial `n`, from `x¹⁰` down. Appendix E.2 lists `n/121` as `x_num`.
const NUMERATOR: [Limbs; 11] = [
    [
        0x4fc3b96132cb8,
        0x3278cc21b9058,
        0xc19c0527c7db4,
        0xb603dfc4b22dd,
        0x65d0b4d5f9882,
        0x363e3797de199,
        0x3517f42efb781,
        0xec2,
    ],
    [
        0xb3b6f5a6ed662,
        0x290632722ad3e,
        0xe0b2c5145a218,
        0x13cd78474c9fb,
        0x8c395906997d8,
        0xdeda597b492f7,
        0x9d97b9ba25061,
        0xbd28,
    ],
    [
        0x390636bdc38e4,
        0xa7717b58376a6,
        0xb4f22b7c03309,
        0xf34bce7ca0bb4,
        0xc90d7e4c4a450,
        0xd5a81e572486c,
        0x3e58b243c56f8,
        0xfdad,
    ],
    [
        0xb3b5bd799f8c8,
        0x578ddc34e1fd,
        0xb863f295fe855,
        0xf96600022d127,
        0x7cabcbfebed66,
        0x80253a659897e,
        0x9e3c39dc816ce,
        0x5797,
    ],
    [
        0x661c06073fa44,
        0xe6cf69d3b4a2a,
        0x7a0debbab3cd0,
        0x27e7789e07d75,
        0x8c8218ca8d3a5,
        0xb86c88bf95238,
        0x1b23298132e18,
        0xdbc7,
    ],
    [
        0x7018100e49f48,
        0x47d1aa6b167fe,
        0xfe861fea60877,
        0xea8453ffdd377,
        0x401180903f3a4,
        0xe35c3a385a2ca,
        0xaadad38bde5e0,
        0x4b08,
    ],
    [
        0x3f2923d610045,
        0x878b3e7dadda5,
        0xccb2362607ae8,
        0x951a06607368,
        0x4a8be24256549,
        0xf5d037e019af7,
        0x60842d2e1c32a,
        0x6703,
    ],
    [
        0xb29d2b216070f,
        0x8b421520e401b,
        0x31bbf5acfbea3,
        0x565e5a849228a,
        0xf21aea6cd013f,
        0xd06bf3a7bd12e,
        0xf5bb20488d2fb,
        0x196c3,
    ],
    [
        0x101b7f5900cca,
        0x5d4168ce00331,
        0xc6b1b38e5e152,
        0x885398f9c51e6,
        0x5c23b8f0a245,
        0x5cfab0b7a1c25,
        0x42c442e0926cc,
        0x77ab,
    ],
    [
        0x680d0ffe16b4b,
        0x28250a461b1c0,
        0xe05fdc9e571a5,
        0x8d744bcd02696,
        0x7c60ce1b70fda,
        0x4c401955de5f2,
        0xc5facd8fd040d,
        0xf578,
    ],
    [
        0xa1c615af83b7f,
        0x28fb6ee6f9d69,
        0xf804baebce71d,
        0x11e9ed0eaea73,
        0x53638e12515,
        0x52efe3d003ae5,
        0xd42da6864567b,
        0xd2e3,
    ],
];

/// The simplified Shallue-van de Woestijne-Ulas map (section 6.6.2), with `Z = 11`. It gives `x` and `y`.
fn simplified_map<V: Vector>(u: &Fp<V>) -> [Fp<V>; 2] {
    let cpu = u.cpu();
    kernel!(cpu, {
        let (a, b) = (Fp::splat(cpu, &A), Fp::splat(cpu, &B));
        // The first candidate is `x₁ = above/below`, and the curve's right side there is `right/below³`.
        let t = u.square().times(11).carry();
        let d = (t.square() + t).carry();
        let above = &b * &(d + Fp::one(cpu)).carry();
        let below = (-(&a * &d)).blend(d.zeros(), a.times(11)).lift(5);
        let below_squared = below.square();
        let inner = (above.square() + &a * &below_squared).carry();
        let right = Fp::two_products([&above, &inner], [&(&b * &below), &below_squared]);

        // One power gives the root and the inverse. No point has order two, so `radicand` is not zero, and
        // `power²·radicand` is 1 if it is a square and -1 if not.
        let radicand = &right * &below;
        let power = radicand.inverse_root();
        let signed_inverse = &power.square() * &right;
        let is_square = (&signed_inverse * &below - Fp::one(cpu)).lift(1).zeros();
        let inverse = (-signed_inverse).lift(5).blend(is_square, signed_inverse);
        let (x, y) = (&above * &inverse, &(&power * &right) * &inverse);

        // Otherwise `y²` is minus the right side, which at `x₂ = t·x₁` is `t³` times as much.
        let other_y = &(&y * &t) * &(u * &Fp::splat(cpu, &ROOT));
        let (x, y) = ((&x * &t).blend(is_square, x), other_y.blend(is_square, y));
        [x, y.blend(y.odd() ^ u.odd(), (-y).lift(5))]
    })
}

/// A monic polynomial and its derivative at `x`, by Horner's rule. They are at most `6p` and `11p`.
fn with_derivative<V: Vector>(coefficients: &[Limbs], x: &Fp<V>) -> [Fp<V>; 2] {
    kernel!(x.cpu(), {
        let (mut value, mut slope) = (Fp::one(x.cpu()), Fp::zero(x.cpu()));
        for coefficient in coefficients {
            slope = (&slope * x + value).carry();
            value = (&value * x + Fp::splat(x.cpu(), coefficient)).carry();
        }
        [value, slope]
    })
}

/// The isogeny of degree 11 (section 6.6.3), in the form of Vélu, "Isogénies entre courbes elliptiques":
/// with `f = n/h²`, it is `(f(x)/11², y·f'(x)/11³)`. Where `h` is zero, this gives the identity.
fn isogeny<V: Vector>([x, y]: &[Fp<V>; 2]) -> Points<V> {
    let ([n, n_slope], [h, h_slope]) = (with_derivative(&NUMERATOR, x), with_derivative(&KERNEL, x));
    kernel!(x.cpu(), {
        let slope = Fp::two_products([&n_slope, &h], [&n, &h_slope.times(-2).lift(22)]);
        Points { x: &n * &h.times(11).carry(), y: y * &slope, z: &h.square() * &h.times(1331).carry() }
    })
}

/// The point of G1 for each pair of field elements (section 3). A multiple by `1 - z` clears the cofactor.
pub(super) fn map_to_group<V: Vector>(cpu: V::Cpu, pairs: &[[blst_fp; 2]]) -> Vec<blst_p1> {
    let map = |elements: &[blst_fp; 8]| isogeny(&simplified_map(&Fp::<V>::from_blst(cpu, elements)));
    let points = pairs.chunks(8).flat_map(|pairs| {
        if let [pair] = pairs {
            let both = map(&from_fn(|lane| pair[lane % 2]));
            return [Point::pick(&both, 0).add(&Point::pick(&both, 1)).times(Z + 1).to_blst(); 8]
                .into_iter()
                .take(1);
        }
        let [first, second] = [0, 1].map(|which| map(&from_fn(|lane| pairs[lane % pairs.len()][which])));
        first.add(&second).times(Z + 1).to_blst().into_iter().take(pairs.len())
    });
    points.collect()
}

/// Hashes each message under the tag `domain`.
pub fn hash<C: Ifma>(cpu: C, domain: &[u8], messages: &[&[u8]]) -> Vec<blst_p1> {
    let pairs: Vec<_> = messages.iter().map(|message| ffi::hash_to_field(domain, message)).collect();
    map_to_group::<C::Vector>(cpu, &pairs)
}
