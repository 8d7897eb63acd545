//! Scatter. Each output takes its contributions one at a time, in edge order, so every form gives
//! the bits of the plain serial loop.

mod combine;
mod edges;
mod events;
mod grouped;
mod index;
mod plan;

use bytemuck::cast_slice;

use crate::element::with_element;
use crate::error::{invalid, require};
use crate::heap::try_filled;
use crate::kernel::Kernel;
use crate::view::{Axis, Sink, Source, changed_runs};
use crate::{Element, Engine, Layout, Op, Result, Scalar, View, ViewMut};
use edges::{Cargo, Edges};
pub use events::Events;
pub use grouped::EdgeGroups;
use index::{Index, MAX_SLOTS};
pub use plan::ScatterPlan;

/// What edges carry.
#[derive(Clone, Copy, Debug)]
pub enum Values<'a> {
    /// The same value on each, added once for each.
    Constant(Scalar),
    /// The elements of a view.
    Of(&'a View<'a>),
}

impl Engine {
    /// Combines row `i` of `values` into row `index[i]` of `out`, for each `i` in turn.
    ///
    /// ```
    /// use tilefold::{Engine, Op, View, ViewMut};
    ///
    /// let (values, index) = (View::new(&[5, 7, 9]), View::new(&[2, 0, 2]));
    /// let mut out = [100; 3];
    /// Engine::new().scatter_into(Op::Sum, &values, &index, &mut ViewMut::new(&mut out))?;
    /// assert_eq!(out, [107, 100, 114]);
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `op` is `Mean`, an index is out of range, or the types or shapes don't fit.
    pub fn scatter_into(
        &self,
        op: Op,
        values: &View<'_>,
        index: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        op.check_not_mean("into")?;
        self.scatter_checked(op, false, values, index, out)
    }

    /// As [`scatter_into`](Self::scatter_into), but a row that is hit gets the result of its own
    /// contributions alone, and `op` may be `Mean`.
    ///
    /// # Errors
    ///
    /// If an index is out of range, or the types or shapes don't fit.
    pub fn scatter_reduce(
        &self,
        op: Op,
        values: &View<'_>,
        index: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.scatter_checked(op, true, values, index, out)
    }

    fn scatter_checked(
        &self,
        op: Op,
        replaces: bool,
        values: &View<'_>,
        index: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.call(&[values, index], || crate::call::lender::steady(|| {
        let shape = check_rows(op, values.layout(), out.layout())?;
        let targets = Index::new(self, "index", index, shape.slots.unwrap_or(MAX_SLOTS))?;
        require!(
            targets.len() == shape.values,
            "index has {} elements, but values has {} rows",
            targets.len(),
            shape.values
        );
        targets.check(self)?;
        if shape.width == 0 || shape.values == 0 {
            return Ok(());
        }
        let walk = values.layout().walk();
        with_element!(out.layout().element_type(), T => {
            let cargo = Cargo::Each(Source::<T>::new(self, values), walk.all());
            let edges = Edges { kernel: Kernel::new(self, op), cargo, targets, width: shape.width };
            with_dense(self, out, |out| edges.apply(self, replaces, out))
        })
}))
    }

    /// Adds `values[pre[i]]`, or without `pre` `values[i]`, to `out[post[i]]`, for each `i` in turn.
    ///
    /// It checks the indices as it goes, which saves a pass. So **an error leaves `out` half
    /// written**: use it on a new array.
    ///
    /// # Errors
    ///
    /// If an index is out of range, an argument has more than one axis, or lengths or types differ.
    pub fn scatter_sum(
        &self,
        values: Values<'_>,
        pre: Option<&View<'_>>,
        post: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let name = if pre.is_none() && matches!(values, Values::Of(_)) { "index" } else { "post" };
        self.scatter_unchecked(values, pre, (name, post), out)
    }

    /// Adds 1 to `out[index[i]]`, for each `i`. An error leaves `out` half written.
    ///
    /// # Errors
    ///
    /// If an index is out of range, or an argument has more than one axis.
    pub fn count(&self, index: &View<'_>, out: &mut ViewMut<'_>) -> Result<()> {
        let one = with_element!(out.layout().element_type(), T => T::from(true).into());
        self.scatter_unchecked(Values::Constant(one), None, ("index", index), out)
    }

    fn scatter_unchecked(
        &self,
        values: Values<'_>,
        pre: Option<&View<'_>>,
        (name, post): (&'static str, &View<'_>),
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.call(&[post, pre.unwrap_or(post)], || crate::call::lender::steady(|| {
        out.layout().check_writable()?;
        let targets = Index::new(self, name, post, out.layout().only_axis("out")?.len)?;
        let check_len = |what: &str, len: usize| {
            require!(
                len == targets.len(),
                "{what} has {len} elements, but {name} has {}",
                targets.len()
            );
            Ok(())
        };
        with_element!(out.layout().element_type(), T => {
            let (walk, mut copy);
            let cargo = match values {
                Values::Constant(value) => {
                    require!(pre.is_none(), "pre has nothing to choose from a constant");
                    Cargo::Constant(constant::<T>(value)?)
                }
                Values::Of(view) => {
                    view.layout().element_type().check_widens_to(T::TYPE)?;
                    let (len, source) = (view.layout().only_axis("values")?.len, Source::new(self, view));
                    (walk, copy) = (view.layout().walk(), Vec::new());
                    if let Some(pre) = pre {
                        let picks = Index::new(self, "pre", pre, len)?;
                        check_len("pre", picks.len())?;
                        Cargo::Picked(plan::table(&source, &walk, &mut copy)?, picks)
                    } else {
                        check_len("values", len)?;
                        Cargo::Each(source, walk.all())
                    }
                }
            };
            let edges = Edges { kernel: Kernel::new(self, Op::Sum), cargo, targets, width: 1 };
            with_dense(self, out, |out| if edges.combine(self, out) { Ok(()) } else { edges.check(self) })
        })
}))
    }
}

fn constant<T: Element>(value: Scalar) -> Result<T> {
    value.get().ok_or_else(|| {
        invalid!("the value is a {}, but out holds {}", value.element_type(), T::TYPE)
    })
}

/// The numbers of rows in a scatter.
struct Shape {
    values: usize,
    /// Unknown if `out` is flat and a row has no elements.
    slots: Option<usize>,
    width: usize,
}

fn check_rows(op: Op, values: &Layout, out: &Layout) -> Result<Shape> {
    op.check_types(values.element_type(), out.element_type())?;
    out.check_writable()?;
    let (first, row) = values.rows("values")?;
    let (slots, width) = (out.row_capacity(row)?, Axis::count(row));
    require!(
        slots.saturating_mul(width) == out.size(),
        "out has {} elements, which are not whole rows of {width}",
        out.size()
    );
    let slots = (width > 0 || out.axes().len() > 1).then_some(slots);
    Ok(Shape { values: first.len, slots, width })
}

/// Lets `work` update `out` as a slice: its own memory, or else a copy whose changes are written back.
fn with_dense<T: Element>(
    engine: &Engine,
    out: &mut ViewMut<'_>,
    work: impl FnOnce(&mut [T]) -> Result<()>,
) -> Result<()> {
    let (mut before, mut after) = (Vec::new(), Vec::new());
    if out.as_slice_mut::<T>().is_none() {
        (before, after) =
            (try_filled(out.layout().size(), T::ZERO)?, try_filled(out.layout().size(), T::ZERO)?);
        engine.copy(&out.as_view(), &mut ViewMut::new(&mut before))?;
        after.copy_from_slice(&before);
    }
    work(out.as_slice_mut().unwrap_or(&mut after))?;
    if !after.is_empty() {
        write_changes(engine, &before, &after, out);
    }
    Ok(())
}

fn write_changes<T: Element>(engine: &Engine, before: &[T], after: &[T], out: &mut ViewMut<'_>) {
    let (walk, sink) = (out.layout().walk(), Sink::new(engine, out));
    for run in changed_runs(cast_slice(before), cast_slice(after), size_of::<T>()) {
        // SAFETY: `out` is borrowed uniquely.
        unsafe { sink.copy(walk.span(run.clone()), &after[run]) };
    }
}
