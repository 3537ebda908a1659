//! What a node starts from: the first committee file, everyone's addresses, and its own secret keys.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use commonware_codec::{Decode, DecodeExt, Encode};
use commonware_cryptography::{Signer, ed25519::PrivateKey};
use quorate::setup::Identity;
use quorate::{Committee, limits};

use crate::{Peer, Result};

/// The node that stands for all clients, and for whatever decides on stakes. Validators go by member id.
pub const CLIENT: u16 = 0;

/// Each node's network key and port. A real chain keeps these in its state, with the stakes.
pub type Addresses = BTreeMap<u16, (Peer, u16)>;

pub struct Genesis {
    pub committee: Committee,
    pub addresses: Addresses,
}

impl Genesis {
    pub fn write(&self, home: &Path) -> Result {
        fs::write(home.join("first.json"), self.committee.to_json())?;
        Ok(fs::write(home.join("addresses"), self.addresses.encode())?)
    }

    pub fn read(home: &Path) -> Result<Self> {
        let limits = ((..=limits::MEMBERS).into(), ((), ((), ())));
        Ok(Self {
            committee: Committee::from_json(&fs::read(home.join("first.json"))?)?,
            addresses: Addresses::decode_cfg(fs::read(home.join("addresses"))?, &limits)?,
        })
    }
}

/// A node's own keys. They lie in the clear, in a temporary directory that only its user can enter.
pub struct Secrets {
    pub id: u16,
    pub network: PrivateKey,
    operator: [u8; 32],
}

impl Secrets {
    pub fn generate(id: u16) -> Result<Self> {
        let mut seeds = [[0; 32]; 2];
        rand_core::Rng::fill_bytes(&mut commonware_utils::sys_rng(), seeds.as_flattened_mut());
        Ok(Self { id, network: PrivateKey::decode(seeds[0].to_vec())?, operator: seeds[1] })
    }

    pub fn write(&self, home: &Path) -> Result {
        Ok(fs::write(home.join("secrets"), (self.id, self.network.clone(), self.operator).encode())?)
    }

    pub fn read(home: &Path) -> Result<Self> {
        let (id, network, operator) = Decode::decode_cfg(fs::read(home.join("secrets"))?, &((), (), ()))?;
        Ok(Self { id, network, operator })
    }

    pub fn identity(&self) -> Identity {
        Identity::from_seed(&self.operator)
    }

    pub fn peer(&self) -> Peer {
        self.network.public_key()
    }
}
