//! What a host says in each step of a run, and what it concludes from what it hears.
//!
//! There is one protocol, and two ways for hosts to agree on what was said: `rounds` broadcasts it, and
//! `log` reads it from a chain. Each hands [`Steps`] the agreed messages one by one, and says when a step
//! is over. The files here follow the steps in order: `table`, `deals`, `complaints` and `finish`.

mod complaints;
mod deals;
pub(super) mod enclave;
mod finish;
pub(super) mod limits;
pub(super) mod messages;
mod parties;
mod table;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use quorate_common::internal::calls::setup::Holdings;
use quorate_common::internal::committee::Endorsements;
use quorate_common::internal::committee::quorum::Tally;
use quorate_common::internal::setup::{Dealers, EnclaveKeys, Enclaves, Plan, Table};
use quorate_common::{Error, MemberId};

pub use self::enclave::{Begun, Letters, NewEnclave};
use self::messages::{Accusation, Report};
pub use self::parties::{Parties, operators};
use super::{Event, Identity, Reason, Released, SetupError};
use crate::Member;

type Result<T> = std::result::Result<T, SetupError>;

/// What a member said, or why all agree that it said nothing.
pub type Verdict = std::result::Result<Arc<[u8]>, Reason>;

/// What a member says in one step.
#[derive(Default)]
pub struct Outgoing {
    /// What all must hear alike.
    pub value: Option<Vec<u8>>,
    /// What it tells single members, itself included.
    pub letters: Letters,
}

/// One host's view of a run.
pub struct Steps {
    pub plan: Arc<Plan>,
    pub parties: Arc<Parties>,
    /// This member's new enclave, unless it is leaving or left out.
    enclave: Option<NewEnclave>,
    own_keys: Option<EnclaveKeys>,
    /// Its enclave of the old epoch.
    old_enclave: Option<Member>,
    /// What there is to tell the operator.
    pub events: Vec<Event>,
    pub released: Option<Released>,
    /// The new members who are not left out, and the dealers whose deals have counted so far.
    dealers: Dealers,
    left_out: BTreeMap<MemberId, Reason>,
    /// The enclaves announced, until they become the table.
    announced: Enclaves,
    table: Option<Arc<Table>>,
    authorizations: Endorsements,
    /// Each member's deals, until the complaints are judged.
    deals: BTreeMap<MemberId, Arc<[u8]>>,
    /// What this member's enclave has found wrong, and what it has received.
    accusations: Vec<Accusation>,
    holdings: Holdings,
    reports: BTreeMap<MemberId, Report>,
    /// Whether the complaints are judged, so that the dealers are final.
    is_fixed: bool,
    /// The members who have not reported all the contributions that count.
    lacking: BTreeSet<MemberId>,
    /// What operators sign to certify the dealers.
    outcome: [u8; 64],
    /// The members whose verification keys hold.
    extracted: BTreeSet<MemberId>,
    certificate: Endorsements,
}

/// The steps run in order, so this never happens.
fn out_of_order() -> SetupError {
    Error::Backend("set-up reached a step before the one that it needs".into()).into()
}

impl Steps {
    /// `start` is called for this operator's new enclave, unless the operator is leaving.
    pub fn new(
        plan: Plan,
        identity: &Identity,
        start: impl FnOnce() -> quorate_common::Result<NewEnclave>,
        old_enclave: Option<Member>,
    ) -> Result<Self> {
        let parties = Arc::new(Parties::new(&plan, identity)?);
        let members = plan.roster.members().iter().map(|member| member.id).collect();
        Ok(Self {
            enclave: plan.roster.operator(parties.me).map(|_| start()).transpose()?,
            plan: Arc::new(plan),
            parties,
            own_keys: None,
            old_enclave,
            events: Vec::new(),
            released: None,
            dealers: Dealers { members, ..Dealers::default() },
            left_out: BTreeMap::new(),
            announced: Enclaves::new(),
            table: None,
            authorizations: Endorsements::new(),
            deals: BTreeMap::new(),
            accusations: Vec::new(),
            holdings: Holdings::default(),
            reports: BTreeMap::new(),
            is_fixed: false,
            lacking: BTreeSet::new(),
            outcome: [0; 64],
            extracted: BTreeSet::new(),
            certificate: Endorsements::new(),
        })
    }

    /// Drops the enclaves.
    pub fn end(&mut self) {
        (self.enclave, self.old_enclave) = (None, None);
    }

    /// Whether this member is still on its way to keys.
    pub fn has_enclave(&self) -> bool {
        self.enclave.is_some()
    }

    /// The new members who are not left out.
    pub fn members(&self) -> &BTreeSet<MemberId> {
        &self.dealers.members
    }

    /// The old members who take part.
    pub fn old_members(&self) -> BTreeSet<MemberId> {
        self.plan.old_seats().map(|seat| seat.id).collect()
    }

    /// All who are still in the run. A member who is left out of the new committee still serves the old.
    pub fn participants(&self) -> BTreeSet<MemberId> {
        self.members() | &self.old_members()
    }

    /// Who is left out, and why.
    pub fn left_out(&self) -> Vec<(MemberId, Reason)> {
        self.left_out.clone().into_iter().collect()
    }

    /// Why this member is left out, if it is.
    pub fn own_fault(&self) -> Option<&Reason> {
        self.left_out.get(&self.parties.me)
    }

    /// Ends the run if too many are left out.
    pub fn check_remaining(&self) -> Result<()> {
        if self.count(self.members(), self.plan.min_members()).is_reached() {
            return Ok(());
        }
        Err(SetupError::TooManyLeftOut { left_out: self.left_out(), allowed: self.plan.roster.absent() })
    }

    fn count<'a>(&self, members: impl IntoIterator<Item = &'a MemberId>, need: usize) -> Tally {
        self.plan.count(members.into_iter().copied(), need)
    }

    fn table(&self) -> Result<Arc<Table>> {
        self.table.clone().ok_or_else(out_of_order)
    }

    fn leave_out(&mut self, member: MemberId, reason: Reason) {
        if self.dealers.members.remove(&member) {
            self.dealers.dealers.remove(&member);
            self.events.push(Event::LeftOut { member, reason: reason.clone() });
            self.left_out.insert(member, reason);
            if member == self.parties.me {
                self.enclave = None;
            }
        }
    }

    pub fn ignore(&mut self, member: MemberId, why: &'static str) {
        self.events.push(Event::Ignored { member, why });
    }
}
