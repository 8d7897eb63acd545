//! Scans. Element `i` of an inclusive scan has the bits of the tile-order result of `0..=i`.

use std::ops::Range;

use smallvec::SmallVec;

use super::{call::check_output, reduce::*, sequence::*};
use crate::loops::product::{Product, Products};
use crate::{base::*, exec::*, groups::*, loops::*, simd::*, view::*};

/// Which values a scan's element covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScanMode {
    /// Itself and all before it.
    Inclusive,
    /// All before it. The first element is the identity.
    Exclusive,
    /// Itself and all after it, taken from the far end.
    ReverseInclusive,
    /// All after it, taken from the far end. The last element is the identity.
    ReverseExclusive,
}

impl ScanMode {
    /// Whether an element leaves out its own value.
    pub fn is_exclusive(self) -> bool {
        matches!(self, Self::Exclusive | Self::ReverseExclusive)
    }

    /// Whether the scan starts at the far end.
    pub fn is_reverse(self) -> bool {
        matches!(self, Self::ReverseInclusive | Self::ReverseExclusive)
    }
}

/// What a scan computes.
#[derive(Clone, Copy)]
pub(super) struct Scan<'a> {
    pub op: Op,
    pub mode: ScanMode,
    pub input: Input<'a>,
}

impl Scan<'_> {
    pub fn check(self, out: &ViewMut<'_>) -> Result<()> {
        self.op.check_not_mean("a scan")?;
        check_output(self.op, self.input.layout(out), out.layout())
    }
}

impl Engine {
    /// Scans `input` along `axis`, with the arithmetic in the type of `out`. A negative axis counts
    /// from the end. `out` has the input's shape, or is flat.
    ///
    /// ```
    /// use tilefold::{Engine, Input, Op, ScanMode, ViewMut};
    ///
    /// let mut counts = [3, 1, 4];
    /// let mut out = ViewMut::new(&mut counts);
    /// Engine::new().scan(Op::Sum, ScanMode::Exclusive, Input::InPlace, 0, &mut out)?;
    /// assert_eq!(counts, [0, 3, 4]);
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `op` is `Mean`, the axis is missing, or the type or shape of `out` doesn't fit.
    pub fn scan<'a>(
        &self,
        op: Op,
        mode: ScanMode,
        input: impl Into<Input<'a>>,
        axis: isize,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let input = input.into();
        let axis = input.layout(out).resolve_axis("axis", axis)?;
        self.scan_lines(Scan { op, mode, input }, axis, None, out).map(drop)
    }

    /// Scans the rows `offsets[s]..offsets[s + 1]` of `input` for each `s`, and returns the rows that
    /// the offsets cover. The other rows of `out` are left as they are.
    ///
    /// # Errors
    ///
    /// As [`scan`](Self::scan), or if the offsets decrease or leave the input.
    pub fn scan_segments<'a>(
        &self,
        op: Op,
        mode: ScanMode,
        input: impl Into<Input<'a>>,
        offsets: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<Range<usize>> {
        let input = input.into();
        input.layout(out).rows("in")?;
        self.scan_lines(Scan { op, mode, input }, 0, Some(offsets), out)
    }

    /// Not generic, so that other crates don't compile the kernels again.
    fn scan_lines(
        &self,
        scan @ Scan { op, mode, input }: Scan<'_>,
        axis: usize,
        offsets: Option<&View<'_>>,
        out: &mut ViewMut<'_>,
    ) -> Result<Range<usize>> {
        scan.check(out)?;
        let groups = Groups::lines(input.layout(out), axis, offsets, out.layout())?;
        let is_single = offsets.is_none() && input.layout(out).axes()[axis].len == 1;
        let is_copy = is_single && !mode.is_exclusive();
        if let Some(view) = input.view().filter(|view| is_copy && !view.is_masked()) {
            return self.copy_to(view, out).map(|()| 0..1);
        }
        let groups = groups.reversed_if(mode.is_reverse());
        let (grid, size, sink) = (groups.grid(), out.layout().size(), Sink::new(self, out));
        let inputs: SmallVec<[_; 2]> = input.view().into_iter().chain(offsets).collect();
        self.call(&inputs, || match sink.element() {
            element if op == Op::Product && element.is_float() => with_float!(element, T => {
                let scanner = Scanner::<T>::new(self, scan, sink, size);
                let mut needs = product_needs(scanner.kernel, &scanner.source, &grid);
                needs.whole[1] = usize::MAX;
                groups.run(self, &needs, sink, &|batch, out| scanner.scan_products(batch, out))
            }),
            element => with_element!(element, T => {
                let scanner = Scanner::<T>::new(self, scan, sink, size);
                let needs = scanner.needs(&grid);
                groups.run(self, &needs, sink, &|batch, out| scanner.scan(batch, out))
            }),
        })
    }
}

/// Turns some values into their outputs.
type Step<'s, T> = &'s mut dyn FnMut(&[T], &mut [T]);

/// A forward scan of a source. A reverse scan is one over flipped axes.
pub(super) struct Scanner<'a, T> {
    kernel: Kernel<T>,
    source: Source<'a, T>,
    is_exclusive: bool,
    /// What stands before a line's first present element, unless that is the identity.
    empty: Option<T>,
}

impl<'a, T: Element> Scanner<'a, T> {
    /// For `size` elements that go to `sink`.
    pub fn new(engine: &Engine, scan: Scan<'a>, sink: Sink<'a>, size: usize) -> Self {
        let kernel = Kernel::new(engine, scan.op).for_len(engine, size);
        let source = scan.input.source(engine, sink).absent_as(kernel.identity());
        let empty = scan.input.view().and_then(|view| empty_value(scan.op, view));
        Self { kernel, source, is_exclusive: scan.mode.is_exclusive(), empty }
    }

    fn needs(&self, grid: &Grid<'_>) -> Needs {
        let len = grid.members.len();
        let short_multiple = if len <= SHORT_LINE { SCAN_GROUP } else { 1 };
        // Threads read a long line twice, so an unordered scan gains less from them.
        let passes = if self.kernel.is_ordered() { 2 } else { 1 };
        Needs {
            row_multiple: if len <= TILE { MAX_GROUP } else { short_multiple },
            widths: 256 / size_of::<T>()..STRIP_BYTES / size_of::<T>(),
            least_columns: 2,
            whole: [self.kernel.span(BLOCK_LEVEL), usize::MAX],
            packed: STAGE / grid.groups.len().max(1),
            ..Needs::rows(passes * self.source.cost(grid.has_neighbours()))
        }
    }

    fn scan(&self, batch: &mut Batch<'_>, out: Claim<'_>) {
        let (kernel, part, is_exclusive) = (self.kernel, &batch.part, self.is_exclusive);
        let (len, width) = (part.members.len(), part.groups.len());
        match part.arrangement {
            _ if len == 0 => {}
            Arrangement::Ragged(_) => self.write(part, out, &mut [], &mut |values, out| {
                kernel.scan_segments(is_exclusive, part, values, out)
            }),
            _ if part.runs_down() => {
                let (mut open, mut first_row) = (Scratch::default(), Scratch::default());
                let mut tally = Tally::of_columns(kernel, width, len, &mut open);
                let (first_row, mut seen) = (first_row.take(width), Scratch::default());
                let seen = seen.take(if self.empty.is_some() { width } else { 0 });
                seen.fill(0);
                // One wide row at a time can be borrowed, whatever lies between the rows.
                let is_borrowed = width >= 256 && part.grid.groups.inner().stride == 1;
                let height = if is_borrowed { 1 } else { STAGE.div_ceil(width) };
                for (rows, out) in out.by_rows(height) {
                    self.write(&part.slice(rows), out, seen, &mut |values, out| {
                        tally.scan_down(is_exclusive, first_row, values, out)
                    });
                }
            }
            _ if width > 1 && len <= SHORT_LINE.min(kernel.span(BLOCK_LEVEL)) => {
                self.write(part, out, &mut [], &mut |values, out| {
                    kernel.scan_dense_rows(is_exclusive, len, values, out, &mut Scratch::default());
                })
            }
            _ => self.each_line(|| Tally::new(kernel), batch, out),
        }
    }

    /// Scans the rows of `batch` in turn, each with a `new` sequence.
    fn each_line<S: Sequence<T>>(&self, new: impl Fn() -> S, batch: &mut Batch, mut out: Claim) {
        for line in 0..batch.part.groups.len() {
            let batch = &mut batch.narrowed(batch.part.group(line));
            self.line(&mut new(), false, batch, out.rows(line..line + 1));
        }
    }

    /// Continues `state` over the only line of `batch`. An element may have been `seen` before.
    pub fn line<S: Sequence<T>>(&self, state: &mut S, seen: bool, batch: &mut Batch, out: Claim) {
        let (part, mut out, block) = (batch.part.clone(), out, self.kernel.span(BLOCK_LEVEL));
        let seen = &mut [i8::from(seen || self.empty.is_none())];
        if !batch.is_cut() {
            return self.stretch(state, &part, out, seen);
        }
        let [head, blocks, tail] = split_at_blocks(state, 0..part.members.len());
        self.stretch(state, &part.slice(head.clone()), out.columns(head), seen);
        let round = batch.engine.threads() * SCAN_ROUND_BYTES / batch.engine.weigh(size_of::<T>());
        let round_len = (round / block).clamp(1, ROUND_BLOCKS) * block;
        batch.narrowed(part.slice(blocks)).in_rounds(round_len, &mut |round| {
            let mut members = relative(&round.part.members, &part.members);
            let (is_alone, mut room) = (!round.has_helpers(), Scratch::default());
            while !members.is_empty() && (is_alone || *seen == [0]) {
                let end = if is_alone { members.end } else { members.start + block };
                let next = std::mem::replace(&mut members.start, end)..end;
                self.stretch(state, &part.slice(next.clone()), out.columns(next), seen);
            }
            let mut round = round.narrowed(part.slice(members.clone()));
            let totals = total_blocks::<T, S>(self.kernel, &mut round, &self.source, &mut room);
            let first = round.part.members.start;
            round.for_each(block, out.columns(members), &|piece, out| {
                let mut state = state.clone();
                state.take_blocks(&totals[..(piece.members.start - first) / block]);
                self.stretch(&mut state, piece, out, &mut [1]);
            });
            state.take_blocks(totals);
        });
        self.stretch(state, &part.slice(tail.clone()), out.columns(tail), seen);
    }

    /// Continues `state` over the only line of `part`, on this thread.
    #[inline(never)]
    fn stretch(&self, state: &mut impl Sequence<T>, part: &Part, out: Claim, seen: &mut [i8; 1]) {
        let piece_len = self.source.piece_len(part.line(0)).min(out.piece_len().max(SCAN_PIECE));
        let mut prefixes = Scratch::default();
        for (piece, out) in out.by_columns(piece_len) {
            self.write(&part.slice(piece), out, seen, &mut |values, out| {
                state.scan(self.is_exclusive, values, out, &mut prefixes)
            });
        }
    }

    /// Has `scan` turn the values of `part` into its outputs. If it continues lines, `seen` has a flag for
    /// each, which is set once an element of it was present.
    #[inline(never)]
    fn write(&self, part: &Part, out: Claim, seen: &mut [i8], scan: Step<'_, T>) {
        let (mut stage, mut flags) = (Scratch::default(), Scratch::default());
        let values = self.source.read(part.region(), &mut stage);
        let empty = self.empty.filter(|_| seen.is_empty() || seen.contains(&0));
        // The output may be among the operands, so all is read before it is written.
        let presence = empty.and(self.source.presence());
        let flags = presence.map(|presence| presence.read(part.region(), &mut flags));
        out.write(&mut Scratch::default(), |out| {
            scan(values, out);
            if let Some(empty) = empty {
                for_each_unseen(part, flags, self.is_exclusive, seen, &mut |at| out[at] = empty);
            }
        });
    }
}

/// `inner`, counted from the start of `outer`.
fn relative(inner: &Range<usize>, outer: &Range<usize>) -> Range<usize> {
    inner.start - outer.start..inner.end - outer.start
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
    let (down, across) = if part.runs_down() { (width, 1) } else { (1, len) };
    for rows in part.segment_rows() {
        for line in 0..width {
            let mut unknown = 0;
            let seen = seen.get_mut(line).unwrap_or(&mut unknown);
            for place in rows.clone().map(|row| row * down + line * across) {
                let was_seen = *seen != 0;
                *seen |= flags.map_or(1, |flags| flags[place]);
                if was_seen || !is_exclusive && *seen != 0 {
                    break;
                }
                visit(place);
            }
        }
    }
}

impl<T: Real> Scanner<'_, T> {
    fn scan_products(&self, batch: &mut Batch<'_>, out: Claim<'_>) {
        if matches!(batch.part.arrangement, Arrangement::Rows) {
            return self.each_line(|| Product::new(self.kernel), batch, out);
        }
        let (part, mut products) = (&batch.part, Products::new(self.kernel));
        let mut out = out.transposed_if(!part.runs_down());
        part.for_each_strip(PRODUCT_LANES, &mut |strip, _| {
            let (width, columns) = (strip.groups.len(), relative(&strip.groups, &part.groups));
            let mut out = out.rows(relative(&strip.members, &part.members));
            products.restart(width);
            for (rows, out) in out.columns(columns).by_rows(STAGE / width) {
                let (len, out) = (rows.len(), out.transposed_if(width == 1));
                self.write(&strip.slice(rows), out, &mut [], &mut |values, out| {
                    products.take(Rows::dense(values, width), len, Some((self.is_exclusive, out)));
                });
            }
        });
    }
}
