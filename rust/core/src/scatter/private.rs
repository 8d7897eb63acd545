//! Scatter through a private table, which counts the hits of each row.
//!
//! A mean needs the counts, absent values need to know which elements were hit, and an output without
//! an address is too slow to update in place. The table is a copy of the output if that is about as
//! small as the edges. Otherwise it has just the rows that are hit, so that a call costs what it touches.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Values;
use super::batch::{Batch, Carried};
use super::combine::{Slots, load_once};
use super::edges::{COVERING_EDGES, Edges, Start};
use super::index::NOWHERE;
use super::output::Output;
use super::runs::{Runs, rounds};
use crate::call::Scratch;
use crate::element::with_element;
use crate::heap::{try_grow, try_zeroed};
use crate::kernel::Kernel;
use crate::view::STAGE;
use crate::{Element, Error, Op, Result, ViewMut};

/// Numbering an edge's slot costs as much as this many bytes of a table.
const NUMBERING_BYTES: usize = 48;

/// The slots that are hit, numbered from 0 in the order of their first edges.
#[derive(Default)]
pub(super) struct SlotNumbers {
    numbers: FxHashMap<i32, i32>,
    slots: Vec<i32>,
}

impl SlotNumbers {
    fn of(edges: &Edges<'_>) -> Result<Self> {
        let (Self { mut numbers, mut slots }, mut buffers) = Default::default();
        // Growing the map would take long with no pause.
        let most = edges.runs.len();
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

    pub fn look_up<'s>(&self, targets: &[i32], scratch: &'s mut Scratch<i32>) -> &'s [i32] {
        let numbers = scratch.take(targets.len());
        for (number, target) in numbers.iter_mut().zip(targets) {
            *number = self.numbers.get(&(load_once(target) as i32)).copied().unwrap_or(NOWHERE);
        }
        numbers
    }
}

impl Edges<'_> {
    /// As [`scatter`](Self::scatter). It fails, if it does, before it writes.
    #[inline(never)]
    pub fn scatter_privately(&self, op: Op, start: Start, out: &mut ViewMut<'_>) -> Result<()> {
        let element = out.layout().element_type();
        let (row_bytes, slots) = (self.width * element.width(), self.targets.limit);
        let is_dense = slots * (row_bytes + size_of::<i64>())
            <= self.runs.len().saturating_mul(row_bytes + NUMBERING_BYTES);
        let numbers = if is_dense { None } else { Some(SlotNumbers::of(self)?) };
        let edges = Edges { numbers: numbers.as_ref(), ..*self };
        with_element!(element, T => edges.through_table::<T>(Kernel::new(self.engine, op), start, out))
    }

    fn through_table<T: Element>(
        &self,
        kernel: Kernel<T>,
        start: Start,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let (engine, width) = (self.engine, self.width);
        let rows = self.numbers.map_or(self.targets.limit, |numbers| numbers.slots.len());
        // The elements that share a count.
        let group_len = if self.has_absent_values() { 1 } else { width };
        let mut totals = try_zeroed::<T>(rows * width)?;
        let mut hits = try_zeroed::<i64>(rows * width / group_len)?;
        let mut output = Output::new(engine, out, width);
        match start {
            Start::Output => self.for_each_stretch(rows, &mut |elements, first| {
                output.read(first, &mut totals[elements]);
            }),
            Start::Identity => {
                rounds(engine, totals.len())
                    .for_each(|round| totals[round].fill(kernel.identity()));
            }
        }
        if self.has_absent_values() {
            self.combine_present(kernel, &mut totals, &mut hits);
        } else {
            let mut later = self.runs;
            if kernel.op != Op::Mean
                && let Some(runs) = later.take_front(rows.saturating_mul(COVERING_EDGES))
            {
                Self { runs, ..*self }.count_hits(&mut hits);
            }
            if later.len() > 0 && hits.contains(&0) {
                Self { runs: later, ..*self }.count_hits(&mut hits);
            }
            self.rounds::<T>().for_each(|round| _ = round.combine(kernel, &mut totals));
        }
        self.for_each_stretch(rows, &mut |elements, first| {
            let hits = &hits[elements.start / group_len..elements.end / group_len];
            let totals = &mut totals[elements];
            if T::TYPE.is_float() && kernel.op == Op::Mean {
                divide(totals, hits, group_len);
            }
            output.write_hit(first, totals, hits, group_len);
        });
        Ok(())
    }

    /// Calls `visit` on whole rows of the table's elements, each with the place of the first in the output.
    fn for_each_stretch(&self, rows: usize, visit: &mut dyn FnMut(Range<usize>, usize)) {
        let width = self.width;
        // A row that is looked up misses the cache.
        let steps = if self.numbers.is_some() { width + 4 } else { width };
        let most = if self.numbers.is_some() { 1 } else { STAGE.div_ceil(width) };
        let rounds = Runs::single(0..rows).rounds(self.engine, steps);
        for rows in rounds.flat_map(|round| round.pieces(most)) {
            let slot =
                self.numbers.map_or(rows.start, |numbers| numbers.slots[rows.start] as usize);
            visit(rows.start * width..rows.end * width, slot * width);
        }
    }

    /// Adds the number of edges of each slot to `hits`. Returns `true` only if each had a slot.
    pub fn count_hits(&self, hits: &mut [i64]) -> bool {
        let values = Values::Constant(1_i64.into());
        let ones = Self { values, picks: None, weights: None, width: 1, ..*self };
        let kernel = Kernel::new(self.engine, Op::Sum);
        let mut is_valid = true;
        ones.rounds::<i64>().for_each(|round| is_valid &= round.combine(kernel, hits));
        is_valid
    }

    /// Combines values that may be absent, and counts those that are not for each element.
    fn combine_present<T: Element>(&self, kernel: Kernel<T>, totals: &mut [T], hits: &mut [i64]) {
        let (width, counter) = (self.width, Kernel::new(self.engine, Op::Sum));
        let mut totals = Slots { first: 0, width, values: totals };
        let (mut hits, mut stage) = (Slots { first: 0, width, values: hits }, Scratch::default());
        for round in self.rounds::<T>() {
            round.for_each_batch(kernel, STAGE, &mut |batch| {
                kernel.scatter(batch, &mut totals);
                let Batch { targets, present, first_edge, first_column, width, .. } = batch;
                let flags = present.expect("the values may be absent");
                let ones = stage.take(flags.len());
                ones.iter_mut().zip(flags).for_each(|(one, &flag)| *one = flag.into());
                let carried = Carried::Each(ones);
                counter.scatter(
                    Batch { targets, carried, present, first_edge, first_column, width },
                    &mut hits,
                );
            });
        }
    }
}

/// Turns sums into means. Those with no hits become NaN, and are not written.
fn divide<T: Element>(totals: &mut [T], hits: &[i64], group_len: usize) {
    let mean = |total: &mut T, hits: i64| *total = total.mean_of(hits as usize);
    if group_len == 1 {
        return totals.iter_mut().zip(hits).for_each(|(total, &hits)| mean(total, hits));
    }
    for (group, &hits) in
        totals.chunks_exact_mut(group_len).zip(hits).filter(|&(_, &hits)| hits > 0)
    {
        group.iter_mut().for_each(|total| mean(total, hits));
    }
}
