//! Reducing many groups of equal shape: choosing a loop order, and sharing the work.
//!
//! The input is a matrix with an output for each row. If a group's own elements are the closer ones
//! in memory, vectors go *along rows* and across their tiles. Otherwise they go *across outputs*.

use std::ops::Range;

use super::Rows;
use crate::exec::{Crew, pieces};
use crate::kernel::Kernel;
use crate::scratch::{Scratch, try_filled};
use crate::tally::{LEVELS, Tally};
use crate::view::{Axis, Region, STAGE, Sink, Source, Span, Walk};
use crate::{Element, Engine, Result, View};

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
        let bytes = self.outputs.len() * (self.members.len() + 1) * size_of::<T>();
        if is_plain { bytes } else { bytes * Source::<T>::STAGING_COST }
    }

    /// Whether vectors should go across outputs.
    pub fn goes_across(&self) -> bool {
        let (outputs, members) = (self.outputs.inner(), self.members.inner());
        let has_short_runs = members.len < 16 && members.len < self.members.len();
        self.outputs.len() > 1 && (outputs.spread() < members.spread() || has_short_runs)
    }

    /// The number of outputs that are best reduced together.
    pub fn batch_len(&self) -> usize {
        if self.goes_across() {
            STRIP_BYTES / size_of::<T>()
        } else {
            (4 * STAGE / self.members.len()).next_multiple_of(32).clamp(32, 1024)
        }
    }

    /// The same groups, cut down to some `outputs` and `members`.
    pub fn part(&self, outputs: Range<usize>, members: Range<usize>) -> Self {
        Self { outputs: self.outputs.slice(outputs), members: self.members.slice(members), ..*self }
    }

    /// Reduces every group, and writes the results `to` a sink. `count` is the divisor of a mean.
    ///
    /// # Safety
    ///
    /// Nothing else may use the elements of `to`, and they must be distinct.
    pub unsafe fn reduce(
        &self,
        engine: &Engine,
        count: usize,
        sink: &Sink<'_, T>,
        to: Span<'_>,
    ) -> Result<()> {
        let (outputs, members) = (self.outputs.len(), self.members.len());
        if outputs == 0 || members == 0 {
            let mut empty = [self.kernel.identity()];
            self.kernel.finish(&mut empty, 0);
            // SAFETY: the caller has `to` alone.
            unsafe { sink.fill(to, empty[0]) };
            return Ok(());
        }
        let crew = engine.crew(self.cost());
        let batch = self.batch_len();
        let wanted_tasks = crew.tasks().min(8 * crew.threads());
        let splits_outputs = match self.goes_across() {
            true => outputs.div_ceil(batch) >= wanted_tasks,
            false => outputs >= wanted_tasks,
        };
        if !splits_outputs && let Some(part_len) = self.part_len(wanted_tasks) {
            let partials = self.reduce_parts(&crew, part_len)?;
            drop(crew);
            let by_part = Axis { len: partials.len() / outputs, stride: outputs as isize };
            let (view, by_output) = (View::new(&partials), Axis { len: outputs, stride: 1 });
            let rest = Groups {
                kernel: self.kernel,
                source: Source::new(engine, &view),
                outputs: Span::along(0, &by_output),
                members: Span::along(0, &by_part),
            };
            // SAFETY: the caller has `to` alone.
            return unsafe { rest.reduce(engine, count, sink, to) };
        }
        let task_len = match crew.task_len(outputs) {
            len if self.goes_across() => len.next_multiple_of(256),
            len if len > 16 => len.next_multiple_of(32),
            len => len,
        };
        crew.run(pieces(0..outputs, task_len), |task| {
            let (mut buffers, mut stage) = (Buffers::default(), Scratch::default());
            for batch in pieces(task, batch) {
                let fill = |results: &mut [T]| {
                    self.part(batch.clone(), 0..members).fold(&mut buffers, results);
                    self.kernel.finish(results, count);
                };
                // SAFETY: the batches are disjoint parts of `to`.
                unsafe { sink.write(to.slice(batch.clone()), &mut stage, fill) };
            }
        });
        Ok(())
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
    /// Reducing those rows gives the tile-order result.
    fn reduce_parts(&self, crew: &Crew<'_>, part_len: usize) -> Result<Vec<T>> {
        let (outputs, members) = (self.outputs.len(), self.members.len());
        let parts = members.div_ceil(part_len);
        let mut partials = try_filled(parts * outputs, T::ZERO)?;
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
        Ok(partials)
    }

    /// Reduces one batch of groups that are not empty, on this thread.
    pub fn fold(&self, buffers: &mut Buffers<T>, results: &mut [T]) {
        if self.members.len() == 1 {
            self.source.copy(self.outputs.shifted(self.members.offset(0)), results);
        } else if self.goes_across() {
            self.fold_across(&mut buffers.stage, results);
        } else {
            self.fold_along(buffers, results);
        }
    }

    fn fold_across(&self, stage: &mut Scratch<T>, results: &mut [T]) {
        let (kernel, width) = (self.kernel, results.len());
        if !kernel.is_ordered() || self.members.len() <= kernel.tile() {
            results.fill(kernel.identity());
            return self.add_members(stage, results);
        }
        let mut tally = Tally::of_columns(kernel, width, self.members.len());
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
        let is_direct =
            outputs.stride == 1 && members.stride >= 0 && self.source.tail(start).is_some();
        if !is_direct {
            for rows in pieces(0..self.members.len(), STAGE.div_ceil(totals.len())) {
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
        } else if len <= STAGE / 8 {
            for batch in pieces(0..results.len(), (STAGE / len).max(16)) {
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
