//! Signatures, decryptions and coins.

use std::mem::MaybeUninit;
use std::num::NonZeroU64;

use quorate::{BadShare, Coin, CoinValue, Decryption, Evidence, Flaw, Scheme, Share, Signature, Work};
use quorate_common::internal::schemes::result::ItemResult;

use crate::arguments::{QuorateBytes, QuorateList, QuorateMemory, QuorateText};
use crate::error::{Failure, QuorateError, free, give};

/// What is wrong with a ciphertext. Every honest member finds the same.
#[repr(C)]
pub enum QuorateFlaw {
    /// Nothing.
    None,
    /// It is not a ciphertext of the key's scheme.
    Encoding,
    /// Its format version is unknown to this release.
    Version,
    /// It has another label.
    Label,
    /// Its proof does not hold.
    Proof,
    /// Its masked seed is wrong.
    Seed,
    /// Its body does not open.
    Body,
}

/// What one input gave.
#[repr(C)]
pub struct QuorateOutput {
    /// The signature, the plaintext or the coin. It is empty if there is a flaw.
    value: QuorateBytes<'static>,
    /// A ciphertext's opening, which is as secret as its plaintext, or a BLS coin's proof. Otherwise empty.
    witness: QuorateBytes<'static>,
    /// Any client can send a malformed ciphertext, so that is an outcome and no error.
    flaw: QuorateFlaw,
}

/// A share that did not count.
#[repr(C)]
pub struct QuorateBadShare {
    /// The member that it names. Without evidence, anyone may have made it.
    member: u16,
    /// Why, in words that follow "the share".
    reason: QuorateText<'static>,
    /// Empty, unless the member's enclave signed a wrong share. Only this is blame.
    evidence: QuorateBytes<'static>,
}

/// Outputs, and how they came about. Free it with `quorate_result_free`.
#[repr(C)]
pub struct QuorateResult {
    /// One for each input, in order.
    outputs: QuorateList<'static, QuorateOutput>,
    /// Those that were noticed. A result that passes its check at once clears no one.
    bad_shares: QuorateList<'static, QuorateBadShare>,
    /// Empty, unless a ciphertext has `QUORATE_FLAW_SEED`, which no opening shows. Then it is a quorum of
    /// shares with which any collector finds the same.
    proof: QuorateList<'static, QuorateBytes<'static>>,
    /// Private.
    memory: Box<QuorateMemory>,
}

/// An output of Quorate's, or a batch of them.
pub(crate) trait Outputs {
    fn copy(&self, memory: &mut QuorateMemory, to: &mut Vec<QuorateOutput>);
}

impl Outputs for Signature {
    fn copy(&self, memory: &mut QuorateMemory, to: &mut Vec<QuorateOutput>) {
        let (value, witness) = (memory.bytes(self.as_bytes()), memory.bytes(&[]));
        to.push(QuorateOutput { value, witness, flaw: QuorateFlaw::None });
    }
}

impl Outputs for CoinValue {
    fn copy(&self, memory: &mut QuorateMemory, to: &mut Vec<QuorateOutput>) {
        let (value, witness) =
            (memory.bytes(self.as_bytes()), memory.bytes(self.proof().unwrap_or_default()));
        to.push(QuorateOutput { value, witness, flaw: QuorateFlaw::None });
    }
}

impl Outputs for Decryption {
    fn copy(&self, memory: &mut QuorateMemory, to: &mut Vec<QuorateOutput>) {
        to.push(QuorateOutput {
            value: memory.bytes(self.plaintext().unwrap_or_default()),
            witness: memory.bytes(self.opening().unwrap_or_default()),
            flaw: match self.plaintext() {
                Ok(_) => QuorateFlaw::None,
                Err(Flaw::Version) => QuorateFlaw::Version,
                Err(Flaw::Label) => QuorateFlaw::Label,
                Err(Flaw::Proof) => QuorateFlaw::Proof,
                Err(Flaw::Seed) => QuorateFlaw::Seed,
                Err(Flaw::Body) => QuorateFlaw::Body,
                Err(_) => QuorateFlaw::Encoding,
            },
        });
    }
}

impl<T: Outputs> Outputs for Vec<T> {
    fn copy(&self, memory: &mut QuorateMemory, to: &mut Vec<QuorateOutput>) {
        self.iter().for_each(|output| output.copy(memory, to));
    }
}

impl QuorateResult {
    pub(crate) fn new(output: &impl Outputs, bad_shares: &[BadShare], proof: &[Share]) -> Self {
        let (mut memory, mut outputs) = (Box::<QuorateMemory>::default(), Vec::new());
        output.copy(&mut memory, &mut outputs);
        let bad_share = |bad: &BadShare| QuorateBadShare {
            member: bad.member.get(),
            reason: memory.text(bad.reason),
            evidence: memory.bytes(&bad.evidence.as_ref().map(Evidence::to_bytes).unwrap_or_default()),
        };
        let bad_shares = bad_shares.iter().map(bad_share).collect();
        let proof = proof.iter().map(|share| memory.bytes(&share.to_bytes())).collect();
        Self {
            outputs: memory.list(outputs),
            bad_shares: memory.list(bad_shares),
            proof: memory.list(proof),
            memory,
        }
    }
}

/// Turns a coin's 32 bytes into a number below `choices`, each exactly as likely.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_coin_pick(
    coin: QuorateBytes<'_>,
    choices: u64,
    out: Option<&mut MaybeUninit<u64>>,
) -> Option<Box<QuorateError>> {
    give(out, || {
        let choices =
            NonZeroU64::new(choices).ok_or_else(|| Failure::invalid("choices", "it must be at least 1"))?;
        let item = ItemResult::from(Ok(coin.array::<32>("coin")?.to_vec()));
        // A pick depends on the value alone, whatever the scheme.
        Ok(Coin::output(Scheme::StandardCoin, vec![item]).pick(choices))
    })
}

/// Wipes and frees a result.
#[unsafe(no_mangle)]
pub extern "C" fn quorate_result_free(result: Option<Box<QuorateResult>>) {
    free(result);
}
