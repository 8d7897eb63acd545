//! Keeping some rows: those that a mask names, or those that don't start with an infinity.

use std::ops::Range;

use super::mask::Mask;
use super::stream::{Compaction, Reader, Stretch, Writer};
use crate::base::element::Element;
use crate::base::error::Result;
use crate::base::ranges::pieces;
use crate::base::scratch::Scratch;
use crate::loops::compact::selection::{MAX_ROWS, Selection};
use crate::simd::Target;

/// Keeps the rows that `mask` names or, without one, those whose first element is not infinite.
pub(super) struct Filter<'a, T> {
    pub target: Target,
    pub inputs: &'a [Reader<'a, T>],
    pub mask: Option<&'a Mask<'a>>,
    pub out: &'a Writer<'a>,
}

#[derive(Default)]
struct Buffers<T> {
    flags: Scratch<i8>,
    firsts: Scratch<T>,
    input: Scratch<T>,
    output: Scratch<T>,
}

impl<T: Element> Filter<'_, T> {
    /// Marks the finite rows among `values`.
    fn finite(&self, values: &[T], firsts: &mut Scratch<T>) -> Selection {
        let width = self.out.width;
        if width == 1 {
            return Selection::not_infinite(self.target, values);
        }
        let firsts = firsts.take(values.len().div_ceil(width));
        firsts
            .iter_mut()
            .zip(values.iter().step_by(width))
            .for_each(|(first, &value)| *first = value);
        Selection::not_infinite(self.target, firsts)
    }

    /// The elements of `rows` that one step reads: all of them, but only the first of a wide row.
    fn read<'s>(
        &self,
        input: &'s Reader<'_, T>,
        rows: Range<usize>,
        stage: &'s mut Scratch<T>,
    ) -> &'s [T] {
        let span = input.rows(rows);
        input.port.read(if input.is_wide() { span.slice(0..1) } else { span }, stage)
    }
}

impl<T: Element> Compaction for Filter<'_, T> {
    fn count(&self, part: &Stretch) -> Result<usize> {
        let (input, mut buffers) = (&self.inputs[part.stream], Buffers::default());
        Ok(match self.mask {
            Some(mask) => mask.count(part.rows.clone()),
            None if input.width == 0 => part.rows.len(),
            None => pieces(part.rows.clone(), input.rows_per_piece())
                .map(|rows| {
                    self.finite(self.read(input, rows, &mut buffers.input), &mut buffers.firsts)
                        .count()
                })
                .sum(),
        })
    }

    unsafe fn write(&self, part: &Stretch, mut room: Range<usize>) -> usize {
        let (input, mut buffers) = (&self.inputs[part.stream], Buffers::default());
        for rows in pieces(part.rows.clone(), input.rows_per_piece()) {
            let values = self.read(input, rows.clone(), &mut buffers.input);
            let selection = match self.mask {
                Some(mask) => mask.select(rows.clone(), &mut buffers.flags),
                None => self.finite(values, &mut buffers.firsts),
            };
            let end = room.end.min(room.start + selection.count());
            if !input.is_wide() {
                let fill = |out: &mut [T]| selection.compress(input.width, values, out);
                // SAFETY: the caller has `room` alone, and an input that shares its memory is staged.
                unsafe {
                    self.out.port.write(self.out.rows(room.start..end), &mut buffers.output, fill)
                };
            } else if end > room.start {
                // SAFETY: as above.
                unsafe { self.out.copy_row(input, rows.start, room.start, &mut buffers.input) };
            }
            room.start = end;
        }
        room.start
    }
}

/// Writes the numbers of the rows that `mask` names.
pub(super) struct Indices<'a, T> {
    pub mask: &'a Mask<'a>,
    pub out: Writer<'a>,
    pub index: std::marker::PhantomData<T>,
}

impl<T: Element> Compaction for Indices<'_, T> {
    fn count(&self, part: &Stretch) -> Result<usize> {
        Ok(self.mask.count(part.rows.clone()))
    }

    unsafe fn write(&self, part: &Stretch, mut room: Range<usize>) -> usize {
        let mut buffers = Buffers::<T>::default();
        let steps = buffers.input.take(part.rows.len().min(MAX_ROWS));
        (0..).zip(&mut *steps).for_each(|(step, slot)| *slot = T::from_raw(step));
        for rows in pieces(part.rows.clone(), MAX_ROWS) {
            let selection = self.mask.select(rows.clone(), &mut buffers.flags);
            let end = room.end.min(room.start + selection.count());
            let fill = |out: &mut [T]| {
                selection.compress(1, &steps[..rows.len()], out);
                out.iter_mut()
                    .for_each(|index| *index = index.plus(T::from_raw(rows.start as u64)));
            };
            // SAFETY: the caller has `room` alone.
            unsafe {
                self.out.port.write(self.out.rows(room.start..end), &mut buffers.output, fill)
            };
            room.start = end;
        }
        room.start
    }
}
