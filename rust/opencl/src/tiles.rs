//! Reductions and scans in tile order: one launch for each level.
//!
//! A scan reads its input twice. A single pass would have each work-group wait for those before it,
//! and OpenCL does not promise that they run meanwhile. `kernels/scan.cl` explains the carries.

use tilefold::{ElementType, Engine, Layout, Op, Result, Scalar, ScanMode, View};

use crate::grid::{Grid, Shape, divisor};
use crate::integers::Bounds;
use crate::operand::{Few, Operand, Source, is_scaled, size};
use crate::program::{Kernels, TILE, op_code};
use crate::queue::Arg::{self, Buffer, Uint, Ulong, Words};
use crate::queue::Queue;

/// The levels above the elements.
const LEVELS: usize = 4;

/// Up to this many elements, each tile adds up its last carry in less time than a launch for it takes.
/// They have two levels at most, as `kernels/scan.cl` expects.
const SHORT_SCAN: u64 = TILE.pow(3);

/// Reading this many bytes of totals takes hardly longer than reading one.
const MOST_HOST_BYTES: usize = 8 << 10;

/// Queues the result of each group, with the arithmetic in the type of `out`. A mean stays a sum.
pub(crate) fn fold(
    queue: &mut Queue,
    op: Op,
    shape: &Shape,
    source: &Source,
    out: &Operand,
) -> Result<()> {
    let above = level_above(queue, op, shape, out.element())?;
    fold_tiles(queue, op, shape, source, above.as_ref().map_or(out, |(_, totals)| totals))?;
    above.map_or(Ok(()), |(shape, totals)| fold(queue, op, &shape, &Source::stored(&totals), out))
}

/// The total of the only group, unless it is a mean or a floating product. The `host` folds the last
/// levels, which it does in less time than a launch takes.
pub(crate) fn fold_whole(
    (queue, host): (&mut Queue, &Engine),
    op: Op,
    shape: &Shape,
    source: &Source,
    element: ElementType,
) -> Result<Scalar> {
    let tiles = shape.member_count().div_ceil(TILE).max(1);
    let (above, bytes) = (shape.with_members(tiles), tiles as usize * element.width());
    let memory = queue.scratch(bytes as u64)?;
    let totals = Operand::dense(&memory, element, &above.lens);
    fold_tiles(queue, op, shape, source, &totals)?;
    if bytes > MOST_HOST_BYTES {
        return fold_whole((queue, host), op, &above, &Source::stored(&totals), element);
    }
    let mut copy = vec![0; bytes];
    queue.read(&memory, 0, &mut copy)?;
    host.whole(op, &View::with_layout(&copy[..], Layout::flat(element, tiles as usize)?)?, element)
}

/// Room for the totals of the tiles, unless each group is one tile.
fn level_above(
    queue: &mut Queue,
    op: Op,
    shape: &Shape,
    element: ElementType,
) -> Result<Option<(Shape, Operand)>> {
    let tiles = shape.member_count().div_ceil(TILE);
    if tiles <= 1 {
        return Ok(None);
    }
    let above = shape.with_members(tiles);
    let totals = Operand::totals(queue, op, element, &above.lens)?;
    Ok(Some((above, totals)))
}

fn fold_tiles(
    queue: &mut Queue,
    op: Op,
    shape: &Shape,
    source: &Source,
    totals: &Operand,
) -> Result<()> {
    let kernels = (Kernels::Fold, totals.element());
    let grid = Grid::new(queue, kernels, shape, &[totals], &[("load", source)])?;
    // SAFETY: `totals` has an element for each tile of each group.
    unsafe { launch_patches(queue, op, grid, shape, "fold_tiles", &[Uint(op_code(op)?)]) }
}

/// Queues a scan along the only axis of members. `out` may have the places of a leaf of `source`.
pub(crate) fn scan(
    queue: &mut Queue,
    (op, mode): (Op, ScanMode),
    shape: &Shape,
    mut source: Source,
    mut out: Operand,
) -> Result<()> {
    if mode.is_reverse() {
        let axis = shape.members.trailing_zeros() as usize;
        let all = source.leaves.iter_mut().chain([&mut out]);
        all.for_each(|operand| operand.flip(axis, shape.lens[axis]));
    }
    let none = Operand::none(out.element());
    let scan_tiles = |queue: &mut Queue,
                      (is_exclusive, unscanned),
                      shape: &Shape,
                      source: &Source,
                      targets: &[&Operand]| {
        let mut targets = Few::from_slice(targets);
        targets.resize(2 + LEVELS, &none);
        let kernels = (Kernels::Scan, out.element());
        let grid = Grid::new(queue, kernels, shape, &targets, &[("load", source)])?;
        let args = [Uint(op_code(op)?), Uint(u32::from(is_exclusive)), Uint(unscanned as u32)];
        // SAFETY: the totals and the first carries have an element for each tile, and each further
        // level one for each tile of the level before.
        unsafe { launch_patches(queue, op, grid, shape, "scan_tiles", &args) }
    };

    let (mut carries, mut unscanned) = (Vec::new(), LEVELS);
    let mut next = level_above(queue, op, shape, out.element())?;
    next.iter().try_for_each(|(_, totals)| fold_tiles(queue, op, shape, &source, totals))?;
    while let Some((level, totals)) = next {
        next = level_above(queue, op, &level, out.element())?;
        if next.is_none() && size(&shape.lens) <= SHORT_SCAN {
            unscanned = carries.len();
        } else {
            let above = next.as_ref().map_or(&none, |(_, above)| above);
            scan_tiles(queue, (true, LEVELS), &level, &Source::stored(&totals), &[&totals, above])?;
        }
        carries.push(totals);
    }
    let targets: Few<_> = [&out, &none].into_iter().chain(&carries).collect();
    scan_tiles(queue, (mode.is_exclusive(), unscanned), shape, &source, &targets)
}

/// Covers the grid with the `Patches` of `kernels/patch.cl`.
///
/// # Safety
///
/// As for [`Grid::launch`].
unsafe fn launch_patches(
    queue: &mut Queue,
    op: Op,
    mut grid: Grid<'_>,
    shape: &Shape,
    name: &str,
    args: &[Arg<'_>],
) -> Result<()> {
    let (program, members) = (&mut grid.program, shape.member_count());
    program.is_scaled = is_scaled(op, program.element);
    // One stretch of memory is quickest to read. Otherwise a patch has as many groups as it can.
    let rows_of = |block: u64| {
        let is_stretch = !grid.is_across && members.next_multiple_of(block) - members < members / 8;
        let most = if is_stretch { 1 } else { block / members.next_power_of_two().min(TILE) };
        grid.rows.next_power_of_two().min(most)
    };
    program.is_stretch =
        grid.is_packed && !program.is_scaled && !grid.is_across && rows_of(program.block()) == 1;
    let (group, block) = (queue.fit(program)?, program.block());
    let rows = if program.is_stretch { 1 } else { rows_of(block) };
    let span = block / rows;
    let (down, along) = (grid.rows.div_ceil(rows), members.div_ceil(span).max(1));
    let (side, [near, far]) =
        if grid.is_across { (rows, [down, along]) } else { (span, [along, down]) };
    // The work-items fill whole lines in the direction of memory if they can, and else share one.
    let fills_lines = side <= group;
    let lanes = if fills_lines { side } else { (side * group / block).max(1) };
    let step = if fills_lines { group / side } else { lanes };
    let ([near, near_reciprocal], [far, far_reciprocal]) = (divisor(near), divisor(far));
    let patches = [
        near,
        near_reciprocal,
        far,
        far_reciprocal,
        members,
        span.ilog2().into(),
        grid.is_across.into(),
        lanes.ilog2().into(),
        step.ilog2().into(),
        (fills_lines != grid.is_across).into(),
    ];
    let work_groups = shape.group_count() / grid.rows.max(1) * down * along;
    // SAFETY: the patches stay inside the shape, and the caller vouches for the rest.
    unsafe { grid.launch(queue, name, work_groups, &[&[Words(&patches)], args].concat()) }
}

/// As [`fold`], for the segments of the first axis, which are the rows of `out`.
pub(crate) fn fold_segments(
    queue: &mut Queue,
    op: Op,
    shape: &Shape,
    bounds: &Bounds,
    source: &Source,
    out: &Operand,
) -> Result<()> {
    // All memory is taken first, since the first level already writes the short segments.
    let (mut levels, mut slots, mut longest) = (Vec::new(), shape.clone(), bounds.longest);
    while longest > TILE {
        (slots.lens[0], longest) = (slots.lens[0] / (TILE / 2) + 1, longest.div_ceil(TILE));
        levels.push((slots.lens[0], Operand::totals(queue, op, out.element(), &slots.lens)?));
    }
    levels.push((0, Operand::none(out.element())));

    let (columns, mut source) = (shape.group_count(), source.clone());
    for (level, (slots, totals)) in (0..).zip(&levels) {
        let kernels = (Kernels::Segments, out.element());
        let mut grid = Grid::new(queue, kernels, shape, &[out, totals], &[("load", &source)])?;
        grid.program.is_scaled = is_scaled(op, out.element());
        let units = bounds.segments + slots;
        let args = [
            Buffer(&bounds.memory),
            Ulong(bounds.segments),
            Words(&divisor(columns)),
            Ulong(units),
            Uint(level),
            Uint(op_code(op)?),
        ];
        let work_groups = (units * columns).div_ceil(queue.fit(&mut grid.program)?);
        // SAFETY: the bounds rise within the rows, so their slots lie within those of this level.
        unsafe { grid.launch(queue, "fold_segments", work_groups, &args)? };
        drop(grid);
        source = Source::stored(totals);
    }
    Ok(())
}
