//! The additions that sum points with small public factors, whatever the group.

use alloc::collections::BinaryHeap;

/// Adds a multiple of one point to another.
#[derive(Clone, Copy)]
pub struct Step {
    pub to: usize,
    pub from: usize,
    /// At least 1.
    pub times: u128,
}

/// Bos and Coster: `a·P + b·Q = (a mod b)·P + b·(Q + ⌊a/b⌋·P)`, always on the two largest factors.
///
/// The steps number the points as their factors are numbered, and leave the sum in one more point, which
/// must start as the identity.
pub struct BosCoster {
    heap: BinaryHeap<(u128, usize)>,
    sum: usize,
}

impl BosCoster {
    pub fn new(factors: &[u128]) -> Self {
        Self {
            heap: factors.iter().copied().zip(0..).filter(|term| term.0 != 0).collect(),
            sum: factors.len(),
        }
    }
}

impl Iterator for BosCoster {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        let (a, from) = self.heap.pop()?;
        let (b, to) = self.heap.peek().copied().unwrap_or((1, self.sum));
        self.heap.extend((a % b != 0).then_some((a % b, from)));
        Some(Step { to, from, times: a / b })
    }
}

/// `times·point`, given how to double a sum and how to add `point` to it. `times` is at least 1.
pub fn multiple<P>(mut point: P, times: u128, double: impl Fn(&mut P), add_point: impl Fn(&mut P)) -> P {
    for bit in (0..times.ilog2()).rev() {
        double(&mut point);
        if times >> bit & 1 == 1 {
            add_point(&mut point);
        }
    }
    point
}
