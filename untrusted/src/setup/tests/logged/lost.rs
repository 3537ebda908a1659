//! A member whose own enclave fails in the middle of a run.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::UNIX_EPOCH;

use quorate_common::{EnclaveKind, Error, Result};

use super::FOUR;
use crate::backend::Instance;
use crate::setup::SetupError;
use crate::setup::log::Run;
use crate::setup::steps::{NewEnclave, Steps};
use crate::setup::tests::chain::Scenario;
use crate::setup::tests::{START, Seeded, cheap_keys, draft, id, identity, plan};

/// An enclave that is lost after its first call.
struct Lost(Arc<dyn Instance>, AtomicUsize);

impl Instance for Lost {
    fn call(&self, request: &[u8]) -> Result<Vec<u8>> {
        match self.1.fetch_add(1, Ordering::Relaxed) {
            0 => self.0.call(request),
            _ => Err(Error::Backend("the enclave is lost".into())),
        }
    }

    fn attestation_target(&self) -> Result<Vec<u8>> {
        self.0.attestation_target()
    }

    fn quote(&self, report: Vec<u8>) -> Result<Vec<u8>> {
        self.0.quote(report)
    }
}

#[test]
fn a_run_whose_enclave_fails_says_so_each_time_and_does_nothing_more() {
    let scenario = Scenario::new(0, draft(FOUR, 1, cheap_keys(2)));
    let chain = scenario.run();
    let enclave = || Ok(NewEnclave(Arc::new(Lost(Seeded::start(EnclaveKind::Software, 0), 0.into()))));
    let steps = Steps::new(plan(&scenario.draft, None), &identity(id(1)), enclave, None).unwrap();
    let mut run = Run::new(scenario.ledger(), steps, &chain.nodes[&id(1)].files[0]).unwrap();
    (0..).zip(&chain.blocks).for_each(|(height, block)| run.finalize(height, block).unwrap());
    for _ in 0..3 {
        assert!(matches!(run.poll(UNIX_EPOCH + START), Err(SetupError::System(Error::Backend(_)))));
    }
}
