//! The operations, as methods of [`Engine`](crate::Engine). Each checks its arguments, and says what
//! to do with a batch of groups.

pub(crate) mod aggregate;
mod call;
pub(crate) mod compact;
mod copy;
pub(crate) mod exact;
mod extremes;
pub(crate) mod group_by;
mod linear;
pub(crate) mod matrices;
pub(crate) mod order;
pub(crate) mod reduce;
pub(crate) mod rehearsal;
mod rolling;
pub(crate) mod running;
pub(crate) mod scan;
pub(crate) mod scatter;
mod sequence;
pub(crate) mod stats;
