//! The inner loop that scans down the columns of a matrix, with a lane for each column.

use crate::{base::*, loops::operator::*, loops::tally::*, simd::*};

/// Dense rows of `width` values, and as many to write.
pub(super) struct Matrix<'a, T> {
    pub width: usize,
    pub is_exclusive: bool,
    pub values: &'a [T],
    pub out: &'a mut [T],
}

impl<T: Element> Tally<T, &mut [T]> {
    /// Feeds dense rows to its sequences, and stores their results after, or before, each. It keeps their
    /// `first` row there.
    pub fn scan_down(&mut self, is_exclusive: bool, first: &mut [T], values: &[T], out: &mut [T]) {
        let (kernel, width, place) = (self.kernel, first.len(), usize::from(is_exclusive));
        let (mut rest, mut results) = (values, out);
        while !rest.is_empty() {
            let rows = self.count()..self.count() + self.room(0).min(rest.len() / width);
            let values = rest.split_off(..rows.len() * width).expect("they are whole rows");
            let out = results.split_off_mut(..values.len()).expect("there are as many");
            if rows.start == 0 {
                first.copy_from_slice(&values[..width]);
            }
            let (matrix, open) = (Matrix { width, is_exclusive, values, out }, self.open());
            // Wider vectors would only add code, since memory sets the pace.
            with_unscaled!(kernel.op, T, O => {
                vectorized!(narrow kernel.target, isa => matrix.scan::<_, O>(isa, open))
            });
            // The result of one value is that value, untouched.
            if rows.contains(&place) {
                out[(place - rows.start) * width..][..width].copy_from_slice(first);
            }
            self.advance(0, rows.len());
        }
    }
}

impl<T: Element> Matrix<'_, T> {
    /// `open` is a [`Tally`]'s levels, each of `width` totals, and the rows must fit into its open tile.
    #[inline(always)]
    fn scan<I: Isa, O: Operator>(mut self, isa: I, open: &mut [T]) {
        let (lanes, width, mut done) = (lanes::<I, T>(), self.width, 0);
        if self.values.len() == width {
            // One row has no use for totals in registers.
        } else if width >= lanes {
            // The last strip ends with the row, and may do some columns again from their old totals.
            let (totals, above) = open.split_at_mut(width);
            let last = isa.load(&totals[width - lanes..]);
            for start in (0..width - lanes).step_by(lanes) {
                let (total, _) = self.strip::<I, O>(isa, start, isa.load(&totals[start..]), above);
                isa.store(total, &mut totals[start..]);
            }
            let (total, _) = self.strip::<I, O>(isa, width - lanes, last, above);
            return isa.store(total, &mut totals[width - lanes..]);
        } else {
            // The spare lanes of a narrow row spill into the next rows, which are then overwritten.
            let mut padded = [T::ZERO; (LEVELS + 1) * WIDEST];
            padded[..open.len()].copy_from_slice(open);
            let above = &padded[width..open.len() + lanes - width];
            let total;
            (total, done) = self.strip::<I, O>(isa, 0, isa.load(&padded), above);
            isa.store(total, &mut padded);
            open[..width].copy_from_slice(&padded[..width]);
        }
        self.rows::<O>(open, done);
    }

    /// Scans a whole row at a time, from element `start`.
    #[inline(always)]
    fn rows<O: Operator>(&mut self, open: &mut [T], start: usize) {
        let (totals, above) = open.split_at_mut(self.width);
        let rows = self.values[start..].chunks(self.width);
        for (values, out) in rows.zip(self.out[start..].chunks_mut(self.width)) {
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
