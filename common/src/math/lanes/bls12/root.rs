//! The power that square roots in Fp come from.

use super::constants::P;
use super::fp::Fp;
use crate::math::lanes::cpu::Vector;

impl<V: Vector> Fp<V> {
    /// The power `(p - 3)/4`, whose square is the inverse or its opposite.
    /// The result has the bounds of a product.
    ///
    /// That exponent is `p` without its lowest two bits, and is taken in windows of up to four.
    pub fn inverse_root(&self) -> Self {
        let bit = |place: usize| (P[place / 52] >> (place % 52) & 1) as usize;
        let (square, mut odd_powers) = (self.square(), [*self; 8]);
        for i in 1..8 {
            odd_powers[i] = &odd_powers[i - 1] * &square;
        }
        // The top bit, number 380, is the element itself.
        let (mut power, mut done) = (*self, 380);
        while done > 2 {
            let lowest_one = (done.max(6) - 4..done).find(|&place| bit(place) == 1);
            let end = lowest_one.filter(|_| bit(done - 1) == 1).unwrap_or(done - 1);
            let mut window = 0;
            for place in (end..done).rev() {
                (power, window) = (power.square(), 2 * window + bit(place));
            }
            if window != 0 {
                power = &power * &odd_powers[window / 2];
            }
            done = end;
        }
        power
    }
}
