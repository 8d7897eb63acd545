//! The operations, as methods of [`Engine`](crate::Engine). Each checks its arguments, and says what
//! to do with a batch of groups.

mod call;
pub(crate) mod compact;
mod copy;
pub(crate) mod exact;
pub(crate) mod reduce;
pub(crate) mod rehearsal;
pub(crate) mod running;
pub(crate) mod scan;
pub(crate) mod scatter;
mod sequence;
pub(crate) mod stats;
