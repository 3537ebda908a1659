//! Gathers one request's shares as they arrive, and does the least work that is safe.

mod bad_share;
mod pool;
mod search;
mod stages;

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::marker::PhantomData;

use crate::client::request_state::RequestState;
use crate::{Result, Share, Work};
pub use bad_share::BadShare;
use stages::{Stages, Step};

/// Gathers the shares of one [`Request`](crate::Request), in any order, until it has the result.
///
/// While all goes well it combines the first quorum and checks only the result, where the scheme
/// allows that. If the result fails, it rejects the bad shares, convicts the members whose enclaves
/// signed wrong ones, and goes on with the rest. It holds at most one share and one [`BadShare`] for each
/// member, and a forged share cannot shut out a member's real one.
///
/// It owns what it needs, so it can live in a map or cross an `await`.
///
/// ```
#[doc = members_with!("votes", "SplitSignature")]
/// use quorate::{Error, Progress, Share, Sign};
///
/// # let from = |i: usize, block| Ok::<_, Error>(members[i].key::<Sign>("votes")?.request(block)?.share()?.to_bytes());
/// # let inbox = [b"junk".to_vec(), from(1, b"block 6")?, from(2, b"block 7")?];
/// let request = members[0].key::<Sign>("votes")?.request(b"block 7")?;
/// let mut collector = request.collector();
/// collector.insert(request.share()?)?; // a member's own share counts only if it is inserted
///
/// let mut signature = None;
/// for bytes in inbox {
///     let Ok(share) = Share::from_bytes(&bytes) else { continue };
///     match collector.add(share) {
///         Ok(Progress::Done(done)) => signature = Some(done.output),
///         Ok(_) => {}
///         Err(error @ Error::Share { .. }) => eprintln!("{error}"), // a peer's mistake
///         Err(error) => return Err(error.into()),                   // this member's trouble
///     }
/// }
/// assert!(signature.is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Collector<W> {
    state: Arc<RequestState>,
    /// `None` once the result has been handed out.
    stages: Option<Stages>,
    work: PhantomData<fn() -> W>,
}

/// Where a [`Collector`] stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use]
pub enum Progress<T> {
    /// It needs more shares.
    Waiting,
    /// It has the result. This is returned once.
    Done(Done<T>),
    /// A key with combinatorial forensics has spent its [budget](Collector::set_budget), or tried
    /// every subset of the whole committee. This is no verdict on the input.
    Undecided,
    /// The result was returned earlier, and late shares are dropped.
    Closed,
}

/// A collector's result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Done<T> {
    /// The signature, decryption or coin; or, for a batch, one for each input.
    pub output: T,
    /// The bad shares that were noticed. A result that passes its check at once clears no one, and
    /// does not show who took part.
    pub bad_shares: Vec<BadShare>,
    /// Empty, unless a ciphertext has [`Flaw::Seed`](crate::Flaw::Seed), which no opening can show.
    /// Then it is a quorum of verified shares, with which any collector reaches the same outcomes.
    pub proof: Vec<Share>,
}

impl<W: Work> Collector<W> {
    pub(crate) fn new(state: Arc<RequestState>) -> Self {
        Self { stages: Some(Stages::new(state.clone())), state, work: PhantomData }
    }

    /// [Inserts](Self::insert) a share, then [polls](Self::poll).
    pub fn add(&mut self, share: Share) -> Result<Progress<W::Output>> {
        self.insert(share)?;
        self.poll()
    }

    /// Takes a share, and leaves the checking to the next [`poll`](Self::poll). Use it when several
    /// shares are at hand.
    ///
    /// A share that says it is for something else gets [`Error::Share`](crate::Error::Share) at
    /// once. Others are [listed](Self::bad_shares) when they are noticed. After any error
    /// the collector can be used again.
    pub fn insert(&mut self, share: Share) -> Result<()> {
        let voter = self.state.admit(&share)?;
        self.stages.as_mut().map_or(Ok(()), |stages| stages.insert(share, voter))
    }

    /// Works on the shares at hand. A malformed ciphertext may be done without any.
    ///
    /// An error means that this member's enclave failed or is missing, never that a share is bad.
    pub fn poll(&mut self) -> Result<Progress<W::Output>> {
        let Some(stages) = &mut self.stages else { return Ok(Progress::Closed) };
        Ok(match stages.advance()? {
            Step::Waiting => Progress::Waiting,
            Step::Undecided => Progress::Undecided,
            Step::Done { results, proof } => {
                let bad_shares = self.bad_shares().cloned().collect();
                self.stages = None;
                Progress::Done(Done {
                    output: W::output(self.state.spec().scheme, results),
                    bad_shares,
                    proof,
                })
            }
        })
    }

    /// The bad shares noticed so far, by member. They move into [`Done`] with the result.
    pub fn bad_shares(&self) -> impl Iterator<Item = &BadShare> {
        self.stages.iter().flat_map(Stages::bad_shares)
    }

    /// How many more subsets the combinatorial search may try.
    ///
    /// With direct forensics the default ends the search where checking the shares gets cheaper.
    /// With combinatorial forensics it is 4,096; raise it and poll again to go on.
    pub fn set_budget(&mut self, subsets: u64) {
        if let Some(stages) = &mut self.stages {
            stages.set_budget(subsets);
        }
    }
}

impl<W> fmt::Debug for Collector<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Collector")
            .field("key", &self.state.spec().name)
            .field("closed", &self.stages.is_none())
            .finish_non_exhaustive()
    }
}
