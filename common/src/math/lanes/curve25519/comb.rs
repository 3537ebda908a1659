//! Tables for fixed points: Hamburg's signed combs ("Fast and compact elliptic-curve cryptography", 3.3).
//!
//! A scalar is written with 256 digits that are all 1 or -1. A comb with `t` teeth reads `t` of them at
//! once, `256/t` places apart, and has an entry for each choice of signs whose last is positive. The
//! scalar so falls into `256/t` *columns*, and the product is `Σ 2ᶜ·entry(column c)`. Further *blocks*
//! hold the same entries doubled, and each spares its share of the doublings in that sum.
//!
//! The digits stand for the scalar only modulo the group's order. So a point must have that order, or
//! belong to ristretto255, which ignores the difference.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::hint::black_box;

use curve25519_dalek::Scalar;

use super::edwards::{Entry, Layout, Points};
use super::field::{Field, MAX_LANES, ZERO, invert_all, to_bytes};
use super::quad::Quad;
use super::{Point, digits};
use crate::math::lanes::cpu::Cpu;

/// An entry, placed so that it lies in two cache lines.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Aligned(Entry);

/// The entries of each block in turn. Bit `j` of an entry's number is set if tooth `j` is positive.
fn entries<F: Field>(cpu: F::Cpu, point: &Point, teeth: usize, blocks: usize) -> Box<[Aligned]> {
    // Tooth `j` of block `b` is at `j·blocks + b`.
    let (mut doubled, mut all_teeth) = (Quad::<F>::load(cpu, &[*point]), Vec::with_capacity(teeth * blocks));
    for i in 0..teeth * blocks {
        doubled.double(if i == 0 { 0 } else { 256 / teeth / blocks });
        all_teeth.push(doubled.first());
    }
    let lane_bits = F::LANES.ilog2() as usize;
    let mut sums: Vec<Points<F>> = Vec::with_capacity(blocks << (teeth - 1 - lane_bits));
    for block in 0..blocks {
        let tooth = |j: usize| Points::<F>::load(cpu, &all_teeth[j * blocks + block..][..1]);
        // In the first vector, a lane's number gives the signs of the low teeth, and the rest are negative.
        let (start, mut first) = (sums.len(), tooth(teeth - 1));
        for j in 0..teeth - 1 {
            let negative = if j < lane_bits { [0x55, 0x33, 0x0f][j] } else { 0xff };
            first.add(&tooth(j).negate_if(negative).addend());
        }
        sums.push(first);
        // Making a tooth positive adds it twice.
        for j in lane_bits..teeth - 1 {
            let (mut twice, end) = (tooth(j), sums.len());
            twice.double(1);
            let twice = twice.addend();
            sums.extend_from_within(start..);
            sums[end..].iter_mut().for_each(|sum| sum.add(&twice));
        }
    }
    let mut scales: Vec<F> = sums.iter().map(|sum| kernel!(cpu, sum.z.add(&sum.z).settle())).collect();
    invert_all(&mut scales);
    let mut entries = Vec::with_capacity(sums.len() * F::LANES);
    for (sum, scale) in sums.iter().zip(&scales) {
        entries.extend(sum.entries(scale)[..F::LANES].iter().copied().map(Aligned));
    }
    entries.into()
}

/// The entry whose word of `wanted` has bit `column` set. It reads them all.
#[inline(always)]
fn select(block: &[Aligned; 8], wanted: &[u64; 8], column: usize) -> Entry {
    // Hidden from the optimizer, which might branch on them.
    let masks = black_box(wanted.map(|word| (word >> column & 1).wrapping_neg()));
    let mut chosen = [ZERO; 3];
    for (entry, mask) in block.iter().zip(masks) {
        for (to, from) in chosen.as_flattened_mut().iter_mut().zip(entry.0.as_flattened()) {
            *to |= from & mask;
        }
    }
    chosen
}

/// A point's table for secret scalars: 16 blocks of four teeth, in 12 KiB.
pub struct SecretComb(Box<[Aligned]>);

impl SecretComb {
    const BLOCKS: usize = 16;
    /// The columns that one block serves.
    const ROUNDS: usize = 64 / Self::BLOCKS;

    pub(super) fn new<F: Field>(cpu: F::Cpu, point: &Point) -> Self {
        Self(entries::<F>(cpu, point, 4, Self::BLOCKS))
    }

    /// The product, with no branch or address that depends on `secret`. Each lane sums its own blocks.
    pub(super) fn multiply<F: Field>(&self, cpu: F::Cpu, secret: &Scalar) -> Point {
        let (teeth, mut sum) = (digits::plus_or_minus(secret), Points::<F>::identity(cpu));
        // Where the last tooth is negative, the entry with all signs turned is negated.
        let (turned, mut chosen) = (!teeth[3], [Aligned([ZERO; 3]); MAX_LANES]);
        let signs = [teeth[0] ^ turned, teeth[1] ^ turned, teeth[2] ^ turned];
        // Bit `c` of word `n` says whether column `c` takes entry `n`.
        let wanted: [u64; 8] = core::array::from_fn(|n| {
            (0..3).fold(u64::MAX, |all, j| all & if n >> j & 1 == 1 { signs[j] } else { !signs[j] })
        });
        for round in (0..Self::ROUNDS).rev() {
            for (group, blocks) in self.0.as_chunks::<8>().0.chunks(F::LANES).enumerate() {
                let mut negate = 0;
                kernel!(cpu, {
                    for (lane, (block, chosen)) in blocks.iter().zip(&mut chosen).enumerate() {
                        let column = (group * F::LANES + lane) * Self::ROUNDS + round;
                        negate |= (turned >> column & 1) << lane;
                        chosen.0 = select(block, &wanted, column);
                    }
                });
                sum.add_entries(&chosen.each_ref().map(|entry| &entry.0), black_box(negate as u8));
            }
            sum.double(usize::from(round > 0));
        }
        sum.fold(F::LANES);
        let mut product = [Point::IDENTITY];
        sum.store(&mut product);
        product[0]
    }
}

/// A point's table for public scalars: one, two or four blocks of eight teeth.
pub struct PublicComb(Box<[Aligned]>);

/// One product of a sum: a table, and its scalar.
pub type Term<'a> = (&'a PublicComb, Scalar);

impl PublicComb {
    /// The memory that a block takes, in bytes.
    pub const BLOCK_SIZE: usize = Self::ENTRIES * size_of::<Aligned>();
    const ENTRIES: usize = 128;
    const COLUMNS: usize = 32;

    /// Has the most blocks that fit in `size` bytes, but at least one.
    pub(super) fn new<F: Field>(cpu: F::Cpu, point: &Point, size: usize) -> Self {
        Self(entries::<F>(cpu, point, 8, 1 << (size / Self::BLOCK_SIZE).clamp(1, 4).ilog2()))
    }

    /// The memory that it takes, in bytes.
    pub fn size(&self) -> usize {
        size_of_val(&*self.0)
    }

    fn blocks(&self) -> usize {
        self.0.len() / Self::ENTRIES
    }

    /// Bit `j` of column `c` is digit `32j + c`.
    fn columns(scalar: &Scalar) -> [u8; Self::COLUMNS] {
        let bytes = to_bytes(&digits::plus_or_minus(scalar));
        to_bytes(&core::array::from_fn(|byte| {
            // Transposes eight by eight bits, by swapping ever larger squares across the diagonal.
            let mut bits = u64::from_le_bytes(core::array::from_fn(|tooth| bytes[4 * tooth + byte]));
            for (distance, mask) in
                [(7, 0x00aa00aa00aa00aa), (14, 0x0000cccc0000cccc), (28, 0x00000000f0f0f0f0)]
            {
                let differing = (bits ^ bits >> distance) & mask;
                bits ^= differing | differing << distance;
            }
            bits
        }))
    }

    /// The sum of each pair of products, for one to `F::LANES` pairs. Spare lanes share the work.
    pub(super) fn vartime_pair_sums<F: Field>(cpu: F::Cpu, pairs: &[[Term<'_>; 2]], sums: &mut Vec<Point>) {
        /// How many additions ahead an entry is fetched. A committee's tables outgrow the nearer caches.
        const AHEAD: usize = 3;

        let blocks = pairs.as_flattened().iter().map(|term| term.0.blocks()).min().unwrap_or(1);
        let spread = (F::LANES / pairs.len().next_power_of_two()).min(2 * blocks);
        // Each round adds an entry from each block of both tables.
        let (rounds, steps_per_round) = (Self::COLUMNS / blocks, 2 * blocks / spread);
        let filler = &pairs[0][0].0.0[0].0;
        let mut steps = alloc::vec![([filler; MAX_LANES], 0u8); rounds * steps_per_round];
        for (place, pair) in pairs.iter().enumerate() {
            for (side, (table, scalar)) in pair.iter().enumerate() {
                let (columns, stride) = (Self::columns(scalar), table.0.len() / blocks);
                for (block, columns) in columns.chunks(rounds).enumerate() {
                    let (part, entries) =
                        (side * blocks + block, &table.0[block * stride..][..Self::ENTRIES]);
                    let lane = place * spread + part % spread;
                    let own_steps = steps[part / spread..].iter_mut().step_by(steps_per_round);
                    for ((chosen, negate), &column) in own_steps.zip(columns.iter().rev()) {
                        let turned = !(column.cast_signed() >> 7).cast_unsigned();
                        chosen[lane] = &entries[usize::from((column ^ turned) & 127)].0;
                        *negate |= (turned & 1) << lane;
                    }
                }
            }
        }
        let fetch = |(chosen, _): &([&Entry; MAX_LANES], u8)| {
            for entry in &chosen[..F::LANES] {
                cpu.prefetch(&entry[0]);
                cpu.prefetch(&entry[2]);
            }
        };
        steps.iter().take(AHEAD).for_each(fetch);
        let mut sum = Points::<F>::identity(cpu);
        for (i, (chosen, negate)) in steps.iter().enumerate() {
            steps.get(i + AHEAD).into_iter().for_each(fetch);
            if i > 0 && i % steps_per_round == 0 {
                sum.double(1);
            }
            sum.add_entries(chosen, *negate);
        }
        sum.fold(spread);
        let mut lanes = [Point::IDENTITY; MAX_LANES];
        sum.store(&mut lanes);
        sums.extend(lanes.iter().step_by(spread).take(pairs.len()));
    }
}
