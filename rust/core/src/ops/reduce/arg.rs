//! Finding where the minimum or maximum is: reduce first, then search for the first equal value.
//! Both steps vectorise, and ties go to the first index on any number of threads.

use super::fold::Folder;
use crate::{base::*, exec::Engine, groups::*, loops::*, ops::call::one_result, view::*};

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
            self.find_args(op, input, &Groups::of(&split, out.layout())?, out)
        })?;
        Ok(usize::try_from(index.to_whole()).ok())
    }

    /// Writes the first index along `axis` that holds the minimum or maximum. `out` holds `I32` or
    /// `I64`, and is shaped as for [`along`](Self::along). A group with no element present gives -1.
    ///
    /// # Errors
    ///
    /// If `op` is neither `Min` nor `Max`, a group is empty, or `out` doesn't fit.
    pub fn arg_along(&self, op: Op, input: &View, axis: isize, out: &mut ViewMut) -> Result<()> {
        let index = input.layout().resolve_axis("axis", axis)?;
        let split = Split::of(input.layout().axes(), 1 << index);
        let len = split.reduced[0].len;
        out.layout().check_positions("out", len)?;
        let groups = Groups::of(&split, out.layout())?;
        check_arg(op, if out.layout().size() > 0 { len } else { 1 })?;
        self.find_args(op, input, &groups, out)
    }

    fn find_args(&self, op: Op, input: &View, groups: &Groups, out: &mut ViewMut) -> Result<()> {
        let (sink, grid) = (Sink::new(self, out), groups.grid());
        self.call(&[input], || {
            with_element!(input.value_type(), T => {
                let folder = Folder::new(Kernel::<T>::new(self, op), Source::new(self, input));
                let needs = Needs { least_columns: 8, ..folder.needs(self, &grid) };
                let needs = Needs { cost: 2 * needs.cost, short: SHORT_ARG_GROUP, ..needs };
                groups.run(self, &needs, sink, &|batch, out| folder.find(batch, out)).map(drop)
            })
        })
    }
}

fn check_arg(op: Op, group_len: usize) -> Result<()> {
    op.check_has_index()?;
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
        let (part, block) = (&batch.part, kernel.span(BLOCK_LEVEL));
        let leaf = if part.runs_down() { kernel.tile() } else { block };
        // A long row is searched once, from the block that has its extreme.
        let is_long = || part.members.len() > self.source.piece_len(part.line(0)).min(4 * block);
        let defers = !part.runs_down() && (batch.is_cut() || is_long());
        let merge = |rows: &mut [Best], bests: &mut [Best]| {
            bests.copy_from_slice(&rows[..bests.len()]);
            for row in rows.chunks_exact(bests.len()) {
                for (best, &next) in bests.iter_mut().zip(row) {
                    let [old, new] = [best[0], next[0]].map(|bits| T::from_raw(bits as u64));
                    let is_beaten = best[1] == NO_MEMBER || !old.attains(kernel.apply(old, new));
                    *best = if next[1] != NO_MEMBER && is_beaten { next } else { *best };
                }
            }
        };
        // Columns number their rows in 32 bits.
        let tree = Tree { leaf, radix: 2, longest: 1 << 30 };
        batch.fold(tree, bests, &|part, bests| self.update(part, defers, bests), &merge);
        let (part, indices) = (&batch.part, stage.take(bests.len()));
        for (group, (index, &mut [bits, first])) in indices.iter_mut().zip(bests).enumerate() {
            *index = first;
            if defers && first != NO_MEMBER {
                let rest = part.with_members(first as usize..part.members.end).line(group);
                let found = self.find_in(&self.source, rest, T::from_raw(bits as u64));
                // The value is missing only if another thread has changed it.
                *index += found.unwrap_or(0) as i64;
            }
        }
        out.store(indices);
    }

    fn update(&self, part: &Part<'_>, defers: bool, bests: &mut [Best]) {
        let (kernel, source, mut stage) = (self.kernel, &self.source, Scratch::default());
        let found = |extreme: T, first: Option<usize>| {
            let member = first.map_or(NO_MEMBER, |at| (part.members.start + at) as i64);
            [extreme.to_raw() as i64, member]
        };
        if part.runs_down() {
            let mut firsts = Scratch::default();
            let (extremes, firsts) = (stage.take(bests.len()), firsts.take(bests.len()));
            self.fold(part, extremes);
            self.locate(part.region(), extremes, firsts);
            for ((best, &extreme), &first) in bests.iter_mut().zip(&*extremes).zip(&*firsts) {
                *best = found(extreme, (first != i32::MAX).then_some(first as usize));
            }
            return;
        }
        for (group, best) in bests.iter_mut().enumerate() {
            let line = part.line(group);
            let (extreme, first) = if defers {
                self.best_block(line)
            } else {
                let values = source.read(line, &mut stage);
                let extreme = kernel.fold(values);
                (extreme, find(kernel.target, values, extreme).unwrap_or(0))
            };
            // An absent element reads as the identity, so that is held by the first one that is present.
            let flags = source.presence().filter(|_| kernel.identity().attains(extreme));
            *best =
                found(extreme, flags.map_or(Some(first), |flags| self.find_in(&flags, line, 1_i8)));
        }
    }

    /// The extreme of a `line`, and the start of the first block that holds it.
    fn best_block(&self, line: Span<'_>) -> (T, usize) {
        let (kernel, starts) = (self.kernel, (0..).step_by(self.kernel.span(BLOCK_LEVEL)));
        let blocks = kernel.fold_blocks(&self.source, line).zip(starts);
        let stays = |best: T, next: T| best.attains(kernel.apply(best, next));
        blocks.fold((kernel.identity(), 0), |old, new| if stays(old.0, new.0) { old } else { new })
    }

    fn find_in<F: Element>(&self, source: &Source<F>, span: Span<'_>, wanted: F) -> Option<usize> {
        let mut stage = Scratch::default();
        pieces(0..span.len(), source.piece_len(span)).find_map(|piece| {
            let values = source.read(span.slice(piece.clone()), &mut stage);
            Some(piece.start + find(self.kernel.target, values, wanted)?)
        })
    }

    /// Finds the first row of each column that holds its extreme, or else `i32::MAX`.
    fn locate(&self, region: Region<'_>, extremes: &[T], firsts: &mut [i32]) {
        let (mut stage, mut flags) = (Scratch::default(), Scratch::default());
        let (presence, len) = (self.source.presence(), region.rows.len());
        // With every element present, an extreme is missing only if another thread has changed it.
        firsts.fill(if presence.is_some() { i32::MAX } else { len as i32 - 1 });
        let is_borrowed = extremes.len() >= 256 && region.columns.is_contiguous();
        for rows in pieces(0..len, if is_borrowed { 1 } else { STAGE.div_ceil(extremes.len()) }) {
            let (first, region) = (rows.start as i32, region.rows(rows));
            let flags = presence.map(|presence| presence.read(region, &mut flags));
            let values = self.source.read(region, &mut stage);
            mark_extremes(self.kernel.target, first, values, flags, extremes, firsts);
        }
    }
}
