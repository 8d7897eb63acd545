//! Integer sums into a wider type. Widening a byte to eight before adding it would
//! take eight times the work, so blocks are summed in the narrowest type that can't overflow.

use crate::base::ElementType::{Bool, F32, F64, I8, I16, I32, I64};
use crate::{base::*, simd::*, view::*};

/// The sum of `span`, if it holds integers narrower than the integer `T`.
pub(crate) fn widening_sum<T: Element>(target: Target, from: &Source<T>, span: Span) -> Option<T> {
    fn total<F: Element, T: Element>(from: &Source<T>, span: Span, sum: impl Fn(&[F]) -> i64) -> T {
        let mut total = 0_i64;
        let add = |_, piece: &[F]| total = total.wrapping_add(sum(piece));
        from.unconverted().for_each(span, &mut Scratch::default(), add);
        T::from_raw(total as u64)
    }

    let own = from.own_type();
    if T::TYPE.is_float() || own.width() >= size_of::<T>() && own != Bool {
        return None;
    }
    Some(match own {
        Bool => total(from, span, |flags| count_nonzero(target, flags) as i64),
        I8 => total(from, span, |bytes| sum_blocks::<i8, i16>(target, bytes)),
        I16 => total(from, span, |shorts| sum_blocks::<i16, i32>(target, shorts)),
        I32 => total(from, span, |ints| sum_ints(target, ints)),
        I64 | F32 | F64 => return None,
    })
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

/// Sums as many values at a time as `W`, of twice their width, is sure to hold.
fn sum_blocks<F: Element, W: Element + From<F> + Into<i64>>(target: Target, values: &[F]) -> i64 {
    vectorized!(target, _isa => {
        let mut sum = 0_i64;
        for block in values.chunks(1 << F::BITS) {
            let mut partial = W::ZERO;
            for &value in block {
                partial = partial.plus(value.into());
            }
            sum = sum.wrapping_add(partial.into());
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
