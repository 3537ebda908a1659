//! What a host says in each step, and what it concludes from what it hears.
//!
//! Each step is a function from what was heard to what is said next. The session carries that out,
//! by broadcast or directly.

mod complaints;
mod deals;
pub(super) mod enclave;
mod finish;
mod messages;
mod parties;
mod table;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use quorate_common::internal::committee::{Body, Endorsements};
use quorate_common::internal::setup::{Complaint, Dealers, EnclaveKeys, Plan, Role, Table, deal_len};
use quorate_common::{Error, Fingerprint, MemberId};

pub use self::enclave::{Letters, NewEnclave};
pub use self::parties::Parties;
use super::{Event, Outcome, Reason, Released, SetupError, Step};
use crate::attestation::MAX_EVIDENCE;
use crate::{Member, Sealed};

type Result<T> = std::result::Result<T, SetupError>;

/// The most bytes that a member tells another directly. An opening among 1,024 members has 34,000.
const LETTER_LIMIT: usize = 40 << 10;

/// What each sender said, or why it said nothing.
pub type Verdicts = BTreeMap<MemberId, std::result::Result<Arc<[u8]>, Reason>>;

/// What a member says in one step.
#[derive(Default)]
pub struct Outgoing {
    /// What it broadcasts.
    pub value: Option<Vec<u8>>,
    /// What it tells single members, itself included.
    pub letters: Letters,
}

/// What a member heard in one step.
pub struct Incoming {
    pub verdicts: Verdicts,
    pub letters: Letters,
}

pub enum Next {
    Say(Step, Outgoing),
    /// Sealed keys, which must be on disk before [`Steps::publish`].
    Store(Fingerprint, Sealed),
    Done(Outcome),
}

pub struct Steps {
    pub plan: Arc<Plan>,
    parties: Arc<Parties>,
    /// This member's new enclave, unless it is leaving or left out.
    enclave: Option<NewEnclave>,
    /// Its enclave of the old epoch.
    old_enclave: Option<Member>,
    pub events: Vec<Event>,
    /// The new members who are not left out, and later whose deals count.
    dealers: Dealers,
    left_out: BTreeMap<MemberId, Reason>,
    table: Option<Arc<Table>>,
    /// Each member's deals, until the complaints are judged.
    deals: BTreeMap<MemberId, Arc<[u8]>>,
    /// Those of them that passed the public check.
    passed: BTreeSet<(Role, MemberId)>,
    outcome: [u8; 64],
    /// The members whose letters in the running step were good.
    good: BTreeSet<MemberId>,
    /// The operators' signatures of the outcome.
    certificate: Endorsements,
    /// Each body that operators have endorsed, with their signatures. A member with keys knows only its own.
    endorsed: BTreeMap<Fingerprint, (Body, Endorsements)>,
    pub released: Option<Released>,
}

/// The steps run in order, so this never happens.
fn out_of_order() -> SetupError {
    Error::Backend("set-up reached a step before the one that it needs".into()).into()
}

impl Steps {
    pub fn new(
        plan: Plan,
        parties: Arc<Parties>,
        enclave: Option<NewEnclave>,
        old_enclave: Option<Member>,
    ) -> Self {
        let members = plan.roster.members().iter().map(|member| member.id).collect();
        Self {
            plan: Arc::new(plan),
            parties,
            enclave,
            old_enclave,
            events: Vec::new(),
            dealers: Dealers { members, ..Dealers::default() },
            left_out: BTreeMap::new(),
            table: None,
            deals: BTreeMap::new(),
            passed: BTreeSet::new(),
            outcome: [0; 64],
            good: BTreeSet::new(),
            certificate: Endorsements::new(),
            endorsed: BTreeMap::new(),
            released: None,
        }
    }

    pub fn hear(&mut self, step: Step, heard: Incoming) -> Result<Next> {
        match step {
            Step::Enclaves => self.fix_table(heard.verdicts),
            Step::Authorize => self.authorize(heard.verdicts),
            Step::Deal => self.check_deals(heard),
            Step::Complain => self.judge(heard.verdicts),
            Step::Extract => self.certify(),
            Step::Certify => self.activate(),
            Step::Open => self.seal(),
            Step::Publish => self.conclude(),
        }
    }

    /// Drops the enclaves.
    pub fn end(&mut self) {
        (self.enclave, self.old_enclave) = (None, None);
    }

    fn old_members(&self) -> BTreeSet<MemberId> {
        self.plan.old_seats().map(|seat| seat.id).collect()
    }

    /// Those who relay broadcasts. A member who is left out of the new committee still serves the old.
    pub fn relays(&self) -> BTreeSet<MemberId> {
        &self.dealers.members | &self.old_members()
    }

    /// Those who have something to say in `step`.
    pub fn speakers(&self, step: Step) -> BTreeSet<MemberId> {
        match step {
            Step::Authorize => self.old_members(),
            Step::Deal => self.relays(),
            _ => self.dealers.members.clone(),
        }
    }

    /// The most bytes in a value that is broadcast in `step`.
    pub fn value_limit(&self, step: Step) -> usize {
        let (n, all) = (self.plan.roster.members().len(), self.parties.operators.len());
        match step {
            Step::Enclaves => EnclaveKeys::LEN + 64 + MAX_EVIDENCE,
            // With room for a deal that is a little too long, so that it is left out under its true reason.
            Step::Deal => {
                deal_len(&self.plan.secrets, Role::Fresh, n)
                    + deal_len(&self.plan.secrets, Role::Carried, n)
                    + 1024
            }
            Step::Authorize => 64,
            Step::Complain => 8 + 2 * n + (n + all) * (3 + Complaint::LEN),
            _ => 0,
        }
    }

    /// The most bytes in a letter of `step`. Those who leave are sent the new committee's body.
    pub fn letter_limit(&self, step: Step) -> usize {
        let (n, keys) = (self.plan.roster.members().len(), self.plan.roster.keys().len());
        let body = (20 << 10) + (66 + 32 + 18) * n + keys * (196 + 4096 + 96 * n);
        if step == Step::Publish && !self.plan.roster.leaving().is_empty() {
            LETTER_LIMIT + body
        } else {
            LETTER_LIMIT
        }
    }

    fn table(&self) -> Result<Arc<Table>> {
        self.table.clone().ok_or_else(out_of_order)
    }

    fn leave_out(&mut self, member: MemberId, reason: Reason) {
        if self.dealers.members.remove(&member) {
            self.events.push(Event::LeftOut { member, reason: reason.clone() });
            self.left_out.insert(member, reason);
            if member == self.parties.me {
                self.enclave = None;
            }
        }
    }

    /// Ends the run if too many are left out, or this member is and has no old keys left to serve.
    fn check_remaining(&self, still_serves: bool) -> Result<()> {
        if !self.plan.count(self.dealers.members.iter().copied(), self.plan.min_members()).is_reached() {
            let left_out = self.left_out.clone().into_iter().collect();
            return Err(SetupError::TooManyLeftOut { left_out, allowed: self.plan.roster.absent() });
        }
        match self.left_out.get(&self.parties.me) {
            Some(reason) if !(still_serves && self.old_members().contains(&self.parties.me)) => {
                Err(SetupError::LeftOut(reason.clone()))
            }
            _ => Ok(()),
        }
    }

    fn ignore(&mut self, member: MemberId, why: &'static str) {
        self.events.push(Event::Ignored { member, why });
    }

    fn to_each(recipients: impl IntoIterator<Item = MemberId>, letter: &[u8]) -> Outgoing {
        Outgoing { value: None, letters: recipients.into_iter().map(|to| (to, letter.into())).collect() }
    }
}
