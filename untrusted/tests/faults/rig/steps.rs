//! Requests and collectors without their operation's type, so that one test serves all schemes.

use std::sync::Arc;

use quorate::{
    Authentic, BadShare, Ciphertext, Coin, CoinValue, Committee, Decrypt, Decryption, Evidence, Flaw, Key,
    Member, MemberId, Operation, Progress, Purpose, Rejection, Result, Share, Sign, Signature, Toss,
    Verified, Work,
};
use quorate_common::internal::client::EnclaveHandle;

use super::{Case, Item};

/// A signature, plaintext or coin; or why there is no plaintext.
pub type Output = Result<Vec<u8>, Flaw>;
pub type Request = Box<dyn Steps>;
pub type Collector = Box<dyn Gather>;

/// Where a key comes from.
pub enum Source<'a> {
    Member(&'a Member),
    Committee,
    Enclave(Arc<dyn EnclaveHandle>),
}

/// An operation's output, as bytes with their opening.
pub trait Plain {
    fn plain(&self) -> Vec<(Output, Option<[u8; 32]>)>;
}

impl Plain for Signature {
    fn plain(&self) -> Vec<(Output, Option<[u8; 32]>)> {
        vec![(Ok(self.as_bytes().into()), None)]
    }
}

impl Plain for CoinValue {
    fn plain(&self) -> Vec<(Output, Option<[u8; 32]>)> {
        vec![(Ok(self.as_bytes().into()), None)]
    }
}

impl Plain for Decryption {
    fn plain(&self) -> Vec<(Output, Option<[u8; 32]>)> {
        vec![(self.plaintext().map(Vec::from), self.opening().map(|opening| opening.try_into().unwrap()))]
    }
}

impl<T: Plain> Plain for Vec<T> {
    fn plain(&self) -> Vec<(Output, Option<[u8; 32]>)> {
        self.iter().flat_map(T::plain).collect()
    }
}

pub trait Steps {
    fn share(&self) -> Result<Share>;
    fn share_from_body(&self, member: MemberId, body: &[u8]) -> Result<Share>;
    fn authenticate(&self, share: &Share) -> Result<Authentic>;
    fn verify(&self, share: &Share) -> Result<Verified>;
    fn verify_all(&self, shares: &[Share]) -> Result<Vec<Result<Verified>>>;
    fn combine(&self, shares: &[Verified]) -> Result<Vec<Output>>;
    fn try_combine(&self, shares: &[&Share]) -> Result<Option<Vec<Output>>>;
    fn accuse(&self, share: &Share) -> Option<Evidence>;
    fn collector(&self) -> Collector;

    fn verified(&self, shares: &[Share]) -> Vec<Verified> {
        self.verify_all(shares).unwrap().into_iter().map(Result::unwrap).collect()
    }

    /// Which of `shares` pass as one batch.
    fn verdicts(&self, shares: &[Share]) -> Vec<bool> {
        self.verify_all(shares).unwrap().iter().map(Result::is_ok).collect()
    }
}

impl<W: Work<Output: Plain>> Steps for quorate::Request<W> {
    fn share(&self) -> Result<Share> {
        self.share()
    }

    fn share_from_body(&self, member: MemberId, body: &[u8]) -> Result<Share> {
        self.share_from_body(member, body)
    }

    fn authenticate(&self, share: &Share) -> Result<Authentic> {
        self.authenticate(share)
    }

    fn verify(&self, share: &Share) -> Result<Verified> {
        self.verify(share)
    }

    fn verify_all(&self, shares: &[Share]) -> Result<Vec<Result<Verified>>> {
        self.verify_all(shares)
    }

    fn combine(&self, shares: &[Verified]) -> Result<Vec<Output>> {
        Ok(self.combine(shares)?.plain().into_iter().map(|(output, _)| output).collect())
    }

    fn try_combine(&self, shares: &[&Share]) -> Result<Option<Vec<Output>>> {
        let output = self.try_combine(shares.iter().copied())?;
        Ok(output.map(|output| output.plain().into_iter().map(|(output, _)| output).collect()))
    }

    fn accuse(&self, share: &Share) -> Option<Evidence> {
        self.accuse(share)
    }

    fn collector(&self) -> Collector {
        Box::new(self.collector())
    }
}

#[derive(Debug)]
pub enum State {
    Waiting,
    Undecided,
    Closed,
    Done(Done),
}

#[derive(Debug)]
pub struct Done {
    pub outputs: Vec<Output>,
    pub openings: Vec<Option<[u8; 32]>>,
    pub bad_shares: Vec<BadShare>,
    pub proof: Vec<Share>,
}

impl State {
    #[track_caller]
    pub fn done(self) -> Done {
        let Self::Done(done) = self else { panic!("expected a result, and got {self:?}") };
        done
    }

    pub fn is_waiting(&self) -> bool {
        matches!(self, Self::Waiting)
    }

    pub fn is_undecided(&self) -> bool {
        matches!(self, Self::Undecided)
    }
}

impl Done {
    /// The members who are blamed. The evidence against each must convince a third party.
    #[track_caller]
    pub fn blamed(&self, committee: &Committee) -> Vec<MemberId> {
        let convicted = self.bad_shares.iter().filter_map(|bad| Some((bad.member, bad.evidence.as_ref()?)));
        let mut members = Vec::new();
        for (member, evidence) in convicted {
            assert_eq!(Evidence::from_bytes(&evidence.to_bytes()).unwrap().verify(committee), Ok(member));
            members.push(member);
        }
        members
    }

    pub fn reasons(&self) -> Vec<(MemberId, Rejection)> {
        self.bad_shares.iter().map(|bad| (bad.member, bad.reason)).collect()
    }
}

pub trait Gather {
    fn insert(&mut self, share: &Share) -> Result<()>;
    fn poll(&mut self) -> Result<State>;
    fn bad_shares(&self) -> Vec<BadShare>;
    fn set_budget(&mut self, subsets: u64);
}

impl dyn Gather {
    /// Adds shares one by one, until there is a result.
    pub fn feed<'a>(&mut self, shares: impl IntoIterator<Item = &'a Share>) -> State {
        let mut state = self.poll().unwrap();
        for share in shares {
            if matches!(state, State::Done(_)) {
                break;
            }
            self.insert(share).unwrap();
            state = self.poll().unwrap();
        }
        state
    }

    /// Inserts all the shares, then polls once.
    pub fn pour<'a>(&mut self, shares: impl IntoIterator<Item = &'a Share>) -> State {
        shares.into_iter().for_each(|share| self.insert(share).unwrap());
        self.poll().unwrap()
    }
}

impl<W: Work<Output: Plain>> Gather for quorate::Collector<W> {
    fn insert(&mut self, share: &Share) -> Result<()> {
        self.insert(share.clone())
    }

    fn poll(&mut self) -> Result<State> {
        Ok(match self.poll()? {
            Progress::Waiting => State::Waiting,
            Progress::Undecided => State::Undecided,
            Progress::Closed => State::Closed,
            Progress::Done(done) => {
                let (outputs, openings) = done.output.plain().into_iter().unzip();
                State::Done(Done { outputs, openings, bad_shares: done.bad_shares, proof: done.proof })
            }
            _ => panic!("a kind of progress that these tests do not know"),
        })
    }

    fn bad_shares(&self) -> Vec<BadShare> {
        self.bad_shares().cloned().collect()
    }

    fn set_budget(&mut self, subsets: u64) {
        self.set_budget(subsets);
    }
}

impl Item {
    pub fn ciphertext(&self) -> Ciphertext<'_> {
        Ciphertext::new(&self.label, &self.data)
    }

    pub fn toss(&self) -> Toss<'_> {
        Toss::new(&self.label, u64::from_be_bytes(self.data[..].try_into().unwrap()))
    }
}

impl Case {
    /// Starts a request with a key from `source`, which ignores the `excluded` members.
    pub fn start(&self, source: &Source<'_>, excluded: &[MemberId], input: &[Item]) -> Result<Request> {
        let items = input.iter();
        match self.spec.scheme.purpose() {
            Purpose::Decrypt => self.typed::<Decrypt>(source, excluded, items.map(Item::ciphertext)),
            Purpose::Sign => self.typed::<Sign>(source, excluded, items.map(|item| &item.data[..])),
            _ => self.typed::<Coin>(source, excluded, items.map(Item::toss)),
        }
    }

    fn typed<'a, O: Operation<Output: Plain>>(
        &self,
        source: &Source<'_>,
        excluded: &[MemberId],
        mut items: impl Iterator<Item = O::Input<'a>>,
    ) -> Result<Request> {
        let key: Key<O> = match source {
            Source::Member(member) if excluded.is_empty() => member.key(&self.spec.name),
            // Other tests share that member, and must not get its exclusions.
            Source::Member(member) => self.dealer.member(member.id())?.key(&self.spec.name),
            Source::Committee => self.committee().key(&self.spec.name),
            Source::Enclave(link) => {
                self.committee().linked_key(&self.spec.name, Some(link.clone()), Default::default())
            }
        }?;
        excluded.iter().for_each(|&member| key.exclude(member));
        Ok(if self.batch {
            Box::new(key.batch(items)?)
        } else {
            Box::new(key.request(items.next().unwrap())?)
        })
    }
}
