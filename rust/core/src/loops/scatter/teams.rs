//! The inner loops of a grouped plan.
//!
//! An output's additions are serial, but several outputs can advance together, in registers. So a
//! window's outputs are sorted by falling degree and cut into *teams* of eight. A team's edges are
//! interleaved, and as its outputs run out of edges the steps get shorter: there is no padding.

use std::iter::zip;

use super::{Carried, EdgeBatch, Slots, Start, crowded::CROWD};
use crate::{base::*, loops::*, simd::*, view::*};

/// The outputs that advance together.
pub(crate) const TEAM: usize = 8;

/// An output that has edges.
#[derive(Clone, Copy)]
pub(crate) struct Member {
    pub slot: u32,
    pub degree: u32,
}

/// A stretch of a window's edges in which the first `active` members of a team take turns.
#[derive(Clone, Copy, Default)]
struct Phase {
    active: usize,
    start: usize,
    end: usize,
}

pub(crate) struct Team<'a> {
    members: &'a [Member],
    first_edge: usize,
}

/// The teams of a window's `members`.
#[inline(always)]
pub(crate) fn teams(members: &[Member]) -> impl Iterator<Item = Team<'_>> {
    members.chunks(TEAM).scan(0, |edge, members| {
        let first_edge = *edge;
        *edge += members.iter().map(|member| member.degree as usize).sum::<usize>();
        Some(Team { members, first_edge })
    })
}

impl Team<'_> {
    #[inline(always)]
    fn phases(&self) -> impl Iterator<Item = Phase> {
        let (mut done, mut end) = (0, self.first_edge);
        let mut lanes = self.members.iter().enumerate().rev();
        // The first member has the most edges, and often all have as many.
        std::iter::from_fn(move || {
            (done < self.members[0].degree).then_some(())?;
            let (lane, member) = lanes.find(|(_, member)| member.degree > done)?;
            let start = end;
            (done, end) = (member.degree, start + (member.degree - done) as usize * (lane + 1));
            Some(Phase { active: lane + 1, start, end })
        })
    }

    /// Calls `visit` on the edges of each member.
    #[inline(always)]
    pub fn for_each_lane(&self, mut visit: impl FnMut(Lane<'_>)) {
        let (phases, count) = self.listed_phases();
        for (lane, &member) in self.members.iter().enumerate() {
            let own = phases[..count].iter().filter(|phase| phase.active > lane).count();
            visit(Lane { member, lane, phases: &phases[..own] });
        }
    }

    /// The slot of each edge, in the order in which they are stored.
    pub fn targets(self) -> impl Iterator<Item = u32> {
        let (phases, count) = self.listed_phases();
        phases.into_iter().take(count).flat_map(move |Phase { active, start, end }| {
            self.members[..active].iter().cycle().take(end - start).map(|member| member.slot)
        })
    }

    fn listed_phases(&self) -> ([Phase; TEAM], usize) {
        let mut phases = [Phase::default(); TEAM];
        let count = phases.iter_mut().zip(self.phases()).map(|(room, phase)| *room = phase).count();
        (phases, count)
    }
}

/// The edges of one member.
#[derive(Clone, Copy)]
pub(crate) struct Lane<'a> {
    pub member: Member,
    lane: usize,
    phases: &'a [Phase],
}

impl Lane<'_> {
    /// Calls `visit` on their places in the window, in their first order.
    #[inline(always)]
    pub fn for_each_place(self, mut visit: impl FnMut(usize)) {
        for &Phase { active, start, end } in self.phases {
            let mut place = start + self.lane;
            while place < end {
                visit(place);
                place += active;
            }
        }
    }
}

/// What a plan stores for an edge beside its source, and that scales a `T`.
pub(crate) trait Weight<T: Element>: Copy + Sync {
    fn factor(self) -> Option<T>;

    fn scale(self, value: T) -> T {
        if let Some(factor) = self.factor() { value.times(factor) } else { value }
    }

    #[inline(always)]
    fn scale_lanes<I: Isa>(self, isa: I, values: I::Vector<T>) -> I::Vector<T> {
        if let Some(factor) = self.factor() { values * isa.splat(factor) } else { values }
    }
}

impl<T: Element> Weight<T> for () {
    fn factor(self) -> Option<T> {
        None
    }
}

impl<T: Element + From<W>, W: Element> Weight<T> for W {
    fn factor(self) -> Option<T> {
        Some(self.into())
    }
}

/// The edges of a window, the rows that they pick from, and how those are combined.
#[derive(Clone, Copy)]
pub(crate) struct WindowEdges<'a, T, W> {
    pub kernel: Kernel<T>,
    pub start: Start,
    pub sources: &'a [u32],
    pub weights: &'a [W],
    pub values: &'a [T],
}

impl<'a, T: Element, W: Weight<T>> WindowEdges<'a, T, W> {
    /// Combines the edges into the slots of the window's `members`.
    ///
    /// # Safety
    ///
    /// Each source must be a row of the values.
    pub unsafe fn gather(self, members: &[Member], out: &mut Slots<'_, T>) {
        let op = self.kernel.op;
        if out.width == 1 {
            // SAFETY: the caller vouches for the sources.
            unsafe { with_operator!(op, O => self.gather_values::<O>(members, out)) };
        }
        let is_mean = const { T::TYPE.is_float() } && op == Op::Mean;
        for team in teams(if out.width > 1 || is_mean { members } else { &[] }) {
            team.for_each_lane(|lane| {
                let totals = out.row(lane.member.slot);
                if totals.len() > 1 {
                    self.gather_wide(lane, totals);
                }
                if is_mean && !self.is_crowded(lane.member) {
                    self.finish_means(lane, totals);
                }
            });
        }
    }

    fn is_sum(&self) -> bool {
        matches!(self.kernel.op, Op::Sum | Op::Mean)
    }

    fn is_crowded(&self, member: Member) -> bool {
        T::TYPE == ElementType::F32 && self.is_sum() && member.degree as usize > CROWD
    }

    /// Combines the rows of one member into its `totals`.
    #[inline(always)]
    fn gather_wide(self, lane: Lane<'_>, totals: &mut [T]) {
        let Kernel { op, target, .. } = self.kernel;
        if self.start == Start::Identity {
            totals.fill(self.kernel.identity());
        }
        if const { !T::TYPE.is_float() } {
            self.scatter_lane(lane, totals);
        } else if self.is_crowded(lane.member) {
            self.gather_crowded_row(lane, totals);
        } else if self.is_sum() {
            vectorized!(target, isa => self.gather_row::<_, Add>(isa, lane, totals));
        } else {
            with_operator!(op, O => vectorized!(narrow target, isa => {
                self.gather_row::<_, O>(isa, lane, totals)
            }));
        }
    }

    /// Combines single values. The first members of a team may be crowded.
    ///
    /// # Safety
    ///
    /// Each source must be an index into the values.
    #[inline(never)]
    unsafe fn gather_values<O: Operator>(self, members: &[Member], out: &mut Slots<'_, T>) {
        let (first, mut out) = (out.first, out.reborrow());
        // Unlike `Slots::row`, this needs no multiplication by the width.
        let place = |member: &Member| member.slot as usize - first;
        for team @ Team { members, .. } in teams(members) {
            let mut totals = [O::identity(); TEAM];
            let kept = if self.start == Start::Output { members } else { &[] };
            for (total, member) in zip(&mut totals, kept) {
                *total = *out.element(place(member)).expect("it is in the window");
            }
            let is_crowded = |&&member: &&Member| O::IS_SUM && self.is_crowded(member);
            let crowded = members.iter().take_while(is_crowded).count();
            let wide = (crowded > 0).then(|| totals.map(T::to_f64));
            if crowded < members.len() {
                // SAFETY: the caller vouches for the sources.
                unsafe { self.advance_team::<T, O>(&team, &mut totals) };
            }
            if const { T::TYPE as u8 == ElementType::F32 as u8 && O::IS_SUM }
                && let Some(mut wide) = wide
            {
                // SAFETY: as above.
                unsafe { self.advance_team::<f64, Add>(&team, &mut wide) };
                (0..crowded).for_each(|at| totals[at] = self.round_crowded(wide[at], members[at]));
            }
            for (&total, member) in zip(&totals, members) {
                *out.element(place(member)).expect("it is in the window") = total;
            }
        }
    }

    fn round_crowded(&self, sum: f64, member: Member) -> T {
        T::from_f64(if self.kernel.op == Op::Mean { sum / f64::from(member.degree) } else { sum })
    }

    #[inline(never)]
    fn gather_crowded_row(self, lane: Lane<'_>, totals: &mut [T]) {
        let (width, mut room) = (totals.len(), Scratch::<f64>::default());
        let (pieces, target) = (pieces(0..width, STAGE / 4), self.kernel.target);
        for columns in pieces.filter(|_| const { T::TYPE as u8 == ElementType::F32 as u8 }) {
            let (totals, sums) = (&mut totals[columns.clone()], room.take(columns.len()));
            sums.iter_mut().zip(&*totals).for_each(|(sum, total)| *sum = total.to_f64());
            vectorized!(narrow target, _isa => lane.for_each_place(#[inline(always)] |place| {
                let (row, weight) = (self.row(place, width, columns.start), self.weights[place]);
                for (sum, &value) in sums.iter_mut().zip(row) {
                    *sum += weight.scale(value).to_f64();
                }
            }));
            for (total, &mut sum) in totals.iter_mut().zip(sums) {
                *total = self.round_crowded(sum, lane.member);
            }
        }
    }

    /// As [`gather_row`](Self::gather_row), through memory. It serves integers, which have no weights, and
    /// are too rare to be worth the code of their own loops.
    fn scatter_lane(self, lane: Lane<'_>, totals: &mut [T]) {
        let (width, mut picks, mut count) = (totals.len(), [0; LANE_PIECE], 0);
        let mut scatter = |picks: &[i32]| {
            let carried = Carried::Picked { table: self.values, picks };
            let batch = EdgeBatch::new(0, &[0; LANE_PIECE][..picks.len()], carried, width);
            self.kernel.scatter(batch, &mut Slots::new(totals, width));
        };
        lane.for_each_place(|place| {
            picks[count] = self.sources[place] as i32;
            count = (count + 1) % LANE_PIECE;
            if count == 0 {
                scatter(&picks);
            }
        });
        scatter(&picks[..count]);
    }

    /// The values from a `column` of the row that the edge at `place` picks.
    fn row(self, place: usize, width: usize, column: usize) -> &'a [T] {
        &self.values[self.sources[place] as usize * width + column..]
    }

    /// Turns a member's sums into means. One that is not finite is taken again, shrunk.
    fn finish_means(self, lane: Lane<'_>, sums: &mut [T]) {
        let (width, count) = (sums.len(), lane.member.degree.into());
        for (column, sum) in sums.iter_mut().enumerate() {
            if sum.is_finite() {
                *sum = mean_of(*sum, count);
                continue;
            }
            let mut shrunk = T::ZERO;
            lane.for_each_place(|place| {
                let value = self.weights[place].scale(self.row(place, width, column)[0]);
                shrunk = shrunk.plus(value.times(T::from_f64(SHRINKING)));
            });
            *sum = mean_of_shrunk(shrunk, count);
        }
    }

    /// Combines the single values of a team into its `totals`, which are `T`s, or `f64`s for floats.
    ///
    /// # Safety
    ///
    /// Each source must be an index into the values.
    unsafe fn advance_team<A: Element, O: Operator>(self, team: &Team<'_>, totals: &mut [A; TEAM]) {
        for Phase { active, start, end } in team.phases() {
            let (mut sources, mut weights) = (&self.sources[start..end], &self.weights[start..end]);
            // Where the order can't show, a lone member's edges are dealt out to a whole team, so that no
            // step waits for the one before it.
            if const { !is_ordered::<A, O>() } && active == 1 && sources.len() >= TEAM {
                let mut parts = [O::identity(); TEAM];
                // SAFETY: the caller vouches for the sources.
                unsafe { advance::<T, A, O, W, TEAM>(&mut parts, sources, weights, self.values) };
                totals[0] = O::serial(totals[0], &parts);
                (sources, weights) = (sources.as_chunks::<TEAM>().1, weights.as_chunks::<TEAM>().1);
            }
            let advance = match active {
                1 => advance::<T, A, O, W, 1>,
                2 => advance::<T, A, O, W, 2>,
                3 => advance::<T, A, O, W, 3>,
                4 => advance::<T, A, O, W, 4>,
                5 => advance::<T, A, O, W, 5>,
                6 => advance::<T, A, O, W, 6>,
                7 => advance::<T, A, O, W, 7>,
                _ => advance::<T, A, O, W, TEAM>,
            };
            // SAFETY: the caller vouches for the sources.
            unsafe { advance(totals, sources, weights, self.values) };
        }
    }

    /// Combines the rows of one member into its `totals`, which stay in registers meanwhile.
    #[inline(always)]
    fn gather_row<I: Isa, O: Operator>(self, isa: I, lane: Lane<'_>, totals: &mut [T]) {
        let (lanes, width) = (lanes::<I, T>(), totals.len());
        let Self { sources, weights, values, .. } = self;
        let mut column = 0;
        while column + ROW_VECTORS * lanes <= width {
            let totals = &mut totals[column..][..ROW_VECTORS * lanes];
            let mut block = [isa.splat(T::ZERO); ROW_VECTORS];
            for (index, total) in block.iter_mut().enumerate() {
                *total = isa.load(&totals[index * lanes..]);
            }
            lane.for_each_place(
                #[inline(always)]
                |place| {
                    // The edge beside this one is the next member's.
                    if let Some(&next) = sources.get(place + 1) {
                        let row = values.as_ptr().wrapping_add(next as usize * width + column);
                        prefetch_run(row, ROW_VECTORS * lanes);
                    }
                    let row = &self.row(place, width, column)[..ROW_VECTORS * lanes];
                    let weight = weights[place];
                    for (index, total) in block.iter_mut().enumerate() {
                        let values = weight.scale_lanes(isa, isa.load(&row[index * lanes..]));
                        *total = O::lanewise::<I, T>(*total, values);
                    }
                },
            );
            for (index, total) in block.into_iter().enumerate() {
                isa.store(total, &mut totals[index * lanes..]);
            }
            column += ROW_VECTORS * lanes;
        }
        // The last vector may reach into the next row. Those lanes are dropped.
        while column < width {
            let mut total = load_padded(isa, &totals[column..]);
            lane.for_each_place(
                #[inline(always)]
                |place| {
                    let row = load_padded(isa, self.row(place, width, column));
                    total = O::lanewise::<I, T>(total, weights[place].scale_lanes(isa, row));
                },
            );
            let (mut room, len) = ([0_u64; WIDEST / 8], lanes.min(width - column));
            let room = bytemuck::cast_slice_mut(&mut room);
            isa.store(total, room);
            totals[column..][..len].copy_from_slice(&room[..len]);
            column += lanes;
        }
    }
}

/// Advances the first `ACTIVE` totals. The loads are scalar: gather instructions are no quicker.
///
/// # Safety
///
/// Each of `sources` must be an index into `values`.
#[inline(never)]
unsafe fn advance<T: Element, A: Element, O: Operator, W: Weight<T>, const ACTIVE: usize>(
    totals: &mut [A; TEAM],
    sources: &[u32],
    weights: &[W],
    values: &[T],
) {
    let mut active: [A; ACTIVE] = std::array::from_fn(|lane| totals[lane]);
    let steps = sources.as_chunks::<ACTIVE>().0.iter().zip(weights.as_chunks::<ACTIVE>().0);
    for (sources, weights) in steps {
        for lane in 0..ACTIVE {
            debug_assert!((sources[lane] as usize) < values.len());
            // SAFETY: the caller vouches for the source.
            let value = unsafe { *values.get_unchecked(sources[lane] as usize) };
            let value = weights[lane].scale(value);
            let value = if T::TYPE == A::TYPE {
                A::from_raw(value.to_raw())
            } else {
                A::from_f64(value.to_f64())
            };
            active[lane] = O::apply(active[lane], value);
        }
    }
    totals[..ACTIVE].copy_from_slice(&active);
}

/// Loads the start of `values`, and zeros past their end.
#[inline(always)]
fn load_padded<I: Isa, T: Element>(isa: I, values: &[T]) -> I::Vector<T> {
    if values.len() >= lanes::<I, T>() {
        return isa.load(values);
    }
    isa.load(bytemuck::cast_slice(&padded(bytemuck::cast_slice(values))))
}

#[inline(never)]
fn padded(bytes: &[u8]) -> [u64; WIDEST / 8] {
    let mut room = [0; WIDEST / 8];
    bytemuck::cast_slice_mut(&mut room)[..bytes.len()].copy_from_slice(bytes);
    room
}
