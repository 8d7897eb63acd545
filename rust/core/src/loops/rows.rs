//! Inner loops that reduce consecutive values.
//!
//! Where the order matters, or the rows are short, each lane of a vector follows one row, left to
//! right. Narrow vectors go in pairs, since each addition waits for the one before it.

use fearless_simd::prelude::*;

use super::{Kernel, Loops, of_floating_sums, operator::*};
use crate::{base::*, exec::TILE, simd::*, view::*};

impl<T: Element> Kernel<T> {
    /// Stores the total of each whole tile of `values`, and returns `seed` with those combined in.
    /// The kernel must be ordered.
    pub fn fold_tiles(self, seed: T, values: &[T], totals: &mut [T]) -> T {
        if self.tile() != TILE {
            self.fold_rows(Rows::dense(values, self.tile()), 0, totals);
            return self.serial(seed, totals);
        }
        of_floating_sums!(self, T, wide if totals.len() >= MAX_GROUP, isa => {
            Add::on(isa).fold_tiles(seed, values, totals)
        })
    }

    /// Stores the total of each whole tile of `values`, in the order that suits where they are. The
    /// kernel must be ordered.
    pub fn total_tiles(self, values: &[T], totals: &mut [T]) {
        let (streamed, rest) = totals.split_at_mut(self.streamed_rows(totals.len(), 1));
        if const { T::TYPE.is_float() } && !streamed.is_empty() {
            let tiles = Rows::dense(values, TILE);
            // There are too few streams for the lanes of a wide vector.
            vectorized!(narrow self.target, isa => Add::on(isa).fold_streams(tiles, None, streamed))
        }
        self.fold_tiles(T::ZERO, &values[streamed.len() * TILE..], rest);
    }

    /// How many of `count` rows, of that many whole `tiles`, are best left to [`Loops::fold_streams`].
    pub(super) fn streamed_rows(self, count: usize, tiles: usize) -> usize {
        // Streams that are an even number of rows apart would compete for the same cache sets.
        let per_stream = (count / STREAMS).saturating_sub(1) | 1;
        let is_long = count >= STREAMS && per_stream * tiles >= MIN_STREAM_TILES;
        // Streams are quicker on Zen 3, and a fifth slower on Zen 5, which stands here for all
        // processors with AVX-512.
        let gains = self.is_streaming && self.target.instruction_set() < InstructionSet::Avx512;
        if gains && self.tile() == TILE && is_long { STREAMS * per_stream } else { 0 }
    }

    /// Stores the total of each whole tile of each row, row after row. The kernel must be ordered.
    pub fn total_tiles_of_rows(self, rows: Rows<'_, T>, totals: &mut [T]) {
        if rows.pitch == rows.len && rows.len.is_multiple_of(self.tile()) {
            let values = rows.joined(totals.len() * self.tile() / rows.len);
            self.total_tiles(values.expect("they are dense"), totals);
        } else if self.tile() == TILE {
            of_floating_sums!(self, T, wide if totals.len() >= MAX_GROUP, isa => {
                Add::on(isa).fold_row_tiles([rows], totals)
            });
        } else {
            for (index, totals) in totals.chunks_mut(rows.len / self.tile()).enumerate() {
                self.total_tiles(rows.row(index), totals);
            }
        }
    }

    /// Stores the left-to-right total of each row. Memory is prefetched from element `ahead` on, as
    /// far as the call reads.
    pub fn fold_rows(self, rows: Rows<'_, T>, ahead: usize, totals: &mut [T]) {
        if !self.is_ordered() && rows.len * size_of::<T>() >= LONG_ROW_BYTES {
            for (index, total) in totals.iter_mut().enumerate() {
                *total = self.fold_unordered(self.identity(), rows.row(index));
            }
        } else {
            with_unscaled!(self.op, T, O => {
                vectorized!(narrow self.target, isa => O::on(isa).fold_rows(rows, ahead, totals))
            });
        }
    }

    /// Combines `values` into `seed` in any order. The kernel must not be ordered.
    pub fn fold_unordered(self, seed: T, values: &[T]) -> T {
        with_unscaled!(self.op, T, O => {
            vectorized!(self.target, isa => O::on(isa).fold_unordered(seed, values))
        })
    }
}

impl<I: Isa, T: Element, O: Operator> Loops<I, T, O> {
    /// How far ahead of a group of tiles memory is prefetched.
    pub(super) const LEAD: usize = Self::GROUP * TILE + TILE_PREFETCH_BYTES / size_of::<T>();
    const NO_FACTOR: Option<fn(usize) -> *const T> = None;

    #[inline(always)]
    fn fold_tiles(self, mut total: T, values: &[T], totals: &mut [T]) -> T {
        let (group, mut rest) = (Self::GROUP, &values[..totals.len() * TILE]);
        // What follows the staging buffer would only crowd it out of the cache.
        let lead = if values.len() == Source::<T>::PIECE { 0 } else { Self::LEAD };
        let mut groups = totals.chunks_exact_mut(group);
        for totals in &mut groups {
            let (tiles, later) = rest.split_at(group * TILE);
            let row = |lane| tiles.as_ptr().wrapping_add(lane * TILE);
            let fetch = Self::fetch_run(row(0).wrapping_add(lead));
            // SAFETY: `tiles` holds a whole tile for each lane.
            let found = unsafe { self.fold_group(group, row, Self::NO_FACTOR, TILE, fetch) };
            totals.copy_from_slice(&found[..group]);
            // These additions run in the shadow of the next group's.
            total = O::serial(total, &found[..group]);
            rest = later;
        }
        let totals = groups.into_remainder();
        self.fold_rows(Rows::dense(rest, TILE), 0, totals);
        O::serial(total, totals)
    }

    /// Gives the lanes the tiles in the order of memory, across the ends of rows. With a row for each
    /// lane, a pitch near a power of two would put all lanes in the same cache sets.
    /// Two `sides` are multiplied.
    #[inline(always)]
    pub(super) fn fold_row_tiles<const N: usize>(self, sides: [Rows<'_, T>; N], totals: &mut [T]) {
        let (lanes, group, len, mut row, mut column) =
            (Self::LANES, Self::GROUP, sides[0].len, 0, 0);
        // The spare lanes of the last group read a tile that is done already.
        let mut tiles = [sides.map(|side| side.checked(0, TILE)); MAX_GROUP];
        for totals in totals.chunks_mut(group) {
            let is_one_row = totals.len() == group && column + group * TILE <= len;
            for tile in &mut tiles[..totals.len()] {
                *tile = sides.map(|side| side.checked(row * side.pitch + column, TILE));
                column += TILE;
                if column + TILE > len {
                    (row, column) = (row + 1, 0);
                }
            }
            let next = sides.map(|side| side.address(row * side.pitch + column));
            let ahead =
                next.map(|next| Self::fetch_run(next.wrapping_byte_add(TILE_PREFETCH_BYTES)));
            let fetch = |column| ahead.iter().for_each(|fetch| fetch(column));
            let (first, second) = (|lane: usize| tiles[lane][0], |lane: usize| tiles[lane][N - 1]);
            // SAFETY: each of `tiles` starts a whole tile, and those of one row follow each other.
            let found = unsafe {
                if N == 2 && is_one_row {
                    let [a, b] =
                        [first(0), second(0)].map(|at| move |lane| at.wrapping_add(lane * TILE));
                    self.fold_group(group, a, Some(b), TILE, fetch)
                } else if N == 2 && lanes < group && totals.len() <= lanes {
                    self.fold_group(lanes, first, Some(second), TILE, |_| {})
                } else {
                    self.fold_group(group, first, (N == 2).then_some(second), TILE, fetch)
                }
            };
            totals.copy_from_slice(&found[..totals.len()]);
        }
    }

    /// Cuts the rows into [`STREAMS`] equal runs, and gives each a lane. Stores the total of each whole
    /// tile of each row, times its part of the `vector`.
    #[inline(always)]
    pub(super) fn fold_streams(self, rows: Rows<'_, T>, vector: Option<&[T]>, totals: &mut [T]) {
        let (whole, per_stream) = (rows.len / TILE, totals.len() / STREAMS);
        let apart = per_stream / whole * rows.pitch;
        for (row, first) in (0..per_stream).step_by(whole).enumerate() {
            for tile in 0..whole {
                let start = row * rows.pitch + tile * TILE;
                let tiles = rows.checked(start, (STREAMS - 1) * apart + TILE);
                let row = |lane| tiles.wrapping_add(lane * apart);
                let factor = vector.map(|vector| vector[tile * TILE..][..TILE].as_ptr());
                let factor = factor.map(|start| move |_| start);
                // A step uses up the equal of a few cache lines, so the lanes take turns to fetch one.
                let fetch = |column: usize| {
                    let lines = STREAMS * Self::SIDE * size_of::<T>() / LINE;
                    for turn in 0..lines {
                        let row = row((column / Self::SIDE * lines + turn) % STREAMS);
                        prefetch(row.wrapping_add(column).wrapping_byte_add(STREAM_PREFETCH_BYTES));
                    }
                };
                // SAFETY: `tiles` holds a whole tile for each lane, and so does the factor.
                let found = unsafe { self.fold_group(STREAMS, row, factor, TILE, fetch) };
                for (lane, &total) in found[..STREAMS].iter().enumerate() {
                    totals[lane * per_stream + first + tile] = total;
                }
            }
        }
    }

    #[inline(always)]
    fn fold_rows(self, rows: Rows<'_, T>, ahead: usize, totals: &mut [T]) {
        let (group, mut done) = (Self::GROUP, 0);
        if const { size_of::<T>() >= 4 } {
            let readable = rows.readable_in_squares(totals.len(), Self::SIDE);
            let mut starts = [0; MAX_GROUP];
            while readable - done >= MIN_GROUP {
                let count = group.min(readable - done);
                if done == 0 || count < group {
                    starts = rows.lane_starts(count);
                }
                let first = rows.address(done * rows.pitch);
                let row = |lane: usize| first.wrapping_add(starts[lane]);
                let fetch = Self::fetch_run(rows.address(ahead + done * rows.len));
                // SAFETY: each lane's row is among the readable ones.
                let found = unsafe {
                    // A short sum would notice a chain of spare lanes.
                    if const { O::IS_SUM && T::TYPE.is_float() && Self::LANES < MAX_GROUP }
                        && count <= Self::LANES
                    {
                        self.fold_group(Self::LANES, row, Self::NO_FACTOR, rows.len, |_| {})
                    } else {
                        self.fold_group(group, row, Self::NO_FACTOR, rows.len, fetch)
                    }
                };
                if count == group {
                    totals[done..][..group].copy_from_slice(&found[..group]);
                } else {
                    totals[done..][..count].copy_from_slice(&found[..count]);
                }
                done += count;
            }
        }
        for (index, total) in totals.iter_mut().enumerate().skip(done) {
            *total = O::serial(O::identity(), rows.row(index));
        }
    }

    /// Prefetches the memory from `start` on, at the pace at which a group of rows is read.
    #[inline(always)]
    pub(super) fn fetch_run(start: *const T) -> impl Fn(usize) {
        move |step| prefetch_run(start.wrapping_add(step * Self::GROUP), Self::SIDE * Self::GROUP)
    }

    /// Returns the totals of the `group` of rows that start where `row` says, each times its row of the
    /// `factor`, which needs a `len` of whole squares. It calls `fetch` with the column of each.
    ///
    /// # Safety
    ///
    /// Each row must be readable for `len` elements, rounded up to whole squares.
    #[inline(always)]
    pub(super) unsafe fn fold_group(
        self,
        group: usize,
        row: impl Fn(usize) -> *const T,
        factor: Option<impl Fn(usize) -> *const T>,
        len: usize,
        fetch: impl Fn(usize),
    ) -> [T; MAX_GROUP] {
        let (isa, lanes, side) = (self.isa, Self::LANES, Self::SIDE);
        let totals = &mut [self.identities(); STREAMS / 2][..group / lanes];
        let (whole, mut column) = (len - len % side, 0);
        debug_assert!((lanes..=MAX_GROUP).contains(&group) && (factor.is_none() || whole == len));
        while column < whole {
            fetch(column);
            for (chain, total) in totals.iter_mut().enumerate() {
                let row = |lane| row(chain * lanes + lane).wrapping_add(column);
                // SAFETY: the square is within `len`.
                let square = unsafe {
                    if let Some(factor) = &factor {
                        let factor = |lane| factor(chain * lanes + lane).wrapping_add(column);
                        Square::load_terms::<false>(isa, row, factor)
                    } else {
                        Square::<I, T>::load(isa, row)
                    }
                };
                for &values in &square.columns[..side] {
                    *total = self.apply(*total, values);
                }
            }
            column += side;
        }
        if whole < len {
            fetch(whole);
            for (chain, total) in totals.iter_mut().enumerate() {
                let row = |lane| row(chain * lanes + lane).wrapping_add(whole);
                // SAFETY: the caller vouches for the rest of the last square, whose values are ignored.
                let square = unsafe { Square::<I, T>::load(isa, row) };
                for (index, &values) in square.columns[..side - 1].iter().enumerate() {
                    if whole + index < len {
                        *total = self.apply(*total, values);
                    }
                }
            }
        }
        self.spill(totals)
    }

    /// The lanes of the `chains` of a group, in order.
    #[inline(always)]
    pub(super) fn spill(self, chains: &[I::Vector<T>]) -> [T; MAX_GROUP] {
        let mut found = [T::ZERO; MAX_GROUP];
        for (chain, &total) in chains.iter().enumerate() {
            self.isa.store(total, &mut found[chain * Self::LANES..]);
        }
        found
    }

    #[inline(always)]
    fn fold_unordered(self, seed: T, values: &[T]) -> T {
        let (isa, lanes) = (self.isa, Self::LANES);
        if const { is_ordered::<T, O>() } || values.len() < lanes {
            return O::serial(seed, values);
        }
        // Loads that straddle two cache lines cost double, which a long input would notice.
        let is_long = size_of_val(values) >= 8192;
        let start = if is_long { values.as_ptr().align_offset(I::Bytes::LEN) % lanes } else { 0 };
        let (head, body) = values.split_at(start);
        let (mut totals, mut steps) = ([self.identities(); 4], body.chunks_exact(4 * lanes));
        for step in &mut steps {
            prefetch_run(step.as_ptr().wrapping_byte_add(RUN_PREFETCH_BYTES), 4 * lanes);
            for (chain, total) in totals.iter_mut().enumerate() {
                *total = self.apply(*total, isa.load(&step[chain * lanes..]));
            }
        }
        let [a, b, c, d] = totals;
        let mut total = self.apply(self.apply(a, b), self.apply(c, d));
        let mut vectors = steps.remainder().chunks_exact(lanes);
        for vector in &mut vectors {
            total = self.apply(total, isa.load(vector));
        }
        if O::ROUNDS {
            let ends = O::serial(O::serial(seed, head), vectors.remainder());
            return O::serial(ends, total.as_slice());
        }
        // Meeting a value twice changes no extreme, so whole vectors can cover both ends.
        let ends = self.apply(isa.load(values), isa.load(&values[values.len() - lanes..]));
        total = self.apply(total, ends);
        // The lanes are folded in halves, since a chain of floating extremes is slow.
        for level in (0..const { Self::LANES.ilog2() }).rev() {
            let (low, high) = total.as_mut_slice().split_at_mut(1 << level);
            low.iter_mut().zip(high).for_each(|(low, high)| *low = O::apply(*low, *high));
        }
        O::apply(seed, total[0])
    }
}
