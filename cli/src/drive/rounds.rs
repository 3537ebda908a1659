//! Waits for the peers, and then moves messages and time into the session until it ends.

use std::time::{Duration, SystemTime};

use quorate::setup::{Event, Outcome, Output, Session};
use quorate::storage::NewDirectory;
use quorate::{MemberId, Sealed};

use super::watch::Watch;
use super::{Progress, Stop, since_1970};
use crate::failure::Failure;
use crate::net::{self, Network};

/// The longest sleep, so that the display stays fresh and a corrected clock is noticed.
const TICK: Duration = Duration::from_millis(500);

pub struct Driver<'a> {
    pub session: Session,
    pub network: Network,
    pub watch: Watch,
    pub place: Option<NewDirectory>,
    pub sealed: Option<Sealed>,
    /// Bytes of messages.
    pub sent: usize,
    /// When the network was last listened to.
    pub last_awake: SystemTime,
    pub progress: &'a mut Progress,
}

impl Driver<'_> {
    pub async fn run(&mut self, start: Duration) -> Result<Outcome, Stop> {
        self.gather(start).await?;
        loop {
            if let Some(outcome) = self.work()? {
                return Ok(outcome);
            }
            // The roster is used up by now, so there will be no second run to leave messages for.
            self.network.open();
            let due =
                self.session.deadline().map(|due| due.duration_since(SystemTime::now()).unwrap_or_default());
            let now = self.listen(due.unwrap_or(TICK)).await;
            if let Some(outcome) = self.work()? {
                return Ok(outcome);
            }
            self.session.tick(now);
        }
    }

    /// Leaves the session alone, since its first step signs, until that is worth the roster.
    async fn gather(&mut self, start: Duration) -> Result<(), Stop> {
        loop {
            match self.watch.is_worth_signing() {
                Ok(true) => return Ok(()),
                Ok(false) => self.listen(start.checked_sub(since_1970()).unwrap_or(TICK)).await,
                Err(stop) => {
                    // Time for the others to dial back, and see the cause from their side.
                    tokio::time::sleep(TICK).await;
                    return Err(stop);
                }
            };
        }
    }

    /// Waits for the network, and hands over all that had arrived at the time that this gives.
    async fn listen(&mut self, longest: Duration) -> SystemTime {
        self.watch.refresh();
        let first = tokio::time::timeout(longest.min(TICK), self.network.next()).await.ok().flatten();
        // The clock is read first, so that whatever arrived in time is counted as in time.
        let now = SystemTime::now();
        for event in first.into_iter().chain(self.network.arrived()) {
            match event {
                net::Event::Message { from, bytes, .. } => {
                    MemberId::new(from).into_iter().for_each(|from| self.session.receive(from, &bytes));
                }
                event => self.watch.network(event),
            }
        }
        // A deadline that passed while this process was not running says nothing about its peers.
        let away = now.duration_since(std::mem::replace(&mut self.last_awake, now)).unwrap_or_default();
        let is_overdue = self.session.deadline().is_some_and(|due| now > due);
        self.progress.fell_behind |= is_overdue && away > TICK + self.watch.round_length() / 2;
        now
    }

    /// Does all that the state machine asks for now.
    fn work(&mut self) -> Result<Option<Outcome>, Stop> {
        while let Some(output) = self.session.poll().map_err(Stop::Session)? {
            self.progress.signed = true;
            match output {
                Output::Send { to, bytes, .. } => {
                    self.sent += bytes.len();
                    self.network.send(to.get(), bytes);
                }
                Output::Event(event) => {
                    if let Event::Round { .. } = event {
                        self.progress.fell_behind |=
                            self.session.deadline().is_some_and(|due| SystemTime::now() > due);
                    }
                    self.watch.protocol(&event);
                }
                Output::Store { fingerprint, sealed, .. } => {
                    let place =
                        self.place.as_mut().ok_or_else(|| Failure::usage("this member needs --dir"))?;
                    self.progress.secured =
                        Some(place.secure(fingerprint, &sealed).map_err(Failure::system)?.into());
                    self.sealed = Some(sealed);
                    self.session.stored();
                }
                Output::Done(outcome) => return Ok(Some(outcome)),
                _ => {}
            }
        }
        Ok(None)
    }
}
