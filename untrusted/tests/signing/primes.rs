//! Primes for tests of CGGMP. `openssl prime -generate -safe -bits 1536` made them, and they are no secret.

/// The four of member 1 or 2.
pub fn of(member: u16) -> Vec<u8> {
    let own = include_str!("primes.txt").lines().skip(4 * usize::from(member - 1)).take(4);
    hex::decode(own.collect::<String>()).unwrap()
}

/// The same, as its enclave would seal them.
pub fn sealed(member: &quorate::Member) -> Vec<u8> {
    let (committee, id) = (member.committee().fingerprint(), member.id().get());
    let plain = [&b"QRpr\x01"[..], committee.as_bytes(), &id.to_be_bytes(), &of(id)].concat();
    quorate_edl::envelope::wrap(quorate::EnclaveKind::Software, &plain)
}
