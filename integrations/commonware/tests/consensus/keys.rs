//! The keys that the tests vote with, and the subjects that they vote on.

use std::sync::{Arc, Mutex};

use commonware_consensus::simplex::types::Subject;
use commonware_consensus::types::{Epoch, Round, View};
use quorate::Scheme::*;
use quorate::testing::Dealer;
use quorate::{Approvals, Committee, KeySpec, Member, MemberId};
use quorate_commonware::{Config, Event, Verifier};

use crate::simulation::{Digest, NAMESPACE, Peer, faults, spec, validators};

/// One type for every variant, so that the engine is compiled once.
pub type Scheme = quorate_commonware::Scheme<Peer>;

#[derive(Clone, Copy, Debug)]
pub struct Keys(pub quorate::Scheme, pub Approvals, pub Option<quorate::Scheme>);

pub const STANDARD: Keys = Keys(StandardSignature, Approvals::Signed, None);
pub const STANDARD_WITH_COIN: Keys = Keys(StandardSignature, Approvals::Signed, Some(StandardCoinBls));
pub const SPLIT: Keys = Keys(SplitSignature, Approvals::Signed, None);
pub const SPLIT_WITH_COIN: Keys = Keys(SplitSignature, Approvals::Signed, Some(SplitCoinBls));
pub const COMMON: Keys = Keys(CommonSignature, Approvals::Signed, None);
pub const MAC: Keys = Keys(CommonSignature, Approvals::Mac, None);
pub const MAC_WITH_COIN: Keys = Keys(CommonSignature, Approvals::Mac, Some(SplitCoinBls));
pub const COMMON_BLS: Keys = Keys(CommonSignatureBls, Approvals::Signed, None);

pub const ALL: [Keys; 8] =
    [STANDARD, STANDARD_WITH_COIN, SPLIT, SPLIT_WITH_COIN, COMMON, MAC, MAC_WITH_COIN, COMMON_BLS];

/// One setting of each variant, and of each kind of approval.
pub const VARIANTS: [Keys; 4] = [STANDARD, SPLIT_WITH_COIN, COMMON, MAC];

pub fn id(number: u16) -> MemberId {
    MemberId::new(number).unwrap()
}

/// A view of the first epoch.
pub fn round(view: u64) -> Round {
    Round::new(Epoch::new(1), View::new(view))
}

pub fn skip(view: u64) -> Subject<'static, Digest> {
    Subject::Nullify { round: round(view) }
}

impl Keys {
    pub fn specs(self, n: u16) -> Vec<KeySpec> {
        let mut votes = spec("votes", self.0, n);
        votes.approvals = self.1;
        [votes].into_iter().chain(self.2.map(|coin| spec("leaders", coin, n))).collect()
    }

    pub fn deal(self, n: u16) -> Dealer {
        Dealer::new(n.into(), 1..=n, faults(n), &self.specs(n)).unwrap()
    }
}

/// What an application has heard from its scheme.
#[derive(Clone, Default)]
pub struct Events(Arc<Mutex<Vec<Event>>>);

impl Events {
    pub fn scheme(&self, member: &Member) -> Scheme {
        let events = self.0.clone();
        let mut config = Config::new(NAMESPACE, member.key("votes").unwrap())
            .on_event(move |event| events.lock().unwrap().push(event));
        if let Ok(coin) = member.key("leaders") {
            config = config.coin(coin);
        }
        Scheme::new(config, validators(member.committee())).unwrap()
    }

    /// The members against whom there is evidence, each checked as an outsider would.
    pub fn convicted(&self, committee: &Committee) -> Vec<u16> {
        let check = |event: &Event| match event {
            Event::Evidence(evidence) => {
                let evidence = quorate::Evidence::from_bytes(&evidence.to_bytes()).unwrap();
                Some(evidence.verify(committee).unwrap().get())
            }
            _ => None,
        };
        self.0.lock().unwrap().iter().filter_map(check).collect()
    }

    pub fn stalls(&self) -> Vec<Round> {
        let round = |event: &Event| if let Event::Stalled(round) = event { Some(*round) } else { None };
        self.0.lock().unwrap().iter().filter_map(round).collect()
    }

    pub fn failures(&self) -> usize {
        self.0.lock().unwrap().iter().filter(|event| matches!(event, Event::EnclaveFailed(_))).count()
    }
}

pub fn scheme(member: &Member) -> Scheme {
    Events::default().scheme(member)
}

pub fn light_client(committee: &Committee) -> Verifier<Peer> {
    let coin = committee.key("leaders").ok().map(|key| key.public().clone());
    Verifier::new(NAMESPACE, committee.key("votes").unwrap().public().clone(), coin).unwrap()
}
