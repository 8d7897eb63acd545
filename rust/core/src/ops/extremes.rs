//! Minima and maxima as the greatest of some keys, for folds that keep all their states as longs.

use crate::{base::*, loops::*, simd::*, view::*};

/// Keys of which the greatest stands for the `Min` or the `Max`. A NaN has the greatest of all.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Extremes {
    flip: i64,
    /// The type that the values are read as: `I64` or `F64`.
    pub element: ElementType,
}

impl Extremes {
    pub fn new(op: Op, input: ElementType) -> Self {
        Self { flip: if op == Op::Min { -1 } else { 0 }, element: widest(input) }
    }

    /// Turns each of some values into its key, or into the least one where its flag is zero.
    pub fn to_keys(self, target: Target, flags: &[i8], keys: &mut [i64]) {
        vectorized!(target, _isa => {
            let (flip, is_float) = (self.flip, self.element.is_float());
            for (key, &flag) in keys.iter_mut().zip(flags) {
                let (bits, value) = (*key, double(*key));
                let of_double = if value.is_nan() { i64::MAX } else { value.key(flip) };
                let own = if is_float { of_double } else { bits.key(flip) };
                *key = if flag == 0 { i64::MIN } else { own };
            }
        });
    }

    /// Turns `keys` into results, as [`store_words`] takes them. `types` are the input's and the output's.
    /// Those with a count of zero are NaN, or the identity of an integer output or of a mask.
    pub fn finish(self, target: Target, types: [ElementType; 2], counts: &[i64], keys: &mut [i64]) {
        let (Self { flip, element }, [input, out]) = (self, types);
        let empty = match input {
            _ if out.is_float() => word(f64::NAN),
            ElementType::Bool => -flip,
            _ => (i64::MIN >> (64 - 8 * out.width())) ^ flip,
        };
        let are_floats = [element.is_float(), out.is_float()];
        vectorized!(target, _isa => {
            let (flip, empty, [has_floats, gives_floats]) = (flip, empty, are_floats);
            for (key, &count) in keys.iter_mut().zip(counts) {
                let whole = i64::of_key(*key, flip);
                let value = if has_floats { f64::of_key(*key, flip) } else { whole as f64 };
                let result = if gives_floats { word(value) } else { whole };
                *key = if (count == 0) | has_floats & (*key == i64::MAX) { empty } else { result };
            }
        });
    }
}

/// `I64` or `F64`, whichever holds the values of `element`.
pub(super) fn widest(element: ElementType) -> ElementType {
    if element.is_float() { ElementType::F64 } else { ElementType::I64 }
}

/// The bits of a double, which is how these folds keep one.
pub(super) fn word(value: f64) -> i64 {
    value.to_bits().cast_signed()
}

/// The opposite of [`word`].
pub(super) fn double(word: i64) -> f64 {
    f64::from_bits(word.cast_unsigned())
}

/// Stores `words`, which are doubles for a floating `element` and otherwise longs.
pub(super) fn store_words(out: Claim<'_>, element: ElementType, words: &[i64]) {
    if element.is_float() {
        out.store::<f64>(bytemuck::cast_slice(words))
    } else {
        out.store(words)
    }
}

/// `input`, with integers that are too wide for an integer output wrapped. That comes before any comparison.
pub(super) fn as_held_by<'a>(input: &View<'a>, out: ElementType) -> Result<View<'a>> {
    let wraps = out.is_integer() && input.value_type().width() > out.width();
    if wraps { input.converted_freely(out) } else { Ok(input.clone()) }
}
