//! A fixed set of edges, checked and arranged once.

use std::{fmt, num::NonZeroUsize};

use super::{Shape, check_types, grouped::Grouped, index::*, output::append};
use super::{plan_call::PlanCall, runs::rounds, sort::Sort};
use crate::{base::*, exec::Engine, loops::scatter::Start, simd::*, view::*};

/// Edges from `pre[i]` to `post[i]`, to scatter along many times. It gives the bits of
/// [`Engine::scatter_into`] on the edges, and takes about 8 bytes for an edge at most, beside its weight.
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
    /// In that order.
    weights: Option<EdgeWeights>,
}

/// Edges as they were given, with no `pre` if edge `i` starts at input `i`, or else grouped by output.
enum Order {
    Given { pre: Option<Vec<i32>>, post: Vec<i32> },
    Grouped(Grouped),
}

/// The edges of each output in their first order, as compressed sparse rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EdgeGroups {
    /// Output `i` has the sources from `offsets[i]` to `offsets[i + 1]`.
    pub offsets: Vec<u32>,
    /// The input that each edge starts from.
    pub sources: Vec<u32>,
}

/// A weight for each edge of a plan.
#[derive(Clone, Debug, PartialEq)]
pub enum EdgeWeights {
    /// For outputs of `f32` or `f64`.
    F32(Vec<f32>),
    /// For outputs of `f64`.
    F64(Vec<f64>),
}

impl EdgeWeights {
    /// The weights along one axis.
    pub fn view(&self) -> View<'_> {
        match self {
            Self::F32(weights) => View::new(weights),
            Self::F64(weights) => View::new(weights),
        }
    }
}

impl ScatterPlan {
    /// Checks and copies the edges among `in_size` inputs and `out_size` outputs.
    ///
    /// # Errors
    ///
    /// If an index is out of range or absent, the lengths differ, a size passes 2^31, or memory runs out.
    pub fn new(
        engine: &Engine,
        pre: &View<'_>,
        post: &View<'_>,
        in_size: usize,
        out_size: usize,
    ) -> Result<Self> {
        let (pre, post) = (Index::new("pre", pre, in_size)?, Index::new("post", post, out_size)?);
        engine.call(&[pre.view, post.view], || Self::arrange(engine, pre, post, None))
    }

    /// As [`new`](Self::new), where edge `i` carries its row times `weights[i]`. Both are converted to
    /// the output's type first, and the product is rounded before it is combined.
    ///
    /// ```
    /// use tilefold::{Engine, Op, ScatterPlan, View, ViewMut};
    ///
    /// // The matrix [[0, 2], [3, 4]], times the vector [10, 1].
    /// let (columns, rows) = (View::new(&[1, 0, 1]), View::new(&[0, 1, 1]));
    /// let engine = Engine::new();
    /// let matrix = ScatterPlan::weighted(&engine, &columns, &rows, &View::new(&[2.0, 3.0, 4.0]), 2, 2)?;
    /// let mut out = [0.0; 2];
    /// matrix.scatter_into(&engine, Op::Sum, &View::new(&[10.0, 1.0]), &mut ViewMut::new(&mut out))?;
    /// assert_eq!(out, [2.0, 34.0]);
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As `new`, and unless there is one floating weight for each edge.
    pub fn weighted(
        engine: &Engine,
        pre: &View<'_>,
        post: &View<'_>,
        weights: &View<'_>,
        in_size: usize,
        out_size: usize,
    ) -> Result<Self> {
        let (pre, post) = (Index::new("pre", pre, in_size)?, Index::new("post", post, out_size)?);
        let element = weights.layout().element_type();
        require!(element.is_float(), "weights holds {element}, but must hold float or double");
        post.check_len("weights", weights.layout().only_axis("weights")?.len)?;
        weights.check_all_present("weights")?;
        let inputs = [pre.view, post.view, weights];
        engine.call(&inputs, || Self::arrange(engine, pre, post, Some(weights)))
    }

    fn arrange(engine: &Engine, pre: Index, post: Index, weights: Option<&View>) -> Result<Self> {
        let (in_size, out_size, edge_count) = (pre.limit, post.limit, post.len());
        post.check_len("pre", pre.len())?;
        require!(edge_count <= 1 << 31, "{edge_count} edges pass the limit of 2^31");
        pre.view.check_all_present("pre")?;
        post.view.check_all_present("post")?;
        // Grouping turns random updates of the output into random reads of the input. That gains
        // nothing where either has hardly any edges to a row.
        let (order, weights) = if edge_count > 0 && edge_count >= 2 * in_size.max(out_size) {
            pre.check(engine)?;
            let sort = Sort::count(engine, post)?;
            let grouped = Grouped::new(&sort, pre)?;
            let weights = weights.map(|weights| match weights.layout().element_type() {
                ElementType::F32 => grouped.arrange(&sort, weights).map(EdgeWeights::F32),
                _ => grouped.arrange(&sort, weights).map(EdgeWeights::F64),
            });
            (Order::Grouped(grouped), weights)
        } else {
            let pre = (!is_identity(engine, pre)).then(|| checked_copy(engine, pre)).transpose()?;
            let order = Order::Given { pre, post: checked_copy(engine, post)? };
            let weights = weights.map(|weights| match weights.layout().element_type() {
                ElementType::F32 => copy(engine, weights).map(EdgeWeights::F32),
                _ => copy(engine, weights).map(EdgeWeights::F64),
            });
            (order, weights)
        };
        Ok(Self { in_size, out_size, edge_count, order, weights: weights.transpose()? })
    }

    /// The number of input rows.
    pub fn in_size(&self) -> usize {
        self.in_size
    }

    /// The number of output rows.
    pub fn out_size(&self) -> usize {
        self.out_size
    }

    /// The type of the weights, if there are any.
    pub fn weight_type(&self) -> Option<ElementType> {
        self.weights.as_ref().map(|weights| match weights {
            EdgeWeights::F32(_) => ElementType::F32,
            EdgeWeights::F64(_) => ElementType::F64,
        })
    }

    /// The heap memory that the plan holds.
    pub fn heap_bytes(&self) -> usize {
        let edges = match &self.order {
            Order::Given { pre, post } => {
                size_of_val(&**post) + pre.as_deref().map_or(0, size_of_val)
            }
            Order::Grouped(grouped) => grouped.heap_bytes(),
        };
        edges + self.weight_type().map_or(0, |element| element.width() * self.edge_count)
    }

    /// The edges grouped by output, for other back ends.
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn groups(&self) -> Result<EdgeGroups> {
        let sources = match &self.order {
            Order::Given { pre, .. } => pre.as_deref(),
            Order::Grouped(grouped) => Some(bytemuck::cast_slice(&grouped.sources)),
        };
        let (offsets, sources) = self.by_slot(sources)?;
        Ok(EdgeGroups { offsets, sources: bytemuck::cast_vec(sources) })
    }

    /// The weights, if there are any, in the order of the sources of [`groups`](Self::groups).
    ///
    /// # Errors
    ///
    /// If memory runs out.
    pub fn grouped_weights(&self) -> Result<Option<EdgeWeights>> {
        let Some(weights) = &self.weights else { return Ok(None) };
        Ok(Some(match weights {
            EdgeWeights::F32(weights) => EdgeWeights::F32(self.by_slot(Some(weights))?.1),
            EdgeWeights::F64(weights) => EdgeWeights::F64(self.by_slot(Some(weights))?.1),
        }))
    }

    /// Where each slot's edges start, and their `items` in that order, or else their numbers.
    fn by_slot<T: Element>(&self, items: Option<&[T]>) -> Result<(Vec<u32>, Vec<T>)> {
        let engine = &Engine::with(NonZeroUsize::MIN, InstructionSet::Baseline);
        engine.call(&[], || match &self.order {
            Order::Given { post, .. } => {
                let post = View::new(post);
                let sort = Sort::count(engine, Index::new("post", &post, self.out_size)?)?;
                let mut offsets = try_with_capacity(sort.offsets.len())?;
                offsets.extend(sort.offsets.iter().map(|&offset| offset as u32));
                Ok((offsets, sort.sorted(items.map(View::new).as_ref())?))
            }
            Order::Grouped(grouped) => grouped.by_slot(engine, items.expect("it has sources")),
        })
    }

    /// A plan with no edges that refuses the same calls, for a back end to rehearse them on.
    #[doc(hidden)]
    pub fn outline(&self) -> Self {
        let weights = self.weights.as_ref().map(|weights| match weights {
            EdgeWeights::F32(_) => EdgeWeights::F32(Vec::new()),
            EdgeWeights::F64(_) => EdgeWeights::F64(Vec::new()),
        });
        let order = Order::Given { pre: Some(Vec::new()), post: Vec::new() };
        Self { edge_count: 0, order, weights, ..*self }
    }

    /// As [`Engine::scatter_into`], with row `pre[i]` of `values` going to row `post[i]` of `out`.
    ///
    /// # Errors
    ///
    /// If `op` is `Mean`, the types or shapes don't fit the plan and each other, or memory runs out.
    pub fn scatter_into(
        &self,
        engine: &Engine,
        op: Op,
        values: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        op.check_not_mean("into")?;
        self.run(engine, op, Start::Output, values, out)
    }

    /// As [`Engine::scatter_reduce`], with row `pre[i]` of `values` going to row `post[i]` of `out`.
    ///
    /// # Errors
    ///
    /// If the types or shapes don't fit the plan and each other, or memory runs out.
    pub fn scatter_reduce(
        &self,
        engine: &Engine,
        op: Op,
        values: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.run(engine, op, Start::Identity, values, out)
    }

    fn run(
        &self,
        engine: &Engine,
        op: Op,
        start: Start,
        values: &View,
        out: &mut ViewMut,
    ) -> Result<()> {
        let &Self { in_size, out_size, .. } = self;
        check_types(op, values.layout(), out.layout())?;
        let element = out.layout().element_type();
        if let Some(weight) = self.weight_type() {
            let (fits, wider) = (weight.widens_to(element), || weight.wider_types(|_| true));
            require!(fits, "out holds {element}, but the plan's {weight} weights need {}", wider());
        }
        let Shape { rows, slots, .. } = Shape::of(values.layout(), out.layout())?;
        require!(rows == in_size, "values has {rows} rows, but the plan's inSize is {in_size}");
        let slots = slots.unwrap_or(out_size);
        require!(slots == out_size, "out has {slots} rows, but the plan's outSize is {out_size}");
        let weights = self.weights.as_ref().map(EdgeWeights::view);
        let call = PlanCall { engine, op, start, values, weights: weights.as_ref(), out_size };
        engine.call(&[values], || self.scatter(call, out))
    }

    fn scatter(&self, call: PlanCall<'_>, out: &mut ViewMut<'_>) -> Result<()> {
        let PlanCall { engine, op, start, values, .. } = call;
        if values.layout().row_len() == 0 || self.edge_count == 0 {
            return Ok(());
        }
        // Values that the output overlaps are copied: all rows, or those of the edges if they are fewer.
        let pre = if let Order::Given { pre, .. } = &self.order { pre.as_deref() } else { None };
        let few_picks = pre.filter(|pre| pre.len() < self.in_size && values.is_overwritten());
        let picked = few_picks.map(|picks| values.picked(&View::new(picks))).transpose()?;
        let (values, mut copies) = (picked.as_ref().unwrap_or(values), Vec::new());
        // SAFETY: the copies outlive the view.
        let values = &unsafe { engine.detach(values, None, &mut copies) }?;
        let call = &PlanCall { values, ..call };
        let (pre, post) = match &self.order {
            Order::Given { post, .. } => (pre.filter(|_| picked.is_none()), post),
            Order::Grouped(grouped) if !grouped.takes(call, out.layout().element_type()) => {
                (Some(bytemuck::cast_slice(&grouped.sources)), &grouped.all_targets(engine)?)
            }
            Order::Grouped(grouped) => return self.gather(call, grouped, out),
        };
        call.with_edges(0, pre, post, |edges| edges.scatter(op, start, out).map(drop))
    }

    /// Picks the loops for the types of the weights and of `out`.
    fn gather(&self, call: &PlanCall<'_>, edges: &Grouped, out: &mut ViewMut<'_>) -> Result<()> {
        let (element, no_weights) = (out.layout().element_type(), vec![(); edges.sources.len()]);
        match &self.weights {
            None => with_element!(element, T => edges.scatter::<T, _>(call, &no_weights, out)),
            Some(EdgeWeights::F32(weights)) => {
                with_float!(element, T => edges.scatter::<T, _>(call, weights, out))
            }
            Some(EdgeWeights::F64(weights)) => edges.scatter::<f64, _>(call, weights, out),
        }
    }
}

impl fmt::Debug for ScatterPlan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { in_size, out_size, edge_count, .. } = self;
        write!(formatter, "ScatterPlan({edge_count} edges, {in_size} to {out_size})")
    }
}

/// Whether `index` names each of its rows in turn.
fn is_identity(engine: &Engine, index: Index<'_>) -> bool {
    let mut buffers = IndexRoom::default();
    index.len() == index.limit
        && rounds(engine, index.len()).flat_map(|round| pieces(round, STAGE)).all(|piece| {
            let rows = index.read(engine, piece.clone(), &mut buffers).iter().zip(piece);
            rows.fold(true, |are_equal, (&row, edge)| are_equal & (row == edge as i32))
        })
}

fn copy<T: Element>(engine: &Engine, items: &View<'_>) -> Result<Vec<T>> {
    let mut copy = try_with_capacity(items.layout().size())?;
    append(engine, items, items.layout().size(), &mut copy);
    Ok(copy)
}

fn checked_copy(engine: &Engine, index: Index<'_>) -> Result<Vec<i32>> {
    let (mut copy, mut buffers) = (try_with_capacity(index.len())?, IndexRoom::default());
    for piece in rounds(engine, index.len()).flat_map(|round| pieces(round, STAGE)) {
        copy.extend_from_slice(index.read(engine, piece.clone(), &mut buffers));
        if !are_below(engine.target, [&copy[piece]], index.limit) {
            index.check(engine)?;
            return Err(changed_meanwhile(index));
        }
    }
    Ok(copy)
}
