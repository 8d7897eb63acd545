//! Cutting a call's groups into batches, and sharing those among threads.

use std::ops::Range;

use super::batch::{Batch, Output};
use super::part::{Arrangement, Grid, Part};
use super::sums::{BLOCK, LONGEST_ROW};
use crate::Engine;
use crate::exec::pieces;
use crate::segments::Segments;
use crate::simd::{LANES, Real};
use crate::view::{STAGE, Source};

/// The most groups in a batch.
const BATCH: usize = 512;

/// It takes this many neighbours to fill enough of a vector: members for rows, groups for columns.
const FEW: usize = LANES / 2;

/// The width of a batch of long columns that is staged, and of one that is read where it lies.
const STRIP_BYTES: Range<usize> = 512..2048;

/// A larger batch is too long for one task.
const TASK_BYTES: usize = 16 << 20;

/// The groups of one call, and what to do with each batch of them.
pub(super) struct Job<'a, T> {
    pub engine: &'a Engine,
    pub source: Source<'a, T>,
    pub grid: Grid<'a>,
    /// How many times longer an element takes than in a sum.
    pub effort: usize,
    /// Whether its passes only read, and so need no buffer of a tile's size.
    pub is_read_only: bool,
    /// Where each element's output goes, if it has one.
    pub output: Option<&'a Output<'a, T>>,
    /// It gets each element in one batch only.
    pub work: &'a (dyn Fn(&mut Batch<'_, T>) + Sync),
}

impl<T: Real> Job<'_, T> {
    /// Works on the grid's groups, or on their pieces in each of some `segments`.
    pub fn run(&self, segments: Option<&Segments<'_>>) {
        match segments {
            _ if self.grid.groups.len() == 0 => {}
            None => self.run_groups(0..self.grid.members.len(), 0),
            Some(segments) => {
                segments.for_each(self.engine, |first, bounds| self.run_segments(first, bounds));
            }
        }
    }

    /// The work of `elements`, for [`Engine::crew`].
    pub fn cost(&self, elements: usize) -> usize {
        let staging = if self.source.tail(0).is_some() { 0 } else { self.source.staged_cost(1) };
        elements.saturating_mul(self.effort * size_of::<T>() + staging)
    }

    fn run_segments(&self, mut segment: usize, mut bounds: &[i64]) {
        let width = self.grid.groups.len();
        while let [start, end, ..] = *bounds {
            let is_short = |bound: i64| (bound - start) as usize <= STAGE;
            let mut taken = 1;
            if width < LANES && is_short(end) {
                let near = &bounds[1..bounds.len().min(BATCH + 1)];
                taken = near.partition_point(|&bound| is_short(bound));
                for column in 0..width {
                    self.run_batch(Part {
                        groups: column..column + 1,
                        members: start as usize..bounds[taken] as usize,
                        segments: segment..segment + taken,
                        arrangement: Arrangement::Ragged(&bounds[..=taken]),
                    });
                }
            } else {
                self.run_groups(start as usize..end as usize, segment);
            }
            (segment, bounds) = (segment + taken, &bounds[taken..]);
        }
    }

    fn run_groups(&self, members: Range<usize>, segment: usize) {
        let groups = self.grid.groups.len();
        let (arrangement, batch_len) = self.arrange(members.clone());
        let part = |groups| Part {
            groups,
            members: members.clone(),
            segments: segment..segment + 1,
            arrangement,
        };
        let run = |task| pieces(task, batch_len).for_each(|groups| self.run_batch(part(groups)));
        let first = part(0..batch_len.min(groups));
        let is_few = groups < 4 * self.engine.threads() * batch_len;
        let is_large = self.cost(first.len()) > TASK_BYTES;
        if groups <= batch_len || (!self.is_one_tile(&first) && (is_few || is_large)) {
            // Each pass over such a batch finds threads for itself.
            return run(0..groups);
        }
        let crew = self.engine.crew(self.cost(groups.saturating_mul(members.len() + 4)));
        crew.run(pieces(0..groups, crew.task_len(groups).next_multiple_of(batch_len)), run);
    }

    fn run_batch(&self, part: Part<'_>) {
        (self.work)(&mut Batch::new(self, part));
    }

    /// Chooses the direction of the vectors, and the number of groups in a batch.
    fn arrange(&self, members: Range<usize>) -> (Arrangement<'static>, usize) {
        let (groups, len) = (self.grid.groups.len(), members.len());
        let are_interleaved =
            self.grid.groups.inner().spread() < self.grid.members.inner().spread();
        let in_first_cache = (STAGE / len.max(1)).clamp(1, BATCH);
        if groups < FEW || len == 0 || !(are_interleaved || len < FEW) {
            let least = if are_interleaved { groups.min(FEW) } else { 1 };
            return (Arrangement::Rows, in_first_cache.max(least));
        }
        let arrangement = Arrangement::Columns;
        let all = Part { groups: 0..groups, members, segments: 0..1, arrangement };
        let is_direct =
            self.is_read_only && self.source.presence().is_none() && self.strip(&all).is_some();
        let narrow = STRIP_BYTES.start / size_of::<T>();
        let widest = if is_direct { STRIP_BYTES.end / size_of::<T>() } else { narrow };
        let share = (groups / self.engine.threads()).clamp(narrow, widest);
        (arrangement, share.max(in_first_cache) / LANES * LANES)
    }

    /// The members in a tile, where `part` has several: a power of two, so that each is a subtree of
    /// lane order.
    pub fn tile_len(&self, part: &Part<'_>) -> usize {
        if part.is_columns() { BLOCK } else { 4 * STAGE / part.count().next_power_of_two() }
    }

    /// Whether `part` is read once, and stays in the cache for all passes.
    pub fn is_one_tile(&self, part: &Part<'_>) -> bool {
        match part.is_columns() {
            true => part.members.len() <= BLOCK,
            false => part.len() <= LONGEST_ROW * size_of::<f32>() / size_of::<T>(),
        }
    }

    /// The memory and the pitch of columns that can be read where they lie.
    pub fn strip(&self, part: &Part<'_>) -> Option<(&[T], usize)> {
        let region = part.region(self.grid);
        let pitch = usize::try_from(region.rows.as_run()?.stride).ok()?;
        let start = region.columns.is_contiguous().then(|| region.columns.offset(0))?;
        Some((self.source.tail(start + region.rows.offset(0))?, pitch))
    }
}
