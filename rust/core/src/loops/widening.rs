//! Integer sums into a wider type. Widening a byte to eight before adding it would
//! take eight times the work, so blocks are summed in the narrowest type that can't overflow.

use num_traits::AsPrimitive;

use crate::base::{Element, ElementType, Scratch};
use crate::simd::{Target, vectorized};
use crate::view::{Source, Span};

/// The sum of `span`, if it holds integers narrower than the integer `T`.
pub(crate) fn widening_sum<T: Element>(
    target: Target,
    source: &Source<'_, T>,
    span: Span<'_>,
) -> Option<T> {
    fn total<F: Element>(source: Source<'_, F>, span: Span<'_>, sum: impl Fn(&[F]) -> i64) -> i64 {
        let mut total = 0_i64;
        source.for_each(span, &mut Scratch::default(), |_, piece| {
            total = total.wrapping_add(sum(piece))
        });
        total
    }

    if T::TYPE.is_float()
        || source.own_type().width() >= size_of::<T>() && source.own_type() != ElementType::Bool
    {
        return None;
    }
    let sum = match source.own_type() {
        ElementType::Bool => {
            total(source.unconverted(), span, |flags| count_nonzero(target, flags) as i64)
        }
        ElementType::I8 => {
            total(source.unconverted(), span, |bytes| sum_blocks::<i8, i16>(target, bytes, 1 << 8))
        }
        ElementType::I16 => total(source.unconverted(), span, |shorts| {
            sum_blocks::<i16, i32>(target, shorts, 1 << 16)
        }),
        ElementType::I32 => total(source.unconverted(), span, |ints| sum_ints(target, ints)),
        ElementType::I64 | ElementType::F32 | ElementType::F64 => return None,
    };
    Some(T::from_raw(sum as u64))
}

/// The number of `flags` that are not zero.
pub(crate) fn count_nonzero(target: Target, flags: &[i8]) -> usize {
    vectorized!(target, _isa => {
        // A byte counts to 255, so each of these lanes can take that many rows.
        const LANES: usize = 128;
        let (rows, rest) = flags.as_chunks::<LANES>();
        let mut zeros = rest.iter().map(|&flag| u8::from(flag == 0)).sum::<u8>() as usize;
        for block in rows.chunks(255) {
            let mut counts = [0_u8; LANES];
            for row in block {
                for (count, &flag) in counts.iter_mut().zip(row) {
                    *count += u8::from(flag == 0);
                }
            }
            zeros += counts.iter().map(|&count| u32::from(count)).sum::<u32>() as usize;
        }
        flags.len() - zeros
    })
}

/// Sums `block` values at a time as `W`.
fn sum_blocks<F, W>(target: Target, values: &[F], block: usize) -> i64
where
    F: AsPrimitive<W>,
    W: Element + AsPrimitive<i64>,
{
    vectorized!(target, _isa => {
        let mut sum = 0_i64;
        for block in values.chunks(block) {
            let mut partial = W::ZERO;
            for value in block {
                partial = partial.plus(value.as_());
            }
            sum = sum.wrapping_add(partial.as_());
        }
        sum
    })
}

/// Sums in 32-bit lanes. The total of the high halves tells how often that of the whole values wrapped.
fn sum_ints(target: Target, values: &[i32]) -> i64 {
    vectorized!(target, _isa => {
        let mut sum = 0_i64;
        for block in values.chunks(1 << 16) {
            let (mut wrapped, mut high) = (0_i32, 0_i32);
            for &value in block {
                (wrapped, high) = (wrapped.wrapping_add(value), high.wrapping_add(value >> 16));
            }
            let low = wrapped.wrapping_sub(high << 16).cast_unsigned();
            sum = sum.wrapping_add((i64::from(high) << 16) + i64::from(low));
        }
        sum
    })
}
