//! Float sums into slots that may be *crowded*: hit more than [`CROWD`] times, and so summed in `f64`.
//!
//! Most calls have none, and prove so by counting their edges into a few hashed bins.

use super::{edges::Edges, index::NOWHERE, runs::*};
use crate::{base::*, groups::*, loops::scatter::crowded::*, loops::scatter::*, loops::*};

impl Edges<'_> {
    /// Whether `op` into `element`s has so many edges that a slot could be crowded.
    pub fn may_crowd(&self, op: Op, element: ElementType) -> bool {
        let is_float_sum = element == ElementType::F32 && matches!(op, Op::Sum | Op::Mean);
        is_float_sum && self.runs.len > CROWD && self.has_crowd != Some(false)
    }

    /// Whether there are so few slots that it is not worth hoping that none is crowded.
    fn has_few_slots(&self) -> bool {
        let (edges, slots) = (self.runs.len, self.targets.limit);
        edges / CROWD > slots || self.width == 1 && slots <= FEW_SLOTS.min(edges / BUSY_EDGES)
    }

    /// Whether a copy of the output costs little, and one thread would combine all edges into it.
    pub fn is_busy_in_cache(&self) -> bool {
        let (row_bytes, slots) = (self.width * size_of::<f32>(), self.targets.limit);
        let is_busy = self.runs.len / BUSY_EDGES >= slots && !self.has_absent_values();
        is_busy && row_bytes < SHARED_ROW_BYTES && slots * row_bytes <= CACHED_BYTES
    }

    fn new_bins(&self) -> Result<Vec<u32>> {
        let len = (self.runs.len / EDGES_PER_BIN).max(LEAST_BINS).min(self.targets.limit);
        try_zeroed(len.next_power_of_two())
    }

    /// Counts up to `2^30` edges.
    fn count_into(&self, bins: &mut [u32]) {
        let mut buffers = Default::default();
        for piece in self.runs.pieces(STAGE) {
            let targets = self.read_targets(piece, &mut buffers);
            count_into_bins(self.engine.target, targets, self.targets.limit, bins);
        }
        bins.iter_mut().for_each(|count| *count = (*count).min(1 << 30));
    }

    /// As [`combine_crowded`](Self::combine_crowded), but it adds and counts apart, so two threads can. It gives
    /// up, with both tables as they were, where a slot looks crowded. It counts `hits` only if the totals
    /// start from the identity, and not from what the output had `before`.
    pub fn combine_uncrowded(
        &self,
        before: Option<&[f32]>,
        totals: &mut [f32],
        hits: &mut [i64],
    ) -> Result<Option<bool>> {
        if !self.is_busy_in_cache() || self.has_few_slots() || self.numbers.is_some() {
            return Ok(None);
        }
        let (kernel, width, mut later) = (Kernel::new(self.engine, Op::Sum), self.width, self.runs);
        let (mut bins, mut is_valid) = (self.new_bins()?, true);
        let first = later.take_front(later.len / 16).unwrap_or(Runs::listed(&[]));
        for (runs, most) in [(first, CROWD / 16), (later, CROWD)] {
            for round in (Self { runs, ..*self }).rounds::<f32>() {
                let add = &mut || is_valid &= round.combine(kernel, Slots::new(totals, width));
                let count = &mut || match before {
                    Some(_) => round.count_into(&mut bins),
                    None => _ = round.count_hits(hits),
                };
                let tasks: [&mut (dyn FnMut() + Send); 2] = [add, count];
                // Counting ends first, and its thread falls asleep. So even in a burst it must pay for waking.
                let bytes = round.runs.len * BINNING_BYTES;
                let pays = self.engine.weigh(bytes) >= BYTES_TO_WAKE;
                let crew = self.engine.crew(if pays { bytes } else { 0 });
                lender::steady(|| crew.run(tasks.into_iter(), |task| task()));
            }
            let has_crowd = match before {
                Some(_) => bins.iter().any(|&count| count as usize > most),
                None => hits.iter().any(|&count| count as usize > most),
            };
            if has_crowd {
                match before {
                    Some(before) => totals.copy_from_slice(before),
                    None => totals.fill(kernel.identity()),
                }
                hits.fill(0);
                return Ok(None);
            }
        }
        Ok(Some(is_valid))
    }

    /// Returns `false` only if no slot is crowded.
    pub fn is_likely_crowded(&self) -> Result<bool> {
        if self.has_few_slots() || self.has_crowd == Some(true) {
            return Ok(true);
        }
        let (edges, crew) = (self.runs.len, self.engine.crew(self.runs.len * 2 * size_of::<i32>()));
        let bins = Rooms::new(crew.threads(), || self.new_bins())?;
        crew.run(pieces(0..edges, crew.task_len(edges).min(1 << 30)), |task| {
            let runs = self.runs.skip(task.start).take_front(task.len()).expect("it has edges");
            bins.with(|bins| Self { runs, ..*self }.count_into(bins));
        });
        let bins = bins.into_inner();
        let total = |bin: usize| bins.iter().map(|bins| bins[bin] as usize).sum::<usize>();
        Ok((0..bins[0].len()).any(|bin| total(bin) > CROWD))
    }

    /// Combines the edges into a private table, and counts their `hits`. A crowded mean is complete, and
    /// has one hit. Returns `true` only if it found every index in range.
    pub fn combine_crowded(&self, op: Op, totals: &mut [f32], hits: &mut [i64]) -> Result<bool> {
        let (engine, width, kernel) = (self.engine, self.width, Kernel::new(self.engine, op));
        let round = |sum: f64, hits| (if op == Op::Mean { sum / hits as f64 } else { sum }) as f32;
        let (target, is_crowded) = (engine.target, |hits: i64| hits > CROWD as i64);
        if width == 1 && !self.has_absent_values() {
            let mut sums = try_with_capacity(totals.len())?;
            let both = |&total: &f32| [total.into(), bytemuck::cast([total, 0.0])];
            rounds(engine, totals.len())
                .for_each(|slots| sums.extend(totals[slots].iter().map(both)));
            let mut is_valid = true;
            let is_whole =
                self.all_batches(kernel, &mut |batch| is_valid &= batch.add_to(target, &mut sums));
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
            return Ok(is_valid && is_whole);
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
