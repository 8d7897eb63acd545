//! Finding the `k` least or greatest elements of each group.
//!
//! Values become integer keys, of which the greatest is the best. A long group is first reduced to the
//! best key of each stretch. The `k`th best of those is a floor under the answer, so only about `k`
//! stretches are looked into. Short groups lie side by side, and give up one element in each pass.

use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::prelude::*;
use num_traits::{AsPrimitive, PrimInt, Signed};

use super::Split;
use crate::call::Scratch;
use crate::element::{Arithmetic, with_type};
use crate::error::{invalid, require};
use crate::exec::pieces;
use crate::heap::{try_with_capacity, try_zeroed};
use crate::simd::{Isa, Target, lanes, vectorized};
use crate::view::{Axes, Axis, Region, STAGE, Sink, Source, Span, Walk};
use crate::{Element, ElementType, Engine, Op, Result, View, ViewMut};

/// The lengths that a stretch may have.
const STRETCH: Range<usize> = 16..512;

/// The most elements that are searched under one floor, and the least that are worth a task.
const PIECE: usize = 128 << 10;

/// The most elements that are staged at a time.
const STAGED: usize = 8 * STAGE;

/// Groups lie side by side if all passes over one take no more steps than this.
const SHORT_STEPS: usize = 4096;

/// The longest groups that lie side by side.
const SHORT_GROUP: usize = 256;

/// Up to this many candidates fit a thread's working memory.
const FEW_CANDIDATES: usize = 4096;

impl Engine {
    /// Writes the positions along `axis` of the `k` least or greatest elements, the best first: those
    /// that [`arg_along`](Self::arg_along) would give if each one found were then made absent. `out`
    /// holds `I32` or `I64`, and has the input's shape but for `k` on that axis.
    ///
    /// ```
    /// use tilefold::{Engine, Op, View, ViewMut};
    ///
    /// let mut best = [0; 3];
    /// Engine::new().top(Op::Max, &View::new(&[2, 9, 4, 9]), 0, &mut ViewMut::new(&mut best))?;
    /// assert_eq!(best, [1, 3, 2]);
    ///
    /// let (rows, mut flat) = (View::new(&[2, 9, 4, 7, 1, 8]).reshape(&[2, 3])?, [0; 4]);
    /// Engine::new().top(Op::Max, &rows, 1, &mut ViewMut::new(&mut flat))?;
    /// assert_eq!(flat, [1, 2, 2, 0]);
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `op` is neither `Min` nor `Max`, the axis is missing or shorter than `k`, or `out` doesn't fit.
    pub fn top(&self, op: Op, input: &View<'_>, axis: isize, out: &mut ViewMut<'_>) -> Result<()> {
        require!(matches!(op, Op::Min | Op::Max), "op = {op}, but only MIN and MAX have an index");
        let (layout, index) = (input.layout(), input.layout().resolve_axis("axis", axis)?);
        let Split { kept, reduced, .. } = Split::of(layout.axes(), 1 << index);
        let is_narrow = out.layout().check_positions("out", reduced[0].len)?;
        let mut result = Axes::from_slice(layout.axes());
        result[index].len = match out.layout().axes() {
            axes if axes.len() == result.len() => axes[index].len,
            _ => out.layout().size().checked_div(Axis::count(&kept)).unwrap_or(0),
        };
        let fitted = out.layout().fit(&result).ok().filter(|_| result[index].len <= reduced[0].len);
        let Some(mut out_axes) = fitted else {
            let mut shape: Vec<_> = layout.shape().iter().map(usize::to_string).collect();
            let len = std::mem::replace(&mut shape[index], "k".into());
            return Err(invalid!(
                "out has shape {:?}, but needs shape [{}] with k at most {len}, or one axis of as many elements",
                out.layout().shape(),
                shape.join(", ")
            ));
        };
        let ranks = out_axes.remove(index);
        let (groups, to) = Walk::pair_in_memory_order(&kept, &out_axes);
        let (groups, members) = (groups.all(), Span::along(0, &reduced[0]));
        let search = |emit: Emit<'_>| {
            use ElementType::*;
            with_type!(layout.element_type(), T => {
                let worst = if op == Op::Max { T::LEAST } else { T::GREATEST };
                let source = Source::<T>::new(self, input).absent_as(worst);
                Search { target: self.target, source, is_min: op == Op::Min, groups, members, k: ranks.len, emit }.run(self)
            }, Bool | I8 | I16 | I32 => i32, I64 => i64, F32 => f32, F64 => f64)
        };
        self.call(&[input], || {
            if out.layout().size() == 0 {
                return Ok(());
            }
            with_type!(is_narrow, I => {
                let sink = Sink::<I>::new(self, out);
                search(&|groups, some_ranks, is_by_rank, positions| {
                    let (groups, some_ranks) = (to.span(groups), Span::along(0, &ranks).slice(some_ranks));
                    let (rows, columns) = if is_by_rank { (some_ranks, groups) } else { (groups, some_ranks) };
                    let narrow = |slots: &mut [I]| {
                        slots.iter_mut().zip(positions).for_each(|(slot, &position)| *slot = position as I);
                    };
                    // SAFETY: each output is emitted once, and `out` does not overlap itself.
                    unsafe { sink.write(Region { rows, columns }, &mut Scratch::default(), narrow) };
                })
            }, true => i32, false => i64)
        })
    }
}

/// Takes the positions for some groups and ranks, and whether they come with a row for each rank.
type Emit<'a> = &'a (dyn Fn(Range<usize>, Range<usize>, bool, &[i64]) + Sync);

/// An element with an order in which NaN is the best, and -0.0 is below +0.0.
trait Ranked: Element {
    type Key: Element + PrimInt + Signed + AsPrimitive<i64>;

    /// `flip` is -1 to make the least value the best, and otherwise 0.
    fn key(self, flip: Self::Key) -> Self::Key;
}

macro_rules! ranked {
    ($integer:ty, $float:ty) => {
        impl Ranked for $integer {
            type Key = Self;

            #[inline(always)]
            fn key(self, flip: Self) -> Self {
                self ^ flip
            }
        }

        impl Ranked for $float {
            type Key = $integer;

            #[inline(always)]
            fn key(self, flip: $integer) -> $integer {
                let bits = self.to_bits().cast_signed();
                let ordered = bits ^ (bits >> (<$integer>::BITS - 1) & <$integer>::MAX);
                if self.is_nan() { <$integer>::MAX } else { ordered ^ flip }
            }
        }
    };
}

ranked!(i32, f32);
ranked!(i64, f64);

/// A key and a position in one number, of which the least is the best.
type Candidate = i128;

/// Ranks after every element, and has the position -1.
const NONE: Candidate = Candidate::MAX;

/// The best `k` of the candidates that it is given. It keeps up to twice as many between its sortings.
struct Best<'a> {
    room: &'a mut [Candidate],
    len: usize,
    k: usize,
    /// No lesser key can be among the best.
    floor: i64,
}

impl<'a> Best<'a> {
    fn room_for(k: usize) -> usize {
        2 * k + 32
    }

    fn new(room: &'a mut [Candidate], k: usize) -> Self {
        Self { room, len: 0, k, floor: i64::MIN }
    }

    #[inline]
    fn offer(&mut self, key: i64, position: usize) {
        self.room[self.len] = Candidate::from(!key) << 64 | position as Candidate;
        self.len += 1;
        if self.len == self.room.len() {
            let (_, last, _) = self.room.select_nth_unstable(self.k - 1);
            // Positions only grow, so from now on an equal key loses.
            let floor = (!(*last >> 64) as i64).saturating_add(1);
            (self.floor, self.len) = (self.floor.max(floor), self.k);
        }
    }

    /// The `k` best in order, filled up with [`NONE`].
    fn finish(self) -> &'a [Candidate] {
        self.room[self.len..self.len.max(self.k)].fill(NONE);
        sort_best(&mut self.room[..self.len.max(self.k)], self.k)
    }
}

fn sort_best(candidates: &mut [Candidate], k: usize) -> &[Candidate] {
    if candidates.len() > 2 * k {
        candidates.select_nth_unstable(k - 1);
        candidates[..k].sort_unstable();
    } else {
        candidates.sort_unstable();
    }
    &candidates[..k]
}

/// Room for the candidates of each thread, taken before the first write.
struct Rooms {
    len: usize,
    spare: Mutex<Vec<Vec<Candidate>>>,
}

impl Rooms {
    fn new(k: usize, threads: usize) -> Result<Self> {
        let len = Best::room_for(k);
        let count = if len > FEW_CANDIDATES { threads } else { 0 };
        let mut spare = try_with_capacity(count)?;
        for _ in 0..count {
            spare.push(try_zeroed(len)?);
        }
        Ok(Self { len, spare: Mutex::new(spare) })
    }

    fn with(&self, work: &mut dyn FnMut(&mut [Candidate])) {
        if self.len <= FEW_CANDIDATES {
            return work(bytemuck::cast_slice_mut(Scratch::<i64>::default().take(2 * self.len)));
        }
        let spare = || self.spare.lock().expect("no holder panics");
        let mut room = spare().pop().expect("each thread has a room");
        work(&mut room);
        spare().push(room);
    }
}

struct Search<'a, T> {
    target: Target,
    /// Absent elements read as the worst value.
    source: Source<'a, T>,
    is_min: bool,
    groups: Span<'a>,
    members: Span<'a>,
    k: usize,
    emit: Emit<'a>,
}

impl<T: Ranked> Search<'_, T> {
    fn run(&self, engine: &Engine) -> Result<()> {
        let (groups, len) = (self.groups.len(), self.members.len());
        let cost = |elements: usize| elements.saturating_mul(2 * size_of::<T>());
        if groups >= STRETCH.start && len <= SHORT_GROUP && len * self.k <= SHORT_STEPS {
            let crew = engine.crew(cost(groups * len * (self.k + 1)));
            let batch = (2 * STAGE / len).min(256) / STRETCH.start * STRETCH.start;
            crew.run(pieces(0..groups, crew.task_len(groups).next_multiple_of(batch)), |task| {
                pieces(task, batch).for_each(|groups| self.side_by_side(groups));
            });
            return Ok(());
        }
        let crew = engine.crew(cost(groups.saturating_mul(len + 64 * self.k)));
        // The parts' candidates must be few beside the input.
        let part_len = (PIECE / engine.tuning.work_scale).max(1024 * self.k).max(len / 1024);
        if len >= 2 * part_len && groups < crew.tasks() {
            let rooms = Rooms::new(self.k, crew.threads())?;
            let mut found = try_zeroed(len.div_ceil(part_len) * self.k)?;
            for group in 0..groups {
                crew.run(
                    pieces(0..len, part_len).zip(found.chunks_exact_mut(self.k)),
                    |(part, found)| {
                        rooms.with(&mut |room| {
                            found.copy_from_slice(self.search(group, part.clone(), room))
                        });
                    },
                );
                self.emit_group(group, sort_best(&mut found, self.k));
            }
            return Ok(());
        }
        let rooms = Rooms::new(self.k, crew.threads().min(groups))?;
        crew.split(groups, |task| rooms.with(&mut |room| self.one_by_one(task.clone(), room)));
        Ok(())
    }

    fn flip(&self) -> T::Key {
        if self.is_min { -T::Key::ONE } else { T::Key::ZERO }
    }

    /// Groups that share cache lines are staged together.
    fn one_by_one(&self, groups: Range<usize>, room: &mut [Candidate]) {
        let len = self.members.len();
        if len > STAGED / 2 {
            return groups
                .for_each(|group| self.emit_group(group, self.search(group, 0..len, room)));
        }
        let (mut stage, mut flags) = (Scratch::default(), Scratch::default());
        for batch in pieces(groups, STAGED / len) {
            let region = Region { rows: self.groups.slice(batch.clone()), columns: self.members };
            let values = self.source.read(region, &mut stage);
            let flags = self.source.presence().map(|presence| presence.read(region, &mut flags));
            for (group, row) in batch.zip(pieces(0..values.len(), len)) {
                let mut best = Best::new(room, self.k);
                self.sift(&values[row.clone()], flags.map(|flags| &flags[row]), 0, &mut best);
                self.emit_group(group, best.finish());
            }
        }
    }

    fn search<'r>(
        &self,
        group: usize,
        part: Range<usize>,
        room: &'r mut [Candidate],
    ) -> &'r [Candidate] {
        let members = self.members.shifted(self.groups.offset(group));
        let (mut best, mut stage, mut flags) =
            (Best::new(room, self.k), Scratch::default(), Scratch::default());
        let is_direct = self.source.borrow(members.slice(part.clone())).is_some();
        for piece in pieces(part, if is_direct { PIECE } else { STAGED }) {
            let span = members.slice(piece.clone());
            let flags = self.source.presence().map(|presence| presence.read(span, &mut flags));
            self.sift(self.source.read(span, &mut stage), flags, piece.start, &mut best);
        }
        best.finish()
    }

    /// Offers those `values` that may be among the best. The first has the position `start`.
    fn sift(&self, values: &[T], flags: Option<&[i8]>, start: usize, best: &mut Best<'_>) {
        let stretch = (values.len() / (8 * self.k)).max(values.len() / 1024).next_power_of_two();
        let (stretch, flip) = (stretch.clamp(STRETCH.start, STRETCH.end), self.flip());
        let (count, mut scratch) = (values.len().div_ceil(stretch), Scratch::<i64>::default());
        let (tops, sorted) = scratch.take(2 * count).split_at_mut(count);
        vectorized!(self.target, isa => {
            for (top, values) in tops.iter_mut().zip(values.chunks(stretch)) {
                *top = top_key(isa, values, flip).as_();
            }
        });
        if tops.iter().filter(|&&top| top > best.floor).count() >= self.k {
            sorted.copy_from_slice(tops);
            best.floor = *sorted.select_nth_unstable(count - self.k).1;
        }
        for (&top, part) in tops.iter().zip(pieces(0..values.len(), stretch)) {
            let mut next = part.start;
            while top >= best.floor && next < part.end {
                let run = skip_lesser(self.target, &values[next..part.end], flip, best.floor);
                let run = next + run.start..next + run.end;
                for (index, value) in run.clone().zip(&values[run.clone()]) {
                    let key = value.key(flip).as_();
                    if key >= best.floor && flags.is_none_or(|flags| flags[index] != 0) {
                        best.offer(key, start + index);
                    }
                }
                next = run.end;
            }
        }
    }

    fn emit_group(&self, group: usize, best: &[Candidate]) {
        let mut scratch = Scratch::default();
        for ranks in pieces(0..best.len(), STAGE) {
            let positions = scratch.take(ranks.len());
            positions
                .iter_mut()
                .zip(&best[ranks.clone()])
                .for_each(|(to, &found)| *to = found as i64);
            (self.emit)(group..group + 1, ranks, false, positions);
        }
    }

    /// Gives each group a lane.
    fn side_by_side(&self, groups: Range<usize>) {
        let (width, flip) = (groups.len(), self.flip());
        let region = Region { rows: self.members, columns: self.groups.slice(groups.clone()) };
        let (mut stage, mut flags, mut keys, mut found) = (
            Scratch::default(),
            Scratch::default(),
            Scratch::<T::Key>::default(),
            Scratch::<i64>::default(),
        );
        let values = self.source.read(region, &mut stage);
        let (keys, rest) = keys.take(2 * (values.len() + width)).split_at_mut(values.len());
        // An element's place is its position, or -1 once it is absent.
        let (places, rest) = rest.split_at_mut(values.len());
        let ((best_keys, best_places), none) = (rest.split_at_mut(width), -T::Key::ONE);
        let mut place = T::Key::ZERO;
        for row in places.chunks_exact_mut(width) {
            row.fill(place);
            place += T::Key::ONE;
        }
        if let Some(presence) = self.source.presence() {
            for (place, &flag) in places.iter_mut().zip(presence.read(region, &mut flags)) {
                *place = if flag == 0 { none } else { *place };
            }
        }
        let found = found.take(self.k * width);
        vectorized!(self.target, _isa => {
            for (key, value) in keys.iter_mut().zip(values) {
                *key = value.key(flip);
            }
            for found in found.chunks_exact_mut(width) {
                best_places.fill(none);
                for (keys, places) in keys.chunks_exact(width).zip(places.chunks_exact(width)) {
                    keep_better(keys, places, best_keys, best_places);
                }
                for (found, place) in found.iter_mut().zip(&*best_places) {
                    *found = place.as_();
                }
                for (column, &place) in found.iter().enumerate() {
                    if place >= 0 {
                        places[place as usize * width + column] = none;
                    }
                }
            }
        });
        (self.emit)(groups, 0..self.k, true, found);
    }
}

/// [`Ranked::key`] for a vector of `values`, which the compiler doesn't make of it in every build.
#[inline(always)]
fn keys<I: Isa, T: Ranked>(isa: I, values: &[T], flip: T::Key) -> I::Vector<T::Key> {
    let bits = isa.load::<T::Key>(bytemuck::cast_slice(values));
    let keys = xor::<I, _>(bits, isa.splat(flip));
    if const { !T::TYPE.is_float() } {
        return keys;
    }
    let (zero, greatest) = (isa.splat(T::Key::from_raw(0)), isa.splat(T::Key::GREATEST));
    let infinity = isa.splat(T::Key::from_raw(T::GREATEST.to_raw()));
    let magnitude: I::Vector<T::Key> = Bytes::from_bytes(bits.to_bytes() & greatest.to_bytes());
    let ordered = bits.simd_lt(zero).select(xor::<I, _>(keys, greatest), keys);
    infinity.simd_lt(magnitude).select(greatest, ordered)
}

#[inline(always)]
fn top_key<I: Isa, T: Ranked>(isa: I, values: &[T], flip: T::Key) -> T::Key {
    let (mut tops, vectors) = (isa.splat(T::Key::LEAST), values.chunks_exact(lanes::<I, T::Key>()));
    let rest = vectors.remainder();
    for vector in vectors {
        tops = tops.max(keys(isa, vector, flip));
    }
    let top = tops.as_slice().iter().fold(T::Key::LEAST, |top, &key| top.greater(key));
    rest.iter().fold(top, |top, value| top.greater(value.key(flip)))
}

#[inline(always)]
fn xor<I: Isa, K: Element>(a: I::Vector<K>, b: I::Vector<K>) -> I::Vector<K> {
    Bytes::from_bytes(a.to_bytes() ^ b.to_bytes())
}

/// The first part of `values` that may have a key as great as `floor`: a vector, or what is left.
#[inline]
fn skip_lesser<T: Ranked>(target: Target, values: &[T], flip: T::Key, floor: i64) -> Range<usize> {
    let floor = T::Key::from_raw(floor.clamp(T::Key::LEAST.as_(), T::Key::GREATEST.as_()) as u64);
    vectorized!(narrow target, isa => {
        let (floor, mut skipped) = (isa.splat(floor), 0);
        for vector in values.chunks_exact(floor.as_slice().len()) {
            if !keys(isa, vector, flip).simd_lt(floor).all_true() {
                return skipped..skipped + vector.len();
            }
            skipped += vector.len();
        }
        skipped..values.len()
    })
}

/// Takes, in each lane, a present element that is the first or beats the best so far.
#[inline(always)]
fn keep_better<K: Element>(keys: &[K], places: &[K], best_keys: &mut [K], best_places: &mut [K]) {
    let elements = keys.iter().zip(places);
    for ((&key, &place), (best_key, best_place)) in
        elements.zip(best_keys.iter_mut().zip(best_places))
    {
        let is_better = (place >= K::ZERO) & ((*best_place < K::ZERO) | (key > *best_key));
        *best_key = if is_better { key } else { *best_key };
        *best_place = if is_better { place } else { *best_place };
    }
}
