//! What hosts say to each other in the steps, whichever way it travels.

use std::collections::BTreeSet;

use quorate_common::internal::base::message::{Bytes, Rest};
use quorate_common::internal::setup::{Complaint, EnclaveKeys, Role};
use quorate_common::{MemberId, message};

message! {
    /// A member's enclave.
    pub struct Announcement<'a> {
        pub keys: EnclaveKeys,
        /// The validity key's signature of the keys' binding.
        pub signature: [u8; 64],
        /// The platform's evidence for that binding.
        pub evidence: Rest<'a>,
    }
}

message! {
    /// A member's deals, or its letters that go with them. Either part may be empty.
    #[derive(Default)]
    pub struct PerRole<'a> {
        /// From its new enclave.
        pub fresh: Bytes<'a>,
        /// From its old one.
        pub carried: Bytes<'a>,
    }
}

impl PerRole<'_> {
    pub fn of(&self, role: Role) -> &[u8] {
        if role == Role::Fresh { &self.fresh } else { &self.carried }
    }
}

message! {
    /// A complaint, and the deal that it is about.
    #[derive(Clone)]
    pub struct Accusation {
        pub role: Role,
        pub dealer: MemberId,
        pub complaint: Complaint,
    }
}

message! {
    /// What a member publishes about the deals that it received.
    #[derive(Default)]
    pub struct Report {
        /// The members whose contributions it holds.
        pub held: BTreeSet<MemberId>,
        pub accusations: Vec<Accusation>,
    }
}
