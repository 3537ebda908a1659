//! One enclave under many threads, large inputs, wrong arguments and loss.

use std::sync::{Arc, Barrier};
use std::{ptr, thread};

use quorate_common::internal::calls as call;
use quorate_edl::{Call, Fetch, THREADS};

use super::super::Running;
use super::{backend, exercise, lone_member, one_round_schemes};
use crate::backend::Instance;
use crate::member::Opened;
use crate::{Committee, Error, Member, Scheme, Sign, limits};

fn start() -> Arc<Running> {
    Arc::new(Running::start(backend().sgx.unwrap()).unwrap())
}

fn open(schemes: &[Scheme]) -> (Member, Arc<Running>) {
    let (committee, sealed) = lone_member(schemes);
    open_sealed(committee, &sealed)
}

pub(super) fn open_sealed(committee: Committee, sealed: &[u8]) -> (Member, Arc<Running>) {
    let running = start();
    let reply = running.call(call::start(call::OPEN, 0).bytes(sealed).raw(&committee.to_bytes()).as_bytes());
    let id = call::payload(&reply.unwrap()).unwrap().member().unwrap();
    (Member::new(committee, Arc::new(Opened(id, running.clone()))), running)
}

/// Takes the enclave from under its callers, as a suspend does.
pub(super) fn lose(running: &Running) {
    sgx_urts::rsgx_destroy_enclave(running.enclave().unwrap().id).unwrap();
}

pub(super) fn at_once(threads: usize, work: impl Fn(usize) + Sync) {
    let (barrier, work) = (&Barrier::new(threads), &work);
    thread::scope(|scope| {
        for index in 0..threads {
            scope.spawn(move || {
                barrier.wait();
                work(index);
            });
        }
    });
}

#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn more_callers_than_threads_each_get_their_own_long_reply() {
    let (member, _) = open(&[Scheme::CommonEncryption]);
    at_once(6 * THREADS, |index| {
        for _ in 0..10 {
            exercise(&member, Scheme::CommonEncryption, 1, 100_000 + index);
        }
    });
}

#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn replies_of_every_length_around_the_first_buffer_arrive_whole() {
    let (member, _) = open(&[Scheme::CommonEncryption]);
    for bytes in 4050..4250 {
        exercise(&member, Scheme::CommonEncryption, 1, bytes);
    }
}

#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn every_one_round_scheme_takes_the_longest_input_from_all_threads_at_once() {
    let schemes = one_round_schemes();
    let (member, _) = open(&schemes);
    assert!(schemes.len() > THREADS);
    at_once(schemes.len(), |index| exercise(&member, schemes[index], 1, limits::INPUT));
}

#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn the_largest_batches_run_from_all_threads_at_once() {
    use Scheme::*;
    let schemes =
        [SplitEncryption, SplitSignature, StandardCoin, CommonEncryption, CommonSignature, CommonCoin];
    let (member, _) = open(&schemes);
    at_once(THREADS + 1, |index| {
        exercise(&member, schemes[index.min(schemes.len() - 1)], limits::BATCH, limits::INPUT);
    });
}

#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn a_lost_enclave_is_loaded_again_and_gives_the_same_shares() {
    let (member, running) = open(&[Scheme::SplitSignature]);
    let key = member.key::<Sign>(Scheme::SplitSignature.name()).unwrap();
    let share = || key.request(b"block").unwrap().share().unwrap().to_bytes();
    let before = share();
    for _ in 0..2 {
        let id = running.enclave().unwrap().id;
        lose(&running);
        at_once(2 * THREADS, |_| assert_eq!(share(), before));
        assert_ne!(running.enclave().unwrap().id, id);
    }
}

unsafe extern "C" {
    fn fork() -> i32;
    fn waitpid(child: i32, status: &mut i32, options: i32) -> i32;
    safe fn alarm(seconds: u32) -> u32;
    safe fn _exit(code: i32) -> !;
}

#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn a_forked_child_loads_its_own_enclave_and_leaves_its_parents_alone() {
    let (member, running) = open(&[Scheme::SplitSignature]);
    let key = member.key::<Sign>(Scheme::SplitSignature.name()).unwrap();
    let share = || key.request(b"block").and_then(|request| request.share()).map(|share| share.to_bytes());
    let (before, parents) = (share().unwrap(), running.enclave().unwrap().id);

    // As if other threads were inside. They do not exist in the child, and would never leave.
    let inside: Vec<_> = (0..THREADS).map(|_| running.own().gate.enter(0)).collect();
    // SAFETY: the tests run one at a time, so no other thread holds a lock that the child needs.
    let child = unsafe { fork() };
    if child == 0 {
        alarm(120);
        let own = running.enclave().is_ok_and(|enclave| enclave.id != parents);
        _exit(i32::from(!own || share() != Ok(before)));
    }
    drop(inside);
    let mut status = -1;
    // SAFETY: the function writes one integer.
    assert_eq!((unsafe { waitpid(child, &mut status, 0) }, status), (child, 0));
    assert_eq!((share().unwrap(), running.enclave().unwrap().id), (before, parents));
}

#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn losing_the_enclave_during_set_up_is_an_error_that_says_so() {
    let running = start();
    lose(&running);
    assert!(
        matches!(running.call(&[call::SETUP]), Err(Error::Backend(text)) if text.contains("during set-up"))
    );
}

#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn any_request_gets_an_answer_or_is_refused_for_its_length() {
    let (_, running) = open(&[Scheme::CommonSignature]);
    let refused =
        |request: &[u8]| matches!(call::payload(&running.call(request).unwrap()), Err(Error::Enclave(_)));
    assert!(refused(&[]) && refused(&vec![call::ACT; call::MAX_MESSAGE]));
    for name in 0..=u8::MAX {
        assert!(refused(&[name, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff]), "call {name}");
    }
    assert!(matches!(running.call(&vec![0; call::MAX_MESSAGE + 1]), Err(Error::Limit { .. })));
}

#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn null_pointers_and_wrong_slots_get_nothing() {
    let enclave = start().enclave().unwrap();
    let mut buffer = [0; 256];
    let room = buffer.as_mut_ptr();
    let call = |slot, reply, capacity| {
        let mut call = Call { result: 9, slot, request: ptr::null(), length: 64, reply, capacity };
        // SAFETY: each pointer is null, or to a buffer of at least the stated size.
        unsafe { enclave.enter(Call::INDEX, &mut call) }.map(|()| call.result).unwrap()
    };
    let fetch = |slot, reply, length| {
        let mut fetch = Fetch { result: 9, slot, reply, length };
        // SAFETY: as above.
        unsafe { enclave.enter(Fetch::INDEX, &mut fetch) }.map(|()| fetch.result).unwrap()
    };
    assert_eq!([call(THREADS, room, 256), call(0, ptr::null_mut(), 256), call(0, room, 0)], [0; 3]);
    let length = call(0, room, 1);
    assert!((2..256).contains(&length));
    assert_eq!(
        [fetch(1, room, length), fetch(usize::MAX, room, length), fetch(0, room, length)],
        [0, 0, length]
    );
    for (reply, asked) in [(ptr::null_mut(), length), (room, length + 1)] {
        call(0, room, 1);
        assert_eq!(fetch(0, reply, asked), 0);
    }
}
