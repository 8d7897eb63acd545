//! Inner loops that reduce consecutive values.
//!
//! Where the order matters, or the rows are short, each lane of a vector follows one row, left to
//! right. Narrow vectors go in pairs, since each addition waits for the one before it.

use fearless_simd::prelude::*;

use super::operator::{Add, Operator, is_ordered, with_unscaled};
use super::{Kernel, of_floating_sums};
use crate::base::Element;
use crate::base::tuning::{
    CHAINS, LINE, LONG_ROW_BYTES, MAX_GROUP, MIN_GROUP, MIN_STREAM_TILES, RUN_PREFETCH_BYTES,
    STREAM_PREFETCH_BYTES, STREAMS, TILE_PREFETCH_BYTES,
};
use crate::exec::TILE;
use crate::simd::{InstructionSet, Isa, Square, lanes, prefetch, prefetch_run, side, vectorized};
use crate::view::Rows;

impl<T: Element> Kernel<T> {
    /// Stores the total of each whole tile of `values`, and returns `seed` with those combined in.
    /// The kernel must be ordered. Staged values come with the memory that is to be staged `next`.
    pub fn fold_tiles(self, seed: T, values: &[T], next: Option<*const T>, totals: &mut [T]) -> T {
        if self.tile() != TILE {
            self.fold_rows(Rows::dense(values, self.tile()), 0, totals);
            return self.serial(seed, totals);
        }
        of_floating_sums!(self, T, wide if totals.len() >= MAX_GROUP, isa => {
            fold_tiles::<_, T, Add>(isa, seed, values, next, totals)
        })
    }

    /// Stores the total of each whole tile of `values`, in the order that suits where they are. The
    /// kernel must be ordered.
    pub fn total_tiles(self, values: &[T], totals: &mut [T]) {
        let (streamed, rest) = totals.split_at_mut(self.streamed_rows(totals.len(), 1));
        if !streamed.is_empty() {
            let tiles = Rows::dense(values, TILE);
            // There are too few streams for the lanes of a wide vector.
            if const { T::TYPE.is_float() } {
                vectorized!(narrow self.target, isa => fold_streams::<_, T, Add>(isa, tiles, None, streamed));
            }
        }
        self.fold_tiles(T::ZERO, &values[streamed.len() * TILE..], None, rest);
    }

    /// How many of `count` rows, of that many whole `tiles`, are best left to [`fold_streams`].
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
            self.total_tiles(
                rows.joined(totals.len() * self.tile() / rows.len).expect("they are dense"),
                totals,
            );
        } else if self.tile() == TILE {
            of_floating_sums!(self, T, wide if totals.len() >= MAX_GROUP, isa => {
                fold_row_tiles::<_, T, Add>(isa, rows, totals)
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
                vectorized!(narrow self.target, isa => fold_rows::<_, T, O>(isa, rows, ahead, totals))
            });
        }
    }

    /// Combines `values` into `seed` in any order. The kernel must not be ordered.
    pub fn fold_unordered(self, seed: T, values: &[T]) -> T {
        with_unscaled!(self.op, T, O => vectorized!(self.target, isa => fold_unordered::<_, T, O>(isa, seed, values)))
    }
}

#[inline(always)]
fn fold_tiles<I: Isa, T: Element, O: Operator>(
    isa: I,
    seed: T,
    values: &[T],
    next: Option<*const T>,
    totals: &mut [T],
) -> T {
    let group = group::<I, T>();
    let (mut total, mut rest) = (seed, &values[..totals.len() * TILE]);
    let lead = group * TILE + TILE_PREFETCH_BYTES / size_of::<T>();
    let mut next = next.unwrap_or(values.as_ptr().wrapping_add(lead));
    let mut groups = totals.chunks_exact_mut(group);
    for totals in &mut groups {
        let (tiles, later) = rest.split_at(group * TILE);
        let row = |lane| tiles.as_ptr().wrapping_add(lane * TILE);
        let fetch = fetch_run::<I, T>(next);
        // SAFETY: `tiles` holds a whole tile for each lane.
        let found = unsafe { fold_group::<I, T, O>(isa, group, row, no_factor(), TILE, fetch) };
        totals.copy_from_slice(&found[..group]);
        // These additions run in the shadow of the next group's.
        total = O::serial(total, &found[..group]);
        (rest, next) = (later, next.wrapping_add(group * TILE));
    }
    let totals = groups.into_remainder();
    fold_rows::<I, T, O>(isa, Rows::dense(rest, TILE), 0, totals);
    O::serial(total, totals)
}

/// Gives the lanes the tiles in the order of memory, across the ends of rows. With a row for each
/// lane, a pitch near a power of two would put all lanes in the same cache sets.
#[inline(always)]
fn fold_row_tiles<I: Isa, T: Element, O: Operator>(isa: I, rows: Rows<'_, T>, totals: &mut [T]) {
    let group = group::<I, T>();
    let (mut row, mut column) = (0, 0);
    // The spare lanes of the last group read a tile that is done already.
    let mut tiles = [rows.checked(0, TILE); MAX_GROUP];
    for totals in totals.chunks_mut(group) {
        for tile in &mut tiles[..totals.len()] {
            *tile = rows.checked(row * rows.pitch + column, TILE);
            column += TILE;
            if column + TILE > rows.len {
                (row, column) = (row + 1, 0);
            }
        }
        let next = rows.address(row * rows.pitch + column);
        let fetch = fetch_run::<I, T>(next.wrapping_byte_add(TILE_PREFETCH_BYTES));
        // SAFETY: each of `tiles` starts a whole tile.
        let found = unsafe {
            fold_group::<I, T, O>(isa, group, |lane| tiles[lane], no_factor(), TILE, fetch)
        };
        totals.copy_from_slice(&found[..totals.len()]);
    }
}

/// Cuts the rows into [`STREAMS`] equal runs, and gives each a lane. Stores the total of each whole
/// tile of each row, times its part of the `vector`.
#[inline(always)]
pub(super) fn fold_streams<I: Isa, T: Element, O: Operator>(
    isa: I,
    rows: Rows<'_, T>,
    vector: Option<&[T]>,
    totals: &mut [T],
) {
    let (whole, per_stream) = (rows.len / TILE, totals.len() / STREAMS);
    let apart = per_stream / whole * rows.pitch;
    for (row, first) in (0..per_stream).step_by(whole).enumerate() {
        for tile in 0..whole {
            let tiles = rows.checked(row * rows.pitch + tile * TILE, (STREAMS - 1) * apart + TILE);
            let row = |lane| tiles.wrapping_add(lane * apart);
            let factor = vector.map(|vector| vector[tile * TILE..][..TILE].as_ptr());
            let factor = factor.map(|start| move |_| start);
            // A step uses up the equal of a few cache lines, so the lanes take turns to fetch one.
            let fetch = |column: usize| {
                let lines = STREAMS * side::<I, T>() * size_of::<T>() / LINE;
                for turn in 0..lines {
                    let lane = (column / side::<I, T>() * lines + turn) % STREAMS;
                    prefetch(
                        row(lane).wrapping_add(column).wrapping_byte_add(STREAM_PREFETCH_BYTES),
                    );
                }
            };
            // SAFETY: `tiles` holds a whole tile for each lane, and so does the factor.
            let found = unsafe { fold_group::<I, T, O>(isa, STREAMS, row, factor, TILE, fetch) };
            for (lane, &total) in found[..STREAMS].iter().enumerate() {
                totals[lane * per_stream + first + tile] = total;
            }
        }
    }
}

#[inline(always)]
fn fold_rows<I: Isa, T: Element, O: Operator>(
    isa: I,
    rows: Rows<'_, T>,
    ahead: usize,
    totals: &mut [T],
) {
    let mut done = 0;
    if const { size_of::<T>() >= 4 } {
        let group = group::<I, T>();
        let readable = rows.readable_in_squares(totals.len(), side::<I, T>());
        let mut starts = [0; MAX_GROUP];
        while readable - done >= MIN_GROUP {
            let count = group.min(readable - done);
            if done == 0 || count < group {
                starts = rows.lane_starts(count);
            }
            let first = rows.address(done * rows.pitch);
            let row = |lane: usize| first.wrapping_add(starts[lane]);
            let fetch = fetch_run::<I, T>(rows.address(ahead + done * rows.len));
            // SAFETY: each lane's row is among the readable ones.
            let found = unsafe {
                // A short sum would notice a chain of spare lanes.
                if const { O::IS_SUM && T::TYPE.is_float() && lanes::<I, T>() < MAX_GROUP }
                    && count <= lanes::<I, T>()
                {
                    fold_group::<I, T, O>(isa, lanes::<I, T>(), row, no_factor(), rows.len, |_| {})
                } else {
                    fold_group::<I, T, O>(isa, group, row, no_factor(), rows.len, fetch)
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

/// The number of rows that are reduced together.
#[inline(always)]
pub(super) const fn group<I: Isa, T: Element>() -> usize {
    let rows = CHAINS * lanes::<I, T>();
    if rows < MAX_GROUP { rows } else { MAX_GROUP }
}

/// Prefetches the memory from `start` on, at the pace at which a [`group`] of rows is read.
#[inline(always)]
pub(super) fn fetch_run<I: Isa, T: Element>(start: *const T) -> impl Fn(usize) {
    let group = group::<I, T>();
    move |column| prefetch_run(start.wrapping_add(column * group), side::<I, T>() * group)
}

#[inline(always)]
fn no_factor<T>() -> Option<fn(usize) -> *const T> {
    None
}

/// Returns the totals of the `group` of rows that start where `row` says, each times its row of the
/// `factor`, which needs a `len` of whole squares. It calls `fetch` with the column of each.
///
/// # Safety
///
/// Each row must be readable for `len` elements, rounded up to whole squares.
#[inline(always)]
pub(super) unsafe fn fold_group<I: Isa, T: Element, O: Operator>(
    isa: I,
    group: usize,
    row: impl Fn(usize) -> *const T,
    factor: Option<impl Fn(usize) -> *const T>,
    len: usize,
    fetch: impl Fn(usize),
) -> [T; MAX_GROUP] {
    let (lanes, side) = (lanes::<I, T>(), side::<I, T>());
    let totals = &mut [isa.splat(O::identity::<T>()); STREAMS / 2][..group / lanes];
    let whole = len - len % side;
    debug_assert!((lanes..=MAX_GROUP).contains(&group) && (factor.is_none() || whole == len));
    let mut column = 0;
    while column < whole {
        fetch(column);
        for (chain, total) in totals.iter_mut().enumerate() {
            // SAFETY: the square is within `len`.
            let square = unsafe {
                let row = |lane| row(chain * lanes + lane).wrapping_add(column);
                match &factor {
                    Some(factor) => Square::load_paired(
                        isa,
                        row,
                        |lane| factor(chain * lanes + lane).wrapping_add(column),
                        #[inline(always)]
                        |a, b| a * b,
                    ),
                    None => Square::<I, T>::load(isa, row),
                }
            };
            for &values in &square.columns[..side] {
                *total = O::lanewise::<I, T>(*total, values);
            }
        }
        column += side;
    }
    if whole < len {
        fetch(whole);
        for (chain, total) in totals.iter_mut().enumerate() {
            // SAFETY: the caller vouches for the rest of the last square, whose values are ignored.
            let square = unsafe {
                Square::<I, T>::load(isa, |lane| row(chain * lanes + lane).wrapping_add(whole))
            };
            for (index, &values) in square.columns[..side - 1].iter().enumerate() {
                if whole + index < len {
                    *total = O::lanewise::<I, T>(*total, values);
                }
            }
        }
    }
    let mut found = [T::ZERO; MAX_GROUP];
    for (chain, &total) in totals.iter().enumerate() {
        isa.store(total, &mut found[chain * lanes..]);
    }
    found
}

#[inline(always)]
fn fold_unordered<I: Isa, T: Element, O: Operator>(isa: I, seed: T, values: &[T]) -> T {
    let lanes = lanes::<I, T>();
    if const { is_ordered::<T, O>() } || values.len() < lanes {
        return O::serial(seed, values);
    }
    // Loads that straddle two cache lines cost double, which a long input would notice.
    let is_long = size_of_val(values) >= 8192;
    let unaligned = if is_long { values.as_ptr().align_offset(I::Bytes::LEN) % lanes } else { 0 };
    let (head, body) = values.split_at(unaligned);
    let mut totals = [isa.splat(O::identity::<T>()); 4];
    let mut steps = body.chunks_exact(4 * lanes);
    for step in &mut steps {
        prefetch_run(step.as_ptr().wrapping_byte_add(RUN_PREFETCH_BYTES), 4 * lanes);
        for (chain, total) in totals.iter_mut().enumerate() {
            *total = O::lanewise::<I, T>(*total, isa.load(&step[chain * lanes..]));
        }
    }
    let [a, b, c, d] = totals;
    let mut total = O::lanewise::<I, T>(O::lanewise::<I, T>(a, b), O::lanewise::<I, T>(c, d));
    let mut vectors = steps.remainder().chunks_exact(lanes);
    for vector in &mut vectors {
        total = O::lanewise::<I, T>(total, isa.load(vector));
    }
    if O::ROUNDS {
        let ends = O::serial(O::serial(seed, head), vectors.remainder());
        return O::serial(ends, total.as_slice());
    }
    // Meeting a value twice changes no extreme, so whole vectors can cover both ends.
    let ends = O::lanewise::<I, T>(isa.load(values), isa.load(&values[values.len() - lanes..]));
    O::apply(seed, fold_lanes::<I, T, O>(O::lanewise::<I, T>(total, ends)))
}

/// Combines the lanes in pairs, since a chain of floating extremes is slow.
#[inline(always)]
fn fold_lanes<I: Isa, T: Element, O: Operator>(mut vector: I::Vector<T>) -> T {
    if const { !T::TYPE.is_float() } {
        return O::serial(O::identity(), vector.as_slice());
    }
    for _ in 0..const { lanes::<I, T>().ilog2() } {
        let (low, high) = vector.interleave(vector);
        vector = O::lanewise::<I, T>(low, high);
    }
    vector[0]
}
