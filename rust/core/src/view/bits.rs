//! Reading and writing a bitmap as bytes of 0 and 1.

use std::{slice, sync::atomic::AtomicU8, sync::atomic::Ordering::Relaxed};

use fearless_simd::prelude::*;

use super::{convert::cast, moves::Matrix, region::Patch};
use crate::{base::*, simd::*};

/// Converts a `patch` of the bits of `bytes` to the type `to`, at its place in a `copy`.
///
/// # Safety
///
/// The copy must reach to the patch's end, and be the caller's alone.
pub unsafe fn load(target: Target, bytes: &[u8], patch: Patch, to: ElementType, copy: *mut u8) {
    let (mut room, widen) = (Scratch::<i8>::default(), cast(ElementType::I8, to));
    patch.for_each_block(STAGE, |block| {
        let (copy, len) = (block.in_copy(copy, to.width()), block.columns.len);
        let in_room = |_| Matrix::rows(room.take(block.len()).as_mut_ptr().cast(), len);
        let flags = widen.map_or(copy, in_room);
        // SAFETY: the flags are the block's place in the copy, or a room that holds it.
        unsafe {
            for row in 0..block.rows.len {
                let start = (block.offset + block.rows.at(row)) as usize;
                let flags = slice::from_raw_parts_mut(flags.from([row, 0], 1).start.cast(), len);
                unpack_bits(target, bytes, start, block.columns.stride, flags);
            }
            widen.inspect(|widen| widen.apply(target, block.shape(), copy, &[flags]));
        }
    });
}

/// Fills `flags` from bit `start` of `bytes`, in steps of `stride` bits.
fn unpack_bits(target: Target, bytes: &[u8], start: usize, stride: isize, flags: &mut [i8]) {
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

/// Overwrites a `patch` of the bits from `base` with the flags at its place in a copy that starts at `from`.
///
/// # Safety
///
/// The copy must reach to the patch's end. The bits must be the caller's alone, though their bytes
/// need not be.
pub unsafe fn store(target: Target, base: *mut u8, patch: Patch, from: *const i8) {
    let (len, is_run) = (patch.columns.len, patch.columns.stride == 1);
    for row in 0..patch.rows.len {
        let first = patch.index + row * patch.pitch;
        // SAFETY: the caller vouches for the copy.
        let flags = unsafe { slice::from_raw_parts(from.add(first), len) };
        let (start, mut done) = (patch.offset + patch.rows.at(row), 0);
        while done < len {
            let place = (start + patch.columns.at(done)) as usize;
            let (byte, shift) = (base.wrapping_add(place / 8), place % 8);
            if is_run && shift == 0 && len - done >= 64 {
                // SAFETY: all bits of these bytes are the caller's.
                let bytes = unsafe { slice::from_raw_parts_mut(byte, (len - done) / 64 * 8) };
                vectorized!(target, isa => pack_words(isa, &flags[done..], bytes));
                done += 8 * bytes.len();
                continue;
            }
            let some = &flags[done..len.min(done + if is_run { 8 - shift } else { 1 })];
            let bits = some.iter().rev().fold(0, |bits, &flag| bits << 1 | u8::from(flag != 0));
            // SAFETY: the byte is inside the view, and other tasks change their bits of it in this way too.
            let byte = unsafe { AtomicU8::from_ptr(byte) };
            let changed = (byte.load(Relaxed) >> shift ^ bits) & u8::MAX >> (8 - some.len());
            byte.fetch_xor(changed << shift, Relaxed);
            done += some.len();
        }
    }
}

#[inline(always)]
fn pack_words<I: Isa>(isa: I, flags: &[i8], bytes: &mut [u8]) {
    for (flags, bytes) in flags.as_chunks::<64>().0.iter().zip(bytes.as_chunks_mut().0) {
        *bytes = (!zero_bits(isa, flags)).to_le_bytes();
    }
}
