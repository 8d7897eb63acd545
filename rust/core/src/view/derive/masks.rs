//! The steps that make masks, and those that make elements absent or present.

use super::function::Function;
use super::number::{Number, Operand};
use super::recipe::{Recipe, Term};
use super::step::{Action, Step};
use super::{Pair, broadcast};
use crate::base::{ElementType, Result, Scalar, require};
use crate::view::View;

/// Comparisons give masks. Operands meet as in arithmetic, but a number is compared exactly with integers. Only
/// [`not_equal_to`](Self::not_equal_to) is true for a NaN.
///
/// # Errors
///
/// As for [`plus`](Self::plus).
impl<'a> View<'a> {
    /// The mask `x < other`.
    pub fn less_than(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.compare(Relation::Less, &other.into())
    }

    /// The mask `x <= other`.
    pub fn at_most(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.compare(Relation::AtMost, &other.into())
    }

    /// The mask `x > other`.
    pub fn greater_than(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.compare(Relation::Greater, &other.into())
    }

    /// The mask `x >= other`.
    pub fn at_least(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.compare(Relation::AtLeast, &other.into())
    }

    /// The mask `x == other`.
    pub fn equal_to(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.compare(Relation::Equal, &other.into())
    }

    /// The mask `x != other`.
    pub fn not_equal_to(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        self.compare(Relation::Unequal, &other.into())
    }

    /// The mask `low <= x <= high`.
    pub fn between(&self, low: impl Into<Number>, high: impl Into<Number>) -> Result<Self> {
        let bounds = [low.into(), high.into()];
        self.unary(ElementType::Bool, |recipe, value| recipe.between(value, bounds, [false; 2]))
    }

    /// The mask that is true where both are.
    pub fn and(&self, other: &Self) -> Result<Self> {
        self.logic(Function::And, other)
    }

    /// The mask that is true where either is.
    pub fn or(&self, other: &Self) -> Result<Self> {
        self.logic(Function::Or, other)
    }

    /// The mask that is true where this one is false.
    pub fn not(&self) -> Result<Self> {
        self.check_mask()?;
        self.apply_if(true, Function::Not)
    }

    /// Makes the elements absent where `mask`, of booleans or bytes, is zero. A reduction or scan
    /// takes the identity in their place, a mean doesn't count them, and their values never show.
    pub fn present_where(&self, mask: &Self) -> Result<Self> {
        let element = mask.layout().element_type();
        require!(element.width() == 1, "mask holds {element}, but must hold boolean or byte");
        let shape = broadcast(self.layout().axes(), mask.layout().axes())?;
        let (mut recipe, Term { value, condition }) = Recipe::of(self);
        let mask = recipe.include(mask);
        let flags = recipe.convert(mask.value, ElementType::Bool);
        let flags = recipe.both(mask.condition, Some(flags));
        let term = Term { value, condition: recipe.both(condition, flags) };
        recipe.into_view(term, self.layout().element_type(), &shape)
    }

    /// Makes the NaNs absent: see [`present_where`](Self::present_where).
    pub fn skip_nan(&self) -> Result<Self> {
        let (mut recipe, Term { value, condition }) = Recipe::of(self);
        let element = self.layout().element_type();
        let is_number = match element.is_float() {
            true => recipe.apply(Function::IsNumber, element, &[value]),
            false => recipe.constant(Scalar::from_bits(ElementType::Bool, 1)),
        };
        recipe.skips_nan = true;
        let term = Term { value, condition: recipe.both(condition, Some(is_number)) };
        recipe.into_view(term, element, self.layout().axes())
    }

    /// Takes a view's elements, or a number, where these are absent. Two masks give a mask.
    pub fn or_else(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        let other = other.into();
        let Pair { mut recipe, terms: [a, b], element, shape } = self.meet(&other)?;
        let are_masks = matches!(&other, Operand::View(other) if self.is_mask() && other.is_mask());
        let element = if are_masks { ElementType::Bool } else { element };
        let value = match a.condition {
            Some(flags) => recipe.apply(Function::Choose, element, &[flags, a.value, b.value]),
            None if element.is_integer() && !self.is_mask() => a.value,
            None => recipe.convert(a.value, element),
        };
        let either = a.condition.zip(b.condition);
        let condition = either.map(|(a, b)| recipe.apply(Function::Or, ElementType::Bool, &[a, b]));
        recipe.into_view(Term { value, condition }, element, &shape)
    }

    /// The mask of the elements that are present.
    pub fn present(&self) -> Result<Self> {
        let (mut recipe, term) = Recipe::of(self);
        let always = || recipe.constant(Scalar::from_bits(ElementType::Bool, 1));
        let mut flags = term.condition.unwrap_or_else(always);
        // Bytes serve as a condition as they are, but a mask must read as 0 and 1.
        if recipe.steps[flags].element != ElementType::Bool {
            flags = recipe.push(Step::new(ElementType::Bool, Action::Convert(flags)));
        }
        recipe.into_view(flags.into(), ElementType::Bool, self.layout().axes())
    }

    fn is_mask(&self) -> bool {
        self.layout().element_type() == ElementType::Bool
    }

    fn check_mask(&self) -> Result<()> {
        let own = self.layout().element_type();
        require!(self.is_mask(), "the view holds {own}, but must be a mask: compare it with 0");
        Ok(())
    }

    fn logic(&self, function: Function, other: &Self) -> Result<Self> {
        self.check_mask().and(other.check_mask())?;
        let (pair, mask) = (self.meet(&other.into())?, ElementType::Bool);
        pair.into_view(mask, |recipe, operands, _| recipe.apply(function, mask, &operands))
    }

    fn compare(&self, relation: Relation, other: &Operand<'a>) -> Result<Self> {
        use {Function::*, Relation as R};
        let negated_if_unequal = |recipe: &mut Recipe, flags| match relation {
            R::Unequal => recipe.apply(Not, ElementType::Bool, &[flags]),
            _ => flags,
        };
        let (least, greatest) = (Number::Real(f64::NEG_INFINITY), Number::Real(f64::INFINITY));
        let is_float = self.layout().element_type().is_float();
        if let (&Operand::Number(number), false) = (other, is_float) {
            let bounds = match relation {
                R::Less | R::AtMost => [least, number],
                R::Greater | R::AtLeast => [number, greatest],
                R::Equal | R::Unequal => [number; 2],
            };
            let are_open = [relation == R::Greater, relation == R::Less];
            return self.unary(ElementType::Bool, |recipe, value| {
                let flags = recipe.between(value, bounds, are_open);
                negated_if_unequal(recipe, flags)
            });
        }
        self.meet(other)?.into_view(ElementType::Bool, |recipe, [a, b], element| {
            let flags = match relation {
                R::Less => recipe.apply(Less, element, &[a, b]),
                R::Greater => recipe.apply(Less, element, &[b, a]),
                R::AtMost => recipe.apply(Between, element, &[a, a, b]),
                R::AtLeast => recipe.apply(Between, element, &[b, b, a]),
                R::Equal | R::Unequal => recipe.apply(Equal, element, &[a, b]),
            };
            negated_if_unequal(recipe, flags)
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Relation {
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
}

impl Recipe {
    fn between(&mut self, value: usize, [low, high]: [Number; 2], are_open: [bool; 2]) -> usize {
        let element = self.steps[value].element.as_number();
        let bounds = Number::as_bounds(low, high, are_open, element);
        let [low, high] = bounds.map(|bound| self.constant(bound));
        self.apply(Function::Between, element, &[value, low, high])
    }
}
