//! The steps that make masks, and those that make elements absent or present.

use super::{Action, Function, Number, Operand, Pair, Recipe, Step, Term, number::round_bounds};
use crate::view::{View, broadcast};
use crate::{base::ElementType::Bool, base::*};

/// Comparisons give masks. Operands meet as in arithmetic, but a number is compared exactly with integers.
/// Only [`not_equal_to`](Self::not_equal_to) is true for a NaN.
///
/// # Errors
///
/// As for [`plus`](Self::plus).
impl<'a> View<'a> {
    with_operand! {
        compare:
        /// The mask `x < other`.
        less_than: Relation::Less;
        /// The mask `x <= other`.
        at_most: Relation::AtMost;
        /// The mask `x > other`.
        greater_than: Relation::Greater;
        /// The mask `x >= other`.
        at_least: Relation::AtLeast;
        /// The mask `x == other`.
        equal_to: Relation::Equal;
        /// The mask `x != other`.
        not_equal_to: Relation::Unequal;
    }

    /// The mask `low <= x <= high`.
    pub fn between(&self, low: impl Into<Number>, high: impl Into<Number>) -> Result<Self> {
        let bounds = [low.into(), high.into()];
        self.map(Bool, |recipe, value| recipe.between(value, bounds, [false; 2]))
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
        let element = mask.element();
        require!(element.width() == 1, "mask holds {element}, but must hold boolean or byte");
        let shape = broadcast(self.layout.axes(), mask.layout.axes())?;
        let mut recipe = Recipe::of(self);
        let mask = recipe.include(mask);
        let flags = recipe.convert(mask.value, Bool);
        let flags = recipe.both(mask.condition, Some(flags));
        recipe.keep_where(flags);
        recipe.end_step(self.element(), &shape)
    }

    /// Makes the NaNs absent: see [`present_where`](Self::present_where).
    pub fn skip_nan(&self) -> Result<Self> {
        let (mut recipe, element) = (Recipe::of(self), self.element());
        let is_number = match element.is_float() {
            true => recipe.apply(Function::IsNumber, element, &[recipe.result.value]),
            false => recipe.constant(Scalar::from_bits(Bool, 1)),
        };
        recipe.skips_nan = true;
        recipe.keep_where(Some(is_number));
        recipe.end_step(element, self.layout.axes())
    }

    /// Takes a view's elements, or a number, where these are absent. Two masks give a mask.
    pub fn or_else(&self, other: impl Into<Operand<'a>>) -> Result<Self> {
        let other = other.into();
        let are_masks = matches!(&other, Operand::View(other) if self.is_mask() && other.is_mask());
        let Pair { mut recipe, values: [a, b], other, element, shape } = self.meet(&other)?;
        let element = if are_masks { Bool } else { element };
        let value = match recipe.result.condition {
            Some(flags) => recipe.apply(Function::Choose, element, &[flags, a, b]),
            None if element.is_integer() && !self.is_mask() => a,
            None => recipe.convert(a, element),
        };
        let either = recipe.result.condition.zip(other);
        let condition = either.map(|(a, b)| recipe.apply(Function::Or, Bool, &[a, b]));
        recipe.result = Term { value, condition };
        recipe.end_step(element, &shape)
    }

    /// The mask of the elements that are present.
    pub fn present(&self) -> Result<Self> {
        let mut recipe = Recipe::of(self);
        let condition = recipe.result.condition;
        let mut flags = condition.unwrap_or_else(|| recipe.constant(Scalar::from_bits(Bool, 1)));
        // Bytes serve as a condition as they are, but a mask must read as 0 and 1.
        if recipe.steps[flags].element != Bool {
            flags = recipe.push(Step::new(Bool, Action::Convert(flags)));
        }
        recipe.result = flags.into();
        recipe.end_step(Bool, self.layout.axes())
    }

    fn is_mask(&self) -> bool {
        self.element() == Bool
    }

    fn check_mask(&self) -> Result<()> {
        let own = self.element();
        require!(own == Bool, "the view holds {own}, but must be a mask: compare it with 0");
        Ok(())
    }

    fn logic(&self, function: Function, other: &Self) -> Result<Self> {
        self.check_mask().and(other.check_mask())?;
        let mut pair = self.meet(&other.into())?;
        let flags = pair.recipe.apply(function, Bool, &pair.values);
        pair.into_view(flags, Bool)
    }

    fn compare(&self, relation: Relation, other: &Operand<'a>) -> Result<Self> {
        let negated_if_unequal = |recipe: &mut Recipe, flags| match relation {
            Relation::Unequal => recipe.apply(Function::Not, Bool, &[flags]),
            _ => flags,
        };
        if let (&Operand::Number(number), false) = (other, self.element().is_float()) {
            let bounds = match relation {
                Relation::Less | Relation::AtMost => [Number::Real(f64::NEG_INFINITY), number],
                Relation::Greater | Relation::AtLeast => [number, Number::Real(f64::INFINITY)],
                Relation::Equal | Relation::Unequal => [number; 2],
            };
            let are_open = [relation == Relation::Greater, relation == Relation::Less];
            return self.map(Bool, |recipe, value| {
                let flags = recipe.between(value, bounds, are_open);
                negated_if_unequal(recipe, flags)
            });
        }
        let mut pair @ Pair { values: [a, b], element, .. } = self.meet(other)?;
        let recipe = &mut pair.recipe;
        let flags = match relation {
            Relation::Less => recipe.apply(Function::Less, element, &[a, b]),
            Relation::Greater => recipe.apply(Function::Less, element, &[b, a]),
            Relation::AtMost => recipe.apply(Function::Between, element, &[a, a, b]),
            Relation::AtLeast => recipe.apply(Function::Between, element, &[b, b, a]),
            Relation::Equal | Relation::Unequal => recipe.apply(Function::Equal, element, &[a, b]),
        };
        let flags = negated_if_unequal(recipe, flags);
        pair.into_view(flags, Bool)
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
    fn between(&mut self, value: usize, bounds: [Number; 2], are_open: [bool; 2]) -> usize {
        let element = self.steps[value].element.as_number();
        let [low, high] = round_bounds(bounds, are_open, element).map(|bound| self.constant(bound));
        self.apply(Function::Between, element, &[value, low, high])
    }
}
