//! Sequences of calls to one enclave, as a hostile host would make them: honest ones out of order,
//! repeated and edited.
//!
//! No call may panic, and no reply may hold a secret or a result that no quorum approved.
#![no_main]

use std::collections::HashSet;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use quorate::{Approvals, Error, Variant};
use quorate_common::internal::calls as call;
use quorate_fuzz::rig::{Case, DEALER, approval, encode};
use quorate_fuzz::scripts::{Host, Replayable, generate};
use quorate_fuzz::{Tape, sow};
use quorate_trusted::Enclave;
use quorate_trusted::testing::Secrets;

struct World {
    hosts: Vec<Host>,
    /// The first bytes of all that must stay inside.
    hidden: HashSet<[u8; 16]>,
}

static WORLD: LazyLock<World> = LazyLock::new(|| {
    let platform = Replayable::new(0);
    let mut first = generate(None);
    let mut second = generate(Some(&mut first));
    let dealt = DEALER.secrets(DEALER.committee().members().next().unwrap()).unwrap();
    let mut host = Host::new(0);
    host.open(&dealt.seal(&platform).unwrap(), DEALER.committee());

    let mut hidden = HashSet::new();
    let made = [&first, &second].map(|generation| Secrets::unseal(&platform, &generation.sealed[0]).unwrap());
    for secrets in made.iter().chain([dealt]) {
        let all = secrets.keys.iter().chain([&secrets.validity, &secrets.mac]);
        hidden.extend(all.map(|secret| *secret.first_chunk().unwrap()));
    }
    for case in Case::all(&DEALER) {
        let (approved, withheld) = (case.input(1), case.input(9));
        host.send(case.share_call(&encode(case.batch, &approved)));
        if !case.is(Variant::Common) {
            continue;
        }
        let shares = case.shares(&approved);
        let approvals: Vec<_> = shares.iter().map(approval).collect();
        host.send(case.act_call(&approved, &approvals));
        if case.spec.approvals == Approvals::Mac {
            host.send(case.check_call(&shares[0].header().input, &approvals));
        }
        // One approval short of a quorum, with a repeat and a stray to make up the number.
        let few = case.shares(&withheld);
        host.send(case.act_call(&withheld, &[&few[0], &few[1], &few[1], &shares[2]].map(approval)));
        hidden.insert(*case.truth(&withheld)[case.middle()].as_ref().unwrap().last_chunk().unwrap());
    }
    World { hosts: vec![host, first.hosts.swap_remove(0), second.hosts.swap_remove(0)], hidden }
});

/// Each call, with one bit to flip, after those that it needs.
fn seeds() -> impl Iterator<Item = Vec<u8>> {
    (0..).zip(&WORLD.hosts).flat_map(|(script, host)| {
        (0..=u8::try_from(host.calls.len()).unwrap()).map(move |next| {
            let before = if script == 0 { next.min(1) } else { next };
            vec![script, before, next, 1, 1, 40, 0, 1, 0]
        })
    })
}

fuzz_target!(init: sow(seeds()), |data: &[u8]| {
    let mut tape = Tape(data);
    let host = tape.pick(&WORLD.hosts);
    let enclave = Enclave::new(Replayable::new(host.run));
    for request in &host.calls[..tape.below(host.calls.len() + 1)] {
        call::payload(&enclave.call(request)).unwrap();
    }
    for _ in 0..24 {
        let honest = tape.pick(&host.calls);
        let reply = enclave.call(&tape.edit(honest));
        assert!(matches!(call::payload(&reply), Ok(_) | Err(Error::Enclave(_))));
        assert!(!reply.array_windows().any(|window| WORLD.hidden.contains(window)), "a reply leaks");
        if tape.is_empty() {
            break;
        }
    }
});
