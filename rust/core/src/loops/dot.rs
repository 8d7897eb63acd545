//! Inner loops that multiply as they add: dot products, and a matrix times a vector.
//!
//! They give the bits of a sum of stored products. Staging those would take twice as long, since
//! nothing would be fetched from memory while they are added.

use std::array::from_fn;

use super::{Kernel, Loops, operator::*};
use crate::{base::*, exec::TILE, simd::*, view::*};

impl<T: Element> Kernel<T> {
    /// Whether this is a floating sum, which has fused loops.
    pub fn fuses(self) -> bool {
        T::TYPE.is_float() && matches!(self.op, Op::Sum | Op::Mean) && self.tile() == TILE
    }

    /// The two factors of `region`, if the loops here can take them. The second may have rows of one
    /// value, which then stands for all of its row.
    pub fn factors<'a>(self, source: &Source<'a, T>, region: Region) -> Option<[Rows<'a, T>; 2]> {
        let [a, b] = self.fuses().then(|| source.factors(region))??;
        let [a, b] = if (a.len, a.pitch) >= (b.len, b.pitch) { [a, b] } else { [b, a] };
        (a.len == region.columns.len()).then_some([a, b])
    }

    /// Stores the sum of the products in each whole tile of each row, row after row.
    pub fn total_product_tiles(self, [a, b]: [Rows<'_, T>; 2], totals: &mut [T]) {
        assert!(self.fuses() && a.len == b.len);
        if const { T::TYPE.is_float() } {
            let (whole, mut rows) = (a.len / TILE, 0);
            if b.pitch == 0 {
                vectorized!(narrow self.target, isa => {
                    rows = self.streamed_rows(totals.len() / whole, whole);
                    let (streamed, rest) = totals.split_at_mut(rows * whole);
                    Add::on(isa).fold_streams(a, Some(b.row(0)), streamed);
                    if !rest.is_empty() {
                        rows += Add::on(isa).fold_rows_by_vector(a.skip(rows), b.row(0), rest);
                    }
                });
            }
            let rest = &mut totals[rows * whole..];
            if !rest.is_empty() {
                vectorized!(wide if rest.len() >= MAX_GROUP, self.target, isa => {
                    Add::on(isa).fold_row_tiles([a.skip(rows), b.skip(rows)], rest)
                });
            }
        }
    }

    /// Adds the first `count` rows to `totals`, from the top down, each times its one `scale`.
    pub fn add_scaled_rows(self, [rows, scales]: [Rows<'_, T>; 2], count: usize, totals: &mut [T]) {
        assert!(self.fuses() && rows.len == totals.len());
        if const { T::TYPE.is_float() } {
            vectorized!(self.target, _isa => {
                let taken = count - count % ROWS_AT_ONCE;
                for first in (0..taken).step_by(ROWS_AT_ONCE) {
                    add_scaled::<T, ROWS_AT_ONCE>([rows.skip(first), scales.skip(first)], totals);
                }
                for row in taken..count {
                    add_scaled::<T, 1>([rows.skip(row), scales.skip(row)], totals);
                }
            });
        }
    }
}

#[inline(always)]
fn add_scaled<T: Element, const ROWS: usize>([rows, scales]: [Rows<'_, T>; 2], totals: &mut [T]) {
    let mut terms = [(&[][..], T::ZERO); ROWS];
    for (row, term) in terms.iter_mut().enumerate() {
        *term = (&rows.row(row)[..totals.len()], scales.row(row)[0]);
    }
    for (column, total) in totals.iter_mut().enumerate() {
        for (values, scale) in terms {
            debug_assert!(column < values.len());
            // SAFETY: each row was cut to the length of `totals`. A check would prevent vectors.
            *total = total.plus(unsafe { values.get_unchecked(column) }.times(scale));
        }
    }
}

impl<I: Isa, T: Element> Loops<I, T, Add> {
    /// Gives each lane a row, and each chain a tile of it, so that one load of the `vector` serves all
    /// lanes. Returns how many rows it took.
    #[inline(always)]
    fn fold_rows_by_vector(self, rows: Rows<'_, T>, vector: &[T], totals: &mut [T]) -> usize {
        let (lanes, whole, mut done) = (Self::LANES, rows.len / TILE, 0);
        for totals in totals.chunks_exact_mut(lanes * whole) {
            let band = rows.checked(done * rows.pitch, (lanes - 1) * rows.pitch + whole * TILE);
            let next = band.wrapping_add(lanes * rows.pitch);
            for first in (0..whole).step_by(CHAINS) {
                // A spare chain does the last tile again.
                let tiles: [_; CHAINS] = from_fn(|chain| (first + chain).min(whole - 1));
                let start = |lane: usize| tiles[lane / lanes] * TILE;
                let row = |lane: usize| band.wrapping_add(lane % lanes * rows.pitch + start(lane));
                let factor = |lane| vector[..whole * TILE].as_ptr().wrapping_add(start(lane));
                let fetch = Self::fetch_run(next.wrapping_add(first * lanes * TILE));
                let group = CHAINS * lanes;
                // SAFETY: the band's rows and the vector have all the tiles below `whole`.
                let found = unsafe { self.fold_group(group, row, Some(factor), TILE, fetch) };
                for (lane, &total) in found[..group].iter().enumerate() {
                    totals[lane % lanes * whole + tiles[lane / lanes]] = total;
                }
            }
            done += lanes;
        }
        done
    }
}
