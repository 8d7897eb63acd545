//! The inner loops that fold a tile to a number or two for each group, in *lane order*.
//!
//! Terms are cut into blocks of 512, and term `i` of a block belongs to lane `i % 16`. Each lane adds
//! its terms in turn, the lanes are folded in halves, and the blocks' totals are added in pairs. A
//! row thus needs no transposing, and zeros at a group's end change nothing.

use fearless_simd::prelude::*;

use super::Tile;
use crate::{base::*, simd::*};

/// The number of terms in a block, and the most members that a tile of columns may have.
pub(crate) const LANE_BLOCK: usize = 32 * LANES;

/// The most members that a row of a tile may have.
pub(crate) const LONGEST_ROW: usize = 100 * LANE_BLOCK;

/// What to fold. The slices have a number for each group.
#[derive(Clone, Copy)]
pub(crate) enum Fold<'a> {
    /// The greatest value. With a NaN among them, any value.
    Greatest,
    /// The sum of `x`.
    Sum,
    /// The sum of `x²`.
    Squares,
    /// The sum of `x²`, and then that of `x`.
    Moments,
    /// The same for `x · scale - centre · scale`.
    ShiftedMoments { scale: &'a [f64], centre: &'a [f64] },
}

impl Fold<'_> {
    /// The number of totals for each group.
    pub fn totals(self) -> usize {
        match self {
            Self::Greatest | Self::Sum | Self::Squares => 1,
            Self::Moments | Self::ShiftedMoments { .. } => 2,
        }
    }

    /// Writes a row of `totals` for each kind.
    pub fn run<T: Real>(self, target: Target, tile: Tile<'_, T>, totals: &mut [f64]) {
        match self {
            Self::Greatest => fold(Greatest, target, tile, totals),
            Self::Sum => fold(Powers::<false, 1>, target, tile, totals),
            Self::Squares => fold(Powers::<true, 1>, target, tile, totals),
            Self::Moments => fold(Powers::<true, 2>, target, tile, totals),
            Self::ShiftedMoments { scale, centre } => {
                fold(Shifted { scale, centre }, target, tile, totals);
            }
        }
    }

    /// Combines `rows` of totals in neighbouring pairs, again and again, into the first.
    pub fn pair_up(self, rows: &mut [f64], width: usize) {
        pair_up(matches!(self, Self::Greatest), rows, width);
    }
}

#[inline(always)]
fn pair_up(is_greatest: bool, rows: &mut [f64], width: usize) {
    let mut distance = width;
    while distance < rows.len() {
        let mut first = 0;
        while first + distance < rows.len() {
            let (left, right) = rows[first..].split_at_mut(distance);
            combine_rows(is_greatest, &mut left[..width], &right[..width]);
            first += 2 * distance;
        }
        distance *= 2;
    }
}

#[inline(always)]
fn combine_rows(is_greatest: bool, totals: &mut [f64], others: &[f64]) {
    for (total, &other) in totals.iter_mut().zip(others) {
        *total = combine_numbers(is_greatest, *total, other);
    }
}

fn combine_numbers(is_greatest: bool, total: f64, other: f64) -> f64 {
    match is_greatest {
        true if total > other => total,
        true => other,
        false => total + other,
    }
}

/// Hands a loop the numbers that belong to the groups in its lanes.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<S> {
    pub simd: S,
    /// The group of the first lane.
    pub group: usize,
    /// Whether the next lane has the next group, and not the same one.
    pub is_columns: bool,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn of<T: Real>(self, numbers: &[f64]) -> Pack<S, T> {
        match self.is_columns {
            true => T::narrow(Pack::load(self.simd, pack_at(numbers, self.group))),
            false => Pack::splat(self.simd, numbers[self.group]),
        }
    }

    #[inline(always)]
    pub fn of_each<T: Real, const N: usize>(self, numbers: [&[f64]; N]) -> [Pack<S, T>; N] {
        let mut packs = [self.of(numbers[0]); N];
        for index in 1..N {
            packs[index] = self.of(numbers[index]);
        }
        packs
    }
}

fn pack_at(numbers: &[f64], start: usize) -> &[f64; LANES] {
    numbers[start..].first_chunk().expect("columns are padded")
}

/// What a value adds to its group's totals.
trait Terms<T: Real>: Copy {
    const IS_GREATEST: bool = false;
    const TOTALS: usize = 1;

    type Total: Real;

    /// What [`of`](Self::of) needs to know of the groups, if anything.
    #[inline(always)]
    fn parameters<S: Simd>(self, lanes: Lanes<S>) -> Two<S, f64> {
        [Pack::splat(lanes.simd, 0.0); 2]
    }

    /// A value whose terms change no total.
    #[inline(always)]
    fn neutral<S: Simd>(self, lanes: Lanes<S>) -> Pack<S, T> {
        Pack::splat(lanes.simd, if Self::IS_GREATEST { f64::NEG_INFINITY } else { 0.0 })
    }

    /// The first `TOTALS` count.
    fn of<S: Simd>(parameters: Two<S, f64>, x: Pack<S, T>) -> Two<S, Self::Total>;

    /// Folds the first `len` of `values`. The others only spare the last pack a copy.
    #[inline(always)]
    fn fold_block<S: Simd>(self, lanes: Lanes<S>, values: &[T], len: usize) -> [f64; 2] {
        let (simd, parameters) = (lanes.simd, self.parameters(lanes));
        let mut running = Running::<S, T, Self>::new(simd);
        let (packs, rest) = values[..len].as_chunks();
        for pack in packs {
            running.add(parameters, Pack::load(simd, pack));
        }
        if !rest.is_empty() {
            let x = Pack::load_start(simd, &values[len - rest.len()..]);
            running.add(parameters, x.first(rest.len(), self.neutral(lanes)));
        }
        [running.fold_lanes(0), if Self::TOTALS == 2 { running.fold_lanes(1) } else { 0.0 }]
    }
}

type Two<S, T> = [Pack<S, T>; 2];

#[derive(Clone, Copy)]
struct Greatest;

impl<T: Real> Terms<T> for Greatest {
    const IS_GREATEST: bool = true;

    type Total = T;

    #[inline(always)]
    fn of<S: Simd>(_: Two<S, f64>, x: Pack<S, T>) -> Two<S, T> {
        [x, x]
    }
}

#[derive(Clone, Copy)]
struct Powers<const IS_SQUARED: bool, const TOTALS: usize>;

impl<T: Real, const IS_SQUARED: bool, const TOTALS: usize> Terms<T> for Powers<IS_SQUARED, TOTALS> {
    const TOTALS: usize = TOTALS;

    type Total = f64;

    #[inline(always)]
    fn of<S: Simd>(_: Two<S, f64>, x: Pack<S, T>) -> Two<S, f64> {
        let x = T::widen(x);
        [if IS_SQUARED { x * x } else { x }, x]
    }
}

#[derive(Clone, Copy)]
struct Shifted<'a> {
    scale: &'a [f64],
    centre: &'a [f64],
}

impl<T: Real> Terms<T> for Shifted<'_> {
    const TOTALS: usize = 2;

    type Total = f64;

    #[inline(always)]
    fn parameters<S: Simd>(self, lanes: Lanes<S>) -> Two<S, f64> {
        let scale = lanes.of(self.scale);
        [scale, lanes.of(self.centre) * scale]
    }

    #[inline(always)]
    fn neutral<S: Simd>(self, lanes: Lanes<S>) -> Pack<S, T> {
        lanes.of(self.centre)
    }

    #[inline(always)]
    fn of<S: Simd>([scale, centre]: Two<S, f64>, x: Pack<S, T>) -> Two<S, f64> {
        let distance = T::widen(x) * scale - centre;
        [distance * distance, distance]
    }
}

/// The running totals of sixteen lanes.
struct Running<S: Simd, T: Real, F: Terms<T>>(Two<S, F::Total>);

impl<S: Simd, T: Real, F: Terms<T>> Running<S, T, F> {
    fn new(simd: S) -> Self {
        Self([Pack::splat(simd, if F::IS_GREATEST { f64::NEG_INFINITY } else { 0.0 }); 2])
    }

    #[inline(always)]
    fn combine<V: SimdBase<S>>(total: V, term: V) -> V {
        if F::IS_GREATEST { total.max(term) } else { total + term }
    }

    #[inline(always)]
    fn add(&mut self, parameters: Two<S, f64>, x: Pack<S, T>) {
        let [a, b] = F::of(parameters, x);
        let [first, second] = &mut self.0;
        *first = Pack(Self::combine(first.0, a.0), Self::combine(first.1, a.1));
        *second = Pack(Self::combine(second.0, b.0), Self::combine(second.1, b.1));
    }

    /// Folds the lanes of one total in halves.
    #[inline(always)]
    fn fold_lanes(&self, kind: usize) -> f64 {
        if F::IS_GREATEST && !T::IS_DOUBLE {
            return self.0[kind].0.reduce_max().into();
        }
        let Pack(low, high) = F::Total::widen(self.0[kind]);
        let (low, high) = Self::combine(low, high).split();
        let (low, high) = Self::combine(low, high).split();
        let last = Self::combine(low, high);
        combine_numbers(F::IS_GREATEST, last[0], last[1])
    }
}

#[inline(never)]
fn fold<T: Real, F: Terms<T>>(terms: F, target: Target, tile: Tile<'_, T>, totals: &mut [f64]) {
    if tile.part.is_columns() {
        let mut lanes = Scratch::default();
        let lanes = lanes.take(tile.part.members.len().min(LANES) * totals.len());
        vectorized!(target, isa => add_columns(terms, isa.simd(), tile, lanes));
        fold_in_halves(target, F::IS_GREATEST, lanes, totals);
    } else {
        vectorized!(target, isa => fold_rows(terms, isa.simd(), tile, totals));
    }
}

#[inline(always)]
fn fold_rows<S: Simd, T: Real, F: Terms<T>>(terms: F, simd: S, tile: Tile<T>, totals: &mut [f64]) {
    let (count, values) = (tile.part.count(), tile.rows.row(0));
    if let Some(len) = tile.part.short_row_len() {
        let (firsts, seconds) = totals.split_at_mut(count);
        let mut rest = values;
        for (group, first) in firsts.iter_mut().enumerate() {
            let lanes = Lanes { simd, group, is_columns: false };
            let mut running = Running::<S, T, F>::new(simd);
            let x = Pack::load_start(simd, rest).first(len, terms.neutral(lanes));
            running.add(terms.parameters(lanes), x);
            *first = running.fold_lanes(0);
            if F::TOTALS == 2 {
                seconds[group] = running.fold_lanes(1);
            }
            rest = &rest[len..];
        }
        return;
    }
    let mut blocks = [[0.0; 2]; LONGEST_ROW / LANE_BLOCK];
    for (group, row) in tile.part.rows().enumerate() {
        let lanes = Lanes { simd, group, is_columns: false };
        let [first, second] = if row.len() <= LANE_BLOCK {
            terms.fold_block(lanes, &values[row.start..], row.len())
        } else {
            let blocks = &mut blocks[..row.len().div_ceil(LANE_BLOCK)];
            for (block, start) in blocks.iter_mut().zip(row.clone().step_by(LANE_BLOCK)) {
                *block = terms.fold_block(lanes, &values[start..], LANE_BLOCK.min(row.end - start));
            }
            pair_up(F::IS_GREATEST, blocks.as_flattened_mut(), 2);
            blocks[0]
        };
        totals[group] = first;
        if F::TOTALS == 2 {
            totals[count + group] = second;
        }
    }
}

/// Gives each of the `lanes` of lane order its rows of totals. Here a vector runs across groups.
#[inline(always)]
fn add_columns<S: Simd, T: Real, F: Terms<T>>(terms: F, simd: S, tile: Tile<T>, lanes: &mut [f64]) {
    let (members, width) = (tile.part.members.len(), tile.part.padded_count());
    assert!(members <= LANE_BLOCK);
    for (lane, totals) in lanes.chunks_exact_mut(F::TOTALS * width).enumerate() {
        let mut first = lane;
        while first < members {
            let end = members.min(first + STAT_ROWS_AT_ONCE * LANES);
            for pack in 0..width / LANES {
                let group = pack * LANES;
                let places = [group, (F::TOTALS - 1) * width + group];
                let parameters = terms.parameters(Lanes { simd, group, is_columns: true });
                let mut running = Running::<S, T, F>::new(simd);
                if first > lane {
                    running.0[0] = F::Total::narrow(Pack::load(simd, pack_at(totals, places[0])));
                    running.0[1] = F::Total::narrow(Pack::load(simd, pack_at(totals, places[1])));
                }
                let mut member = first;
                while member < end {
                    // The next lane's rows come soon, and are too short for the processor to foresee.
                    prefetch_run(tile.rows.address((member + 1) * tile.rows.pitch + group), LANES);
                    running.add(parameters, tile.pack(simd, member, group));
                    member += LANES;
                }
                F::Total::widen(running.0[0]).store_start(&mut totals[places[0]..][..LANES]);
                if F::TOTALS == 2 {
                    F::Total::widen(running.0[1]).store_start(&mut totals[places[1]..][..LANES]);
                }
            }
            first += STAT_ROWS_AT_ONCE * LANES;
        }
    }
}

/// Folds up to sixteen `rows` into `totals`.
fn fold_in_halves(target: Target, is_greatest: bool, mut rows: &mut [f64], totals: &mut [f64]) {
    for half in [8, 4, 2, 1] {
        let (low, high) = rows.split_at_mut(rows.len().min(half * totals.len()));
        vectorized!(target, _isa => combine_rows(is_greatest, low, high));
        rows = low;
    }
    totals.copy_from_slice(rows);
}
