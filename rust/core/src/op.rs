//! The operations, at run time ([`Op`]) and at compile time ([`Operator`]).

use std::fmt::{self, Display};

use fearless_simd::prelude::*;

use crate::error::require;
use crate::simd::Isa;
use crate::{Element, ElementType, Result};

/// How values are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// Addition, from 0. Integers wrap.
    Sum,
    /// Multiplication, from 1. Integers wrap.
    Product,
    /// The least value. NaN wins, and `-0.0` is below `+0.0`.
    Min,
    /// The greatest value. NaN wins, and `+0.0` is above `-0.0`.
    Max,
    /// The sum over the count, divided in double precision. The result must be floating.
    Mean,
}

impl Op {
    /// Checks that this operation can turn `input` values into `output` values.
    ///
    /// # Errors
    ///
    /// If `input` does not widen to `output`, or a mean would be an integer.
    #[inline]
    pub fn check_types(self, input: ElementType, output: ElementType) -> Result<()> {
        require!(
            self != Self::Mean || output.is_float() && input.widens_to(output),
            "out holds {output}, but the MEAN of {input} values needs {}",
            input.wider_types(ElementType::is_float)
        );
        input.check_widens_to(output)
    }

    /// Refuses `Mean`, for a `call` whose results are built on by later values.
    #[inline]
    pub(crate) fn check_not_mean(self, call: &str) -> Result<()> {
        require!(self != Self::Mean, "op = MEAN, but {call} takes SUM, PRODUCT, MIN or MAX");
        Ok(())
    }
}

/// Writes the name of the Java constant.
impl Display for Op {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_uppercase())
    }
}

/// An operation as a type, so that a loop is written once and compiled for each.
pub(crate) trait Operator {
    /// Whether floating results are rounded, which makes the order of the steps show.
    const ROUNDS: bool;

    /// Whether it is addition, for which some loops are worth more code.
    const IS_SUM: bool;

    fn identity<T: Element>() -> T;
    fn apply<T: Element>(a: T, b: T) -> T;
    fn lanewise<I: Isa, T: Element>(a: I::Vector<T>, b: I::Vector<T>) -> I::Vector<T>;

    /// A quick test that holds only if combining `value` leaves `total` as it is.
    fn absorbs<T: Element>(total: T, value: T) -> bool;

    /// Combines `values` into `seed`, left to right.
    #[inline(always)]
    fn serial<T: Element>(seed: T, values: &[T]) -> T {
        let mut total = seed;
        for &value in values {
            total = Self::apply(total, value);
        }
        total
    }
}

/// Whether the result of `O` on `T`s depends on the order of the steps.
pub(crate) const fn is_ordered<T: Element, O: Operator>() -> bool {
    T::TYPE.is_float() && O::ROUNDS
}

macro_rules! operator {
    ($name:ident, $op:ident, $rounds:literal, $identity:ident, $apply:ident, |$a:ident, $b:ident| $lanewise:expr) => {
        pub(crate) struct $name;

        impl Operator for $name {
            const ROUNDS: bool = $rounds;
            const IS_SUM: bool = matches!(Op::$op, Op::Sum);

            #[inline(always)]
            fn identity<T: Element>() -> T {
                T::$identity
            }

            #[inline(always)]
            fn apply<T: Element>(a: T, b: T) -> T {
                a.$apply(b)
            }

            #[inline(always)]
            fn lanewise<I: Isa, T: Element>($a: I::Vector<T>, $b: I::Vector<T>) -> I::Vector<T> {
                $lanewise
            }

            #[inline(always)]
            fn absorbs<T: Element>(total: T, value: T) -> bool {
                let is_same = total.to_raw() == value.to_raw();
                match Op::$op {
                    Op::Min => total < value || is_same,
                    Op::Max => total > value || is_same,
                    _ => false,
                }
            }
        }
    };
}

operator!(Add, Sum, true, ZERO, plus, |a, b| a + b);
operator!(Multiply, Product, true, ONE, times, |a, b| a * b);
operator!(Least, Min, false, GREATEST, lesser, |a, b| least::<I, T>(a, b));
operator!(Greatest, Max, false, LEAST, greater, |a, b| greatest::<I, T>(a, b));

/// The vector form of `lesser`. The hardware's floating minimum treats NaN and zeros otherwise.
#[inline(always)]
fn least<I: Isa, T: Element>(a: I::Vector<T>, b: I::Vector<T>) -> I::Vector<T> {
    if const { T::TYPE.is_float() } {
        // The compiler fails to turn these picks into x86's `min` for AVX-512. `fearless_simd` maps
        // to that instruction without promising so, which the test of NaNs and zeros would notice.
        let (one, two) = if cfg!(target_arch = "x86_64") {
            (a.min(b), b.min(a))
        } else {
            (a.simd_lt(b).select(a, b), b.simd_lt(a).select(b, a))
        };
        Bytes::from_bytes(one.to_bytes() | two.to_bytes())
    } else {
        a.min(b)
    }
}

#[inline(always)]
fn greatest<I: Isa, T: Element>(a: I::Vector<T>, b: I::Vector<T>) -> I::Vector<T> {
    if const { T::TYPE.is_float() } {
        negate::<I, T>(least::<I, T>(negate::<I, T>(a), negate::<I, T>(b)))
    } else {
        a.max(b)
    }
}

#[inline(always)]
fn negate<I: Isa, T: Element>(floats: I::Vector<T>) -> I::Vector<T> {
    let sign = I::Vector::<T>::splat(floats.token(), T::from_raw(1 << (T::BITS - 1)));
    Bytes::from_bytes(floats.to_bytes() ^ sign.to_bytes())
}

/// Evaluates `$body` with `$O` as the [`Operator`] of an [`Op`]. A mean starts as a sum.
macro_rules! with_operator {
    ($op:expr, $O:ident => $body:expr) => {
        $crate::element::with_type!($op, $O => $body,
            $crate::Op::Sum | $crate::Op::Mean => $crate::op::Add,
            $crate::Op::Product => $crate::op::Multiply,
            $crate::Op::Min => $crate::op::Least,
            $crate::Op::Max => $crate::op::Greatest)
    };
}

pub(crate) use with_operator;
