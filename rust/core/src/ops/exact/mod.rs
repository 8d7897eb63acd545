//! Sums that never round, and so need no order.
//!
//! The total is a wide fixed-point number ([`fixed`]). Adding values to it one by one is slow, so
//! the [`accumulator`] looks at the exponents of each block of values and takes a faster path:
//! [`split`] where they are within about 150 of each other, and [`bins`] where they are not.

mod accumulator;
mod bins;
mod fixed;
mod rounding;
mod scale;
mod split;
#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::{Mutex, PoisonError};

use crate::base::float_mode::in_default_mode;
use crate::base::tuning::EXACT_VALUE_BYTES;
use crate::base::{Result, Scratch};
use crate::exec::Engine;
use crate::view::{Source, Span, View, Walk};
use accumulator::Accumulator;
pub(crate) use fixed::{Term, term_of};
pub(crate) use rounding::{Leading, scaled};
pub(crate) use scale::Scale;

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
pub struct ExactSum(Accumulator);

impl ExactSum {
    /// A sum of no terms.
    pub const fn new() -> Self {
        Self(Accumulator::ZERO)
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
                // Tasks pass accumulators on, since bins are slow to clear and to read out.
                let idle = Mutex::new(Vec::new());
                let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
                engine.crew(bytes).split(size, |part| {
                    let mut accumulator = idle().pop().unwrap_or(Accumulator::ZERO);
                    add_span(&mut accumulator, engine, values, walk.span(part));
                    idle().push(accumulator);
                });
                idle().iter().for_each(|part| self.0.merge(part));
            } else {
                add_span(&mut self.0, engine, values, walk.span(0..size));
            }
            self.0.carry();
            Ok(())
        })
    }

    /// Adds all the terms of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.0.merge(&other.0);
        self.0.carry();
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
        let Some(digits) = self.to_digits() else { return self.0.non_finite };
        let first = digits.iter().position(|&digit| digit != 0).unwrap_or(0);
        let last = digits.iter().rposition(|&digit| digit != 0).unwrap_or(0);
        let exponent = |index: usize| (index as u32 * fixed::DIGIT_BITS) as i32 - fixed::ONE as i32;
        Leading::of((first..last + 1).map(|index| (digits[index].into(), exponent(index))))
            .rounded(is_single)
    }

    /// The sum as signed digits, of which the one at `i` stands for 2^(32 `i` - 1074). There are
    /// none if a term was infinite or NaN.
    pub fn to_digits(&self) -> Option<[i64; fixed::DIGITS]> {
        (self.0.non_finite.is_finite()).then(|| self.0.finite_total().into_digits())
    }
}

fn add_span(accumulator: &mut Accumulator, engine: &Engine, values: &View<'_>, span: Span<'_>) {
    if values.layout().element_type().is_float() {
        Source::new(engine, values).for_each(span, &mut Scratch::default(), |_, piece| {
            accumulator.add_doubles(engine.target, piece);
        });
    } else {
        Source::new(engine, values).for_each(span, &mut Scratch::default(), |_, piece| {
            accumulator.add_integers(piece);
        });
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
