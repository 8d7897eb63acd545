//! Some members of some groups, and how they lie in a buffer.

use std::ops::Range;

use crate::{base::*, view::*};

/// Member `m` of group `g` lies at `groups.offset(g) + members.offset(m)`.
#[derive(Clone, Copy)]
pub(crate) struct Grid<'a> {
    pub groups: Span<'a>,
    pub members: Span<'a>,
}

/// What a row of a buffer is.
#[derive(Clone, Copy)]
pub(crate) enum Arrangement<'a> {
    /// A group. A vector takes neighbouring members.
    Rows,
    /// One member of every group. Each group has a lane.
    Columns,
    /// One member of every group, of which these bounds cut short segments.
    Ragged(&'a [i64]),
}

/// A rectangle of a [`Grid`].
#[derive(Clone)]
pub(crate) struct Part<'a> {
    pub grid: &'a Grid<'a>,
    pub groups: Range<usize>,
    pub members: Range<usize>,
    /// The segments that the members belong to. A call that has none counts as one.
    pub segments: Range<usize>,
    pub arrangement: Arrangement<'a>,
}

impl<'a> Grid<'a> {
    /// One group of these `members`.
    pub fn line(members: Span<'a>) -> Self {
        Self { groups: Span::point(0), members }
    }

    /// All of it, in rows.
    pub fn all(&'a self) -> Part<'a> {
        let (groups, members) = (0..self.groups.len(), 0..self.members.len());
        Part { grid: self, groups, members, segments: 0..1, arrangement: Arrangement::Rows }
    }

    /// Whether the members of a group, or the groups, are neighbours in memory.
    pub fn has_neighbours(&self) -> bool {
        self.members.inner().stride == 1 || self.groups.inner().stride == 1 && self.groups.len() > 1
    }
}

impl<'a> Part<'a> {
    /// The number of results.
    pub fn count(&self) -> usize {
        self.groups.len() * self.segments.len()
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.groups.len() * self.members.len()
    }

    pub fn is_columns(&self) -> bool {
        matches!(self.arrangement, Arrangement::Columns)
    }

    /// Where the members of each result lie, for rows or one group's segments. Of columns it only tells
    /// the lengths.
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

    /// Some of its members, counted from its first.
    pub fn slice(&self, members: Range<usize>) -> Self {
        self.with_members(self.members.start + members.start..self.members.start + members.end)
    }

    /// One of its groups, with all of its members.
    pub fn group(&self, index: usize) -> Self {
        let group = self.groups.start + index;
        Self { groups: group..group + 1, ..self.clone() }
    }

    /// Visits up to `width` of its columns in one segment at a time, with the index of their first result.
    pub fn for_each_strip(&self, width: usize, visit: &mut dyn FnMut(&Self, usize)) {
        let columns = Self { segments: 0..1, arrangement: Arrangement::Columns, ..self.clone() };
        for (segment, rows) in self.segment_rows().enumerate() {
            for groups in pieces(self.groups.clone(), width) {
                let first = segment * self.groups.len() + groups.start - self.groups.start;
                visit(&Self { groups, ..columns.slice(rows.clone()) }, first);
            }
        }
    }

    /// The members of one of its groups.
    pub fn line(&self, index: usize) -> Span<'a> {
        let offset = self.grid.groups.offset(self.groups.start + index);
        self.grid.members.slice(self.members.clone()).shifted(offset)
    }

    /// Whether a row of its buffer is a member, and not a group.
    pub fn runs_down(&self) -> bool {
        !matches!(self.arrangement, Arrangement::Rows) && self.groups.len() > 1
    }

    /// Its elements, in the order of a buffer.
    pub fn region(&self) -> Region<'a> {
        self.region_in(self.grid)
    }

    /// The same groups and members of another `grid`.
    pub fn region_in<'g>(&self, grid: &Grid<'g>) -> Region<'g> {
        let groups = grid.groups.slice(self.groups.clone());
        let members = grid.members.slice(self.members.clone());
        let (rows, columns) = if self.runs_down() { (members, groups) } else { (groups, members) };
        Region { rows, columns }
    }

    /// The members of each of its segments, counted from its first. A call that has none counts as one.
    #[inline(always)]
    pub fn segment_rows(&self) -> impl Iterator<Item = Range<usize>> {
        self.rows().take(self.segments.len())
    }

    /// Visits each of the `values` in its buffer, with its place there and the number of its result.
    #[inline(always)]
    pub fn for_each_value<T>(&self, values: &mut [T], mut visit: impl FnMut(&mut T, usize, usize)) {
        if self.runs_down() {
            for (row, values) in values.chunks_mut(self.count()).enumerate() {
                for (group, value) in values.iter_mut().enumerate() {
                    visit(value, row * self.count() + group, group);
                }
            }
        } else {
            for (group, row) in self.rows().enumerate() {
                let values = values[row.clone()].iter_mut();
                values.zip(row).for_each(|(value, place)| visit(value, place, group));
            }
        }
    }
}
