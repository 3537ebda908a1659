//! What `setup --roster` and `handover` share: the checks before signing, the run, and its report.

use std::path::Path;
use std::time::Duration;

use quorate::MemberId;
use quorate::setup::{Identity, Outcome, Reason, RosterFile, Session, SetupError};
use quorate::storage::{self, NewDirectory};
use serde_json::{Value, json};

use super::advice;
use crate::drive::{Progress, Station, Stop, since_1970};
use crate::failure::{Failure, Result};
use crate::report::{self, Report};
use crate::{args, identity, spelling, text, ui};

/// The arguments that both commands have.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub roster: &'a Path,
    pub identity: &'a Path,
    /// Where the new keys go, unless this member is leaving.
    pub dir: Option<&'a Path>,
    pub from_dir: Option<&'a Path>,
    pub listen: Option<&'a str>,
    pub record: Option<&'a Path>,
    pub enclave: &'a args::Enclave,
    pub run: &'a args::Run,
}

/// An operator who is about to take part in one roster.
pub struct Operator<'a> {
    call: Call<'a>,
    pub file: RosterFile,
    pub identity: Identity,
}

impl<'a> Operator<'a> {
    /// Refuses a roster that this identity has run, or whose start has passed.
    pub fn new(call: Call<'a>, file: RosterFile, report: &mut Report) -> Result<Self> {
        report.add(json!({ "roster": hex::encode(file.roster.id()) }));
        let identity = identity::open(call.identity, call.enclave.passphrase_file.as_deref(), call.record)?;
        match identity.check_unused(&file.roster.id()) {
            Err(error @ SetupError::AlreadyRun { .. }) => {
                let stays =
                    file.roster.members().iter().any(|member| member.operator == identity.public_key());
                if stays && call.dir.is_none() {
                    return Err(
                        Failure::from(error).hint("Pass that run's --dir, to learn what became of its keys.")
                    );
                }
                return Err(advice::after_earlier_run(error, call, &file.roster, report));
            }
            checked => checked?,
        }
        let (start, now) = (file.roster.start().get(), since_1970());
        if let Some(late) = now.checked_sub(start) {
            let (start, late) = (spelling::show_instant(start), ui::duration(late));
            let now = spelling::show_instant(Duration::from_secs(now.as_secs()));
            return Err(Failure::usage(format_args!("`start` is in the past: {start} was {late} ago"))
                .in_file(call.roster)
                .hint(format_args!(
                    "This machine's clock says {now}. If that is right, agree on a later `start`."
                ))
                .hint(advice::IF_OTHERS_FINISHED));
        }
        Ok(Self { call, file, identity })
    }

    /// Makes the last checks, and then, unless this is a dry run, runs `session` to its end.
    pub fn take_part(self, session: Session, report: &mut Report) -> Result {
        let (call, member) = (self.call, session.id());
        report.add(json!({ "member": member.get(), "leaving": session.is_leaving() }));
        let (place, station) =
            self.prepare(&session).map_err(|failure| failure.hint(advice::NOTHING_SIGNED))?;
        if call.run.dry_run {
            ui::note(format_args!(
                "every check on this machine passed for member {member}; nothing was signed or sent"
            ));
            return Ok(());
        }

        let mut progress = Progress::default();
        let ended = station.run(&self.file, &self.identity, session, place, &mut progress);
        let released = progress.released.as_ref().map(|released| {
            let members = Vec::from_iter(released.members.iter().map(|id| id.get()));
            json!({ "members": members, "common_keys": released.common_keys, "shared_keys": released.shared_keys })
        });
        let sealed = progress.secured.as_deref().filter(|sealed| sealed.exists());
        report.add(json!({ "signed": progress.signed, "sealed": sealed.map(Path::to_string_lossy), "released": released }));
        if let Some(outcome) = &progress.outcome {
            report.add(report::committee(&outcome.committee));
            report.add(json!({ "left_out": reasons(&outcome.left_out) }));
            self.remember(outcome);
        }
        match (ended, &progress.outcome) {
            (Ok(()), Some(outcome)) => {
                report.add(json!({ "dir": call.dir.map(Path::to_string_lossy) }));
                if let Some(sealed) = sealed {
                    ui::warn(format_args!("could not erase {}, a second copy of the keys", sealed.display()));
                }
                self.announce(outcome, &progress, report);
                Ok(())
            }
            (ended, _) => {
                let stop =
                    ended.err().unwrap_or_else(|| Failure::system("the run ended with no committee").into());
                if let Stop::Session(error) = &stop {
                    report.add(members_at_fault(error, member));
                }
                Err(advice::after_failure(stop, &progress, call, &self.file.roster, report))
            }
        }
    }

    /// Takes the disk and the ports, so that neither can fail once something is signed.
    fn prepare(&self, session: &Session) -> Result<(Option<NewDirectory>, Station)> {
        let (call, id) = (self.call, session.id());
        let place = match (call.dir, session.is_leaving()) {
            (Some(_), true) => {
                return Err(Failure::usage(format_args!(
                    "member {id} is leaving and gets no keys; leave out --dir"
                )));
            }
            (Some(directory), false) => {
                let mut place = NewDirectory::new(directory)?;
                place.reserve(&self.file.roster)?;
                for sealed in storage::secured_files(directory) {
                    ui::warn(format_args!(
                        "{} holds the keys of an earlier run; if another member finished that, `quorate recover` them",
                        sealed.display()
                    ));
                }
                Some(place)
            }
            (None, true) => {
                call.from_dir.map_or(Ok(()), storage::probe_successor).map(|()| None).unwrap_or_else(
                    |error| {
                        // The old directory is only read, so it may well be on a mount that allows no more.
                        ui::warn(format_args!("the new committee cannot be stored for `retire`: {error}"));
                        None
                    },
                )
            }
            (None, false) if call.run.dry_run => {
                ui::note(format_args!(
                    "member {id} is in the next epoch, so the real run needs --dir; pass it to check it too"
                ));
                None
            }
            (None, false) => {
                return Err(Failure::usage(format_args!(
                    "member {id} is in the next epoch; pass --dir for its keys"
                )));
            }
        };
        let record = self.identity.check_record().map_err(|error| {
            Failure::from(error)
                .hint("Pass --record DIR, with a directory that this user can write and that lasts.")
        })?;
        let beside = call.identity.canonicalize().map(|file| file.with_added_extension("used"));
        if let Some(record) = record.filter(|record| !beside.is_ok_and(|beside| beside == *record)) {
            ui::note(format_args!("this identity's runs are recorded in {}", record.display()));
        }
        Ok((place, Station::new(&self.file, session, call.listen)?))
    }

    /// The old epoch now has a successor, whether or not this member could store its keys.
    fn remember(&self, outcome: &Outcome) {
        if let Err(error) = self.identity.note_handover(&outcome.committee) {
            ui::warn(format_args!("could not record that the old epoch has a successor: {error}"));
        }
    }

    fn announce(&self, outcome: &Outcome, progress: &Progress, report: &mut Report) {
        let (call, committee) = (self.call, &outcome.committee);
        for (member, reason) in &outcome.left_out {
            ui::warn(format_args!("member {member} holds no keys, as it was left out: {reason}"));
        }
        let unconfirmed = text::members(outcome.unconfirmed.iter().map(|id| id.get()));
        if !outcome.unconfirmed.is_empty() {
            ui::warn(format_args!(
                "no signature on the committee file came from {unconfirmed}, who may hold no keys; ask for a `quorate check` there"
            ));
        }
        let lagging = progress
            .lagging
            .iter()
            .copied()
            .filter(|&id| committee.members().any(|member| member.get() == id));
        let lagging: Vec<u16> = lagging.collect();
        if !lagging.is_empty() {
            ui::warn(format_args!(
                "the last messages were not taken by {}, who may need this {} for `quorate recover`",
                text::members(lagging.iter().copied()),
                storage::COMMITTEE_FILE
            ));
        }
        let mut successor = call.dir.map(Path::to_path_buf);
        match (call.dir, call.from_dir) {
            (Some(directory), _) => {
                ui::note(format_args!("wrote epoch {} to {}", committee.epoch(), directory.display()))
            }
            (None, old) => {
                ui::note(format_args!(
                    "this member has left, and has no keys of epoch {}",
                    committee.epoch()
                ));
                match old.map(|old| storage::record_successor(old, committee)).transpose() {
                    Ok(stored) => successor = stored,
                    Err(error) => ui::warn(format_args!("the new committee was not stored: {error}")),
                }
                report.add(json!({ "successor": successor.as_deref().map(Path::to_string_lossy) }));
            }
        }
        if let Some(old) = call.from_dir {
            if !outcome.unconfirmed.is_empty() || !lagging.is_empty() {
                ui::warn("do not retire the old epoch yet: not every new member is known to have its keys");
            }
            ui::note(
                "for clients that follow from the old committee, sign the new one with `quorate succeed`",
            );
            ui::note(format_args!(
                "{} is unchanged. Once every new member has passed `quorate check`, and the new epoch is in use, run:",
                old.display()
            ));
            let successor = advice::path(successor.as_deref().unwrap_or(storage::COMMITTEE_FILE.as_ref()));
            ui::note(format_args!("  quorate retire --dir {} --successor {successor}", advice::path(old)));
        }
        if !call.run.json {
            report::print_fingerprint(committee);
        }
    }
}

fn reasons(members: &[(MemberId, Reason)]) -> Value {
    members
        .iter()
        .map(|(member, reason)| json!({ "member": member.get(), "reason": reason.to_string() }))
        .collect()
}

/// The same fields as a run that finishes has, as far as the error knows them.
fn members_at_fault(error: &SetupError, own: MemberId) -> Value {
    match error {
        SetupError::TooManyLeftOut { left_out, .. } => json!({ "left_out": reasons(left_out) }),
        SetupError::LeftOut(reason) => json!({ "left_out": reasons(&[(own, reason.clone())]) }),
        SetupError::Unendorsed { missing, .. } => {
            let entry = |id: &MemberId| json!({ "member": id.get(), "reason": "its signature of the committee did not arrive" });
            json!({ "unconfirmed": Vec::from_iter(missing.iter().map(entry)) })
        }
        SetupError::TooFewResharings { keys, .. } => json!({ "short_keys": keys }),
        _ => Value::Null,
    }
}
