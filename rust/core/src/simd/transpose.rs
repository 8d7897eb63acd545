//! Giving each lane of a vector its own row.
//!
//! A tile must be added left to right, so vectors work across tiles: lane `i` follows row `i`.
//! Shuffles that cross the 128-bit blocks of a vector are slow, so each block is loaded straight
//! from its own row, and only the small squares inside the blocks are transposed.
//!
//! Squares have 256 bits at most. Wider ones need as many loads for each element, and spread them
//! over twice the rows, which was a fifth slower on Zen 4.

use fearless_simd::prelude::*;

use super::{Isa, lanes};
use crate::Element;

/// The number of `T`s in 128 bits.
#[inline(always)]
pub(crate) const fn block_len<T>() -> usize {
    16 / size_of::<T>()
}

/// [`block_len`] columns of as many rows as a vector has lanes, for 4-byte or 8-byte elements.
#[derive(Clone, Copy)]
pub(crate) struct Square<I: Isa, T: Element> {
    /// Only the first [`block_len`] are in use.
    pub columns: [I::Vector<T>; 4],
}

impl<I: Isa, T: Element> Square<I, T> {
    /// Loads from the address that `row` gives for each lane.
    ///
    /// # Safety
    ///
    /// [`block_len`] elements must be readable at each address.
    #[inline(always)]
    pub unsafe fn load(isa: I, row: impl Fn(usize) -> *const T) -> Self {
        // SAFETY: the addresses are the caller's.
        Self { columns: transpose_blocks(isa, unsafe { Self::load_lines(isa, row) }) }
    }

    /// Loads the products of two squares. Multiplying first spares the second its shuffles.
    ///
    /// # Safety
    ///
    /// As for [`load`](Self::load), for both.
    #[inline(always)]
    pub unsafe fn load_product(
        isa: I,
        a: impl Fn(usize) -> *const T,
        b: impl Fn(usize) -> *const T,
    ) -> Self {
        // SAFETY: the addresses are the caller's.
        let (a, b) = unsafe { (Self::load_lines(isa, a), Self::load_lines(isa, b)) };
        Self {
            columns: transpose_blocks(isa, [a[0] * b[0], a[1] * b[1], a[2] * b[2], a[3] * b[3]]),
        }
    }

    #[inline(always)]
    unsafe fn load_lines(isa: I, row: impl Fn(usize) -> *const T) -> [I::Vector<T>; 4] {
        let side = block_len::<T>();
        let mut vectors = [isa.splat(T::ZERO); 4];
        for (line, vector) in vectors[..side].iter_mut().enumerate() {
            for block in 0..lanes::<I, T>() / side {
                let to = vector.as_mut_slice()[block * side..][..side].as_mut_ptr();
                // SAFETY: the caller vouches for the source, and `to` has `side` elements.
                unsafe { to.copy_from_nonoverlapping(row(block * side + line), side) };
            }
        }
        vectors
    }

    /// Stores each lane's row at the address that `row` gives for it.
    ///
    /// # Safety
    ///
    /// [`block_len`] elements must be writable at each address.
    #[inline(always)]
    pub unsafe fn store(self, isa: I, row: impl Fn(usize) -> *mut T) {
        let side = block_len::<T>();
        let vectors = transpose_blocks(isa, self.columns);
        for (line, vector) in vectors[..side].iter().enumerate() {
            for block in 0..lanes::<I, T>() / side {
                let from = vector.as_slice()[block * side..][..side].as_ptr();
                // SAFETY: the caller vouches for the destination, and `from` has `side` elements.
                unsafe { from.copy_to_nonoverlapping(row(block * side + line), side) };
            }
        }
    }
}

#[inline(always)]
fn transpose_blocks<I: Isa, T: Element>(isa: I, rows: [I::Vector<T>; 4]) -> [I::Vector<T>; 4] {
    let [a, b, c, d] = rows;
    if const { block_len::<T>() == 2 } {
        let [first, second] = zip_blocks(isa, a, b);
        return [first, second, c, d];
    }
    let [ac_low, ac_high] = zip_blocks(isa, a, c);
    let [bd_low, bd_high] = zip_blocks(isa, b, d);
    let [first, second] = zip_blocks(isa, ac_low, bd_low);
    let [third, fourth] = zip_blocks(isa, ac_high, bd_high);
    [first, second, third, fourth]
}

/// Interleaves the low halves, and the high halves, of each 128-bit block of `a` and `b`.
#[inline(always)]
fn zip_blocks<I: Isa, T: Element>(isa: I, a: I::Vector<T>, b: I::Vector<T>) -> [I::Vector<T>; 2] {
    #[cfg(target_arch = "x86_64")]
    if let Some(zipped) = super::x86::zip_blocks(isa, a, b) {
        return zipped;
    }
    let _ = isa;
    assert!(I::Bytes::LEN == 16, "a square needs narrow vectors");
    a.interleave(b).into()
}
