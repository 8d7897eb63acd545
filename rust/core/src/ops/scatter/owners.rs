//! Combining edges into plain slots, on several threads.
//!
//! Threads can't share the edges, since the order of each slot's additions would change. They share
//! the slots: each *owner* reads all edges, and takes those that end in its own range. That pays when
//! the output is too large for one cache, or the rows are long.

use std::sync::atomic::{AtomicUsize, Ordering};

use smallvec::SmallVec;

use super::arguments::Values;
use super::edges::Edges;
use crate::base::tuning::{CACHED_BYTES, COVERING_EDGES, MAX_OWNERS, SHARED_ROW_BYTES};
use crate::base::{Element, Op, lender, pieces};
use crate::loops::Kernel;
use crate::loops::compact::selection::{MAX_ROWS, Selection};
use crate::loops::scatter::batch::SelectionBuffers;
use crate::loops::scatter::slots::Slots;
use crate::view::derive::Recipe;

impl Edges<'_> {
    /// Combines one round into `out`, with no pause. Returns whether every index was in range, which
    /// it knows only for single values.
    pub fn combine<T: Element>(&self, kernel: Kernel<T>, mut out: Slots<'_, T>) -> bool {
        let (engine, width) = (self.engine, self.width);
        let row_bytes = width * size_of::<T>();
        // Each owner would stage every row.
        let is_long = row_bytes >= SHARED_ROW_BYTES && self.borrow_values::<T>(None).is_some();
        let gains = is_long || engine.weigh(out.bytes()) > 2 * CACHED_BYTES;
        let crew = engine.crew(if gains { self.runs.len() * row_bytes.max(16) } else { 0 });
        let share = (out.len() / width).div_ceil(crew.threads().min(MAX_OWNERS)).max(1);
        let is_masked = self.targets.view.is_masked() || self.target_mask.is_some();
        let selects = width == 1 && (is_masked || !crew.is_alone());
        let owners = pieces(0..out.len() / width, share).map(|own| out.split_off(own.len()));
        let (owners, combined) =
            (SmallVec::<[_; MAX_OWNERS]>::from_iter(owners), AtomicUsize::new(0));
        let combine_own = |mut slots| {
            combined.fetch_add(self.combine_own(kernel, selects, &mut slots), Ordering::Relaxed);
        };
        lender::steady(|| crew.run(owners.into_iter(), combine_own));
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
            let (first, last) = (out.first as i32, (out.first + out.len()).wrapping_sub(1) as i32);
            let own = selects.then(|| Selection::within(kernel.target, batch.targets, first, last));
            let batch = own.as_ref().map_or(batch, |own| batch.select(own, &mut buffers));
            combined += if kernel.scatter(batch, out) { batch.targets.len() } else { 0 };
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
        if later.len() > 0 && (is_exact || hits.contains(&0)) {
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
