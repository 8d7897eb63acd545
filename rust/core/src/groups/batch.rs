//! Passes over a batch of groups, which hide threads and pauses.

use bytemuck::{Pod, cast_slice_mut};

use super::part::{Grid, Part};
use crate::{base::*, exec::*, view::*};

/// Whole groups, which one thread works on. If they are *shared*, its passes use all threads, and may pause.
///
/// A pass borrows the batch uniquely, so nothing that was [read](Self::read) outlives a pause.
pub(crate) struct Batch<'a> {
    pub engine: &'a Engine,
    pub part: Part<'a>,
    /// The work of one element.
    pub(super) cost: usize,
    pub(super) is_shared: bool,
}

/// Where a fold may cut a group: into pieces of `leaf` members, times any power of `radix`.
#[derive(Clone, Copy)]
pub(crate) struct Tree {
    pub leaf: usize,
    pub radix: usize,
    /// The most members that one update takes.
    pub longest: usize,
}

/// Fills the totals of a part.
type Update<'u, S> = &'u (dyn Fn(&Part<'_>, &mut [S]) + Sync);
/// Writes the outputs of a part.
type Visit<'v> = &'v (dyn Fn(&Part<'_>, Claim<'_>) + Sync);
/// Combines rows of totals, one for each piece, into the totals of all.
type Merge<'m, S> = &'m (dyn Fn(&mut [S], &mut [S]) + Sync);

impl<'a> Batch<'a> {
    /// All of a [line](Grid::line), for a call that has no other.
    pub fn of_line(engine: &'a Engine, grid: &'a Grid<'a>, cost: usize) -> Self {
        Self { engine, part: grid.all(), cost, is_shared: true }
    }

    /// Some of it.
    pub fn narrowed<'s>(&'s mut self, part: Part<'s>) -> Batch<'s> {
        Batch { part, ..*self }
    }

    /// Whether its passes are worth cutting, for threads or for pauses.
    pub fn is_cut(&self) -> bool {
        self.is_shared && self.engine.is_worth_cutting(self.bytes())
    }

    /// Whether a pass would now find other threads.
    pub fn has_helpers(&self) -> bool {
        !self.crew().is_alone()
    }

    fn bytes(&self) -> usize {
        self.part.len().saturating_mul(self.cost)
    }

    fn crew(&self) -> Crew<'a> {
        if self.is_shared { self.engine.crew(self.bytes()) } else { Crew::alone(0) }
    }

    /// Its elements, in the order of its buffer.
    pub fn read<'s, T: Element>(
        &'s self,
        source: &Source<'s, T>,
        stage: &'s mut Scratch<T>,
    ) -> &'s [T] {
        source.read(self.part.region(), stage)
    }

    /// Lets `fill` make any passes, and overwrite all of `out`.
    pub fn write<T: Element>(&mut self, out: Claim<'_>, fill: impl FnOnce(&mut Self, &mut [T])) {
        let (mut stage, may_pause) = (Scratch::default(), self.is_shared);
        out.staged_if(may_pause).write(&mut stage, |values| fill(self, values));
    }

    /// Visits stretches of `len` members in turn, and may pause before each.
    pub fn in_rounds(&mut self, len: usize, visit: &mut dyn FnMut(&mut Batch<'_>)) {
        for members in pieces(self.part.members.clone(), len) {
            if self.is_shared {
                // SAFETY: the batch is borrowed uniquely, so nothing that was read of it is alive.
                unsafe { lender::pause_before(0) };
            }
            visit(&mut self.narrowed(self.part.with_members(members)));
        }
    }

    /// Visits stretches of a multiple of `grain` members, on any threads, each with the outputs of its
    /// elements.
    pub fn for_each(&mut self, grain: usize, out: Claim<'_>, visit: Visit<'_>) {
        let (crew, part) = (self.crew(), &self.part);
        let len = crew.task_len(part.members.len()).next_multiple_of(grain);
        crew.run(out.transposed_if(part.runs_down()).by_columns(len), |(members, out)| {
            visit(&part.slice(members), out.transposed_if(part.runs_down()));
        });
    }

    /// Calls `work` on each of the `tasks` of a pass that is not cut by members, on any threads.
    pub fn share<I: DoubleEndedIterator + Send>(
        &mut self,
        tasks: I,
        work: impl Fn(I::Item) + Sync,
    ) {
        self.crew().run(tasks, work);
    }

    /// Fills a row of `totals` for each piece of `len` members, on any threads. `update` gets some whole
    /// pieces at a time.
    pub fn map<S: Pod>(&mut self, len: usize, totals: &mut [S], update: Update<'_, S>) {
        let update = |part: &Part<'_>, rows: &mut [u8]| update(part, cast_slice_mut(rows));
        self.map_bytes(len, cast_slice_mut(totals), &update);
    }

    fn map_bytes(&mut self, len: usize, totals: &mut [u8], update: Update<'_, u8>) {
        let (crew, part) = (self.crew(), &self.part);
        let count = part.members.len().div_ceil(len).max(1);
        let task_len = crew.task_len(count);
        let rows = totals.chunks_mut((totals.len() / count * task_len).max(1));
        let tasks = pieces(part.members.clone(), len.saturating_mul(task_len)).zip(rows);
        crew.run(tasks, |(members, rows)| update(&part.with_members(members), rows));
    }

    /// Folds all members into the totals `out`: at once, or in pieces of the `tree` whose totals are merged.
    pub fn fold<S: Pod>(&mut self, tree: Tree, out: &mut [S], update: Update<S>, merge: Merge<S>) {
        let update: Update<u8> = &|part, out| update(part, cast_slice_mut(out));
        let merge: Merge<u8> = &|rows, out| merge(cast_slice_mut(rows), cast_slice_mut(out));
        self.fold_bytes(tree, cast_slice_mut(out), update, merge);
    }

    fn fold_bytes(&mut self, tree: Tree, totals: &mut [u8], update: Update<u8>, merge: Merge<u8>) {
        let (len, width) = (self.part.members.len(), totals.len());
        if len <= tree.leaf || len <= tree.longest && !self.is_cut() {
            return update(&self.part, totals);
        }
        // Only a fold that could do without its pieces may take memory for them that might not be had.
        let room = if len <= tree.longest { MOST_PARTIAL_BYTES } else { PARTIAL_BYTES };
        let (wanted, mut piece_len) = (TASKS_PER_THREAD * self.engine.threads(), tree.leaf);
        while piece_len * tree.radix < len {
            let longer = piece_len * tree.radix;
            let is_short = longer <= tree.longest && self.bytes() / len * longer <= TASK_BYTES.end;
            let is_fine = is_short && len / longer >= wanted;
            if !is_fine && len.div_ceil(piece_len) * width <= room {
                break;
            }
            piece_len = longer;
        }
        let (bytes, mut scratch) = (len.div_ceil(piece_len) * width, Scratch::default());
        let is_large = bytes > PARTIAL_BYTES && len <= tree.longest;
        let Ok(mut heap) = try_zeroed::<i64>(if is_large { bytes.div_ceil(8) } else { 0 }) else {
            return update(&self.part, totals);
        };
        let rows = if is_large { cast_slice_mut(&mut heap) } else { scratch.take_bytes(bytes) };
        let (rows, engine, cost) = (&mut rows[..bytes], self.engine, self.cost);
        let fold_pieces = |part: &Part<'_>, rows: &mut [u8], is_shared: bool| {
            let parts = pieces(part.members.clone(), piece_len).map(|own| part.with_members(own));
            for (part, row) in parts.zip(rows.chunks_exact_mut(width)) {
                Batch { engine, part, cost, is_shared }.fold_bytes(tree, row, update, merge);
            }
        };
        let is_few = len / piece_len < wanted && piece_len > tree.leaf;
        match is_few || !self.is_shared {
            true => fold_pieces(&self.part, rows, self.is_shared),
            false => self.map_bytes(piece_len, rows, &|part, rows| fold_pieces(part, rows, false)),
        }
        merge(rows, totals);
    }
}
