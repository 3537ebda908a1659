//! One value for each curve on which set-up shares secrets.
//!
//! A deal holds commitments and shares on every curve, in the order of the fields here.
//! Code that handles them is generic over [`Curve`], and reaches all curves through the two macros here.
//! A new curve is therefore added to set-up in this file alone.

#[cfg(feature = "signing")]
use super::group::{Edwards, P256, Secp256k1};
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
    /// On Ed25519's curve.
    #[cfg(feature = "signing")]
    pub edwards: T::On<Edwards>,
    /// On secp256k1.
    #[cfg(feature = "signing")]
    pub secp256k1: T::On<Secp256k1>,
    /// On P-256.
    #[cfg(feature = "signing")]
    pub p256: T::On<P256>,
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
#[cfg(feature = "signing")]
listed!(Edwards, edwards);
#[cfg(feature = "signing")]
listed!(Secp256k1, secp256k1);
#[cfg(feature = "signing")]
listed!(P256, p256);

/// Builds a [`PerCurve`]. The expression is evaluated for each curve in order, with `C` naming that curve.
#[doc(hidden)]
#[macro_export]
macro_rules! per_curve {
    (|$curve:ident| $value:expr) => {
        $crate::with_signing_curves!(
            |$curve| $value,
            ristretto255: pedersen::Ristretto255,
            bls12381: pedersen::Bls12381,
            bls12381_g1: pedersen::Bls12381G1,
        )
    };
    (@fields |$curve:ident| $value:expr, $($field:ident: $module:ident::$name:ident,)+) => {
        $crate::internal::math::per_curve::PerCurve {
            $($field: {
                type $curve = $crate::internal::math::$module::$name;
                $value
            },)+
        }
    };
}

/// Adds the optional curves to a list of fields. A `cfg` inside [`per_curve!`] would ask about its caller's features.
#[cfg(feature = "signing")]
#[doc(hidden)]
#[macro_export]
macro_rules! with_signing_curves {
    ($($list:tt)+) => {
        $crate::per_curve!(@fields $($list)+ edwards: group::Edwards, secp256k1: group::Secp256k1, p256: group::P256,)
    };
}

#[cfg(not(feature = "signing"))]
#[doc(hidden)]
#[macro_export]
macro_rules! with_signing_curves {
    ($($list:tt)+) => {
        $crate::per_curve!(@fields $($list)+)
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
