//! One value for each curve on which set-up shares secrets.
//!
//! A deal holds commitments and shares on every curve, in the order of the fields here.
//! Code that handles them is generic over [`Curve`], and reaches all curves through the two macros here.
//! A new curve is therefore added to set-up in this file alone.

use super::pedersen::{Bls12381, Bls12381G1, Curve, Ristretto255};

/// Names a type that depends on the curve, such as a list of its points.
pub trait Contents {
    /// That type on the curve `C`.
    type On<C: Curve>;
}

/// A value on each curve.
pub struct PerCurve<T: Contents> {
    /// On ristretto255.
    pub ristretto255: T::On<Ristretto255>,
    /// On BLS12-381.
    pub bls12381: T::On<Bls12381>,
    /// On BLS12-381, with keys in G1.
    pub bls12381_g1: T::On<Bls12381G1>,
}

impl<T: Contents> PerCurve<T> {
    /// The value on the curve `C`.
    pub fn on<C: Listed>(&self) -> &T::On<C> {
        C::part(self)
    }

    /// The value on the curve `C`, to change.
    pub fn on_mut<C: Listed>(&mut self) -> &mut T::On<C> {
        C::part_mut(self)
    }
}

/// A curve that has a place in a [`PerCurve`].
pub trait Listed: Curve + Sized {
    /// Its value there.
    fn part<T: Contents>(all: &PerCurve<T>) -> &T::On<Self>;
    /// Its value there, to change.
    fn part_mut<T: Contents>(all: &mut PerCurve<T>) -> &mut T::On<Self>;
}

macro_rules! listed {
    ($curve:ty, $field:ident) => {
        impl Listed for $curve {
            fn part<T: Contents>(all: &PerCurve<T>) -> &T::On<Self> {
                &all.$field
            }

            fn part_mut<T: Contents>(all: &mut PerCurve<T>) -> &mut T::On<Self> {
                &mut all.$field
            }
        }
    };
}

listed!(Ristretto255, ristretto255);
listed!(Bls12381, bls12381);
listed!(Bls12381G1, bls12381_g1);

/// Builds a [`PerCurve`]. The expression is evaluated for each curve in order, with `C` naming that curve.
#[doc(hidden)]
#[macro_export]
macro_rules! per_curve {
    (|$curve:ident| $value:expr) => {
        $crate::internal::math::per_curve::PerCurve {
            ristretto255: {
                type $curve = $crate::internal::math::pedersen::Ristretto255;
                $value
            },
            bls12381: {
                type $curve = $crate::internal::math::pedersen::Bls12381;
                $value
            },
            bls12381_g1: {
                type $curve = $crate::internal::math::pedersen::Bls12381G1;
                $value
            },
        }
    };
}

/// Runs a statement for each curve in order, with `C` naming that curve.
#[doc(hidden)]
#[macro_export]
macro_rules! for_each_curve {
    (|$curve:ident| $statement:expr) => {
        let _: $crate::internal::math::per_curve::PerCurve<()> = $crate::per_curve!(|$curve| {
            $statement;
        });
    };
}

impl Contents for () {
    type On<C: Curve> = ();
}
