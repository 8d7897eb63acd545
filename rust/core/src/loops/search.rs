//! The inner loops that place keys among other keys.

use fearless_simd::prelude::*;

use crate::{base::*, simd::*};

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
            let is_past = unsafe { sorted.get_unchecked(middle) } <= key;
            *first = std::hint::select_unpredictable(is_past, middle, *first);
        }
        len -= len / 2;
    }
    std::array::from_fn(|lane| {
        (firsts[lane] + usize::from(sorted[firsts[lane]] <= keys[lane])) as i64
    })
}

/// Edges that are so evenly spaced that a multiplication finds a value's bin, or one beside it.
#[derive(Clone, Copy)]
pub(crate) struct EvenEdges<'a> {
    edges: &'a [f64],
    ends: [f64; 2],
    scale: f64,
    /// No edge's [position](Self::position) is as near as this to a whole number.
    margin: f64,
}

impl<'a> EvenEdges<'a> {
    pub fn of(edges: &'a [f64]) -> Option<Self> {
        let ends = [edges[0], edges[edges.len() - 1]];
        let scale = (edges.len() - 1) as f64 / (ends[1] - ends[0]);
        let even = Self { edges, ends, scale, margin: 0.0 };
        let errors =
            edges.iter().zip(0..).map(|(&edge, index)| even.position(edge) - (index as f64 + 0.5));
        let margin = 0.5 - f64::EPSILON - errors.map(f64::abs).fold(0.0, f64::max);
        (scale.is_normal() && margin > 0.0).then_some(Self { margin, ..even })
    }

    /// About the number of edges below `value`, from 0 to their number. It never falls as `value` grows.
    fn position(self, value: f64) -> f64 {
        let (position, most) = ((value - self.ends[0]) * self.scale + 0.5, self.edges.len() as f64);
        let position = if position > 0.0 { position } else { 0.0 };
        if position < most { position } else { most }
    }

    /// Stores how many edges are at most each of `values`, or 0 for a NaN. The last edge counts only below a value.
    pub fn place(self, target: Target, values: &[f64], places: &mut [i64]) {
        /// Adding this rounds to a whole number, which is then the low bits.
        const ROUNDER: f64 = (1_u64 << 52) as f64;

        vectorized!(target, _isa => {
            let (even, mut doubts) = (self, 0);
            for (place, &value) in places.iter_mut().zip(values) {
                let (position, rounded) = (even.position(value), even.position(value) + ROUNDER);
                *place = (rounded.to_bits() - ROUNDER.to_bits()).cast_signed();
                doubts |= i64::from((position - (rounded - ROUNDER)).abs() >= even.margin);
            }
            if doubts != 0 {
                even.settle(values, places);
            }
        });
    }

    /// Corrects `places` that are off by one at most.
    #[inline(always)]
    fn settle(self, values: &[f64], places: &mut [i64]) {
        let last = self.edges.len() as i64 - 1;
        for (place, &value) in places.iter_mut().zip(values) {
            let next = (*place).min(last).max(1);
            // SAFETY: there are at least two edges.
            let [low, high] =
                unsafe { [next - 1, next].map(|at| *self.edges.get_unchecked(at as usize)) };
            let count = next - 1 + i64::from(value >= low) + i64::from(value >= high);
            *place = if value == self.ends[1] { last } else { count };
        }
    }
}

/// Adds one to the `tally` at each of `places`, and meanwhile prefetches as many doubles from `next`.
pub(crate) fn count_places(places: &[i64], tally: &mut [i64], next: *const f64) {
    let (eights, rest) = places.as_chunks::<8>();
    for (line, places) in eights.iter().enumerate() {
        prefetch(next.wrapping_add(8 * line));
        places.iter().for_each(|&place| tally[place as usize] += 1);
    }
    rest.iter().for_each(|&place| tally[place as usize] += 1);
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
        let holds = [key < low, key <= low, key < high, key <= high];
        counts.iter_mut().zip(holds).for_each(|(count, holds)| *count += usize::from(holds));
    }
    counts
}
