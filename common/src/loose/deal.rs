//! What the owner of a key gives its future holders: Feldman's verifiable secret sharing (FOCS 1987).

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::record::{Point, Record};
use super::terms::Terms;
use crate::base::message::Bytes;
use crate::base::wire::Format;
use crate::committee::SignedCommittee;
use crate::math::group::Group;
use crate::math::transcript::Transcript;
use crate::ticket::Ticket;
use crate::{Error, MemberId, Result, message, on_ecdsa_curve};

message! {
    /// A key, shared out to offers. Every holder gets all of it.
    pub struct Deal<'a> {
        /// The key's settings.
        pub terms: Terms,
        /// Each holder's offer.
        pub ticket: Ticket<'a>,
        /// The polynomial's coefficients times the generator, from the constant one up.
        pub commitments: Vec<Point>,
        /// Each holder's share, encrypted to its offer under the label of the key's id.
        pub shares: BTreeMap<MemberId, Bytes<'a>>,
    }
}

impl Deal<'_> {
    /// How a deal begins on its way from the owner.
    pub const FORMAT: Format = Format { what: "deal", magic: *b"QRld", version: 1 };

    /// Checks all that is public, and gives the key's record.
    pub fn record(&self, committee: &SignedCommittee) -> Result<Record> {
        self.terms.check_offers(committee, &self.ticket, true)?;
        let origin = self.ticket.name(&Transcript::new("loose import").digest());
        on_ecdsa_curve!(self.terms.scheme, |G| {
            let commitments = (self.commitments.len() == self.terms.quorum.count())
                .then(|| G::from_bytes_all(self.commitments.as_flattened()))
                .flatten()
                .ok_or_else(|| Error::invalid("deal", "it must commit with as many points as its quorum"))?;
            let at = [0].into_iter().chain(self.terms.points().map(|(_, point)| point.get()));
            let points: Vec<_> = at.map(|point| G::vartime_evaluate(&commitments, point)).collect();
            Record::new(committee.fingerprint(), &self.terms, origin, &points)
        })
    }
}
