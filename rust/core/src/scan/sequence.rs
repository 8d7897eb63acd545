//! Scanning one sequence of values, from a slice, from any layout, and on many threads.

use std::ops::Range;

use super::ordered::Carries;
use super::{Buffers, Scanner};
use crate::call::{Scratch, lender};
use crate::exec::pieces;
use crate::kernel::{BLOCK_LEVEL, MIN_GROUP, Rows};
use crate::reduce::ROUND_BLOCKS;
use crate::tally::Tally;
use crate::view::Span;
use crate::{Element, Engine};

/// Threads read a stretch twice: for the totals of its blocks, and to scan them. This much for each
/// thread is still cached the second time. The `scan` benchmark at 2^26 shows the effect.
const ROUND_BYTES: usize = 2 << 20;

impl<T: Element> Tally<T> {
    /// Feeds `values` to a single sequence, and stores its result after (or before) each.
    pub fn scan(
        &mut self,
        is_exclusive: bool,
        values: &[T],
        out: &mut [T],
        scratch: &mut Scratch<T>,
    ) {
        let (Some(&first), earlier) = (values.first(), self.count()) else {
            return;
        };
        if earlier == 0 {
            self.first = first;
        }
        if self.kernel.is_ordered() {
            self.scan_tiles(is_exclusive, values, out, scratch);
        } else {
            self.open()[0] = self.kernel.scan_unordered(self.open()[0], is_exclusive, values, out);
            self.advance(0, values.len());
        }
        // The result of one value is that value, untouched.
        if let Some(slot) =
            usize::from(is_exclusive).checked_sub(earlier).and_then(|at| out.get_mut(at))
        {
            *slot = self.first;
        }
    }

    fn scan_tiles(
        &mut self,
        is_exclusive: bool,
        values: &[T],
        out: &mut [T],
        scratch: &mut Scratch<T>,
    ) {
        let (kernel, tile) = (self.kernel, self.kernel.tile());
        let mut done = 0;
        while done < values.len() {
            let (rest, out) = (&values[done..], &mut out[done..]);
            let tiles = (rest.len() >> tile.trailing_zeros()).min(self.room(1));
            if self.room(0) == tile && tiles >= MIN_GROUP {
                let (nearest, above) = self.open()[1..].split_at_mut(1);
                let carries = Carries { nearest, above: [above[0], above[1], above[2]] };
                let (rows, out) = (Rows::dense(rest, tile), &mut out[..tiles * tile]);
                kernel.scan_rows(is_exclusive, rows, carries, out, scratch);
                self.advance(1, tiles);
                done += tiles * tile;
            } else {
                let len = rest.len().min(self.room(0));
                kernel.scan_within_tile(is_exclusive, self.open(), &rest[..len], out);
                self.advance(0, len);
                done += len;
            }
        }
    }
}

impl<T: Element> Scanner<'_, T> {
    /// Continues `tally` over the elements `from` the source `to` the sink, on this thread.
    ///
    /// # Safety
    ///
    /// Nothing else may use the elements of `to`, and they must be distinct.
    pub unsafe fn line(
        &self,
        tally: &mut Tally<T>,
        from: Span<'_>,
        to: Span<'_>,
        buffers: &mut Buffers<T>,
    ) {
        for piece in pieces(0..from.len(), self.source.piece_len(from).min(self.sink.piece_len(to)))
        {
            let values = self.source.read(from.slice(piece.clone()), &mut buffers.input);
            let fill =
                |out: &mut [T]| tally.scan(self.is_exclusive, values, out, &mut buffers.prefixes);
            // SAFETY: the caller has `to` alone, and an input that shares its memory is staged.
            unsafe { self.sink.write(to.slice(piece), &mut buffers.output, fill) };
        }
    }

    /// As [`line`](Self::line), on as many threads as pay.
    ///
    /// # Safety
    ///
    /// As for [`line`](Self::line).
    pub unsafe fn line_in_parallel(
        &self,
        engine: &Engine,
        tally: &mut Tally<T>,
        from: Span<'_>,
        to: Span<'_>,
    ) {
        let (mut buffers, mut totals) = (Buffers::default(), Scratch::default());
        let mut alone = |tally: &mut Tally<T>, part: Range<usize>| {
            // SAFETY: the caller has `to` alone.
            unsafe { self.line(tally, from.slice(part.clone()), to.slice(part), &mut buffers) };
        };
        let cost = |span| self.source.cost(span) * self.cost_factor();
        if !engine.is_worth_cutting(cost(from)) {
            return alone(tally, 0..from.len());
        }
        let [head, blocks, _] = tally.split_at_blocks(from);
        let (blocks, block) =
            (head.len()..head.len() + blocks.len(), self.kernel.span(BLOCK_LEVEL));
        let round = engine.threads() * ROUND_BYTES / size_of::<T>() / engine.tuning.work_scale;
        alone(tally, 0..blocks.start);
        for round in pieces(blocks.clone(), (round / block).clamp(1, ROUND_BLOCKS) * block) {
            lender::pause();
            let crew = engine.crew(cost(from.slice(round.clone())));
            if crew.is_alone() {
                alone(tally, round);
                continue;
            }
            let totals = self.kernel.fold_blocks(
                &crew,
                &self.source,
                from.slice(round.clone()),
                &mut totals,
            );
            crew.split(totals.len(), |task| {
                let mut tally = tally.clone();
                tally.feed(BLOCK_LEVEL, &totals[..task.start]);
                let part = round.start + task.start * block..round.start + task.end * block;
                // SAFETY: the tasks are disjoint parts of `to`.
                unsafe {
                    self.line(
                        &mut tally,
                        from.slice(part.clone()),
                        to.slice(part),
                        &mut Buffers::default(),
                    )
                };
            });
            tally.feed(BLOCK_LEVEL, totals);
        }
        alone(tally, blocks.end..from.len());
    }
}
