//! Windows whose results depend on their own elements and the width alone.
//!
//! Nothing is ever taken out of a running total. The [`tree`] merges stretches of 1, 2, 4, ... elements
//! in the same way for every window, and [`folds`] says what its states are for each kind of result.

mod folds;
mod tree;

use std::ops::Range;

use super::{aggregate::Aggregate, extremes::*};
use crate::{base::*, exec::Engine, groups::*, view::*};
use folds::Fold;

impl Engine {
    /// Writes an aggregate of the elements `i - width + 1` to `i` along `axis`, of those that exist and are
    /// present, to element `i` of `out`. That has the input's shape, or is flat.
    ///
    /// ```
    /// use tilefold::{Engine, Op, View, ViewMut};
    ///
    /// let mut means = [0.0; 4];
    /// Engine::new().rolling(Op::Mean, &View::new(&[4e17, 1.0, 2.0, 3.0]), 0, 2, &mut ViewMut::new(&mut means))?;
    /// assert_eq!(means, [4e17, 2e17, 1.5, 2.5]);
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the axis is missing, the width is 0, or the type or shape of `out` doesn't fit.
    pub fn rolling<'a>(
        &self,
        aggregate: impl Into<Aggregate>,
        input: impl Into<Input<'a>>,
        axis: isize,
        width: usize,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.roll(aggregate.into(), input.into(), axis, width, out)
    }

    fn roll(
        &self,
        aggregate: Aggregate,
        input: Input<'_>,
        axis: isize,
        width: usize,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let (layout, element) = (input.layout(out), out.layout().element_type());
        let axis = layout.resolve_axis("axis", axis)?;
        let (len, size, own) = (layout.axes()[axis].len, layout.size(), layout.element_type());
        require!(width > 0, "width = 0 must be 1 or more");
        aggregate.check("Rolling", layout, width.min(len), out.layout())?;
        let is_extreme = matches!(aggregate, Aggregate::Op(Op::Min | Op::Max));
        let held = |view| if is_extreme { as_held_by(view, element) } else { Ok(view.clone()) };
        let view = input.view().map(held).transpose()?;
        let groups =
            Groups::lines(view.as_ref().map_or(layout, View::layout), axis, None, out.layout())?;
        let sink = Sink::new(self, out);
        let source = view.as_ref().map_or(input, Input::Apart).source(self, sink);
        let fold = Fold { target: self.target, aggregate, source, types: [own, element], width };
        self.call(input.views(), || {
            let is_in_place = input.view().is_none_or(View::is_overwritten);
            Roller::new(self, fold, len.min(size), groups.grid().groups.len(), is_in_place)?
                .run(self, &groups, sink)
        })
    }
}

struct Roller<'a> {
    fold: Fold<'a>,
    /// The members before an output that its window reaches, and the outputs of a line that are computed together.
    reach: usize,
    block: usize,
    /// The most lines that are computed together.
    lanes: usize,
    space: Space,
    /// Where the output is the input: room for the results of a round, and the members in one.
    rounds: Option<(Space, usize)>,
}

impl<'a> Roller<'a> {
    fn new(
        engine: &Engine,
        fold: Fold<'a>,
        len: usize,
        lines: usize,
        is_in_place: bool,
    ) -> Result<Self> {
        let (reach, least) =
            (fold.width.min(len).saturating_sub(1), (WINDOW_BLOCK / engine.weigh(1)).max(4));
        // A block's windows also need what lies before it, which should be the smaller part of the work.
        let block = (4 * reach).min(reach.max(16 * least)).max(least).min(len).max(1);
        let span = (block + reach).min(len).max(1);
        let lanes = (16 * WINDOW_BLOCK / span)
            .clamp(1, if span < LINE_LANES { WINDOW_BLOCK / span } else { LINE_LANES / 4 })
            .min(lines.max(1));
        let round = (TASKS_PER_THREAD * engine.threads() * block.max(32 * least)).min(len);
        let staged =
            || Space::for_tasks::<i64>(engine, lines, round.next_multiple_of(block) * lanes);
        let rounds = (is_in_place && len > 4 * block).then(staged).transpose()?;
        let space =
            Space::for_tasks::<i64>(engine, lines * len.div_ceil(block), fold.room(span * lanes))?;
        Ok(Self { fold, reach, block, lanes, space, rounds: rounds.map(|space| (space, round)) })
    }

    fn run(&self, engine: &Engine, groups: &Groups<'_>, sink: Sink<'_>) -> Result<()> {
        let levels = 2 + (self.reach + 1).ilog2() as usize;
        let needs = Needs {
            elements: 1,
            widths: self.lanes..self.lanes,
            least_columns: if self.lanes > 1 { 2 } else { usize::MAX },
            short: LINE_LANES,
            whole: [4 * self.block; 2],
            ..Needs::rows(16 * levels * self.fold.planes())
        };
        groups.run(engine, &needs, sink, &|batch, out| self.roll(batch, out)).map(drop)
    }

    /// All goes from the far end, so that no window reads what was written.
    fn roll(&self, batch: &mut Batch<'_>, out: Claim<'_>) {
        let (element, part) = (self.fold.types[1], batch.part.clone());
        // These take an `out` that has a row for each line.
        let store = |out: Claim<'_>, results: &[i64]| {
            store_words(out.transposed_if(part.runs_down()), element, results)
        };
        let write = |members, mut out: Claim<'_>| {
            self.blocks(&part, members, &mut |places, results| store(out.columns(places), results))
        };
        if !batch.is_cut() {
            return write(part.members.clone(), out.transposed_if(part.runs_down()));
        }
        let Some((space, len)) = &self.rounds else {
            return batch.for_each(self.block, out, &|some, out| {
                write(some.members.clone(), out.transposed_if(part.runs_down()))
            });
        };
        let mut out = out.transposed_if(part.runs_down());
        let spanned = |places: Range<usize>| places.start * part.count()..places.end * part.count();
        for members in pieces(part.members.clone(), *len).rev() {
            let mut round = batch.narrowed(part.with_members(members.clone()));
            let room = members.len().next_multiple_of(self.block) * part.count();
            space.with(room, |staged: &mut [i64]| {
                round.map(self.block, staged, &|some, staged| {
                    self.blocks(&part, some.members.clone(), &mut |places, results| {
                        staged[spanned(places)].copy_from_slice(results);
                    })
                });
                let tasks = out.columns(members.clone()).by_columns(self.block);
                round.share(tasks, |(places, out)| store(out, &staged[spanned(places)]));
            });
        }
    }

    /// Gives `emit` the results for some `members`, a block at a time, with their places among those.
    fn blocks(
        &self,
        part: &Part,
        members: Range<usize>,
        emit: &mut dyn FnMut(Range<usize>, &[i64]),
    ) {
        let lines = if part.runs_down() { part.count() } else { 1 };
        let block = self.block.min((self.block / lines).max(4 * self.reach)).max(1);
        for outputs in pieces(members.clone(), block).rev() {
            let read = part.with_members(outputs.start.saturating_sub(self.reach)..outputs.end);
            let places = outputs.start - members.start..outputs.end - members.start;
            let first = outputs.start - read.members.start;
            self.space.with(self.fold.room(read.len()), |room| {
                emit(places.clone(), self.fold.results(&read, first, room))
            });
        }
    }
}
