//! Holds the estimate of a call's heap against what the same code allocates on the software back end.

use std::sync::Arc;

use quorate_common::internal::client::EnclaveHandle;

use super::super::heap::need;
use super::{exercise, specs};
use crate::backend::gate::LARGEST_CALL;
use crate::testing::Dealer;
use crate::{Member, MemberId, Result, Scheme, Sign, limits};

struct Measured(Member);

impl EnclaveHandle for Measured {
    fn member(&self) -> MemberId {
        self.0.id()
    }

    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        let mut reply = Vec::new();
        let counted = allocation_counter::measure(|| reply = self.0.call(request).unwrap());
        // Tables that a first call builds stay, and belong to the heap that is set aside for the committee.
        let kept = counted.bytes_current as usize - reply.capacity();
        assert!(kept <= 12 << 20);
        // The enclave's allocator rounds a block up, and gives it a header.
        let peak = (counted.bytes_max + 32 * counted.count_max) as usize - kept;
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
    let member = dealer.member(MemberId::new(1).unwrap()).unwrap();
    Member::new(dealer.committee().clone(), Arc::new(Measured(member)))
}

#[test]
fn no_scheme_takes_more_heap_than_its_call_reserves() {
    let member = measured(&Dealer::new(1, [1], 0, &specs(Scheme::ALL, 1)).unwrap());
    for &scheme in Scheme::ALL {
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
