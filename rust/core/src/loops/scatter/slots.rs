//! The output of a scatter, as the inner loops write it.

use std::marker::PhantomData;

use super::batch::load_once;
use crate::base::Element;
use crate::view::ViewMut;

/// What an element that is hit starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    /// The value that the output holds.
    Output,
    Identity,
}

/// Consecutive slots of an output, of `width` elements each. Those that no edge hits may be another
/// thread's, so a reference is only ever made to an element or a row that is hit.
pub(crate) struct Slots<'a, T> {
    pub first: usize,
    pub width: usize,
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it stands for a unique borrow of its elements.
unsafe impl<T: Send> Send for Slots<'_, T> {}

impl<'a, T: Element> Slots<'a, T> {
    #[inline]
    pub fn new(values: &'a mut [T], width: usize) -> Self {
        Self { first: 0, width, start: values.as_mut_ptr(), len: values.len(), borrow: PhantomData }
    }

    /// The elements of `out`, if they are plain neighbours. They last until the next pause.
    #[inline]
    pub fn of(out: &'a mut ViewMut<'_>, width: usize) -> Option<Self> {
        let (len, start) = (out.layout().size(), out.plain_start()?);
        Some(Self { first: 0, width, start, len, borrow: PhantomData })
    }

    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    /// The address of element `at`, which need not be valid.
    #[inline(always)]
    pub fn address(&self, at: usize) -> *const T {
        self.start.wrapping_add(at)
    }

    /// Element `at`, counted from the first of these.
    #[inline(always)]
    pub fn element(&mut self, at: usize) -> Option<&mut T> {
        // SAFETY: the element is one of these.
        (at < self.len).then(|| unsafe { &mut *self.start.add(at) })
    }

    /// `len` elements from `at`.
    #[inline(always)]
    pub fn run(&mut self, at: usize, len: usize) -> &mut [T] {
        assert!(at + len <= self.len);
        // SAFETY: the elements are among these.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(at), len) }
    }

    #[inline(always)]
    pub fn row(&mut self, slot: u32) -> &mut [T] {
        self.run((slot as usize - self.first) * self.width, self.width)
    }

    /// The same slots, for a while. A loop keeps such a copy in registers.
    #[inline(always)]
    pub fn reborrow(&mut self) -> Slots<'_, T> {
        Slots { borrow: PhantomData, ..*self }
    }

    /// Removes the first `count` slots, or as many as are left.
    pub fn split_off(&mut self, count: usize) -> Self {
        let front = Self { len: self.len.min(count * self.width), ..*self };
        (self.first, self.start, self.len) =
            (self.first + count, self.start.wrapping_add(front.len), self.len - front.len);
        front
    }

    /// Sets the rows that `targets` name to `value`.
    pub fn fill(&mut self, targets: &[i32], value: T) {
        let (first, width, mut own) = (self.first, self.width, self.reborrow());
        let slots = targets.iter().map(|target| load_once(target).wrapping_sub(first));
        if width == 1 {
            slots.for_each(|slot| _ = own.element(slot).map(|single| *single = value));
        } else {
            let count = own.len / width;
            let slots = slots.filter(|&slot| slot < count);
            slots.for_each(|slot| own.run(slot * width, width).fill(value));
        }
    }
}
