//! A committee's canonical body: all that its fingerprint covers.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

use super::quorum::{Listed, Voter, Voters};
use super::terms::{self, Terms};
use crate::base::codec::Codec;
use crate::base::wire::{Reader, Writer};
use crate::math::curve::{CurveId, SEC1_LEN};
use crate::math::group::{G2, Group};
use crate::math::transcript::Transcript;
use crate::{EnclaveKind, Epoch, Error, Fingerprint, KeySpec, MemberId, Result, Variant, limits};

/// The longest public key that any scheme may have.
const PUBLIC_KEY_LIMIT: usize = 4096;

/// A member that has an enclave in the committee.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seat {
    /// The member.
    pub id: MemberId,
    /// Its operator's Ed25519 key.
    pub operator: [u8; 32],
    /// Its enclave's Ed25519 key.
    pub validity: [u8; 32],
}

/// The public side of one key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyRecord {
    /// Its name, scheme and settings.
    pub spec: KeySpec,
    /// The public key in its standard encoding. A common coin has none.
    pub public: Vec<u8>,
    /// For a shared key, the compressed verification key of each unit of each seat, back to back. For a
    /// common key, the 32-byte commitment to its seed.
    pub verification: Vec<u8>,
    /// For a key from which others derive, its chain code and then its compressed point. Otherwise empty.
    pub extended: Vec<u8>,
}

impl KeyRecord {
    /// The record of a common key with this public key and this seed.
    pub fn common(spec: &KeySpec, public: Vec<u8>, seed: &[u8; 32]) -> Self {
        Self {
            spec: spec.clone(),
            public,
            verification: Self::seed_commitment(seed).into(),
            extended: Vec::new(),
        }
    }

    /// The record of a shared key whose compressed point is `point`. Only a key that derives others keeps `chain_code`.
    pub fn shared(spec: &KeySpec, point: &[u8], verification: Vec<u8>, chain_code: &[u8; 32]) -> Self {
        let row = spec.scheme.row();
        let public = point.iter().copied().skip(row.is_x_only.into()).collect();
        let extended = if row.derives_keys() { [chain_code, point].concat() } else { Vec::new() };
        Self { spec: spec.clone(), public, verification, extended }
    }

    /// Whether `extended` is what [`KeyRecord::shared`] makes of a chain code and this public key.
    fn is_extended_rightly(&self) -> bool {
        let row = self.spec.scheme.row();
        match self.extended.split_first_chunk::<32>().filter(|_| row.derives_keys()) {
            Some((_, point @ [2 | 3, x @ ..])) => {
                point.len() == SEC1_LEN && self.public == if row.is_x_only { x } else { point }
            }
            _ => self.extended.is_empty() && !row.derives_keys(),
        }
    }

    /// The length of one verification key, if the key is shared.
    pub(crate) fn key_len(&self) -> Option<usize> {
        self.spec.scheme.row().curve.map(CurveId::key_len)
    }

    /// The verification key at this place among the seats' units.
    pub fn verification_key(&self, unit: usize) -> Option<&[u8]> {
        self.verification.chunks_exact(self.key_len()?).nth(unit)
    }

    /// Those of all `voter`'s units, back to back.
    pub fn verification_keys(&self, voter: Voter) -> Option<&[u8]> {
        let (len, Range { start, end }) = (self.key_len()?, voter.units());
        self.verification.get(start * len..end * len)
    }

    /// Whether this is the key `old` after a handover: the same name, scheme and secret.
    pub fn continues(&self, old: &Self) -> bool {
        let same_seed = self.key_len().is_some() || self.verification == old.verification;
        (&self.spec.name, self.spec.scheme, &self.public) == (&old.spec.name, old.spec.scheme, &old.public)
            && self.extended == old.extended
            && same_seed
    }

    /// What a common key's record holds in place of verification keys.
    pub fn seed_commitment(seed: &[u8; 32]) -> [u8; 32] {
        Transcript::new("seed commitment").bytes(seed).digest()
    }
}

/// A committee without its signatures.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body {
    /// The roster's name.
    pub name: String,
    /// The epoch.
    pub epoch: Epoch,
    /// The committee that handed over to this one.
    pub previous: Option<Fingerprint>,
    /// The roster's id.
    pub roster: [u8; 32],
    /// What the roster's policy counted as an enclave.
    pub enclave: EnclaveKind,
    /// `t`.
    pub faults: u16,
    /// The members with an enclave, by rising id.
    pub members: Vec<Seat>,
    /// The members that set-up left out, by rising id. They count towards `n` and towards `t`.
    pub left_out: Vec<MemberId>,
    /// The keys, by rising name.
    pub keys: Vec<KeyRecord>,
    /// What version 2 adds. A version-1 body has none.
    pub terms: Option<Terms>,
}

impl Body {
    /// The newest version of the format.
    pub const VERSION: u8 = 2;

    /// The version of the format that it is in.
    pub fn version(&self) -> u8 {
        if self.terms.is_some() { 2 } else { 1 }
    }

    /// How much weight may be missing from the endorsements. In version 1 it is always `t`.
    pub fn absent(&self) -> u16 {
        self.terms.as_ref().map_or(self.faults, |terms| terms.absent)
    }

    /// Whether the common key of this name is marked as one that someone may have read.
    pub fn is_exposed(&self, key: &str) -> bool {
        self.terms.iter().flat_map(|terms| &terms.exposed).any(|name| name == key)
    }

    /// Each member that was left out, with its operator's key. Version 1 does not record these.
    pub fn left_out_operators(&self) -> impl Iterator<Item = (MemberId, [u8; 32])> {
        let operators = self.terms.iter().flat_map(|terms| &terms.left_out_operators);
        self.left_out.iter().copied().zip(operators.copied())
    }

    /// The members' weights by rising id, or none if all weigh 1.
    pub fn weights(&self) -> &[u16] {
        self.terms.as_ref().map_or(&[], |terms| &terms.weights)
    }

    /// `n`: what all members weigh together.
    pub fn size(&self) -> u16 {
        match self.weights() {
            [] => (self.members.len() + self.left_out.len()).try_into().unwrap_or(u16::MAX),
            weights => weights.iter().copied().fold(0, u16::saturating_add),
        }
    }

    /// All members, with and without a seat, by rising id.
    pub fn listed(&self) -> Vec<Listed> {
        let seated = self.members.iter().map(|seat| (seat.id, true));
        let mut all: Vec<_> = seated.chain(self.left_out.iter().map(|&id| (id, false))).collect();
        all.sort_unstable();
        let weights = self.weights().iter().copied().chain(core::iter::repeat(1));
        all.into_iter()
            .zip(weights)
            .map(|((id, is_seated), weight)| Listed { id, weight, is_seated })
            .collect()
    }

    /// The seats, as they are counted.
    pub fn voters(&self) -> Voters {
        Voters::new(&self.listed())
    }

    /// Where the secrets of the key at `position` lie in `voter`'s sealed state. That has a share for each
    /// of its units, or one seed for a common key.
    pub fn secrets_of(&self, position: usize, voter: Voter) -> Option<Range<usize>> {
        let count = |key: &KeyRecord| key.key_len().map_or(1, |_| voter.weight());
        let start = self.keys.get(..position)?.iter().map(count).sum();
        Some(start..start + count(self.keys.get(position)?))
    }

    /// Where `member` sits.
    #[inline]
    pub fn position(&self, member: MemberId) -> Option<usize> {
        // Most committees count from 1 with no gaps, and this runs twice for each share.
        let guess = usize::from(member.get() - 1);
        if self.members.get(guess).is_some_and(|seat| seat.id == member) {
            return Some(guess);
        }
        self.members.binary_search_by_key(&member, |seat| seat.id).ok()
    }

    /// The hash of the fields. It leaves the version out: the fields of version 1 say where they end, and
    /// version 2 appends to them, so no two versions share a hash.
    pub fn fingerprint(&self) -> Fingerprint {
        let mut out = Writer::default();
        self.write_fields(&mut out);
        Fingerprint::from_bytes(Transcript::new("committee").bytes(out.as_bytes()).digest())
    }

    /// What an operator signs to publish the committee with this fingerprint.
    pub fn endorsement(fingerprint: &Fingerprint) -> [u8; 64] {
        Transcript::new("committee endorsement").bytes(fingerprint.as_bytes()).wide()
    }

    /// Appends the version, and then the fields.
    pub fn write(&self, out: &mut Writer) {
        self.write_fields(out.u8(self.version()));
    }

    fn write_fields(&self, out: &mut Writer) {
        out.bytes(self.name.as_bytes()).u64(self.epoch.get());
        self.previous.write(out);
        out.raw(&self.roster).u8(self.enclave.code()).u16(self.faults).count(self.members.len());
        for seat in &self.members {
            out.member(seat.id).raw(&seat.operator).raw(&seat.validity);
        }
        self.left_out.write(out);
        out.count(self.keys.len());
        for key in &self.keys {
            key.spec.write(out);
            out.bytes(&key.public).bytes(&key.verification).raw(&key.extended);
        }
        if let Some(terms) = &self.terms {
            terms.write(out);
        }
    }

    /// Reads the encoding, without [`Body::check`].
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let version = reader.u8()?;
        Self::check_version(version.into())?;
        Ok(Self {
            name: reader.text(limits::NAME)?.into(),
            epoch: Epoch::new(reader.u64()?)?,
            previous: Codec::read(reader)?,
            roster: *reader.array()?,
            enclave: EnclaveKind::from_code(reader.u8()?)?,
            faults: reader.u16()?,
            members: reader.list(limits::MEMBERS, |r| {
                Ok(Seat { id: r.member()?, operator: *r.array()?, validity: *r.array()? })
            })?,
            left_out: reader.list(limits::MEMBERS, Reader::member)?,
            keys: reader.list(limits::KEYS, |r| {
                let spec = KeySpec::read(r)?;
                Ok(KeyRecord {
                    public: r.bytes(PUBLIC_KEY_LIMIT)?.into(),
                    verification: r.bytes(limits::MEMBERS * G2::LEN)?.into(),
                    extended: r.raw(if spec.scheme.row().derives_keys() { 32 + SEC1_LEN } else { 0 })?.into(),
                    spec,
                })
            })?,
            terms: (version > 1).then(|| Terms::read(reader)).transpose()?,
        })
    }

    pub(crate) fn check_version(found: u64) -> Result<()> {
        let known = (1..=Self::VERSION.into()).contains(&found);
        known.then_some(()).ok_or(Error::Version { what: "committee", found, known: Self::VERSION })
    }

    /// Checks all that needs no curve arithmetic.
    pub fn check(&self) -> Result<()> {
        let invalid = |problem: &str| Err(Error::invalid("committee", problem));
        let (n, t) = (self.size(), self.faults);
        limits::check("members", self.members.len() + self.left_out.len(), limits::MEMBERS)?;
        limits::check("units of weight", n.into(), limits::MEMBERS)?;
        self.check_weights().or_else(invalid)?;
        limits::check("keys", self.keys.len(), limits::KEYS)?;
        limits::check("bytes in a name", self.name.len(), limits::NAME)?;
        if t.saturating_mul(2) >= n {
            return invalid(&format!(
                "{t} faults need at least {} members, and it has {n}",
                2 * u32::from(t) + 1
            ));
        }
        let units = self.voters().total();
        let left_out = usize::from(n) - units;
        if left_out > t.into() {
            return invalid("more members are left out than may be faulty");
        }
        if self.previous.is_some() == (self.epoch == Epoch::FIRST) {
            return invalid("every epoch but the first names its previous committee");
        }
        if !self.members.is_sorted_by(|a, b| a.id < b.id)
            || !self.left_out.is_sorted_by(|a, b| a < b)
            || self.left_out.iter().any(|&id| self.position(id).is_some())
        {
            return invalid("its member ids repeat, or are not in rising order");
        }
        let distinct: BTreeSet<_> =
            self.members.iter().flat_map(|seat| [&seat.operator, &seat.validity]).collect();
        if distinct.len() != 2 * self.members.len() {
            return invalid("an operator key or a validity key repeats");
        }
        if !self.keys.is_sorted_by(|a, b| a.spec.name < b.spec.name) {
            return invalid("its key names repeat, or are not in rising order");
        }
        for key in &self.keys {
            key.spec.check(n, t)?;
            if !self.weights().is_empty() {
                key.spec.check_weighted()?;
            }
            if !key.is_extended_rightly() {
                return invalid(&format!("key {}'s extended key does not fit its public key", key.spec.name));
            }
            let expected = key.key_len().map_or(32, |len| len * units);
            if key.verification.len() != expected || key.public.len() > PUBLIC_KEY_LIMIT {
                let what = if key.spec.scheme.variant() == Variant::Common {
                    "seed commitment"
                } else {
                    "verification keys"
                };
                return invalid(&format!(
                    "key {} has a wrong length in its public key or {what}",
                    key.spec.name
                ));
            }
        }
        let checked = self.terms.as_ref().map_or(Ok(()), |terms| self.check_terms(terms, left_out));
        checked.or_else(invalid)
    }

    fn check_weights(&self) -> Result<(), &'static str> {
        let weights = self.weights();
        if weights.is_empty() {
            Ok(())
        } else if weights.len() != self.members.len() + self.left_out.len() {
            Err("each member needs one weight")
        } else if weights.iter().all(|&weight| weight == 1) {
            Err("it lists weights, though all are 1")
        } else if !weights.iter().all(|weight| (1..=self.faults).contains(weight)) {
            Err("a member weighs nothing, or more than may be faulty")
        } else {
            Ok(())
        }
    }

    /// `left_out` is what the members without a seat weigh.
    fn check_terms(&self, terms: &Terms, left_out: usize) -> Result<(), &'static str> {
        let is_common = |name: &String| {
            self.keys.iter().any(|key| key.spec.name == *name && key.spec.scheme.variant() == Variant::Common)
        };
        let is_listed = |id| self.position(id).is_some() || self.left_out.contains(&id);
        let checks = [
            (
                terms.absent <= most_absent(self.size(), self.faults),
                "its `absent` would let one roster end in two committees",
            ),
            (left_out <= terms.absent.into(), "more members are left out than may be absent"),
            (
                terms.left_out_operators.len() == self.left_out.len(),
                "each member that is left out needs one operator key",
            ),
            (
                terms.exposed.is_sorted_by(|a, b| a < b) && terms.exposed.iter().all(is_common),
                "its exposed keys are not common keys of its own, in rising order",
            ),
            (
                terms.ppids.is_sorted_by(|a, b| a.0 < b.0)
                    && terms.ppids.iter().all(|&(id, _)| is_listed(id)),
                "its PPIDs are not its members', in rising order",
            ),
            (
                terms.advisories.iter().all(|id| terms::is_advisory(id)),
                "an advisory's id is not 1 to 64 capital letters, digits or '-'",
            ),
            (terms.chain.iter().all(|chain| chain.len() <= limits::NAME), "its chain's name is too long"),
        ];
        checks.into_iter().try_for_each(|(holds, problem)| holds.then_some(()).ok_or(problem))
    }
}

impl Codec<'_> for Body {
    fn len(&self) -> usize {
        let mut out = Writer::default();
        Body::write(self, &mut out);
        out.as_bytes().len()
    }

    fn write(&self, out: &mut Writer) {
        Body::write(self, out);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        Body::read(from)
    }
}

/// The most weight that may be absent: at most `t`, and with `2·absent + t < n`.
///
/// Any two sets of `n - absent` operators then share more than `t`, so one of those is honest. It
/// endorses one committee for a roster, and so there cannot be two, whatever the network does.
pub fn most_absent(members: u16, faults: u16) -> u16 {
    (members.saturating_sub(faults).saturating_sub(1) / 2).min(faults)
}
