//! An exponential and a logarithm made of plain IEEE operations, which any device can repeat.
//!
//! Every constant and every parenthesis here is part of the results' bits.

use fearless_simd::prelude::*;

use super::{Isa, Pack, Real, Target, prefetch_later, vectorized};

/// Exponentials are kept `2^BIAS` times too large, so that none is subnormal, which is slow and
/// would round twice.
const BIAS: u32 = 64;

/// The constants of [`biased_exp`] for one type.
struct Constants {
    /// Adding it rounds to a whole number, whose low bits are then the exponent field of the result.
    magic: f64,
    /// The logarithm of 2 in two parts. The first is so short that its multiples are exact.
    ln_2: [f64; 2],
    /// The exponential of anything less rounds to zero.
    cutoff: f64,
    /// The coefficients of `r²` and up.
    series: &'static [f64],
}

/// The series is a minimax fit, with a relative error below `2^-28`.
const FLOAT: Constants = Constants {
    magic: ((3 << 22) + 127 + BIAS) as f64,
    ln_2: [0.693_145_752, 1.428_606_77e-6],
    cutoff: -104.0,
    series: &[0.499_999_94, 0.166_665_211, 0.041_668_269_8, 0.008_368_676_53, 0.001_382_041_14],
};

/// The series is Taylor's.
const DOUBLE: Constants = Constants {
    magic: ((3 << 51) + 1023 + BIAS as u64) as f64,
    ln_2: [f64::from_bits(0x3fe6_2e42_fee0_0000), f64::from_bits(0x3dea_39ef_3579_3c76)],
    cutoff: -746.0,
    series: &{
        let (mut series, mut factorial, mut index) = ([0.0; 12], 1.0, 0);
        while index < series.len() {
            factorial *= (index + 2) as f64;
            series[index] = 1.0 / factorial;
            index += 1;
        }
        series
    },
};

/// The length of the `values` of [`exponentiate`] is a multiple of this.
pub(crate) const EXP_STEP: usize = 32;

/// Replaces each `t`, which is at most 0 or NaN, by `2^64 · exp(t)`. That takes long enough to fetch
/// as many elements meanwhile from each address that is `wanted`.
pub(crate) fn exponentiate<T: Real>(target: Target, values: &mut [T], wanted: [*const T; 2]) {
    debug_assert!(values.len().is_multiple_of(EXP_STEP));
    vectorized!(target, isa => {
        // Floats fill both vectors here, since one chain of operations would leave most units idle.
        let (simd, half) = (isa.simd(), super::WIDEST / size_of::<T>());
        for (index, pair) in values.chunks_exact_mut(2 * half).enumerate() {
            for start in wanted {
                prefetch_later(start.wrapping_add(index * 2 * half), 2 * half);
            }
            let (first, second) = pair.split_at_mut(half);
            let t = Pack::<_, T>(SimdBase::from_slice(simd, first), SimdBase::from_slice(simd, second));
            let exponentials = biased_exp(simd, t);
            exponentials.0.store_slice(first);
            exponentials.1.store_slice(second);
        }
    });
}

#[inline(always)]
fn biased_exp<S: Simd, T: Real>(simd: S, t: Pack<S, T>) -> Pack<S, T> {
    let Constants { magic, ln_2, cutoff, series } = if T::IS_DOUBLE { DOUBLE } else { FLOAT };
    macro_rules! constant {
        ($value:expr) => {
            Pack::<S, T>::splat(simd, $value)
        };
    }
    let rounded = t * constant!(std::f64::consts::LOG2_E) + constant!(magic);
    let k = rounded - constant!(magic);
    let r = (t - k * constant!(ln_2[0])) - k * constant!(ln_2[1]);
    // Horner's rule on pairs of terms is half as deep as on single ones.
    let square = r * r;
    macro_rules! pair {
        ($index:expr) => {
            (constant!(series[$index]) + constant!(series[$index + 1]) * r)
        };
    }
    let last = if T::IS_DOUBLE {
        pair!(4) + square * (pair!(6) + square * (pair!(8) + square * pair!(10)))
    } else {
        constant!(series[4])
    };
    let rest = pair!(0) + square * (pair!(2) + square * last);
    let exp_r = constant!(1.0) + (r + square * rest);
    let power = Pack(to_exponent::<S, T>(rounded.0), to_exponent::<S, T>(rounded.1));
    t.where_below(constant!(cutoff), constant!(0.0), exp_r * power)
}

/// Moves the lowest bits of each lane into its exponent field.
#[inline(always)]
fn to_exponent<S: Simd, T: Real>(vector: T::Vector<S>) -> T::Vector<S> {
    let fraction_bits: u32 = if T::IS_DOUBLE { 52 } else { 23 };
    SimdFloat::from_bits(SimdFloat::to_bits(vector) << fraction_bits)
}

/// `log(sum / 2^64)`, where `sum` is at least `2^64`, or NaN. It has no branch, so loops over it
/// become vector loops.
#[inline(always)]
pub(crate) fn unbiased_log(sum: f64) -> f64 {
    let exponent = sum.to_bits().wrapping_sub(std::f64::consts::FRAC_1_SQRT_2.to_bits()) >> 52;
    let k = f64::from(exponent as i32 - BIAS as i32);
    let f = f64::from_bits(sum.to_bits().wrapping_sub(exponent << 52)) - 1.0;
    // log(1 + f) = 2 atanh(v), and 2v = f - vf.
    let v = f / (2.0 + f);
    let w = v * v;
    let high =
        2.0 / 13.0 + w * (2.0 / 15.0 + w * (2.0 / 17.0 + w * (2.0 / 19.0 + w * (2.0 / 21.0))));
    let middle = 2.0 / 7.0 + w * (2.0 / 9.0 + w * (2.0 / 11.0 + w * high));
    let series = 2.0 / 3.0 + w * (2.0 / 5.0 + w * middle);
    let log = k * DOUBLE.ln_2[0] + (f - (v * (f - w * series) - k * DOUBLE.ln_2[1]));
    if sum.is_nan() { sum } else { log }
}
