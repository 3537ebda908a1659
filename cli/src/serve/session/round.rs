//! A request under a one-round key: each member that is asked makes a share, and collects the others'.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use quorate::{BadShare, Collector, MemberId, Progress, Purpose, Request, Share, Work};

use super::{Answer, Approved, Context, Effects, Frame, Letter, Refusal, Retry, Session};

/// How many subsets the combinatorial search may try in one step.
const SEARCH: u64 = 4096;

pub struct Round<W: Work> {
    me: MemberId,
    collector: Collector<W>,
    write: fn(&W::Output) -> Answer,
    /// This member's share, until the first step.
    own: Option<Share>,
    share: Arc<[u8]>,
    want: Arc<[u8]>,
    /// A quorum of decryption shares is the plaintext, so they go only to members that want them.
    is_secret: bool,
    longest_body: usize,
    /// An honest member has one share, so nobody gets a second one checked.
    heard: BTreeSet<MemberId>,
    retry: Retry,
}

impl<W: Work> Round<W> {
    pub fn approve(
        request: &Request<W>,
        longest_body: usize,
        pace: u32,
        write: fn(&W::Output) -> Answer,
    ) -> Result<Approved, Refusal> {
        let own = request.share()?;
        let (id, share) = ((&own).into(), Arc::<[u8]>::from(own.to_bytes()));
        let round = Self {
            me: own.member(),
            collector: request.collector(),
            write,
            share: share.clone(),
            want: Frame::want_share(&own),
            is_secret: own.scheme().purpose() == Purpose::Decrypt,
            own: Some(own),
            longest_body,
            heard: BTreeSet::new(),
            retry: Retry::new(pace),
        };
        Ok(Approved { id, session: Box::new(round), keep: Some(share) })
    }

    fn insert(&mut self, share: Share, out: &mut Effects) {
        let from = share.member();
        if self.heard.insert(from)
            && let Err(error) = self.collector.insert(share)
        {
            out.blame(from, error);
        }
    }

    /// Deals with a frame, unless it is a share that may count.
    fn sort(&mut self, from: MemberId, bytes: &[u8], out: &mut Effects) -> Option<Share> {
        match Frame::read(bytes) {
            // The request is a repeat, so the peers may have finished it long ago.
            _ if from == self.me => self.retry.at = Duration::ZERO,
            Some(Frame::Want(_)) => out.sends.push((from, self.share.clone())),
            Some(Frame::Share(share))
                if share.member() == from && share.body().len() <= self.longest_body =>
            {
                return Some(share);
            }
            _ => out.rejected.push(from),
        }
        None
    }

    /// Decoding a share is much of the work, so none is inserted once there is a result.
    fn collect(&mut self, shares: Vec<Share>, out: &mut Effects) -> quorate::Result<Progress<W::Output>> {
        let mut progress = self.collector.poll()?;
        for share in shares {
            if let Progress::Done(_) = progress {
                break;
            }
            self.insert(share, out);
            progress = self.collector.poll()?;
        }
        Ok(progress)
    }
}

fn accuse<'a>(bad_shares: impl IntoIterator<Item = &'a BadShare>, out: &mut Effects) {
    out.evidence.extend(bad_shares.into_iter().filter_map(|bad| bad.evidence.clone()));
}

impl<W: Work> Session for Round<W> {
    fn step(&mut self, context: &Context<'_>, mail: &[Letter], out: &mut Effects) {
        if let Some(own) = self.own.take() {
            self.insert(own, out);
            if self.is_secret {
                self.retry.at = Duration::ZERO;
            } else {
                out.send_each(context.peers, &self.share);
            }
        }
        let shares = mail.iter().filter_map(|(from, bytes)| self.sort(*from, bytes, out)).collect();
        match self.collect(shares, out) {
            Ok(Progress::Done(done)) => {
                accuse(&done.bad_shares, out);
                out.rejected.extend(done.bad_shares.iter().map(|bad| bad.member));
                return out.end(Ok((self.write)(&done.output)));
            }
            // The search goes on at the next step, for as long as the caller waits.
            Ok(Progress::Undecided) => self.collector.set_budget(SEARCH),
            Ok(_) => {}
            Err(error) => return out.end(Err(error.into())),
        }
        accuse(self.collector.bad_shares(), out);
        if self.retry.is_due(context.now) {
            out.send_each(context.peers.difference(&self.heard), &self.want);
        }
        out.wake = Some(self.retry.at);
    }
}
