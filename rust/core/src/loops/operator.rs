//! The operations as types.

use fearless_simd::prelude::*;

use crate::base::{Element, Op};
use crate::simd::{Isa, pick_lesser};

/// An operation as a type, so that a loop is written once and compiled for each.
pub(crate) trait Operator {
    /// Whether floating results are rounded, which makes the order of the steps show.
    const ROUNDS: bool;

    /// Whether it is addition, for which some loops are worth more code.
    const IS_SUM: bool;
    const IS_PRODUCT: bool;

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
            const IS_PRODUCT: bool = matches!(Op::$op, Op::Product);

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
        let (one, two) = (pick_lesser::<I, T>(a, b), pick_lesser::<I, T>(b, a));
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
        $crate::base::element::with_type!($op, $O => $body,
            $crate::Op::Sum | $crate::Op::Mean => $crate::loops::operator::Add,
            $crate::Op::Product => $crate::loops::operator::Multiply,
            $crate::Op::Min => $crate::loops::operator::Least,
            $crate::Op::Max => $crate::loops::operator::Greatest)
    };
}

/// As [`with_operator`], for the loops in tile order, which floating products of `$T` never reach.
macro_rules! with_unscaled {
    ($op:expr, $T:ident, $O:ident => $body:expr) => {
        $crate::loops::operator::with_operator!($op, $O => {
            if const { $T::TYPE.is_float() && <$O as $crate::loops::operator::Operator>::IS_PRODUCT } {
                unreachable!("see `product`")
            } else {
                $body
            }
        })
    };
}

pub(crate) use {with_operator, with_unscaled};
