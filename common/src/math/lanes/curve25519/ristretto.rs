//! ristretto255's encoding and its map from uniform bytes (RFC 9496, section 4.3), in constant time.
//!
//! Each function takes from one to `GROUP·LANES` items, whose square roots run together.

use super::Point;
use super::edwards::{Layout, Points};
use super::field::{D, Field, GROUP, MAX_LANES, ONE, SQRT_M1, Single, Words, sqrt_ratios, to_bytes};
use super::field::{load_bytes, to_words};
use crate::math::lanes::cpu::Cpu;

/// `1/√(a - d)`.
const INVSQRT_A_MINUS_D: Words =
    [0x99c8fdaa805d40ea, 0x9d2f16175a4172be, 0x16c27b91fe01d840, 0x786c8905cfaffca2];
/// `√(ad - 1)`.
const SQRT_AD_MINUS_ONE: Words =
    [0x7e97f6a0497b2e1b, 0xaf9d8e0c1b7854bd, 0x0f3cfcc931f5d1fd, 0x376931bf2b8348ac];
/// `1 - d²`.
const ONE_MINUS_D_SQ: Words =
    [0xe27c09c1945fc176, 0x2c81a138cd5e350f, 0x9994abddbe70dfe4, 0x029072a8b2b3e0d7];
/// `(d - 1)²`.
const D_MINUS_ONE_SQ: Words =
    [0x31ad5aaa44ed4d20, 0xd29e4a2cb01e1999, 0x4cdcd32f529b4eeb, 0x5968b37af66c2241];

/// Section 4.3.1. Encodings are public, so it may branch on whether one is valid.
pub fn decode<F: Field>(cpu: F::Cpu, encodings: &[[u8; 32]], points: &mut [Option<Point>]) {
    kernel!(cpu, {
        let one = F::splat(cpu, &ONE);
        let (mut parts, mut ratios) = ([[one; 4]; GROUP], [(one, one); GROUP]);
        for (i, encodings) in encodings.chunks(F::LANES).enumerate() {
            let s: F = load_bytes(cpu, encodings);
            let ss = s.square();
            let (u1, u2) = (one.sub(&ss).settle(), one.add(&ss).settle());
            let u2_squared = u2.square();
            let v = F::splat(cpu, &D).mul(&u1.square()).neg().sub(&u2_squared).carry();
            (parts[i], ratios[i].1) = ([s, u1, u2, v], v.mul(&u2_squared));
        }
        let roots = sqrt_ratios(&ratios[..encodings.len().div_ceil(F::LANES)]);
        for (i, (encodings, points)) in
            encodings.chunks(F::LANES).zip(points.chunks_mut(F::LANES)).enumerate()
        {
            let ([s, u1, u2, v], (is_square, root)) = (&parts[i], &roots[i]);
            let den_x = root.mul(u2);
            let (x, y) = (s.add(s).settle().mul(&den_x).abs(), u1.mul(&root.mul(&den_x).mul(v)));
            let (reduced, mut decoded) = (s.store(), [Point::IDENTITY; MAX_LANES]);
            Points { x, y, z: one, t: x.mul(&y) }.store(&mut decoded);
            for (lane, (encoding, point)) in encodings.iter().zip(points).enumerate() {
                let [_, y, _, t] = decoded[lane].0;
                let canonical = reduced[lane] == to_words(encoding) && encoding[0] & 1 == 0;
                let valid = canonical && is_square >> lane & 1 == 1 && t[0] & 1 == 0 && y != [0; 4];
                *point = valid.then_some(decoded[lane]);
            }
        }
    });
}

/// Section 4.3.2.
pub fn encode<F: Field>(cpu: F::Cpu, points: &[Point], encodings: &mut [[u8; 32]]) {
    kernel!(cpu, {
        let one = F::splat(cpu, &ONE);
        let (mut parts, mut ratios) = ([[one; 2]; GROUP], [(one, one); GROUP]);
        for (i, points) in points.chunks(F::LANES).enumerate() {
            let Points { x, y, z, .. } = Points::<F>::load(cpu, points);
            let (u1, u2) = (z.add(&y).settle().mul(&z.sub(&y).settle()), x.mul(&y));
            (parts[i], ratios[i].1) = ([u1, u2], u1.mul(&u2.square()));
        }
        let roots = sqrt_ratios(&ratios[..points.len().div_ceil(F::LANES)]);
        for (i, (points, encodings)) in
            points.chunks(F::LANES).zip(encodings.chunks_mut(F::LANES)).enumerate()
        {
            let (Points { x, y, z, t }, [u1, u2]) = (Points::<F>::load(cpu, points), &parts[i]);
            let (den1, den2) = (roots[i].1.mul(u1), roots[i].1.mul(u2));
            let z_inverse = den1.mul(&den2).mul(&t);
            let (rotate, sqrt_m1) = (t.mul(&z_inverse).is_odd(), F::splat(cpu, &SQRT_M1));
            let (x, y) = (x.blend(rotate, &y.mul(&sqrt_m1)), y.blend(rotate, &x.mul(&sqrt_m1)));
            let den_inverse = den2.blend(rotate, &den1.mul(&F::splat(cpu, &INVSQRT_A_MINUS_D)));
            let y = y.negate_if(x.mul(&z_inverse).is_odd());
            let s = den_inverse.mul(&z.sub(&y).settle()).abs().store();
            encodings.iter_mut().zip(&s).for_each(|(encoding, s)| *encoding = to_bytes(s));
        }
    });
}

/// `MAP` of section 4.3.4.
pub fn map<F: Field>(cpu: F::Cpu, halves: &[[u8; 32]], points: &mut [Point]) {
    kernel!(cpu, {
        let (one, d) = (F::splat(cpu, &ONE), F::splat(cpu, &D));
        let (mut parts, mut ratios) = ([[one; 2]; GROUP], [(one, one); GROUP]);
        for (i, halves) in halves.chunks(F::LANES).enumerate() {
            let t: F = load_bytes(cpu, halves);
            let r = F::splat(cpu, &SQRT_M1).mul(&t.square());
            let u = r.add(&one).settle().mul(&F::splat(cpu, &ONE_MINUS_D_SQ));
            let v = one.neg().sub(&r.mul(&d)).carry().mul(&r.add(&d).settle());
            (parts[i], ratios[i]) = ([t, r], (u, v));
        }
        let roots = sqrt_ratios(&ratios[..halves.len().div_ceil(F::LANES)]);
        for (i, points) in points.chunks_mut(F::LANES).enumerate() {
            let ([t, r], v, (is_square, root)) = (&parts[i], &ratios[i].1, &roots[i]);
            let s = root.mul(t).abs().negate_if(u8::MAX).blend(*is_square, root);
            let c = r.blend(*is_square, &one.neg().settle());
            let n = c.mul(&r.sub(&one).settle()).mul(&F::splat(cpu, &D_MINUS_ONE_SQ)).sub(v).settle();
            let (w0, w1) = (s.add(&s).settle().mul(v), n.mul(&F::splat(cpu, &SQRT_AD_MINUS_ONE)));
            let ss = s.square();
            let (w2, w3) = (one.sub(&ss).settle(), one.add(&ss).settle());
            Points { x: w0.mul(&w3), y: w2.mul(&w1), z: w1.mul(&w3), t: w0.mul(&w2) }.store(points);
        }
    });
}

/// Section 4.3.3.
pub fn equal(a: &Point, b: &Point) -> bool {
    let [x1, y1, x2, y2] = [&a.0[0], &a.0[1], &b.0[0], &b.0[1]].map(Single::new);
    (x1.mul(&y2).sub(&y1.mul(&x2)).is_zero() | y1.mul(&y2).sub(&x1.mul(&x2)).is_zero()) == 1
}
