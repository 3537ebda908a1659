//! The flags of the commands that prepare and run a set-up or a handover.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand};

use super::{Enclave, Fingerprint};

#[derive(Subcommand)]
pub enum Identity {
    /// Write a new operator key as PKCS#8 PEM, and print its public key in hex
    #[command(after_help = "Example:\n  quorate identity new --out operator.pem")]
    New {
        /// Where to write the private key
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        /// A file whose first line is the passphrase that encrypts the key
        #[arg(long, value_name = "FILE")]
        passphrase_file: Option<PathBuf>,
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
    /// This operator's private key, which may be a pipe. If it is encrypted, --passphrase-file opens it too
    #[arg(long, value_name = "FILE", conflicts_with = "local")]
    pub identity: Option<PathBuf>,
    /// Where to record the rosters that the identity has run [default: beside it, or else in ~/.local/state]
    #[arg(long, value_name = "DIR", conflicts_with = "local")]
    pub record: Option<PathBuf>,
    /// Where to listen, such as 0.0.0.0:7001 [default: this member's address in the roster]
    #[arg(long, value_name = "ADDRESS", conflicts_with = "local")]
    pub listen: Option<String>,
    /// Run all members in this process, and write DIR/committee.json, DIR/1 to DIR/N, and their identities
    #[arg(long, requires = "members")]
    pub local: bool,
    /// With --local: how many members
    #[arg(long, value_name = "N", conflicts_with = "roster", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub members: Option<u16>,
    /// With --local: each member's weight. --faults and the quorums then count weight, and N is the total
    #[arg(long, value_name = "W1,W2,...", conflicts_with = "roster", value_delimiter = ',', value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub weights: Vec<u16>,
    /// With --local: how many faulty members to tolerate [default: (N-1)/2, or with an n-t signature key (N-1)/3]
    #[arg(long, value_name = "T", conflicts_with = "roster")]
    pub faults: Option<u16>,
    /// With --local: a key to make; may be repeated [default: one of each of the eleven base schemes]
    ///
    /// QUORUM is t+1 (the default), n-t or a number. Options follow after commas: approvals=mac,
    /// forensics=combinatorial (for split-coin, forensics=none), digests=true,
    /// protocol=djnpo (for shared ECDSA keys).
    #[arg(long = "key", value_name = "NAME=SCHEME[:QUORUM]", conflicts_with = "roster")]
    pub keys: Vec<String>,
    /// A new or empty directory for the result
    #[arg(long, value_name = "DIR")]
    pub dir: PathBuf,
    #[command(flatten)]
    pub enclave: Enclave,
    #[command(flatten)]
    pub run: Run,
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
    /// This operator's private key, which may be a pipe. If it is encrypted, --passphrase-file opens it too
    #[arg(long, value_name = "FILE")]
    pub identity: PathBuf,
    /// Where to record the rosters that the identity has run [default: beside it, or else in ~/.local/state]
    #[arg(long, value_name = "DIR")]
    pub record: Option<PathBuf>,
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
    pub fingerprint: Fingerprint,
    #[command(flatten)]
    pub enclave: Enclave,
    #[command(flatten)]
    pub run: Run,
    /// The image that sealed --from-dir, if it is not the one given as --enclave
    #[arg(long, value_name = "IMAGE", conflicts_with = "from_committee")]
    pub from_enclave: Option<PathBuf>,
    /// Evidence against an old member, beside any that --from-dir has stored; may be repeated
    #[arg(long, value_name = "FILE")]
    pub evidence: Vec<PathBuf>,
    #[command(flatten)]
    pub consent: Consent,
    /// Hand over from an epoch that already has a successor
    #[arg(long, help_heading = CONSENT)]
    pub allow_fork: bool,
}

/// The flags of both `setup` and `handover`.
#[derive(Args)]
pub struct Run {
    /// Make every check on this machine, show what a handover changes, and stop before signing or calling
    #[arg(long)]
    pub dry_run: bool,
    /// Print a report as JSON, on failure too, instead of the fingerprint
    #[arg(long)]
    pub json: bool,
}

const CONSENT: &str = "Consent, which old operators give";

#[derive(Args)]
#[command(next_help_heading = CONSENT)]
pub struct Consent {
    /// A lower quorum for a key that is carried over
    #[arg(long)]
    allow_lower_quorum: bool,
    /// Dropping the keys that the roster leaves out
    #[arg(long)]
    allow_drop: bool,
    /// Replacing the keys that say `rotate = true`
    #[arg(long)]
    allow_rotate: bool,
    /// Images other than your own, and TCB statuses or advisories that were not accepted before
    #[arg(long)]
    allow_image: bool,
    /// Carrying over the common keys that say `exposed = true`
    #[arg(long)]
    allow_exposed: bool,
    /// More new members than may be faulty
    #[arg(long)]
    allow_takeover: bool,
    /// Weaker `forensics` or `approvals`, or a member without its `ppid`
    #[arg(long)]
    allow_weaker: bool,
}

impl Consent {
    pub const FLAGS: [&str; 7] = [
        "--allow-lower-quorum",
        "--allow-drop",
        "--allow-rotate",
        "--allow-image",
        "--allow-exposed",
        "--allow-takeover",
        "--allow-weaker",
    ];

    /// Which of [`Self::FLAGS`] were given.
    pub fn flags(&self) -> [bool; 7] {
        [
            self.allow_lower_quorum,
            self.allow_drop,
            self.allow_rotate,
            self.allow_image,
            self.allow_exposed,
            self.allow_takeover,
            self.allow_weaker,
        ]
    }
}

#[derive(Subcommand)]
pub enum Roster {
    /// Print the next epoch's roster: the same members and keys, with `previous` and `start` set
    #[command(
        after_help = "Example:\n  quorate roster next --from-dir epoch-1 --roster roster.toml > next.toml"
    )]
    Next(NextRoster),
}

#[derive(Args)]
pub struct NextRoster {
    /// A member's directory of the present epoch, or its committee file. Nothing is unsealed
    #[arg(long, value_name = "DIR")]
    pub from_dir: PathBuf,
    /// The roster that made that epoch
    #[arg(long, value_name = "FILE")]
    pub roster: PathBuf,
    /// The latest start: a time such as 2027-01-04T09:00:00Z, or how long from now
    #[arg(long, value_name = "WHEN", default_value = "15m")]
    pub start: String,
    /// For a roster with `chain`: the height at which the next run is abandoned
    #[arg(long, value_name = "HEIGHT", value_parser = clap::value_parser!(i64).range(1..))]
    pub until: Option<i64>,
    #[command(flatten)]
    pub fingerprint: Fingerprint,
}
