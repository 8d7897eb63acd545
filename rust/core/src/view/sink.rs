//! Writing slices of one type to any output: the *finish* stage of every call.

use std::marker::PhantomData;
use std::slice;

use super::{ByteOrder, Region, Source, Stored, ViewMut};
use crate::call::Scratch;
use crate::simd::Target;
use crate::{Element, Engine};

/// Writes `T`s to a view's elements, from any number of threads. It rounds them to halves itself.
#[derive(Clone, Copy)]
pub(crate) struct Sink<'a, T> {
    pub(super) target: Target,
    stored: Stored,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T: Element> Sink<'a, T> {
    /// `T` is the view's type, or the integer of its width.
    #[inline]
    pub fn new(engine: &Engine, view: &'a mut ViewMut<'_>) -> Self {
        assert_eq!(view.layout.element_type().width(), size_of::<T>());
        Self { target: engine.target, stored: view.stored_mut(), borrow: PhantomData }
    }

    /// Also returns a source for the same elements. It stages whatever it reads, so a loop can
    /// overwrite the elements that it has read.
    #[inline]
    pub fn with_source(engine: &Engine, view: &'a mut ViewMut<'_>) -> (Self, Source<'a, T>) {
        let sink = Self::new(engine, view);
        (sink, Source::of_output(sink.target, sink.stored))
    }

    /// Where `region` starts, if it is a slice of `T` that is not empty.
    #[inline]
    pub fn slice_start(&self, region: Region<'_>) -> Option<*mut T> {
        let start = region.contiguous_start().filter(|_| region.len() > 0)?;
        Some(self.stored.plain_address(start..start + region.len() as isize)?.cast())
    }

    /// The elements one at a time, if they have an address and are stored as `T`s.
    #[inline]
    pub fn cells(&self) -> Option<Cells<'a, T>> {
        let offsets = self.stored.offsets();
        let lowest = self.stored.address(offsets.clone())?.cast();
        let is_swapped = self.stored.order == ByteOrder::Swapped;
        let cells = Cells {
            lowest,
            offsets: (offsets.start, offsets.len()),
            is_swapped,
            borrow: PhantomData,
        };
        (self.stored.encoding == T::TYPE.into()).then_some(cells)
    }

    /// Lets `fill` overwrite all of `region`, in row-major order, in place or through `stage`.
    ///
    /// # Safety
    ///
    /// Nothing else may read or write the elements of `region` during the call.
    #[inline]
    pub unsafe fn write<'r>(
        &self,
        region: impl Into<Region<'r>>,
        stage: &mut Scratch<T>,
        fill: impl FnOnce(&mut [T]),
    ) {
        let region = region.into();
        let start = self.slice_start(region);
        let values = match start {
            // SAFETY: the range is inside the view and aligned, and the caller has it alone.
            Some(start) => unsafe { slice::from_raw_parts_mut(start, region.len()) },
            None => stage.take(region.len()),
        };
        fill(values);
        if start.is_none() {
            // SAFETY: the caller has the region alone.
            unsafe { self.copy(region, values) };
        }
    }

    /// Overwrites `region` with `values`, in row-major order.
    ///
    /// # Safety
    ///
    /// As for [`write`](Self::write).
    pub unsafe fn copy<'r>(&self, region: impl Into<Region<'r>>, values: &[T]) {
        region.into().for_each_patch(&mut |patch| {
            assert!(patch.end() <= values.len());
            // SAFETY: `values` holds the patch, and the caller has it alone.
            unsafe { self.stored.store(self.target, patch, values.as_ptr().cast()) };
        });
    }
}

/// Single elements of a [`Sink`], for loops that jump about. It lasts until the next pause.
#[derive(Clone, Copy)]
pub(crate) struct Cells<'a, T> {
    lowest: *mut T,
    /// The offset of the lowest element, and how many there are from it to the highest.
    offsets: (isize, usize),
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
        let index = offset.wrapping_sub(self.offsets.0).cast_unsigned();
        assert!(index < self.offsets.1, "a walk left its view");
        let in_order = |value: T| match self.is_swapped {
            true => T::from_raw(value.to_raw().swap_bytes() >> (64 - T::BITS)),
            false => value,
        };
        let cell = self.lowest.wrapping_add(index);
        // SAFETY: the element is inside the view, and the caller has it alone.
        unsafe { cell.write_unaligned(in_order(change(in_order(cell.read_unaligned())))) };
    }
}
