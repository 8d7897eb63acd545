//! Passes over a batch of groups, in lane order. A formula sees only these.
//!
//! A batch that fits one tile is read once. A longer one is read again in each pass, by any threads.

use std::iter::zip;

use crate::loops::{stats::Tile, stats::outputs::*, stats::sums::*};
use crate::{base::*, groups::*, simd::*, view::*};

/// The input of a statistic.
#[derive(Clone, Copy)]
pub(super) struct Samples<'a, T> {
    pub target: Target,
    pub source: Source<'a, T>,
    /// If the values are longs, a number to subtract from those of each group before they are rounded.
    pub pivots: Option<&'a [i64]>,
}

/// A batch of groups, or of one column's segments.
pub(super) struct Passes<'a, 'b, T> {
    pub batch: &'a mut Batch<'b>,
    pub values: Samples<'a, T>,
    stage: Stage<T>,
    /// The exponentials of a softmax, which are then computed only once.
    kept: Scratch<T>,
}

/// A buffer for one tile.
#[derive(Default)]
struct Stage<T> {
    buffer: Scratch<T>,
    is_filled: bool,
}

/// Fills the totals of a tile.
type Update<'u> = &'u (dyn Fn(&Part<'_>, &mut [f64]) + Sync);

/// The input of normalised values, and what they need beside their formula.
pub(super) struct Finish<'a, T> {
    pub source: Source<'a, T>,
    /// The output of an absent element.
    pub absent: T,
    /// A norm's scale and shift, with an element for each member.
    pub affine: [Option<(Source<'a, T>, Span<'a>)>; 2],
}

/// The needs of passes that take `effort` times as long as a sum. Those that only read need no buffer
/// of a tile's size.
pub(super) fn stat_needs<T: Real>(
    source: &Source<'_, T>,
    grid: &Grid<'_>,
    effort: usize,
    is_read_only: bool,
) -> Needs {
    let is_direct =
        source.is_plain() && grid.groups.is_contiguous() && grid.members.inner().stride >= 0;
    let widest =
        if is_direct && is_read_only { STAT_STRIP_BYTES.end } else { STAT_STRIP_BYTES.start };
    let reading = if source.is_plain() { 0 } else { source.cost(false) };
    Needs {
        widths: STAT_STRIP_BYTES.start / size_of::<T>()..widest / size_of::<T>(),
        elements: if is_read_only && source.is_plain() { 4 * STAGE } else { 2 * STAGE },
        least_columns: LANES / 2,
        short: LANES / 2,
        whole: [longest_row::<T>(), LANE_BLOCK],
        packed: if grid.groups.len() < LANES { STAGE } else { 0 },
        ..Needs::rows(effort * size_of::<T>() + reading)
    }
}

const fn longest_row<T>() -> usize {
    LONGEST_ROW * size_of::<f32>() / size_of::<T>()
}

/// Where a part may be cut. A tile's length is a power of two, so that each is a subtree of lane order.
fn tree<T>(part: &Part<'_>) -> Tree {
    if part.is_columns() {
        return Tree { leaf: LANE_BLOCK, radix: 2, longest: LANE_BLOCK };
    }
    let leaf = (4 * STAGE / part.groups.len().next_power_of_two()).max(LANE_BLOCK);
    Tree { leaf, radix: 2, longest: leaf.max(longest_row::<T>() / part.groups.len()) }
}

impl<'a, 'b, T: Real> Passes<'a, 'b, T> {
    /// Has `work` make passes over `batch`, or over each of its columns if it packs segments.
    pub fn each(batch: &mut Batch, source: Source<T>, work: &mut dyn FnMut(&mut Passes<T>, usize)) {
        let values = Samples { target: batch.engine.target, source, pivots: None };
        let part = batch.part.clone();
        let is_packed = matches!(part.arrangement, Arrangement::Ragged(_));
        for column in 0..if is_packed { part.groups.len() } else { 1 } {
            let part = if is_packed { part.group(column) } else { part.clone() };
            work(&mut Passes::new(&mut batch.narrowed(part), values), column);
        }
    }

    pub fn new(batch: &'a mut Batch<'b>, values: Samples<'a, T>) -> Self {
        Self { batch, values, stage: Stage::default(), kept: Scratch::default() }
    }

    /// Whether the batch is read once, and stays in the cache for all passes.
    fn is_one_tile(&self) -> bool {
        self.batch.part.members.len() <= tree::<T>(&self.batch.part).longest
    }

    /// Cuts `N` arrays with a number for each group out of `scratch`.
    pub fn arrays<'s, const N: usize>(&self, scratch: &'s mut Scratch<f64>) -> [&'s mut [f64]; N] {
        let len = self.batch.part.padded_count();
        let mut arrays = scratch.take(N * len).chunks_exact_mut(len);
        std::array::from_fn(|_| arrays.next().expect("there are N"))
    }

    /// Folds each tile to `totals` as `fold` does, and combines those of the tiles.
    fn fold_tiles(&mut self, fold: Fold<'_>, totals: &mut [f64], update: Update<'_>) {
        self.batch.fold(tree::<T>(&self.batch.part), totals, update, &|rows, totals| {
            fold.pair_up(rows, totals.len());
            totals.copy_from_slice(&rows[..totals.len()]);
        });
    }

    /// Writes how many members of each group are present.
    pub fn count(&mut self, counts: &mut [f64]) {
        let (part, target) = (&self.batch.part, self.values.target);
        match self.values.source.presence::<T>() {
            None if part.segments.len() == 1 => counts.fill(part.members.len() as f64),
            None => zip(counts, part.rows()).for_each(|(to, row)| *to = row.len() as i64 as f64),
            Some(presence) => self.fold_tiles(Fold::Sum, counts, &|part, counts| {
                let mut stage = Scratch::default();
                let flags = presence.read(part.region(), &mut stage);
                Fold::Sum.run(target, Tile::dense(part, flags), counts);
            }),
        }
    }

    /// Writes whether each group has a long that `f64` can't hold, as a number that is not zero.
    pub fn count_inexact(&mut self, counts: &mut [f64]) {
        let (longs, target) = (self.values.source.cast::<i64>(), self.values.target);
        self.fold_tiles(Fold::Sum, counts, &|part, counts| {
            let mut stage = Scratch::default();
            let values = longs.stage(part.region(), &mut stage);
            let is_inexact = |value: i64| value == i64::MAX || value as f64 as i64 != value;
            for value in &mut *values {
                *value = f64::from(is_inexact(*value)).to_bits().cast_signed();
            }
            Fold::Sum.run(target, Tile::<f64>::dense(part, bytemuck::cast_slice(values)), counts);
        });
    }

    /// Writes an array of `totals` for each kind that `fold` has.
    pub fn fold(&mut self, fold: Fold<'_>, totals: &mut [f64]) {
        let values = self.values;
        if self.is_one_tile() {
            return values.fold(&self.batch.part, fold, &mut self.stage, totals);
        }
        let update = |part: &Part, to: &mut _| values.fold(part, fold, &mut Stage::default(), to);
        self.fold_tiles(fold, totals, &update);
    }

    /// Writes each group's `greatest` value, and the sum of the biased exponentials of `x - greatest`, which
    /// will go to `out`. That sum is NaN if the group has a NaN or +∞, or only -∞.
    pub fn sum_exp(&mut self, greatest: &mut [f64], out: Option<*const u8>, sums: &mut [f64]) {
        self.fold(Fold::Greatest, greatest);
        let (values, target) = (self.values, self.values.target);
        let sum = |part: &Part<'_>, stage: &mut _, out, buffer: &mut _, sums: &mut [f64]| {
            let tile = exponentials(target, values.read(part, stage), greatest, out, buffer);
            Fold::Sum.run(target, tile, sums);
        };
        if self.is_one_tile() {
            return sum(&self.batch.part, &mut self.stage, out, &mut self.kept, sums);
        }
        self.fold_tiles(Fold::Sum, sums, &|part, sums| {
            sum(part, &mut Stage::default(), None, &mut Scratch::default(), sums);
        });
    }

    /// As [`sum_exp`](Self::sum_exp), with the logarithm of the true sum.
    pub fn log_sum_exp(&mut self, greatest: &mut [f64], out: Option<*const u8>, logs: &mut [f64]) {
        self.sum_exp(greatest, out, logs);
        vectorized!(self.values.target, _isa => for sum in logs {
            *sum = unbiased_log(*sum);
        });
    }

    /// Writes every element's output. With `greatest`, the formula gets the exponentials that
    /// [`sum_exp`](Self::sum_exp) has added up, and not the values.
    pub fn write(
        &mut self,
        greatest: Option<&[f64]>,
        formula: Formula<'_>,
        finish: &Finish<'_, T>,
        out: Claim<'_>,
    ) {
        let (values, part) = (self.values, &self.batch.part);
        if self.is_one_tile() {
            let tile = match greatest {
                Some(_) => Tile::dense(part, self.kept.take(part.len().next_multiple_of(EXP_STEP))),
                None => values.read(part, &mut self.stage),
            };
            return values.write(tile, formula, finish, out);
        }
        let (tile_len, runs_down) = (tree::<T>(part).leaf, part.runs_down());
        self.batch.for_each(tile_len, out, &|part, out| {
            for (members, out) in out.transposed_if(runs_down).by_columns(tile_len) {
                let (part, out) = (part.slice(members), out.transposed_if(runs_down));
                let (mut stage, mut buffer) = Default::default();
                let tile = values.read(&part, &mut stage);
                let tile = greatest.map_or(tile, |greatest| {
                    exponentials(values.target, tile, greatest, out.address(), &mut buffer)
                });
                values.write(tile, formula, finish, out);
            }
        });
    }
}

/// The biased exponentials of a tile's values, less their group's `greatest`.
fn exponentials<'t, T: Real>(
    target: Target,
    tile: Tile<'t, T>,
    greatest: &[f64],
    out: Option<*const u8>,
    buffer: &'t mut Scratch<T>,
) -> Tile<'t, T> {
    let part = tile.part;
    let values = buffer.take(part.len().next_multiple_of(EXP_STEP));
    Formula::Difference { greatest }.run(target, tile, Affine::NONE, values);
    values[part.len()..].fill(T::ZERO);
    // The next tile's values most likely follow these.
    let next = tile.rows.address(part.len());
    exponentiate(target, values, [next, out.map_or(next, <*const u8>::cast)]);
    Tile::dense(part, values)
}

impl<T: Real> Samples<'_, T> {
    fn read<'t>(&'t self, part: &'t Part<'_>, stage: &'t mut Stage<T>) -> Tile<'t, T> {
        let region = part.region();
        let patch = region.as_patch().filter(|_| part.runs_down());
        if let Some(rows) = patch.and_then(|patch| self.source.patch(patch)) {
            return Tile { part, rows };
        }
        Tile::dense(part, self.source.borrow(region).unwrap_or_else(|| self.staged(part, stage)))
    }

    fn staged<'t>(&self, part: &Part<'_>, stage: &'t mut Stage<T>) -> &'t mut [T] {
        let copy = stage.buffer.take(part.len());
        match self.pivots {
            _ if std::mem::replace(&mut stage.is_filled, true) => {}
            None => self.source.copy(part.region(), copy),
            Some(pivots) => {
                let longs = bytemuck::cast_slice_mut(copy);
                self.source.cast::<i64>().copy(part.region(), longs);
                part.for_each_value(longs, |value, _, group| {
                    let size = value.abs_diff(pivots[group]) as f64;
                    let distance = if *value < pivots[group] { -size } else { size };
                    *value = distance.to_bits().cast_signed();
                });
            }
        }
        copy
    }

    fn fold(&self, part: &Part<'_>, fold: Fold<'_>, stage: &mut Stage<T>, totals: &mut [f64]) {
        // The source gives absent elements a value that adds nothing, but knows of no centre or pivot.
        let presence = self.source.presence::<i8>();
        if let (Fold::ShiftedMoments { centre, .. }, Some(presence)) = (fold, presence) {
            let (values, mut flags) = (self.staged(part, stage), Scratch::default());
            let flags = presence.read(part.region(), &mut flags);
            part.for_each_value(values, |value, at, group| {
                *value = if flags[at] == 0 { T::nearest(centre[group]) } else { *value }
            });
            return fold.run(self.target, Tile::dense(part, values), totals);
        }
        fold.run(self.target, self.read(part, stage), totals);
    }

    fn write(&self, tile: Tile<'_, T>, formula: Formula<'_>, finish: &Finish<T>, out: Claim<'_>) {
        let [mut scales, mut shifts, mut out_stage] = Default::default();
        let (part, mut flags) = (tile.part, Scratch::default());
        let [scale, shift] = [(0, &mut scales), (1, &mut shifts)].map(|(which, stage)| {
            let (source, span) = finish.affine[which].as_ref()?;
            Some(source.read(span.slice(part.members.clone()), stage))
        });
        // The output may be among the operands, so all is read before it is written.
        let presence = self.source.presence::<i8>();
        let flags = presence.map(|presence| presence.read(part.region(), &mut flags));
        out.write(&mut out_stage, |outputs| {
            formula.run(self.target, tile, Affine { scale, shift }, outputs);
            for (output, &flag) in outputs.iter_mut().zip(flags.unwrap_or_default()) {
                *output = if flag == 0 { finish.absent } else { *output };
            }
        });
    }
}
