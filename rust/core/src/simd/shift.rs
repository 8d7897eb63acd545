//! The shuffles of a scan, for any element type and vector width.
//!
//! `fearless_simd` takes a shift as a literal, which a generic function can't compute. So each
//! function matches on the constant, and only the arm that fits is compiled.

use fearless_simd::prelude::*;

use super::Isa;
use super::transpose::block_len;
use crate::base::Element;

macro_rules! slide {
    ($first:expr, $method:ident, $second:expr, by $amount:expr, among $($literal:literal)+) => {
        match const { $amount } {
            $($literal => $first.$method::<$literal>($second),)+
            _ => unreachable!("the shift is within the vector"),
        }
    };
}

/// Moves each 128-bit block of `values` up by `COUNT` lanes, and fills the gaps from `filler`.
#[inline(always)]
pub(crate) fn shift_within_blocks<I: Isa, T: Element, const COUNT: usize>(
    filler: I::Vector<T>,
    values: I::Vector<T>,
) -> I::Vector<T> {
    slide!(filler, slide_within_blocks, values, by block_len::<T>().saturating_sub(COUNT), among 1 2 3 4 6 7 8 12 14 15)
}

/// Moves `current` up by `BLOCKS` 128-bit blocks, and fills the gap from the end of `previous`.
#[inline(always)]
pub(crate) fn shift_in<I: Isa, T: Element, const BLOCKS: usize>(
    previous: I::Vector<T>,
    current: I::Vector<T>,
) -> I::Vector<T> {
    let (previous, current): (I::Vector<i64>, I::Vector<i64>) =
        (previous.bitcast(), current.bitcast());
    slide!(previous, slide, current, by I::Vector::<i64>::LEN.saturating_sub(2 * BLOCKS), among 2 4 6).bitcast()
}

/// The byte shuffle that fills each 128-bit block with its last lane.
#[inline(always)]
pub(crate) fn last_of_blocks<I: Isa, T: Element>(isa: I) -> I::Bytes {
    let pattern = const {
        let mut pattern = [0; super::WIDEST];
        let mut byte = 0;
        while byte < pattern.len() {
            pattern[byte] = (16 - size_of::<T>() + byte % size_of::<T>()) as u8;
            byte += 1;
        }
        pattern
    };
    // A compiler that sees the pattern repeats the shuffle after each shift across blocks.
    let pattern = if I::Bytes::LEN > 16 { std::hint::black_box(pattern) } else { pattern };
    I::Bytes::from_slice(isa.simd(), &pattern[..I::Bytes::LEN])
}
