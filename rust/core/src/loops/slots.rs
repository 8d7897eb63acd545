//! The inner loops of folds by key, whose table has a *slot* of integers for each group.

use fearless_simd::prelude::*;
use num_traits::AsPrimitive;

use crate::{base::*, simd::*};

/// One integer of each of some rows.
pub(crate) type Lane = [i64; KEYED_ROWS];

/// The integers that are added to a slot at once.
pub(crate) const BUNDLE: usize = 4;

/// The rows between two prefetches.
const TURN: usize = 16;

/// What a slot holds: whole bundles of sums, and then the greatest of some keys. Those are kept less
/// the least key, so that a table starts as zeros.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub sums: usize,
    pub len: usize,
}

impl Slot {
    /// Combines the column of `lanes` for each of some `rows` into the slot of `table` that is named for it.
    /// Meanwhile it prefetches those rows of the columns that are `following`.
    pub fn update(
        self,
        target: Target,
        lanes: &[Lane],
        slots: &[u32],
        rows: std::ops::Range<usize>,
        table: &mut [i64],
        following: &[(*const u8, usize)],
    ) {
        assert!(rows.end <= KEYED_ROWS);
        vectorized!(narrow target, isa => {
            let width = isa.splat(0_i64).as_slice().len();
            let mut following = following.chunks(following.len().div_ceil(self.sums / width).max(1));
            for (bundle, lanes) in lanes[..self.sums].chunks_exact(width).enumerate() {
                let (table, following) = (&mut table[bundle * width..], following.next().unwrap_or_default());
                add_bundle(isa, lanes, rows.start, &slots[rows.clone()], self.len, table, following);
            }
        });
        for (place, keys) in lanes.iter().enumerate().take(self.len).skip(self.sums) {
            for (&slot, &key) in slots[rows.clone()].iter().zip(&keys[rows.clone()]) {
                let kept = &mut table[slot as usize * self.len + place];
                *kept = greater(*kept, key ^ i64::MIN);
            }
        }
    }

    /// Combines each slot of `other` into that of `table`.
    pub fn merge(self, table: &mut [i64], other: &[i64]) {
        for (slot, other) in table.chunks_exact_mut(self.len).zip(other.chunks_exact(self.len)) {
            for (place, (kept, &next)) in slot.iter_mut().zip(other).enumerate() {
                *kept =
                    if place < self.sums { kept.wrapping_add(next) } else { greater(*kept, next) };
            }
        }
    }
}

fn greater(a: i64, b: i64) -> i64 {
    a.cast_unsigned().max(b.cast_unsigned()).cast_signed()
}

#[inline(always)]
fn add_bundle<I: Isa>(
    isa: I,
    bundle: &[Lane],
    first: usize,
    slots: &[u32],
    pitch: usize,
    table: &mut [i64],
    following: &[(*const u8, usize)],
) {
    let (side, width) = (side::<I, i64>(), lanes::<I, i64>());
    assert!(bundle.len() == width && first + slots.len() <= KEYED_ROWS);
    let (last, start) =
        (table.len().checked_sub(width).expect("it has a slot"), table.as_mut_ptr());
    let add = |slot: u32, values: I::Vector<i64>| {
        let place = slot as usize * pitch;
        assert!(place <= last);
        // SAFETY: the table has a vector there, and is borrowed uniquely.
        let sums = unsafe { std::slice::from_raw_parts_mut(start.add(place), width) };
        isa.store(isa.load(sums) + values, sums);
    };
    let (mut row, (turns, rest)) = (first, slots.as_chunks::<TURN>());
    for (turn, slots) in turns.iter().enumerate() {
        for &(column, width) in following {
            prefetch_later(column.wrapping_add(row * width), 1);
            prefetch_later(column.wrapping_add((row + TURN / 2) * width), 1);
        }
        if let Some(later) = turns.get(turn + 2).filter(|_| 8 * last > CACHED_BYTES) {
            later.iter().for_each(|&slot| prefetch(start.wrapping_add(slot as usize * pitch)));
        }
        for slots in slots.chunks_exact(side) {
            // SAFETY: each lane has these rows.
            let square = unsafe {
                Square::<I, i64>::load(isa, |lane| bundle[lane].as_ptr().wrapping_add(row))
            };
            for (&slot, &values) in slots.iter().zip(&square.columns) {
                add(slot, values);
            }
            row += side;
        }
    }
    for (&slot, row) in rest.iter().zip(row..) {
        add(slot, SimdBase::from_fn(isa.simd(), |lane| bundle[lane][row]));
    }
}

/// Stores the group of each of `keys`, or the number of `groups` where it is absent or outside them. Returns
/// whether all that are present are inside.
pub(crate) fn find_groups<K: Element + AsPrimitive<u32>>(
    target: Target,
    keys: &[K],
    flags: &[i8],
    groups: u32,
    found: &mut [u32],
) -> bool {
    vectorized!(target, _isa => {
        let (groups, limit, mut strays) = (groups, K::from_raw(groups.into()), 0);
        for ((found, &key), &flag) in found.iter_mut().zip(keys).zip(flags) {
            let is_inside = (key >= K::ZERO) & (key < limit);
            *found = if is_inside & (flag != 0) { key.as_() } else { groups };
            strays |= u32::from(!is_inside & (flag != 0));
        }
        strays == 0
    })
}

/// Stores 1 for each of `flags` that is not zero, and otherwise 0.
pub(crate) fn count_flags(target: Target, flags: &[i8], counts: &mut Lane) {
    vectorized!(target, _isa => for (count, &flag) in counts.iter_mut().zip(flags) {
        *count = i64::from(flag != 0);
    });
}
