//! All that is public of one loose key.

use alloc::vec::Vec;

use super::terms::Terms;
use crate::base::codec::Codec;
use crate::committee::share::Subject;
use crate::committee::{Body, KeyRecord, SignedCommittee};
use crate::math::curve::SEC1_LEN;
use crate::math::group::{Group, Weierstrass};
use crate::math::transcript::Transcript;
use crate::ticket::Name;
use crate::{Error, Fingerprint, MemberId, Result, message, on_ecdsa_curve};

/// A compressed point.
pub type Point = [u8; SEC1_LEN];

message! {
    /// All that is public of a loose key.
    #[derive(Clone, Debug, PartialEq, Eq)]
    #[non_exhaustive]
    pub struct Record {
        /// The committee whose members hold it.
        pub committee: Fingerprint,
        /// Its settings.
        pub terms: Terms,
        /// The hash of the generation, import or sum that made it.
        pub origin: [u8; 32],
        /// The compressed public key.
        pub public: [u8; SEC1_LEN],
        /// Each holder's share times the generator, by rising id.
        pub verification: Vec<[u8; SEC1_LEN]>,
    }
}

impl Record {
    /// The key's id, which is the hash of this record.
    pub fn id(&self) -> Fingerprint {
        Fingerprint::from_bytes(Transcript::new("loose key").bytes(&self.to_bytes()).digest())
    }

    /// `points` are the public key, and then the verification keys.
    #[doc(hidden)]
    pub fn new<G: Weierstrass>(
        committee: Fingerprint,
        terms: &Terms,
        origin: Name,
        points: &[G],
    ) -> Result<Self> {
        let Some((public, verification)) = points.split_first().filter(|_| !points.contains(&G::identity()))
        else {
            return Err(Error::invalid("loose key", "it or one of its shares would be zero"));
        };
        let verification = verification.iter().map(Group::to_bytes).collect();
        Ok(Self { committee, terms: terms.clone(), origin, public: public.to_bytes(), verification })
    }

    /// The record of the sum of two keys, in either order.
    #[doc(hidden)]
    pub fn add(&self, other: &Self) -> Result<Self> {
        let exportable = self.terms.exportable && other.terms.exportable;
        let [terms, others] = [self, other].map(|key| Terms { exportable, ..key.terms.clone() });
        if (self.committee, &terms) != (other.committee, &others) {
            let problem = "both keys must have the same scheme, protocol, quorum, digests and holders";
            return Err(Error::invalid("sum of loose keys", problem));
        }
        let (one, two) = (self.id(), other.id());
        let origin =
            Transcript::new("loose sum").bytes(one.min(two).as_bytes()).bytes(one.max(two).as_bytes());
        on_ecdsa_curve!(terms.scheme, |G| {
            let sums = self.points::<G>()?.into_iter().zip(other.points::<G>()?).map(|(a, b)| a + b);
            Self::new(self.committee, &terms, origin.digest(), &sums.collect::<Vec<_>>())
        })
    }

    fn points<G: Weierstrass>(&self) -> Result<Vec<G>> {
        let points = [&self.public].into_iter().chain(&self.verification).map(|point| G::from_bytes(point));
        points
            .collect::<Option<_>>()
            .ok_or_else(|| Error::invalid("loose key", "a point is not on its curve"))
    }

    /// Whether `share` is `member`'s. It takes constant time.
    #[doc(hidden)]
    pub fn is_share<G: Weierstrass>(&self, member: MemberId, share: &G::Scalar) -> bool {
        let key = self.terms.holders.iter().zip(&self.verification).find(|(holder, _)| **holder == member);
        key.is_some_and(|(_, key)| G::mul_base(share).to_bytes() == *key)
    }

    /// What a holder signs once it has stored its share.
    #[doc(hidden)]
    pub fn receipt_subject(&self) -> Subject {
        Subject::other(Transcript::new("loose receipt").bytes(self.id().as_bytes()))
    }

    /// The holders, as a committee with this one key. Jobs then work as for any other key, and their names cover its id.
    #[doc(hidden)]
    pub fn holders(&self, parent: &SignedCommittee) -> Result<SignedCommittee> {
        let key = KeyRecord {
            spec: self.terms.spec(),
            public: self.public.into(),
            verification: self.verification.concat(),
            extended: Vec::new(),
        };
        let Body { name, epoch, previous, enclave, faults, members, .. } = parent.body();
        SignedCommittee::unsigned(Body {
            name: name.clone(),
            epoch: *epoch,
            previous: *previous,
            roster: *self.id().as_bytes(),
            enclave: *enclave,
            faults: *faults,
            members: members.iter().filter(|seat| self.terms.holders.contains(&seat.id)).cloned().collect(),
            left_out: Vec::new(),
            keys: [key].into(),
            terms: None,
        })
    }
}
