//! Sequences of element offsets, and their cutting into runs that a simple loop can follow.

use std::cmp::Reverse;
use std::ops::Range;

use smallvec::SmallVec;

use crate::exec::pieces;

/// `len` steps of `stride` elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Axis {
    pub len: usize,
    pub stride: isize,
}

pub(crate) type Axes = SmallVec<[Axis; 4]>;

/// Copies `axes`. Most views have one or two, which are worth a path with no call.
#[inline]
pub(crate) fn copy_axes(axes: &[Axis]) -> Axes {
    match *axes {
        [only] => Axes::from_buf_and_len([only; 4], 1),
        [first, second] => Axes::from_buf_and_len([first, second, second, second], 2),
        _ => Axes::from_slice(axes),
    }
}

impl Axis {
    pub const POINT: Self = Self { len: 1, stride: 1 };

    /// The number of elements under `axes`. It saturates, as it can beside an empty axis.
    #[inline]
    pub fn count(axes: &[Self]) -> usize {
        axes.iter().fold(1, |count, axis| count.saturating_mul(axis.len))
    }

    pub fn lengths(axes: &[Self]) -> Vec<usize> {
        axes.iter().map(|axis| axis.len).collect()
    }

    /// Row-major axes of the given `lengths`, whose innermost has `stride`.
    pub fn row_major(lengths: impl DoubleEndedIterator<Item = usize>, mut stride: isize) -> Axes {
        let mut axes = Axes::new();
        for len in lengths.rev() {
            axes.push(Self { len, stride });
            stride = stride.saturating_mul(len as isize);
        }
        axes.reverse();
        axes
    }

    /// The offset of step `index`.
    #[inline]
    pub fn at(self, index: usize) -> isize {
        index as isize * self.stride
    }

    /// Ranks axes for the innermost loop: the shorter its steps, the lower. A broadcast axis comes
    /// last, so that inner loops move.
    #[inline]
    pub fn spread(self) -> usize {
        self.stride.unsigned_abs().wrapping_sub(1)
    }

    /// Turns the axis around, and returns the offset at which it now starts.
    pub fn flip(&mut self) -> isize {
        let end = self.at(self.len.saturating_sub(1));
        self.stride = -self.stride;
        end
    }
}

/// The offsets of a row-major loop nest, with the loops merged where one continues another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Walk {
    start: isize,
    axes: Axes,
}

impl Walk {
    #[inline]
    pub fn new(start: isize, nest: &[Axis]) -> Self {
        match nest {
            [Axis { len: 2.., .. }] => Self { start, axes: copy_axes(nest) },
            _ => Self::merged(start, nest),
        }
    }

    fn merged(start: isize, nest: &[Axis]) -> Self {
        let mut axes = Axes::new();
        if nest.iter().any(|axis| axis.len == 0) {
            axes.push(Axis { len: 0, stride: 1 });
            return Self { start, axes };
        }
        for &axis in nest.iter().filter(|axis| axis.len > 1) {
            match axes.last_mut() {
                Some(outer) if axis.stride.checked_mul(axis.len as isize) == Some(outer.stride) => {
                    outer.len = outer.len.saturating_mul(axis.len);
                    outer.stride = axis.stride;
                }
                _ => axes.push(axis),
            }
        }
        Self { start, axes }
    }

    /// Visits the elements of `nest` in the order that memory likes best.
    pub fn in_memory_order(nest: &[Axis]) -> Self {
        Self::pair_in_memory_order(nest, nest).0
    }

    /// Reorders two nests of one shape alike, so that the `leader` moves up through memory.
    pub fn pair_in_memory_order(leader: &[Axis], follower: &[Axis]) -> (Self, Self) {
        if let ([lead], [follow]) = (leader, follower)
            && lead.stride >= 0
        {
            return (Self::new(0, &[*lead]), Self::new(0, &[*follow]));
        }
        let mut pairs: SmallVec<[(Axis, Axis); 4]> =
            leader.iter().copied().zip(follower.iter().copied()).collect();
        let (mut leader_start, mut follower_start) = (0, 0);
        for (lead, follow) in pairs.iter_mut().filter(|(lead, _)| lead.stride < 0) {
            leader_start += lead.flip();
            follower_start += follow.flip();
        }
        pairs.sort_by_key(|(lead, _)| Reverse(lead.spread()));
        let (leader, follower): (Axes, Axes) = pairs.into_iter().unzip();
        (Self::new(leader_start, &leader), Self::new(follower_start, &follower))
    }

    #[inline]
    pub fn len(&self) -> usize {
        Axis::count(&self.axes)
    }

    #[inline]
    pub fn span(&self, range: Range<usize>) -> Span<'_> {
        Span { start: self.start, axes: &self.axes, first: range.start, len: range.len() }
    }

    #[inline]
    pub fn all(&self) -> Span<'_> {
        self.span(0..self.len())
    }
}

/// A stretch of a [`Walk`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span<'a> {
    start: isize,
    axes: &'a [Axis],
    first: usize,
    len: usize,
}

impl<'a> Span<'a> {
    /// The one element at `offset`.
    #[inline]
    pub fn point(offset: isize) -> Self {
        Self::along(offset, &Axis::POINT)
    }

    /// All of `axis`, from `offset`.
    #[inline]
    pub fn along(offset: isize, axis: &'a Axis) -> Self {
        Self { start: offset, axes: std::slice::from_ref(axis), first: 0, len: axis.len }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        assert!(range.end <= self.len);
        Self { first: self.first + range.start, len: range.len(), ..self }
    }

    #[inline]
    pub fn shifted(self, distance: isize) -> Self {
        let start = self.start + distance;
        Self { start, ..self }
    }

    /// The innermost loop.
    #[inline]
    pub fn inner(self) -> Axis {
        self.axes.last().copied().unwrap_or(Axis::POINT)
    }

    /// Whether an outer loop takes smaller steps than the innermost.
    pub fn is_transposed(self) -> bool {
        matches!(self.axes, [.., outer, inner]
            if (1..inner.stride.unsigned_abs()).contains(&outer.stride.unsigned_abs()))
    }

    /// The offset of the span's element `index`.
    #[inline]
    pub fn offset(self, index: usize) -> isize {
        let Some((outermost, others)) = self.axes.split_first() else {
            return self.start;
        };
        let (mut offset, mut rest) = (self.start, self.first + index);
        for axis in others.iter().rev() {
            offset += axis.at(rest % axis.len);
            rest /= axis.len;
        }
        offset + outermost.at(rest)
    }

    /// The longest run of even steps that starts at the span's element `index`.
    #[inline]
    fn run_at(self, index: usize) -> Axis {
        let Axis { len, stride } = self.inner();
        let left = self.len - index;
        let len = match self.axes {
            [_, _, ..] => left.min(len - (self.first + index) % len),
            _ => left,
        };
        Axis { len, stride }
    }

    /// The span as one run, if it is one.
    #[inline]
    pub fn as_run(self) -> Option<Axis> {
        Some(self.run_at(0)).filter(|run| run.len == self.len)
    }

    #[inline]
    pub fn is_contiguous(self) -> bool {
        self.as_run().is_some_and(|run| run.stride == 1 || run.len <= 1)
    }

    /// Each run of even steps, with its index in the span and its offset.
    #[inline]
    pub fn runs(self) -> impl Iterator<Item = (usize, isize, Axis)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let index = next;
            let run = (index < self.len).then(|| self.run_at(index))?;
            next += run.len;
            Some((index, self.offset(index), run))
        })
    }

    /// How many whole runs from element `index` are evenly spaced, and how far apart.
    fn rows_at(self, index: usize) -> Axis {
        match self.axes {
            [.., outer, inner] if self.run_at(index).len == inner.len => {
                let row = (self.first + index) / inner.len % outer.len;
                let len = (outer.len - row).min((self.len - index) / inner.len);
                Axis { len, ..*outer }
            }
            _ => Axis::POINT,
        }
    }
}

/// The matrix of the elements whose offsets are a row's plus a column's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Region<'a> {
    pub rows: Span<'a>,
    pub columns: Span<'a>,
}

/// An evenly spaced part of a [`Region`], and its place in a row-major copy of that region.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Patch {
    pub offset: isize,
    pub rows: Axis,
    pub columns: Axis,
    pub index: usize,
    pub pitch: usize,
}

impl Patch {
    /// The patch that goes to a copy of its own.
    #[inline]
    pub fn dense(offset: isize, rows: Axis, columns: Axis) -> Self {
        Self { offset, rows, columns, index: 0, pitch: columns.len }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.rows.len * self.columns.len
    }

    /// Some `rows` and `columns` of it.
    #[inline]
    pub fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        Self {
            offset: self.offset + self.rows.at(rows.start) + self.columns.at(columns.start),
            rows: Axis { len: rows.len(), ..self.rows },
            columns: Axis { len: columns.len(), ..self.columns },
            index: self.index + rows.start * self.pitch + columns.start,
            pitch: self.pitch,
        }
    }

    /// The same place in the copy, for elements that come from a dense block.
    #[inline]
    pub fn packed(self) -> Self {
        let rows = Axis { stride: self.columns.len as isize, ..self.rows };
        Self { offset: 0, rows, columns: Axis { stride: 1, ..self.columns }, ..self }
    }

    /// Whether its elements follow each other, both in the view and in the copy.
    #[inline]
    pub fn is_run(self) -> bool {
        let Self { rows, columns, pitch, .. } = self;
        (columns.stride == 1 || columns.len == 1)
            && (rows.len == 1 || rows.stride == columns.len as isize && pitch == columns.len)
    }

    /// Cuts a patch of several elements across its longest steps.
    pub fn halves(self) -> [Self; 2] {
        let (rows, columns) = (self.rows.len, self.columns.len);
        if columns == 1 || rows > 1 && self.rows.stride.abs() >= self.columns.stride.abs() {
            [self.part(0..rows / 2, 0..columns), self.part(rows / 2..rows, 0..columns)]
        } else {
            [self.part(0..rows, 0..columns / 2), self.part(0..rows, columns / 2..columns)]
        }
    }

    /// Calls `visit` on parts of at most `limit` elements, shaped to use up the cache lines they touch.
    #[inline]
    pub fn for_each_block(self, limit: usize, mut visit: impl FnMut(Self)) {
        let (rows, columns) = (self.rows.len, self.columns.len);
        let (height, width) = if self.len() <= limit {
            (rows, columns)
        } else {
            let is_transposed = self.rows.spread() < self.columns.spread();
            let width = columns.min(limit / if is_transposed { rows.min(32) } else { 1 });
            (limit / width, width)
        };
        for rows in pieces(0..rows, height) {
            for columns in pieces(0..columns, width) {
                visit(self.part(rows.clone(), columns));
            }
        }
    }

    /// The offsets from its lowest element to its highest.
    #[inline]
    pub fn reach(self) -> Range<isize> {
        let (down, across) =
            (self.rows.at(self.rows.len - 1), self.columns.at(self.columns.len - 1));
        self.offset + down.min(0) + across.min(0)..self.offset + down.max(0) + across.max(0) + 1
    }

    /// Where it ends in the copy.
    #[inline]
    pub fn end(self) -> usize {
        self.index + (self.rows.len - 1) * self.pitch + self.columns.len
    }
}

impl<'a> From<Span<'a>> for Region<'a> {
    fn from(columns: Span<'a>) -> Self {
        let rows = Span::point(0);
        Self { rows, columns }
    }
}

impl<'a> Region<'a> {
    #[inline]
    pub fn rows(self, rows: Range<usize>) -> Self {
        Self { rows: self.rows.slice(rows), ..self }
    }

    #[inline]
    pub fn columns(self, columns: Range<usize>) -> Self {
        Self { columns: self.columns.slice(columns), ..self }
    }

    #[inline]
    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows }
    }

    #[inline]
    pub fn row(self, index: usize) -> Span<'a> {
        self.columns.shifted(self.rows.offset(index))
    }

    #[inline]
    pub fn len(self) -> usize {
        self.rows.len * self.columns.len
    }

    /// Where the region starts, if it is one unbroken row-major block.
    #[inline]
    pub fn contiguous_start(self) -> Option<isize> {
        let rows = self.rows.as_run()?;
        let rows_touch = rows.len <= 1 || rows.stride == self.columns.len as isize;
        (rows_touch && self.columns.is_contiguous())
            .then(|| self.rows.offset(0) + self.columns.offset(0))
    }

    /// The region as one patch, if it is one and is not empty.
    #[inline]
    pub fn as_patch(self) -> Option<Patch> {
        let (rows, columns) = (self.rows.as_run()?, self.columns.as_run()?);
        (self.len() > 0)
            .then(|| Patch::dense(self.rows.offset(0) + self.columns.offset(0), rows, columns))
    }

    #[inline]
    pub fn for_each_patch(self, visit: &mut dyn FnMut(Patch)) {
        if self.len() > 0 {
            match self.as_patch() {
                Some(patch) => visit(patch),
                None => self.for_each_of_many(visit),
            }
        }
    }

    fn for_each_of_many(self, visit: &mut dyn FnMut(Patch)) {
        let width = self.columns.len;
        for (row, row_offset, rows) in self.rows.runs() {
            let mut column = 0;
            while column < width {
                let columns = self.columns.run_at(column);
                // A single row has a loop to spare, which can take many short runs at once.
                let (rows, pitch, taken) = if rows.len == 1 {
                    let runs = self.columns.rows_at(column);
                    (runs, columns.len, runs.len * columns.len)
                } else {
                    (rows, width, columns.len)
                };
                visit(Patch {
                    offset: row_offset + self.columns.offset(column),
                    rows,
                    columns,
                    index: row * width + column,
                    pitch,
                });
                column += taken;
            }
        }
    }
}
