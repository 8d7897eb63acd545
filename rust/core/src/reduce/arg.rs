//! Finding where the minimum or maximum is: reduce first, then search for the first equal value.
//! Both steps vectorise, and ties go to the first index on any number of threads.

use super::along::Split;
use super::groups::{Buffers, Groups};
use crate::call::{Scratch, lender};
use crate::element::{with_element, with_type};
use crate::error::{invalid, require};
use crate::exec::pieces;
use crate::kernel::BLOCK_LEVEL;
use crate::kernel::Kernel;
use crate::simd::{Target, vectorized};
use crate::view::{Region, STAGE, Sink, Source, Span, Walk};
use crate::{Element, Engine, Op, Result, View, ViewMut};

/// Groups shorter than this are searched side by side.
const SHORT_GROUP: usize = 32;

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
        let walk = input.layout().walk();
        self.call(&[input], || {
            with_element!(input.layout().element_type(), T => {
                let kernel = Kernel::<T>::new(self, op);
                let source = Source::new(self, input).absent_as(kernel.identity());
                Ok(usize::try_from(arg_of_sequence(self, kernel, &source, walk.all())).ok())
            })
        })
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
        let is_narrow = out.layout().check_positions("out", len)?;
        let out_axes = split.fit(out.layout())?;
        let has_groups = out.layout().size() > 0;
        check_arg(op, if has_groups { len } else { 1 })?;
        if !has_groups {
            return self.check_indices(input);
        }
        let (outputs, to) = Walk::pair_in_memory_order(&split.kept, &out_axes);
        let members = Walk::new(0, &split.reduced);
        let search = |emit: &(dyn Fn(usize, &[i64]) + Sync)| {
            with_element!(input.layout().element_type(), T => {
                let kernel = Kernel::<T>::new(self, op);
                let source = Source::new(self, input).absent_as(kernel.identity());
                let (outputs, members) = (outputs.all(), members.all());
                Groups { kernel, source, outputs, members }.arg(self, emit)
            })
        };
        self.call(&[input], || with_type!(is_narrow, I => {
            let sink = Sink::<I>::new(self, out);
            search(&|first, indices| {
                let narrow = |slots: &mut [I]| {
                    slots.iter_mut().zip(indices).for_each(|(slot, &index)| *slot = index as I);
                };
                // SAFETY: each output is emitted once, and `out` does not overlap itself.
                unsafe { sink.write(to.span(first..first + indices.len()), &mut Scratch::default(), narrow) };
            });
            Ok(())
        }, true => i32, false => i64))
    }
}

fn check_arg(op: Op, group_len: usize) -> Result<()> {
    require!(matches!(op, Op::Min | Op::Max), "op = {op}, but only MIN and MAX have an index");
    require!(group_len > 0, "an empty group has no {op}: it needs at least 1 element");
    Ok(())
}

/// The index of the first value in `span` that is the kernel's result, or -1. `span` is not empty.
fn arg_of_sequence<T: Element>(
    engine: &Engine,
    kernel: Kernel<T>,
    source: &Source<'_, T>,
    span: Span<'_>,
) -> i64 {
    let block = kernel.span(BLOCK_LEVEL);
    let (mut best, mut start) = (kernel.identity(), 0);
    if span.len() <= block {
        best = kernel.fold_span(source, span, &mut Scratch::default());
    } else {
        kernel.for_each_round(engine, source, span, |first, totals| {
            let better = kernel.apply(best, kernel.fold(totals));
            if !best.attains(better) {
                (best, start) =
                    (better, first + find(kernel.target, totals, better).unwrap_or(0) * block);
            }
        });
    }
    first_present(kernel, source, span, best).unwrap_or_else(|| {
        let candidates = span.slice(start..span.len().min(start + block));
        // The value is missing only if another thread has changed it.
        (start + find_in(kernel.target, source, candidates, best).unwrap_or(0)) as i64
    })
}

/// An absent element reads as the identity. So where that is the `best`, the answer is the first
/// element that is present, or -1.
fn first_present<T: Element>(
    kernel: Kernel<T>,
    source: &Source<'_, T>,
    span: Span<'_>,
    best: T,
) -> Option<i64> {
    let presence = source.presence().filter(|_| kernel.identity().attains(best))?;
    Some(find_in(kernel.target, &presence, span, 1).map_or(-1, |index| index as i64))
}

fn find_in<T: Element>(
    target: Target,
    source: &Source<'_, T>,
    span: Span<'_>,
    wanted: T,
) -> Option<usize> {
    let mut stage = Scratch::default();
    pieces(0..span.len(), source.piece_len(span)).find_map(|piece| {
        if piece.start > 0 && piece.start.is_multiple_of(1 << 20) {
            lender::pause();
        }
        Some(piece.start + find(target, source.read(span.slice(piece), &mut stage), wanted)?)
    })
}

impl<T: Element> Groups<'_, T> {
    /// Calls `emit` with the number of a first output, and the indices for it and some that follow.
    fn arg(&self, engine: &Engine, emit: &(dyn Fn(usize, &[i64]) + Sync)) {
        let (outputs, members) = (self.outputs.len(), self.members.len());
        let group = |output| self.members.shifted(self.outputs.offset(output));
        let is_side_by_side =
            members < SHORT_GROUP || (self.goes_across() && outputs >= 8 && members < 1 << 31);
        if !is_side_by_side
            && (outputs < 4 * engine.threads() || members > self.kernel.span(BLOCK_LEVEL))
        {
            return (0..outputs).for_each(|output| {
                lender::pause();
                emit(output, &[arg_of_sequence(engine, self.kernel, &self.source, group(output))]);
            });
        }
        let crew = engine.crew(2 * self.cost());
        let least = if self.goes_across() { 128 } else { 1 };
        crew.run(pieces(0..outputs, crew.task_len(outputs).max(least)), |task| {
            let mut buffers = Buffers::default();
            let (mut best, mut narrow, mut indices) =
                <(Scratch<T>, Scratch<i32>, Scratch<i64>)>::default();
            for batch in pieces(task, self.batch_len()) {
                let part = self.part(batch.clone(), 0..members);
                let (best, indices) = (best.take(batch.len()), indices.take(batch.len()));
                if is_side_by_side {
                    part.fold(&mut buffers, best);
                    let found = narrow.take(batch.len());
                    part.locate(best, &mut buffers.stage, found);
                    indices
                        .iter_mut()
                        .zip(found)
                        .for_each(|(index, &mut found)| *index = found.into());
                } else {
                    for ((output, index), best) in batch.clone().zip(&mut *indices).zip(&mut *best)
                    {
                        let values = self.source.read(group(output), &mut buffers.stage);
                        *best = self.kernel.fold(values);
                        *index = find(self.kernel.target, values, *best).unwrap_or(0) as i64;
                    }
                }
                if self.source.presence().is_some() {
                    for ((output, index), &best) in batch.clone().zip(&mut *indices).zip(&*best) {
                        *index = first_present(self.kernel, &self.source, group(output), best)
                            .unwrap_or(*index);
                    }
                }
                emit(batch.start, indices);
            }
        });
    }

    /// Finds each group's `best`. Taking the least match needs no masked stores, which are slow.
    fn locate(&self, best: &[T], stage: &mut Scratch<T>, indices: &mut [i32]) {
        indices.fill(self.members.len() as i32 - 1);
        let rows_at_once =
            if best.len() >= 256 && self.goes_across() { 1 } else { STAGE.div_ceil(best.len()) };
        for members in pieces(0..self.members.len(), rows_at_once) {
            let region =
                Region { rows: self.members.slice(members.clone()), columns: self.outputs };
            let rows = self.source.read(region, stage).chunks_exact(best.len());
            vectorized!(self.kernel.target, _isa => {
                for (member, row) in members.zip(rows) {
                    for ((index, value), &best) in indices.iter_mut().zip(row).zip(best) {
                        let miss = i32::from(value.attains(best)).wrapping_sub(1) & i32::MAX;
                        *index = (member as i32 | miss).min(*index);
                    }
                }
            });
        }
    }
}

/// The first index that holds `wanted`.
fn find<T: Element>(target: Target, values: &[T], wanted: T) -> Option<usize> {
    /// A stretch is tested with no early exit, which lets the compiler use vectors.
    const STRETCH: usize = 32;

    vectorized!(target, _isa => {
        let mut start = 0;
        for stretch in values.as_chunks::<STRETCH>().0 {
            let mut is_here = false;
            for value in stretch {
                is_here |= value.attains(wanted);
            }
            if is_here {
                break;
            }
            start += STRETCH;
        }
        Some(start + values[start..].iter().position(|value| value.attains(wanted))?)
    })
}
