//! A job among four members, of whom the first changes whatever passes its host: messages, and calls to its enclave.
//!
//! The job must end in a signature, and convict nobody.
#![no_main]

use std::sync::LazyLock;
use std::time::Duration;

use libfuzzer_sys::fuzz_target;
use quorate::signing::{Action, KeyPath, Outcome, Route};
use quorate::testing::Dealer;
use quorate::{KeySpec, Protocol, Quorum, Scheme, Sign};
use quorate_common::internal::calls::Codec;
use quorate_common::internal::calls::signing::{SigningCall, Step, TakeStep};
use quorate_common::internal::ticket::{Task, Ticket};
use quorate_fuzz::{Tape, sow};

const FAULTY: usize = 0;

static DEALER: LazyLock<Dealer> = LazyLock::new(|| {
    let key = |scheme: &Scheme| {
        let mut key = KeySpec::new(scheme.name(), *scheme, Quorum::new(2).unwrap());
        key.protocol = (!scheme.has_forensics()).then_some(Protocol::Djnpo);
        key
    };
    let keys: Vec<_> = Scheme::ALL.iter().filter(|scheme| scheme.is_interactive()).map(key).collect();
    Dealer::new(22, 1..=4, 1, &keys).unwrap()
});

fuzz_target!(init: sow((0..4).map(|key| vec![key, 0, 0, 0, 0, 1, 1, 60, 0, 1, 1])), |data: &[u8]| {
    let mut tape = Tape(data);
    let members: Vec<_> = DEALER.committee().members().map(|id| DEALER.member(id).unwrap()).collect();
    let position = tape.below(4);
    let name = &DEALER.committee().keys().nth(position).unwrap().name;

    let text = tape.edit(b"m/0/7/tr");
    let path: KeyPath = String::from_utf8_lossy(&text).parse().unwrap_or_default();
    assert_eq!(path.to_string().parse().as_ref(), Ok(&path));
    let job = |member: &quorate::Member| {
        let job = member.key::<Sign>(name).unwrap().job(b"message").unwrap();
        job.clone().path(&path).unwrap_or(job)
    };
    let (leader, mut coordinator) = (members[1].id(), job(&members[1]).coordinate());
    let mut signers: Vec<_> = members.iter().map(|member| job(member).approve().unwrap()).collect();

    for second in 0..1000 {
        coordinator.tick(Duration::from_secs(second));
        while let Some(action) = coordinator.poll() {
            let (to, bytes) = match action {
                Action::Send { to, bytes } => (to, bytes),
                Action::Done(Outcome::Signed(signature)) => {
                    return job(&members[0]).public().verify(b"message", signature.as_bytes()).unwrap();
                }
                other => panic!("{other:?}"),
            };
            let seat = members.iter().position(|member| member.id() == to).unwrap();
            let mut change = |bytes: &[u8]| if seat == FAULTY { tape.edit(bytes) } else { bytes.into() };
            if let (FAULTY, Some(Ok(ticket))) = (seat, bytes.get(38..).map(|rest| Ticket::from_bytes("ticket", rest))) {
                let task = Task { key: position as u8, path: path.clone(), input: Some(b"message"[..].into()) };
                let call = SigningCall::Step(TakeStep { coordinator: leader, step: Step::Start((task, ticket)) }).to_bytes();
                let changed = change(&call);
                if changed != call {
                    members[seat].call(&changed).unwrap();
                }
            }
            let bytes = change(&bytes);
            let _ = Route::of(&bytes);
            assert!(signers[seat].receive(leader, &bytes).is_ok() || seat == FAULTY);
            while let Some(action) = signers[seat].poll() {
                let Action::Send { bytes, .. } = action else { continue };
                assert!(coordinator.receive(to, &change(&bytes)).is_ok() || seat == FAULTY);
            }
        }
    }
    panic!("the job never ended");
});
