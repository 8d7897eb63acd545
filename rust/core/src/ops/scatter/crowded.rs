//! Float sums into slots that are hit more than [`CROWD`] times, which are taken in `f64`.
//!
//! Most calls have none, and prove so by counting their edges into a few hashed bins. The others go
//! through a private table.

use super::edges::{Edges, TargetBuffers};
use super::index::NOWHERE;
use super::runs::rounds;
use crate::base::element::ElementType;
use crate::base::error::Result;
use crate::base::heap::{try_grow, try_with_capacity, try_zeroed};
use crate::base::op::Op;
use crate::base::ranges::pieces;
use crate::base::tuning::{BUSY_EDGES, EDGES_PER_BIN, FEW_SLOTS, LEAST_BINS, LINE, STAGE};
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
        let (bins, task_len) =
            (Rooms::new(crew.threads(), || try_zeroed(len))?, crew.task_len(edges).min(1 << 30));
        crew.run(pieces(0..edges, task_len), |task| {
            bins.with(|bins| {
                let (mut buffers, runs) =
                    (TargetBuffers::default(), self.runs.skip(task.start).take_front(task.len()));
                for piece in runs.into_iter().flat_map(|runs| runs.pieces(STAGE)) {
                    let targets = self.read_targets(piece, &mut buffers);
                    count_into_bins(engine.target, targets, len.ilog2(), slots, bins);
                }
                bins.iter_mut()
                    .filter(|_| edges > 1 << 30)
                    .for_each(|count| *count = (*count).min(1 << 30));
            })
        });
        let bins = bins.into_inner();
        Ok((0..len).any(|bin| bins.iter().map(|bins| bins[bin] as usize).sum::<usize>() > CROWD))
    }

    /// Combines the edges into a private table, and counts their `hits`. A crowded mean is complete, and
    /// has one hit. Returns `true` only if it found every index in range.
    pub fn combine_crowded(&self, op: Op, totals: &mut [f32], hits: &mut [i64]) -> Result<bool> {
        let (engine, width, kernel) = (self.engine, self.width, Kernel::new(self.engine, op));
        let round =
            |sum: f64, hits: i64| (if op == Op::Mean { sum / hits as f64 } else { sum }) as f32;
        if width == 1 && !self.has_absent_values() {
            let mut sums = try_with_capacity(totals.len())?;
            rounds(engine, totals.len()).for_each(|slots| {
                sums.extend(
                    totals[slots].iter().map(|&total| [total.into(), bytemuck::cast([total, 0.0])]),
                );
            });
            let mut is_valid = true;
            for edges in self.rounds::<f32>() {
                let mut are_valid = true;
                is_valid &= edges.for_each_batch(kernel, usize::MAX, &mut |batch| {
                    are_valid &= add_both(engine.target, batch, &mut sums)
                });
                is_valid &= are_valid;
            }
            let needs_counts = op == Op::Mean && self.runs.len() > 1 << f32::MANTISSA_DIGITS;
            if needs_counts {
                self.count_hits(hits);
            }
            for slot in rounds(engine, totals.len()).flatten() {
                let [narrow, count] = *narrow_half(&mut sums[slot]);
                let count = if needs_counts { hits[slot] } else { count as i64 };
                (totals[slot], hits[slot]) = if count > CROWD as i64 {
                    (round(sums[slot][0], count), 1)
                } else {
                    (narrow, count)
                };
            }
            return Ok(is_valid);
        }
        self.count_elements(true, hits);
        let (per_row, mut crowded) = (hits.len() * width / totals.len().max(1), 0);
        let (mut numbers, mut wide) = (try_with_capacity(totals.len() / width)?, Vec::new());
        for row in engine.rounds(0..totals.len() / width, per_row * LINE).flatten() {
            let is_crowded =
                hits[row * per_row..][..per_row].iter().any(|&hits| hits > CROWD as i64);
            numbers.push(if is_crowded { crowded } else { NOWHERE });
            if is_crowded {
                try_grow(&mut wide, width)?;
                wide.extend(totals[row * width..][..width].iter().map(|&total| f64::from(total)));
                crowded += 1;
            }
        }
        if hits.iter().any(|hits| (1..=CROWD as i64).contains(hits)) {
            self.combine_all(kernel, totals);
        }
        for edges in self.rounds::<f32>().filter(|_| crowded > 0) {
            edges.for_each_batch(kernel, usize::MAX, &mut |batch| {
                add_wide_rows(engine.target, batch, &numbers, width, &mut wide)
            });
        }
        for (row, sums) in
            (0..numbers.len()).filter(|&row| numbers[row] != NOWHERE).zip(wide.chunks_exact(width))
        {
            let hits = &mut hits[row * per_row..][..per_row];
            for (column, (total, &sum)) in totals[row * width..].iter_mut().zip(sums).enumerate() {
                let count = hits[column.min(per_row - 1)];
                *total = if count > CROWD as i64 { round(sum, count) } else { *total };
            }
            hits.iter_mut().filter(|hits| **hits > CROWD as i64).for_each(|hits| *hits = 1);
        }
        Ok(false)
    }
}
