//! Decrypts the final blocks in order, each with the shares of the committee that made it.

use std::collections::BTreeMap;

use quorate::{Decrypt, Evidence, MemberId, Progress, Share};

use super::blocks::Blocks;
use super::store::Store;
use crate::Result;
use crate::block::Kind;
use crate::network::Message;
use crate::report::Report;

/// How far above the last decrypted block shares are kept, and served.
const WINDOW: u64 = 256;

#[derive(Default)]
pub struct Reader {
    /// The height up to which all is decrypted, and stored so.
    pub height: u64,
    /// For each block that is not, the shares that each node has sent. No sender can displace another's.
    offers: BTreeMap<u64, BTreeMap<u16, Vec<Share>>>,
    has_news: bool,
    /// The shares that decrypted each block. They serve latecomers when the keys are long gone.
    receipts: BTreeMap<u64, Vec<Share>>,
}

impl Reader {
    pub fn restore(&mut self, height: u64, shares: Vec<Share>) {
        self.receipts.insert(height, shares);
        self.height = height;
    }

    pub fn offer(&mut self, from: u16, height: u64, shares: Vec<Share>) {
        if height > self.height && height <= self.height + WINDOW {
            self.offers.entry(height).or_default().insert(from, shares);
            self.has_news = true;
        }
    }

    /// What node `me` can tell a peer that has decrypted up to `height`.
    pub fn above(&self, me: u16, height: u64) -> Vec<Message> {
        let range = height.saturating_add(1)..=height.saturating_add(WINDOW);
        let own =
            self.offers.range(range.clone()).filter_map(|(height, offers)| Some((height, offers.get(&me)?)));
        self.receipts
            .range(range)
            .chain(own)
            .map(|(height, shares)| Message::Shares(*height, shares.clone()))
            .collect()
    }

    /// Goes as far as the shares reach, and gives the evidence that it finds on the way.
    pub fn advance(&mut self, blocks: &Blocks, store: &mut Store) -> Result<Vec<Evidence>> {
        let mut evidence = Vec::new();
        while let Some(block) = blocks.at(self.height + 1) {
            if block.all(Kind::Ciphertext).next().is_some() {
                if !self.has_news {
                    break;
                }
                let committee =
                    blocks.tip.epochs.committee_at(block.height).ok_or("a block has no committee")?;
                let request = committee.key::<Decrypt>("mempool")?.batch(block.ciphertexts())?;

                // Members' own shares count together, and a peer's receipt by itself.
                let offers = self.offers.entry(block.height).or_default();
                let own = offers.iter().flat_map(|(&from, shares)| {
                    let is_sound = move |member: MemberId| {
                        member.get() == from && !blocks.tip.convicted.contains(&member)
                    };
                    shares.iter().find(move |share| is_sound(share.member()))
                });
                let receipts = offers.values().filter(|shares| shares.len() > 1).cloned();
                let mut found = None;
                for shares in [own.cloned().collect::<Vec<_>>()].into_iter().chain(receipts) {
                    let mut collector = request.collector();
                    // An error here is a share for something else.
                    let mut shares: Vec<Share> =
                        shares.into_iter().filter(|share| collector.insert(share.clone()).is_ok()).collect();
                    if let Progress::Done(done) = collector.poll()? {
                        shares.retain(|share| done.bad_shares.iter().all(|bad| bad.member != share.member()));
                        found = Some((done, shares));
                        break;
                    }
                }
                let Some((done, shares)) = found else {
                    self.has_news = false;
                    break;
                };
                for plaintext in done.output.iter().filter_map(|decryption| decryption.plaintext().ok()) {
                    Report::Read.say(block.height, hex::encode(plaintext));
                }
                evidence.extend(done.bad_shares.into_iter().filter_map(|bad| bad.evidence));
                store.append(&[Message::Shares(block.height, shares.clone())])?;
                self.receipts.insert(block.height, shares);
            }
            self.height += 1;
            self.offers.remove(&self.height);
        }
        Ok(evidence)
    }
}
