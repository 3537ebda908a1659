//! The flags of `loose`.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use quorate::{Protocol, Scheme};

use super::shared::Fingerprint;

#[derive(Subcommand)]
pub enum Loose {
    /// Share an ECDSA key out to holders' offers, and print the body of the call that imports it
    Deal(Deal),
    /// Print the public key that an export is to name
    Recipient(Recipient),
    /// Put an exported key together
    Open(Open),
}

#[derive(Args)]
pub struct Deal {
    /// The committee file
    #[arg(long, value_name = "FILE")]
    pub committee: PathBuf,
    #[command(flatten)]
    pub fingerprint: Fingerprint,
    /// The key, in 64 hex digits
    #[arg(long, value_name = "FILE")]
    pub secret: PathBuf,
    /// standard-signature-secp256k1 or standard-signature-p256
    #[arg(long)]
    pub scheme: Scheme,
    /// How many holders it takes to sign
    #[arg(long, value_name = "Q")]
    pub quorum: u16,
    /// dkls or cggmp
    #[arg(long, default_value_t = Protocol::Dkls)]
    pub protocol: Protocol,
    /// Let it sign 32-byte digests instead of messages
    #[arg(long)]
    pub digests: bool,
    /// Let a quorum export it again
    #[arg(long)]
    pub exportable: bool,
    /// Each holder's answer to /v1/loose/offer. One file may hold several
    #[arg(value_name = "FILE", required = true)]
    pub offers: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Recipient {
    /// The recipient's secret, as from `openssl rand -hex 32`
    #[arg(long, value_name = "FILE")]
    pub secret: PathBuf,
}

#[derive(Args)]
pub struct Open {
    #[command(flatten)]
    pub recipient: Recipient,
    /// The key's id
    #[arg(long, value_name = "HEX")]
    pub id: quorate::Fingerprint,
    /// Where to write the key, in hex
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// The holders' answers to /v1/loose/ID/export. One file may hold several
    #[arg(value_name = "FILE", required = true)]
    pub parcels: Vec<PathBuf>,
}
