//! How much of the enclave's heap a call can take. Running out would crash the enclave.

use quorate_common::internal::base::wire::Reader;
use quorate_common::internal::calls as call;
use quorate_common::{Result, limits};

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

/// An upper bound, which a test holds against every scheme.
pub(super) fn need(request: &[u8]) -> usize {
    let plain = BASE + COPIES * request.len();
    // The enclave refuses a call that cannot be read before it starts work.
    let shape = || shape(request).unwrap_or_default();
    match request.first() {
        Some(&call::CHECK) => plain,
        Some(&call::SHARE) => plain + shape().0 * PER_ITEM,
        Some(&(call::ACT | call::APPROVE_AND_ACT)) => {
            let (items, approvals) = shape();
            let results = (items * LONGEST_SIGNATURE).min(limits::INPUT);
            plain + RESULT_COPIES * results + APPROVAL_COPIES * approvals
        }
        // Opening and set-up are rare, and can wait for the whole heap.
        _ => usize::MAX,
    }
}

/// The number of items in a call's input, and the number of bytes after it.
fn shape(request: &[u8]) -> Result<(usize, usize)> {
    let mut reader = Reader::new("call", request);
    let [_call, _key] = reader.array()?;
    let mut input = Reader::new("input", reader.bytes(call::MAX_MESSAGE)?);
    input.flag()?;
    let mut item = || input.bytes(limits::LABEL).and_then(|_| input.bytes(limits::CIPHERTEXT)).is_ok();
    Ok(((0..limits::BATCH).take_while(|_| item()).count(), reader.rest().len()))
}
