//! Reducing along some axes.

use super::groups::{Groups, member_walk};
use crate::call::in_default_mode;
use crate::element::with_element;
use crate::kernel::{Kernel, Rows};
use crate::view::{Axes, Axis, Sink, Source, Walk, same_shape};
use crate::{Engine, Layout, Op, Result, View, ViewMut};

impl Engine {
    /// Reduces `input` along `axes`, with the arithmetic in the type of `out`. A negative axis counts
    /// from the end. `out` has the shape that is left, or keeps the axes with length 1, or is flat.
    ///
    /// ```
    /// use tilefold::{Engine, Op, View, ViewMut};
    ///
    /// let matrix = View::new(&[1, 2, 3, 4, 5, 6]).reshape(&[2, 3])?;
    /// let mut means = [0.0_f64; 3];
    /// Engine::new().along(Op::Mean, &matrix, &[0], &mut ViewMut::new(&mut means))?;
    /// assert_eq!(means, [2.5, 3.5, 4.5]);
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If an axis is missing or named twice, or the type or shape of `out` doesn't fit.
    pub fn along(
        &self,
        op: Op,
        input: &View<'_>,
        axes: &[isize],
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        if self.along_small_matrix(op, input, axes, out).is_some() {
            return Ok(());
        }
        let split = Split::new(input.layout(), axes)?;
        let out_axes = split.fit(out.layout())?;
        self.reduce_split(op, input, &split, &out_axes, out)
    }

    /// The commonest small call goes straight to its inner loop. Any other, right or wrong, is left.
    #[inline]
    fn along_small_matrix(
        &self,
        op: Op,
        input: &View<'_>,
        axes: &[isize],
        out: &mut ViewMut<'_>,
    ) -> Option<()> {
        let (is_down, kept, len) = match (input.layout().axes(), axes) {
            ([rows, columns], [0 | -2]) => (true, columns.len, rows.len),
            ([rows, columns], [1 | -1]) => (false, rows.len, columns.len),
            ([row], [0 | -1]) => (false, 1, row.len),
            _ => return None,
        };
        let (element, result) = (out.layout().element_type(), out.layout().axes());
        let is_kept = |axis: usize| result[axis].len == kept && result[1 - axis].len == 1;
        let fits = match result {
            [flat] => flat.len == kept,
            [_, _] => input.layout().rank() == 2 && is_kept(usize::from(is_down)),
            _ => false,
        };
        (fits && kept > 0 && (op != Op::Mean || element.is_float())).then_some(())?;
        with_element!(element, T => {
            let kernel = Some(Kernel::<T>::new(self, op)).filter(|kernel| (2..=kernel.tile()).contains(&len))?;
            let (values, results) = (self.short_slice(input)?, out.as_slice_mut()?);
            in_default_mode(|| {
                if is_down {
                    results.fill(kernel.identity());
                    kernel.fold_columns(Rows::dense(values, kept), len, results);
                } else {
                    kernel.fold_rows(Rows::dense(values, len), 0, results);
                }
                kernel.finish(results, len);
            });
        });
        Some(())
    }

    pub(super) fn reduce_split(
        &self,
        op: Op,
        input: &View<'_>,
        split: &Split,
        out_axes: &[Axis],
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        op.check_types(input.layout().element_type(), out.layout().element_type())?;
        out.layout().check_writable()?;
        let (outputs, to) = Walk::pair_in_memory_order(&split.kept, out_axes);
        self.call(&[input], || with_element!(out.layout().element_type(), T => {
            let kernel = Kernel::<T>::new(self, op).for_len(self, input.layout().size());
            let members = member_walk(kernel, &split.reduced);
            let source = Source::new(self, input).absent_as(kernel.identity());
            let groups = Groups { kernel, source, outputs: outputs.all(), members: members.all() };
            // SAFETY: `out` is borrowed uniquely, and does not overlap itself.
            groups.reduce(self, unsafe { Sink::new(self, out).claim(to.all()) });
            Ok(())
        }))
    }
}

/// An input's axes, sorted into those that stay and those that are reduced.
pub(crate) struct Split {
    pub kept: Axes,
    pub reduced: Axes,
    /// Bit `i` is set if axis `i` is reduced.
    mask: u32,
}

impl Split {
    pub fn new(input: &Layout, axes: &[isize]) -> Result<Self> {
        Ok(Self::of(input.axes(), input.resolve_axes(axes)?))
    }

    pub fn of(axes: &[Axis], mask: u32) -> Self {
        Self { kept: select(axes, !mask), reduced: select(axes, mask), mask }
    }

    /// The strides of `out` along the kept axes.
    pub fn fit(&self, out: &Layout) -> Result<Axes> {
        if out.rank() == self.kept.len() + self.reduced.len() {
            let Self { kept, reduced, .. } = Self::of(out.axes(), self.mask);
            if same_shape(&kept, &self.kept) && Axis::count(&reduced) == 1 {
                return Ok(kept);
            }
        }
        out.fit(&self.kept)
    }
}

fn select(axes: &[Axis], mask: u32) -> Axes {
    let chosen = axes.iter().enumerate().filter(|(index, _)| mask >> index & 1 == 1);
    chosen.map(|(_, &axis)| axis).collect()
}
