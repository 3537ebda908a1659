//! `recover`: makes a member's directory of its sealed keys and another member's committee file.

use quorate::Sealed;
use quorate::storage::{Erasure, NewDirectory, file};
use serde_json::json;

use super::retire::{describe_erased, warn_of_links};
use crate::failure::Result;
use crate::report::{self, Report};
use crate::{args, ending, files, load, ui};

pub fn recover(args: &args::Recover) -> Result {
    Report::of_lasting_work(args.json, |report| write_directory(args, report))
}

fn write_directory(args: &args::Recover, report: &mut Report) -> Result {
    let committee = load::pinned_committee(&args.committee, &args.fingerprint)?;
    report.add(report::committee(&committee));
    let sealed = Sealed::from(files::read(&args.sealed, "a file of sealed keys", file::SEALED_LIMIT)?);
    load::warn_if_readable(&sealed, &args.sealed);
    let member =
        load::unseal(&committee, &sealed, &args.sealed, &load::backend(&args.enclave)?, "--enclave")?;
    report.add(json!({ "member": member.id().get(), "dir": args.dir.to_string_lossy() }));

    let erased = ending::irrevocably(|| {
        NewDirectory::resume(&args.dir, &committee)?.write_member(&committee, &sealed)?;
        Ok(Erasure::of_leftovers(&args.dir, &committee, &args.sealed).and_then(|copies| {
            warn_of_links(&copies);
            copies.erase().map(|()| copies)
        }))
    })?;
    ui::note(format_args!("wrote epoch {} to {}", committee.epoch(), args.dir.display()));
    match erased {
        Ok(copies) => report.add(describe_erased(&copies)),
        Err(error) => ui::warn(format_args!("a second copy of the keys remains: {error}")),
    }
    report::warn_of_members(&committee);
    if !args.json {
        report::print_fingerprint(&committee);
    }
    Ok(())
}
