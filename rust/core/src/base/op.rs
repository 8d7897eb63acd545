//! The operations that combine two values.

use std::fmt::{self, Display};

use super::{element::ElementType, error::*};

/// How values are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// Addition, from 0. Integers wrap.
    Sum,
    /// Multiplication, from 1. Integers wrap.
    Product,
    /// The least value. NaN wins, and `-0.0` is below `+0.0`.
    Min,
    /// The greatest value. NaN wins, and `+0.0` is above `-0.0`.
    Max,
    /// The sum over the count, divided in double precision. The result must be floating.
    Mean,
}

impl Op {
    /// Checks that this operation can turn `input` values into `output` values.
    ///
    /// # Errors
    ///
    /// If `input` does not widen to `output`, or a mean would be an integer.
    pub fn check_types(self, input: ElementType, output: ElementType) -> Result<()> {
        let fits = self != Self::Mean || output.is_float() && input.widens_to(output);
        let wider = || input.wider_types(ElementType::is_float);
        require!(fits, "out holds {output}, but the MEAN of {input} values needs {}", wider());
        input.check_widens_to(output)
    }

    /// Refuses all but `Min` and `Max`, for a call that gives positions.
    pub(crate) fn check_has_index(self) -> Result<()> {
        let is_extreme = matches!(self, Self::Min | Self::Max);
        require!(is_extreme, "op = {self}, but only MIN and MAX have an index");
        Ok(())
    }

    /// Refuses `Mean`, for a `call` whose results are built on by later values.
    pub(crate) fn check_not_mean(self, call: &str) -> Result<()> {
        require!(self != Self::Mean, "op = MEAN, but {call} takes SUM, PRODUCT, MIN or MAX");
        Ok(())
    }
}

/// Writes the name of the Java constant.
impl Display for Op {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&java_name(self))
    }
}

/// The name of a variant in capitals, with its words apart.
pub(crate) fn java_name(variant: &dyn fmt::Debug) -> String {
    let apart = |letter: char| letter.is_uppercase().then_some('_').into_iter().chain([letter]);
    String::from_iter(format!("{variant:?}").chars().flat_map(apart).skip(1)).to_uppercase()
}
