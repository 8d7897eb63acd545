//! Sorting, selecting and searching. All of them order values by the keys of
//! [`loops::keys`](crate::loops::keys).
//!
//! They work on private copies of those keys, so an input that changes meanwhile can't lead them astray.

mod buckets;
mod items;
mod quantiles;
mod search;
mod sort;
mod top;

pub use search::Side;
pub use sort::Order;
