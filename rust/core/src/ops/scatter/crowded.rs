//! Float sums into slots that are hit more than [`CROWD`] times, which are taken in `f64`.
//!
//! Most calls have none, and prove so by counting their edges into a few hashed bins. The others go
//! through a private table.

use std::ops::Range;

use super::edges::Edges;
use super::index::NOWHERE;
use super::runs::rounds;
use crate::base::tuning::{BUSY_EDGES, EDGES_PER_BIN, FEW_SLOTS, LEAST_BINS, LINE, STAGE};
use crate::base::{ElementType, Op, Result, pieces, try_grow, try_with_capacity, try_zeroed};
use crate::groups::Rooms;
use crate::loops::Kernel;
use crate::loops::scatter::crowded::{
    CROWD, add_both, add_wide_rows, count_into_bins, narrow_half,
};

impl Edges<'_> {
    /// Whether `op` into `element`s has so many edges that a slot could be crowded.
    pub fn may_crowd(&self, op: Op, element: ElementType) -> bool {
        element == ElementType::F32 && matches!(op, Op::Sum | Op::Mean) && self.runs.len() > CROWD
    }

    /// Returns `false` only if no slot is crowded.
    pub fn is_likely_crowded(&self) -> Result<bool> {
        let (engine, edges, slots) = (self.engine, self.runs.len(), self.targets.limit);
        if edges / CROWD > slots || self.width == 1 && slots <= FEW_SLOTS.min(edges / BUSY_EDGES) {
            return Ok(true);
        }
        let len = (edges / EDGES_PER_BIN).max(LEAST_BINS).min(slots).next_power_of_two();
        let crew = engine.crew(edges * 2 * size_of::<i32>());
        let bins = Rooms::new(crew.threads(), || try_zeroed(len))?;
        let count = |task: Range<usize>, bins: &mut Vec<u32>| {
            let runs = self.runs.skip(task.start).take_front(task.len());
            let mut buffers = Default::default();
            for piece in runs.into_iter().flat_map(|runs| runs.pieces(STAGE)) {
                let targets = self.read_targets(piece, &mut buffers);
                count_into_bins(engine.target, targets, len.ilog2(), slots, bins);
            }
            if edges > 1 << 30 {
                bins.iter_mut().for_each(|count| *count = (*count).min(1 << 30));
            }
        };
        let tasks = pieces(0..edges, crew.task_len(edges).min(1 << 30));
        crew.run(tasks, |task| bins.with(|bins| count(task, bins)));
        let bins = bins.into_inner();
        Ok((0..len).any(|bin| bins.iter().map(|bins| bins[bin] as usize).sum::<usize>() > CROWD))
    }

    /// Combines the edges into a private table, and counts their `hits`. A crowded mean is complete, and
    /// has one hit. Returns `true` only if it found every index in range.
    pub fn combine_crowded(&self, op: Op, totals: &mut [f32], hits: &mut [i64]) -> Result<bool> {
        let (engine, width, kernel) = (self.engine, self.width, Kernel::new(self.engine, op));
        let round = |sum: f64, hits| (if op == Op::Mean { sum / hits as f64 } else { sum }) as f32;
        let is_crowded = |hits: i64| hits > CROWD as i64;
        if width == 1 && !self.has_absent_values() {
            let mut sums = try_with_capacity(totals.len())?;
            let both = |&total: &f32| [total.into(), bytemuck::cast([total, 0.0])];
            rounds(engine, totals.len())
                .for_each(|slots| sums.extend(totals[slots].iter().map(both)));
            let mut is_valid = true;
            let is_complete = self.for_all_batches(kernel, &mut |batch| {
                is_valid &= add_both(engine.target, batch, &mut sums);
            });
            let needs_counts = op == Op::Mean && self.runs.len() > 1 << f32::MANTISSA_DIGITS;
            if needs_counts {
                self.count_hits(hits);
            }
            for slot in rounds(engine, totals.len()).flatten() {
                let [narrow, count] = *narrow_half(&mut sums[slot]);
                let count = if needs_counts { hits[slot] } else { count as i64 };
                totals[slot] = if is_crowded(count) { round(sums[slot][0], count) } else { narrow };
                hits[slot] = if is_crowded(count) { 1 } else { count };
            }
            return Ok(is_valid && is_complete);
        }
        self.count_elements(true, hits);
        let (per_row, mut crowded) = (hits.len() * width / totals.len().max(1), 0);
        let (mut numbers, mut wide) = (try_with_capacity(totals.len() / width)?, Vec::new());
        for row in engine.rounds(0..totals.len() / width, per_row * LINE).flatten() {
            let is_wide = hits[row * per_row..][..per_row].iter().copied().any(is_crowded);
            numbers.push(if is_wide { crowded } else { NOWHERE });
            if is_wide {
                try_grow(&mut wide, width)?;
                wide.extend(totals[row * width..][..width].iter().map(|&total| f64::from(total)));
                crowded += 1;
            }
        }
        if hits.iter().any(|hits| (1..=CROWD as i64).contains(hits)) {
            self.combine_all(kernel, totals);
        }
        if crowded > 0 {
            self.for_all_batches(kernel, &mut |batch| {
                add_wide_rows(engine.target, batch, &numbers, width, &mut wide)
            });
        }
        let rows = (0..numbers.len()).filter(|&row| numbers[row] != NOWHERE);
        for (row, sums) in rows.zip(wide.chunks_exact(width)) {
            let hits = &mut hits[row * per_row..][..per_row];
            for (column, (total, &sum)) in totals[row * width..].iter_mut().zip(sums).enumerate() {
                let count = hits[column.min(per_row - 1)];
                *total = if is_crowded(count) { round(sum, count) } else { *total };
            }
            hits.iter_mut().filter(|hits| is_crowded(**hits)).for_each(|hits| *hits = 1);
        }
        Ok(false)
    }
}
