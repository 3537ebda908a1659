//! The chain's rules: what a block may hold, and when the committee changes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use commonware_cryptography::{Hasher, Sha256};
use commonware_utils::{Faults, N3f1};
use quorate::Scheme::{SplitCoinBls, SplitEncryption, SplitSignature};
use quorate::setup::{Draft, Policy, Roster, RosterMember, UnixTime};
use quorate::{Ciphertext, Decrypt, Evidence, KeySpec, MemberId, Quorum};
use quorate_commonware::epochs::Epochs;

use crate::block::{Block, Item, Kind, LONGEST_ITEM, Stake};
use crate::genesis::{CLIENT, Genesis};
use crate::{CHAIN, Digest, Peer, Result};

/// Blocks come at most ten a second, so this is at least twenty minutes, and no validator is left out for
/// being slow before the trial's own time is up. A run waits that long only for a member who is silent.
const PATIENCE: u64 = 12_000;

/// Gives `draft` these members, and the keys that simplex needs with so many.
pub fn seat(draft: &mut Draft, validators: &BTreeMap<MemberId, [u8; 32]>) -> Result {
    let (quorum, faults) = (N3f1::quorum(validators.len()), N3f1::max_faults(validators.len()));
    let (quorum, faults) = (Quorum::new(quorum.try_into()?)?, faults.try_into()?);
    draft.members = validators.iter().map(|(&id, &operator)| RosterMember::new(id, operator)).collect();
    (draft.faults, draft.absent) = (faults, faults);
    // Secrecy needs only f+1, since no honest member shares before finality.
    draft.keys = vec![
        KeySpec::new("votes", SplitSignature, quorum),
        KeySpec::new("leaders", SplitCoinBls, quorum),
        KeySpec::new("mempool", SplitEncryption, Quorum::new(faults + 1)?),
    ];
    Ok(())
}

/// All that follows from the blocks up to `digest`, but for their plaintexts.
#[derive(Clone)]
pub struct State {
    pub digest: Digest,
    pub time: u64,
    pub epochs: Epochs,
    pub convicted: BTreeSet<MemberId>,
    /// Who should be in the committee, with their operators' keys.
    staked: BTreeMap<MemberId, [u8; 32]>,
    stakes: u64,
    staker: Peer,
    ordered: BTreeSet<Digest>,
}

impl State {
    pub fn new(Genesis { committee, addresses }: &Genesis) -> Self {
        Self {
            digest: Sha256::hash(&[committee.fingerprint().as_bytes()]),
            time: 0,
            epochs: Epochs::new(CHAIN, committee.clone(), 0).voting_with(&["votes", "leaders"]),
            convicted: BTreeSet::new(),
            staked: committee.members().filter_map(|id| Some((id, committee.operator(id)?))).collect(),
            stakes: 0,
            staker: addresses[&CLIENT].0.clone(),
            ordered: BTreeSet::new(),
        }
    }

    pub fn height(&self) -> u64 {
        self.epochs.height()
    }

    /// The epoch of the next block.
    pub fn epoch(&self) -> u64 {
        self.epochs.committee().epoch().get()
    }

    /// Takes an item of the next block, unless it may not be there. Entries take effect with the whole block.
    pub fn admit(&mut self, Item(kind, bytes): &Item) -> Option<()> {
        match kind {
            Kind::Ciphertext => {
                let key = self.epochs.committee().key::<Decrypt>("mempool").ok()?;
                key.public().check(Ciphertext::new(CHAIN.as_bytes(), bytes)).ok()?;
                self.ordered.insert(Sha256::hash(&[bytes])).then_some(())
            }
            Kind::Entry => self.epochs.check(bytes).ok(),
            Kind::Stake => {
                let stake = Stake::open(bytes.clone(), &self.staker)?;
                (stake.number == self.stakes && !self.convicted.contains(&stake.member)).then_some(())?;
                self.stakes += 1;
                match stake.operator {
                    Some(operator) => self.staked.insert(stake.member, operator),
                    None => self.staked.remove(&stake.member),
                };
                Some(())
            }
            Kind::Evidence => {
                // An epoch's last blocks are decrypted in the next.
                let evidence = Evidence::from_bytes(bytes).ok()?;
                let mut recent = self.epochs.periods().rev().take(2);
                let member = recent.find_map(|period| evidence.verify(&period.committee).ok())?;
                self.staked.remove(&member);
                self.convicted.insert(member).then_some(())
            }
        }
    }

    /// The state after `block`, if that is valid here.
    pub fn after(&self, block: &Block) -> Option<Self> {
        ((block.parent, block.round.0) == (self.digest, self.epoch()) && block.time > self.time)
            .then_some(())?;
        let mut next = Self { digest: block.digest(), time: block.time, ..self.clone() };
        block.items.iter().try_for_each(|item| next.admit(item))?;
        next.epochs.finalize(block.height, block.all(Kind::Entry)).ok()?;

        // This also tries again after a run that was abandoned, or that left someone out. If the stakes make
        // no roster, as when too few are left, the committee stays until they do.
        if next.epochs.may_open() && !next.staked.keys().copied().eq(next.epochs.committee().members()) {
            let _ = next.open_run();
        }
        Some(next)
    }

    fn open_run(&mut self) -> Result {
        let start = UnixTime::new(Duration::from_secs(self.time / 1000))?;
        let mut draft = self.epochs.draft(start, Policy::Software, PATIENCE, 10 * PATIENCE);
        seat(&mut draft, &self.staked)?;
        // One who leaves in good standing helps. One who is convicted is not asked.
        let is_leaving = |id: &MemberId| !self.staked.contains_key(id) && !self.convicted.contains(id);
        draft.leaving = self.epochs.committee().members().filter(is_leaving).collect();
        let mut opened = self.epochs.clone();
        opened.open(&Roster::new(draft)?)?;
        if opened.run().is_some_and(|run| run.max_entry_len() > LONGEST_ITEM) {
            return Err("its entries would not fit in a block".into());
        }
        self.epochs = opened;
        Ok(())
    }
}
