//! What a roster asks for, given the committee before it: which secrets are shared, and by whom.

use alloc::vec::Vec;

use super::deal::{DealContext, deal_len};
use super::release::{CarriedKey, ReleaseOrder};
use super::secret::{DealtSecret, Role};
use super::table::{Enclaves, Table};
use super::{HandoverError, Roster, RosterMember, TooLarge};
use crate::base::codec::Codec;
use crate::committee::quorum::{Tally, Voters};
use crate::committee::{Body, KeyRecord, Seat, Terms};
use crate::math::transcript::Transcript;
use crate::{EnclaveKind, Epoch, Error, Forensics, KeySpec, MemberId, Result, Scheme, Variant};

/// A roster that fits its previous committee.
pub struct Plan {
    /// The roster.
    pub roster: Roster,
    /// The previous committee.
    pub old: Option<Body>,
    /// The secrets that the deals and the resharings share.
    pub secrets: Vec<DealtSecret>,
    /// The roster's members, as they are counted.
    pub voters: Voters,
    /// The previous committee's seats, as they are counted.
    pub old_voters: Voters,
}

impl Plan {
    /// Refuses a handover that no operator may authorize. Old enclaves run this too.
    pub fn new(roster: Roster, old: Option<Body>) -> Result<Self, HandoverError> {
        roster.keys().iter().try_for_each(KeySpec::check_built).map_err(HandoverError::NotBuilt)?;
        let (voters, old_voters) = (roster.voters(), old.as_ref().map(Body::voters).unwrap_or_default());
        let mut plan = Self { roster, old, secrets: Vec::new(), voters, old_voters };
        match (plan.roster.previous(), &plan.old) {
            (None, None) => {}
            (Some(_), None) => return Err(HandoverError::NeedsPrevious),
            (None, Some(old)) => return Err(HandoverError::NoPrevious(old.fingerprint())),
            (Some(expected), Some(old)) => {
                let found = old.fingerprint();
                if found != expected {
                    return Err(HandoverError::OtherCommittee { expected, found });
                }
                plan.check_keys(old)?;
                plan.check_members(old)?;
                plan.check_exposure(&[])?;
                plan.check_first_image()?;
            }
        }
        let shared = plan.roster.keys().iter().enumerate().filter_map(|(key, spec)| {
            let old = plan.carried(spec).map(|(position, _)| position);
            Some(DealtSecret { key, old, quorum: spec.quorum.count(), curve: spec.scheme.row().curve? })
        });
        plan.secrets = shared.collect();
        plan.check_size()?;
        Ok(plan)
    }

    fn check_keys(&self, old: &Body) -> Result<(), HandoverError> {
        let new = self.roster.policy().kind();
        if new.is_weaker_than(old.enclave) {
            return Err(HandoverError::WeakerPolicy { old: old.enclave, new });
        }
        let is_new = |name: &&_| old.keys.iter().all(|key| key.spec.name != **name);
        if let Some(name) = self.roster.rotate().iter().find(is_new) {
            return Err(HandoverError::NothingToRotate(name.clone()));
        }
        if let Some(name) = self.roster.exposed().iter().find(is_new) {
            return Err(HandoverError::NothingExposed(name.clone()));
        }
        for spec in self.roster.keys() {
            let Some((_, KeyRecord { spec: was, .. })) = self.carried(spec) else { continue };
            let key = spec.name.clone();
            if was.scheme != spec.scheme {
                return Err(HandoverError::OtherScheme { key, old: was.scheme, new: spec.scheme });
            }
            if was.digests != spec.digests {
                return Err(HandoverError::OtherInput(key));
            }
        }
        Ok(())
    }

    fn check_members(&self, old: &Body) -> Result<(), HandoverError> {
        if let Some(&id) = self.roster.leaving().iter().find(|&&id| old.position(id).is_none()) {
            return Err(HandoverError::NotAMember(id));
        }
        for &RosterMember { id: new, operator, .. } in self.roster.members() {
            if let Some(seat) = old.members.iter().find(|seat| seat.operator == operator && seat.id != new) {
                return Err(HandoverError::OtherId { old: seat.id, new });
            }
        }
        let tally = self.count_old(self.old_seats().map(|seat| seat.id), self.old_n_minus_t());
        if !tally.is_reached() {
            return Err(HandoverError::TooFewOldMembers { have: tally.have(), need: tally.need() });
        }
        Ok(())
    }

    /// Refuses to carry a common key unmarked into hardware, or past a conviction of one of these
    /// members. Either way it would look protected, though a host may have read it.
    pub fn check_exposure(&self, convicted: &[MemberId]) -> Result<(), HandoverError> {
        let is_hardware = |kind| kind == EnclaveKind::Dcap;
        let was_hardware = self.old.as_ref().is_some_and(|old| is_hardware(old.enclave));
        let enters_hardware = !was_hardware && is_hardware(self.roster.policy().kind());
        let convicted = convicted.first().copied();
        let mut carried = self.carried_seeds().map(|(_, key)| &key.spec.name);
        match carried.find(|name| !self.is_exposed(name)).filter(|_| enters_hardware || convicted.is_some()) {
            Some(name) => Err(HandoverError::Exposed { key: name.clone(), convicted }),
            None => Ok(()),
        }
    }

    /// Whether the carried common key of this name is marked, by this roster or by an earlier one.
    fn is_exposed(&self, key: &str) -> bool {
        self.roster.exposed().iter().any(|name| name == key) || self.old.iter().any(|old| old.is_exposed(key))
    }

    /// Whether the old keys are in the first release's image. It alone made version-1 committees outside
    /// the software back end.
    pub fn leaves_first_image(&self) -> bool {
        self.old.as_ref().is_some_and(|old| old.version() == 1 && old.enclave != EnclaveKind::Software)
    }

    /// The first release's image takes no release order. It reads the roster itself, and refuses what it
    /// does not know.
    fn check_first_image(&self) -> Result<(), HandoverError> {
        let keys = || self.roster.keys().iter();
        let proved =
            keys().any(|key| key.forensics == Forensics::Proved).then_some("`forensics = \"proved\"`");
        let scheme =
            keys().map(|key| key.scheme).find(|scheme| !scheme.is_in_first_release()).map(Scheme::name);
        match self.roster.version_2_field().or(proved).or(scheme).filter(|_| self.leaves_first_image()) {
            Some(field) => Err(HandoverError::FirstImage(field)),
            None => Ok(()),
        }
    }

    /// Each unit of the old weight is reshared, and there can be more of those than of the new units that the
    /// roster's own check has counted.
    fn check_size(&self) -> Result<(), TooLarge> {
        let old_weights = self.old_seats().map(|seat| self.old_voters.weight(seat.id));
        let (old, heaviest) =
            old_weights.fold((0, 0), |(sum, most), weight| (sum + weight, weight.max(most)));
        let new = self.roster.members().len();
        let commitments =
            self.secrets.iter().map(|secret| secret.quorum * if secret.old.is_some() { old } else { new });
        TooLarge::check_commitments(commitments.sum())?;
        let carried = self.secrets.iter().filter(|secret| secret.role() == Role::Carried);
        let shares = carried.clone().count() * self.voters.total();
        TooLarge::check_resharing(heaviest, carried.map(|secret| secret.quorum).sum(), shares)
    }

    /// What the new committee records of its roster, if these members are left out.
    pub fn terms(&self, left_out: &[MemberId]) -> Terms {
        let carried = self.carried_seeds().map(|(_, key)| &key.spec.name);
        self.roster.terms(left_out, carried.filter(|name| self.is_exposed(name)).cloned().collect())
    }

    /// The epoch that this run makes.
    pub fn epoch(&self) -> Result<Epoch> {
        self.old.as_ref().map_or(Ok(Epoch::FIRST), |old| old.epoch.next())
    }

    /// The new committee's `n-t`.
    pub fn n_minus_t(&self) -> usize {
        self.voters.total() - usize::from(self.roster.faults())
    }

    /// The old committee's `n-t`.
    pub fn old_n_minus_t(&self) -> usize {
        self.old.as_ref().map_or(0, |old| old.size().saturating_sub(old.faults).into())
    }

    /// The new committee's `t+1`: the least weight of which some is sure to be honest.
    pub fn t_plus_1(&self) -> usize {
        usize::from(self.roster.faults()) + 1
    }

    /// Whether members contribute to a common secret. Only common keys and their MAC keys derive from it.
    pub fn needs_contributions(&self) -> bool {
        self.roster.keys().iter().any(|spec| spec.scheme.variant() == Variant::Common)
    }

    /// `n - absent`: the least weight that may remain, and that must endorse the committee.
    pub fn min_members(&self) -> usize {
        self.voters.total() - usize::from(self.roster.absent())
    }

    /// Counts those of `members` that the roster lists, towards `need`.
    pub fn count(&self, members: impl IntoIterator<Item = MemberId>, need: usize) -> Tally {
        self.voters.count(members, need)
    }

    /// Counts those of `members` that hold keys in the old committee, towards `need`.
    pub fn count_old(&self, members: impl IntoIterator<Item = MemberId>, need: usize) -> Tally {
        self.old_voters.count(members, need)
    }

    /// The old members who take part. An id that the roster gives to another operator is a new member's.
    pub fn old_seats(&self) -> impl Iterator<Item = &Seat> {
        self.old.iter().flat_map(|old| &old.members).filter(|seat| {
            self.roster.operator(seat.id) == Some(seat.operator)
                || self.roster.leaving().binary_search(&seat.id).is_ok()
        })
    }

    /// An old member's operator key.
    pub fn old_operator(&self, member: MemberId) -> Option<[u8; 32]> {
        let old = self.old.as_ref()?;
        Some(old.members.get(old.position(member)?)?.operator)
    }

    /// The old key that `spec` carries over, and its position.
    pub fn carried(&self, spec: &KeySpec) -> Option<(usize, &KeyRecord)> {
        let old = self.old.as_ref().filter(|_| !self.roster.rotate().contains(&spec.name))?;
        old.keys.iter().enumerate().find(|(_, key)| key.spec.name == spec.name)
    }

    /// The old keys that are carried over, with their positions, by rising name.
    pub fn carried_keys(&self) -> impl Iterator<Item = (usize, &KeyRecord)> {
        self.roster.keys().iter().filter_map(|spec| self.carried(spec))
    }

    /// The common keys among those.
    pub fn carried_seeds(&self) -> impl Iterator<Item = (usize, &KeyRecord)> {
        self.carried_keys().filter(|(_, key)| key.spec.scheme.variant() == Variant::Common)
    }

    /// How much of the old weight must reshare, for the carried keys.
    pub fn resharers_needed(&self) -> usize {
        self.carried_keys().map(|(_, key)| resharers_needed(&key.spec)).max().unwrap_or(0)
    }

    /// The table of these enclaves. Refuses strangers, and leaving out more members than the roster allows.
    pub fn table(&self, enclaves: Enclaves) -> Result<Table> {
        let enough = self.count(enclaves.keys().copied(), self.min_members()).is_reached();
        if !enough || enclaves.keys().any(|&id| self.roster.operator(id).is_none()) {
            return Err(Error::invalid("table", "it lists a stranger, or too few of the roster's members"));
        }
        let hash = Transcript::new("table").number(self.epoch()?.get()).bytes(&self.roster.id());
        let digest = hash.bytes(&enclaves.to_bytes()).digest();
        let dealt_to = self.voters.iter().filter(|(id, _)| enclaves.contains_key(id));
        let points = dealt_to.map(|(id, voter)| (id, voter.indices().collect())).collect();
        let mut table = Table { enclaves, points, digest, release: digest };
        if let Some(order) = self.release_order(&table) {
            table.release = order.binding();
        }
        Ok(table)
    }

    /// What old enclaves are told, in a handover from any image but the first.
    pub fn release_order(&self, table: &Table) -> Option<ReleaseOrder> {
        let previous = self.roster.previous().filter(|_| !self.leaves_first_image())?;
        let carried = |spec: &KeySpec| {
            let position = self.carried(spec)?.0.try_into().ok()?;
            Some(CarriedKey {
                position,
                scheme: spec.scheme,
                digests: spec.digests,
                quorum: spec.quorum.get(),
            })
        };
        Some(ReleaseOrder {
            previous,
            roster: self.roster.id(),
            table: table.digest,
            enclave: self.roster.policy().kind(),
            keys: self.roster.keys().iter().filter_map(carried).collect(),
            recipients: table.enclaves.clone(),
            points: table.points.clone(),
        })
    }

    /// What an old operator signs to let the carried keys go to the enclaves of `table`.
    pub fn authorization(&self, table: &Table) -> [u8; 64] {
        match self.roster.previous().filter(|_| self.leaves_first_image()) {
            Some(old) => Transcript::new("handover")
                .bytes(old.as_bytes())
                .bytes(&self.roster.id())
                .bytes(&table.digest)
                .wide(),
            None => ReleaseOrder::statement(&table.release),
        }
    }

    /// The length of `dealer`'s deal or resharing, if nobody is left out.
    pub fn deal_len(&self, role: Role, dealer: MemberId) -> usize {
        let units = if role == Role::Fresh { 1 } else { self.old_voters.weight(dealer) };
        deal_len(&self.secrets, role, units, self.voters.total())
    }

    /// Names `dealer`'s deal or resharing to the enclaves of `table`.
    pub fn context<'a>(&'a self, table: &'a Table, role: Role, dealer: MemberId) -> DealContext<'a> {
        DealContext {
            binding: if role == Role::Fresh { table.digest } else { table.release },
            recipients: &table.enclaves,
            points: &table.points,
            secrets: &self.secrets,
            old: self.old.as_ref().zip(self.old_voters.get(dealer)),
            role,
            dealer,
        }
    }
}

/// How much of the old weight must take part to carry this key over. One enclave holds the whole of a common key.
pub fn resharers_needed(old: &KeySpec) -> usize {
    if old.scheme.variant() == Variant::Common { 1 } else { old.quorum.count() }
}
