//! Scatter in edge order, in the output itself or in a table, on several threads.
//!
//! Threads can't share the edges, since the order of each slot's additions would change. They share
//! the slots: each *owner* reads all edges, and takes those that end in its own range. That pays when
//! the output is too large for one cache, or the rows are long.

use std::sync::atomic::{AtomicUsize, Ordering};

use smallvec::SmallVec;

use super::{Values, edges::*, output::Output};
use crate::{base::*, loops::compact::selection::*, loops::scatter::*, loops::*, view::*};

impl Edges<'_> {
    /// Combines the edges into `out`, and skips those with an index out of range. Returns `true` only
    /// if it found that there are none.
    pub fn scatter(&self, op: Op, start: Start, out: &mut ViewMut<'_>) -> Result<bool> {
        if self.width == 0 || self.runs.len == 0 {
            return Ok(true);
        }
        if self.has_absent_values() && self.width == 1 && self.picks.is_none() {
            return Self { target_mask: self.values.view(), ..*self }.scatter(op, start, out);
        }
        let element = out.layout().element_type();
        let may_crowd = self.may_crowd(op, element);
        if op == Op::Mean || self.has_absent_values() || may_crowd && self.is_busy_in_cache() {
            return self.scatter_privately(op, start, out);
        }
        let edges = Self { has_crowd: Some(may_crowd && self.is_likely_crowded()?), ..*self };
        if edges.has_crowd == Some(true) {
            return edges.scatter_privately(op, start, out);
        }
        Ok(with_element!(element, T => edges.in_place::<T>(op, start, out)))
    }

    fn in_place<T: Element>(&self, op: Op, start: Start, out: &mut ViewMut<'_>) -> bool {
        let kernel = Kernel::<T>::new(self.engine, op);
        let work = self.engine.weigh(self.runs.len.saturating_mul(self.width));
        if work <= SHORT_SCATTER
            && start == Start::Output
            && let (Some(all), Some(mut slots)) = (self.borrow(), Slots::of(out, self.width))
        {
            let scatter = |edges| kernel.scatter(all.slice(edges), &mut slots);
            return self.runs.pieces(usize::MAX).map(scatter).fold(true, |all, one| all & one);
        }
        self.in_rounds::<T>(op, start, out)
    }

    /// A first pass may reset the slots that are hit, and the last one combines. Lent memory can lose
    /// its address at any round. What is left then goes through a private table, or, if there is no
    /// memory for one, an element at a time: the output is half written, so it is too late to fail.
    #[inline(never)]
    fn in_rounds<T: Element>(&self, op: Op, start: Start, out: &mut ViewMut<'_>) -> bool {
        let (kernel, mut may_copy, mut is_valid) = (Kernel::<T>::new(self.engine, op), true, true);
        let resets = (start == Start::Identity).then_some(start);
        for pass in resets.into_iter().chain([Start::Output]) {
            let mut done = 0;
            for round in self.rounds::<T>() {
                if may_copy && self.prefers_copy::<T>(pass, out) {
                    let rest = Self { runs: self.runs.skip(done), ..*self };
                    if rest.scatter_privately(op, pass, out).is_ok() {
                        return false;
                    }
                    may_copy = false;
                }
                if pass == Start::Identity {
                    round.reset(kernel.identity(), out);
                    continue;
                }
                done += round.runs.len;
                if let Some(slots) = Slots::of(out, self.width) {
                    is_valid &= round.combine(kernel, slots);
                    continue;
                }
                let mut output = Output::new(self.engine, out, self.width);
                round.batches(kernel, usize::MAX, &mut |batch| output.scatter(kernel, batch));
                is_valid = false;
            }
        }
        is_valid
    }

    fn prefers_copy<T: Element>(&self, pass: Start, out: &mut ViewMut<'_>) -> bool {
        // A copy needs a pass to count the hits, but none to reset them.
        let gains_much = self.width > 2 || pass == Start::Identity;
        let per_slot = if gains_much { BUSY_EDGES } else { BUSY_EDGES * COVERING_EDGES };
        let is_busy = self.runs.len / per_slot > self.targets.limit;
        let pays = self.width >= COPIED_WIDTH || is_busy;
        !out.is_slice::<T>() && (pays || Sink::new(self.engine, out).cells::<T>().is_none())
    }

    fn reset<T: Element>(&self, identity: T, out: &mut ViewMut<'_>) {
        let mut fill = |targets: &[i32]| match Slots::of(out, self.width) {
            Some(mut slots) => slots.fill(targets, identity),
            None => Output::new(self.engine, out, self.width).fill(targets, identity),
        };
        let (mut buffers, mut room) = (TargetBuffers::default(), Scratch::default());
        if let Some(slots) = self.hit_slots(&mut room) {
            return fill(slots);
        }
        self.runs.pieces(STAGE).for_each(|edges| fill(self.read_targets(edges, &mut buffers)));
    }

    /// Lists the slots that are hit, each once, if they are few beside the edges.
    #[inline(never)]
    fn hit_slots<'s>(&self, room: &'s mut Scratch<i32>) -> Option<&'s [i32]> {
        let slots = self.targets.limit;
        if slots > STAGE || self.runs.len < BUSY_EDGES * slots {
            return None;
        }
        let (mut buffers, values) = (TargetBuffers::default(), room.take(slots));
        values.fill(0);
        for edges in self.runs.pieces(STAGE) {
            Slots::new(values, 1).fill(self.read_targets(edges, &mut buffers), 1);
            if !values.contains(&0) {
                break;
            }
        }
        let mut count = 0;
        for slot in 0..slots {
            let is_hit = values[slot] != 0;
            values[count] = slot as i32;
            count += usize::from(is_hit);
        }
        Some(&values[..count])
    }

    /// Combines one round into `out`, with no pause. Returns whether every index was in range, which
    /// it knows only for single values.
    pub fn combine<T: Element>(&self, kernel: Kernel<T>, mut out: Slots<'_, T>) -> bool {
        let (engine, width) = (self.engine, self.width);
        let row_bytes = width * size_of::<T>();
        // Each owner would stage every row.
        let is_long = row_bytes >= SHARED_ROW_BYTES && self.borrow_values::<T>(None).is_some();
        let gains = is_long || engine.weigh(out.bytes()) > 2 * CACHED_BYTES;
        let crew = engine.crew(if gains { self.runs.len * row_bytes.max(16) } else { 0 });
        let share = (out.len() / width).div_ceil(crew.threads().min(MAX_OWNERS)).max(1);
        let is_masked = self.targets.view.is_masked() || self.target_mask.is_some();
        let selects = width == 1 && (is_masked || !crew.is_alone());
        let owners = pieces(0..out.len() / width, share).map(|own| out.split_off(own.len()));
        let owners: SmallVec<[_; MAX_OWNERS]> = owners.collect();
        let combined = AtomicUsize::new(0);
        let own = |out| _ = combined.fetch_add(self.take(kernel, selects, out), Ordering::Relaxed);
        lender::steady(|| crew.run(owners.into_iter(), own));
        combined.into_inner() == self.runs.len
    }

    /// Takes the edges that end in `out`, and returns how many it is sure of. Which do may be
    /// unpredictable, and then it `selects` them first.
    fn take<T: Element>(&self, kernel: Kernel<T>, selects: bool, mut out: Slots<'_, T>) -> usize {
        let (mut combined, (mut target_room, mut pick_room, mut room)) = (0, Default::default());
        let (first, last) = (out.first as i32, (out.first + out.len()).wrapping_sub(1) as i32);
        self.batches(kernel, if selects { MAX_ROWS } else { usize::MAX }, &mut |batch| {
            let mut batch = batch;
            if selects {
                let own = Selection::within(kernel.target, batch.targets, first, last);
                match &mut batch.carried {
                    Carried::Each(values) => *values = own.keep(values, &mut room),
                    Carried::Picked { picks, .. } => *picks = own.keep(picks, &mut pick_room),
                    Carried::Constant(_) => {}
                }
                batch.targets = own.keep(batch.targets, &mut target_room);
            }
            combined += if kernel.scatter(batch, &mut out) { batch.targets.len() } else { 0 };
        });
        combined
    }

    /// Combines all rounds into a private table. Returns as [`combine`](Self::combine) does.
    pub fn combine_all<T: Element>(&self, kernel: Kernel<T>, totals: &mut [T]) -> bool {
        let rounds = self.rounds::<T>();
        rounds.fold(true, |all, round| round.combine(kernel, Slots::new(totals, self.width)) & all)
    }

    /// Counts the hits of each slot, or of each element if values may be absent. Unless it must be `exact`,
    /// it may stop once all are hit.
    pub fn count_elements(&self, is_exact: bool, hits: &mut [i64]) {
        let mut later = self.runs;
        if let Some(values) = self.values.view().filter(|_| self.has_absent_values()) {
            let ones = Recipe::presence(values).ok().flatten().expect("the values are masked");
            let ones = Edges { values: Values::Of(&ones), weights: None, ..*self };
            ones.combine_all(Kernel::new(self.engine, Op::Sum), hits);
            return;
        }
        let covering = hits.len().saturating_mul(COVERING_EDGES);
        if !is_exact && let Some(runs) = later.take_front(covering) {
            Self { runs, ..*self }.count_hits(hits);
        }
        if later.len > 0 && (is_exact || hits.contains(&0)) {
            Self { runs: later, ..*self }.count_hits(hits);
        }
    }

    /// Adds the number of edges of each slot to `hits`. Returns `true` only if each had a slot.
    pub fn count_hits(&self, hits: &mut [i64]) -> bool {
        let values = Values::Constant(1_i64.into());
        let ones = Self { values, picks: None, weights: None, width: 1, ..*self };
        ones.combine_all(Kernel::new(self.engine, Op::Sum), hits)
    }
}
