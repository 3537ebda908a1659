//! The public side of Quorate.
#![no_std]
