//! A handover over a log, as one member replays it with an edited run file, and with the entries and
//! letters of an operator who signs anything. Succession proofs are edited too.
//!
//! Nothing may panic, no other committee may succeed, and no other proof may pass.
#![no_main]

use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use libfuzzer_sys::fuzz_target;
use quorate::setup::log::{Ledger, Output, Run, Status};
use quorate::setup::{
    Consent, Draft, Identity, Log, Policy, Previous, Roster, RosterMember, Session, SetupError, run_local,
};
use quorate::{Backend, Member, MemberId, Succession};
use quorate_common::internal::math::transcript::Transcript;
use quorate_fuzz::scripts::{self, ids, operator};
use quorate_fuzz::{Tape, sow};

/// An honest handover, as member 1 saw it. Its randomness is the system's, so edits replay by position.
struct Recording {
    roster: Roster,
    old: Vec<Member>,
    blocks: Vec<Vec<Arc<[u8]>>>,
    letters: Vec<Arc<[u8]>>,
    file: Vec<u8>,
    ledger: Ledger,
}

fn identity(member: MemberId) -> Identity {
    Identity::from_seed(&[member.get() as u8; 32])
}

fn start(roster: &Roster, old: &Member, file: &[u8]) -> Result<Run, SetupError> {
    let previous = Previous::Member(old.clone());
    Run::handover(roster, &identity(old.id()), &Backend::software(), previous, Consent::default(), file)
}

fn first_epoch() -> Vec<Member> {
    let mut draft = Draft::new(
        "fuzz",
        1,
        SystemTime::now().try_into().unwrap(),
        Duration::from_secs(1),
        Policy::Software,
    );
    draft.members = ids().map(|id| RosterMember::new(id, operator(id).public())).into();
    draft.keys = scripts::roster(None).keys().into();
    let (roster, backend) = (Roster::new(draft).unwrap(), Backend::software());
    let sessions = ids().map(|id| Session::setup(&roster, &identity(id), &backend).unwrap());
    run_local(sessions.into()).unwrap().open(&backend).unwrap()
}

static HONEST: LazyLock<Recording> = LazyLock::new(|| {
    let old = first_epoch();
    let mut draft = Draft::handover(
        old[0].committee(),
        SystemTime::now().try_into().unwrap(),
        Duration::ZERO,
        Policy::Software,
    );
    (draft.log, draft.exposed_keys) = (Some(Log::new("chain", 2, 30)), true);
    let roster = Roster::new(draft).unwrap();
    let mut runs: Vec<_> = old.iter().map(|member| start(&roster, member, &[]).unwrap()).collect();
    let (mut blocks, mut letters, mut file) = (Vec::new(), Vec::new(), Vec::new());
    while !runs.iter().all(Run::is_finished) {
        let mut block = Vec::new();
        for at in 0..runs.len() {
            while let Some(output) = runs[at].poll(SystemTime::now()).unwrap() {
                match output {
                    Output::Save { bytes, .. } => {
                        file.extend(bytes.iter().filter(|_| at == 0));
                        runs[at].saved();
                    }
                    Output::Post(entry) => block.push(entry),
                    Output::Send { to, bytes, .. } => {
                        runs[usize::from(to.get()) - 1].receive(&bytes);
                        letters.extend((to == ids()[0]).then_some(bytes));
                    }
                    _ => {}
                }
            }
        }
        runs.iter_mut().for_each(|run| run.finalize(blocks.len() as u64, &block).unwrap());
        blocks.push(block);
    }
    Recording { ledger: runs[0].ledger().clone(), roster, old, blocks, letters, file }
});

/// An entry or a letter. If it is member 3's, it is edited, and then signed again.
fn bend(tape: &mut Tape<'_>, signed: &[u8]) -> Vec<u8> {
    const SENDER: usize = 5 + 32 + 1 + 1;
    if signed[SENDER] != 3 {
        return signed.into();
    }
    let unsigned = tape.edit(&signed[..signed.len() - 64]);
    let signature = operator(ids()[2]).sign(&Transcript::new("log entry").bytes(&unsigned).wide());
    [unsigned, signature.into()].concat()
}

fn replay(tape: &mut Tape<'_>) {
    let Ok(mut run) = start(&HONEST.roster, &HONEST.old[0], &tape.edit(&HONEST.file)) else { return };
    HONEST.letters.iter().for_each(|letter| run.receive(&bend(tape, letter)));
    for (height, block) in (0..).step_by(1 + tape.below(4)).zip(&HONEST.blocks) {
        run.finalize(height, block.iter().map(|entry| bend(tape, entry))).unwrap();
        while let Some(output) = run.poll(SystemTime::now()).unwrap() {
            if let Output::Save { .. } = output {
                run.saved();
            }
        }
    }
    assert!([Status::Open, HONEST.ledger.status()].contains(&run.ledger().status()));
}

fn succession(tape: &mut Tape<'_>) {
    let (Status::Succeeded(new), Some(genuine)) = (HONEST.ledger.status(), HONEST.ledger.succession()) else {
        panic!("the honest run fails");
    };
    let (old, bytes) = (HONEST.old[0].committee(), tape.edit(&genuine.to_bytes()));
    let Ok(proof) = Succession::from_bytes(&bytes) else { return };
    assert_eq!(proof.to_bytes(), bytes);
    if proof.verify(old, new).is_ok() {
        assert!(
            bytes[5 + 64 + 4..]
                .chunks(66)
                .all(|signed| genuine.to_bytes().windows(66).any(|real| real == signed))
        );
    }
}

/// One bit to flip in each thing in turn.
fn seeds() -> impl Iterator<Item = Vec<u8>> {
    let flip = |untouched| [vec![0; untouched], vec![1, 1, 60, 0, 1, 1]].concat();
    (1..16).map(flip).chain([vec![1, 1, 1, 80, 0, 1, 1]])
}

fuzz_target!(init: sow(seeds()), |data: &[u8]| {
    let tape = &mut Tape(data);
    if tape.below(2) == 0 { replay(tape) } else { succession(tape) }
});
