//! Products of matrices, and distances between rows. This is the host's side of `kernels/product.cl`.

use tilefold::backend::{Contraction, Function, Pairing};
use tilefold::{Metric, Op, Result, View, ViewMut};

use crate::queue::Arg::{Uint, Words};
use crate::{engine::GpuEngine, error::error, grid::*, operand::*, program::*, queue::Queue};

/// With fewer rows or columns, a block of results is so empty that a fold of the terms is quicker.
const FEWEST_LINES: u64 = 8;

/// Fewer blocks leave much of a card idle, so then each tile of terms gets a work-group of its own,
/// if the totals of all tiles are at most `MOST_TOTALS`.
const FEWEST_BLOCKS: u64 = 128;
const MOST_TOTALS: u64 = 1 << 24;

impl GpuEngine<'_> {
    /// As [`Engine::mat_mul`](tilefold::Engine::mat_mul), for a floating output.
    pub fn mat_mul(self, a: &View, b: &View, out: &mut ViewMut) -> Result<()> {
        self.contract(Contraction::of_product(a, b, out.layout())?.pairing, [a, b], out)
    }

    /// As [`Engine::distances`](tilefold::Engine::distances), for a floating output.
    pub fn distances(self, metric: Metric, a: &View, b: &View, out: &mut ViewMut) -> Result<()> {
        self.contract(Contraction::of_distances(metric, a, b, out.layout())?.pairing, [a, b], out)
    }

    fn contract(self, pairing: Pairing, views: [&View; 2], out: &ViewMut) -> Result<()> {
        let (element, squares) = (out.layout().element_type(), pairing != Pairing::Product);
        if pairing == Pairing::DifferingBits {
            return Err(error!(Unsupported, "only SQUARED_EUCLIDEAN runs on a Gpu: {REMEDY}"));
        }
        if !element.is_float() {
            let rule = "on a Gpu it must hold float, double or halves";
            return Err(error!(Unsupported, "out holds {element}, but {rule}: {REMEDY}"));
        }
        let queue = &mut *self.0.queue();
        // The axes of the call are the terms, those of the stack, the rows and the columns.
        let rank = views[0].layout().rank().max(views[1].layout().rank()).max(2) + 1;
        let (rows, columns) = (rank - 2, rank - 1);
        let b_axes = if squares { [columns, 0] } else { [0, columns] };
        let (mut a, mut b) = (queue.source("a", views[0])?, queue.source("b", views[1])?);
        let a_lens = spread(&mut a, &shape_of(views[0]), [rows, 0], rank);
        let b_lens = spread(&mut b, &shape_of(views[1]), b_axes, rank);
        let lens = a_lens.iter().zip(&b_lens).map(|(&a, &b)| if a == 1 { b } else { a });
        let mut shape = Shape { lens: lens.collect(), members: 1 };
        let results = shape.reduced();
        let mut out = Operand::output(&queue.heap, &out.as_view(), &results)?;
        if size(&results) == 0 {
            return Ok(());
        }
        a.keep_from(queue, &shape.lens, (&out, &results), false)?;
        b.keep_from(queue, &shape.lens, (&out, &results), false)?;

        // Any axis along which one operand stands still can be the other's lines: take the longest.
        for (lines, other) in [(rows, b_lens), (columns, a_lens)] {
            let still = (1..rows).chain([lines]).filter(|&axis| other[axis] == 1);
            let longest = still.max_by_key(|&axis| shape.lens[axis]).unwrap_or(lines);
            shape.lens.swap(longest, lines);
            let operands = a.leaves.iter_mut().chain(&mut b.leaves).chain([&mut out]);
            operands.for_each(|operand| operand.strides.swap(longest, lines));
        }
        if shape.lens[0] > 1 && shape.lens[rows].min(shape.lens[columns]) >= FEWEST_LINES {
            multiply(queue, squares, &shape, [&a, &b], &out)?;
        } else {
            let mut factors = [a.value, a.append(&b)];
            if squares {
                factors = [a.apply(Function::Minus, element, &factors); 2];
            }
            a.apply(Function::Times, element, &factors);
            queue.tiles(Op::Sum, element).fold(&shape, &a, &out)?;
        }
        queue.finish()
    }
}

const REMEDY: &str = "copy the views to the host first, with copyTo";

/// Lays an operand of the shape `own` along the `rank` axes of the call, and returns its lengths along
/// those. Its last two axes become those of `matrix`, and a lone one becomes the terms.
fn spread(source: &mut Source, own: &[u64], matrix: [usize; 2], rank: usize) -> Few<u64> {
    let places: Few<_> = match own.len() {
        1 => [0].into_iter().collect(),
        len => (rank - len..rank - 2).chain(matrix).collect(),
    };
    let axes = || (0..rank).map(|axis| places.iter().position(|&place| place == axis));
    for leaf in &mut source.leaves {
        leaf.strides = axes().map(|axis| axis.map_or(0, |axis| leaf.stride(axis))).collect();
    }
    axes().map(|axis| axis.map_or(1, |axis| own[axis])).collect()
}

/// Queues the blocks of results, and a fold of their totals if the terms take several parts.
fn multiply(
    queue: &mut Queue,
    squares: bool,
    shape: &Shape,
    [a, b]: [&Source; 2],
    out: &Operand,
) -> Result<()> {
    let (rows, columns) = (shape.lens.len() - 2, shape.lens.len() - 1);
    let matrices = Shape { members: 1 | 1 << rows | 1 << columns, ..shape.clone() };
    let each = 32 / out.element().width() as u64;
    let blocks = |group: u64| {
        let across = 1 << group.ilog2().div_ceil(2);
        [(rows, group / across), (columns, across)]
            .map(|(axis, items)| shape.lens[axis].div_ceil(items * each))
    };
    let (terms, stack) = (shape.lens[0], matrices.group_count());
    let is_narrow = stack * size(&blocks(128)) < FEWEST_BLOCKS
        && shape.group_count() * terms.div_ceil(TILE) <= MOST_TOTALS;
    let span = if is_narrow { TILE } else { TILE * TILE };
    let (mut above, parts) = (shape.clone(), terms.div_ceil(span));
    above.lens[0] = parts;
    let totals = (parts > 1).then(|| queue.tiles(Op::Sum, out.element()).totals(&above.lens));
    let totals = totals.transpose()?;

    let (target, sources) = (totals.as_ref().unwrap_or(out), [("load_a", a), ("load_b", b)]);
    let mut grid = Grid::new(queue, Kernels::Product, &matrices, &[target], &sources)?;
    let runs_deep = |source: &Source, lines| {
        let cost = |axis| source.leaves.iter().map(|leaf| cost(leaf.stride(axis))).sum::<u64>();
        cost(0) < cost(lines)
    };
    grid.program.define("SQUARES", squares).define("A_RUNS_DEEP", runs_deep(a, rows));
    grid.program.define("B_RUNS_DEEP", runs_deep(b, columns));
    let [down, across] = blocks(queue.fit(&mut grid.program)?);
    let divisors = [down, across, parts].map(divisor);
    let args = [Words(&divisors[0]), Words(&divisors[1]), Words(&divisors[2]), Uint(span as u32)];
    // SAFETY: the kernel stays inside the shape, and the target has a result for each part.
    unsafe { grid.launch(queue, "multiply", stack * down * across * parts, &args)? };
    let Some(totals) = &totals else { return Ok(()) };
    queue.tiles(Op::Sum, out.element()).fold(&above, &Source::stored(totals), out)
}
