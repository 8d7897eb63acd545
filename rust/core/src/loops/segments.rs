//! The inner loops that reduce many short segments of dense rows.

use fearless_simd::prelude::*;

use super::{Kernel, Loops, operator::*};
use crate::{base::*, simd::*};

impl<T: Element> Kernel<T> {
    /// Stores a row of `width` totals for each segment of at most a tile of rows, and returns whether
    /// it skipped any longer one. `values` has the rows from the first of `bounds` to the last.
    pub fn fold_segments(self, values: &[T], width: usize, bounds: &[i64], out: &mut [T]) -> bool {
        let tile = self.tile();
        if width == 1 {
            return with_unscaled!(self.op, T, O => vectorized!(narrow self.target, isa => {
                O::on(isa).fold_values(values, bounds, tile, out)
            }));
        }
        with_unscaled!(self.op, T, O => vectorized!(wide if width * size_of::<T>() >= WIDEST, self.target, isa => {
            let (values, width, origin, tile, mut has_long) = (values, width, bounds[0], tile, false);
            for (index, pair) in bounds.windows(2).enumerate() {
                let (first, len) = ((pair[0] - origin) as usize, (pair[1] - pair[0]) as usize);
                has_long |= len > tile;
                if len <= tile {
                    let (values, totals) = (&values[first * width..], &mut out[index * width..]);
                    O::on(isa).fold_segment(values, width, len, totals);
                }
            }
            has_long
        }))
    }
}

impl<I: Isa, T: Element, O: Operator> Loops<I, T, O> {
    /// For rows of one value. Each lane follows a segment, and takes the identity past its end: a loop
    /// for each segment would end on a mispredicted branch.
    #[inline(always)]
    fn fold_values(self, values: &[T], bounds: &[i64], tile: usize, totals: &mut [T]) -> bool {
        let (isa, lanes, side, identity) = (self.isa, Self::LANES, Self::SIDE, O::identity());
        let distance = |from: usize, to: usize| (bounds[to] - bounds[from]) as usize;
        let segment = |index: usize| (distance(0, index), distance(index, index + 1));
        // Lengths are counted in the last bits of one, which spares converting them to floats.
        let counted = |len: usize| T::from_raw(T::ONE.to_raw() + len as u64);
        let (mut has_long, mut done, unit) = (false, 0, isa.splat(counted(1).minus(T::ONE)));
        while const { size_of::<T>() >= 4 } && done + lanes <= totals.len() {
            let (mut starts, mut lens, mut longest, mut reach) = ([0; 8], [T::ZERO; 8], 0, 0);
            for (lane, ends) in bounds[done..][..lanes + 1].windows(2).enumerate() {
                let (first, len) = ((ends[0] - bounds[0]) as usize, (ends[1] - ends[0]) as usize);
                has_long |= len > tile;
                let len = if len > tile { 0 } else { len };
                (starts[lane], lens[lane]) = (first, counted(len));
                (longest, reach) = (longest.max(len), reach.max(first));
            }
            let blocks = longest.div_ceil(side).max(1);
            if reach.saturating_add(blocks * side) > values.len() {
                break;
            }
            let (lens, one, identities) = (isa.load(&lens), isa.splat(T::ONE), self.identities());
            let (mut total, mut firsts, mut column) = (identities, identities, one);
            for block in 0..blocks {
                let row = |lane: usize| values.as_ptr().wrapping_add(starts[lane] + block * side);
                // SAFETY: every lane has that many blocks before the end of `values`.
                let square = unsafe { Square::<I, T>::load(isa, row) };
                firsts = if block == 0 { square.columns[0] } else { firsts };
                for &next in &square.columns[..side] {
                    total = self.apply(total, column.simd_lt(lens).select(next, identities));
                    column += unit;
                }
            }
            // The result of one value is that value, untouched.
            isa.store(lens.simd_eq(one + unit).select(firsts, total), &mut totals[done..]);
            done += lanes;
        }
        for (index, out) in totals.iter_mut().enumerate().skip(done) {
            match segment(index) {
                (first, 1) => *out = values[first],
                (first, len) if len <= tile => *out = O::serial(identity, &values[first..][..len]),
                _ => has_long = true,
            }
        }
        has_long
    }

    /// Reduces the first `len` rows of `values`. Vectors may spill into what follows a narrow row, on
    /// both sides: later segments overwrite those totals.
    #[inline(always)]
    fn fold_segment(self, values: &[T], width: usize, len: usize, totals: &mut [T]) {
        let (lanes, mut column) = (Self::LANES, 0);
        while column + ROW_VECTORS * lanes <= width {
            let values = &values[column.min(values.len())..];
            self.fold_strip::<ROW_VECTORS>(values, width, len, &mut totals[column..]);
            column += ROW_VECTORS * lanes;
        }
        let last_row = len.saturating_sub(1) * width;
        while column < width
            && column + lanes <= totals.len()
            && last_row + column + lanes <= values.len()
        {
            self.fold_strip::<1>(&values[column..], width, len, &mut totals[column..]);
            column += lanes;
        }
        if column < width {
            fold_one_by_one::<T, O>(&values[..len * width], width, &mut totals[column..width]);
        }
    }

    /// Reduces the columns of `N` vectors.
    #[inline(always)]
    fn fold_strip<const N: usize>(self, values: &[T], pitch: usize, len: usize, out: &mut [T]) {
        if len == 1 {
            // The result of one value is that value, untouched.
            return out[..N * Self::LANES].copy_from_slice(&values[..N * Self::LANES]);
        }
        let mut totals = [self.identities(); N];
        for row in 0..len {
            let row = &values[row * pitch..][..N * Self::LANES];
            for (vector, total) in totals.iter_mut().enumerate() {
                *total = self.apply(*total, self.isa.load(&row[vector * Self::LANES..]));
            }
        }
        for (vector, &total) in totals.iter().enumerate() {
            self.isa.store(total, &mut out[vector * Self::LANES..]);
        }
    }
}

/// Reduces the last columns of `values`, where a vector would reach past the end.
#[inline(never)]
fn fold_one_by_one<T: Element, O: Operator>(values: &[T], width: usize, totals: &mut [T]) {
    // A single value stays untouched, and any more start from the identity.
    let step = |total, value| O::apply(O::apply(O::identity(), total), value);
    for (column, total) in (width - totals.len()..).zip(totals) {
        let column = values.iter().skip(column).step_by(width).copied();
        *total = column.reduce(step).unwrap_or(O::identity());
    }
}
