//! The enclave's calls are an interface between builds, so no change to them may go unnoticed.

use super::*;
use crate::setup::{Local, run_local};
use quorate_common::Result;

/// An enclave, all of whose calls and replies go into one hash.
struct Recorded(Arc<dyn Instance>, Arc<Mutex<Transcript>>);

impl Instance for Recorded {
    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        let reply = self.0.call(request)?;
        [request, &reply].into_iter().for_each(|bytes| self.1.lock().unwrap().append(bytes));
        Ok(reply)
    }

    fn attestation_target(&self) -> Result<Vec<u8>> {
        self.0.attestation_target()
    }

    fn quote(&self, report: Vec<u8>) -> Result<Vec<u8>> {
        self.0.quote(report)
    }
}

/// The hash was recorded from this code. It shows that the calls have not changed, not that they are right.
#[test]
fn the_enclave_calls_of_a_set_up_and_a_handover_are_those_of_this_interface() {
    let hash = Arc::new(Mutex::new(Transcript::new("test")));
    let start = |seed| Arc::new(Recorded(Seeded::start(EnclaveKind::Software, seed), hash.clone()));
    let epoch = |old: &[Member]| {
        let mut draft = draft(&[1, 2, 3], 1, keys(2));
        draft.previous = old.first().map(|member| member.committee().fingerprint());
        let sessions = (1..=3).map(|member| {
            let body = old.first().map(|member| member.committee().body().clone());
            let plan = Plan::new(Roster::new(draft.clone()).unwrap(), body).unwrap();
            let enclave = start(10 * old.len() as u64 + u64::from(member));
            let previous = old.get(usize::from(member) - 1).cloned();
            session(plan, id(member), enclave, previous)
        });
        let Local { committee, members, .. } = run_local(sessions.collect()).unwrap();
        members.iter().map(|member| open(start(0), &committee, &member.sealed)).collect::<Vec<_>>()
    };
    let first = epoch(&[]);
    assert_eq!(results(&first), results(&epoch(&first)));
    assert_eq!(hex::encode(&hash.lock().unwrap().clone().digest()[..16]), "bff565595857990feb972216b0e28a66");
}
