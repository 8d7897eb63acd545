//! The path for values of like size, which stays in vector registers.
//!
//! Adding a pivot of 1.5 × 2^k to a much smaller value rounds that value to a multiple of the
//! pivot's last bit, and the sum's bits, read as an integer, count those multiples. Subtracting the
//! pivot again shows what was rounded away, with no error, and that goes to a pivot 52 bits lower.
//! So each value is split into a few integers, whose totals are exact. The splitting is that of
//! Rump, Ogita and Oishi's `ExtractScalar`.

use std::ops::{Add, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i16x32, i64x8};

use super::fixed::{FRACTION_BITS, FixedPoint, IMPLICIT_BIT, NON_FINITE, position_of};
use crate::simd::*;

/// The most values in a block. A part is at most 2^51, so a block's total fits an `i64`.
pub(super) const BLOCK: usize = 1024;

/// The values in a cache line, which are handled together.
pub(super) const STEP: usize = 8;

/// Bounds on the biased exponents of a block's values other than zero.
#[derive(Clone, Copy)]
pub(super) struct Exponents {
    /// At least 1, where subnormal numbers have their last bit too.
    lowest: u32,
    highest: u32,
}

impl Exponents {
    /// Compares only the top 16 bits of each value, which every instruction set can do.
    #[inline(always)]
    pub fn of<S: Simd>(simd: S, block: &[[f64; STEP]]) -> Self {
        let (mut least, mut greatest) = (i16x32::splat(simd, i16::MAX), i16x32::splat(simd, 0));
        for line in block {
            let magnitudes = f64x8::from_slice(simd, line).bitcast::<i64x8<S>>() & i64::MAX;
            greatest = greatest.max(magnitudes.bitcast::<i16x32<S>>());
            // This subtracts 1 and flips the sign bit, which puts zero after all else.
            least = least.min((magnitudes + i64::MAX).bitcast::<i16x32<S>>());
        }
        let least = least.bitcast::<i64x8<S>>().iter().fold(i64::MAX, |a, &b| a.min(b));
        let greatest = greatest.bitcast::<i64x8<S>>().iter().fold(0, |a, &b| a.max(b));
        let exponent = |bits: i64| (bits >> FRACTION_BITS) as u32 & NON_FINITE;
        let highest = exponent(greatest);
        let lowest = exponent(least).min(highest).max(1);
        Self { lowest, highest }
    }

    pub fn are_finite(self) -> bool {
        self.highest != NON_FINITE
    }

    /// Whether splitting into `parts` covers every bit, with pivots that cannot overflow.
    pub fn fit(self, parts: usize) -> bool {
        (self.highest + 2..NON_FINITE - 1).contains(&self.pivot(parts - 1))
    }

    /// The biased exponent of a pivot. The last bit of pivot 0 is the last bit of the block.
    fn pivot(self, part: usize) -> u32 {
        self.lowest + part as u32 * FRACTION_BITS
    }
}

/// The pivot with this biased exponent.
pub(super) fn pivot(exponent: u32) -> f64 {
    f64::from_bits(u64::from(exponent) << FRACTION_BITS | IMPLICIT_BIT >> 1)
}

/// Takes the multiples of the last bit of `pivot` out of `rest`, and returns them with the pivot added.
#[inline(always)]
pub(super) fn extract<V: Copy + Add<Output = V> + Sub<Output = V>>(rest: &mut V, pivot: V) -> V {
    let rounded = *rest + pivot;
    *rest = *rest - (rounded - pivot);
    rounded
}

/// Adds a block whose `exponents` fit `PARTS`.
#[inline(always)]
pub(super) fn add_split<S: Simd, const PARTS: usize>(
    simd: S,
    block: &[[f64; STEP]],
    exponents: Exponents,
    total: &mut FixedPoint,
) {
    let pivots: [f64; PARTS] = std::array::from_fn(|part| pivot(exponents.pivot(part)));
    let mut sums = [i64x8::splat(simd, 0); PARTS];
    for line in block {
        prefetch(line.as_ptr().wrapping_add(BLOCK));
        let mut rest = f64x8::from_slice(simd, line);
        for part in (0..PARTS).rev() {
            sums[part] +=
                extract(&mut rest, f64x8::splat(simd, pivots[part])).bitcast::<i64x8<S>>();
        }
    }
    for (part, sums) in sums.iter().enumerate() {
        let all_pivots =
            pivots[part].to_bits().wrapping_mul((block.len() * STEP) as u64).cast_signed();
        let sum = sums.iter().fold(all_pivots.wrapping_neg(), |sum, &lane| sum.wrapping_add(lane));
        total.add(sum.into(), position_of(exponents.pivot(part)));
    }
}
