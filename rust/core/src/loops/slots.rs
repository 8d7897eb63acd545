//! The inner loops of folds by key, whose table has a *slot* of integers for each group.

use fearless_simd::prelude::*;

use crate::base::tuning::KEYED_ROWS;
use crate::simd::{Isa, Square, Target, lanes, side, vectorized};

/// One integer of each of some rows.
pub(crate) type Lane = [i64; KEYED_ROWS];

/// The integers that are added to a slot at once.
pub(crate) const BUNDLE: usize = 4;

/// What a slot holds: whole bundles of sums, and then the greatest of some keys. Those are kept less
/// the least key, so that a table starts as zeros.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub sums: usize,
    pub len: usize,
}

impl Slot {
    /// Combines the column of `lanes` for each of some `rows` into the slot of `table` that is named for it.
    pub fn update(
        self,
        target: Target,
        lanes: &[Lane],
        slots: &[u32],
        rows: std::ops::Range<usize>,
        table: &mut [i64],
    ) {
        assert!(rows.end <= KEYED_ROWS);
        vectorized!(narrow target, isa => {
            let width = self::lanes_of(isa);
            for (bundle, lanes) in lanes[..self.sums].chunks_exact(width).enumerate() {
                add_bundle(isa, lanes, rows.start, &slots[rows.clone()], self.len, &mut table[bundle * width..]);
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

#[inline(always)]
fn greater(a: i64, b: i64) -> i64 {
    a.cast_unsigned().max(b.cast_unsigned()).cast_signed()
}

#[inline(always)]
fn lanes_of<I: Isa>(_: I) -> usize {
    lanes::<I, i64>()
}

#[inline(always)]
fn add_bundle<I: Isa>(
    isa: I,
    bundle: &[Lane],
    first: usize,
    slots: &[u32],
    pitch: usize,
    table: &mut [i64],
) {
    let (side, width) = (side::<I, i64>(), lanes::<I, i64>());
    assert!(bundle.len() == width && first + slots.len() <= KEYED_ROWS);
    let mut add = |slot: u32, values: I::Vector<i64>| {
        let sums = &mut table[slot as usize * pitch..][..width];
        isa.store(isa.load(sums) + values, sums);
    };
    let (mut row, mut squares) = (first, slots.chunks_exact(side));
    for slots in &mut squares {
        // SAFETY: each lane has these rows.
        let square =
            unsafe { Square::<I, i64>::load(isa, |lane| bundle[lane].as_ptr().wrapping_add(row)) };
        for (&slot, &values) in slots.iter().zip(&square.columns) {
            add(slot, values);
        }
        row += side;
    }
    for (&slot, row) in squares.remainder().iter().zip(row..) {
        add(slot, SimdBase::from_fn(isa.simd(), |lane| bundle[lane][row]));
    }
}

/// Stores the group of each of `keys`, or the number of `groups` where it is absent or outside them. Returns
/// whether all that are present are inside.
pub(crate) fn find_groups(
    target: Target,
    keys: &[i64],
    flags: &[i64],
    groups: usize,
    found: &mut [u32],
) -> bool {
    vectorized!(target, _isa => {
        let mut strays = 0;
        for ((found, &key), &flag) in found.iter_mut().zip(keys).zip(flags) {
            let is_inside = i64::from(key.cast_unsigned() < groups as u64);
            *found = if is_inside & flag != 0 { key as u32 } else { groups as u32 };
            strays |= flag & !is_inside;
        }
        strays == 0
    })
}
