//! Roster and identity files, as a program reads them.
#![allow(clippy::indexing_slicing, clippy::unwrap_used)]

use std::fs;
use std::time::{Duration, SystemTime};

use pkcs8::pkcs5::{pbes2, scrypt};
use quorate::setup::{
    Draft, Identity, IdentityFile, Policy, Roster, RosterFile, RosterMember, Session, SetupError,
};
use quorate::{Backend, Committee, KeySpec, MemberId, Passphrase, Quorum, Scheme};

/// RFC 8410's example key (section 10.3), laid out as the first release wrote its identities.
const PEM: &str = "-----BEGIN PRIVATE KEY-----
MC4CAQAwBQYDK2VwBCIEINTuctv5E1hK1bbY8fdp+K06/nwoy/HU++CXqI9EdVhC
-----END PRIVATE KEY-----
";
const PUBLIC_KEY: &str = "19bf44096984cdfe8541bac167dc3b96c85086aa30b6b6cb0c5c38ad703166e1";

fn roster_of(identity: &Identity) -> Roster {
    let start = SystemTime::now().try_into().unwrap();
    let mut draft = Draft::new("one", 0, start, Duration::from_secs(1), Policy::Software);
    draft.members.push(RosterMember::new(MemberId::new(1).unwrap(), identity.public_key()));
    draft.keys.push(KeySpec::new("k", Scheme::StandardCoin, Quorum::new(1).unwrap()));
    Roster::new(draft).unwrap()
}

#[test]
fn an_identity_opens_however_it_was_saved_and_is_written_as_before() {
    let utf16 = format!("\u{feff}{PEM}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    let texts = [
        PEM.replace('\n', "\r\n"),
        PEM.replace('\n', "\r"),
        PEM.replace('\n', "\n\n"),
        format!("\u{feff}{}", PEM.trim_end()),
        format!("my key:\n```\n  {}```\nregards\n", PEM.replace('\n', " \n  ")),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let identity = IdentityFile::parse(&bytes, None).unwrap().open(None).unwrap();
        assert_eq!(hex::encode(identity.public_key()), PUBLIC_KEY);
        assert_eq!(*identity.to_pem(None).unwrap(), PEM);
    }
    for (text, cause) in [
        (PEM.replace('\n', " "), "line ends are lost"),
        (PEM.replace("PRIVATE", "OPENSSH PRIVATE"), "OpenSSH"),
        (PEM.replace("PRIVATE", "PUBLIC"), "a public key"),
        (PEM.replace("K2Vw", "K2Vu"), "not an Ed25519 key"),
        (PEM[..60].into(), "cut short"),
    ] {
        let error = IdentityFile::parse(text.as_bytes(), None).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("MC4C"), "{error}");
    }
}

#[test]
fn an_identity_from_a_file_records_a_roster_before_it_signs_and_heeds_the_record() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("operator.pem");
    fs::write(&path, Identity::generate().unwrap().to_pem(None).unwrap()).unwrap();
    let identity = Identity::read(&path, None).unwrap();
    let mark = |roster: &Roster| root.path().join("operator.pem.used").join(hex::encode(roster.id()));

    let roster = roster_of(&identity);
    let mut session = Session::setup(&roster, &identity, &Backend::software()).unwrap();
    assert!(!mark(&roster).exists());
    session.poll().unwrap();
    assert!(mark(&roster).exists());

    // Another process makes the mark: first while this one's session waits, then before it is made.
    let roster = roster_of(&identity);
    let mut session = Session::setup(&roster, &identity, &Backend::software()).unwrap();
    fs::write(mark(&roster), "").unwrap();
    assert!(matches!(session.poll(), Err(SetupError::AlreadyRun { record: Some(_), .. })));
    let roster = roster_of(&identity);
    fs::write(mark(&roster), "").unwrap();
    assert!(matches!(
        Session::setup(&roster, &identity, &Backend::software()),
        Err(SetupError::AlreadyRun { .. })
    ));
}

#[test]
fn nothing_is_signed_if_the_record_cannot_be_written() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let identity = Identity::generate().unwrap().with_record(file.path());
    assert!(identity.check_record().is_err());
    let mut session = Session::setup(&roster_of(&identity), &identity, &Backend::software()).unwrap();
    assert!(matches!(session.poll(), Err(SetupError::System(_))));
}

#[test]
fn an_identity_file_cannot_ask_for_unbounded_work() {
    for (log_n, r, p) in [(22, 8, 1), (18, 8, 64), (4, 8, 60_000)] {
        let cost = scrypt::Params::new(log_n, r, p).unwrap();
        let info = pkcs8::EncryptedPrivateKeyInfoRef {
            encryption_algorithm: pbes2::Parameters::generate_scrypt_aes256cbc(cost, &[0; 16], [0; 16])
                .unwrap()
                .into(),
            encrypted_data: pkcs8::der::asn1::OctetStringRef::new(&[0; 64]).unwrap(),
        };
        let pem = pkcs8::der::EncodePem::to_pem(&info, pkcs8::LineEnding::LF).unwrap();
        let file = IdentityFile::parse(pem.as_bytes(), None).unwrap();
        let error = file.open(Some(&Passphrase::from_bytes(b"x").unwrap())).unwrap_err();
        assert!(error.to_string().contains("too much memory or time"), "{error}");
    }
}

#[test]
fn the_first_releases_roster_keeps_its_id_and_is_not_run_as_it_stands() {
    let release = std::path::Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/golden/0.1.0"));
    let committee = Committee::from_json(&fs::read(release.join("epoch-1/committee.json")).unwrap()).unwrap();
    let error = RosterFile::read(release.join("roster.toml")).unwrap_err();
    assert!(error.line.is_some() && error.to_string().contains("\"proved\""), "{error}");

    let text = fs::read_to_string(release.join("roster.toml")).unwrap();
    let (before, after) = text.split_once("scheme = \"split-coin\"\n").unwrap();
    let text = format!("{before}scheme = \"split-coin\"\n{}", after.replacen("direct", "none", 1));
    assert!(RosterFile::parse(text.as_bytes(), release).unwrap_err().problem.contains("exposed_keys"));
    let file = RosterFile::parse(format!("exposed_keys = true\n{text}").as_bytes(), release).unwrap();
    assert_eq!(file.roster.id(), committee.roster_id());
}
