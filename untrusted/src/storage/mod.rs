//! Members' directories on disk.
//!
//! A directory holds one epoch: the public [`COMMITTEE_FILE`] and the member's [`SEALED_FILE`]. It holds
//! keys only once it is whole, and nothing in it is ever replaced. Its files have mode 0600.
//!
//! Its loose keys are `loose/ID.sealed` in the directory, and CGGMP's primes `primes.sealed`.
//!
//! All else that a member stores later goes beside the directory, under a name that begins with the directory's.
//! If the directory is a mount point, or its parent cannot be written, these go inside it instead.
//!
//! | Name | Holds |
//! |---|---|
//! | `DIR.FINGERPRINT.sealed` | the keys, from [`NewDirectory::secure`] until the directory is written |
//! | `DIR.run` | the [`RunFile`] of a run over a log, which is always beside the directory |
//! | `DIR.evidence/` | the evidence given to [`Member::convict`](crate::Member::convict) |
//! | `DIR.successor-FINGERPRINT.json` | for a member that has left, the next epoch's committee |
//! | `DIR.succession-FINGERPRINT` | this operator's signature of the next epoch, from `quorate succeed` |
//!
//! Every error names its file. [`Error::NotFound`](crate::Error::NotFound) means that it is missing,
//! [`Error::File`](crate::Error::File) that the path or the content is wrong, and
//! [`Error::Disk`](crate::Error::Disk) that the disk failed.

mod claim;
mod erase;
pub(crate) mod evidence;
mod location;
pub(crate) mod loose;
mod new_directory;
mod read;
mod room;
mod run_file;
mod succession;
mod successor;
#[cfg(test)]
mod tests;

#[doc(hidden)]
pub use crate::file;
pub use erase::erase_member;
#[doc(hidden)]
pub use erase::{Erasure, Target};
#[doc(hidden)]
pub use evidence::keep_evidence;
pub use new_directory::NewDirectory;
#[doc(hidden)]
pub use new_directory::secured_files;
pub use read::{COMMITTEE_FILE, SEALED_FILE, read_member};
pub use run_file::RunFile;
#[doc(hidden)]
pub use succession::{SUCCESSION_LIMIT, has_succession, record_succession};
#[doc(hidden)]
pub use successor::{Successor, find_successors, probe_successor, record_successor};
