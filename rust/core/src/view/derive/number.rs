//! The constants of a derived view, and their rounding to its type.

use super::step::bounds_of;
use crate::{base::*, view::View};

/// A constant or a bound. Rust's own numbers convert to it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Number {
    /// Any integer.
    Whole(i64),
    /// Any floating value.
    Real(f64),
}

/// The second operand of a step. A `View`, a `&View` and Rust's own numbers convert to it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Operand<'a> {
    /// Broadcasts with the first operand.
    View(View<'a>),
    /// Rounded to a floating view's type. For an integer view it must be a whole number that `i64` holds.
    Number(Number),
}

impl<'a> From<View<'a>> for Operand<'a> {
    fn from(view: View<'a>) -> Self {
        Self::View(view)
    }
}

impl<'a> From<&View<'a>> for Operand<'a> {
    fn from(view: &View<'a>) -> Self {
        Self::View(view.clone())
    }
}

macro_rules! numbers {
    ($($type:ty => $variant:ident),+) => {$(
        impl From<$type> for Number {
            fn from(value: $type) -> Self {
                Self::$variant(in_default_mode(|| value.into()))
            }
        }

        impl From<$type> for Operand<'_> {
            fn from(value: $type) -> Self {
                Self::Number(value.into())
            }
        }
    )+};
}

numbers!(i8 => Whole, i16 => Whole, i32 => Whole, i64 => Whole, f32 => Real, f64 => Real);

impl Number {
    /// The constant for a view of `element`s.
    pub(super) fn as_constant(self, element: ElementType) -> Result<Scalar> {
        match (self, self.ceiling_and_floor()) {
            _ if element.is_float() => Ok(self.rounded(element)),
            (Self::Whole(value), _) => Ok(value.into()),
            (_, Some([up, down])) if up == down && up as i64 as i128 == up => {
                Ok((up as i64).into())
            }
            (Self::Real(value), _) => Err(invalid!(
                "the constant {value:?} is not a whole number that long holds, as a view of \
                 {element}s needs: convert the view to double first"
            )),
        }
    }

    fn rounded(self, float: ElementType) -> Scalar {
        in_default_mode(|| match self {
            Self::Whole(value) => with_float!(float, T => (value as T).into()),
            Self::Real(value) => with_float!(float, T => T::from_f64(value).into()),
        })
    }

    /// They saturate, and NaN has neither.
    fn ceiling_and_floor(self) -> Option<[i128; 2]> {
        in_default_mode(|| match self {
            Self::Whole(value) => Some([value.into(); 2]),
            Self::Real(value) if value.is_nan() => None,
            Self::Real(value) => Some([value.ceil() as i128, value.floor() as i128]),
        })
    }
}

/// The values of `element` between which just those lie that are between the `bounds`. Integers may
/// leave out those that `are_open`.
pub fn round_bounds(bounds: [Number; 2], are_open: [bool; 2], element: ElementType) -> [Scalar; 2] {
    if element.is_float() {
        return bounds.map(|bound| bound.rounded(element));
    }
    let [least, greatest] = bounds_of(element.into()).map(i128::from);
    let bounds = bounds[0].ceiling_and_floor().zip(bounds[1].ceiling_and_floor());
    let bounds = bounds.map(|(low, high)| {
        let low = if are_open[0] { low[1].saturating_add(1) } else { low[0] };
        let high = if are_open[1] { high[0].saturating_sub(1) } else { high[1] };
        [low.max(least), high.min(greatest)]
    });
    let bounds = bounds.filter(|[low, high]| low <= high).unwrap_or([1, 0]);
    bounds.map(|bound| Scalar::from_bits(element, bound as u64))
}
