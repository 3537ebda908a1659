//! What a scheme makes of one item.

use alloc::vec::Vec;

use zeroize::Zeroizing;

use crate::Flaw;

/// One item's result, before it gets its operation's type.
#[derive(Clone, Default)]
pub struct ItemResult {
    /// The signature, the plaintext or the coin.
    pub value: Zeroizing<Vec<u8>>,
    /// A ciphertext's opening, or a coin's proof.
    pub witness: Option<Zeroizing<Vec<u8>>>,
    /// Why there is no plaintext.
    pub flaw: Option<Flaw>,
}

impl ItemResult {
    pub(crate) fn witnessed_by(self, witness: &[u8]) -> Self {
        Self { witness: Some(witness.to_vec().into()), ..self }
    }
}

impl From<Result<Vec<u8>, Flaw>> for ItemResult {
    fn from(result: Result<Vec<u8>, Flaw>) -> Self {
        Self { flaw: result.as_ref().err().copied(), value: result.unwrap_or_default().into(), witness: None }
    }
}
