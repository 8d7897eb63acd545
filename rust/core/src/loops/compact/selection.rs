//! Inner loops that mark rows, a bit for each, and move the marked ones together.
//!
//! The bits are a private copy of the decision, so their count is exact whatever other threads do.
//! That is what lets whole vectors be stored without ever touching an element past the result.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::prelude::*;

use super::moves::with_row_size;
use crate::{base::*, simd::*};

/// The most rows in a [`Selection`].
pub(crate) const MAX_ROWS: usize = 4096;

/// Marks on up to [`MAX_ROWS`] rows.
pub(crate) struct Selection {
    target: Target,
    words: [u64; MAX_ROWS / 64],
    rows: usize,
    count: usize,
}

impl Selection {
    /// Marks the `flags` that are not zero.
    pub fn nonzero(target: Target, flags: &[i8]) -> Self {
        Self::of::<_, false>(target, flags, [-1, 0])
    }

    /// Marks the floats, given as the integers with their bits, that are not infinite.
    pub fn not_infinite<T: Element>(target: Target, floats: &[T]) -> Self {
        let mask = T::from_raw(u64::MAX >> (65 - T::BITS));
        Self::of::<_, false>(target, floats, [mask, infinity()])
    }

    /// Marks the `values` from `first` to `last`.
    pub fn within(target: Target, values: &[i32], first: i32, last: i32) -> Self {
        Self::of::<_, true>(target, values, [first, last])
    }

    fn of<T: Element, const IS_RANGE: bool>(target: Target, values: &[T], test: [T; 2]) -> Self {
        assert!(values.len() <= MAX_ROWS);
        let mut words = [0; MAX_ROWS / 64];
        let count =
            vectorized!(target, isa => mark::<_, T, IS_RANGE>(isa, values, test, &mut words));
        Self { target, words, rows: values.len(), count }
    }

    /// The number of marked rows.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The marked rows, in order.
    #[inline(always)]
    pub fn rows(&self) -> impl Iterator<Item = usize> {
        // Finding the words that have marks first spares a branch for each that has none.
        let marked =
            self.words.iter().rev().fold(0, |marked, &word| marked << 1 | u64::from(word != 0));
        ones(marked).flat_map(|index| ones(self.words[index]).map(move |bit| index * 64 + bit))
    }

    /// Fills `out` with the first marked rows of `values`, which has `width` elements to a row.
    pub fn compress<T: Element>(&self, width: usize, values: &[T], out: &mut [T]) {
        self.compress_bytes(width * size_of::<T>(), cast_slice(values), cast_slice_mut(out));
    }

    fn compress_bytes(&self, row_bytes: usize, values: &[u8], out: &mut [u8]) {
        if self.count == self.rows {
            return out.copy_from_slice(&values[..out.len()]);
        }
        // SSE2 has no shuffle that takes its pattern from a table.
        let has_shuffle = !cfg!(target_arch = "x86_64")
            || self.target.instruction_set() > InstructionSet::Baseline;

        let in_lanes = has_shuffle && self.count * SPARSE_MARKS >= self.rows;
        let (words, out) = vectorized!(self.target, isa => match row_bytes {
            1 if in_lanes => compress::<_, i8>(isa, &self.words, values, out),
            2 if in_lanes => compress::<_, i16>(isa, &self.words, values, out),
            4 if in_lanes => compress::<_, i32>(isa, &self.words, values, out),
            8 if in_lanes => compress::<_, i64>(isa, &self.words, values, out),
            _ => (0, out),
        });
        let (values, left) = (&values[words * 64 * row_bytes..], words..self.rows.div_ceil(64));
        with_row_size!(row_bytes, size => pick(size, &self.words[left], values, out));
    }
}

/// Positive infinity, as the integer `T` with its bits.
pub(crate) fn infinity<T: Element>() -> T {
    let (float, double) = (f32::INFINITY.to_bits(), f64::INFINITY.to_bits());
    T::from_raw(if T::BITS == 32 { float.into() } else { double })
}

fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        lowest
    })
}

/// Marks the `values` from `a` to `b` if that `IS_RANGE`, and else those whose bits under `a` are not `b`.
#[inline(always)]
fn mark<I: Isa, T: Element, const IS_RANGE: bool>(
    isa: I,
    values: &[T],
    [a, b]: [T; 2],
    words: &mut [u64],
) -> usize {
    let lanes = lanes::<I, T>();
    let (whole, rest) = values.as_chunks::<64>();
    let mut count = 0;
    for (values, word) in whole.iter().zip(&mut *words) {
        prefetch_run(values.as_ptr().wrapping_byte_add(4096), 64);
        let mut bits = 0;
        for index in 0..64 / lanes {
            let (values, a, b) = (isa.load(&values[index * lanes..]), isa.splat(a), isa.splat(b));
            let masked: I::Vector<T> = Bytes::from_bytes(values.to_bytes() & a.to_bytes());
            let are_equal =
                if IS_RANGE { values.max(a).min(b).simd_eq(values) } else { masked.simd_eq(b) };
            bits |= are_equal.to_bitmask() << (index * lanes);
        }
        *word = if IS_RANGE { bits } else { !bits };
        count += word.count_ones() as usize;
    }
    for (bit, &value) in rest.iter().enumerate() {
        let differs = value.to_raw() & a.to_raw() != b.to_raw();
        let is_marked = if IS_RANGE { (a..=b).contains(&value) } else { differs };
        words[whole.len()] |= u64::from(is_marked) << bit;
        count += usize::from(is_marked);
    }
    count
}

/// Compresses rows of one `T`, a word of marks at a time, while a whole vector fits behind them.
/// Returns how many words it took, and the part of `out` that is left.
#[inline(always)]
fn compress<'o, I: Isa, T: Element>(
    isa: I,
    words: &[u64],
    values: &[u8],
    mut out: &'o mut [u8],
) -> (usize, &'o mut [u8]) {
    let (lanes, vector_bytes) = (lanes::<I, T>(), I::Bytes::LEN);
    let mut taken = 0;
    for (&word, values) in words.iter().zip(values.chunks_exact(64 * size_of::<T>())) {
        let kept_bytes = word.count_ones() as usize * size_of::<T>();
        if kept_bytes + vector_bytes > out.len() {
            break;
        }
        prefetch_run(values.as_ptr().wrapping_add(2048), values.len());
        prefetch_run(out.as_ptr().wrapping_add(2048), values.len());
        let mut to = out.as_mut_ptr();
        for index in 0..64 / lanes {
            let bits = word >> (index * lanes) & (u64::MAX >> (64 - lanes));
            let bytes = &values[index * vector_bytes..][..vector_bytes];
            let vector = Bytes::from_bytes(I::Bytes::from_slice(isa.simd(), bytes));
            let packed = compress_lanes::<I, T>(isa, vector, bits).to_bytes();
            // SAFETY: `to` moves by `kept_bytes` in all, and `out` has room for a vector after that.
            unsafe {
                to.copy_from_nonoverlapping(packed.as_slice().as_ptr(), vector_bytes);
                to = to.add(bits.count_ones() as usize * size_of::<T>());
            }
        }
        out = &mut out[kept_bytes..];
        taken += 1;
    }
    (taken, out)
}

/// Copies marked rows one at a time, until `out` is full.
#[inline(always)]
fn pick(bytes: usize, words: &[u64], values: &[u8], out: &mut [u8]) {
    let mut slots = out.chunks_exact_mut(bytes);
    for (index, &word) in words.iter().enumerate() {
        for bit in ones(word) {
            let Some(slot) = slots.next() else { return };
            slot.copy_from_slice(&values[(index * 64 + bit) * bytes..][..bytes]);
        }
    }
}
