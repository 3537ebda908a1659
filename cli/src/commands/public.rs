//! `pubkey` and `encrypt`: what anyone can do with the committee file.

use quorate::{Coin, Committee, Decrypt, KeySpec, Operation, PublicKey, Purpose, Sign, limits};
use sha3::{Digest, Keccak256};
use zeroize::Zeroizing;

use super::input;
use crate::args::{self, KeyFormat};
use crate::failure::{Failure, Result};
use crate::files::{Access, Output};
use crate::{load, ui};

pub fn pubkey(args: &args::Pubkey) -> Result {
    let committee = load::pinned_committee(&args.committee, &args.fingerprint)?;
    let key = load::key(&committee, &args.key)?;
    let Encodings { raw, pem, bytes, secp256k1 } = match &args.path {
        Some(path) => Encodings::from(&committee.key::<Sign>(&key.name)?.derive(path)?),
        None => Encodings::of(&committee, key)?,
    };
    if raw.is_empty() {
        return Err(Failure::usage(format_args!(
            "key {} is a {} key, which has no public key",
            key.name, key.scheme
        ))
        .hint("For coins that anyone can check, use standard-coin-bls or split-coin-bls."));
    }
    match (args.format, pem) {
        (KeyFormat::Hex, _) => ui::print(hex::encode(raw)),
        (KeyFormat::Quorate, _) => ui::print_bytes(&bytes),
        (KeyFormat::Ethereum, _) => ui::print(ethereum_address(key, secp256k1)?),
        (KeyFormat::Eip2537, _) => ui::print(eip2537(key, &raw)?),
        (KeyFormat::Pem, Some(pem)) => ui::print_bytes(pem.as_bytes()),
        (KeyFormat::Pem, None) => Err(Failure::usage(format_args!(
            "a {} key has no standard PEM form; use --format hex",
            key.scheme
        ))),
    }
}

fn ethereum_address(key: &KeySpec, point: Option<Vec<u8>>) -> Result<String> {
    let point = point.ok_or_else(|| {
        Failure::usage(format_args!(
            "key {} is a {} key, which has no Ethereum address",
            key.name, key.scheme
        ))
        .hint("Only common-signature-secp256k1 and standard-signature-secp256k1 keys have one.")
    })?;
    if !key.digests {
        ui::warn(format_args!(
            "key {} lacks `digests = true`, so it cannot sign a transaction that spends from this address",
            key.name
        ));
    }
    Ok(checksummed(Keccak256::digest(point).get(12..).unwrap_or_default()))
}

/// EIP-55: a letter is upper case if the same digit of the lower-case address's hash is 8 or more.
fn checksummed(address: &[u8]) -> String {
    let digits = hex::encode(address);
    let hash = hex::encode(Keccak256::digest(&digits));
    let case = |(digit, hashed): (char, char)| if hashed >= '8' { digit.to_ascii_uppercase() } else { digit };
    "0x".chars().chain(digits.chars().zip(hash.chars()).map(case)).collect()
}

/// EIP-2537 gives both coordinates and pads each number to 64 bytes. In G2 it puts the real part first.
fn eip2537(key: &KeySpec, raw: &[u8]) -> Result<String> {
    // No other scheme has keys of these two lengths.
    let point = match raw.len() {
        48 => blst::min_pk::PublicKey::uncompress(raw).ok().map(|point| point.serialize().to_vec()),
        96 => blst::min_sig::PublicKey::uncompress(raw).ok().map(|point| point.serialize().to_vec()),
        _ => None,
    };
    let point = point.ok_or_else(|| {
        Failure::usage(format_args!("key {} is a {} key, which has no EIP-2537 form", key.name, key.scheme))
            .hint("Only the keys of BLS signatures and BLS coins have one.")
    })?;
    let numbers = point.chunks(raw.len()).flat_map(|coordinate| coordinate.rchunks(48));
    Ok(numbers.fold("0x".into(), |text, number| format!("{text}{:0>128}", hex::encode(number))))
}

/// A public key of any purpose.
pub struct Encodings {
    pub raw: Vec<u8>,
    pem: Option<String>,
    bytes: Vec<u8>,
    /// The coordinates of an ECDSA key on that curve.
    secp256k1: Option<Vec<u8>>,
}

impl<O: Operation> From<&PublicKey<O>> for Encodings {
    fn from(key: &PublicKey<O>) -> Self {
        let (raw, pem) = (key.raw().into(), key.to_pem().ok());
        Self { raw, pem, bytes: key.to_bytes(), secp256k1: key.secp256k1_coordinates() }
    }
}

impl Encodings {
    pub fn of(committee: &Committee, key: &KeySpec) -> Result<Self> {
        fn typed<O: Operation>(committee: &Committee, name: &str) -> Result<Encodings> {
            Ok(committee.key::<O>(name)?.public().into())
        }
        match key.scheme.purpose() {
            Purpose::Sign => typed::<Sign>(committee, &key.name),
            Purpose::Coin => typed::<Coin>(committee, &key.name),
            _ => typed::<Decrypt>(committee, &key.name),
        }
    }
}

pub fn encrypt(args: &args::Encrypt) -> Result {
    let out = Output::new(&args.out)?;
    let committee = load::pinned_committee(&args.committee, &args.fingerprint)?;
    let key = committee.key::<Decrypt>(&load::key(&committee, &args.key)?.name)?;
    let label = args.label.bytes()?;
    let plaintext = Zeroizing::new(input::bytes(&args.input, "a plaintext", limits::INPUT)?);
    out.write(&key.public().encrypt(label, &plaintext)?, Access::Public)
}

#[cfg(test)]
mod tests {
    #[test]
    fn addresses_have_the_case_that_eip_55_gives_them() {
        for address in
            ["0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed", "0xD1220A0cf47c7B9Be7A2E6BA89F429762e7b9aDb"]
        {
            assert_eq!(super::checksummed(&crate::text::from_hex(address).unwrap()), address);
        }
    }
}
