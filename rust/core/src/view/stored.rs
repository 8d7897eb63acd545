//! The elements of a stored view, wherever its memory is. Every read and write ends here.
//!
//! Memory that has an address is used in place. Otherwise it is [lent](crate::base::lender), and
//! just the bytes of each patch pass through a small buffer.

use std::{ops::Range, ptr::NonNull, slice};

use super::{ByteOrder, Encoding, Layout, bits, convert::Conversion, region::Patch};
use crate::base::lender::{self, Lender, Loan};
use crate::{base::*, simd::*};

/// Where byte 0 of a layout is. The view that it came from keeps it valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    At(*mut u8),
    Lent(NonNull<Loan>),
}

// SAFETY: this stands for a reference to plain bytes. A `Source` only reads through it, and a `Sink`
// makes its callers keep their writes apart.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}

impl Memory {
    /// Its loan, if it is lent.
    pub fn loan(&self) -> Option<&Loan> {
        // SAFETY: a view borrows its loan, and outlives whatever is made from it.
        if let Self::Lent(loan) = self { Some(unsafe { loan.as_ref() }) } else { None }
    }

    /// The bytes that the call's outputs span.
    pub fn written(&self) -> Range<isize> {
        self.loan().map_or(0..0, |loan| loan.written.clone())
    }

    /// Its address, which a loan may lack.
    pub fn address(self) -> Option<*mut u8> {
        match self {
            Self::At(address) => Some(address),
            Self::Lent(_) => self.loan().map(Loan::address).filter(|address| !address.is_null()),
        }
    }

    /// Makes a `request` for a loan with no address, given its number.
    fn ask(self, request: impl FnOnce(&dyn Lender, usize)) {
        let asked = self.loan().and_then(|loan| lender::ask(|lender| request(lender, loan.number)));
        asked.expect("only its lender's thread touches a loan with no address");
    }
}

/// A view's elements, addressed by their offsets from its origin.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stored {
    pub memory: Memory,
    pub encoding: Encoding,
    pub order: ByteOrder,
    /// The place of offset 0: a byte, or a bitmap's bit.
    pub origin: isize,
    /// The lowest offset that is inside the memory, and the one past the highest.
    bounds: (isize, isize),
}

impl Stored {
    /// `memory` holds all the bytes of `layout`.
    #[inline]
    pub fn new(memory: Memory, layout: &Layout) -> Self {
        let Layout { encoding, order, origin, ref places, .. } = *layout;
        let elements = |places: usize| (places >> encoding.width().trailing_zeros()) as isize;
        let bounds = (-elements(origin - places.start), elements(places.end - origin));
        Self { memory, encoding, order, origin: origin as isize, bounds }
    }

    /// The same elements, with offset 0 where `offset` was.
    pub fn moved(self, offset: isize) -> Self {
        let bounds = (self.bounds.0 - offset, self.bounds.1 - offset);
        Self { origin: self.place(offset), bounds, ..self }
    }

    fn place(&self, offset: isize) -> isize {
        self.origin + offset * self.encoding.width() as isize
    }

    /// The offsets from the lowest element to the highest.
    pub fn offsets(&self) -> Range<isize> {
        self.bounds.0..self.bounds.1
    }

    /// The places of some `offsets`, having checked that they are inside the memory.
    fn places(&self, offsets: Range<isize>) -> Range<usize> {
        let (low, high) = self.bounds;
        assert!(low <= offsets.start && offsets.end <= high, "a walk left its view");
        self.place(offsets.start) as usize..self.place(offsets.end) as usize
    }

    /// The address of the first of some `offsets`, if they have one.
    pub fn address(&self, offsets: Range<isize>) -> Option<*mut u8> {
        let base = self.memory.address().filter(|_| self.encoding != Encoding::Bit)?;
        Some(base.wrapping_add(self.places(offsets).start))
    }

    /// As [`address`](Self::address), if the elements there are aligned and need no decoding.
    #[inline]
    pub fn plain_address(&self, offsets: Range<isize>) -> Option<*mut u8> {
        let Encoding::Plain(element) = self.encoding else { return None };
        let address = self.address(offsets).filter(|_| self.order == ByteOrder::Native)?;
        (address.addr() & (element.width() - 1) == 0).then_some(address)
    }

    /// Converts `patch` to `element`s, at its place in a copy that starts at `to`.
    ///
    /// # Safety
    ///
    /// The copy must be aligned, reach to the patch's end, and be the caller's alone.
    pub unsafe fn load(&self, target: Target, patch: Patch, element: ElementType, to: *mut u8) {
        let (places, copy) = (self.places(patch.reach()), patch.in_copy(to, element.width()));
        // SAFETY: the patch is inside the view, and the caller vouches for the copy.
        unsafe {
            let Some(base) = self.memory.address() else {
                return self.fetch(target, patch, element, to);
            };
            if self.encoding == Encoding::Bit {
                let bytes = places.start / 8..places.end.div_ceil(8);
                let first = self.origin + patch.offset - 8 * bytes.start as isize;
                let bytes = slice::from_raw_parts(base.add(bytes.start), bytes.len());
                return bits::load(target, bytes, Patch { offset: first, ..patch }, element, to);
            }
            let own = patch.matrix(base.wrapping_offset(self.place(patch.offset)));
            let conversion = Conversion::reading(self.encoding, self.order, element);
            conversion.apply(target, patch.shape(), own, copy);
        }
    }

    /// Overwrites `patch` with the elements of type `from` at its place in a `copy`.
    ///
    /// # Safety
    ///
    /// The copy must be aligned and reach to the patch's end. The patch must be the caller's alone.
    pub unsafe fn store(&self, target: Target, patch: Patch, from: ElementType, copy: *const u8) {
        self.places(patch.reach());
        // SAFETY: the patch is inside the view, and the caller vouches for the rest.
        unsafe {
            let Some(base) = self.memory.address() else {
                return self.send(target, patch, from, copy);
            };
            let offset = self.place(patch.offset);
            if self.encoding == Encoding::Bit {
                assert_eq!(from.width(), 1);
                return bits::store(target, base, Patch { offset, ..patch }, copy.cast());
            }
            let own = patch.matrix(base.wrapping_offset(offset));
            let conversion = Conversion::writing(from, self.encoding, self.order);
            conversion.apply(target, patch.shape(), patch.in_copy(copy, from.width()), own);
        }
    }

    /// Whether the bytes of `patch`, in order, are those of its copy as `element`s.
    fn is_verbatim(&self, patch: Patch, element: ElementType) -> bool {
        let is_plain = self.encoding == element.into() && element != ElementType::Bool;
        is_plain && self.order == ByteOrder::Native && patch.is_run()
    }

    /// The bytes that hold some `offsets`.
    pub fn bytes(&self, offsets: Range<isize>) -> Range<usize> {
        let (places, bits) = (self.places(offsets), self.encoding.place_bits());
        places.start >> bits..places.end.div_ceil(1 << bits)
    }

    /// The elements at some `offsets`, in a copy of their bytes that starts at `copy`.
    pub fn copied_to(&self, copy: *mut u8, offsets: Range<isize>) -> Self {
        let skipped = self.bytes(offsets.clone()).start << self.encoding.place_bits();
        let origin = self.origin - skipped as isize;
        Self { memory: Memory::At(copy), origin, bounds: (offsets.start, offsets.end), ..*self }
    }

    /// [`load`](Self::load) for a loan with no address. Small gaps are fetched too.
    unsafe fn fetch(&self, target: Target, patch: Patch, to: ElementType, copy: *mut u8) {
        let bytes = self.bytes(patch.reach());
        // SAFETY: the bytes are whole elements inside the view. They fit the window, which then
        // holds all of the patch, or they are just the patch, for which the caller has room.
        unsafe {
            let read = |at| self.memory.ask(|lender, loan| lender.read(loan, bytes.clone(), at));
            if self.is_verbatim(patch, to) {
                return read(copy.add(patch.index * to.width()));
            }
            if bytes.len() > WINDOW_BYTES.min(patch.len() * REQUEST_BYTES) {
                return patch.halves().iter().for_each(|&half| self.fetch(target, half, to, copy));
            }
            let mut buffer = Scratch::default();
            let window = buffer.take_bytes(bytes.len()).as_mut_ptr();
            read(window);
            self.copied_to(window, patch.reach()).load(target, patch, to, copy);
        }
    }

    /// [`store`](Self::store) for a loan with no address. Other threads may own the gaps.
    unsafe fn send(&self, target: Target, patch: Patch, from: ElementType, copy: *const u8) {
        let bytes = self.bytes(patch.reach());
        // SAFETY: the bytes that are written are just those of a patch that the caller has alone.
        unsafe {
            let write = |at| self.memory.ask(|lender, loan| lender.write(loan, bytes.clone(), at));
            if self.is_verbatim(patch, from) {
                return write(copy.add(patch.index * from.width()));
            }
            let has_gaps = patch.reach().len() > patch.len();
            if bytes.len() > WINDOW_BYTES || has_gaps {
                return patch.halves().iter().for_each(|&half| self.send(target, half, from, copy));
            }
            let mut buffer = Scratch::default();
            let window = buffer.take_bytes(bytes.len()).as_mut_ptr();
            if self.encoding == Encoding::Bit {
                self.memory.ask(|lender, loan| lender.read(loan, bytes.clone(), window));
            }
            self.copied_to(window, patch.reach()).store(target, patch, from, copy);
            write(window);
        }
    }
}
