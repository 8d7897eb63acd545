//! Dealing one long group into buckets of neighbouring ranks, on all threads: a sample sort's first half.
//!
//! Each piece of the group is dealt within the cache, into its own part of the room. A bucket is then
//! a fragment of each piece, which the thread that takes it gathers.

use std::{iter::zip, ops::Range};

use super::items::{Item, Items, piece_len};
use crate::{base::*, groups::*};

use crate::loops::search::count_at_most;

pub(super) struct Buckets<'a, K> {
    /// For each piece, where each of its fragments starts, and then its items.
    pieces: &'a [K],
    pitch: usize,
    /// The first rank of each bucket, and the number of items.
    starts: [usize; MOST_BUCKETS + 1],
    count: usize,
}

pub(super) struct Bucket<'s, K> {
    pub number: usize,
    pub ranks: Range<usize>,
    pub room: &'s mut [K],
}

impl<'a, K: Item> Buckets<'a, K> {
    /// Also returns room for all the items, which is not touched yet.
    pub fn deal(batch: &mut Batch, items: &dyn Items<K>, room: &'a mut [K]) -> (Self, &'a mut [K]) {
        let (engine, len) = (batch.engine, batch.part.members.len());
        let (piece_len, mut sample) = (piece_len(engine), Scratch::default());
        let count = (engine.weigh(len) / BUCKET_ITEMS).next_power_of_two().clamp(4, MOST_BUCKETS);
        let sample = items.sample(&batch.part, sample.take_any(count * SAMPLES_PER_BUCKET));
        let mut splitters = [K::zeroed(); MOST_BUCKETS];
        for bucket in (1..count).filter(|_| !sample.is_empty()) {
            // A frequent item gets a bucket to itself, which needs no sorting.
            let (item, before) = (sample[bucket * sample.len() / count], splitters[bucket - 1]);
            let is_repeated = bucket > 1 && item <= before;
            splitters[bucket] = if is_repeated { item.saturating_add(K::one()) } else { item };
        }

        let pitch = MOST_BUCKETS + 1 + piece_len;
        let (dealt, spare) = room.split_at_mut(len.div_ceil(piece_len) * pitch);
        batch.map(piece_len, dealt, &|part, rows| {
            let (mut read, mut numbers) = (Scratch::default(), Scratch::default());
            let pieces = pieces(part.members.clone(), piece_len);
            for (members, row) in zip(pieces, rows.chunks_exact_mut(pitch)) {
                let read = read.take_any(members.len());
                let present = items.read_line(&part.with_members(members), read);
                count_at_most(&splitters[1..count], &read[..present], numbers.take(present));
                deal_piece(&read[..present], numbers.take(present), row);
            }
        });
        let mut starts = [0; MOST_BUCKETS + 1];
        for row in dealt.chunks_exact(pitch) {
            starts.iter_mut().zip(row).for_each(|(start, bound)| *start += bound.as_() as usize);
        }
        (Self { pieces: dealt, pitch, starts, count }, &mut spare[..starts[count]])
    }

    /// The buckets that have any items, each with its part of the `spare` room.
    pub fn split<'s>(&self, mut spare: &'s mut [K]) -> impl Iterator<Item = Bucket<'s, K>> {
        (0..self.count).filter_map(move |number| {
            let ranks = self.starts[number]..self.starts[number + 1];
            let room = spare.split_off_mut(..ranks.len()).expect("there is room");
            (!ranks.is_empty()).then_some(Bucket { number, ranks, room })
        })
    }

    /// Fills `items` with those of one `bucket`.
    pub fn gather(&self, bucket: usize, mut items: &mut [K]) {
        for row in self.pieces.chunks_exact(self.pitch) {
            let start = |bucket: usize| MOST_BUCKETS + 1 + row[bucket].as_() as usize;
            let fragment = &row[start(bucket)..start(bucket + 1)];
            let to = items.split_off_mut(..fragment.len()).expect("they were counted");
            to.copy_from_slice(fragment);
        }
    }
}

fn deal_piece<K: Item>(items: &[K], buckets: &[i64], row: &mut [K]) {
    let (mut next, (bounds, dealt)) = ([0_u32; MOST_BUCKETS], row.split_at_mut(MOST_BUCKETS + 1));
    buckets.iter().for_each(|&bucket| next[bucket as usize % MOST_BUCKETS] += 1);
    let mut end = 0;
    for (next, bound) in next.iter_mut().zip(&mut *bounds) {
        (*bound, *next, end) = (K::of(end.into()), end, end + *next);
    }
    bounds[MOST_BUCKETS] = K::of(end.into());
    for (&item, &bucket) in items.iter().zip(buckets) {
        let next = &mut next[bucket as usize % MOST_BUCKETS];
        dealt[*next as usize] = item;
        *next += 1;
    }
}
