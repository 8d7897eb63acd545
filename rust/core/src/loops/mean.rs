//! Turning sums into means.

use crate::{base::*, view::*};

/// Divides in double precision, and rounds to `T`.
pub(crate) fn mean_of<T: Element>(sum: T, count: i64) -> T {
    T::from_f64(sum.to_f64() / count as f64)
}

/// The mean, from the sum of the values times [`SHRINKING`]. It is finite if that is.
pub(crate) fn mean_of_shrunk<T: Element>(sum: T, count: i64) -> T {
    let mean = T::from_f64(sum.to_f64() / count as f64 / SHRINKING);
    if sum.is_finite() && !mean.is_finite() && count > 0 {
        T::from_raw(mean.to_raw() - 1)
    } else {
        mean
    }
}
