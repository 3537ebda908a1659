//! The first byte of each set-up call. A new enclave takes the first seven in this order.

use crate::calls::SETUP;

/// Makes the enclave's keys. Takes the member, the roster, the old committee's body if there is one,
/// and the attestation's target; gives the keys, the validity key's signature, and a report.
pub const BEGIN: u8 = SETUP;
/// Takes the table; gives a deal, then a contribution for each member of the table.
pub const DEAL: u8 = SETUP + 1;
/// Takes a role, a dealer, its deal and its private message; gives the deal's flaw, or whether the
/// private message held and perhaps a complaint.
pub const CHECK: u8 = SETUP + 2;
/// Takes the dealers; gives the digest of their deals, and this member's verification keys.
pub const FIX: u8 = SETUP + 3;
/// Takes a member and its verification keys; gives whether their proofs hold.
pub const EXTRACTED: u8 = SETUP + 4;
/// Takes operators' signatures over the outcome; gives an opening for each member.
pub const ACTIVATE: u8 = SETUP + 5;
/// Takes a member and its opening; gives whether it held.
pub const OPENED: u8 = SETUP + 6;
/// Gives the sealed keys and the committee's body, and forgets everything.
pub const FINISH: u8 = SETUP + 7;
/// For an enclave that has opened the old epoch. Takes the roster, the table and old operators'
/// signatures; gives a resharing, then the common keys for each member of the table.
pub const RELEASE: u8 = SETUP + 8;
