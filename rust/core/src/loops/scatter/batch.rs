//! Edges as the inner loops take them.

use std::ops::Range;

use crate::base::{Element, Scratch};
use crate::loops::compact::selection::Selection;

/// What the edges of a [`EdgeBatch`] carry.
#[derive(Clone, Copy)]
pub(crate) enum Carried<'a, T> {
    /// Edge `i` carries row `i`.
    Each(&'a [T]),
    /// Edge `i` carries row `picks[i]`.
    Picked { table: &'a [T], picks: &'a [i32] },
    /// Each edge carries this one value.
    Constant(T),
}

/// Some columns of consecutive edges. Its indices may be out of range, and may even be changing.
#[derive(Clone, Copy)]
pub(crate) struct EdgeBatch<'a, T> {
    pub targets: &'a [i32],
    pub carried: Carried<'a, T>,
    /// A flag for each element that is carried, if any may be absent. Those read as neutral values.
    pub present: Option<&'a [i8]>,
    pub first_edge: usize,
    pub first_column: usize,
    pub width: usize,
}

/// Room for the edges that [`EdgeBatch::select`] keeps.
#[derive(Default)]
pub(crate) struct SelectionBuffers<T> {
    targets: Scratch<i32>,
    picks: Scratch<i32>,
    values: Scratch<T>,
}

impl<'a, T: Element> Carried<'a, T> {
    /// The rows, and which of them each edge carries if not its own.
    #[inline(always)]
    pub fn rows(self) -> (&'a [T], Option<&'a [i32]>) {
        match self {
            Self::Each(table) => (table, None),
            Self::Picked { table, picks } => (table, Some(picks)),
            Self::Constant(_) => unreachable!("a constant is a single value"),
        }
    }

    /// One `column` of rows of `width`, for as many edges as `room` has elements.
    pub fn column(self, column: usize, width: usize, room: &'a mut [T]) -> &'a [T] {
        match self {
            Self::Each(values) if width == 1 => return values,
            Self::Each(values) => {
                let rows = values.chunks_exact(width);
                room.iter_mut().zip(rows).for_each(|(value, row)| *value = row[column]);
            }
            Self::Picked { table, picks } => {
                for (value, pick) in room.iter_mut().zip(picks) {
                    // A pick out of range makes the call fail, whatever it carries.
                    let at = load_once(pick).wrapping_mul(width).wrapping_add(column);
                    *value = table.get(at).copied().unwrap_or(T::ZERO);
                }
            }
            Self::Constant(value) => room.fill(value),
        }
        room
    }

    #[inline]
    pub fn slice(self, edges: Range<usize>, width: usize) -> Self {
        match self {
            Self::Each(values) => Self::Each(&values[edges.start * width..edges.end * width]),
            Self::Picked { table, picks } => Self::Picked { table, picks: &picks[edges] },
            Self::Constant(_) => self,
        }
    }
}

impl<'a, T: Element> EdgeBatch<'a, T> {
    #[inline]
    pub fn new(first: usize, targets: &'a [i32], carried: Carried<'a, T>, width: usize) -> Self {
        Self { targets, carried, present: None, first_edge: first, first_column: 0, width }
    }

    #[inline]
    pub fn slice(self, edges: Range<usize>) -> Self {
        let carried = self.carried.slice(edges.clone(), self.width);
        Self::new(edges.start, &self.targets[edges], carried, self.width)
    }

    /// The edges of single values that `selection` marks.
    pub fn select(self, selection: &Selection, buffers: &'a mut SelectionBuffers<T>) -> Self {
        let mut carried = self.carried;
        match &mut carried {
            Carried::Each(values) => *values = selected(selection, values, &mut buffers.values),
            Carried::Picked { picks, .. } => {
                *picks = selected(selection, picks, &mut buffers.picks)
            }
            Carried::Constant(_) => {}
        }
        let targets = selected(selection, self.targets, &mut buffers.targets);
        Self::new(self.first_edge, targets, carried, 1)
    }
}

pub(crate) fn selected<'s, T: Element>(
    selection: &Selection,
    values: &[T],
    scratch: &'s mut Scratch<T>,
) -> &'s [T] {
    let own = &mut scratch.take(values.len())[..selection.count()];
    selection.compress(1, values, own);
    own
}

/// A negative index comes out as 2^31 or more, which is past any array.
#[inline(always)]
pub(crate) fn load_once(index: &i32) -> usize {
    // SAFETY: a reference is valid for reads.
    unsafe { std::ptr::read_volatile(index) }.cast_unsigned() as usize
}
