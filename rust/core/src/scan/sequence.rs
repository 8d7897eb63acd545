//! Scanning one sequence of values, from a slice, from any layout, and on many threads.

use super::ordered::Carries;
use super::{Buffers, Scanner};
use crate::call::{Scratch, lender};
use crate::kernel::{BLOCK_LEVEL, MIN_GROUP, Rows};
use crate::reduce::ROUND_BLOCKS;
use crate::tally::Tally;
use crate::view::{Claim, Span};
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
    /// Continues `tally` over the elements `from` the source, on this thread.
    pub fn line(
        &self,
        tally: &mut Tally<T>,
        from: Span<'_>,
        to: Claim<'_, T>,
        buffers: &mut Buffers<T>,
    ) {
        let piece_len = self.source.piece_len(from).min(to.piece_len());
        for (piece, to) in to.by_columns(piece_len) {
            let values = self.source.read(from.slice(piece), &mut buffers.input);
            to.write(&mut buffers.output, |out| {
                tally.scan(self.is_exclusive, values, out, &mut buffers.prefixes)
            });
        }
    }

    /// As [`line`](Self::line), on as many threads as pay.
    pub fn line_in_parallel(
        &self,
        engine: &Engine,
        tally: &mut Tally<T>,
        from: Span<'_>,
        mut to: Claim<'_, T>,
    ) {
        let (buffers, mut totals) = (&mut Buffers::default(), Scratch::default());
        let cost = |span| self.source.cost(span) * self.cost_factor();
        if !engine.is_worth_cutting(cost(from)) {
            return self.line(tally, from, to, buffers);
        }
        let [head, blocks, tail] = tally.split_at_blocks(from);
        let (block, end) = (self.kernel.span(BLOCK_LEVEL), head.len() + blocks.len());
        let round = engine.threads() * ROUND_BYTES / size_of::<T>() / engine.tuning.work_scale;
        self.line(tally, head, to.columns(0..head.len()), buffers);
        for (round, to) in
            to.columns(head.len()..end).by_columns((round / block).clamp(1, ROUND_BLOCKS) * block)
        {
            lender::pause();
            let from = blocks.slice(round);
            let crew = engine.crew(cost(from));
            if crew.is_alone() {
                self.line(tally, from, to, buffers);
                continue;
            }
            let totals = self.kernel.fold_blocks(&crew, &self.source, from, &mut totals);
            crew.run(to.by_columns(crew.task_len(totals.len()) * block), |(task, to)| {
                let mut tally = tally.clone();
                tally.feed(BLOCK_LEVEL, &totals[..task.start / block]);
                self.line(&mut tally, from.slice(task), to, &mut Buffers::default());
            });
            tally.feed(BLOCK_LEVEL, totals);
        }
        self.line(tally, tail, to.columns(end..from.len()), buffers);
    }
}
