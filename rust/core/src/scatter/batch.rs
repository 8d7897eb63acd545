//! Reading edges as slices, for the inner loops.

use std::ops::Range;

use super::Values;
use super::edges::Edges;
use super::index::{IndexBuffers, NOWHERE, all_below};
use crate::call::Scratch;
use crate::compact::Selection;
use crate::exec::pieces;
use crate::kernel::Kernel;
use crate::simd::vectorized;
use crate::view::{Region, STAGE, Source, Span, Walk};
use crate::{Element, Op, View};

/// What the edges of a [`Batch`] carry.
#[derive(Clone, Copy)]
pub(super) enum Carried<'a, T> {
    /// Edge `i` carries row `i`.
    Each(&'a [T]),
    /// Edge `i` carries row `picks[i]`.
    Picked { table: &'a [T], picks: &'a [i32] },
    /// Each edge carries this one value.
    Constant(T),
}

/// Some columns of consecutive edges. Its indices may be out of range, and may even be changing.
#[derive(Clone, Copy)]
pub(super) struct Batch<'a, T> {
    pub targets: &'a [i32],
    pub carried: Carried<'a, T>,
    /// A flag for each element that is carried, if any may be absent. Those read as neutral values.
    pub present: Option<&'a [i8]>,
    pub first_edge: usize,
    pub first_column: usize,
    pub width: usize,
}

/// Room for targets that can't be borrowed.
#[derive(Default)]
pub(super) struct TargetBuffers {
    given: IndexBuffers,
    present: Scratch<i8>,
    masked: Scratch<i32>,
    renumbered: Scratch<i32>,
}

/// Room for the edges that [`Batch::select`] keeps.
#[derive(Default)]
pub(super) struct SelectionBuffers<T> {
    targets: Scratch<i32>,
    picks: Scratch<i32>,
    values: Scratch<T>,
}

#[derive(Default)]
struct BatchBuffers<T> {
    targets: TargetBuffers,
    picks: IndexBuffers,
    values: Scratch<T>,
    weights: Scratch<T>,
    present: Scratch<i8>,
}

impl<T: Element> Carried<'_, T> {
    #[inline]
    fn slice(self, edges: Range<usize>, width: usize) -> Self {
        match self {
            Self::Each(values) => Self::Each(&values[edges.start * width..edges.end * width]),
            Self::Picked { table, picks } => Self::Picked { table, picks: &picks[edges] },
            Self::Constant(_) => self,
        }
    }
}

impl<'a, T: Element> Batch<'a, T> {
    #[inline]
    pub fn new(
        first_edge: usize,
        targets: &'a [i32],
        carried: Carried<'a, T>,
        width: usize,
    ) -> Self {
        Self { targets, carried, present: None, first_edge, first_column: 0, width }
    }

    #[inline]
    pub fn slice(self, edges: Range<usize>) -> Self {
        let carried = self.carried.slice(edges.clone(), self.width);
        Self::new(edges.start, &self.targets[edges], carried, self.width)
    }

    /// The edges of single values that `selection` marks.
    pub fn select(self, selection: &Selection, buffers: &'a mut SelectionBuffers<T>) -> Self {
        let carried = match self.carried {
            Carried::Each(values) => {
                Carried::Each(selected(selection, values, &mut buffers.values))
            }
            Carried::Picked { table, picks } => {
                Carried::Picked { table, picks: selected(selection, picks, &mut buffers.picks) }
            }
            constant @ Carried::Constant(_) => constant,
        };
        let targets = selected(selection, self.targets, &mut buffers.targets);
        Self::new(self.first_edge, targets, carried, 1)
    }
}

pub(super) fn selected<'s, T: Element>(
    selection: &Selection,
    values: &[T],
    scratch: &'s mut Scratch<T>,
) -> &'s [T] {
    let own = &mut scratch.take(values.len())[..selection.count()];
    selection.compress(1, values, own);
    own
}

impl<'a> Edges<'a> {
    /// The arguments themselves, as one batch, if they are slices. It lasts until the next pause.
    #[inline]
    pub fn borrow<T: Element>(&self) -> Option<Batch<'a, T>> {
        let targets = self
            .targets
            .view
            .as_slice()
            .filter(|_| self.numbers.is_none() && self.target_mask.is_none())?;
        let picks = match self.picks {
            Some(picks) => Some(picks.view.as_slice()?),
            None => None,
        };
        Some(Batch::new(0, targets, self.borrow_values(picks)?, self.width))
    }

    #[inline]
    pub fn borrow_values<'s, T: Element>(&self, picks: Option<&'s [i32]>) -> Option<Carried<'s, T>>
    where
        'a: 's,
    {
        match self.values {
            Values::Constant(value) => value.get().map(Carried::Constant),
            Values::Of(view) => {
                let table = view.as_slice().filter(|_| self.weights.is_none())?;
                Some(picks.map_or(Carried::Each(table), |picks| Carried::Picked { table, picks }))
            }
        }
    }

    /// The targets of some `edges`, which must fit a staging buffer.
    pub fn read_targets<'s>(&self, edges: Range<usize>, buffers: &'s mut TargetBuffers) -> &'s [i32]
    where
        'a: 's,
    {
        let mut targets = self.targets.read(self.engine, edges.clone(), &mut buffers.given);
        if let Some(view) = self.target_mask
            && let Some(presence) = Source::<f64>::new(self.engine, view).presence()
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

    /// Calls `visit` on the edges in order, at most `most` at a time, with no pause. Returns whether
    /// it met them all: it may leave out a batch that picks a row out of range.
    pub fn for_each_batch<T: Element>(
        &self,
        kernel: Kernel<T>,
        most: usize,
        visit: &mut dyn FnMut(Batch<'_, T>),
    ) -> bool {
        if let Some(all) = self.borrow() {
            self.runs.pieces(most).for_each(|edges| visit(all.slice(edges)));
            return true;
        }
        let (engine, width, mut buffers) = (self.engine, self.width, BatchBuffers::default());
        let is_borrowed = self.borrow_values::<T>(None).is_some();
        let most = most.min(if is_borrowed { STAGE } else { STAGE.div_ceil(width) });
        let mut is_complete = true;
        for edges in self.runs.pieces(most) {
            let targets = self.read_targets(edges.clone(), &mut buffers.targets);
            let picks =
                self.picks.map(|picks| picks.read(engine, edges.clone(), &mut buffers.picks));
            if let Some(mut carried) = self.borrow_values(picks) {
                if picks.is_none() {
                    carried = carried.slice(edges.clone(), width);
                }
                visit(Batch::new(edges.start, targets, carried, width));
                continue;
            }
            let values = self.values.view().expect("a constant has the output's type");
            let (picks_view, picked);
            let (view, rows) = match picks {
                None => (values, edges.clone()),
                Some(picks)
                    if all_below(engine.target, picks, self.picks.map_or(0, |all| all.limit)) =>
                {
                    picks_view = View::new(picks);
                    picked = values
                        .picked(&picks_view)
                        .expect("a batch is no larger than a row or a stage");
                    (&picked, 0..edges.len())
                }
                Some(_) => {
                    is_complete = false;
                    continue;
                }
            };
            let (first, row) = view.layout().axes().split_first().expect("values have rows");
            let (rows, row) = (Span::along(0, first).slice(rows), Walk::new(0, row));
            let source = Source::new(engine, view).absent_as(neutral(kernel));
            for columns in pieces(0..width, STAGE) {
                // Single values go as one long row, which is what staging is quickest at.
                let region = if width == 1 {
                    rows.into()
                } else {
                    Region { rows, columns: row.span(columns.clone()) }
                };
                let values = buffers.values.take(region.len());
                source.copy(region, values);
                let present = source
                    .presence()
                    .filter(|_| self.has_absent_values())
                    .map(|flags| flags.read(region, &mut buffers.present));
                if let Some(weights) = self.weights {
                    let walk = weights.layout().walk();
                    let weights = Source::new(engine, weights);
                    let weights = weights.read(walk.span(edges.clone()), &mut buffers.weights);
                    weigh(values, weights, present, neutral(kernel));
                }
                let batch = Batch::new(edges.start, targets, Carried::Each(values), columns.len());
                visit(Batch { present, first_column: columns.start, ..batch });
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
        1 => {
            values.iter_mut().zip(weights).for_each(|(value, &weight)| *value = value.times(weight))
        }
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
