//! Private letters between the members of one run, which anyone may carry.
//!
//! An offer is a fresh X25519 key. Each letter has a key of its own, from the two members' shared secret, the
//! ticket, the round, the sender and the recipient. So it opens in one place only, and the nonce can be fixed.

use alloc::format;
use alloc::vec::Vec;

use chacha20poly1305::aead::{Aead, KeyInit};
use chacha20poly1305::{ChaCha20Poly1305, Nonce};
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::math::x25519;
use quorate_common::internal::ticket::Name;
use quorate_common::{MemberId, Refusal};
use zeroize::Zeroizing;

use super::{Letters, abort};

/// One member's ends of a run's channels.
pub struct Channels {
    member: MemberId,
    others: Vec<MemberId>,
    /// The secret that it shares with each of the others.
    shared: Zeroizing<Vec<[u8; 32]>>,
    ticket: Name,
    round: u64,
}

impl Channels {
    /// `secret` is that of `member`'s offer.
    pub fn new(
        member: MemberId,
        secret: &[u8; 32],
        offers: &[(MemberId, &[u8])],
        ticket: Name,
    ) -> Result<Self, Refusal> {
        let (mut others, mut keys) = (Vec::new(), Vec::new());
        for &(other, offer) in offers.iter().filter(|offer| offer.0 != member) {
            let key = offer.try_into().ok().filter(|key| !x25519::has_low_order(key));
            keys.push(key.ok_or_else(|| abort(format!("member {other} offers no X25519 key")))?);
            others.push(other);
        }
        Ok(Self { member, others, shared: x25519::shared_each(secret, &keys), ticket, round: 0 })
    }

    fn cipher(&self, shared: &[u8; 32], from: MemberId, to: MemberId) -> ChaCha20Poly1305 {
        let hash = Transcript::new("letter").bytes(shared).bytes(&self.ticket).number(self.round);
        ChaCha20Poly1305::new((&*hash.number(from.get().into()).number(to.get().into()).secret()).into())
    }

    /// Begins the next round, with a letter to each of the others.
    pub fn encrypt(&mut self, plain: &Letters) -> Result<Letters, Refusal> {
        self.round += 1;
        let mut letters = Letters::new();
        for (&to, shared) in self.others.iter().zip(self.shared.iter()) {
            let plain = plain.get(&to).map_or(&[][..], |plain| plain);
            let letter = self.cipher(shared, self.member, to).encrypt(&Nonce::default(), plain);
            letters.insert(to, letter.map_err(|_| abort("a letter is too long"))?.into());
        }
        Ok(letters)
    }

    /// Opens this round's letter from each of the others.
    pub fn decrypt(&self, letters: &Letters) -> Result<Letters, Refusal> {
        let mut plain = Letters::new();
        for (&from, shared) in self.others.iter().zip(self.shared.iter()) {
            let cipher = self.cipher(shared, from, self.member);
            let opened =
                letters.get(&from).and_then(|letter| cipher.decrypt(&Nonce::default(), &letter[..]).ok());
            let opened = opened
                .ok_or_else(|| abort(format!("member {from}'s letter is missing, or does not open")))?;
            plain.insert(from, opened.into());
        }
        Ok(plain)
    }
}
