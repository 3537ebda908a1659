//! `setup`, `handover` and `roster next`: the commands that make an epoch.

mod advice;
mod handover;
mod local;
mod next;
mod operator;

pub use handover::handover;
pub use local::base_keys;
pub use next::next_roster;
use operator::{Call, Operator};
use quorate::setup::Session;
use serde_json::json;

use crate::failure::{Failure, InFile, Result};
use crate::report::Report;
use crate::{args, load, roster};

pub fn setup(args: &args::Setup) -> Result {
    Report::of_lasting_work(args.run.json, |report| {
        report.add(json!({ "dry_run": args.run.dry_run, "signed": false }));
        let (Some(roster), Some(identity)) = (&args.roster, &args.identity) else {
            return local::local(args, report);
        };
        let file = roster::read(roster)?;
        if file.roster.previous().is_some() {
            return Err(Failure::usage("has `previous`, so it is a handover's roster")
                .in_file(roster)
                .hint("Run `quorate handover` with it."));
        }
        let call = Call {
            roster,
            identity,
            dir: Some(&args.dir),
            from_dir: None,
            listen: args.listen.as_deref(),
            record: args.record.as_deref(),
            enclave: &args.enclave,
            run: &args.run,
        };
        let operator = Operator::new(call, file, report)?;
        let backend = load::backend(&args.enclave)?;
        let session = Session::setup(&operator.file.roster, &operator.identity, &backend).in_file(roster)?;
        operator.take_part(session, report)
    })
}
