//! The step that reads the rows which an index names.
//!
//! The indices were checked before the call began. One that is absent, or that another thread has
//! changed since, may be anything. So each is read once here, and clamped to the table.

use super::Leaf;
use super::block::Block;
use super::evaluate::Frame;
use crate::element::{with_type, with_width};
use crate::simd::prefetch_run;
use crate::view::{Axis, Patch};
use crate::{ByteOrder, Element, ElementType, Encoding};

/// How many rows ahead a gather of whole rows prefetches, and how much of each.
const ROWS_AHEAD: usize = 4;
const PREFETCHED_BYTES: usize = 512;

impl Frame<'_> {
    /// The block of `leaf`, moved along `rows` by `index`.
    pub fn gather(
        &self,
        leaf: &Leaf,
        rows: Axis,
        index: &Block,
        destination: Option<Block>,
    ) -> Block {
        let (mut patch, stored) = (self.patch(leaf), &leaf.stored);
        let (element, width) = (stored.encoding.element_type(), stored.encoding.width());
        let shape = [index.rows.max(patch.rows.len), index.columns.max(patch.columns.len)];
        (patch.rows.len, patch.columns.len) = (shape[0], shape[1]);
        let (reach, far) = (patch.reach(), rows.at(rows.len - 1));
        let table = reach.start + far.min(0)..reach.end + far.max(0);
        let mut out = self.room(element, shape, destination);
        with_type!(index.element == ElementType::I32, I => {
            let picks = Picks::<I> { patch, rows, index, narrow: std::marker::PhantomData };
            let Some(lowest) = stored.address(table.clone()) else {
                picks.load(self, leaf, &mut out);
                return out;
            };
            let origin = lowest.wrapping_offset(-table.start * width as isize);
            let is_plain = stored.encoding == element.into() && stored.order == ByteOrder::Native;
            let mut raw = (!is_plain).then(|| Block::new(same_width(stored.encoding), shape));
            let gathered = raw.as_mut().unwrap_or(&mut out);
            // SAFETY: `table` covers every row that a clamped index can name, and is inside the view.
            with_width!(gathered.element, T => unsafe { picks.copy::<T>(origin.cast(), gathered) });
            if let Some(raw) = raw {
                raw.decode_to(self.target, stored.encoding, stored.order, &mut out);
            }
        }, true => i32, false => i64);
        out
    }
}

/// A type that holds the bits of an element in `encoding`.
fn same_width(encoding: Encoding) -> ElementType {
    match encoding {
        Encoding::Plain(element) => element,
        Encoding::U8 | Encoding::Bit => ElementType::I8,
        Encoding::Float16 | Encoding::Bfloat16 | Encoding::U16 => ElementType::I16,
        Encoding::U32 => ElementType::I32,
    }
}

/// Where the elements of one block are in a table.
struct Picks<'a, I> {
    patch: Patch,
    rows: Axis,
    index: &'a Block,
    narrow: std::marker::PhantomData<I>,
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
        let index = self.index.row_start::<I>(row).wrapping_add(column.min(self.index.columns - 1));
        // SAFETY: the row and the column are inside the block of indices.
        let picked = unsafe { Self::row_offset(self.rows, index) };
        self.patch.offset + self.patch.rows.at(row) + self.patch.columns.at(column) + picked
    }

    /// Copies the elements as they are stored.
    ///
    /// # Safety
    ///
    /// Every [`offset`](Self::offset) from `origin` must be readable.
    unsafe fn copy<T: Element>(&self, origin: *const T, out: &mut Block) {
        let (Patch { rows, columns, .. }, table) = (self.patch, self.rows);
        for row in 0..rows.len {
            let out = out.row_mut::<T>(row);
            if self.index.columns > 1 {
                assert_eq!(self.index.columns, out.len());
                let first = origin.wrapping_offset(self.patch.offset + rows.at(row));
                let indices = self.index.row_start::<I>(row);
                if columns.stride == 0 && table.stride == 1 {
                    let table = Axis { stride: 1, ..table };
                    for (column, out) in out.iter_mut().enumerate() {
                        // SAFETY: as below. Without the multiplications it takes half the time.
                        *out = unsafe {
                            first
                                .wrapping_offset(Self::row_offset(table, indices.add(column)))
                                .read_unaligned()
                        };
                    }
                    continue;
                }
                for (column, out) in out.iter_mut().enumerate() {
                    // SAFETY: there is an index for each column, and the caller vouches for the rest.
                    *out = unsafe {
                        let offset =
                            columns.at(column) + Self::row_offset(table, indices.add(column));
                        first.wrapping_offset(offset).read_unaligned()
                    };
                }
                continue;
            }
            let from = origin.wrapping_offset(self.offset(row, 0));
            if columns.stride == 1 && size_of_val(out) >= 32 {
                let later =
                    origin.wrapping_offset(self.offset((row + ROWS_AHEAD).min(rows.len - 1), 0));
                prefetch_run(later, out.len().min(PREFETCHED_BYTES / size_of::<T>()));
                // SAFETY: the caller vouches for the row, and `out` is no part of the table.
                unsafe {
                    out.as_mut_ptr()
                        .cast::<u8>()
                        .copy_from_nonoverlapping(from.cast(), size_of_val(out))
                };
            } else {
                for (column, out) in out.iter_mut().enumerate() {
                    // SAFETY: the caller vouches for the row.
                    *out = unsafe { from.wrapping_offset(columns.at(column)).read_unaligned() };
                }
            }
        }
    }

    /// For a table with no address: asks for each row, or each element, on its own.
    fn load(&self, frame: &Frame<'_>, leaf: &Leaf, out: &mut Block) {
        let len = if self.index.columns > 1 { 1 } else { out.columns };
        for row in 0..out.rows {
            for column in (0..out.columns).step_by(len) {
                let run = Patch::dense(
                    self.offset(row, column),
                    Axis::POINT,
                    Axis { len, ..self.patch.columns },
                );
                let run = Patch { index: row * out.pitch() as usize + column, ..run };
                // SAFETY: the run's place is inside `out`.
                unsafe { leaf.stored.load(frame.target, run, out.element, out.start()) };
            }
        }
    }
}
