//! A fixed-point number wide enough for any sum of doubles.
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

pub(super) const DIGIT_BITS: u32 = 32;

/// The position of the last bit of a double with this biased exponent.
pub(super) fn position_of(exponent: u32) -> u32 {
    exponent.saturating_sub(1)
}

/// A whole number times two to the power of another.
pub(crate) type Term = (i128, i32);

/// The value of a finite double.
pub(crate) fn term_of(value: f64) -> Term {
    let (bits, sign) = (value.to_bits(), value.to_bits().cast_signed() >> 63);
    let exponent = (bits >> FRACTION_BITS) as u32 & NON_FINITE;
    let significand =
        (bits & FRACTION_MASK | if exponent == 0 { 0 } else { IMPLICIT_BIT }).cast_signed();
    // Signs are often random, so they must not be branched on.
    (((significand ^ sign) - sign).into(), position_of(exponent) as i32 - ONE as i32)
}

/// The digits are signed and far wider than their spacing, so that carries can wait for 2^42 terms.
#[derive(Clone)]
pub(super) struct FixedPoint([i128; DIGITS]);

impl FixedPoint {
    pub const ZERO: Self = Self([0; DIGITS]);

    /// Adds `value << position`.
    pub fn add(&mut self, value: i128, position: u32) {
        self.0[(position / DIGIT_BITS) as usize] += value << (position % DIGIT_BITS);
    }

    pub fn add_finite(&mut self, value: f64) {
        let (significand, exponent) = term_of(value);
        self.add(significand, ONE.wrapping_add_signed(exponent));
    }

    pub fn merge(&mut self, other: &Self) {
        for (digit, term) in self.0.iter_mut().zip(&other.0) {
            *digit += term;
        }
    }

    /// Brings every digit but the last into the range of an `i32`, which makes room for another 2^42 terms.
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
