//! Scanning a batch of lines, with the loop that suits how they lie.

use super::ScanMode;
use crate::base::tuning::{
    MAX_GROUP, PRODUCT_LANES, ROUND_BLOCKS, SCAN_GROUP, SCAN_ROUND_BYTES, SHORT_LINE, STAGE,
    STRIP_BYTES,
};
use crate::base::{Element, Op, Scratch};
use crate::exec::{Engine, TILE};
use crate::groups::{Arrangement, Batch, Grid, Needs, Part};
use crate::loops::product::{Product, Products};
use crate::loops::tally::Tally;
use crate::loops::{BLOCK_LEVEL, Kernel, Sequence};
use crate::ops::reduce::empty_value;
use crate::ops::sequence::{split_at_blocks, total_blocks};
use crate::simd::Real;
use crate::view::{Claim, Input, Rows, Sink, Source};

/// A forward scan of a source. A reverse scan is one over flipped axes.
pub(crate) struct Scanner<'a, T> {
    pub kernel: Kernel<T>,
    pub source: Source<'a, T>,
    is_exclusive: bool,
    /// What stands before a line's first present element, unless that is the identity.
    empty: Option<T>,
}

impl<'a, T: Element> Scanner<'a, T> {
    /// For `size` elements that go to `sink`.
    pub fn new(
        engine: &Engine,
        op: Op,
        mode: ScanMode,
        input: Input<'a>,
        sink: Sink<'a>,
        size: usize,
    ) -> Self {
        let kernel = Kernel::new(engine, op).for_len(engine, size);
        let source = input.source(engine, sink).absent_as(kernel.identity());
        Self {
            kernel,
            source,
            is_exclusive: mode.is_exclusive(),
            empty: input.view().and_then(|view| empty_value(op, view)),
        }
    }

    pub fn needs(&self, grid: &Grid<'_>) -> Needs {
        let len = grid.members.len();
        // Threads read a long line twice, so an unordered scan gains less from them.
        let cost =
            self.source.cost(grid.has_neighbours()) * if self.kernel.is_ordered() { 2 } else { 1 };
        Needs {
            row_multiple: if len <= TILE {
                MAX_GROUP
            } else if len <= SHORT_LINE {
                SCAN_GROUP
            } else {
                1
            },
            widths: 256 / size_of::<T>()..STRIP_BYTES / size_of::<T>(),
            least_columns: 2,
            whole: [self.kernel.span(BLOCK_LEVEL), usize::MAX],
            packed: STAGE / grid.groups.len().max(1),
            ..Needs::rows(cost)
        }
    }

    pub(super) fn scan(&self, batch: &mut Batch<'_>, mut out: Claim<'_>) {
        let (kernel, part, is_exclusive) = (self.kernel, batch.part.clone(), self.is_exclusive);
        let (len, width) = (part.members.len(), part.groups.len());
        match part.arrangement {
            _ if len == 0 => {}
            Arrangement::Ragged(_) => self.write(&part, out, &mut [], |values, out| {
                kernel.scan_segments(is_exclusive, &part, values, out)
            }),
            _ if part.runs_down() => {
                let (mut open, mut first_row, mut seen) =
                    (Scratch::default(), Scratch::default(), Scratch::default());
                let (mut tally, first_row) =
                    (Tally::of_columns(kernel, width, len, &mut open), first_row.take(width));
                let seen = seen.take(if self.empty.is_some() { width } else { 0 });
                seen.fill(0);
                // One wide row at a time can be borrowed, whatever lies between the rows.
                let is_borrowed = width >= 256 && part.grid.groups.inner().stride == 1;
                for (rows, out) in out.by_rows(if is_borrowed { 1 } else { STAGE.div_ceil(width) })
                {
                    self.write(&part.slice(rows), out, seen, |values, out| {
                        tally.scan_down(is_exclusive, first_row, values, out)
                    });
                }
            }
            _ if width > 1 && len <= SHORT_LINE.min(kernel.span(BLOCK_LEVEL)) => {
                self.write(&part, out, &mut [], |values, out| {
                    kernel.scan_dense_rows(is_exclusive, len, values, out, &mut Scratch::default());
                })
            }
            _ => (0..width).for_each(|line| {
                self.line(
                    &mut Tally::new(kernel),
                    false,
                    &mut batch.narrowed(part.group(line)),
                    out.rows(line..line + 1),
                );
            }),
        }
    }

    /// Continues `sequence` over the only line of `batch`. An element may have been `seen` before.
    pub fn line<S: Sequence<T>>(
        &self,
        sequence: &mut S,
        seen: bool,
        batch: &mut Batch<'_>,
        mut out: Claim<'_>,
    ) {
        let (part, block) = (batch.part.clone(), self.kernel.span(BLOCK_LEVEL));
        let mut seen = [i8::from(seen || self.empty.is_none())];
        if !batch.is_cut() {
            return self.stretch(sequence, &part, out, &mut seen);
        }
        let [head, blocks, tail] = split_at_blocks(sequence, 0..part.members.len());
        self.stretch(sequence, &part.slice(head.clone()), out.columns(head), &mut seen);
        let round = batch.engine.threads() * SCAN_ROUND_BYTES / batch.engine.weigh(size_of::<T>());
        batch.narrowed(part.slice(blocks)).in_rounds(
            (round / block).clamp(1, ROUND_BLOCKS) * block,
            &mut |round| {
                let (mut members, mut room) = (
                    round.part.members.start - part.members.start
                        ..round.part.members.end - part.members.start,
                    Scratch::default(),
                );
                let is_alone = !round.has_helpers();
                while !members.is_empty() && (is_alone || seen == [0]) {
                    let next =
                        members.start..if is_alone { members.end } else { members.start + block };
                    self.stretch(
                        sequence,
                        &part.slice(next.clone()),
                        out.columns(next.clone()),
                        &mut seen,
                    );
                    members.start = next.end;
                }
                let mut round = round.narrowed(part.slice(members.clone()));
                let totals = total_blocks::<T, S>(self.kernel, &mut round, &self.source, &mut room);
                let first = round.part.members.start;
                round.for_each(block, out.columns(members), &|piece, out| {
                    let mut sequence = sequence.clone();
                    sequence.take_blocks(&totals[..(piece.members.start - first) / block]);
                    self.stretch(&mut sequence, piece, out, &mut [1]);
                });
                sequence.take_blocks(totals);
            },
        );
        self.stretch(sequence, &part.slice(tail.clone()), out.columns(tail), &mut seen);
    }

    /// Continues `sequence` over the only line of `part`, on this thread.
    #[inline(never)]
    fn stretch(
        &self,
        sequence: &mut impl Sequence<T>,
        part: &Part<'_>,
        out: Claim<'_>,
        seen: &mut [i8; 1],
    ) {
        let (piece_len, mut prefixes) =
            (self.source.piece_len(part.line(0)).min(out.piece_len()), Scratch::default());
        for (piece, out) in out.by_columns(piece_len) {
            self.write(&part.slice(piece), out, seen, |values, out| {
                sequence.scan(self.is_exclusive, values, out, &mut prefixes)
            });
        }
    }

    /// Has `scan` turn the values of `part` into its outputs. If it continues lines, `seen` has a flag for
    /// each, which is set once an element of it was present.
    #[inline]
    fn write(
        &self,
        part: &Part<'_>,
        out: Claim<'_>,
        seen: &mut [i8],
        mut scan: impl FnMut(&[T], &mut [T]),
    ) {
        self.write_with(part, out, seen, &mut scan);
    }

    #[inline(never)]
    fn write_with(
        &self,
        part: &Part<'_>,
        out: Claim<'_>,
        seen: &mut [i8],
        scan: &mut dyn FnMut(&[T], &mut [T]),
    ) {
        let (mut stage, mut flags) = (Scratch::default(), Scratch::default());
        let values = self.source.read(part.region(), &mut stage);
        let empty = self.empty.filter(|_| seen.is_empty() || seen.contains(&0));
        // The output may be among the operands, so all is read before it is written.
        let flags = empty
            .and(self.source.presence())
            .map(|presence| presence.read(part.region(), &mut flags));
        out.write(&mut Scratch::default(), |out| {
            scan(values, out);
            if let Some(empty) = empty {
                for_each_unseen(part, flags, self.is_exclusive, seen, &mut |place| {
                    out[place] = empty
                });
            }
        });
    }
}

/// Visits the places in the buffer of `part` whose outputs cover no element that is present.
fn for_each_unseen(
    part: &Part<'_>,
    flags: Option<&[i8]>,
    is_exclusive: bool,
    seen: &mut [i8],
    visit: &mut dyn FnMut(usize),
) {
    let (width, len) = (part.groups.len(), part.members.len());
    for rows in part.segment_rows() {
        for line in 0..width {
            let place =
                |row: usize| if part.runs_down() { row * width + line } else { line * len + row };
            let mut unknown = 0;
            let seen = seen.get_mut(line).unwrap_or(&mut unknown);
            for place in rows.clone().map(place) {
                let was_seen =
                    std::mem::replace(seen, flags.map_or(1, |flags| flags[place]) | *seen);
                if if is_exclusive { was_seen } else { *seen } != 0 {
                    break;
                }
                visit(place);
            }
        }
    }
}

impl<T: Real> Scanner<'_, T> {
    pub(super) fn scan_products(&self, batch: &mut Batch<'_>, mut out: Claim<'_>) {
        let part = batch.part.clone();
        if matches!(part.arrangement, Arrangement::Rows) {
            return (0..part.count()).for_each(|line| {
                self.line(
                    &mut Product::new(self.kernel),
                    false,
                    &mut batch.narrowed(part.group(line)),
                    out.rows(line..line + 1),
                );
            });
        }
        let (mut products, mut out) =
            (Products::new(self.kernel), out.transposed_if(!part.runs_down()));
        part.for_each_strip(PRODUCT_LANES, &mut |strip, _| {
            let (width, first, mut out) = (
                strip.groups.len(),
                strip.groups.start - part.groups.start,
                out.rows(
                    strip.members.start - part.members.start
                        ..strip.members.end - part.members.start,
                ),
            );
            products.restart(width);
            for (rows, out) in out.columns(first..first + width).by_rows(STAGE / width) {
                self.write(
                    &strip.slice(rows.clone()),
                    out.transposed_if(width == 1),
                    &mut [],
                    |values, out| {
                        products.take(
                            Rows::dense(values, width),
                            rows.len(),
                            Some((self.is_exclusive, out)),
                        );
                    },
                );
            }
        });
    }
}
