//! Reducing one sequence of values, from a slice, from any layout, and on many threads.

use crate::call::Scratch;
use crate::exec::{Crew, pieces};
use crate::kernel::{BLOCK_LEVEL, Kernel, Rows, TILE, widening_sum};
use crate::tally::Tally;
use crate::view::{Source, Span};
use crate::{Element, Engine, Op};

/// The most blocks whose totals are kept at a time.
pub(crate) const ROUND_BLOCKS: usize = 2048;

/// The blocks that are read together from memory, so that each lane can get a long stream.
const STREAMED_BLOCKS: usize = 16;

impl<T: Element> Kernel<T> {
    /// The tile-order result of `values`.
    #[inline]
    pub fn fold(self, values: &[T]) -> T {
        match values {
            [only] => *only,
            _ if values.len() <= 16 => self.fold_short(values),
            _ => self.fold_long(values),
        }
    }

    #[inline]
    fn fold_short(self, values: &[T]) -> T {
        if values.len() <= self.tile() {
            self.serial(self.identity(), values)
        } else {
            self.fold_long(values)
        }
    }

    fn fold_long(self, values: &[T]) -> T {
        if !self.is_ordered() {
            return self.fold_unordered(self.identity(), values);
        }
        let mut tally = Tally::new(self);
        tally.extend(values);
        tally.result()
    }

    /// Stores the tile-order result of each row, of any length above one.
    pub(super) fn fold_long_rows(
        self,
        rows: Rows<'_, T>,
        scratch: &mut Scratch<T>,
        results: &mut [T],
    ) {
        let (tile, count) = (self.tile(), results.len());
        let tiles = rows.len.div_ceil(tile);
        if tiles == 1 || !self.is_ordered() {
            self.fold_rows(rows, 8192 / size_of::<T>(), results);
        } else if tiles <= tile {
            let whole = rows.len / tile;
            let totals = scratch.take(count * whole);
            self.total_tiles_of_rows(rows, totals);
            self.fold_rows(Rows::dense(totals, whole), 0, results);
            if whole < tiles {
                let values = &rows.values[whole * tile..];
                let (ends, totals) =
                    (Rows { values, len: rows.len % tile, ..rows }, &mut totals[..count]);
                self.fold_rows(ends, 0, totals);
                self.combine(results, totals);
            }
        } else {
            for (index, result) in results.iter_mut().enumerate() {
                *result = self.fold(rows.row(index));
            }
        }
    }

    /// As [`fold_long_rows`](Self::fold_long_rows), for products in rows of one tile to a block.
    pub(super) fn fold_product_rows(
        self,
        [a, b]: [Rows<'_, T>; 2],
        scratch: &mut Scratch<T>,
        results: &mut [T],
    ) {
        let (whole, rest) = (a.len / TILE, a.len % TILE);
        let totals = scratch.take(results.len() * whole.max(rest + 1));
        self.total_product_tiles([a, b], &mut totals[..results.len() * whole]);
        self.fold_rows(Rows::dense(totals, whole), 0, results);
        if rest > 0 {
            let (totals, ends) = totals.split_at_mut(results.len());
            for (row, ends) in ends.chunks_exact_mut(rest).take(results.len()).enumerate() {
                multiply(&a.row(row)[whole * TILE..], &b.row(row)[whole * TILE..], ends);
            }
            self.fold_rows(Rows::dense(ends, rest), 0, totals);
            self.combine(results, totals);
        }
    }

    /// The tile-order result of `span`, on this thread.
    pub fn fold_span(self, source: &Source<'_, T>, span: Span<'_>, stage: &mut Scratch<T>) -> T {
        if let Some(values) = source.borrow(span) {
            return self.fold(values);
        }
        let mut tally = Tally::new(self);
        tally.extend_from(source, span, stage);
        tally.result()
    }

    /// The result of each block of `span`, which has [`ROUND_BLOCKS`] at most. The last may be short.
    pub fn fold_blocks<'s>(
        self,
        crew: &Crew<'_>,
        source: &Source<'_, T>,
        span: Span<'_>,
        totals: &'s mut Scratch<T>,
    ) -> &'s [T] {
        let block = self.span(BLOCK_LEVEL);
        let totals = totals.take(span.len().div_ceil(block));
        crew.split_mut(totals, |first, totals| {
            let mut stage = Scratch::default();
            let part = span.slice(first * block..span.len().min((first + totals.len()) * block));
            let mut done = 0;
            if self.is_streaming
                && let Some(values) = source.borrow(part)
            {
                done = values.len() / block;
                for batch in pieces(0..done, STREAMED_BLOCKS) {
                    let rows = Rows::dense(values, block).skip(batch.start);
                    self.fold_long_rows(rows, &mut stage, &mut totals[batch]);
                }
            }
            for (values, total) in pieces(0..part.len(), block).zip(totals).skip(done) {
                *total = self.fold_span(source, part.slice(values), &mut stage);
            }
        });
        totals
    }

    /// Calls `visit` with the index of a first element, and the results of the blocks from there on,
    /// until all of `span` is done.
    pub fn for_each_round(
        self,
        engine: &Engine,
        source: &Source<'_, T>,
        span: Span<'_>,
        mut visit: impl FnMut(usize, &[T]),
    ) {
        let mut totals = Scratch::default();
        for round in pieces(0..span.len(), ROUND_BLOCKS * self.span(BLOCK_LEVEL)) {
            let (start, round) = (round.start, span.slice(round));
            visit(
                start,
                self.fold_blocks(&engine.crew(source.cost(round)), source, round, &mut totals),
            );
        }
    }
}

impl<T: Element> Tally<T> {
    /// Feeds `values` to a single sequence.
    pub fn extend(&mut self, values: &[T]) {
        let (kernel, tile) = (self.kernel, self.kernel.tile());
        if let (0, [first, ..]) = (self.count(), values) {
            self.first = *first;
        }
        if !kernel.is_ordered() {
            self.open()[0] = kernel.fold_unordered(self.open()[0], values);
            return self.advance(0, values.len());
        }
        let (head, mut rest) = values.split_at(values.len().min(self.room(0) % tile));
        self.feed(0, head);
        let mut totals = [T::ZERO; TILE];
        while rest.len() >= tile {
            let tiles = self.room(1).min(rest.len() >> tile.trailing_zeros());
            self.open()[1] = kernel.fold_tiles(self.open()[1], rest, &mut totals[..tiles]);
            self.advance(1, tiles);
            rest = &rest[tiles * tile..];
        }
        self.feed(0, rest);
    }

    /// Feeds `span` to a single sequence, on this thread.
    pub fn extend_from(&mut self, source: &Source<'_, T>, span: Span<'_>, stage: &mut Scratch<T>) {
        if self.kernel.op == Op::Sum
            && span.len() > 1
            && let Some(sum) = widening_sum(self.kernel.target, source, span)
        {
            self.open()[0] = self.open()[0].plus(sum);
            return self.advance(0, span.len());
        }
        if let Some([a, b]) =
            self.kernel.factors(source, span.into()).filter(|[a, b]| a.len == b.len)
        {
            return self.extend_products(a.row(0), b.row(0));
        }
        source.for_each(span, stage, |_, values| self.extend(values));
    }

    /// Feeds the products of `a` and `b` to a single sequence, whose kernel [fuses](Kernel::fuses).
    pub fn extend_products(&mut self, a: &[T], b: &[T]) {
        let (mut done, mut buffer) = (0, [T::ZERO; TILE]);
        while done < a.len() {
            let (a, b) = (&a[done..], &b[done..]);
            let tiles = self.room(1).min(a.len() / TILE);
            if self.room(0) == TILE && tiles > 0 {
                let factors = [a, b].map(|values| Rows::dense(values, tiles * TILE));
                self.kernel.total_product_tiles(factors, &mut buffer[..tiles]);
                self.feed(1, &buffer[..tiles]);
                done += tiles * TILE;
            } else {
                let products = &mut buffer[..a.len().min(self.room(0))];
                multiply(a, b, products);
                self.extend(products);
                done += products.len();
            }
        }
    }

    /// Feeds `span` to a single sequence, on as many threads as pay.
    pub fn extend_in_parallel(&mut self, engine: &Engine, source: &Source<'_, T>, span: Span<'_>) {
        let mut stage = Scratch::default();
        self.kernel = self.kernel.for_len(engine, span.len());
        if !self.kernel.is_streaming && !engine.is_worth_cutting(source.cost(span)) {
            return self.extend_from(source, span, &mut stage);
        }
        let [head, blocks, tail] = self.split_at_blocks(span);
        self.extend_from(source, head, &mut stage);
        self.kernel
            .for_each_round(engine, source, blocks, |_, totals| self.feed(BLOCK_LEVEL, totals));
        self.extend_from(source, tail, &mut stage);
    }

    /// Splits what comes next into the rest of the open block, whole blocks, and what is left.
    pub fn split_at_blocks<'s>(&self, span: Span<'s>) -> [Span<'s>; 3] {
        let block = self.kernel.span(BLOCK_LEVEL);
        let head = span.len().min(self.count().next_multiple_of(block) - self.count());
        let tail = span.len() - (span.len() - head) % block;
        [0..head, head..tail, tail..span.len()].map(|range| span.slice(range))
    }
}

fn multiply<T: Element>(a: &[T], b: &[T], products: &mut [T]) {
    for ((product, &a), &b) in products.iter_mut().zip(a).zip(b) {
        *product = a.times(b);
    }
}
