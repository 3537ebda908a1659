//! What is known of the shares of one message, or of one toss.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use quorate::{Error, MemberId, Operation, Rejection, Request, Result, Share, Verified};

use crate::recent::{Recent, lock};
use crate::reports::Reports;

/// A member, and the body of a share in its name.
pub type Body<'a> = (MemberId, &'a [u8]);

pub struct Tally<O: Operation> {
    request: Request<O>,
    quorum: usize,
    /// This member's share, once the engine has been given it.
    pub own: Option<Share>,
    verified: BTreeMap<MemberId, Verified>,
    pub result: Option<O::Output>,
    /// Whether a quorum has failed. From then on shares are verified before they are combined.
    has_failed: bool,
}

impl<O: Operation> Tally<O> {
    fn shares<'a>(&self, bodies: impl IntoIterator<Item = &'a Body<'a>>) -> Result<Vec<Share>> {
        bodies.into_iter().map(|&(member, body)| self.request.share_from_body(member, body)).collect()
    }

    fn is_verified(&self, (member, body): Body<'_>) -> bool {
        self.verified.get(&member).is_some_and(|known| known.share().body() == body)
    }

    fn is_own(&self, body: Body<'_>) -> bool {
        self.own.as_ref().is_some_and(|own| (own.member(), own.body()) == body)
    }

    /// This member's share, unless it would complete a verified quorum that gives no result.
    pub fn share(&mut self, reports: &Reports) -> Result<Option<Share>> {
        let share = self.request.share()?;
        let others = self.verified.len() - usize::from(self.verified.contains_key(&share.member()));
        if self.result.is_none() && others + 1 >= self.quorum {
            self.verify(&[(share.member(), share.body())], reports)?;
            if self.combine()?.is_none() {
                return Ok(None);
            }
        }
        Ok(Some(share))
    }

    /// Combines unchecked shares, and checks only the result.
    pub fn try_combine(&mut self, bodies: &[Body<'_>]) -> Result<Option<O::Output>> {
        if self.result.is_none() && !self.has_failed {
            self.result = match self.request.try_combine(&self.shares(bodies)?) {
                Err(Error::TooFewShares { .. }) => None,
                tried => tried?,
            };
            self.has_failed = self.result.is_none();
            if self.has_failed {
                tracing::info!(request = ?self.request, "a quorum of votes gave no result; verifying each");
            }
        }
        Ok(self.result.clone())
    }

    /// Whether each share is right. An error is this member's enclave's, and no verdict on any.
    pub fn verify(&mut self, bodies: &[Body<'_>], reports: &Reports) -> Result<Vec<bool>> {
        let shares = self.shares(bodies.iter().filter(|&&body| !self.is_verified(body)))?;
        for (share, verdict) in shares.iter().zip(self.request.verify_all(&shares)?) {
            match verdict {
                Ok(verified) => drop(self.verified.insert(share.member(), verified)),
                Err(Error::Share { member, reason }) => {
                    tracing::debug!(member = member.get(), %reason, "rejected a vote");
                    if matches!(reason, Rejection::Wrong | Rejection::Encoding) {
                        reports.accuse(&self.request, share);
                    }
                }
                Err(error) => return Err(error),
            }
        }
        Ok(bodies.iter().map(|&body| self.is_verified(body)).collect())
    }

    /// The result, if it is known or a quorum has been verified.
    pub fn combine(&mut self) -> Result<Option<O::Output>> {
        if self.result.is_none() && self.verified.len() >= self.quorum {
            self.result = Some(self.request.combine(self.verified.values())?);
        }
        Ok(self.result.clone())
    }
}

pub type Shared<O> = Arc<Mutex<Tally<O>>>;

/// Who asks for a tally.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// This validator votes, or the engine holds a quorum of votes.
    Engine,
    /// A vote is checked by itself. Any one peer can cause that, for any number of subjects.
    Peer,
}

/// The tallies of recent inputs. Peers' are kept apart, so that they cannot push out the engine's.
pub struct Tallies<K, O: Operation> {
    quorum: usize,
    engine_and_peers: Mutex<[Recent<K, Shared<O>>; 2]>,
}

impl<K: PartialEq + Clone, O: Operation> Tallies<K, O> {
    pub fn new(quorum: usize) -> Self {
        Self { quorum, engine_and_peers: Mutex::new([Recent::new(), Recent::new()]) }
    }

    pub fn open(
        &self,
        key: &K,
        origin: Origin,
        start: impl FnOnce() -> Result<Request<O>>,
    ) -> Result<Shared<O>> {
        let [engine, peers] = &mut *lock(&self.engine_and_peers);
        let (tally, home) = match engine.take(key) {
            Some(tally) => (Some(tally), engine),
            None => (peers.take(key), if origin == Origin::Engine { engine } else { peers }),
        };
        let tally = match tally {
            Some(tally) => tally,
            None => Arc::new(Mutex::new(Tally {
                request: start()?,
                quorum: self.quorum,
                own: None,
                verified: BTreeMap::new(),
                result: None,
                has_failed: false,
            })),
        };
        home.put(key.clone(), tally.clone());
        Ok(tally)
    }

    /// The result of shares whose input is not given, if one of them was verified or made here lately.
    pub fn recall(&self, bodies: &[Body<'_>], reports: &Reports) -> Result<Option<O::Output>> {
        let all: Vec<_> = lock(&self.engine_and_peers).iter().flat_map(Recent::values).cloned().collect();
        let find = |knows: fn(&Tally<O>, Body<'_>) -> bool| {
            all.iter().map(|tally| lock(tally)).find(|tally| bodies.iter().any(|&body| knows(tally, body)))
        };
        // A verified share fits one input only. A broken enclave's own may be the same for several.
        let Some(mut tally) = find(Tally::is_verified).or_else(|| find(Tally::is_own)) else {
            return Ok(None);
        };
        if tally.try_combine(bodies)?.is_none() {
            tally.verify(bodies, reports)?;
        }
        tally.combine()
    }
}
