//! Threshold encryption, threshold signatures and common coins for BFT consensus.
//!
//! A [`Committee`] of `n` members, of whom at most `t` are faulty, holds named keys. Each [`Member`]
//! takes a [`Key`], starts a [`Request`] for an input, sends its one [`Share`] to the others, and feeds
//! theirs to a [`Collector`] until that has the result. The code is the same for signatures ([`Sign`]),
//! decryption ([`Decrypt`]) and coins ([`Coin`]), and for every [`Variant`]:
//!
//! ```
//! use quorate::{Backend, Ciphertext, Decrypt, KeySpec, Progress, Quorum, Scheme, setup};
//!
//! let spec = KeySpec::new("mempool", Scheme::SplitEncryption, Quorum::new(2)?);
//! let made = setup::local(3, 1, &[spec], &Backend::software())?;
//!
//! // A client needs only the public key.
//! let public = made.committee.key::<Decrypt>("mempool")?.public().clone();
//! let bytes = public.encrypt(b"chain 7", b"pay 10 to account 4")?;
//!
//! // Each member does this on its own machine.
//! let mut requests = Vec::new();
//! for member in made.open(&Backend::software())? {
//!     requests.push(member.key::<Decrypt>("mempool")?.request(Ciphertext::new(b"chain 7", &bytes))?);
//! }
//!
//! let mut collector = requests[0].collector();
//! assert!(matches!(collector.add(requests[0].share()?)?, Progress::Waiting));
//! let Progress::Done(done) = collector.add(requests[2].share()?)? else { panic!("two are a quorum") };
//! assert_eq!(done.output.plaintext()?, b"pay 10 to account 4");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | open the keys that `quorate setup` wrote | [`Member`] |
//! | take shares from a network | [`Collector`] |
//! | verify and combine shares yourself | [`Request`] |
//! | toss a coin, or decrypt a whole block | [`CoinValue`], [`Key::batch`] |
//! | encrypt or verify as a client | [`PublicKey`], [`Committee`] |
//! | convict a broken enclave | [`Evidence`] |
//! | run set-up over your own network | [`setup::Session`] |
//!
//! **This library is unaudited.** The software [`Backend`] runs the trusted code in this process and
//! hides nothing from its host: split and common keys need an SGX enclave to mean anything.
//!
//! | Feature | Adds |
//! |---|---|
//! | `sgx` | the SGX back end; linking needs Intel's SDK |
//! | `dcap` | checking hardware quotes during set-up |
//! | `ecdsa`, `hybrid` | ECDSA keys, and post-quantum hybrids of them |
//! | `frost` | Ed25519 and BIP-340 with shared keys, in the module `signing` |
//! | `cggmp`, `dkls`, `djnpo` | ECDSA with shared keys, likewise; experimental, and US patent 11,757,657 describes the last |
//! | `loose` | ECDSA keys that a running committee makes on demand, in the module `loose`; experimental |
//! | `files` | reading roster and identity files, as `setup::RosterFile` and `Identity::read` |
//! | `rayon` | batches spread over the cores |
//! | `testing` | seeded committees, and enclaves that can be broken |
#![cfg_attr(not(feature = "sgx"), forbid(unsafe_code))]

mod attestation;
mod backend;
#[doc(hidden)]
pub mod file;
#[cfg(feature = "loose")]
pub mod loose;
mod member;
mod passphrase;
mod sealed;
pub mod setup;
pub mod storage;
#[cfg(feature = "testing")]
pub mod testing;

#[doc(hidden)]
pub use backend::doctor;
pub use backend::{Backend, SgxImage};
pub use member::Member;
pub use passphrase::Passphrase;
#[cfg(feature = "signing")]
pub use quorate_common::signing;
pub use quorate_common::{
    Approvals, Authentic, BadShare, Batch, Ciphertext, Coin, CoinValue, Collector, Committee, Decrypt,
    Decryption, Done, EnclaveKind, Epoch, Error, Evidence, Fingerprint, Flaw, Forensics, Key, KeySpec,
    MemberId, Operation, Progress, Protocol, PublicKey, Purpose, Quorum, Refusal, RefusalKind, Rejection,
    Request, RequestId, Result, Scheme, Share, Sign, Signature, Succession, Toss, Variant, Verified, Work,
    limits,
};
pub use sealed::Sealed;

#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Readme;
