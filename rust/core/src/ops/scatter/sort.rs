//! A stable counting sort of edges by their slots.
//!
//! Threads share it as they share a scatter. Each owns a range of slots, and so a range of the
//! result, and the counts tell how to give each about as many edges. Where that range is large, the
//! edges wait in [`Buckets`] of neighbouring slots, so that a page of it is written several times at a visit.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Values, edges::Edges, index::Index, output::*, runs::rounds};
use crate::loops::{compact::selection::*, scatter::load_once};
use crate::{base::*, exec::Engine, groups::*, simd::*, view::*};

impl Engine {
    /// Sorts the edges by the slots that `index` names, keeping the order of each slot's own: slot `s`
    /// has the edges `order[offsets[s]..offsets[s + 1]]`. Both outputs hold `i32` or `i64`.
    ///
    /// `order` is as long as `index`. Absent edges are left out, and its end is then untouched.
    ///
    /// ```
    /// use tilefold::{Engine, View, ViewMut};
    ///
    /// let (mut order, mut offsets) = ([0; 4], [0; 4]);
    /// let index = View::new(&[2, 0, 2, 0]);
    /// Engine::new().group(&index, &mut ViewMut::new(&mut order), &mut ViewMut::new(&mut offsets))?;
    /// assert_eq!((order, offsets), ([1, 3, 0, 2], [0, 2, 2, 4]));
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If an index is not below `offsets.len() - 1`, the types or lengths don't fit, or memory runs out.
    pub fn group(&self, index: &View, order: &mut ViewMut, offsets: &mut ViewMut) -> Result<()> {
        let keys = Index::new("index", index, group_count(offsets.layout())?)?;
        let (len, edges) = (order.layout().only_axis("order")?.len, keys.len());
        require!(len == edges, "order has {len} elements, but index has {edges}");
        let is_narrow = order.layout().check_positions("order", edges)?;
        offsets.layout().check_positions("offsets", edges + 1)?;
        self.call(&[index], || {
            let sort = Sort::count(self, keys)?;
            with_type!(is_narrow, T => sort.place::<T>(None, order), true => i32, false => i64)?;
            write_all(self, &sort.offsets, offsets);
            Ok(())
        })
    }
}

/// Keys that were checked and counted.
///
/// Another thread may change them before they are placed. The result is then wrong, but in bounds.
pub(super) struct Sort<'a> {
    pub engine: &'a Engine,
    pub keys: Index<'a>,
    /// Where each slot's edges start in the result, and where the last one's end.
    pub offsets: Vec<i64>,
}

/// A range of slots, and their part of the result.
struct Owner<'a, T> {
    first_slot: usize,
    /// Where each slot's next item goes, in the whole result.
    cursors: &'a mut [i64],
    first_place: usize,
    places: &'a mut [T],
    /// Whether to drop the edges of other slots first, since they are unpredictable.
    selects: bool,
}

impl<'a> Sort<'a> {
    pub fn count(engine: &'a Engine, keys: Index<'a>) -> Result<Self> {
        let mut offsets = try_zeroed::<i64>(keys.limit + 1)?;
        let edges = Edges::new(engine, Values::Constant(1_i64.into()), keys, 1);
        if !edges.count_hits(&mut offsets[1..]) {
            keys.check(engine)?;
        }
        let mut total = 0;
        for round in rounds(engine, offsets.len()) {
            for offset in &mut offsets[round] {
                total += *offset;
                *offset = total;
            }
        }
        Ok(Self { engine, keys, offsets })
    }

    /// The number of edges that have a slot.
    pub fn len(&self) -> usize {
        self.offsets[self.keys.limit] as usize
    }

    /// Sorts the `items`, of which each edge has one, or else the numbers of the edges.
    pub fn sorted<T: Element>(&self, items: Option<&View<'_>>) -> Result<Vec<T>> {
        let mut sorted = try_zeroed(self.keys.len())?;
        self.place::<T>(items, &mut ViewMut::new(&mut sorted))?;
        Ok(sorted)
    }

    /// Writes the sorted `items` to the start of `out`. It fails, if it does, before it writes.
    fn place<T: Element>(&self, items: Option<&View<'_>>, out: &mut ViewMut<'_>) -> Result<()> {
        let (engine, len) = (self.engine, self.len());
        if len == 0 {
            return Ok(());
        }
        let mut cursors = try_with_capacity(self.keys.limit)?;
        rounds(engine, self.keys.limit)
            .for_each(|round| cursors.extend_from_slice(&self.offsets[round]));
        let mut stand_in = StandIn::<T>::reserve(&out.as_view(), len, lender::may_pause())?;
        for round in rounds(engine, self.keys.len()) {
            stand_in.take_over(engine, &out.as_view(), len);
            let places = stand_in.get().or_else(|| out.prefix_mut(len));
            let mut places = &mut places.expect("it has a stand-in if it needs one")[..len];
            let crew = engine.crew(round.len() * EDGE_BYTES);
            let selects = !crew.is_alone() || self.keys.view.is_masked();
            let (count, mut cursors) = (crew.threads().min(MAX_OWNERS), &mut cursors[..]);
            let (mut first_slot, mut owners) = (0, SmallVec::<[_; MAX_OWNERS]>::new());
            for share in (1..=count).map(|owner| len * owner / count) {
                let end_slot = self.offsets.partition_point(|&offset| (offset as usize) < share);
                let [first_place, end] = [first_slot, end_slot].map(|at| self.offsets[at] as usize);
                if let Some(cursors) = cursors.split_off_mut(..end_slot - first_slot)
                    && let Some(places @ [_, ..]) = places.split_off_mut(..end - first_place)
                {
                    owners.push(Owner { first_slot, cursors, first_place, places, selects });
                }
                first_slot = end_slot;
            }
            let take = |owner: Owner<'_, T>| owner.take(self, items, round.clone());
            lender::steady(|| crew.run(owners.into_iter(), take));
        }
        if let Some(places) = stand_in.get() {
            write_all(engine, places, out);
        }
        Ok(())
    }
}

impl<T: Element> Owner<'_, T> {
    /// Places the items of those `edges` that end in its slots.
    fn take(mut self, sort: &Sort<'_>, items: Option<&View<'_>>, edges: Range<usize>) {
        let (engine, slots) = (sort.engine, self.cursors.len());
        let (mut key_room, mut stage, mut own_keys, mut own_items) = Default::default();
        let (first, last) = (self.first_slot, self.first_slot + slots - 1);
        let is_large = engine.weigh(size_of_val(self.places)) > SPREAD_BYTES;
        let is_spread = is_large && engine.weigh(slots) > SPREAD_SLOTS;
        let mut buckets = is_spread.then(|| Buckets::new(engine, slots));
        for edges in pieces(edges, MAX_ROWS) {
            let mut keys = sort.keys.read(engine, edges.clone(), &mut key_room);
            let mut items = match items {
                None => numbers(edges, &mut stage),
                Some(view) => {
                    Source::new(engine, view).read(view.layout().walk().span(edges), &mut stage)
                }
            };
            if self.selects {
                let own = Selection::within(engine.target, keys, first as i32, last as i32);
                (keys, items) = (own.keep(keys, &mut own_keys), own.keep(items, &mut own_items));
            }
            match &mut buckets {
                Some(buckets) => buckets.add(keys, items, &mut self),
                None => self.place(keys, items),
            }
        }
        if let Some(Buckets { capacity, lengths, keys, items, .. }) = &mut buckets {
            let keys = keys.take(BUCKETS * *capacity).chunks(*capacity);
            let items = items.take(BUCKETS * *capacity).chunks(*capacity);
            for ((keys, items), &mut len) in keys.zip(items).zip(lengths) {
                self.place(&keys[..len], items);
            }
        }
    }

    #[inline(never)]
    fn place(&mut self, keys: &[i32], items: &[T]) {
        let (first_slot, first_place) = (self.first_slot, self.first_place);
        let (cursors, places) = (&mut *self.cursors, &mut *self.places);
        let slot = |key: &i32| load_once(key).wrapping_sub(first_slot);
        let is_cached = size_of_val(places) <= CACHED_BYTES;
        let ahead = if is_cached { 0 } else { keys.len().saturating_sub(2 * PLACE_LOOKAHEAD) };
        let items = &items[..keys.len()];
        let place = |cursors: &mut [i64], places: &mut [T], key: &i32, item: T| {
            if let Some(cursor) = cursors.get_mut(slot(key))
                && let Some(place) = places.get_mut(*cursor as usize - first_place)
            {
                *place = item;
                *cursor += 1;
            }
        };
        for (keys, &item) in keys.windows(2 * PLACE_LOOKAHEAD + 1).zip(&items[..ahead]) {
            prefetch(cursors.as_ptr().wrapping_add(slot(&keys[2 * PLACE_LOOKAHEAD])));
            if let Some(&cursor) = cursors.get(slot(&keys[PLACE_LOOKAHEAD])) {
                prefetch(places.as_ptr().wrapping_add(cursor as usize - first_place));
            }
            place(cursors, places, &keys[0], item);
        }
        for (key, &item) in keys[ahead..].iter().zip(&items[ahead..]) {
            place(cursors, places, key, item);
        }
    }
}

/// Edges that are yet to be placed, by the high bits of their slots.
struct Buckets<T> {
    low_bits: u32,
    capacity: usize,
    lengths: [usize; BUCKETS],
    keys: Scratch<i32>,
    items: Scratch<T>,
}

impl<T: Element> Buckets<T> {
    fn new(engine: &Engine, slots: usize) -> Self {
        let low_bits = slots.div_ceil(BUCKETS).next_power_of_two().ilog2();
        let capacity = BUCKET_BYTES.div_ceil(engine.weigh(size_of::<i32>() + size_of::<T>()));
        let (keys, items) = Default::default();
        Self { low_bits, capacity, lengths: [0; BUCKETS], keys, items }
    }

    #[inline(never)]
    fn add(&mut self, keys: &[i32], items: &[T], owner: &mut Owner<'_, T>) {
        let (low_bits, capacity, first_slot) = (self.low_bits, self.capacity, owner.first_slot);
        let own_keys = self.keys.take(BUCKETS * capacity);
        let own_items = self.items.take(BUCKETS * capacity);
        for (key, &item) in keys.iter().map(load_once).zip(items) {
            let bucket = (key.wrapping_sub(first_slot) >> low_bits) % BUCKETS;
            let (start, len) = (bucket * capacity, self.lengths[bucket]);
            (own_keys[start + len], own_items[start + len]) = (key as i32, item);
            self.lengths[bucket] = len + 1;
            // There are more buckets than the hardware can follow.
            prefetch(own_keys.as_ptr().wrapping_add(start + len).wrapping_byte_add(LINE));
            prefetch(own_items.as_ptr().wrapping_add(start + len).wrapping_byte_add(LINE));
            if len + 1 == capacity {
                owner.place(&own_keys[start..][..capacity], &own_items[start..][..capacity]);
                self.lengths[bucket] = 0;
            }
        }
    }
}

fn numbers<T: Element>(edges: Range<usize>, scratch: &mut Scratch<T>) -> &[T] {
    let numbers = scratch.take(edges.len());
    numbers.iter_mut().zip(edges).for_each(|(number, edge)| *number = T::from_raw(edge as u64));
    numbers
}
