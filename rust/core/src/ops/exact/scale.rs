//! One way of splitting all values of a column into integers, so that any of them can be added in any order.
//!
//! The splitting is that of `split`. The parts are narrow enough that no sum of them overflows, and
//! what they can't hold is left over, exactly. So the choice of a scale shows in no result.

use super::{fixed::*, rounding::scaled, split::*};
use crate::{base::*, simd::*};

/// One part of each of some values.
type Row = [i64; KEYED_ROWS];

/// Values as sums of `parts` integers that lie `bits` apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Scale {
    pub parts: usize,
    bits: i32,
    /// The exponent of the unit of the first part.
    lowest: i32,
}

impl Scale {
    /// A scale for up to `count` integers of `width` bytes, which holds them all.
    pub fn of_integers(count: usize, width: usize) -> Self {
        let bits = (count.leading_zeros() as i32 - 2).min(50);
        Self { parts: (8 * width).div_ceil(bits as usize), bits, lowest: 0 }
    }

    /// A scale for up to `count` doubles, which holds nearly all that are like the `sample`.
    pub fn of_doubles(count: usize, sample: &[f64]) -> Self {
        let ordinary = sample.iter().filter(|value| value.is_finite() && **value != 0.0);
        let reach = |(whole, exponent): Term| {
            (-(exponent + whole.abs().ilog2() as i32 + 1), exponent + whole.trailing_zeros() as i32)
        };
        let (mut tops, mut ends): (Vec<_>, Vec<_>) = ordinary.map(|&x| reach(term_of(x))).unzip();
        let (bits, strays) = (Self::of_integers(count, 1).bits, tops.len() / 64);
        let nearly_least =
            |all: &mut [i32]| if all.is_empty() { 0 } else { *all.select_nth_unstable(strays).1 };
        // The rows that were not sampled reach a little farther.
        let (top, end) = (4 - nearly_least(&mut tops), nearly_least(&mut ends) - 4);
        let parts = ((top - end + bits - 1) / bits).clamp(1, MOST_PARTS as i32);
        let highest = (NON_FINITE - 2 - ONE - 1) as i32 - (parts - 1) * bits;
        let lowest = (end - (parts * bits - (top - end)) * 2 / 3).clamp(-(ONE as i32), highest);
        Self { parts: parts as usize, bits, lowest }
    }

    /// The value of sums of parts.
    pub fn terms(self, sums: &[i64]) -> impl Iterator<Item = Term> + Clone {
        let parts = sums[..self.parts].iter().zip(0..);
        parts.map(move |(&sum, part)| (sum.into(), self.lowest + part * self.bits))
    }

    /// The double nearest to sums of parts, or with `is_single` the float, where that is quickly found.
    /// Through `Leading`, a sum by key with few rows in each group takes up to half as long again.
    pub fn nearest(self, sums: &[i64], is_single: bool) -> Option<f64> {
        let is_normal = self.lowest >= if is_single { f32::MIN_EXP } else { f64::MIN_EXP };
        let whole = sums[..self.parts].iter().rev().try_fold(0_i128, |high, &sum| {
            (high.unsigned_abs() >> 76 == 0).then(|| (high << self.bits) + i128::from(sum))
        })?;
        // Rounding to odd first keeps all that the second rounding depends on.
        let shift = 65_u32.saturating_sub((whole ^ whole >> 127).leading_zeros());
        let kept = (whole >> shift) as i64 | i64::from(whole.trailing_zeros() < shift);
        let rounded = if is_single { f64::from(kept as f32) } else { kept as f64 };
        is_normal.then(|| scaled(rounded, self.lowest + shift as i32))
    }

    /// Splits each of `values`, unless its flag is zero, into a column of `parts`.
    pub fn split_integers(self, target: Target, values: &[i64], flags: &[i8], parts: &mut [Row]) {
        vectorized!(target, _isa => for (part, row) in parts[..self.parts].iter_mut().enumerate() {
            let mask = if part + 1 == self.parts { -1 } else { (1 << self.bits) - 1 };
            let shift = part as i32 * self.bits;
            for ((to, &value), &flag) in row.iter_mut().zip(values).zip(flags) {
                *to = value >> shift & mask & -i64::from(flag != 0);
            }
        });
    }

    /// As [`split_integers`](Self::split_integers). It stores what is left over of each, and returns
    /// whether anything is.
    pub fn split_doubles(
        self,
        target: Target,
        values: &[f64],
        flags: &[i8],
        parts: &mut [Row],
        rests: &mut [f64; KEYED_ROWS],
    ) -> bool {
        macro_rules! with_parts {
            ($($count:literal)+) => {
                match self.parts {
                    $($count => vectorized!(target, _isa => {
                        let parts = parts.first_chunk_mut().expect("there is room");
                        self.split::<$count>(values, flags, parts, rests)
                    }),)+
                    _ => unreachable!("see `MOST_PARTS`"),
                }
            };
        }
        with_parts!(1 2 3 4 5)
    }

    #[inline(always)]
    fn split<const PARTS: usize>(
        self,
        values: &[f64],
        flags: &[i8],
        parts: &mut [Row; PARTS],
        rests: &mut [f64; KEYED_ROWS],
    ) -> bool {
        let pivots: [f64; PARTS] = std::array::from_fn(|part| {
            pivot((self.lowest + part as i32 * self.bits + ONE as i32 + 1) as u32)
        });
        let (limit, mut left) = (scaled(1.0, self.lowest + PARTS as i32 * self.bits), 0);
        for (row, (&value, &flag)) in (0..KEYED_ROWS).zip(values.iter().zip(flags)) {
            let value = if flag == 0 { 0.0 } else { value };
            let fits = value.abs() <= limit;
            let mut rest = if fits { value } else { 0.0 };
            for part in (0..PARTS).rev() {
                let bits = extract(&mut rest, pivots[part]).to_bits();
                parts[part][row] = bits.wrapping_sub(pivots[part].to_bits()).cast_signed();
            }
            rests[row] = if fits { rest } else { value };
            left |= rests[row].to_bits();
        }
        left << 1 != 0
    }
}
