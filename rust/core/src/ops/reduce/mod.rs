//! Reductions. Each result is the tile-order result of its own elements, in row-major order.

mod along;
mod arg;
mod fold;
mod partials;
mod product;
mod whole;

pub(super) use fold::{count_present, empty_value};
pub use partials::partials_shape;
pub(super) use product::product_needs;
