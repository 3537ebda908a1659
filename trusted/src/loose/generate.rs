//! The threshold key generation of `cggmp24`, among all of a key's holders.

use alloc::vec::Vec;

use cggmp24_keygen::ExecutionId;
use quorate_common::internal::loose::{Record, Terms};
use quorate_common::internal::math::transcript::Stream;
use quorate_common::internal::ticket::Name;
use quorate_common::{Fingerprint, MemberId, Refusal};

use super::share::Share;
use crate::keys::interactive::abort;
use crate::keys::interactive::worker::{Curve, Turn, Worker};
use crate::keys::random::Random;

/// One holder's part in one generation.
pub struct Generation {
    pub committee: Fingerprint,
    pub member: MemberId,
    pub terms: Terms,
    pub origin: Name,
    pub ticket: Name,
    pub random: Stream,
}

impl Generation {
    pub fn start<G: Curve>(self) -> Result<Turn<Share>, Refusal> {
        let Self { committee, member, terms, origin, ticket, random } = self;
        Worker::start(member, terms.holders.iter().copied().collect(), move |post| {
            let (id, holders, mut random) =
                (ExecutionId::new(&ticket), post.members.len() as u16, Random(random));
            let keygen =
                cggmp24_keygen::keygen::<G::Theirs>(id, post.own, holders).set_threshold(terms.quorum.get());
            let made = post.run(keygen.into_state_machine(&mut random), |_| true)?;

            let points = [&made.shared_public_key].into_iter().chain(&made.public_shares);
            let points: Option<Vec<_>> = points.map(|point| G::from_bytes(&point.to_bytes(true))).collect();
            let (points, secret) =
                points.zip(G::our_secret(&made.x)).ok_or_else(|| abort("CGGMP gave no key"))?;
            Ok(Share::new(Record::new(committee, &terms, origin, &points)?, &*secret))
        })
    }
}
