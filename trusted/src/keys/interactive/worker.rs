//! Runs a protocol of the `cggmp24` crates round by round.
//!
//! Their state machines cannot move between threads, so each run has a thread of its own. It computes only while a
//! step waits for it, and ends when its [`Worker`] is dropped.

use alloc::collections::VecDeque;
use alloc::format;
use alloc::string::ToString;
use alloc::vec::Vec;
use core::error::Error;
use std::sync::mpsc::{Receiver, Sender, channel};

use quorate_common::internal::math::group::{Field, P256, Secp256k1, Weierstrass};
use quorate_common::{MemberId, Refusal, RefusalKind};
use round_based::state_machine::{ProceedResult, StateMachine};
use round_based::{Incoming, MessageDestination, MessageType, Outgoing};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use zeroize::Zeroizing;

use super::{Letters, abort};

/// The most digits in a number. The longest honest one has about 7,200 bits, and the work grows with the cube.
const DIGITS: usize = 2048;
/// More rounds than any of these protocols has.
const ROUNDS: usize = 8;

/// One of our curves, with the crates' name for it.
pub trait Curve: Weierstrass {
    type Theirs: generic_ec::Curve + generic_ec::core::coords::HasAffineX;

    fn our_secret(secret: &generic_ec::SecretScalar<Self::Theirs>) -> Option<Zeroizing<Self::Scalar>> {
        Field::decode(secret.as_ref().to_le_bytes().as_bytes().try_into().ok()?).map(Zeroizing::new)
    }
}

impl Curve for Secp256k1 {
    type Theirs = generic_ec::curves::Secp256k1;
}

impl Curve for P256 {
    type Theirs = generic_ec::curves::Secp256r1;
}

/// Where a run stands after a step.
pub enum Turn<T> {
    Letters(Worker<T>, Letters),
    Done(T),
}

enum Report<T> {
    Letters(Letters),
    Ended(Result<T, Refusal>),
}

/// A run that waits for a round's letters.
pub struct Worker<T> {
    letters: Sender<Letters>,
    reports: Receiver<Report<T>>,
}

impl<T: Send + 'static> Worker<T> {
    /// Starts `work` as `member`, who is one of `members`.
    pub fn start(
        member: MemberId,
        members: Vec<MemberId>,
        work: impl FnOnce(&Post<T>) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<Turn<T>, Refusal> {
        let own = members
            .iter()
            .position(|&id| id == member)
            .ok_or_else(|| abort("this member is not in the run"))?;
        let ((letters, inbox), (outbox, reports)) = (channel(), channel());
        let post = Post { own: own as u16, members, inbox, outbox };
        std::thread::Builder::new()
            .spawn(move || drop(post.outbox.send(Report::Ended(work(&post)))))
            .map_err(|error| Refusal::new(RefusalKind::Platform, format!("no thread for a run: {error}")))?;
        Self { letters, reports }.wait()
    }

    pub fn step(self, letters: Letters) -> Result<Turn<T>, Refusal> {
        let _ = self.letters.send(letters);
        self.wait()
    }

    fn wait(self) -> Result<Turn<T>, Refusal> {
        match self.reports.recv().map_err(|_| abort("the run's thread has failed"))? {
            Report::Letters(letters) => Ok(Turn::Letters(self, letters)),
            Report::Ended(result) => result.map(Turn::Done),
        }
    }
}

/// The thread's side of a run.
pub struct Post<T> {
    /// This member's place among the members, which is how the crates number it.
    pub own: u16,
    pub members: Vec<MemberId>,
    inbox: Receiver<Letters>,
    outbox: Sender<Report<T>>,
}

impl<T> Post<T> {
    fn others(&self) -> impl Iterator<Item = (u16, MemberId)> {
        (0..).zip(self.members.iter().copied()).filter(|(place, _)| *place != self.own)
    }

    /// One round. `write` gives the letter to the member at each other place.
    pub fn exchange(&self, write: impl Fn(u16) -> Option<Vec<u8>>) -> Result<Letters, Refusal> {
        let letters = self.others().map(|(place, to)| Some((to, write(place)?.into())));
        let letters = letters.collect::<Option<_>>().ok_or_else(|| abort("a letter has no encoding"))?;
        let _ = self.outbox.send(Report::Letters(letters));
        self.inbox.recv().map_err(|_| abort("the run was dropped"))
    }

    /// Runs a protocol to its end. It sees only messages that it `admits`.
    pub fn run<M: Serialize + DeserializeOwned, O, E: Error>(
        &self,
        mut machine: impl StateMachine<Msg = M, Output = Result<O, E>>,
        admits: impl Fn(&M) -> bool,
    ) -> Result<O, Refusal> {
        let (mut unsent, mut unread, mut rounds) = (Vec::new(), VecDeque::new(), 0..ROUNDS);
        loop {
            match machine.proceed() {
                ProceedResult::SendMsg(message) => unsent.push(message),
                ProceedResult::NeedsOneMoreMessage => {
                    if unread.is_empty() && rounds.next().is_some() {
                        unread = self.round(&core::mem::take(&mut unsent), &admits)?;
                    }
                    let taken = unread.pop_front().and_then(|message| machine.received_msg(message).ok());
                    taken.ok_or_else(|| abort("the others' letters lack a message of this round"))?;
                }
                ProceedResult::Yielded => {}
                ProceedResult::Output(output) => return output.map_err(|error| failed(&error)),
                ProceedResult::Error(error) => return Err(failed(&error)),
            }
        }
    }

    /// A letter is a list of up to two messages, in JSON, each with whether it goes to all.
    fn round<M: Serialize + DeserializeOwned>(
        &self,
        unsent: &[Outgoing<M>],
        admits: impl Fn(&M) -> bool,
    ) -> Result<VecDeque<Incoming<M>>, Refusal> {
        let letters = self.exchange(|place| {
            let messages = unsent.iter().filter_map(|message| match message.recipient {
                MessageDestination::AllParties => Some((true, &message.msg)),
                MessageDestination::OneParty(to) => (to == place).then_some((false, &message.msg)),
            });
            serde_json::to_vec(&messages.collect::<Vec<_>>()).ok()
        })?;
        let mut unread = VecDeque::new();
        for (sender, from) in self.others() {
            let messages = letters.get(&from).and_then(|letter| read::<M>(letter));
            let messages = messages.filter(|all| all.iter().all(|(_, message)| admits(message)));
            let messages = messages
                .ok_or_else(|| abort(format!("member {from}'s letter is not this round's message")))?;
            unread.extend(messages.into_iter().map(|(is_for_all, msg)| {
                let msg_type = if is_for_all { MessageType::Broadcast } else { MessageType::P2P };
                Incoming { id: 0, sender, msg_type, msg }
            }));
        }
        Ok(unread)
    }
}

/// The messages in a letter, each with whether it goes to all.
pub fn read<M: DeserializeOwned>(letter: &[u8]) -> Option<Vec<(bool, M)>> {
    let value = serde_json::from_slice(letter).ok().filter(has_only_tame_numbers)?;
    Vec::deserialize(&value).ok().filter(|messages| messages.len() <= 2)
}

/// The crates read a number of any length, and panic on a strange radix. They also take `[radix, digits]` for one.
fn has_only_tame_numbers(value: &Value) -> bool {
    match value {
        Value::String(digits) => digits.len() <= DIGITS,
        Value::Array(list) => {
            !matches!(&list[..], [Value::Number(_), Value::String(_), ..])
                && list.iter().all(has_only_tame_numbers)
        }
        Value::Object(fields) => {
            fields.get("radix").is_none_or(|radix| *radix == 16) && fields.values().all(has_only_tame_numbers)
        }
        _ => true,
    }
}

fn failed(error: &dyn Error) -> Refusal {
    let causes = core::iter::successors(Some(error), |&error| error.source()).map(ToString::to_string);
    abort(format!("a check of CGGMP has failed: {}", causes.collect::<Vec<_>>().join(": ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_number_a_strange_radix_and_a_third_message_are_not_read() {
        let is_read =
            |number: &str| read::<Value>(format!(r#"[[true,{{"N":{number}}}]]"#).as_bytes()).is_some();
        let hex = |digits| format!(r#"{{"radix":16,"value":"{}"}}"#, "f".repeat(digits));
        assert!(is_read(&hex(DIGITS)) && !is_read(&hex(DIGITS + 1)));
        assert!(!is_read(r#"{"radix":99,"value":"f"}"#) && !is_read(r#"[99,"f"]"#));
        assert!(
            read::<u8>(b"[[true,1],[true,2]]").is_some()
                && read::<u8>(b"[[true,1],[true,2],[true,3]]").is_none()
        );
    }
}
