//! The edges of a scatter, and their reading as slices.

use std::ops::Range;

use super::{Values, index::*, runs::Runs};
use crate::{base::*, exec::Engine, loops::scatter::*, loops::*, simd::*, view::*};

/// Edge `i` carries row `i` or `picks[i]` of the values, times `weights[i]`, to slot `targets[i]`.
#[derive(Clone, Copy)]
pub(super) struct Edges<'a> {
    pub engine: &'a Engine,
    pub runs: Runs<'a>,
    pub values: Values<'a>,
    pub picks: Option<Index<'a>>,
    pub weights: Option<&'a View<'a>>,
    pub targets: Index<'a>,
    /// Single values whose absent elements count as absent targets.
    pub target_mask: Option<&'a View<'a>>,
    /// Other numbers for the targets, in a private table.
    pub numbers: Option<&'a SlotNumbers>,
    /// Whether what each edge carries is multiplied by `SHRINKING`.
    pub shrinks: bool,
    /// Whether a slot is likely to be crowded, once the edges have been counted.
    pub has_crowd: Option<bool>,
    /// The elements in a row.
    pub width: usize,
}

type Visit<'v, T> = &'v mut dyn FnMut(EdgeBatch<'_, T>);

/// Room for targets that can't be borrowed.
#[derive(Default)]
pub(super) struct TargetBuffers {
    given: IndexRoom,
    present: Scratch<i8>,
    masked: Scratch<i32>,
    renumbered: Scratch<i32>,
}

impl<'a> Edges<'a> {
    /// An edge with a row of `width` elements for each of `targets`.
    pub fn new(engine: &'a Engine, values: Values<'a>, targets: Index<'a>, width: usize) -> Self {
        let runs = Runs::first(targets.len());
        let (picks, weights, target_mask, numbers, shrinks) = (None, None, None, None, false);
        Self {
            engine,
            runs,
            values,
            picks,
            weights,
            targets,
            target_mask,
            numbers,
            shrinks,
            has_crowd: None,
            width,
        }
    }

    /// Whether an edge that has a target may lack some of its elements.
    pub fn has_absent_values(&self) -> bool {
        self.target_mask.is_none() && self.values.view().is_some_and(View::is_masked)
    }

    /// Cuts the edges into rounds, and pauses before each.
    pub fn rounds<T: Element>(&self) -> impl Iterator<Item = Self> {
        // Rows that need no staging go a vector at a time.
        let is_borrowed = self.borrow_values::<T>(None).is_some();
        let steps = if is_borrowed { self.width.div_ceil(8) } else { self.width };
        self.runs.rounds(self.engine, steps).map(|runs| Self { runs, ..*self })
    }

    /// The arguments themselves, as one batch, if they are slices. It lasts until the next pause.
    pub fn borrow<T: Element>(&self) -> Option<EdgeBatch<'a, T>> {
        let is_given = self.numbers.is_none() && self.target_mask.is_none();
        let targets = self.targets.view.as_slice().filter(|_| is_given)?;
        let picks = if let Some(picks) = self.picks { Some(picks.view.as_slice()?) } else { None };
        Some(EdgeBatch::new(0, targets, self.borrow_values(picks)?, self.width))
    }

    pub fn borrow_values<T: Element>(&self, picks: Option<&'a [i32]>) -> Option<Carried<'a, T>> {
        match self.values {
            Values::Constant(value) => value.get().map(Carried::Constant),
            Values::Of(view) => {
                let table = view.as_slice().filter(|_| self.weights.is_none() && !self.shrinks)?;
                Some(picks.map_or(Carried::Each(table), |picks| Carried::Picked { table, picks }))
            }
        }
    }

    /// The targets of some `edges`, which must fit a staging buffer.
    pub fn read_targets(&self, edges: Range<usize>, buffers: &'a mut TargetBuffers) -> &'a [i32] {
        let mut targets = self.targets.read(self.engine, edges.clone(), &mut buffers.given);
        if let Some(view) = self.target_mask
            && let Some(presence) = Source::<f64>::new(self.engine, view).presence::<i8>()
        {
            let flags = presence.read(view.layout().walk().span(edges), &mut buffers.present);
            let masked = buffers.masked.take(flags.len());
            vectorized!(self.engine.target, _isa => {
                for ((masked, &target), &flag) in masked.iter_mut().zip(targets).zip(flags) {
                    *masked = target | if flag == 0 { NOWHERE } else { 0 };
                }
            });
            targets = masked;
        }
        self.numbers.map_or(targets, |numbers| numbers.look_up(targets, &mut buffers.renumbered))
    }

    /// As [`batches`](Self::batches), for all rounds.
    pub fn all_batches<T: Element>(&self, kernel: Kernel<T>, visit: Visit<'_, T>) -> bool {
        let rounds = self.rounds::<T>();
        rounds.fold(true, |all, round| round.batches(kernel, usize::MAX, visit) & all)
    }

    /// Calls `visit` on the edges in order, at most `most` at a time, with no pause. Returns whether
    /// it met them all: it may leave out a batch that picks a row out of range.
    pub fn batches<T: Element>(&self, kernel: Kernel<T>, most: usize, visit: Visit<'_, T>) -> bool {
        if let Some(all) = self.borrow() {
            self.runs.pieces(most).for_each(|edges| visit(all.slice(edges)));
            return true;
        }
        let (engine, width, neutral) = (self.engine, self.width, neutral(kernel));
        let (mut target_room, mut pick_room) = Default::default();
        let (mut stage, mut weight_stage, mut flags) = <(Scratch<T>, _, _)>::default();
        let is_borrowed = self.borrow_values::<T>(None).is_some();
        let most = most.min(if is_borrowed { STAGE } else { STAGE.div_ceil(width) });
        let mut is_complete = true;
        for edges in self.runs.pieces(most) {
            let targets = self.read_targets(edges.clone(), &mut target_room);
            let picks = self.picks.map(|picks| picks.read(engine, edges.clone(), &mut pick_room));
            if let Some(all) = self.borrow_values(picks) {
                let carried = if picks.is_some() { all } else { all.slice(edges.clone(), width) };
                visit(EdgeBatch::new(edges.start, targets, carried, width));
                continue;
            }
            let limit = self.picks.map_or(0, |all| all.limit);
            if picks.is_some_and(|picks| !are_below(engine.target, [picks], limit)) {
                is_complete = false;
                continue;
            }
            let values = self.values.view().expect("a constant has the output's type");
            let picks = picks.map(View::new);
            let picked = picks.as_ref().map(|picks| values.picked(picks)).transpose();
            let picked = picked.expect("a batch is no larger than a row or a stage");
            let view = picked.as_ref().unwrap_or(values);
            let rows = if picked.is_some() { 0..edges.len() } else { edges.clone() };
            let (first, row) = view.layout().axes().split_first().expect("values have rows");
            let (rows, row) = (Span::along(0, first).slice(rows), Walk::new(0, row));
            let source = Source::new(engine, view).absent_as(neutral);
            let presence = source.presence().filter(|_| self.has_absent_values());
            for columns in pieces(0..width, STAGE) {
                // Single values go as one long row, which is what staging is quickest at.
                let matrix = Region { rows, columns: row.span(columns.clone()) };
                let region = if width == 1 { rows.into() } else { matrix };
                let values = source.stage(region, &mut stage);
                let present = presence.map(|presence| presence.read(region, &mut flags));
                if let Some(weights) = self.weights {
                    let (walk, weights) = (weights.layout().walk(), Source::new(engine, weights));
                    let weights = weights.read(walk.span(edges.clone()), &mut weight_stage);
                    weigh(values, weights, present, neutral);
                }
                if self.shrinks {
                    shrink(values);
                }
                let (carried, first_edge) = (Carried::Each(values), edges.start);
                let (first_column, width) = (columns.start, columns.len());
                visit(EdgeBatch { targets, carried, present, first_edge, first_column, width });
            }
        }
        is_complete
    }
}

/// The value that changes no total. That of a floating sum is `-0.0`: adding `+0.0` would lose a sign.
fn neutral<T: Element>(kernel: Kernel<T>) -> T {
    let is_floating_sum = T::TYPE.is_float() && matches!(kernel.op, Op::Sum | Op::Mean);
    if is_floating_sum { T::from_raw(1 << (T::BITS - 1)) } else { kernel.identity() }
}

/// Multiplies each row of `values` by its weight. Absent elements stay `neutral`.
fn weigh<T: Element>(values: &mut [T], weights: &[T], present: Option<&[i8]>, neutral: T) {
    assert!(T::TYPE.is_float(), "weights widen to no other type");
    match values.len() / weights.len() {
        1 => values.iter_mut().zip(weights).for_each(|(value, &by)| *value = value.times(by)),
        width => {
            for (row, &weight) in values.chunks_exact_mut(width).zip(weights) {
                row.iter_mut().for_each(|value| *value = value.times(weight));
            }
        }
    }
    for (value, &flag) in values.iter_mut().zip(present.unwrap_or_default()) {
        *value = if flag == 0 { neutral } else { *value };
    }
}
