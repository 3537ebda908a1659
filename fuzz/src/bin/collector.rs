//! What two faulty members can send one collector, in any order with the three honest shares.
//!
//! It must end with the right result, and blame none but those two.
#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use quorate::{Error, Flaw, Share};
use quorate_fuzz::rig::{Case, DEALER, Item, Output, Source, State, assemble};
use quorate_fuzz::{Tape, sow};

const FAULTY: usize = 2;

struct Round {
    case: Case,
    input: Vec<Item>,
    shares: Vec<Share>,
    truth: Vec<Output>,
}

static ROUNDS: LazyLock<Vec<Round>> = LazyLock::new(|| {
    let mut rounds = Vec::new();
    for case in Case::all(&DEALER) {
        let mut items = vec![case.item(1)];
        if case.is_tdh2() {
            items.extend([case.sender(1).wrong_mask(), case.sender(1).wrong_body()]);
            items.extend(case.batch.then(|| case.sender(1).bad_proof()));
        }
        for input in items.into_iter().map(|item| case.around(item)) {
            rounds.push(Round {
                shares: case.shares(&input),
                truth: case.truth(&input),
                case: case.clone(),
                input,
            });
        }
    }
    rounds
});

/// A member's share after what the tape does to it. Only a faulty member can sign the outcome.
fn hostile(round: &Round, tape: &mut Tape<'_>) -> Option<Share> {
    let (case, seat) = (&round.case, tape.below(5));
    let honest = &round.shares[seat];
    let slot = if case.batch { tape.below(2) } else { 0 };
    let share = match tape.below(5) {
        0 => Share::from_bytes(&tape.edit(&honest.to_bytes())).ok()?,
        1 if case.is_bls() => case.add_torsion(honest, slot),
        2 | 3 if case.is_shared() => {
            // The error is sized for one quorum, so that errors can cancel or open a false mask.
            let quorum = case.ids([seat, (seat + 1 + tape.below(2)) % 5, (seat + 3 + tape.below(2)) % 5]);
            case.steer(honest, slot, *tape.pick(&[1, -1, 2]), &quorum)
        }
        _ => assemble(honest.header(), &tape.edit(honest.body())),
    };
    let can_sign =
        case.has_forensics() && case.ids(0..FAULTY).contains(&share.member()) && share.body().len() >= 64;
    Some(if can_sign && tape.below(4) != 3 { case.vouch(&share) } else { share })
}

fn seeds() -> impl Iterator<Item = Vec<u8>> {
    (0..u8::try_from(ROUNDS.len()).unwrap()).map(|round| vec![round, 0, 0, 0, 2, 0, 0, 0, 0, 4, 1, 4, 2, 6])
}

fuzz_target!(init: sow(seeds()), |data: &[u8]| {
    let mut tape = Tape(data);
    let round = tape.pick(&ROUNDS);
    let Round { case, input, shares, truth } = round;
    let request = case.start(&Source::Member(&case.members[4]), &[], input).unwrap();
    let mut collector = request.collector();
    let mut state = State::Waiting;
    for _ in 0..32 {
        if tape.is_empty() || matches!(state, State::Done(_)) {
            break;
        }
        match tape.below(9) {
            0..=3 => {
                let Some(share) = hostile(round, &mut tape) else { continue };
                assert!(matches!(collector.insert(&share), Ok(()) | Err(Error::Share { .. })));
            }
            4 | 5 => collector.insert(tape.pick(shares)).unwrap(),
            6 => state = collector.poll().unwrap(),
            7 => collector.set_budget(tape.below(10) as u64),
            _ => assert_eq!(request.share().as_ref(), Ok(&shares[4])),
        }
    }
    if !matches!(state, State::Done(_)) {
        collector.set_budget(10);
        state = collector.pour(&shares[FAULTY..]);
    }

    if case.is_combinatorial() && truth.contains(&Err(Flaw::Seed)) {
        assert!(state.is_waiting() || state.is_undecided());
        return;
    }
    let done = state.done();
    assert_eq!(&done.outputs, truth);
    assert!(done.blamed(case.committee()).iter().all(|member| case.ids(0..FAULTY).contains(member)));
});
