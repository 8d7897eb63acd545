//! The one order of all values, as integer keys, and the loops that search by it.
//!
//! It is the order of Java's `Double.compare`: -0.0 is below +0.0, and every NaN is the greatest.

use std::ops::Range;

use fearless_simd::prelude::*;
use num_traits::{AsPrimitive, PrimInt, Signed};

use crate::{base::*, simd::*};

/// An element that has a key.
pub(crate) trait Ranked: Element {
    type Key: Element + PrimInt + Signed + AsPrimitive<i64>;

    /// `flip` is -1 to reverse the order, and otherwise 0.
    fn key(self, flip: Self::Key) -> Self::Key;

    /// The value that has a `key`.
    fn of_key(key: Self::Key, flip: Self::Key) -> Self;
}

macro_rules! ranked {
    ($integer:ty, $float:ty) => {
        impl Ranked for $integer {
            type Key = Self;

            fn key(self, flip: Self) -> Self {
                self ^ flip
            }

            fn of_key(key: Self, flip: Self) -> Self {
                key ^ flip
            }
        }

        impl Ranked for $float {
            type Key = $integer;

            fn key(self, flip: $integer) -> $integer {
                let bits = self.to_bits().cast_signed();
                let ordered = bits ^ (bits >> (<$integer>::BITS - 1) & <$integer>::MAX);
                (if self.is_nan() { <$integer>::MAX } else { ordered }) ^ flip
            }

            fn of_key(key: $integer, flip: $integer) -> Self {
                let ordered = key ^ flip;
                let bits = ordered ^ (ordered >> (<$integer>::BITS - 1) & <$integer>::MAX);
                if ordered == <$integer>::MAX { Self::NAN } else { Self::from_bits(bits as _) }
            }
        }
    };
}

ranked!(i32, f32);
ranked!(i64, f64);

/// Evaluates `$body` with `$T` as a [`Ranked`] type that holds the values of an [`ElementType`].
macro_rules! with_ranked {
    ($element:expr, $T:ident => $body:expr) => {{
        use $crate::ElementType::*;
        $crate::base::element::with_type!($element, $T => $body,
            Bool | I8 | I16 | I32 => i32, I64 => i64, F32 => f32, F64 => f64)
    }};
}

pub(crate) use with_ranked;

/// [`Ranked::key`] for a vector of `values`, which the compiler doesn't make of it in every build.
#[inline(always)]
fn keys<I: Isa, T: Ranked>(isa: I, values: &[T], flip: T::Key) -> I::Vector<T::Key> {
    let bits = isa.load::<T::Key>(bytemuck::cast_slice(values));
    if const { !T::TYPE.is_float() } {
        return xor::<I, _>(bits, isa.splat(flip));
    }
    let (zero, greatest) = (isa.splat(T::Key::from_raw(0)), isa.splat(T::Key::GREATEST));
    let infinity = isa.splat(T::Key::from_raw(T::GREATEST.to_raw()));
    let magnitude: I::Vector<T::Key> = Bytes::from_bytes(bits.to_bytes() & greatest.to_bytes());
    let ordered = bits.simd_lt(zero).select(xor::<I, _>(bits, greatest), bits);
    xor::<I, _>(infinity.simd_lt(magnitude).select(greatest, ordered), isa.splat(flip))
}

#[inline(always)]
fn top_key<I: Isa, T: Ranked>(isa: I, values: &[T], flip: T::Key) -> T::Key {
    let (mut tops, vectors) = (isa.splat(T::Key::LEAST), values.chunks_exact(lanes::<I, T::Key>()));
    let rest = vectors.remainder();
    for vector in vectors {
        tops = tops.max(keys(isa, vector, flip));
    }
    let top = tops.as_slice().iter().fold(T::Key::LEAST, |top, &key| top.greater(key));
    rest.iter().fold(top, |top, value| top.greater(value.key(flip)))
}

/// The first part of `values` that may have a key as great as `floor`: a vector, or what is left.
pub(crate) fn skip_lesser<T: Ranked>(
    target: Target,
    values: &[T],
    flip: T::Key,
    floor: i64,
) -> Range<usize> {
    let floor = T::Key::from_raw(floor.clamp(T::Key::LEAST.as_(), T::Key::GREATEST.as_()) as u64);
    vectorized!(narrow target, isa => {
        let (floor, mut skipped) = (isa.splat(floor), 0);
        for vector in values.chunks_exact(floor.as_slice().len()) {
            if !keys(isa, vector, flip).simd_lt(floor).all_true() {
                return skipped..skipped + vector.len();
            }
            skipped += vector.len();
        }
        skipped..values.len()
    })
}

/// Takes, in each lane, a present element that is the first or beats the best so far.
#[inline(always)]
fn keep_better<K: Element>(keys: &[K], places: &[K], best_keys: &mut [K], best_places: &mut [K]) {
    let bests = best_keys.iter_mut().zip(best_places);
    for ((&key, &place), (best_key, best_place)) in keys.iter().zip(places).zip(bests) {
        let is_better = (place >= K::ZERO) & ((*best_place < K::ZERO) | (key > *best_key));
        *best_key = if is_better { key } else { *best_key };
        *best_place = if is_better { place } else { *best_place };
    }
}

/// The first index that holds `wanted`.
pub(crate) fn find<T: Element>(target: Target, values: &[T], wanted: T) -> Option<usize> {
    /// A stretch is tested with no early exit, which lets the compiler use vectors.
    const STRETCH: usize = 32;

    vectorized!(target, _isa => {
        let mut start = 0;
        for stretch in values.as_chunks::<STRETCH>().0 {
            let mut is_here = false;
            for value in stretch {
                is_here |= value.attains(wanted);
            }
            if is_here {
                break;
            }
            start += STRETCH;
        }
        Some(start + values[start..].iter().position(|value| value.attains(wanted))?)
    })
}

/// Lowers each of `firsts` to the number of a row of `values` that holds its column's extreme and is
/// present. Taking the least match needs no masked stores, which are slow.
pub(crate) fn mark_extremes<T: Element>(
    target: Target,
    first_row: i32,
    values: &[T],
    flags: Option<&[i8]>,
    extremes: &[T],
    firsts: &mut [i32],
) {
    vectorized!(narrow target, _isa => {
        for (index, row) in values.chunks_exact(extremes.len()).enumerate() {
            let own = first_row + index as i32;
            let number = |is_hit: bool| own | i32::from(is_hit).wrapping_sub(1) & i32::MAX;
            let columns = firsts.iter_mut().zip(row).zip(extremes);
            if let Some(flags) = flags.map(|flags| &flags[index * row.len()..]) {
                for (((first, value), &extreme), &flag) in columns.zip(flags) {
                    *first = number(value.attains(extreme) & (flag != 0)).min(*first);
                }
            } else {
                for ((first, value), &extreme) in columns {
                    *first = number(value.attains(extreme)).min(*first);
                }
            }
        }
    });
}

/// Stores the greatest key of each `stretch` of `values`.
pub(crate) fn top_keys<T: Ranked>(
    target: Target,
    values: &[T],
    flip: T::Key,
    stretch: usize,
    tops: &mut [i64],
) {
    vectorized!(target, isa => {
        for (top, values) in tops.iter_mut().zip(values.chunks(stretch)) {
            *top = top_key(isa, values, flip).as_();
        }
    });
}

/// Stores the key of each of `values`.
pub(crate) fn to_keys<T: Ranked>(target: Target, values: &[T], flip: T::Key, keys: &mut [T::Key]) {
    vectorized!(target, _isa => {
        for (key, value) in keys.iter_mut().zip(values) {
            *key = value.key(flip);
        }
    });
}

/// Fills each row of `found` with the row of the greatest key of each column, and then makes that absent.
/// An element's place is its row, or -1 once it is absent.
pub(crate) fn take_greatest<K: Element + AsPrimitive<i64>>(
    target: Target,
    width: usize,
    keys: &[K],
    places: &mut [K],
    found: &mut [i64],
) {
    let (mut room, none) = (Scratch::default(), K::from_raw(u64::MAX));
    let (best_keys, best_places) = room.take(2 * width).split_at_mut(width);
    vectorized!(target, _isa => {
        for found in found.chunks_exact_mut(width) {
            best_places.fill(none);
            for (keys, places) in keys.chunks_exact(width).zip(places.chunks_exact(width)) {
                keep_better(keys, places, best_keys, best_places);
            }
            for (column, (found, place)) in found.iter_mut().zip(&*best_places).enumerate() {
                *found = place.as_();
                if *found >= 0 {
                    places[*found as usize * width + column] = none;
                }
            }
        }
    });
}
