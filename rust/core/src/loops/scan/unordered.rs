//! Inner loops that scan consecutive values without tiles: short runs, and any run whose steps may
//! be regrouped.

use fearless_simd::prelude::*;

use crate::loops::operator::{Operator, is_ordered, with_unscaled};
use crate::loops::{Kernel, Loops, specialized};
use crate::{base::*, simd::*};

impl<T: Element> Kernel<T> {
    /// Scans each row of `len` values from the identity, one value at a time.
    pub fn scan_short_rows(self, is_exclusive: bool, len: usize, values: &[T], out: &mut [T]) {
        with_unscaled!(self.op, T, O => {
            let (mut rows, mut out) = (values, out);
            while let (Some(row), Some(slots)) = (rows.split_off(..len), out.split_off_mut(..len)) {
                let first = row[0];
                O::scan(O::identity(), is_exclusive, row, slots);
                // The result of one value is that value, untouched.
                if let Some(slot) = slots.get_mut(usize::from(is_exclusive)) {
                    *slot = first;
                }
            }
        });
    }

    /// Scans `values` from `seed`, and returns their total. The kernel must not be ordered.
    pub fn scan_unordered(self, seed: T, is_exclusive: bool, values: &[T], out: &mut [T]) -> T {
        specialized!(self, T, O, isa => if const { is_ordered::<T, O>() } {
            unreachable!("the kernel is ordered")
        } else {
            O::on(isa).scan_unordered(seed, is_exclusive, values, out)
        })
    }
}

/// `fearless_simd` takes a shift as a literal, which a generic function can't compute. So this matches
/// on the constant, and only the arm that fits is compiled.
macro_rules! slide {
    ($first:ident.$method:ident($second:expr) by $amount:expr, among $($literal:literal)+) => {
        match const { $amount } {
            $($literal => $first.$method::<$literal>($second),)+
            _ => unreachable!("the shift is within the vector"),
        }
    };
}

/// The state of a scan that takes a vector at a time. Shuffles across its 128-bit blocks are slow, so each
/// block is scanned alone and then combined with a carry: the carry of one vector earlier, and the totals of
/// the blocks in between. No lane ever waits for another.
struct Blocks<I: Isa, T: Element> {
    carries: I::Vector<T>,
    /// The total of each block of the previous vector, in all of that block's lanes.
    totals: I::Vector<T>,
    /// The byte shuffle that fills each block with its last lane.
    lasts: I::Bytes,
}

impl<I: Isa, T: Element, O: Operator> Loops<I, T, O> {
    #[inline(always)]
    fn scan_unordered(self, seed: T, is_exclusive: bool, values: &[T], out: &mut [T]) -> T {
        let (isa, lanes, step) = (self.isa, Self::LANES, SCAN_VECTORS * Self::LANES);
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
        let mut total = O::scan(seed, false, &values[..done], out);
        if values.len() - done >= lanes {
            let mut state = self.blocks_after(total);
            if values.len() - done >= 2 * step {
                let mut next = [isa.splat(seed); SCAN_VECTORS];
                for (index, next) in next.iter_mut().enumerate() {
                    *next = isa.load(&values[done + index * lanes..]);
                }
                let later = values[done + step..].chunks_exact(step);
                for (later, to) in later.zip(out[done..].chunks_exact_mut(step)) {
                    prefetch_run(later.as_ptr().wrapping_byte_add(RUN_PREFETCH_BYTES), step);
                    prefetch_run(to.as_ptr().wrapping_byte_add(RUN_PREFETCH_BYTES), step);
                    for (index, next) in next.iter_mut().enumerate() {
                        let now = std::mem::replace(next, isa.load(&later[index * lanes..]));
                        isa.store(self.scan_vector(&mut state, now), &mut to[index * lanes..]);
                    }
                    done += step;
                }
            }
            while values.len() - done >= lanes {
                let now = isa.load(&values[done..]);
                isa.store(self.scan_vector(&mut state, now), &mut out[done..]);
                done += lanes;
            }
            total = out[done - 1];
        }
        total = O::scan(total, false, &values[done..], &mut out[done..]);
        last.map_or(total, |last| O::apply(total, last))
    }

    #[inline(always)]
    fn blocks_after(self, seed: T) -> Blocks<I, T> {
        let pattern = const {
            let (mut pattern, mut byte) = ([0; WIDEST], 0);
            while byte < pattern.len() {
                pattern[byte] = (16 - size_of::<T>() + byte % size_of::<T>()) as u8;
                byte += 1;
            }
            pattern
        };
        // A compiler that sees the pattern repeats the shuffle after each shift across blocks.
        let pattern = if I::Bytes::LEN > 16 { std::hint::black_box(pattern) } else { pattern };
        let lasts = I::Bytes::from_slice(self.isa.simd(), &pattern[..I::Bytes::LEN]);
        Blocks { carries: self.isa.splat(seed), totals: self.identities(), lasts }
    }

    #[inline(always)]
    fn scan_vector(self, state: &mut Blocks<I, T>, mut values: I::Vector<T>) -> I::Vector<T> {
        let identities = self.identities();
        // Combines each lane with the one that lies `$count` before it in its block.
        macro_rules! double_the_reach {
            ($($count:literal)+) => {$(
                if const { $count < block_len::<T>() } {
                    let before = slide!(identities.slide_within_blocks(values)
                        by block_len::<T>().saturating_sub($count), among 1 2 3 4 6 7 8 12 14 15);
                    values = self.apply(before, values);
                }
            )+};
        }
        double_the_reach!(1 2 4 8);
        let (mut between, totals) = (state.totals, values.swizzle_dyn_within_blocks(state.lasts));
        let [earlier, now]: [I::Vector<i64>; 2] = [state.totals.bitcast(), totals.bitcast()];
        // Combines into each block the total that lies `$blocks` before it.
        macro_rules! take_in {
            ($($blocks:literal)+) => {$(
                if const { 16 * $blocks < I::Bytes::LEN } {
                    let before = slide!(earlier.slide(now)
                        by I::Vector::<i64>::LEN.saturating_sub(2 * $blocks), among 2 4 6);
                    between = self.apply(between, before.bitcast());
                }
            )+};
        }
        take_in!(1 2 3);
        (state.totals, state.carries) = (totals, self.apply(state.carries, between));
        self.apply(state.carries, values)
    }
}
