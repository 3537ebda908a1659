//! A member's own entries and letters, which it repeats until they have arrived, and the letters to it.

use std::collections::BTreeMap;
use std::sync::Arc;

use quorate_common::MemberId;

use super::entry::{Envelope, Kind, OVERHEAD, is_signed_by};
use crate::setup::steps::Parties;
use crate::setup::steps::limits::LETTER_LIMIT;

/// A signed entry or letter.
pub type Signed = Arc<[u8]>;

pub struct Mail {
    parties: Arc<Parties>,
    /// This member's own, by kind and recipient. An entry has no recipient.
    pub own: BTreeMap<(Kind, Option<MemberId>), Signed>,
    /// The last letter of each kind from each sender, and whether the enclave has seen it.
    inbox: BTreeMap<(Kind, MemberId), (Signed, bool)>,
}

impl Mail {
    pub fn new(parties: Arc<Parties>) -> Self {
        Self { parties, own: BTreeMap::new(), inbox: BTreeMap::new() }
    }

    /// Signs an entry or a letter of this member's, and keeps it.
    pub fn write(&mut self, kind: Kind, to: Option<MemberId>, content: &[u8]) -> Signed {
        let Parties { roster, me, identity, .. } = &*self.parties;
        let signed =
            Envelope { roster: *roster, kind, from: *me, to, content: content.into() }.sign(identity);
        self.restore(&signed);
        signed
    }

    /// Takes back what the run file holds.
    pub fn restore(&mut self, signed: &[u8]) {
        let Ok(Envelope { kind, from, to, .. }) = Envelope::peek(signed) else { return };
        if to == Some(self.parties.me) {
            self.inbox.insert((kind, from), (signed.into(), false));
        } else if from == self.parties.me {
            self.own.insert((kind, to), signed.into());
        }
    }

    /// Keeps a letter that its sender signed for this member. A repeat costs no check, and a forgery
    /// displaces nothing.
    pub fn receive(&mut self, signed: &[u8]) -> Option<()> {
        let Envelope { roster, kind, from, to, .. } = Envelope::peek(signed).ok()?;
        let fits = (roster, to) == (self.parties.roster, Some(self.parties.me))
            && matches!(kind, Kind::Deal | Kind::Endorse)
            && signed.len() <= OVERHEAD + LETTER_LIMIT;
        let is_new = self.inbox.get(&(kind, from)).is_none_or(|(known, _)| **known != *signed);
        (fits && is_new && is_signed_by(signed, self.parties.operators.get(&from)?))
            .then(|| self.restore(signed))
    }

    /// The letters that the enclave has not seen and that `is_ready` picks, by their kind and sender.
    pub fn take(&mut self, is_ready: impl Fn(Kind, MemberId) -> bool) -> Vec<Signed> {
        let ready = self.inbox.iter_mut().filter(|((kind, from), (_, seen))| !seen && is_ready(*kind, *from));
        let take = |(_, (letter, seen)): (_, &mut (Signed, bool))| {
            *seen = true;
            letter.clone()
        };
        ready.map(take).collect()
    }
}
