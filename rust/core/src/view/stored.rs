//! The elements of a stored view, wherever its memory is. Every read and write ends here.
//!
//! Memory that has an address is used in place. Otherwise it is [lent](crate::call::lender), and
//! just the bytes of each patch pass through a small buffer.

use std::ops::Range;
use std::ptr::NonNull;
use std::slice;

use super::bits::unpack_bits;
use super::convert::{Loop, decoder, encoder, widener};
use super::{ByteOrder, Encoding, Layout, Patch, STAGE};
use crate::ElementType;
use crate::call::Scratch;
use crate::call::lender::{self, Lender, Loan};
use crate::simd::Target;

/// The most bytes that pass through the buffer at a time.
const WINDOW_BYTES: usize = 16_000;

/// Asking the lender once more takes as long as fetching this many bytes that are not needed.
const REQUEST_BYTES: usize = 256;

/// Where byte 0 of a layout is. The view that it came from keeps it valid.
#[derive(Clone, Copy, Debug)]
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
    /// The address, or else the number of the loan.
    #[inline]
    pub fn address(self) -> Result<*mut u8, usize> {
        match self {
            Self::At(address) => Ok(address),
            Self::Lent(loan) => {
                // SAFETY: a view borrows its loan, and outlives whatever is made from it.
                let loan = unsafe { loan.as_ref() };
                Some(loan.address()).filter(|address| !address.is_null()).ok_or(loan.number)
            }
        }
    }
}

/// A view's elements, addressed by their offsets from its origin.
#[derive(Clone, Copy, Debug)]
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

    /// The offsets from the lowest element to the highest.
    #[inline]
    pub fn offsets(&self) -> Range<isize> {
        self.bounds.0..self.bounds.1
    }

    /// The offset past the highest.
    #[inline]
    pub fn end(&self) -> isize {
        self.bounds.1
    }

    /// The places of some `offsets`, having checked that they are inside the memory.
    #[inline]
    fn places(&self, offsets: Range<isize>) -> Range<usize> {
        let (low, high) = self.bounds;
        assert!(low <= offsets.start && offsets.end <= high, "a walk left its view");
        let place =
            |offset: isize| (self.origin + offset * self.encoding.width() as isize) as usize;
        place(offsets.start)..place(offsets.end)
    }

    /// The address of the first of some `offsets`, if they have one.
    #[inline]
    pub fn address(&self, offsets: Range<isize>) -> Option<*mut u8> {
        let base = self.memory.address().ok().filter(|_| self.encoding != Encoding::Bit)?;
        Some(base.wrapping_add(self.places(offsets).start))
    }

    /// As [`address`](Self::address), if the elements there are aligned and need no decoding.
    #[inline]
    pub fn plain_address(&self, offsets: Range<isize>) -> Option<*mut u8> {
        let Encoding::Plain(element) = self.encoding else { return None };
        let is_plain = |address: &*mut u8| {
            self.order == ByteOrder::Native && address.addr() & (element.width() - 1) == 0
        };
        self.address(offsets).filter(is_plain)
    }

    /// Converts `patch` to `element`s, at its place in a copy that starts at `to`.
    ///
    /// # Safety
    ///
    /// The copy must be aligned, reach to the patch's end, and be the caller's alone.
    pub unsafe fn load(&self, target: Target, patch: Patch, element: ElementType, to: *mut u8) {
        let own = self.encoding.element_type();
        let places = self.places(patch.reach());
        let place = |part: Patch, width: usize| to.wrapping_add(part.index * width);
        let convert = match (self.memory.address(), self.encoding) {
            // SAFETY: the caller vouches for the copy.
            (Err(loan), _) => return unsafe { self.fetch(loan, target, patch, element, to) },
            (Ok(_), Encoding::Plain(_)) if self.order == ByteOrder::Native || own.width() == 1 => {
                widener(own, ByteOrder::Native, element)
            }
            (Ok(_), _) if own.as_number() != element.as_number() => {
                let mut buffer = Scratch::default();
                return patch.for_each_block(STAGE / 2, |block| {
                    let decoded = buffer.take_bytes(block.len() * own.width()).as_mut_ptr();
                    let dense = Patch::dense(block.offset, block.rows, block.columns);
                    let widen = widener(own, ByteOrder::Native, element);
                    // SAFETY: the buffer holds the block, which is a part of the caller's patch.
                    unsafe {
                        self.load(target, dense, own, decoded);
                        let to = place(block, element.width());
                        widen(target, decoded, to, Loop::out_of(block.packed()));
                    }
                });
            }
            (Ok(base), Encoding::Bit) => {
                let (first, end) = (places.start / 8, places.end.div_ceil(8));
                let offset = self.origin + patch.offset - 8 * first as isize;
                for row in 0..patch.rows.len {
                    let row = Patch { offset, ..patch }.part(row..row + 1, 0..patch.columns.len);
                    // SAFETY: the bytes are inside the view, and the caller vouches for the copy.
                    let (bytes, flags) = unsafe {
                        let bytes = slice::from_raw_parts(base.wrapping_add(first), end - first);
                        (bytes, slice::from_raw_parts_mut(place(row, 1).cast(), row.columns.len))
                    };
                    unpack_bits(target, bytes, row.offset as usize, row.columns.stride, flags);
                }
                return;
            }
            (Ok(_), encoding) => decoder(encoding, self.order),
        };
        let from = self.address(patch.offset..patch.offset).expect("it has an address");
        // SAFETY: the patch is inside the view, and the caller vouches for the copy.
        unsafe { convert(target, from, place(patch, element.width()), Loop::out_of(patch)) }
    }

    /// Overwrites `patch` with the values at its place in a copy that starts at `from`.
    ///
    /// # Safety
    ///
    /// The copy must be aligned and reach to the patch's end. The patch must be the caller's alone.
    pub unsafe fn store(&self, target: Target, patch: Patch, from: *const u8) {
        self.places(patch.reach());
        match self.memory.address() {
            Ok(_) => {
                let to = self.address(patch.offset..patch.offset).expect("it has an address");
                let from = from.wrapping_add(patch.index * self.encoding.element_type().width());
                // SAFETY: the patch is inside the view, and the caller vouches for the rest.
                unsafe { encoder(self.encoding, self.order)(target, from, to, Loop::into(patch)) }
            }
            // SAFETY: the arguments are the caller's.
            Err(loan) => unsafe { self.send(loan, target, patch, from) },
        }
    }

    /// Whether the bytes of `patch`, in order, are those of its copy as `element`s.
    fn is_verbatim(&self, patch: Patch, element: ElementType) -> bool {
        let is_plain = self.encoding == element.into() && element != ElementType::Bool;
        is_plain && self.order == ByteOrder::Native && patch.is_run()
    }

    fn bytes(&self, patch: Patch) -> Range<usize> {
        let (places, bits) = (self.places(patch.reach()), self.encoding.place_bits());
        places.start >> bits..places.end.div_ceil(1 << bits)
    }

    /// The same elements, with some of their `bytes` in a `window`.
    fn through(&self, window: *mut u8, bytes: &Range<usize>) -> Self {
        let origin = self.origin - (bytes.start << self.encoding.place_bits()) as isize;
        Self { memory: Memory::At(window), origin, ..*self }
    }

    /// [`load`](Self::load) for a `loan` with no address. Small gaps are fetched too.
    unsafe fn fetch(
        &self,
        loan: usize,
        target: Target,
        patch: Patch,
        to: ElementType,
        copy: *mut u8,
    ) {
        let (bytes, width) = (self.bytes(patch), self.encoding.width());
        // SAFETY: the bytes are whole elements inside the view. They fit the window, which then
        // holds all of the patch, or they are just the patch, for which the caller has room.
        unsafe {
            if self.is_verbatim(patch, to) {
                return with_lender(|lender| {
                    lender.read(loan, bytes, copy.add(patch.index * width))
                });
            }
            if bytes.len() > WINDOW_BYTES.min(patch.len() * REQUEST_BYTES) {
                return patch
                    .halves()
                    .into_iter()
                    .for_each(|half| self.fetch(loan, target, half, to, copy));
            }
            let mut buffer = Scratch::default();
            let window = buffer.take_bytes(bytes.len()).as_mut_ptr();
            with_lender(|lender| lender.read(loan, bytes.clone(), window));
            self.through(window, &bytes).load(target, patch, to, copy);
        }
    }

    /// [`store`](Self::store) for a `loan` with no address. Other threads may own the gaps.
    unsafe fn send(&self, loan: usize, target: Target, patch: Patch, copy: *const u8) {
        let (bytes, width) = (self.bytes(patch), self.encoding.width());
        // SAFETY: the bytes that are written are just those of a patch that the caller has alone.
        unsafe {
            if self.is_verbatim(patch, self.encoding.element_type()) {
                return with_lender(|lender| {
                    lender.write(loan, bytes, copy.add(patch.index * width))
                });
            }
            if bytes.len() > WINDOW_BYTES.min(patch.len() * width) {
                return patch
                    .halves()
                    .into_iter()
                    .for_each(|half| self.send(loan, target, half, copy));
            }
            let mut buffer = Scratch::default();
            let window = buffer.take_bytes(bytes.len()).as_mut_ptr();
            self.through(window, &bytes).store(target, patch, copy);
            with_lender(|lender| lender.write(loan, bytes, window));
        }
    }
}

fn with_lender(request: impl FnOnce(&dyn Lender)) {
    lender::ask(request).expect("only its lender's thread touches a loan with no address");
}
