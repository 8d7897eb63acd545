//! Evenly spaced rows of aligned elements, which is what inner loops read.

use std::{marker::PhantomData, ops::Range};

use crate::{base::*, simd::*};

/// Rows of `len` elements that start `pitch` apart.
///
/// The gaps between them may be another thread's to write, so no reference ever covers one. The spare
/// lanes of a vector may load from them, through a pointer, but never into a result.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'a, T> {
    start: *const T,
    /// How many elements can be loaded from the start.
    reach: usize,
    pub len: usize,
    pub pitch: usize,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T: Element> Rows<'a, T> {
    /// Rows that follow each other with no gap.
    pub fn dense(values: &'a [T], len: usize) -> Self {
        Self { start: values.as_ptr(), reach: values.len(), len, pitch: len, borrow: PhantomData }
    }

    /// # Safety
    ///
    /// `reach` aligned elements must be readable for `'a`, and those of the rows not be written.
    pub(super) unsafe fn new(start: *const T, reach: usize, len: usize, pitch: usize) -> Self {
        Self { start, reach, len, pitch, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn row(&self, index: usize) -> &'a [T] {
        // SAFETY: the address was checked, and a row has no gap.
        unsafe { std::slice::from_raw_parts(self.checked(index * self.pitch, self.len), self.len) }
    }

    /// The first `count` rows as one slice, if they have no gaps.
    #[inline(always)]
    pub fn joined(&self, count: usize) -> Option<&'a [T]> {
        (self.pitch == self.len || count == 1)
            .then(|| Self { len: count * self.len, ..*self }.row(0))
    }

    /// The address `offset` elements from the start, having checked that `len` can be loaded there.
    #[inline(always)]
    pub fn checked(&self, offset: usize, len: usize) -> *const T {
        assert!(offset + len <= self.reach);
        self.address(offset)
    }

    /// The address `offset` elements from the start, which need not be valid.
    pub fn address(&self, offset: usize) -> *const T {
        self.start.wrapping_add(offset)
    }

    /// The `N` elements from `offset`, if they can be loaded. Some may lie in a gap.
    #[inline(always)]
    pub fn array<const N: usize>(&self, offset: usize) -> Option<[T; N]> {
        // SAFETY: the elements are within reach.
        (offset + N <= self.reach).then(|| unsafe { self.address(offset).cast::<[T; N]>().read() })
    }

    /// The vector at `offset`. Some lanes may lie in a gap.
    #[inline(always)]
    pub fn vector<I: Isa>(&self, isa: I, offset: usize) -> I::Vector<T> {
        // SAFETY: the address was checked.
        unsafe { isa.read(self.checked(offset, lanes::<I, T>())) }
    }

    /// The same rows, as bytes.
    pub fn bytes(&self) -> Rows<'a, i8> {
        let [reach, len, pitch] = [self.reach, self.len, self.pitch].map(|n| n * size_of::<T>());
        Rows { start: self.start.cast(), reach, len, pitch, borrow: PhantomData }
    }

    /// The same rows without the first `count`.
    #[inline(always)]
    pub fn skip(&self, count: usize) -> Self {
        let offset = count * self.pitch;
        Self { start: self.address(offset), reach: self.reach.saturating_sub(offset), ..*self }
    }

    /// Some columns of the same rows.
    #[inline(always)]
    pub fn columns(&self, columns: Range<usize>) -> Self {
        assert!(columns.end <= self.len);
        let reach = self.reach.saturating_sub(columns.start);
        Self { start: self.address(columns.start), reach, len: columns.len(), ..*self }
    }

    /// How many of the first `count` rows can be loaded `reach` elements far.
    #[inline(always)]
    pub fn readable(&self, count: usize, reach: usize) -> usize {
        match self.reach.checked_sub(reach) {
            Some(slack) if slack >= count.saturating_sub(1) * self.pitch => count,
            Some(slack) => slack / self.pitch + 1,
            None => 0,
        }
    }

    /// How many of the first `count` rows can be loaded to the end of their last square of that `side`.
    pub fn readable_in_squares(&self, count: usize, side: usize) -> usize {
        self.readable(count, self.len.next_multiple_of(side))
    }

    /// Where each lane's row starts. The lanes past the first `count` repeat the last of those.
    #[inline(always)]
    pub fn lane_starts<const LANES: usize>(&self, count: usize) -> [usize; LANES] {
        let mut starts = [0; LANES];
        for (lane, start) in starts.iter_mut().enumerate() {
            *start = lane.min(count - 1) * self.pitch;
        }
        starts
    }
}
