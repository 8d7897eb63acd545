//! Inner loops that repeat and interleave rows. They see only bytes, and are compiled for the sizes
//! of rows of one to four components, which then move in registers.

use crate::{base::*, simd::*};

/// Evaluates `$body` with `$size` as `$bytes`, in a copy for each size that is worth being a constant.
macro_rules! with_row_size {
    ($bytes:expr, $size:ident => $body:expr) => {
        with_row_size!($bytes, $size => $body, 1 2 3 4 6 8 12 16 24 32)
    };
    ($bytes:expr, $size:ident => $body:expr, $($fixed:literal)+) => {
        match $bytes {
            $($fixed => {
                let $size: usize = $fixed;
                $body
            })+
            $size => $body,
        }
    };
}

pub(crate) use with_row_size;

/// Fills `out` with each row of `values`, of `size` bytes, as often as `counts` says, and takes what it wrote
/// off the counts, which must add up to enough. Returns how many rows it has finished with.
pub(crate) fn repeat_rows(size: usize, values: &[u8], counts: &mut [i64], out: &mut [u8]) -> usize {
    with_row_size!(size, size => repeat(size, values, counts, out))
}

#[inline(always)]
fn repeat(bytes: usize, values: &[u8], counts: &mut [i64], mut out: &mut [u8]) -> usize {
    for (index, (row, count)) in values.chunks_exact(bytes).zip(&mut *counts).enumerate() {
        let mut copies = *count as usize;
        if copies <= BLIND_COPIES && bytes <= 32 && BLIND_COPIES * bytes <= out.len() {
            for copy in 0..BLIND_COPIES {
                out[copy * bytes..][..bytes].copy_from_slice(row);
            }
        } else {
            copies = copies.min(out.len() / bytes);
            let slots = out[..copies * bytes].chunks_exact_mut(bytes);
            slots.for_each(|slot| slot.copy_from_slice(row));
            *count -= copies as i64;
            if *count > 0 {
                return index;
            }
        }
        out = &mut out[copies * bytes..];
    }
    counts.len()
}

/// Copies the rows of `values` to `out`, `pitch` bytes apart.
pub(crate) fn spread_rows(row_bytes: usize, values: &[u8], out: &mut [u8], pitch: usize) {
    with_row_size!(row_bytes, size => {
        for (row, slot) in values.chunks_exact(size).zip(out.chunks_mut(pitch)) {
            slot[..size].copy_from_slice(row);
        }
    });
}

/// Interleaves two streams of single values, which the compiler does with shuffles.
pub(crate) fn zip_values<T: Element>(target: Target, first: &[T], second: &[T], out: &mut [T]) {
    vectorized!(target, _isa => {
        for ((pair, &first), &second) in out.as_chunks_mut().0.iter_mut().zip(first).zip(second) {
            *pair = [first, second];
        }
    });
}
