//! The checks of axes and output shapes that the operations share.

use std::fmt::Display;

use super::{layout::*, walk::*};
use crate::base::*;

impl Layout {
    /// Resolves the argument `name`, an axis that may count from the end.
    pub(crate) fn resolve_axis(&self, name: impl Display, axis: isize) -> Result<usize> {
        let (rank, last) = (self.rank() as isize, self.rank() as isize - 1);
        require!(rank > 0, "{name} = {axis}, but in has no axes");
        require!((-rank..rank).contains(&axis), "{name} = {axis} is outside -{rank}..{last}");
        Ok((if axis < 0 { axis + rank } else { axis }) as usize)
    }

    /// Resolves the argument `axes`, and returns a bit for each axis that it names.
    pub(crate) fn resolve_axes(&self, axes: &[isize]) -> Result<u32> {
        let mut named = 0;
        for (position, &axis) in axes.iter().enumerate() {
            let index = self.resolve_axis(format_args!("axes[{position}]"), axis)?;
            require!(named >> index & 1 == 0, "axes names axis {index} twice");
            named |= 1 << index;
        }
        Ok(named)
    }

    /// Checks that the input `name` holds whole numbers.
    pub(crate) fn check_integers(&self, name: &str) -> Result<()> {
        let own = self.element_type();
        require!(own.is_integer(), "{name} holds {own}, but must hold byte, short, int or long");
        Ok(())
    }

    /// The first axis and the axes of a row, for the argument `name`.
    pub(crate) fn rows(&self, name: &str) -> Result<(Axis, &[Axis])> {
        require!(self.rank() > 0, "{name} has no axes, but needs one to have rows");
        Ok((self.axes[0], &self.axes[1..]))
    }

    /// The only axis of the argument `name`.
    pub(crate) fn only_axis(&self, name: &str) -> Result<Axis> {
        require!(self.rank() == 1, "{name} has shape {:?}, but must have one axis", self.shape());
        Ok(self.axes[0])
    }

    /// Checks that an output can hold the positions below `limit`, and returns whether it holds
    /// `int`s and not `long`s.
    pub(crate) fn check_positions(&self, name: &str, limit: usize) -> Result<bool> {
        let own = self.encoding;
        let [is_narrow, is_long] = [ElementType::I32, ElementType::I64].map(|to| own == to.into());
        require!(is_narrow || is_long, "{name} holds {own}, but must hold int or long");
        let fits = is_long || limit <= 1 << 31;
        require!(fits, "{name} holds int, but may have to hold {}: it needs long", limit - 1);
        self.check_writable()?;
        Ok(is_narrow)
    }

    /// Checks that no two indices of an output name one element: each stride, in order of size,
    /// must step past all that the smaller ones span.
    pub(crate) fn check_writable(&self) -> Result<()> {
        let own = self.encoding;
        let is_number = matches!(own, Encoding::Plain(element) if element != ElementType::Bool);
        let is_half = matches!(own, Encoding::Float16 | Encoding::Bfloat16);
        require!(is_number || is_half, "out holds {own}, which can only be an input");
        self.check_distinct()
    }

    /// Checks that it can be an output. It may be a mask only if its `input` is one.
    #[doc(hidden)]
    pub fn check_writable_from(&self, input: ElementType) -> Result<()> {
        if self.element_type() != ElementType::Bool {
            return self.check_writable();
        }
        let is_mask = input == ElementType::Bool;
        require!(is_mask, "out is a mask, but the input holds {input}: compare it with 0");
        self.check_distinct()
    }

    pub(super) fn check_distinct(&self) -> Result<()> {
        if self.is_contiguous() { Ok(()) } else { self.check_strides() }
    }

    fn check_strides(&self) -> Result<()> {
        let mut axes: Axes = self.axes.iter().copied().filter(|axis| axis.len > 1).collect();
        axes.sort_unstable_by_key(|axis| axis.stride.unsigned_abs());
        let mut spanned = 1;
        for Axis { len, stride } in axes {
            require!(
                stride.unsigned_abs() >= spanned,
                "out may overlap itself: stride {stride} must step past the {spanned} elements \
                 that the smaller strides span"
            );
            spanned += stride.unsigned_abs() * (len - 1);
        }
        Ok(())
    }

    /// This output's strides for a result with the lengths of `result`. The output must have that
    /// shape, or one axis of as many elements.
    pub(crate) fn fit(&self, result: &[Axis]) -> Result<Axes> {
        if same_shape(&self.axes, result) {
            return Ok(copy_axes(&self.axes));
        }
        let size = Axis::count(result);
        require!(
            self.rank() == 1 && self.size() == size,
            "out has shape {:?}, but needs shape {:?} or one axis of {size} elements",
            self.shape(),
            Axis::lengths(result)
        );
        Ok(Axis::row_major(result.iter().map(|axis| axis.len), self.axes[0].stride))
    }

    /// How many rows with the lengths of `row` this output has room for.
    pub(crate) fn row_capacity(&self, row: &[Axis]) -> Result<usize> {
        match &self.axes[..] {
            [first, rest @ ..] if same_shape(rest, row) => Ok(first.len),
            [flat] => Ok(flat.len.checked_div(Axis::count(row)).unwrap_or(isize::MAX as usize)),
            _ => Err(invalid!(
                "out has shape {:?}, but needs rows of shape {:?} or one axis",
                self.shape(),
                Axis::lengths(row)
            )),
        }
    }
}

pub(crate) fn same_shape(a: &[Axis], b: &[Axis]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.len == b.len)
}

/// The lengths of the axes that both shapes stretch to.
pub(crate) fn broadcast(a: &[Axis], b: &[Axis]) -> Result<Axes> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = Axes::from_slice(long);
    for (axis, &Axis { len, .. }) in shape.iter_mut().rev().zip(short.iter().rev()) {
        let fits = len == axis.len || len == 1 || axis.len == 1;
        require!(fits, "shapes {:?} and {:?} don't broadcast", Axis::lengths(a), Axis::lengths(b));
        axis.len = if len == 1 { axis.len } else { len };
    }
    Ok(shape)
}

/// The strides of `axes` with the lengths of a `shape` that they broadcast to.
pub(crate) fn stretched(axes: &[Axis], shape: &[Axis]) -> Axes {
    let mut stretched: Axes = shape.iter().map(|axis| Axis { stride: 0, ..*axis }).collect();
    for (to, from) in stretched.iter_mut().rev().zip(axes.iter().rev()) {
        to.stride = if from.len == 1 { 0 } else { from.stride };
    }
    stretched
}
