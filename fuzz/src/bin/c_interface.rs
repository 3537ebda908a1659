//! The C interface, with valid pointers to hostile bytes, names and numbers, and buffers of any size.
//!
//! libFuzzer stops at a panic, even one that the interface would turn into an error. Besides, whatever verifies
//! must be what the committee made, a short buffer stays as it was, and an error leaves nothing to free.
#![no_main]

use std::ffi::CString;
use std::mem::MaybeUninit;
use std::sync::LazyLock;
use std::{env, fs, process, ptr};

use libfuzzer_sys::fuzz_target;
use quorate::setup::Identity;
use quorate::storage::NewDirectory;
use quorate::testing::{Dealer, malformed};
use quorate::{Coin, Decrypt, Flaw, KeySpec, MemberId, Purpose, Quorum, Scheme, Sign, Toss};
use quorate_c::arguments::{QuorateBuffer, QuorateBytes, QuorateText};
use quorate_c::error::{QuorateCode, QuorateError};
use quorate_c::{backend::*, collector::*, committee::*, key::*, ledger::*, member::*};
use quorate_c::{public_key::*, result::*, roster::*, stakes::*};
use quorate_fuzz::{Tape, sow};

type Outcome = Option<Box<QuorateError>>;

const LABEL: &[u8] = b"chain 7";
const SCHEMES: [Scheme; 6] = [
    Scheme::SplitSignature,
    Scheme::SplitEncryption,
    Scheme::SplitCoinBls,
    Scheme::CommonSignature,
    Scheme::StandardEncryption,
    Scheme::StandardCoin,
];

/// A weighted committee with a key of each of those schemes, and something valid for each argument.
struct World {
    members: Vec<QuorateMember>,
    committee: Box<QuorateCommittee>,
    json: Vec<u8>,
    fingerprint: [u8; 32],
    ciphertexts: [Vec<u8>; 2],
    signature: Vec<u8>,
    coin_proof: Vec<u8>,
    evidence: Vec<u8>,
    operators: [[u8; 32]; 4],
}

static WORLD: LazyLock<World> = LazyLock::new(|| world().unwrap());

fn world() -> quorate::Result<World> {
    let quorum = Quorum::new(3)?;
    let keys = SCHEMES.map(|scheme| KeySpec::new(scheme.name(), scheme, quorum));
    let dealer = Dealer::weighted(1, [(1, 2), (2, 2), (3, 1)], 2, &keys)?;
    let committee = dealer.committee();
    let (backend, mut members) = (made(|out| quorate_backend_software(out)).unwrap(), Vec::new());
    for id in committee.members() {
        let directory = env::temp_dir().join(format!("quorate-fuzz-{}-{id}", process::id()));
        NewDirectory::new(&directory)?.write_member(committee, &dealer.sealed(id)?)?;
        let path = CString::new(directory.to_str().unwrap()).unwrap();
        members.push(*made(|out| quorate_member_open(text(&path), Some(&backend), out)).unwrap());
        fs::remove_dir_all(directory).unwrap();
    }

    let honest = committee.members().map(|id| dealer.member(id)).collect::<Result<Vec<_>, _>>()?;
    let vote = |member: &quorate::Member| member.key::<Sign>("split-signature")?.request(LABEL);
    let toss = |member: &quorate::Member| member.key::<Coin>("split-coin-bls")?.request(Toss::new(LABEL, 0));
    let votes = [vote(&honest[0])?.share()?, vote(&honest[1])?.share()?];
    let tosses = [toss(&honest[0])?.share()?, toss(&honest[1])?.share()?];
    let wrong = vote(&dealer.broken_member(MemberId::new(3)?)?)?.share()?;
    // These pass the public check, and unlike honest ones are the same in every run.
    let public = committee.key::<Decrypt>("split-encryption")?.public().clone();
    let ciphertext = |flaw| malformed(&public, flaw, &[7; 32], LABEL);
    Ok(World {
        committee: made(|out| quorate_member_committee(Some(&members[0]), out)).unwrap(),
        members,
        json: committee.to_json().into(),
        fingerprint: *committee.fingerprint().as_bytes(),
        ciphertexts: [ciphertext(Flaw::Body)?, ciphertext(Flaw::Seed)?],
        signature: vote(&honest[0])?.try_combine(&votes)?.unwrap().as_bytes().into(),
        coin_proof: toss(&honest[0])?.try_combine(&tosses)?.unwrap().proof().unwrap().into(),
        evidence: vote(&honest[0])?.accuse(&wrong).unwrap().to_bytes(),
        operators: [1, 2, 3, 4].map(|seed| Identity::from_seed(&[seed; 32]).public_key()),
    })
}

fn bytes(bytes: &[u8]) -> QuorateBytes<'_> {
    bytes.into()
}

fn text(text: &CString) -> QuorateText<'_> {
    text.as_c_str().into()
}

/// One of `words`, after edits. It need not be UTF-8.
fn word(tape: &mut Tape<'_>, words: &[&str]) -> CString {
    let word = *tape.pick(words);
    let mut edited = tape.edit(word.as_bytes());
    edited.retain(|&byte| byte != 0);
    CString::new(edited).unwrap()
}

/// `usual` for a zero byte, and otherwise anything.
fn number(tape: &mut Tape<'_>, usual: u64) -> u64 {
    match tape.below(4) {
        0 => usual,
        1 => tape.byte().into(),
        2 => u64::MAX - u64::from(tape.byte()),
        _ => u64::from_le_bytes([(); 8].map(|()| tape.byte())),
    }
}

fn made<T>(call: impl FnOnce(Option<&mut MaybeUninit<*mut T>>) -> Outcome) -> Option<Box<T>> {
    let mut out = MaybeUninit::new(ptr::dangling_mut());
    let error = call(Some(&mut out));
    // SAFETY: It was initialised above.
    let out = unsafe { out.assume_init() };
    assert!(out != ptr::dangling_mut() && (error.is_none() || out.is_null()));
    // SAFETY: What a call gives is a box.
    (!out.is_null()).then(|| unsafe { Box::from_raw(out) })
}

/// Offers a buffer of this size, and then of the size that the call asks for.
fn fetch(
    room: usize,
    call: impl Fn(QuorateBuffer<'_>, Option<&mut MaybeUninit<usize>>) -> Outcome,
) -> Option<Vec<u8>> {
    let (mut buffer, mut len) = (vec![7; room + 8], MaybeUninit::new(0));
    let error = call(buffer[..room].as_mut().into(), Some(&mut len));
    // SAFETY: It was initialised above.
    let len = unsafe { len.assume_init() };
    let written = if error.is_none() { len } else { 0 };
    assert!(written <= room && buffer[written..].iter().all(|&byte| byte == 7));
    match error {
        None => Some(buffer[..len].into()),
        Some(error) if error.code == QuorateCode::ShortBuffer => {
            assert!(len > room);
            Some(fetch(len, call).unwrap())
        }
        Some(_) => None,
    }
}

fn committee(tape: &mut Tape<'_>) -> Option<()> {
    let (json, fingerprint, trusted) =
        (tape.edit(&WORLD.json), tape.edit(&WORLD.fingerprint), &*WORLD.committee);
    let (evidence, mut culprit) = (tape.edit(&WORLD.evidence), MaybeUninit::new(0));
    let error = quorate_committee_verify_evidence(Some(trusted), bytes(&evidence), Some(&mut culprit));
    // SAFETY: It was initialised above.
    assert_eq!(unsafe { culprit.assume_init() }, if error.is_none() { 3 } else { 0 });
    let proof = tape.edit(&[]);
    assert!(made(|out| quorate_committee_follow(Some(trusted), bytes(&json), bytes(&proof), out)).is_none());

    let pinned = made(|out| quorate_committee_pin(bytes(&json), bytes(&fingerprint), out))?;
    assert_eq!(fingerprint, WORLD.fingerprint);
    made(|out| quorate_committee_info(Some(&pinned), out)).unwrap();
    fetch(tape.below(256), |buffer, len| quorate_committee_to_json(Some(&pinned), buffer, len)).map(drop)
}

fn client(tape: &mut Tape<'_>) -> Option<()> {
    let (name, room) = (word(tape, &SCHEMES.map(Scheme::name)), tape.below(256));
    let key = made(|out| quorate_committee_public_key(Some(&WORLD.committee), text(&name), out))?;
    let published = fetch(room, |buffer, len| quorate_public_key_to_bytes(Some(&key), buffer, len)).unwrap();
    let edited = tape.edit(&published);
    let key = made(|out| quorate_public_key_parse(bytes(&edited), out))?;
    let (key, is_real) = (Some(&*key), edited == published);
    fetch(room, |buffer, len| quorate_public_key_raw(key, buffer, len)).unwrap();

    let (label, signature, proof) =
        (tape.edit(LABEL), tape.edit(&WORLD.signature), tape.edit(&WORLD.coin_proof));
    if quorate_verify_signature(key, bytes(&label), bytes(&signature)).is_none() && is_real {
        assert!(label == LABEL && signature == WORLD.signature);
    }
    let toss = number(tape, 0);
    if let Some(coin) =
        fetch(room, |buffer, len| quorate_verify_coin(key, bytes(&label), toss, bytes(&proof), buffer, len))
    {
        assert!(!is_real || label == LABEL && toss == 0 && proof == WORLD.coin_proof);
        drop(quorate_coin_pick(bytes(&tape.edit(&coin)), number(tape, 6), Some(&mut MaybeUninit::uninit())));
    }
    let (ciphertext, opening) = (tape.edit(&WORLD.ciphertexts[0]), tape.edit(&[7; 32]));
    drop(made(|out| quorate_decrypt_with(key, bytes(&label), bytes(&ciphertext), bytes(&opening), out)));
    let own = fetch(room, |buffer, len| quorate_encrypt(key, bytes(&label), bytes(&opening), buffer, len))?;
    assert!(quorate_check_ciphertext(key, bytes(&label), bytes(&own)).is_none());
    Some(())
}

fn round(tape: &mut Tape<'_>) -> Option<()> {
    let scheme = *tape.pick(&SCHEMES);
    let (purpose, data, label) = match scheme.purpose() {
        Purpose::Sign => (QUORATE_SIGN, LABEL, &[][..]),
        Purpose::Decrypt => (QUORATE_DECRYPT, &tape.pick(&WORLD.ciphertexts)[..], LABEL),
        _ => (QUORATE_COIN, &[][..], LABEL),
    };
    let (name, purpose) = (word(tape, &[scheme.name()]), number(tape, purpose.into()) as u32);
    let is_batch = tape.below(2) == 1;
    let count = if is_batch { tape.below(4) } else { 1 };
    let items: Vec<_> = (0..count).map(|_| (tape.edit(data), tape.edit(label), number(tape, 0))).collect();
    let start = |member: &QuorateMember| {
        let key = made(|out| quorate_member_key(Some(member), text(&name), purpose, out))?;
        let mut inputs: Vec<_> = (items.iter())
            .map(|(data, label, number)| QuorateInput {
                data: bytes(data),
                label: bytes(label),
                number: *number,
            })
            .collect();
        made(|out| match is_batch {
            true => quorate_collector_new_batch(Some(&key), inputs[..].into(), out),
            false => quorate_collector_new(Some(&key), inputs.remove(0), out),
        })
    };
    let collectors = WORLD.members.iter().map(start).collect::<Option<Vec<_>>>()?;
    let (own, room) = (Some(&*collectors[0]), tape.below(256));
    let share = |collector: &QuorateCollector| {
        fetch(room, |buffer, len| quorate_collector_share(Some(collector), buffer, len))
    };
    let shares = collectors.iter().map(|collector| share(collector)).collect::<Option<Vec<_>>>()?;
    let id = fetch(room, |buffer, len| quorate_collector_request_id(own, buffer, len));

    for _ in 0..tape.below(6) {
        let honest = tape.pick(&shares);
        let share = tape.edit(honest);
        drop(quorate_collector_verify(own, bytes(&share), Some(&mut MaybeUninit::uninit())));
        match quorate_collector_insert(own, bytes(&share)) {
            Some(error) => assert_eq!(error.code, QuorateCode::Share),
            None => assert_eq!(
                fetch(room, |buffer, len| quorate_share_request_id(bytes(&share), buffer, len)),
                id
            ),
        }
        drop(made(|out| quorate_collector_poll(own, out)));
    }
    assert!(shares.iter().all(|share| quorate_collector_insert(own, bytes(share)).is_none()));
    made(|out| quorate_collector_poll(own, out)).unwrap();
    Some(())
}

fn roster(tape: &mut Tape<'_>) -> Option<()> {
    let stakes: Vec<_> = (0..tape.below(8)).map(|_| number(tape, 10)).collect();
    let (total, faults) = (number(tape, 20) as u16, number(tape, 9) as u16);
    drop(made(|out| quorate_apportion(stakes[..].into(), total, faults, out)));

    let operators = WORLD.operators.map(|operator| (tape.edit(&operator), tape.edit(&[])));
    let seats: Vec<_> = (1..)
        .zip(&operators)
        .map(|(id, (operator, ppid))| QuorateSeat {
            id: number(tape, id) as u16,
            weight: number(tape, 1) as u16,
            operator_key: bytes(operator),
            ppid: bytes(ppid),
        })
        .collect();
    let (name, scheme) = (word(tape, &["votes", "split-signature"]), word(tape, &SCHEMES.map(Scheme::name)));
    let (approvals, forensics) = (word(tape, &["signed", "mac"]), word(tape, &["direct", "proved", "none"]));
    let flags = tape.byte();
    let keys = [QuorateKeySpec {
        name: text(&name),
        scheme: text(&scheme),
        quorum: number(tape, 2) as u16,
        approvals: text(&approvals),
        forensics: text(&forensics),
        digests: flags & 1 > 0,
        rotate: flags & 2 > 0,
        exposed: flags & 4 > 0,
    }];
    let (kind, status) =
        (word(tape, &["software", "simulation", "dcap"]), word(tape, &["UpToDate", "INTEL-SA-00615"]));
    let (image, collateral, statuses) = (tape.edit(&[1; 32]), tape.edit(&[]), [text(&status)]);
    let (images, leaving) = ([bytes(&image)], [number(tape, 1) as u16]);
    let previous = tape.edit(if flags & 8 > 0 { &WORLD.fingerprint } else { &[] });
    let draft = QuorateDraft {
        name: text(&name),
        chain: text(&scheme),
        start: number(tape, 1_800_000_000),
        patience: number(tape, 10),
        until: number(tape, 100),
        faults: number(tape, 1) as u16,
        absent: number(tape, 0) as u16,
        policy: QuoratePolicy {
            kind: text(&kind),
            measurements: images[..tape.below(2)].into(),
            tcb_statuses: statuses[..tape.below(2)].into(),
            advisories: statuses[..tape.below(2)].into(),
            collateral: bytes(&collateral),
        },
        members: seats[tape.below(5)..].into(),
        keys: keys[..].into(),
        previous: bytes(&previous),
        leaving: leaving[..tape.below(2)].into(),
        exposed_keys: flags & 16 > 0,
    };
    let roster = made(|out| quorate_roster_new(Some(&draft), out))?;
    let id = fetch(tape.below(64), |buffer, len| quorate_roster_id(Some(&roster), buffer, len)).unwrap();
    let old = (flags & 8 > 0).then_some(&*WORLD.committee);
    let ledger = made(|out| quorate_ledger_new(Some(&roster), old, out))?;
    // The `log_run` target has entries that are signed.
    let entry = tape.edit(&[b"QRle\x01", &id[..], &[1, 0, 1], &[0; 69]].concat());
    assert_eq!(quorate_ledger_check(Some(&ledger), bytes(&entry)).unwrap().code, QuorateCode::Entry);
    drop(quorate_ledger_finalize(Some(&ledger), number(tape, 1), [bytes(&entry)][..].into()));
    assert!(made(|out| quorate_ledger_committee(Some(&ledger), out)).is_none());
    assert_eq!(
        fetch(0, |buffer, len| quorate_ledger_succession(Some(&ledger), buffer, len)),
        Some(Vec::new())
    );
    Some(())
}

const PARTS: [fn(&mut Tape<'_>) -> Option<()>; 4] = [committee, client, round, roster];

fn seeds() -> impl Iterator<Item = Vec<u8>> {
    (0..4).flat_map(|part| (0..6).map(move |choice| [&[part, choice][..], &[0; 96]].concat()))
}

fuzz_target!(init: sow(seeds()), |data: &[u8]| {
    let mut tape = Tape(data);
    tape.pick(&PARTS)(&mut tape);
});
