//! Sorting the axes of two operands into a stack of products, and choosing how to compute them.

use std::ops::Range;

use super::Pairing;
use super::folds::{Bytes, Form, Numbers};
use crate::base::tuning::{
    BLOCK_BYTES, BLOCK_ROWS, BLOCK_TERMS, FEW_QUERIES, MAX_GROUP, REGISTER_ROWS, STAGE,
    TINY_PRODUCT,
};
use crate::base::{Element, ElementType, Op, Result, Scratch, with_type, with_width};
use crate::exec::Engine;
use crate::groups::{Batch, Block, BlockNeeds, Matrices, Part, Tree};
use crate::loops::{BLOCK_LEVEL, Kernel};
use crate::view::{Axes, Axis, Sink, Source, View, ViewMut, Walk};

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
        [&self.stack[0], &self.rows[0], &self.columns[0], &self.depth[0]]
            .map(|axes| Axis::count(axes))
    }

    /// Whether this is quicker than summing a recipe. A matrix of plain floats times a vector `is_fused` there.
    pub(super) fn beats_a_fold(&self, is_fused: bool) -> bool {
        let [_, rows, columns, depth] = self.lens();
        depth > 1
            && rows * columns >= MAX_GROUP
            && (rows.min(columns) > 1 || !is_fused && depth >= MAX_GROUP)
    }

    /// The lines of an operand, as rows of its terms.
    fn lines(&self, operand: usize) -> Matrices {
        let lines = [&self.rows[0], &self.columns[1]][operand];
        Matrices {
            stack: Walk::new(0, &self.stack[operand]),
            rows: Walk::new(0, lines),
            columns: Walk::new(0, &self.depth[operand]),
        }
    }

    fn results(&self) -> Matrices {
        let [stack, rows, columns] =
            [&self.stack, &self.rows, &self.columns].map(|axes| Walk::new(0, &axes[2]));
        Matrices { stack, rows, columns }
    }

    /// The same results, with the operands in the other order. No term shows that.
    fn swapped(&self) -> Self {
        let swap = |[a, b, out]: &[Axes; 3]| [b.clone(), a.clone(), out.clone()];
        let depth = [self.depth[1].clone(), self.depth[0].clone()];
        Self {
            stack: swap(&self.stack),
            rows: swap(&self.columns),
            columns: swap(&self.rows),
            depth,
            ..*self
        }
    }

    /// Whether the terms of a line of an operand are closer in memory than its lines are.
    fn runs_deep(&self, operand: usize) -> bool {
        let spread = |axes: &Axes| {
            axes.last().filter(|axis| axis.len > 1).map_or(usize::MAX, |axis| axis.spread())
        };
        spread(&self.depth[operand]) <= spread([&self.rows[0], &self.columns[1]][operand])
    }

    /// About the cycles for each term of a matrix, if its columns fill vectors of that many `lanes`.
    fn panel_cycles(&self, lanes: usize) -> f64 {
        let [_, rows, columns, depth] = self.lens();
        let copy = |is_transposed: bool| if is_transposed { 0.4 } else { 0.1 };
        let first = if self.runs_deep(0) { 0.0 } else { copy(true) * rows as f64 };
        let second = copy(self.runs_deep(1)) * (columns * rows.div_ceil(BLOCK_ROWS)) as f64;
        let is_crossed = self.columns[2].last().is_some_and(|axis| axis.stride != 1);
        let results = copy(is_crossed) * (rows * columns) as f64 / depth as f64;
        (rows.next_multiple_of(2) * columns.div_ceil(lanes)) as f64 / 2.0 + first + second + results
    }

    pub(super) fn run(
        &self,
        engine: &Engine,
        views: [&View<'_>; 2],
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let (sink, [_, rows, columns, depth]) = (Sink::new(engine, out), self.lens());
        let are_bytes = views.iter().all(|view| view.value_type().width() == 1) && depth >= 32;
        if self.pairing == Pairing::DifferingBits || are_bytes && !sink.element().is_float() {
            self.in_order(rows > columns, views, |this, views| {
                this.run_on_bytes(engine, views, sink)
            });
            return Ok(());
        }
        with_type!(sink.element(), T => self.run_on::<T>(engine, views, sink),
            ElementType::F32 => f32, ElementType::F64 => f64, ElementType::I64 => i64, _ => i32);
        Ok(())
    }

    fn in_order(
        &self,
        swaps: bool,
        [a, b]: [&View<'_>; 2],
        run: impl FnOnce(&Self, [&View<'_>; 2]),
    ) {
        let swapped = swaps.then(|| self.swapped());
        run(swapped.as_ref().unwrap_or(self), if swaps { [b, a] } else { [a, b] });
    }

    fn run_on_bytes(&self, engine: &Engine, views: [&View<'_>; 2], sink: Sink<'_>) {
        let (lines, element) = ([0, 1].map(|operand| self.lines(operand)), views[0].value_type());
        let needs = BlockNeeds {
            cost: 64 * element.width(),
            most: [32, 4 * STAGE],
            grain: [1, 1],
            least: [8, 64],
            leaf: 1 << 16,
        };
        let tree = Tree { leaf: needs.leaf, radix: 2, longest: usize::MAX };
        with_width!(element, T => {
            let bytes = Bytes::<T> { target: engine.target, pairing: self.pairing, sources: views.map(|view| Source::new(engine, view)), lines: &lines };
            self.fold::<i64>(engine, &self.results(), &needs, tree, sink, &|block, terms, totals| bytes.totals(block, terms, totals));
        });
    }

    fn run_on<T: Element>(&self, engine: &Engine, views: [&View<'_>; 2], sink: Sink<'_>) {
        let (kernel, [stack, rows, columns, depth]) =
            (Kernel::<T>::new(engine, Op::Sum), self.lens());
        let (few, area, [lanes, panel]) = (rows.min(columns), rows * columns, kernel.panel_shape());
        let is_tiny = stack >= 8
            && area.saturating_mul(depth) <= TINY_PRODUCT
            && area <= TINY_PRODUCT
            && depth <= kernel.tile();
        let (form, swaps) = match few {
            _ if is_tiny => (Form::Tiny([rows, columns]), false),
            _ if area < 8 && depth >= 64 => (Form::Dots, false),
            ..=FEW_QUERIES
                if T::TYPE.is_float()
                    && depth >= 16
                    && self.runs_deep(usize::from(rows <= columns)) =>
            {
                (Form::Queries, rows > columns)
            }
            1 if columns.max(rows) >= 4 * panel => (Form::Panels, rows > columns),
            _ => (
                Form::Panels,
                area >= 4 * panel && self.swapped().panel_cycles(lanes) < self.panel_cycles(lanes),
            ),
        };
        self.in_order(swaps, views, |this, views| {
            let (lines, mut results) = ([0, 1].map(|operand| this.lines(operand)), this.results());
            // Each term is a multiplication, and a share of reading both of its elements.
            let cost = size_of::<T>() * (4 + 64 / rows.clamp(1, 64) + 64 / columns.clamp(1, 64));
            let results_in_block =
                (BLOCK_BYTES / size_of::<T>()).min(BLOCK_TERMS / depth.max(1)).max(STAGE);
            let (most_rows, leaf) =
                (BLOCK_ROWS.min(results_in_block / 64), kernel.span(BLOCK_LEVEL));
            let mut needs = BlockNeeds {
                cost,
                most: [most_rows, results_in_block],
                grain: [REGISTER_ROWS, panel],
                least: [48, 64],
                leaf,
            };
            if is_tiny {
                let places: Axes = this.rows[2].iter().chain(&this.columns[2]).copied().collect();
                results = Matrices {
                    stack: Walk::new(0, &[]),
                    rows: Walk::new(0, &places),
                    columns: results.stack,
                };
                needs = BlockNeeds {
                    most: [TINY_PRODUCT, (4 * STAGE / depth.max(4)).max(16 * area)],
                    grain: [area.max(1), 16],
                    least: [TINY_PRODUCT, 16],
                    ..needs
                };
            }
            let numbers = Numbers {
                kernel,
                pairing: this.pairing,
                form,
                sources: views.map(|view| Source::new(engine, view)),
                lines: &lines,
            };
            let tree = Tree { leaf, radix: kernel.tile(), longest: usize::MAX };
            this.fold::<T>(engine, &results, &needs, tree, sink, &|block, terms, totals| {
                numbers.totals(block, terms, totals)
            });
        });
    }

    /// Has `update` fill the totals of each block for some of its terms.
    fn fold<T: Element>(
        &self,
        engine: &Engine,
        results: &Matrices,
        needs: &BlockNeeds,
        tree: Tree,
        sink: Sink<'_>,
        update: Update<'_, T>,
    ) {
        let kernel = Kernel::<T>::new(engine, Op::Sum);
        results.run(engine, &Walk::new(0, &self.depth[0]), needs, sink, &|block, batch, out| {
            let fill = |batch: &mut Batch<'_>, totals: &mut [T]| {
                let update =
                    |part: &Part<'_>, totals: &mut [T]| update(block, part.members.clone(), totals);
                batch.fold(tree, totals, &update, &|rows, totals| {
                    kernel.fold_long_columns(rows, totals)
                });
            };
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

type Update<'u, T> = &'u (dyn Fn(&Block, Range<usize>, &mut [T]) + Sync);
