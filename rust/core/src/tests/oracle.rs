//! The definitions, as plain loops that share no code with the kernels.

use crate::{Element, Op};

/// An element type with the arithmetic of Java.
pub trait Number: Element {
    fn identity(op: Op) -> Self;
    fn step(op: Op, a: Self, b: Self) -> Self;
    fn mean(sum: Self, count: usize) -> Self;
    fn from_f64(value: f64) -> Self;
    /// The bits, with all NaNs alike.
    fn key(self) -> u64;
}

macro_rules! integers {
    ($($type:ty),+) => {$(
        impl Number for $type {
            fn identity(op: Op) -> Self {
                match op {
                    Op::Sum | Op::Mean => 0,
                    Op::Product => 1,
                    Op::Min => Self::MAX,
                    Op::Max => Self::MIN,
                }
            }
            fn step(op: Op, a: Self, b: Self) -> Self {
                match op {
                    Op::Sum | Op::Mean => a.wrapping_add(b),
                    Op::Product => a.wrapping_mul(b),
                    Op::Min => a.min(b),
                    Op::Max => a.max(b),
                }
            }
            fn mean(_: Self, _: usize) -> Self {
                unreachable!("a mean is floating")
            }
            fn from_f64(value: f64) -> Self {
                value as i64 as Self
            }
            fn key(self) -> u64 {
                self as u64
            }
        }
    )+};
}

macro_rules! floats {
    ($($type:ty),+) => {$(
        impl Number for $type {
            fn identity(op: Op) -> Self {
                match op {
                    Op::Sum | Op::Mean => 0.0,
                    Op::Product => 1.0,
                    Op::Min => Self::INFINITY,
                    Op::Max => Self::NEG_INFINITY,
                }
            }
            fn step(op: Op, a: Self, b: Self) -> Self {
                match op {
                    Op::Sum | Op::Mean => a + b,
                    Op::Product => a * b,
                    _ if a.is_nan() || b.is_nan() => Self::NAN,
                    Op::Min => std::cmp::min_by(a, b, Self::total_cmp),
                    Op::Max => std::cmp::max_by(a, b, Self::total_cmp),
                }
            }
            fn mean(sum: Self, count: usize) -> Self {
                (f64::from(sum) / count as f64) as Self
            }
            fn from_f64(value: f64) -> Self {
                value as Self
            }
            fn key(self) -> u64 {
                if self.is_nan() { Self::NAN } else { self }.to_bits().into()
            }
        }
    )+};
}

integers!(i8, i16, i32, i64);
floats!(f32, f64);

pub fn serial<T: Number>(op: Op, values: &[T]) -> T {
    values.iter().fold(T::identity(op), |a, &b| T::step(op, a, b))
}

/// Tile order, without the division of a mean.
fn total<T: Number>(op: Op, tile: usize, values: &[T]) -> T {
    match values {
        [] => T::identity(op),
        [only] => *only,
        _ if values.len() <= tile => serial(op, values),
        _ => total(op, tile, &values.chunks(tile).map(|tile| serial(op, tile)).collect::<Vec<_>>()),
    }
}

pub fn reduce<T: Number>(op: Op, tile: usize, values: &[T]) -> T {
    let total = total(op, tile, values);
    if op == Op::Mean { T::mean(total, values.len()) } else { total }
}

/// Each prefix's result. The totals of its full tiles are kept, so that this is not quadratic.
pub fn inclusive_scan<T: Number>(op: Op, tile: usize, values: &[T]) -> Vec<T> {
    let (mut results, mut totals) = (Vec::new(), Vec::new());
    for (index, &value) in values.iter().enumerate() {
        if index % tile == 0 {
            totals.push(T::identity(op));
        }
        let open = totals.last_mut().unwrap();
        *open = T::step(op, *open, value);
        results.push(if index == 0 { value } else { total(op, tile, &totals) });
    }
    results
}

#[track_caller]
pub fn assert_same<T: Number>(found: &[T], expected: &[T], context: &dyn std::fmt::Debug) {
    assert_eq!(found.len(), expected.len(), "{context:?}");
    if let Some(index) = (0..found.len()).find(|&index| found[index].key() != expected[index].key())
    {
        panic!("element {index} is {:?}, not {:?}: {context:?}", found[index], expected[index]);
    }
}
