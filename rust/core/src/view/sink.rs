//! Writing slices to any output: the *finish* stage of every call.
//!
//! Tasks share an output as [`Claim`]s, which the borrow checker keeps apart.

use std::{marker::PhantomData, ops::Range, slice};

use super::{ByteOrder, Region, Source, Span, Stored, ViewMut};
use crate::{base::*, exec::Engine, simd::*};

/// Writes to a view's elements, which are distinct, from any number of threads. It rounds to halves itself.
#[derive(Clone, Copy)]
pub(crate) struct Sink<'a> {
    target: Target,
    stored: Stored,
    /// Whether it never lends its memory out.
    stages: bool,
    borrow: PhantomData<&'a mut [u8]>,
}

impl<'a> Sink<'a> {
    /// # Panics
    ///
    /// If `view` overlaps itself, which each call has refused before.
    pub fn new(engine: &Engine, view: &'a mut ViewMut<'_>) -> Self {
        assert!(view.layout.check_distinct().is_ok());
        let stored = view.stored_mut();
        let stages = stored.memory.loan().is_some_and(|loan| loan.is_read);
        Self { target: engine.target, stored, stages, borrow: PhantomData }
    }

    /// The type of the elements.
    pub fn element(&self) -> ElementType {
        self.stored.encoding.element_type().as_number()
    }

    /// A source for the same elements, as their type or the integer of its width. It stages whatever
    /// it reads, so a loop can overwrite the elements that it has read.
    pub fn source<T: Element>(&self) -> Source<'a, T> {
        Source::of_output(self.target, self.stored)
    }

    /// The elements one at a time, if they have an address and are stored as `T`s.
    pub fn cells<T: Element>(&self) -> Option<Cells<'a, T>> {
        let offsets = self.stored.offsets();
        let lowest = self.stored.address(offsets.clone())?.cast();
        let is_swapped = self.stored.order == ByteOrder::Swapped;
        let (first, len) = (offsets.start, offsets.len());
        let cells = Cells { lowest, first, len, is_swapped, borrow: PhantomData };
        (self.stored.encoding == T::TYPE.into()).then_some(cells)
    }

    /// # Safety
    ///
    /// `region` must name each element once at most. While the claim lives, nothing else may write
    /// them, and only the holder of each part may read it, through a source that stages.
    pub unsafe fn claim(self, region: impl Into<Region<'a>>) -> Claim<'a> {
        Claim { sink: self, region: region.into() }
    }
}

/// The sole right to write a matrix of a sink's elements. Like a `&mut` slice, it can be narrowed and
/// split, but not copied. A sequence is a matrix of one row.
pub(crate) struct Claim<'a> {
    sink: Sink<'a>,
    region: Region<'a>,
}

impl<'a> Claim<'a> {
    pub fn all(&mut self) -> Claim<'_> {
        Claim { sink: self.sink, region: self.region }
    }

    pub fn rows(&mut self, rows: Range<usize>) -> Claim<'_> {
        Claim { sink: self.sink, region: self.region.rows(rows) }
    }

    pub fn columns(&mut self, columns: Range<usize>) -> Claim<'_> {
        Claim { sink: self.sink, region: self.region.columns(columns) }
    }

    /// Swaps rows and columns if that `is_wanted`.
    pub fn transposed_if(self, is_wanted: bool) -> Self {
        Self { region: self.region.transposed_if(is_wanted), ..self }
    }

    /// If that `is_wanted`, a [`write`](Self::write) touches the elements only once `fill` is done.
    pub fn staged_if(mut self, is_wanted: bool) -> Self {
        self.sink.stages |= is_wanted;
        self
    }

    /// Splits it into `len` columns at a time.
    pub fn by_columns(self, len: usize) -> impl DoubleEndedIterator<Item = (Range<usize>, Self)> {
        let Self { sink, region } = self;
        pieces(0..region.columns.len(), len)
            .map(move |part| (part.clone(), Self { sink, region: region.columns(part) }))
    }

    /// Splits off the first `len` columns.
    pub fn split_off(&mut self, len: usize) -> Self {
        let first = Self { sink: self.sink, region: self.region.columns(0..len) };
        self.region = self.region.columns(len..self.region.columns.len());
        first
    }

    /// Splits it into `len` rows at a time.
    pub fn by_rows(self, len: usize) -> impl DoubleEndedIterator<Item = (Range<usize>, Self)> {
        let parts = self.transposed_if(true).by_columns(len);
        parts.map(|(rows, part)| (rows, part.transposed_if(true)))
    }

    /// Where it starts, if it is a slice that is not empty.
    #[inline(never)]
    pub fn address(&self) -> Option<*const u8> {
        let offsets = self.region.as_range().filter(|_| !self.sink.stages)?;
        Some(self.sink.stored.plain_address(offsets)?)
    }

    /// The longest piece of a sequence that a [`write`](Self::write) covers in place, or within the first cache.
    pub fn piece_len(&self) -> usize {
        if self.address().is_some() { usize::MAX } else { STAGE }
    }

    /// Lets `fill` overwrite all elements, in row-major order, in place or through `stage`. `T` is their
    /// type, or the integer of its width.
    pub fn write<T: Element>(self, stage: &mut Scratch<T>, fill: impl FnOnce(&mut [T])) {
        assert_eq!(self.sink.element().width(), size_of::<T>());
        let (start, len) = (self.address(), self.region.len());
        let values = match start {
            // SAFETY: the range is inside the view and aligned, and the claim has it alone.
            Some(start) => unsafe { slice::from_raw_parts_mut(start.cast_mut().cast(), len) },
            None => stage.take(len),
        };
        fill(values);
        if start.is_none() {
            self.copy(values);
        }
    }

    /// Overwrites all elements with `values`, converted, in row-major order.
    pub fn store<T: Element>(self, values: &[T]) {
        self.store_bytes(T::TYPE, bytemuck::cast_slice(values));
    }

    /// Overwrites all elements with the bits of `values`, which have their width.
    pub fn copy<T: Element>(self, values: &[T]) {
        assert_eq!(self.sink.element().width(), size_of::<T>());
        self.store_bytes(self.sink.element(), bytemuck::cast_slice(values));
    }

    /// `values` are those of a slice whose items have the width of `element`.
    #[inline(never)]
    fn store_bytes(&self, element: ElementType, values: &[u8]) {
        self.region.for_each_patch(&mut |patch| {
            assert!(patch.end() * element.width() <= values.len());
            // SAFETY: `values` are aligned and hold the patch, which the claim has alone.
            unsafe { self.sink.stored.store(self.sink.target, patch, element, values.as_ptr()) };
        });
    }

    /// As [`copy`](Self::copy) for a sequence, but leaves the elements whose flag is zero untouched.
    pub fn copy_where<T: Element>(mut self, values: &[T], flags: &[i8]) {
        assert!(values.len() == self.region.len() && flags.len() == values.len());
        self.sink.stages = false;
        let has_width = self.sink.element().width() == size_of::<T>();
        if let Some(start) = self.address().filter(|_| has_width) {
            return vectorized!(self.sink.target, _isa => {
                for (index, (&value, &flag)) in values.iter().zip(flags).enumerate() {
                    if flag != 0 {
                        // SAFETY: the index is inside the region, which the claim has alone.
                        unsafe { start.cast::<T>().cast_mut().add(index).write(value) };
                    }
                }
            });
        }
        let mut start = 0;
        for run in flags.chunk_by(|&a, &b| (a == 0) == (b == 0)) {
            let part = start..start + run.len();
            start = part.end;
            if run[0] != 0 {
                self.columns(part.clone()).copy(&values[part]);
            }
        }
    }

    /// Sets all of a sequence to the bits of `value`, on as many threads as pay.
    pub fn fill<T: Element>(self, engine: &Engine, value: T) {
        let len = self.region.len();
        let crew = engine.crew(len * size_of::<T>());
        crew.run(self.by_columns(crew.task_len(len)), |(_, part)| {
            let (len, mut stage) = (part.piece_len(), Scratch::default());
            part.by_columns(len)
                .for_each(|(_, piece)| piece.write(&mut stage, |values| values.fill(value)));
        });
    }

    /// Copies as many elements `from` a source to a sequence, front to back.
    pub fn transfer<T: Element>(mut self, source: &Source<T>, from: Span, stage: &mut Scratch<T>) {
        source.for_each(from, stage, |index, values| {
            self.columns(index..index + values.len()).copy(values)
        });
    }
}

/// Single elements of a [`Sink`], for loops that jump about. It lasts until the next pause.
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a, T> {
    lowest: *mut T,
    /// The offset of the lowest element, and how many there are from it to the highest.
    first: isize,
    len: usize,
    is_swapped: bool,
    borrow: PhantomData<&'a [T]>,
}

impl<T: Element> Cells<'_, T> {
    /// Replaces the element at `offset` by `change` of it.
    ///
    /// # Safety
    ///
    /// Nothing else may read or write the element, and no pause may have come since [`Sink::cells`].
    #[inline(always)]
    pub unsafe fn update(self, offset: isize, change: impl FnOnce(T) -> T) {
        let index = offset.wrapping_sub(self.first).cast_unsigned();
        assert!(index < self.len, "a walk left its view");
        let in_order = |value: T| match self.is_swapped {
            true => T::from_raw(value.to_raw().swap_bytes() >> (64 - T::BITS)),
            false => value,
        };
        let cell = self.lowest.wrapping_add(index);
        // SAFETY: the element is inside the view, and the caller has it alone.
        unsafe { cell.write_unaligned(in_order(change(in_order(cell.read_unaligned())))) };
    }
}
