//! The inner loop that scans down the columns of a matrix, with a lane for each column.

use crate::base::Element;
use crate::loops::Kernel;
use crate::loops::operator::{Operator, is_ordered, with_unscaled};
use crate::loops::tally::LEVELS;
use crate::simd::{Isa, WIDEST, lanes, vectorized};

/// Dense rows of `width` values, and as many to write.
struct Matrix<'a, T> {
    width: usize,
    is_exclusive: bool,
    values: &'a [T],
    out: &'a mut [T],
}

impl<T: Element> Kernel<T> {
    /// Scans down the columns of `values`. `open` is a [`Tally`](crate::loops::tally::Tally)'s levels, each
    /// of `width` totals, and the rows must fit into its open tile.
    pub fn scan_columns(
        self,
        open: &mut [T],
        width: usize,
        is_exclusive: bool,
        values: &[T],
        out: &mut [T],
    ) {
        let matrix = Matrix { width, is_exclusive, values, out };
        // Wider vectors would only add code, since memory sets the pace.
        with_unscaled!(self.op, T, O => vectorized!(narrow self.target, isa => scan_columns::<_, T, O>(isa, open, matrix)));
    }
}

#[inline(always)]
fn scan_columns<I: Isa, T: Element, O: Operator>(
    isa: I,
    open: &mut [T],
    mut matrix: Matrix<'_, T>,
) {
    let (lanes, width) = (lanes::<I, T>(), matrix.width);
    let mut done = 0;
    if matrix.values.len() == width {
        // One row has no use for totals in registers.
    } else if width >= lanes {
        // The last strip ends with the row, and may do some columns again from their old totals.
        let (totals, above) = open.split_at_mut(width);
        let last = isa.load(&totals[width - lanes..]);
        for start in (0..width - lanes).step_by(lanes) {
            let (total, _) = matrix.strip::<I, O>(isa, start, isa.load(&totals[start..]), above);
            isa.store(total, &mut totals[start..]);
        }
        let (total, _) = matrix.strip::<I, O>(isa, width - lanes, last, above);
        return isa.store(total, &mut totals[width - lanes..]);
    } else {
        // The spare lanes of a narrow row spill into the next rows, which are then overwritten.
        let mut padded = [T::ZERO; (LEVELS + 1) * WIDEST];
        padded[..open.len()].copy_from_slice(open);
        let above = &padded[width..open.len() + lanes - width];
        let total;
        (total, done) = matrix.strip::<I, O>(isa, 0, isa.load(&padded), above);
        isa.store(total, &mut padded);
        open[..width].copy_from_slice(&padded[..width]);
    }
    matrix.rows::<O>(open, done);
}

impl<T: Element> Matrix<'_, T> {
    /// Scans a whole row at a time, from element `start`.
    #[inline(always)]
    fn rows<O: Operator>(&mut self, open: &mut [T], start: usize) {
        let (totals, above) = open.split_at_mut(self.width);
        for (values, out) in
            self.values[start..].chunks(self.width).zip(self.out[start..].chunks_mut(self.width))
        {
            for ((total, &value), out) in totals.iter_mut().zip(values).zip(&mut *out) {
                let next = O::apply(*total, value);
                *out = if self.is_exclusive { *total } else { next };
                *total = next;
            }
            if const { is_ordered::<T, O>() } {
                for carries in above.chunks(self.width) {
                    for (out, &carry) in out.iter_mut().zip(carries) {
                        *out = O::apply(carry, *out);
                    }
                }
            }
        }
    }

    /// Scans one vector of columns from `start`, down every row that has that many values after it.
    /// Returns their totals, and where the next row starts.
    #[inline(always)]
    fn strip<I: Isa, O: Operator>(
        &mut self,
        isa: I,
        start: usize,
        mut total: I::Vector<T>,
        above: &[T],
    ) -> (I::Vector<T>, usize) {
        let (lanes, mut at) = (lanes::<I, T>(), start);
        let out = &mut self.out[..self.values.len()];
        while let Some(values) = self.values.get(at..at + lanes) {
            let before = total;
            total = O::lanewise::<I, T>(total, isa.load(values));
            let mut results = if self.is_exclusive { before } else { total };
            let mut level = start;
            while const { is_ordered::<T, O>() }
                && let Some(carries) = above.get(level..level + lanes)
            {
                results = O::lanewise::<I, T>(isa.load(carries), results);
                level += self.width;
            }
            isa.store(results, &mut out[at..]);
            at += self.width;
        }
        (total, at)
    }
}
