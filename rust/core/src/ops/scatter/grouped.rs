//! Edges grouped by the output that they end in.
//!
//! The outputs that are hit are cut into *windows* of neighbours, which threads share without ever
//! meeting. Inside a window, the edges lie in the order of its [`teams()`].

use std::{cmp::Reverse, ops::Range, sync::OnceLock};

use smallvec::SmallVec;

use super::{edges::Edges, index::*, output::*, plan_call::*, runs::rounds, sort::Sort};
use crate::loops::{scatter::crowded::CROWD, scatter::teams::*, scatter::*};
use crate::{base::*, exec::*, loops::*, view::*};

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
    pub sources: Vec<u32>,
}

impl Grouped {
    /// Groups the edges by the keys of `sort`. `pre` has been checked.
    pub fn new(sort: &Sort<'_>, pre: Index<'_>) -> Result<Self> {
        let engine = sort.engine;
        if sort.len() != sort.keys.len() {
            return Err(changed_meanwhile(sort.keys));
        }
        let grouped = Self::cut_windows(engine, &sort.offsets, pre.limit)?;
        let sources = grouped.arrange::<i32>(sort, pre.view)?;
        let mut rounds = rounds(engine, sources.len());
        if !rounds.all(|round| are_below(engine.target, [&sources[round]], pre.limit)) {
            return Err(changed_meanwhile(pre));
        }
        Ok(Self { sources: bytemuck::cast_vec(sources), ..grouped })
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
            let (member, edge) = (members.len() as u32, offsets[slot] as u32);
            let is_full = |window: &Window| {
                let len = (member - window.member) as usize;
                let is_long = (edge - window.edge) as usize >= most_edges;
                len == WINDOW || len.is_multiple_of(TEAM) && is_long
            };
            if windows.last().is_none_or(is_full) {
                windows.push(Window { slot: slot as u32, member, edge });
            }
            members.push(Member { slot: slot as u32, degree: degree(slot) });
        }
        windows.push(Window { slot: slots as u32, member: count as u32, edge: edges as u32 });
        let parts = cut(&mut members, windows[1..].iter().map(|next| next.member))?;
        engine.crew(count * 256).run(parts.into_iter(), |members| {
            members.sort_unstable_by_key(|member| Reverse(member.degree));
        });
        let firsts = windows.iter().filter_map(|window| members.get(window.member as usize));
        let greatest_degree = firsts.map(|member| member.degree as usize).max().unwrap_or(0);
        Ok(Self { in_size, greatest_degree, windows, members, sources: Vec::new() })
    }

    /// Puts an item for each edge in the order of the slots, and then in that of the teams.
    pub fn arrange<T: Element>(&self, sort: &Sort<'_>, items: &View<'_>) -> Result<Vec<T>> {
        let (engine, mut items) = (sort.engine, sort.sorted::<T>(Some(items))?);
        let (crew, failure) = (engine.crew(items.len() * 32), OnceLock::new());
        let parts = cut(&mut items, self.windows[1..].iter().map(|next| next.edge))?;
        let longest = parts.iter().map(|part| part.len() * 32).max().unwrap_or(0);
        crew.with_longest_task(longest).run(parts.into_iter().enumerate(), |(window, items)| {
            let (mut scratch, mut heap) = (Scratch::default(), Vec::new());
            if engine.weigh(items.len()) > 2 * WINDOW_EDGES {
                match try_zeroed(items.len()) {
                    Ok(room) => heap = room,
                    Err(error) => return drop(failure.set(error)),
                }
            }
            let by_slot = if heap.is_empty() { scratch.take(items.len()) } else { &mut heap };
            by_slot.copy_from_slice(items);
            let first_edge = self.windows[window].edge as usize;
            self.for_each_lane(window, |lane| {
                let mut from = sort.offsets[lane.member.slot as usize] as usize - first_edge;
                let (by_slot, items) = (&by_slot[..], &mut *items);
                lane.for_each_place(|place| {
                    items[place] = by_slot[from];
                    from += 1;
                });
            });
        });
        failure.into_inner().map_or(Ok(items), Err)
    }

    fn for_each_lane(&self, window: usize, mut visit: impl FnMut(Lane<'_>)) {
        teams(self.members(window)).for_each(|team| team.for_each_lane(&mut visit));
    }

    fn members(&self, window: usize) -> &[Member] {
        let first = |window: usize| self.windows[window].member as usize;
        &self.members[first(window)..first(window + 1)]
    }

    fn edges(&self, windows: Range<usize>) -> Range<usize> {
        self.windows[windows.start].edge as usize..self.windows[windows.end].edge as usize
    }

    fn window_count(&self) -> usize {
        self.windows.len() - 1
    }

    pub fn heap_bytes(&self) -> usize {
        let windows = self.windows.capacity() * size_of::<Window>();
        windows + size_of_val(&*self.members) + size_of_val(&*self.sources)
    }

    /// Takes `items` back to the order of the slots, and tells where each slot's own start.
    pub fn by_slot<T: Element>(&self, engine: &Engine, items: &[T]) -> Result<(Vec<u32>, Vec<T>)> {
        let mut offsets = try_zeroed::<u32>(self.windows[self.window_count()].slot as usize + 1)?;
        self.list_degrees(engine, &mut offsets[1..]);
        for slot in rounds(engine, offsets.len() - 1).flatten() {
            offsets[slot + 1] += offsets[slot];
        }
        let mut by_slot = try_zeroed(items.len())?;
        for window in 0..self.window_count() {
            let items = &items[self.edges(window..window + 1)];
            // SAFETY: only the plan's own memory is in use.
            unsafe { lender::pause_before(items.len() * 32) };
            self.for_each_lane(window, |lane| {
                let mut to = offsets[lane.member.slot as usize] as usize;
                lane.for_each_place(|place| {
                    by_slot[to] = items[place];
                    to += 1;
                });
            });
        }
        Ok((offsets, by_slot))
    }

    /// The slot of each edge of some `windows`. Those of one slot keep their order, so they are a list of
    /// edges like any other.
    fn targets(&self, windows: Range<usize>) -> impl Iterator<Item = i32> {
        let teams = windows.flat_map(|window| teams(self.members(window)));
        teams.flat_map(Team::targets).map(u32::cast_signed)
    }

    /// The slot of each of the sources.
    pub fn all_targets(&self, engine: &Engine) -> Result<Vec<i32>> {
        let mut list = try_with_capacity(self.sources.len())?;
        let mut targets = self.targets(0..self.window_count());
        for round in rounds(engine, self.sources.len()) {
            list.extend(targets.by_ref().take(round.len()));
        }
        Ok(list)
    }

    /// Whether [`scatter`](Self::scatter) takes the call. Teams can't skip values, and rows that are computed
    /// for each edge get neither a second pass nor a wider sum.
    pub fn takes(&self, call: &PlanCall<'_>, element: ElementType) -> bool {
        let PlanCall { op, values, .. } = *call;
        let is_crowded =
            || op == Op::Sum && element == ElementType::F32 && self.greatest_degree > CROWD;
        !(values.is_masked() || call.is_computed(element) && (op == Op::Mean || is_crowded()))
    }

    /// Combines the edges into `out`.
    ///
    /// The loops need both as slices. A plan is grouped only if it has more edges than either has
    /// rows, so a copy of one that is no slice costs less than the edges do. Only large derived
    /// values get none, since they may be far larger than the memory that they are made of.
    pub fn scatter<T: Element, W: Weight<T>>(
        &self,
        call: &PlanCall<'_>,
        weights: &[W],
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let PlanCall { engine, op, start, values, .. } = *call;
        let width = values.layout().row_len();
        let (kernel, out_len) = (Kernel::<T>::new(engine, op), out.layout().size());
        let (staged_len, row_cost, steps) = if call.is_computed(T::TYPE) {
            let cost = width * Source::<T>::new(engine, values).cost(false);
            (0, cost, cost.div_ceil(size_of::<T>()))
        } else {
            (values.layout().size(), width * size_of::<T>(), width.div_ceil(16))
        };
        let round_edges = (2 * ROUND_BYTES / engine.weigh(steps * LINE)).max(1);
        // A short call on slices takes no pause, and so needs no room.
        let are_slices = values.is_slice::<T>() && out.is_slice::<T>();
        let may_pause = (self.sources.len() > round_edges || !are_slices) && lender::may_pause();
        let mut table = StandIn::<T>::reserve(values, staged_len, may_pause)?;
        let mut totals = StandIn::<T>::reserve(&out.as_view(), out_len, may_pause)?;
        let mut hits =
            try_with_capacity::<i64>(if may_pause || !are_slices { out_len / width } else { 0 })?;
        let mut next = 0;
        while next < self.window_count() {
            let limit = self.windows[next].edge as usize + round_edges;
            let count = self.windows[next + 1..].partition_point(|end| end.edge as usize <= limit);
            let windows = next..next + count.max(1);
            let bytes = self.edges(windows.clone()).len().saturating_mul(row_cost.max(16));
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
            let copy = totals.get().map(|totals| Slots::new(totals, width));
            let slots = copy.or_else(|| Slots::of(out, width));
            let slots = slots.expect("it has a stand-in if it needs one");
            let table = table.get().map(|copy| &*copy).or_else(|| values.as_slice());
            assert!(table.is_none_or(|table| table.len() == self.in_size * width));
            let gather = |window: usize, slots: &mut Slots<'_, T>| {
                let Some(values) = table else { return call.compute_window(self, window, slots) };
                let edges = self.edges(window..window + 1);
                let (sources, weights) = (&self.sources[edges.clone()], &weights[edges]);
                let edges = WindowEdges { kernel, start, sources, weights, values };
                // SAFETY: every source is below `in_size`, which is the number of rows of `values`.
                unsafe { edges.gather(self.members(window), slots) };
            };
            next = windows.end;
            let share = || self.share(&engine.crew(bytes), windows, slots, &gather);
            if table.is_some() { lender::on_slices(share) } else { lender::steady(share) }
        }
        if let Some(totals) = totals.get() {
            rounds(engine, out_len / width).for_each(|round| hits.resize(round.end, 0));
            self.list_degrees(engine, &mut hits);
            let mut output = Output::new(engine, out, width);
            for slots in engine.rounds(0..hits.len(), width * LINE) {
                let totals = &totals[slots.start * width..slots.end * width];
                output.write_hit(slots.start * width, totals, &hits[slots], width);
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn for_each_list(&self, call: &PlanCall<'_>, window: usize, visit: &mut dyn FnMut(Edges<'_>)) {
        let (mut slots, mut room) = (self.targets(window..window + 1), Scratch::default());
        for piece in pieces(self.edges(window..window + 1), STAGE) {
            let pre = bytemuck::cast_slice(&self.sources[piece.clone()]);
            let post = room.take(piece.len());
            post.iter_mut().zip(&mut slots).for_each(|(target, slot)| *target = slot);
            call.with_edges(piece.start, Some(pre), post, &mut *visit);
        }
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
        let own = |part: Range<usize>| (out.split_off(slot(part.end) - slot(part.start)), part);
        let tasks: SmallVec<[_; MOST_WINDOW_TASKS]> = pieces(windows, task_len).map(own).collect();
        crew.run(tasks.into_iter(), |(mut own, part)| part.for_each(|at| work(at, &mut own)));
    }

    /// Writes the degree of each slot that is hit to its place in `degrees`.
    fn list_degrees<D: From<u32>>(&self, engine: &Engine, degrees: &mut [D]) {
        for member in rounds(engine, self.members.len()).flat_map(|round| &self.members[round]) {
            degrees[member.slot as usize] = member.degree.into();
        }
    }
}

impl PlanCall<'_> {
    /// As [`WindowEdges::gather`], for values too large to stage: each row is computed as it is needed.
    fn compute_window<T: Element>(&self, edges: &Grouped, window: usize, out: &mut Slots<'_, T>) {
        let kernel = Kernel::new(self.engine, self.op);
        if self.start == Start::Identity {
            let members = edges.members(window).iter();
            members.for_each(|member| out.row(member.slot).fill(kernel.identity()));
        }
        edges.for_each_list(self, window, &mut |edges| {
            edges.batches(kernel, STAGE, &mut |batch| _ = kernel.scatter(batch, out));
        });
    }
}

/// The parts of `items` that have the given `ends`.
fn cut<T>(mut items: &mut [T], ends: impl ExactSizeIterator<Item = u32>) -> Result<Vec<&mut [T]>> {
    let (mut parts, mut start) = (try_with_capacity(ends.len())?, 0);
    let lengths = ends.map(|end| (end - std::mem::replace(&mut start, end)) as usize);
    parts.extend(lengths.map_while(|len| items.split_off_mut(..len)));
    Ok(parts)
}
