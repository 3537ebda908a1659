//! The `quorate` command.
#![forbid(unsafe_code)]

mod args;
mod commands;
mod drive;
mod failure;
mod files;
mod identity;
mod load;
mod net;
mod roster;
mod spelling;
mod text;
mod ui;

use std::process::ExitCode;

use clap::Parser;

use failure::Exit;

fn main() -> ExitCode {
    let command = match args::Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(help) if !help.use_stderr() => help.exit(),
        // The parser quotes the arguments, so its lines need escaping too.
        Err(error) => {
            error.render().to_string().lines().for_each(ui::note);
            return ExitCode::from(Exit::Usage as u8);
        }
    };
    match commands::run(&command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            ui::report(&failure);
            ExitCode::from(failure.exit as u8)
        }
    }
}
