//! Reducing one sequence of values, from a slice or from any layout.

use super::{BLOCK_LEVEL, Kernel, tally::Tally, widening::widening_sum};
use crate::{base::*, exec::TILE, view::*};

/// The running state of one sequence in tile order. Threads can share it in whole blocks.
pub(crate) trait Sequence<T: Element>: Clone + Sync {
    /// What a block comes to.
    type Total: bytemuck::Pod + Sync;

    fn kernel(&self) -> Kernel<T>;

    /// How many values it has had.
    fn count(&self) -> usize;

    /// Takes in `span`.
    fn take(&mut self, source: &Source<'_, T>, span: Span<'_>);

    /// Takes in `values`, and stores its result after, or before, each.
    fn scan(&mut self, is_exclusive: bool, values: &[T], out: &mut [T], scratch: &mut Scratch<T>);

    /// Stores the total of each block of `span`, which has whole ones.
    fn total_blocks(kernel: Kernel<T>, source: &Source<'_, T>, span: Span, to: &mut [Self::Total]);

    /// Takes in whole blocks, where it has had only such.
    fn take_blocks(&mut self, totals: &[Self::Total]);
}

impl<T: Element> Sequence<T> for Tally<T> {
    type Total = T;

    fn kernel(&self) -> Kernel<T> {
        self.kernel
    }

    fn count(&self) -> usize {
        Tally::count(self)
    }

    fn take(&mut self, source: &Source<'_, T>, span: Span<'_>) {
        self.extend_from(source, span, &mut Scratch::default());
    }

    fn scan(&mut self, is_exclusive: bool, values: &[T], out: &mut [T], scratch: &mut Scratch<T>) {
        self.scan_slice(is_exclusive, values, out, scratch);
    }

    fn total_blocks(kernel: Kernel<T>, source: &Source<'_, T>, span: Span<'_>, totals: &mut [T]) {
        let (block, mut stage) = (kernel.span(BLOCK_LEVEL), Scratch::default());
        if let Some(values) = kernel.is_streaming.then(|| source.borrow(span)).flatten() {
            return pieces(0..totals.len(), STREAMED_BLOCKS).for_each(|blocks| {
                let rows = Rows::dense(values, block).skip(blocks.start);
                kernel.fold_long_rows(rows, &mut stage, &mut totals[blocks]);
            });
        }
        kernel.fold_blocks(source, span).zip(totals).for_each(|(found, total)| *total = found);
    }

    fn take_blocks(&mut self, totals: &[T]) {
        self.feed(BLOCK_LEVEL, totals);
    }
}

impl<T: Element> Kernel<T> {
    /// The tile-order result of `values`.
    pub fn fold(self, values: &[T]) -> T {
        match values {
            [only] => *only,
            _ if values.len() <= self.tile().min(16) => self.serial(self.identity(), values),
            _ => self.fold_long(values),
        }
    }

    fn fold_long(self, values: &[T]) -> T {
        if !self.is_ordered() {
            return self.fold_unordered(self.identity(), values);
        }
        let (tiles, zero) = (values.len() >> self.tile().trailing_zeros(), self.identity());
        // A few tiles need two levels, and would notice the setting up of a tally.
        if tiles < MAX_GROUP.min(self.tile()) {
            let whole = self.fold_tiles(zero, values, &mut [zero; MAX_GROUP][..tiles]);
            return self.apply(self.serial(zero, &values[tiles * self.tile()..]), whole);
        }
        let mut tally = Tally::new(self);
        tally.extend(values);
        tally.result()
    }

    /// Stores the tile-order result of each row, of any length above one.
    pub fn fold_long_rows(self, rows: Rows<'_, T>, scratch: &mut Scratch<T>, results: &mut [T]) {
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
                let (ends, totals) = (rows.columns(whole * tile..rows.len), &mut totals[..count]);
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
    pub fn fold_product_rows(self, [a, b]: [Rows<T>; 2], room: &mut Scratch<T>, results: &mut [T]) {
        let (whole, rest) = (a.len / TILE, a.len % TILE);
        let totals = room.take(results.len() * whole.max(rest + 1));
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

    /// The result of each block of `span`.
    pub fn fold_blocks(self, source: &Source<T>, span: Span) -> impl Iterator<Item = T> {
        let (values, mut stage) = (source.borrow(span), Scratch::default());
        pieces(0..span.len(), self.span(BLOCK_LEVEL)).map(move |block| match values {
            Some(values) => self.fold(&values[block]),
            None => self.fold_span(source, span.slice(block), &mut stage),
        })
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
        let factors = self.kernel.factors(source, span.into());
        if let Some([a, b]) = factors.filter(|[a, b]| a.len == b.len) {
            return self.extend_products(a.row(0), b.row(0));
        }
        let done = self.extend_masked(source, span).unwrap_or(0);
        source.for_each(span.slice(done..span.len()), stage, |_, values| self.extend(values));
    }

    /// Feeds whole groups of tiles from the start of `span`, if it is a slice under a mask. Returns how far.
    fn extend_masked(&mut self, source: &Source<'_, T>, span: Span<'_>) -> Option<usize> {
        let presence = source.presence().filter(|_| self.kernel.fuses() && self.room(0) == TILE)?;
        let (rows, are_nans) = source.unmasked(span.into())?;
        let (mut rest, mut flags) = (rows.row(0), Scratch::default());
        loop {
            let (done, tiles) = (span.len() - rest.len(), self.room(1).min(rest.len() / TILE));
            let totals = &mut [T::ZERO; TILE][..tiles - tiles % MAX_GROUP];
            if totals.is_empty() {
                return Some(done);
            }
            let own = span.slice(done..done + totals.len() * TILE);
            let flags = (!are_nans).then(|| presence.read(own, &mut flags));
            self.kernel.total_masked_tiles(rest, flags, totals);
            self.feed(1, totals);
            rest = &rest[own.len()..];
        }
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
}

fn multiply<T: Element>(a: &[T], b: &[T], products: &mut [T]) {
    for ((product, &a), &b) in products.iter_mut().zip(a).zip(b) {
        *product = a.times(b);
    }
}
