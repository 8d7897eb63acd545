//! A fixed-point number wide enough for any sum of doubles, and its rounding.
//!
//! Bit position 0 stands for 2^-1074, the smallest double. A finite double is then its significand
//! at a position that its exponent gives, and adding it is integer addition.

/// The number of base-2^32 digits: the 2,098 bits that doubles span, and 78 for carries.
pub(super) const DIGITS: usize = 68;

pub(super) const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
pub(super) const IMPLICIT_BIT: u64 = 1 << FRACTION_BITS;
pub(super) const FRACTION_MASK: u64 = IMPLICIT_BIT - 1;

/// The biased exponent of infinities and NaNs.
pub(super) const NON_FINITE: u32 = 0x7ff;

/// The position that stands for 1.
pub(super) const ONE: u32 = 1074;

const DIGIT_BITS: u32 = 32;

/// The position of the last bit of a double with this biased exponent.
pub(super) fn position_of(exponent: u32) -> u32 {
    exponent.saturating_sub(1)
}

/// The digits are signed and far wider than their spacing, so that carries can wait for 2^42 terms.
#[derive(Clone)]
pub(super) struct FixedPoint([i128; DIGITS]);

impl FixedPoint {
    pub const ZERO: Self = Self([0; DIGITS]);

    /// Adds `value << position`.
    #[inline]
    pub fn add(&mut self, value: i128, position: u32) {
        self.0[(position / DIGIT_BITS) as usize] += value << (position % DIGIT_BITS);
    }

    #[inline]
    pub fn add_finite(&mut self, value: f64) {
        let bits = value.to_bits();
        let exponent = (bits >> FRACTION_BITS) as u32 & NON_FINITE;
        let implicit = if exponent == 0 { 0 } else { IMPLICIT_BIT };
        let significand = (bits & FRACTION_MASK | implicit).cast_signed();
        // Signs are often random, so they must not be branched on.
        let sign = bits.cast_signed() >> 63;
        self.add(((significand ^ sign) - sign).into(), position_of(exponent));
    }

    pub fn merge(&mut self, other: &Self) {
        for (digit, term) in self.0.iter_mut().zip(&other.0) {
            *digit += term;
        }
    }

    /// Brings every digit but the last into the range of an `i32`.
    pub fn carry(&mut self) {
        let mut carry = 0;
        let [digits @ .., last] = &mut self.0;
        for digit in digits {
            let total = *digit + carry;
            *digit = (total as i32).into();
            carry = (total - *digit) >> DIGIT_BITS;
        }
        *last += carry;
    }

    pub fn into_digits(mut self) -> [i64; DIGITS] {
        self.carry();
        self.0.map(|digit| digit as i64)
    }
}

/// The value of `digits`, rounded to nearest even.
pub(super) fn round_to_f64(digits: &[i64; DIGITS]) -> f64 {
    // A sum below the normal range has at most 52 bits, so only one of the two steps rounds.
    let (leading, position) = leading_bits(digits, 62);
    scale(leading as f64, position)
}

/// As [`round_to_f64`].
pub(super) fn round_to_f32(digits: &[i64; DIGITS]) -> f32 {
    let (leading, position) = leading_bits(digits, f64::MANTISSA_DIGITS);
    scale(leading as f64, position) as f32
}

/// The first `precision` bits and the position of the last. That one is set if any later bit is,
/// so rounding the result to at least two bits fewer gives what rounding the whole value would.
fn leading_bits(digits: &[i64; DIGITS], precision: u32) -> (i64, u32) {
    let top = digits.iter().rposition(|&digit| digit != 0).unwrap_or(0);
    let (rest, head) = digits[..=top].split_at(top.saturating_sub(2));
    let head = (head.iter().rev()).fold(0, |sum, &digit| (sum << DIGIT_BITS) + i128::from(digit));
    // The rest is less than one unit of the head, and has the sign of its own first digit.
    let rest_sign = rest.iter().rfind(|&&digit| digit != 0).map_or(0, |digit| digit.signum());
    let floor = head - i128::from(rest_sign < 0);

    let dropped = (i128::BITS - floor.unsigned_abs().leading_zeros()).saturating_sub(precision);
    let is_inexact = rest_sign != 0 || floor.trailing_zeros() < dropped;
    let leading = (floor >> dropped) as i64 | i64::from(is_inexact);
    (leading, rest.len() as u32 * DIGIT_BITS + dropped)
}

/// Multiplies an integer by the value of `position`, which is exact unless it overflows.
fn scale(integer: f64, position: u32) -> f64 {
    // The factor may be outside the normal range, but its two halves are not.
    let power_of_two = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << FRACTION_BITS);
    let exponent = i64::from(position) - i64::from(ONE);
    integer * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2)
}
