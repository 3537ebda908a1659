//! A chain that changes its own committee, with a process for each validator, over TCP on loopback.
//!
//! Without arguments this is the [`trial`], which starts the [`validator`]s, plays their clients and checks
//! what they do. `docs/chain.md` says what it goes through.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::unwrap_used)]

mod block;
mod genesis;
mod network;
mod report;
mod state;
mod trial;
mod validator;

use std::path::Path;
use std::process::ExitCode;

use commonware_consensus::simplex::types::Finalization;
use quorate_commonware::width;

pub use commonware_cryptography::ed25519::PublicKey as Peer;
pub use commonware_cryptography::sha256::Digest;

type Scheme = quorate_commonware::Scheme<Peer, { width::SPLIT + width::SPLIT }>;
type Certificate = Finalization<Scheme, Digest>;
type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The chain's name, which is also the namespace of all that is signed and the label of its ciphertexts.
const CHAIN: &str = "example chain";

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let result = match &arguments[..] {
        [] => trial::run(),
        [role, home] if role == "validator" => validator::run(Path::new(home)),
        _ => Err("this takes no arguments".into()),
    };
    if let Err(failure) = &result {
        eprintln!("failed: {failure}");
    }
    if result.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
