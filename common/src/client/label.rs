//! Reads a ciphertext's label without a key.

use crate::schemes::{hpke, tdh2};
use crate::{Ciphertext, Result, limits};

impl<'a> Ciphertext<'a> {
    /// The label that a ciphertext of any scheme claims. Only [`check`](crate::PublicKey::check)
    /// shows that it is the sender's.
    ///
    /// ```
    #[doc = members_with!("mempool", "SplitEncryption")]
    /// use quorate::{Ciphertext, Decrypt};
    ///
    /// let bytes = members[0].key::<Decrypt>("mempool")?.public().encrypt(b"chain 7", b"pay 10")?;
    /// assert_eq!(Ciphertext::label_of(&bytes)?, b"chain 7");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn label_of(bytes: &'a [u8]) -> Result<&'a [u8]> {
        let format = if bytes.starts_with(&hpke::FORMAT.magic) { hpke::FORMAT } else { tdh2::FORMAT };
        // In both formats it is the first field.
        format.reader(bytes)?.bytes(limits::LABEL)
    }
}
