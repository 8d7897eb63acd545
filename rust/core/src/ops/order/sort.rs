//! Sorting lines, or finding the positions that would.

use std::iter::zip;

use bytemuck::{cast_slice, cast_slice_mut};

use super::{buckets::*, items::*};
use crate::ops::extremes::as_held_by;
use crate::{base::*, exec::Engine, groups::*, loops::*, simd::*, view::*};

/// The direction of a sort. The order is that of Java's `Double.compare`: -0.0 is below +0.0, and NaN is
/// greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// The least first.
    Ascending,
    /// The greatest first.
    Descending,
}

impl Order {
    fn keys<'a, T: Ranked>(self, engine: &Engine, source: Source<'a, T>) -> Keys<'a, T> {
        let flip = T::Key::from_raw(if self == Self::Ascending { 0 } else { u64::MAX });
        Keys { target: engine.target, source, flip }
    }
}

impl Engine {
    /// Sorts each line along `axis`. Absent elements are left out, and the places left over at a line's end
    /// are untouched. `out` has the input's shape, or is flat.
    ///
    /// ```
    /// use tilefold::{Engine, Input, Order, ViewMut};
    ///
    /// let mut values = [2.0, -1.0, 5.0];
    /// Engine::new().sort(Order::Descending, Input::InPlace, 0, &mut ViewMut::new(&mut values))?;
    /// assert_eq!(values, [5.0, 2.0, -1.0]);
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the axis is missing, the type or shape of `out` doesn't fit, or there is no memory for two copies
    /// of a line.
    pub fn sort<'a>(
        &self,
        order: Order,
        input: impl Into<Input<'a>>,
        axis: isize,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.sort_along(order, input.into(), axis, out)
    }

    fn sort_along(&self, order: Order, input: Input, axis: isize, out: &mut ViewMut) -> Result<()> {
        let (layout, element) = (input.layout(out), out.layout().element_type());
        let axis = layout.resolve_axis("axis", axis)?;
        layout.element_type().check_widens_to(element)?;
        out.layout().check_writable()?;
        let view = input.view().map(|view| as_held_by(view, element)).transpose()?;
        let layout = view.as_ref().map_or(layout, View::layout);
        // Lines of one integer are sorted already. A NaN would keep bits that a sort drops.
        let is_copy = layout.axes()[axis].len == 1 && layout.element_type().is_integer();
        if let Some(view) = view.as_ref().filter(|_| is_copy) {
            return self.copy_to(view, out);
        }
        let groups = Groups::lines(layout, axis, None, out.layout())?;
        let sink = Sink::new(self, out);
        let value_type = view.as_ref().map_or(element, View::value_type);
        self.call(input.views(), || {
            with_ranked!(value_type, T => {
                let source = view.as_ref().map_or(input, Input::Apart).source::<T>(self, sink);
                let keys = order.keys(self, source);
                let emit = |items: &mut [<T as Ranked>::Key], out: Claim<'_>| {
                    let (flip, values) = (keys.flip, cast_slice_mut::<_, T>(items));
                    vectorized!(narrow self.target, _isa => for value in values {
                        *value = T::of_key(bytemuck::cast(*value), flip);
                    });
                    out.store::<T>(cast_slice(items));
                };
                Sorter { items: &keys, emit: &emit, pads: false }.run(self, &keys, groups, sink)
            })
        })
    }

    /// Writes the positions that sort each line along `axis`. Equal elements keep their order. Absent ones
    /// are left out, and -1 fills the places left over. `out` holds `I32` or `I64`.
    ///
    /// # Errors
    ///
    /// As [`sort`](Self::sort).
    pub fn arg_sort(
        &self,
        order: Order,
        input: &View<'_>,
        axis: isize,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let axis = input.layout().resolve_axis("axis", axis)?;
        let len = input.layout().axes()[axis].len;
        out.layout().check_positions("out", len)?;
        let groups = Groups::lines(input.layout(), axis, None, out.layout())?;
        let sink = Sink::new(self, out);
        self.call(&[input], || with_ranked!(input.value_type(), T => {
            let items = &order.keys(self, Source::<T>::new(self, input));
            if const { size_of::<T>() == 4 } && len <= 1 << 31 {
                Sorter::<i64> { items, emit: &emit_positions, pads: true }.run(self, items, groups, sink)
            } else {
                Sorter::<i128> { items, emit: &emit_positions, pads: true }.run(self, items, groups, sink)
            }
        }))
    }
}

/// Many items that span few values, as bytes do, are counted and not compared.
#[inline(always)]
fn sort_items<K: Item>(items: &mut [K]) {
    if items.len() > 1
        && (size_of::<K>() > 4 || items.len() < COUNTED_ITEMS || sort_by_counts(items).is_none())
    {
        items.sort_unstable();
    }
}

fn sort_by_counts<K: Item>(mut items: &mut [K]) -> Option<()> {
    // A count's place is its item's lowest byte, and the first item that is too far off ends the try.
    let (mut counts, mut low, mut high) = ([0; 256], items[0].as_(), items[0].as_());
    for item in items.iter().map(|item| item.as_()) {
        (low, high) = (low.min(item), high.max(item));
        counts[usize::from(item as u8)] += (high - low < 256).then_some(1)?;
    }
    for item in low..=high {
        items.split_off_mut(..counts[usize::from(item as u8)])?.fill(K::of(item.into()));
    }
    Some(())
}

/// An item of -1 has the position -1.
fn emit_positions<K: Item>(items: &mut [K], out: Claim<'_>) {
    let (mut room, shift) = (Scratch::default(), 64 - 4 * size_of::<K>());
    let positions = room.take(items.len());
    zip(&mut *positions, items).for_each(|(to, item)| *to = item.as_() << shift >> shift);
    out.store::<i64>(positions);
}

struct Sorter<'a, K: Item> {
    items: &'a dyn Items<K>,
    /// Writes what sorted items stand for, and may overwrite them.
    emit: &'a (dyn Fn(&mut [K], Claim<'_>) + Sync),
    /// Whether the places left over get an item of -1.
    pads: bool,
}

impl<K: Item> Orderer<K> for Sorter<'_, K> {
    const COST: usize = SORT_BYTES;

    fn of_short(&self, part: &Part<'_>, items: &mut [K], counts: &mut [i64], mut out: Claim<'_>) {
        let len = part.members.len();
        for (line, &count) in zip(items.chunks_exact_mut(len.max(1)), &*counts) {
            let (present, rest) = line.split_at_mut(count as usize);
            sort_items(present);
            rest.fill(K::of(-1));
        }
        if counts.len() > 1 && (self.pads || counts.iter().all(|&count| count as usize == len)) {
            return (self.emit)(items, out);
        }
        for (row, (line, &count)) in zip(items.chunks_exact_mut(len.max(1)), &*counts).enumerate() {
            let end = if self.pads { len } else { count as usize };
            self.emit_line(&mut line[..end], out.rows(row..row + 1));
        }
    }

    fn of_long(&self, batch: &mut Batch<'_>, room: &mut [K], mut out: Claim<'_>) {
        let (buckets, spare) = Buckets::deal(batch, self.items, room);
        let left_over = batch.part.members.len() - spare.len();
        let own = buckets.split(spare).map(|task| (out.split_off(task.ranks.len()), task));
        batch.share(Vec::from_iter(own).into_iter(), |(out, Bucket { number, room, .. })| {
            let mut cached = Scratch::default();
            let is_small = size_of_val(room) <= 2 * SMALL_ROOM_BYTES;
            let items = if is_small { cached.take_any(room.len()) } else { room };
            buckets.gather(number, items);
            sort_items(items);
            self.emit_line(items, out);
        });
        if self.pads && left_over > 0 {
            batch.share(out.by_columns(STAGE), |(places, out)| {
                out.store(&[-1_i8; STAGE][..places.len()])
            });
        }
    }
}

impl<K: Item> Sorter<'_, K> {
    fn emit_line(&self, items: &mut [K], mut out: Claim<'_>) {
        for items in items.chunks_mut(STAGE) {
            let out = out.split_off(items.len());
            (self.emit)(items, out);
        }
    }
}
