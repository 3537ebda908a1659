//! The trusted side of Quorate.
#![no_std]
