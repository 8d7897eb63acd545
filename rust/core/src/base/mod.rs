//! What every other layer builds on: types, errors, working memory and tuning.

pub(crate) mod element;
pub(crate) mod error;
pub(crate) mod float_mode;
pub(crate) mod heap;
pub(crate) mod lender;
pub(crate) mod locks;
pub(crate) mod op;
pub(crate) mod ranges;
pub(crate) mod scratch;
pub(crate) mod tuning;

pub(crate) use float_mode::in_default_mode;
pub(crate) use {element::*, error::*, heap::*, locks::*, op::*, ranges::*, scratch::*, tuning::*};
