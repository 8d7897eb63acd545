//! The inner loops that place keys among other keys.

use fearless_simd::prelude::*;

use crate::base::element::Element;
use crate::base::tuning::SEARCHES;
use crate::simd::{Isa, Target, compress_lanes, lanes, vectorized};

/// Stores how many of `sorted` are at most each of `keys`. Whatever their order, that is at most their number.
pub(crate) fn count_at_most<K: Ord + Copy>(sorted: &[K], keys: &[K], counts: &mut [i64]) {
    if sorted.is_empty() {
        return counts.fill(0);
    }
    let (groups, rest) = keys.as_chunks::<SEARCHES>();
    let (counted, others) = counts[..keys.len()].as_chunks_mut();
    groups.iter().zip(counted).for_each(|(keys, counts)| *counts = search(sorted, keys));
    rest.iter().zip(others).for_each(|(key, count)| [*count] = search(sorted, &[*key]));
}

#[inline(always)]
fn search<K: Ord + Copy, const COUNT: usize>(sorted: &[K], keys: &[K; COUNT]) -> [i64; COUNT] {
    let (mut firsts, mut len) = ([0; COUNT], sorted.len());
    while len > 1 {
        for (first, key) in firsts.iter_mut().zip(keys) {
            let middle = *first + len / 2;
            debug_assert!(middle < sorted.len());
            // SAFETY: `first + len` never passes the length.
            *first = std::hint::select_unpredictable(
                unsafe { sorted.get_unchecked(middle) } <= key,
                middle,
                *first,
            );
        }
        len -= len / 2;
    }
    std::array::from_fn(|lane| {
        (firsts[lane] + usize::from(sorted[firsts[lane]] <= keys[lane])) as i64
    })
}

/// Edges that are so evenly spaced that a multiplication finds a value's bin, or one beside it.
pub(crate) struct EvenEdges<'a> {
    edges: &'a [f64],
    scale: f64,
}

impl<'a> EvenEdges<'a> {
    pub fn of(edges: &'a [f64]) -> Option<Self> {
        let even =
            Self { edges, scale: (edges.len() - 1) as f64 / (edges[edges.len() - 1] - edges[0]) };
        let is_near = |(index, &edge): (usize, &f64)| {
            (index.saturating_sub(1)..=index).contains(&(even.guess(edge) as usize))
        };
        (even.scale.is_normal() && edges.len() < 1 << 30 && edges.iter().enumerate().all(is_near))
            .then_some(even)
    }

    #[inline(always)]
    fn guess(&self, value: f64) -> i32 {
        let (place, last) = ((value - self.edges[0]) * self.scale, (self.edges.len() - 2) as f64);
        let place = if place > 0.0 { place } else { 0.0 };
        // SAFETY: it is a number from 0 to 2^30.
        unsafe { if place < last { place } else { last }.to_int_unchecked() }
    }

    /// Stores how many edges are at most each of `values`, or 0 for a NaN. The last edge counts only below a value.
    pub fn place(&self, target: Target, values: &[f64], places: &mut [i64]) {
        let (edges, last) = (self.edges, self.edges[self.edges.len() - 1]);
        vectorized!(narrow target, _isa => for (place, &value) in places.iter_mut().zip(values) {
            let guess = self.guess(value) as usize;
            debug_assert!(guess + 1 < edges.len());
            // SAFETY: a guess is a bin, which has two edges.
            let [low, high] = unsafe { [*edges.get_unchecked(guess), *edges.get_unchecked(guess + 1)] };
            let count = guess as i64 + i64::from(value >= low) + i64::from(value >= high);
            *place = if value == last { edges.len() as i64 - 1 } else { count };
        });
    }
}

/// Counts the `keys` that are below `low`, at most `low`, below `high` and at most `high`. Those strictly
/// between the two go to the start of `between`, which has a vector to spare.
pub(crate) fn bracket<K: Element>(
    target: Target,
    keys: &[K],
    [low, high]: [K; 2],
    between: &mut [K],
) -> [usize; 4] {
    vectorized!(target, isa => bracket_in(isa, keys, [low, high], between))
}

#[inline(always)]
fn bracket_in<I: Isa, K: Element>(
    isa: I,
    keys: &[K],
    [low, high]: [K; 2],
    between: &mut [K],
) -> [usize; 4] {
    let (mut counts, mut kept, mut vectors) = ([0; 4], 0, keys.chunks_exact(lanes::<I, K>()));
    let [lows, highs] = [isa.splat(low), isa.splat(high)];
    for vector in &mut vectors {
        let keys = isa.load(vector);
        let masks = [
            keys.simd_lt(lows).to_bitmask(),
            keys.simd_le(lows).to_bitmask(),
            keys.simd_lt(highs).to_bitmask(),
            keys.simd_le(highs).to_bitmask(),
        ];
        isa.store(compress_lanes::<I, K>(isa, keys, masks[2] & !masks[1]), &mut between[kept..]);
        kept += (masks[2] & !masks[1]).count_ones() as usize;
        for (count, mask) in counts.iter_mut().zip(masks) {
            *count += mask.count_ones() as usize;
        }
    }
    for &key in vectors.remainder() {
        between[kept] = key;
        kept += usize::from(low < key && key < high);
        for (count, holds) in
            counts.iter_mut().zip([key < low, key <= low, key < high, key <= high])
        {
            *count += usize::from(holds);
        }
    }
    counts
}
