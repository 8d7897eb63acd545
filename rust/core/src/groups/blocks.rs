//! Matrices of results that each fold the same number of terms, and their cutting into blocks.

use std::ops::Range;

use super::{batch::Batch, part::Grid};
use crate::{base::*, exec::Engine, view::*};

/// The offsets of a stack of matrices.
#[derive(Clone)]
pub(crate) struct Matrices {
    pub stack: Walk,
    pub rows: Walk,
    pub columns: Walk,
}

/// Some rows and columns of one matrix.
pub(crate) struct Block {
    pub matrix: usize,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

/// What an operation asks of the blocks that it gets.
pub(crate) struct BlockNeeds {
    /// The work of one term of 64 results, in bytes read from the cache.
    pub cost: usize,
    /// The most rows, and the most results.
    pub most: [usize; 2],
    /// The rows and the columns come in multiples of these.
    pub grain: [usize; 2],
    /// Fewer rows and columns than these are not worth a thread.
    pub least: [usize; 2],
    /// Threads can share a block's terms in pieces of this many.
    pub leaf: usize,
}

impl Matrices {
    /// Some `rows` and `columns` of one `matrix`.
    pub fn region(&self, matrix: usize, rows: Range<usize>, columns: Range<usize>) -> Region<'_> {
        let rows = self.rows.span(rows).shifted(self.stack.all().offset(matrix));
        Region { rows, columns: self.columns.span(columns) }
    }

    /// Gives `work` each result once: its block, a batch whose members are the `terms`, and the claim on it.
    /// These must be the elements of `sink`.
    pub fn run(
        &self,
        engine: &Engine,
        terms: &Walk,
        needs: &BlockNeeds,
        sink: Sink<'_>,
        work: &(dyn Fn(&Block, &mut Batch<'_>, Claim<'_>) + Sync),
    ) {
        let (stack, lens) = (self.stack.len(), [self.rows.len(), self.columns.len()]);
        let results = stack * lens[0] * lens[1];
        if results == 0 {
            return;
        }
        let result_cost = (terms.len() + 8).saturating_mul(needs.cost);
        let bytes = |results: usize| results.saturating_mul(result_cost) / 64;
        let enough = TASKS_PER_THREAD * engine.threads();
        let is_deep = terms.len() / needs.leaf >= enough;
        let is_shared = engine.threads() > 1 && !is_deep && engine.is_worth_cutting(bytes(results));
        let shape = needs.shape(lens, if is_shared { enough.div_ceil(stack) } else { 1 });
        let [down, across] = [0, 1].map(|side| lens[side].div_ceil(shape[side]));
        let (count, area) = (stack * down * across, shape[0] * shape[1]);

        let (grid, cost) = (Grid::line(terms.all()), (area * needs.cost).div_ceil(64));
        let piece = |side: usize, at| at * shape[side]..lens[side].min((at + 1) * shape[side]);
        let run = |number: usize, is_shared: bool| {
            let (matrix, place) = (number / (down * across), number % (down * across));
            let (rows, columns) = (piece(0, place % down), piece(1, place / down));
            // SAFETY: each result is in one block.
            let out = unsafe { sink.claim(self.region(matrix, rows.clone(), columns.clone())) };
            let mut batch = Batch { engine, part: grid.all(), cost, is_shared };
            work(&Block { matrix, rows, columns }, &mut batch, out);
        };
        // Few blocks, or ones too long to go without a pause, take turns, and threads share their terms.
        if is_deep && count < enough || terms.len() > 4 * needs.leaf && bytes(area) > ROUND_BYTES {
            return (0..count).for_each(|number| run(number, true));
        }
        engine.crew(bytes(results)).split(count, |task| task.for_each(|number| run(number, false)));
    }
}

impl BlockNeeds {
    /// Even blocks for a matrix of these `lens`: at least as many as are `wanted`, if it has room for them.
    fn shape(&self, lens: [usize; 2], wanted: usize) -> [usize; 2] {
        let even = |side: usize, count: usize| {
            lens[side].div_ceil(count).next_multiple_of(self.grain[side]).min(lens[side])
        };
        let mut counts = [lens[0].div_ceil(self.most[0]), 1];
        counts[1] = lens[1].div_ceil((self.most[1] / even(0, counts[0])).max(self.grain[1]));
        loop {
            let shape = [0, 1].map(|side| even(side, counts[side]));
            let slack = [0, 1].map(|side| shape[side] / self.least[side]);
            if counts[0] * counts[1] >= wanted || slack[0].max(slack[1]) < 2 {
                return shape;
            }
            counts[usize::from(slack[1] >= slack[0])] *= 2;
        }
    }
}
