//! Passes over a batch of groups. A formula sees only these, and not how the groups lie in memory.
//!
//! A batch that fits one tile is read once. A longer one is read again in each pass, by any threads.

use std::ops::Range;

use super::outputs::{Affine, Formula};
use super::part::{Grid, Part, Tile};
use super::schedule::Job;
use super::sums::Fold;
use crate::call::Scratch;
use crate::exec::pieces;
use crate::simd::{EXP_STEP, Real, Target, exponentiate};
use crate::view::{Sink, Source, Span};

/// The room for the totals of the parts of a long batch, in numbers.
const PARTIALS: usize = 16 << 10;

/// Whole groups, on one thread.
pub(super) struct Batch<'a, T> {
    job: &'a Job<'a, T>,
    pub part: Part<'a>,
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

/// Where normalised values go.
pub(super) struct Output<'a, T> {
    pub sink: Sink<'a, T>,
    pub grid: Grid<'a>,
    /// The output of an absent element.
    pub absent: T,
    /// A norm's scale and shift, with an element for each member.
    pub affine: [Option<(Source<'a, T>, Span<'a>)>; 2],
}

/// Folds a tile's part into totals.
type FoldTile<'f> = &'f (dyn Fn(&Part<'_>, &mut [f64]) + Sync);

impl<'a, T: Real> Batch<'a, T> {
    pub fn new(job: &'a Job<'a, T>, part: Part<'a>) -> Self {
        Self { job, part, stage: Stage::default(), kept: Scratch::default() }
    }

    pub fn target(&self) -> Target {
        self.job.engine.target
    }

    /// Cuts `N` arrays with a number for each group out of `scratch`.
    pub fn arrays<'s, const N: usize>(&self, scratch: &'s mut Scratch<f64>) -> [&'s mut [f64]; N] {
        let len = self.part.padded_count();
        let mut arrays = scratch.take(N * len).chunks_exact_mut(len);
        std::array::from_fn(|_| arrays.next().expect("there are N"))
    }

    /// Writes how many members of each group are present.
    pub fn count(&self, counts: &mut [f64]) {
        let Some(presence) = self.job.source.presence_as::<T>() else {
            if self.part.segments.len() == 1 {
                return counts.fill(self.part.members.len() as f64);
            }
            let rows = self.part.rows().map(|row| row.len());
            return counts.iter_mut().zip(rows).for_each(|(count, len)| *count = len as i64 as f64);
        };
        let (grid, target) = (self.job.grid, self.target());
        self.job.fold_tiles(&self.part, Fold::Sum, counts, true, &|part, counts| {
            let mut stage = Scratch::default();
            let ones = presence.read(part.region(grid), &mut stage);
            Fold::Sum.run(target, Tile::dense(part, ones), counts);
        });
    }

    /// Writes an array of `totals` for each kind that `fold` has.
    pub fn fold(&mut self, fold: Fold<'_>, totals: &mut [f64]) {
        let job = self.job;
        if job.is_one_tile(&self.part) {
            return job.fold_tile(&self.part, fold, &mut self.stage, totals);
        }
        job.fold_tiles(&self.part, fold, totals, true, &|part, totals| {
            job.fold_tile(part, fold, &mut Stage::default(), totals);
        });
    }

    /// Writes each group's sum of the biased exponentials of `x - greatest`.
    pub fn sum_exponentials(&mut self, greatest: &[f64], sums: &mut [f64]) {
        let (job, part, target) = (self.job, &self.part, self.target());
        if job.is_one_tile(part) {
            let tile = job.exponentials(job.read(part, &mut self.stage), greatest, &mut self.kept);
            return Fold::Sum.run(target, tile, sums);
        }
        job.fold_tiles(part, Fold::Sum, sums, true, &|part, sums| {
            let (mut stage, mut buffer) = Default::default();
            let tile = job.exponentials(job.read(part, &mut stage), greatest, &mut buffer);
            Fold::Sum.run(target, tile, sums);
        });
    }

    /// Writes every element's output. With `greatest`, the formula gets the exponentials that
    /// [`sum_exponentials`](Self::sum_exponentials) has added up, and not the values.
    ///
    /// # Safety
    ///
    /// Nothing else may use the batch's elements of the job's output, and they must be distinct.
    pub unsafe fn write(&mut self, greatest: Option<&[f64]>, formula: Formula<'_>) {
        let (job, part) = (self.job, &self.part);
        if job.is_one_tile(part) {
            let tile = match greatest {
                Some(_) => Tile::dense(part, self.kept.take(part.len().next_multiple_of(EXP_STEP))),
                None => job.read(part, &mut self.stage),
            };
            // SAFETY: the caller has the part alone.
            return unsafe { job.write_tile(tile, formula) };
        }
        let (crew, tile_len) = (job.engine.crew(job.cost(part.len())), job.tile_len(part));
        let task_len = crew.task_len(part.members.len()).next_multiple_of(tile_len);
        crew.run(pieces(part.members.clone(), task_len), |task| {
            for members in pieces(task, tile_len) {
                let (part, (mut stage, mut buffer)) =
                    (part.with_members(members), Default::default());
                let tile = job.read(&part, &mut stage);
                let tile =
                    greatest.map_or(tile, |greatest| job.exponentials(tile, greatest, &mut buffer));
                // SAFETY: the tiles are disjoint pieces of the part.
                unsafe { job.write_tile(tile, formula) };
            }
        });
    }
}

impl<T: Real> Job<'_, T> {
    fn read<'t>(&'t self, part: &'t Part<'_>, stage: &'t mut Stage<T>) -> Tile<'t, T> {
        if part.is_columns()
            && let Some((values, pitch)) = self.strip(part)
        {
            return Tile { part, values, pitch };
        }
        let region = part.region(self.grid);
        let values = self.source.borrow(region).unwrap_or_else(|| {
            let copy = stage.buffer.take(part.len());
            if !std::mem::replace(&mut stage.is_filled, true) {
                self.source.copy(region, copy);
            }
            copy
        });
        Tile::dense(part, values)
    }

    /// The biased exponentials of a tile's values, less their group's `greatest`.
    fn exponentials<'t>(
        &self,
        tile: Tile<'t, T>,
        greatest: &[f64],
        buffer: &'t mut Scratch<T>,
    ) -> Tile<'t, T> {
        let (target, part) = (self.engine.target, tile.part);
        let values = buffer.take(part.len().next_multiple_of(EXP_STEP));
        Formula::Difference { greatest }.run(target, tile, Affine::NONE, values);
        values[part.len()..].fill(T::ZERO);
        // The next tile's values most likely follow these.
        let next = tile.values.as_ptr().wrapping_add(part.len());
        let out = self.output.and_then(|out| out.sink.slice_start(part.region(out.grid)));
        exponentiate(target, values, [next, out.map_or(next, <*mut T>::cast_const)]);
        Tile::dense(part, values)
    }

    fn fold_tile(&self, part: &Part<'_>, fold: Fold<'_>, stage: &mut Stage<T>, totals: &mut [f64]) {
        let target = self.engine.target;
        // The source gives absent elements a value that adds nothing, but knows of no centre.
        if let (Fold::ShiftedMoments { centre, .. }, Some(presence)) =
            (fold, self.source.presence())
        {
            let (region, mut flags) = (part.region(self.grid), Scratch::default());
            let values = stage.buffer.take(part.len());
            if !std::mem::replace(&mut stage.is_filled, true) {
                self.source.copy(region, values);
            }
            let flags = presence.read(region, &mut flags);
            part.fill_absent(values, flags, |group| T::nearest(centre[group]));
            return fold.run(target, Tile::dense(part, values), totals);
        }
        fold.run(target, self.read(part, stage), totals);
    }

    /// Cuts `part` into subtrees of lane order until they are tiles, and combines their totals.
    fn fold_tiles(
        &self,
        part: &Part<'_>,
        fold: Fold<'_>,
        totals: &mut [f64],
        may_share: bool,
        fold_tile: FoldTile<'_>,
    ) {
        if self.is_one_tile(part) {
            return fold_tile(part, totals);
        }
        debug_assert_eq!(totals.len(), fold.totals() * part.padded_count());
        let (width, Range { start, end }) = (totals.len(), part.members.clone());
        let least = (end - start).div_ceil((PARTIALS / width).min(1024));
        let piece_len = least.next_power_of_two().max(self.tile_len(part));
        let mut partials = Scratch::default();
        let partials = partials.take((end - start).div_ceil(piece_len) * width);
        let fold_pieces = |first: usize, rows: &mut [f64]| {
            let ranges = pieces(start + first * piece_len..end, piece_len);
            for (members, row) in ranges.zip(rows.chunks_exact_mut(width)) {
                self.fold_tiles(&part.with_members(members), fold, row, false, fold_tile);
            }
        };
        if may_share {
            let crew = self.engine.crew(self.cost(part.len()));
            let task_len = crew.task_len(partials.len() / width);
            let tasks = partials.chunks_mut(task_len * width).enumerate();
            crew.run(tasks, |(task, rows)| fold_pieces(task * task_len, rows));
        } else {
            fold_pieces(0, partials);
        }
        fold.pair_up(partials, width);
        totals.copy_from_slice(&partials[..width]);
    }

    /// # Safety
    ///
    /// Nothing else may use the tile's elements of the output, and they must be distinct.
    unsafe fn write_tile(&self, tile: Tile<'_, T>, formula: Formula<'_>) {
        let (part, out) = (tile.part, self.output.expect("the job has an output"));
        let [mut scale_stage, mut shift_stage, mut out_stage] = Default::default();
        let [scale, shift] =
            [(0, &mut scale_stage), (1, &mut shift_stage)].map(|(which, stage)| {
                let (source, span) = out.affine[which].as_ref()?;
                Some(source.read(span.slice(part.members.clone()), stage))
            });
        let fill = |outputs: &mut [T]| {
            formula.run(self.engine.target, tile, Affine { scale, shift }, outputs);
            if let Some(presence) = self.source.presence() {
                let mut flags = Scratch::default();
                let flags = presence.read(part.region(self.grid), &mut flags);
                part.fill_absent(outputs, flags, |_| out.absent);
            }
        };
        // SAFETY: the caller has the region alone, and an input that shares it is staged.
        unsafe { out.sink.write(part.region(out.grid), &mut out_stage, fill) };
    }
}
