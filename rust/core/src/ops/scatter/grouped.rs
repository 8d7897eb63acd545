//! Edges grouped by the output that they end in.
//!
//! The outputs that are hit are cut into *windows* of neighbours, which threads share without ever
//! meeting. Inside a window, the edges lie in the order of its [teams](super::teams).

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::OnceLock;

use smallvec::SmallVec;

use super::computed::ComputedEdges;
use super::index::{Index, all_below, changed_meanwhile};
use super::output::{Output, StandIn};
use super::runs::{Runs, rounds};
use super::sort::{Items, Sort};
use super::weights::{EdgeWeights, weights_like};
use crate::base::element::{Element, ElementType};
use crate::base::error::Result;
use crate::base::heap::{try_with_capacity, try_zeroed};
use crate::base::lender;
use crate::base::op::Op;
use crate::base::ranges::pieces;
use crate::base::scratch::Scratch;
use crate::base::tuning::{
    LINE, MOST_STAGED_BYTES, MOST_WINDOW_TASKS, ROUND_BYTES, WINDOW, WINDOW_EDGES,
};
use crate::exec::{Crew, Engine};
use crate::loops::Kernel;
use crate::loops::scatter::crowded::CROWD;
use crate::loops::scatter::slots::{Slots, Start};
use crate::loops::scatter::teams::{Lane, Member, TEAM, Weight, WindowEdges, teams};
use crate::view::{Source, View, ViewMut};

/// Where a window starts. One more ends the list.
#[derive(Clone, Copy)]
struct Window {
    slot: u32,
    member: u32,
    edge: u32,
}

pub(super) struct Grouped {
    in_size: usize,
    greatest_degree: usize,
    windows: Vec<Window>,
    members: Vec<Member>,
    /// Each is below `in_size`.
    sources: Vec<u32>,
}

impl Grouped {
    /// Sorts the edges by `post`, and their `weights` with them. `pre` has been checked.
    pub fn new(
        engine: &Engine,
        pre: Index<'_>,
        post: Index<'_>,
        weights: Option<&View<'_>>,
    ) -> Result<(Self, Option<EdgeWeights>)> {
        let sort = Sort::count(engine, post)?;
        if sort.offsets[post.limit] as usize != post.len() {
            return Err(changed_meanwhile(post));
        }
        let mut grouped = Self::cut_windows(engine, &sort.offsets, pre.limit)?;
        let mut sources = sort.sorted::<i32>(Items::Indices(pre))?;
        if !rounds(engine, sources.len())
            .all(|round| all_below(engine.target, &sources[round], pre.limit))
        {
            return Err(changed_meanwhile(pre));
        }
        grouped.interleave(engine, &sort.offsets, &mut sources)?;
        grouped.sources = bytemuck::cast_vec(sources);
        let weights = weights.map(|weights| {
            weights_like!(weights, W => {
                let mut sorted = sort.sorted::<W>(Items::Elements(weights))?;
                grouped.interleave(engine, &sort.offsets, &mut sorted)?;
                sorted
            })
        });
        let weights = weights.transpose()?;
        Ok((grouped, weights))
    }

    /// Finds the windows and their teams, from where each slot's edges start.
    fn cut_windows(engine: &Engine, offsets: &[i64], in_size: usize) -> Result<Self> {
        let (slots, edges) = (offsets.len() - 1, offsets[offsets.len() - 1] as usize);
        let degree = |slot: usize| (offsets[slot + 1] - offsets[slot]) as u32;
        let hit = |slots: Range<usize>| slots.filter(|&slot| degree(slot) > 0);
        let count = rounds(engine, slots).map(|round| hit(round).count()).sum();
        let most_edges = (WINDOW_EDGES / engine.weigh(1)).max(TEAM);
        let mut members = try_with_capacity(count)?;
        let mut windows: Vec<Window> =
            try_with_capacity(count / WINDOW + (edges / most_edges).min(count / TEAM) + 2)?;
        for slot in rounds(engine, slots).flat_map(hit) {
            let next = Window {
                slot: slot as u32,
                member: members.len() as u32,
                edge: offsets[slot] as u32,
            };
            let is_full = |window: &Window| {
                let len = (next.member - window.member) as usize;
                len == WINDOW
                    || (len.is_multiple_of(TEAM)
                        && (next.edge - window.edge) as usize >= most_edges)
            };
            if windows.last().is_none_or(is_full) {
                windows.push(next);
            }
            members.push(Member { slot: next.slot, degree: degree(slot) });
        }
        windows.push(Window { slot: slots as u32, member: count as u32, edge: edges as u32 });
        let parts = cut(&mut members, windows.iter().map(|window| window.member))?;
        engine.crew(count * 256).run(parts.into_iter(), |members| {
            members.sort_unstable_by_key(|member| Reverse(member.degree));
        });
        let firsts = windows.iter().filter_map(|window| members.get(window.member as usize));
        let greatest_degree = firsts.map(|member| member.degree as usize).max().unwrap_or(0);
        Ok(Self { in_size, greatest_degree, windows, members, sources: Vec::new() })
    }

    /// Takes `items` from the order of the slots, which start at `offsets`, to that of the teams.
    fn interleave<T: Element>(
        &self,
        engine: &Engine,
        offsets: &[i64],
        items: &mut [T],
    ) -> Result<()> {
        let (crew, failure) = (engine.crew(items.len() * 32), OnceLock::new());
        let parts = cut(items, self.windows.iter().map(|window| window.edge))?;
        let crew =
            crew.with_longest_task(parts.iter().map(|part| part.len() * 32).max().unwrap_or(0));
        crew.run(parts.into_iter().enumerate(), |(window, items)| {
            let (mut scratch, mut heap) = (Scratch::default(), Vec::new());
            if engine.weigh(items.len()) > 2 * WINDOW_EDGES {
                match try_zeroed(items.len()) {
                    Ok(room) => heap = room,
                    Err(error) => return drop(failure.set(error)),
                }
            }
            let by_slot = if heap.is_empty() { scratch.take(items.len()) } else { &mut heap };
            by_slot.copy_from_slice(items);
            self.for_each_member(window, |member, lane| {
                let mut from =
                    offsets[member.slot as usize] as usize - self.windows[window].edge as usize;
                let (by_slot, items) = (&by_slot[..], &mut *items);
                lane.for_each_place(|place| {
                    items[place] = by_slot[from];
                    from += 1;
                });
            });
        });
        failure.into_inner().map_or(Ok(()), Err)
    }

    /// Calls `visit` on each member of a window, and the places of its edges there.
    fn for_each_member(&self, window: usize, mut visit: impl FnMut(Member, Lane<'_>)) {
        teams(self.members(window..window + 1)).for_each(|team| team.for_each_lane(&mut visit));
    }

    fn members(&self, windows: Range<usize>) -> &[Member] {
        &self.members
            [self.windows[windows.start].member as usize..self.windows[windows.end].member as usize]
    }

    fn edges(&self, windows: Range<usize>) -> Range<usize> {
        self.windows[windows.start].edge as usize..self.windows[windows.end].edge as usize
    }

    fn window_count(&self) -> usize {
        self.windows.len() - 1
    }

    pub fn heap_bytes(&self) -> usize {
        self.windows.capacity() * size_of::<Window>()
            + size_of_val(&*self.members)
            + size_of_val(&*self.sources)
    }

    /// Where each slot's edges start, in the order of the slots.
    pub fn offsets(&self, engine: &Engine) -> Result<Vec<u32>> {
        let mut offsets = try_zeroed(self.windows[self.window_count()].slot as usize + 1)?;
        for member in rounds(engine, self.members.len()).flat_map(|round| &self.members[round]) {
            offsets[member.slot as usize + 1] = member.degree;
        }
        for slot in rounds(engine, offsets.len() - 1).flatten() {
            offsets[slot + 1] += offsets[slot];
        }
        Ok(offsets)
    }

    pub fn sources(&self) -> &[u32] {
        &self.sources
    }

    /// Takes `items` back to the order of the slots, which start at `offsets`.
    pub fn by_slot<T: bytemuck::Pod>(&self, offsets: &[u32], items: &[T]) -> Result<Vec<T>> {
        let mut by_slot = try_zeroed(items.len())?;
        for window in 0..self.window_count() {
            let items = &items[self.edges(window..window + 1)];
            // SAFETY: only the plan's own memory is in use.
            unsafe { lender::pause_before(items.len() * 32) };
            self.for_each_member(window, |member, lane| {
                let mut to = offsets[member.slot as usize] as usize;
                lane.for_each_place(|place| {
                    by_slot[to] = items[place];
                    to += 1;
                });
            });
        }
        Ok(by_slot)
    }

    /// Whether [`scatter`](Self::scatter) takes the call. Teams can't skip values, and rows that are computed
    /// for each edge get neither a second pass nor a wider sum.
    pub fn takes(&self, engine: &Engine, op: Op, values: &View<'_>, element: ElementType) -> bool {
        let is_crowded =
            || op == Op::Sum && element == ElementType::F32 && self.greatest_degree > CROWD;
        !(values.is_masked()
            || is_computed(engine, values, element) && (op == Op::Mean || is_crowded()))
    }

    /// Combines the edges into `out`.
    ///
    /// The loops need both as slices. A plan is grouped only if it has more edges than either has
    /// rows, so a copy of one that is no slice costs less than the edges do. Only large derived
    /// values get none, since they may be far larger than the memory that they are made of.
    pub fn scatter<T: Element, W: Weight<T>>(
        &self,
        engine: &Engine,
        (kernel, start): (Kernel<T>, Start),
        weights: &[W],
        values: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let (width, in_len, out_len) =
            (values.layout().row_len(), values.layout().size(), out.layout().size());
        let (staged_len, row_cost, steps) = if is_computed(engine, values, T::TYPE) {
            let cost = width * Source::<T>::new(engine, values).cost(false);
            (0, cost, cost.div_ceil(size_of::<T>()))
        } else {
            (in_len, width * size_of::<T>(), width.div_ceil(16))
        };
        let (round_edges, edge_bytes) =
            ((2 * ROUND_BYTES / engine.weigh(steps * LINE)).max(1), row_cost.max(16));
        // A short call on slices takes no pause, and so needs no room.
        let are_slices = values.is_slice::<T>() && out.is_slice::<T>();
        let may_pause = (self.sources.len() > round_edges || !are_slices) && lender::may_pause();
        let mut table = StandIn::<T>::reserve(values, staged_len, may_pause)?;
        let mut totals = StandIn::<T>::reserve(&out.as_view(), out_len, may_pause)?;
        let mut hits =
            try_with_capacity(if may_pause || !are_slices { out_len / width } else { 0 })?;
        let mut next = 0;
        while next < self.window_count() {
            let limit = self.windows[next].edge as usize + round_edges;
            let count = self.windows[next + 1..].partition_point(|end| end.edge as usize <= limit);
            let windows = next..next + count.max(1);
            let bytes = self.edges(windows.clone()).len().saturating_mul(edge_bytes);
            // Copying one pauses, and so may take the other's address.
            let mut is_settled = false;
            while !is_settled {
                if may_pause {
                    // SAFETY: each round borrows its slices anew.
                    unsafe { lender::pause_before(bytes) };
                }
                is_settled = !(table.take_over(engine, values, staged_len)
                    || totals.take_over(engine, &out.as_view(), out_len));
            }
            let slots = totals
                .get()
                .map(|totals| Slots::new(totals, width))
                .or_else(|| Slots::of(out, width));
            let slots = slots.expect("it has a stand-in if it needs one");
            next = windows.end;
            let share = |work: &(dyn Fn(usize, &mut Slots<'_, T>) + Sync)| {
                self.share(&engine.crew(bytes), windows, slots, work);
            };
            let edges_of = |window: usize| {
                let edges = self.edges(window..window + 1);
                (self.members(window..window + 1), &self.sources[edges.clone()], &weights[edges])
            };
            let Some(values) = table.get().map(|copy| &*copy).or_else(|| values.as_slice()) else {
                lender::steady(|| {
                    share(&|window, slots| {
                        let (members, sources, weights) = edges_of(window);
                        let weights = W::view(weights);
                        ComputedEdges { engine, members, sources, weights, values }
                            .gather(kernel, start, slots);
                    });
                });
                continue;
            };
            assert_eq!(values.len(), self.in_size * width);
            lender::on_slices(|| {
                share(&|window, slots| {
                    let (members, sources, weights) = edges_of(window);
                    let edges = WindowEdges { members, sources, weights, values };
                    // SAFETY: every source is below `in_size`, which is the number of rows of `values`.
                    unsafe { kernel.gather(start, edges, slots) };
                });
            });
        }
        if let Some(totals) = totals.get() {
            self.write_back(engine, totals, &mut hits, Output::new(engine, out, width), width);
        }
        Ok(())
    }

    /// Has the `crew` call `work` on each of `windows`, with slots of `out` that include the window's.
    fn share<T: Element>(
        &self,
        crew: &Crew<'_>,
        windows: Range<usize>,
        mut out: Slots<'_, T>,
        work: &(dyn Fn(usize, &mut Slots<'_, T>) + Sync),
    ) {
        let slot = |window: usize| self.windows[window].slot as usize;
        out.split_off(slot(windows.start));
        let task_len = crew.task_len(windows.len()).max(windows.len().div_ceil(MOST_WINDOW_TASKS));
        let tasks: SmallVec<[_; MOST_WINDOW_TASKS]> = pieces(windows, task_len)
            .map(|windows| {
                (windows.clone(), out.split_off(slot(windows.end) - slot(windows.start)))
            })
            .collect();
        crew.run(tasks.into_iter(), |(windows, mut slots)| {
            windows.for_each(|window| work(window, &mut slots))
        });
    }

    /// Writes the rows that have edges. `hits` is room for a count of each slot.
    fn write_back<T: Element>(
        &self,
        engine: &Engine,
        totals: &[T],
        hits: &mut Vec<i64>,
        mut output: Output<'_, T>,
        width: usize,
    ) {
        rounds(engine, totals.len() / width).for_each(|round| hits.resize(round.end, 0));
        for member in rounds(engine, self.members.len()).flat_map(|round| &self.members[round]) {
            hits[member.slot as usize] = member.degree.into();
        }
        let rounds = Runs::single(0..hits.len()).rounds(engine, width);
        for slots in rounds.flat_map(|round| round.pieces(usize::MAX)) {
            let totals = &totals[slots.start * width..slots.end * width];
            output.write_hit(slots.start * width, totals, &hits[slots], width);
        }
    }
}

/// The parts of `items` between consecutive `bounds`, which start at 0.
fn cut<T>(
    mut items: &mut [T],
    bounds: impl ExactSizeIterator<Item = u32> + Clone,
) -> Result<Vec<&mut [T]>> {
    let mut parts = try_with_capacity(bounds.len())?;
    let lengths = bounds.clone().zip(bounds.skip(1)).map(|(start, end)| (end - start) as usize);
    parts.extend(lengths.map_while(|len| items.split_off_mut(..len)));
    Ok(parts)
}

fn is_computed(engine: &Engine, values: &View<'_>, element: ElementType) -> bool {
    values.recipe().is_some()
        && engine.weigh(values.layout().size() * element.width()) > MOST_STAGED_BYTES
}
