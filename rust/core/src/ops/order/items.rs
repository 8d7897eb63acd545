//! Private copies of a batch's keys, with their positions if those are wanted, and the room for them.

use std::hash::{BuildHasher, RandomState};

use std::sync::{Mutex, PoisonError};

use bytemuck::Pod;
use num_traits::AsPrimitive;

use super::buckets::room_for_line;
use crate::base::tuning::{LONGEST_SEGMENT_TASK_BYTES, SORT_PIECE, STAGE};
use crate::base::{Result, Scratch, Zeros, pieces};
use crate::exec::Engine;
use crate::groups::{Arrangement, Batch, Groups, Needs, Part, Space};
use crate::loops::keys::{Ranked, to_keys};
use crate::simd::Target;
use crate::view::Source;

/// What is sorted: a key, or a key in the high half and its position in the low one.
pub(super) trait Item: Pod + Ord + Send + Sync + AsPrimitive<i64> {
    /// Keeps the low bits.
    fn of(value: i128) -> Self;
    /// The next item, unless this is the greatest.
    fn next(self) -> Self;
    /// The one before, unless this is the least.
    fn previous(self) -> Self;
}

macro_rules! item {
    ($($type:ty),+) => {$(
        impl Item for $type {
            #[inline(always)]
            fn of(value: i128) -> Self {
                value as Self
            }

            fn next(self) -> Self {
                self.saturating_add(1)
            }

            #[inline(always)]
            fn previous(self) -> Self {
                self.saturating_sub(1)
            }
        }
    )+};
}

item!(i32, i64, i128);

/// Reads the items of an input, whatever its type.
pub(super) trait Items<K>: Sync {
    /// Starts `items` with those of the present elements of each group of `part`, and stores the number of each. A
    /// group's items start where its members would. `part` has [`SORT_PIECE`] elements at most.
    fn read(&self, part: &Part<'_>, items: &mut [K], counts: &mut [i64]);

    /// As [`read`](Self::read), for one group of any length.
    fn read_line(&self, part: &Part<'_>, items: &mut [K]) -> usize {
        pieces(part.members.clone(), STAGE).fold(0, |len, members| {
            let mut count = [0];
            self.read(
                &Part { arrangement: Arrangement::Rows, ..part.with_members(members) },
                &mut items[len..],
                &mut count,
            );
            len + count[0] as usize
        })
    }

    /// Fills `sample` with items from all over one group, in order, and returns those. Each call chooses
    /// anew, so that no input is slow every time.
    fn sample<'s>(&self, part: &Part<'_>, sample: &'s mut [K]) -> &'s [K]
    where
        K: Item,
    {
        const RUN: usize = 4;
        let (mut random, runs, mut len) = (RandomState::new().hash_one(0), sample.len() / RUN, 0);
        for stretch in pieces(part.members.clone(), part.members.len().div_ceil(runs)) {
            random = random.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1);
            let start = stretch.start + (random >> 29) as usize % stretch.len();
            len += self.read_line(
                &part.with_members(start..part.members.end.min(start + RUN)),
                &mut sample[len..],
            );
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
        let (region, mut stage, mut flags) =
            (part.region(), Scratch::default(), Scratch::default());
        let values = self.source.read(region, &mut stage);
        if size_of::<K>() == size_of::<T>() {
            to_keys(self.target, values, self.flip, bytemuck::cast_slice_mut(items));
        }
        let flags = self.source.presence::<i8>().map(|presence| presence.read(region, &mut flags));
        for (row, count) in part.rows().zip(counts) {
            let items = &mut items[row.clone()];
            for ((item, value), position) in items
                .iter_mut()
                .zip(&values[row.clone()])
                .zip(part.members.clone())
                .filter(|_| size_of::<K>() > size_of::<T>())
            {
                *item = K::of(
                    i128::from(value.key(self.flip).as_()) << (4 * size_of::<K>())
                        | position as i128,
                );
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

/// The working memory of a call that orders groups, which is all taken before its first write.
pub(super) struct Store {
    /// For what a thread orders by itself.
    pub own: Space,
    own_len: usize,
    /// For one longer group at a time.
    long: Mutex<Zeros>,
}

impl Store {
    /// For `groups` of items of `K`, each of which has that `cost`. Also returns the batches that suit it.
    pub fn new<K>(engine: &Engine, groups: &mut Groups<'_>, cost: usize) -> Result<(Self, Needs)> {
        let (len, size) = (
            groups.longest(engine, cost)?,
            groups.grid().groups.len() * groups.grid().members.len(),
        );
        let own_len = (LONGEST_SEGMENT_TASK_BYTES / engine.weigh(cost))
            .max(SORT_PIECE / engine.weigh(1))
            .max(16);
        let store = Self {
            own: Space::for_threads::<K>(engine, len.min(own_len).max(SORT_PIECE).min(size))?,
            own_len,
            long: Mutex::new(Zeros::new::<K>(if len > Self::alone(engine) {
                room_for_line(engine, len)
            } else {
                0
            })?),
        };
        let piece = SORT_PIECE / engine.weigh(1).min(1024);
        Ok((
            store,
            Needs {
                elements: piece,
                whole: [Self::alone(engine); 2],
                packed: piece,
                ..Needs::rows(cost)
            },
        ))
    }

    /// The longest group that one thread takes even if others are idle.
    fn alone(engine: &Engine) -> usize {
        (2 * SORT_PIECE / engine.weigh(1)).max(16)
    }

    /// Calls `work` on a batch of one long group, with [`room_for_line`], unless one thread should take it.
    pub fn with_long<K: Pod>(
        &self,
        batch: &mut Batch<'_>,
        work: impl FnOnce(&mut Batch<'_>, &mut [K]),
    ) -> bool {
        let len = batch.part.members.len();
        let is_long = batch.part.count() == 1
            && len > Self::alone(batch.engine)
            && (len > self.own_len || batch.is_cut() && batch.has_helpers());
        if is_long {
            work(batch, self.long.lock().unwrap_or_else(PoisonError::into_inner).items());
        }
        is_long
    }

    /// Calls `work` with the items of a batch that is not long, and the number in each group.
    pub fn with_items<K: Item>(
        &self,
        part: &Part<'_>,
        items: &dyn Items<K>,
        mut work: impl FnMut(&mut [K], &mut [i64]),
    ) {
        let mut counts = Scratch::default();
        let counts = counts.take(part.count());
        self.own.with(part.len(), |room| {
            match counts {
                [count] => *count = items.read_line(part, room) as i64,
                _ => items.read(part, room, counts),
            }
            work(room, counts);
        });
    }
}
