//! Finding where the minimum or maximum is: reduce first, then search for the first equal value.
//! Both steps vectorise, and ties go to the first index on any number of threads.

use super::fold::Folder;
use crate::base::tuning::{SHORT_ARG_GROUP, STAGE};
use crate::base::{
    Element, ElementType, Op, Result, Scratch, invalid, pieces, require, with_element,
};
use crate::exec::Engine;
use crate::groups::{Batch, Groups, Needs, Part, Split, Tree};
use crate::loops::keys::{find, mark_extremes};
use crate::loops::{BLOCK_LEVEL, Kernel};
use crate::ops::call::one_result;
use crate::view::{Claim, Region, Sink, Source, Span, View, ViewMut};

impl Engine {
    /// The first row-major index that holds the minimum or maximum of `input`.
    ///
    /// # Errors
    ///
    /// If `op` is neither `Min` nor `Max`, or no element of `input` is present.
    pub fn arg(&self, op: Op, input: &View<'_>) -> Result<usize> {
        self.arg_of_present(op, input)?
            .ok_or_else(|| invalid!("every element is absent, so none is the {op}"))
    }

    /// As [`arg`](Self::arg), but gives `None` if every element is absent.
    ///
    /// # Errors
    ///
    /// If `op` is neither `Min` nor `Max`, or `input` is empty.
    pub fn arg_of_present(&self, op: Op, input: &View<'_>) -> Result<Option<usize>> {
        check_arg(op, input.layout().size())?;
        let split = Split::whole(input.layout());
        let index = one_result(ElementType::I64, |out| {
            self.find_extremes(op, input, &Groups::of(&split, out.layout())?, out)
        })?;
        Ok(usize::try_from(index.to_whole()).ok())
    }

    /// Writes the first index along `axis` that holds the minimum or maximum. `out` holds `I32` or
    /// `I64`, and is shaped as for [`along`](Self::along). A group with no element present gives -1.
    ///
    /// # Errors
    ///
    /// If `op` is neither `Min` nor `Max`, a group is empty, or `out` doesn't fit.
    pub fn arg_along(
        &self,
        op: Op,
        input: &View<'_>,
        axis: isize,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let index = input.layout().resolve_axis("axis", axis)?;
        let split = Split::of(input.layout().axes(), 1 << index);
        let len = split.reduced[0].len;
        out.layout().check_positions("out", len)?;
        let groups = Groups::of(&split, out.layout())?;
        check_arg(op, if out.layout().size() > 0 { len } else { 1 })?;
        self.find_extremes(op, input, &groups, out)
    }

    fn find_extremes(
        &self,
        op: Op,
        input: &View<'_>,
        groups: &Groups<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let (sink, grid) = (Sink::new(self, out), groups.grid());
        self.call(&[input], || with_element!(input.value_type(), T => {
    let folder = Folder::new(Kernel::<T>::new(self, op), Source::new(self, input));
    let needs = folder.needs(self, &grid);
    let needs = Needs { cost: 2 * needs.cost, short: SHORT_ARG_GROUP, least_columns: 8, ..needs };
    groups.run(self, &needs, sink, &|batch, out| folder.find(batch, out))
})).map(drop)
    }
}

fn check_arg(op: Op, group_len: usize) -> Result<()> {
    require!(matches!(op, Op::Min | Op::Max), "op = {op}, but only MIN and MAX have an index");
    require!(group_len > 0, "an empty group has no {op}: it needs at least 1 element");
    Ok(())
}

/// The bits of the extreme of some members, and the first member that may hold it, or [`NO_MEMBER`].
type Best = [i64; 2];

/// Stands for a member where none is present.
const NO_MEMBER: i64 = -1;

impl<T: Element> Folder<'_, T> {
    fn find(&self, batch: &mut Batch<'_>, out: Claim<'_>) {
        let (kernel, mut room, mut stage) = (self.kernel, Scratch::default(), Scratch::default());
        let bests: &mut [Best] = room.take_any(batch.part.count());
        // A long row is searched once, in the piece that has its extreme.
        let defers = batch.is_cut() && !batch.part.runs_down();
        let leaf = if batch.part.runs_down() { kernel.tile() } else { kernel.span(BLOCK_LEVEL) };
        let merge = |rows: &mut [Best], bests: &mut [Best]| {
            bests.copy_from_slice(&rows[..bests.len()]);
            for row in rows.chunks_exact(bests.len()) {
                for (best, &next) in
                    bests.iter_mut().zip(row).filter(|(_, next)| next[1] != NO_MEMBER)
                {
                    let [old, new] = [best[0], next[0]].map(|bits| T::from_raw(bits as u64));
                    *best = if best[1] == NO_MEMBER || !old.attains(kernel.apply(old, new)) {
                        next
                    } else {
                        *best
                    };
                }
            }
        };
        batch.fold(
            Tree { leaf, radix: 2, longest: 1 << 30 },
            bests,
            &|part, bests| self.update(part, defers, bests),
            &merge,
        );
        let indices = stage.take(bests.len());
        for (group, (index, &mut [bits, first])) in indices.iter_mut().zip(bests).enumerate() {
            *index = first;
            if defers && first != NO_MEMBER {
                let rest =
                    batch.part.with_members(first as usize..batch.part.members.end).line(group);
                // The value is missing only if another thread has changed it.
                *index +=
                    self.find_in(&self.source, rest, T::from_raw(bits as u64)).unwrap_or(0) as i64;
            }
        }
        out.store(indices);
    }

    fn update(&self, part: &Part<'_>, defers: bool, bests: &mut [Best]) {
        let (mut extremes, mut firsts, mut stage) =
            (Scratch::default(), Scratch::default(), Scratch::default());
        let (extremes, firsts) = (extremes.take(bests.len()), firsts.take(bests.len()));
        if part.runs_down() {
            self.fold(part, extremes);
            self.locate(part.region(), extremes, firsts);
        }
        for group in (0..bests.len()).filter(|_| !part.runs_down()) {
            let line = part.line(group);
            let values = (!defers && line.len() <= self.source.piece_len(line))
                .then(|| self.source.read(line, &mut stage));
            let extreme = values.map_or_else(
                || self.kernel.fold_span(&self.source, line, &mut Scratch::default()),
                |values| self.kernel.fold(values),
            );
            let first = match (self.source.presence(), values) {
                // An absent element reads as the identity, so that is held by the first one that is present.
                (Some(presence), _) if self.kernel.identity().attains(extreme) => {
                    self.find_in(&presence, line, 1_i8)
                }
                _ if defers => Some(0),
                (_, Some(values)) => find(self.kernel.target, values, extreme).or(Some(0)),
                (_, None) => self.find_in(&self.source, line, extreme).or(Some(0)),
            };
            (extremes[group], firsts[group]) =
                (extreme, first.map_or(i32::MAX, |first| first as i32));
        }
        for ((best, extreme), &first) in bests.iter_mut().zip(&*extremes).zip(&*firsts) {
            let member = if first == i32::MAX {
                NO_MEMBER
            } else {
                part.members.start as i64 + i64::from(first)
            };
            *best = [extreme.to_raw() as i64, member];
        }
    }

    fn find_in<F: Element>(
        &self,
        source: &Source<'_, F>,
        span: Span<'_>,
        wanted: F,
    ) -> Option<usize> {
        let mut stage = Scratch::default();
        pieces(0..span.len(), source.piece_len(span)).find_map(|piece| {
            Some(
                piece.start
                    + find(self.kernel.target, source.read(span.slice(piece), &mut stage), wanted)?,
            )
        })
    }

    /// Finds the first row of each column that holds its extreme, or else `i32::MAX`.
    fn locate(&self, region: Region<'_>, extremes: &[T], firsts: &mut [i32]) {
        let (mut stage, mut flags, presence) =
            (Scratch::default(), Scratch::default(), self.source.presence());
        // With every element present, an extreme is missing only if another thread has changed it.
        firsts.fill(if presence.is_some() { i32::MAX } else { region.rows.len() as i32 - 1 });
        let is_borrowed = extremes.len() >= 256 && region.columns.is_contiguous();
        for rows in pieces(
            0..region.rows.len(),
            if is_borrowed { 1 } else { STAGE.div_ceil(extremes.len()) },
        ) {
            let (first, region) = (rows.start, region.rows(rows));
            let flags = presence.map(|presence| presence.read(region, &mut flags));
            mark_extremes(
                self.kernel.target,
                first as i32,
                self.source.read(region, &mut stage),
                flags,
                extremes,
                firsts,
            );
        }
    }
}
