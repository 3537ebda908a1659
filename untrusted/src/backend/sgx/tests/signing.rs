//! Jobs among enclaves, under many threads, large inputs and loss.

use std::sync::Arc;

use quorate_common::internal::ticket::Ticket;
use quorate_edl::THREADS;

use super::super::Running;
use super::running::{at_once, lose, open_sealed};
use super::{backend, interactive_schemes, offer, sign_together, specs, start};
use crate::signing::KeyPath;
use crate::{Error, Member, RefusalKind, Scheme, limits, setup};

fn three_members(schemes: &[Scheme]) -> (Vec<Member>, Vec<Arc<Running>>) {
    let local = setup::local(3, 1, &specs(schemes, 2), &backend()).unwrap();
    local.members.iter().map(|member| open_sealed(local.committee.clone(), &member.sealed)).unzip()
}

#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn every_interactive_scheme_signs_the_longest_input_among_more_jobs_than_threads() {
    let schemes = interactive_schemes();
    let (members, _) = three_members(&schemes);
    at_once(2 * THREADS, |index| {
        let bytes = if index < schemes.len() { limits::INPUT } else { index };
        sign_together(&members, schemes[index % schemes.len()], bytes);
    });
}

#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn a_lost_enclaves_offers_are_gone_and_its_member_signs_again() {
    let schemes = interactive_schemes();
    let (members, enclaves) = three_members(&schemes);
    let coordinator = members[0].id();
    for (key, spec) in (0..).zip(members[0].committee().signed().body().keys.iter().map(|key| &key.spec)) {
        sign_together(&members, spec.scheme, 1);
        let offers = members.iter().map(|member| (member.id(), offer(member, coordinator, key).into()));
        let ticket = Ticket { offers: offers.take(spec.signers()).collect() };
        lose(&enclaves[0]);

        let step = |member| start(member, coordinator, key, &KeyPath::default(), &ticket);
        assert!(
            matches!(step(&members[0]), Err(Error::Enclave(refusal)) if refusal.kind == RefusalKind::State)
        );
        step(&members[1]).unwrap();
        sign_together(&members[..spec.signers()], spec.scheme, 2);
    }
}
