//! The steps of a recipe, and the ranges of their integers.
//!
//! Integer steps don't wrap: they give what they would in `i64`. So each knows the least and the
//! greatest value that it can have, and is computed in the narrowest type that holds those.

use super::function::Function;
use crate::{base::*, view::Encoding};

/// One step of a [`Recipe`](super::Recipe). It names earlier ones by their positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Step {
    /// The type of its result. A `Bool` is any byte, and true unless it is zero.
    pub element: ElementType,
    /// What it does.
    pub action: Action,
    pub(super) range: Bounds,
}

/// What a [`Step`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Reads a leaf.
    Load(usize),
    /// Reads a leaf, moved by a step of `stride` elements for each unit of an index.
    Gather {
        /// The position of the leaf.
        leaf: usize,
        /// The step that gives the index. An absent one may be anything.
        index: usize,
        /// How many rows there are to choose from: at least one.
        rows: usize,
        /// The distance between the rows.
        stride: isize,
    },
    /// One value everywhere.
    Constant(Scalar),
    /// Converts a step's values, as Rust's `as` does.
    Convert(usize),
    /// Applies a function to as many steps as it takes, which are first converted to this type.
    Apply(Function, ElementType, [usize; 3]),
}

/// The least and the greatest value of an integer step.
pub(super) type Bounds = [i64; 2];

impl Step {
    /// A step that may have any value of its type.
    pub fn new(element: ElementType, action: Action) -> Self {
        Self { element, action, range: bounds_of(element.into()) }
    }

    pub(super) fn constant(value: Scalar) -> Self {
        let range = [value.to_whole(); 2];
        Self { element: value.element_type(), action: Action::Constant(value), range }
    }
}

impl Action {
    /// The steps that it reads.
    pub fn operands(&self) -> &[usize] {
        match self {
            Self::Load(_) | Self::Constant(_) => &[],
            Self::Gather { index: step, .. } | Self::Convert(step) => std::slice::from_ref(step),
            Self::Apply(function, _, steps) => &steps[..function.arity()],
        }
    }

    /// The same, to renumber them.
    pub fn operands_mut(&mut self) -> &mut [usize] {
        match self {
            Self::Load(_) | Self::Constant(_) => &mut [],
            Self::Gather { index: step, .. } | Self::Convert(step) => std::slice::from_mut(step),
            Self::Apply(function, _, steps) => &mut steps[..function.arity()],
        }
    }

    /// The leaf that it reads.
    pub fn leaf(self) -> Option<usize> {
        if let Self::Load(leaf) | Self::Gather { leaf, .. } = self { Some(leaf) } else { None }
    }
}

/// The values that an integer or a mask in this `encoding` can have.
pub(super) fn bounds_of(encoding: Encoding) -> Bounds {
    let greatest = i64::MAX >> (64 - 8 * encoding.width());
    match encoding {
        Encoding::Bit | Encoding::Plain(ElementType::Bool) => [0, 1],
        Encoding::U8 | Encoding::U16 | Encoding::U32 => [0, 2 * greatest + 1],
        _ => [!greatest, greatest],
    }
}

pub(super) fn holds(element: ElementType, [low, high]: Bounds) -> bool {
    let [least, greatest] = bounds_of(element.into());
    least <= low && high <= greatest
}

pub(super) fn narrowest(range: Bounds) -> ElementType {
    let narrow = [ElementType::I8, ElementType::I16, ElementType::I32];
    narrow.into_iter().find(|&element| holds(element, range)).unwrap_or(ElementType::I64)
}

pub(super) fn union([a, b]: Bounds, [c, d]: Bounds) -> Bounds {
    [a.min(c), b.max(d)]
}

/// Bounds on what `function` gives for integers within `a` and `b`. What may leave `i64` wraps.
pub(super) fn bounds_after(function: Function, a: Bounds, b: Bounds) -> Bounds {
    let ([a, b], [c, d]) = (a.map(i128::from), b.map(i128::from));
    let corners = match function {
        Function::Plus => [a + c, b + d, a + d, b + c],
        Function::Minus => [a - c, b - d, a - d, b - c],
        Function::Times => [a * c, b * d, a * d, b * c],
        Function::Abs => [0, a.abs(), b.abs(), 0],
        _ => [a, b, c, d],
    };
    let ends = [corners.iter().min(), corners.iter().max()].map(|end| i64::try_from(*end?).ok());
    ends[0].zip(ends[1]).map_or([i64::MIN, i64::MAX], Into::into)
}
