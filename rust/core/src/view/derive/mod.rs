//! Derived views: recipes that no one computes until a call reads them.
//!
//! The methods here check a step and add it to a [`Recipe`]. A `Source` then has `evaluate` run the
//! steps on one small block at a time, so every operation takes a derived view without knowing it.

mod detach;
mod evaluate;
mod function;
mod gather;
mod joint;
mod masks;
mod number;
mod recipe;
mod step;

use smallvec::SmallVec;

use super::View;
use super::fit::broadcast;
use super::walk::Axes;
use crate::base::{ElementType, Result, invalid, require};
pub(crate) use evaluate::Wanted;
pub use function::{Class, Function};
pub(crate) use joint::{Joint, Readings};
pub use number::{Number, Operand};
pub(super) use recipe::Shaping;
pub use recipe::{Borrowed, Leaf, MAX_STEPS, MAX_STORED_VIEWS, Recipe, Term};
pub use step::{Action, Step};

/// The steps. A derived view gives the bits that a stored copy of it would. A floating step rounds in
/// its own type. Integer steps are computed as if in `i64`, and the element type only says how narrow an
/// output may be. Two views broadcast as in NumPy, and meet in the type that both widen to.
///
/// ```
/// use tilefold::{ElementType, Engine, Op, View};
///
/// let (price, discount) = (View::new(&[10.0, 20.0, 40.0]), View::new(&[0.5, 0.25, 0.125]));
/// let in_range = View::new(&[3, 9, 4]).between(1, 5)?;
/// let revenue = price.times(&discount)?.present_where(&in_range)?;
/// assert_eq!(Engine::new().whole(Op::Sum, &revenue, ElementType::F64)?, 10.0.into());
/// # Ok::<(), tilefold::Error>(())
/// ```
///
/// # Errors
///
/// Each fails if the types or shapes don't fit, or the result would have more than
/// [`MAX_STORED_VIEWS`] or [`MAX_STEPS`], each use counted.
impl<'a> View<'a> {
    /// Adds a view or a number.
    pub fn plus(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.binary(Function::Plus, &other.into())
    }

    /// Subtracts a view or a number.
    pub fn minus(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.binary(Function::Minus, &other.into())
    }

    /// Multiplies by a view or a number.
    pub fn times(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.binary(Function::Times, &other.into())
    }

    /// Divides by a view or a number, in a floating type.
    pub fn divided_by(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.binary(Function::DividedBy, &other.into())
    }

    /// The lesser of each element and a view's or a number. A NaN wins, and -0.0 is below +0.0.
    pub fn min(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.binary(Function::Min, &other.into())
    }

    /// As [`min`](Self::min), for the greater.
    pub fn max(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.binary(Function::Max, &other.into())
    }

    /// The values with the other sign.
    pub fn negate(&self) -> Result<Self> {
        match self.layout().element_type().is_float() {
            true => self.real(Function::Negate),
            false => self.times(-1),
        }
    }

    /// The absolute values.
    pub fn abs(&self) -> Result<Self> {
        self.apply_if(self.layout().element_type() != ElementType::Bool, Function::Abs)
    }

    /// The values rounded down.
    pub fn floor(&self) -> Result<Self> {
        self.apply_if(self.layout().element_type().is_float(), Function::Floor)
    }

    /// The values rounded up.
    pub fn ceil(&self) -> Result<Self> {
        self.apply_if(self.layout().element_type().is_float(), Function::Ceil)
    }

    /// The values rounded to the nearest whole number, or at a tie to the even one.
    pub fn rint(&self) -> Result<Self> {
        self.apply_if(self.layout().element_type().is_float(), Function::Rint)
    }

    /// The square roots of a floating view, correctly rounded.
    pub fn sqrt(&self) -> Result<Self> {
        self.real(Function::Sqrt)
    }

    /// Applies a `function` of one floating operand.
    #[doc(hidden)]
    pub fn real(&self, function: Function) -> Result<Self> {
        let element = self.layout().element_type();
        let is_unary = function.arity() == 1 && function.class() == Class::Same;
        require!(is_unary, "{function:?} is no function of one number");
        require!(
            element.is_float(),
            "{function:?} needs float or double, not {element}: convert the view first"
        );
        self.apply_if(true, function)
    }

    /// The values as any numeric `element`, as Rust's `as` gives them.
    pub fn converted(&self, element: ElementType) -> Result<Self> {
        require!(element != ElementType::Bool, "no view converts to a mask: compare it with 0");
        self.unary(element, |recipe, value| recipe.convert(value, element))
    }

    /// As [`converted`](Self::converted), with no limit on the steps.
    pub(crate) fn converted_freely(&self, element: ElementType) -> Result<Self> {
        let (mut recipe, term) = Recipe::of(self);
        let term = Term { value: recipe.convert(term.value, element), ..term };
        recipe.finish(term, element, self.layout().axes())
    }

    /// The values as an `element` that they [widen to](ElementType::widens_to).
    pub fn widened(&self, element: ElementType) -> Result<Self> {
        let own = self.layout().element_type();
        let fits = own == element || own.widens_to(element);
        require!(fits, "{own} does not widen to {element}, only to {}", own.wider_types(|_| true));
        self.unary(element, |recipe, value| recipe.convert(value, element))
    }

    /// Gathers: row `i` is the row `index[i]` of this view. Each call that reads the result checks the
    /// indices that are present. None may be negative.
    pub fn rows(&self, index: &Self) -> Result<Self> {
        index.layout().only_axis("index")?;
        self.take(&index.beside_rows_of(self)?, 0)
    }

    /// Gathers along `axis`, as NumPy's `take_along_axis`. `index` has this view's rank, and the two broadcast on
    /// the other axes. It is checked as in [`rows`](Self::rows).
    pub fn take(&self, index: &Self, axis: isize) -> Result<Self> {
        let axis = self.layout().resolve_axis("axis", axis)?;
        let (recipe, term, shape) = self.gathered(index, axis)?;
        recipe.into_view(term, self.layout().element_type(), &shape)
    }

    /// As [`rows`](Self::rows), for an index that the caller has checked. The limits on a derived view don't apply.
    pub(crate) fn picked(&self, index: &Self) -> Result<Self> {
        let (mut recipe, term, shape) = self.gathered(&index.beside_rows_of(self)?, 0)?;
        recipe.checks.clear();
        recipe.finish(term, self.layout().element_type(), &shape)
    }

    /// This line, as a column with the rank of `table`.
    fn beside_rows_of(&self, table: &Self) -> Result<Self> {
        let row = table.layout().rows("the view")?.1.iter().map(|_| 1);
        let shape: SmallVec<[_; 4]> = [self.layout().size()].into_iter().chain(row).collect();
        self.clone().reshape(&shape)
    }

    fn gathered(&self, index: &Self, axis: usize) -> Result<(Recipe, Term, Axes)> {
        index.layout().check_integers("index")?;
        let (mut shape, picks) = (Axes::from_slice(self.layout().axes()), index.layout().axes());
        let (rank, own) = (shape.len(), || index.layout().shape());
        require!(picks.len() == rank, "index has shape {:?}, but must have {rank} axes", own());
        let rows = std::mem::replace(&mut shape[axis].len, 1);
        let (shape, (mut recipe, picks)) = (broadcast(&shape, picks)?, Recipe::of(index));
        recipe.require_below(picks, rows);
        let term = recipe.gather(self, axis, picks);
        Ok((recipe, term, shape))
    }

    /// Applies a `function` that keeps the type, unless it would change nothing.
    fn apply_if(&self, is_needed: bool, function: Function) -> Result<Self> {
        let element = self.layout().element_type();
        self.unary(element, |recipe, value| {
            if is_needed { recipe.apply(function, element, &[value]) } else { value }
        })
    }

    /// The view of `element`s whose values `step` makes of this one's.
    fn unary(
        &self,
        element: ElementType,
        step: impl FnOnce(&mut Recipe, usize) -> usize,
    ) -> Result<Self> {
        let (mut recipe, term) = Recipe::of(self);
        let term = Term { value: step(&mut recipe, term.value), ..term };
        recipe.into_view(term, element, self.layout().axes())
    }

    fn binary(&self, function: Function, other: &Operand<'a>) -> Result<Self> {
        let pair @ Pair { element, .. } = self.meet(other)?;
        require!(
            function != Function::DividedBy || element.is_float(),
            "a division needs float or double, not {element}: convert the view first"
        );
        pair.into_view(element, |recipe, operands, _| recipe.apply(function, element, &operands))
    }

    fn meet(&self, other: &Operand<'a>) -> Result<Pair> {
        let (own, (mut recipe, a)) = (self.layout().element_type(), Recipe::of(self));
        let (element, b, axes) = match other {
            Operand::View(other) => {
                let element = common_type(own, other.layout().element_type())?;
                (element, recipe.include(other), other.layout().axes())
            }
            Operand::Number(number) => {
                let value = recipe.constant(number.as_constant(own.as_number())?);
                (own.as_number(), value.into(), &[][..])
            }
        };
        Ok(Pair { recipe, terms: [a, b], element, shape: broadcast(self.layout().axes(), axes)? })
    }
}

/// The operands of a step in one recipe, with the type and the shape that they meet in.
struct Pair {
    recipe: Recipe,
    terms: [Term; 2],
    element: ElementType,
    shape: Axes,
}

impl Pair {
    /// The view of `result`s that `step` makes of the two values and their type. It is present where both are.
    fn into_view<'a>(
        self,
        result: ElementType,
        step: impl FnOnce(&mut Recipe, [usize; 2], ElementType) -> usize,
    ) -> Result<View<'a>> {
        let Self { mut recipe, terms: [a, b], element, shape } = self;
        let value = step(&mut recipe, [a.value, b.value], element);
        let term = Term { value, condition: recipe.both(a.condition, b.condition) };
        recipe.into_view(term, result, &shape)
    }
}

/// The type in which two views meet. Masks count as bytes.
fn common_type(a: ElementType, b: ElementType) -> Result<ElementType> {
    match (a.widens_to(b.as_number()), b.widens_to(a)) {
        (true, _) => Ok(b.as_number()),
        (_, true) => Ok(a),
        _ => Err(invalid!("{a} and {b} views meet in neither type: convert one first")),
    }
}
