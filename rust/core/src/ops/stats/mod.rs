//! Statistics of groups, and values normalised by them.
//!
//! The calls are in `reduce` and `normalize`. A formula from `moments` or `exponentials` makes a few
//! `passes` over each batch.

mod exponentials;
mod moments;
mod normalize;
mod passes;
mod reduce;

pub use reduce::Stat;
pub(crate) use reduce::{Spread, check_floating};
