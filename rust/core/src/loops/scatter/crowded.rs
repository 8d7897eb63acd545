//! Inner loops for float sums into slots that may be *crowded*: hit more than [`CROWD`] times. Such a
//! slot is summed in `f64`, since a float sum would stall.

use super::{Carried, EdgeBatch, combine::rarely_false, load_once};
use crate::{base::*, simd::*};

/// The most contributions to one element that are added as floats.
pub const CROWD: usize = 4096;

/// A slot's sum in `f64`, and then its sum in `f32` beside its count, so that one addition serves those
/// two. The count stops at `2^24`.
pub(crate) type BothSums = [f64; 2];

pub(crate) fn narrow_half(sums: &mut BothSums) -> &mut [f32; 2] {
    bytemuck::cast_mut(&mut sums[1])
}

impl EdgeBatch<'_, f32> {
    /// Adds single values to their slots. Returns whether it skipped none.
    pub fn add_to(self, target: Target, slots: &mut [BothSums]) -> bool {
        vectorized!(narrow target, _isa => match self.carried {
            Carried::Each(values) => self.add(values, slots, |&value| Some(value)),
            Carried::Picked { table, picks } => {
                self.add(picks, slots, |pick| table.get(load_once(pick)).copied())
            }
            Carried::Constant(value) => self.add(self.targets, slots, move |_| Some(value)),
        })
    }

    /// Each edge has a key, from which `get` finds what it carries.
    #[inline(always)]
    fn add<K>(self, keys: &[K], slots: &mut [BothSums], get: impl Fn(&K) -> Option<f32>) -> bool {
        let mut is_valid = true;
        let mut step = |(slot, key): (&i32, &K)| match (slots.get_mut(load_once(slot)), get(key)) {
            (Some(sums), Some(value)) => {
                sums[0] += f64::from(value);
                let narrow = narrow_half(sums);
                *narrow = [narrow[0] + value, narrow[1] + 1.0];
            }
            _ => is_valid = rarely_false(),
        };
        let (targets, last_targets) = self.targets.as_chunks::<UNROLL>();
        let (keys, last_keys) = keys[..self.targets.len()].as_chunks::<UNROLL>();
        for (targets, keys) in targets.iter().zip(keys) {
            prefetch(targets.as_ptr().wrapping_add(EDGE_LOOKAHEAD));
            prefetch(keys.as_ptr().wrapping_add(EDGE_LOOKAHEAD));
            targets.iter().zip(keys).for_each(&mut step);
        }
        last_targets.iter().zip(last_keys).for_each(step);
        is_valid
    }

    /// Adds the rows of those edges whose slots have one of `numbers` to that row of `totals`, whose rows
    /// have `pitch` elements.
    pub fn add_wide_rows(self, target: Target, numbers: &[i32], pitch: usize, totals: &mut [f64]) {
        let ((table, picks), width) = (self.carried.rows(), self.width);
        vectorized!(target, _isa => {
            for (edge, slot) in self.targets.iter().map(load_once).enumerate() {
                let row = picks.map_or(edge, |picks| load_once(&picks[edge]));
                let row = table.get(row * width..(row + 1) * width);
                if let (Some(&number @ 0..), Some(row)) = (numbers.get(slot), row) {
                    let totals = &mut totals[number as usize * pitch + self.first_column..];
                    for (total, &value) in totals.iter_mut().zip(row) {
                        *total += f64::from(value);
                    }
                }
            }
        });
    }
}

/// Counts each slot into the bin that its low bits name, once its higher ones are mixed in.
/// Edges with none of the `slots` are dealt out evenly, so they crowd no bin.
pub(crate) fn count_into_bins(target: Target, targets: &[i32], slots: usize, bins: &mut [u32]) {
    vectorized!(target, _isa => {
        let (shift, bins, slots) = (bins.len().ilog2(), &mut *bins, slots as u32);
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
