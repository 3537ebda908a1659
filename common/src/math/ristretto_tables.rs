//! Tables of multiples, for points of ristretto255 that are multiplied again and again.

use alloc::boxed::Box;
use alloc::vec::Vec;

use curve25519_dalek::ristretto::{RistrettoBasepointTable, VartimeRistrettoPrecomputation};
use curve25519_dalek::traits::VartimePrecomputedMultiscalarMul;

use super::group::{Group, Ristretto, Scalar};

/// One point, ready for secret scalars.
pub struct FixedBase(Box<RistrettoBasepointTable>);

impl FixedBase {
    /// Builds the table.
    pub fn new(point: &Ristretto) -> Self {
        Self(RistrettoBasepointTable::create(point).into())
    }

    /// The point times `scalar`, in constant time.
    pub fn times(&self, scalar: &Scalar) -> Ristretto {
        &*self.0 * scalar
    }
}

/// Two points that are terms of many public sums.
pub struct FixedPair {
    points: [Ristretto; 2],
    tables: VartimeRistrettoPrecomputation,
}

impl FixedPair {
    /// From this many other terms on, sorting them into buckets beats the tables, which cannot be used with it.
    const BUCKETS_FROM: usize = 192;

    /// Builds the tables.
    pub fn new(points: [Ristretto; 2]) -> Self {
        Self { tables: VartimeRistrettoPrecomputation::new(points), points }
    }

    /// The two points times `fixed`, plus `Σ scalars[i]·points[i]`. The lists must be equally long.
    pub fn vartime_sum(
        &self,
        fixed: [Scalar; 2],
        mut scalars: Vec<Scalar>,
        mut points: Vec<Ristretto>,
    ) -> Ristretto {
        if points.len() < Self::BUCKETS_FROM {
            return self.tables.vartime_mixed_multiscalar_mul(fixed, scalars, points);
        }
        scalars.extend(fixed);
        points.extend(self.points);
        Ristretto::vartime_sum(&scalars, &points)
    }
}
