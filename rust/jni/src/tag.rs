//! The numbers by which Java names types, operations and modes. A long has one in its low half.

use tilefold::ElementType::{Bool, F32, F64, I8, I16, I32, I64};
use tilefold::*;

use crate::invalid;

/// The element type of a Java array or buffer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Primitive {
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    Boolean,
    Char,
}

/// The element type of each [`Primitive`]. Chars wrap as shorts do.
const ELEMENTS: [ElementType; 8] = [I8, I16, I32, I64, F32, F64, Bool, I16];

impl Primitive {
    pub fn width(self) -> usize {
        ELEMENTS[self as usize].width()
    }
}

pub fn primitive(tag: i32) -> Result<Primitive> {
    use Primitive::*;
    choose("type", tag, &[Byte, Short, Int, Long, Float, Double, Boolean, Char])
}

pub fn element(tag: i32) -> Result<ElementType> {
    choose("type", tag, &ELEMENTS)
}

pub fn encoding(tag: u64) -> Result<Encoding> {
    use Encoding::*;
    match tag as usize {
        tag @ 0..7 => Ok(Plain(ELEMENTS[tag])),
        tag @ 7..13 => Ok([Float16, Bfloat16, U8, U16, U32, Bit][tag - 7]),
        _ => Err(unknown("encoding", tag as i32)),
    }
}

pub fn op(tag: i32) -> Result<Op> {
    choose("op", tag, &[Op::Sum, Op::Product, Op::Min, Op::Max, Op::Mean])
}

pub fn stat(tag: i32) -> Result<Stat> {
    use Stat::*;
    let all = [Count, Variance, SampleVariance, Deviation, SampleDeviation, Norm, LogSumExp];
    choose("stat", tag, &all)
}

pub fn mode(tag: i64) -> Result<ScanMode> {
    use ScanMode::*;
    choose("mode", tag as i32, &[Inclusive, Exclusive, ReverseInclusive, ReverseExclusive])
}

/// An operation, or from 16 on a statistic.
pub fn aggregate(tag: i64) -> Result<Aggregate> {
    let tag = tag as i32;
    if tag < 16 { op(tag).map(Into::into) } else { stat(tag - 16).map(Into::into) }
}

pub fn metric(tag: i64) -> Result<Metric> {
    choose("metric", tag as i32, &[Metric::SquaredEuclidean, Metric::Hamming])
}

pub fn order(tag: i64) -> Result<Order> {
    choose("order", tag as i32, &[Order::Ascending, Order::Descending])
}

pub fn side(tag: i64) -> Result<Side> {
    choose("side", tag as i32, &[Side::Left, Side::Right])
}

pub fn choose<T: Copy>(name: &str, tag: i32, choices: &[T]) -> Result<T> {
    choices.get(tag as usize).copied().ok_or_else(|| unknown(name, tag))
}

#[cold]
#[inline(never)]
pub fn unknown(name: &str, tag: i32) -> Error {
    invalid(format!("this version of the native library has no {name} number {tag}"))
}

/// Checks that the argument `name` is not negative.
pub fn size(name: &str, value: impl Into<i64>) -> Result<usize> {
    let value = value.into();
    usize::try_from(value).map_err(|_| invalid(format!("{name} = {value} must be 0 or more")))
}
