//! `share`: this member's part of one result.

use quorate::{Coin, Decrypt, Sign};

use super::input::Input;
use crate::failure::Result;
use crate::files::{Access, Output};
use crate::{args, load};

pub fn share(args: &args::Share) -> Result {
    let out = Output::new(&args.out)?;
    let member = load::member(&args.dir, &args.fingerprint, &args.enclave)?;
    let name = &args.subject.key;
    let (share, access) = match Input::read(&args.subject, load::one_round_key(member.committee(), name)?)? {
        Input::Message(message) => (member.key::<Sign>(name)?.request(&message)?.share()?, Access::Public),
        Input::Toss(toss) => (member.key::<Coin>(name)?.request(toss)?.share()?, Access::Public),
        Input::Ciphertext(ciphertext) => {
            let key = member.key::<Decrypt>(name)?;
            // Whoever reads a quorum of these has the plaintext.
            (key.request(ciphertext.checked(&key)?)?.share()?, Access::Private)
        }
    };
    out.write(&share.to_bytes(), access)
}
