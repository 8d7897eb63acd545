//! Inner loops for float sums into slots that may be *crowded*: hit more than [`CROWD`] times. Such a
//! slot is summed in `f64`, since a float sum would stall.

use super::batch::{Carried, EdgeBatch, load_once};
use super::combine::rarely_false;
use crate::base::tuning::{EDGE_LOOKAHEAD, UNROLL};
use crate::simd::{Target, prefetch, prefetch_run, vectorized};

/// The most contributions to one element that are added as floats.
pub const CROWD: usize = 4096;

/// A slot's sum in `f64`, and then its sum in `f32` beside its count, so that one addition serves those
/// two. The count stops at `2^24`.
pub(crate) type BothSums = [f64; 2];

#[inline(always)]
pub(crate) fn narrow_half(sums: &mut BothSums) -> &mut [f32; 2] {
    bytemuck::cast_mut(&mut sums[1])
}

/// Adds single values to both sums of their slots. Returns whether it skipped none.
pub(crate) fn add_both(target: Target, batch: EdgeBatch<'_, f32>, slots: &mut [BothSums]) -> bool {
    #[inline(always)]
    fn add<K>(
        targets: &[i32],
        keys: &[K],
        slots: &mut [BothSums],
        value: impl Fn(&K) -> Option<f32>,
    ) -> bool {
        let mut is_valid = true;
        let mut step =
            |(target, key): (&i32, &K)| match (slots.get_mut(load_once(target)), value(key)) {
                (Some(sums), Some(value)) => {
                    sums[0] += f64::from(value);
                    let [sum, count] = narrow_half(sums);
                    (*sum, *count) = (*sum + value, *count + 1.0);
                }
                _ => is_valid = rarely_false(),
            };
        let ((targets, last_targets), (keys, last_keys)) =
            (targets.as_chunks::<UNROLL>(), keys[..targets.len()].as_chunks::<UNROLL>());
        for (targets, keys) in targets.iter().zip(keys) {
            prefetch(targets.as_ptr().wrapping_add(EDGE_LOOKAHEAD));
            prefetch(keys.as_ptr().wrapping_add(EDGE_LOOKAHEAD));
            targets.iter().zip(keys).for_each(&mut step);
        }
        last_targets.iter().zip(last_keys).for_each(step);
        is_valid
    }
    let targets = batch.targets;
    vectorized!(narrow target, _isa => match batch.carried {
        Carried::Each(values) => add(targets, values, slots, |&value| Some(value)),
        Carried::Picked { table, picks } => add(targets, picks, slots, |pick| table.get(load_once(pick)).copied()),
        Carried::Constant(value) => add(targets, targets, slots, move |_| Some(value)),
    })
}

/// Adds the rows of those edges whose slots have one of `numbers` to that row of `totals`, whose rows
/// have `pitch` elements.
pub(crate) fn add_wide_rows(
    target: Target,
    batch: EdgeBatch<'_, f32>,
    numbers: &[i32],
    pitch: usize,
    totals: &mut [f64],
) {
    let ((table, picks), width) = (batch.carried.rows(), batch.width);
    vectorized!(target, _isa => {
        for (edge, slot) in batch.targets.iter().map(load_once).enumerate() {
            let row = picks.map_or(edge, |picks| load_once(&picks[edge]));
            if let (Some(&number @ 0..), Some(row)) = (numbers.get(slot), table.get(row * width..(row + 1) * width)) {
                for (total, &value) in totals[number as usize * pitch + batch.first_column..].iter_mut().zip(row) {
                    *total += f64::from(value);
                }
            }
        }
    });
}

/// Counts each slot into the bin that its low bits name, once its higher ones are mixed in by `shift`.
/// Edges with none of the `slots` are dealt out evenly, so they crowd no bin.
pub(crate) fn count_into_bins(
    target: Target,
    targets: &[i32],
    shift: u32,
    slots: usize,
    bins: &mut [u32],
) {
    vectorized!(target, _isa => {
        let (bins, shift, slots) = (&mut *bins, shift, slots as u32);
        let (mask, mut hashes, mut turn) = (bins.len() as u32 - 1, [0; 256], bins[0] << 12);
        for targets in targets.chunks(hashes.len()) {
            prefetch_run(targets.as_ptr().wrapping_add(2 * hashes.len()), hashes.len());
            for (hash, &slot) in hashes.iter_mut().zip(targets) {
                turn = turn.wrapping_add(1);
                let slot = if slot.cast_unsigned() < slots { slot.cast_unsigned() } else { turn };
                *hash = slot.wrapping_add((slot >> shift).wrapping_mul(0x9e37_79b9) >> 8) & mask;
            }
            let (eights, rest) = hashes[..targets.len()].as_chunks::<UNROLL>();
            // SAFETY: a hash is a private copy, and masked.
            let mut count = |&hash: &u32| unsafe { *bins.get_unchecked_mut(hash as usize) += 1 };
            eights.iter().for_each(|hashes| hashes.iter().for_each(&mut count));
            rest.iter().for_each(count);
        }
    });
}
