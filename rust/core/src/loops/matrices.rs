//! The inner loops of products of matrices and of distances.
//!
//! Tile order is a blocked product with a depth of one tile. Each lane follows one result through a
//! tile, from +0.0, and then adds that total to those of the earlier tiles. No multiply-add is fused.

use fearless_simd::prelude::*;

use super::{Kernel, Loops, operator::*};
use crate::{base::*, simd::*, view::*};

/// What is summed of each pair of elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    /// Their product.
    Product,
    /// The square of their difference.
    SquaredDifference,
    /// The number of bits in which they differ.
    DifferingBits,
}

/// Evaluates `$body` with `$SQUARES` as a constant that says which of the first two a [`Pairing`] is.
macro_rules! with_pairing {
    ($pairing:expr, $SQUARES:ident => $body:expr) => {
        if $pairing == Pairing::Product {
            const $SQUARES: bool = false;
            $body
        } else {
            const $SQUARES: bool = true;
            $body
        }
    };
}

fn term<T: Element, const SQUARES: bool>(a: T, b: T) -> T {
    if SQUARES { a.minus(b).times(a.minus(b)) } else { a.times(b) }
}

impl Pairing {
    /// Stores a row of terms for each of `a`, with each of `b`.
    pub(crate) fn all_terms<T: Element>(self, a: &[T], b: &[T], terms: &mut [T]) {
        with_pairing!(self, SQUARES => for (&a, terms) in a.iter().zip(terms.chunks_mut(b.len())) {
            terms.iter_mut().zip(b).for_each(|(to, &b)| *to = term::<T, SQUARES>(a, b));
        });
    }
}

/// Some rows of results, of which a panel adds to the first columns.
pub(crate) struct Totals<'a, T> {
    pub values: &'a mut [T],
    pub pitch: usize,
    pub rows: usize,
    /// Whether they hold nothing yet.
    pub are_new: bool,
}

/// The vectors in a row of the results in registers.
const fn row_vectors(vector_bytes: usize) -> usize {
    if vector_bytes == WIDEST || cfg!(target_arch = "aarch64") { 4 } else { 2 }
}

impl<T: Element> Kernel<T> {
    /// The lanes of a vector in [`add_panel`](Self::add_panel), and the columns of a full panel.
    pub fn panel_shape(self) -> [usize; 2] {
        let bytes = match self.target.instruction_set() {
            InstructionSet::Avx512 if T::TYPE.is_float() => WIDEST,
            InstructionSet::Baseline => 16,
            _ => 32,
        };
        [bytes, bytes * row_vectors(bytes)].map(|bytes| bytes / size_of::<T>())
    }

    /// Adds the terms of the rows of `a` and the columns of a `panel`, which has a vector to spare after its
    /// last row.
    pub fn add_panel(
        self,
        pairing: Pairing,
        a: Rows<'_, T>,
        panel: Rows<'_, T>,
        totals: Totals<'_, T>,
        ahead: Ahead,
    ) {
        let patch = Patch { tile: self.tile(), a, panel, row: 0, column: 0 };
        with_pairing!(pairing, SQUARES => if const { T::TYPE.is_float() } {
            vectorized!(self.target, isa => patch.sweep::<_, SQUARES>(isa, totals, ahead))
        } else {
            vectorized!(narrow self.target, isa => patch.sweep::<_, SQUARES>(isa, totals, ahead))
        });
    }

    /// Adds the terms of a `query` with each of up to [`MAX_GROUP`] floating rows to their `totals`.
    pub fn add_rows(
        self,
        pairing: Pairing,
        query: &[T],
        rows: Rows<'_, T>,
        totals: &mut [T],
        ahead: Ahead,
    ) {
        if const { T::TYPE.is_float() } {
            with_pairing!(pairing, SQUARES => vectorized!(self.target, isa => {
                Add::on(isa).add_rows::<SQUARES>(self.tile(), query, rows, totals, ahead)
            }));
        }
    }

    /// Adds the term of each pair of `a` and `b` to its total.
    pub fn add_terms(self, pairing: Pairing, a: &[T], b: &[T], totals: &mut [T]) {
        with_pairing!(pairing, SQUARES => vectorized!(narrow self.target, _isa => {
            for ((total, &a), &b) in totals.iter_mut().zip(a).zip(b) {
                *total = total.plus(term::<T, SQUARES>(a, b));
            }
        }));
    }
}

/// The corner of some results that fit the registers.
#[derive(Clone, Copy)]
struct Patch<'a, T> {
    tile: usize,
    a: Rows<'a, T>,
    panel: Rows<'a, T>,
    row: usize,
    column: usize,
}

impl<T: Element> Patch<'_, T> {
    /// Moves over all results, and adds their terms `to` them.
    #[inline(always)]
    fn sweep<I: Isa, const SQUARES: bool>(mut self, isa: I, mut to: Totals<T>, mut ahead: Ahead) {
        let (wide, to, ahead) = (row_vectors(I::Bytes::LEN) == 4, &mut to, &mut ahead);
        if const { !T::TYPE.is_float() } {
            // Integers add in any order.
            self.tile = usize::MAX;
        }
        while self.row < to.rows {
            let is_tall = to.rows - self.row > 4;
            while self.column < self.panel.len {
                self.column += match ((self.panel.len - self.column) / lanes::<I, T>(), is_tall) {
                    (4.., true) if wide => self.add::<I, SQUARES, REGISTER_ROWS, 4>(isa, to, ahead),
                    (4.., false) if wide => self.add::<I, SQUARES, 2, 4>(isa, to, ahead),
                    (2.., true) => self.add::<I, SQUARES, REGISTER_ROWS, 2>(isa, to, ahead),
                    (2.., false) => self.add::<I, SQUARES, 2, 2>(isa, to, ahead),
                    (_, true) => self.add::<I, SQUARES, REGISTER_ROWS, 1>(isa, to, ahead),
                    (_, false) => self.add::<I, SQUARES, 2, 1>(isa, to, ahead),
                };
            }
            (self.row, self.column) = (self.row + if is_tall { REGISTER_ROWS } else { 2 }, 0);
        }
    }

    /// Returns how many columns it took.
    #[inline(always)]
    fn add<I: Isa, const SQUARES: bool, const ROWS: usize, const VECTORS: usize>(
        self,
        isa: I,
        totals: &mut Totals<'_, T>,
        ahead: &mut Ahead,
    ) -> usize {
        let Self { a, panel, row, column, .. } = self;
        let (lanes, depth) = (lanes::<I, T>(), a.len);
        // A spare row does the last one again.
        let mut rows = [std::ptr::null(); ROWS];
        for (index, start) in rows.iter_mut().enumerate() {
            *start = a.row((row + index).min(totals.rows - 1)).as_ptr();
        }
        let mut factors = panel.checked(column, (depth - 1) * panel.pitch + VECTORS * lanes);
        for tile in pieces(0..depth, self.tile) {
            let mut sums = [[isa.splat(T::ZERO); VECTORS]; ROWS];
            let mut step = tile.start;
            while step < tile.end {
                let stop = tile.end.min(step + LINE / size_of::<T>());
                for start in rows {
                    prefetch(start.wrapping_add(ROWS * a.pitch + step));
                }
                for _ in 0..VECTORS {
                    ahead.fetch::<4>();
                }
                while step < stop {
                    // SAFETY: the rows and the panel were checked to have `depth` steps.
                    unsafe {
                        let mut b = [isa.splat(T::ZERO); VECTORS];
                        for (vector, b) in b.iter_mut().enumerate() {
                            *b = isa.read(factors.add(vector * lanes));
                        }
                        for (sums, start) in sums.iter_mut().zip(rows) {
                            let a = isa.splat(start.add(step).read());
                            for (sum, b) in sums.iter_mut().zip(b) {
                                *sum += terms::<I, T, SQUARES>([a, b]);
                            }
                        }
                    }
                    (step, factors) = (step + 1, factors.wrapping_add(panel.pitch));
                }
            }
            let is_new = totals.are_new && tile.start == 0;
            for (index, sums) in sums.into_iter().enumerate() {
                if row + index >= totals.rows {
                    break;
                }
                let values = &mut totals.values[(row + index) * totals.pitch + column..];
                if VECTORS == 1 && panel.len - column < lanes {
                    add_some(sums[0].as_slice(), is_new, &mut values[..panel.len - column]);
                    continue;
                }
                let vectors = values[..VECTORS * lanes].chunks_exact_mut(lanes);
                for (sum, values) in sums.into_iter().zip(vectors) {
                    isa.store(if is_new { sum } else { isa.load(values) + sum }, values);
                }
            }
        }
        VECTORS * lanes
    }
}

#[inline(never)]
fn add_some<T: Element>(sums: &[T], is_new: bool, totals: &mut [T]) {
    for (total, &sum) in totals.iter_mut().zip(sums) {
        *total = if is_new { sum } else { total.plus(sum) };
    }
}

impl<I: Isa, T: Element> Loops<I, T, Add> {
    /// Gives each row a lane, and transposes the terms.
    #[inline(always)]
    fn add_rows<const SQUARES: bool>(
        self,
        tile: usize,
        query: &[T],
        rows: Rows<'_, T>,
        totals: &mut [T],
        mut ahead: Ahead,
    ) {
        let (lanes, side, group) = (Self::LANES, Self::SIDE, Self::GROUP);
        for (band, totals) in totals.chunks_mut(group).enumerate() {
            let rows = rows.skip(band * group);
            let first = rows.checked(0, (totals.len() - 1) * rows.pitch + query.len());
            let starts = rows.lane_starts::<MAX_GROUP>(totals.len());
            for tile in pieces(0..query.len(), tile) {
                let (sums, mut step) = (&mut [self.identities(); 2][..group / lanes], tile.start);
                while step + side <= tile.end {
                    for (chain, sum) in sums.iter_mut().enumerate() {
                        for _ in 0..(lanes * side * size_of::<T>()).div_ceil(2 * LINE) {
                            ahead.fetch::<2>();
                        }
                        let row = |lane| first.wrapping_add(starts[chain * lanes + lane] + step);
                        let factor = |_| query.as_ptr().wrapping_add(step);
                        // SAFETY: the square is within the query, and so within each row.
                        let terms = unsafe { Square::load_terms::<SQUARES>(self.isa, row, factor) };
                        for &terms in &terms.columns[..side] {
                            *sum += terms;
                        }
                    }
                    step += side;
                }
                let mut found = self.spill(sums);
                for (step, &factor) in (step..).zip(&query[step..tile.end]) {
                    for (lane, sum) in found[..totals.len()].iter_mut().enumerate() {
                        *sum = sum.plus(term::<T, SQUARES>(rows.row(lane)[step], factor));
                    }
                }
                totals.iter_mut().zip(found).for_each(|(total, sum)| *total = total.plus(sum));
            }
        }
    }
}

/// The most bytes whose terms an `i32` can sum.
pub(crate) const BYTE_DEPTH: usize = 1 << 14;

/// Adds the terms of a `query` of up to [`BYTE_DEPTH`] bytes with each of some rows to their `totals`.
pub(crate) fn add_byte_rows(
    target: Target,
    pairing: Pairing,
    query: &[i8],
    rows: Rows<'_, i8>,
    totals: &mut [i64],
) {
    macro_rules! each_row {
        (|$row:ident| $sum:expr) => {
            for (index, total) in totals.iter_mut().enumerate() {
                let $row = &rows.row(index)[..query.len()];
                let later = RUN_PREFETCH_BYTES.next_multiple_of(rows.pitch.max(1));
                prefetch_run($row.as_ptr().wrapping_add(later), $row.len());
                *total += $sum;
            }
        };
    }
    if pairing == Pairing::DifferingBits {
        return vectorized!(narrow target, _isa => each_row!(|row| differing_bits(query, row)));
    }
    with_pairing!(pairing, SQUARES => {
        vectorized!(target, isa => each_row!(|row| byte_terms::<_, SQUARES>(isa, query, row)))
    });
}

#[inline(always)]
fn byte_terms<I: Isa, const SQUARES: bool>(isa: I, a: &[i8], b: &[i8]) -> i64 {
    let (sum, done) = sum_byte_terms::<I, SQUARES>(isa, a, b).unwrap_or((0, 0));
    let rest = a[done..].iter().zip(&b[done..]);
    rest.fold(sum, |sum, (&a, &b)| sum.wrapping_add(term::<i32, SQUARES>(a.into(), b.into())))
        .into()
}

#[inline(always)]
fn differing_bits(a: &[i8], b: &[i8]) -> i64 {
    let ((a_words, a_rest), (b_words, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let word = |bytes: &[i8; 8]| bytemuck::cast::<_, u64>(*bytes);
    let words = a_words.iter().zip(b_words).map(|(a, b)| (word(a) ^ word(b)).count_ones());
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| (a ^ b).count_ones());
    (words.sum::<u32>() + rest.sum::<u32>()).into()
}
