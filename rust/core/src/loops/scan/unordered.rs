//! Inner loops that scan consecutive values without tiles: short runs, and any run whose steps may
//! be regrouped.

use fearless_simd::prelude::*;

use crate::base::Element;
use crate::base::tuning::{RUN_PREFETCH_BYTES, SCAN_VECTORS};
use crate::loops::operator::{Operator, is_ordered, with_unscaled};
use crate::loops::{Kernel, specialized};
use crate::simd::{
    Isa, block_len, lanes, last_of_blocks, prefetch_run, shift_in, shift_within_blocks,
};

impl<T: Element> Kernel<T> {
    /// Scans each row of `len` values from the identity, one value at a time.
    pub fn scan_short_rows(self, is_exclusive: bool, len: usize, values: &[T], out: &mut [T]) {
        with_unscaled!(self.op, T, O => {
            let (mut values, mut out) = (values, out);
            while let (Some(row), Some(slots)) = (values.split_off(..len), out.split_off_mut(..len)) {
                let (first, identity) = (row[0], O::identity());
                scan_serial::<T, O>(identity, is_exclusive, row, slots);
                // The result of one value is that value, untouched.
                if let Some(slot) = slots.get_mut(usize::from(is_exclusive)) {
                    *slot = first;
                }
            }
        });
    }

    /// Scans `values` from `seed`, and returns their total. The kernel must not be ordered.
    pub fn scan_unordered(self, seed: T, is_exclusive: bool, values: &[T], out: &mut [T]) -> T {
        specialized!(self, T, O, isa => {
            if const { is_ordered::<T, O>() } {
                unreachable!("the kernel is ordered")
            } else {
                scan_unordered::<_, T, O>(isa, seed, is_exclusive, values, out)
            }
        })
    }
}

#[inline(always)]
fn scan_serial<T: Element, O: Operator>(
    seed: T,
    is_exclusive: bool,
    values: &[T],
    out: &mut [T],
) -> T {
    let mut total = seed;
    if is_exclusive {
        for (&value, out) in values.iter().zip(out) {
            *out = total;
            total = O::apply(total, value);
        }
    } else {
        for (&value, out) in values.iter().zip(out) {
            total = O::apply(total, value);
            *out = total;
        }
    }
    total
}

#[inline(always)]
fn scan_unordered<I: Isa, T: Element, O: Operator>(
    isa: I,
    seed: T,
    is_exclusive: bool,
    values: &[T],
    out: &mut [T],
) -> T {
    let lanes = lanes::<I, T>();
    // An exclusive scan is an inclusive one that stores one place further on.
    let (values, last, out) = match (values, out) {
        ([values @ .., last], [first, out @ ..]) if is_exclusive => {
            *first = seed;
            (values, Some(*last), out)
        }
        (values, out) => (values, None, out),
    };
    // Stores that straddle two cache lines cost double, which a long output would notice.
    let is_long = size_of_val(values) >= 4096;
    let mut done = if is_long { out.as_ptr().align_offset(I::Bytes::LEN) % lanes } else { 0 };
    let mut total = scan_serial::<T, O>(seed, false, &values[..done], out);
    if values.len() - done >= lanes {
        let mut state = Blocks::<I, T>::new(isa, O::identity(), total);
        if values.len() - done >= 2 * SCAN_VECTORS * lanes {
            let mut next = [isa.splat(seed); SCAN_VECTORS];
            for (index, next) in next.iter_mut().enumerate() {
                *next = isa.load(&values[done + index * lanes..]);
            }
            let later = values[done + SCAN_VECTORS * lanes..].chunks_exact(SCAN_VECTORS * lanes);
            for (later, to) in later.zip(out[done..].chunks_exact_mut(SCAN_VECTORS * lanes)) {
                prefetch_run(
                    later.as_ptr().wrapping_byte_add(RUN_PREFETCH_BYTES),
                    SCAN_VECTORS * lanes,
                );
                prefetch_run(
                    to.as_ptr().wrapping_byte_add(RUN_PREFETCH_BYTES),
                    SCAN_VECTORS * lanes,
                );
                for (index, next) in next.iter_mut().enumerate() {
                    let now = std::mem::replace(next, isa.load(&later[index * lanes..]));
                    isa.store(state.scan::<O>(isa, now), &mut to[index * lanes..]);
                }
                done += SCAN_VECTORS * lanes;
            }
        }
        while values.len() - done >= lanes {
            isa.store(state.scan::<O>(isa, isa.load(&values[done..])), &mut out[done..]);
            done += lanes;
        }
        total = out[done - 1];
    }
    total = scan_serial::<T, O>(total, false, &values[done..], &mut out[done..]);
    last.map_or(total, |last| O::apply(total, last))
}

/// Scans a vector at a time. Shuffles across its 128-bit blocks are slow, so each block is scanned
/// alone and then combined with a carry: the carry of one vector earlier, and the totals of the
/// blocks in between. No lane ever waits for another.
struct Blocks<I: Isa, T: Element> {
    carries: I::Vector<T>,
    /// The total of each block of the previous vector, in all of that block's lanes.
    totals: I::Vector<T>,
    last_of_blocks: I::Bytes,
}

impl<I: Isa, T: Element> Blocks<I, T> {
    #[inline(always)]
    fn new(isa: I, identity: T, seed: T) -> Self {
        Self {
            carries: isa.splat(seed),
            totals: isa.splat(identity),
            last_of_blocks: last_of_blocks::<I, T>(isa),
        }
    }

    #[inline(always)]
    fn scan<O: Operator>(&mut self, isa: I, mut values: I::Vector<T>) -> I::Vector<T> {
        let identity = isa.splat(O::identity::<T>());
        macro_rules! double_the_reach {
            ($($count:literal)+) => {$(
                if const { $count < block_len::<T>() } {
                    values = O::lanewise::<I, T>(shift_within_blocks::<I, T, $count>(identity, values), values);
                }
            )+};
        }
        double_the_reach!(1 2 4 8);
        let (earlier, totals) =
            (self.totals, values.swizzle_dyn_within_blocks(self.last_of_blocks));
        let mut between = earlier;
        macro_rules! take_in {
            ($($blocks:literal)+) => {$(
                if const { 16 * $blocks < I::Bytes::LEN } {
                    between = O::lanewise::<I, T>(between, shift_in::<I, T, $blocks>(earlier, totals));
                }
            )+};
        }
        take_in!(1 2 3);
        self.totals = totals;
        self.carries = O::lanewise::<I, T>(self.carries, between);
        O::lanewise::<I, T>(self.carries, values)
    }
}
