//! Which points lie in G1, and which encodings stand for one.

use alloc::vec::Vec;
use core::array::from_fn;

use blst::blst_p1;

use super::ffi;
use super::fp::Fp;
use super::point::Point;
use super::points::{Law, Points};
use crate::math::lanes::cpu::{Ifma, Vector};

/// Bit `i` says whether lane `i` lies in G1, for the first `count` lanes.
fn members<V: Vector>(points: &Points<V>, count: usize) -> u8 {
    // A vector of eight takes as long as three single points.
    if count > 2 {
        return points.in_subgroup();
    }
    let images = points.image();
    let is_member = |lane| Point::pick(points, lane).membership(&Point::pick(&images, lane)).is_identity();
    (0..count).map(|lane| u8::from(is_member(lane)) << lane).sum()
}

/// Whether each point of the curve lies in G1. The identity does.
pub fn in_subgroup<C: Ifma>(cpu: C, points: &[blst_p1]) -> Vec<bool> {
    let verdicts = points.chunks(8).flat_map(|points| {
        let mask = members(&Points::<C::Vector>::from_blst(cpu, points), points.len());
        (0..points.len()).map(move |lane| mask >> lane & 1 == 1)
    });
    verdicts.collect()
}

/// For each canonical compressed encoding of a point of G1 other than the identity, that point.
pub fn decompress<C: Ifma>(cpu: C, encodings: &[[u8; 48]]) -> Vec<Option<blst_p1>> {
    let points = encodings.chunks(8).flat_map(|encodings| {
        let abscissas = from_fn(|lane| encodings.get(lane).map(ffi::abscissa).unwrap_or_default());
        let x = Fp::<C::Vector>::from_blst(cpu, &abscissas);
        let (points, on_curve) = kernel!(cpu, {
            let one = Fp::one(cpu);
            let square = (&x.square() * &x + one.times(4)).carry();
            // `p` is 3 modulo 4, so if there is a root, it is the power `(p + 1)/4`.
            let y = &square.inverse_root() * &square;
            (Points { x, y, z: one }, (square - y.square()).lift(5).zeros())
        });
        let (valid, ordinates) = (on_curve & members(&points, encodings.len()), points.y.to_blst());
        encodings.iter().enumerate().map(move |(lane, bytes)| {
            ffi::with_encoding(abscissas[lane], ordinates[lane], bytes).filter(|_| valid >> lane & 1 == 1)
        })
    });
    points.collect()
}
