//! What a run that failed tells its operator: what became of this member, where any keys are, and what
//! to run next. No member knows how the others ended, so the advice covers both cases.

use std::path::{Path, PathBuf};

use quorate::setup::{Reason, Roster, SetupError};
use quorate::storage::{self, COMMITTEE_FILE};
use serde_json::json;

use super::operator::Call;
use crate::drive::{Progress, Stop, since_1970};
use crate::failure::Failure;
use crate::report::Report;
use crate::{text, ui};

pub const NOTHING_SIGNED: &str =
    "Nothing was signed and no keys were written, so this roster can still be run.";
pub const IF_OTHERS_FINISHED: &str = "If the others have finished without this member, it joins in their next handover, with --from-committee.";
const IF_NONE_FINISHED: &str = "If none has finished, all run again with a new `start`.";

/// A path as one word of a command, which no parser takes for a flag.
pub fn path(path: &Path) -> String {
    let is_like_flag = path.as_os_str().as_encoded_bytes().starts_with(b"-");
    ui::shell(if is_like_flag { Path::new(".").join(path) } else { path.into() })
}

pub fn after_failure(
    stop: Stop,
    progress: &Progress,
    call: Call,
    roster: &Roster,
    report: &mut Report,
) -> Failure {
    use SetupError::{AlreadyRun, TooFew, TooFewResharings, TooLate, TooManyLeftOut};
    let mut failure = match stop {
        Stop::RanBefore(others) => {
            let problem = format!("this identity has already run this roster: {others} hold its messages");
            return after_earlier_run(problem, call, roster, report);
        }
        Stop::Session(error @ AlreadyRun { .. }) => return after_earlier_run(error, call, roster, report),
        // To a member that was itself late, all the others look silent.
        Stop::Session(
            TooManyLeftOut { .. }
            | TooFew { .. }
            | TooLate(_)
            | SetupError::NotAuthorized { .. }
            | TooFewResharings { .. },
        ) if progress.fell_behind => {
            report.add(json!({ "left_out": [], "short_keys": [] }));
            Failure::system("this member fell behind, and missed a deadline")
                .hint("Its process was stopped or starved, its clock jumped, or `round` is too short for this machine.")
        }
        // No `absent` allows that many, and it is how the others look to a member that is cut off.
        Stop::Session(TooManyLeftOut { left_out, .. })
            if roster.voters().count(left_out.iter().map(|&(id, _)| id), 0).have()
                > roster.faults().into()
                && left_out.iter().all(|(_, why)| matches!(why, Reason::Silent(_))) =>
        {
            let silent = text::members(left_out.iter().map(|(id, _)| id.get()));
            Failure::system(format_args!(
                "nothing came in time from {silent}, who are more than may be faulty"
            ))
            .hint("Either they have stopped, or this member was cut off from them.")
        }
        Stop::Session(error) => {
            let short =
                if let TooFewResharings { keys, .. } = &error { keys.join(" and ") } else { String::new() };
            let failure = Failure::system(error);
            match short.is_empty() {
                true => failure,
                false => failure.hint(format_args!(
                    "To save the other keys, set `rotate = true` on {short} and pass --allow-rotate, or leave {short} out and pass --allow-drop."
                )),
            }
        }
        Stop::Other(failure) => failure,
    };
    failure.hints.extend(progress.findings.iter().cloned());
    if !progress.signed {
        failure.hints.extend(keep_the_old_epoch(call));
        return match since_1970() < roster.start().get() {
            true => failure.hint(NOTHING_SIGNED),
            false => failure
                .hint("Nothing was signed and no keys were written.")
                .hint(IF_OTHERS_FINISHED)
                .hint(IF_NONE_FINISHED),
        };
    }
    if let Some(released) = &progress.released {
        failure = failure.hint(format_args!("Note that {released}."));
    }
    failure.hints.extend(next_steps(progress.secured.as_slice(), progress.outcome.is_some(), call));
    failure
}

/// For a roster that this identity has signed for in another process, which may have crashed.
pub fn after_earlier_run(
    problem: impl ToString,
    call: Call,
    roster: &Roster,
    report: &mut Report,
) -> Failure {
    // The library's advice, a new start, is right for only some of what may have happened.
    let problem = problem.to_string();
    let mut failure =
        Failure::usage(problem.strip_suffix("; each attempt needs a new start time").unwrap_or(&problem));
    let is_finished = |directory: &&Path| {
        storage::read_member(directory).is_ok_and(|(committee, _)| committee.roster_id() == roster.id())
    };
    if let Some(directory) = call.dir.filter(is_finished) {
        report.add(json!({ "dir": directory.to_string_lossy() }));
        return failure
            .hint(format_args!(
                "That run finished, and this member's keys are in {}. To try them, run:",
                directory.display()
            ))
            .hint(format_args!("  quorate check --dir {}{}", path(directory), enclave_flags(call)));
    }
    let secured = call.dir.map(storage::secured_files).unwrap_or_default();
    report.add(json!({ "sealed": secured.first().map(|sealed| sealed.to_string_lossy()) }));
    if roster.previous().is_some() {
        failure =
            failure.hint("If that run was authorized, each new member's enclave may hold the carried keys.");
    }
    failure.hints.extend(next_steps(&secured, false, call));
    if secured.is_empty() && call.dir.is_some() {
        failure = failure.hint("If that run had another --dir, look there, and for a `.sealed` file that `quorate recover` takes.");
    }
    failure
}

/// For a member that has signed. `is_certain` says that the committee is known to be complete.
fn next_steps(secured: &[PathBuf], is_certain: bool, call: Call) -> Vec<String> {
    let mut lines = Vec::new();
    match (call.dir, secured) {
        (None, _) => {
            lines.push(format!("This member is leaving, and gets no keys. Ask whether the others finished; `quorate retire` then takes their {COMMITTEE_FILE}."));
            lines.push(IF_NONE_FINISHED.into());
        }
        (Some(directory), []) => {
            lines.push(format!(
                "This member has no keys in {}, and cannot run this roster again.",
                directory.display()
            ));
            lines.extend([IF_OTHERS_FINISHED, IF_NONE_FINISHED].map(String::from));
        }
        (Some(directory), secured) => {
            for sealed in secured {
                lines.push(format!(
                    "This member's keys are sealed in {}. Keep that file: the committee may be in use.",
                    sealed.display()
                ));
                lines.push(match is_certain {
                    true => format!("The committee is complete. Mend the disk, get {COMMITTEE_FILE} from another member, and run:"),
                    false => format!("If any other member has finished, get its {COMMITTEE_FILE} and run:"),
                });
                let (sealed, directory, flags) = (path(sealed), path(directory), enclave_flags(call));
                lines.push(format!("  quorate recover --sealed {sealed} --committee {COMMITTEE_FILE} --dir {directory}{flags}"));
            }
            lines.extend((!is_certain).then(|| IF_NONE_FINISHED.into()));
        }
    }
    lines.extend(keep_the_old_epoch(call));
    lines
}

fn keep_the_old_epoch(call: Call) -> Option<String> {
    let old = call.from_dir?.display();
    Some(format!("The old epoch in {old} is unchanged and still works. Do not retire it yet."))
}

fn enclave_flags(call: Call) -> String {
    let flags = [("--enclave", &call.enclave.image), ("--passphrase-file", &call.enclave.passphrase_file)];
    flags.iter().filter_map(|(flag, file)| Some(format!(" {flag} {}", ui::shell(file.as_ref()?)))).collect()
}
