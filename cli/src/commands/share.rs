//! `share`: this member's part of one result.

use quorate::{Coin, Decrypt, Sign};

use crate::args;
use crate::failure::Result;
use crate::files::{Access, Output};
use crate::load::{self, Input};

pub fn share(args: &args::Share) -> Result {
    let out = Output::new(&args.out)?;
    let member = load::member(&args.dir, args.enclave.image.as_deref())?;
    let name = &args.subject.key;
    let share = match Input::read(&args.subject, load::key(member.committee(), name)?)? {
        Input::Message(message) => member.key::<Sign>(name)?.request(&message)?.share()?,
        Input::Toss(toss) => member.key::<Coin>(name)?.request(toss)?.share()?,
        Input::Ciphertext(ciphertext) => {
            let key = member.key::<Decrypt>(name)?;
            key.request(ciphertext.checked(&key)?)?.share()?
        }
    };
    out.write(&share.to_bytes(), Access::Public)
}
