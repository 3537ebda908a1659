//! Every reader of outside bytes. An input's first byte picks one.
//!
//! None may panic. What parses must have one encoding, and what verifies must be genuine.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use quorate::setup::Roster;
use quorate::testing::Dealer;
use quorate::{
    Backend, Ciphertext, Coin, Committee, Decrypt, EnclaveKind, Evidence, Member, Operation, Passphrase,
    PublicKey, SgxImage, Share, Sign, Toss,
};
use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::internal::committee::Body;
use quorate_edl::{Marker, envelope};
use quorate_fuzz::rig::{Case, DEALER, LABEL, endorse, settings};
use quorate_fuzz::{scripts, sow};

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| Case::all(&DEALER).collect());
/// One member with a key of every third setting: small enough to read whole for each input.
static SMALL: LazyLock<Dealer> = LazyLock::new(|| {
    Dealer::new(1, [1], 0, &settings(1).into_iter().step_by(3).collect::<Vec<_>>()).unwrap()
});

/// A reader, and valid inputs for it.
type Parser = (fn(&[u8]), fn() -> Vec<Vec<u8>>);

const PARSERS: [Parser; 13] = [
    (share, || CASES.iter().map(|case| case.share(0, &case.input(1)).to_bytes()).collect()),
    (evidence, || CASES.iter().filter(|case| case.has_forensics()).map(conviction).collect()),
    (committee, || vec![SMALL.committee().to_bytes()]),
    (committee_file, || vec![SMALL.committee().to_json().into()]),
    (signed_body, || vec![body_bytes(SMALL.committee().body())]),
    (public_key, || CASES.iter().filter(|case| !case.batch).map(public_key_bytes).collect()),
    (result, || {
        (0..).zip(&*CASES).filter(|(_, case)| !case.batch).map(|(n, case)| tagged_result(n, case)).collect()
    }),
    (sealed_file, || vec![sealed()]),
    (sealed_state, || vec![envelope::open(EnclaveKind::Software, &sealed()).unwrap().into()]),
    (roster, || [None, Some(SMALL.committee())].map(|old| scripts::roster(old).to_bytes()).into()),
    (|bytes| drop(SgxImage::from_bytes(bytes)), || vec![image()]),
    (passphrase_file, || vec!["\u{feff}pass phrase\r\nmore\n".into()]),
    (encrypted_state, || vec![[&b"QRpw\x01\0\x01\x01\x01"[..], &[7; 100]].concat()]),
];

fn share(bytes: &[u8]) {
    let Ok(share) = Share::from_bytes(bytes) else { return };
    assert_eq!(share.to_bytes(), bytes);
    for case in CASES.iter().filter(|case| case.index() == share.header().key) {
        let input = case.input(1);
        if case.request(4, &input).authenticate(&share).is_ok() {
            assert!(case.shares(&input).contains(&share), "a forgery passes");
        }
    }
}

fn conviction(case: &Case) -> Vec<u8> {
    let input = case.input(1);
    let mut shares = case.shares(&input);
    shares[0] = case.wrong(&shares[0]);
    case.collect(&input, &shares).done().bad_shares[0].evidence.as_ref().unwrap().to_bytes()
}

fn evidence(bytes: &[u8]) {
    let Ok(evidence) = Evidence::from_bytes(bytes) else { return };
    assert_eq!(evidence.to_bytes(), bytes);
    if let Ok(member) = evidence.verify(DEALER.committee()) {
        let broken = |case: &Case| case.wrong(&case.share(0, &case.input(1))) == *evidence.share();
        assert!(CASES.iter().filter(|case| case.index() == evidence.share().header().key).any(broken));
        assert_eq!(member, CASES[0].id(0));
    }
}

fn committee(bytes: &[u8]) {
    if let Ok(committee) = Committee::from_bytes(bytes) {
        assert_eq!((&committee, committee.to_bytes()), (SMALL.committee(), bytes.into()));
    }
}

fn committee_file(bytes: &[u8]) {
    match Committee::from_json(bytes) {
        Ok(committee) => assert_eq!(&committee, SMALL.committee()),
        Err(error) => assert!(!error.to_string().contains(char::is_control)),
    }
}

fn body_bytes(body: &Body) -> Vec<u8> {
    let mut out = Writer::default();
    body.write(&mut out);
    out.finish()
}

/// Anyone can sign a committee of their own, so what lies behind the signatures is hostile too.
fn signed_body(bytes: &[u8]) {
    fn settle<O: Operation>(committee: &Committee, name: &str, input: O::Input<'_>) {
        if let Ok(request) = committee.key::<O>(name).and_then(|key| key.request(input)) {
            let _ = request.collector().poll();
        }
    }
    let Ok(body) = Body::read(&mut Reader::new("body", bytes)) else { return };
    assert!(bytes.starts_with(&body_bytes(&body)));
    let (body, signatures) = endorse(body);
    let Ok(committee) = Committee::new(body, signatures) else { return };
    assert_eq!(Committee::from_json(committee.to_json().as_bytes()).as_ref(), Ok(&committee));
    for spec in committee.keys() {
        settle::<Decrypt>(&committee, &spec.name, Ciphertext::new(b"", b""));
        settle::<Sign>(&committee, &spec.name, b"");
        settle::<Coin>(&committee, &spec.name, Toss::new(b"", 0));
    }
}

fn public_key_bytes(case: &Case) -> Vec<u8> {
    let raw = &case.committee().body().keys[usize::from(case.index())].public;
    [&b"QRpk\x01"[..], &[case.spec.scheme.code(), 0], raw].concat()
}

fn public_key(bytes: &[u8]) {
    if let Ok(key) = PublicKey::<Decrypt>::from_bytes(bytes) {
        assert_eq!(key.to_bytes(), bytes);
        let ciphertext = key.encrypt_with(&[1; 32], LABEL, b"text").unwrap();
        assert_eq!(key.check(Ciphertext::new(LABEL, &ciphertext)), Ok(()));
    }
    if let Ok(key) = PublicKey::<Sign>::from_bytes(bytes) {
        assert_eq!(key.to_bytes(), bytes);
        assert!(key.verify(b"", &[0; 64]).is_err());
    }
    if let Ok(key) = PublicKey::<Coin>::from_bytes(bytes) {
        assert_eq!(key.to_bytes(), bytes);
    }
}

fn tagged_result(number: u8, case: &Case) -> Vec<u8> {
    let input = case.input(1);
    let bytes = if case.decrypts() { input[0].data.clone() } else { case.truth(&input).remove(0).unwrap() };
    [vec![number], bytes].concat()
}

/// A ciphertext, a signature or a coin's proof, for the key that the first byte picks.
fn result(bytes: &[u8]) {
    let Some((&number, bytes)) = bytes.split_first() else { return };
    let case = &CASES[usize::from(number) % CASES.len()];
    if case.decrypts() {
        let (key, ciphertext) = (case.encryption_key(), Ciphertext::new(LABEL, bytes));
        let checked = key.check(ciphertext);
        assert!(
            checked.is_err() || !case.is_tdh2() || bytes == case.item(1).data,
            "a changed ciphertext passes"
        );
        let _ = key.decrypt_with(ciphertext, &[0; 32]);
    } else if let Ok(key) = case.committee().key::<Sign>(&case.spec.name) {
        let _ = key.public().verify(&case.item(1).data, bytes);
    } else {
        let _ = case
            .committee()
            .key::<Coin>(&case.spec.name)
            .unwrap()
            .public()
            .verify(case.item(1).toss(), bytes);
    }
}

fn sealed() -> Vec<u8> {
    SMALL.sealed(SMALL.committee().members().next().unwrap()).unwrap().to_vec()
}

fn sealed_file(bytes: &[u8]) {
    let Ok(member) = Member::from_sealed(SMALL.committee().clone(), bytes, &Backend::software()) else {
        return;
    };
    for spec in SMALL.committee().keys() {
        let _ = member.key::<Coin>(&spec.name).and_then(|key| key.request(Toss::new(b"", 0))?.share());
    }
}

/// The state behind the file's checksum.
fn sealed_state(bytes: &[u8]) {
    sealed_file(&envelope::wrap(EnclaveKind::Software, bytes));
}

fn passphrase_file(bytes: &[u8]) {
    if Passphrase::from_bytes(bytes).is_ok() {
        assert!(!bytes.is_empty() && !bytes.starts_with(b"\n") && !bytes.starts_with(b"\r\n"));
    }
}

fn encrypted_state(bytes: &[u8]) {
    // Allowed costs above the lowest take time, and reach no other code.
    if let [_, _, _, _, _, high, low, ..] = *bytes
        && (2..=256).contains(&u16::from_be_bytes([high, low]))
    {
        return;
    }
    let passphrase = Passphrase::from_bytes(b"pass phrase").unwrap();
    assert!(passphrase.decrypt("sealed state", bytes).is_err(), "a forgery opens");
}

fn roster(bytes: &[u8]) {
    if let Ok(roster) = Roster::from_bytes(bytes) {
        assert_eq!(Roster::from_bytes(&roster.to_bytes()).unwrap().id(), roster.id());
    }
}

/// The least ELF file that passes for a signed enclave.
fn image() -> Vec<u8> {
    let names = format!("\0.note.sgxmeta\0{}\0", Marker::SECTION);
    let mut note = vec![0; 1100];
    note[25..33].copy_from_slice(&0x86a8_0294_635d_0e4c_u64.to_le_bytes());
    let marker = [Marker::INTERFACE, 1, 0, 0];
    // A name's offset, a type and the content.
    let sections: [(u32, u32, &[u8]); 4] =
        [(0, 0, b""), (0, 3, names.as_bytes()), (15, 1, &marker), (1, 7, &note)];

    let mut file = vec![0; 64 * (1 + sections.len())];
    file[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
    // Where the section headers begin, their size, their number, and which holds the names.
    (file[40], file[58], file[60], file[62]) = (64, 64, 4, 1);
    for (number, (name, kind, content)) in (1..).zip(sections) {
        let place = [file.len() as u64, content.len() as u64].map(u64::to_le_bytes);
        file[64 * number..][..8].copy_from_slice([name, kind].map(u32::to_le_bytes).as_flattened());
        file[64 * number + 24..][..16].copy_from_slice(place.as_flattened());
        file.extend(content);
    }
    SgxImage::from_bytes(&file).unwrap();
    file
}

fn seeds() -> impl Iterator<Item = Vec<u8>> {
    (0..)
        .zip(PARSERS)
        .flat_map(|(number, (_, valid))| valid().into_iter().map(move |v| [vec![number], v].concat()))
}

fuzz_target!(init: sow(seeds()), |data: &[u8]| {
    if let Some((&number, bytes)) = data.split_first() {
        PARSERS[usize::from(number) % PARSERS.len()].0(bytes);
    }
});
