//! The operations as types.

use std::marker::PhantomData;

use fearless_simd::prelude::*;

use super::Loops;
use crate::{base::*, simd::*};

/// An operation as a type, so that a loop is written once and compiled for each.
pub(crate) trait Operator: Copy {
    const OP: Op;
    /// Whether it is addition, for which some loops are worth more code.
    const IS_SUM: bool = matches!(Self::OP, Op::Sum);
    const IS_PRODUCT: bool = matches!(Self::OP, Op::Product);
    /// Whether floating results are rounded, which makes the order of the steps show.
    const ROUNDS: bool = Self::IS_SUM || Self::IS_PRODUCT;

    fn identity<T: Element>() -> T;
    fn apply<T: Element>(a: T, b: T) -> T;
    fn lanewise<I: Isa, T: Element>(a: I::Vector<T>, b: I::Vector<T>) -> I::Vector<T>;

    /// Its loops in the vectors of `isa`.
    #[inline(always)]
    fn on<I: Isa, T: Element>(isa: I) -> Loops<I, T, Self> {
        Loops { isa, types: PhantomData }
    }

    /// A quick test that holds only if combining `value` leaves `total` as it is.
    fn absorbs<T: Element>(total: T, value: T) -> bool {
        let is_same = total.to_raw() == value.to_raw();
        match Self::OP {
            Op::Min => total < value || is_same,
            Op::Max => total > value || is_same,
            _ => false,
        }
    }

    /// Combines `values` into `total`, left to right.
    #[inline(always)]
    fn serial<T: Element>(mut total: T, values: &[T]) -> T {
        for &value in values {
            total = Self::apply(total, value);
        }
        total
    }

    /// As [`serial`](Self::serial), but stores the total after, or before, each value.
    #[inline(always)]
    fn scan<T: Element>(mut total: T, is_exclusive: bool, values: &[T], out: &mut [T]) -> T {
        if is_exclusive {
            for (&value, out) in values.iter().zip(out) {
                *out = total;
                total = Self::apply(total, value);
            }
        } else {
            for (&value, out) in values.iter().zip(out) {
                total = Self::apply(total, value);
                *out = total;
            }
        }
        total
    }
}

/// Whether the result of `O` on `T`s depends on the order of the steps.
pub(crate) const fn is_ordered<T: Element, O: Operator>() -> bool {
    T::TYPE.is_float() && O::ROUNDS
}

macro_rules! operator {
    ($name:ident, $op:ident, $identity:ident, $apply:ident, |$a:ident, $b:ident| $lanes:expr) => {
        #[derive(Clone, Copy)]
        pub(crate) struct $name;

        impl Operator for $name {
            const OP: Op = Op::$op;

            fn identity<T: Element>() -> T {
                T::$identity
            }

            fn apply<T: Element>(a: T, b: T) -> T {
                a.$apply(b)
            }

            #[inline(always)]
            fn lanewise<I: Isa, T: Element>($a: I::Vector<T>, $b: I::Vector<T>) -> I::Vector<T> {
                $lanes
            }
        }
    };
}

operator!(Add, Sum, ZERO, plus, |a, b| a + b);
operator!(Multiply, Product, ONE, times, |a, b| a * b);
operator!(Least, Min, GREATEST, lesser, |a, b| least::<I, T>(a, b));
operator!(Greatest, Max, LEAST, greater, |a, b| greatest::<I, T>(a, b));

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
        let sign = SimdBase::splat(a.token(), T::from_raw(1 << (T::BITS - 1)));
        xor::<I, T>(least::<I, T>(xor::<I, T>(a, sign), xor::<I, T>(b, sign)), sign)
    } else {
        a.max(b)
    }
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
            if const { $T::TYPE.is_float() && $O::IS_PRODUCT } {
                unreachable!("see `product`")
            } else {
                $body
            }
        })
    };
}

pub(crate) use {with_operator, with_unscaled};
