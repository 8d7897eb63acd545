//! Strided partial sums, as a GPU's work-items take them.

use crate::base::{Op, Result, Scratch, require, with_element};
use crate::exec::Engine;
use crate::groups::{Groups, Split};
use crate::loops::Kernel;
use crate::loops::tally::Tally;
use crate::ops::call::check_output;
use crate::view::{Axis, Sink, Source, Span, View, ViewMut};

impl Engine {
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
