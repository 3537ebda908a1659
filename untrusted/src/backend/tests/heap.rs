//! Holds the estimate of a call's heap against what the same code allocates on the software back end.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use quorate_common::internal::client::EnclaveHandle;
use quorate_common::internal::ticket::{Ticket, quota};

use super::{exercise, interactive_schemes, offer, one_round_schemes, sign_together, specs, start};
use crate::backend::gate::{LARGEST_CALL, RESIDENT};
use crate::backend::heap::need;
use crate::signing::{KeyPath, Outcome};
use crate::testing::{Dealer, run_job};
use crate::{Member, MemberId, Result, Scheme, Sign, limits};

/// The most that a first call may leave behind in tables.
const TABLES: usize = 12 << 20;
/// The enclave's allocator rounds a block up, and gives it a header.
const PER_BLOCK: i64 = 32;

/// A member, and how many bytes its calls have left on the heap.
struct Measured(Member, AtomicI64);

impl Measured {
    fn new(dealer: &Dealer, id: u16) -> Arc<Self> {
        Arc::new(Self(dealer.member(MemberId::new(id).unwrap()).unwrap(), AtomicI64::new(0)))
    }

    fn opened(self: &Arc<Self>) -> Member {
        Member::new(self.0.committee().clone(), self.clone())
    }
}

impl EnclaveHandle for Measured {
    fn member(&self) -> MemberId {
        self.0.id()
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        let mut reply = Vec::new();
        let counted = allocation_counter::measure(|| reply = self.0.call(request).unwrap());
        // Tables and a job's secrets stay, and belong to the heap that is set aside for the committee.
        let kept = counted.bytes_current - reply.capacity() as i64;
        assert!(kept <= TABLES as i64);
        self.1.fetch_add(kept + PER_BLOCK * (counted.count_current - 1), Ordering::Relaxed);
        let peak = (counted.bytes_max as i64 + PER_BLOCK * counted.count_max as i64 - kept.max(0)) as usize;
        // The bridge holds a copy of the request, and later one of the reply.
        let used = (peak + request.len()).max(2 * reply.len());
        let need = need(request, self.0.committee().signed().heaviest());
        let allowed = need.min(LARGEST_CALL);
        println!("call {} of {} bytes takes {used} of {allowed}", request[0], request.len());
        assert!(used <= allowed);
        assert!(need < usize::MAX, "a call with no estimate would run alone");
        Ok(reply)
    }
}

fn measured(dealer: &Dealer) -> Member {
    Measured::new(dealer, 1).opened()
}

#[test]
fn no_one_round_scheme_takes_more_heap_than_its_call_reserves() {
    let member = measured(&Dealer::new(1, [1], 0, &specs(&one_round_schemes(), 1)).unwrap());
    for scheme in one_round_schemes() {
        println!("{scheme}");
        // The most items for each of the ways of summing points, and a count just past a power of two.
        let batches: &[usize] = if scheme.name().contains("dsa") { &[1, 33] } else { &[1, 189, 4097] };
        for &items in batches {
            exercise(&member, scheme, items, 0);
        }
        exercise(&member, scheme, 1, limits::INPUT);
    }
}

#[test]
fn no_step_of_a_job_takes_more_heap_than_its_call_reserves() {
    let dealer = Dealer::new(1, 1..=3, 1, &specs(&interactive_schemes(), 2)).unwrap();
    let members = [1, 2, 3].map(|id| Measured::new(&dealer, id).opened());
    for scheme in interactive_schemes() {
        println!("{scheme}");
        sign_together(&members, scheme, 0);
        sign_together(&members, scheme, limits::INPUT);
    }
}

#[test]
fn the_longest_frost_ticket_fits_one_call() {
    let (schemes, size) =
        ([Scheme::SplitSignatureEd25519, Scheme::SplitSignatureBip340], limits::MEMBERS as u16);
    let dealer = Dealer::new(1, 1..=size, 0, &specs(&schemes, size)).unwrap();
    let member = measured(&dealer);
    for key in [0, 1] {
        // A FROST signer does not check who made the other offers.
        let own = offer(&member, member.id(), key);
        let ticket = Ticket { offers: dealer.committee().members().map(|id| (id, own[..].into())).collect() };
        start(&member, member.id(), key, &KeyPath::default(), &ticket).unwrap();
    }
}

/// The largest slot is an ECDSA run among the most signers, with the longest path. The largest committee has the most.
#[test]
fn every_coordinators_slots_fit_beside_the_largest_committee() {
    let (size, each) = (limits::MEMBERS, quota(limits::MEMBERS));
    assert!((1..size).all(|members| members * quota(members) <= size * each));
    let (large, small) = (Scheme::StandardSignatureSecp256k1, Scheme::StandardSignatureP256);
    let keys = [specs(&[large], 128), specs(&[small], 2)].concat();
    assert!(specs(&[large], 129)[0].check(size as u16, 0).is_err(), "a key can have more signers");
    let dealer = Dealer::new(1, 1..=size as u16, 0, &keys).unwrap();
    let position = dealer.committee().signed().body().keys.iter().position(|key| key.spec.scheme == large);
    let (key, path) = (position.unwrap() as u8, KeyPath::new(&[0; limits::PATH]).unwrap());

    let counted = Measured::new(&dealer, 1);
    let others = dealer.committee().members().take(keys[0].signers()).skip(1);
    let signers: Vec<_> =
        [counted.opened()].into_iter().chain(others.map(|id| dealer.member(id).unwrap())).collect();
    let offers = signers.iter().map(|signer| (signer.id(), offer(signer, signer.id(), key).into()));
    let mut ticket = Ticket { offers: offers.collect() };
    let mut fill_the_slots_of = |coordinator: usize| {
        let before = counted.1.load(Ordering::Relaxed);
        let presign = |at: usize| signers[at].key::<Sign>(small.name())?.presign(each)?.path(&path);
        let jobs = [coordinator, 0, 3].map(|at| presign(at).unwrap());
        assert_eq!(run_job(&jobs).unwrap().0, Outcome::Presigned);
        let (own, coordinator) = (&signers[0], signers[coordinator].id());
        for _ in 0..=each {
            ticket.offers.insert(own.id(), offer(own, coordinator, key).into());
            start(own, coordinator, key, &path, &ticket).unwrap();
        }
        (counted.1.load(Ordering::Relaxed) - before) as usize
    };
    // The first coordinator's calls also build tables.
    fill_the_slots_of(1);
    let slots = size * fill_the_slots_of(2);
    // A verification key of the longest kind, for each member and key.
    let committee = size * limits::KEYS * 96;
    println!("slots take {slots} bytes of {RESIDENT}");
    assert!(slots + TABLES + committee <= RESIDENT);
}

#[test]
fn a_heavy_members_shares_fit_too() {
    let schemes = [Scheme::SplitEncryption, Scheme::SplitSignatureG2];
    let member =
        measured(&Dealer::weighted(1, [(1, 20), (2, 20), (3, 1)], 20, &specs(&schemes, 21)).unwrap());
    let (plaintexts, key) = (
        member.key::<crate::Decrypt>(schemes[0].name()).unwrap(),
        member.key::<Sign>(schemes[1].name()).unwrap(),
    );
    let ciphertext = plaintexts.public().encrypt(b"", b"").unwrap();
    plaintexts.batch([crate::Ciphertext::new(b"", &ciphertext); 400]).unwrap().share().unwrap();
    key.batch([b"block".as_slice(); 100]).unwrap().share().unwrap();
}

#[test]
fn a_split_coin_without_proofs_fits_too() {
    let mut keys = specs(&[Scheme::SplitCoin], 1);
    keys[0].forensics = crate::Forensics::None;
    let member = measured(&Dealer::new(1, [1], 0, &keys).unwrap());
    for items in [1, 189, 4097] {
        exercise(&member, Scheme::SplitCoin, items, 0);
    }
}

#[test]
fn the_approvals_of_the_largest_committee_fit_one_call() {
    let scheme = Scheme::CommonSignature;
    let dealer =
        Dealer::new(1, 1..=limits::MEMBERS as u16, 0, &specs(&[scheme], limits::MEMBERS as u16)).unwrap();
    let request = |member: Member| member.key::<Sign>(scheme.name()).unwrap().request(b"block").unwrap();
    let mut collector = request(measured(&dealer)).collector();
    for id in 1..=limits::MEMBERS as u16 {
        collector
            .insert(request(dealer.member(MemberId::new(id).unwrap()).unwrap()).share().unwrap())
            .unwrap();
    }
    assert!(matches!(collector.poll().unwrap(), crate::Progress::Done(_)));
}
