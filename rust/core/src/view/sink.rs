//! Writing slices to any output: the *finish* stage of every call.

use std::marker::PhantomData;
use std::slice;

use super::ViewMut;
use super::layout::ByteOrder;
use super::region::Region;
use super::source::Source;
use super::stored::Stored;
use crate::base::element::{Element, ElementType};
use crate::base::scratch::Scratch;
use crate::exec::Engine;
use crate::simd::Target;

/// Writes to a view's elements, which are distinct, from any number of threads. It rounds to halves itself.
#[derive(Clone, Copy)]
pub(crate) struct Sink<'a> {
    pub(super) target: Target,
    stored: Stored,
    /// Whether it never lends its memory out.
    pub(super) stages: bool,
    borrow: PhantomData<&'a mut [u8]>,
}

impl<'a> Sink<'a> {
    /// # Panics
    ///
    /// If `view` overlaps itself, which each call has refused before.
    #[inline]
    pub fn new(engine: &Engine, view: &'a mut ViewMut<'_>) -> Self {
        assert!(view.layout.check_distinct().is_ok());
        let stored = view.stored_mut();
        let stages = stored.memory.loan().is_some_and(|loan| loan.is_read);
        Self { target: engine.target, stored, stages, borrow: PhantomData }
    }

    /// The type of the elements.
    #[inline]
    pub fn element(&self) -> ElementType {
        self.stored.encoding.element_type().as_number()
    }

    /// A source for the same elements, as their type or the integer of its width. It stages whatever
    /// it reads, so a loop can overwrite the elements that it has read.
    #[inline]
    pub fn source<T: Element>(&self) -> Source<'a, T> {
        Source::of_output(self.target, self.stored)
    }

    /// Where `region` starts, if it is a slice that is not empty.
    #[inline(never)]
    pub fn slice_start(&self, region: &Region<'_>) -> Option<*mut u8> {
        let start = region.contiguous_start().filter(|_| region.len() > 0 && !self.stages)?;
        self.stored.plain_address(start..start + region.len() as isize)
    }

    /// The elements one at a time, if they have an address and are stored as `T`s.
    #[inline]
    pub fn cells<T: Element>(&self) -> Option<Cells<'a, T>> {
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

    /// Lets `fill` overwrite all of `region`, in row-major order, in place or through `stage`. `T` is
    /// the type of the elements, or the integer of its width.
    ///
    /// # Safety
    ///
    /// Nothing else may read or write the elements of `region` during the call.
    #[inline]
    pub unsafe fn write<'r, T: Element>(
        &self,
        region: impl Into<Region<'r>>,
        stage: &mut Scratch<T>,
        fill: impl FnOnce(&mut [T]),
    ) {
        assert_eq!(self.element().width(), size_of::<T>());
        let region = region.into();
        let start = self.slice_start(&region);
        let values = match start {
            // SAFETY: the range is inside the view and aligned, and the caller has it alone.
            Some(start) => unsafe { slice::from_raw_parts_mut(start.cast(), region.len()) },
            None => stage.take(region.len()),
        };
        fill(values);
        if start.is_none() {
            // SAFETY: the caller has the region alone.
            unsafe { self.store(&region, self.element(), bytemuck::cast_slice(values)) };
        }
    }

    /// Overwrites `region` with the `element`s in `values`, converted, in row-major order.
    ///
    /// # Safety
    ///
    /// As for [`write`](Self::write), and the values must be aligned.
    #[inline(never)]
    pub unsafe fn store(&self, region: &Region<'_>, element: ElementType, values: &[u8]) {
        region.for_each_patch(&mut |patch| {
            assert!(patch.end() * element.width() <= values.len());
            // SAFETY: `values` holds the patch, and the caller has it alone.
            unsafe { self.stored.store(self.target, patch, element, values.as_ptr()) };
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
