//! The command line. Operators script against these names and flags.

mod directories;
#[cfg(feature = "loose")]
mod loose;
mod public;
mod runs;
#[cfg(feature = "serve")]
mod serve;
mod shared;
mod shares;
mod tools;

use clap::{Parser, Subcommand};

pub use self::directories::*;
#[cfg(feature = "loose")]
pub use self::loose::*;
pub use self::public::*;
pub use self::runs::*;
#[cfg(feature = "serve")]
pub use self::serve::*;
pub use self::shared::*;
pub use self::shares::*;
pub use self::tools::*;

/// Threshold encryption, signatures and common coins for a committee.
#[derive(Parser)]
#[command(
    name = "quorate",
    bin_name = "quorate",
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
  3  not yet: too few good shares, or signatures of a succession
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
    /// Write the next epoch's roster
    #[command(subcommand)]
    Roster(Roster),
    /// Generate a committee's keys, across machines or in one process
    Setup(Setup),
    /// Pass a committee's keys on to its next epoch
    Handover(Handover),
    /// Finish a member's directory after a crash in the last step of a set-up or handover
    Recover(Recover),
    /// Sign, as an old operator, which committee succeeds yours
    Succeed(Succeed),
    /// Erase a member's directory once the next epoch is whole
    Retire(Retire),
    /// Unseal a member's directory and try each key
    Check(Check),
    /// Tell whether this machine can be a member on SGX hardware
    Doctor(Doctor),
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
    /// Check a signature, a coin's proof, evidence against a member, or a succession
    Verify(Verify),
    /// Run this member as a daemon that signs, decrypts and tosses over HTTP
    #[cfg(feature = "serve")]
    Serve(Serve),
    /// Bring a key into a serving committee, or take one out
    #[cfg(feature = "loose")]
    #[command(subcommand)]
    Loose(Loose),
    /// Print a completion script for a shell
    Completions(Completions),
}

#[cfg(all(test, feature = "loose"))]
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
