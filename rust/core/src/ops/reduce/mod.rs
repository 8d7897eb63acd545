//! Reductions. Each result is the tile-order result of its own elements, in row-major order.

mod along;
mod arg;
mod fold;
mod product;
mod whole;

pub use along::partials_shape;
pub(super) use fold::{count_present, empty_value};
pub(super) use product::product_needs;
