//! Runs [Commonware's simplex](commonware_consensus::simplex) on Quorate's keys.
//!
//! A [`Scheme`] votes with a standard, split or common signature key. Given a BLS coin key too, its
//! certificates carry the round's coin, from which an [`Elector`] picks the next leader. A
//! [`Verifier`] checks certificates with the public keys alone, which outlive a handover.
//! With [`epochs`], the chain changes its own committee.
//!
//! ```
//! # use commonware_cryptography::{Signer, ed25519::PrivateKey};
//! # use quorate::{KeySpec, MemberId, Quorum, testing::Dealer};
//! # let keys = [("votes", quorate::Scheme::SplitSignature), ("leaders", quorate::Scheme::SplitCoinBls)];
//! # let dealer = Dealer::new(1, 1..=4, 1, &keys.map(|(name, scheme)| KeySpec::new(name, scheme, Quorum::new(3).unwrap())))?;
//! # let member = dealer.member(MemberId::new(1)?)?;
//! # let network_key = |id: MemberId| PrivateKey::from_seed(id.get().into()).public_key();
//! use quorate_commonware::{Config, Scheme};
//!
//! let validators = member.committee().members().map(|id| (id, network_key(id)));
//! let config = Config::new(b"my chain", member.key("votes")?)
//!     .coin(member.key("leaders")?)
//!     .on_event(|event| eprintln!("{event:?}"));
//! let scheme: Scheme<_> = Scheme::new(config, validators)?;
//! let elector = scheme.elector()?;
//! // Both go into `simplex::Config`.
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod ballots;
mod config;
mod elector;
pub mod epochs;
mod error;
mod recent;
mod reports;
mod scheme;
mod seats;
mod skips;
mod tally;
mod verifier;
mod wire;

pub use config::{Config, Event};
pub use elector::Elector;
pub use error::Error;
pub use scheme::Scheme;
pub use verifier::Verifier;
pub use wire::{Certificate, Vote, width};
