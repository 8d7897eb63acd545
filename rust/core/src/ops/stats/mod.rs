//! Statistics of groups, and values normalised by them.
//!
//! The calls are in `reduce` and `normalize`. Their formulas, such as those of `moments`, make a few
//! `passes` over each batch.

mod moments;
mod normalize;
mod passes;
mod reduce;

pub use reduce::Stat;
pub(crate) use reduce::{Spread, check_floating};
