//! The inner loops of windows and recurrences.
//!
//! A window's state is one long, or four doubles. Those of many windows lie in *planes*, one for each.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::simd::{Ahead, Real, Target, vectorized};
use crate::view::Rows;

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

    /// Merges `len` states. The planes of each argument start `pitch` apart.
    pub fn apply(
        self,
        target: Target,
        [earlier, later]: [&[i64]; 2],
        pitch: usize,
        len: usize,
        merged: &mut [i64],
    ) {
        macro_rules! each {
            ($type:ty, |$a:ident, $b:ident| $merged:expr) => {{
                let (earlier, later): (&[$type], &[$type]) = (cast_slice(earlier), cast_slice(later));
                let merged: &mut [$type] = cast_slice_mut(&mut merged[..len]);
                vectorized!(target, _isa => for ((merged, &$a), &$b) in merged.iter_mut().zip(earlier).zip(later) {
                    *merged = $merged;
                })
            }};
        }
        match self {
            Self::Sum => each!(f64, |a, b| a + b),
            Self::WholeSum => each!(i64, |a, b| a.wrapping_add(b)),
            Self::Greatest => each!(i64, |a, b| a.max(b)),
            Self::Moments => {
                let [a, b] = [earlier, later].map(|states| {
                    [0, 1, 2, 3].map(|plane| &cast_slice::<_, f64>(states)[plane * pitch..][..len])
                });
                let [count, high, low, squares] = planes_of(merged, pitch, len);
                vectorized!(target, _isa => merge_moments(a, b, count, high, low, squares));
            }
        }
    }
}

/// The first `len` doubles of four planes.
pub(crate) fn planes_of(states: &mut [i64], pitch: usize, len: usize) -> [&mut [f64]; 4] {
    let mut planes = cast_slice_mut(states).chunks_mut(pitch);
    [(); 4].map(|()| &mut planes.next().expect("there are four")[..len])
}

/// The outputs are separate arguments, so that the compiler knows them to be apart.
#[inline(always)]
fn merge_moments(
    a: [&[f64]; 4],
    b: [&[f64]; 4],
    counts: &mut [f64],
    highs: &mut [f64],
    lows: &mut [f64],
    squares: &mut [f64],
) {
    let len = counts.len();
    let (a, b) = (
        [&a[0][..len], &a[1][..len], &a[2][..len], &a[3][..len]],
        [&b[0][..len], &b[1][..len], &b[2][..len], &b[3][..len]],
    );
    let (highs, lows, squares) = (&mut highs[..len], &mut lows[..len], &mut squares[..len]);
    for at in 0..len {
        let ([a_count, a_high, a_low, a_squares], [b_count, b_high, b_low, b_squares]) =
            ([a[0][at], a[1][at], a[2][at], a[3][at]], [b[0][at], b[1][at], b[2][at], b[3][at]]);
        let (count, distance) = (a_count + b_count, (a_high - b_high) + (a_low - b_low));
        let step = distance * (a_count / count);
        let offset = b_low + step;
        let high = b_high + offset;
        let choose = |of_a: f64, of_b: f64, of_both: f64| {
            if a_count == 0.0 {
                of_b
            } else if b_count == 0.0 {
                of_a
            } else {
                of_both
            }
        };
        counts[at] = count;
        highs[at] = choose(a_high, b_high, high);
        lows[at] = choose(a_low, b_low, offset - (high - b_high));
        squares[at] =
            choose(a_squares, b_squares, (a_squares + b_squares) + distance * step * b_count);
    }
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

#[inline(always)]
fn step<T: Real>(state: &mut f64, [a, b]: [T; 2], is_exclusive: bool) -> T {
    let (before, after) = (*state, a.into() * *state + b.into());
    *state = after;
    T::nearest(if is_exclusive { before } else { after })
}
