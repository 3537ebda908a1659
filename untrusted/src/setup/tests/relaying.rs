//! Which relayed values one member's broadcast accepts.

use std::sync::Arc;

use super::{four, id, identity, plan};
use crate::setup::rounds::broadcast::{Broadcast, Value};
use crate::setup::steps::Parties;
use crate::setup::{Reason, Step};

/// Member 1's broadcast, in the round where a value needs two signatures. Members 2 and 3 may send.
fn relaying() -> (Broadcast, [u8; 32]) {
    let plan = plan(&four(), None);
    let parties = Arc::new(Parties::new(&plan, &identity(id(1))).unwrap());
    let mut broadcast = Broadcast::new(parties, Step::Deal, [(id(2), 8), (id(3), 8)].into(), None);
    assert!(!broadcast.end_round() && !broadcast.end_round());
    (broadcast, plan.roster.id())
}

/// A move with one value. Each signature is in the first member's name, and by the second's operator.
fn relay(roster: &[u8; 32], body: &[u8], chain: &[(u16, u16)]) -> Vec<u8> {
    let mut value = Value::new(roster, Step::Deal, id(chain[0].0), body);
    chain.iter().for_each(|&(name, signer)| value.sign(id(name), &identity(id(signer))));
    Value::encode(&[&value])
}

#[test]
fn a_value_counts_only_if_its_sender_and_enough_others_truly_signed_it() {
    let (mut broadcast, roster) = relaying();
    for chain in [
        &[(2, 4), (4, 4)][..],
        &[(2, 2), (4, 2)],
        &[(2, 2), (9, 9)],
        &[(2, 2), (2, 2)],
        &[(2, 2)],
        &[(4, 4), (2, 2)],
    ] {
        assert!(broadcast.hear(id(4), &relay(&roster, b"value", chain)).is_err(), "{chain:?}");
    }
    assert!(broadcast.hear(id(4), &relay(&[7; 32], b"value", &[(2, 2), (4, 4)])).is_err(), "another run");
    assert!(broadcast.hear(id(4), &relay(&roster, &[0; 9], &[(2, 2), (4, 4)])).is_err(), "too long");
    assert!(broadcast.hear(id(4), &[Value::encode(&[]), vec![0]].concat()).is_err(), "a byte to spare");
    broadcast.hear(id(4), &relay(&roster, b"value", &[(3, 3), (4, 4)])).unwrap();

    let verdicts = broadcast.verdicts();
    assert_eq!(verdicts[&id(2)], Err(Reason::Silent(Step::Deal)));
    assert_eq!(verdicts[&id(3)].as_deref(), Ok(&b"value"[..]));
}

#[test]
fn a_member_relays_no_more_than_two_values_of_one_sender() {
    let plan = plan(&four(), None);
    let parties = Arc::new(Parties::new(&plan, &identity(id(1))).unwrap());
    let relayed = |values: u8| {
        let mut broadcast = Broadcast::new(parties.clone(), Step::Deal, [(id(2), 8)].into(), None);
        for body in 0..values {
            broadcast.hear(id(2), &relay(&parties.roster, &[body], &[(2, 2)])).unwrap();
        }
        assert!(!broadcast.end_round() && !broadcast.end_round());
        broadcast.moves(&[id(3)].into())
    };
    assert_ne!(relayed(1), relayed(2));
    assert_eq!(relayed(2), relayed(3), "a longer move would get this member blamed");
}
