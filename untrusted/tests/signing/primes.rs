//! Primes for tests of CGGMP. `openssl prime -generate -safe -bits 1536` made them, and they are no secret.

use quorate::{EnclaveKind, Member};

/// Those of member 1 or 2.
pub fn sealed(member: &Member) -> Vec<u8> {
    let own = include_str!("primes.txt").lines().skip(4 * usize::from(member.id().get() - 1)).take(4);
    let (committee, primes) =
        (member.committee().fingerprint(), hex::decode(own.collect::<String>()).unwrap());
    let plain = [&b"QRpr\x01"[..], committee.as_bytes(), &member.id().get().to_be_bytes(), &primes].concat();
    quorate_edl::envelope::wrap(EnclaveKind::Software, &plain)
}
