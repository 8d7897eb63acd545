//! How elements are stored.

use std::fmt::{self, Display};

use crate::base::ElementType;

/// The form of a view's elements in memory. Each reads exactly as its [`ElementType`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// As the type itself.
    Plain(ElementType),
    /// IEEE 754 half precision, which reads as `F32`. An output is rounded to nearest even.
    Float16,
    /// The upper half of an `F32`. An output is rounded to nearest even.
    Bfloat16,
    /// `u8`, which reads as `I16`. For inputs only.
    U8,
    /// `u16`, which reads as `I32`. For inputs only.
    U16,
    /// `u32`, which reads as `I64`. For inputs only.
    U32,
    /// One bit, the lowest of a byte first, which reads as `Bool`.
    Bit,
}

impl Encoding {
    /// The type that the elements read as.
    #[inline]
    pub const fn element_type(self) -> ElementType {
        match self {
            Self::Plain(element) => element,
            Self::Float16 | Self::Bfloat16 => ElementType::F32,
            Self::U8 => ElementType::I16,
            Self::U16 => ElementType::I32,
            Self::U32 => ElementType::I64,
            Self::Bit => ElementType::Bool,
        }
    }

    /// The size of a stored element in bytes, but 1 for a bit, since a bitmap's places count bits.
    #[inline]
    pub const fn width(self) -> usize {
        match self {
            Self::Plain(element) => element.width(),
            Self::U8 | Self::Bit => 1,
            Self::Float16 | Self::Bfloat16 | Self::U16 => 2,
            Self::U32 => 4,
        }
    }

    /// The number of places in a byte, as a power of two.
    #[inline]
    pub(crate) const fn place_bits(self) -> u32 {
        if matches!(self, Self::Bit) { 3 } else { 0 }
    }

    /// Whether an output of numbers may have this form.
    #[inline]
    pub(crate) const fn is_writable(self) -> bool {
        match self {
            Self::Plain(element) => !matches!(element, ElementType::Bool),
            Self::Float16 | Self::Bfloat16 => true,
            Self::U8 | Self::U16 | Self::U32 | Self::Bit => false,
        }
    }
}

impl From<ElementType> for Encoding {
    fn from(element: ElementType) -> Self {
        Self::Plain(element)
    }
}

impl Display for Encoding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Plain(element) => return element.fmt(formatter),
            Self::Float16 => "float16",
            Self::Bfloat16 => "bfloat16",
            Self::U8 => "unsigned byte",
            Self::U16 => "unsigned short",
            Self::U32 => "unsigned int",
            Self::Bit => "bits",
        })
    }
}
