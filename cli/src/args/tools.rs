//! The flags of the commands that only show something.

use std::path::PathBuf;

use clap::Args;

use super::shared::Enclave;

#[derive(Args)]
#[command(after_help = "\
Examples:
  quorate demo
  quorate demo --members 129 --broken 64")]
pub struct Demo {
    /// How many members. Above 16, the keys are dealt instead of generated
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub members: u16,
    /// How many enclaves to break, at most (N-1)/2 [default: 1]
    #[arg(long, value_name = "K")]
    pub broken: Option<u16>,
    #[command(flatten)]
    pub enclave: Enclave,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  quorate doctor
  quorate doctor --enclave quorate-hw.signed.so --json

It changes nothing, and exits 1 if a check fails. The TCB status comes from this machine's caching service, or
from the collateral in the file that QUORATE_COLLATERAL names.")]
pub struct Doctor {
    /// A signed SGX image to load and ask for a trial quote
    #[arg(long = "enclave", value_name = "IMAGE")]
    pub image: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Where /proc, /sys, /dev, /etc and /usr are, for tests
    #[arg(long, value_name = "DIR", hide = true)]
    pub root: Option<PathBuf>,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  quorate inspect roster.toml
  quorate inspect net/committee.json --json")]
pub struct Inspect {
    /// A file or a directory. No secret in it is printed
    pub path: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(after_help = "Example:\n  source <(quorate completions bash)")]
pub struct Completions {
    /// The shell
    pub shell: clap_complete::Shell,
}
