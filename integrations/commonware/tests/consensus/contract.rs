//! What the engine relies on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use commonware_codec::{DecodeExt, Encode};
use commonware_consensus::simplex::types::{Proposal, Subject};
use commonware_consensus::types::{Epoch, Round, View};
use commonware_cryptography::certificate::{self, AssemblyError, Scheme as _, Verifier as _};
use commonware_cryptography::{Hasher, Sha256};
use commonware_parallel::Sequential;
use commonware_utils::iter::NonEmpty;
use commonware_utils::{Participant, test_rng};
use quorate::Scheme::{CommonSignature, SplitSignature};
use quorate::testing::Dealer;
use quorate::{Backend, Member, Sign};
use quorate_commonware::{Certificate, Config, Verifier, Vote, width};

use crate::keys::*;
use crate::simulation::{Digest, NAMESPACE, Peer, validators};

type Attestation = certificate::Attestation<Scheme>;
type Verification = certificate::Verification<Scheme>;

fn block() -> Proposal<Digest> {
    Proposal::new(round(1), View::zero(), Sha256::hash(&[b"block"]))
}

/// A vote on the subject that most tests use.
fn vote(member: quorate::Result<Member>) -> Attestation {
    scheme(&member.unwrap()).sign(skip(1)).unwrap()
}

fn votes(dealer: &Dealer, members: &[u16]) -> Vec<Attestation> {
    members.iter().map(|&member| vote(dealer.member(id(member)))).collect()
}

fn flipped(vote: &Attestation, at: usize) -> Attestation {
    let mut bytes = vote.signature.encode().to_vec();
    bytes[at] ^= 1;
    Attestation { signer: vote.signer, signature: Vote::decode(bytes).unwrap().into() }
}

fn verify(scheme: &Scheme, votes: &[Attestation]) -> Verification {
    scheme.verify_attestations(&mut test_rng(), skip(1), votes.to_vec(), &Sequential)
}

fn assemble(scheme: &Scheme, votes: &[Attestation]) -> Result<Certificate, AssemblyError> {
    scheme.assemble(NonEmpty::try_new(votes.iter().cloned()).unwrap(), &Sequential)
}

fn count(scheme: &Scheme, new: &[Attestation], held: &[Attestation]) -> Result<Certificate, Verification> {
    scheme.optimistic_assemble(&mut test_rng(), skip(1), new.to_vec(), held, &Sequential)
}

fn holds(verifier: &Verifier<Peer>, subject: Subject<'_, Digest>, certificate: &Certificate) -> bool {
    verifier.verify_certificate(&mut test_rng(), subject, certificate, &Sequential)
}

fn certify(dealer: &Dealer, subject: Subject<'_, Digest>) -> Certificate {
    let schemes = [1, 2, 3].map(|member| scheme(&dealer.member(id(member)).unwrap()));
    assemble(&schemes[0], &schemes.each_ref().map(|scheme| scheme.sign(subject).unwrap())).unwrap()
}

#[test]
fn any_verified_quorum_assembles_into_the_same_certificate() {
    for keys in ALL {
        let dealer = keys.deal(4);
        let certificates = [[1, 2, 3], [4, 3, 2]].map(|members| {
            let scheme = scheme(&dealer.member(id(1)).unwrap());
            assemble(&scheme, &verify(&scheme, &votes(&dealer, &members)).verified).unwrap()
        });
        assert_eq!(certificates[0], certificates[1]);
        assert!(holds(&light_client(dealer.committee()), skip(1), &certificates[0]), "{keys:?}");
    }
}

#[test]
fn a_vote_is_the_same_bytes_after_a_restart() {
    for keys in ALL {
        let dealer = keys.deal(4);
        let sealed = dealer.sealed(id(2)).unwrap();
        let reopened = Member::from_sealed(dealer.committee().clone(), &sealed, &Backend::software());
        assert_eq!(vote(reopened).encode(), vote(dealer.member(id(2))).encode());
    }
}

#[test]
fn a_validity_signature_alone_is_not_verified() {
    for keys in [SPLIT, SPLIT_WITH_COIN, MAC_WITH_COIN] {
        let (dealer, events) = (keys.deal(4), Events::default());
        let (scheme, wrong) =
            (events.scheme(&dealer.member(id(1)).unwrap()), vote(dealer.broken_member(id(4))));
        assert!(!scheme.verify_attestation(&mut test_rng(), skip(1), &wrong, &Sequential));

        let good = votes(&dealer, &[2, 3]);
        let sorted = count(&scheme, &[wrong.clone(), good[0].clone(), good[1].clone()], &[]).unwrap_err();
        assert_eq!((sorted.verified, sorted.invalid), (good, vec![wrong.signer]));
        assert_eq!(events.convicted(dealer.committee()), [4], "{keys:?}");
    }
}

#[test]
fn a_changed_or_misplaced_vote_is_invalid_and_convicts_no_one() {
    for keys in ALL {
        let (dealer, events) = (keys.deal(4), Events::default());
        let (judge, author) =
            (events.scheme(&dealer.member(id(1)).unwrap()), scheme(&dealer.member(id(2)).unwrap()));
        let good = author.sign(skip(1)).unwrap();
        assert_eq!(verify(&judge, std::slice::from_ref(&good)).verified.len(), 1);

        let renamed = |signer| Attestation { signer, ..good.clone() };
        let misplaced = [
            author.sign(skip(2)).unwrap(),
            renamed(judge.me().unwrap().index()),
            renamed(Participant::new(4)),
        ];
        for bad in (0..width::ANY).step_by(29).map(|at| flipped(&good, at)).chain(misplaced) {
            let sorted = verify(&judge, std::slice::from_ref(&bad));
            assert_eq!((sorted.verified, sorted.invalid), (vec![], vec![bad.signer]), "{keys:?}");
        }
        assert_eq!((events.convicted(dealer.committee()), events.failures()), (vec![], 0));
    }
}

#[test]
fn a_bad_vote_is_named_even_when_the_rest_are_a_quorum() {
    for keys in ALL {
        let dealer = keys.deal(4);
        let (scheme, mut all) = (scheme(&dealer.member(id(1)).unwrap()), votes(&dealer, &[1, 2, 3, 4]));
        all[0].signature = all[1].signature.clone();
        let certificate = count(&scheme, &all, &[]).unwrap_or_else(|sorted| {
            assert_eq!((&sorted.verified[..], &sorted.invalid[..]), (&all[1..], &[all[0].signer][..]));
            assemble(&scheme, &sorted.verified).unwrap()
        });
        assert!(holds(&light_client(dealer.committee()), skip(1), &certificate));
    }
}

#[test]
fn an_enclave_failure_is_no_verdict_and_leaves_no_quorum_to_assemble() {
    for keys in [COMMON, MAC] {
        let (dealer, events, down) = (keys.deal(4), Events::default(), Arc::new(AtomicBool::new(false)));
        let scheme = events.scheme(&dealer.failing_member(id(1), down.clone()).unwrap());
        let (own, others) = ([scheme.sign(skip(1)).unwrap()], votes(&dealer, &[2, 3, 4]));

        down.store(true, Ordering::Relaxed);
        assert_eq!(verify(&scheme, &others[..1]).invalid, []);
        // The engine has not yet counted this validator's own vote, and will.
        let sorted = count(&scheme, &others, &[]).unwrap_err();
        assert!(sorted.invalid.is_empty() && sorted.verified.len() <= 1, "{keys:?}");
        let sorted = count(&scheme, &others[..2], &own).unwrap_err();
        assert!(sorted.invalid.is_empty() && sorted.verified.len() <= 1, "{keys:?}");
        assert!(scheme.sign(skip(2)).is_none() && events.failures() >= 3);

        down.store(false, Ordering::Relaxed);
        assert!(holds(scheme.verifier(), skip(1), &count(&scheme, &others[..2], &own).ok().unwrap()));
    }
}

#[test]
fn a_validators_own_wrong_vote_never_completes_a_quorum() {
    for keys in [STANDARD, SPLIT, MAC_WITH_COIN] {
        let dealer = keys.deal(4);
        let (broken, others) = (dealer.broken_member(id(1)).unwrap(), votes(&dealer, &[2, 3, 4]));

        let early = scheme(&broken);
        let mut held = vec![early.sign(skip(1)).unwrap()];
        let sorted = count(&early, &others[..2], &held).unwrap_err();
        assert_eq!((sorted.verified.len(), sorted.invalid.len()), (1, 0));
        held.extend(sorted.verified);
        let certificate = count(&early, &others[2..], &held).ok().unwrap();
        assert!(holds(&light_client(dealer.committee()), skip(1), &certificate));

        let late = scheme(&broken);
        let forged = Attestation { signer: others[2].signer, ..others[0].clone() };
        let sorted = count(&late, &[others[0].clone(), others[1].clone(), forged], &[]).unwrap_err();
        assert_eq!(sorted.verified.len(), 2);
        assert!(late.sign(skip(1)).is_none(), "{keys:?}");
    }
}

#[test]
fn an_honest_validator_still_votes_after_a_count_has_failed() {
    let dealer = SPLIT_WITH_COIN.deal(4);
    let (scheme, proposal) = (scheme(&dealer.member(id(1)).unwrap()), &block());
    let own = [scheme.sign(skip(1)).unwrap()];
    count(&scheme, &[vote(dealer.member(id(2))), vote(dealer.broken_member(id(3)))], &own).unwrap_err();
    assert_eq!(scheme.sign(skip(1)).as_ref(), Some(&own[0]));
    assert!(scheme.sign(Subject::Notarize { proposal }).is_some());
}

#[test]
fn old_subjects_are_forgotten_but_a_peer_cannot_push_out_a_live_one() {
    let dealer = MAC.deal(4);
    let (scheme, others) = (scheme(&dealer.member(id(1)).unwrap()), votes(&dealer, &[2, 3]));
    let quorum = [scheme.sign(skip(1)).unwrap(), others[0].clone(), others[1].clone()];
    for view in 2..1000 {
        assert!(!scheme.verify_attestation(&mut test_rng(), skip(view), &others[0], &Sequential));
    }
    assert!(assemble(&scheme, &quorum).is_ok());
    for view in 2..130 {
        scheme.sign(skip(view)).unwrap();
    }
    assert_eq!(assemble(&scheme, &quorum), Err(AssemblyError::RecoveryFailed));
    assert!(count(&scheme, &quorum, &[]).is_ok());
}

#[test]
fn assembly_names_what_is_wrong_with_its_votes() {
    let dealer = STANDARD.deal(4);
    let (scheme, good) = (scheme(&dealer.member(id(1)).unwrap()), votes(&dealer, &[2, 3, 4]));
    let with = |last: Attestation| assemble(&scheme, &[good[0].clone(), good[1].clone(), last]);
    let stranger = Participant::new(4);
    assert_eq!(assemble(&scheme, &good[..2]), Err(AssemblyError::InsufficientAttestations(3, 2)));
    assert_eq!(with(good[0].clone()), Err(AssemblyError::DuplicateSigner(good[0].signer)));
    assert_eq!(
        with(Attestation { signer: stranger, ..good[2].clone() }),
        Err(AssemblyError::UnknownSigner(stranger))
    );
    assert_eq!(
        with(flipped(&good[2], width::ANY - 1)),
        Err(AssemblyError::MalformedSignature(good[2].signer))
    );
    assert!(holds(scheme.verifier(), skip(1), &with(good[2].clone()).unwrap()));
}

#[test]
fn a_certificate_holds_for_its_own_subject_and_chain_alone() {
    for keys in [SPLIT_WITH_COIN, COMMON] {
        let (dealer, proposal) = (keys.deal(4), &block());
        let (outsider, subject) = (light_client(dealer.committee()), Subject::Notarize { proposal });
        let certificate = certify(&dealer, subject);
        assert!(holds(&outsider, subject, &certificate));
        assert!(!holds(&outsider, Subject::Finalize { proposal }, &certificate));
        assert!(!holds(&outsider, skip(1), &certificate));

        let public = dealer.committee().key::<Sign>("votes").unwrap().public().clone();
        public.verify(&outsider.message(subject), certificate.signature()).unwrap();
        assert!(!holds(&Verifier::new(b"another chain", public, None).unwrap(), subject, &certificate));

        let other = certify(&dealer, skip(2));
        let mixed = [(subject, &certificate), (skip(3), &other), (skip(2), &other)];
        assert_eq!(
            outsider.verify_certificates_bisect(&mut test_rng(), &mixed, &Sequential),
            [true, false, true]
        );
    }
}

#[test]
fn a_certificate_cannot_swap_drop_or_add_a_coin() {
    let dealer = SPLIT_WITH_COIN.deal(4);
    let [first, second] = [1, 2].map(|view| certify(&dealer, skip(view)));
    let splice = |tail: &[u8]| Certificate::decode([&first.encode()[..49], tail].concat()).unwrap();
    let (swapped, dropped) = (splice(&second.encode()[49..]), splice(&[0]));

    let outsider = light_client(dealer.committee());
    for _before_and_after_it_knows_the_coin in 0..2 {
        assert!(!holds(&outsider, skip(1), &swapped) && !holds(&outsider, skip(1), &dropped));
        assert!(holds(&outsider, skip(1), &first));
    }
    let public = dealer.committee().key("votes").unwrap().public().clone();
    let without_coin = Verifier::new(NAMESPACE, public, None).unwrap();
    assert!(holds(&without_coin, skip(1), &dropped) && !holds(&without_coin, skip(1), &first));
}

#[test]
fn a_round_has_one_coin_and_another_epoch_has_another() {
    let (dealer, proposal) = (MAC_WITH_COIN.deal(4), &block());
    let coin =
        |round, subject| light_client(dealer.committee()).coin(round, &certify(&dealer, subject)).unwrap();
    assert_eq!(coin(round(1), skip(1)), coin(round(1), Subject::Finalize { proposal }));
    let later = Round::new(Epoch::new(2), View::new(1));
    assert_ne!(coin(round(1), skip(1)), coin(later, Subject::Nullify { round: later }));
}

#[test]
fn a_cut_or_overlong_certificate_does_not_decode() {
    let bytes = certify(&MAC_WITH_COIN.deal(4), skip(1)).encode();
    assert_eq!(bytes.len(), Scheme::max_certificate_size(4));
    assert!((0..bytes.len()).all(|len| Certificate::decode(bytes.slice(..len)).is_err()));
    assert!(Certificate::decode([&[65][..], &[0; 66]].concat()).is_err());
}

#[test]
fn an_observer_follows_without_voting() {
    for keys in [SPLIT, COMMON, MAC] {
        let dealer = keys.deal(4);
        let config = Config::new(NAMESPACE, dealer.committee().key("votes").unwrap());
        let observer = Scheme::new(config, validators(dealer.committee())).unwrap();
        assert!(observer.me().is_none() && observer.sign(skip(1)).is_none());
        assert!(holds(observer.verifier(), skip(1), &certify(&dealer, skip(1))));
        match count(&observer, &votes(&dealer, &[1, 2, 3]), &[]) {
            Ok(_) => assert_eq!(keys.0, SplitSignature),
            Err(sorted) => {
                assert!(keys.0 == CommonSignature && sorted.invalid.is_empty() && sorted.verified.len() < 3)
            }
        }
    }
}
