//! Finding the `k` least or greatest elements of each group.
//!
//! Values become integer keys, of which the greatest is the best. A long group is first reduced to the
//! best key of each stretch. The `k`th best of those is a floor under the answer, so only about `k`
//! stretches are looked into. Short groups lie side by side, and give up one element in each pass.

use std::iter::zip;

use num_traits::AsPrimitive;

use crate::{base::*, exec::Engine, groups::*, loops::*, simd::*, view::*};

const OR_FLAT: &str = "or one axis of as many elements";

impl Engine {
    /// Writes the positions along `axis` of the `k` least or greatest elements, the best first. NaN is
    /// the greatest value, ties come in order of position, and -1 follows the last element present. `out`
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
        op.check_has_index()?;
        let (layout, index) = (input.layout(), input.layout().resolve_axis("axis", axis)?);
        let (split, len) = (Split::of(layout.axes(), 1 << index), layout.axes()[index].len);
        out.layout().check_positions("out", len)?;
        let mut result = Axes::from_slice(layout.axes());
        result[index].len = match out.layout().axes() {
            axes if axes.len() == result.len() => axes[index].len,
            _ => out.layout().size().checked_div(Axis::count(&split.kept)).unwrap_or(0),
        };
        let Some(mut to) = out.layout().fit(&result).ok().filter(|_| result[index].len <= len)
        else {
            let mut shape: Vec<_> = layout.shape().iter().map(usize::to_string).collect();
            shape[index] = "k".into();
            let needed = format!("[{}] with k at most {len}", shape.join(", "));
            let shape = out.layout().shape();
            return Err(invalid!("out has shape {shape:?}, but needs shape {needed}, {OR_FLAT}"));
        };
        let ranks = to.remove(index);
        self.find_top(op, input, Groups::with_places(&split, &to, ranks), ranks.len, out)
    }

    /// As [`top`](Self::top), for the elements `offsets[s]..offsets[s + 1]` of an `input` of one axis. `out`
    /// has a row of `k` positions in `input` for each segment, and `k` may pass a segment's length.
    ///
    /// # Errors
    ///
    /// Also if the offsets decrease or leave the input.
    pub fn top_of_segments(
        &self,
        op: Op,
        input: &View<'_>,
        offsets: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        op.check_has_index()?;
        out.layout().check_positions("out", input.layout().only_axis("in")?.len)?;
        let segments = Groups::segment_axes(input.layout(), offsets)?[0];
        let k = match out.layout().axes() {
            [_, ranks] => ranks.len,
            _ => out.layout().size().checked_div(segments.len).unwrap_or(0),
        };
        let Ok(to) = out.layout().fit(&[segments, Axis { len: k, stride: 0 }]) else {
            let (shape, len) = (out.layout().shape(), segments.len);
            return Err(invalid!("out has shape {shape:?}, but needs shape [{len}, k], {OR_FLAT}"));
        };
        let groups = Groups::segments_with_places(input.layout(), offsets, &to[..1], to[1]);
        self.find_top(op, input, groups, k, out)
    }

    fn find_top(
        &self,
        op: Op,
        input: &View,
        groups: Groups,
        k: usize,
        out: &mut ViewMut,
    ) -> Result<()> {
        let (is_empty, sink) = (out.layout().size() == 0, Sink::new(self, out));
        self.call(&[input, groups.offsets().unwrap_or(input)], || {
            if is_empty {
                // The offsets are still checked.
                return groups.run(self, &Needs::rows(0), sink, &|_, _| {}).map(drop);
            }
            with_ranked!(input.value_type(), T => {
                let greatest = if T::TYPE.is_float() { T::from_f64(f64::NAN) } else { T::GREATEST };
                let (worst, flip) = if op == Op::Max { (T::LEAST, 0) } else { (greatest, -1) };
                let source = Source::<T>::new(self, input).absent_as(worst);
                Search { target: self.target, source, flip, k }.run(self, groups, sink)
            })
        })
    }
}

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
    fn new(room: &'a mut [Candidate], k: usize) -> Self {
        Self { room, len: 0, k, floor: i64::MIN }
    }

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

struct Search<'a, T: Ranked> {
    target: Target,
    /// Absent elements read as the worst value.
    source: Source<'a, T>,
    flip: T::Key,
    k: usize,
}

impl<T: Ranked> Search<'_, T> {
    fn run(&self, engine: &Engine, mut groups: Groups<'_>, sink: Sink<'_>) -> Result<()> {
        let (k, room_len, cost) = (self.k, 2 * self.k + 32, 2 * size_of::<T>());
        let len = groups.grid().members.len();
        let count = groups.offsets().map_or(1, |offsets| offsets.layout().size());
        let row_cost = cost + cost * 64 * k.min(len).saturating_mul(count).min(len) / len.max(1);
        let len = groups.longest(engine, row_cost)?;
        // The parts' candidates must be few beside the input.
        let part_len = (TOP_PIECE / engine.weigh(1)).max(1024 * k).max(len / 1024);
        let is_short = len <= SHORT_TOP_GROUP && len * k <= SHORT_TOP_STEPS;
        let needs = if groups.offsets().is_none() && is_short {
            let rows = Needs { elements: 2 * STAGE, ..Needs::rows(cost * (k + 1)) };
            Needs { widths: 16..16, least_columns: 16, short: usize::MAX, ..rows }
        } else {
            let whole = [2 * part_len; 2];
            Needs { elements: TOP_STAGED, whole, packed: STAGE, ..Needs::rows(row_cost) }
        };
        let space = Space::for_threads::<Candidate>(engine, room_len)?;
        let threads = if len > 2 * part_len { engine.threads() } else { 0 };
        let parts = Rooms::new(threads, || try_zeroed(len.div_ceil(part_len) * k))?;
        let search_parts = |part: &Part<'_>, found: &mut [Candidate]| {
            let parts = pieces(part.members.clone(), part_len).map(|own| part.with_members(own));
            for (part, found) in zip(parts, found.chunks_mut(k)) {
                space.with(room_len, |room| found.copy_from_slice(self.search(&part, room)));
            }
        };
        let work = |batch: &mut Batch<'_>, mut out: Claim<'_>| {
            if batch.part.is_columns() {
                self.side_by_side(batch, out);
            } else if batch.is_cut() {
                parts.with(|found| {
                    let found = &mut found[..batch.part.members.len().div_ceil(part_len) * k];
                    batch.map(part_len, found, &search_parts);
                    emit(sort_best(found, k), out);
                });
            } else {
                space.with(room_len, |room| self.one_by_one(batch, room, &mut out));
            }
        };
        groups.run(engine, &needs, sink, &work).map(drop)
    }

    /// Short groups are staged together, since they may share cache lines.
    fn one_by_one(&self, batch: &Batch<'_>, room: &mut [Candidate], out: &mut Claim<'_>) {
        let part = &batch.part;
        if part.count() == 1 || part.len() > TOP_STAGED {
            return (0..part.count()).for_each(|group| {
                emit(self.search(&part.group(group), room), out.columns(group..group + 1))
            });
        }
        let (mut stage, mut flags) = (Scratch::default(), Scratch::default());
        let values = batch.read(&self.source, &mut stage);
        let flags = self.source.presence().map(|presence| batch.read(&presence, &mut flags));
        for (group, row) in part.rows().enumerate() {
            let first = part.members.start + if part.groups.len() == 1 { row.start } else { 0 };
            let mut best = Best::new(room, self.k);
            self.sift(&values[row.clone()], flags.map(|flags| &flags[row]), first, &mut best);
            emit(best.finish(), out.columns(group..group + 1));
        }
    }

    /// The best of the first group of `part`.
    fn search<'r>(&self, part: &Part<'_>, room: &'r mut [Candidate]) -> &'r [Candidate] {
        let (mut best, (mut stage, mut flags)) = (Best::new(room, self.k), Default::default());
        let is_direct = self.source.borrow(part.line(0)).is_some();
        for piece in pieces(part.members.clone(), if is_direct { TOP_PIECE } else { TOP_STAGED }) {
            let span = part.with_members(piece.clone()).line(0);
            let flags = self.source.presence().map(|presence| presence.read(span, &mut flags));
            self.sift(self.source.read(span, &mut stage), flags, piece.start, &mut best);
        }
        best.finish()
    }

    /// Offers those `values` that may be among the best. The first has the position `start`.
    fn sift(&self, values: &[T], flags: Option<&[i8]>, start: usize, best: &mut Best<'_>) {
        let stretch = (values.len() / (8 * self.k)).max(values.len() / 1024).next_power_of_two();
        let (stretch, flip) = (stretch.clamp(TOP_STRETCH.start, TOP_STRETCH.end), self.flip);
        if values.len() <= 4 * stretch {
            return self.offer_each(values, flags, start, best);
        }
        let (count, mut scratch) = (values.len().div_ceil(stretch), Scratch::<i64>::default());
        let (tops, sorted) = scratch.take(2 * count).split_at_mut(count);
        top_keys(self.target, values, flip, stretch, tops);
        if tops.iter().filter(|&&top| top > best.floor).count() >= self.k {
            sorted.copy_from_slice(tops);
            best.floor = *sorted.select_nth_unstable(count - self.k).1;
        }
        for (&top, part) in tops.iter().zip(pieces(0..values.len(), stretch)) {
            let mut next = part.start;
            while top >= best.floor && next < part.end {
                let run = skip_lesser(self.target, &values[next..part.end], flip, best.floor);
                let (first, end) = (next + run.start, next + run.end);
                let flags = flags.map(|flags| &flags[first..]);
                self.offer_each(&values[first..end], flags, start + first, best);
                next = end;
            }
        }
    }

    #[inline(always)]
    fn offer_each(&self, values: &[T], flags: Option<&[i8]>, start: usize, best: &mut Best<'_>) {
        let keys = values.iter().map(|value| value.key(self.flip).as_());
        for (index, key) in keys.enumerate() {
            if key >= best.floor && flags.is_none_or(|flags| flags[index] != 0) {
                best.offer(key, start + index);
            }
        }
    }

    /// Gives each group a lane.
    fn side_by_side(&self, batch: &Batch<'_>, out: Claim<'_>) {
        let (width, mut found) = (batch.part.count(), Scratch::default());
        let (mut stage, mut room) = (Scratch::default(), Scratch::default());
        let values = batch.read(&self.source, &mut stage);
        let (keys, places) = room.take(2 * values.len()).split_at_mut(values.len());
        to_keys(self.target, values, self.flip, keys);
        let rows = zip(0.., places.chunks_exact_mut(width));
        rows.for_each(|(row, places)| places.fill(T::Key::from_raw(row)));
        if let Some(presence) = self.source.presence::<i8>() {
            let mut flags = Scratch::default();
            for (place, &flag) in zip(&mut *places, batch.read(&presence, &mut flags)) {
                *place = if flag == 0 { -T::Key::ONE } else { *place };
            }
        }
        let found = found.take(self.k * width);
        take_greatest(self.target, width, keys, places, found);
        out.store(found);
    }
}

/// Writes the positions of the `best` of one group.
fn emit(best: &[Candidate], out: Claim<'_>) {
    let mut scratch = Scratch::default();
    for (ranks, out) in out.transposed_if(true).by_columns(STAGE) {
        let positions = scratch.take(ranks.len());
        positions.iter_mut().zip(&best[ranks]).for_each(|(to, &found)| *to = found as i64);
        out.store(positions);
    }
}
