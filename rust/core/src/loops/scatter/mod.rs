//! The inner loops of a scatter.

pub(crate) mod batch;
mod combine;
pub(crate) mod crowded;
pub(crate) mod slots;
pub(crate) mod teams;
