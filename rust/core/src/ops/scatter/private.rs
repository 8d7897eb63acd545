//! Scatter through a private table, which counts the hits of each row.
//!
//! A mean and a crowded slot need the counts, absent values need to know which elements were hit, and an
//! output without an address is too slow to update in place. The table is a copy of the output if that is
//! about as small as the edges. Otherwise it has just the rows that are hit, so a call costs what it touches.

use std::{iter::zip, ops::Range};

use super::{edges::Edges, index::SlotNumbers, output::Output, runs::rounds};
use crate::{base::*, loops::scatter::*, loops::*, view::*};

impl SlotNumbers {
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
        let (mut output, mut before) = (Output::new(engine, out, width), Vec::new());
        if start == Start::Output {
            self.for_each_stretch(rows, &mut |own, first| output.read(first, &mut totals[own]));
            try_grow(&mut before, totals.len())?;
            rounds(engine, totals.len()).for_each(|round| before.extend_from_slice(&totals[round]));
        } else {
            rounds(engine, totals.len()).for_each(|round| totals[round].fill(kernel.identity()));
        }
        let mut is_valid = None;
        if self.may_crowd(op, T::TYPE) {
            let totals = bytemuck::cast_slice_mut(&mut totals);
            let before = (start == Start::Output).then(|| bytemuck::cast_slice(&before));
            is_valid = self.combine_uncrowded(before, totals, &mut hits)?;
            if is_valid.is_none() && self.is_likely_crowded()? {
                is_valid = Some(self.combine_crowded(op, totals, &mut hits)?);
            }
        }
        if is_valid.is_none() {
            if start == Start::Identity {
                self.count_elements(op == Op::Mean, &mut hits);
            }
            self.combine_all(kernel, &mut totals);
        }
        if const { T::TYPE.is_float() } && op == Op::Mean {
            self.divide(kernel, &mut totals, &hits)?;
        }
        self.for_each_stretch(rows, &mut |elements, first| {
            let hits = &mut hits[elements.start / group_len..elements.end / group_len];
            if start == Start::Output {
                mark_changes(&before[elements.clone()], &totals[elements.clone()], hits);
            }
            output.write_hit(first, &totals[elements], hits, group_len);
        });
        Ok(is_valid == Some(true))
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
            let means = &mut sums[first..][..group_len];
            means.iter_mut().for_each(|sum| *sum = mean_of(*sum, hits));
            for (mean, &shrunk) in means.iter_mut().zip(shrunk.get(first..).unwrap_or(&[])) {
                *mean = if mean.is_finite() { *mean } else { mean_of_shrunk(shrunk, hits) };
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
}

/// Counts as hit just those groups of elements that have changed, which spares a pass over the edges.
fn mark_changes<T: Element>(before: &[T], after: &[T], hits: &mut [i64]) {
    let change = |(old, new): (&T, &T)| i64::from(old.to_raw() != new.to_raw());
    match before.len() / hits.len() {
        1 => zip(hits, zip(before, after)).for_each(|(hits, pair)| *hits = change(pair)),
        len => {
            let groups = zip(before.chunks(len), after.chunks(len));
            zip(hits, groups).for_each(|(to, (old, new))| *to = zip(old, new).map(change).sum());
        }
    }
}
