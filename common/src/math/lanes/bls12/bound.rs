//! What is known of a field element's size, whatever the input was.
//!
//! Debug builds carry a bound beside each element, and work out each result's bound from those of the
//! operands. No bound depends on the data, so one run of a formula checks it for every input.
//! In other builds a bound is empty.

/// The most that a limb may reach, in multiples of `2^52`, before its sign would be lost.
const MAX_WEIGHT: i64 = 1 << 11;
/// The most that a sum of products may reach, in multiples of `p²`. It is below `0.41·R/p`.
const MAX_PRODUCTS: i64 = 1 << 34;

#[derive(Clone, Copy, Debug)]
struct Limits {
    /// The value lies from `low` to `high`, in multiples of `p`, or for a product of `p²`.
    low: i64,
    high: i64,
    /// No limb's magnitude reaches `weight·2^52`.
    weight: i64,
    /// No limb is negative or reaches `2^52`.
    carried: bool,
}

#[derive(Clone, Copy)]
pub struct Bound([Limits; cfg!(debug_assertions) as usize]);

impl Bound {
    /// Carried, and at most `high·p`.
    #[inline]
    pub const fn carried(high: i64) -> Self {
        Self([Limits { low: 0, high, weight: 1, carried: true }; _])
    }

    #[inline]
    fn with(mut self, other: Self, rule: impl Fn(Limits, Limits) -> Limits) -> Self {
        if let ([own], [other]) = (self.0.as_mut_slice(), other.0.as_slice()) {
            *own = rule(*own, *other);
            debug_assert!(own.weight <= MAX_WEIGHT, "a limb may overflow: {own:?}");
        }
        self
    }

    #[inline]
    fn map(self, rule: impl Fn(Limits) -> Limits) -> Self {
        self.with(self, |own, _| rule(own))
    }

    /// Asserts that the element is carried, and at most `high·p`.
    #[inline]
    pub fn check(self, high: i64) {
        debug_assert!(
            self.0.iter().all(|own| own.carried && own.high <= high),
            "{:?} exceeds {high}",
            self.0
        );
    }

    #[inline]
    pub fn plus(self, other: Self) -> Self {
        self.with(other, |a, b| Limits {
            low: a.low + b.low,
            high: a.high + b.high,
            weight: a.weight + b.weight,
            carried: false,
        })
    }

    #[inline]
    pub fn times(self, factor: i64) -> Self {
        self.map(|a| Limits {
            low: (a.low * factor).min(a.high * factor),
            high: (a.low * factor).max(a.high * factor),
            weight: a.weight * factor.abs(),
            carried: false,
        })
    }

    /// The bound of `p` itself.
    #[inline]
    pub fn modulus() -> Self {
        Self::carried(1).map(|a| Limits { low: 1, ..a })
    }

    /// For a vector with some lanes from each.
    #[inline]
    pub fn either(self, other: Self) -> Self {
        self.with(other, |a, b| Limits {
            low: a.low.min(b.low),
            high: a.high.max(b.high),
            weight: a.weight.max(b.weight),
            carried: a.carried && b.carried,
        })
    }

    /// For a vector whose lane `i` is a sum of this one's lanes, each times `row[i]` for some row.
    #[inline]
    pub fn mixed<'a>(self, rows: impl Iterator<Item = &'a [i64; 8]> + Clone) -> Self {
        self.map(|a| {
            let mut all = Limits { low: 0, high: 0, weight: 0, carried: false };
            for lane in 0..8 {
                let (mut plus, mut minus) = (0, 0);
                for row in rows.clone() {
                    if row[lane] > 0 { plus += row[lane] } else { minus -= row[lane] }
                }
                all.low = all.low.min(plus * a.low - minus * a.high);
                all.high = all.high.max(plus * a.high - minus * a.low);
                all.weight = all.weight.max((plus + minus) * a.weight);
            }
            all
        })
    }

    #[inline]
    pub fn after_carry(self) -> Self {
        self.map(|a| {
            debug_assert!(a.low >= 0 && a.weight < MAX_WEIGHT, "this cannot be carried: {a:?}");
            Limits { weight: 1, carried: true, ..a }
        })
    }

    /// A multiple of `p` is taken off, which is at most the value.
    #[inline]
    pub fn after_shrink(self) -> Self {
        self.map(|a| {
            debug_assert!(a.carried, "this cannot be shrunk: {a:?}");
            Limits { low: 0, high: 2, weight: a.high + 1, carried: false }
        })
    }

    /// A limb of a product is the sum of at most 16 half products.
    #[inline]
    pub fn product(self, other: Self) -> Self {
        self.with(other, |a, b| {
            debug_assert!(a.carried && b.carried, "these cannot be multiplied: {a:?}, {b:?}");
            Limits { low: 0, high: a.high * b.high, weight: 16, carried: false }
        })
    }

    /// A reduction adds 16 half products and a carry to each limb.
    #[inline]
    pub fn after_reduction(self) -> Self {
        self.map(|a| {
            debug_assert!(a.high.max(-a.low) <= MAX_PRODUCTS, "this cannot be reduced: {a:?}");
            Limits { low: a.low.signum().min(0), high: 5, weight: a.weight + 17, carried: false }
        })
    }
}
