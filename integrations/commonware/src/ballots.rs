//! Voting and counting, free of the engine's type parameters.
//!
//! The engine takes its own vote for verified, and panics if a verified quorum does not assemble.
//! But this validator's enclave may be broken, or fail when a common key is to sign. So the engine
//! must never hold a verified quorum before the certificate exists: [`Ballots::count`] holds
//! back the last good vote, and [`Ballots::vote`] abstains rather than be the last.

use std::sync::{Arc, Mutex, MutexGuard};

use commonware_consensus::types::Round;
use quorate::{Coin, CoinValue, Key, MemberId, Result, Sign, Signature, Variant};

use crate::recent::lock;
use crate::reports::Reports;
use crate::skips::Skips;
use crate::tally::{Body, Origin, Tallies, Tally};
use crate::verifier::Chain;
use crate::{Certificate, Config};

/// What is voted on.
pub struct Motion {
    pub round: Round,
    /// Whether it is to skip the round.
    pub is_skip: bool,
    pub message: Vec<u8>,
}

/// A vote's two shares. Without a coin key the second is empty.
#[derive(Clone, Copy)]
pub struct Cast<'a> {
    pub member: MemberId,
    signature: &'a [u8],
    coin: &'a [u8],
}

fn signatures<'a>(votes: &[Cast<'a>]) -> Vec<Body<'a>> {
    votes.iter().map(|vote| (vote.member, vote.signature)).collect()
}

fn coins<'a>(votes: &[Cast<'a>]) -> Vec<Body<'a>> {
    votes.iter().map(|vote| (vote.member, vote.coin)).collect()
}

/// What counting some votes gave.
#[derive(Default)]
pub struct Count {
    pub certificate: Option<Certificate>,
    /// Whether each new vote is right. Empty if they were not judged.
    pub verdicts: Vec<bool>,
    /// How many of the right ones the engine may be told of.
    pub release: usize,
    /// Whether the enclave failed to combine them.
    enclave_failed: bool,
}

pub struct Ballots {
    chain: Arc<Chain>,
    key: Key<Sign>,
    coin_key: Option<Key<Coin>>,
    pub quorum: usize,
    signatures: Tallies<Vec<u8>, Sign>,
    coins: Tallies<Round, Coin>,
    /// Locked before any tally.
    skips: Mutex<Skips>,
    reports: Reports,
}

/// A motion's tallies, locked.
struct Ballot<'a> {
    signature: MutexGuard<'a, Tally<Sign>>,
    coin: Option<MutexGuard<'a, Tally<Coin>>>,
    reports: &'a Reports,
}

fn certificate(signature: &Signature, coin: Option<&CoinValue>) -> Certificate {
    Certificate {
        signature: signature.as_bytes().into(),
        proof: coin.and_then(|coin| coin.proof()?.try_into().ok()),
    }
}

impl Ballot<'_> {
    fn try_combine(&mut self, votes: &[Cast<'_>]) -> Result<Option<Certificate>> {
        if self.signature.try_combine(&signatures(votes))?.is_some()
            && let Some(coin) = &mut self.coin
        {
            coin.try_combine(&coins(votes))?;
        }
        Ok(self.certificate())
    }

    fn verify(&mut self, votes: &[Cast<'_>]) -> Result<Vec<bool>> {
        let mut verdicts = self.signature.verify(&signatures(votes), self.reports)?;
        if let Some(coin) = &mut self.coin {
            let standing = votes.iter().zip(&verdicts).filter(|(_, right)| **right).map(|(vote, _)| *vote);
            let second = coin.verify(&coins(&standing.collect::<Vec<_>>()), self.reports)?;
            verdicts
                .iter_mut()
                .filter(|right| **right)
                .zip(second)
                .for_each(|(first, second)| *first = second);
        }
        Ok(verdicts)
    }

    fn combine(&mut self) -> Result<Option<Certificate>> {
        self.signature.combine()?;
        self.coin.as_mut().map(|coin| coin.combine()).transpose()?;
        Ok(self.certificate())
    }

    fn certificate(&self) -> Option<Certificate> {
        let coin = match &self.coin {
            Some(coin) => Some(coin.result.as_ref()?),
            None => None,
        };
        Some(certificate(self.signature.result.as_ref()?, coin))
    }

    /// This member's vote, once the engine has been given it.
    fn own(&self) -> Option<Vec<u8>> {
        let coin = match &self.coin {
            Some(coin) => coin.own.as_ref()?.body(),
            None => &[],
        };
        Some([self.signature.own.as_ref()?.body(), coin].concat())
    }
}

impl Ballots {
    pub fn new(config: Config, chain: Arc<Chain>) -> Self {
        let quorum = config.votes.spec().quorum.get().into();
        Self {
            chain,
            key: config.votes,
            coin_key: config.coin,
            quorum,
            signatures: Tallies::new(quorum),
            coins: Tallies::new(quorum),
            skips: Mutex::default(),
            reports: Reports::new(config.listener),
        }
    }

    /// Splits a vote, unless its padding is not zero.
    pub fn cast<'a>(&self, member: MemberId, vote: &'a [u8]) -> Option<Cast<'a>> {
        let (signature, rest) = vote.split_at_checked(self.key.body_len())?;
        let (coin, padding) = rest.split_at_checked(self.coin_key.as_ref().map_or(0, Key::body_len))?;
        padding.iter().all(|&byte| byte == 0).then_some(Cast { member, signature, coin })
    }

    /// Whatever goes wrong here is this validator's own trouble.
    fn or_report<T>(&self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.reports.failed(error)).ok()
    }

    fn with_ballot<T>(
        &self,
        Motion { round, message, .. }: &Motion,
        origin: Origin,
        work: impl FnOnce(&mut Ballot<'_>) -> Result<T>,
    ) -> Option<T> {
        let open_coin = |key: &Key<Coin>| {
            self.coins.open(round, origin, || self.chain.with_toss(*round, |toss| key.request(toss)))
        };
        let signature =
            self.or_report(self.signatures.open(message, origin, || self.key.request(message)))?;
        let coin = self.or_report(self.coin_key.as_ref().map(open_coin).transpose())?;
        let mut ballot =
            Ballot { signature: lock(&signature), coin: coin.as_deref().map(lock), reports: &self.reports };
        if let Some(coin) = &mut ballot.coin {
            coin.result = coin.result.take().or_else(|| self.chain.known_coin(*round));
        }
        let outcome = work(&mut ballot);
        if let Some(coin) = ballot.coin.as_ref().and_then(|coin| coin.result.as_ref()) {
            self.chain.remember(*round, coin);
        }
        self.or_report(outcome)
    }

    /// This member's vote, unpadded.
    pub fn vote(&self, motion: &Motion) -> Option<Vec<u8>> {
        self.reports.after(|| if motion.is_skip { self.vote_to_skip(motion) } else { self.new_vote(motion) })
    }

    fn vote_to_skip(&self, motion: &Motion) -> Option<Vec<u8>> {
        let mut skips = lock(&self.skips);
        let enclave_works = || self.or_report(self.key.request(&motion.message).and_then(|one| one.share()));
        if skips.is_stalled(motion.round, || enclave_works().is_some()) {
            self.reports.stalled(motion.round);
        }
        skips.answer(motion.round, || self.new_vote(motion))
    }

    fn new_vote(&self, motion: &Motion) -> Option<Vec<u8>> {
        self.with_ballot(motion, Origin::Engine, |ballot| {
            if let Some(coin) = &mut ballot.coin {
                let Some(share) = coin.share(&self.reports)? else { return Ok(None) };
                coin.own = Some(share);
            }
            let Some(share) = ballot.signature.share(&self.reports)? else { return Ok(None) };
            ballot.signature.own = Some(share);
            Ok(ballot.own())
        })?
    }

    /// Whether each vote is right, whatever its enclave did. Empty if that cannot be told.
    pub fn verify(&self, motion: &Motion, votes: &[Cast<'_>]) -> Vec<bool> {
        let verify = || self.with_ballot(motion, Origin::Peer, |ballot| ballot.verify(votes));
        self.reports.after(verify).unwrap_or_default()
    }

    /// Makes a certificate from `new` votes and those that the engine already `holds` as verified.
    pub fn count(&self, motion: &Motion, new: &[Cast<'_>], holds: &[Cast<'_>]) -> Count {
        self.reports.after(|| {
            let count = self.try_count(motion, new, holds);
            if motion.is_skip && count.as_ref().is_none_or(|count| count.enclave_failed) {
                lock(&self.skips).lose_votes(motion.round);
            }
            count.unwrap_or_default()
        })
    }

    fn try_count(&self, motion: &Motion, new: &[Cast<'_>], holds: &[Cast<'_>]) -> Option<Count> {
        self.with_ballot(motion, Origin::Engine, |ballot| {
            let optimistic = ballot.try_combine(&[new, holds].concat());
            if let Ok(Some(certificate)) = optimistic {
                return Ok(Count { certificate: Some(certificate), ..Count::default() });
            }
            // An own vote that is still on its way to the engine's count will be taken as verified.
            let (own, mut votes) = (ballot.own(), [new, holds].concat());
            let coming = self.key.member().filter(|me| votes.iter().all(|vote| vote.member != *me));
            votes.extend(coming.zip(own.as_ref()).and_then(|(me, own)| self.cast(me, own)));

            let mut verdicts = ballot.verify(&votes)?;
            verdicts.truncate(new.len());
            let combined = self.or_report(optimistic.and_then(|_| ballot.combine()));
            let (enclave_failed, certificate) = (combined.is_none(), combined.flatten());
            let room = (self.quorum - 1).saturating_sub(votes.len() - new.len());
            let release = if certificate.is_some() { new.len() } else { room };
            Ok(Count { certificate, verdicts, release, enclave_failed })
        })
    }

    /// Makes a certificate without being told its subject.
    pub fn assemble(&self, votes: &[Cast<'_>]) -> Option<Certificate> {
        self.reports.after(|| self.recall(votes))
    }

    fn recall(&self, votes: &[Cast<'_>]) -> Option<Certificate> {
        let bodies = signatures(votes);
        let signature = match self.or_report(self.signatures.recall(&bodies, &self.reports))? {
            Some(signature) => signature,
            None if self.key.spec().scheme.variant() == Variant::Common => return None,
            None => self.key.combine_unchecked(bodies).ok()?,
        };
        let coin = match self.coin_key {
            Some(_) => Some(self.or_report(self.coins.recall(&coins(votes), &self.reports))??),
            None => None,
        };
        Some(certificate(&signature, coin.as_ref()))
    }
}
