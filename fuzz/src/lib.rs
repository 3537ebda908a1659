//! What the fuzz targets share: the fault tests' committees, and a way to read an input as edits.
//!
//! Random bytes never get past a signature, so each target starts from valid objects that it makes
//! when it starts. Most are the same in every run, so that a saved input replays. Where members draw
//! the system's randomness, its edits fall on the same positions of other bytes.

#[path = "../../untrusted/tests/faults/rig/mod.rs"]
pub mod rig;
pub mod scripts;

use std::path::Path;

/// A fuzzer's input, read as a list of choices. Past its end it reads as zeros.
pub struct Tape<'a>(pub &'a [u8]);

impl<'a> Tape<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        usize::from(self.byte()) % bound
    }

    pub fn pick<'b, T>(&mut self, choices: &'b [T]) -> &'b T {
        &choices[self.below(choices.len())]
    }

    fn chunk(&mut self) -> &'a [u8] {
        let len = usize::from(self.byte()).min(self.0.len());
        self.0.split_off(..len).unwrap()
    }

    /// `valid`, after up to three edits. One zero byte leaves it as it is.
    pub fn edit(&mut self, valid: &[u8]) -> Vec<u8> {
        let mut bytes = valid.to_vec();
        for _ in 0..self.below(4) {
            let (kind, offset) = (self.below(6), usize::from(u16::from_le_bytes([self.byte(), self.byte()])));
            let at = offset % (bytes.len() + 1);
            match kind {
                0 => bytes[at..].iter_mut().zip(self.chunk()).for_each(|(byte, new)| *byte = *new),
                1 => bytes[at..].iter_mut().zip(self.chunk()).for_each(|(byte, mask)| *byte ^= mask),
                2 => drop(bytes.splice(at..at, self.chunk().iter().copied())),
                3 => drop(bytes.drain(at..bytes.len().min(at + usize::from(self.byte())))),
                4 => bytes.extend_from_within(at..bytes.len().min(at + usize::from(self.byte()))),
                _ => bytes.truncate(at),
            }
        }
        bytes
    }
}

/// Writes first inputs into the directory that `QUORATE_CORPUS` names, before libFuzzer reads it.
pub fn sow(seeds: impl IntoIterator<Item = Vec<u8>>) {
    let Some(directory) = std::env::var_os("QUORATE_CORPUS") else { return };
    for (number, seed) in seeds.into_iter().enumerate() {
        std::fs::write(Path::new(&directory).join(format!("seed-{number}")), seed).unwrap();
    }
}
