//! The exponentials of the statistics, in whole vectors.

use fearless_simd::prelude::*;

use super::{Isa, Target, Variable, formulas::*, pack::*, prefetch_later, vectorized};

/// The length of the `values` of [`exponentiate`] is a multiple of this.
pub(crate) const EXP_STEP: usize = 32;

/// Replaces each `t`, which is at most 0 or NaN, by `2^64 · exp(t)`. That takes long enough to fetch
/// as many elements meanwhile from each address that is `wanted`.
pub(crate) fn exponentiate<T: Real>(target: Target, values: &mut [T], wanted: [*const T; 2]) {
    debug_assert!(values.len().is_multiple_of(EXP_STEP));
    vectorized!(target, isa => {
        // This aligns the frame, so that no spilled vector straddles two cache lines or pages.
        std::hint::black_box(&mut Pack::<_, T>::splat(isa.simd(), 0.0));
        // Floats fill both vectors here, since one chain of operations would leave most units idle.
        let (simd, half) = (isa.simd(), super::WIDEST / size_of::<T>());
        for (index, pair) in values.chunks_exact_mut(2 * half).enumerate() {
            for start in wanted {
                prefetch_later(start.wrapping_add(index * 2 * half), 2 * half);
            }
            let (first, second) = pair.split_at_mut(half);
            let t = (SimdBase::from_slice(simd, first), SimdBase::from_slice(simd, second));
            let exponentials = biased_exp(Pack::<_, T>(t.0, t.1));
            exponentials.0.store_slice(first);
            exponentials.1.store_slice(second);
        }
    });
}

/// The functions `biased_exp` of a `T` and `unbiased_log` of a double, in OpenCL C.
pub fn softmax_text(is_double: bool) -> String {
    let (single, double) = (Variable::<false>::text, Variable::<true>::text);
    let [exp, power] = if is_double { double(biased_exp) } else { single(biased_exp) };
    let [log, logarithm] = double(unbiased_log);
    format!("INLINE T biased_exp(T a) {{\n{exp}return {power};\n}}\n")
        + &format!("INLINE double unbiased_log(double a) {{\n{log}return {logarithm};\n}}\n")
}
