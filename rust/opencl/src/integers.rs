//! Checks the elements of indices, offsets and counts, on the device.

use tilefold::ElementType::{I8, I64};
use tilefold::backend::{Function, Recipe, check_offset, check_offsets};
use tilefold::{Result, View};

use crate::{grid::*, operand::*, program::*, queue::Arg::Buffer, queue::Arg::Ulong, queue::Queue};

/// A private copy of offsets that never decrease, and stay within the rows.
pub(crate) struct Bounds {
    /// One long more than there are segments, along the first axis.
    pub offsets: Operand,
    pub segments: u64,
    /// The rows of the longest segment, rounded up to whole tiles.
    pub longest: u64,
}

/// The `longest` of [`Bounds`], or the position and value of a bad element, and the one before it.
type Finding = std::result::Result<u64, (usize, i64, i64)>;

impl Queue {
    /// The argument `name`, with its gathers checked.
    pub fn source(&mut self, name: &str, view: &View) -> Result<Source> {
        let source = Source::of(&self.heap, name, view, view.layout().rank())?;
        self.check_gathers(view).map(|()| source)
    }

    /// Checks `offsets` into that many `rows`.
    pub fn bounds(&mut self, offsets: &View, rows: u64) -> Result<Bounds> {
        self.check_gathers(offsets)?;
        let segments = check_offsets(offsets)? as u64;
        let copy = Operand::dense(&self.scratch((segments + 1) * 8)?, I64, &[segments + 1]);
        let source = Source::of(&self.heap, "offsets", offsets, offsets.layout().rank())?;
        let finding = self.check(&source, &shape_of(offsets), rows + 1, &copy)?;
        let longest = finding.map_err(|(position, value, previous)| {
            check_offset(position, value, previous as usize, rows as usize).expect_err("it is bad")
        })?;
        Ok(Bounds { offsets: copy, segments, longest })
    }

    /// Checks every present index of every gather in a view.
    pub fn check_gathers(&mut self, view: &View) -> Result<()> {
        for gather in Recipe::indices(view) {
            let (index, rows) = gather?;
            let source = Source::of(&self.heap, "index", &index, index.layout().rank())?;
            let finding =
                self.check(&source, &shape_of(&index), rows as u64, &Operand::none(I64))?;
            finding.map_err(|(at, value, _)| tilefold::Error::outside("index", at, value, rows))?;
        }
        Ok(())
    }

    /// Whether the first `len` floating values of `dense` are all finite.
    pub fn are_finite(&mut self, dense: &Operand, len: u64) -> Result<bool> {
        let (element, mut flags) = (dense.element(), Source::default());
        let strides = row_major(&[len], element.width() as i64);
        // A value less itself is NaN unless it is finite, so this gives 0 or -1.
        let value = flags.load(&Operand { strides, ..dense.clone() });
        let zero = flags.apply(Function::Minus, element, &[value, value]);
        let is_finite = flags.apply(Function::IsNumber, element, &[zero]);
        let one = flags.constant(1_i8.into());
        flags.apply(Function::Minus, I8, &[is_finite, one]);
        Ok(self.first_negative(&flags, len)?.is_none())
    }

    /// The position and the value of the first of `len` integers that is negative.
    pub fn first_negative(&mut self, source: &Source, len: u64) -> Result<Option<(usize, i64)>> {
        let finding = self.check(source, &[len], 1 << 63, &Operand::none(I64))?;
        Ok(finding.err().map(|(position, value, _)| (position, value)))
    }

    /// Looks for an element that is not below `limit`. With a `copy` to make, they must also rise.
    fn check(&mut self, of: &Source, lens: &[u64], limit: u64, copy: &Operand) -> Result<Finding> {
        let shape = Shape { lens: Few::from_slice(lens), members: u64::MAX };
        let mut grid = Grid::new(self, Kernels::Integers, &shape, &[copy], &[("load", of)])?;
        let (group, len) = (self.fit(&mut grid.program)?, shape.member_count());
        // A `Report` of `kernels/integers.cl`.
        let mut words = [0_i64; 4];
        let report = self.scratch(size_of_val(&words) as u64)?;
        self.clear(&report, 8)?;
        let args = [Ulong(len), Ulong(limit), Buffer(&report)];
        let mut run = |kernel, work_groups| {
            // SAFETY: the kernels read `len` elements, and `copy` has as many unless it is null.
            unsafe { grid.launch(self, kernel, work_groups, &args)? };
            self.read(&report, 0, bytemuck::cast_slice_mut(&mut words)).map(|()| words)
        };
        let [fault, tiles]: [u32; 2] = bytemuck::cast(run("check", len.div_ceil(group))?[0]);
        if fault == 0 {
            return Ok(Ok(u64::from(tiles) * TILE));
        }
        let [_, position, value, previous] = run("describe", 1)?;
        Ok(Err((position as usize, value, previous)))
    }
}
