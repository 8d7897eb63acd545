//! Sums of squares that neither cancel nor leave the range of doubles.
//!
//! One pass sums `x` and `x²`. A group whose sums are extreme is summed again with its values scaled
//! by a power of two, and one whose mean drowns its spread is summed again around that mean. The whole
//! batch repeats the pass, which changes nothing for its other groups.

use super::passes::{Passes, Samples};
use crate::{base::*, loops::stats::sums::Fold, simd::*};

/// When a group of some type takes another pass.
#[derive(Clone, Copy)]
struct Limits {
    /// The sums of squares between which nothing on the way to a result over- or underflows.
    low: f64,
    high: f64,
    /// Scaling by it, or by its inverse, brings any other group far enough in.
    step: f64,
    /// The share of the sum of squares that the mean may make up.
    share: f64,
}

const fn two_to(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// Floats are summed as doubles, and so have bits to lose.
const FLOAT: Limits =
    Limits { low: two_to(-100), high: two_to(100), step: two_to(70), share: 1.0 - two_to(-16) };

const DOUBLE: Limits =
    Limits { low: two_to(-700), high: two_to(900), step: two_to(600), share: 0.25 };

impl Limits {
    /// Writes each group's scale, and returns whether any is not 1.
    fn choose_scales(&self, target: Target, squares: &[f64], epsilon: f64, to: &mut [f64]) -> bool {
        let Self { low, high, step, .. } = *self;
        vectorized!(target, _isa => {
            let mut extremes = 0_u64;
            for (scale, &squares) in to.iter_mut().zip(squares) {
                let (is_large, is_small) = (squares > high, squares + epsilon < low);
                *scale = if is_large { inverse(step) } else if is_small { step } else { 1.0 };
                extremes |= u64::from(is_large | is_small);
            }
            extremes != 0
        })
    }

    /// Takes the squares, sums and counts, and returns whether any group is off its centre.
    fn find_offsets(&self, target: Target, totals: [&[f64]; 3], offsets: &mut [f64]) -> bool {
        let ([squares, sums, counts], limits) = (totals, *self);
        vectorized!(target, _isa => {
            let mut strays = 0_u64;
            let groups = offsets.iter_mut().zip(squares).zip(sums).zip(counts);
            for (((offset, &squares), &sum), &count) in groups {
                *offset = sum / count;
                strays |= u64::from(limits.is_off_centre(sum, *offset, squares));
            }
            strays != 0
        })
    }

    fn is_off_centre(&self, sum: f64, offset: f64, squares: f64) -> bool {
        (sum != 0.0) & (squares < f64::INFINITY) & (sum * offset >= self.share * squares)
    }
}

/// For each group, what is known of its values times `scale`.
pub(super) struct Moments<'s> {
    pub count: &'s mut [f64],
    /// A power of two.
    pub scale: &'s mut [f64],
    /// A value of the output's type, not scaled, that is near the mean or else zero.
    pub centre: &'s mut [f64],
    /// The mean's distance from the scaled centre.
    pub offset: &'s mut [f64],
    /// The sum of squared distances from the mean, or from zero if the moments are not centred.
    pub squares: &'s mut [f64],
}

impl<'s> Moments<'s> {
    /// The moments about the mean, for a variance. Longs that `f64` can't hold are first moved toward it.
    pub fn of_spread<T: Real>(passes: &mut Passes<T>, scratch: &'s mut Scratch<f64>) -> Self {
        if !T::IS_DOUBLE || passes.values.source.own_type() != ElementType::I64 {
            return Self::of(passes, true, 0.0, None, scratch);
        }
        let (len, mut pivots) = (passes.batch.part.count(), Scratch::default());
        let [counts, inexact] = passes.arrays(scratch);
        passes.count(counts);
        let (mut room, pivots) = (Scratch::default(), pivots.take(len));
        let totals = room.take(2 * counts.len());
        passes.fold(Fold::Moments, totals);
        if !totals[..len].iter().any(|&squares| squares >= two_to(106)) {
            return Self::of(passes, true, 0.0, Some(totals), scratch);
        }
        passes.count_inexact(inexact);
        for (group, pivot) in pivots.iter_mut().enumerate() {
            let mean = totals[counts.len() + group] / counts[group];
            *pivot = if inexact[group] > 0.0 { mean as i64 } else { 0 };
        }
        let values = Samples { pivots: Some(pivots), ..passes.values };
        Self::of(&mut Passes::new(passes.batch, values), true, 0.0, None, scratch)
    }

    /// A norm will add `epsilon` to the mean square, and that hides any underflow below it. The totals
    /// of the first pass may be `known`.
    pub fn of<T: Real>(
        passes: &mut Passes<'_, '_, T>,
        is_centred: bool,
        epsilon: f64,
        known: Option<&[f64]>,
        scratch: &'s mut Scratch<f64>,
    ) -> Self {
        let (limits, target) = (if T::IS_DOUBLE { &DOUBLE } else { &FLOAT }, passes.values.target);
        let (len, padded) = (passes.batch.part.count(), passes.batch.part.padded_count());
        let (totals, rest) = scratch.take(6 * padded).split_at_mut(2 * padded);
        let mut rest = rest.chunks_exact_mut(padded);
        let [count, scale, centre, offset] = std::array::from_fn(|_| rest.next().expect("four"));
        passes.count(count);
        scale.fill(1.0);
        centre.fill(0.0);
        offset.fill(0.0);

        let first = match passes.values.pivots {
            Some(_) => Fold::ShiftedMoments { scale, centre },
            None if is_centred => Fold::Moments,
            None => Fold::Squares,
        };
        match known {
            Some(known) => totals.copy_from_slice(known),
            None => passes.fold(first, &mut totals[..first.totals() * padded]),
        }

        if limits.choose_scales(target, &totals[..len], epsilon, scale) {
            passes.fold(Fold::ShiftedMoments { scale, centre }, totals);
        }

        // The first centre is off by the errors of a sum. The second is the number nearest to the mean.
        for moves_left in (0..if is_centred { 3 } else { 0 }).rev() {
            let (squares, sums) = (&totals[..len], &totals[padded..][..len]);
            if !limits.find_offsets(target, [squares, sums, count], offset) || moves_left == 0 {
                break;
            }
            for group in 0..len {
                let mean = (centre[group] * scale[group] + offset[group]) * inverse(scale[group]);
                let nearest = T::nearest(mean.clamp(-T::MAX, T::MAX)).into();
                let is_off = limits.is_off_centre(sums[group], offset[group], squares[group]);
                centre[group] = if is_off { nearest } else { centre[group] };
            }
            passes.fold(Fold::ShiftedMoments { scale, centre }, totals);
        }

        let (squares, sums) = totals.split_at_mut(padded);
        if is_centred {
            for ((squares, sum), offset) in squares.iter_mut().zip(&sums[..len]).zip(&*offset) {
                *squares -= sum * offset;
            }
        }
        Self { count, scale, centre, offset, squares }
    }
}

/// One over a power of two, without a division.
pub(super) fn inverse(power: f64) -> f64 {
    f64::from_bits((2 * 1.0_f64.to_bits()).wrapping_sub(power.to_bits()))
}
