//! Checks the elements of indices, offsets and counts, on the device.

use std::sync::Arc;

use tilefold::backend::{Action, Function, Recipe, Rehearsal};
use tilefold::{ElementType, Result, View};

use crate::grid::{Grid, Shape};
use crate::memory::Memory;
use crate::operand::{Operand, Source, row_major, shape_of};
use crate::program::{Kernels, TILE};
use crate::queue::Arg::{Buffer, Ulong};
use crate::queue::Queue;

/// A private copy of offsets that never decrease, and stay within the rows.
pub(crate) struct Bounds {
    /// Holds one `I64` more than there are segments.
    pub memory: Arc<Memory>,
    pub segments: u64,
    /// The rows of the longest segment, rounded up to whole tiles.
    pub longest: u64,
}

impl Bounds {
    pub fn new(queue: &mut Queue, offsets: &View<'_>, rows: u64) -> Result<Self> {
        check_gathers(queue, offsets)?;
        let segments = Rehearsal::check_offsets(offsets)? as u64;
        let memory = queue.scratch((segments + 1) * 8)?;
        let copy = Operand::dense(&memory, ElementType::I64, &[segments + 1]);
        match check_view(queue, "offsets", offsets, rows + 1, &copy)? {
            Finding::Fine { longest } => Ok(Self { memory, segments, longest }),
            Finding::Bad { position, value, previous } => {
                Err(Rehearsal::bad_offset(position, value, previous as usize, rows as usize))
            }
        }
    }

    /// The bounds from the one at `first`, along the first axis.
    pub fn from(&self, first: i64) -> Operand {
        let all = Operand::dense(&self.memory, ElementType::I64, &[self.segments + 1]);
        Operand { origin: first * 8, ..all }
    }
}

/// Checks every present index of every gather in a view.
pub(crate) fn check_gathers(queue: &mut Queue, view: &View<'_>) -> Result<()> {
    for gather in Recipe::indices(view) {
        let (index, rows) = gather?;
        let finding =
            check_view(queue, "index", &index, rows as u64, &Operand::none(ElementType::I64))?;
        if let Finding::Bad { position, value, .. } = finding {
            return Err(Rehearsal::bad_index(position, value, rows));
        }
    }
    Ok(())
}

enum Finding {
    Fine { longest: u64 },
    Bad { position: usize, value: i64, previous: i64 },
}

/// Whether the first `len` floating values of `dense` are all finite.
pub(crate) fn are_finite(queue: &mut Queue, dense: &Operand, len: u64) -> Result<bool> {
    let element = dense.element();
    let values = Operand { strides: row_major(&[len], element.width() as i64), ..dense.clone() };
    // A value less itself is NaN unless it is finite, so this gives 0 or -1.
    let flags = Source::stored(&values)
        .then_apply(Function::Minus, element, [0; 3])
        .then_apply(Function::IsNumber, element, [1, 0, 0])
        .then(ElementType::I8, Action::Constant(1_i8.into()))
        .then_apply(Function::Minus, ElementType::I8, [2, 3, 0]);
    Ok(first_negative(queue, &flags, len)?.is_none())
}

/// The position and the value of the first of `len` integers that is negative.
pub(crate) fn first_negative(
    queue: &mut Queue,
    source: &Source,
    len: u64,
) -> Result<Option<(usize, i64)>> {
    Ok(match check(queue, source, &Shape::line(len), 1 << 63, &Operand::none(ElementType::I64))? {
        Finding::Fine { .. } => None,
        Finding::Bad { position, value, .. } => Some((position, value)),
    })
}

fn check_view(
    queue: &mut Queue,
    name: &str,
    view: &View<'_>,
    limit: u64,
    copy: &Operand,
) -> Result<Finding> {
    let shape = Shape { lens: shape_of(view), members: u64::MAX };
    check(queue, &Source::of(queue.heap(), name, view, shape.lens.len())?, &shape, limit, copy)
}

/// Looks for an element that is not below `limit`. With a `copy` to make, they must also rise.
fn check(
    queue: &mut Queue,
    source: &Source,
    shape: &Shape,
    limit: u64,
    copy: &Operand,
) -> Result<Finding> {
    let (kernels, len) = ((Kernels::Integers, ElementType::I64), shape.member_count());
    let mut grid = Grid::new(queue, kernels, shape, &[copy], &[("load", source)])?;
    let group = queue.fit(&mut grid.program)?;
    // A `Report` of `kernels/integers.cl`.
    let mut words = [0_i64; 4];
    let report = queue.scratch(size_of_val(&words) as u64)?;
    queue.clear(&report, 8)?;
    let mut run = |kernel, work_groups| {
        // SAFETY: the kernels read `len` elements, and `copy` has as many unless it is null.
        unsafe {
            grid.launch(queue, kernel, work_groups, &[Ulong(len), Ulong(limit), Buffer(&report)])?
        };
        queue.read(&report, 0, bytemuck::cast_slice_mut(&mut words)).map(|()| words)
    };
    let [fault, tiles]: [u32; 2] = bytemuck::cast(run("check", len.div_ceil(group))?[0]);
    if fault == 0 {
        return Ok(Finding::Fine { longest: u64::from(tiles) * TILE });
    }
    let [_, position, value, previous] = run("describe", 1)?;
    Ok(Finding::Bad { position: position as usize, value, previous })
}
