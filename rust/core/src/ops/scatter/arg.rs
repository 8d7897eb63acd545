//! Which edge gives each slot its minimum or maximum: a scatter finds the extremes, and a second pass
//! the first edge that attains each.

use super::{Shape, Values, edges::Edges, output::write_all, runs::rounds};
use crate::loops::scatter::{EdgeBatch, load_once};
use crate::{base::*, exec::Engine, loops::*, view::*};

/// What a slot with no edge gets.
const NO_EDGE: i64 = -1;

impl Engine {
    /// Sets each element of `out`, which holds `i32` or `i64`, to the first edge whose value is what
    /// [`scatter_reduce`](Self::scatter_reduce) would give there, or to -1 if it has none.
    ///
    /// ```
    /// use tilefold::{Engine, Op, View, ViewMut};
    ///
    /// let (values, index) = (View::new(&[4, 9, 9]), View::new(&[0, 0, 0]));
    /// let mut out = [0; 2];
    /// Engine::new().scatter_arg(Op::Max, &values, &index, &mut ViewMut::new(&mut out))?;
    /// assert_eq!(out, [1, -1]);
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `op` is not `Min` or `Max`, an index is out of range, the types or shapes don't fit, or
    /// memory runs out.
    pub fn scatter_arg(
        &self,
        op: Op,
        values: &View<'_>,
        index: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        op.check_has_index()?;
        let shape = Shape::of(values.layout(), out.layout())?;
        out.layout().check_positions("out", shape.rows)?;
        let edges = Edges::new(self, Values::Of(values), shape.targets(index)?, shape.width);
        self.call(&[values, index], || {
            edges.targets.check(self)?;
            if out.layout().size() == 0 {
                return Ok(());
            }
            let mut firsts = try_zeroed(out.layout().size())?;
            with_element!(values.value_type(), T => edges.find_firsts::<T>(op, &mut firsts))?;
            write_all(self, &firsts, out);
            Ok(())
        })
    }
}

impl Edges<'_> {
    fn find_firsts<T: Element>(&self, op: Op, firsts: &mut [i64]) -> Result<()> {
        let (kernel, mut extremes) = (Kernel::<T>::new(self.engine, op), try_zeroed(firsts.len())?);
        for round in rounds(self.engine, firsts.len()) {
            extremes[round.clone()].fill(kernel.identity());
            firsts[round].fill(NO_EDGE);
        }
        self.combine_all(kernel, &mut extremes);
        self.all_batches(kernel, &mut |batch| self.mark_firsts(batch, &extremes, firsts));
        Ok(())
    }

    fn mark_firsts<T: Element>(&self, batch: EdgeBatch<'_, T>, extremes: &[T], firsts: &mut [i64]) {
        let ((values, _), slots) = (batch.carried.rows(), extremes.len() / self.width);
        let edges = batch.targets.iter().map(load_once).enumerate();
        for (edge, slot) in edges.filter(|&(_, slot)| slot < slots) {
            let (row, place) = (edge * batch.width, slot * self.width + batch.first_column);
            for (from, to) in (0..batch.width).map(|column| (row + column, place + column)) {
                // Few values attain an extreme, so the branch is well predicted.
                if values[from].attains(extremes[to])
                    && firsts[to] == NO_EDGE
                    && batch.present.is_none_or(|flags| flags[from] != 0)
                {
                    firsts[to] = (batch.first_edge + edge) as i64;
                }
            }
        }
    }
}
