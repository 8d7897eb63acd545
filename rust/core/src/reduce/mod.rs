//! Reductions. Each result is the tile-order result of its own elements, in row-major order.
//!
//! The calls are in `whole`, `along`, `partials`, `by_segment` and `arg`. They check their arguments
//! and go to one of two drivers: `line` for one sequence, and `groups` for many of one shape. The
//! inner loops are in `rows`, `columns` and `wide`.

mod along;
mod arg;
mod by_segment;
mod columns;
mod groups;
mod line;
mod partials;
mod rows;
mod whole;
mod wide;

pub(crate) use line::BLOCK_LEVEL;
pub use partials::partials_shape;
pub(crate) use rows::{MIN_GROUP, Rows};
pub(crate) use wide::count_nonzero;
