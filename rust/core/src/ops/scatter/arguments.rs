//! The arguments of a scatter, and their checks.

use super::edges::Edges;
use super::index::{Index, MAX_SLOTS};
use crate::base::{Op, Result, Scalar, require};
use crate::exec::Engine;
use crate::view::{Axis, Layout, View};

/// What edges carry.
#[derive(Clone, Copy, Debug)]
pub enum Values<'a> {
    /// The same value on each, added once for each.
    Constant(Scalar),
    /// The elements of a view.
    Of(&'a View<'a>),
}

impl<'a> Values<'a> {
    pub(super) fn view(self) -> Option<&'a View<'a>> {
        match self {
            Self::Constant(_) => None,
            Self::Of(view) => Some(view),
        }
    }

    /// Checks that these single values suit `out`, and returns how many a view has.
    pub(super) fn check(self, name: &str, out: &Layout) -> Result<Option<usize>> {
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
pub(super) struct Shape {
    pub(super) rows: usize,
    /// Unknown if `out` is flat and a row has no elements.
    pub(super) slots: Option<usize>,
    pub(super) width: usize,
}

impl Shape {
    #[inline]
    pub(super) fn of(values: &Layout, out: &Layout) -> Result<Self> {
        let (first, row) = values.rows("values")?;
        let (slots, width) = (out.row_capacity(row)?, Axis::count(row));
        let (len, is_whole) = (out.size(), slots.saturating_mul(width) == out.size());
        require!(is_whole, "out has {len} elements, which are not whole rows of {width}");
        let slots = (width > 0 || out.rank() > 1).then_some(slots);
        Ok(Self { rows: first.len, slots, width })
    }

    /// An edge for each row of `values`, to the slot that `index` names.
    #[inline]
    pub fn edges<'a>(
        self,
        engine: &'a Engine,
        values: &'a View<'a>,
        index: &'a View<'a>,
    ) -> Result<Edges<'a>> {
        let targets = Index::new("index", index, self.slots.unwrap_or(MAX_SLOTS))?;
        let (len, rows) = (targets.len(), self.rows);
        require!(len == rows, "index has {len} elements, but values has {rows} rows");
        Ok(Edges { width: self.width, ..Edges::new(engine, Values::Of(values), targets) })
    }
}

#[inline]
pub(super) fn check_types(op: Op, values: &Layout, out: &Layout) -> Result<()> {
    op.check_types(values.element_type(), out.element_type())?;
    check_output(out)
}

/// Checks an output of single values, and returns its length.
pub(super) fn check_line(out: &Layout) -> Result<usize> {
    check_output(out)?;
    Ok(out.only_axis("out")?.len)
}

#[inline]
fn check_output(out: &Layout) -> Result<()> {
    out.check_writable()?;
    require!(
        out.encoding() == out.element_type().into(),
        "out holds {}, which would round after every edge: scatter into floats, and copy those",
        out.encoding()
    );
    Ok(())
}
