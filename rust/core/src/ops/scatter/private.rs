//! Scatter through a private table, which counts the hits of each row.
//!
//! A mean and a crowded slot need the counts, absent values need to know which elements were hit, and an
//! output without an address is too slow to update in place. The table is a copy of the output if that is
//! about as small as the edges. Otherwise it has just the rows that are hit, so a call costs what it touches.
//!
//! A slot is crowded if a float sum hits it more than [`CROWD`] times, and is then summed in `f64`. Most
//! calls have none, and prove so by counting their edges into a few hashed bins.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::edges::{Edges, rounds};
use super::index::NOWHERE;
use super::output::Output;
use crate::base::tuning::{
    BUSY_EDGES, CACHED_BYTES, EDGES_PER_BIN, FEW_SLOTS, LEAST_BINS, LINE, NUMBERING_BYTES, STAGE,
};
use crate::base::{
    Element, ElementType, Error, Op, Result, Scratch, pieces, try_grow, try_with_capacity,
    try_zeroed, with_element,
};
use crate::groups::Rooms;
use crate::loops::Kernel;
use crate::loops::mean::{mean_of, mean_of_shrunk};
use crate::loops::scatter::crowded::{BothSums, CROWD, Sums, count_into_bins, narrow_half};
use crate::loops::scatter::{Start, load_once};
use crate::simd::vectorized;
use crate::view::ViewMut;

/// The slots that are hit, numbered from 0 in the order of their first edges.
#[derive(Default)]
pub(super) struct SlotNumbers {
    numbers: FxHashMap<i32, i32>,
    slots: Vec<i32>,
}

impl SlotNumbers {
    pub fn look_up<'s>(&self, targets: &[i32], scratch: &'s mut Scratch<i32>) -> &'s [i32] {
        let numbers = scratch.take(targets.len());
        for (number, target) in numbers.iter_mut().zip(targets) {
            *number = self.numbers.get(&(load_once(target) as i32)).copied().unwrap_or(NOWHERE);
        }
        numbers
    }

    fn of(edges: &Edges<'_>) -> Result<Self> {
        let (Self { mut numbers, mut slots }, mut buffers) = Default::default();
        // Growing the map would take long with no pause.
        let most = edges.runs.len;
        numbers.try_reserve(most).map_err(|_| Error::out_of_memory::<(i32, i32)>(most))?;
        try_grow(&mut slots, most)?;
        // A hash table misses the cache several times for an edge.
        for piece in edges.runs.rounds(edges.engine, 4).flat_map(|round| round.pieces(STAGE)) {
            let targets = edges.read_targets(piece, &mut buffers).iter().map(load_once);
            for slot in targets.filter(|&slot| slot < edges.targets.limit) {
                numbers.entry(slot as i32).or_insert_with(|| {
                    slots.push(slot as i32);
                    (slots.len() - 1) as i32
                });
            }
        }
        Ok(Self { numbers, slots })
    }
}

impl Edges<'_> {
    /// As [`scatter`](Self::scatter). It fails, if it does, before it writes.
    #[inline(never)]
    pub fn scatter_privately(&self, op: Op, start: Start, out: &mut ViewMut<'_>) -> Result<bool> {
        let element = out.layout().element_type();
        let (row_bytes, slots) = (self.width * element.width(), self.targets.limit);
        let is_dense = slots * (row_bytes + size_of::<i64>())
            <= self.runs.len.saturating_mul(row_bytes + NUMBERING_BYTES);
        let numbers = if is_dense { None } else { Some(SlotNumbers::of(self)?) };
        let edges = Edges { numbers: numbers.as_ref(), ..*self };
        with_element!(element, T => edges.in_table::<T>(op, start, out))
    }

    fn in_table<T: Element>(&self, op: Op, start: Start, out: &mut ViewMut<'_>) -> Result<bool> {
        let (engine, width, kernel) = (self.engine, self.width, Kernel::<T>::new(self.engine, op));
        let rows = self.numbers.map_or(self.targets.limit, |numbers| numbers.slots.len());
        // The elements that share a count.
        let group_len = if self.has_absent_values() { 1 } else { width };
        let mut totals = try_zeroed::<T>(rows * width)?;
        let mut hits = try_zeroed::<i64>(rows * width / group_len)?;
        let mut output = Output::new(engine, out, width);
        if start == Start::Output {
            self.for_each_stretch(rows, &mut |own, first| output.read(first, &mut totals[own]));
        } else {
            rounds(engine, totals.len()).for_each(|round| totals[round].fill(kernel.identity()));
        }
        let is_valid = if self.may_crowd(op, T::TYPE) {
            self.combine_crowded(op, bytemuck::cast_slice_mut(&mut totals), &mut hits)?
        } else {
            self.count_elements(op == Op::Mean, &mut hits);
            self.combine_all(kernel, &mut totals);
            false
        };
        if const { T::TYPE.is_float() } && op == Op::Mean {
            self.divide(kernel, &mut totals, &hits)?;
        }
        self.for_each_stretch(rows, &mut |elements, first| {
            let hits = &hits[elements.start / group_len..elements.end / group_len];
            output.write_hit(first, &totals[elements], hits, group_len);
        });
        Ok(is_valid)
    }

    /// Turns sums into means. Those with no hits become NaN, and are not written.
    fn divide<T: Element>(&self, kernel: Kernel<T>, sums: &mut [T], hits: &[i64]) -> Result<()> {
        let (group_len, mut shrunk) = (sums.len() / hits.len().max(1), Vec::new());
        if !sums.iter().fold(true, |are_finite, sum| are_finite & sum.is_finite()) {
            shrunk = try_zeroed(sums.len())?;
            Self { shrinks: true, ..*self }.combine_all(kernel, &mut shrunk);
        }
        if group_len == 1 && shrunk.is_empty() {
            sums.iter_mut().zip(hits).for_each(|(sum, &hits)| *sum = mean_of(*sum, hits));
            return Ok(());
        }
        for group in self.engine.rounds(0..hits.len(), group_len * LINE).flatten() {
            let (first, hits) = (group * group_len, hits[group]);
            let shrunk_mean = |at: usize| mean_of_shrunk(shrunk[at], hits);
            for (at, sum) in (first..).zip(&mut sums[first..][..group_len]) {
                *sum = if sum.is_finite() { mean_of(*sum, hits) } else { shrunk_mean(at) };
            }
        }
        Ok(())
    }

    /// Calls `visit` on whole rows of the table's elements, each with the place of the first in the output.
    fn for_each_stretch(&self, rows: usize, visit: &mut dyn FnMut(Range<usize>, usize)) {
        let width = self.width;
        // A row that is looked up misses the cache.
        let (steps, most) = self.numbers.map_or((width, STAGE.div_ceil(width)), |_| (width + 4, 1));
        let rounds = self.engine.rounds(0..rows, steps * LINE);
        for rows in rounds.flat_map(|round| pieces(round, most)) {
            let slot = self.numbers.map_or(rows.start, |hit| hit.slots[rows.start] as usize);
            visit(rows.start * width..rows.end * width, slot * width);
        }
    }

    /// Whether `op` into `element`s has so many edges that a slot could be crowded.
    pub fn may_crowd(&self, op: Op, element: ElementType) -> bool {
        element == ElementType::F32 && matches!(op, Op::Sum | Op::Mean) && self.runs.len > CROWD
    }

    /// Returns whether it skipped no edge.
    fn add_to<S: Sums>(&self, slots: &mut [S]) -> bool {
        let (kernel, mut is_valid) = (Kernel::new(self.engine, Op::Sum), true);
        self.all_batches(kernel, &mut |batch| is_valid &= batch.add_to(kernel.target, slots))
            && is_valid
    }

    /// As [`scatter`](Self::scatter), for single floats into slots that fit the cache beside their counts, which
    /// then cost next to nothing. It gives up, with nothing written, where a slot looks crowded or a mean overflows.
    #[inline(never)]
    pub fn scatter_counting(&self, op: Op, start: Start, out: &mut ViewMut<'_>) -> Option<bool> {
        let (len, mut later) = (self.targets.limit, self.runs);
        let fits = (FEW_SLOTS + 1..=(CACHED_BYTES / 8).min(later.len / BUSY_EDGES)).contains(&len);
        (fits && self.width == 1 && !self.has_absent_values()).then_some(())?;
        let (first, mut output) =
            (later.take_front(later.len / 16)?, Output::new(self.engine, out, 1));
        let [mut room, mut stage, mut hits] = <[Scratch<i64>; 3]>::default();
        let slots = room.take_any::<[f32; 2]>(len);
        for (piece, slots) in slots.chunks_mut(STAGE).enumerate() {
            let sums = stage.take_any(slots.len());
            match start {
                Start::Output => output.read(piece * STAGE, sums),
                Start::Identity => sums.fill(0.0),
            }
            slots.iter_mut().zip(sums).for_each(|(slot, sum)| *slot = [*sum, 0.0]);
        }
        let (mut is_valid, is_mean) = (true, op == Op::Mean);
        for (runs, most) in [(first, CROWD / 16), (later, CROWD)] {
            is_valid &= Self { runs, ..*self }.add_to(slots);
            let has_odd = vectorized!(self.engine.target, _isa => {
                let is_odd = |[sum, n]: [f32; 2]| (n > most as f32) | is_mean & !sum.is_finite();
                slots.iter().fold(false, |any, &slot| any | is_odd(slot))
            });
            (!has_odd).then_some(())?;
        }
        for (piece, slots) in slots.chunks(STAGE).enumerate() {
            let (sums, hits) = (stage.take_any(slots.len()), hits.take(slots.len()));
            for ((result, hits), &[sum, count]) in sums.iter_mut().zip(&mut *hits).zip(slots) {
                *result = if is_mean { sum / count } else { sum };
                // Only whether it is zero matters.
                *hits = count.to_bits().into();
            }
            output.write_hit(piece * STAGE, sums, hits, 1);
        }
        Some(is_valid)
    }

    /// Returns `false` only if no slot is crowded.
    pub fn is_likely_crowded(&self) -> Result<bool> {
        let (engine, edges, slots) = (self.engine, self.runs.len, self.targets.limit);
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
                count_into_bins(engine.target, targets, slots, bins);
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
    fn combine_crowded(&self, op: Op, totals: &mut [f32], hits: &mut [i64]) -> Result<bool> {
        let (engine, width, kernel) = (self.engine, self.width, Kernel::new(self.engine, op));
        let round = |sum: f64, hits| (if op == Op::Mean { sum / hits as f64 } else { sum }) as f32;
        let (target, is_crowded) = (engine.target, |hits: i64| hits > CROWD as i64);
        if width == 1 && !self.has_absent_values() {
            let mut sums = try_with_capacity(totals.len())?;
            let both = |&total: &f32| [total.into(), bytemuck::cast([total, 0.0])];
            rounds(engine, totals.len())
                .for_each(|slots| sums.extend(totals[slots].iter().map(both)));
            let is_valid = self.add_to::<BothSums>(&mut sums);
            let needs_counts = op == Op::Mean && self.runs.len > 1 << f32::MANTISSA_DIGITS;
            if needs_counts {
                self.count_hits(hits);
            }
            for slot in rounds(engine, totals.len()).flatten() {
                let [narrow, count] = *narrow_half(&mut sums[slot]);
                let count = if needs_counts { hits[slot] } else { count as i64 };
                totals[slot] = if is_crowded(count) { round(sums[slot][0], count) } else { narrow };
                hits[slot] = if is_crowded(count) { 1 } else { count };
            }
            return Ok(is_valid);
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
            self.all_batches(kernel, &mut |batch| {
                batch.add_wide_rows(target, &numbers, width, &mut wide)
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
