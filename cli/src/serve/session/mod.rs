//! What the service computes, with no I/O and no clock. A *session* is this member's part in one request.
//!
//! Nothing here names the rest of the command, so the fuzz target compiles this folder as it is.

mod answer;
mod ask;
mod court;
mod frame;
mod job;
#[cfg(feature = "loose")]
pub mod loose;
mod presign;
mod refusal;
mod round;
mod sides;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use quorate::{
    Ciphertext, Coin, Decrypt, Error, Evidence, Key, KeySpec, Member, MemberId, Purpose, Sign, Toss,
};

pub use answer::{Answer, push_hex};
pub use ask::{Ask, Subject, Verb};
pub use court::Court;
pub use frame::{Frame, Id};
pub use presign::Presigning;
pub use refusal::{Cause, Refusal};

use job::Signing;
use round::Round;

/// A frame, and the member whose link it came over.
pub type Letter = (MemberId, Arc<[u8]>);

pub trait Session: Send {
    /// Takes the mail that has come, and does all that is due. The first step needs no mail.
    ///
    /// Mail from this member itself is what an earlier session of the same request [kept](Effects::keep).
    fn step(&mut self, context: &Context<'_>, mail: &[Letter], out: &mut Effects);
}

pub struct Context<'a> {
    /// The time since the session began.
    pub now: Duration,
    /// The peers that this member has a link to, and has not convicted.
    pub peers: &'a BTreeSet<MemberId>,
}

/// What a step leaves for its driver to do.
#[derive(Default)]
pub struct Effects {
    pub sends: Vec<Letter>,
    pub evidence: Vec<Evidence>,
    /// The senders of frames and shares that did not count.
    pub rejected: Vec<MemberId>,
    /// Failures of this member's own enclave.
    pub troubles: Vec<Error>,
    /// The frame to give a peer that [wants](Frame::Want) this request, now or after its end.
    pub keep: Option<Arc<[u8]>>,
    pub answer: Option<Result<Answer, Refusal>>,
    /// The round trips that a signature took, if this member has just coordinated one.
    pub rounds: Option<u64>,
    /// When to step again, if no mail comes first.
    pub wake: Option<Duration>,
    pub is_over: bool,
}

impl Effects {
    fn send_each<'a>(&mut self, peers: impl IntoIterator<Item = &'a MemberId>, frame: &Arc<[u8]>) {
        self.sends.extend(peers.into_iter().map(|&peer| (peer, frame.clone())));
    }

    fn end(&mut self, answer: Result<Answer, Refusal>) {
        (self.answer, self.is_over) = (Some(answer), true);
    }

    /// Files an error under the peer whose frame caused it, unless it is the enclave's. Says if it is the peer's.
    fn blame(&mut self, peer: MemberId, error: Error) -> bool {
        let is_own = matches!(error, Error::Enclave(_) | Error::Backend(_));
        if is_own {
            self.troubles.push(error);
        } else {
            self.rejected.push(peer);
        }
        !is_own
    }
}

/// A request that this member has approved. Nothing has left the member yet.
pub struct Approved {
    pub id: Id,
    pub session: Box<dyn Session>,
    /// As [`Effects::keep`], if it is known from the start.
    pub keep: Option<Arc<[u8]>>,
}

#[derive(Clone)]
pub enum AnyKey {
    Sign(Key<Sign>),
    Decrypt(Key<Decrypt>),
    Coin(Key<Coin>),
}

impl AnyKey {
    pub fn new(member: &Member, spec: &KeySpec) -> quorate::Result<Self> {
        match spec.scheme.purpose() {
            Purpose::Decrypt => member.key(&spec.name).map(Self::Decrypt),
            Purpose::Coin => member.key(&spec.name).map(Self::Coin),
            _ => member.key(&spec.name).map(Self::Sign),
        }
    }

    pub fn spec(&self) -> &KeySpec {
        match self {
            Self::Sign(key) => key.spec(),
            Self::Decrypt(key) => key.spec(),
            Self::Coin(key) => key.spec(),
        }
    }

    /// `pace` stretches each of the session's delays. A busy member must not take slow peers for dead ones.
    pub fn approve(&self, subject: &Subject, pace: u32) -> Result<Approved, Refusal> {
        let KeySpec { name, scheme, .. } = self.spec();
        let unfit = |problem: &str| {
            Err(Refusal::new(Cause::Invalid, format_args!("key {name} is a {scheme} key, which {problem}")))
        };
        match (self, subject) {
            (Self::Sign(key), Subject::Message { message, path }) if scheme.is_interactive() => {
                let job = key.job(message)?;
                Signing::approve(if path.is_empty() { job } else { job.path(path)? }, pace)
            }
            (Self::Sign(_), Subject::Message { path, .. }) if !path.is_empty() => {
                unfit("has no derived keys")
            }
            (Self::Sign(key), Subject::Message { message, .. }) => {
                Round::approve(&key.request(message)?, key.body_len(), pace, answer::signature)
            }
            (Self::Decrypt(key), Subject::Ciphertexts { label, ciphertexts }) => {
                let request = key.batch(ciphertexts.iter().map(|bytes| Ciphertext::new(label, bytes)))?;
                let longest = key.body_len() * ciphertexts.len().max(1);
                Round::approve(&request, longest, pace, |all| answer::decryptions(all))
            }
            (Self::Coin(key), Subject::Toss { label, number }) => {
                Round::approve(&key.request(Toss::new(label, *number))?, key.body_len(), pace, answer::coin)
            }
            _ => unfit(&format!("cannot {}", subject.verb().name())),
        }
    }
}

/// When to ask again for what has not come. Links lose frames, and members restart.
struct Retry {
    at: Duration,
    pause: Duration,
    longest: Duration,
}

impl Retry {
    fn new(pace: u32) -> Self {
        let pause = Duration::from_millis(200) * pace;
        Self { at: pause, pause, longest: 5 * pause }
    }

    /// If it is due, also sets the next time.
    fn is_due(&mut self, now: Duration) -> bool {
        let is_due = now >= self.at;
        if is_due {
            self.at = now + self.pause;
            self.pause = self.longest.min(2 * self.pause);
        }
        is_due
    }
}
