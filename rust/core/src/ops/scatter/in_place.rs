//! Scatter in edge order, in the output itself.

use super::edges::{Edges, TargetBuffers};
use super::output::Output;
use crate::base::tuning::{BUSY_EDGES, COPIED_WIDTH, COVERING_EDGES, SHORT_SCATTER, STAGE};
use crate::base::{Element, Op, Result, Scratch, with_element};
use crate::loops::Kernel;
use crate::loops::scatter::slots::{Slots, Start};
use crate::view::ViewMut;

impl Edges<'_> {
    /// Combines the edges into `out`, and skips those with an index out of range. Returns `true` only
    /// if it found that there are none.
    #[inline]
    pub fn scatter(&self, op: Op, start: Start, out: &mut ViewMut<'_>) -> Result<bool> {
        if self.width == 0 || self.runs.len() == 0 {
            return Ok(true);
        }
        if self.has_absent_values() && self.width == 1 && self.picks.is_none() {
            return Self { target_mask: self.values.view(), ..*self }.scatter(op, start, out);
        }
        let element = out.layout().element_type();
        if op == Op::Mean
            || self.has_absent_values()
            || self.may_crowd(op, element) && self.is_likely_crowded()?
        {
            return self.scatter_privately(op, start, out);
        }
        Ok(with_element!(element, T => self.in_place::<T>(op, start, out)))
    }

    fn in_place<T: Element>(&self, op: Op, start: Start, out: &mut ViewMut<'_>) -> bool {
        let kernel = Kernel::<T>::new(self.engine, op);
        let work = self.engine.weigh(self.runs.len().saturating_mul(self.width));
        if work <= SHORT_SCATTER
            && start == Start::Output
            && let (Some(all), Some(mut slots)) = (self.borrow(), Slots::of(out, self.width))
        {
            let mut is_valid = true;
            for edges in self.runs.pieces(usize::MAX) {
                is_valid &= kernel.scatter(all.slice(edges), &mut slots);
            }
            return is_valid;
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
                done += round.runs.len();
                if let Some(slots) = Slots::of(out, self.width) {
                    is_valid &= round.combine(kernel, slots);
                    continue;
                }
                let mut output = Output::new(self.engine, out, self.width);
                round
                    .for_each_batch(kernel, usize::MAX, &mut |batch| output.scatter(kernel, batch));
                is_valid = false;
            }
        }
        is_valid
    }

    fn prefers_copy<T: Element>(&self, pass: Start, out: &mut ViewMut<'_>) -> bool {
        // A copy needs a pass to count the hits, but none to reset them.
        let gains_much = self.width > 2 || pass == Start::Identity;
        let per_slot = if gains_much { BUSY_EDGES } else { BUSY_EDGES * COVERING_EDGES };
        let is_busy = self.runs.len() / per_slot > self.targets.limit;
        !out.is_slice::<T>()
            && (self.width >= COPIED_WIDTH
                || is_busy
                || !Output::<T>::new(self.engine, out, self.width).has_address())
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
        if slots > STAGE || self.runs.len() < BUSY_EDGES * slots {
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
}
