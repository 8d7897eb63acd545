//! The inner loops of the statistics. They take a [`Tile`] at a time.

pub(crate) mod outputs;
pub(crate) mod sums;

use crate::{groups::*, simd::*, view::*};

/// The values of a [`Part`] that is small enough for an inner loop.
#[derive(Clone, Copy)]
pub(crate) struct Tile<'a, T> {
    pub part: &'a Part<'a>,
    /// The members of columns, and otherwise all values as one row.
    pub rows: Rows<'a, T>,
}

impl<'a, T: Real> Tile<'a, T> {
    pub fn dense(part: &'a Part<'a>, values: &'a [T]) -> Self {
        let len = if part.is_columns() { part.count() } else { values.len() };
        Self { part, rows: Rows::dense(values, len) }
    }

    /// One `member` of the columns from `group` on. The lanes past the last are unspecified.
    #[inline(always)]
    fn pack<S: fearless_simd::Simd>(&self, simd: S, member: usize, group: usize) -> Pack<S, T> {
        match self.rows.array(member * self.rows.pitch + group) {
            Some(values) => Pack::load(simd, &values),
            None => Pack::load_start(simd, &self.rows.row(member)[group..]),
        }
    }
}

impl Part<'_> {
    /// The length of an array with a number for each result, which lanes read in whole packs.
    pub fn padded_count(&self) -> usize {
        if self.is_columns() { self.count().next_multiple_of(LANES) } else { self.count() }
    }

    /// The length of its rows, if they all have one that a single pack covers.
    #[inline(always)]
    pub fn short_row_len(&self) -> Option<usize> {
        let len = self.members.len();
        (matches!(self.arrangement, Arrangement::Rows) && (1..=LANES).contains(&len)).then_some(len)
    }
}
