//! Inner loops for scans whose order shows: floating sums.
//!
//! Element `i` is `c4 + (c3 + (c2 + (c1 + p)))`, where `p` is the running total inside its tile and
//! the `c`s are the open tiles of the higher levels. One step finds `p` for a group of tiles, with a
//! lane for each, and leaves it in a buffer. That gives the tiles' totals, and so the carries. A
//! second step adds those on the way from the buffer to the output.

use crate::loops::operator::{Add, Operator, with_unscaled};
use crate::loops::{Kernel, Loops, of_floating_sums};
use crate::{base::*, exec::TILE, simd::*, view::*};

/// Where the running totals start in a [`Prefixes`]. It keeps them aligned for any vector.
const START: usize = 16;

/// The running totals inside one row, after the identity, with which an exclusive scan begins.
type Prefixes<T> = [T; START + TILE];

/// What lies before some rows, at the levels above their own.
pub(super) struct Carries<'a, T> {
    /// One for each row, or one that passes from row to row. Each takes in its row's total.
    pub nearest: &'a mut [T],
    pub above: [T; 3],
}

impl<T: Element> Kernel<T> {
    /// Scans rows of at most a tile each, into the same places of `out`, which ends with the last.
    pub(super) fn scan_rows(
        self,
        is_exclusive: bool,
        rows: Rows<'_, T>,
        carries: Carries<'_, T>,
        out: &mut [T],
        scratch: &mut Scratch<T>,
    ) {
        let tallest = SCAN_GROUP.max(WIDEST / size_of::<T>());
        let buffer: &mut [Prefixes<T>] = scratch.take(tallest * (START + TILE)).as_chunks_mut().0;
        let (Carries { nearest, above }, last) = (carries, out.len() - rows.len);
        let (count, start) = (last / rows.pitch + 1, START - usize::from(is_exclusive));
        // So many rows that lie further apart would compete for the same cache sets.
        let is_close = rows.pitch <= TILE;
        of_floating_sums!(self, T, wide if count >= MAX_GROUP && is_close, isa => {
            let loops = Add::on(isa);
            let (height, identity) = (loops.height(), Add::identity());
            buffer[..height].iter_mut().for_each(|prefixes| prefixes[START - 1] = identity);
            // The two highest levels are empty for the first two million values.
            let is_low = above[1..] == [identity; 2];
            for first in (0..count).step_by(height) {
                let (group, len) = (rows.skip(first), height.min(count - first));
                loops.find_prefixes(group, len, out[first * rows.pitch..].as_ptr(), buffer);
                for (row, prefixes) in (first..).zip(&buffer[..len]) {
                    let carry = &mut nearest[row.min(nearest.len() - 1)];
                    let (from, to) = (&prefixes[start..], &mut out[row * rows.pitch..][..rows.len]);
                    if is_low {
                        loops.emit(from, [*carry, above[0]], to);
                    } else {
                        loops.emit(from, [*carry, above[0], above[1], above[2]], to);
                    }
                    *carry = Add::apply(*carry, prefixes[START + rows.len - 1]);
                }
            }
        });
    }

    /// Scans `values` one at a time, where the lowest of the `open` tiles has room for them all.
    pub fn scan_within_tile(self, is_exclusive: bool, open: &mut [T], values: &[T], out: &mut [T]) {
        let (mut total, above) = (open[0], [open[1], open[2], open[3], open[4]]);
        with_unscaled!(self.op, T, O => for (&value, out) in values.iter().zip(out) {
            let next = O::apply(total, value);
            *out = O::serial(if is_exclusive { total } else { next }, &above);
            total = next;
        });
        open[0] = total;
    }
}

impl<I: Isa, T: Element> Loops<I, T, Add> {
    /// The number of rows that are scanned together.
    fn height(self) -> usize {
        SCAN_GROUP.max(Self::LANES)
    }

    /// Fills `buffer` for the first `count` rows, and prefetches the memory that they will go `to`.
    #[inline(always)]
    fn find_prefixes(self, rows: Rows<T>, count: usize, to: *const T, buffer: &mut [Prefixes<T>]) {
        let (first, mut done) = (rows.address(0), rows.readable_in_squares(count, Self::SIDE));
        if done == self.height() && rows.pitch == TILE && rows.len == TILE {
            // SAFETY: every row is readable.
            unsafe { self.scan_group(|lane| first.add(lane * TILE), TILE, to, buffer) };
        } else if done >= MIN_GROUP {
            let starts = rows.lane_starts::<MAX_GROUP>(done);
            // SAFETY: each lane's row is among the readable ones.
            unsafe { self.scan_group(|lane| first.add(starts[lane]), rows.len, to, buffer) };
        } else {
            done = 0;
        }
        for (index, prefixes) in buffer[..count].iter_mut().enumerate().skip(done) {
            Add::scan(Add::identity(), false, rows.row(index), &mut prefixes[START..]);
        }
    }

    /// Scans the group of rows that start where `row` says.
    ///
    /// # Safety
    ///
    /// Each row must be readable for `len` elements, rounded up to whole squares.
    #[inline(always)]
    unsafe fn scan_group<R>(self, row: R, len: usize, to: *const T, buffer: &mut [Prefixes<T>])
    where
        R: Fn(usize) -> *const T,
    {
        let (lanes, side, height) = (Self::LANES, Self::SIDE, self.height());
        let (ahead, buffer) = (row(height - 1).wrapping_add(len), buffer[..height].as_mut_ptr());
        let mut totals = [self.identities(); SCAN_GROUP / 2];
        for column in (0..len.min(TILE).div_ceil(side)).map(|step| step * side) {
            prefetch_run(ahead.wrapping_add(column * height), side * height);
            prefetch_run(to.wrapping_add(column * height), side * height);
            for (chain, total) in totals[..height / lanes].iter_mut().enumerate() {
                // SAFETY: the caller vouches for the square that is loaded. The buffer has a row for each
                // lane, and the square is within a tile.
                unsafe {
                    let from = |lane| row(chain * lanes + lane).add(column);
                    let mut square = Square::<I, T>::load(self.isa, from);
                    for values in &mut square.columns[..side] {
                        *total = self.apply(*total, *values);
                        *values = *total;
                    }
                    let prefixes = |lane| buffer.add(chain * lanes + lane).cast::<T>();
                    square.store(self.isa, |lane| prefixes(lane).add(START + column));
                }
            }
        }
    }

    /// Fills `out` with `prefixes`, combined with each of `carries` in turn.
    #[inline(always)]
    fn emit<const N: usize>(self, prefixes: &[T], carries: [T; N], out: &mut [T]) {
        let (lanes, len) = (Self::LANES, out.len());
        if len == TILE {
            for start in (0..TILE / lanes).map(|step| step * lanes) {
                self.emit_vector(&prefixes[..TILE][start..], carries, &mut out[start..]);
            }
        } else if len >= lanes {
            // The last vector may overlap the one before it.
            for start in (0..len.div_ceil(lanes)).map(|step| (step * lanes).min(len - lanes)) {
                self.emit_vector(&prefixes[start..], carries, &mut out[start..]);
            }
        } else {
            for (out, &prefix) in out.iter_mut().zip(prefixes) {
                *out = Add::serial(prefix, &carries);
            }
        }
    }

    #[inline(always)]
    fn emit_vector<const N: usize>(self, prefixes: &[T], carries: [T; N], out: &mut [T]) {
        let mut values = self.isa.load(prefixes);
        for carry in carries {
            values = self.apply(self.isa.splat(carry), values);
        }
        self.isa.store(values, out);
    }
}
