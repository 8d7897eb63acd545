//! Strided partial sums, as a GPU's work-items take them.

use crate::base::{Op, Result, Scratch, require, with_element};
use crate::exec::Engine;
use crate::groups::{Groups, Split};
use crate::loops::Kernel;
use crate::loops::tally::Tally;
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
        let shape = partials_shape(input.layout().size(), factor, pack)?;
        let walk = input.layout().walk();
        let Some(run) = walk.all().as_run() else {
            return self.partials_of_walk(input, shape, out);
        };
        self.reduce_checked(
            Op::Sum,
            input,
            Groups::of(&split(shape, run.stride), out.layout())?,
            out,
        )
    }

    /// For a layout that has no strides in the shape of `partials`: each output gathers its packs.
    fn partials_of_walk(
        &self,
        input: &View<'_>,
        [packs, outputs, pack]: [usize; 3],
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let element = out.layout().element_type();
        input.layout().element_type().check_widens_to(element)?;
        out.layout().check_writable()?;
        let to = split([packs, outputs, pack], 1).fit(out.layout())?[0];
        let walk = input.layout().walk();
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
    require!(
        factor > 0 && size.is_multiple_of(factor as usize),
        "factor = {factor} must be a positive divisor of the size, {size}"
    );
    require!(
        pack > 0 && factor % pack == 0,
        "pack = {pack} must be a positive divisor of factor = {factor}"
    );
    Ok([(factor / pack) as usize, size / factor as usize, pack as usize])
}

/// The first and last axes of `shape`, over elements that are `stride` apart.
fn split(shape: [usize; 3], stride: isize) -> Split {
    Split::of(&Axis::row_major(shape.into_iter(), stride), 0b101)
}
