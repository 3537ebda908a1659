//! ristretto255: in vector lanes where the processor has them, and otherwise from `curve25519-dalek`.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;
use core::fmt;
use core::iter::Sum;
use core::ops::{Add, Mul, Neg, Sub};

use curve25519_dalek::constants::{RISTRETTO_BASEPOINT_COMPRESSED, RISTRETTO_BASEPOINT_POINT};
use curve25519_dalek::ristretto::{CompressedRistretto, RistrettoBasepointTable, RistrettoPoint};
pub use curve25519_dalek::scalar::Scalar;
use curve25519_dalek::traits::VartimeMultiscalarMul;
use zeroize::{Zeroize, Zeroizing};

use super::{Field, Group};
use crate::base::parallel;
use crate::math::lanes::curve25519::{Backend, Point, SecretComb, backend};
use crate::math::short_sum::{BosCoster, Step, multiple};
use crate::math::transcript::Transcript;

/// The encoding of the standard generator.
pub const RISTRETTO_GENERATOR: [u8; 32] = RISTRETTO_BASEPOINT_COMPRESSED.0;

impl Field for Scalar {
    fn from_u128(value: u128) -> Self {
        value.into()
    }

    fn from_wide(bytes: &[u8; 64]) -> Self {
        Self::from_bytes_mod_order_wide(bytes)
    }

    fn decode(bytes: &[u8; 32]) -> Option<Self> {
        Self::from_canonical_bytes(*bytes).into()
    }

    fn encode(&self) -> [u8; 32] {
        self.to_bytes()
    }

    fn inverse(&self) -> Self {
        self.invert()
    }
}

/// An element of ristretto255. Comparing and encoding take constant time.
#[derive(Clone, Copy)]
pub struct Ristretto(Form);

/// `curve25519-dalek` hides its coordinates, so the lanes have a form of their own.
///
/// A program only ever makes the form of its processor's back end. Tests change back ends, and an element
/// of the other form is then converted through its encoding.
#[derive(Clone, Copy)]
enum Form {
    Lanes(&'static dyn Backend, Point),
    Dalek(RistrettoPoint),
}

impl Ristretto {
    fn in_lanes(lanes: &'static dyn Backend) -> impl Fn(Point) -> Self {
        move |point| Self(Form::Lanes(lanes, point))
    }

    fn in_dalek(point: RistrettoPoint) -> Self {
        Self(Form::Dalek(point))
    }

    fn for_lanes(&self, lanes: &dyn Backend) -> Point {
        match &self.0 {
            Form::Lanes(_, point) => *point,
            Form::Dalek(_) => {
                lanes.decode_ristretto(&[self.to_bytes()]).pop().flatten().unwrap_or(Point::IDENTITY)
            }
        }
    }

    fn all_for_lanes(points: &[Self], lanes: &dyn Backend) -> Vec<Point> {
        points.iter().map(|point| point.for_lanes(lanes)).collect()
    }

    fn for_dalek(&self) -> RistrettoPoint {
        match &self.0 {
            Form::Lanes(..) => CompressedRistretto(self.to_bytes()).decompress().unwrap_or_default(),
            Form::Dalek(point) => *point,
        }
    }

    /// The standard generator times `scalar`, in constant time.
    pub fn mul_base(scalar: &Scalar) -> Self {
        Self(match backend() {
            Some(lanes) => Form::Lanes(lanes, lanes.multiply_base(scalar)),
            None => Form::Dalek(RistrettoPoint::mul_base(scalar)),
        })
    }

    /// The element that each 64 uniform bytes give (RFC 9496, section 4.3.4).
    pub fn derive_each(uniform: &[[u8; 64]]) -> Vec<Self> {
        match backend() {
            Some(lanes) => lanes.derive_ristretto(uniform).into_iter().map(Self::in_lanes(lanes)).collect(),
            None => uniform.iter().map(RistrettoPoint::from_uniform_bytes).map(Self::in_dalek).collect(),
        }
    }

    /// Reads each canonical encoding, the identity's among them.
    pub fn decode_each_or_identity(encodings: &[[u8; 32]]) -> Vec<Option<Self>> {
        parallel::map_runs(encodings, parallel::LANES_RUN, |run| match backend() {
            Some(lanes) => lanes
                .decode_ristretto(run)
                .into_iter()
                .map(|point| point.map(Self::in_lanes(lanes)))
                .collect(),
            None => {
                run.iter().map(|bytes| CompressedRistretto(*bytes).decompress().map(Self::in_dalek)).collect()
            }
        })
    }

    /// [`Group::from_bytes`] of each encoding.
    pub fn decode_each(encodings: &[[u8; 32]]) -> Vec<Option<Self>> {
        let mut points = Self::decode_each_or_identity(encodings);
        // All zeros is the identity's only encoding.
        points
            .iter_mut()
            .zip(encodings)
            .filter(|(_, bytes)| **bytes == [0; 32])
            .for_each(|(point, _)| *point = None);
        points
    }

    /// [`Group::to_bytes`] of each point. Both may be secret, and no copy is left behind.
    pub fn encode_each(points: &[Self]) -> Vec<[u8; 32]> {
        let Some(lanes) = backend() else { return points.iter().map(Self::to_bytes).collect() };
        let mut encodings = vec![[0; 32]; points.len()];
        lanes.encode_ristretto(&Zeroizing::new(Self::all_for_lanes(points, lanes)), &mut encodings);
        encodings
    }

    /// Each point times `secret`, in constant time.
    pub fn multiply_each(points: &[Self], secret: &Scalar) -> Vec<Self> {
        let Some(lanes) = backend() else { return points.iter().map(|&point| point * secret).collect() };
        let mut products = Zeroizing::new(Self::all_for_lanes(points, lanes));
        lanes.multiply_each(&mut products, secret);
        products.iter().copied().map(Self::in_lanes(lanes)).collect()
    }
}

impl Group for Ristretto {
    type Scalar = Scalar;
    type Bytes = [u8; 32];
    const LEN: usize = 32;

    fn identity() -> Self {
        Self(backend().map_or_else(
            || Form::Dalek(RistrettoPoint::default()),
            |lanes| Form::Lanes(lanes, Point::IDENTITY),
        ))
    }

    fn generator() -> Self {
        Self(
            backend().map_or(Form::Dalek(RISTRETTO_BASEPOINT_POINT), |lanes| Form::Lanes(lanes, Point::BASE)),
        )
    }

    fn mul_base(scalar: &Scalar) -> Self {
        Self::mul_base(scalar)
    }

    fn hash(domain: &[u8], message: &[u8]) -> Self {
        Self::derive_each(&[Transcript::new("ristretto").bytes(domain).bytes(message).wide()])
            .pop()
            .unwrap_or_default()
    }

    fn double(&self) -> Self {
        *self + *self
    }

    fn to_bytes(&self) -> [u8; 32] {
        match &self.0 {
            Form::Lanes(lanes, point) => {
                let mut encoding = [0; 32];
                lanes.encode_ristretto(core::slice::from_ref(point), core::slice::from_mut(&mut encoding));
                encoding
            }
            Form::Dalek(point) => point.compress().to_bytes(),
        }
    }

    fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Self::decode_each(&[bytes.try_into().ok()?]).pop()?
    }

    fn from_bytes_all(bytes: &[u8]) -> Option<Vec<Self>> {
        let (encodings, []) = bytes.as_chunks() else { return None };
        Self::decode_each(encodings).into_iter().collect()
    }

    fn vartime_sum(scalars: &[Scalar], points: &[Self]) -> Self {
        let terms = scalars.len().min(points.len());
        let (scalars, points) = (scalars.split_at(terms).0, points.split_at(terms).0);
        Self(match backend() {
            Some(lanes) => {
                Form::Lanes(lanes, lanes.vartime_sum(scalars, &Self::all_for_lanes(points, lanes)))
            }
            None => Form::Dalek(RistrettoPoint::vartime_multiscalar_mul(
                scalars,
                points.iter().map(Self::for_dalek),
            )),
        })
    }

    /// The lanes' sum is as short as its scalars. The library's would double 256 times and table every point.
    fn vartime_short_sum(factors: &[u128], points: &[Self]) -> Self {
        if backend().is_some() {
            return Self::vartime_sum(
                &factors.iter().map(|&factor| factor.into()).collect::<Vec<_>>(),
                points,
            );
        }
        let terms = factors.len().min(points.len());
        let mut points: Vec<_> =
            points.iter().take(terms).map(Self::for_dalek).chain([Default::default()]).collect();
        for Step { to, from, times } in BosCoster::new(factors.split_at(terms).0) {
            let term = points
                .get(from)
                .map(|&point| multiple(point, times, |sum| *sum += *sum, |sum| *sum += point));
            points.get_mut(to).into_iter().zip(term).for_each(|(sum, term)| *sum += term);
        }
        Self::in_dalek(points.pop().unwrap_or_default())
    }

    fn vartime_short_sums(factors: &[u128], scale: Option<Scalar>, lists: &[Vec<Self>]) -> Vec<Self> {
        match backend() {
            // A lane for each sum pays once a few lanes are full.
            Some(lanes) if lists.len() > 2 => {
                let lists: Vec<_> = lists.iter().map(|points| Self::all_for_lanes(points, lanes)).collect();
                lanes
                    .vartime_short_sums(factors, scale.as_ref(), &lists)
                    .into_iter()
                    .map(Self::in_lanes(lanes))
                    .collect()
            }
            _ => super::short_sums_in_turn(factors, scale, lists),
        }
    }
}

impl Add for Ristretto {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(match &self.0 {
            Form::Lanes(lanes, point) => Form::Lanes(*lanes, lanes.add(point, &other.for_lanes(*lanes))),
            Form::Dalek(point) => Form::Dalek(point + other.for_dalek()),
        })
    }
}

impl Neg for Ristretto {
    type Output = Self;

    fn neg(self) -> Self {
        Self(match &self.0 {
            Form::Lanes(lanes, point) => Form::Lanes(*lanes, point.negated()),
            Form::Dalek(point) => Form::Dalek(-point),
        })
    }
}

impl Sub for Ristretto {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul<Scalar> for Ristretto {
    type Output = Self;

    fn mul(self, scalar: Scalar) -> Self {
        self.mul(&scalar)
    }
}

impl Mul<&Scalar> for Ristretto {
    type Output = Self;

    fn mul(mut self, scalar: &Scalar) -> Self {
        match &mut self.0 {
            Form::Lanes(lanes, point) => lanes.multiply_each(core::slice::from_mut(point), scalar),
            Form::Dalek(point) => *point *= scalar,
        }
        self
    }
}

impl Sum for Ristretto {
    fn sum<I: Iterator<Item = Self>>(points: I) -> Self {
        points.reduce(Add::add).unwrap_or_default()
    }
}

impl PartialEq for Ristretto {
    fn eq(&self, other: &Self) -> bool {
        match &self.0 {
            Form::Lanes(lanes, point) => point.equals_in_ristretto(&other.for_lanes(*lanes)),
            Form::Dalek(point) => *point == other.for_dalek(),
        }
    }
}

impl Eq for Ristretto {}

impl Default for Ristretto {
    fn default() -> Self {
        Self::identity()
    }
}

impl fmt::Debug for Ristretto {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ristretto({})", hex::encode(self.to_bytes()))
    }
}

impl Zeroize for Ristretto {
    fn zeroize(&mut self) {
        match &mut self.0 {
            Form::Lanes(_, point) => point.zeroize(),
            Form::Dalek(point) => point.zeroize(),
        }
    }
}

/// A point's table of multiples, for secret scalars.
pub struct FixedBase(Table);

enum Table {
    Lanes(&'static dyn Backend, SecretComb),
    Dalek(Box<RistrettoBasepointTable>),
}

impl FixedBase {
    /// Builds the table.
    pub fn new(point: &Ristretto) -> Self {
        Self(match &point.0 {
            Form::Lanes(lanes, point) => Table::Lanes(*lanes, lanes.secret_comb(point)),
            Form::Dalek(point) => Table::Dalek(RistrettoBasepointTable::create(point).into()),
        })
    }

    /// The point times `scalar`, in constant time.
    pub fn times(&self, scalar: &Scalar) -> Ristretto {
        Ristretto(match &self.0 {
            Table::Lanes(lanes, table) => Form::Lanes(*lanes, lanes.multiply_fixed(table, scalar)),
            Table::Dalek(table) => Form::Dalek(&**table * scalar),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::lanes::curve25519::with_every_backend;

    /// The encoded results of each operation. `foreign` was made by another back end.
    fn every_operation(foreign: Ristretto) -> Vec<[u8; 32]> {
        let mut stream = Transcript::new("test").stream();
        let (a, b, factors) = (stream.scalar(), stream.scalar(), [3, 0, 1 << 70, 77]);
        let mut points = Ristretto::derive_each(&[*stream.array(), *stream.array(), *stream.array()]);
        points.extend([foreign, Ristretto::identity(), Ristretto::generator(), Ristretto::hash(b"a", b"b")]);
        points.extend(Ristretto::multiply_each(&points, &a));
        points.extend([
            points[0] - foreign,
            foreign + points[1].double(),
            -points[2] * b,
            points.iter().copied().sum(),
        ]);
        points.extend([Ristretto::mul_base(&a), FixedBase::new(&points[0]).times(&b)]);
        points.extend([
            Ristretto::vartime_sum(&[a, b, -a, b], &points),
            Ristretto::vartime_short_sum(&factors, &points),
        ]);
        let lists: Vec<_> = points.windows(4).map(<[_]>::to_vec).collect();
        points.extend(
            [None, Some(b)]
                .into_iter()
                .flat_map(|scale| Ristretto::vartime_short_sums(&factors, scale, &lists)),
        );

        let encodings = Ristretto::encode_each(&points);
        let decoded = Ristretto::decode_each(&encodings);
        assert!(
            points
                .iter()
                .zip(decoded)
                .all(|(point, decoded)| decoded
                    == Some(*point).filter(|point| *point != Ristretto::identity()))
        );
        assert_eq!(Ristretto::from_bytes_all(encodings[..4].as_flattened()).unwrap(), points[..4]);
        assert_eq!(Ristretto::from_bytes_all(encodings[..5].as_flattened()), None);
        assert_eq!(Ristretto::from_bytes_all(&encodings.as_flattened()[..33]), None);
        encodings
    }

    #[test]
    fn every_back_end_gives_the_same_bytes() {
        let mut foreign = Vec::new();
        with_every_backend(|| foreign.push(Ristretto::hash(b"test", b"")));
        let expected = every_operation(foreign[0]);
        foreign.rotate_left(1);
        with_every_backend(|| assert_eq!(every_operation(foreign.remove(0)), expected));
    }
}
