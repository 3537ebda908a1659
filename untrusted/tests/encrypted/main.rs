//! Keys that were encrypted under a passphrase open in every later release.
//!
//! `keys.sealed` holds the state of the golden member 1. It was encrypted as docs/formats.md says, with the
//! reference Argon2 and PyCryptodome, so it also holds that page and our code against each other.
#![allow(clippy::unwrap_used)]

use std::fs;

use quorate::{Backend, Coin, Error, Member, Passphrase, Purpose, RefusalKind, Toss};

const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/0.1.0/epoch-1/1");
const SAMPLE: &[u8] = include_bytes!("keys.sealed");

#[test]
fn the_sample_gives_the_same_shares_and_a_wrong_passphrase_changes_nothing() {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("keys.sealed");
    fs::copy(format!("{GOLDEN}/committee.json"), directory.path().join("committee.json")).unwrap();
    fs::write(&file, SAMPLE).unwrap();
    let with =
        |line: &str| Backend::software_with_passphrase(Passphrase::from_bytes(line.as_bytes()).unwrap());

    for backend in [with("golden pass phrase"), Backend::software()] {
        let Err(Error::File { cause, .. }) = Member::open(&directory, &backend) else { unreachable!() };
        assert!(matches!(*cause, Error::Enclave(refusal) if refusal.kind == RefusalKind::Sealed));
    }
    assert_eq!((fs::read(&file).unwrap(), fs::read_dir(&directory).unwrap().count()), (SAMPLE.into(), 2));

    let backend = with("g\u{f6}lden pass phrase\r\n");
    let [encrypted, plain] = [directory.path(), GOLDEN.as_ref()].map(|directory| {
        let member = Member::open(directory, &backend).unwrap();
        let coin = member.committee().keys().find(|key| key.scheme.purpose() == Purpose::Coin).unwrap();
        member.key::<Coin>(&coin.name).unwrap().request(Toss::new(b"", 1)).unwrap().share().unwrap()
    });
    assert_eq!(encrypted, plain);
}
