//! Reductions and scans in tile order: one launch for each level.
//!
//! A scan reads its input twice. A single pass would have each work-group wait for those before it,
//! and OpenCL does not promise that they run meanwhile. `kernels/scan.cl` explains the carries.

use tilefold::{ElementType, Layout, Op, Result, Scalar, ScanMode, View};

use crate::queue::Arg::{self, Nullable, Uint, Ulong, Words};
use crate::{call::Call, grid::*, operand::*, program::*, queue::Queue};

/// The levels above the elements.
const LEVELS: usize = 4;

/// Up to this many elements, each tile adds up its last carry in less time than a launch for it takes.
/// They have two levels at most, as `kernels/scan.cl` expects.
const SHORT_SCAN: u64 = TILE.pow(3);

/// Reading this many bytes of totals takes hardly longer than reading one.
const MOST_HOST_BYTES: usize = 8 << 10;

/// Queues an operation in tile order, with the arithmetic in some type. A mean stays a sum.
pub(crate) struct Tiles<'a> {
    queue: &'a mut Queue,
    op: Op,
    element: ElementType,
}

impl Queue {
    pub fn tiles(&mut self, op: Op, element: ElementType) -> Tiles<'_> {
        Tiles { queue: self, op, element }
    }
}

impl Tiles<'_> {
    /// Working memory for totals, in the row-major `shape`.
    pub fn totals(&mut self, shape: &[u64]) -> Result<Operand> {
        let is_scaled = is_scaled(self.op, self.element);
        let width = if is_scaled { SCALED_BYTES } else { self.element.width() as u64 };
        let memory = Some(self.queue.scratch(size(shape) * width)?);
        let strides = row_major(shape, width as i64);
        Ok(Operand { memory, is_scaled, strides, ..Operand::none(self.element) })
    }

    /// Room for the totals of the tiles, unless each group is one tile.
    fn level_above(&mut self, shape: &Shape) -> Result<Option<(Shape, Operand)>> {
        let tiles = shape.member_count().div_ceil(TILE);
        let above = (tiles > 1).then(|| shape.with_members(tiles));
        above.map(|above| self.totals(&above.lens).map(|totals| (above, totals))).transpose()
    }

    /// Queues the result of each group.
    pub fn fold(&mut self, shape: &Shape, source: &Source, out: &Operand) -> Result<()> {
        let Some((above, totals)) = self.level_above(shape)? else {
            return self.fold_tiles(shape, source, out);
        };
        self.fold_tiles(shape, source, &totals)?;
        self.fold(&above, &Source::stored(&totals), out)
    }

    /// The total of the only group, unless it is a mean or a floating product. The host folds the last
    /// levels, which it does in less time than a launch takes.
    pub fn fold_whole(&mut self, shape: &Shape, source: &Source) -> Result<Scalar> {
        let (tiles, element) = (shape.member_count().div_ceil(TILE).max(1), self.element);
        let (above, bytes) = (shape.with_members(tiles), tiles as usize * element.width());
        let memory = self.queue.scratch(bytes as u64)?;
        let totals = Operand::dense(&memory, element, &above.lens);
        self.fold_tiles(shape, source, &totals)?;
        if bytes > MOST_HOST_BYTES {
            return self.fold_whole(&above, &Source::stored(&totals));
        }
        let (mut copy, layout) = (vec![0; bytes], Layout::flat(element, tiles as usize)?);
        self.queue.read(&memory, 0, &mut copy)?;
        self.queue.host.whole(self.op, &View::with_layout(&copy[..], layout)?, element)
    }

    fn fold_tiles(&mut self, shape: &Shape, source: &Source, totals: &Operand) -> Result<()> {
        let grid = Grid::new(self.queue, Kernels::Fold, shape, &[totals], &[("load", source)])?;
        // SAFETY: `totals` has an element for each tile of each group.
        unsafe { self.cover(grid, "fold_tiles", &[]) }
    }

    /// Queues a scan along the only axis of members. The output may have the places of an input.
    pub fn scan(&mut self, mode: ScanMode, shape: &Shape, of: &Source, to: &Operand) -> Result<()> {
        let (mut source, mut out) = (of.clone(), to.clone());
        if mode.is_reverse() {
            let axis = shape.members.trailing_zeros() as usize;
            let all = source.leaves.iter_mut().chain([&mut out]);
            all.for_each(|operand| operand.flip(axis, shape.lens[axis]));
        }
        let none = Operand::none(self.element);
        let scan_tiles = |tiles: &mut Self, shape: &_, source: &_, to: &[&_], args: [u32; 2]| {
            let mut targets = Few::from_slice(to);
            targets.resize(2 + LEVELS, &none);
            let grid = Grid::new(tiles.queue, Kernels::Scan, shape, &targets, &[("load", source)])?;
            // SAFETY: the totals and the first carries have an element for each tile, and each further
            // level one for each tile of the level before.
            unsafe { tiles.cover(grid, "scan_tiles", &args.map(Uint)) }
        };

        let (mut carries, mut unscanned) = (Vec::new(), LEVELS as u32);
        let mut next = self.level_above(shape)?;
        next.iter().try_for_each(|(_, totals)| self.fold_tiles(shape, &source, totals))?;
        while let Some((level, totals)) = next {
            next = self.level_above(&level)?;
            if next.is_none() && size(&shape.lens) <= SHORT_SCAN {
                unscanned = carries.len() as u32;
            } else {
                let targets = [&totals, next.as_ref().map_or(&none, |(_, above)| above)];
                let exclusive = [true.into(), LEVELS as u32];
                scan_tiles(self, &level, &Source::stored(&totals), &targets, exclusive)?;
            }
            carries.push(totals);
        }
        let targets: Few<_> = [&out, &none].into_iter().chain(&carries).collect();
        scan_tiles(self, shape, &source, &targets, [mode.is_exclusive().into(), unscanned])
    }

    /// Covers the grid with the `Patches` of `kernels/patch.cl`. `args` follow those and the operation.
    ///
    /// # Safety
    ///
    /// As for [`Grid::launch`].
    unsafe fn cover(&mut self, mut grid: Grid, name: &str, args: &[Arg]) -> Result<()> {
        let (members, is_across) = (grid.shape.member_count(), grid.is_across);
        let program = &mut grid.program;
        program.is_scaled = is_scaled(self.op, self.element);
        // One stretch of memory is quickest to read. Otherwise a patch has as many groups as it can.
        let rows_of = |block: u64| {
            let is_stretch = !is_across && members.next_multiple_of(block) - members < members / 8;
            let most = if is_stretch { 1 } else { block / members.next_power_of_two().min(TILE) };
            grid.rows.next_power_of_two().min(most)
        };
        program.is_stretch =
            grid.is_packed && !program.is_scaled && !is_across && rows_of(program.block()) == 1;
        let (op, group, block) = (op_code(self.op)?, self.queue.fit(program)?, program.block());
        let rows = if program.is_stretch { 1 } else { rows_of(block) };
        let span = block / rows;
        let (down, along) = (grid.rows.div_ceil(rows), members.div_ceil(span).max(1));
        let (side, near, far) = if is_across { (rows, down, along) } else { (span, along, down) };
        // The work-items fill whole lines in the direction of memory if they can, and else share one.
        let fills_lines = side <= group;
        let lanes = if fills_lines { side } else { (side * group / block).max(1) };
        let step = if fills_lines { group / side } else { lanes };
        let bits = [span, lanes, step].map(|len| len.ilog2().into());
        let flags = [is_across, fills_lines != is_across].map(u64::from);
        let patches = [&divisor(near)[..], &divisor(far), &[members], &bits, &flags].concat();
        let work_groups = grid.shape.group_count() / grid.rows.max(1) * down * along;
        let args = [&[Words(&patches), Uint(op)], args].concat();
        // SAFETY: the patches stay inside the shape, and the caller vouches for the rest.
        unsafe { grid.launch(self.queue, name, work_groups, &args) }
    }
}

impl Call<'_> {
    /// Queues `op` over each group of `source`. Any segments are the rows of `out`.
    pub fn fold(&mut self, op: Op, source: &Source, out: &Operand) -> Result<()> {
        let (queue, shape, element) = (&mut *self.queue, &self.shape, out.element());
        let Some(bounds) = &self.bounds else {
            return queue.tiles(op, element).fold(shape, source, out);
        };
        // All memory is taken first, since the first level already writes the short segments.
        let (mut levels, mut slots, mut longest) = (Vec::new(), shape.lens.clone(), bounds.longest);
        while longest > TILE {
            (slots[0], longest) = (slots[0] / (TILE / 2) + 1, longest.div_ceil(TILE));
            levels.push((slots[0], queue.tiles(op, element).totals(&slots)?));
        }
        levels.push((0, Operand::none(element)));

        let (columns, mut source) = (shape.group_count(), source.clone());
        let (offsets, by_columns) = (Nullable(bounds.offsets.memory.as_deref()), divisor(columns));
        let common = [offsets, Ulong(bounds.segments), Words(&by_columns), Uint(op_code(op)?)];
        for (level, (slots, totals)) in (0..).zip(&levels) {
            let below = std::mem::replace(&mut source, Source::stored(totals));
            let (targets, sources) = ([out, totals], [("load", &below)]);
            let mut grid = Grid::new(queue, Kernels::Segments, shape, &targets, &sources)?;
            grid.program.is_scaled = is_scaled(op, element);
            let units = bounds.segments + slots;
            let args = [&common[..], &[Ulong(units), Uint(level)]].concat();
            let work_groups = (units * columns).div_ceil(queue.fit(&mut grid.program)?);
            // SAFETY: the bounds rise within the rows, so their slots lie within those of this level.
            unsafe { grid.launch(queue, "fold_segments", work_groups, &args)? };
        }
        Ok(())
    }
}
