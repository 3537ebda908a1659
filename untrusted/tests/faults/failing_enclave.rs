//! When a member's own enclave fails, that is what the member hears: never "bad share", never a result.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use quorate::{Approvals, Error, Member, MemberId, Refusal, RefusalKind, Result, Variant};
use quorate_common::internal::calls as call;
use quorate_common::internal::client::EnclaveHandle;

use crate::rig::*;

/// What becomes of the enclave's true reply.
type Failure = fn(Vec<u8>) -> Result<Vec<u8>>;

const FAILURES: [Failure; 5] = [
    |_| Err(Error::Backend("the enclave was lost".into())),
    |_| Ok(call::reply(Err(Refusal::new(RefusalKind::Platform, "out of memory")))),
    |_| Ok(vec![]),
    |reply| Ok(reply[..reply.len() - 1].into()),
    |reply| Ok([reply, vec![0]].concat()),
];

struct Flaky {
    member: Member,
    failure: Failure,
    failing: AtomicBool,
}

impl EnclaveHandle for Flaky {
    fn member(&self) -> MemberId {
        self.member.id()
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        let reply = self.member.call(request)?;
        if self.failing.load(Ordering::Relaxed) { (self.failure)(reply) } else { Ok(reply) }
    }
}

fn flaky(case: &Case, input: &[Item], failure: Failure) -> (Arc<Flaky>, Request) {
    let link = Arc::new(Flaky { member: case.members[4].clone(), failure, failing: true.into() });
    (link.clone(), case.start(&Source::Enclave(link), &[], input).unwrap())
}

#[track_caller]
fn assert_enclave_failed<T: std::fmt::Debug>(result: Result<T>) {
    assert!(matches!(result, Err(Error::Backend(_) | Error::Enclave(_))), "{result:?}");
}

#[test]
fn a_failure_blames_no_share_and_the_collector_goes_on_afterwards() {
    for case in every_case() {
        let input = case.input(1);
        let (shares, truth) = (case.shares(&input), case.truth(&input));
        for failure in FAILURES {
            let (link, request) = flaky(&case, &input, failure);
            assert_enclave_failed(request.share());
            let mut collector = request.collector();
            shares[..3].iter().for_each(|share| collector.insert(share).unwrap());
            if case.spec.approvals == Approvals::Mac {
                assert_enclave_failed(request.authenticate(&shares[0]));
                assert_enclave_failed(request.verify_all(&shares));
                assert_enclave_failed(collector.insert(&case.forge(&shares[0])));
            } else if case.is(Variant::Common) {
                assert_enclave_failed(request.combine(&request.verified(&shares)));
            }
            if case.is(Variant::Common) {
                assert_enclave_failed(collector.poll());
                link.failing.store(false, Ordering::Relaxed);
            }
            let done = collector.poll().unwrap().done();
            assert_eq!((&done.outputs, done.bad_shares.len()), (&truth, 0));
        }
    }
}

#[test]
fn a_reply_without_its_results_is_no_result() {
    for case in cases(|case| case.is(Variant::Common)) {
        let input = case.input(1);
        // Three good approvals, "here are the results", and a list of none.
        let (_, request) = flaky(&case, &input, |_| Ok(vec![0, 1, 1, 1, 1, 0, 0, 0, 0]));
        let mut collector = request.collector();
        case.shares(&input)[..3].iter().for_each(|share| collector.insert(share).unwrap());
        assert_enclave_failed(collector.poll());
    }
}

#[test]
fn a_reply_without_a_share_does_not_make_a_sound_input_malformed() {
    for case in every_case() {
        let input = case.input(1);
        // For a shared key: a public check of no items. Then, for any key: "there is no share".
        let failure: Failure = if case.is_shared() { |_| Ok(vec![0; 10]) } else { |_| Ok(vec![0; 2]) };
        let (_, request) = flaky(&case, &input, failure);
        assert_enclave_failed(request.share());
        if case.is_shared() {
            assert_eq!(request.collector().feed(&case.shares(&input)).done().outputs, case.truth(&input));
        }
    }
}

#[test]
fn a_public_check_without_its_bases_is_not_believed() {
    for case in cases(Case::is_shared) {
        let input = case.input(1);
        // The true flaws, no bases, and an empty share.
        let (_, request) = flaky(&case, &input, |reply| {
            Ok([&reply[..5 + usize::from(reply[4])], &[0, 0, 0, 0, 1, 0, 0, 0, 0]].concat())
        });
        assert_enclave_failed(request.share());
    }
}

#[test]
fn a_key_without_an_enclave_says_so() {
    for case in every_case() {
        let input = case.input(1);
        let request = case.start(&Source::Committee, &[], &input).unwrap();
        assert_eq!(request.share(), Err(Error::NoEnclave));
        let mut collector = request.collector();
        case.shares(&input).iter().for_each(|share| collector.insert(share).unwrap());
        assert_eq!(collector.poll().err(), case.is(Variant::Common).then_some(Error::NoEnclave));
        assert!(collector.bad_shares().is_empty());
    }
}
