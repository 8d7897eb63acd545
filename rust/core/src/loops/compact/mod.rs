//! The inner loops of compaction, which only move data.

pub(crate) mod moves;
pub(crate) mod selection;
