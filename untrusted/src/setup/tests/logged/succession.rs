//! A client that follows committees by their proofs.

use quorate_common::{Committee, Error, Succession};

use super::{first_epoch, next_epoch};
use crate::setup::tests::chain::Scenario;
use crate::setup::tests::{cheap_keys, draft, id, identity};

fn signed(old: &Committee, new: &Committee, signers: &[u16]) -> Succession {
    let mut proof = Succession::new(old, new).unwrap();
    signers
        .iter()
        .for_each(|&signer| proof.insert(id(signer), identity(id(signer)).sign(&proof.statement())));
    proof
}

#[test]
fn a_client_follows_from_the_first_committee_and_by_no_other_way() {
    let (first, _) = first_epoch(cheap_keys(2));
    let second = Scenario::new(0, next_epoch()).after(&first).run();
    let mut renamed = draft(&[1, 2, 3, 5], 1, cheap_keys(2));
    renamed.name = "renamed".into();
    let third = Scenario::new(0, renamed).after(&second).run();
    let rival = Scenario::new(1, next_epoch()).after(&first).run();
    let [a, b, c, rival] = [&first, &second, &third, &rival].map(|chain| chain.committee());
    let [ab, bc] = [&second, &third]
        .map(|chain| Succession::from_bytes(&chain.ledger.succession().unwrap().to_bytes()).unwrap());
    assert_eq!((ab.verify(a, b), bc.verify(b, c)), (Ok(()), Ok(())));
    assert_eq!((ab.previous(), ab.successor()), (a.fingerprint(), b.fingerprint()));
    for (proof, old, new) in
        [(&ab, a, rival), (&ab, a, c), (&ab, b, a), (&ab, b, c), (&bc, rival, c), (&ab, a, a)]
    {
        assert!(matches!(proof.verify(old, new), Err(Error::VerificationFailed { .. })));
    }
    assert!(Succession::new(a, c).is_err() && Succession::new(rival, c).is_err());

    // The rival's fingerprint, over signatures of the true successor's.
    let mut moved = ab.to_bytes();
    moved[5 + 32..][..32].copy_from_slice(rival.fingerprint().as_bytes());
    assert!(matches!(
        Succession::from_bytes(&moved).unwrap().verify(a, rival),
        Err(Error::VerificationFailed { .. })
    ));
}

#[test]
fn a_proof_needs_n_minus_t_distinct_old_operators() {
    let (first, _) = first_epoch(cheap_keys(2));
    let second = Scenario::new(0, next_epoch()).after(&first).run();
    let (old, new) = (first.committee(), second.committee());
    let mut proof = signed(old, new, &[1, 2]);
    assert!(matches!(proof.verify(old, new), Err(Error::TooFewSigners { have: 2, need: 3, .. })));
    assert!(matches!(signed(old, new, &[1, 2, 5]).verify(old, new), Err(Error::VerificationFailed { .. })));

    let mut repeated = signed(old, new, &[1, 2, 3]).to_bytes();
    let last = repeated.len() - 66;
    repeated.copy_within(last - 66..last, last);
    assert!(Succession::from_bytes(&repeated).is_err());

    let mut crowded = proof.clone();
    (3..=1025).for_each(|signer| crowded.insert(id(signer), [0; 64]));
    assert!(matches!(Succession::from_bytes(&crowded.to_bytes()), Err(Error::Limit { .. })));

    assert!(proof.merge(old, &signed(old, new, &[3, 5])).is_err());
    proof.merge(old, &signed(old, new, &[2])).unwrap();
    assert_eq!(proof, signed(old, new, &[1, 2]));
    proof.merge(old, &signed(old, new, &[4])).unwrap();
    proof.verify(old, new).unwrap();
}
