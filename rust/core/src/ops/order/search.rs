//! Placing values among sorted ones: searches and histograms. They compare numbers by their exact values.

use std::{iter::zip, ops::Range};

use super::items::Item;
use crate::loops::search::{EvenEdges, count_at_most, count_places};
use crate::{base::*, exec::Engine, groups::*, loops::*, simd::*, view::*};

/// Where a search places a value among those that equal it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// Before them.
    Left,
    /// After them.
    Right,
}

/// The values that are placed at a time.
const PIECE: usize = STAGE / 4;

/// The elements of a view, as keys that compare with those of another.
struct Numbers<'a> {
    engine: &'a Engine,
    view: &'a View<'a>,
    walk: Walk,
    /// Whether the keys are those of doubles.
    are_floating: bool,
}

impl<'a> Numbers<'a> {
    /// Also returns whether the keys need 128 bits: those of the nearest double, and then a long's distance
    /// from it.
    fn pair(engine: &'a Engine, views: [(&'a View<'a>, Walk); 2]) -> ([Self; 2], bool) {
        let types = [0, 1].map(|side| views[side].0.value_type());
        let are_floating = types.iter().any(|own| own.is_float());
        let is_wide = are_floating && types.contains(&ElementType::I64);
        (views.map(|(view, walk)| Self { engine, view, walk, are_floating }), is_wide)
    }

    /// The key of NaN is the greatest, and the zeros have one key.
    fn read<K: Item>(&self, range: Range<usize>, keys: &mut [K]) {
        let (span, is_wide) = (self.walk.span(range), size_of::<K>() == 16);
        if self.view.value_type().is_float() || self.are_floating && !is_wide {
            let mut stage = Scratch::default();
            let values = Source::<f64>::new(self.engine, self.view).read(span, &mut stage);
            let target = self.engine.target;
            return vectorized!(narrow target, _isa => for (key, value) in zip(keys, values) {
                *key = K::of(i128::from((value + 0.0).key(0)) << if is_wide { 64 } else { 0 });
            });
        }
        let mut stage = Scratch::default();
        let values = Source::<i64>::new(self.engine, self.view).read(span, &mut stage);
        for (key, &value) in zip(keys, values) {
            let (whole, nearest) = (i128::from(value), value as f64);
            let wide = || (i128::from(nearest.key(0)) << 64) + whole - nearest as i128;
            *key = K::of(if is_wide { wide() } else { whole });
        }
    }

    fn read_all<K: Item>(&self) -> Result<Zeros> {
        let (len, mut keys) = (self.walk.len(), Zeros::new::<K>(self.walk.len())?);
        let crew = self.engine.crew(len * 2 * size_of::<K>());
        crew.run(keys.items::<K>()[..len].chunks_mut(STAGE).enumerate(), |(piece, keys)| {
            self.read(piece * STAGE..piece * STAGE + keys.len(), keys)
        });
        Ok(keys)
    }
}

impl Engine {
    /// NumPy's `searchsorted`: writes where each of `values` belongs in `sorted`, which has one axis. NaN is
    /// greatest. If it isn't sorted, each result is still from 0 to its length.
    ///
    /// # Errors
    ///
    /// If an element may be absent, or `out` doesn't hold `I32` or `I64` in the shape of `values`.
    pub fn search(
        &self,
        side: Side,
        sorted: &View<'_>,
        values: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let len = sorted.layout().only_axis("sorted")?.len;
        sorted.check_all_present("sorted")?;
        values.check_all_present("values")?;
        out.layout().check_positions("out", len + 1)?;
        out.layout().fit(values.layout().axes())?;
        let views = [sorted, values].map(|view| (view, view.layout().walk()));
        let (numbers, is_wide) = Numbers::pair(self, views);
        let search = if is_wide { search::<i128> } else { search::<i64> };
        self.call(&[sorted, values], || search(side, &numbers, out))
    }

    /// Counts the present elements from each of `edges` up to the next. The last bin holds its right edge
    /// too.
    ///
    /// ```
    /// use tilefold::{Engine, View, ViewMut};
    ///
    /// let (values, edges, mut counts) = (View::new(&[0.5, 1.0, 2.0, 9.0]), View::new(&[0, 1, 2]), [0; 2]);
    /// Engine::new().histogram(&values, &edges, &mut ViewMut::new(&mut counts))?;
    /// assert_eq!(counts, [1, 2]);
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there are fewer than two edges, they decrease or are NaN, or `counts` doesn't hold an `I32` or
    /// `I64` for each bin.
    pub fn histogram(&self, input: &View, edges: &View, counts: &mut ViewMut) -> Result<()> {
        let (len, room) = (edges.layout().only_axis("edges")?.len, counts.layout().size());
        edges.check_all_present("edges")?;
        require!(len >= 2, "edges has {len} elements, but needs at least 2");
        require!(room == len - 1, "counts has {room} elements, but {len} edges need {}", len - 1);
        counts.layout().check_positions("counts", input.layout().size() + 1)?;
        let walk = Walk::in_memory_order(input.layout().axes());
        let views = [(edges, edges.layout().walk()), (input, walk)];
        let (numbers, is_wide) = Numbers::pair(self, views);
        let histogram = if is_wide { histogram::<i128> } else { histogram::<i64> };
        self.call(&[input, edges], || histogram(&numbers, counts))
    }
}

fn search<K: Item>(side: Side, [sorted, values]: &[Numbers; 2], out: &mut ViewMut) -> Result<()> {
    let (len, steps) = (sorted.walk.len(), (sorted.walk.len() + 1).ilog2() as usize + 1);
    // A few values don't pay for a copy of all that they are placed among.
    let is_copied = len < values.walk.len() * steps * LONE_READ;
    let copy = is_copied.then(|| sorted.read_all::<K>()).transpose()?;
    let cost = 16 * steps * if is_copied { 1 } else { LONE_READ };
    for_each_output(sorted.engine, cost, out, &|range, out| {
        let [mut keys, mut places, mut limits] = <[Scratch<i64>; 3]>::default();
        let (keys, places) = (keys.take_any::<K>(range.len()), places.take(range.len()));
        values.read(range, keys);
        // What is below a key is at most the one before it. The least key has none.
        let limits = limits.take_any::<K>(keys.len());
        for (limit, &key) in zip(&mut *limits, &*keys) {
            *limit = if side == Side::Left { key.saturating_sub(K::one()) } else { key };
        }
        match &copy {
            Some(copy) => count_at_most(&copy.read()[..len], limits, places),
            None => zip(&mut *places, &*limits)
                .for_each(|(place, &key)| *place = search_in_place(sorted, key) as i64),
        }
        let is_least = |key: K| side == Side::Left && key == K::min_value();
        zip(&mut *places, &*keys).filter(|(_, key)| is_least(**key)).for_each(|(to, _)| *to = 0);
        out.store(places);
    });
    Ok(())
}

fn search_in_place<K: Item>(sorted: &Numbers<'_>, key: K) -> usize {
    let (mut range, mut found) = (0..sorted.walk.len(), [key]);
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end - 1);
        sorted.read(middle..middle + 1, &mut found);
        range = if found[0] <= key { middle + 1..range.end } else { range.start..middle };
    }
    range.start
}

fn histogram<K: Item>([edges, values]: &[Numbers<'_>; 2], out: &mut ViewMut<'_>) -> Result<()> {
    let (engine, len, mut keys) = (edges.engine, edges.walk.len(), edges.read_all::<K>()?);
    let keys = &mut keys.items::<K>()[..len];
    let nan = K::of(i128::from(i64::MAX) << (8 * size_of::<K>() - 64));
    if let Some(index) = keys.iter().position(|&key| key == nan).filter(|_| edges.are_floating) {
        return Err(invalid!("edges[{index}] is NaN"));
    }
    if let Some(index) = keys.windows(2).position(|pair| pair[1] < pair[0]) {
        return Err(invalid!("edges[{}] is below edges[{index}]", index + 1));
    }
    let are_doubles = [edges, values].iter().all(|own| own.view.value_type() != ElementType::I64);
    let mut doubles = Zeros::new::<f64>(if are_doubles { len } else { 0 })?;
    for (double, key) in doubles.items::<f64>().iter_mut().zip(&*keys) {
        *double = if edges.are_floating { f64::of_key(key.as_(), 0) } else { key.as_() as f64 };
    }
    let even = are_doubles.then(|| EvenEdges::of(&doubles.read()[..len])).flatten();
    // The last bin holds its right edge. Past the greatest key there is nothing to leave out.
    let is_open = keys[len - 1] == K::max_value();
    keys[len - 1] = keys[len - 1].saturating_add(K::one());
    let keys = &keys[..len - usize::from(is_open)];

    let threads = engine.threads_for(values.walk.len().saturating_mul(32));
    let tallies = Rooms::new(threads, || Zeros::new::<i64>(len + 1))?;
    let source = Source::<f64>::new(engine, values.view);
    for_each_piece(engine, values.walk.len(), 32, &|task| {
        tallies.with(|tally| {
            let (mut stage, mut flags) = Default::default();
            let [mut room, mut places] = <[Scratch<i64>; 2]>::default();
            for range in pieces(task, PIECE) {
                let (span, places) = (values.walk.span(range.clone()), places.take(range.len()));
                let next = source
                    .borrow(span)
                    .map_or(places.as_ptr().cast(), |own| own.as_ptr_range().end);
                if let Some(even) = &even {
                    even.place(engine.target, source.read(span, &mut stage), places);
                } else {
                    values.read(range, room.take_any::<K>(places.len()));
                    count_at_most(keys, room.take_any(places.len()), places);
                }
                if let Some(presence) = source.presence::<i8>() {
                    let flags = presence.read(span, &mut flags);
                    zip(&mut *places, flags).for_each(|(to, &flag)| *to *= i64::from(flag != 0));
                }
                count_places(places, tally.items::<i64>(), next);
            }
        })
    });
    let tallies = tallies.into_inner();
    for_each_output(engine, 8 * tallies.len(), out, &|bins, out| {
        let mut room = Scratch::<i64>::default();
        let counts = room.take(bins.len());
        let total = |bin: usize| tallies.iter().map(|tally| tally.read::<i64>()[bin + 1]).sum();
        zip(&mut *counts, bins).for_each(|(count, bin)| *count = total(bin));
        out.store(counts);
    });
    Ok(())
}
