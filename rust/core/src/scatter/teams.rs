//! The inner loops of a grouped plan.
//!
//! An output's additions are serial, but several outputs can advance together, in registers. So a
//! window's outputs are sorted by falling degree and cut into *teams* of eight. A team's edges are
//! interleaved, and as its outputs run out of edges the steps get shorter: there is no padding.

use super::batch::{Batch, Carried};
use super::combine::Slots;
use super::edges::Start;
use crate::kernel::{Kernel, specialized};
use crate::op::{Operator, is_ordered, with_operator};
use crate::simd::{Isa, WIDEST, lanes, prefetch_run};
use crate::{Element, Op, View};

pub(super) const TEAM: usize = 8;

/// The vectors of a row that are totalled in registers at once.
const BLOCK: usize = 4;

/// An output that has edges.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub slot: u32,
    pub degree: u32,
}

impl Member {
    #[inline(always)]
    pub fn row_in<'s, T>(self, out: &'s mut Slots<'_, T>) -> &'s mut [T] {
        &mut out.values[(self.slot as usize - out.first) * out.width..][..out.width]
    }
}

/// A stretch of a window's edges in which the first `active` members of a team take turns.
#[derive(Clone, Copy, Default)]
struct Phase {
    active: usize,
    start: usize,
    end: usize,
}

pub(super) struct Team<'a> {
    pub members: &'a [Member],
    first_edge: usize,
}

/// The teams of a window's `members`.
#[inline(always)]
pub(super) fn teams(members: &[Member]) -> impl Iterator<Item = Team<'_>> {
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
        self.members.iter().enumerate().rev().filter_map(move |(lane, member)| {
            let (steps, start) = (member.degree as usize - done, end);
            (done, end) = (done + steps, start + steps * (lane + 1));
            (steps > 0).then_some(Phase { active: lane + 1, start, end })
        })
    }

    /// Calls `visit` on each member and its edges.
    #[inline(always)]
    pub fn for_each_lane(&self, mut visit: impl FnMut(Member, Lane<'_>)) {
        let (phases, count) = self.listed_phases();
        for (lane, &member) in self.members.iter().enumerate() {
            visit(member, Lane::new(lane, &phases[..count]));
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
pub(super) struct Lane<'a> {
    lane: usize,
    phases: &'a [Phase],
}

impl<'a> Lane<'a> {
    #[inline(always)]
    fn new(lane: usize, phases: &'a [Phase]) -> Self {
        Self { lane, phases: &phases[..phases.iter().filter(|phase| phase.active > lane).count()] }
    }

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
pub(super) trait Weight<T: Element>: Copy + Sync {
    fn view(weights: &[Self]) -> Option<View<'_>>;
    fn scale(self, value: T) -> T;
    fn scale_lanes<I: Isa>(self, isa: I, values: I::Vector<T>) -> I::Vector<T>;
}

impl<T: Element> Weight<T> for () {
    fn view(_: &[Self]) -> Option<View<'_>> {
        None
    }

    #[inline(always)]
    fn scale(self, value: T) -> T {
        value
    }

    #[inline(always)]
    fn scale_lanes<I: Isa>(self, _: I, values: I::Vector<T>) -> I::Vector<T> {
        values
    }
}

macro_rules! weight {
    ($($weight:ty => $type:ty),+) => {$(
        impl Weight<$type> for $weight {
            fn view(weights: &[Self]) -> Option<View<'_>> {
                Some(View::new(weights))
            }

            #[inline(always)]
            fn scale(self, value: $type) -> $type {
                value * <$type>::from(self)
            }

            #[inline(always)]
            fn scale_lanes<I: Isa>(self, isa: I, values: I::Vector<$type>) -> I::Vector<$type> {
                values * isa.splat(<$type>::from(self))
            }
        }
    )+};
}

weight!(f32 => f32, f32 => f64, f64 => f64);

/// The edges of a window, and the rows that they pick from.
#[derive(Clone, Copy)]
pub(super) struct WindowEdges<'a, T, W> {
    pub members: &'a [Member],
    pub sources: &'a [u32],
    pub weights: &'a [W],
    pub values: &'a [T],
}

impl<T: Element> Kernel<T> {
    /// Combines the edges of one window.
    ///
    /// # Safety
    ///
    /// Each source must be a row of the values.
    pub(super) unsafe fn gather<W: Weight<T>>(
        self,
        start: Start,
        edges: WindowEdges<'_, T, W>,
        out: &mut Slots<'_, T>,
    ) {
        if out.width == 1 {
            // SAFETY: the caller vouches for the sources.
            with_operator!(self.op, O => unsafe { gather_values::<T, O, W>(start, edges, out) });
        } else {
            for team in teams(edges.members) {
                team.for_each_lane(|member, lane| {
                    let totals = member.row_in(out);
                    if start == Start::Identity {
                        totals.fill(self.identity());
                    }
                    if const { T::TYPE.is_float() } {
                        specialized!(self, O, isa => gather_row::<_, T, O, W>(isa, edges, lane, totals));
                    } else {
                        self.scatter_lane(edges, lane, totals);
                    }
                });
            }
        }
        self.finish_members(edges.members, out);
    }

    pub(super) fn finish_members(self, members: &[Member], out: &mut Slots<'_, T>) {
        if self.op == Op::Mean {
            for member in members {
                self.finish(member.row_in(out), member.degree as usize);
            }
        }
    }

    /// As [`gather_row`], through memory. It serves integers, which have no weights, and are too rare
    /// to be worth the code of their own loops.
    fn scatter_lane<W>(self, edges: WindowEdges<'_, T, W>, lane: Lane<'_>, totals: &mut [T]) {
        const PIECE: usize = 64;
        let (width, mut picks, mut count) = (totals.len(), [0; PIECE], 0);
        let mut scatter = |picks: &[i32]| {
            let batch = Batch::new(
                0,
                &[0; PIECE][..picks.len()],
                Carried::Picked { table: edges.values, picks },
                width,
            );
            self.scatter(batch, &mut Slots { first: 0, width, values: totals });
        };
        lane.for_each_place(|place| {
            picks[count] = edges.sources[place] as i32;
            count = (count + 1) % PIECE;
            if count == 0 {
                scatter(&picks);
            }
        });
        scatter(&picks[..count]);
    }
}

/// # Safety
///
/// Each source must be an index into the values.
unsafe fn gather_values<T: Element, O: Operator, W: Weight<T>>(
    start: Start,
    edges: WindowEdges<'_, T, W>,
    out: &mut Slots<'_, T>,
) {
    for team in teams(edges.members) {
        let mut totals = [O::identity(); TEAM];
        if start == Start::Output {
            for (total, member) in totals.iter_mut().zip(team.members) {
                *total = out.values[member.slot as usize - out.first];
            }
        }
        for Phase { active, start, end } in team.phases() {
            let advance = match active {
                1 if const { !is_ordered::<T, O>() } => advance_alone::<T, O, W>,
                1 => advance::<T, O, W, 1>,
                2 => advance::<T, O, W, 2>,
                3 => advance::<T, O, W, 3>,
                4 => advance::<T, O, W, 4>,
                5 => advance::<T, O, W, 5>,
                6 => advance::<T, O, W, 6>,
                7 => advance::<T, O, W, 7>,
                _ => advance::<T, O, W, TEAM>,
            };
            let (sources, weights) = (&edges.sources[start..end], &edges.weights[start..end]);
            // SAFETY: the caller vouches for the sources.
            unsafe { advance(&mut totals, sources, weights, edges.values) };
        }
        for (&total, member) in totals.iter().zip(team.members) {
            out.values[member.slot as usize - out.first] = total;
        }
    }
}

/// Advances the first `ACTIVE` totals. The loads are scalar: gather instructions are no quicker.
///
/// # Safety
///
/// Each of `sources` must be an index into `values`.
#[inline(never)]
unsafe fn advance<T: Element, O: Operator, W: Weight<T>, const ACTIVE: usize>(
    totals: &mut [T; TEAM],
    sources: &[u32],
    weights: &[W],
    values: &[T],
) {
    let mut active: [T; ACTIVE] = std::array::from_fn(|lane| totals[lane]);
    let steps = sources.as_chunks::<ACTIVE>().0.iter().zip(weights.as_chunks::<ACTIVE>().0);
    for (sources, weights) in steps {
        for lane in 0..ACTIVE {
            debug_assert!((sources[lane] as usize) < values.len());
            // SAFETY: the caller vouches for the source.
            let value = unsafe { *values.get_unchecked(sources[lane] as usize) };
            active[lane] = O::apply(active[lane], weights[lane].scale(value));
        }
    }
    totals[..ACTIVE].copy_from_slice(&active);
}

/// Advances the first total, where the order can't show. Its edges are dealt out to a whole team, so
/// that no step waits for the one before it.
///
/// # Safety
///
/// As for [`advance`].
unsafe fn advance_alone<T: Element, O: Operator, W: Weight<T>>(
    totals: &mut [T; TEAM],
    sources: &[u32],
    weights: &[W],
    values: &[T],
) {
    let dealt = sources.len() - sources.len() % TEAM;
    // SAFETY: the caller vouches for the sources.
    unsafe {
        if dealt > 0 {
            let mut parts = [O::identity(); TEAM];
            advance::<T, O, W, TEAM>(&mut parts, sources, weights, values);
            totals[0] = O::serial(totals[0], &parts);
        }
        advance::<T, O, W, 1>(totals, &sources[dealt..], &weights[dealt..], values);
    }
}

/// Combines the rows of one member into its `totals`, which stay in registers meanwhile.
#[inline(always)]
fn gather_row<I: Isa, T: Element, O: Operator, W: Weight<T>>(
    isa: I,
    edges: WindowEdges<'_, T, W>,
    lane: Lane<'_>,
    totals: &mut [T],
) {
    let (lanes, width) = (lanes::<I, T>(), totals.len());
    let WindowEdges { sources, weights, values, .. } = edges;
    let mut column = 0;
    while column + BLOCK * lanes <= width {
        let totals = &mut totals[column..][..BLOCK * lanes];
        let mut block = [isa.splat(T::ZERO); BLOCK];
        for (index, total) in block.iter_mut().enumerate() {
            *total = isa.load(&totals[index * lanes..]);
        }
        lane.for_each_place(
            #[inline(always)]
            |place| {
                // The edge beside this one is the next member's.
                if let Some(&next) = sources.get(place + 1) {
                    prefetch_run(
                        values.as_ptr().wrapping_add(next as usize * width + column),
                        BLOCK * lanes,
                    );
                }
                let (row, weight) = (
                    &values[sources[place] as usize * width + column..][..BLOCK * lanes],
                    weights[place],
                );
                for (index, total) in block.iter_mut().enumerate() {
                    let values = weight.scale_lanes(isa, isa.load(&row[index * lanes..]));
                    *total = O::lanewise::<I, T>(*total, values);
                }
            },
        );
        for (index, total) in block.into_iter().enumerate() {
            isa.store(total, &mut totals[index * lanes..]);
        }
        column += BLOCK * lanes;
    }
    // The last vector may reach into the next row. Those lanes are dropped.
    while column < width {
        let mut total = load_padded(isa, &totals[column..]);
        lane.for_each_place(
            #[inline(always)]
            |place| {
                let row = load_padded(isa, &values[sources[place] as usize * width + column..]);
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
