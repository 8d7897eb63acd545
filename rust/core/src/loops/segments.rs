//! The inner loops that reduce many short segments of dense rows.

use fearless_simd::prelude::*;

use super::Kernel;
use super::operator::{Operator, with_unscaled};
use crate::base::Element;
use crate::base::tuning::ROW_VECTORS;
use crate::simd::{Isa, Square, lanes, side, vectorized};

impl<T: Element> Kernel<T> {
    /// Stores a row of `width` totals for each segment of at most a tile of rows, and returns whether
    /// it skipped any longer one. `values` has the rows from the first of `bounds` to the last.
    pub fn fold_segments(
        self,
        values: &[T],
        width: usize,
        bounds: &[i64],
        totals: &mut [T],
    ) -> bool {
        let tile = self.tile();
        if width == 1 {
            return with_unscaled!(self.op, T, O => {
                vectorized!(narrow self.target, isa => fold_values::<_, T, O>(isa, values, bounds, tile, totals))
            });
        }
        let mut has_long = false;
        with_unscaled!(self.op, T, O => vectorized!(narrow self.target, isa => {
            for (index, pair) in bounds.windows(2).enumerate() {
                let (first, len) = ((pair[0] - bounds[0]) as usize, (pair[1] - pair[0]) as usize);
                has_long |= len > tile;
                if len <= tile {
                    fold_segment::<_, T, O>(isa, &values[first * width..], width, len, &mut totals[index * width..]);
                }
            }
        }));
        has_long
    }
}

/// For rows of one value. Each lane follows a segment, and takes the identity past its end: a loop
/// for each segment would end on a mispredicted branch.
#[inline(always)]
fn fold_values<I: Isa, T: Element, O: Operator>(
    isa: I,
    values: &[T],
    bounds: &[i64],
    tile: usize,
    totals: &mut [T],
) -> bool {
    let (lanes, side, identity) = (lanes::<I, T>(), side::<I, T>(), O::identity::<T>());
    let segment = |index: usize| {
        ((bounds[index] - bounds[0]) as usize, (bounds[index + 1] - bounds[index]) as usize)
    };
    let (mut has_long, mut done) = (false, 0);
    while const { size_of::<T>() >= 4 } && done + lanes <= totals.len() {
        let (mut starts, mut lens, mut longest, mut reach) = ([0; 8], [T::ZERO; 8], 0, 0);
        for lane in 0..lanes {
            let (first, len) = segment(done + lane);
            has_long |= len > tile;
            let len = if len > tile { 0 } else { len };
            (starts[lane], lens[lane]) = (first, T::from_f64(f64::from(len as u8)));
            (longest, reach) = (longest.max(len), reach.max(first));
        }
        let blocks = longest.div_ceil(side).max(1);
        if reach.saturating_add(blocks * side) > values.len() {
            break;
        }
        let (lens, one, identities) = (isa.load(&lens), isa.splat(T::ONE), isa.splat(identity));
        let (mut total, mut firsts, mut column) = (identities, identities, isa.splat(T::ZERO));
        for block in 0..blocks {
            // SAFETY: every lane has that many blocks before the end of `values`.
            let square = unsafe {
                Square::<I, T>::load(isa, |lane| values.as_ptr().add(starts[lane] + block * side))
            };
            firsts = if block == 0 { square.columns[0] } else { firsts };
            for &next in &square.columns[..side] {
                total = O::lanewise::<I, T>(total, column.simd_lt(lens).select(next, identities));
                column += one;
            }
        }
        // The result of one value is that value, untouched.
        isa.store(lens.simd_eq(one).select(firsts, total), &mut totals[done..]);
        done += lanes;
    }
    for (index, total) in totals.iter_mut().enumerate().skip(done) {
        match segment(index) {
            (first, 1) => *total = values[first],
            (first, len) if len <= tile => *total = O::serial(identity, &values[first..][..len]),
            _ => has_long = true,
        }
    }
    has_long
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
    while column + ROW_VECTORS * lanes <= width {
        fold_strip::<I, T, O, ROW_VECTORS>(
            isa,
            &values[column.min(values.len())..],
            width,
            len,
            &mut totals[column..],
        );
        column += ROW_VECTORS * lanes;
    }
    let last_row = len.saturating_sub(1) * width;
    while column < width
        && column + lanes <= totals.len()
        && last_row + column + lanes <= values.len()
    {
        fold_strip::<I, T, O, 1>(isa, &values[column..], width, len, &mut totals[column..]);
        column += lanes;
    }
    if column < width {
        fold_one_by_one::<T, O>(&values[..len * width], width, &mut totals[column..width]);
    }
}

/// Reduces the last columns of `values`, where a vector would reach past the end.
#[inline(never)]
fn fold_one_by_one<T: Element, O: Operator>(values: &[T], width: usize, totals: &mut [T]) {
    for (column, total) in (width - totals.len()..).zip(totals) {
        // A single value stays untouched, and any more start from the identity.
        let column = values.iter().skip(column).step_by(width).copied();
        *total = column
            .reduce(|total, value| O::apply(O::apply(O::identity(), total), value))
            .unwrap_or(O::identity());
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
