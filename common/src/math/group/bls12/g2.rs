//! Work on public points of the curve that G2 lies in, all of it in `blst`.

use alloc::vec::Vec;

use blst::*;

use super::{Field, Fr, G2, output};

pub(super) fn sum(scalars: &[Fr], points: &[G2]) -> G2 {
    let (scalars, points) = G2::terms(scalars, points);
    G2::bucket_sum(&points, &scalars.iter().flat_map(Fr::encode).collect::<Vec<_>>(), 255)
}

impl G2 {
    /// Whether this point of the curve lies in the prime-order subgroup.
    pub fn in_subgroup(&self) -> bool {
        // SAFETY: the point is a live reference.
        unsafe { blst_p2_in_g2(&self.0) }
    }

    /// Both coordinates. Shares travel so, which spares each receiver a square root.
    pub fn to_uncompressed(&self) -> [u8; 192] {
        let mut out = [0; 192];
        // SAFETY: `out` has the length of an uncompressed point.
        unsafe { blst_p2_serialize(out.as_mut_ptr(), &self.0) };
        out
    }

    /// Reads a point of the curve other than the identity. It may lie outside the subgroup.
    pub fn from_uncompressed(bytes: &[u8]) -> Option<Self> {
        // The top three bits would mark a compressed point or the identity.
        let bytes = <&[u8; 192]>::try_from(bytes).ok().filter(|bytes| bytes[0] & 0xe0 == 0)?;
        let mut affine = blst_p2_affine::default();
        // SAFETY: `bytes` has the length of an uncompressed point.
        let status = unsafe { blst_p2_deserialize(&mut affine, bytes.as_ptr()) };
        let point = Self(output!(blst_p2_from_affine(&affine)));
        (status == BLST_ERROR::BLST_SUCCESS && !point.is_identity()).then_some(point)
    }
}
