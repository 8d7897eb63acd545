//! Reducing many groups of equal shape: choosing a loop order, and sharing the work.
//!
//! The input is a matrix with an output for each row. If a group's own elements are the closer ones
//! in memory, vectors go *along rows* and across their tiles. Otherwise they go *across outputs*.

use std::ops::Range;

use crate::call::Scratch;
use crate::exec::{Crew, pieces};
use crate::heap::try_filled;
use crate::kernel::Rows;
use crate::kernel::{Kernel, TILE};
use crate::tally::{LEVELS, Tally};
use crate::view::{Axis, Claim, Region, STAGE, Sink, Source, Span, Walk};
use crate::{Element, Engine, Op, View, ViewMut};

/// The bytes of totals that one pass across outputs keeps in the first cache.
const STRIP_BYTES: usize = 8 << 10;

/// The elements of output `i` lie at `outputs.offset(i)` plus each offset of `members`.
#[derive(Clone, Copy)]
pub(super) struct Groups<'a, T> {
    pub kernel: Kernel<T>,
    pub source: Source<'a, T>,
    pub outputs: Span<'a>,
    pub members: Span<'a>,
}

/// The buffers of one task.
#[derive(Default)]
pub(super) struct Buffers<T> {
    pub stage: Scratch<T>,
    totals: Scratch<T>,
}

impl<T: Element> Groups<'_, T> {
    pub fn cost(&self) -> usize {
        let is_plain = self.source.tail(self.outputs.offset(0) + self.members.offset(0)).is_some()
            && (self.outputs.inner().stride == 1 || self.members.inner().stride == 1);
        let len = self.outputs.len() * (self.members.len() + 1);
        if is_plain { len * size_of::<T>() } else { self.source.staged_cost(len) }
    }

    /// Whether vectors should go across outputs.
    pub fn goes_across(&self) -> bool {
        let (outputs, members) = (self.outputs.inner(), self.members.inner());
        // Short runs are staged side by side, unless even that makes tiny patches.
        let has_short_runs = members.len < 16.min(self.members.len())
            && (members.len * outputs.len >= 64 || self.members.len() < 64);
        self.outputs.len() > 1 && (outputs.spread() < members.spread() || has_short_runs)
    }

    /// The number of outputs that are best reduced together.
    pub fn batch_len(&self) -> usize {
        if self.goes_across() {
            STRIP_BYTES / size_of::<T>()
        } else {
            // Long streams get more from memory.
            let elements = if self.kernel.is_streaming { 32 * STAGE } else { 4 * STAGE };
            (elements / self.members.len()).next_multiple_of(32).clamp(32, 1024)
        }
    }

    /// The same groups, cut down to some `outputs` and `members`.
    pub fn part(&self, outputs: Range<usize>, members: Range<usize>) -> Self {
        Self { outputs: self.outputs.slice(outputs), members: self.members.slice(members), ..*self }
    }

    /// Reduces every group, and writes the results.
    pub fn reduce(&self, engine: &Engine, to: Claim<'_, T>) {
        let members = self.members.len();
        self.reduce_and(
            &|batch, totals| self.part(batch, 0..members).finish(engine, totals),
            engine,
            to,
        );
    }

    /// As [`reduce`](Self::reduce), with a way to `finish` the totals of some outputs.
    fn reduce_and(
        &self,
        finish: &(dyn Fn(Range<usize>, &mut [T]) + Sync),
        engine: &Engine,
        to: Claim<'_, T>,
    ) {
        let (outputs, members) = (self.outputs.len(), self.members.len());
        if outputs == 0 || members == 0 {
            let mut empty = [self.kernel.identity()];
            self.kernel.finish(&mut empty, 0);
            return to.fill(engine, empty[0]);
        }
        let crew = engine.crew(self.cost());
        let batch = self.batch_len();
        let wanted_tasks = crew.tasks().min(8 * crew.threads());
        let splits_outputs = match self.goes_across() {
            true => outputs.div_ceil(batch) >= wanted_tasks,
            false => outputs >= wanted_tasks,
        };
        if !splits_outputs
            && let Some(part_len) = self.part_len(wanted_tasks)
            && let Some(partials) = self.reduce_parts(&crew, part_len)
        {
            drop(crew);
            let by_part = Axis { len: partials.len() / outputs, stride: outputs as isize };
            let (view, by_output) = (View::new(&partials), Axis { len: outputs, stride: 1 });
            let rest = Groups {
                kernel: self.kernel,
                source: Source::new(engine, &view),
                outputs: Span::along(0, &by_output),
                members: Span::along(0, &by_part),
            };
            return match self.count_in_parallel(engine) {
                Some(counts) => {
                    rest.reduce_and(&|batch, totals| divide(totals, &counts[batch]), engine, to)
                }
                None => rest.reduce_and(finish, engine, to),
            };
        }
        let task_len = match crew.task_len(outputs) {
            len if self.goes_across() => len.next_multiple_of(256),
            len if len > 16 => len.next_multiple_of(32),
            len => len,
        };
        crew.run(to.by_columns(task_len), |(task, to)| {
            let (mut buffers, mut stage) = (Buffers::default(), Scratch::default());
            for (batch, to) in to.by_columns(batch) {
                let batch = task.start + batch.start..task.start + batch.end;
                to.write(&mut stage, |results| {
                    self.part(batch.clone(), 0..members).fold(&mut buffers, results);
                    finish(batch, results);
                });
            }
        });
    }

    /// For a mean of a few long groups, how many members of each are present.
    fn count_in_parallel(&self, engine: &Engine) -> Option<Vec<i64>> {
        let (source, kernel) = (self.kernel.counted(&self.source)?, Kernel::new(engine, Op::Sum));
        let mut counts = try_filled(self.outputs.len(), 0).ok()?;
        let (mut view, all) =
            (ViewMut::new(&mut counts), Axis { len: self.outputs.len(), stride: 1 });
        // SAFETY: the counts are this function's own.
        let to = unsafe { Sink::new(engine, &mut view).claim(Span::along(0, &all)) };
        Groups { kernel, source, outputs: self.outputs, members: self.members }.reduce(engine, to);
        Some(counts)
    }

    /// Turns the totals of one batch of groups into results, which only changes a mean.
    pub fn finish(&self, engine: &Engine, totals: &mut [T]) {
        let Some(source) = self.kernel.counted(&self.source) else {
            return self.kernel.finish(totals, self.members.len());
        };
        let (kernel, mut counts) = (Kernel::new(engine, Op::Sum), Scratch::default());
        let counts = counts.take(totals.len());
        Groups { kernel, source, outputs: self.outputs, members: self.members }
            .fold(&mut Buffers::default(), counts);
        divide(totals, counts);
    }

    /// The length of the parts into which threads can cut the members: whole entries of some level,
    /// where the order shows. The parts' totals must be small beside the input.
    fn part_len(&self, wanted_tasks: usize) -> Option<usize> {
        let (members, tile) = (self.members.len(), self.kernel.tile());
        let part_len = if self.kernel.is_ordered() {
            let mut spans = (2..LEVELS).rev().map(|level| self.kernel.span(level));
            spans.find(|&span| members / span >= wanted_tasks).unwrap_or(tile)
        } else {
            members.div_ceil(wanted_tasks).max(tile)
        };
        let widening = size_of::<T>() / self.source.stored_type().width();
        (part_len < members && 2 * part_len >= widening * tile).then_some(part_len)
    }

    /// For few, long groups: reduces the members in parts, and returns a row of outputs for each.
    /// Reducing those rows gives the tile-order result. If memory is short, the groups stay whole.
    fn reduce_parts(&self, crew: &Crew<'_>, part_len: usize) -> Option<Vec<T>> {
        let (outputs, members) = (self.outputs.len(), self.members.len());
        let parts = members.div_ceil(part_len);
        let mut partials = try_filled(parts * outputs, T::ZERO).ok()?;
        let parts_per_task = crew.task_len(parts);
        crew.run(partials.chunks_mut(parts_per_task * outputs).enumerate(), |(task, rows)| {
            let mut buffers = Buffers::default();
            for (part, row) in (task * parts_per_task..).zip(rows.chunks_mut(outputs)) {
                let members = part * part_len..members.min((part + 1) * part_len);
                for batch in pieces(0..outputs, self.batch_len()) {
                    self.part(batch.clone(), members.clone()).fold(&mut buffers, &mut row[batch]);
                }
            }
        });
        Some(partials)
    }

    /// Reduces one batch of groups that are not empty, on this thread.
    pub fn fold(&self, buffers: &mut Buffers<T>, results: &mut [T]) {
        if self.members.len() == 1 {
            self.source.copy(self.outputs.shifted(self.members.offset(0)), results);
        } else if self.goes_across() {
            self.fold_across(buffers, results);
        } else {
            self.fold_along(buffers, results);
        }
    }

    fn fold_across(&self, buffers: &mut Buffers<T>, results: &mut [T]) {
        let (kernel, width, stage) = (self.kernel, results.len(), &mut buffers.stage);
        if !kernel.is_ordered() || self.members.len() <= kernel.tile() {
            results.fill(kernel.identity());
            return self.add_members(stage, results);
        }
        let mut tally = Tally::of_columns(kernel, width, self.members.len(), &mut buffers.totals);
        for tile in pieces(0..self.members.len(), kernel.tile()) {
            self.part(0..width, tile.clone()).add_members(stage, &mut tally.open()[..width]);
            tally.advance(0, tile.len());
        }
        tally.results(results);
    }

    /// Combines the members into `totals`, one after another.
    fn add_members(&self, stage: &mut Scratch<T>, totals: &mut [T]) {
        let (outputs, members) = (self.outputs.inner(), self.members.inner());
        let start = self.outputs.offset(0) + self.members.offset(0);
        // Runs that are short both ways are quickest to stage a member at a time.
        let is_ragged = outputs.len < 8.min(totals.len())
            && outputs.len * members.len < 64
            && totals.len() >= 64;
        let is_direct = outputs.stride == 1
            && members.stride >= 0
            && !is_ragged
            && self.source.tail(start).is_some();
        let all = Region { rows: self.members, columns: self.outputs };
        if let Some(factors) = self
            .kernel
            .factors(&self.source, all)
            .filter(|[_, scales]| scales.len == 1 && totals.len() >= 32)
        {
            return self.kernel.add_scaled_rows(factors, self.members.len(), totals);
        } else if !is_direct {
            let at_once = if is_ragged { 1 } else { STAGE.div_ceil(totals.len()) };
            for rows in pieces(0..self.members.len(), at_once) {
                let region =
                    Region { rows: self.members.slice(rows.clone()), columns: self.outputs };
                let values = self.source.read(region, stage);
                self.kernel.fold_columns(Rows::dense(values, totals.len()), rows.len(), totals);
            }
            return;
        }
        for (index, output_offset, outputs) in self.outputs.runs() {
            for (_, member_offset, members) in self.members.runs() {
                let values =
                    self.source.tail(output_offset + member_offset).expect("the source is plain");
                let rows = Rows { values, len: outputs.len, pitch: members.stride as usize };
                self.kernel.fold_columns(rows, members.len, &mut totals[index..][..outputs.len]);
            }
        }
    }

    fn fold_along(&self, buffers: &mut Buffers<T>, results: &mut [T]) {
        let (len, start) = (self.members.len(), self.members.offset(0));
        let is_direct = self.members.is_contiguous()
            && self.outputs.inner().stride >= 0
            && self.source.tail(self.outputs.offset(0) + start).is_some();
        if is_direct {
            for (index, offset, outputs) in self.outputs.runs() {
                let values = self.source.tail(offset + start).expect("the source is plain");
                let rows = Rows { values, len, pitch: outputs.stride as usize };
                self.kernel.fold_long_rows(
                    rows,
                    &mut buffers.totals,
                    &mut results[index..][..outputs.len],
                );
            }
        } else if (TILE..=TILE * TILE).contains(&len)
            && let Some(factors) = self
                .kernel
                .factors(&self.source, Region { rows: self.outputs, columns: self.members })
            && factors[1].len == len
        {
            self.kernel.fold_product_rows(factors, &mut buffers.totals, results);
        } else if len <= STAGE / 2 {
            // Short rows fill the lanes with rows, and longer ones with their tiles.
            let rows = if len < 4 * TILE { (STAGE / len).max(16) } else { STAGE / len };
            for batch in pieces(0..results.len(), rows) {
                let region =
                    Region { rows: self.outputs.slice(batch.clone()), columns: self.members };
                let rows = Rows::dense(self.source.read(region, &mut buffers.stage), len);
                self.kernel.fold_long_rows(rows, &mut buffers.totals, &mut results[batch]);
            }
        } else {
            for (index, result) in results.iter_mut().enumerate() {
                let group = self.members.shifted(self.outputs.offset(index));
                *result = self.kernel.fold_span(&self.source, group, &mut buffers.stage);
            }
        }
    }
}

/// The walk over a group's members: row-major where the order shows, and otherwise the quickest.
pub(super) fn member_walk<T: Element>(kernel: Kernel<T>, axes: &[Axis]) -> Walk {
    if kernel.is_ordered() || matches!(axes, [Axis { stride: 1, .. }]) {
        Walk::new(0, axes)
    } else {
        Walk::in_memory_order(axes)
    }
}

impl<T: Element> Kernel<T> {
    /// For a mean of values that may be absent, a source of 1 for each that is present.
    #[inline]
    pub(super) fn counted<'a>(self, source: &Source<'a, T>) -> Option<Source<'a, i64>> {
        (self.op == Op::Mean).then(|| source.presence_as())?
    }
}

/// The sum of a source that [`Kernel::counted`] gave.
pub(super) fn count_present(engine: &Engine, presence: &Source<'_, i64>, span: Span<'_>) -> usize {
    let mut tally = Tally::new(Kernel::new(engine, Op::Sum));
    tally.extend_in_parallel(engine, presence, span);
    tally.result() as usize
}

/// Turns sums into means.
pub(super) fn divide<T: Element>(totals: &mut [T], counts: &[i64]) {
    for (total, &count) in totals.iter_mut().zip(counts) {
        *total = total.mean_of(count as usize);
    }
}
