//! The calls about loose keys. An enclave keeps none of these keys: each call brings the sealed share that it is about.

use super::signing::{Letters, SigningCall};
use crate::base::message::{Bytes, tagged};
use crate::loose::{Deal, Terms};
use crate::ticket::{Name, Ticket};

/// A share, as the enclave has sealed it.
pub type SealedShare<'a> = Bytes<'a>;

tagged! {
    /// A call about a loose key.
    pub enum LooseCall<'a>, "call" {
        /// Make an offer: for an import if the flag is set, and else for a generation. The reply is that offer.
        Offer(bool) = 0x30,
        /// Use up an offer, to start generating the key of this label. The reply is a [`Generating`].
        Generate(((Terms, Name), Ticket<'a>)) = 0x31,
        /// Take a round's letters into the generation with this ticket. The reply is a [`Generating`].
        Continue((Name, Letters<'a>)) = 0x32,
        /// Use up an offer, to take a share from its owner. The reply is that share, sealed.
        Import(Deal<'a>) = 0x33,
        /// Add two shares. The reply is the sum, sealed.
        Add((SealedShare<'a>, SealedShare<'a>)) = 0x34,
        /// Give the key's record, and then this member's receipt for it.
        Describe(SealedShare<'a>) = 0x35,
        /// Encrypt the share to this recipient. The reply is a parcel.
        Export((SealedShare<'a>, [u8; 32])) = 0x36,
        /// Make this call with the key, as if it were a committee's only one.
        Sign((SealedShare<'a>, SigningCall<'a>)) = 0x37,
    }
}

tagged! {
    /// What a step of a generation leads to.
    pub enum Generating<'a>, "reply" {
        /// The next round's letters.
        Letters(Letters<'a>) = 1,
        /// The new share.
        Made(SealedShare<'a>) = 2,
    }
}
