//! Scatter. Each output takes its contributions one at a time, in edge order, so every form gives
//! the bits of the plain serial loop. Only a crowded float slot is summed in `f64` instead.
//!
//! A call checks its arguments and describes them as `edges`, which are combined `in_place`, or through
//! a `private` copy of the rows that they hit. A `plan` may keep them `grouped` by output instead.

mod arg;
mod crowded;
mod edges;
mod events;
mod grouped;
mod in_place;
mod index;
mod output;
mod plan;
mod plan_call;
mod private;
mod runs;
mod sort;

pub use events::Events;
pub use plan::{EdgeGroups, EdgeWeights, ScatterPlan};

use crate::{base::*, exec::Engine, loops::scatter::Start, view::*};
use {edges::Edges, index::*};

impl Engine {
    /// Combines row `i` of `values` into row `index[i]` of `out`, for each `i` in turn. An absent
    /// value or index contributes nothing.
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
        self.scatter_checked(op, Start::Output, values, index, out)
    }

    /// As [`scatter_into`](Self::scatter_into), but an element that is hit gets the result of its
    /// own contributions alone, and `op` may be `Mean`.
    ///
    /// # Errors
    ///
    /// If an index is out of range, or the types or shapes don't fit, or memory runs out.
    pub fn scatter_reduce(
        &self,
        op: Op,
        values: &View<'_>,
        index: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.scatter_checked(op, Start::Identity, values, index, out)
    }

    fn scatter_checked(
        &self,
        op: Op,
        start: Start,
        values: &View<'_>,
        index: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        check_types(op, values.layout(), out.layout())?;
        let shape = Shape::of(values.layout(), out.layout())?;
        let edges = Edges::new(self, Values::Of(values), shape.targets(index)?, shape.width);
        self.call(&[values, index], || {
            edges.targets.check(self)?;
            edges.scatter(op, start, out).map(drop)
        })
    }

    /// Adds `values[pre[i]]`, or without `pre` `values[i]`, to `out[post[i]]`, for each `i` in turn.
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
        self.add_edges(values, pre, (name, post), false, out)
    }

    /// Adds 1 to `out[index[i]]`, for each `i`.
    ///
    /// # Errors
    ///
    /// If an index is out of range, or an argument has more than one axis.
    pub fn count(&self, index: &View<'_>, out: &mut ViewMut<'_>) -> Result<()> {
        let one = with_element!(out.layout().element_type(), T => T::from(true).into());
        self.add_edges(Values::Constant(one), None, ("index", index), false, out)
    }

    /// As [`scatter_sum`](Self::scatter_sum), whose errors call `post` by its `name`. If `out` `is_new`,
    /// and is thrown away after an error, the indices are checked as they are used, which saves a pass.
    #[doc(hidden)]
    pub fn add_edges(
        &self,
        values: Values<'_>,
        pre: Option<&View<'_>>,
        (name, post): (&'static str, &View<'_>),
        is_new: bool,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let targets = Index::new(name, post, check_line(out.layout())?)?;
        let picks = match (values.check("values", out.layout())?, pre) {
            (Some(len), Some(pre)) => {
                pre.check_all_present("pre")?;
                let picks = Index::new("pre", pre, len)?;
                targets.check_len("pre", picks.len())?;
                Some(picks)
            }
            (Some(len), None) => targets.check_len("values", len).map(|()| None)?,
            (None, pre) => {
                require!(pre.is_none(), "pre has nothing to choose from a constant");
                None
            }
        };
        let inputs = [post, pre.unwrap_or(post), values.view().unwrap_or(post)];
        self.call(&inputs, || {
            let edges = Edges { picks, ..Edges::new(self, values, targets, 1) };
            let check = || picks.iter().chain([&targets]).try_for_each(|index| index.check(self));
            if !is_new {
                check()?;
            }
            if edges.scatter(Op::Sum, Start::Output, out)? || !is_new { Ok(()) } else { check() }
        })
    }
}

/// What edges carry.
#[derive(Clone, Copy, Debug)]
pub enum Values<'a> {
    /// The same value on each, added once for each.
    Constant(Scalar),
    /// The elements of a view.
    Of(&'a View<'a>),
}

impl<'a> Values<'a> {
    fn view(self) -> Option<&'a View<'a>> {
        if let Self::Of(view) = self { Some(view) } else { None }
    }

    /// Checks that these single values suit `out`, and returns how many a view has.
    fn check(self, name: &str, out: &Layout) -> Result<Option<usize>> {
        let needed = out.element_type();
        match self {
            Self::Constant(value) => {
                let found = value.element_type();
                require!(found == needed, "the value is a {found}, but out holds {needed}");
                Ok(None)
            }
            Self::Of(view) => {
                view.layout().element_type().check_widens_to(needed)?;
                Ok(Some(view.layout().only_axis(name)?.len))
            }
        }
    }
}

/// The numbers of rows in a scatter.
#[derive(Clone, Copy)]
struct Shape {
    rows: usize,
    /// Unknown if `out` is flat and a row has no elements.
    slots: Option<usize>,
    width: usize,
}

impl Shape {
    fn of(values: &Layout, out: &Layout) -> Result<Self> {
        let (first, row) = values.rows("values")?;
        let (slots, width) = (out.row_capacity(row)?, Axis::count(row));
        let (len, is_whole) = (out.size(), slots.saturating_mul(width) == out.size());
        require!(is_whole, "out has {len} elements, which are not whole rows of {width}");
        let slots = (width > 0 || out.rank() > 1).then_some(slots);
        Ok(Self { rows: first.len, slots, width })
    }

    /// The slot of each row.
    fn targets<'a>(self, index: &'a View<'a>) -> Result<Index<'a>> {
        let targets = Index::new("index", index, self.slots.unwrap_or(MAX_SLOTS))?;
        let (len, rows) = (targets.len(), self.rows);
        require!(len == rows, "index has {len} elements, but values has {rows} rows");
        Ok(targets)
    }
}

fn check_types(op: Op, values: &Layout, out: &Layout) -> Result<()> {
    op.check_types(values.element_type(), out.element_type())?;
    check_output(out)
}

/// Checks an output of single values, and returns its length.
fn check_line(out: &Layout) -> Result<usize> {
    check_output(out)?;
    Ok(out.only_axis("out")?.len)
}

fn check_output(out: &Layout) -> Result<()> {
    out.check_writable()?;
    require!(
        out.encoding() == out.element_type().into(),
        "out holds {}, which would round after every edge: scatter into floats, and copy those",
        out.encoding()
    );
    Ok(())
}
