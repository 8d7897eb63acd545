//! Inner loops that reduce down the columns of a matrix. Each lane of a vector follows one column,
//! so the order is kept with no shuffling.

use super::{Kernel, Loops, operator::Operator, specialized, tally::Tally};
use crate::{base::*, simd::*, view::*};

impl<T: Element> Kernel<T> {
    /// Combines each of `values` into the total at its index.
    pub fn combine(self, totals: &mut [T], values: &[T]) {
        match totals {
            [total] => *total = self.apply(*total, values[0]),
            _ => self.fold_columns(Rows::dense(values, totals.len()), 1, totals),
        }
    }

    /// Stores the tile-order result of each column of dense rows, of which there are several.
    pub fn fold_long_columns(self, values: &[T], results: &mut [T]) {
        let (width, mut open) = (results.len(), Scratch::default());
        let mut tally = Tally::of_columns(self, width, values.len() / width, &mut open);
        for tile in values.chunks(self.tile() * width) {
            let rows = tile.len() / width;
            self.fold_columns(Rows::dense(tile, width), rows, &mut tally.open()[..width]);
            tally.advance(0, rows);
        }
        tally.results(results);
    }

    /// Combines the first `count` rows into `totals`, from the top down.
    pub fn fold_columns(self, rows: Rows<'_, T>, count: usize, totals: &mut [T]) {
        assert_eq!(rows.len, totals.len());
        specialized!(self, T, O, isa => O::on(isa).fold_columns(rows, count, totals));
    }
}

impl<I: Isa, T: Element, O: Operator> Loops<I, T, O> {
    #[inline(always)]
    fn fold_columns(self, rows: Rows<'_, T>, count: usize, totals: &mut [T]) {
        let done = match count {
            ..ROWS_AT_ONCE => 0,
            _ if rows.len <= Self::LANES => self.fold_narrow(rows, count, totals),
            _ => self.fold_wide(rows, count, totals),
        };
        for index in done..count {
            for (total, &value) in totals.iter_mut().zip(rows.row(index)) {
                *total = O::apply(*total, value);
            }
        }
    }

    /// Keeps the totals in one register, whose spare lanes take whatever follows each row. Returns how
    /// many rows it took.
    #[inline(always)]
    fn fold_narrow(self, rows: Rows<'_, T>, count: usize, totals: &mut [T]) -> usize {
        let (readable, mut padded) = (rows.readable(count, Self::LANES), [T::ZERO; WIDEST]);
        padded[..totals.len()].copy_from_slice(totals);
        let mut total = self.isa.load(&padded);
        for index in 0..readable {
            total = self.apply(total, rows.vector(self.isa, index * rows.pitch));
        }
        self.isa.store(total, &mut padded);
        totals.copy_from_slice(&padded[..totals.len()]);
        readable
    }

    /// Streams along a few rows at a time. Returns how many rows it took.
    #[inline(always)]
    fn fold_wide(self, rows: Rows<'_, T>, count: usize, totals: &mut [T]) -> usize {
        let (isa, lanes) = (self.isa, Self::LANES);
        // The last vector ends with the row, and so may overlap the one before it. It stays in a
        // register, and is stored only at the end.
        let last = rows.len - lanes;
        let mut last_total = isa.load(&totals[last..]);
        let (body, taken) = (last.next_multiple_of(lanes), count - count % ROWS_AT_ONCE);
        for first in (0..taken).step_by(ROWS_AT_ONCE) {
            let (a, b) = (rows.row(first), rows.row(first + 1));
            let (c, d) = (rows.row(first + 2), rows.row(first + 3));
            let pairs = (a.chunks_exact(lanes).zip(b.chunks_exact(lanes)))
                .zip(c.chunks_exact(lanes).zip(d.chunks_exact(lanes)));
            for (totals, ((a, b), (c, d))) in totals[..body].chunks_exact_mut(lanes).zip(pairs) {
                let mut total = isa.load(totals);
                for values in [a, b, c, d] {
                    total = self.apply(total, isa.load(values));
                }
                isa.store(total, totals);
            }
            for row in [a, b, c, d] {
                last_total = self.apply(last_total, isa.load(&row[last..]));
            }
        }
        isa.store(last_total, &mut totals[last..]);
        taken
    }
}
