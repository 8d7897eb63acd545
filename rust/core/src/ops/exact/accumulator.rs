//! One thread's running sum, and its choice of a path for each block of values.

use fearless_simd::Simd;

use super::bins::Bins;
use super::fixed::{FixedPoint, ONE};
use super::split::{BLOCK, Exponents, STEP, add_split};
use crate::base::tuning::VALUES_FOR_BINS;
use crate::simd::{Isa, Target, vectorized};

#[derive(Clone)]
pub(super) struct Accumulator {
    total: FixedPoint,
    /// Holds part of the sum, once values of very different sizes have come.
    bins: Option<Bins>,
    /// The floating-point sum of the infinite and NaN terms, which follows the rules for them.
    pub non_finite: f64,
}

impl Accumulator {
    pub const ZERO: Self = Self { total: FixedPoint::ZERO, bins: None, non_finite: 0.0 };

    pub fn add_integers(&mut self, values: &[i64]) {
        self.total.add(values.iter().map(|&value| i128::from(value)).sum(), ONE);
    }

    pub fn add_doubles(&mut self, target: Target, values: &[f64]) {
        let (lines, rest) = values.as_chunks::<STEP>();
        vectorized!(target, isa => {
            for block in lines.chunks(BLOCK / STEP) {
                self.add_block(isa.simd(), block, values.len() >= VALUES_FOR_BINS);
            }
        });
        self.add_one_by_one(rest);
    }

    pub fn merge(&mut self, other: &Self) {
        self.total.merge(&other.finite_total());
        self.non_finite += other.non_finite;
    }

    /// Makes room for another 2^42 terms.
    pub fn carry(&mut self) {
        self.total.carry();
    }

    pub fn finite_total(&self) -> FixedPoint {
        let mut total = self.total.clone();
        if let Some(bins) = &self.bins {
            bins.add_to(&mut total);
        }
        total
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
