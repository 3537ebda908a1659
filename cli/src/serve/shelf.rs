//! Frames that wait under their sessions' ids, within limits. Past those, the oldest go.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::limits::{SHELF_BYTES, SHELF_FRAMES};
use super::session::Id;

pub struct Shelf {
    life: Duration,
    /// Under the id and a serial number.
    frames: BTreeMap<(Id, u64), Arc<[u8]>>,
    by_age: BTreeMap<u64, (Id, Instant)>,
    serial: u64,
    bytes: usize,
}

impl Shelf {
    pub fn new(life: Duration) -> Self {
        Self { life, frames: BTreeMap::new(), by_age: BTreeMap::new(), serial: 0, bytes: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    fn under(&self, id: Id) -> impl DoubleEndedIterator<Item = (u64, &Arc<[u8]>)> {
        self.frames.range((id, 0)..=(id, u64::MAX)).map(|(&(_, serial), frame)| (serial, frame))
    }

    pub fn newest(&self, id: Id) -> Option<&Arc<[u8]>> {
        self.under(id).next_back().map(|(_, frame)| frame)
    }

    /// A repeat of the id's newest frame takes that one's place.
    pub fn put(&mut self, id: Id, frame: Arc<[u8]>, now: Instant) {
        let repeated =
            self.under(id).next_back().filter(|(_, newest)| **newest == frame).map(|(serial, _)| serial);
        repeated.and_then(|serial| self.remove(serial));
        self.serial += 1;
        self.bytes += frame.len();
        self.frames.insert((id, self.serial), frame);
        self.by_age.insert(self.serial, (id, now));
        self.sweep(now);
    }

    /// Takes the id's oldest frame.
    pub fn take(&mut self, id: Id) -> Option<Arc<[u8]>> {
        let (serial, _) = self.under(id).next()?;
        self.remove(serial)
    }

    pub fn sweep(&mut self, now: Instant) {
        while let Some((&serial, &(_, since))) = self.by_age.first_key_value()
            && (self.bytes > SHELF_BYTES || self.by_age.len() > SHELF_FRAMES || now - since > self.life)
        {
            self.remove(serial);
        }
    }

    fn remove(&mut self, serial: u64) -> Option<Arc<[u8]>> {
        let (id, _) = self.by_age.remove(&serial)?;
        self.frames.remove(&(id, serial)).inspect(|frame| self.bytes -= frame.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(number: usize) -> Id {
        let mut digest = [0; 32];
        digest[..8].copy_from_slice(&(number as u64).to_be_bytes());
        Id::Job(digest)
    }

    #[test]
    fn the_oldest_frames_go_past_each_limit() {
        let (life, now) = (Duration::from_secs(60), Instant::now());
        let mut shelf = Shelf::new(life);
        (0..=SHELF_FRAMES).for_each(|number| shelf.put(id(number), [1].into(), now));
        assert!(shelf.newest(id(0)).is_none() && shelf.newest(id(1)).is_some());

        shelf.put(id(0), vec![0; SHELF_BYTES - 1].into(), now + life);
        assert_eq!((shelf.frames.len(), shelf.bytes()), (2, SHELF_BYTES));
        shelf.sweep(now + 2 * life);
        assert_eq!((shelf.frames.len(), shelf.by_age.len()), (1, 1));
    }

    #[test]
    fn frames_come_out_in_order_and_a_repeat_once() {
        let mut shelf = Shelf::new(Duration::MAX);
        [1, 2, 2, 3].into_iter().for_each(|byte| shelf.put(id(7), [byte].into(), Instant::now()));
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| shelf.take(id(7))).map(|frame| frame[0])), [1, 2, 3]);
        assert_eq!(shelf.bytes(), 0);
    }
}
