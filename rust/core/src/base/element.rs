//! The element types, at compile time ([`Element`]) and at run time ([`ElementType`], [`Scalar`]).

use std::fmt::{self, Display};

use bytemuck::Pod;
use fearless_simd::{Simd, SimdBase, SimdElement};

use super::error::{Result, require};

/// The type of a view's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ElementType {
    /// `i8`, Java's `byte`.
    I8,
    /// `i16`, Java's `short`.
    I16,
    /// `i32`, Java's `int`.
    I32,
    /// `i64`, Java's `long`.
    I64,
    /// `f32`, Java's `float`.
    F32,
    /// `f64`, Java's `double`.
    F64,
    /// A byte that reads as 0 if it is zero, and otherwise as 1. For inputs only.
    Bool,
}

impl ElementType {
    /// The size of one element in bytes.
    pub const fn width(self) -> usize {
        match self {
            Self::I8 | Self::Bool => 1,
            Self::I16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
        }
    }

    /// Whether this is `F32` or `F64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is one of the four integer types.
    pub(crate) const fn is_integer(self) -> bool {
        !self.is_float() && !matches!(self, Self::Bool)
    }

    /// Whether values of this type may be converted to `output`: to their own type, a wider integer
    /// type or `F64`, and from 16 bits or fewer to `F32`. A `Bool` counts as an `I8`.
    pub const fn widens_to(self, output: Self) -> bool {
        match output {
            Self::Bool => false,
            Self::F32 => matches!(self, Self::F32) || self.width() <= 2,
            Self::F64 => true,
            integer => !self.is_float() && self.width() <= integer.width(),
        }
    }

    /// Checks that values of this type may be accumulated as `output`.
    ///
    /// # Errors
    ///
    /// Unless this type [widens to](Self::widens_to) `output`.
    pub fn check_widens_to(self, output: Self) -> Result<()> {
        require!(output != Self::Bool, "out is a mask, which can only be an input");
        let fits = self.widens_to(output);
        require!(fits, "out holds {output}, but {self} values need {}", self.wider_types(|_| true));
        Ok(())
    }

    /// Lists the types that this one widens to, and that are `wanted`, for a message.
    #[cold]
    pub(crate) fn wider_types(self, wanted: fn(Self) -> bool) -> String {
        let all = [Self::I8, Self::I16, Self::I32, Self::I64, Self::F32].into_iter();
        let names: Vec<_> =
            all.filter(|&to| self.widens_to(to) && wanted(to)).map(|to| to.to_string()).collect();
        if names.is_empty() { "double".into() } else { names.join(", ") + " or double" }
    }

    /// The type itself, but `I8` for a mask.
    pub(crate) const fn as_number(self) -> Self {
        if matches!(self, Self::Bool) { Self::I8 } else { self }
    }
}

/// Writes the type's Java name.
impl Display for ElementType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::I8 => "byte",
            Self::I16 => "short",
            Self::I32 => "int",
            Self::I64 => "long",
            Self::F32 => "float",
            Self::F64 => "double",
            Self::Bool => "boolean",
        })
    }
}

/// One value whose type is known only at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    element: ElementType,
    bits: u64,
}

impl Scalar {
    /// Reads the low end of `bits` as an `element`.
    pub fn from_bits(element: ElementType, bits: u64) -> Self {
        Self { element, bits: bits & (u64::MAX >> (64 - 8 * element.width())) }
    }

    /// The value's bits, padded with zeros. Scalars are equal when their types and bits are.
    pub fn to_bits(self) -> u64 {
        self.bits
    }

    pub(crate) fn bits(&self) -> &u64 {
        &self.bits
    }

    /// The value of an integer.
    pub(crate) fn to_whole(self) -> i64 {
        let shift = 64 - 8 * self.element.width();
        self.bits.cast_signed() << shift >> shift
    }

    /// The value's type.
    pub fn element_type(self) -> ElementType {
        self.element
    }

    /// The value, if it is a `T`.
    pub fn get<T: Element>(self) -> Option<T> {
        (self.element == T::TYPE).then(|| T::from_raw(self.bits))
    }
}

impl<T: Element> From<T> for Scalar {
    fn from(value: T) -> Self {
        Self::from_bits(T::TYPE, value.to_raw())
    }
}

/// One of `i8`, `i16`, `i32`, `i64`, `f32` and `f64`.
pub trait Element: Arithmetic {
    /// This type's run-time tag.
    const TYPE: ElementType;
}

/// What the kernels need of an element. It is not exported, which seals [`Element`].
pub trait Arithmetic: SimdElement + Pod + Send + Sync {
    const ZERO: Self;
    const ONE: Self;
    const LEAST: Self;
    const GREATEST: Self;

    /// The widest vector that `S` has in hardware.
    type Native<S: Simd>: SimdBase<S, Element = Self, ByteVector = S::u8s>;

    /// A 512-bit vector, which tests run on narrower hardware.
    #[cfg(test)]
    type Wide<S: Simd>: SimdBase<S, Element = Self, ByteVector = fearless_simd::u8x64<S>>;

    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// The absolute value. The least integer is its own.
    fn magnitude(self) -> Self;
    fn is_finite(self) -> bool;
    /// As Java's `Math.min`: NaN wins, and `-0.0` is below `+0.0`.
    fn lesser(self, other: Self) -> Self;
    /// As Java's `Math.max`.
    fn greater(self, other: Self) -> Self;
    /// Whether this is the value that made `extreme` the minimum or maximum: it has the same bits, or
    /// is a NaN, which always wins.
    fn attains(self, extreme: Self) -> bool;

    /// As Rust's `as`.
    fn from_f64(value: f64) -> Self;
    /// As Rust's `as`.
    fn to_f64(self) -> f64;
    fn to_raw(self) -> u64;
    /// Ignores the bits that don't fit.
    fn from_raw(bits: u64) -> Self;
}

/// Implements both traits for a type with these bounds and methods. The methods are always inlined.
macro_rules! element {
    ($type:ty, $tag:ident, $native:ident, $wide:ident, $min:ident..=$max:ident, $($fn:item)+) => {
        impl Element for $type {
            const TYPE: ElementType = ElementType::$tag;
        }

        impl Arithmetic for $type {
            const ZERO: Self = 0 as Self;
            const ONE: Self = 1 as Self;
            const LEAST: Self = Self::$min;
            const GREATEST: Self = Self::$max;

            type Native<S: Simd> = S::$native;
            #[cfg(test)]
            type Wide<S: Simd> = fearless_simd::$wide<S>;

            fn from_f64(value: f64) -> Self { value as Self }
            fn to_f64(self) -> f64 { self as f64 }
            $(#[inline(always)] $fn)+
        }
    };
}

macro_rules! integer {
    ($type:ty, $tag:ident, $native:ident, $wide:ident) => {
        element! { $type, $tag, $native, $wide, MIN..=MAX,
            fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
            fn minus(self, other: Self) -> Self { self.wrapping_sub(other) }
            fn times(self, other: Self) -> Self { self.wrapping_mul(other) }
            fn magnitude(self) -> Self { self.wrapping_abs() }
            fn is_finite(self) -> bool { true }
            fn lesser(self, other: Self) -> Self { self.min(other) }
            fn greater(self, other: Self) -> Self { self.max(other) }
            fn attains(self, extreme: Self) -> bool { self == extreme }
            fn to_raw(self) -> u64 { self.cast_unsigned().into() }
            fn from_raw(bits: u64) -> Self { bits as Self }
        }
    };
}

macro_rules! float {
    ($type:ty, $tag:ident, $native:ident, $wide:ident) => {
        element! { $type, $tag, $native, $wide, NEG_INFINITY..=INFINITY,
            fn plus(self, other: Self) -> Self { self + other }
            fn minus(self, other: Self) -> Self { self - other }
            fn times(self, other: Self) -> Self { self * other }
            fn magnitude(self) -> Self { self.abs() }
            fn is_finite(self) -> bool { self.abs() < Self::INFINITY }
            fn lesser(self, other: Self) -> Self {
                // The two picks differ only for a NaN or for zeros of both signs. Joining their
                // bits then gives a NaN or -0.0, with no branch.
                let one = if self < other { self } else { other };
                let two = if other < self { other } else { self };
                Self::from_bits(one.to_bits() | two.to_bits())
            }
            fn greater(self, other: Self) -> Self { -(-self).lesser(-other) }
            fn attains(self, extreme: Self) -> bool {
                (self.to_bits() == extreme.to_bits()) | self.is_nan()
            }
            fn to_raw(self) -> u64 { self.to_bits().into() }
            fn from_raw(bits: u64) -> Self { Self::from_bits(bits as _) }
        }
    };
}

integer!(i8, I8, i8s, i8x64);
integer!(i16, I16, i16s, i16x32);
integer!(i32, I32, i32s, i32x16);
integer!(i64, I64, i64s, i64x8);
float!(f32, F32, f32s, f32x16);
float!(f64, F64, f64s, f64x8);

/// Evaluates `$body` with `$T` as the first type whose pattern matches `$value`.
macro_rules! with_type {
    ($value:expr, $T:ident => $body:expr, $($pattern:pat => $type:ty),+) => {
        match $value {
            $($pattern => {
                type $T = $type;
                $body
            })+
        }
    };
}

/// Evaluates `$body` with `$T` as the type that holds an [`ElementType`].
macro_rules! with_element {
    ($element:expr, $T:ident => $body:expr) => {{
        use $crate::ElementType::*;
        $crate::base::with_type!($element, $T => $body,
            I8 | Bool => i8, I16 => i16, I32 => i32, I64 => i64, F32 => f32, F64 => f64)
    }};
}

/// As [`with_element`], for code that only moves data: `$T` is the integer of the same width.
macro_rules! with_width {
    ($element:expr, $T:ident => $body:expr) => {{
        use $crate::ElementType::*;
        $crate::base::with_type!($element, $T => $body,
            I8 | Bool => i8, I16 => i16, I32 | F32 => i32, I64 | F64 => i64)
    }};
}

/// As [`with_element`], for a floating type.
macro_rules! with_float {
    ($element:expr, $T:ident => $body:expr) => {
        $crate::base::with_type!($element, $T => $body, $crate::ElementType::F32 => f32, _ => f64)
    };
}

pub(crate) use {with_element, with_float, with_type, with_width};
