//! Giving each lane of a vector its own row.
//!
//! A tile must be added left to right, so vectors work across tiles: lane `i` follows row `i`.
//! Each half of a vector is loaded straight from its own row, which spares the slowest shuffles,
//! and only the squares inside the halves are transposed. Loading 512 bits in quarters instead, from
//! twice the rows, is a fifth slower on Zen 4 than 256-bit vectors are.

use fearless_simd::prelude::*;

use super::{Isa, Pair, lanes, terms};
use crate::base::*;

/// The most columns in a [`Square`].
const MAX_SIDE: usize = 8;

/// The number of `T`s in 128 bits.
pub(crate) const fn block_len<T>() -> usize {
    16 / size_of::<T>()
}

/// The number of columns in a [`Square`]: half a vector, and at least a block.
pub(crate) const fn side<I: Isa, T: Element>() -> usize {
    if lanes::<I, T>() > block_len::<T>() { lanes::<I, T>() / 2 } else { block_len::<T>() }
}

type Vectors<I, T> = [<I as Isa>::Vector<T>; MAX_SIDE];

/// [`side`] columns of as many rows as a vector has lanes, for 4-byte or 8-byte elements.
#[derive(Clone, Copy)]
pub(crate) struct Square<I: Isa, T: Element> {
    /// Only the first [`side`] are in use.
    pub columns: Vectors<I, T>,
}

impl<I: Isa, T: Element> Square<I, T> {
    /// Loads from the address that `row` gives for each lane.
    ///
    /// # Safety
    ///
    /// [`side`] elements must be readable at each address.
    #[inline(always)]
    pub unsafe fn load(isa: I, row: impl Fn(usize) -> *const T) -> Self {
        // SAFETY: the addresses are the caller's.
        Self { columns: transpose(isa, unsafe { Self::load_lines(isa, row) }) }
    }

    /// Loads the [`terms`] of two squares. Forming those first spares the second its shuffles.
    ///
    /// # Safety
    ///
    /// As for [`load`](Self::load), for both.
    #[inline(always)]
    pub unsafe fn load_terms<const SQUARES: bool>(
        isa: I,
        a: impl Fn(usize) -> *const T,
        b: impl Fn(usize) -> *const T,
    ) -> Self {
        // SAFETY: the addresses are the caller's.
        let (mut a, b) = unsafe { (Self::load_lines(isa, a), Self::load_lines(isa, b)) };
        for line in 0..side::<I, T>() {
            a[line] = terms::<I, T, SQUARES>([a[line], b[line]]);
        }
        Self { columns: transpose(isa, a) }
    }

    #[inline(always)]
    unsafe fn load_lines(isa: I, row: impl Fn(usize) -> *const T) -> Vectors<I, T> {
        let side = side::<I, T>();
        let mut vectors = [isa.splat(T::ZERO); MAX_SIDE];
        for (line, vector) in vectors[..side].iter_mut().enumerate() {
            for half in 0..lanes::<I, T>() / side {
                let to = vector.as_mut_slice()[half * side..][..side].as_mut_ptr();
                // SAFETY: the caller vouches for the source, and `to` has `side` elements.
                unsafe { to.copy_from_nonoverlapping(row(half * side + line), side) };
            }
        }
        vectors
    }

    /// Stores each lane's row at the address that `row` gives for it.
    ///
    /// # Safety
    ///
    /// [`side`] elements must be writable at each address.
    #[inline(always)]
    pub unsafe fn store(self, isa: I, row: impl Fn(usize) -> *mut T) {
        let side = side::<I, T>();
        let vectors = transpose(isa, self.columns);
        for (line, vector) in vectors[..side].iter().enumerate() {
            for half in 0..lanes::<I, T>() / side {
                let from = vector.as_slice()[half * side..][..side].as_ptr();
                // SAFETY: the caller vouches for the destination, and `from` has `side` elements.
                unsafe { from.copy_to_nonoverlapping(row(half * side + line), side) };
            }
        }
    }
}

/// Transposes the square in each half: the inside of each block, and then the blocks.
#[inline(always)]
fn transpose<I: Isa, T: Element>(isa: I, mut lines: Vectors<I, T>) -> Vectors<I, T> {
    let block = block_len::<T>();
    transpose_blocks(isa, &mut lines);
    if const { side::<I, T>() > block_len::<T>() } {
        transpose_blocks(isa, &mut lines[block..]);
        for line in 0..block {
            [lines[line], lines[block + line]] = zip(isa, 16, [lines[line], lines[block + line]]);
        }
    }
    lines
}

#[inline(always)]
fn transpose_blocks<I: Isa, T: Element>(isa: I, lines: &mut [I::Vector<T>]) {
    let unit = size_of::<T>();
    if const { block_len::<T>() == 2 } {
        [lines[0], lines[1]] = zip(isa, unit, [lines[0], lines[1]]);
        return;
    }
    let [even_low, even_high] = zip(isa, unit, [lines[0], lines[2]]);
    let [odd_low, odd_high] = zip(isa, unit, [lines[1], lines[3]]);
    [lines[0], lines[1]] = zip(isa, unit, [even_low, odd_low]);
    [lines[2], lines[3]] = zip(isa, unit, [even_high, odd_high]);
}

/// Interleaves the low halves, and the high halves, of each span of `a` and `b`, by `unit` bytes. A
/// span is a block, or two where the unit is a whole block.
#[inline(always)]
fn zip<I: Isa, T: Element>(isa: I, unit: usize, [a, b]: Pair<I, T>) -> Pair<I, T> {
    if const { I::Bytes::LEN == 16 } {
        return a.interleave(b).into();
    }
    #[cfg(target_arch = "x86_64")]
    if let Some(zipped) = super::x86::zip(isa, unit, [a, b]) {
        return zipped;
    }
    let (unit, span) = (unit / size_of::<T>(), (2 * unit).max(16) / size_of::<T>());
    [0, span / 2].map(|half| {
        I::Vector::<T>::from_fn(isa.simd(), |lane| {
            let (start, place) = (lane - lane % span, lane % span / unit);
            [a, b][place % 2][start + half + place / 2 * unit + lane % unit]
        })
    })
}
