//! A fixed set of edges, checked and arranged once.

use std::fmt;

use super::combine::CACHED_BYTES;
use super::edges::{Cargo, Edges};
use super::grouped::{EdgeGroups, Grouped};
use super::index::{Index, IndexBuffers, are_below};
use super::{check_rows, with_dense};
use crate::element::with_element;
use crate::error::{invalid, require};
use crate::exec::pieces;
use crate::heap::{try_filled, try_with_capacity};
use crate::kernel::Kernel;
use crate::view::Source;
use crate::{Element, Engine, Op, Result, View, ViewMut};

/// Edges from `pre[i]` to `post[i]`, to scatter along many times. It gives the bits of the serial
/// loop over the edges, and takes at most 8 bytes for an edge and 8 for an output.
///
/// ```
/// use tilefold::{Engine, Op, ScatterPlan, View, ViewMut};
///
/// let engine = Engine::new();
/// let plan = ScatterPlan::new(&engine, &View::new(&[0, 2, 2]), &View::new(&[1, 1, 0]), 3, 3)?;
/// let mut out = [0.0_f32; 3];
/// plan.scatter_into(&engine, Op::Sum, &View::new(&[1.0_f32, 2.0, -3.0]), &mut ViewMut::new(&mut out))?;
/// assert_eq!(out, [-3.0, -2.0, 0.0]);
/// # Ok::<(), tilefold::Error>(())
/// ```
pub struct ScatterPlan {
    in_size: usize,
    out_size: usize,
    edge_count: usize,
    order: Order,
}

enum Order {
    /// As they were given. `pre` is dropped if edge `i` starts at input `i`.
    Given {
        pre: Option<Vec<i32>>,
        post: Vec<i32>,
    },
    Grouped(Grouped),
}

impl ScatterPlan {
    /// Checks and copies the edges among `in_size` inputs and `out_size` outputs.
    ///
    /// # Errors
    ///
    /// If an index is out of range, the lengths differ, a size passes 2^31, or memory runs out.
    pub fn new(
        engine: &Engine,
        pre: &View<'_>,
        post: &View<'_>,
        in_size: usize,
        out_size: usize,
    ) -> Result<Self> {
        engine.call(&[pre, post], || {
            crate::call::lender::steady(|| {
                let pre = Index::new(engine, "pre", pre, in_size)?;
                let post = Index::new(engine, "post", post, out_size)?;
                let edge_count = post.len();
                require!(
                    pre.len() == edge_count,
                    "pre has {} elements, but post has {edge_count}",
                    pre.len()
                );
                require!(edge_count <= 1 << 31, "{edge_count} edges pass the limit of 2^31");
                let (pre, post) = (checked_copy(engine, &pre)?, checked_copy(engine, &post)?);
                let order = if gains_from_grouping(engine, &pre, in_size, out_size) {
                    let groups =
                        EdgeGroups::sort(out_size, edge_count, |visit| visit(&pre, &post))?;
                    drop((pre, post));
                    Order::Grouped(Grouped::new(&groups, in_size)?)
                } else {
                    let is_identity = in_size == edge_count
                        && pre.iter().enumerate().all(|(edge, &source)| source as usize == edge);
                    Order::Given { pre: (!is_identity).then_some(pre), post }
                };
                Ok(Self { in_size, out_size, edge_count, order })
            })
        })
    }

    /// The number of input rows.
    pub fn in_size(&self) -> usize {
        self.in_size
    }

    /// The number of output rows.
    pub fn out_size(&self) -> usize {
        self.out_size
    }

    /// The heap memory that the plan holds.
    pub fn heap_bytes(&self) -> usize {
        match &self.order {
            Order::Given { pre, post } => {
                size_of_val(&**post) + pre.as_deref().map_or(0, size_of_val)
            }
            Order::Grouped(grouped) => grouped.heap_bytes(),
        }
    }

    /// The edges grouped by output, for other back ends.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn groups(&self) -> Result<EdgeGroups> {
        EdgeGroups::sort(self.out_size, self.edge_count, |visit| match &self.order {
            Order::Given { pre: Some(pre), post } => visit(pre, post),
            Order::Given { pre: None, post } => {
                for edges in pieces(0..post.len(), 256) {
                    let pre: [i32; 256] = std::array::from_fn(|step| (edges.start + step) as i32);
                    visit(&pre[..edges.len()], &post[edges]);
                }
            }
            Order::Grouped(grouped) => grouped.for_each_edge(grouped.all_windows(), visit),
        })
    }

    /// As [`Engine::scatter_into`], with row `pre[i]` of `values` going to row `post[i]` of `out`.
    ///
    /// # Errors
    ///
    /// If `op` is `Mean`, or the types or shapes don't fit the plan and each other.
    pub fn scatter_into(
        &self,
        engine: &Engine,
        op: Op,
        values: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        op.check_not_mean("into")?;
        self.apply(engine, op, false, values, out)
    }

    /// As [`Engine::scatter_reduce`], with row `pre[i]` of `values` going to row `post[i]` of `out`.
    ///
    /// # Errors
    ///
    /// If the types or shapes don't fit the plan and each other.
    pub fn scatter_reduce(
        &self,
        engine: &Engine,
        op: Op,
        values: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.apply(engine, op, true, values, out)
    }

    fn apply(
        &self,
        engine: &Engine,
        op: Op,
        replaces: bool,
        values: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        engine.call(&[values], || {
            crate::call::lender::steady(|| {
                let shape = check_rows(op, values.layout(), out.layout())?;
                require!(
                    shape.values == self.in_size,
                    "values has {} rows, but the plan's inSize is {}",
                    shape.values,
                    self.in_size
                );
                let slots = shape.slots.unwrap_or(self.out_size);
                require!(
                    slots == self.out_size,
                    "out has {slots} rows, but the plan's outSize is {}",
                    self.out_size
                );
                if shape.width == 0 || self.edge_count == 0 {
                    return Ok(());
                }
                with_element!(out.layout().element_type(), T => with_dense::<T>(engine, out, |out| {
                    self.apply_dense(engine, Kernel::new(engine, op), replaces, values, out)
                }))
            })
        })
    }

    fn apply_dense<T: Element>(
        &self,
        engine: &Engine,
        kernel: Kernel<T>,
        replaces: bool,
        values: &View<'_>,
        out: &mut [T],
    ) -> Result<()> {
        let (source, walk, width) =
            (Source::new(engine, values), values.layout().walk(), values.layout().row_len());
        let mut copy = Vec::new();
        let in_order = |cargo: Cargo<'_, T>, post: &[i32], out: &mut [T]| {
            let post = View::new(post);
            let edges = Edges {
                kernel,
                cargo,
                targets: Index::new(engine, "post", &post, self.out_size)?,
                width,
            };
            edges.apply(engine, replaces, out)
        };
        match &self.order {
            Order::Given { pre: None, post } => {
                in_order(Cargo::Each(source, walk.all()), post, out)
            }
            Order::Given { pre: Some(pre), post } => {
                let pre = View::new(pre);
                let picks = Index::new(engine, "pre", &pre, self.in_size)?;
                in_order(Cargo::Picked(table(&source, &walk, &mut copy)?, picks), post, out)
            }
            Order::Grouped(grouped) => grouped.apply(
                engine,
                kernel,
                replaces,
                width,
                table(&source, &walk, &mut copy)?,
                out,
            ),
        }
    }
}

impl fmt::Debug for ScatterPlan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { in_size, out_size, edge_count, .. } = self;
        write!(formatter, "ScatterPlan({edge_count} edges, {in_size} to {out_size})")
    }
}

/// All of a source as one slice, for edges to pick from: its own memory, or else `copy`.
pub(super) fn table<'a, T: Element>(
    source: &Source<'a, T>,
    walk: &crate::view::Walk,
    copy: &'a mut Vec<T>,
) -> Result<&'a [T]> {
    if let Some(values) = source.borrow(walk.all()) {
        return Ok(values);
    }
    *copy = try_filled(walk.len(), T::ZERO)?;
    source.copy(walk.all(), copy);
    Ok(copy)
}

fn checked_copy(engine: &Engine, index: &Index<'_>) -> Result<Vec<i32>> {
    let (mut copy, mut buffers) = (try_with_capacity(index.len())?, IndexBuffers::default());
    for piece in pieces(0..index.len(), index.piece_len()) {
        copy.extend_from_slice(index.read(piece, &mut buffers));
    }
    if !are_below(engine.target, [&copy[..]], index.limit) {
        index.check(engine)?;
        return Err(invalid!("{} was changed by another thread during the call", index.name()));
    }
    Ok(copy)
}

/// Grouping turns random updates of the output into random reads of the input. That loses where
/// outputs have hardly any edges, and where the edges stream through an input that is large.
fn gains_from_grouping(engine: &Engine, pre: &[i32], in_size: usize, out_size: usize) -> bool {
    let is_large = (in_size * 4).saturating_mul(engine.tuning.work_scale) > CACHED_BYTES / 2
        && in_size > out_size;
    let jumps = || pre.windows(2).filter(|pair| pair[0].abs_diff(pair[1]) > 16).count();
    pre.len() >= 2 * out_size && !(is_large && jumps() < pre.len() / 8)
}
