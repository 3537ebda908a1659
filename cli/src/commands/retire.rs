//! `retire`: erases one epoch of one member.

use std::io::{self, BufRead, Read};

use quorate::storage::{self, COMMITTEE_FILE, SEALED_FILE};

use crate::failure::{Failure, Result};
use crate::{args, load, ui};

pub fn retire(args: &args::Retire) -> Result {
    let directory = args.dir.display();
    load::require_member_directory(&args.dir)?;
    // Keys whose committee file is damaged must still be erasable.
    match load::committee(&args.dir.join(COMMITTEE_FILE)) {
        Ok(committee) => ui::note(format_args!(
            "{directory} holds a member's keys for epoch {} of {} ({})",
            committee.epoch(),
            committee.name(),
            committee.fingerprint()
        )),
        Err(failure) => ui::warn(failure.message),
    }
    if !args.yes {
        ui::note("Without them this member cannot make shares, or help a handover from that epoch.");
        ui::note("Erase them for good? Type yes to go on.");
        let mut answer = Vec::new();
        io::stdin().lock().take(64).read_until(b'\n', &mut answer)?;
        if !matches!(answer.trim_ascii().to_ascii_lowercase().as_slice(), b"y" | b"yes") {
            return Err(
                Failure::usage("not confirmed, so nothing was erased").hint("In a script, pass --yes.")
            );
        }
    }
    storage::erase_member(&args.dir)?;
    ui::note(format_args!("erased {SEALED_FILE} and {COMMITTEE_FILE} in {directory}"));
    ui::note(
        "This cannot guarantee that the keys are gone. A backup, a snapshot or the disk's spare blocks may \
         hold a copy, and any copy revives them. The epoch ends only when the other members erase theirs too.",
    );
    Ok(())
}
