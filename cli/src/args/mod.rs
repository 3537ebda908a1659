//! The command line. Operators script against these names and flags.

mod runs;

use std::path::PathBuf;

use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};
use quorate::limits;

pub use self::runs::*;
use crate::failure::Failure;
use crate::text;

/// Threshold encryption, signatures and common coins for a committee.
#[derive(Parser)]
#[command(
    name = "quorate",
    version,
    propagate_version = true,
    after_help = "\
Examples:
  quorate demo
  quorate setup --local --members 4 --key votes=split-signature:n-t --dir net
  quorate share --dir net/1 --key votes --in block --out 1.share
  quorate combine --dir net/1 --key votes --in block --out block.sig *.share

Exit codes:
  0  done, or valid
  1  no, and final: an invalid signature, proof or evidence; a malformed ciphertext
  2  the call or one of its files is wrong
  3  not yet: too few good shares
  4  the enclave, the disk or the network failed; set-up did not finish

A FILE of - is standard input or output. No command overwrites a file."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run every scheme in memory, then break enclaves and recover
    Demo(Demo),
    /// Make an operator key
    #[command(subcommand)]
    Identity(Identity),
    /// Generate a committee's keys, across machines or in one process
    Setup(Setup),
    /// Pass a committee's keys on to its next epoch
    Handover(Handover),
    /// Finish a member's directory after a crash in the last step of a set-up or handover
    Recover(Recover),
    /// Erase a member's directory, after asking
    Retire(Retire),
    /// Unseal a member's directory and try each key
    Check(Check),
    /// Explain a roster, an enclave image, or anything that quorate writes
    Inspect(Inspect),
    /// Print a key's public key
    Pubkey(Pubkey),
    /// Encrypt a file to a committee
    Encrypt(Encrypt),
    /// Make this member's share of a decryption, a signature or a coin
    Share(Share),
    /// Combine a quorum of shares into the plaintext, the signature or the coin
    Combine(Combine),
    /// Check a signature, a coin's proof, or evidence against a member
    Verify(Verify),
    /// Print a completion script for a shell
    Completions(Completions),
}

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
pub struct Enclave {
    /// A signed SGX image. Without it, the software back end runs, which hides nothing from this machine
    #[arg(long = "enclave", value_name = "IMAGE")]
    pub image: Option<PathBuf>,
}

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
    /// A new or empty directory for the result
    #[arg(long, value_name = "DIR")]
    pub dir: PathBuf,
    #[command(flatten)]
    pub enclave: Enclave,
}

#[derive(Args)]
#[command(after_help = "Example:\n  quorate retire --dir state/epoch-1")]
pub struct Retire {
    /// The member's directory
    #[arg(long, value_name = "DIR")]
    pub dir: PathBuf,
    /// Do not ask
    #[arg(long)]
    pub yes: bool,
}

#[derive(Args)]
#[command(after_help = "Example:\n  quorate check --dir net/1")]
pub struct Check {
    /// The member's directory
    #[arg(long, value_name = "DIR")]
    pub dir: PathBuf,
    #[command(flatten)]
    pub enclave: Enclave,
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
#[command(after_help = "\
Example:
  quorate pubkey --committee net/committee.json --key common-signature --format pem")]
pub struct Pubkey {
    /// The committee file
    #[arg(long, value_name = "FILE")]
    pub committee: PathBuf,
    /// The key's name
    #[arg(long, value_name = "NAME")]
    pub key: String,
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
}

#[derive(Args)]
pub struct Label {
    /// The label of the ciphertext or the coin [default: empty]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    label: Option<String>,
    /// The label, in hex
    #[arg(long, value_name = "HEX", conflicts_with = "label", value_parser = |hex: &str| text::from_hex(hex).map(Vec::into_boxed_slice))]
    label_hex: Option<Box<[u8]>>,
}

impl Label {
    pub fn bytes(&self) -> Result<&[u8], Failure> {
        let label =
            self.label.as_deref().map(str::as_bytes).or(self.label_hex.as_deref()).unwrap_or_default();
        if label.len() > limits::LABEL {
            return Err(Failure::usage(format_args!(
                "the label has {} bytes, and the limit is {}",
                label.len(),
                limits::LABEL
            )));
        }
        Ok(label)
    }
}

#[derive(Args)]
#[command(after_help = "\
Example:
  quorate encrypt --committee net/committee.json --key split-encryption --label bid-7 --in bid --out bid.enc")]
pub struct Encrypt {
    /// The committee file
    #[arg(long, value_name = "FILE")]
    pub committee: PathBuf,
    /// The key's name
    #[arg(long, value_name = "NAME")]
    pub key: String,
    #[command(flatten)]
    pub label: Label,
    /// The plaintext
    #[arg(long = "in", value_name = "FILE")]
    pub input: PathBuf,
    /// Where to write the ciphertext
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
}

/// What a share is for.
#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true).args(["input", "toss"]))]
pub struct Subject {
    /// The key's name
    #[arg(long, value_name = "NAME")]
    pub key: String,
    /// The ciphertext to decrypt, or the message to sign
    #[arg(long = "in", value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// The number of the coin to toss
    #[arg(long, value_name = "N")]
    pub toss: Option<u64>,
    #[command(flatten)]
    pub label: Label,
}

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
    pub subject: Subject,
    /// Where to write the plaintext, the signature or the coin's 32 bytes
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// Where to write a BLS coin's proof
    #[arg(long, value_name = "FILE")]
    pub proof_out: Option<PathBuf>,
    /// Where to write evidence against each member whose enclave signed a wrong share
    #[arg(long, value_name = "DIR")]
    pub evidence_dir: Option<PathBuf>,
    /// A member whose shares are not to count; may be repeated
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = clap::value_parser!(u16).range(1..))]
    pub exclude: Vec<u16>,
    /// Print a report on standard output, as one JSON object
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub enclave: Enclave,
    /// The share files
    #[arg(value_name = "SHARE", required = true)]
    pub shares: Vec<PathBuf>,
}

#[derive(Args)]
#[command(
    group = ArgGroup::new("claim").required(true).args(["signature", "proof", "evidence"]),
    override_usage = "\
quorate verify --committee <FILE> --key <NAME> --in <FILE> --signature <FILE>
       quorate verify --committee <FILE> --key <NAME> --toss <N> [--label <TEXT>] --proof <FILE>
       quorate verify --committee <FILE> --evidence <FILE>",
    after_help = "\
Examples:
  quorate verify --committee net/committee.json --key split-signature --in block --signature block.sig
  quorate verify --committee net/committee.json --key split-coin-bls --label leader --toss 42 --proof coin.proof"
)]
pub struct Verify {
    /// The committee file
    #[arg(long, value_name = "FILE")]
    pub committee: PathBuf,
    /// The key's name
    #[arg(long, value_name = "NAME")]
    pub key: Option<String>,
    /// The message that was signed
    #[arg(long = "in", value_name = "FILE", conflicts_with = "toss")]
    pub input: Option<PathBuf>,
    /// The signature, as `combine` writes it
    #[arg(long, value_name = "FILE", requires_all = ["key", "input"])]
    pub signature: Option<PathBuf>,
    /// The number of the coin
    #[arg(long, value_name = "N")]
    pub toss: Option<u64>,
    #[command(flatten)]
    pub label: Label,
    /// The coin's proof, from `combine --proof-out`
    #[arg(long, value_name = "FILE", requires_all = ["key", "toss"])]
    pub proof: Option<PathBuf>,
    /// Evidence, from `combine --evidence-dir`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["key", "input", "toss", "label", "label_hex"])]
    pub evidence: Option<PathBuf>,
}

#[derive(Args)]
#[command(after_help = "Example:\n  source <(quorate completions bash)")]
pub struct Completions {
    /// The shell
    pub shell: clap_complete::Shell,
}

#[cfg(test)]
mod tests {
    use clap::{Command, CommandFactory};

    fn flags(path: &str, command: &Command) -> String {
        let path = format!("{path}{} ", command.get_name());
        let own = command.get_arguments().map(|flag| {
            let name =
                flag.get_long().map_or(flag.get_id().as_str().to_uppercase(), |name| format!("--{name}"));
            format!("{path}{name}{}\n", if flag.is_required_set() { " (required)" } else { "" })
        });
        own.chain(command.get_subcommands().map(|command| flags(&path, command))).collect()
    }

    /// `make semver` refuses to lose a line of that list.
    #[test]
    fn every_flag_is_listed() {
        assert_eq!(flags("", &super::Cli::command()), include_str!("../../tests/cli/flags.txt"));
    }
}
