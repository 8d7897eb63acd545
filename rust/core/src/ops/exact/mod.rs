//! Sums that never round, and so need no order.
//!
//! The total is a wide fixed-point number ([`fixed`]). Adding values to it one by one is slow, so
//! the exponents of each block of values choose a faster path:
//! [`split`] where they are within about 150 of each other, and [`bins`] where they are not.

mod bins;
mod fixed;
mod rounding;
mod scale;
mod split;
#[cfg(test)]
mod tests;

use std::{fmt, sync::Mutex};

use fearless_simd::Simd;

use crate::{base::*, exec::Engine, simd::*, view::*};
use {bins::Bins, split::*};
pub(crate) use {fixed::*, rounding::*, scale::Scale};

/// A running sum that never rounds, of up to 2^77 terms.
///
/// A NaN, or both infinities, make it NaN, and one infinity makes it that infinity. Finite terms
/// don't overflow, though the final rounding can. A sum of zero is `+0.0`.
///
/// ```
/// use tilefold::{Engine, View};
///
/// let engine = Engine::new();
/// let mut sum = engine.exact_sum(&View::new(&[1e100, 1.0]));
/// sum.merge(&engine.exact_sum(&View::new(&[-1e100])));
/// assert_eq!(sum.to_f64(), 1.0);
/// ```
#[derive(Clone)]
pub struct ExactSum {
    total: FixedPoint,
    /// Holds part of the sum, once values of very different sizes have come.
    bins: Option<Bins>,
    /// The floating-point sum of the infinite and NaN terms, which follows the rules for them.
    non_finite: f64,
}

impl ExactSum {
    /// A sum of no terms.
    pub const fn new() -> Self {
        Self { total: FixedPoint::ZERO, bins: None, non_finite: 0.0 }
    }

    /// Adds every present element of `values`, whatever their type. Integers keep all their bits.
    ///
    /// # Panics
    ///
    /// Where [`try_add`](Self::try_add) fails.
    pub fn add(&mut self, engine: &Engine, values: &View<'_>) {
        self.try_add(engine, values).unwrap_or_else(|error| panic!("{error}"));
    }

    /// As [`add`](Self::add).
    ///
    /// # Errors
    ///
    /// If a gather in `values` has a bad index, or memory runs out. The sum is then unchanged.
    pub fn try_add(&mut self, engine: &Engine, values: &View<'_>) -> Result<()> {
        let (size, walk) = (values.layout().size(), Walk::in_memory_order(values.layout().axes()));
        let bytes = size * (EXACT_VALUE_BYTES + values.step_cost());
        engine.call(&[values], || {
            if engine.is_worth_cutting(bytes) {
                // Tasks pass their sums on, since bins are slow to clear and to read out.
                let idle = Mutex::new(Vec::<Self>::new());

                engine.crew(bytes).split(size, |part| {
                    let mut sum = lock(&idle).pop().unwrap_or_default();
                    sum.add_span(engine, values, walk.span(part));
                    lock(&idle).push(sum);
                });
                lock(&idle).iter().for_each(|part| self.merge(part));
            } else {
                self.add_span(engine, values, walk.span(0..size));
                self.total.carry();
            }
            Ok(())
        })
    }

    /// Adds all the terms of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.total.merge(&other.finite_total());
        self.total.carry();
        self.non_finite += other.non_finite;
    }

    /// Rounds the sum once, to nearest with ties to even.
    pub fn to_f64(&self) -> f64 {
        in_default_mode(|| self.rounded(false))
    }

    /// Rounds the sum once, to nearest with ties to even.
    pub fn to_f32(&self) -> f32 {
        in_default_mode(|| self.rounded(true) as f32)
    }

    fn rounded(&self, is_single: bool) -> f64 {
        let Some(digits) = self.to_digits() else { return self.non_finite };
        let first = digits.iter().position(|&digit| digit != 0).unwrap_or(0);
        let last = digits.iter().rposition(|&digit| digit != 0).unwrap_or(0);
        let exponent = |index: usize| (index as u32 * DIGIT_BITS) as i32 - ONE as i32;
        Leading::of((first..last + 1).map(|index| (digits[index].into(), exponent(index))))
            .rounded(is_single)
    }

    /// The sum as signed digits, of which the one at `i` stands for 2^(32 `i` - 1074). There are
    /// none if a term was infinite or NaN.
    pub fn to_digits(&self) -> Option<[i64; DIGITS]> {
        self.non_finite.is_finite().then(|| self.finite_total().into_digits())
    }

    fn finite_total(&self) -> FixedPoint {
        let mut total = self.total.clone();
        if let Some(bins) = &self.bins {
            bins.add_to(&mut total);
        }
        total
    }

    fn add_span(&mut self, engine: &Engine, values: &View<'_>, span: Span<'_>) {
        if values.layout().element_type().is_float() {
            let add = |_, piece: &[f64]| self.add_doubles(engine.target, piece);
            return Source::new(engine, values).for_each(span, &mut Scratch::default(), add);
        }
        Source::<i64>::new(engine, values).for_each(span, &mut Scratch::default(), |_, piece| {
            self.total.add(piece.iter().map(|&value| i128::from(value)).sum(), ONE);
        });
    }

    fn add_doubles(&mut self, target: Target, values: &[f64]) {
        let (lines, rest) = values.as_chunks::<STEP>();
        vectorized!(target, isa => {
            for block in lines.chunks(BLOCK / STEP) {
                self.add_block(isa.simd(), block, values.len() >= VALUES_FOR_BINS);
            }
        });
        self.add_one_by_one(rest);
    }

    #[inline(always)]
    fn add_block<S: Simd>(&mut self, simd: S, block: &[[f64; STEP]], is_long_input: bool) {
        let exponents = Exponents::of(simd, block);
        if exponents.fit(2) {
            add_split::<S, 2>(simd, block, exponents, &mut self.total);
        } else if exponents.fit(3) {
            add_split::<S, 3>(simd, block, exponents, &mut self.total);
        } else if exponents.fit(4) {
            add_split::<S, 4>(simd, block, exponents, &mut self.total);
        } else if exponents.are_finite() && (is_long_input || self.bins.is_some()) {
            self.bins.get_or_insert_with(Bins::new).add(simd, block, &mut self.total);
        } else {
            self.add_one_by_one(block.as_flattened());
        }
    }

    #[inline(never)]
    fn add_one_by_one(&mut self, values: &[f64]) {
        for &value in values {
            if value.is_finite() {
                self.total.add_finite(value);
            } else {
                self.non_finite += value;
            }
        }
    }
}

impl Default for ExactSum {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for ExactSum {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("ExactSum").field(&self.to_f64()).finish()
    }
}

impl Engine {
    /// The true sum of the elements of `values`, not yet rounded.
    ///
    /// # Panics
    ///
    /// Where [`ExactSum::try_add`] fails.
    pub fn exact_sum(&self, values: &View<'_>) -> ExactSum {
        let mut sum = ExactSum::new();
        sum.add(self, values);
        sum
    }
}
