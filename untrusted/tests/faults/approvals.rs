//! A common key's enclave counts approvals itself, whatever its host says.

use quorate::{Approvals, Error, RefusalKind, Rejection, Share, Variant};
use quorate_common::internal::calls as call;

use crate::rig::*;

fn common() -> impl Iterator<Item = Case> {
    cases(|case| case.is(Variant::Common))
}

fn approvals(case: &Case, input: &[Item]) -> Vec<Approval> {
    case.shares(input).iter().map(approval).collect()
}

fn nothing<const N: usize>(verdicts: [bool; N]) -> Acted {
    Acted { verdicts: verdicts.into(), results: None }
}

#[test]
fn the_enclave_acts_on_a_quorum_of_distinct_members_and_on_no_less() {
    for case in common() {
        let input = case.input(1);
        let good = approvals(&case, &input);
        let pick = |seats: &[usize]| seats.iter().map(|&seat| good[seat].clone()).collect::<Vec<_>>();
        assert_eq!(case.act(&input, &[]), nothing([]));
        assert_eq!(case.act(&input, &pick(&[0, 0, 0])), nothing([true; 3]));
        assert_eq!(case.act(&input, &pick(&[0, 1, 0, 1])), nothing([true; 4]));
        let results = case.truth(&input).into_iter().map(|value| (true, value.unwrap())).collect();
        assert_eq!(case.act(&input, &pick(&[4, 1, 4, 2])).results, Some(results));
    }
}

#[test]
fn an_enclave_that_approves_in_passing_counts_its_own_member_once() {
    for case in common() {
        let input = case.input(1);
        let (shares, member) = (case.shares(&input), &case.members[0]);
        let acts = |others: [&Share; 2]| {
            let mut request = case.act_call(&input, &others.map(approval));
            request[0] = call::APPROVE_AND_ACT;
            call::payload(&member.call(&request).unwrap()).unwrap().rest().len() > 3
        };
        assert!(acts([&shares[1], &shares[2]]));
        for second in [&shares[0], &shares[1], &case.forge(&shares[2])] {
            assert!(!acts([&shares[1], second]));
        }

        // The verdicts on the others' approvals must not slip by the one that is not sent.
        let request = case.request(0, &input);
        let (own, fake) = (request.share().unwrap(), case.forge(&shares[2]));
        for first in [[&own, &fake, &shares[1]], [&shares[1], &own, &fake], [&fake, &shares[1], &own]] {
            let done = request.collector().feed(first.into_iter().chain([&shares[3]])).done();
            assert_eq!(done.reasons(), [(case.id(2), Rejection::NotAuthentic)]);
        }
    }
}

#[test]
fn the_enclave_names_approvals_that_are_for_something_else() {
    let (epoch, committee) = (next_epoch(&DEALER), twin(&DEALER, |body| body.name.push('2')));
    for case in common() {
        let input = case.input(1);
        let good = approvals(&case, &input);
        let mut odd: Vec<Vec<Approval>> = strays(&case, &input, &epoch, &committee)
            .iter()
            .map(|(shares, _)| shares.iter().map(approval).collect())
            .collect();
        // Other keys that take this very input: only the key's place and scheme differ.
        let alike = |other: &Case| {
            other.is(Variant::Common)
                && (other.spec.scheme.purpose(), other.batch) == (case.spec.scheme.purpose(), case.batch)
        };
        odd.extend(
            cases(alike).filter(|other| other.spec != case.spec).map(|other| approvals(&other, &input)),
        );
        for odd in odd.iter().filter(|odd| odd[0].1.len() == good[0].1.len()) {
            assert_eq!(case.act(&input, &odd[..3]), nothing([false; 3]));
            let mixed = [good[0].clone(), odd[1].clone(), good[2].clone()];
            assert_eq!(case.act(&input, &mixed), nothing([true, false, true]));
        }
    }
}

#[test]
fn an_approval_for_one_key_is_none_for_another_of_the_same_scheme() {
    for case in cases(|case| case.is(Variant::Common) && !case.decrypts() && !case.batch) {
        let mut second = case.spec.clone();
        second.name.push('2');
        let dealer =
            quorate::testing::Dealer::new(3, 1..=5, 2, &[case.spec.clone(), second.clone()]).unwrap();
        let (case, input) = (case.under(&dealer), case.input(1));
        let odd = approvals(&Case { spec: second, ..case.clone() }, &input);
        assert_eq!(case.act(&input, &odd), nothing([false; 5]));
    }
}

#[test]
fn a_bad_approval_is_never_counted_wherever_it_stands() {
    for case in common() {
        let input = case.input(1);
        let good = approvals(&case, &input);
        let len = good[0].1.len();
        for place in 0..3 {
            let (member, tag) = good[place].clone();
            let flipped = |at: usize| {
                let mut tag = tag.clone();
                tag[at] ^= 1;
                (member, tag)
            };
            let others = [(member, vec![0xff; len]), (member, good[4].1.clone()), (6, tag.clone())];
            for bad in [flipped(0), flipped(len - 1)].into_iter().chain(others) {
                let mut list = good[..3].to_vec();
                list[place] = bad;
                assert_eq!(case.act(&input, &list), nothing([0, 1, 2].map(|i| i != place)));
            }
        }
    }
}

#[test]
fn a_bad_approval_does_not_hide_the_same_members_good_one() {
    for case in common() {
        let input = case.input(1);
        let shares = case.shares(&input);
        let acted =
            case.act(&input, &[&case.forge(&shares[0]), &shares[0], &shares[1], &shares[2]].map(approval));
        assert_eq!((acted.verdicts, acted.results.is_some()), (vec![false, true, true, true], true));
    }
}

#[test]
fn only_an_enclave_checks_a_mac_and_it_gives_nothing_but_verdicts() {
    for case in cases(|case| case.spec.approvals == Approvals::Mac) {
        let input = case.input(1);
        let shares = case.shares(&input);
        let list =
            [&shares[0], &case.forge(&shares[1]), &rename(&shares[0], case.id(2)), &shares[3]].map(approval);
        let reply = case.members[4].call(&case.check_call(&shares[0].header().input, &list)).unwrap();
        assert_eq!(call::payload(&reply).unwrap().rest(), [1, 0, 0, 1]);
        let bare = case.start(&Source::Committee, &[], &input).unwrap();
        assert_eq!(bare.authenticate(&shares[0]).err(), Some(Error::NoEnclave));
    }
}

#[test]
fn a_call_that_does_not_fit_its_key_is_refused() {
    for case in every_case() {
        let input = case.input(1);
        let (good, member) = (approvals(&case, &input), &case.members[0]);
        let refused = |request: &[u8]| assert_eq!(refusal(member, request), RefusalKind::Request);
        let (share, act) = (case.share_call(&encode(case.batch, &input)), case.act_call(&input, &good));
        let check = case.check_call(&[0; 32], &[]);
        for request in [&share, &act, &check] {
            refused(&[&request[..], &[0]].concat());
            refused(&request[..request.len() - 1]);
            refused(&[&[request[0], 64], &request[2..]].concat());
        }
        if case.is_shared() {
            refused(&case.act_call(&input, &[]));
        } else {
            refused(&case.act_call(&input, &[good[0].clone(), good[1].clone(), (0, good[2].1.clone())]));
        }
        if case.spec.approvals == Approvals::Signed {
            refused(&check);
        }
    }
    for request in [&[][..], &[0], &[call::SETUP - 1]] {
        assert_eq!(refusal(&every_case().next().unwrap().members[0], request), RefusalKind::Request);
    }
}

#[test]
fn a_list_of_approvals_is_refused_unless_each_has_an_id_and_a_tag_of_the_keys_length() {
    for case in common() {
        let input = case.input(1);
        let good = approvals(&case, &input);
        let changed = |change: &dyn Fn(&mut Approval), count: usize| {
            let mut list = good.clone();
            list.iter_mut().take(count).for_each(change);
            refusal(&case.members[0], &case.act_call(&input, &list))
        };
        for count in [1, good.len()] {
            assert_eq!(changed(&|approval| approval.1.push(0), count), RefusalKind::Request);
            assert_eq!(changed(&|approval| approval.1.clear(), count), RefusalKind::Request);
            assert_eq!(changed(&|approval| approval.0 = 0, count), RefusalKind::Request);
        }
    }
}

#[test]
fn a_list_of_approvals_with_no_room_for_their_members_is_refused() {
    use quorate_common::internal::calls::{ApprovalList, Codec};

    let is_read =
        |entry: &[u8]| ApprovalList::from_bytes("approvals", &[&[0, 0, 0, 1][..], entry].concat()).is_ok();
    assert!(!is_read(&[]) && !is_read(&[1]) && is_read(&[0, 1]));
}
