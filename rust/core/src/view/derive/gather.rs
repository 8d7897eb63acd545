//! The step that reads the elements which an index names.
//!
//! The indices were checked before the call began. One that is absent, or that another thread has
//! changed since, may be anything. So each is read once here, and clamped to the table.

use std::{marker::PhantomData, ptr};

use super::{Action, Function, Leaf, Recipe, Term, evaluate::*};
use crate::view::{Axis, ByteOrder, View, convert::Conversion, moves::Matrix, region::Patch};
use crate::{base::*, simd::*};

impl Recipe {
    /// Replaces the result, an index, by the elements of `table` that it names along `axis`.
    pub(super) fn gather(&mut self, table: &View<'_>, axis: usize) {
        let (rank, rows) = (table.layout().rank(), table.layout().axes()[axis].len);
        let (table, index) = (Self::of(table), self.result);
        let term = self.merge(&table, index.condition, &mut |recipe, step, leaf| {
            if leaf.stride(axis, rank) == 0 {
                return;
            }
            let own_axis = axis + leaf.strides.len() - rank;
            let stride = std::mem::take(&mut leaf.strides[own_axis]);
            let (mut index, mut rows) = (index.value, Axis { len: rows.max(1), stride });
            if let Action::Gather { index: first, rows: len, stride, .. } = step.action {
                // Two indices make one, which counts elements from the lowest that they can name.
                let reach = rows.sweep(Axis { len, stride }.sweep(0..1));
                let mut sum = recipe.constant((-reach.start as i64).into());
                for (index, stride) in [(index, rows.stride), (first, stride)] {
                    let factors = [index, recipe.constant((stride as i64).into())];
                    let distance = recipe.apply(Function::Times, ElementType::I64, &factors);
                    sum = recipe.apply(Function::Plus, ElementType::I64, &[sum, distance]);
                }
                leaf.stored = leaf.stored.moved(reach.start);
                (index, rows) = (sum, Axis { len: reach.len(), stride: 1 });
            }
            step.action = Action::Gather { leaf: 0, index, rows: rows.len, stride: rows.stride };
        });
        self.result = Term { condition: self.both(index.condition, term.condition), ..term };
    }
}

impl Frame<'_> {
    /// Sets `out` to the block of `leaf`, moved along `rows` `by` an index of `I32` or `I64`. It may go `to` there.
    pub fn gather(&self, leaf: &Leaf, rows: Axis, by: &Block, to: Option<&Block>, out: &mut Block) {
        let (mut patch, stored) = (self.patch(leaf), &leaf.stored);
        let (element, width) = (stored.encoding.element_type(), stored.encoding.width());
        let shape = [0, 1].map(|side| by.shape[side].max(patch.shape()[side]));
        [patch.rows.len, patch.columns.len] = shape;
        let table = rows.sweep(patch.reach());
        out.reserve(element, shape, to);
        let lowest = stored.address(table.clone());
        let origin = lowest.map(|lowest| lowest.wrapping_offset(-table.start * width as isize));
        let is_plain = stored.encoding == element.into() && stored.order == ByteOrder::Native;
        let (is_raw, mut raw) = (!is_plain && origin.is_some(), Block::default());
        if is_raw {
            raw.reserve(element, shape, None);
        }
        let to = if is_raw { raw.matrix } else { out.matrix };
        with_type!(by.element == ElementType::I32, I => {
            let picks = Picks::<I> { patch, rows, index: by, narrow: PhantomData };
            match origin {
                // SAFETY: `table` covers every row that a clamped index can name, and is inside the view.
                // Both blocks are rooms for the shape, and a stored element is no wider than its type.
                Some(origin) => unsafe {
                    with_type!(width, T => picks.copy::<T>(origin.cast(), to),
                        1 => i8, 2 => i16, 4 => i32, _ => i64);
                },
                None => picks.load(self, leaf, out),
            }
        }, true => i32, false => i64);
        if is_raw {
            let conversion = Conversion::reading(stored.encoding, stored.order, element);
            // SAFETY: as above.
            unsafe { conversion.apply(self.target, shape, to, out.matrix) };
        }
    }
}

/// Where the elements of one block are in a table.
struct Picks<'a, I> {
    patch: Patch,
    rows: Axis,
    index: &'a Block,
    narrow: PhantomData<I>,
}

impl<I: Element + Into<i64>> Picks<'_, I> {
    /// The offset of the table's row that `index` names.
    ///
    /// # Safety
    ///
    /// `index` must point into the block of indices.
    #[inline(always)]
    unsafe fn row_offset(rows: Axis, index: *const I) -> isize {
        // SAFETY: the caller vouches for the address.
        let index: i64 = unsafe { index.read_volatile() }.into();
        rows.at((index as usize).min(rows.len - 1))
    }

    /// The offset of the block's element in `row` and `column`.
    #[inline(always)]
    fn offset(&self, row: usize, column: usize) -> isize {
        let index = self.index.matrix.from([row, column], size_of::<I>()).start.cast();
        // SAFETY: the row and the column are inside the block of indices.
        let picked = unsafe { Self::row_offset(self.rows, index) };
        self.patch.offset + self.patch.rows.at(row) + self.patch.columns.at(column) + picked
    }

    /// Copies the elements as they are stored.
    ///
    /// # Safety
    ///
    /// Every [`offset`](Self::offset) from `origin` must be readable, and `to` a room for the patch.
    unsafe fn copy<T: Element>(&self, origin: *const T, to: Matrix) {
        let (Patch { rows, columns, .. }, table) = (self.patch, self.rows);
        for row in 0..rows.len {
            let start = to.from([row, 0], size_of::<T>()).start;
            // SAFETY: the caller vouches for the room.
            let out = unsafe { std::slice::from_raw_parts_mut(start.cast::<T>(), columns.len) };
            if self.index.shape[1] > 1 {
                let first = origin.wrapping_offset(self.patch.offset + rows.at(row));
                let indices = self.index.matrix.from([row, 0], size_of::<I>()).start.cast::<I>();
                let (is_plain, unit) =
                    (columns.stride == 0 && table.stride == 1, Axis { stride: 1, ..table });
                let fours = if is_plain { out.as_chunks_mut::<4>().0 } else { &mut [] };
                for (four, out) in fours.iter_mut().enumerate() {
                    // SAFETY: as below. Without the multiplications it takes half the time.
                    *out = std::array::from_fn(|lane| unsafe {
                        let offset = Self::row_offset(unit, indices.add(4 * four + lane));
                        first.wrapping_offset(offset).read_unaligned()
                    });
                }
                let done = 4 * fours.len();
                for (column, out) in out.iter_mut().enumerate().skip(done) {
                    // SAFETY: there is an index for each column, and the caller vouches for the rest.
                    *out = unsafe {
                        let picked = Self::row_offset(table, indices.add(column));
                        first.wrapping_offset(columns.at(column) + picked).read_unaligned()
                    };
                }
                continue;
            }
            let from = origin.wrapping_offset(self.offset(row, 0));
            if columns.stride == 1 && size_of_val(out) >= 32 {
                let later = self.offset((row + ROWS_AHEAD).min(rows.len - 1), 0);
                let len = out.len().min(PREFETCHED_BYTES / size_of::<T>());
                prefetch_run(origin.wrapping_offset(later), len);
                // SAFETY: the caller vouches for the row, and `out` is no part of the table.
                unsafe { ptr::copy_nonoverlapping(from.cast(), start, size_of_val(out)) };
            } else {
                for (column, out) in out.iter_mut().enumerate() {
                    // SAFETY: the caller vouches for the row.
                    *out = unsafe { from.wrapping_offset(columns.at(column)).read_unaligned() };
                }
            }
        }
    }

    /// For a table with no address: asks for each row, or each element, on its own.
    fn load(&self, frame: &Frame<'_>, leaf: &Leaf, out: &Block) {
        let len = if self.index.shape[1] > 1 { 1 } else { out.shape[1] };
        let columns = Axis { len, ..self.patch.columns };
        for row in 0..out.shape[0] {
            for column in (0..out.shape[1]).step_by(len) {
                let run = Patch::dense(self.offset(row, column), Axis::POINT, columns);
                let run = Patch { index: row * out.matrix.strides[0] as usize + column, ..run };
                // SAFETY: the run's place is inside `out`.
                unsafe { leaf.stored.load(frame.target, run, out.element, out.matrix.start) };
            }
        }
    }
}
