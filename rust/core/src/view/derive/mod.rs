//! Derived views: recipes that no one computes until a call reads them.
//!
//! The methods here check a step and add it to a [`Recipe`]. A `Source` then has `evaluate` run the
//! steps on one small block at a time, so every operation takes a derived view without knowing it.

/// Declares steps whose second operand is a view or a number. Each passes its `kind` to `make`.
macro_rules! with_operand {
    ($make:ident: $($(#[$doc:meta])+ $name:ident: $kind:expr;)+) => {$(
        $(#[$doc])+
        pub fn $name(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
            self.$make($kind, &other.into())
        }
    )+};
}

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

use super::{Axes, View, broadcast};
use crate::base::*;

pub(crate) use {evaluate::Wanted, joint::*};
pub use {function::*, number::Number, number::Operand, recipe::*, step::Action, step::Step};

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
    with_operand! {
        binary:
        /// Adds a view or a number.
        plus: Function::Plus;
        /// Subtracts a view or a number.
        minus: Function::Minus;
        /// Multiplies by a view or a number.
        times: Function::Times;
        /// Divides by a view or a number, in a floating type.
        divided_by: Function::DividedBy;
        /// The lesser of each element and a view's or a number. A NaN wins, and -0.0 is below +0.0.
        min: Function::Min;
        /// As [`min`](Self::min), for the greater.
        max: Function::Max;
    }

    /// The values with the other sign.
    pub fn negate(&self) -> Result<Self> {
        if self.element().is_float() { self.real(Function::Negate) } else { self.times(-1) }
    }

    /// The absolute values.
    pub fn abs(&self) -> Result<Self> {
        self.apply_if(self.element() != ElementType::Bool, Function::Abs)
    }

    /// The values rounded down.
    pub fn floor(&self) -> Result<Self> {
        self.apply_if(self.element().is_float(), Function::Floor)
    }

    /// The values rounded up.
    pub fn ceil(&self) -> Result<Self> {
        self.apply_if(self.element().is_float(), Function::Ceil)
    }

    /// The values rounded to the nearest whole number, or at a tie to the even one.
    pub fn rint(&self) -> Result<Self> {
        self.apply_if(self.element().is_float(), Function::Rint)
    }

    /// The square roots of a floating view, correctly rounded.
    pub fn sqrt(&self) -> Result<Self> {
        self.real(Function::Sqrt)
    }

    /// Applies a `function` of one floating operand.
    #[doc(hidden)]
    pub fn real(&self, function: Function) -> Result<Self> {
        let element = self.element();
        let is_unary = function.arity() == 1 && function.class() == Class::Same;
        require!(is_unary, "{function:?} is no function of one number");
        let fits = element.is_float();
        require!(fits, "{function:?} needs float or double, not {element}: convert the view first");
        self.apply_if(true, function)
    }

    /// The values as any numeric `element`, as Rust's `as` gives them.
    pub fn converted(&self, element: ElementType) -> Result<Self> {
        require!(element != ElementType::Bool, "no view converts to a mask: compare it with 0");
        self.map(element, |recipe, value| recipe.convert(value, element))
    }

    /// As [`converted`](Self::converted), with no limit on the steps.
    pub(crate) fn converted_freely(&self, element: ElementType) -> Result<Self> {
        let mut recipe = Recipe::of(self);
        recipe.result.value = recipe.convert(recipe.result.value, element);
        recipe.finish(element, self.layout.axes())
    }

    /// The values as an `element` that they [widen to](ElementType::widens_to).
    pub fn widened(&self, element: ElementType) -> Result<Self> {
        let own = self.element();
        let fits = own == element || own.widens_to(element);
        require!(fits, "{own} does not widen to {element}, only to {}", own.wider_types(|_| true));
        self.map(element, |recipe, value| recipe.convert(value, element))
    }

    /// Gathers: row `i` is the row `index[i]` of this view. Each call that reads the result checks the
    /// indices that are present. None may be negative.
    pub fn rows(&self, index: &Self) -> Result<Self> {
        index.layout().only_axis("index")?;
        self.take(&index.beside_rows_of(self)?, 0)
    }

    /// Gathers along `axis`, as NumPy's `take_along_axis`. `index` has this view's rank, and the two
    /// broadcast on the other axes. It is checked as in [`rows`](Self::rows).
    pub fn take(&self, index: &Self, axis: isize) -> Result<Self> {
        let axis = self.layout().resolve_axis("axis", axis)?;
        let (recipe, shape) = self.gathered(index, axis)?;
        recipe.end_step(self.element(), &shape)
    }

    /// As [`rows`](Self::rows), for an index that the caller has checked, and with no limit on the steps.
    pub(crate) fn picked(&self, index: &Self) -> Result<Self> {
        let (mut recipe, shape) = self.gathered(&index.beside_rows_of(self)?, 0)?;
        recipe.checks.clear();
        recipe.finish(self.element(), &shape)
    }

    /// This line, as a column with the rank of `table`.
    fn beside_rows_of(&self, table: &Self) -> Result<Self> {
        let row = table.layout().rows("the view")?.1.iter().map(|_| 1);
        let shape: SmallVec<[_; 4]> = [self.layout().size()].into_iter().chain(row).collect();
        self.clone().reshape(&shape)
    }

    fn gathered(&self, index: &Self, axis: usize) -> Result<(Recipe, Axes)> {
        index.layout().check_integers("index")?;
        let (mut shape, picks) = (Axes::from_slice(self.layout.axes()), index.layout().axes());
        let (rank, own) = (shape.len(), || index.layout().shape());
        require!(picks.len() == rank, "index has shape {:?}, but must have {rank} axes", own());
        let rows = std::mem::replace(&mut shape[axis].len, 1);
        let shape = broadcast(&shape, picks)?;
        let mut recipe = Recipe::of(index);
        recipe.require_below(recipe.result, rows);
        recipe.gather(self, axis);
        Ok((recipe, shape))
    }

    fn element(&self) -> ElementType {
        self.layout.element_type()
    }

    /// Applies a `function` that keeps the type, unless it would change nothing.
    fn apply_if(&self, is_needed: bool, function: Function) -> Result<Self> {
        self.map(self.element(), |recipe, value| {
            if is_needed { recipe.apply(function, self.element(), &[value]) } else { value }
        })
    }

    /// The view of the type `to` whose values `step` makes of this one's.
    fn map(&self, to: ElementType, step: impl FnOnce(&mut Recipe, usize) -> usize) -> Result<Self> {
        let mut recipe = Recipe::of(self);
        let value = recipe.result.value;
        recipe.result.value = step(&mut recipe, value);
        recipe.end_step(to, self.layout.axes())
    }

    fn binary(&self, function: Function, other: &Operand<'a>) -> Result<Self> {
        let mut pair @ Pair { element, values, .. } = self.meet(other)?;
        let fits = function != Function::DividedBy || element.is_float();
        require!(fits, "a division needs float or double, not {element}: convert the view first");
        let value = pair.recipe.apply(function, element, &values);
        pair.into_view(value, element)
    }

    fn meet(&self, other: &Operand<'a>) -> Result<Pair> {
        let (own, mut recipe) = (self.element(), Recipe::of(self));
        let (element, b, axes) = match other {
            Operand::View(other) => {
                (common_type(own, other.element())?, recipe.include(other), other.layout.axes())
            }
            Operand::Number(number) => {
                let value = recipe.constant(number.as_constant(own.as_number())?);
                (own.as_number(), value.into(), &[][..])
            }
        };
        let (a, shape) = (recipe.result, broadcast(self.layout.axes(), axes)?);
        Ok(Pair { recipe, values: [a.value, b.value], other: b.condition, element, shape })
    }
}

/// The operands of a step in one recipe, with the type and the shape that they meet in.
struct Pair {
    /// Its result is still the first operand.
    recipe: Recipe,
    values: [usize; 2],
    /// The condition of the second operand.
    other: Option<usize>,
    element: ElementType,
    shape: Axes,
}

impl Pair {
    /// The view of `element`s that the step `value` gives. It is present where both operands are.
    fn into_view<'a>(mut self, value: usize, element: ElementType) -> Result<View<'a>> {
        self.recipe.result.value = value;
        self.recipe.keep_where(self.other);
        self.recipe.end_step(element, &self.shape)
    }
}

/// The type in which two views meet. Masks count as bytes.
fn common_type(a: ElementType, b: ElementType) -> Result<ElementType> {
    let widens = a.widens_to(b.as_number());
    require!(widens || b.widens_to(a), "{a} and {b} views meet in neither type: convert one first");
    Ok(if widens { b.as_number() } else { a })
}
