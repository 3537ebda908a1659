//! Shares in ristretto255. Each carries a proof that its points and its member's verification key have
//! the same logarithm (SplitTEE, section 2.1, case a).

use alloc::vec::Vec;

use super::{Bases, Claim, Points, SharePoint};
use crate::base::parallel;
use crate::math::dleq::{self, Proof, Statement};
use crate::math::group::{Group, Ristretto, Scalar};

impl SharePoint for Ristretto {
    type Key = Self;
    type Wire = [u8; 32];
    const WIDTH: usize = 32;
    const READS_IN_LANES: bool = true;

    fn write(&self) -> [u8; 32] {
        self.to_bytes()
    }

    fn read(bytes: &[u8]) -> Option<Self> {
        Self::from_bytes(bytes)
    }

    fn read_all(bytes: &[u8]) -> Option<Vec<Self>> {
        Self::from_bytes_all(bytes)
    }

    fn write_products(bases: &[Self], secret: &Scalar) -> Vec<u8> {
        let products = |run: &[Self]| Self::encode_each(&Self::multiply_each(run, secret));
        parallel::map_runs(bases, parallel::LANES_RUN, products).into_flattened()
    }

    fn is_sound(&self) -> bool {
        true
    }

    fn wrap(points: Vec<Self>) -> Points {
        Points::Ristretto(points.into())
    }

    fn unwrap(points: &Points) -> &[Self] {
        if let Points::Ristretto(points) = points { points } else { &[] }
    }

    fn prove(header: &[u8], secrets: &[Scalar], keys: &[u8], bases: &Bases<Self>, points: &[u8]) -> Vec<u8> {
        let statement = Statement::new(header, keys, &bases.bytes, points);
        statement.prove(&statement.fold_secrets(secrets), &bases.points)
    }

    fn verify(bases: &Bases<Self>, claims: &[Claim<'_, Self>]) -> bool {
        let proofs = claims.iter().map(|claim| Proof {
            statement: Statement::new(claim.header, claim.key_bytes, &bases.bytes, claim.point_bytes),
            keys: claim.keys,
            images: Self::unwrap(claim.points),
            bytes: claim.proof,
        });
        dleq::verify(&bases.points, &proofs.collect::<Vec<_>>())
    }
}
