//! Scatter along the edges of the rows that fired, as a spiking network does at each step.

use std::ops::Range;

use super::Values;
use super::combine::{Load, Slots, load_once};
use super::index::{MAX_SLOTS, are_below, first_outside};
use super::with_dense;
use crate::call::Scratch;
use crate::compact::{MAX_ROWS, Mask};
use crate::element::with_element;
use crate::error::{invalid, require};
use crate::exec::pieces;
use crate::heap::try_grow;
use crate::kernel::Kernel;
use crate::segments::check_offset;
use crate::simd::prefetch_run;
use crate::{Element, Engine, Op, Result, View, ViewMut};

const PREFETCHED_ROWS: usize = 32;

/// The edges of the rows that fired, in a graph stored as compressed sparse rows. Only those rows
/// are checked or visited.
///
/// ```
/// use tilefold::{Engine, Events, Values, View, ViewMut};
///
/// let (engine, offsets, post) = (Engine::new(), [0, 2, 3], [0, 1, 1]);
/// let mut out = [0.0_f32; 2];
/// let events = Events::new(&engine, &View::mask(&[true, false]), &offsets, post.len())?;
/// events.add(&post, Values::Constant(2.0_f32.into()), &mut ViewMut::new(&mut out))?;
/// assert_eq!(out, [2.0, 2.0]);
/// # Ok::<(), tilefold::Error>(())
/// ```
#[derive(Debug)]
pub struct Events<'a> {
    engine: &'a Engine,
    runs: Vec<Range<usize>>,
    edge_count: usize,
}

impl<'a> Events<'a> {
    /// Row `r` has fired if `fired[r]` is not zero, and has the edges `offsets[r]..offsets[r + 1]`.
    ///
    /// # Errors
    ///
    /// If there isn't one more offset than rows, or a fired row's decrease or pass `edge_count`.
    pub fn new(
        engine: &'a Engine,
        fired: &View<'_>,
        offsets: &[i32],
        edge_count: usize,
    ) -> Result<Self> {
        engine.call(&[fired], || {
            crate::call::lender::steady(|| {
                let mask = Mask::new(engine, "fired", fired)?;
                let rows = mask.len();
                require!(
                    offsets.len() == rows + 1,
                    "offsets has {} elements, but {rows} rows need {}",
                    offsets.len(),
                    rows + 1
                );
                let offset = |row: usize, floor| {
                    check_offset(row, (load_once(&offsets[row]) as i32).into(), floor, edge_count)
                };
                let mut runs: Vec<Range<usize>> = Vec::new();
                let mut stage = Scratch::default();
                for piece in pieces(0..rows, MAX_ROWS) {
                    let selection = mask.select(piece.clone(), &mut stage);
                    try_grow(&mut runs, selection.count())?;
                    for row in selection.rows().map(|row| piece.start + row) {
                        let start = offset(row, 0)?;
                        let end = offset(row + 1, start)?;
                        match runs.last_mut() {
                            Some(run) if run.end == start => run.end = end,
                            _ => runs.push(start..end),
                        }
                    }
                }
                Ok(Self { engine, runs, edge_count })
            })
        })
    }

    /// The edges that fired, in order.
    pub fn runs(&self) -> &[Range<usize>] {
        &self.runs
    }

    /// Adds the weight of each edge `e` that fired to `out[post[e]]`.
    ///
    /// # Errors
    ///
    /// If such an index is out of range, or there isn't an index and a weight of the type of `out`
    /// for each edge.
    pub fn add(&self, post: &[i32], weights: Values<'_>, out: &mut ViewMut<'_>) -> Result<()> {
        self.add_runs(false, post, weights, out)
    }

    /// As [`add`](Self::add), where `post` and `weights` hold only the [`runs`](Self::runs), back to
    /// back. It is for callers that must copy the edges to reach them.
    ///
    /// # Errors
    ///
    /// As [`add`](Self::add).
    pub fn add_packed(
        &self,
        post: &[i32],
        weights: Values<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.add_runs(true, post, weights, out)
    }

    fn add_runs(
        &self,
        is_packed: bool,
        post: &[i32],
        weights: Values<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.engine.call(&[], || crate::call::lender::steady(|| {
        let edges =
            if is_packed { self.runs.iter().map(Range::len).sum() } else { self.edge_count };
        require!(
            post.len() == edges,
            "post has {} elements, but there are {edges} edges",
            post.len()
        );
        out.layout().check_writable()?;
        let limit = out.layout().only_axis("out")?.len;
        require!(limit <= MAX_SLOTS, "out has {limit} elements, which passes the limit of 2^31");
        // Each run's first edge, and where `post` has it.
        let places = self.runs.iter().scan(0, |packed, run| {
            let start = if is_packed { *packed } else { run.start };
            *packed += run.len();
            Some((run.start, start..start + run.len()))
        });
        with_element!(out.layout().element_type(), T => {
            let weights = load::<T>(weights, edges)?;
            // The rows are far apart, and would otherwise be fetched one after another.
            for (_, place) in places.clone().take(PREFETCHED_ROWS) {
                prefetch_run(post[place.clone()].as_ptr(), place.len().min(128));
            }
            if !are_below(self.engine.target, places.clone().map(|(_, place)| &post[place]), limit) {
                for (edge, place) in places.clone() {
                    first_outside("post", edge, post[place].iter().map(|&index| index.into()), limit)?;
                }
            }
            let kernel = Kernel::<T>::new(self.engine, Op::Sum);
            with_dense(self.engine, out, |values| {
                let mut slots = Slots { first: 0, width: 1, values };
                for (_, place) in places {
                    let load = match weights {
                        Load::Each(weights) => Load::Each(&weights[place.clone()]),
                        constant => constant,
                    };
                    kernel.scatter_values(load, &post[place], &mut slots);
                }
                Ok(())
            })
        })
}))
    }
}

fn load<T: Element>(weights: Values<'_>, edges: usize) -> Result<Load<'_, T>> {
    match weights {
        Values::Constant(weight) => super::constant(weight).map(Load::Constant),
        Values::Of(view) => {
            let weights = view
                .as_slice()
                .ok_or_else(|| invalid!("weights must be a plain slice of {}", T::TYPE))?;
            require!(
                weights.len() == edges,
                "weights has {} elements, but post has {edges}",
                weights.len()
            );
            Ok(Load::Each(weights))
        }
    }
}
