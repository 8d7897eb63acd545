//! Random derived views, each with its elements as plain loops compute them.

use bytemuck::cast_slice;
use half::{bf16, f16};
use num_traits::AsPrimitive;

use super::oracle::Number;
use super::sample::{Dice, Placed};
use crate::base::{Arithmetic, with_element};
use crate::{ElementType, ElementType::*, Op, Scalar, View};

const TYPES: [ElementType; 9] = [I8, I16, I32, I64, F32, F32, F64, F64, Bool];

/// A view and its row-major elements, of which the absent ones are `None`.
pub struct Known {
    pub view: View<'static>,
    /// Integer steps give `I64`s.
    pub values: Vec<Option<Scalar>>,
    pub skips_nan: bool,
}

fn leaked<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

pub fn cast<T: Number>(value: Scalar) -> T {
    with_element!(value.element_type(), F => {
        let value = F::from_raw(value.to_bits());
        with_element!(T::TYPE, U => T::from_raw(AsPrimitive::<U>::as_(value).to_raw()))
    })
}

fn flag(is_true: bool) -> Scalar {
    Scalar::from_bits(Bool, is_true.into())
}

impl Known {
    pub fn element(&self) -> ElementType {
        self.view.layout().element_type()
    }

    fn computed_as(&self) -> ElementType {
        if self.element().is_float() { self.element() } else { I64 }
    }

    /// A view of `shape` whose type widens to `element`, with steps up to `depth` deep.
    pub fn draw(dice: &mut Dice, element: ElementType, shape: &[usize], depth: usize) -> Self {
        if depth == 0 {
            return Self::stored(dice, element, shape);
        }
        let narrower =
            Some(dice.pick(&TYPES)).filter(|other| other.widens_to(element)).unwrap_or(element);
        let mut part = shape[dice.below(shape.len() + 1) / 2..].to_vec();
        part.iter_mut().for_each(|len| *len = if dice.one_in(3) { 1 } else { *len });
        let (step, lower) = (dice.below(9), dice.below(depth));
        if element == Bool && step < 5 {
            let element = dice.pick(&TYPES);
            return Self::draw(dice, element, shape, depth - 1).between(dice);
        } else if step == 5 && !shape.is_empty() {
            return Self::gather(dice, element, shape, lower);
        }
        let own = Self::draw(dice, element, shape, depth - 1);
        match step {
            0..=2 => {
                let other = Self::draw(dice, narrower, &part, lower);
                if dice.one_in(2) {
                    own.binary(dice, &other, shape)
                } else {
                    other.binary(dice, &own, shape)
                }
            }
            3 => {
                with_element!(own.computed_as(), T => own.map(own.view.minus(3).unwrap(), |x: T| Scalar::from(x.minus(3_u8 as T))))
            }
            4 => {
                with_element!(own.computed_as(), T => own.map(own.view.abs().unwrap(), |x: T| x.magnitude().into()))
            }
            6 => {
                let values =
                    own.values.iter().map(|value| value.filter(|&x| !cast::<f64>(x).is_nan()));
                Self {
                    view: own.view.skip_nan().unwrap(),
                    values: values.collect(),
                    skips_nan: true,
                }
            }
            7 => {
                let element = dice.pick(&[Bool, Bool, I8]);
                own.masked(&Self::draw(dice, element, &part, lower), shape)
            }
            _ => own,
        }
    }

    fn stored(dice: &mut Dice, element: ElementType, shape: &[usize]) -> Self {
        let size: usize = shape.iter().product();
        let (view, values): (_, Vec<Scalar>) = match (element, dice.below(4)) {
            (Bool, form) => {
                let (skipped, odds) = (dice.below(20), dice.pick(&[1, 2, 2, 50]));
                let flags: &Vec<bool> =
                    leaked((0..skipped + size).map(|_| !dice.one_in(odds)).collect());
                let byte = |bits: &[bool]| {
                    bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit))
                };
                let bytes: &Vec<u8> = leaked(flags.chunks(8).map(byte).collect());
                let view = match form {
                    0 | 1 => View::bitmap(bytes, skipped..skipped + size).unwrap(),
                    _ => View::mask(&flags[skipped..]),
                };
                (
                    view.reshape(shape).unwrap(),
                    flags[skipped..].iter().map(|&bit| flag(bit)).collect(),
                )
            }
            (F32, 0) => Self::coded(dice, shape, View::as_float16, |x: i16| {
                f16::from_bits(x as u16).to_f32_const()
            }),
            (F32, 1) => Self::coded(dice, shape, View::as_bfloat16, |x: i16| {
                bf16::from_bits(x as u16).to_f32()
            }),
            (I16, 0) => Self::coded(dice, shape, View::as_unsigned, |x: i8| i16::from(x as u8)),
            (I32, 0) => Self::coded(dice, shape, View::as_unsigned, |x: i16| i32::from(x as u16)),
            (I64, 0) => Self::coded(dice, shape, View::as_unsigned, |x: i32| i64::from(x as u32)),
            _ => with_element!(element, T => Self::coded(dice, shape, Ok, |x: T| x)),
        };
        Self { view, values: values.into_iter().map(Some).collect(), skips_nan: false }
    }

    fn coded<F: Number, T: Number>(
        dice: &mut Dice,
        shape: &[usize],
        encode: fn(View<'static>) -> crate::Result<View<'static>>,
        decode: fn(F) -> T,
    ) -> (View<'static>, Vec<Scalar>) {
        let values = dice.values::<F>(Op::Sum, shape.iter().product());
        let placed = leaked(Placed::new(dice, shape, values));
        (
            encode(placed.view()).unwrap(),
            placed.values.iter().map(|&value| decode(value).into()).collect(),
        )
    }

    fn gather(dice: &mut Dice, element: ElementType, shape: &[usize], depth: usize) -> Self {
        let (rows, width) = (1 + dice.below(100), shape[1..].iter().product::<usize>());
        let rows = rows.min(1 + 50_000 / (width + 1));
        let table = Self::stored(dice, element, &[&[rows], &shape[1..]].concat());
        let mask = (depth > 0).then(|| Self::stored(dice, Bool, &shape[..1]));
        let is_present =
            |row: usize| mask.as_ref().is_none_or(|mask| mask.values[row] == Some(flag(true)));
        let picks: Vec<i64> = (0..shape[0])
            .map(|row| if is_present(row) { dice.below(rows) as i64 } else { -7 })
            .collect();
        let index = with_element!(dice.pick(&[I8, I32, I32, I64]), I => {
            let narrow: &Vec<I> = leaked(picks.iter().map(|&pick| pick as I).collect());
            View::new(cast_slice::<I, I>(narrow))
        });
        let index = mask.map_or(index.clone(), |mask| index.present_where(&mask.view).unwrap());
        let value =
            |at: usize| table.values[usize::try_from(picks[at / width]).ok()? * width + at % width];
        Self {
            view: table.view.rows(&index).unwrap(),
            values: (0..shape[0] * width).map(value).collect(),
            skips_nan: false,
        }
    }

    fn map<T: Number>(&self, view: View<'static>, step: impl Fn(T) -> Scalar) -> Self {
        Self {
            view,
            values: self.values.iter().map(|value| Some(step(cast((*value)?)))).collect(),
            skips_nan: self.skips_nan,
        }
    }

    fn between(&self, dice: &mut Dice) -> Self {
        let (low, high) = (-(dice.below(9) as f64) / 2.0, dice.pick(&[0.5, 100.0, f64::INFINITY]));
        self.map(self.view.between(low, high).unwrap(), |x: f64| flag((low..=high).contains(&x)))
    }

    /// The elements, broadcast to `shape`.
    fn stretched(&self, shape: &[usize]) -> Vec<Option<Scalar>> {
        let own = self.view.layout().shape();
        let value = |mut position: usize| {
            let (mut at, mut stride) = (0, 1);
            for (&len, &own) in shape.iter().rev().zip(own.iter().rev()) {
                at += position % len % own * stride;
                (position, stride) = (position / len, stride * own);
            }
            self.values[at]
        };
        (0..shape.iter().product()).map(value).collect()
    }

    fn binary(&self, dice: &mut Dice, other: &Self, shape: &[usize]) -> Self {
        let element = if self.element().widens_to(other.element()) {
            other.element()
        } else {
            self.element()
        };
        let (a, b, operation) =
            (&self.view, &other.view, dice.below(3 + usize::from(element.is_float())));
        let view =
            [View::plus, View::minus, View::times, View::divided_by][operation](a, b).unwrap();
        let pairs = self.stretched(shape).into_iter().zip(other.stretched(shape));
        let skips_nan = self.skips_nan || other.skips_nan;
        with_element!(if element.is_float() { element } else { I64 }, T => {
            let step = [T::plus, T::minus, T::times, |a, b| a / b][operation];
            Self { view, values: pairs.map(|(a, b)| Some(step(cast(a?), cast(b?)).into())).collect(), skips_nan }
        })
    }

    fn masked(&self, mask: &Self, shape: &[usize]) -> Self {
        let pairs = self.values.iter().zip(mask.stretched(shape));
        let values = pairs
            .map(|(value, flag)| value.filter(|_| flag.is_some_and(|flag| flag.to_bits() != 0)));
        Self {
            view: self.view.present_where(&mask.view).unwrap(),
            values: values.collect(),
            skips_nan: self.skips_nan || mask.skips_nan,
        }
    }
}
