//! Sorting the axes of two operands into a stack of products, and choosing how to compute them.

use std::ops::Range;

use super::{Pairing, folds::*};
use crate::loops::matrices::{BYTE_DEPTH, add_byte_rows};
use crate::{base::*, exec::Engine, groups::*, loops::*, view::*};

/// Results that each sum the terms of a line of one operand with a line of another.
#[derive(Clone, Debug)]
pub struct Contraction {
    /// What the terms are.
    pub pairing: Pairing,
    /// For the two operands and the output: the axes along which both operands move, those along
    /// which only the first does, and those of the second.
    stack: [Axes; 3],
    rows: [Axes; 3],
    columns: [Axes; 3],
    depth: [Axes; 2],
}

impl Contraction {
    /// The operands and the output have the `kept` axes, of the same lengths.
    pub(super) fn new(pairing: Pairing, kept: [Axes; 3], depth: [Axes; 2]) -> Self {
        let [stack, rows, columns] = Default::default();
        let mut sorted = Self { pairing, stack, rows, columns, depth };
        for axis in (0..kept[0].len()).filter(|&axis| kept[0][axis].len != 1) {
            let kind = match (kept[0][axis].stride, kept[1][axis].stride) {
                (_, 0) => &mut sorted.rows,
                (0, _) => &mut sorted.columns,
                _ => &mut sorted.stack,
            };
            kind.iter_mut().zip(&kept).for_each(|(axes, kept)| axes.push(kept[axis]));
        }
        sorted
    }

    /// The number of matrices, of their rows and their columns, and of the terms of each result.
    fn lens(&self) -> [usize; 4] {
        let count = |axes: &[Axes]| Axis::count(&axes[0]);
        [count(&self.stack), count(&self.rows), count(&self.columns), count(&self.depth)]
    }

    /// Whether this is quicker than summing a recipe. A matrix of plain floats times a vector `is_fused`
    /// there.
    pub(super) fn beats_a_fold(&self, is_fused: bool) -> bool {
        let [_, rows, columns, depth] = self.lens();
        let is_vector = rows.min(columns) <= 1;
        depth > 1 && rows * columns >= MAX_GROUP && (!is_vector || !is_fused && depth >= MAX_GROUP)
    }

    /// The axes along which only one operand moves.
    fn own(&self, operand: usize) -> &[Axes; 3] {
        [&self.rows, &self.columns][operand]
    }

    /// The lines of each operand, as rows of its terms.
    fn lines(&self) -> [Matrices; 2] {
        [0, 1].map(|at| matrices(&self.stack[at], &self.own(at)[at], &self.depth[at]))
    }

    fn results(&self) -> Matrices {
        matrices(&self.stack[2], &self.rows[2], &self.columns[2])
    }

    /// Puts the operands in the other order, if that `is_wanted`. No term shows it.
    fn swap_if(&mut self, is_wanted: bool, views: &mut Views<'_>) {
        if is_wanted {
            std::mem::swap(&mut self.rows, &mut self.columns);
            for [first, second, _] in [&mut self.stack, &mut self.rows, &mut self.columns] {
                std::mem::swap(first, second);
            }
            self.depth.reverse();
            views.reverse();
        }
    }

    /// Whether the terms of a line of an operand are closer in memory than its lines are.
    fn runs_deep(&self, operand: usize) -> bool {
        let spread = |axes: &Axes| {
            axes.last().filter(|axis| axis.len > 1).map_or(usize::MAX, |axis| axis.spread())
        };
        spread(&self.depth[operand]) <= spread(&self.own(operand)[operand])
    }

    /// About the cycles for each term of a matrix, if the lines of operand `b` fill vectors of `lanes`.
    fn panel_cycles(&self, [a, b]: [usize; 2], lanes: usize) -> f64 {
        let [rows, columns, depth] =
            [&self.own(a)[0], &self.own(b)[0], &self.depth[0]].map(|axes| Axis::count(axes));
        let copy = |is_transposed: bool| if is_transposed { 0.4 } else { 0.1 };
        let first = if self.runs_deep(a) { 0.0 } else { copy(true) * rows as f64 };
        let second = copy(self.runs_deep(b)) * (columns * rows.div_ceil(BLOCK_ROWS)) as f64;
        let is_crossed = self.own(b)[2].last().is_some_and(|axis| axis.stride != 1);
        let results = copy(is_crossed) * (rows * columns) as f64 / depth as f64;
        (rows.next_multiple_of(2) * columns.div_ceil(lanes)) as f64 / 2.0 + first + second + results
    }

    pub(super) fn run(&mut self, engine: &Engine, mut views: Views, sink: Sink) -> Result<()> {
        let [_, rows, columns, depth] = self.lens();
        let are_bytes = views.iter().all(|view| view.value_type().width() == 1) && depth >= 32;
        if self.pairing == Pairing::DifferingBits || are_bytes && !sink.element().is_float() {
            self.swap_if(rows > columns, &mut views);
            with_width!(views[0].value_type(), T => self.run_on_bytes::<T>(engine, views, sink));
        } else {
            use ElementType::{F32, F64, I64};
            with_type!(sink.element(), T => self.run_on::<T>(engine, views, sink),
                F32 => f32, F64 => f64, I64 => i64, _ => i32);
        }
        Ok(())
    }

    /// Integer sums need no order, so vectors run along the lines.
    fn run_on_bytes<T: Element>(&self, engine: &Engine, views: Views<'_>, sink: Sink<'_>) {
        let (lines, [a, b]) = (self.lines(), views.map(|view| Source::<T>::new(engine, view)));
        let (cost, most) = (64 * size_of::<T>(), [32, 4 * STAGE]);
        let needs = BlockNeeds { cost, most, grain: [1, 1], least: [8, 64], leaf: 1 << 16 };
        self.fold::<i64>(engine, &self.results(), &needs, 2, sink, &|block, terms, totals| {
            let (mut queries, mut stage) = (Scratch::default(), Scratch::default());
            totals.fill(0);
            for some in pieces(terms, BYTE_DEPTH / size_of::<T>()) {
                let region = |of: usize, own| lines[of].region(block.matrix, own, some.clone());
                let queries = a.rows(region(0, block.rows.clone()), &mut queries).bytes();
                for band in pieces(block.columns.clone(), BYTE_DEPTH / queries.len) {
                    let rows = b.rows(region(1, band.clone()), &mut stage).bytes();
                    for (row, totals) in totals.chunks_exact_mut(block.columns.len()).enumerate() {
                        let totals = &mut totals[band.start - block.columns.start..][..band.len()];
                        add_byte_rows(engine.target, self.pairing, queries.row(row), rows, totals);
                    }
                }
            }
        });
    }

    fn run_on<T: Element>(&mut self, engine: &Engine, mut views: Views<'_>, sink: Sink<'_>) {
        let kernel = Kernel::<T>::new(engine, Op::Sum);
        let ([stack, rows, columns, depth], [lanes, panel]) = (self.lens(), kernel.panel_shape());
        let area = rows * columns;
        let is_small = area.saturating_mul(depth.max(1)) <= TINY_PRODUCT && depth <= kernel.tile();
        let is_tiny = stack >= 8 && is_small;
        let is_deep = || depth >= 16 && self.runs_deep(usize::from(rows <= columns));
        let cycles = |order| self.panel_cycles(order, lanes);
        let (form, swaps) = match rows.min(columns) {
            _ if is_tiny => (Form::Tiny([rows, columns]), false),
            _ if area < 8 && depth >= 64 => (Form::Dots, false),
            ..=FEW_QUERIES if T::TYPE.is_float() && is_deep() => (Form::Queries, rows > columns),
            1 if columns.max(rows) >= 4 * panel => (Form::Panels, rows > columns),
            _ => (Form::Panels, area >= 4 * panel && cycles([1, 0]) < cycles([0, 1])),
        };
        self.swap_if(swaps, &mut views);

        // Each term is a multiplication, and a share of reading both of its elements.
        let cost = size_of::<T>() * (4 + 64 / rows.clamp(1, 64) + 64 / columns.clamp(1, 64));
        let leaf = kernel.span(BLOCK_LEVEL);
        let (results, most, grain, least) = if is_tiny {
            let places: Axes = self.rows[2].iter().chain(&self.columns[2]).copied().collect();
            let most = [TINY_PRODUCT, (4 * STAGE / depth.max(4)).max(16 * area)];
            (matrices(&[], &places, &self.stack[2]), most, [area.max(1), 16], [TINY_PRODUCT, 16])
        } else {
            let size = (BLOCK_BYTES / size_of::<T>()).min(BLOCK_TERMS / depth.max(1)).max(STAGE);
            (self.results(), [BLOCK_ROWS.min(size / 64), size], [REGISTER_ROWS, panel], [48, 64])
        };
        let needs = BlockNeeds { cost, most, grain, least, leaf };
        let sources = views.map(|view| Source::new(engine, view));
        let (pairing, lines) = (self.pairing, &self.lines());
        let numbers = Numbers { kernel, pairing, form, sources, lines };
        self.fold(engine, &results, &needs, kernel.tile(), sink, &|block, terms, totals| {
            numbers.totals(block, terms, totals)
        });
    }

    /// Has `update` fill the totals of each block for some of its terms.
    fn fold<T: Element>(
        &self,
        engine: &Engine,
        results: &Matrices,
        needs: &BlockNeeds,
        radix: usize,
        sink: Sink<'_>,
        update: Update<'_, T>,
    ) {
        let kernel = Kernel::<T>::new(engine, Op::Sum);
        let tree = Tree { leaf: needs.leaf, radix, longest: usize::MAX };
        let combine = |rows: &mut [T], totals: &mut [T]| kernel.fold_long_columns(rows, totals);
        results.run(engine, &Walk::new(0, &self.depth[0]), needs, sink, &|block, batch, out| {
            let update = |part: &Part<'_>, to: &mut [T]| update(block, part.members.clone(), to);
            let fill = |batch: &mut Batch, to: &mut [T]| batch.fold(tree, to, &update, &combine);
            if sink.element() == T::TYPE {
                return batch.write(out, fill);
            }
            let mut stage = Scratch::default();
            let totals = stage.take(block.rows.len() * block.columns.len());
            fill(batch, totals);
            out.store(totals);
        });
    }
}

fn matrices(stack: &[Axis], rows: &[Axis], columns: &[Axis]) -> Matrices {
    let [stack, rows, columns] = [stack, rows, columns].map(|axes| Walk::new(0, axes));
    Matrices { stack, rows, columns }
}

type Views<'a> = [&'a View<'a>; 2];

type Update<'u, T> = &'u (dyn Fn(&Block, Range<usize>, &mut [T]) + Sync);
