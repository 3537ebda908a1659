//! The flags of `share` and `combine`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};

use super::shared::{Enclave, Fingerprint, Subject};

#[derive(Args)]
#[command(after_help = "\
Examples:
  quorate share --dir net/1 --key split-encryption --label bid-7 --in bid.enc --out 1.share
  quorate share --dir net/1 --key split-coin-bls --label leader --toss 42 --out 1.share")]
pub struct Share {
    /// The member's directory
    #[arg(long, value_name = "DIR")]
    pub dir: PathBuf,
    #[command(flatten)]
    pub fingerprint: Fingerprint,
    #[command(flatten)]
    pub subject: Subject,
    /// Where to write the share
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    #[command(flatten)]
    pub enclave: Enclave,
}

#[derive(Args)]
#[command(
    group = ArgGroup::new("source").required(true).args(["dir", "committee"]),
    after_help = "\
Examples:
  quorate combine --dir net/1 --key split-encryption --label bid-7 --in bid.enc --out - *.share
  quorate combine --committee net/committee.json --key split-signature --in block --out block.sig \\
      --evidence-dir evidence *.share"
)]
pub struct Combine {
    /// A member's directory. Common keys need it, as their enclave makes the result
    #[arg(long, value_name = "DIR")]
    pub dir: Option<PathBuf>,
    /// The committee file, which is enough for standard and split keys
    #[arg(long, value_name = "FILE")]
    pub committee: Option<PathBuf>,
    #[command(flatten)]
    pub fingerprint: Fingerprint,
    #[command(flatten)]
    pub subject: Subject,
    /// Where to write the plaintext, the signature or the coin's 32 bytes
    #[arg(long, value_name = "FILE", required_unless_present = "json")]
    pub out: Option<PathBuf>,
    /// Where to write a BLS coin's proof
    #[arg(long, value_name = "FILE")]
    pub proof_out: Option<PathBuf>,
    /// Where to write evidence against each member whose enclave signed a wrong share
    #[arg(long, value_name = "DIR")]
    pub evidence_dir: Option<PathBuf>,
    /// A member whose shares are not to count; may be repeated
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = clap::value_parser!(u16).range(1..))]
    pub exclude: Vec<u16>,
    /// Print a report on standard output, as one JSON object. It never holds a plaintext
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub enclave: Enclave,
    /// The share files
    #[arg(value_name = "SHARE", required = true)]
    pub shares: Vec<PathBuf>,
}
