//! The flags of the commands that need only the committee file.

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum};
use quorate::signing::KeyPath;

use super::shared::{Fingerprint, Input, Label};

#[derive(Args)]
#[command(after_help = "\
Example:
  quorate pubkey --committee net/committee.json --key common-signature --format pem")]
pub struct Pubkey {
    /// The committee file
    #[arg(long, value_name = "FILE")]
    pub committee: PathBuf,
    #[command(flatten)]
    pub fingerprint: Fingerprint,
    /// The key's name
    #[arg(long, value_name = "NAME")]
    pub key: String,
    /// A key that derives from it, such as m/0/7, or m/0/7/tr for a Taproot output
    #[arg(long, value_name = "PATH")]
    pub path: Option<KeyPath>,
    /// How to print it
    #[arg(long, value_enum, ignore_case = true, default_value_t = KeyFormat::Hex)]
    pub format: KeyFormat,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum KeyFormat {
    /// The key's standard encoding
    Hex,
    /// A SubjectPublicKeyInfo, for Ed25519, X25519 and ECDSA keys
    Pem,
    /// Binary, with the scheme and its settings, for the library's `PublicKey::from_bytes`
    Quorate,
    /// A secp256k1 key's Ethereum address, with its EIP-55 checksum
    Ethereum,
    /// A BLS key in hex, as Ethereum's precompiles and the Solidity library take it
    Eip2537,
}

#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true).args(["input", "in_hex"]), after_help = "\
Example:
  quorate encrypt --committee net/committee.json --key split-encryption --label bid-7 --in bid --out bid.enc")]
pub struct Encrypt {
    /// The committee file
    #[arg(long, value_name = "FILE")]
    pub committee: PathBuf,
    #[command(flatten)]
    pub fingerprint: Fingerprint,
    /// The key's name
    #[arg(long, value_name = "NAME")]
    pub key: String,
    #[command(flatten)]
    pub label: Label,
    #[command(flatten)]
    pub input: Input,
    /// Where to write the ciphertext
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
}

#[derive(Args)]
#[command(
    group = ArgGroup::new("claim").required(true).args(["signature", "proof", "evidence", "succession"]),
    override_usage = "\
quorate verify --committee <FILE> --key <NAME> --in <FILE> --signature <FILE>
       quorate verify --committee <FILE> --key <NAME> --toss <N> [--label <TEXT>] --proof <FILE>
       quorate verify --committee <FILE> --evidence <FILE>
       quorate verify --committee <FILE> --successor <FILE> --succession <FILE>... [--out <FILE>] [--json]",
    after_help = "\
Examples:
  quorate verify --committee net/committee.json --key split-signature --in block --signature block.sig
  quorate verify --committee net/committee.json --key split-coin-bls --label leader --toss 42 --proof coin.proof
  quorate verify --committee epoch-1.json --successor epoch-2.json --succession *.succession --out proof"
)]
pub struct Verify {
    /// The committee file
    #[arg(long, value_name = "FILE")]
    pub committee: PathBuf,
    #[command(flatten)]
    pub fingerprint: Fingerprint,
    /// The key's name
    #[arg(long, value_name = "NAME")]
    pub key: Option<String>,
    #[command(flatten)]
    pub input: Input,
    /// The signature, as `combine` writes it
    #[arg(long, value_name = "FILE", requires_all = ["key", "bytes"])]
    pub signature: Option<PathBuf>,
    /// The derived key that signed, such as m/0/7
    #[arg(long, value_name = "PATH", requires = "signature")]
    pub path: Option<KeyPath>,
    /// The number of the coin
    #[arg(long, value_name = "N", conflicts_with = "bytes")]
    pub toss: Option<u64>,
    #[command(flatten)]
    pub label: Label,
    /// The coin's proof, from `combine --proof-out`
    #[arg(long, value_name = "FILE", requires_all = ["key", "toss"])]
    pub proof: Option<PathBuf>,
    /// Evidence, from `combine --evidence-dir`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["key", "bytes", "toss", "label", "label_hex"])]
    pub evidence: Option<PathBuf>,
    /// The committee that is said to succeed --committee
    #[arg(long, value_name = "FILE", requires = "succession", conflicts_with_all = OTHER_CLAIMS)]
    pub successor: Option<PathBuf>,
    /// The proof of that, or old operators' signatures from `succeed`
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "successor")]
    pub succession: Vec<PathBuf>,
    /// Where to write the signatures as one proof, if they are enough
    #[arg(long, value_name = "FILE", requires = "succession", conflicts_with_all = OTHER_CLAIMS)]
    pub out: Option<PathBuf>,
    /// Print a report on the succession, as one JSON object
    #[arg(long, requires = "succession", conflicts_with_all = OTHER_CLAIMS)]
    pub json: bool,
}

const OTHER_CLAIMS: [&str; 8] =
    ["key", "bytes", "toss", "label", "label_hex", "signature", "proof", "evidence"];
