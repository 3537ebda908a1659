//! Loose keys: ECDSA keys that some members of a running committee make on demand, each with a quorum of its own.
//!
//! A member's [`Keyring`] is in its directory. Generating, importing and adding each give a [`Making`], which every
//! holder drives to its end. Signing is a [job](crate::signing), as with any other shared key.
//!
//! ```
//! use quorate::loose::{Keyring, Step, Terms};
//! use quorate::{Backend, Member, Quorum, Scheme};
//!
//! # let votes = quorate::KeySpec::new("votes", Scheme::SplitSignature, Quorum::new(2)?);
//! # let (made, root) = (quorate::setup::local(3, 1, &[votes], &Backend::software())?, tempfile::tempdir()?);
//! # quorate::storage::NewDirectory::new(root.path())?.write_local(&made)?;
//! # let open = |id| Member::open(root.path().join(id), &Backend::software());
//! # let members = [open("1")?, open("2")?, open("3")?];
//! let terms = Terms::new(Scheme::StandardSignatureSecp256k1, Quorum::new(2)?, made.committee.members());
//! let generate = |member| Keyring::of(member)?.generate(&terms, b"deposit 7");
//! let mut makings = members.iter().map(generate).collect::<Result<Vec<_>, _>>()?;
//!
//! let record = 'made: loop {
//!     for (place, member) in members.iter().enumerate() {
//!         match makings[place].poll()? {
//!             Some(Step::Send { to, bytes }) => makings[usize::from(to.get()) - 1].receive(member.id(), &bytes)?,
//!             Some(Step::Done(record)) => break 'made record,
//!             _ => {}
//!         }
//!     }
//! };
//! let job = Keyring::of(&members[0])?.key(record.id())?.signing_key()?.job(b"pay 10 to account 4")?;
//! assert_eq!(job.public().raw(), record.public);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod key;
mod keyring;
mod making;
mod message;

pub use key::LooseKey;
pub use keyring::Keyring;
pub use making::{Making, Step};
pub use quorate_common::internal::client::loose::{Recipient, deal};
pub use quorate_common::internal::loose::{Record, Terms};
