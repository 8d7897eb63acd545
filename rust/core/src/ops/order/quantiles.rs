//! Quantiles, which select the few ranks that they need.
//!
//! A long group is read once, and only the keys near each rank are kept, between bounds from a sample, as
//! Floyd and Rivest do. If those miss, or there are many quantiles, it is dealt into buckets instead.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use num_traits::AsPrimitive;

use super::buckets::Buckets;
use super::items::{Item, Items, Keys, Store};
use crate::base::tuning::{MOST_BRACKETS, SELECT_BYTES, SORT_PIECE, STAGE};
use crate::base::{
    Element, ElementType, Result, Scratch, invalid, pieces, require, try_with_capacity,
};
use crate::exec::Engine;
use crate::groups::{Batch, Groups, Split};
use crate::loops::keys::{Ranked, with_ranked};
use crate::loops::search::bracket;
use crate::ops::exact::{Leading, Term, term_of};
use crate::ops::stats::check_floating;
use crate::simd::WIDEST;
use crate::view::{Axes, Axis, Claim, Sink, Source, View, ViewMut};

impl Engine {
    /// Writes NumPy's linear quantiles of each group along `axes`, each the true value rounded once. A group that
    /// is empty or has a NaN gives NaN. `out` is shaped as for [`along`](Self::along), with one more axis for `q`.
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
        self.find_quantiles(q, input, Groups::with_places(&split, &to, places).in_any_order(), out)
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
        self.find_quantiles(
            q,
            input,
            Groups::segments_with_places(input.layout(), offsets, &to, places),
            out,
        )
    }

    fn find_quantiles(
        &self,
        q: &[f64],
        input: &View<'_>,
        groups: Groups<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        check_floating(input.layout(), out.layout())?;
        let sink = Sink::new(self, out);
        self.call(&[input, groups.offsets().unwrap_or(input)], || {
            if let Some(index) = q.iter().position(|q| !(0.0..=1.0).contains(q)) {
                return Err(invalid!("q[{index}] = {} is outside 0 to 1", q[index]));
            }
            let mut sorted = try_with_capacity(q.len())?;
            sorted.extend(q.iter().map(|q| q.abs().to_bits().cast_signed()));
            sorted.sort_unstable();
            with_ranked!(input.value_type(), T => {
                let items = Keys { target: self.target, source: Source::<T>::new(self, input), flip: 0 };
                let (is_single, sorted) = (sink.element() == ElementType::F32, bytemuck::cast_slice(&sorted));
                Selector { items: &items, q, sorted, is_single, nan: T::TYPE.is_float().then_some(<T as Ranked>::Key::MAX), between: between::<T> }.run(self, groups, sink)
            })
        })
    }
}

/// The strides of `out` for the `groups`, and for `q`.
fn fit(out: &ViewMut<'_>, groups: &[Axis], q: &[f64]) -> Result<(Axes, Axis)> {
    require!(groups.len() < crate::MAX_AXES, "in has too many axes to add one for q");
    let mut to = out
        .layout()
        .fit(&groups.iter().copied().chain([Axis { len: q.len(), stride: 0 }]).collect::<Axes>())?;
    let places = to.pop().expect("it was added");
    Ok((to, places))
}

/// The ranks on both sides of quantile `q` of `count` values, which may be the same, and how far it is from the first.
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
    let times = |sign: i128, (value, own): Term| {
        (sign * value * (factor >> zeros), own + exponent + zeros as i32)
    };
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

impl<K: Item + Element> Selector<'_, K> {
    fn run(&self, engine: &Engine, mut groups: Groups<'_>, sink: Sink<'_>) -> Result<()> {
        let (store, mut needs) = Store::new::<K>(engine, &mut groups, SELECT_BYTES)?;
        if self.q.is_empty() {
            return Ok(());
        }
        needs.packed *= usize::from(groups.grid().groups.len() == 1);
        let work = |batch: &mut Batch<'_>, mut out: Claim<'_>| {
            let is_done = store.with_long(batch, |batch, room| {
                if self.by_brackets(batch, room, out.all()).is_none() {
                    self.by_buckets(batch, room, out.all());
                }
            });
            if !is_done {
                self.of_short(&store, batch, out);
            }
        };
        groups.run(engine, &needs, sink, &work).map(drop)
    }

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

    fn of_short(&self, store: &Store, batch: &Batch<'_>, mut out: Claim<'_>) {
        let (part, mut results) = (&batch.part, Scratch::default());
        store.with_items(part, self.items, |keys, counts| {
            for (row, count) in part.rows().zip(&mut *counts) {
                let keys = &mut keys[row][..*count as usize];
                *count *= i64::from(!self.has_nan(keys));
                Self::select(&mut keys[..*count as usize], 0, *count as usize, self.sorted);
            }
            for (place, &q) in self.q.iter().enumerate() {
                let results = results.take(counts.len());
                for ((result, row), &count) in results.iter_mut().zip(part.rows()).zip(&*counts) {
                    *result = self.value(q, count as usize, |rank| keys[row.start + rank]);
                }
                out.rows(place..place + 1).store(results);
            }
        });
    }

    fn emit(&self, out: Claim<'_>, count: usize, key: &dyn Fn(usize) -> K) {
        for (place, out) in out.by_rows(1) {
            out.store(&[self.value(self.q[place.start], count, key)]);
        }
    }

    fn by_buckets(&self, batch: &mut Batch<'_>, room: &mut [K], out: Claim<'_>) {
        let (buckets, keys) = Buckets::deal(batch, self.items, room);
        let (count, mut last) = (keys.len(), 0);
        let mut tasks = buckets.split(keys);
        // A NaN would be in the last.
        tasks.retain(|(_, ranks, _)| {
            ranks.end == count || !Self::within(self.sorted, count, ranks.clone()).is_empty()
        });
        tasks.last().inspect(|task| last = task.1.start);
        batch.share(tasks.into_iter(), |(bucket, ranks, keys)| {
            buckets.gather(bucket, keys);
            Self::select(keys, ranks.start, count, self.sorted);
        });
        self.emit(out, if self.has_nan(&keys[last..]) { 0 } else { count }, &|rank| keys[rank]);
    }

    fn by_brackets(&self, batch: &mut Batch<'_>, room: &mut [K], out: Claim<'_>) -> Option<()> {
        let (len, target, mut sample) =
            (batch.part.members.len(), batch.engine.target, Scratch::default());
        (1..=MOST_BRACKETS).contains(&self.q.len()).then_some(())?;
        let sample = self.items.sample(&batch.part, sample.take((len / 256).clamp(8, SORT_PIECE)));
        // Five standard deviations of the rank in a sample, if the order is random.
        let reach = 2.5 * (sample.len() as f64).sqrt();
        let bound = |place: f64, outside: K| {
            if place < 0.0 { outside } else { *sample.get(place as usize).unwrap_or(&outside) }
        };
        let brackets = self.q.iter().zip(room.chunks_mut(len / self.q.len())).map(|(q, room)| {
            let place = q * sample.len() as f64;
            Bracket {
                bounds: [bound(place - reach, K::LEAST), bound(place + reach, K::GREATEST)],
                counts: [0; 4],
                room,
            }
        });
        let brackets: Vec<_> = brackets.map(Mutex::new).collect();
        let totals = Mutex::new((0, false));
        let part = batch.part.clone();
        batch.share(pieces(part.members.clone(), 4 * SORT_PIECE), |members| {
            let (mut keys, mut between) = (Scratch::default(), Scratch::default());
            for members in pieces(members, STAGE / 2) {
                let (keys, between) =
                    (keys.take(members.len()), between.take(members.len() + WIDEST));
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
        let count = Some(*lock(&totals)).filter(|totals| !totals.1).map_or(0, |totals| totals.0);
        let mut brackets: Vec<_> = brackets
            .into_iter()
            .map(|shared| shared.into_inner().unwrap_or_else(PoisonError::into_inner))
            .collect();
        let holds = |(found, &q): (&Bracket<'_, K>, &f64)| {
            ranks_of(q, count).0.iter().all(|rank| found.ranks().contains(rank))
        };
        (count == 0 || brackets.iter().zip(self.q).all(holds)).then_some(())?;
        batch.share(brackets.iter_mut().zip(self.q).filter(|_| count > 0), |(found, &q)| {
            let len = found.between();
            Self::select(&mut found.room[..len], found.counts[1], count, &[q]);
        });
        for ((found, &q), (_, out)) in brackets.iter().zip(self.q).zip(out.by_rows(1)) {
            out.store(&[self.value(q, count, |rank| found.key(rank))]);
        }
        Some(())
    }
}

fn lock<T>(shared: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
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

    /// The ranks that it knows.
    fn ranks(&self) -> Range<usize> {
        if self.between() <= self.room.len() { self.counts[0]..self.counts[3] } else { 0..0 }
    }

    fn key(&self, rank: usize) -> K {
        match rank.checked_sub(self.counts[1]) {
            None => self.bounds[0],
            Some(place) => *self.room[..self.between()].get(place).unwrap_or(&self.bounds[1]),
        }
    }
}
