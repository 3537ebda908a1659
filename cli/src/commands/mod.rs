//! One function for each command.

mod check;
mod combine;
mod demo;
mod doctor;
mod input;
mod inspect;
#[cfg(feature = "loose")]
mod loose;
mod public;
mod recover;
mod retire;
mod setup;
mod share;
mod succession;
mod verify;

use clap::CommandFactory;

use crate::args::{self, Cli, Command};
use crate::failure::Result;
use crate::{identity, ui};

pub fn run(command: &Command) -> Result {
    match command {
        Command::Demo(args) => demo::demo(args),
        Command::Identity(args::Identity::New { out, passphrase_file }) => {
            identity::new(out, passphrase_file.as_deref())
        }
        Command::Roster(args::Roster::Next(args)) => setup::next_roster(args),
        Command::Setup(args) => setup::setup(args),
        Command::Handover(args) => setup::handover(args),
        Command::Recover(args) => recover::recover(args),
        Command::Succeed(args) => succession::succeed(args),
        Command::Retire(args) => retire::retire(args),
        Command::Check(args) => check::check(args),
        Command::Doctor(args) => doctor::doctor(args),
        Command::Inspect(args) => inspect::inspect(args),
        Command::Pubkey(args) => public::pubkey(args),
        Command::Encrypt(args) => public::encrypt(args),
        Command::Share(args) => share::share(args),
        Command::Combine(args) => combine::combine(args),
        Command::Verify(args) => verify::verify(args),
        #[cfg(feature = "serve")]
        Command::Serve(args) => crate::serve::serve(args),
        #[cfg(feature = "loose")]
        Command::Loose(args) => loose::run(args),
        Command::Completions(args) => {
            let mut script = Vec::new();
            clap_complete::generate(args.shell, &mut Cli::command(), "quorate", &mut script);
            ui::print_bytes(&script)
        }
    }
}
