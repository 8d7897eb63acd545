//! Scanning many sequences of one length: choosing a loop order, and sharing the work.

use std::ops::Range;

use super::ordered::{Carries, GROUP};
use super::{Buffers, Scanner};
use crate::call::{Scratch, lender};
use crate::exec::pieces;
use crate::kernel::{MAX_GROUP, Rows, TILE};
use crate::tally::Tally;
use crate::view::{Claim, Region, STAGE};
use crate::{Element, Engine};

/// Lines up to this long are scanned in batches, since one alone can't fill the lanes.
const SHORT_LINE: usize = 2048;

/// Lines longer than this are scanned one after another, so that the call can pause inside them.
const LONG_LINE: usize = 1 << 22;

/// Lines up to this long are quickest one value at a time.
pub(super) const TINY_LINE: usize = 16;

/// The bytes of a row that one pass down the columns takes.
const STRIP_BYTES: Range<usize> = 256..8 << 10;

impl<T: Element> Scanner<'_, T> {
    /// Scans each row of a region, as a line of its own.
    pub fn lines(&self, engine: &Engine, from: Region<'_>, to: Claim<'_, T>) {
        let (count, len) = (from.rows.len(), from.columns.len());
        if count == 0 || len == 0 {
            return;
        }
        let is_side_by_side =
            count > 1 && from.rows.inner().spread() < from.columns.inner().spread();
        let is_few = count < 4 * engine.threads() || len > LONG_LINE;
        if !is_side_by_side && len > 4 * self.kernel.tile() && is_few {
            return to.by_rows(1).for_each(|(line, to)| {
                if line.start > 0 {
                    lender::pause();
                }
                self.line_in_parallel(
                    engine,
                    &mut Tally::new(self.kernel),
                    from.row(line.start),
                    to,
                );
            });
        }
        let crew = engine.crew(self.source.bulk_cost(count * len) * self.cost_factor());
        if is_side_by_side {
            let [least, most] =
                [STRIP_BYTES.start, STRIP_BYTES.end].map(|bytes| bytes / size_of::<T>());
            let strip = count.div_ceil(crew.threads()).next_multiple_of(least).min(most);
            crew.run(to.by_rows(strip), |(strip, to)| {
                self.columns(from.rows(strip).transposed(), to.transposed())
            });
        } else {
            let task_len =
                crew.task_len(count).next_multiple_of(if len <= SHORT_LINE { GROUP } else { 1 });
            crew.run(to.by_rows(task_len), |(task, to)| self.rows(from.rows(task), to));
        }
    }

    /// Scans along rows whose own elements are close in memory.
    fn rows(&self, from: Region<'_>, to: Claim<'_, T>) {
        let (len, mut buffers) = (from.columns.len(), Buffers::default());
        if len > SHORT_LINE.min(self.kernel.span(2)) {
            return to.by_rows(1).for_each(|(line, to)| {
                self.line(&mut Tally::new(self.kernel), from.row(line.start), to, &mut buffers);
            });
        }
        let group = if len <= TILE { MAX_GROUP } else { GROUP };
        for (batch, to) in to.by_rows((STAGE / len).next_multiple_of(group)) {
            let values = self.source.read(from.rows(batch), &mut buffers.input);
            to.write(&mut buffers.output, |out| {
                self.short_rows(len, values, out, &mut buffers.prefixes)
            });
        }
    }

    /// Scans dense rows that need two levels at most.
    pub fn short_rows(&self, len: usize, values: &[T], out: &mut [T], scratch: &mut Scratch<T>) {
        let (kernel, identity) = (self.kernel, self.kernel.identity());
        if len <= TINY_LINE.min(kernel.tile()) {
            return kernel.scan_short_rows(self.is_exclusive, len, values, out);
        } else if !kernel.is_ordered() {
            for (values, out) in values.chunks_exact(len).zip(out.chunks_exact_mut(len)) {
                kernel.scan_unordered(identity, self.is_exclusive, values, out);
            }
        } else {
            let batch = 4 * GROUP * len;
            for (values, out) in values.chunks(batch).zip(out.chunks_mut(batch)) {
                let (mut totals, last_row) = ([identity; 4 * GROUP], values.len() - len);
                for tile in pieces(0..len, kernel.tile()) {
                    let rows = Rows { values: &values[tile.start..], len: tile.len(), pitch: len };
                    let carries = Carries { nearest: &mut totals, above: [identity; 3] };
                    let out = &mut out[tile.start..last_row + tile.end];
                    kernel.scan_rows(self.is_exclusive, rows, carries, out, scratch);
                }
            }
        }
        // The result of one value is that value, untouched.
        let place = usize::from(self.is_exclusive);
        if kernel.is_ordered() {
            for (values, out) in values.chunks_exact(len).zip(out.chunks_exact_mut(len)) {
                out[place] = values[0];
            }
        }
    }

    /// Scans down columns that lie side by side in memory, with a lane for each.
    fn columns(&self, from: Region<'_>, mut to: Claim<'_, T>) {
        let (kernel, width, len) = (self.kernel, from.columns.len(), from.rows.len());
        let (mut open, mut buffers) = (Scratch::default(), Buffers::default());
        let mut tally = Tally::of_columns(kernel, width, len, &mut open);
        let first_row = buffers.prefixes.take(width);
        self.source.copy(from.rows(0..1), first_row);
        // One wide row at a time can be borrowed, whatever lies between the rows.
        let rows_at_once = if width >= 256 { 1 } else { STAGE / width };
        while tally.count() < len {
            let steps = tally.count()..len.min(tally.count() + rows_at_once.min(tally.room(0)));
            let values = self.source.read(from.rows(steps.clone()), &mut buffers.input);
            to.rows(steps.clone()).write(&mut buffers.output, |out| {
                kernel.scan_columns(tally.open(), width, self.is_exclusive, values, out);
                // The result of one value is that value, untouched.
                let place = usize::from(self.is_exclusive);
                if steps.contains(&place) {
                    out[(place - steps.start) * width..][..width].copy_from_slice(first_row);
                }
            });
            tally.advance(0, steps.len());
        }
    }
}
