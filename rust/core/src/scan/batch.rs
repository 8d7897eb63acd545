//! Scanning many sequences of one length: choosing a loop order, and sharing the work.

use std::ops::Range;

use super::ordered::{Carries, GROUP};
use super::{Buffers, Scanner};
use crate::call::Scratch;
use crate::exec::pieces;
use crate::kernel::Rows;
use crate::tally::Tally;
use crate::view::{Region, STAGE, Span};
use crate::{Element, Engine};

/// Lines up to this long are scanned in batches, since one alone can't fill the lanes.
const SHORT_LINE: usize = 2048;

/// Lines longer than this are scanned one after another, so that the call can pause inside them.
const LONG_LINE: usize = 1 << 22;

/// Lines up to this long are quickest one value at a time.
pub(super) const TINY_LINE: usize = 16;

/// The bytes of a row that one pass down the columns takes.
const STRIP_BYTES: Range<usize> = 256..8 << 10;

/// One side of a scan: line `i` starts at `starts.offset(i)`, and goes on by `steps`.
#[derive(Clone, Copy)]
pub(super) struct Lines<'a> {
    pub starts: Span<'a>,
    pub steps: Span<'a>,
}

impl<'a> Lines<'a> {
    fn line(self, index: usize) -> Span<'a> {
        self.steps.shifted(self.starts.offset(index))
    }

    /// Some lines, as the rows of a matrix.
    fn as_rows(self, lines: Range<usize>) -> Region<'a> {
        Region { rows: self.starts.slice(lines), columns: self.steps }
    }

    /// Some steps of some lines, as the columns of a matrix.
    fn as_columns(self, lines: Range<usize>, steps: Range<usize>) -> Region<'a> {
        Region { rows: self.steps.slice(steps), columns: self.starts.slice(lines) }
    }
}

impl<T: Element> Scanner<'_, T> {
    /// Scans each line `from` the source `to` the sink.
    ///
    /// # Safety
    ///
    /// Nothing else may use the elements of `to`, and they must be distinct.
    pub unsafe fn lines(&self, engine: &Engine, from: Lines<'_>, to: Lines<'_>) {
        let (count, len) = (from.starts.len(), from.steps.len());
        if count == 0 || len == 0 {
            return;
        }
        let is_side_by_side =
            count > 1 && from.starts.inner().spread() < from.steps.inner().spread();
        if !is_side_by_side
            && len > 4 * self.kernel.tile()
            && (count < 4 * engine.threads() || len > LONG_LINE)
        {
            return (0..count).for_each(|index| {
                // SAFETY: the caller has `to` alone.
                unsafe {
                    self.line_in_parallel(
                        engine,
                        &mut Tally::new(self.kernel),
                        from.line(index),
                        to.line(index),
                    )
                }
            });
        }
        let crew = engine.crew(count * len * size_of::<T>() * self.cost_factor());
        if is_side_by_side {
            let [least, most] =
                [STRIP_BYTES.start, STRIP_BYTES.end].map(|bytes| bytes / size_of::<T>());
            let strip = count.div_ceil(crew.threads()).next_multiple_of(least).min(most);
            // SAFETY: the strips are disjoint parts of `to`.
            crew.run(pieces(0..count, strip), |strip| unsafe { self.columns(from, to, strip) });
        } else {
            let task_len =
                crew.task_len(count).next_multiple_of(if len <= SHORT_LINE { GROUP } else { 1 });
            // SAFETY: the tasks are disjoint parts of `to`.
            crew.run(pieces(0..count, task_len), |task| unsafe { self.rows(from, to, task) });
        }
    }

    /// Scans some `lines` whose own elements are close in memory.
    unsafe fn rows(&self, from: Lines<'_>, to: Lines<'_>, lines: Range<usize>) {
        let (len, mut buffers) = (from.steps.len(), Buffers::default());
        if len > SHORT_LINE.min(self.kernel.span(2)) {
            for index in lines {
                // SAFETY: the caller has these lines alone.
                unsafe {
                    self.line(
                        &mut Tally::new(self.kernel),
                        from.line(index),
                        to.line(index),
                        &mut buffers,
                    )
                };
            }
            return;
        }
        for batch in pieces(lines, (STAGE / len).next_multiple_of(GROUP)) {
            let values = self.source.read(from.as_rows(batch.clone()), &mut buffers.input);
            let fill = |out: &mut [T]| self.short_rows(len, values, out, &mut buffers.prefixes);
            // SAFETY: the caller has these lines alone, and an input that shares them is staged.
            unsafe { self.sink.write(to.as_rows(batch), &mut buffers.output, fill) };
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

    /// Scans some `lines` that lie side by side in memory, with a lane for each.
    unsafe fn columns(&self, from: Lines<'_>, to: Lines<'_>, lines: Range<usize>) {
        let (kernel, width, len) = (self.kernel, lines.len(), from.steps.len());
        let (mut open, mut buffers) = (Scratch::default(), Buffers::default());
        let mut tally = Tally::of_columns(kernel, width, len, &mut open);
        let first_row = buffers.prefixes.take(width);
        self.source.copy(from.as_columns(lines.clone(), 0..1), first_row);
        // One wide row at a time can be borrowed, whatever lies between the rows.
        let rows_at_once = if width >= 256 { 1 } else { STAGE / width };
        while tally.count() < len {
            let steps = tally.count()..len.min(tally.count() + rows_at_once.min(tally.room(0)));
            let values =
                self.source.read(from.as_columns(lines.clone(), steps.clone()), &mut buffers.input);
            let fill = |out: &mut [T]| {
                kernel.scan_columns(tally.open(), width, self.is_exclusive, values, out);
                // The result of one value is that value, untouched.
                let place = usize::from(self.is_exclusive);
                if steps.contains(&place) {
                    out[(place - steps.start) * width..][..width].copy_from_slice(first_row);
                }
            };
            // SAFETY: the caller has these lines alone, and an input that shares them is staged.
            unsafe {
                self.sink.write(
                    to.as_columns(lines.clone(), steps.clone()),
                    &mut buffers.output,
                    fill,
                )
            };
            tally.advance(0, steps.len());
        }
    }
}
