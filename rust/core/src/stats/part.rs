//! Some members of some groups, and how they lie in a buffer.

use std::ops::Range;

use crate::simd::LANES;
use crate::view::{Region, Span};

/// Member `m` of group `g` lies at `groups.offset(g) + members.offset(m)`.
#[derive(Clone, Copy)]
pub(super) struct Grid<'a> {
    pub groups: Span<'a>,
    pub members: Span<'a>,
}

/// What a row of a buffer is.
#[derive(Clone, Copy)]
pub(super) enum Arrangement<'a> {
    /// A group. A vector takes neighbouring members.
    Rows,
    /// One member of every group. Each group has a lane.
    Columns,
    /// A segment: the grid has one group, and these bounds cut its members into the real ones.
    Ragged(&'a [i64]),
}

/// A rectangle of a [`Grid`].
#[derive(Clone)]
pub(super) struct Part<'a> {
    pub groups: Range<usize>,
    pub members: Range<usize>,
    /// The segments that the members belong to. A call that has none counts as one.
    pub segments: Range<usize>,
    pub arrangement: Arrangement<'a>,
}

impl Part<'_> {
    /// The number of results.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.groups.len() * self.segments.len()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.groups.len() * self.members.len()
    }

    #[inline(always)]
    pub fn is_columns(&self) -> bool {
        matches!(self.arrangement, Arrangement::Columns)
    }

    /// The length of an array with a number for each result, which lanes read in whole packs.
    #[inline(always)]
    pub fn padded_count(&self) -> usize {
        if self.is_columns() { self.count().next_multiple_of(LANES) } else { self.count() }
    }

    /// The length of its rows, if they all have one that a single pack covers.
    #[inline(always)]
    pub fn short_row_len(&self) -> Option<usize> {
        let len = self.members.len();
        (matches!(self.arrangement, Arrangement::Rows) && (1..=LANES).contains(&len)).then_some(len)
    }

    /// Where the members of each result lie. Of columns it only tells the lengths.
    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        let bounds = if let Arrangement::Ragged(bounds) = self.arrangement { bounds } else { &[] };
        let (origin, len, mut end) = (self.members.start, self.members.len(), 0);
        (1..self.count() + 1).map(move |next| {
            let start = end;
            end = bounds.get(next).map_or(start + len, |&bound| bound as usize - origin);
            start..end
        })
    }

    pub fn with_members(&self, members: Range<usize>) -> Self {
        Self { members, ..self.clone() }
    }

    /// Its elements in `grid`, in the order of a buffer.
    pub fn region<'g>(&self, grid: Grid<'g>) -> Region<'g> {
        let groups = grid.groups.slice(self.groups.clone());
        let members = grid.members.slice(self.members.clone());
        let (rows, columns) = if self.is_columns() { (members, groups) } else { (groups, members) };
        Region { rows, columns }
    }

    /// In a buffer of its `values`, replaces those whose flag is zero by their group's `filler`.
    pub fn fill_absent<T: Copy>(
        &self,
        values: &mut [T],
        flags: &[i8],
        filler: impl Fn(usize) -> T,
    ) {
        let pick =
            |value: &mut T, flag: i8, filler| *value = if flag == 0 { filler } else { *value };
        if self.is_columns() {
            for (row, flags) in values.chunks_mut(self.count()).zip(flags.chunks(self.count())) {
                for (group, (value, &flag)) in row.iter_mut().zip(flags).enumerate() {
                    pick(value, flag, filler(group));
                }
            }
        } else {
            for (group, row) in self.rows().enumerate() {
                let filler = filler(group);
                for (value, &flag) in values[row.clone()].iter_mut().zip(&flags[row]) {
                    pick(value, flag, filler);
                }
            }
        }
    }
}

/// The values of a [`Part`] that is small enough for an inner loop.
#[derive(Clone, Copy)]
pub(super) struct Tile<'a, T> {
    pub part: &'a Part<'a>,
    pub values: &'a [T],
    /// The distance between two members of a column.
    pub pitch: usize,
}

impl<'a, T> Tile<'a, T> {
    pub fn dense(part: &'a Part<'a>, values: &'a [T]) -> Self {
        Self { part, values, pitch: part.count() }
    }
}
