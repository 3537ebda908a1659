//! The flags of the commands that prepare and run a set-up or a handover.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand};

use super::Enclave;

#[derive(Subcommand)]
pub enum Identity {
    /// Write a new operator key as PKCS#8 PEM, and print its public key in hex
    #[command(after_help = "Example:\n  quorate identity new --out operator.pem")]
    New {
        /// Where to write the private key
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
}

#[derive(Args)]
#[command(
    group = ArgGroup::new("mode").required(true).args(["local", "roster"]),
    override_usage = "\
quorate setup --roster <FILE> --identity <FILE> --dir <DIR> [OPTIONS]
       quorate setup --local --members <N> --dir <DIR> [OPTIONS]",
    after_help = "\
Examples:
  quorate setup --roster roster.toml --identity operator.pem --dir state/epoch-1
  quorate setup --local --members 4 --dir net
  quorate setup --local --members 7 --key votes=split-signature:n-t --key mempool=split-encryption --dir net"
)]
pub struct Setup {
    /// The roster that all operators agreed on
    #[arg(long, value_name = "FILE", requires = "identity")]
    pub roster: Option<PathBuf>,
    /// This operator's private key
    #[arg(long, value_name = "FILE", conflicts_with = "local")]
    pub identity: Option<PathBuf>,
    /// Where to listen, such as 0.0.0.0:7001 [default: this member's address in the roster]
    #[arg(long, value_name = "ADDRESS", conflicts_with = "local")]
    pub listen: Option<String>,
    /// Run all members in this process, and write DIR/committee.json and DIR/1 to DIR/N
    #[arg(long, requires = "members")]
    pub local: bool,
    /// With --local: how many members
    #[arg(long, value_name = "N", conflicts_with = "roster", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub members: Option<u16>,
    /// With --local: how many faulty members to tolerate [default: (N-1)/2]
    #[arg(long, value_name = "T", conflicts_with = "roster")]
    pub faults: Option<u16>,
    /// With --local: a key to make; may be repeated [default: one of each of the eleven base schemes]
    ///
    /// QUORUM is t+1 (the default), n-t or a number. Options follow after commas: approvals=mac,
    /// forensics=combinatorial, digests=true.
    #[arg(long = "key", value_name = "NAME=SCHEME[:QUORUM]", conflicts_with = "roster")]
    pub keys: Vec<String>,
    /// A new or empty directory for the result
    #[arg(long, value_name = "DIR")]
    pub dir: PathBuf,
    #[command(flatten)]
    pub enclave: Enclave,
}

#[derive(Args)]
#[command(
    group = ArgGroup::new("from").required(true).args(["from_dir", "from_committee"]),
    after_help = "\
Examples:
  A member who stays:
    quorate handover --roster next.toml --identity operator.pem --from-dir epoch-1 --dir epoch-2
  A member who joins, or has lost its machine:
    quorate handover --roster next.toml --identity operator.pem --from-committee committee.json --dir epoch-2
  A member who helps and then leaves:
    quorate handover --roster next.toml --identity operator.pem --from-dir epoch-1"
)]
pub struct Handover {
    /// The next epoch's roster, with `previous` set to the old fingerprint
    #[arg(long, value_name = "FILE")]
    pub roster: PathBuf,
    /// This operator's private key
    #[arg(long, value_name = "FILE")]
    pub identity: PathBuf,
    /// A new or empty directory for the next epoch. Members who leave pass none
    #[arg(long, value_name = "DIR")]
    pub dir: Option<PathBuf>,
    /// Where to listen, such as 0.0.0.0:7001 [default: this member's address in the roster]
    #[arg(long, value_name = "ADDRESS")]
    pub listen: Option<String>,
    /// This member's directory of the old epoch. It is only read
    #[arg(long, value_name = "DIR")]
    pub from_dir: Option<PathBuf>,
    /// The old committee file, for a member who has no old directory
    #[arg(long, value_name = "FILE")]
    pub from_committee: Option<PathBuf>,
    #[command(flatten)]
    pub enclave: Enclave,
    /// The image that sealed --from-dir, if it is not the one given as --enclave
    #[arg(long, value_name = "IMAGE", conflicts_with = "from_committee")]
    pub from_enclave: Option<PathBuf>,
    /// Consent to a lower quorum for a key that is carried over
    #[arg(long)]
    pub allow_lower_quorum: bool,
    /// Consent to dropping the keys that the roster leaves out
    #[arg(long)]
    pub allow_drop: bool,
    /// Consent to replacing the keys that say `rotate = true`
    #[arg(long)]
    pub allow_rotate: bool,
    /// Show what would change, and stop before signing or connecting
    #[arg(long)]
    pub dry_run: bool,
}
