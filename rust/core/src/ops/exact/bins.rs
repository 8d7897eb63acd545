//! The path for values of any size: one integer for each sign and exponent.
//!
//! This is the large superaccumulator of Neal's "Fast exact summation using small and large
//! superaccumulators", but a bin is emptied when it overflows, so no additions are counted.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i16x32, u64x8};

use super::{fixed::*, split::*};
use crate::simd::*;

const BINS: usize = 1 << (u64::BITS - FRACTION_BITS);

/// Sums of significands, indexed by the top 12 bits of their doubles.
#[derive(Clone)]
pub(super) struct Bins(Box<[u64; BINS]>);

impl Bins {
    pub fn new() -> Self {
        Self(Box::new([0; BINS]))
    }

    /// Adds a block of finite values. What overflows a bin goes to `total`.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, block: &[[f64; STEP]], total: &mut FixedPoint) {
        let bins = &mut *self.0;
        let mut significands = [[0; STEP]; 32];
        for lines in block.chunks(significands.len()) {
            for (line, significands) in lines.iter().zip(&mut significands) {
                significands_of(simd, line).store_slice(significands);
            }
            for (line, significands) in lines.iter().zip(&significands) {
                prefetch(line.as_ptr().wrapping_add(BLOCK));
                for (value, significand) in line.iter().zip(significands) {
                    let index = (value.to_bits() >> FRACTION_BITS) as usize;
                    let overflowed;
                    (bins[index], overflowed) = bins[index].overflowing_add(*significand);
                    if overflowed {
                        spill(index, total);
                    }
                }
            }
        }
    }

    pub fn add_to(&self, total: &mut FixedPoint) {
        let (positive, negative) = self.0.split_at(BINS / 2);
        for (exponent, (&positive, &negative)) in (0..).zip(positive.iter().zip(negative)) {
            if positive != negative {
                total.add(i128::from(positive) - i128::from(negative), position_of(exponent));
            }
        }
    }
}

#[inline(always)]
fn significands_of<S: Simd>(simd: S, line: &[f64; STEP]) -> u64x8<S> {
    let bits = f64x8::from_slice(simd, line).bitcast::<u64x8<S>>();
    let if_subnormal = (bits & (u64::MAX >> 1)).bitcast::<i16x32<S>>();
    let if_normal = ((bits & FRACTION_MASK) | IMPLICIT_BIT).bitcast::<i16x32<S>>();
    // The two differ in their top 16 bits alone, and the one that applies is the lesser.
    if_subnormal.min(if_normal).bitcast()
}

#[cold]
fn spill(index: usize, total: &mut FixedPoint) {
    let sign = if index < BINS / 2 { 1 } else { -1 };
    total.add(sign << u64::BITS, position_of(index as u32 & NON_FINITE));
}
