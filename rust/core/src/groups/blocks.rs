//! Matrices of results that each fold the same number of terms, and their cutting into blocks.

use std::ops::Range;

use super::batch::Batch;
use super::part::{Arrangement, Grid, Part};
use crate::base::pieces;
use crate::base::tuning::{BLOCKS_PER_THREAD, ROUND_BYTES};
use crate::exec::Engine;
use crate::view::{Claim, Region, Sink, Span, Walk};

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
    #[inline]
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
        let bytes = |results: usize| {
            results.saturating_mul(terms.len() + 8).saturating_mul(needs.cost) / 64
        };
        let is_deep = terms.len() / needs.leaf >= BLOCKS_PER_THREAD * engine.threads();
        let is_shared = engine.threads() > 1 && !is_deep && engine.is_worth_cutting(bytes(results));
        let wanted =
            if is_shared { (BLOCKS_PER_THREAD * engine.threads()).div_ceil(stack) } else { 1 };
        let shape = needs.shape(lens, wanted);
        let counts = [0, 1].map(|side| lens[side].div_ceil(shape[side]));
        let (count, area) = (stack * counts[0] * counts[1], shape[0] * shape[1]);

        let grid = Grid { groups: Span::point(0), members: terms.all() };
        let run = |number: usize, is_shared: bool| {
            let piece = |side: usize, index: usize| {
                index * shape[side]..lens[side].min((index + 1) * shape[side])
            };
            let (matrix, place) =
                (number / (counts[0] * counts[1]), number % (counts[0] * counts[1]));
            let block = Block {
                matrix,
                rows: piece(0, place % counts[0]),
                columns: piece(1, place / counts[0]),
            };
            let part = Part {
                grid: &grid,
                groups: 0..1,
                members: 0..terms.len(),
                segments: 0..1,
                arrangement: Arrangement::Rows,
            };
            // SAFETY: each result is in one block.
            let out = unsafe {
                sink.claim(self.region(matrix, block.rows.clone(), block.columns.clone()))
            };
            work(
                &block,
                &mut Batch::new(engine, part, (area * needs.cost).div_ceil(64), is_shared),
                out,
            );
        };
        // Few blocks, or ones too long to go without a pause, take turns, and threads share their terms.
        let is_few = is_deep && count < BLOCKS_PER_THREAD * engine.threads();
        if is_few || terms.len() > 4 * needs.leaf && bytes(area) > ROUND_BYTES {
            return (0..count).for_each(|number| run(number, true));
        }
        let crew = engine.crew(bytes(results));
        crew.run(pieces(0..count, crew.task_len(count)), |task| {
            task.for_each(|number| run(number, false))
        });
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
