//! Sums of exponentials, taken from each group's greatest value so that none overflows.

use super::passes::Passes;
use crate::base::scratch::Scratch;
use crate::loops::stats::sums::Fold;
use crate::simd::{Real, Target, unbiased_log, vectorized};

/// Returns each group's greatest value, and the sum of the biased exponentials of `x - greatest`.
/// That sum is NaN if the group has a NaN or +∞, or only -∞.
pub(super) fn sum_exponentials<'s, T: Real>(
    passes: &mut Passes<'_, '_, T>,
    out: Option<*const u8>,
    scratch: &'s mut Scratch<f64>,
) -> [&'s mut [f64]; 2] {
    let [greatest, sums] = passes.arrays(scratch);
    passes.fold(Fold::Greatest, greatest);
    passes.sum_exponentials(greatest, out, sums);
    [greatest, sums]
}

/// As [`sum_exponentials`], with the logarithm of the true sum.
pub(super) fn log_exponentials<'s, T: Real>(
    passes: &mut Passes<'_, '_, T>,
    scratch: &'s mut Scratch<f64>,
) -> [&'s mut [f64]; 2] {
    let [greatest, sums] = sum_exponentials(passes, None, scratch);
    take_logs(passes.target(), sums);
    [greatest, sums]
}

fn take_logs(target: Target, sums: &mut [f64]) {
    vectorized!(target, _isa => {
        for sum in sums {
            *sum = unbiased_log(*sum);
        }
    });
}

/// Returns each group's logarithm of the sum of `exp(x)`.
pub(super) fn log_sum_exp<'s, T: Real>(
    passes: &mut Passes<'_, '_, T>,
    scratch: &'s mut Scratch<f64>,
) -> &'s [f64] {
    let [results, logs] = log_exponentials(passes, scratch);
    let (results, mut is_any_infinite) = (&mut results[..passes.batch.part.count()], false);
    for (greatest, &log) in results.iter_mut().zip(&*logs) {
        is_any_infinite |= greatest.is_infinite();
        *greatest = if greatest.is_infinite() | (log == 0.0) { *greatest } else { *greatest + log };
    }
    if is_any_infinite {
        // An infinity makes the sum NaN too, so only another pass tells whether a member is.
        passes.fold(Fold::Squares, logs);
        for (result, &squares) in results.iter_mut().zip(&*logs) {
            *result = if squares.is_nan() { squares } else { *result };
        }
    }
    results
}
