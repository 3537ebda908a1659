//! One function for each command.

mod check;
mod combine;
mod demo;
mod doctor;
mod input;
mod inspect;
mod public;
mod recover;
mod retire;
mod setup;
mod share;
mod verify;

use clap::CommandFactory;

use crate::args::{self, Cli, Command};
use crate::failure::Result;
use crate::files::{Access, Output};
use crate::identity::Identity;
use crate::ui;

pub fn run(command: &Command) -> Result {
    match command {
        Command::Demo(args) => demo::demo(args),
        Command::Identity(args::Identity::New { out }) => new_identity(&Output::new(out)?),
        Command::Setup(args) => setup::setup(args),
        Command::Handover(args) => setup::handover(args),
        Command::Recover(args) => recover::recover(args),
        Command::Retire(args) => retire::retire(args),
        Command::Check(args) => check::check(args),
        Command::Doctor(args) => doctor::doctor(args),
        Command::Inspect(args) => inspect::inspect(args),
        Command::Pubkey(args) => public::pubkey(args),
        Command::Encrypt(args) => public::encrypt(args),
        Command::Share(args) => share::share(args),
        Command::Combine(args) => combine::combine(args),
        Command::Verify(args) => verify::verify(args),
        Command::Completions(args) => {
            let mut script = Vec::new();
            clap_complete::generate(args.shell, &mut Cli::command(), "quorate", &mut script);
            ui::print_bytes(&script)
        }
    }
}

fn new_identity(out: &Output) -> Result {
    let identity = Identity::generate()?;
    out.write(identity.to_pem()?.as_bytes(), Access::Keys)?;
    let public = hex::encode(identity.public());
    if let Output::Stdout = out {
        ui::note(format_args!("its public key, for the roster's `operator`, is {public}"));
        return Ok(());
    }
    ui::note("keep that file secret; its public key, for the roster's `operator`, is:");
    ui::print(public)
}
