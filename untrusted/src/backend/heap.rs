//! How much of the enclave's heap a call can take. Running out would crash the enclave.

use quorate_common::internal::calls::{Call, Codec};
#[cfg(feature = "sgx")]
use quorate_common::internal::committee::SignedCommittee;
use quorate_common::internal::schemes::input::Input;
use quorate_common::limits;

/// The workspace of any one signature or proof.
const BASE: usize = 1 << 20;
/// For each byte of the request: the bridge's copy, the parsed input, plaintexts and the reply.
const COPIES: usize = 6;
/// For each item: its points, their encodings, and the tables of a proof.
const PER_ITEM: usize = 1536;
/// For each byte of approvals: checking them as a batch makes a table for each.
const APPROVAL_COPIES: usize = 64;
/// The longest result that does not grow with its input: an SLH-DSA signature beside an ECDSA one.
const LONGEST_SIGNATURE: usize = 17_200;
/// Results exist one by one, in the reply, and in the bridge's buffer.
const RESULT_COPIES: usize = 3;

/// For each point of a member's further units: its encoding in the share, the signed message and the reply.
const PER_POINT: usize = 192 * 6;

#[cfg(feature = "signing")]
const LONGEST_TICKET: usize = limits::MEMBERS * (6 + quorate_common::internal::ticket::OFFER_LIMIT);

/// The greatest weight in the committee that `open` names.
#[cfg(feature = "sgx")]
pub(super) fn heaviest(open: &[u8]) -> usize {
    let Ok(Call::Open(open)) = Call::from_bytes("call", open) else { return 1 };
    SignedCommittee::from_bytes(open.committee).map_or(1, |committee| committee.heaviest())
}

/// An upper bound for a member of at most this weight, which a test holds against every scheme.
pub(super) fn need(request: &[u8], weight: usize) -> usize {
    let plain = BASE + COPIES * request.len();
    match Call::from_bytes("call", request) {
        // The enclave refuses a call that cannot be read before it starts work.
        Ok(Call::Check(_)) | Err(_) => plain,
        Ok(Call::Share(share)) => {
            let items = Input::count_items(share.input);
            plain + items * PER_ITEM + (items * weight.saturating_sub(1)).min(limits::BATCH) * PER_POINT
        }
        Ok(Call::Act(act) | Call::ApproveAndAct(act)) => {
            let results = (Input::count_items(act.input) * LONGEST_SIGNATURE).min(limits::INPUT);
            plain + RESULT_COPIES * results + APPROVAL_COPIES * act.approvals.len()
        }
        // A ticket's offers become points and tables, as approvals do. Its task's input does not.
        #[cfg(feature = "signing")]
        Ok(Call::Signing(_)) => plain + APPROVAL_COPIES * request.len().min(LONGEST_TICKET),
        // Opening and set-up are rare, and can wait for the whole heap.
        Ok(_) => usize::MAX,
    }
}
