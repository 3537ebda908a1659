//! Keeps one ECDSA key's presignatures in stock, and helps the peers with theirs.
//!
//! A presignature commits to no message, so this needs no caller's approval. Spending one does.

use std::time::Duration;

use quorate::signing::{Coordinator, KeyPath, Outcome};
use quorate::{Key, Sign};

use super::sides::Sides;
use super::{Approved, Context, Effects, Letter, Session};

/// How often the stock is counted.
const INVENTORY: Duration = Duration::from_millis(250);
/// The pause after a coordinator has given up.
const SETBACK: Duration = Duration::from_secs(30);

pub struct Presigning {
    key: Key<Sign>,
    stock: usize,
    sides: Sides,
    not_before: Duration,
}

impl Presigning {
    /// `None` if the key cannot presign. All `keys` that can share the enclaves' quota, which may lower `stock`.
    pub fn approve(key: &Key<Sign>, stock: usize, keys: usize) -> Option<Approved> {
        let job = key.presign(1).ok()?;
        let stock = (1..=stock).rfind(|count| key.presign(count * keys).is_ok()).unwrap_or(0);
        let sides = Sides::approve(&job).ok()?;
        let presigning = Self { key: key.clone(), stock, sides, not_before: Duration::ZERO };
        Some(Approved { id: job.id().into(), session: Box::new(presigning), keep: None })
    }
}

impl Session for Presigning {
    fn step(&mut self, context: &Context<'_>, mail: &[Letter], out: &mut Effects) {
        for (from, bytes) in mail {
            if let Err(error) = self.sides.take(*from, bytes, out) {
                out.blame(*from, error);
            }
        }
        let missing = self.stock.saturating_sub(self.key.presignatures(&KeyPath::default()));
        let has_signers = context.peers.len() + 1 >= self.key.spec().signers();
        if self.sides.coordinator.is_none() && missing > 0 && has_signers && context.now >= self.not_before {
            self.sides.coordinator = self.key.presign(missing).ok().map(|job| job.coordinate());
        }
        self.sides.run(context.now, out);
        if let Some(outcome) = self.sides.outcome.take() {
            self.sides.coordinator = None;
            if outcome == Outcome::Undecided {
                self.not_before = context.now + SETBACK;
            }
        }
        let deadline = self.sides.coordinator.as_ref().and_then(Coordinator::deadline);
        out.wake = Some(deadline.unwrap_or(context.now + INVENTORY));
    }
}
