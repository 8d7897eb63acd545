//! Sixteen floating lanes, whatever the instruction set, so that the order of a sum can name them.

use std::ops::{Add, Mul, Sub};

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, f64x8};

use super::floating::Floating;
use crate::base::*;

/// The number of lanes in a [`Pack`].
pub(crate) const LANES: usize = 16;

/// `f32` or `f64`.
pub(crate) trait Real: Element + SimdFloatElement + Into<f64> {
    const IS_DOUBLE: bool = size_of::<Self>() == 8;
    const MAX: f64;
    const MIN_POSITIVE: f64;

    /// A 512-bit vector.
    type Vector<S: Simd>: SimdFloat<S, Element = Self>;

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        Self::from_f64(value)
    }

    /// For a normal number: its mantissa from √½ to √2, with its sign, and its exponent.
    fn split_near_one(self) -> (Self, i32);
    fn widen<S: Simd>(pack: Pack<S, Self>) -> Pack<S, f64>;
    fn narrow<S: Simd>(pack: Pack<S, f64>) -> Pack<S, Self>;
}

impl Real for f32 {
    const MIN_POSITIVE: f64 = f32::MIN_POSITIVE as f64;
    const MAX: f64 = f32::MAX as f64;

    type Vector<S: Simd> = f32x16<S>;

    #[inline(always)]
    fn split_near_one(self) -> (Self, i32) {
        let above = self.abs().to_bits().wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits());
        let mantissa = Self::from_bits(self.to_bits().wrapping_sub(above >> 23 << 23));
        (mantissa, above.cast_signed() >> 23)
    }

    #[inline(always)]
    fn widen<S: Simd>(pack: Pack<S, Self>) -> Pack<S, f64> {
        let (low, high) = pack.0.widen();
        Pack(low, high)
    }

    #[inline(always)]
    fn narrow<S: Simd>(pack: Pack<S, f64>) -> Pack<S, Self> {
        let all = pack.0.narrow(pack.1);
        Pack(all, all)
    }
}

impl Real for f64 {
    const MIN_POSITIVE: f64 = f64::MIN_POSITIVE;
    const MAX: f64 = f64::MAX;

    type Vector<S: Simd> = f64x8<S>;

    #[inline(always)]
    fn split_near_one(self) -> (Self, i32) {
        let above = self.abs().to_bits().wrapping_sub(std::f64::consts::FRAC_1_SQRT_2.to_bits());
        let mantissa = Self::from_bits(self.to_bits().wrapping_sub(above >> 52 << 52));
        (mantissa, (above >> 32) as i32 >> 20)
    }

    #[inline(always)]
    fn widen<S: Simd>(pack: Pack<S, Self>) -> Pack<S, f64> {
        pack
    }

    #[inline(always)]
    fn narrow<S: Simd>(pack: Pack<S, f64>) -> Pack<S, Self> {
        pack
    }
}

/// Doubles fill both vectors. Floats need only the first, and the compiler drops the unused other.
#[derive(Clone, Copy)]
pub(crate) struct Pack<S: Simd, T: Real>(pub T::Vector<S>, pub T::Vector<S>);

impl<S: Simd, T: Real> Pack<S, T> {
    /// The lane at which the second vector starts.
    const SECOND: usize = LANES - T::Vector::<S>::LEN;

    /// Rounds `value` to `T`.
    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        let vector = SimdBase::splat(simd, T::nearest(value));
        Self(vector, vector)
    }

    #[inline(always)]
    pub fn load(simd: S, values: &[T; LANES]) -> Self {
        let first = SimdBase::from_slice(simd, &values[..LANES - Self::SECOND]);
        Self(first, SimdBase::from_slice(simd, &values[Self::SECOND..]))
    }

    /// Loads the start of `values`. The lanes past their end are zero.
    #[inline(always)]
    pub fn load_start(simd: S, values: &[T]) -> Self {
        match values.first_chunk() {
            Some(values) => Self::load(simd, values),
            None => Self::load(simd, &padded(values)),
        }
    }

    #[inline(always)]
    pub fn store(self, values: &mut [T; LANES]) {
        self.0.store_slice(&mut values[..LANES - Self::SECOND]);
        if T::IS_DOUBLE {
            self.1.store_slice(&mut values[Self::SECOND..]);
        }
    }

    /// Overwrites the start of `values` with as many lanes as fit.
    #[inline(always)]
    pub fn store_start(self, values: &mut [T]) {
        if let Some(values) = values.first_chunk_mut() {
            return self.store(values);
        }
        let mut all = [T::ZERO; LANES];
        self.store(&mut all);
        clip(&all, values);
    }

    /// Keeps the first `len` lanes, and takes the others from `rest`.
    #[inline(always)]
    pub fn first(self, len: usize, rest: Self) -> Self {
        let simd = self.0.token();
        let numbers = [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
        let numbers = T::narrow(Pack::load(simd, &numbers));
        numbers.if_below(Self::splat(simd, f64::from(len as u8)), self, rest)
    }
}

impl<S: Simd, T: Real> Floating for Pack<S, T> {
    const IS_DOUBLE: bool = T::IS_DOUBLE;

    #[inline(always)]
    fn like(self, value: f64) -> Self {
        Self::splat(self.0.token(), value)
    }

    #[inline(always)]
    fn if_below(self, limit: Self, below: Self, otherwise: Self) -> Self {
        let first = self.0.simd_lt(limit.0).select(below.0, otherwise.0);
        Self(first, self.1.simd_lt(limit.1).select(below.1, otherwise.1))
    }

    #[inline(always)]
    fn to_exponent(self) -> Self {
        let first = SimdFloat::from_bits(SimdFloat::to_bits(self.0) << Self::FRACTION_BITS);
        Self(first, SimdFloat::from_bits(SimdFloat::to_bits(self.1) << Self::FRACTION_BITS))
    }
}

#[cold]
#[inline(never)]
fn padded<T: Real>(values: &[T]) -> [T; LANES] {
    let mut all = [T::ZERO; LANES];
    all[..values.len()].copy_from_slice(values);
    all
}

#[cold]
#[inline(never)]
fn clip<T: Real>(all: &[T; LANES], values: &mut [T]) {
    values.copy_from_slice(&all[..values.len()]);
}

macro_rules! operator {
    ($name:ident, $method:ident) => {
        impl<S: Simd, T: Real> $name for Pack<S, T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self($name::$method(self.0, other.0), $name::$method(self.1, other.1))
            }
        }
    };
}

operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);
