//! The lanes against `blst`: on the stand-in, and on the real instructions where the processor has them.
#![allow(unsafe_code)]

/// Makes a test of each function that takes an [`Ifma`] and a seeded stream.
macro_rules! on_each_back_end {
    ($(fn $name:ident<$cpu_type:ident>($cpu:ident, $stream:ident) $body:block)*) => {$(
        #[test]
        fn $name() {
            fn run<$cpu_type: Ifma>($cpu: $cpu_type, $stream: &mut Stream) $body
            let mut stream = Transcript::new(stringify!($name)).stream();
            run(StandIn, &mut stream);
            if let Some(cpu) = ifma() {
                run(cpu, &mut stream);
            }
        }
    )*};
}

mod curve;
mod fields;
pub mod oracle;

use crate::math::lanes::bls12::{self, ffi::output};
use crate::math::lanes::cpu::{Ifma, StandIn, ifma};
use crate::math::transcript::{Stream, Transcript};
