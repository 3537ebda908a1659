use super::*;
use crate::{Backend, KeySpec, Quorum, Scheme, setup};

fn passphrase(content: &str) -> Passphrase {
    Passphrase::from_bytes(content.as_bytes()).unwrap()
}

/// One that writes with the lowest costs that a file may state.
fn cheap(content: &str) -> Passphrase {
    let made = passphrase(content);
    let costs = [&[0, 1, 1, 1], &[7; 16][..]].concat();
    made.keys().own = Stretch::read(&mut FORMAT.reader(&[b"QRpw\x01", &costs[..]].concat()).unwrap()).ok();
    made
}

#[test]
fn the_passphrase_is_the_first_line_however_the_file_was_saved() {
    for content in ["a b ", "a b \n", "a b \r\n", "\u{feff}a b \r\n", "a b \nsecond line\n", "a b \n\n"] {
        assert_eq!(*passphrase(content).0.line, b"a b ", "{content:?}");
    }
    assert_eq!(*Passphrase::from_bytes(b"caf\xe9\r\n").unwrap().0.line, b"caf\xe9");
    assert_eq!(
        format!("{:?}", Backend::software_with_passphrase(passphrase("hunter2"))).find("hunter"),
        None
    );
}

#[test]
fn a_file_with_no_clear_first_line_is_refused_by_name() {
    let problem = |content: &[u8]| Passphrase::from_bytes(content).unwrap_err().to_string();
    for empty in ["", "\n", "\r\n", "\u{feff}", "\nsecret\n"] {
        assert!(problem(empty.as_bytes()).contains("first line is empty"), "{empty:?}");
    }
    assert!(problem(b"\xff\xfea\0\r\0\n\0").contains("UTF-16"));
    assert!(problem(b"7\n\x93\xc1\x05\xfa").contains("not text"));
    assert!(problem(&[b'a'; MAX_FILE + 1]).contains("limit"));

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("passphrase");
    assert!(matches!(Passphrase::from_file(&file), Err(Error::NotFound { .. })));
    std::fs::write(&file, "\n").unwrap();
    assert!(Passphrase::from_file(&file).unwrap_err().to_string().starts_with(file.to_str().unwrap()));
    std::fs::write(&file, "secret\n").unwrap();
    assert_eq!(*Passphrase::from_file(&file).unwrap().0.line, b"secret");
}

#[test]
fn a_file_opens_only_unchanged_with_its_passphrase_and_for_its_purpose() {
    let right = cheap("right");
    let file = right.encrypt("keys", b"secret").unwrap();
    assert_eq!(*passphrase("right").decrypt("keys", &file).unwrap(), b"secret");
    assert_ne!(file, right.encrypt("keys", b"secret").unwrap(), "a nonce was used twice");

    let kind =
        |passphrase: &Passphrase, purpose, file: &[u8]| passphrase.decrypt(purpose, file).unwrap_err().kind;
    assert_eq!(kind(&passphrase("wrong"), "keys", &file), RefusalKind::Sealed);
    assert_eq!(kind(&right, "identity", &file), RefusalKind::Sealed);
    for at in 0..file.len() {
        let mut changed = file.clone();
        changed[at] ^= 2;
        assert_eq!(kind(&right, "keys", &changed), RefusalKind::Sealed);
        assert_eq!(kind(&right, "keys", &file[..at]), RefusalKind::Sealed);
    }
    assert_eq!(right.keys().derived.len(), REMEMBERED);
}

#[test]
fn costs_past_the_limits_are_refused_before_any_work() {
    let mut file = cheap("a").encrypt("keys", b"secret").unwrap();
    for costs in [[1, 1, 1, 1], [0, 1, 11, 1], [0, 1, 1, 17], [0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0]] {
        file[Format::LEN..][..4].copy_from_slice(&costs);
        let reader = passphrase("a");
        assert!(reader.decrypt("keys", &file).unwrap_err().detail.contains("the limits are"), "{costs:?}");
        assert!(reader.keys().derived.is_empty());
    }
}

#[test]
fn a_cheap_file_does_not_lower_the_costs_of_the_next_one() {
    let operator = passphrase("a");
    operator.decrypt("keys", &cheap("a").encrypt("keys", b"old").unwrap()).unwrap();
    assert_eq!(operator.encrypt("keys", b"new").unwrap()[Format::LEN..][..4], [0, 64, 3, 4]);
}

#[test]
fn a_committee_is_encrypted_with_one_derivation_and_opens_only_with_its_passphrase() {
    let right = cheap("right");
    let backend = Backend::software_with_passphrase(right.clone());
    let keys = [KeySpec::new("votes", Scheme::SplitSignature, Quorum::new(2).unwrap())];
    let made = setup::local(3, 1, &keys, &backend).unwrap();
    assert_eq!(made.open(&backend).unwrap().len(), 3);
    assert_eq!(right.keys().derived.len(), 1);

    let fingerprint = made.committee.fingerprint();
    for member in &made.members {
        assert!(member.sealed.is_encrypted());
        assert!(!member.sealed.windows(32).any(|window| window == fingerprint.as_bytes()));
    }
    let refusal = |backend| match made.open(&backend) {
        Err(Error::Enclave(refusal)) if refusal.kind == RefusalKind::Sealed => refusal.detail,
        other => panic!("{other:?}"),
    };
    assert!(refusal(Backend::software()).contains("no passphrase was given"));
    assert!(refusal(Backend::software_with_passphrase(passphrase("wrong"))).contains("passphrase is wrong"));

    let plain = setup::local(3, 1, &keys, &Backend::software()).unwrap();
    assert!(!plain.members[0].sealed.is_encrypted());
    assert_eq!(plain.open(&backend).unwrap().len(), 3);
}
