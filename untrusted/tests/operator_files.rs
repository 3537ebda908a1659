//! Roster and identity files, as a program reads them.
#![allow(clippy::indexing_slicing, clippy::unwrap_used)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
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
        (PEM.to_owned() + &" ".repeat(IdentityFile::LIMIT), "bytes in an identity"),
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
    for (log_n, r, p) in [(22, 8, 1), (18, 8, 64), (4, 8, 60_000), (4, 65, 1), (0, 8, 1)] {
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

#[test]
fn an_identity_that_states_another_public_key_is_refused() {
    use ed25519_dalek::pkcs8::{EncodePrivateKey, KeypairBytes, PublicKeyBytes};

    let opens = |stated: u8| {
        let public_key = Some(PublicKeyBytes(Identity::from_seed(&[stated; 32]).public_key()));
        let pem =
            KeypairBytes { secret_key: [1; 32], public_key }.to_pkcs8_pem(pkcs8::LineEnding::LF).unwrap();
        IdentityFile::parse(pem.as_bytes(), None).is_ok()
    };
    assert!(opens(1) && !opens(2));
}

/// Anyone can make a directory there, and so could plant marks or remove them.
#[test]
fn a_record_in_var_tmp_is_neither_read_nor_written_if_it_is_open_to_others() {
    let identity = Identity::generate().unwrap().with_record("/var/tmp");
    let name = format!("{}.used", hex::encode(identity.public_key()));
    let place = tempfile::Builder::new().prefix(&name).rand_bytes(0).tempdir_in("/var/tmp").unwrap();
    let roster = roster_of(&identity);
    fs::write(place.path().join(hex::encode(roster.id())), "").unwrap();
    for (mode, is_trusted) in [(0o700, true), (0o750, false)] {
        fs::set_permissions(place.path(), fs::Permissions::from_mode(mode)).unwrap();
        assert_eq!(identity.check_record().is_ok(), is_trusted);
        let session = Session::setup(&roster, &identity, &Backend::software());
        assert_eq!(matches!(session, Err(SetupError::AlreadyRun { .. })), is_trusted);
    }
}

const ROSTER: &str = r#"name = "one"
faults = 0
start = 2027-01-04T09:00:00Z
round = "2s"
attestation.kind = "software"

[[member]]
id = 1
address = "node.example:7001"
operator = "19bf44096984cdfe8541bac167dc3b96c85086aa30b6b6cb0c5c38ad703166e1"

[[key]]
name = "leader"
scheme = "standard-coin"
"#;

#[track_caller]
fn assert_roster_refused(text: &str, cause: &str) {
    let error = RosterFile::parse(text.as_bytes(), std::path::Path::new(".")).unwrap_err();
    assert!(error.to_string().contains(cause), "{error}");
}

#[test]
fn a_secret_file_that_is_given_as_a_roster_is_not_quoted() {
    for secret in [PEM, "QRsl and then keys", "QRrf and then a seed"] {
        assert_roster_refused(secret, "holds secret keys");
    }
}

#[test]
fn an_address_that_names_no_one_machine_and_port_is_refused() {
    let with = |address: &str| ROSTER.replace("node.example:7001", address);
    let long = format!("{}:7001", "a".repeat(254));
    for address in [long.as_str(), "a b:7001", "10.0.0.256:7001", "127.0.0.1:0", "node.example:0"] {
        assert_roster_refused(&with(address), "is not HOST:PORT");
    }
    for address in ["224.0.0.1:7001", "255.255.255.255:7001"] {
        assert_roster_refused(&with(address), "no one machine's address");
    }
}

#[test]
fn a_roster_field_that_is_doubtful_missing_or_overruled_is_refused() {
    let dcap = |fields: &[&str]| {
        fields.iter().fold("\"dcap\"".to_owned(), |text, field| format!("{text}\nattestation.{field}"))
    };
    let (image, many) =
        (format!("measurements = [\"{PUBLIC_KEY}\"]"), format!("collateral = {:?}", ["{}"; 65]));
    for (from, to, cause) in [
        ("one", "caf\u{fffd}".to_owned(), "is not UTF-8"),
        ("19bf", "19bg".into(), "`g` is not a hex digit"),
        ("2s", "00:00:02".into(), "with its unit"),
        ("\"software\"", dcap(&["collateral = '{}'"]), "no `measurements`"),
        ("\"software\"", dcap(&[&image]), "no `collateral`"),
        ("\"software\"", dcap(&[&image, &many]), "more than 64 files"),
    ] {
        assert_roster_refused(&ROSTER.replacen(from, &to, 1), cause);
    }
    let both = ROSTER.replace("id = 1", "id = 1\nstake = 5\nweight = 1");
    assert_roster_refused(&format!("total_weight = 1\n{both}"), "cannot stand beside `total_weight`");
}
