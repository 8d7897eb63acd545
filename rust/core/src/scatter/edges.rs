//! Scatter in edge order, in the output itself.
//!
//! Threads can't share the edges, since the order of each slot's additions would change. They share
//! the slots: each *owner* reads all edges, and takes those that end in its own range. That pays when
//! the output is too large for one cache, or the rows are long.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::Values;
use super::batch::{SelectionBuffers, TargetBuffers};
use super::combine::{CACHED_BYTES, Slots};
use super::index::Index;
use super::output::Output;
use super::private::SlotNumbers;
use super::runs::{Runs, SHORT};
use crate::call::{Scratch, lender};
use crate::compact::{MAX_ROWS, Selection};
use crate::element::with_element;
use crate::kernel::Kernel;
use crate::view::STAGE;
use crate::{Element, Engine, Op, Result, View, ViewMut};

/// Rows of this many bytes are worth sharing out even when the output is cached.
const LONG_ROW_BYTES: usize = 256;

/// More threads would spend their time skipping each other's edges.
pub(super) const MAX_OWNERS: usize = 8;

/// Rows of this many elements gain more from vectors than a private copy of them costs.
const COPIED_WIDTH: usize = 48;

/// This many edges to a slot have most likely hit every one, if they are spread evenly. A pass that
/// only finds the slots that are hit may then end.
pub(super) const COVERING_EDGES: usize = 16;

/// With this many edges to a slot, a pass over the slots costs little beside one over the edges.
const BUSY_EDGES: usize = 4;

/// What an element that is hit starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Start {
    /// The value that the output holds.
    Output,
    Identity,
}

/// Edge `i` carries row `i` or `picks[i]` of the values, times `weights[i]`, to slot `targets[i]`.
#[derive(Clone, Copy)]
pub(super) struct Edges<'a> {
    pub engine: &'a Engine,
    pub runs: Runs<'a>,
    pub values: Values<'a>,
    pub picks: Option<Index<'a>>,
    pub weights: Option<&'a View<'a>>,
    pub targets: Index<'a>,
    /// Single values whose absent elements count as absent targets.
    pub target_mask: Option<&'a View<'a>>,
    /// Other numbers for the targets, in a private table.
    pub numbers: Option<&'a SlotNumbers>,
    /// The elements in a row.
    pub width: usize,
}

impl<'a> Edges<'a> {
    /// An edge with a single value for each of `targets`.
    #[inline]
    pub fn new(engine: &'a Engine, values: Values<'a>, targets: Index<'a>) -> Self {
        let runs = Runs::single(0..targets.len());
        Self {
            engine,
            runs,
            values,
            picks: None,
            weights: None,
            targets,
            target_mask: None,
            numbers: None,
            width: 1,
        }
    }

    /// Whether an edge that has a target may lack some of its elements.
    pub fn has_absent_values(&self) -> bool {
        self.target_mask.is_none() && self.values.view().is_some_and(View::is_masked)
    }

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
        if op == Op::Mean || self.has_absent_values() {
            return self.scatter_privately(op, start, out).map(|()| false);
        }
        let element = out.layout().element_type();
        Ok(
            with_element!(element, T => self.in_place::<T>(Kernel::new(self.engine, op), start, out)),
        )
    }

    fn in_place<T: Element>(&self, kernel: Kernel<T>, start: Start, out: &mut ViewMut<'_>) -> bool {
        let work = self.engine.weigh(self.runs.len().saturating_mul(self.width));
        if work <= SHORT
            && start == Start::Output
            && let (Some(all), Some(values)) = (self.borrow(), out.as_slice_mut())
        {
            let mut slots = Slots { first: 0, width: self.width, values };
            let mut is_valid = true;
            for edges in self.runs.pieces(usize::MAX) {
                is_valid &= kernel.scatter(all.slice(edges), &mut slots);
            }
            return is_valid;
        }
        self.in_rounds(kernel, start, out)
    }

    /// A first pass may reset the slots that are hit, and the last one combines. Lent memory can lose
    /// its address at any round. What is left then goes through a private table, or, if there is no
    /// memory for one, an element at a time: the output is half written, so it is too late to fail.
    #[inline(never)]
    fn in_rounds<T: Element>(
        &self,
        kernel: Kernel<T>,
        start: Start,
        out: &mut ViewMut<'_>,
    ) -> bool {
        let (mut may_copy, mut is_valid) = (true, true);
        let resets = (start == Start::Identity).then_some(start);
        for pass in resets.into_iter().chain([Start::Output]) {
            let mut done = 0;
            for round in self.rounds::<T>() {
                if may_copy && self.prefers_copy::<T>(pass, out) {
                    let rest = Self { runs: self.runs.skip(done), ..*self };
                    if rest.scatter_privately(kernel.op, pass, out).is_ok() {
                        return false;
                    }
                    may_copy = false;
                }
                if pass == Start::Identity {
                    round.reset(kernel.identity(), out);
                    continue;
                }
                done += round.runs.len();
                is_valid &= match out.as_slice_mut() {
                    Some(slots) => round.combine(kernel, slots),
                    None => {
                        let mut output = Output::new(self.engine, out, self.width);
                        round.for_each_batch(kernel, usize::MAX, &mut |batch| {
                            kernel.scatter_cells(batch, &mut output);
                        });
                        false
                    }
                };
            }
        }
        is_valid
    }

    fn prefers_copy<T: Element>(&self, pass: Start, out: &mut ViewMut<'_>) -> bool {
        // A copy needs a pass to count the hits, but none to reset them.
        let gains_much = self.width > 2 || pass == Start::Identity;
        let per_slot = if gains_much { BUSY_EDGES } else { BUSY_EDGES * COVERING_EDGES };
        let is_busy = self.runs.len() / per_slot > self.targets.limit;
        out.as_slice_mut::<T>().is_none()
            && (self.width >= COPIED_WIDTH
                || is_busy
                || !Output::<T>::new(self.engine, out, self.width).has_address())
    }

    /// Cuts the edges into rounds, and pauses before each.
    pub fn rounds<T: Element>(&self) -> impl Iterator<Item = Self> {
        // Rows that need no staging go a vector at a time.
        let is_borrowed = self.borrow_values::<T>(None).is_some();
        let steps = if is_borrowed { self.width.div_ceil(8) } else { self.width };
        self.runs.rounds(self.engine, steps).map(|runs| Self { runs, ..*self })
    }

    fn reset<T: Element>(&self, identity: T, out: &mut ViewMut<'_>) {
        let mut fill = |targets: &[i32]| match out.as_slice_mut() {
            Some(values) => Slots { first: 0, width: self.width, values }.fill(targets, identity),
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
            Slots { first: 0, width: 1, values }.fill(self.read_targets(edges, &mut buffers), 1);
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
    pub fn combine<T: Element>(&self, kernel: Kernel<T>, out: &mut [T]) -> bool {
        let (engine, width) = (self.engine, self.width);
        let row_bytes = width * size_of::<T>();
        // Each owner would stage every row.
        let is_long = row_bytes >= LONG_ROW_BYTES && self.borrow_values::<T>(None).is_some();
        let gains = is_long || engine.weigh(size_of_val(out)) > 2 * CACHED_BYTES;
        let crew = engine.crew(if gains { self.runs.len() * row_bytes.max(16) } else { 0 });
        let share = (out.len() / width).div_ceil(crew.threads().min(MAX_OWNERS)).max(1);
        let is_masked = self.targets.view.is_masked() || self.target_mask.is_some();
        let selects = width == 1 && (is_masked || !crew.is_alone());
        let combined = AtomicUsize::new(0);
        lender::steady(|| {
            crew.run(out.chunks_mut(share * width).enumerate(), |(owner, values)| {
                let mut slots = Slots { first: owner * share, width, values };
                combined
                    .fetch_add(self.combine_own(kernel, selects, &mut slots), Ordering::Relaxed);
            });
        });
        combined.into_inner() == self.runs.len()
    }

    /// Takes the edges that end in `out`, and returns how many it is sure of. Which do may be
    /// unpredictable, and then it `selects` them first.
    fn combine_own<T: Element>(
        &self,
        kernel: Kernel<T>,
        selects: bool,
        out: &mut Slots<'_, T>,
    ) -> usize {
        let (mut combined, mut buffers) = (0, SelectionBuffers::default());
        self.for_each_batch(kernel, if selects { MAX_ROWS } else { usize::MAX }, &mut |batch| {
            let batch = if selects {
                let (first, last) = (out.first as i32, (out.first + out.values.len() - 1) as i32);
                batch.select(
                    &Selection::within(kernel.target, batch.targets, first, last),
                    &mut buffers,
                )
            } else {
                batch
            };
            combined += if kernel.scatter(batch, out) { batch.targets.len() } else { 0 };
        });
        combined
    }
}
