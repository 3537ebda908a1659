//! A driver that runs every member's session in this process.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use quorate_common::{Committee, EnclaveKind, Error, KeySpec, MemberId, Result};

use super::{
    Draft, Event, Identity, Output, Policy, Roster, RosterMember, Session, SetupError, TcbStatus, UnixTime,
};
use crate::attestation::{self, AttestationError};
use crate::backend::collateral::own_collateral;
use crate::storage::{COMMITTEE_FILE, NewDirectory, SEALED_FILE};
use crate::{Backend, Member, Sealed};

/// A committee that was made in one process.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Local {
    /// The committee.
    pub committee: Committee,
    /// Its members, by rising id.
    pub members: Vec<LocalMember>,
    /// How many rounds the run had.
    #[doc(hidden)]
    pub rounds: u32,
    /// The bytes of all members' messages together.
    #[doc(hidden)]
    pub bytes_sent: u64,
}

impl Local {
    /// Opens every member, by rising id, on the back end that made them.
    pub fn open(&self, backend: &Backend) -> Result<Vec<Member>, Error> {
        let open =
            |member: &LocalMember| Member::from_sealed(self.committee.clone(), &member.sealed, backend);
        self.members.iter().map(open).collect()
    }
}

impl NewDirectory {
    /// Writes a committee that was made in one process: its file, and beside that each member's
    /// directory, named by its id.
    pub fn write_local(self, local: &Local) -> Result<()> {
        self.write_local_with(local, &[])
    }

    /// As [`Self::write_local`], with more files, by their paths inside the directory.
    #[doc(hidden)]
    pub fn write_local_with(self, local: &Local, more: &[(PathBuf, &[u8])]) -> Result<()> {
        let json = local.committee.to_json();
        let mut files = more.to_vec();
        for member in &local.members {
            let directory = PathBuf::from(member.id.to_string());
            files.push((directory.join(COMMITTEE_FILE), json.as_bytes()));
            files.push((directory.join(SEALED_FILE), &member.sealed));
        }
        files.push((COMMITTEE_FILE.into(), json.as_bytes()));
        self.publish(files)
    }
}

impl Backend {
    /// A policy that accepts this back end's enclaves, for a trial committee on one machine.
    ///
    /// On hardware it accepts every advisory, and every TCB status but `Revoked`. Operators of a real
    /// committee write their own.
    #[doc(hidden)]
    pub fn policy(&self) -> Result<Policy, Error> {
        let Some(image) = self.image() else { return Ok(Policy::Software) };
        let measurements = vec![image.measurement()];
        if image.kind() == EnclaveKind::Simulation {
            return Ok(Policy::simulation(measurements));
        }
        let invalid = |error: AttestationError| Error::invalid("policy", error.to_string());
        let collateral = own_collateral(&attestation::machine(&self.sample_quote()?).map_err(invalid)?)?;
        let advisories = attestation::advisories(&collateral).map_err(invalid)?;
        Ok(Policy::dcap(measurements, TcbStatus::ALL.into(), collateral).with_advisories(advisories))
    }
}

/// What one member keeps of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LocalMember {
    /// The member.
    pub id: MemberId,
    /// Its operator, who is needed for a handover.
    pub identity: Identity,
    /// Its keys.
    pub sealed: Sealed,
}

/// Runs the real set-up for members 1 to `members`, with new identities and an enclave each.
///
/// One host sees every member's sealed keys, so this is for trials and tests.
///
/// # Errors
///
/// If the arguments make no roster, or an enclave fails.
pub fn local(members: u16, faults: u16, keys: &[KeySpec], backend: &Backend) -> Result<Local, SetupError> {
    let (roster, identities) = local_roster(&vec![1; members.into()], faults, keys, backend)?;
    let sessions = identities.iter().map(|identity| Session::setup(&roster, identity, backend));
    run_local(sessions.collect::<Result<_, _>>()?)
}

/// The roster that [`local`] runs, for members with these weights, and their new identities.
#[doc(hidden)]
pub fn local_roster(
    weights: &[u16],
    faults: u16,
    keys: &[KeySpec],
    backend: &Backend,
) -> Result<(Roster, Vec<Identity>), SetupError> {
    // No time passes in a local run. These are for whoever makes a real handover's roster of this one.
    let now = UnixTime::new(Duration::from_secs(UnixTime::try_from(SystemTime::now())?.get().as_secs()))?;
    let mut draft = Draft::new("local", faults, now, Duration::from_secs(10), backend.policy()?);
    let identities = weights.iter().map(|_| Identity::generate()).collect::<Result<Vec<_>, _>>()?;
    for ((id, identity), &weight) in (1..=u16::MAX).zip(&identities).zip(weights) {
        let mut member = RosterMember::new(MemberId::new(id)?, identity.public_key());
        member.weight = weight;
        draft.members.push(member);
    }
    draft.keys = keys.into();
    Ok((Roster::new(draft)?, identities))
}

/// Runs sessions of one roster against each other, in this thread. A member with no session is
/// silent; its deadline passes at once, since no real time is involved.
///
/// With [`Session::handover`], this changes a committee in one process:
///
/// ```
/// use std::time::{Duration, SystemTime};
/// use quorate::setup::{self, Consent, Draft, Policy, Previous, Roster, Session};
/// use quorate::{Backend, KeySpec, Quorum, Scheme};
///
/// let backend = Backend::software();
/// let keys = [KeySpec::new("votes", Scheme::SplitSignature, Quorum::new(2)?)];
/// let old = setup::local(4, 1, &keys, &backend)?;
///
/// let (start, round) = (SystemTime::now().try_into()?, Duration::from_secs(1));
/// let mut draft = Draft::handover(&old.committee, start, round, Policy::Software);
/// draft.members.pop(); // member 4 is gone
/// let roster = Roster::new(draft)?;
///
/// let mut sessions = Vec::new();
/// for (staying, keys) in old.members[..3].iter().zip(old.open(&backend)?) {
///     let keys = Previous::Member(keys);
///     sessions.push(Session::handover(&roster, &staying.identity, &backend, keys, Consent::default())?);
/// }
/// let new = setup::run_local(sessions)?;
/// assert_eq!(new.committee.previous(), Some(old.committee.fingerprint()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// The first error of any session.
pub fn run_local(sessions: Vec<Session>) -> Result<Local, SetupError> {
    run_local_with(sessions, |_, _| {})
}

/// As [`run_local`], and shows each member's events to `watch`.
#[doc(hidden)]
pub fn run_local_with(
    sessions: Vec<Session>,
    mut watch: impl FnMut(MemberId, &Event),
) -> Result<Local, SetupError> {
    let rounds = sessions.first().map_or(0, Session::rounds);
    let mut sessions: BTreeMap<_, _> = sessions.into_iter().map(|session| (session.id(), session)).collect();
    let ids: Vec<MemberId> = sessions.keys().copied().collect();
    let (mut committee, mut members, mut bytes_sent) = (None, Vec::new(), 0);
    loop {
        let mut idle = true;
        for &id in &ids {
            // It is taken out, so that each of its messages can go straight to its recipient.
            let Some(mut session) = sessions.remove(&id) else { continue };
            while let Some(output) = session.poll()? {
                idle = false;
                match output {
                    Output::Send { to, bytes } => {
                        bytes_sent += bytes.len() as u64;
                        sessions.entry(to).and_modify(|recipient| recipient.receive(id, &bytes));
                    }
                    Output::Event(event) => watch(id, &event),
                    Output::Store { sealed, .. } => {
                        members.push(LocalMember { id, identity: session.parties.identity.clone(), sealed });
                        session.stored();
                    }
                    Output::Done(outcome) => committee = Some(outcome.committee),
                }
            }
            sessions.insert(id, session);
        }
        match sessions.values().filter_map(Session::deadline).min() {
            Some(deadline) if idle => sessions.values_mut().for_each(|session| session.tick(deadline)),
            Some(_) => {}
            None => break,
        }
    }
    members.sort_unstable_by_key(|member| member.id);
    let committee = committee.ok_or_else(|| SetupError::unfit("there is no session to run"))?;
    Ok(Local { committee, members, rounds, bytes_sent })
}
