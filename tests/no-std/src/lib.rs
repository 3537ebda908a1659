//! What a light client or a wallet does, with no `std`.
#![no_std]

extern crate alloc;

use alloc::vec::Vec;

use quorate_common::{Committee, Decrypt, PublicKey, Result, Sign};

/// Encrypts a transaction. `random` comes from the device's own generator.
pub fn encrypt(public_key: &[u8], random: &[u8; 32], transaction: &[u8]) -> Result<Vec<u8>> {
    PublicKey::<Decrypt>::from_bytes(public_key)?.encrypt_with(random, b"chain 7", transaction)
}

/// Checks a block's certificate.
pub fn verify(committee: &[u8], block: &[u8], signature: &[u8]) -> Result<()> {
    Committee::from_json(committee)?.key::<Sign>("votes")?.public().verify(block, signature)
}

/// This clashes with the handler of `std`, if any dependency brings that in.
#[cfg(panic = "abort")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
