//! Rounding a sum of exact terms once.

use super::fixed::{DIGIT_BITS, FRACTION_BITS, ONE, Term};

/// Enough digits for terms as far apart as the squares of doubles are.
const WIDE_DIGITS: usize = 160;

/// `value` times two to the `exponent`, which is exact unless it leaves the normal range.
pub(crate) fn scaled(value: f64, exponent: i32) -> f64 {
    // The factor may be outside the normal range, but its two halves are not.
    let power_of_two = |exponent: i32| f64::from_bits(((exponent + 1023) as u64) << FRACTION_BITS);
    let exponent = exponent.clamp(-2000, 2000);
    value * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
}

/// All of a number that its rounding depends on.
#[derive(Clone, Copy)]
pub(crate) struct Leading {
    is_negative: bool,
    /// It has more than 60 bits if it is inexact.
    magnitude: u128,
    exponent: i32,
    /// Whether the true magnitude is greater, by less than a unit.
    is_inexact: bool,
}

impl Leading {
    /// The sum of `terms`.
    pub fn of(terms: impl Iterator<Item = Term> + Clone) -> Self {
        let terms = terms.filter(|term| term.0 != 0);
        let exponent = terms.clone().map(|term| term.1).min().unwrap_or(0);
        let sum = terms.clone().try_fold(0_i128, |sum, (value, own)| {
            let shift = own.abs_diff(exponent);
            (shift < value.unsigned_abs().leading_zeros())
                .then(|| sum.checked_add(value << shift))?
        });
        let Some(sum) = sum else { return Self::of_wide(&mut { terms }, exponent) };
        Self { is_negative: sum < 0, magnitude: sum.unsigned_abs(), exponent, is_inexact: false }
    }

    fn of_wide(terms: &mut dyn Iterator<Item = Term>, lowest: i32) -> Self {
        let (mut digits, mut len) = ([0_i128; WIDE_DIGITS], 0);
        for (value, exponent) in terms {
            let position = exponent.abs_diff(lowest);
            let (digit, shift) = ((position / DIGIT_BITS) as usize, position % DIGIT_BITS);
            digits[digit] += i128::from(value as u64) << shift;
            digits[digit + 2] += value >> u64::BITS << shift;
            len = len.max(digit + 7);
        }
        let digits = &mut digits[..len];
        let is_negative = digits.iter().fold(0, |carry, digit| (carry + digit) >> DIGIT_BITS) < 0;
        let mut carry = 0;
        for digit in &mut *digits {
            carry += if is_negative { -*digit } else { *digit };
            (*digit, carry) = ((carry as u32).into(), carry >> DIGIT_BITS);
        }
        let top = digits.iter().rposition(|&digit| digit != 0).unwrap_or(0);
        let (rest, head) = digits[..=top].split_at(top.saturating_sub(3));
        Self {
            is_negative,
            magnitude: head.iter().rev().fold(0, |sum, &digit| sum << DIGIT_BITS | digit as u128),
            exponent: lowest + rest.len() as i32 * DIGIT_BITS as i32,
            is_inexact: rest.iter().any(|&digit| digit != 0),
        }
    }

    /// The quotient by a `count` from 1 to 2^35.
    pub fn divided_by(self, count: u64) -> Self {
        let shift = if self.is_inexact { 0 } else { self.magnitude.leading_zeros() % u128::BITS };
        let (dividend, count) = (self.magnitude << shift, u128::from(count));
        let magnitude = dividend / count;
        let is_inexact = self.is_inexact || magnitude * count != dividend;
        Self { magnitude, exponent: self.exponent - shift as i32, is_inexact, ..self }
    }

    /// The nearest double, or with `is_single` the nearest float, and at a tie the even one.
    pub fn rounded(self, is_single: bool) -> f64 {
        let (value, exponent) = if is_single {
            self.to_precision(f32::MANTISSA_DIGITS, -149)
        } else {
            self.to_precision(f64::MANTISSA_DIGITS, -(ONE as i32))
        };
        scaled(value, exponent)
    }

    /// A whole double and an exponent with no limits, whose product is nearest.
    pub fn unbounded(self) -> (f64, i32) {
        self.to_precision(f64::MANTISSA_DIGITS, i32::MIN / 2)
    }

    fn to_precision(self, precision: u32, least_exponent: i32) -> (f64, i32) {
        let excess = (u128::BITS - self.magnitude.leading_zeros()) as i32 - precision as i32;
        let dropped = excess.max(least_exponent - self.exponent).max(0) as u32;
        let mut kept = self.magnitude.unbounded_shr(dropped) as i64;
        if dropped > 0 && self.magnitude.unbounded_shr(dropped - 1) & 1 == 1 {
            let is_past_half = self.is_inexact || self.magnitude.trailing_zeros() < dropped - 1;
            kept += i64::from(is_past_half || kept & 1 == 1);
        }
        let value = if self.is_negative { -(kept as f64) } else { kept as f64 };
        (value, self.exponent + dropped as i32)
    }
}
