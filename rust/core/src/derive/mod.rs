//! Derived views: recipes that no one computes until a call reads them.
//!
//! The methods here check a step and add it to a [`Recipe`]. A `Source` then has `evaluate` run the
//! steps on one small block at a time, so every operation takes a derived view without knowing it.

mod block;
mod evaluate;
mod gather;
mod number;
mod recipe;

use crate::error::{invalid, require};
use crate::view::{Axes, Axis};
use crate::{ElementType, Result, View};
pub(crate) use evaluate::Wanted;
pub use number::{Number, Operand};
pub use recipe::{Action, Binary, Borrowed, Leaf, MAX_STEPS, MAX_STORED_VIEWS, Recipe, Step};

/// The steps. A derived view gives the bits that a stored copy of it would: each step rounds, or
/// wraps, in its own type. Two views broadcast as in NumPy, and meet in the type that both widen to.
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
        self.binary(Binary::Plus, &other.into())
    }

    /// Subtracts a view or a number.
    pub fn minus(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.binary(Binary::Minus, &other.into())
    }

    /// Multiplies by a view or a number.
    pub fn times(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.binary(Binary::Times, &other.into())
    }

    /// Divides by a view or a number, in a floating type.
    pub fn divided_by(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.binary(Binary::DividedBy, &other.into())
    }

    /// The absolute values. The least integer is its own.
    pub fn abs(&self) -> Result<Self> {
        let (mut recipe, mut value) = Recipe::of(self);
        let element = self.layout().element_type();
        if element != ElementType::Bool {
            value = recipe.push(element, Action::Abs(value));
        }
        recipe.into_view(value, self.layout().axes())
    }

    /// The values as an `element` that they [widen to](ElementType::widens_to).
    pub fn widened(&self, element: ElementType) -> Result<Self> {
        let own = self.layout().element_type();
        require!(
            own == element || own.widens_to(element),
            "{own} does not widen to {element}, only to {}",
            own.wider_types(|_| true)
        );
        let (mut recipe, value) = Recipe::of(self);
        let value = recipe.widen(value, element);
        recipe.into_view(value, self.layout().axes())
    }

    /// The mask `low <= x <= high`, which is false for NaN. The bounds are rounded to a floating
    /// view's type, and compared exactly with integers.
    pub fn between(&self, low: impl Into<Number>, high: impl Into<Number>) -> Result<Self> {
        let (mut recipe, value) = Recipe::of(self);
        let mask = recipe.between(value, low.into(), high.into());
        recipe.into_view(mask, self.layout().axes())
    }

    /// Gathers from a stored view: row `i` is its row `index[i]`. Each call that reads the result
    /// checks the indices that are present. None may be negative.
    pub fn rows(&self, index: &Self) -> Result<Self> {
        self.check_stored("rows")?;
        index.layout().check_integers("index")?;
        index.layout().only_axis("index")?;
        let limit = self.layout().rows("the view")?.0.len;
        let (mut recipe, value, shape) = self.gathered(index);
        recipe.require_below(index, limit);
        recipe.into_view(value, &shape)
    }

    /// As [`rows`](Self::rows), for any view that has rows, and an index of one axis that the caller
    /// has checked. The limits on a derived view don't apply.
    pub(crate) fn picked(&self, index: &Self) -> Result<Self> {
        let (recipe, value, shape) = self.gathered(index);
        recipe.finish(value, &shape)
    }

    fn gathered(&self, index: &Self) -> (Recipe, usize, Axes) {
        let (mut recipe, index_step) = Recipe::of(index);
        let mut shape = Axes::from_slice(self.layout().axes());
        let value = recipe.gather(self, index_step);
        shape[0].len = index.layout().size();
        (recipe, value, shape)
    }

    /// Makes the elements absent where `mask`, of booleans or bytes, is zero. A reduction or scan
    /// takes the identity in their place, a mean doesn't count them, and their values never show.
    pub fn present_where(&self, mask: &Self) -> Result<Self> {
        let element = mask.layout().element_type();
        require!(element.width() == 1, "mask holds {element}, but must hold boolean or byte");
        let shape = broadcast(self, mask)?;
        let (mut recipe, value) = Recipe::of(self);
        let flags = recipe.include(mask);
        recipe.require_true(flags);
        recipe.into_view(value, &shape)
    }

    /// Makes the NaNs absent: see [`present_where`](Self::present_where).
    pub fn skip_nan(&self) -> Result<Self> {
        let (mut recipe, value) = Recipe::of(self);
        let is_number = recipe.between(value, f64::NEG_INFINITY.into(), f64::INFINITY.into());
        recipe.require_true(is_number);
        recipe.into_view(value, self.layout().axes())
    }

    fn binary(&self, operation: Binary, other: &Operand<'a>) -> Result<Self> {
        let own = self.layout().element_type();
        let (mut recipe, left) = Recipe::of(self);
        let (element, right, shape) = match other {
            Operand::View(other) => {
                let element = common_type(own, other.layout().element_type())?;
                (element, recipe.include(other), broadcast(self, other)?)
            }
            Operand::Number(number) => {
                let constant = number.as_constant(own.as_number())?;
                let right = recipe.push(constant.element_type(), Action::Constant(constant));
                (constant.element_type(), right, Axes::from_slice(self.layout().axes()))
            }
        };
        require!(
            operation != Binary::DividedBy || element.is_float(),
            "a division needs float or double, not {element}: widen the view first"
        );
        let (left, right) = (recipe.widen(left, element), recipe.widen(right, element));
        let value = recipe.push(element, Action::Binary(operation, left, right));
        recipe.into_view(value, &shape)
    }
}

fn common_type(a: ElementType, b: ElementType) -> Result<ElementType> {
    match (a.widens_to(b), b.widens_to(a)) {
        (true, _) => Ok(b),
        (_, true) => Ok(a),
        _ => Err(invalid!("{a} and {b} views meet in neither type: widen one first")),
    }
}

/// The lengths of the axes that both views stretch to.
fn broadcast(a: &View<'_>, b: &View<'_>) -> Result<Axes> {
    let (a, b) = (a.layout(), b.layout());
    let (long, short) = if a.rank() >= b.rank() { (a, b) } else { (b, a) };
    let mut shape = Axes::from_slice(long.axes());
    for (axis, &Axis { len, .. }) in shape.iter_mut().rev().zip(short.axes().iter().rev()) {
        require!(
            len == axis.len || len == 1 || axis.len == 1,
            "shapes {:?} and {:?} don't broadcast",
            a.shape(),
            b.shape()
        );
        axis.len = if len == 1 { axis.len } else { len };
    }
    Ok(shape)
}
