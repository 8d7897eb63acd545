//! The steps of derived views, in the order of `Step.java`.

use smallvec::SmallVec;
use tilefold::{Number, Operand, Result, View, backend::Function};

use crate::tag;

/// How a step makes its view: of the last one or two on the stack, and of its words.
#[derive(Clone, Copy)]
pub enum Make {
    Unary(for<'a> fn(View<'a>, &[i64]) -> Result<View<'a>>),
    Binary(for<'a> fn(&View<'a>, &View<'a>, &[i64]) -> Result<View<'a>>),
    /// Its second operand is a view, unless its words are a number.
    Either(for<'a> fn(&View<'a>, Operand<'a>) -> Result<View<'a>>),
}

use Make::{Binary, Either, Unary};

/// The core's [`Function::FORMULAS`] follow these.
pub const STEPS: &[(&str, Make)] = &[
    ("PLUS", Either(|a, b| a.plus(b))),
    ("MINUS", Either(|a, b| a.minus(b))),
    ("TIMES", Either(|a, b| a.times(b))),
    ("DIVIDED_BY", Either(|a, b| a.divided_by(b))),
    ("MIN", Either(|a, b| a.min(b))),
    ("MAX", Either(|a, b| a.max(b))),
    ("OR_ELSE", Either(|a, b| a.or_else(b))),
    ("LESS_THAN", Either(|a, b| a.less_than(b))),
    ("AT_MOST", Either(|a, b| a.at_most(b))),
    ("GREATER_THAN", Either(|a, b| a.greater_than(b))),
    ("AT_LEAST", Either(|a, b| a.at_least(b))),
    ("EQUAL_TO", Either(|a, b| a.equal_to(b))),
    ("NOT_EQUAL_TO", Either(|a, b| a.not_equal_to(b))),
    ("AND", Binary(|a, b, _| a.and(b))),
    ("OR", Binary(|a, b, _| a.or(b))),
    ("WHERE", Binary(|a, b, _| a.present_where(b))),
    ("TAKE", Binary(|a, b, axis| a.take(b, axis[0] as isize))),
    ("RANGE", Unary(|a, at| a.range_along(at[0] as isize, at[1] as usize..at[2] as usize))),
    ("PERMUTE", Unary(|a, axes| a.permute(bytemuck::cast_slice(axes)))),
    ("RESHAPE", Unary(|a, shape| a.reshape(bytemuck::cast_slice(shape)))),
    ("AS", Unary(|a, tag| a.converted(tag::element(tag[0] as i32)?))),
    ("BETWEEN", Unary(|a, bounds| a.between(number(bounds), number(&bounds[2..])))),
    ("SKIP_NAN", Unary(|a, _| a.skip_nan())),
    ("PRESENT", Unary(|a, _| a.present())),
    ("NOT", Unary(|a, _| a.not())),
    ("NEGATE", Unary(|a, _| a.negate())),
    ("ABS", Unary(|a, _| a.abs())),
    ("FLOOR", Unary(|a, _| a.floor())),
    ("CEIL", Unary(|a, _| a.ceil())),
    ("RINT", Unary(|a, _| a.rint())),
    ("SQRT", Unary(|a, _| a.sqrt())),
];

/// The instruction that pushes an earlier stored view once more.
const AGAIN: i64 = -2;

/// An instruction of a `Description` that is no load.
pub struct Step {
    /// How many parts come before it.
    pub after: usize,
    pub tag: i64,
    pub words: SmallVec<[i64; 4]>,
}

impl Step {
    /// Runs it on a stack of views, given a way to `pop` one and to view a `part`, and returns what to push.
    #[inline(never)]
    pub fn derive<'a>(
        &self,
        pop: &mut dyn FnMut() -> Option<View<'a>>,
        part: &dyn Fn(usize) -> Result<View<'a>>,
    ) -> Result<View<'a>> {
        let (tag, words) = (self.tag as usize, &self.words[..]);
        if self.tag == AGAIN {
            return part(self.after - words[0] as usize);
        }
        let mut pop = || pop().expect("a step follows its views");
        let last = pop();
        match STEPS.get(tag).map(|step| step.1) {
            Some(Unary(make)) => make(last, words),
            Some(Binary(make)) => make(&pop(), &last, words),
            Some(Either(make)) if words.is_empty() => make(&pop(), last.into()),
            Some(Either(make)) => make(&last, Operand::Number(number(words))),
            None => last.real(tag::choose("step", (tag - STEPS.len()) as i32, Function::FORMULAS)?),
        }
    }
}

/// Whether it is a double, and then its bits.
fn number(words: &[i64]) -> Number {
    match words[0] {
        0 => Number::Whole(words[1]),
        _ => Number::Real(f64::from_bits(words[1].cast_unsigned())),
    }
}
