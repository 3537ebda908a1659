//! A member and its directory.

use std::mem::MaybeUninit;

use quorate::setup::{self, Session};
use quorate::storage::{self, NewDirectory};
use quorate::{Evidence, Member, Succession};

use crate::arguments::{QuorateBytes, QuorateList, QuorateText, required};
use crate::backend::QuorateBackend;
use crate::committee::QuorateCommittee;
use crate::error::{QuorateError, create, free, give, guard};
use crate::key::QuorateKeySpec;

/// A member of a committee in one epoch, with its enclave running.
pub struct QuorateMember(pub(crate) Member);

/// Makes a whole committee in this process, for tests: whoever runs it holds every key. `directory` must be
/// absent or empty. It gets `committee.json`, and a member's directory for each weight, named by its id from 1.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_setup_local(
    directory: QuorateText<'_>,
    weights: QuorateList<'_, u16>,
    faults: u16,
    keys: QuorateList<'_, QuorateKeySpec<'_>>,
    backend: Option<&QuorateBackend>,
) -> Option<Box<QuorateError>> {
    guard(|| {
        let (keys, backend) = (keys.map("keys", QuorateKeySpec::parse)?, &required(backend, "backend")?.0);
        let place = NewDirectory::new(directory.path("directory")?)?;
        let (roster, identities) = setup::local_roster(weights.get("weights")?, faults, &keys, backend)?;
        let sessions = identities.iter().map(|identity| Session::setup(&roster, identity, backend));
        Ok(place.write_local(&setup::run_local(sessions.collect::<Result<_, _>>()?)?)?)
    })
}

/// Opens the directory that a run or `quorate setup` wrote, on the back end that wrote it.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_member_open(
    directory: QuorateText<'_>,
    backend: Option<&QuorateBackend>,
    out: Option<&mut MaybeUninit<*mut QuorateMember>>,
) -> Option<Box<QuorateError>> {
    create(out, || {
        Ok(QuorateMember(Member::open(directory.path("directory")?, &required(backend, "backend")?.0)?))
    })
}

/// Its id.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_member_id(
    member: Option<&QuorateMember>,
    out: Option<&mut MaybeUninit<u16>>,
) -> Option<Box<QuorateError>> {
    give(out, || Ok(required(member, "member")?.0.id().get()))
}

/// Its committee.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_member_committee(
    member: Option<&QuorateMember>,
    out: Option<&mut MaybeUninit<*mut QuorateCommittee>>,
) -> Option<Box<QuorateError>> {
    create(out, || Ok(QuorateCommittee(required(member, "member")?.0.committee().clone())))
}

/// Checks evidence, stores it beside the member's directory, and gives the member that it convicts.
/// Collectors that start from now on ignore that member, after a restart too.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_member_convict(
    member: Option<&QuorateMember>,
    evidence: QuorateBytes<'_>,
    out: Option<&mut MaybeUninit<u16>>,
) -> Option<Box<QuorateError>> {
    give(out, || {
        let member = &required(member, "member")?.0;
        Ok(member.convict(&Evidence::from_bytes(evidence.get("evidence")?)?)?.get())
    })
}

/// Erases the keys in a member's directory, if `proof` shows that `successor` has taken over from their
/// committee. They stay in memory until the member, and each key, collector and run made from it, is freed.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_retire(
    directory: QuorateText<'_>,
    successor: Option<&QuorateCommittee>,
    proof: QuorateBytes<'_>,
) -> Option<Box<QuorateError>> {
    guard(|| {
        let (directory, successor) = (directory.path("directory")?, &required(successor, "successor")?.0);
        Succession::from_bytes(proof.get("proof")?)?
            .verify(&storage::read_member(directory)?.0, successor)?;
        Ok(storage::erase_member(directory)?)
    })
}

/// Frees a member.
#[unsafe(no_mangle)]
pub extern "C" fn quorate_member_free(member: Option<Box<QuorateMember>>) {
    free(member);
}
