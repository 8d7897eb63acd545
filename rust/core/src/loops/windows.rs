//! The inner loops of windows and recurrences.
//!
//! A window's state is one long, or four doubles. Those of many windows lie in *planes*, one for each.

use std::ops::Range;

use bytemuck::cast_slice_mut;
use fearless_simd::prelude::*;
use fearless_simd::{f64x8, i64x8};

use crate::{simd::*, view::*};

/// How the states of two neighbouring stretches make that of both.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Merge {
    /// Doubles are added.
    Sum,
    /// Longs are added.
    WholeSum,
    /// The greater long is kept.
    Greatest,
    /// A count, a mean as the sum of two doubles, and the sum of the squared distances from it. They merge
    /// as in Chan, Golub and LeVeque. One double would lose the spread of values around a large mean.
    Moments,
}

impl Merge {
    pub fn planes(self) -> usize {
        if self == Self::Moments { 4 } else { 1 }
    }

    /// Merges each of some `places` in each plane of `states` with the state that lies `shift` before it, in
    /// `earlier` or else in the old `states`. Each plane has a vector to spare.
    pub fn apply(
        self,
        target: Target,
        earlier: Option<&[i64]>,
        shift: usize,
        states: &mut [i64],
        places: Range<usize>,
    ) {
        let (pitch, later) = (states.len() / self.planes(), states.as_mut_ptr());
        assert!(shift <= places.start && places.start < places.end && places.end + 8 <= pitch);
        assert!(earlier.is_none_or(|earlier| earlier.len() == states.len()));
        let earlier = earlier.map_or(later.cast_const(), <[i64]>::as_ptr).wrapping_sub(shift);
        // SAFETY: both sides have these places in each plane, and `states` is borrowed uniquely.
        vectorized!(target, isa => unsafe {
            let (simd, pairs) = (isa.simd(), (earlier, later, pitch, places.clone()));
            match self {
                Self::Sum => merge_all(simd, pairs, #[inline(always)] |[a], [b]| [a + b]),
                Self::WholeSum => merge_all(simd, pairs, #[inline(always)] |[a], [b]| [(longs(a) + longs(b)).bitcast()]),
                Self::Greatest => merge_all(simd, pairs, #[inline(always)] |[a], [b]| [longs(a).max(longs(b)).bitcast()]),
                #[allow(clippy::redundant_closure, reason = "only a closure is sure to be inlined")]
                Self::Moments => merge_all(simd, pairs, #[inline(always)] |a, b| merge_moments(a, b)),
            }
        });
    }
}

#[inline(always)]
fn longs<S: Simd>(states: f64x8<S>) -> i64x8<S> {
    states.bitcast()
}

/// Goes from the far end, so that each state is read before it changes. Only the first vector is unaligned.
#[inline(always)]
unsafe fn merge_all<S: Simd, const PLANES: usize>(
    simd: S,
    (earlier, later, pitch, places): (*const i64, *mut i64, usize, Range<usize>),
    both: impl Fn([f64x8<S>; PLANES], [f64x8<S>; PLANES]) -> [f64x8<S>; PLANES],
) {
    // A compiler that sees a maximum go back to where it came from makes a masked store, which is slow.
    let sources = [earlier, std::hint::black_box(later)];
    macro_rules! merged {
        ($place:expr) => {{
            let mut sides = [[f64x8::splat(simd, 0.0); PLANES]; 2];
            for (side, start) in sides.iter_mut().zip(sources) {
                for (plane, states) in side.iter_mut().enumerate() {
                    let at = start.wrapping_add(plane * pitch + $place).cast::<[f64; 8]>();
                    // SAFETY: the caller vouches for a vector at each place.
                    *states = f64x8::from_slice(simd, &unsafe { at.read() });
                }
            }
            both(sides[0], sides[1])
        }};
    }
    let store = |place: usize, states: [f64x8<S>; PLANES]| {
        for (plane, states) in states.into_iter().enumerate() {
            // SAFETY: as for the loads.
            unsafe { later.add(plane * pitch + place).cast::<[f64; 8]>().write(states.into()) };
        }
    };
    let first = merged!(places.start);
    for vector in (places.start / 8 + 1..places.end.div_ceil(8)).rev() {
        store(8 * vector, merged!(8 * vector));
    }
    store(places.start, first);
}

/// The first `len` doubles of four planes.
pub(crate) fn planes_of(states: &mut [i64], pitch: usize, len: usize) -> [&mut [f64]; 4] {
    let mut planes = cast_slice_mut(states).chunks_mut(pitch);
    [(); 4].map(|()| &mut planes.next().expect("there are four")[..len])
}

#[inline(always)]
fn merge_moments<S: Simd>(a: [f64x8<S>; 4], b: [f64x8<S>; 4]) -> [f64x8<S>; 4] {
    let ([a_count, a_high, a_low, a_squares], [b_count, b_high, b_low, b_squares]) = (a, b);
    let (count, distance) = (a_count + b_count, (a_high - b_high) + (a_low - b_low));
    let step = distance * (a_count / count);
    let (offset, squares) = (b_low + step, (a_squares + b_squares) + distance * step * b_count);
    let high = b_high + offset;
    let mut merged = [count, high, offset - (high - b_high), squares];
    for plane in 1..4 {
        let unless_a_is_empty = b_count.simd_eq(0.0).select(a[plane], merged[plane]);
        merged[plane] = a_count.simd_eq(0.0).select(b[plane], unless_a_is_empty);
    }
    merged
}

/// Takes `h = a·h + b` down the columns of `a` and `b`, in doubles, from the `states` of the columns. It
/// writes `h` after each step to `out`, or before it.
pub(crate) fn recur<T: Real>(
    target: Target,
    [a, b]: [Rows<'_, T>; 2],
    is_exclusive: bool,
    states: &mut [f64],
    out: &mut [T],
    ahead: [Ahead; 3],
) {
    if let [last] = states {
        let mut state = *last;
        for ((out, &a), &b) in out.iter_mut().zip(a.row(0)).zip(b.row(0)) {
            *out = step(&mut state, [a, b], is_exclusive);
        }
        *last = state;
        return;
    }
    vectorized!(target, _isa => {
        let ([a, b], is_exclusive, mut ahead) = ([a, b], is_exclusive, ahead);
        for (row, out) in out.chunks_exact_mut(states.len()).enumerate() {
            let [(a, last_a), (b, last_b)] = [a.row(row).as_chunks::<16>(), b.row(row).as_chunks()];
            let ((out, last_out), (states, last)) = (out.as_chunks_mut::<16>(), states.as_chunks_mut::<16>());
            for (((out, states), &a), &b) in out.iter_mut().zip(states).zip(a).zip(b) {
                for ahead in &mut ahead {
                    if size_of::<T>() == 4 { ahead.fetch::<1>() } else { ahead.fetch::<2>() }
                }
                let (mut next, mut results) = (*states, a);
                for lane in 0..16 {
                    results[lane] = step(&mut next[lane], [a[lane], b[lane]], is_exclusive);
                }
                (*states, *out) = (next, results);
            }
            for (((out, state), &a), &b) in last_out.iter_mut().zip(last).zip(last_a).zip(last_b) {
                *out = step(state, [a, b], is_exclusive);
            }
        }
    });
}

fn step<T: Real>(state: &mut f64, [a, b]: [T; 2], is_exclusive: bool) -> T {
    let (before, after) = (*state, a.into() * *state + b.into());
    *state = after;
    T::nearest(if is_exclusive { before } else { after })
}
