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
