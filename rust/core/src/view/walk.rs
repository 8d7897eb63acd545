//! Sequences of element offsets, and their cutting into runs that a simple loop can follow.

use std::{cmp::Reverse, ops::Range};

use smallvec::SmallVec;

/// `len` steps of `stride` elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Axis {
    pub len: usize,
    pub stride: isize,
}

pub(crate) type Axes = SmallVec<[Axis; 4]>;

/// Copies `axes`. Most views have one or two, which are worth a path with no call.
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
    pub fn at(self, index: usize) -> isize {
        index as isize * self.stride
    }

    /// What a `range` of offsets covers as it takes every step.
    pub fn sweep(self, range: Range<isize>) -> Range<isize> {
        let last = self.at(self.len - 1);
        range.start + last.min(0)..range.end + last.max(0)
    }

    /// Ranks axes for the innermost loop: the shorter its steps, the lower. A broadcast axis comes
    /// last, so that inner loops move.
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
    pub fn new(start: isize, nest: &[Axis]) -> Self {
        match nest {
            [Axis { len: 2.., .. }] => Self { start, axes: copy_axes(nest) },
            _ => Self::merged(start, nest),
        }
    }

    fn merged(start: isize, nest: &[Axis]) -> Self {
        if nest.iter().any(|axis| axis.len == 0) {
            return Self { start, axes: copy_axes(&[Axis { len: 0, stride: 1 }]) };
        }
        let mut axes = Axes::new();
        for &axis in nest.iter().filter(|axis| axis.len > 1) {
            match axes.last_mut() {
                Some(outer) if axis.stride.checked_mul(axis.len as isize) == Some(outer.stride) => {
                    *outer = Axis { len: outer.len.saturating_mul(axis.len), ..axis };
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
        let pairs = leader.iter().copied().zip(follower.iter().copied());
        let mut pairs: SmallVec<[(Axis, Axis); 4]> = pairs.collect();
        let (mut leader_start, mut follower_start) = (0, 0);
        for (lead, follow) in pairs.iter_mut().filter(|(lead, _)| lead.stride < 0) {
            leader_start += lead.flip();
            follower_start += follow.flip();
        }
        pairs.sort_by_key(|(lead, _)| Reverse(lead.spread()));
        let (leader, follower): (Axes, Axes) = pairs.into_iter().unzip();
        (Self::new(leader_start, &leader), Self::new(follower_start, &follower))
    }

    /// This walk, once for each step of an `outer` one.
    pub fn within(&self, outer: &Self) -> Self {
        let nest: Axes = outer.axes.iter().chain(&self.axes).copied().collect();
        Self::new(self.start + outer.start, &nest)
    }

    /// The same offsets in the order that memory likes best.
    pub fn sorted(self) -> Self {
        if matches!(self.axes[..], [Axis { stride: 1, .. }]) {
            return self;
        }
        let sorted = Self::in_memory_order(&self.axes);
        Self { start: self.start + sorted.start, ..sorted }
    }

    /// The same offsets from the last to the first.
    pub fn reversed(mut self) -> Self {
        self.start += self.axes.iter_mut().map(Axis::flip).sum::<isize>();
        self
    }

    pub fn len(&self) -> usize {
        Axis::count(&self.axes)
    }

    pub fn span(&self, range: Range<usize>) -> Span<'_> {
        Span { start: self.start, axes: &self.axes, first: range.start, len: range.len() }
    }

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
    pub fn point(offset: isize) -> Self {
        Self::along(offset, &Axis::POINT)
    }

    /// All of `axis`, from `offset`.
    pub fn along(offset: isize, axis: &'a Axis) -> Self {
        Self { start: offset, axes: std::slice::from_ref(axis), first: 0, len: axis.len }
    }

    pub fn len(self) -> usize {
        self.len
    }

    pub fn slice(self, range: Range<usize>) -> Self {
        assert!(range.end <= self.len);
        Self { first: self.first + range.start, len: range.len(), ..self }
    }

    pub fn shifted(self, distance: isize) -> Self {
        Self { start: self.start + distance, ..self }
    }

    /// The innermost loop.
    pub fn inner(self) -> Axis {
        self.axes.last().copied().unwrap_or(Axis::POINT)
    }

    /// Whether an outer loop takes smaller steps than the innermost.
    pub fn is_transposed(self) -> bool {
        matches!(self.axes, [.., outer, inner]
            if (1..inner.stride.unsigned_abs()).contains(&outer.stride.unsigned_abs()))
    }

    /// The offset of the span's element `index`.
    pub fn offset(self, index: usize) -> isize {
        let Some((outermost, others)) = self.axes.split_first() else { return self.start };
        let (mut offset, mut rest) = (self.start, self.first + index);
        for axis in others.iter().rev() {
            offset += axis.at(rest % axis.len);
            rest /= axis.len;
        }
        offset + outermost.at(rest)
    }

    /// The longest run of even steps that starts at the span's element `index`.
    pub(super) fn run_at(self, index: usize) -> Axis {
        let (Axis { len, stride }, left) = (self.inner(), self.len - index);
        let is_nested = self.axes.len() > 1;
        let len = if is_nested { left.min(len - (self.first + index) % len) } else { left };
        Axis { len, stride }
    }

    /// The span as one run, if it is one.
    pub fn as_run(self) -> Option<Axis> {
        Some(self.run_at(0)).filter(|run| run.len == self.len)
    }

    pub fn is_contiguous(self) -> bool {
        self.as_run().is_some_and(|run| run.stride == 1 || run.len <= 1)
    }

    /// Each run of even steps, with its index in the span and its offset.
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
    pub(super) fn rows_at(self, index: usize) -> Axis {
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
