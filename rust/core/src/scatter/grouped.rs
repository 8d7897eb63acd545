//! Edges grouped by the output that they end in.
//!
//! An output's additions are serial, but several outputs can advance together, in registers, and no
//! two threads ever meet. So the outputs that are hit are cut into *windows* of neighbours, which
//! threads share. Each window is sorted by falling degree and cut into *teams* of eight. A team's
//! sources are interleaved, and as its outputs run out of edges the rows get shorter: no padding.

use std::cmp::Reverse;
use std::ops::Range;

use super::combine::Slots;
use crate::exec::pieces;
use crate::heap::{try_filled, try_with_capacity};
use crate::kernel::Kernel;
use crate::op::{Operator, with_operator};
use crate::{Element, Engine, Op, Result};

const TEAM: usize = 8;

/// The most outputs in a window. Larger ones have more even teams, and give threads fewer tasks.
const WINDOW: usize = 256;

/// The edges of each output in their first order, as compressed sparse rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EdgeGroups {
    /// Output `i` has the sources from `offsets[i]` to `offsets[i + 1]`.
    pub offsets: Vec<u32>,
    /// The input that each edge starts from.
    pub sources: Vec<u32>,
}

impl EdgeGroups {
    /// A stable counting sort of `(source, output)` pairs, which `edges` visits each time it is called.
    pub(super) fn sort(
        outputs: usize,
        edge_count: usize,
        edges: impl Fn(&mut dyn FnMut(&[i32], &[i32])),
    ) -> Result<Self> {
        let mut offsets = try_filled(outputs + 2, 0_u32)?;
        let mut sources = try_filled(edge_count, 0)?;
        edges(&mut |_, post| post.iter().for_each(|&output| offsets[output as usize + 2] += 1));
        for output in 2..offsets.len() {
            offsets[output] += offsets[output - 1];
        }
        // Each output's cursor moves from its start to its end, which is the next one's start.
        edges(&mut |pre, post| {
            for (&source, &output) in pre.iter().zip(post) {
                let cursor = &mut offsets[output as usize + 1];
                sources[*cursor as usize] = source as u32;
                *cursor += 1;
            }
        });
        offsets.pop();
        Ok(Self { offsets, sources })
    }
}

#[derive(Clone, Copy)]
struct Output {
    slot: u32,
    degree: u32,
}

/// Where a window starts. One more ends the list.
#[derive(Clone, Copy)]
struct Window {
    slot: u32,
    output: u32,
    edge: u32,
}

pub(super) struct Grouped {
    in_size: usize,
    windows: Vec<Window>,
    outputs: Vec<Output>,
    /// Each is below `in_size`.
    sources: Vec<u32>,
}

/// The stretches of steps in which the same outputs of a `team` are active: how many, and when.
fn phases(team: &[Output]) -> impl Iterator<Item = (usize, Range<usize>)> {
    let degree = |lane: usize| team.get(lane).map_or(0, |output| output.degree as usize);
    let phases =
        (1..=team.len()).rev().map(move |active| (active, degree(active)..degree(active - 1)));
    phases.filter(|(_, steps)| !steps.is_empty())
}

impl Grouped {
    pub fn new(groups: &EdgeGroups, in_size: usize) -> Result<Self> {
        assert!(groups.sources.iter().all(|&source| (source as usize) < in_size));
        let degrees = (0..)
            .zip(groups.offsets.windows(2))
            .map(|(slot, pair)| Output { slot, degree: pair[1] - pair[0] });
        let hit = degrees.filter(|output| output.degree > 0);
        let mut outputs = try_with_capacity(hit.clone().count())?;
        outputs.extend(hit);
        // A window also ends once it has this many edges, so that few busy outputs still make tasks.
        let most_edges = (groups.sources.len() / 64).max(1 << 14);
        let mut windows =
            try_with_capacity(outputs.len() / WINDOW + groups.sources.len() / most_edges + 2)?;
        let mut sources = try_with_capacity(groups.sources.len())?;
        let mut start = 0;
        while start < outputs.len() {
            windows.push(Window {
                slot: outputs[start].slot,
                output: start as u32,
                edge: sources.len() as u32,
            });
            let (mut end, mut edges) = (start, 0);
            while end < outputs.len().min(start + WINDOW)
                && (edges < most_edges || (end - start) % TEAM != 0)
            {
                edges += outputs[end].degree as usize;
                end += 1;
            }
            outputs[start..end]
                .sort_unstable_by_key(|output| (Reverse(output.degree), output.slot));
            for team in outputs[start..end].chunks(TEAM) {
                for (active, steps) in phases(team) {
                    for step in steps {
                        let source = |output: &Output| {
                            groups.sources[groups.offsets[output.slot as usize] as usize + step]
                        };
                        sources.extend(team[..active].iter().map(source));
                    }
                }
            }
            start = end;
        }
        windows.push(Window {
            slot: groups.offsets.len() as u32 - 1,
            output: start as u32,
            edge: sources.len() as u32,
        });
        Ok(Self { in_size, windows, outputs, sources })
    }

    pub fn heap_bytes(&self) -> usize {
        self.windows.capacity() * size_of::<Window>()
            + size_of_val(&*self.outputs)
            + size_of_val(&*self.sources)
    }

    pub fn all_windows(&self) -> Range<usize> {
        0..self.windows.len() - 1
    }

    /// The outputs and the sources of window `index`.
    fn window(&self, index: usize) -> (&[Output], &[u32]) {
        let (start, end) = (self.windows[index], self.windows[index + 1]);
        (
            &self.outputs[start.output as usize..end.output as usize],
            &self.sources[start.edge as usize..end.edge as usize],
        )
    }

    /// Calls `visit` on pieces of the sources and outputs of the edges of `windows`. Each output's
    /// edges come in their first order.
    pub fn for_each_edge(&self, windows: Range<usize>, visit: &mut dyn FnMut(&[i32], &[i32])) {
        const STEPS: usize = 32;
        let mut post = [0; STEPS * TEAM];
        for (outputs, mut sources) in windows.map(|index| self.window(index)) {
            for team in outputs.chunks(TEAM) {
                for (active, steps) in phases(team) {
                    let post = &mut post[..active * steps.len().min(STEPS)];
                    post.iter_mut()
                        .zip(team[..active].iter().cycle())
                        .for_each(|(post, output)| *post = output.slot as i32);
                    for steps in pieces(steps, STEPS) {
                        let (pre, rest) = sources.split_at(active * steps.len());
                        visit(bytemuck::cast_slice(pre), &post[..pre.len()]);
                        sources = rest;
                    }
                }
            }
        }
    }

    /// Combines the edges into `out`, whose slots have `width` elements. If `replaces` is set, a slot
    /// that is hit starts from the identity.
    pub fn apply<T: Element>(
        &self,
        engine: &Engine,
        kernel: Kernel<T>,
        replaces: bool,
        width: usize,
        values: &[T],
        out: &mut [T],
    ) -> Result<()> {
        assert_eq!(values.len(), self.in_size * width);
        let crew = engine.crew(self.sources.len() * (width * size_of::<T>()).max(16));
        let parts = pieces(self.all_windows(), crew.task_len(self.all_windows().len()));
        let mut tasks = try_with_capacity(parts.len())?;
        let mut rest = out;
        for windows in parts.rev() {
            let first = self.windows[windows.start].slot as usize;
            let (before, values) = rest.split_at_mut(first * width);
            tasks.push((windows, Slots { first, width, values }));
            rest = before;
        }
        crew.run(tasks.into_iter().rev(), |(windows, mut slots)| {
            for index in windows {
                self.apply_window(kernel, replaces, index, values, &mut slots);
            }
        });
        Ok(())
    }

    fn apply_window<T: Element>(
        &self,
        kernel: Kernel<T>,
        replaces: bool,
        index: usize,
        values: &[T],
        out: &mut Slots<'_, T>,
    ) {
        let ((outputs, sources), first, width) = (self.window(index), out.first, out.width);
        let row = |output: &Output| {
            (output.slot as usize - first) * width..(output.slot as usize - first + 1) * width
        };
        if replaces {
            outputs.iter().for_each(|output| out.values[row(output)].fill(kernel.identity()));
        }
        if width == 1 {
            // SAFETY: every source is below `in_size`, which is the length of `values`.
            with_operator!(kernel.op, O => unsafe { gather::<T, O>(outputs, sources, values, out) });
        } else {
            self.for_each_edge(index..index + 1, &mut |pre, post| {
                kernel.scatter_rows(values, Some(pre), post, out)
            });
        }
        if kernel.op == Op::Mean {
            outputs.iter().for_each(|output| {
                kernel.finish(&mut out.values[row(output)], output.degree as usize)
            });
        }
    }
}

/// Combines the edges of one window.
///
/// # Safety
///
/// Each of `sources` must be an index into `values`.
unsafe fn gather<T: Element, O: Operator>(
    outputs: &[Output],
    mut sources: &[u32],
    values: &[T],
    out: &mut Slots<'_, T>,
) {
    for team in outputs.chunks(TEAM) {
        let mut totals = [T::ZERO; TEAM];
        for (total, output) in totals.iter_mut().zip(team) {
            *total = out.values[output.slot as usize - out.first];
        }
        for (active, steps) in phases(team) {
            let (now, later) = sources.split_at(active * steps.len());
            let advance = match active {
                1 => advance::<T, O, 1>,
                2 => advance::<T, O, 2>,
                3 => advance::<T, O, 3>,
                4 => advance::<T, O, 4>,
                5 => advance::<T, O, 5>,
                6 => advance::<T, O, 6>,
                7 => advance::<T, O, 7>,
                _ => advance::<T, O, TEAM>,
            };
            // SAFETY: the caller vouches for the sources.
            unsafe { advance(&mut totals, now, values) };
            sources = later;
        }
        for (&total, output) in totals.iter().zip(team) {
            out.values[output.slot as usize - out.first] = total;
        }
    }
}

/// Advances the first `ACTIVE` totals. The loads are scalar: gather instructions are no quicker.
///
/// # Safety
///
/// Each of `sources` must be an index into `values`.
unsafe fn advance<T: Element, O: Operator, const ACTIVE: usize>(
    totals: &mut [T; TEAM],
    sources: &[u32],
    values: &[T],
) {
    let mut active: [T; ACTIVE] = std::array::from_fn(|lane| totals[lane]);
    for step in sources.as_chunks::<ACTIVE>().0 {
        for (total, &source) in active.iter_mut().zip(step) {
            // SAFETY: the caller vouches for the source.
            *total = O::apply(*total, unsafe { *values.get_unchecked(source as usize) });
        }
    }
    totals[..ACTIVE].copy_from_slice(&active);
}
