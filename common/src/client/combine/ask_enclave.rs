//! Combining for a common key: the enclave checks a quorum of approvals, and then uses the whole key
//! (SplitTEE, section 3.2).

use alloc::sync::Arc;
use alloc::vec::Vec;

use spin::Once;

use super::{Attempt, Combiner, DecodedShare};
use crate::calls::ActReply;
use crate::client::enclave::{EnclaveCalls, EnclaveHandle};
use crate::committee::quorum::Voter;
use crate::schemes::input::{Input, Item};
use crate::schemes::result::ItemResult;
use crate::schemes::table::Rules;
use crate::schemes::{Points, Trust};
use crate::{Error, Flaw, Result, Share};

/// What a host knows of a common key.
#[derive(Clone, Copy)]
pub(crate) struct CommonKey {
    /// Its position in the committee.
    pub position: u8,
    pub rules: Rules,
    /// The public check of one item.
    pub check: fn(Item<'_>) -> Option<Flaw>,
}

pub(super) struct AskEnclave {
    key: CommonKey,
    input: Arc<Input>,
    /// `None` for a key from a bare committee, which cannot combine.
    enclave: Option<Arc<dyn EnclaveHandle>>,
    flaws: Once<Vec<Option<Flaw>>>,
}

impl AskEnclave {
    pub fn new(key: CommonKey, input: Arc<Input>, enclave: Option<Arc<dyn EnclaveHandle>>) -> Self {
        Self { key, input, enclave, flaws: Once::new() }
    }
}

impl Combiner for AskEnclave {
    fn flaws(&self) -> &[Option<Flaw>] {
        let check = |index| self.input.item(index).and_then(self.key.check);
        self.flaws.call_once(|| (0..self.input.len()).map(check).collect())
    }

    fn decode(&self, _: Voter, body: &[u8]) -> Option<Points> {
        (body.len() == self.key.rules.tag_len()).then_some(Points::None)
    }

    /// An approval has no points that could be wrong.
    fn all_correct(&self, _: &[&DecodedShare]) -> bool {
        true
    }

    /// The enclave trusts no host, so it checks the approvals even if they have been verified.
    fn combine(
        &self,
        quorum: &[&DecodedShare],
        results: &mut [Option<ItemResult>],
        _: Trust,
        own: Option<&Share>,
    ) -> Result<Attempt> {
        let enclave = self.enclave.as_deref().ok_or(Error::NoEnclave)?;
        let calls =
            EnclaveCalls { enclave, key: self.key.position, rules: self.key.rules, input: &self.input };
        let ActReply { verdicts, results: released } =
            calls.act(quorum.iter().map(|decoded| &decoded.share), own)?;
        let Some(released) = released else { return Ok(Attempt::Refused(verdicts.0)) };
        for (entry, result) in results.iter_mut().zip(released) {
            entry.get_or_insert(result);
        }
        Ok(Attempt::Complete)
    }
}
