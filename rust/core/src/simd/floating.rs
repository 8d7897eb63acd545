//! What a formula is made of, so that one text of it serves single values, vectors and a GPU.

use std::{cell::RefCell, ops::Add, ops::Div, ops::Mul, ops::Sub};

/// Floating values with IEEE's arithmetic, each operation rounded on its own.
pub(crate) trait Floating:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    const IS_DOUBLE: bool;
    const FRACTION_BITS: u32 = if Self::IS_DOUBLE { 52 } else { 23 };

    /// The constant `value`, rounded to the type of `self`.
    fn like(self, value: f64) -> Self;
    /// `below` if it is less than `limit`, and else `otherwise`, as for a NaN.
    fn if_below(self, limit: Self, below: Self, otherwise: Self) -> Self;
    /// Moves its lowest bits into the exponent field.
    fn to_exponent(self) -> Self;
}

/// A [`Floating`] that divides too, and whose bits can be worked on.
pub(crate) trait Bitwise: Floating + Div<Output = Self> {
    fn with_bits(bits: u64) -> Self;
    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    /// Adds the bits as integers.
    fn plus_bits(self, other: Self) -> Self;
    /// Moves its sign and exponent to the lowest bits.
    fn exponent_field(self) -> Self;
}

macro_rules! lanes {
    ($($type:ident),+) => {$(
        impl Floating for $type {
            const IS_DOUBLE: bool = size_of::<Self>() == 8;

            fn like(self, value: f64) -> Self { value as Self }
            fn if_below(self, limit: Self, below: Self, otherwise: Self) -> Self {
                if self < limit { below } else { otherwise }
            }
            fn to_exponent(self) -> Self { Self::from_bits(self.to_bits() << Self::FRACTION_BITS) }
        }

        impl Bitwise for $type {
            fn with_bits(bits: u64) -> Self { Self::from_bits(bits as _) }
            fn and(self, other: Self) -> Self { Self::from_bits(self.to_bits() & other.to_bits()) }
            fn or(self, other: Self) -> Self { Self::from_bits(self.to_bits() | other.to_bits()) }
            fn plus_bits(self, other: Self) -> Self {
                Self::from_bits(self.to_bits().wrapping_add(other.to_bits()))
            }
            fn exponent_field(self) -> Self {
                Self::from_bits(self.to_bits() >> Self::FRACTION_BITS)
            }
        }
    )+};
}

lanes!(f32, f64);

thread_local! {
    static STATEMENTS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// A variable of OpenCL C. Each operation on it writes a statement.
#[derive(Clone, Copy)]
pub(crate) struct Variable<const IS_DOUBLE: bool>(usize);

impl<const IS_DOUBLE: bool> Variable<IS_DOUBLE> {
    const NAMES: [&str; 2] = if IS_DOUBLE { ["double", "ulong"] } else { ["float", "uint"] };

    /// The statements that compute `formula` of `a`, and the name of the result.
    pub fn text(formula: fn(Self) -> Self) -> [String; 2] {
        let result = crate::base::in_default_mode(|| formula(Self::new("a".into())));
        [STATEMENTS.take().concat(), format!("v{}", result.0)]
    }

    fn new(value: String) -> Self {
        STATEMENTS.with_borrow_mut(|all| {
            all.push(format!("const {} v{} = {value};\n", Self::NAMES[0], all.len()));
            Self(all.len() - 1)
        })
    }

    fn on_bits(self, operator: &str, other: Self) -> Self {
        let [real, bits] = Self::NAMES;
        Self::new(format!("as_{real}(as_{bits}(v{}) {operator} as_{bits}(v{}))", self.0, other.0))
    }
}

macro_rules! operators {
    ($($name:ident, $method:ident, $text:literal;)+) => {$(
        impl<const IS_DOUBLE: bool> $name for Variable<IS_DOUBLE> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self::new(format!("v{} {} v{}", self.0, $text, other.0))
            }
        }
    )+};
}

operators!(Add, add, "+"; Sub, sub, "-"; Mul, mul, "*"; Div, div, "/";);

impl<const IS_DOUBLE: bool> Floating for Variable<IS_DOUBLE> {
    const IS_DOUBLE: bool = IS_DOUBLE;

    fn like(self, value: f64) -> Self {
        Self::with_bits(if IS_DOUBLE { value.to_bits() } else { (value as f32).to_bits().into() })
    }

    fn if_below(self, limit: Self, below: Self, otherwise: Self) -> Self {
        Self::new(format!("v{} < v{} ? v{} : v{}", self.0, limit.0, below.0, otherwise.0))
    }

    fn to_exponent(self) -> Self {
        self.on_bits("<<", Self::with_bits(Self::FRACTION_BITS.into()))
    }
}

impl<const IS_DOUBLE: bool> Bitwise for Variable<IS_DOUBLE> {
    fn with_bits(bits: u64) -> Self {
        Self::new(format!("as_{}(({}){bits}ul)", Self::NAMES[0], Self::NAMES[1]))
    }

    fn and(self, other: Self) -> Self {
        self.on_bits("&", other)
    }

    fn or(self, other: Self) -> Self {
        self.on_bits("|", other)
    }

    fn plus_bits(self, other: Self) -> Self {
        self.on_bits("+", other)
    }

    fn exponent_field(self) -> Self {
        self.on_bits(">>", Self::with_bits(Self::FRACTION_BITS.into()))
    }
}
