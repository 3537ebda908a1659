//! Evidence convinces anyone who has the committee file, and cannot be made against the honest.

use quorate::{Committee, Error, Evidence, MemberId, Share, Variant};
use quorate_common::internal::base::wire::Writer;
use quorate_common::internal::math::dleq::Statement;
use quorate_common::internal::math::group::{Group, Ristretto, Scalar};

use crate::rig::*;

/// Evidence as anyone can write it.
fn compose(case: &Case, share: &Share, input: &[Item], correction: Option<&[u8]>) -> Vec<u8> {
    let mut out = Writer::default();
    out.raw(b"QRev\x01").bytes(&share.to_bytes()).bytes(&encode(case.batch, input));
    out.u8(correction.is_some().into()).raw(correction.unwrap_or_default());
    out.finish()
}

/// The claim that `share`'s point at `slot` should be `r·vk`, by a sender who knows `r`.
fn correction(case: &Case, share: &Share, slot: usize, u: &[u8], r: Scalar) -> Vec<u8> {
    let body = case.committee().body();
    let key = body.keys[usize::from(case.index())]
        .verification_key(body.position(share.member()).unwrap())
        .unwrap();
    let base = Ristretto::from_bytes(key).unwrap();
    let (point, context) = ((base * r).to_bytes(), [&b"correction"[..], &share.header().to_bytes()].concat());
    let mut out = Writer::default();
    out.count(slot).raw(&point).raw(&Statement::new(&context, u, key, &point).prove(&r, &[base]));
    out.finish()
}

fn judge(case: &Case, evidence: &[u8]) -> quorate::Result<MemberId> {
    Evidence::from_bytes(evidence)?.verify(case.committee())
}

#[track_caller]
fn assert_fails(case: &Case, evidence: &[u8]) {
    assert!(matches!(judge(case, evidence), Err(Error::VerificationFailed { what: "evidence", .. })));
}

/// Runs a collector with the first member's enclave broken.
fn convict(case: &Case, input: &[Item]) -> (Done, Vec<u8>) {
    let mut shares = case.shares(input);
    shares[0] = case.vouch(&case.shift(&shares[0], case.middle(), 1));
    let done = case.collect(input, &shares).done();
    let evidence = done.bad_shares[0].evidence.as_ref().unwrap().to_bytes();
    (done, evidence)
}

#[test]
fn evidence_holds_with_the_committee_file_alone_and_with_no_other() {
    let file = Committee::from_json(DEALER.committee().to_json().as_bytes()).unwrap();
    let others = [next_epoch(&DEALER), twin(&DEALER, |body| body.name.push('2'))];
    for case in cases(Case::has_forensics) {
        let (_, bytes) = convict(&case, &case.input(1));
        let evidence = Evidence::from_bytes(&bytes).unwrap();
        assert_eq!((evidence.verify(&file), evidence.to_bytes()), (Ok(case.id(0)), bytes));
        for other in &others {
            assert!(
                evidence.verify(other.committee()).unwrap_err().to_string().contains("another committee")
            );
        }
    }
}

#[test]
fn evidence_equals_its_own_encoding_and_no_other_evidence() {
    for case in cases(Case::has_forensics) {
        let [(done, bytes), (other, _)] = [1, 2].map(|number| convict(&case, &case.input(number)));
        let read = Evidence::from_bytes(&bytes).ok();
        assert_eq!(read, done.bad_shares[0].evidence);
        assert_ne!(read, other.bad_shares[0].evidence);
    }
}

#[test]
fn no_byte_of_evidence_can_change_unnoticed() {
    for case in cases(Case::has_forensics) {
        let (_, bytes) = convict(&case, &case.input(1));
        assert!(Evidence::from_bytes(&[&bytes[..], &[0]].concat()).is_err());
        // In a batch most bytes are more of the same.
        for at in (0..bytes.len()).step_by(if case.batch { 7 } else { 1 }) {
            let mut changed = bytes.clone();
            changed[at] ^= 1 << (at % 8);
            assert!(judge(&case, &changed).is_err() && judge(&case, &bytes[..at]).is_err(), "byte {at}");
        }
    }
}

#[test]
fn evidence_holds_nothing_that_opens_its_ciphertext() {
    for case in cases(|case| case.has_forensics() && case.decrypts()) {
        let sender = case.sender(0xa7);
        let item = sender.sound();
        let (done, bytes) = convict(&case, &case.around(item.clone()));
        assert_eq!(done.openings[case.middle()], Some(sender.seed));
        let mut secrets = vec![sender.r.to_bytes().to_vec(), sender.shared.to_bytes().to_vec()];
        secrets
            .extend(done.openings.iter().flatten().map(Vec::from).chain(done.outputs.into_iter().flatten()));
        for secret in secrets {
            assert!(!bytes.windows(8).any(|window| window == &secret[..8]));
        }
    }
}

#[test]
fn nothing_that_honest_members_send_can_be_made_into_evidence() {
    for case in every_case() {
        let inputs = [case.input(1), case.input(2)];
        let honest = [case.share(0, &inputs[0]), case.share(0, &inputs[1]), case.share(1, &inputs[0])];
        let request = case.request(4, &inputs[0]);
        // Any header, with the front of any body and the tag of any other.
        let cut = honest[0].body().len() - case.spec.rules().tag_len();
        for header in honest.iter().map(Share::header) {
            for (front, back) in honest.iter().flat_map(|a| honest.iter().map(move |b| (a.body(), b.body())))
            {
                let share = assemble(header, &[&front[..cut], &back[cut..]].concat());
                assert!(request.accuse(&share).is_none());
                inputs.iter().for_each(|input| assert_fails(&case, &compose(&case, &share, input, None)));
            }
        }
        for share in [case.forge(&honest[0]), edit(&honest[0], |body| body.insert(0, 0))] {
            assert_fails(&case, &compose(&case, &share, &inputs[0], None));
        }
        // Under a shorter input an honest share has a wrong length.
        assert_fails(&case, &compose(&case, &honest[0], &inputs[0][1..], None));
    }
}

#[test]
fn a_validity_key_on_a_share_of_another_variant_is_no_evidence() {
    for case in cases(|case| !case.is(Variant::Split)) {
        let input = case.input(1);
        let share = case.share(0, &input);
        let signed = edit(&share, |body| {
            body.extend([0; 64]);
            case.dealer.vouch(share.header(), body).unwrap();
        });
        assert_fails(&case, &compose(&case, &signed, &input, None));
        let done = case.collect(&input, [&signed].into_iter().chain(&case.shares(&input))).done();
        assert_eq!(done.blamed(case.committee()), []);
    }
}

#[test]
fn a_correction_convicts_only_if_it_is_proved_and_differs_from_the_share() {
    for case in cases(|case| case.has_forensics() && case.decrypts()) {
        let sender = case.sender(1);
        let (input, slot) = (case.around(sender.sound()), case.middle());
        let (honest, u) = (case.share(0, &input), &input[slot].data[POINTS..][..32]);
        let wrong = case.vouch(&case.shift(&honest, slot, 1));
        let accuse = |share: &Share, slot, r| {
            compose(&case, share, &input, Some(&correction(&case, share, slot, u, r)))
        };
        assert_eq!(judge(&case, &accuse(&wrong, slot, sender.r)), Ok(case.id(0)));

        assert_fails(&case, &accuse(&honest, slot, sender.r));
        assert_fails(&case, &accuse(&honest, slot, sender.r + Scalar::ONE));
        assert_fails(&case, &accuse(&case.shift(&honest, slot, 1), slot, sender.r));
        assert_fails(&case, &accuse(&case.vouch(&edit(&honest, |body| body.insert(0, 0))), slot, sender.r));
        // A true correction of one point, offered for another.
        for other in [slot + 1, input.len()] {
            assert_fails(&case, &accuse(&honest, other, sender.r));
        }
        let anothers = correction(&case, &case.share(1, &input), slot, u, sender.r);
        assert_fails(&case, &compose(&case, &honest, &input, Some(&anothers)));
    }
}
