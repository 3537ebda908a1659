//! An operator's side of a run.

mod stored;

use std::mem::MaybeUninit;
use std::sync::Mutex;

use quorate::setup::{Consent, Previous};

use crate::arguments::{QuorateBytes, QuorateList, QuorateMemory, QuorateText, required};
use crate::backend::QuorateBackend;
use crate::committee::QuorateCommittee;
use crate::error::{Failure, QuorateError, create, create_optional, free, give, guard, lock};
use crate::identity::QuorateIdentity;
use crate::member::QuorateMember;
use crate::roster::QuorateRoster;
use stored::{Action, Start, StoredRun, erase_run_file};

/// One operator's part in a run. It keeps its run file, and stores its keys.
pub struct QuorateRun(Mutex<StoredRun>);

/// The changes that an old operator agrees to, beyond the harmless ones.
#[repr(C)]
pub struct QuorateConsent {
    /// Fewer members may use a carried key than before.
    lower_quorum: bool,
    /// Keys may be given up.
    drop_keys: bool,
    /// Keys may be replaced.
    rotate_keys: bool,
    /// The keys may go to other images, and to machines that the old committee did not accept.
    images: bool,
    /// Common keys that someone may have read may be carried over.
    exposed_keys: bool,
    /// More weight may be given out than may be faulty.
    takeover: bool,
    /// A carried key may get weaker checks, and a member may lose its pin to a machine.
    weaker_checks: bool,
}

/// What an operator starts a run with.
#[repr(C)]
pub struct QuorateRunOptions<'a> {
    /// The roster.
    roster: Option<&'a QuorateRoster>,
    /// The operator.
    identity: Option<&'a QuorateIdentity>,
    /// Where its new enclave runs.
    backend: Option<&'a QuorateBackend>,
    /// Where its new keys go, for `quorate_member_open`. Give each run its own.
    ///
    /// The run resumes after a crash from the run file, whose path is this with `.run` added. Never back that
    /// up: with the public log it yields this member's shares for good.
    directory: QuorateText<'a>,
    /// In a handover, the committee that hands over. Otherwise null.
    previous: Option<&'a QuorateCommittee>,
    /// This operator's member of that committee, or null if it holds no old keys.
    previous_member: Option<&'a QuorateMember>,
    /// What it agrees to as an old operator.
    consent: QuorateConsent,
}

/// What an action is. Only the first two need more than a line in a log.
#[repr(C)]
pub enum QuorateActionKind {
    /// Submit `bytes` to the chain as an entry. It comes again every few blocks until it is final.
    Post = 1,
    /// Deliver `bytes` to the `quorate_run_receive` of member `to`. It comes again too.
    Send,
    /// `text` says how the run is going.
    Event,
    /// The run has succeeded, and this member's keys are in its directory.
    Stored,
    /// The run has succeeded, and this operator has no keys: it leaves, or was left out.
    NoKeys,
    /// The run was abandoned. `text` says why, and who may hold the carried keys even so.
    Abandoned,
}

/// What a run asks of its node, or tells it. Free it with `quorate_action_free`.
#[repr(C)]
pub struct QuorateAction {
    /// What it is.
    kind: QuorateActionKind,
    /// A letter's recipient.
    to: u16,
    /// An entry or a letter.
    bytes: QuorateBytes<'static>,
    /// Words for the operator, or an empty string.
    text: QuorateText<'static>,
    /// Private.
    memory: Box<QuorateMemory>,
}

impl From<Action> for QuorateAction {
    fn from(action: Action) -> Self {
        let (kind, to, bytes, text): (_, _, &[u8], &str) = match &action {
            Action::Post(entry) => (QuorateActionKind::Post, 0, entry, ""),
            Action::Send(to, letter) => (QuorateActionKind::Send, to.get(), letter, ""),
            Action::Event(text) => (QuorateActionKind::Event, 0, &[], text),
            Action::Stored => (QuorateActionKind::Stored, 0, &[], ""),
            Action::NoKeys => (QuorateActionKind::NoKeys, 0, &[], ""),
            Action::Abandoned(text) => (QuorateActionKind::Abandoned, 0, &[], text),
        };
        let mut memory = Box::<QuorateMemory>::default();
        Self { kind, to, bytes: memory.bytes(bytes), text: memory.text(text), memory }
    }
}

impl From<&QuorateConsent> for Consent {
    fn from(given: &QuorateConsent) -> Self {
        let mut consent = Self::default();
        consent.lower_quorum = given.lower_quorum;
        consent.drop_keys = given.drop_keys;
        consent.rotate_keys = given.rotate_keys;
        consent.images = given.images;
        consent.exposed_keys = given.exposed_keys;
        consent.takeover = given.takeover;
        consent.weaker_checks = given.weaker_checks;
        consent
    }
}

/// Starts this operator's part in a run, or resumes it from its files.
///
/// Give it every final block of the run so far before the first poll, and each later one as it comes.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_run_start(
    options: Option<&QuorateRunOptions<'_>>,
    out: Option<&mut MaybeUninit<*mut QuorateRun>>,
) -> Option<Box<QuorateError>> {
    create(out, || {
        let options = required(options, "options")?;
        let previous = match (options.previous, options.previous_member) {
            (None, None) => None,
            (Some(old), None) => Some(Previous::Committee(old.0.clone())),
            (Some(old), Some(member)) if *member.0.committee() == old.0 => {
                Some(Previous::Member(member.0.clone()))
            }
            _ => return Err(Failure::invalid("previous_member", "`previous` is not its committee")),
        };
        let run = StoredRun::start(Start {
            roster: &required(options.roster, "roster")?.0,
            identity: &required(options.identity, "identity")?.0,
            backend: &required(options.backend, "backend")?.0,
            directory: options.directory.path("directory")?,
            old: options.previous.map(|old| &old.0),
            previous,
            consent: (&options.consent).into(),
        })?;
        Ok(QuorateRun(Mutex::new(run)))
    })
}

/// Takes a final block, as `quorate_ledger_finalize` does. The work is left to the next poll.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_run_finalize(
    run: Option<&QuorateRun>,
    height: u64,
    entries: QuorateList<'_, QuorateBytes<'_>>,
) -> Option<Box<QuorateError>> {
    guard(|| {
        let entries = entries.map("entries", |entry| entry.get("entry"))?;
        lock(&required(run, "run")?.0)?.finalize(height, &entries)
    })
}

/// Takes a letter. Letters may come early, twice and in any order, and a forged one is dropped.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_run_receive(
    run: Option<&QuorateRun>,
    letter: QuorateBytes<'_>,
) -> Option<Box<QuorateError>> {
    guard(|| {
        lock(&required(run, "run")?.0)?.receive(letter.get("letter")?);
        Ok(())
    })
}

/// Does the work that is due, and gives the next action, or null. Call it until it gives null, after new
/// blocks and letters. It computes and syncs files, and whatever it gives out is already on disk.
///
/// If the disk or the enclave fails, so does every later poll. Free the run, and start it again.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_run_poll(
    run: Option<&QuorateRun>,
    out: Option<&mut MaybeUninit<*mut QuorateAction>>,
) -> Option<Box<QuorateError>> {
    create_optional(out, || Ok(lock(&required(run, "run")?.0)?.poll()?.map(QuorateAction::from)))
}

/// Whether the run has ended, and the log has all that this operator owes it. With a common key, keep the run
/// a while longer: a member that is late may still want its letters.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_run_is_finished(
    run: Option<&QuorateRun>,
    out: Option<&mut MaybeUninit<bool>>,
) -> Option<Box<QuorateError>> {
    give(out, || Ok(lock(&required(run, "run")?.0)?.is_finished()))
}

/// Overwrites and removes the run file beside `directory`, if there is one. A run erases its own when it ends.
/// This is for one that was abandoned, or whose committee got a successor, while this operator was down.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_erase_run_file(directory: QuorateText<'_>) -> Option<Box<QuorateError>> {
    guard(|| erase_run_file(directory.path("directory")?))
}

/// Frees an action.
#[unsafe(no_mangle)]
pub extern "C" fn quorate_action_free(action: Option<Box<QuorateAction>>) {
    free(action);
}

/// Frees a run. Its files stay, so that it can be resumed.
#[unsafe(no_mangle)]
pub extern "C" fn quorate_run_free(run: Option<Box<QuorateRun>>) {
    free(run);
}
