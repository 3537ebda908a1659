//! The flags of the commands that look after a member's directory.

use std::path::PathBuf;

use clap::Args;

use super::shared::{Enclave, Fingerprint};

#[derive(Args)]
#[command(after_help = "\
Example:
  quorate recover --sealed epoch-1.3f9a01c2.sealed --committee committee.json --dir epoch-1")]
pub struct Recover {
    /// The sealed keys that the interrupted run left beside its directory
    #[arg(long, value_name = "FILE")]
    pub sealed: PathBuf,
    /// The committee file, from any operator who finished
    #[arg(long, value_name = "FILE")]
    pub committee: PathBuf,
    #[command(flatten)]
    pub fingerprint: Fingerprint,
    /// A new or empty directory for the result
    #[arg(long, value_name = "DIR")]
    pub dir: PathBuf,
    #[command(flatten)]
    pub enclave: Enclave,
    /// Print a report on standard output, as one JSON object
    #[arg(long)]
    pub json: bool,
}

const UNSEEN: &str = "Consent, if this operator did not see the handover finish";

#[derive(Args)]
#[command(after_help = "\
Example:
  quorate succeed --dir epoch-1 --identity operator.pem --successor epoch-2/committee.json --out 1.succession")]
pub struct Succeed {
    /// This member's directory of the old epoch, or that epoch's committee file. Nothing is unsealed
    #[arg(long, value_name = "DIR")]
    pub dir: PathBuf,
    #[command(flatten)]
    pub fingerprint: Fingerprint,
    /// This operator's private key, which may be a pipe
    #[arg(long, value_name = "FILE")]
    pub identity: PathBuf,
    /// A file whose first line is the passphrase of an encrypted identity
    #[arg(long, value_name = "FILE")]
    pub passphrase_file: Option<PathBuf>,
    /// Where the identity's record is, as for `handover` [default: beside it, or else in ~/.local/state]
    #[arg(long, value_name = "DIR")]
    pub record: Option<PathBuf>,
    /// The next epoch's committee file, or a directory that holds it
    #[arg(long, value_name = "COMMITTEE")]
    pub successor: PathBuf,
    /// Where to write the signature
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// Sign although this operator has signed another successor
    #[arg(long)]
    pub allow_fork: bool,
    /// Print a report on standard output, as one JSON object
    #[arg(long)]
    pub json: bool,
    /// A successor that lacks some of the keys
    #[arg(long, help_heading = UNSEEN)]
    pub allow_drop: bool,
    /// A successor that has other keys under the same names
    #[arg(long, help_heading = UNSEEN)]
    pub allow_rotate: bool,
    /// A successor that no more old operators have signed than may be faulty
    #[arg(long, help_heading = UNSEEN)]
    pub allow_takeover: bool,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  quorate retire --dir state/epoch-1
  quorate retire --dir state/epoch-1 --successor /mnt/new/epoch-2 --yes")]
pub struct Retire {
    /// The member's directory
    #[arg(long, value_name = "DIR")]
    pub dir: PathBuf,
    /// Do not ask
    #[arg(long)]
    pub yes: bool,
    /// This member's directory of the next epoch or, if it has left, that epoch's committee file
    /// [default: the one beside --dir]
    #[arg(long, value_name = "DIR-OR-COMMITTEE")]
    pub successor: Option<PathBuf>,
    /// The proof of succession, or the signatures that make it up. It is needed after a run over a log
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "abandon")]
    pub succession: Vec<PathBuf>,
    /// Erase the keys although no next epoch carries them on
    #[arg(long, conflicts_with = "successor")]
    pub abandon: bool,
    /// Print a report on standard output, as one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(after_help = "Example:\n  quorate check --dir net/1")]
pub struct Check {
    /// The member's directory
    #[arg(long, value_name = "DIR")]
    pub dir: PathBuf,
    #[command(flatten)]
    pub enclave: Enclave,
    #[command(flatten)]
    pub fingerprint: Fingerprint,
    /// Print a report on standard output, as one JSON object
    #[arg(long)]
    pub json: bool,
}
