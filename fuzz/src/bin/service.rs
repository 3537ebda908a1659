//! The service's token file, its calls' bodies, and a request during which a faulty peer sends any frames.
//!
//! The three honest members must all get an answer, and convict nobody.
#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../../cli/src/serve/session/mod.rs"]
mod session;
#[allow(dead_code)]
#[path = "../../../cli/src/serve/tokens.rs"]
mod tokens;

use std::collections::BTreeSet;
use std::sync::LazyLock;
use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use quorate::testing::Dealer;
use quorate::{Decrypt, KeySpec, Protocol, Quorum, Scheme};
use quorate_fuzz::{Tape, sow};
use session::{AnyKey, Ask, Context, Court, Effects, Frame, Id, Letter, Verb};
use tokens::Token;

const FAULTY: usize = 3;
const TOKEN: &str = "5f0c1d7e9a3b48c6b2e4d8f1a7c90365";
const SCHEMES: [(Scheme, Verb); 6] = [
    (Scheme::SplitEncryption, Verb::Decrypt),
    (Scheme::CommonSignature, Verb::Sign),
    (Scheme::StandardCoin, Verb::Toss),
    (Scheme::SplitSignatureEd25519, Verb::Sign),
    (Scheme::SplitSignatureBip340, Verb::Sign),
    (Scheme::StandardSignatureSecp256k1, Verb::Sign),
];

fn spec(scheme: Scheme) -> KeySpec {
    let mut key = KeySpec::new(scheme.name(), scheme, Quorum::new(2).unwrap());
    key.protocol = (scheme == Scheme::StandardSignatureSecp256k1).then_some(Protocol::Djnpo);
    key
}

static DEALER: LazyLock<Dealer> =
    LazyLock::new(|| Dealer::new(23, 1..=4, 1, &SCHEMES.map(|(scheme, _)| spec(scheme))).unwrap());

fn body(verb: Verb) -> String {
    match verb {
        Verb::Sign => r#"{"message":"616263","path":"m","timeout_ms":5}"#.into(),
        Verb::Toss => r#"{"label":"07","number":42}"#.into(),
        Verb::Decrypt => {
            let key = DEALER.committee().key::<Decrypt>(Scheme::SplitEncryption.name()).unwrap();
            let ciphertext = hex::encode(key.public().encrypt_with(&[1; 32], &[7], b"bid").unwrap());
            format!(r#"{{"label":"07","ciphertexts":["{ciphertext}","00"]}}"#)
        }
    }
}

fuzz_target!(init: sow((0..6).map(|key| vec![0, key, 0, 0, 1, 1, 60, 0, 1, 1])), |data: &[u8]| {
    let mut tape = Tape(data);
    let file = tape.edit(format!("# a\n{TOKEN} name=a keys=k,l verbs=sign,toss\n").as_bytes());
    if let Ok(tokens) = Token::read_all(&file, &["k", "l"]) {
        let found = Token::find(tokens.iter(), TOKEN.as_bytes());
        assert!(found.is_none() || String::from_utf8_lossy(&file).contains(TOKEN));
    }

    let &(scheme, verb) = tape.pick(&SCHEMES);
    let Ok(ask) = Ask::read(verb, &tape.edit(body(verb).as_bytes())) else { return };
    assert!(ask.timeout <= Duration::from_secs(300));
    let members = Vec::from_iter(DEALER.committee().members().map(|id| DEALER.member(id).unwrap()));
    let approve = |member| AnyKey::new(member, &spec(scheme)).unwrap().approve(&ask.subject, 1).ok();
    let Some(mut all) = members.iter().map(approve).collect::<Option<Vec<_>>>() else { return };
    let (mut mail, mut is_answered, mut is_over) = (vec![Vec::<Letter>::new(); 4], [false; 4], [false; 4]);
    let mut court = Court::open(&members[0]).session;

    for tick in 0..5000 {
        for (seat, member) in members.iter().enumerate() {
            let peers = BTreeSet::from_iter(DEALER.committee().members().filter(|&id| id != member.id()));
            let (context, mut out) = (Context { now: Duration::from_millis(50 * tick), peers: &peers }, Effects::default());
            // As the service's table does: a want is answered from what is kept, and other sessions' frames are not seen.
            let mut letters = Vec::new();
            for (from, bytes) in std::mem::take(&mut mail[seat]) {
                match (Frame::read(&bytes), &all[seat].keep) {
                    (Some(Frame::Evidence), _) => court.step(&context, &[(from, bytes)], &mut out),
                    (Some(Frame::Want(id)), Some(keep)) if id == all[seat].id => out.sends.push((from, keep.clone())),
                    (Some(Frame::Want(Id::Job(_))), _) => {}
                    (Some(frame), _) if frame.id() == all[seat].id => letters.push((from, bytes)),
                    _ => {}
                }
            }
            if !is_over[seat] {
                all[seat].session.step(&context, &letters, &mut out);
            }
            all[seat].keep = all[seat].keep.take().or(out.keep);
            is_over[seat] |= out.is_over;
            assert!(out.evidence.is_empty() && out.troubles.is_empty());
            if let Some(answer) = out.answer.filter(|_| seat != FAULTY) {
                let json: serde_json::Value = serde_json::from_slice(answer.unwrap().as_ref()).unwrap();
                is_answered[seat] = json.is_object();
            }
            for (to, bytes) in out.sends {
                let bytes = if seat == FAULTY { tape.edit(&bytes).into() } else { bytes };
                mail[usize::from(to.get()) - 1].push((member.id(), bytes));
            }
        }
        if is_answered[..FAULTY] == [true; FAULTY] {
            return;
        }
    }
    panic!("an honest member got no answer");
});
