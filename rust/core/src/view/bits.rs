//! Reading a bitmap as bytes of 0 and 1.

use fearless_simd::prelude::*;

use crate::simd::{Isa, Target, lanes, vectorized};

/// Fills `flags` from bit `start` of `bytes`, in steps of `stride` bits.
pub(super) fn unpack_bits(
    target: Target,
    bytes: &[u8],
    start: usize,
    stride: isize,
    flags: &mut [i8],
) {
    let mut done = 0;
    if stride == 1 && flags.len() >= 64 {
        done = vectorized!(target, isa => unpack_words(isa, bytes, start, flags));
    }
    for (step, flag) in flags.iter_mut().enumerate().skip(done) {
        let place = start.wrapping_add_signed(step as isize * stride);
        *flag = (bytes[place / 8] >> (place % 8) & 1) as i8;
    }
}

/// Unpacks whole words from bit `start`, and returns how many flags that filled.
#[inline(always)]
fn unpack_words<I: Isa>(isa: I, bytes: &[u8], start: usize, flags: &mut [i8]) -> usize {
    let (bytes, shift, lanes) = (&bytes[start / 8..], start % 8, lanes::<I, i8>());
    let (one, zero) = (isa.splat(1_i8), isa.splat(0_i8));
    let stretches = flags.as_chunks_mut::<64>().0;
    for (index, (flags, low)) in stretches.iter_mut().zip(bytes.as_chunks().0).enumerate() {
        let high = if shift == 0 { 0 } else { u64::from(bytes[8 * index + 8]) << (64 - shift) };
        let word = u64::from_le_bytes(*low) >> shift | high;
        for first in (0..64).step_by(lanes) {
            let is_set: <I::Vector<i8> as SimdBase<I::Simd>>::Mask =
                SimdMask::from_bitmask(isa.simd(), word >> first);
            isa.store(is_set.select(one, zero), &mut flags[first..]);
        }
    }
    64 * stretches.len()
}
