//! Quantiles, which select the few ranks that they need.
//!
//! A long group is read once, and only the keys near each rank are kept, between bounds from a sample, as
//! Floyd and Rivest do. If those miss, or there are many quantiles, it is dealt into buckets instead.

use std::{iter::zip, ops::Range, sync::Mutex};

use num_traits::AsPrimitive;

use super::{buckets::*, items::*};
use crate::{base::*, exec::Engine, groups::*, loops::*, simd::*, view::*};
use crate::{loops::search::bracket, ops::exact::*, ops::stats::check_floating};

impl Engine {
    /// Writes NumPy's linear quantiles of each group along `axes`, each the true value rounded once. A group
    /// that is empty or has a NaN gives NaN. `out` is shaped as for [`along`](Self::along), with one more
    /// axis for `q`.
    ///
    /// ```
    /// use tilefold::{Engine, View, ViewMut};
    ///
    /// let mut out = [0.0; 2];
    /// Engine::new().quantiles(&[0.5, 1.0], &View::new(&[7, 1, 2, 4]), &[0], &mut ViewMut::new(&mut out))?;
    /// assert_eq!(out, [3.0, 7.0]);
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a `q` is outside 0 to 1, an axis is missing, or the type or shape of `out` doesn't fit.
    pub fn quantiles(
        &self,
        q: &[f64],
        input: &View<'_>,
        axes: &[isize],
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let (shape, mask) = (input.layout().axes(), input.layout().resolve_axes(axes)?);
        let split = Split::of(shape, mask);
        let with_ones = (0..shape.len())
            .map(|axis| if mask >> axis & 1 == 1 { Axis::POINT } else { shape[axis] });
        let (to, places) = match fit(out, &with_ones.collect::<Axes>(), q) {
            Ok((to, places)) => (Split::of(&to, mask).kept, places),
            Err(_) => fit(out, &split.kept, q)?,
        };
        check_floating(input.layout(), out.layout())?;
        let groups = Groups::with_places(&split, &to, places).in_any_order();
        self.select_ranks(q, input, groups, Sink::new(self, out))
    }

    /// As [`quantiles`](Self::quantiles), for the rows `offsets[s]..offsets[s + 1]` of each column.
    ///
    /// # Errors
    ///
    /// Also if the offsets decrease or leave the input.
    pub fn quantiles_of_segments(
        &self,
        q: &[f64],
        input: &View<'_>,
        offsets: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let (to, places) = fit(out, &Groups::segment_axes(input.layout(), offsets)?, q)?;
        let groups = Groups::segments_with_places(input.layout(), offsets, &to, places);
        check_floating(input.layout(), out.layout())?;
        self.select_ranks(q, input, groups, Sink::new(self, out))
    }

    fn select_ranks(&self, q: &[f64], input: &View, mut groups: Groups, sink: Sink) -> Result<()> {
        self.call(&[input, groups.offsets().unwrap_or(input)], || {
            for (index, q) in q.iter().enumerate() {
                require!((0.0..=1.0).contains(q), "q[{index}] = {q} is outside 0 to 1");
            }
            if q.is_empty() {
                // The offsets are still checked.
                return groups.longest(self, SELECT_BYTES).map(drop);
            }
            let mut sorted = try_with_capacity(q.len())?;
            sorted.extend(q.iter().map(|q| q.abs().to_bits().cast_signed()));
            sorted.sort_unstable();
            let sorted = bytemuck::cast_slice(&sorted);
            let is_single = sink.element() == ElementType::F32;
            with_ranked!(input.value_type(), T => {
                let source = Source::<T>::new(self, input);
                let items = &Keys { target: self.target, source, flip: 0 };
                let nan = T::TYPE.is_float().then_some(<T as Ranked>::Key::MAX);
                let selector = Selector { items, q, sorted, is_single, nan, between: between::<T> };
                selector.run(self, items, groups, sink)
            })
        })
    }
}

/// The strides of `out` for the `groups`, and for `q`.
fn fit(out: &ViewMut<'_>, groups: &[Axis], q: &[f64]) -> Result<(Axes, Axis)> {
    require!(groups.len() < crate::MAX_AXES, "in has too many axes to add one for q");
    let axes: Axes = groups.iter().copied().chain([Axis { len: q.len(), stride: 0 }]).collect();
    let mut to = out.layout().fit(&axes)?;
    let places = to.pop().expect("it was added");
    Ok((to, places))
}

/// The ranks on both sides of quantile `q` of `count` values, which may be the same, and how far it is from
/// the first.
fn ranks_of(q: f64, count: usize) -> ([usize; 2], f64) {
    let place = q * (count - 1) as f64;
    let (rank, fraction) = (place as usize, place - place as usize as f64);
    ([rank, rank + usize::from(fraction > 0.0)], fraction)
}

/// The true value of `a + fraction × (b − a)` for two keys, rounded once.
fn between<T: Ranked>([a, b]: [T::Key; 2], fraction: f64, is_single: bool) -> f64 {
    let [low, high] = [a, b].map(|key| T::of_key(key, num_traits::zero()).to_f64());
    if T::TYPE.is_float() && (low == high || !(low.is_finite() && high.is_finite())) {
        return if low == high { low } else { low + high };
    }
    let term = |key: T::Key, value: f64| -> Term {
        if T::TYPE.is_float() { term_of(value) } else { (AsPrimitive::<i64>::as_(key).into(), 0) }
    };
    interpolated([term(a, low), term(b, high)], fraction, is_single)
}

fn interpolated([a, b]: [Term; 2], fraction: f64, is_single: bool) -> f64 {
    let (factor, exponent) = term_of(fraction);
    let zeros = factor.trailing_zeros() % i128::BITS;
    let (factor, exponent) = (factor >> zeros, exponent + zeros as i32);
    let times = |sign: i128, (value, own): Term| (sign * value * factor, own + exponent);
    Leading::of([a, times(1, b), times(-1, a)].into_iter()).rounded(is_single)
}

struct Selector<'a, K> {
    items: &'a dyn Items<K>,
    q: &'a [f64],
    sorted: &'a [f64],
    is_single: bool,
    /// The key of NaN, if the values are floating.
    nan: Option<K>,
    between: fn([K; 2], f64, bool) -> f64,
}

/// What one pass has found near a quantile.
struct Bracket<'a, K> {
    bounds: [K; 2],
    /// As [`bracket`] gives them.
    counts: [usize; 4],
    /// The keys between the bounds, unless they were too many.
    room: &'a mut [K],
}

impl<K: Item + Element> Orderer<K> for Selector<'_, K> {
    const COST: usize = SELECT_BYTES;

    fn of_short(&self, part: &Part<'_>, keys: &mut [K], counts: &mut [i64], mut out: Claim<'_>) {
        for (row, count) in part.rows().zip(&mut *counts) {
            let keys = &mut keys[row][..*count as usize];
            *count *= i64::from(!self.has_nan(keys));
            Self::select(&mut keys[..*count as usize], 0, *count as usize, self.sorted);
        }
        let mut results = Scratch::default();
        for (place, &q) in self.q.iter().enumerate() {
            let results = results.take(counts.len());
            for ((result, row), &count) in results.iter_mut().zip(part.rows()).zip(&*counts) {
                *result = self.value(q, count as usize, |rank| keys[row.start + rank]);
            }
            out.rows(place..place + 1).store(results);
        }
    }

    fn of_long(&self, batch: &mut Batch<'_>, room: &mut [K], mut out: Claim<'_>) {
        if self.by_brackets(batch, room, out.all()).is_some() {
            return;
        }
        let (buckets, keys) = Buckets::deal(batch, self.items, room);
        let count = keys.len();
        // A NaN would be in the last.
        let is_needed = |Bucket { ranks, .. }: &Bucket<'_, K>| {
            ranks.end == count || !Self::within(self.sorted, count, ranks.clone()).is_empty()
        };
        let tasks: Vec<_> = buckets.split(keys).filter(is_needed).collect();
        let last = tasks.last().map_or(0, |bucket| bucket.ranks.start);
        batch.share(tasks.into_iter(), |Bucket { number, ranks, room }| {
            buckets.gather(number, room);
            Self::select(room, ranks.start, count, self.sorted);
        });
        let count = if self.has_nan(&keys[last..]) { 0 } else { count };
        for (&q, (_, out)) in zip(self.q, out.by_rows(1)) {
            out.store(&[self.value(q, count, |rank| keys[rank])]);
        }
    }
}

impl<K: Item + Element> Selector<'_, K> {
    /// Those of the sorted quantiles of `count` values that need any of some `ranks`.
    fn within(q: &[f64], count: usize, ranks: Range<usize>) -> &[f64] {
        let q = &q[q.partition_point(|&q| ranks_of(q, count).0[1] < ranks.start)..];
        &q[..q.partition_point(|&q| ranks_of(q, count).0[0] < ranks.end)]
    }

    /// Puts the keys that `q` needs in their places among `keys`, which have the ranks from `first` on.
    fn select(keys: &mut [K], first: usize, count: usize, q: &[f64]) {
        let q =
            if keys.len() > 1 { Self::within(q, count, first..first + keys.len()) } else { &[] };
        if let Some(&middle) = q.get(q.len() / 2) {
            let rank = ranks_of(middle, count).0[0].max(first);
            let (lesser, _, greater) = keys.select_nth_unstable(rank - first);
            Self::select(lesser, first, count, q);
            Self::select(greater, rank + 1, count, q);
        }
    }

    fn has_nan(&self, keys: &[K]) -> bool {
        self.nan.is_some_and(|nan| keys.iter().fold(false, |found, &key| found | (key == nan)))
    }

    fn value(&self, q: f64, count: usize, key: impl Fn(usize) -> K) -> f64 {
        if count == 0 {
            return f64::NAN;
        }
        let (ranks, fraction) = ranks_of(q, count);
        (self.between)(ranks.map(key), fraction, self.is_single)
    }

    fn by_brackets(&self, batch: &mut Batch<'_>, room: &mut [K], out: Claim<'_>) -> Option<()> {
        let (part, target) = (batch.part.clone(), batch.engine.target);
        let (len, mut sample) = (part.members.len(), Scratch::default());
        (1..=MOST_BRACKETS).contains(&self.q.len()).then_some(())?;
        let sample = self.items.sample(&part, sample.take((len / 256).clamp(8, SORT_PIECE)));
        // Five standard deviations of the rank in a sample, if the order is random.
        let reach = 2.5 * (sample.len() as f64).sqrt();
        let bound = |place: f64, outside: K| {
            if place < 0.0 { outside } else { *sample.get(place as usize).unwrap_or(&outside) }
        };
        let brackets = self.q.iter().zip(room.chunks_mut(len / self.q.len())).map(|(q, room)| {
            let place = q * sample.len() as f64;
            let bounds = [bound(place - reach, K::LEAST), bound(place + reach, K::GREATEST)];
            Mutex::new(Bracket { bounds, counts: [0; 4], room })
        });
        let (brackets, totals) = (Vec::from_iter(brackets), Mutex::new((0, false)));
        batch.share(pieces(part.members.clone(), 4 * SORT_PIECE), |members| {
            let (mut keys, mut between) = (Scratch::default(), Scratch::default());
            for members in pieces(members, STAGE / 2) {
                let keys = keys.take(members.len());
                let between = between.take(members.len() + WIDEST);
                let count = self.items.read_line(&part.with_members(members), keys);
                for shared in &brackets {
                    let bounds = lock(shared).bounds;
                    let counts = bracket(target, &keys[..count], bounds, between);
                    lock(shared).add(counts, between);
                }
                let (has_nan, mut totals) = (self.has_nan(&keys[..count]), lock(&totals));
                *totals = (totals.0 + count, totals.1 || has_nan);
            }
        });
        let (count, has_nan) = *lock(&totals);
        let count = if has_nan { 0 } else { count };
        let found = || zip(&brackets, self.q);
        let holds = |(found, &q)| Bracket::holds(&lock(found), ranks_of(q, count).0);
        (count == 0 || found().all(holds)).then_some(())?;
        batch.share(found().filter(|_| count > 0), |(found, &q)| {
            let found = &mut *lock(found);
            let len = found.between();
            Self::select(&mut found.room[..len], found.counts[1], count, &[q]);
        });
        for ((found, &q), (_, out)) in zip(found(), out.by_rows(1)) {
            out.store(&[self.value(q, count, |rank| lock(found).key(rank))]);
        }
        Some(())
    }
}

impl<K: Copy> Bracket<'_, K> {
    fn between(&self) -> usize {
        self.counts[2].saturating_sub(self.counts[1])
    }

    fn add(&mut self, counts: [usize; 4], keys: &[K]) {
        let start = self.between();
        self.counts = [0, 1, 2, 3].map(|at| self.counts[at] + counts[at]);
        let end = self.between();
        if let Some(room) = self.room.get_mut(start..end) {
            room.copy_from_slice(&keys[..end - start]);
        }
    }

    fn holds(&self, [low, high]: [usize; 2]) -> bool {
        self.between() <= self.room.len() && self.counts[0] <= low && high < self.counts[3]
    }

    fn key(&self, rank: usize) -> K {
        match rank.checked_sub(self.counts[1]) {
            None => self.bounds[0],
            Some(place) => *self.room[..self.between()].get(place).unwrap_or(&self.bounds[1]),
        }
    }
}
