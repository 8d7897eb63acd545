//! Private copies of a batch's keys, with their positions if those are wanted, and the room for them.

use std::{hash::BuildHasher, hash::RandomState, iter::zip, sync::Mutex};

use bytemuck::Pod;
use num_traits::{AsPrimitive, PrimInt};

use crate::{base::*, exec::Engine, groups::*, loops::*, simd::*, view::*};

/// What is sorted: a key, or a key in the high half and its position in the low one.
pub(super) trait Item: Pod + PrimInt + Send + Sync + AsPrimitive<i64> {
    /// Keeps the low bits.
    fn of(value: i128) -> Self;
}

impl<K: Pod + PrimInt + Send + Sync + AsPrimitive<i64>> Item for K
where
    i128: AsPrimitive<K>,
{
    fn of(value: i128) -> Self {
        value.as_()
    }
}

/// Reads the items of an input, whatever its type.
pub(super) trait Items<K: Item>: Sync {
    /// Starts `items` with those of the present elements of each group of `part`, and stores the number of
    /// each. A group's items start where its members would. `part` has [`SORT_PIECE`] elements at most.
    fn read(&self, part: &Part<'_>, items: &mut [K], counts: &mut [i64]);

    /// As [`read`](Self::read), for one group of any length.
    fn read_line(&self, part: &Part<'_>, items: &mut [K]) -> usize {
        pieces(part.members.clone(), STAGE).fold(0, |len, members| {
            let piece = Part { arrangement: Arrangement::Rows, ..part.with_members(members) };
            let mut count = [0];
            self.read(&piece, &mut items[len..], &mut count);
            len + count[0] as usize
        })
    }

    /// Fills `sample` with items from all over one group, in order, and returns those. Each call chooses
    /// anew, so that no input is slow every time.
    fn sample<'s>(&self, part: &Part<'_>, sample: &'s mut [K]) -> &'s [K] {
        const RUN: usize = 4;
        let (mut random, runs, mut len) = (RandomState::new().hash_one(0), sample.len() / RUN, 0);
        for stretch in pieces(part.members.clone(), part.members.len().div_ceil(runs)) {
            random = random.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
            let start = stretch.start + (random >> 29) as usize % stretch.len();
            let run = part.with_members(start..part.members.end.min(start + RUN));
            len += self.read_line(&run, &mut sample[len..]);
        }
        sample[..len].sort_unstable();
        &sample[..len]
    }
}

/// The keys of a source. Items that are wider than those have positions.
pub(super) struct Keys<'a, T: Ranked> {
    pub target: Target,
    pub source: Source<'a, T>,
    pub flip: T::Key,
}

impl<T: Ranked, K: Item> Items<K> for Keys<'_, T> {
    fn read(&self, part: &Part<'_>, items: &mut [K], counts: &mut [i64]) {
        let (region, (mut stage, mut flags)) = (part.region(), Default::default());
        let values = self.source.read(region, &mut stage);
        if size_of::<K>() == size_of::<T>() {
            to_keys(self.target, values, self.flip, bytemuck::cast_slice_mut(items));
        }
        let flags = self.source.presence::<i8>().map(|presence| presence.read(region, &mut flags));
        for (row, count) in part.rows().zip(counts) {
            let items = &mut items[row.clone()];
            if size_of::<K>() > size_of::<T>() {
                let members = zip(&values[row.clone()], part.members.clone());
                for (item, (value, position)) in zip(&mut *items, members) {
                    let key: i64 = value.key(self.flip).as_();
                    *item = K::of(i128::from(key) << (4 * size_of::<K>()) | position as i128);
                }
            }
            *count = flags.map_or(row.len(), |flags| keep_present(items, &flags[row])) as i64;
        }
    }
}

fn keep_present<K: Copy>(items: &mut [K], flags: &[i8]) -> usize {
    flags.iter().enumerate().fold(0, |kept, (index, &flag)| {
        items[kept] = items[index];
        kept + usize::from(flag != 0)
    })
}

/// What a call does with the items of its groups.
pub(super) trait Orderer<K: Item>: Sync {
    /// The work of one item, in bytes read from the cache.
    const COST: usize;

    /// Takes the `items` of groups that one thread orders by itself, and the number in each.
    fn of_short(&self, part: &Part<'_>, items: &mut [K], counts: &mut [i64], out: Claim<'_>);

    /// Takes one longer group, and its [`room_for_line`].
    fn of_long(&self, batch: &mut Batch<'_>, room: &mut [K], out: Claim<'_>);

    /// Takes all working memory before the first write.
    fn run(
        &self,
        engine: &Engine,
        items: &dyn Items<K>,
        mut groups: Groups,
        sink: Sink,
    ) -> Result<()> {
        let (len, count) = (groups.longest(engine, Self::COST)?, groups.grid().groups.len());
        // The longest groups that one thread takes: even if others are idle, and at all.
        let alone = (2 * SORT_PIECE / engine.weigh(1)).max(16);
        let own = LONGEST_SEGMENT_TASK_BYTES / engine.weigh(Self::COST);
        let own = own.max(SORT_PIECE / engine.weigh(1)).max(16);
        let size = count * groups.grid().members.len();
        let space = Space::for_threads::<K>(engine, len.min(own).max(SORT_PIECE).min(size))?;
        let long = if len > alone { room_for_line(engine, len) } else { 0 };
        let long = Mutex::new(Zeros::new::<K>(long)?);

        let elements = SORT_PIECE / engine.weigh(1).min(1024);
        let packed = if count == 1 { elements } else { 0 };
        let needs = Needs { elements, whole: [alone; 2], packed, ..Needs::rows(Self::COST) };
        let work = |batch: &mut Batch<'_>, mut out: Claim<'_>| {
            let (part, len) = (&batch.part, batch.part.members.len());
            let is_shared = || len > own || batch.is_cut() && batch.has_helpers();
            if part.count() == 1 && len > alone && is_shared() {
                return self.of_long(batch, lock(&long).items(), out);
            }
            let mut counts = Scratch::default();
            let counts = counts.take(part.count());
            space.with(part.len(), |room| {
                match counts {
                    [count] => *count = items.read_line(part, room) as i64,
                    _ => items.read(part, room, counts),
                }
                self.of_short(part, room, counts, out.all());
            });
        };
        groups.run(engine, &needs, sink, &work).map(drop)
    }
}

/// The items of a long group that are dealt into buckets together.
pub(super) fn piece_len(engine: &Engine) -> usize {
    (SORT_PIECE / engine.weigh(1)).max(64)
}

/// The items that `Buckets::deal` needs for a group of `len`.
fn room_for_line(engine: &Engine, len: usize) -> usize {
    len.div_ceil(piece_len(engine)) * (piece_len(engine) + MOST_BUCKETS + 1) + len
}
