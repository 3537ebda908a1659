//! The `quorate` command.
#![forbid(unsafe_code)]

mod args;
mod commands;
mod drive;
mod ending;
mod failure;
mod files;
mod identity;
mod load;
mod net;
mod report;
mod roster;
#[cfg(feature = "serve")]
mod serve;
mod spelling;
mod text;
mod ui;

use std::process::ExitCode;

use clap::Parser;
use clap::error::{ContextKind, ContextValue};

use failure::Exit;

fn main() -> ExitCode {
    ending::prepare();
    let outcome = match args::Cli::try_parse() {
        Ok(cli) => commands::run(&cli.command),
        Err(help) if !help.use_stderr() => {
            help.print().or_else(|_| ui::print_bytes(help.render().to_string().as_bytes()))
        }
        Err(error) => {
            escape_arguments(error).render().to_string().lines().for_each(ui::note);
            return ExitCode::from(Exit::Usage as u8);
        }
    };
    ending::settle(outcome.is_ok());
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            ui::report(&failure);
            ExitCode::from(failure.exit as u8)
        }
    }
}

/// The parser quotes what it refuses. Once its message is rendered, a line end in an argument could
/// no longer be told from its own.
fn escape_arguments(mut error: clap::Error) -> clap::Error {
    let escape = |(kind, value): (ContextKind, &ContextValue)| match value {
        ContextValue::String(word) if word.contains(text::is_unprintable) => Some((kind, text::escape(word))),
        _ => None,
    };
    for (kind, word) in Vec::from_iter(error.context().filter_map(escape)) {
        error.insert(kind, ContextValue::String(word));
        // Its tips repeat the word.
        error.remove(ContextKind::Suggested);
    }
    error
}
