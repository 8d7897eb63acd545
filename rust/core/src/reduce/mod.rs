//! Reductions. Each result is the tile-order result of its own elements, in row-major order.
//!
//! The calls are in `whole`, `along`, `partials`, `by_segment`, `arg` and `top`. Most check their
//! arguments and go to one of two drivers: `sequence` for one sequence, and `groups` for many of
//! one shape. The inner loops are in `kernel`.

mod along;
mod arg;
mod by_segment;
mod groups;
mod partials;
mod sequence;
mod top;
mod whole;

pub(crate) use along::Split;
pub use partials::partials_shape;
pub(crate) use sequence::ROUND_BLOCKS;
