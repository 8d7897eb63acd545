//! The table of all that a step can compute: how it does so here, and how on an OpenCL device.

use crate::{base::*, simd::*};
use crate::{view::View, view::map::Map, view::map::map};

/// How the types of a function's operands and of its result relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// One type. The low bits of an integer result need only the low bits of the operands.
    Ring,
    /// One type.
    Same,
    /// It gives a mask.
    Test,
    /// The first operand is a mask, and the others have the result's type.
    Choice,
}

/// Picks the map of a formula for the type `$domain`, which it knows as `T`. Integers get 512-bit vectors only
/// as `wide_numbers`, since each copy makes the library larger.
macro_rules! for_types {
    (numbers, $domain:expr, $($formula:tt)+) => {
        match $domain.is_float() {
            true => for_types!(floats, $domain, $($formula)+),
            false => with_width!($domain, T => map!(narrow $($formula)+)),
        }
    };
    (wide_numbers, $domain:expr, $($formula:tt)+) => { with_element!($domain, T => map!($($formula)+)) };
    (floats, $domain:expr, $($formula:tt)+) => { with_float!($domain, T => map!($($formula)+)) };
    (widths, $domain:expr, $($formula:tt)+) => { with_width!($domain, T => map!($($formula)+)) };
    (masks, $domain:expr, $($formula:tt)+) => { map!($($formula)+) };
}

macro_rules! functions {
    (
        $($name:ident: $class:ident of $types:ident,
            |$($operand:ident: $type:ty),+| -> $result:ty $body:block, $text:expr;)+
        => $($(#[$doc:meta])+ $real:ident: $method:ident;)+
    ) => {
        /// What a step computes for each element.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(missing_docs, reason = "the table says it all")]
        pub enum Function {
            $($name,)+
            $($real,)+
        }

        impl Function {
            /// Those that have a formula of their own, for one floating operand.
            pub const FORMULAS: &[Self] = &[$(Self::$real),+];

            /// The number of its operands.
            pub fn arity(self) -> usize {
                match self { $(Self::$name => [$(stringify!($operand)),+].len(),)+ _ => 1 }
            }

            /// How its types relate.
            pub fn class(self) -> Class {
                match self { $(Self::$name => Class::$class,)+ _ => Class::Same }
            }

            /// Statements and then an expression in OpenCL C, on `a`, `b` and `c` of the type `domain`.
            pub fn text(self, domain: ElementType) -> [String; 2] {
                let is_single = domain == ElementType::F32;
                match self {
                    Self::Abs if !domain.is_float() => [String::new(), "abs(a)".into()],
                    $(Self::$name => [String::new(), $text.into()],)+
                    $(Self::$real if is_single => Variable::<false>::text(formulas::$method),)+
                    $(Self::$real => Variable::<true>::text(formulas::$method),)+
                }
            }

            /// Its loop for operands of the type `domain`.
            pub(super) fn map(self, domain: ElementType) -> Map {
                match self {
                    $(Self::$name =>
                        for_types!($types, domain, |$($operand: $type),+| -> $result $body),)+
                    $(Self::$real =>
                        for_types!(floats, domain, |a: T| -> T { formulas::$method(a) }),)+
                }
            }
        }

        /// Functions of a floating view. They are made of IEEE's basic operations, and so have the same
        /// bits on any machine. Errors are in units in the last place, subnormal results included.
        ///
        /// # Errors
        ///
        /// Each fails for another type.
        impl View<'_> {
            $($(#[$doc])+ pub fn $method(&self) -> Result<Self> { self.real(Function::$real) })+
        }
    };
}

functions! {
    Plus: Ring of numbers, |a: T, b: T| -> T { a.plus(b) }, "a + b";
    Minus: Ring of numbers, |a: T, b: T| -> T { a.minus(b) }, "a - b";
    Times: Ring of numbers, |a: T, b: T| -> T { a.times(b) }, "a * b";
    DividedBy: Same of floats, |a: T, b: T| -> T { a / b }, "a / b";
    Negate: Same of floats, |a: T| -> T { -a }, "-a";
    Abs: Same of numbers, |a: T| -> T { a.magnitude() }, "fabs(a)";
    Floor: Same of floats, |a: T| -> T { a.floor() }, "floor(a)";
    Ceil: Same of floats, |a: T| -> T { a.ceil() }, "ceil(a)";
    Rint: Same of floats, |a: T| -> T { a.round_ties_even() }, "rint(a)";
    Sqrt: Same of floats, |a: T| -> T { a.sqrt() }, "sqrt(a)";
    Min: Same of numbers, |a: T, b: T| -> T { a.lesser(b) }, "LESSER(a, b)";
    Max: Same of numbers, |a: T, b: T| -> T { a.greater(b) }, "GREATER(a, b)";
    Less: Test of numbers, |a: T, b: T| -> i8 { i8::from(a < b) }, "a < b";
    Equal: Test of numbers, |a: T, b: T| -> i8 { i8::from(a == b) }, "a == b";
    Between: Test of wide_numbers, |a: T, b: T, c: T| -> i8 { i8::from((b <= a) & (a <= c)) },
        "(b <= a) & (a <= c)";
    IsNumber: Test of floats, |a: T| -> i8 { i8::from(!a.is_nan()) }, "a == a";
    And: Test of masks, |a: i8, b: i8| -> i8 { i8::from((a != 0) & (b != 0)) },
        "(a != 0) & (b != 0)";
    Or: Test of masks, |a: i8, b: i8| -> i8 { i8::from((a | b) != 0) }, "(a | b) != 0";
    Not: Test of masks, |a: i8| -> i8 { i8::from(a == 0) }, "a == 0";
    Choose: Choice of widths, |a: i8, b: T, c: T| -> T { if a != 0 { b } else { c } }, "a ? b : c";
    NumberOr: Same of floats, |a: T, b: T| -> T { if a.is_nan() { b } else { a } },
        "a == a ? a : b";
    =>
    /// The exponentials, within 2 units: a power of two, times a polynomial of what is left of `x`.
    Exp: exp;
    /// The natural logarithms, within 2 units: the exponent's share, plus the series of `2 atanh` for the rest.
    Log: log;
    /// The hyperbolic tangents, within 4 units: `e / (e + 2)`, with `e = exp(2|x|) - 1` and the sign of `x`.
    Tanh: tanh;
    /// `1 / (1 + exp(-x))`, within 4 units. Below zero it is `exp(x) / (1 + exp(x))`, so nothing overflows.
    Sigmoid: sigmoid;
    /// The error function, within 4 units: `1 - exp(p)`, with a polynomial `p` for the logarithm of `erfc |x|`.
    Erf: erf;
    /// `x · Φ(x)`, within 16 units: `max(x, 0) - |x| · exp(-x² / 2) · r`, with a quotient of polynomials `r`.
    Gelu: gelu;
}
