//! Matrices of element offsets, and their cutting into evenly spaced patches.

use std::ops::Range;

use super::{moves::Matrix, walk::*};
use crate::base::*;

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
    pub fn dense(offset: isize, rows: Axis, columns: Axis) -> Self {
        Self { offset, rows, columns, index: 0, pitch: columns.len }
    }

    pub fn len(self) -> usize {
        self.rows.len * self.columns.len
    }

    /// Some `rows` and `columns` of it.
    #[inline(always)]
    pub fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        Self {
            offset: self.offset + self.rows.at(rows.start) + self.columns.at(columns.start),
            rows: Axis { len: rows.len(), ..self.rows },
            columns: Axis { len: columns.len(), ..self.columns },
            index: self.index + rows.start * self.pitch + columns.start,
            pitch: self.pitch,
        }
    }

    pub fn shape(self) -> [usize; 2] {
        [self.rows.len, self.columns.len]
    }

    /// Its elements, given the address of the first.
    pub fn matrix(self, start: *mut u8) -> Matrix {
        Matrix { start, strides: [self.rows.stride, self.columns.stride] }
    }

    /// Its place in a copy that starts at `start`, with elements of `width` bytes.
    pub fn in_copy(self, start: *const u8, width: usize) -> Matrix {
        Matrix::rows(start.wrapping_add(self.index * width), self.pitch)
    }

    /// Whether its elements follow each other, both in the view and in the copy.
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
    pub fn for_each_block(self, limit: usize, mut visit: impl FnMut(Self)) {
        let is_crossed = self.rows.spread() < self.columns.spread();
        for_each_block(self.shape(), is_crossed, limit, |[row, column], [rows, columns]| {
            visit(self.part(row..row + rows, column..column + columns));
        });
    }

    /// The offsets from its lowest element to its highest.
    pub fn reach(self) -> Range<isize> {
        self.rows.sweep(self.columns.sweep(self.offset..self.offset + 1))
    }

    /// Where it ends in the copy.
    pub fn end(self) -> usize {
        self.index + (self.rows.len - 1) * self.pitch + self.columns.len
    }
}

impl<'a> From<Span<'a>> for Region<'a> {
    fn from(columns: Span<'a>) -> Self {
        Self { rows: Span::point(0), columns }
    }
}

impl<'a> Region<'a> {
    pub fn rows(self, rows: Range<usize>) -> Self {
        Self { rows: self.rows.slice(rows), ..self }
    }

    pub fn columns(self, columns: Range<usize>) -> Self {
        Self { columns: self.columns.slice(columns), ..self }
    }

    pub fn transposed_if(self, is_wanted: bool) -> Self {
        if is_wanted { Self { rows: self.columns, columns: self.rows } } else { self }
    }

    pub fn row(self, index: usize) -> Span<'a> {
        self.columns.shifted(self.rows.offset(index))
    }

    pub fn len(self) -> usize {
        self.rows.len() * self.columns.len()
    }

    /// The offsets of the region, if it is one unbroken row-major block and is not empty.
    pub fn as_range(&self) -> Option<Range<isize>> {
        let patch = self.as_patch().filter(|patch| patch.is_run())?;
        Some(patch.offset..patch.offset + patch.len() as isize)
    }

    /// The region as one patch, if it is one and is not empty.
    #[inline(always)]
    pub fn as_patch(&self) -> Option<Patch> {
        let (rows, columns) = (self.rows.as_run()?, self.columns.as_run()?);
        (self.len() > 0).then(|| Patch::dense(self.row(0).offset(0), rows, columns))
    }

    pub fn for_each_patch(self, visit: &mut dyn FnMut(Patch)) {
        match self.as_patch() {
            Some(patch) => visit(patch),
            None if self.len() > 0 => self.for_each_of_many(visit),
            None => {}
        }
    }

    /// As [`for_each_patch`](Self::for_each_patch), but each patch is some rows and columns of the region.
    pub fn for_each_rectangle(self, visit: &mut dyn FnMut(Patch)) {
        let pitch = self.columns.len();
        for (column, across, columns) in self.columns.runs() {
            for (row, down, rows) in self.rows.runs() {
                let (offset, index) = (down + across, row * pitch + column);
                visit(Patch { offset, rows, columns, index, pitch });
            }
        }
    }

    fn for_each_of_many(self, visit: &mut dyn FnMut(Patch)) {
        let width = self.columns.len();
        for (row, row_offset, rows) in self.rows.runs() {
            let mut column = 0;
            while column < width {
                let columns = self.columns.run_at(column);
                // A single row has a loop to spare, which can take many short runs at once.
                let (runs, pitch) = match rows.len {
                    1 => (self.columns.rows_at(column), columns.len),
                    _ => (rows, width),
                };
                let offset = row_offset + self.columns.offset(column);
                visit(Patch { offset, rows: runs, columns, index: row * width + column, pitch });
                column += if rows.len == 1 { runs.len * columns.len } else { columns.len };
            }
        }
    }
}
