//! Reducing along some axes, by segment, or into the strided partial sums of a GPU's work-items.

use super::{fold::*, product::*};
use crate::{base::*, exec::Engine, groups::*, loops::*, ops::call::check_output, view::*};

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
    pub fn along(&self, op: Op, input: &View, axes: &[isize], out: &mut ViewMut) -> Result<()> {
        if self.along_small(op, input, axes, out).is_some() {
            return Ok(());
        }
        let product = if op == Op::Sum { self.along_as_product(input, axes, out) } else { None };
        if let Some(outcome) = product {
            return outcome;
        }
        let groups = Groups::along(input.layout(), axes, out.layout())?;
        check_output(op, input.layout(), out.layout())?;
        self.reduce(op, input, groups, out)
    }

    /// Reduces the rows `offsets[s]..offsets[s + 1]` of `input` to row `s` of `out`, for each `s`.
    ///
    /// # Errors
    ///
    /// If the offsets decrease or leave the input, or the type or shape of `out` doesn't fit.
    pub fn reduce_segments(
        &self,
        op: Op,
        input: &View<'_>,
        offsets: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        op.check_types(input.layout().element_type(), out.layout().element_type())?;
        let groups = Groups::segments(input.layout(), offsets, out.layout())?;
        out.layout().check_writable()?;
        self.reduce(op, input, groups, out)
    }

    /// Strided partial sums: [`along`](Self::along) the axes 0 and 2 of the row-major input in the
    /// shape `(factor / pack, size / factor, pack)`.
    ///
    /// # Errors
    ///
    /// Unless `factor` divides the size and `pack` divides `factor`, or if `out` doesn't fit.
    pub fn partials(
        &self,
        input: &View<'_>,
        factor: isize,
        pack: isize,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let shape @ [packs, outputs, pack] = partials_shape(input.layout().size(), factor, pack)?;
        let split = |stride| Split::of(&Axis::row_major(shape.into_iter(), stride), 0b101);
        let (walk, element) = (input.layout().walk(), out.layout().element_type());
        if let Some(run) = walk.all().as_run() {
            let groups = Groups::of(&split(run.stride), out.layout())?;
            check_output(Op::Sum, input.layout(), out.layout())?;
            return self.reduce(Op::Sum, input, groups, out);
        }
        // The layout has no strides in that shape, so each output gathers its packs.
        check_output(Op::Sum, input.layout(), out.layout())?;
        let to = split(1).fit(out.layout())?[0];
        self.call(&[input], || {
            with_element!(element, T => {
                let (source, sink) = (Source::<T>::new(self, input), Sink::new(self, out));
                self.crew(walk.len() * source.cost(false)).split(outputs, |task| {
                    let mut stage = Scratch::default();
                    for output in task {
                        let mut tally = Tally::new(Kernel::new(self, Op::Sum));
                        for start in (0..packs).map(|round| (round * outputs + output) * pack) {
                            tally.extend_from(&source, walk.span(start..start + pack), &mut stage);
                        }
                        // SAFETY: each output is written by one task, and `out` does not overlap itself.
                        unsafe { sink.claim(Span::point(to.at(output))) }.copy(&[tally.result()]);
                    }
                });
                Ok(())
            })
        })
    }

    /// The commonest small call goes straight to its inner loop. Any other, right or wrong, is left.
    fn along_small(&self, op: Op, input: &View, axes: &[isize], out: &mut ViewMut) -> Option<()> {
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
        let is_plain = op != Op::Product && (op != Op::Mean || element.is_float());
        (fits && kept > 0 && is_plain).then_some(())?;
        with_element!(element, T => {
            let kernel = Kernel::<T>::new(self, op);
            (2..=kernel.tile()).contains(&len).then_some(())?;
            let (values, results) = (self.short_slice(input)?, out.prefix_mut(kept)?);
            in_default_mode(|| {
                if is_down {
                    results.fill(kernel.identity());
                    kernel.fold_columns(Rows::dense(values, kept), len, results);
                } else {
                    kernel.fold_rows(Rows::dense(values, len), 0, results);
                }
                if T::TYPE.is_float() && op == Op::Mean {
                    // A sum that overflowed needs another pass.
                    results.iter().all(|sum| sum.is_finite()).then_some(())?;
                    results.iter_mut().for_each(|sum| *sum = mean_of(*sum, len as i64));
                }
                Some(())
            })
        })
    }

    /// Reduces `input` `by` its groups, in the type of `out`, which has been checked.
    pub(super) fn reduce(&self, op: Op, input: &View, by: Groups, out: &mut ViewMut) -> Result<()> {
        let (element, sink) = (out.layout().element_type(), Sink::new(self, out));
        let is_ordered = element.is_float() && !matches!(op, Op::Min | Op::Max);
        let groups = if is_ordered { by } else { by.in_any_order() };
        let reduce = || match op {
            Op::Product if is_ordered => with_float!(element, T => {
                let kernel = Kernel::<T>::new(self, op);
                let source = Source::new(self, input).absent_as(1.0);
                let needs = product_needs(kernel, &source, &groups.grid());
                groups.run(self, &needs, sink, &|batch, out| {
                    batch.write(out, |batch, results| products(kernel, &source, batch, results));
                })
            }),
            _ => with_element!(element, T => {
                let kernel = Kernel::<T>::new(self, op).for_len(self, input.layout().size());
                let folder = Folder::new(kernel, Source::new(self, input));
                let empty = empty_value(op, input);
                groups.run(self, &folder.needs(self, &groups.grid()), sink, &|batch, out| {
                    batch.write(out, |batch, results| folder.results(batch, empty, results));
                })
            }),
        };
        self.call(&[input, groups.offsets().unwrap_or(input)], reduce).map(drop)
    }
}

/// The shape that [`Engine::partials`] gives an input of `size` elements.
///
/// # Errors
///
/// Unless `factor` divides `size` and `pack` divides `factor`.
pub fn partials_shape(size: usize, factor: isize, pack: isize) -> Result<[usize; 3]> {
    let divides = factor > 0 && size.is_multiple_of(factor as usize);
    require!(divides, "factor = {factor} must be a positive divisor of the size, {size}");
    let divides = pack > 0 && factor % pack == 0;
    require!(divides, "pack = {pack} must be a positive divisor of factor = {factor}");
    Ok([(factor / pack) as usize, size / factor as usize, pack as usize])
}
