//! What a handover has given away, whether or not it goes on to finish.

use std::fmt;

use quorate_common::internal::setup::{Plan, Table};
use quorate_common::{MemberId, Variant};

/// Who may hold the carried keys, now that a handover has been authorized. This cannot be taken back.
///
/// It displays as a sentence for the operator.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Released {
    /// The members of the new roster whose enclaves the keys were sent to.
    pub members: Vec<MemberId>,
    /// The names of the common keys, which each of those enclaves may hold whole.
    pub common_keys: Vec<String>,
    /// The names of the standard and split keys, of which each may hold a share.
    pub shared_keys: Vec<String>,
}

impl Released {
    /// `None` if the handover carries no key.
    pub(super) fn new(plan: &Plan, table: &Table) -> Option<Self> {
        let names = |common: bool| -> Vec<_> {
            let specs = plan.carried_keys().map(|(_, key)| &key.spec);
            let of_kind = specs.filter(|spec| (spec.scheme.variant() == Variant::Common) == common);
            of_kind.map(|spec| spec.name.clone()).collect()
        };
        plan.carried_keys().next().map(|_| Self {
            members: table.enclaves.keys().copied().collect(),
            common_keys: names(true),
            shared_keys: names(false),
        })
    }
}

impl fmt::Display for Released {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let members: Vec<_> = self.members.iter().map(MemberId::to_string).collect();
        let held = [("the whole of", &self.common_keys), ("a share of", &self.shared_keys)];
        let held = held.iter().filter(|(_, keys)| !keys.is_empty());
        let held: Vec<_> = held.map(|(how, keys)| format!("{how} {}", keys.join(", "))).collect();
        write!(
            f,
            "operators have signed this handover's authorization, so the new enclave of each of the members {} may now hold {}; \
             if you do not trust those members as you would a committee, rotate these keys",
            members.join(", "),
            held.join(" and ")
        )
    }
}
