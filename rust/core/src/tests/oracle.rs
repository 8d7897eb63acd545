//! The definitions, as plain loops that share no code with the kernels.

use crate::{Element, Op};

/// An element type with the arithmetic of Java.
pub trait Number: Element {
    fn identity(op: Op) -> Self;
    fn step(op: Op, a: Self, b: Self) -> Self;
    fn mean(sum: Self, count: usize) -> Self;
    fn drawn(value: f64) -> Self;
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
            fn drawn(value: f64) -> Self {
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
            fn drawn(value: f64) -> Self {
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

/// A floating value with an exponent that has no limits. Other values keep an exponent of 0.
#[derive(Clone, Copy)]
struct Unbounded<T>(T, i64);

impl<T: Number> Unbounded<T> {
    fn of(op: Op, value: T) -> Self {
        let (mut mantissa, mut exponent) = (value.to_f64(), 0);
        if op != Op::Product || !T::TYPE.is_float() || mantissa == 0.0 || !mantissa.is_finite() {
            return Self(value, 0);
        }
        for step in [256, 16, 1] {
            while mantissa.abs() < 2_f64.powi(-step) {
                (mantissa, exponent) = (mantissa * 2_f64.powi(step), exponent - i64::from(step));
            }
            while mantissa.abs() > 2_f64.powi(step) {
                (mantissa, exponent) = (mantissa * 2_f64.powi(-step), exponent + i64::from(step));
            }
        }
        Self(T::drawn(mantissa), exponent)
    }

    fn step(self, op: Op, other: Self) -> Self {
        let Self(mantissa, exponent) = Self::of(op, T::step(op, self.0, other.0));
        Self(mantissa, exponent + self.1 + other.1)
    }

    fn rounded(self) -> T {
        let exponent = self.1.clamp(-1200, 1200) as i32;
        match exponent {
            0 => self.0,
            _ => T::drawn(
                self.0.to_f64() * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2),
            ),
        }
    }
}

/// Tile order, without the division of a mean.
fn total<T: Number>(op: Op, tile: usize, values: &[Unbounded<T>]) -> Unbounded<T> {
    let serial = |values: &[Unbounded<T>]| {
        values.iter().fold(Unbounded(T::identity(op), 0), |a, &b| a.step(op, b))
    };
    match values {
        [only] => *only,
        _ if values.len() <= tile => serial(values),
        _ => total(op, tile, &values.chunks(tile).map(serial).collect::<Vec<_>>()),
    }
}

/// The mean of `count` values, given a way to sum them after each is changed.
pub fn mean<T: Number>(count: usize, sum: impl Fn(&dyn Fn(T) -> T) -> T) -> T {
    let plain = sum(&|value| value);
    if plain.to_f64().is_finite() {
        return T::mean(plain, count);
    }
    let shrunk = sum(&|value| T::step(Op::Product, value, T::drawn(2_f64.powi(-40)))).to_f64();
    let largest =
        if shrunk.is_finite() { T::from_raw(T::GREATEST.to_raw() - 1) } else { T::GREATEST }
            .to_f64();
    T::drawn((shrunk / count as f64 * 2_f64.powi(40)).clamp(-largest, largest))
}

/// The result of `values`, of which only `present` ones count toward a mean.
pub fn reduce_present<T: Number>(op: Op, tile: usize, values: &[T], present: usize) -> T {
    let fold = |change: &dyn Fn(T) -> T| {
        total(
            op,
            tile,
            &values.iter().map(|&value| Unbounded::of(op, change(value))).collect::<Vec<_>>(),
        )
        .rounded()
    };
    if op == Op::Mean { mean(present, fold) } else { fold(&|value| value) }
}

pub fn reduce<T: Number>(op: Op, tile: usize, values: &[T]) -> T {
    reduce_present(op, tile, values, values.len())
}

/// Each prefix's result. The total of the last tile at each level is kept, so that this is not quadratic.
pub fn inclusive_scan<T: Number>(op: Op, tile: usize, values: &[T]) -> Vec<T> {
    let (mut results, mut levels) = (Vec::new(), [Unbounded(T::identity(op), 0); 6]);
    for (index, &value) in values.iter().enumerate() {
        let mut span = tile;
        for level in 0..5 {
            if index > 0 && index % span == 0 {
                levels[level + 1] = levels[level + 1].step(op, levels[level]);
                levels[level] = Unbounded(T::identity(op), 0);
            }
            span *= tile;
        }
        levels[0] = levels[0].step(op, Unbounded::of(op, value));
        let all = levels.into_iter().reduce(|below, above| above.step(op, below)).unwrap();
        results.push(if index == 0 { value } else { all.rounded() });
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

/// The least or the greatest of a group by key or a window.
pub fn extreme<T: Number>(op: Op, values: &[T]) -> T {
    if values.is_empty() && T::TYPE.is_float() { T::drawn(f64::NAN) } else { serial(op, values) }
}

/// Checks a deviation against two passes over the distances from the first value, scaled to about 1.
#[track_caller]
pub fn assert_deviation<T: Number>(found: f64, values: &[T], context: &dyn std::fmt::Debug) {
    let distance = |value: &T| match T::TYPE.is_float() {
        true => value.to_f64() - values[0].to_f64(),
        false => {
            (i128::from(value.key().cast_signed()) - i128::from(values[0].key().cast_signed()))
                as f64
        }
    };
    let (distances, count) = (values.iter().map(distance).collect::<Vec<_>>(), values.len() as f64);
    let scale =
        distances.iter().fold(f64::MIN_POSITIVE, |scale, distance| scale.max(distance.abs()));
    if scale == f64::INFINITY && values.iter().all(|value| value.to_f64().is_finite()) {
        return assert!(found.is_finite(), "{found}: {context:?}");
    }
    let mean = distances.iter().map(|distance| distance / scale).sum::<f64>() / count;
    let expected =
        (distances.iter().map(|distance| (distance / scale - mean).powi(2)).sum::<f64>() / count)
            .sqrt()
            * scale;
    let is_near = (found - expected).abs() <= 1e-11 * expected.max(f64::MIN_POSITIVE);
    assert!(
        is_near || found.is_nan() && expected.is_nan(),
        "{found} is not {expected}: {context:?}"
    );
}
