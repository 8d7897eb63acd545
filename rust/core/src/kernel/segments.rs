//! The inner loop that reduces many short segments of dense rows.

use crate::Element;
use crate::kernel::{Kernel, specialized};
use crate::op::Operator;
use crate::simd::{Isa, lanes};

/// The vectors of a wide row whose totals stay in registers together.
const CHAINS: usize = 4;

impl<T: Element> Kernel<T> {
    /// The most rows of `width` values that [`fold_segments`](Self::fold_segments) takes as one.
    pub fn longest_segment(self, width: usize) -> usize {
        if width == 1 && !self.is_ordered() { 16 } else { self.tile() }
    }

    /// Stores a row of `width` totals for each segment that is short enough, and skips the
    /// others. `values` has the rows from the first of `bounds` to the last.
    pub fn fold_segments(self, values: &[T], width: usize, bounds: &[i64], totals: &mut [T]) {
        let longest = self.longest_segment(width);
        specialized!(self, O, isa => {
            let segments = bounds.windows(2).map(|pair| ((pair[0] - bounds[0]) as usize, (pair[1] - pair[0]) as usize));
            if width == 1 {
                for ((first, len), total) in segments.zip(totals) {
                    match &values[first..][..len] {
                        [only] => *total = *only,
                        values if len <= longest => *total = O::serial(O::identity(), values),
                        _ => {}
                    }
                }
                return;
            }
            for (index, (first, len)) in segments.enumerate().filter(|(_, (_, len))| *len <= longest) {
                fold_segment::<_, T, O>(isa, &values[first * width..], width, len, &mut totals[index * width..]);
            }
        });
    }
}

/// Reduces the first `len` rows of `values`. Vectors may spill into what follows a narrow row, on
/// both sides: later segments overwrite those totals.
#[inline(always)]
fn fold_segment<I: Isa, T: Element, O: Operator>(
    isa: I,
    values: &[T],
    width: usize,
    len: usize,
    totals: &mut [T],
) {
    let lanes = lanes::<I, T>();
    let mut column = 0;
    while column + CHAINS * lanes <= width {
        fold_strip::<I, T, O, CHAINS>(
            isa,
            &values[column.min(values.len())..],
            width,
            len,
            &mut totals[column..],
        );
        column += CHAINS * lanes;
    }
    let last_row = len.saturating_sub(1) * width;
    while column < width
        && column + lanes <= totals.len()
        && last_row + column + lanes <= values.len()
    {
        fold_strip::<I, T, O, 1>(isa, &values[column..], width, len, &mut totals[column..]);
        column += lanes;
    }
    for (column, total) in totals[..width].iter_mut().enumerate().skip(column) {
        let mut rows = (0..len).map(|row| values[row * width + column]);
        *total =
            if len == 1 { values[column] } else { rows.by_ref().fold(O::identity(), O::apply) };
    }
}

#[inline(always)]
fn fold_strip<I: Isa, T: Element, O: Operator, const VECTORS: usize>(
    isa: I,
    values: &[T],
    pitch: usize,
    len: usize,
    out: &mut [T],
) {
    let lanes = lanes::<I, T>();
    let mut totals = [isa.splat(O::identity::<T>()); VECTORS];
    for row in 0..len {
        let row = &values[row * pitch..][..VECTORS * lanes];
        for (vector, total) in totals.iter_mut().enumerate() {
            let next = isa.load(&row[vector * lanes..]);
            // The result of one value is that value, untouched.
            *total = if len == 1 { next } else { O::lanewise::<I, T>(*total, next) };
        }
    }
    for (vector, &total) in totals.iter().enumerate() {
        isa.store(total, &mut out[vector * lanes..]);
    }
}
