//! The release order: all that an old enclave is told of a handover.
//!
//! Keys leave an image only by this order, so its encoding is a stored format. It leaves the roster out,
//! so that no field which a later roster gains can trouble an old image.

use alloc::format;
use alloc::vec::Vec;

use super::secret::DealtSecret;
use super::table::{Enclaves, SharePoints};
use crate::base::codec::Codec;
use crate::committee::Body;
use crate::math::transcript::Transcript;
use crate::{EnclaveKind, Error, Fingerprint, Result, Scheme, limits, message};

message! {
    /// A key that is to be carried over.
    #[derive(Clone)]
    pub struct CarriedKey {
        /// Its position among the old committee's keys.
        pub position: u8,
        /// Its scheme in the new committee.
        pub scheme: Scheme,
        /// Whether it signs digests there.
        pub digests: bool,
        /// Its quorum there.
        pub quorum: u16,
    }
}

message! {
    /// What old operators authorize.
    #[derive(Clone)]
    pub struct ReleaseOrder {
        /// The committee whose keys are to be released.
        pub previous: Fingerprint,
        /// The new roster's id.
        pub roster: [u8; 32],
        /// The hash of the new table.
        pub table: [u8; 32],
        /// What the new roster counts as an enclave.
        pub enclave: EnclaveKind,
        /// The keys, by rising position.
        pub keys: Vec<CarriedKey>,
        /// The enclaves that they go to.
        pub recipients: Enclaves,
        /// Where each of those is dealt its shares.
        pub points: SharePoints,
    }
}

impl ReleaseOrder {
    /// The hash that resharings and their letters are bound to.
    pub fn binding(&self) -> [u8; 32] {
        Transcript::new("release order").bytes(&self.to_bytes()).digest()
    }

    /// What an old operator signs to authorize the order with this [binding](Self::binding).
    pub fn statement(binding: &[u8; 32]) -> [u8; 64] {
        Transcript::new("release").bytes(binding).wide()
    }

    /// Refuses what no operators may authorize. Gives the secrets to reshare; the other keys are common.
    pub fn check(&self, old: &Body, fingerprint: Fingerprint) -> Result<Vec<DealtSecret>> {
        let refuse = |problem: &str| Err(Error::invalid("release order", problem));
        if self.previous != fingerprint {
            return refuse(&format!("it follows committee {}, and these keys are of another", self.previous));
        }
        if self.enclave.is_weaker_than(old.enclave) {
            return refuse(&format!("keys never move from {} to the weaker {}", old.enclave, self.enclave));
        }
        let points: usize = self.points.values().map(|points| points.as_slice().len()).sum();
        if points > limits::MEMBERS || !self.points.keys().eq(self.recipients.keys()) {
            return refuse("it has too many points, or they are not its recipients'");
        }
        if !self.keys.is_sorted_by(|a, b| a.position < b.position) {
            return refuse("its keys repeat, or are not in rising order");
        }
        let mut secrets = Vec::new();
        for (key, &CarriedKey { position, scheme, digests, quorum }) in self.keys.iter().enumerate() {
            let (position, quorum) = (usize::from(position), usize::from(quorum));
            let Some(was) = old.keys.get(position).map(|key| &key.spec) else {
                return refuse("the old committee has no such key");
            };
            if scheme.is_interactive() && !cfg!(feature = "signing") {
                return refuse(&format!("key {} is interactive, and this build has no such keys", was.name));
            }
            if (was.scheme, was.digests) != (scheme, digests) {
                return refuse(&format!(
                    "key {} cannot be carried over to another scheme or input",
                    was.name
                ));
            }
            if !(1..=points).contains(&quorum) {
                return refuse(&format!(
                    "key {} would have a quorum that its recipients cannot reach",
                    was.name
                ));
            }
            secrets.extend(scheme.row().curve.map(|curve| DealtSecret {
                key,
                old: Some(position),
                quorum,
                curve,
            }));
        }
        Ok(secrets)
    }
}
