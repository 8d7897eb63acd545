//! The one scheduler.
//!
//! Most calls see their input as *groups* of *members*: the lines along an axis, what some axes leave,
//! or the columns of segments. [`Groups`] checks such a call's output. The operation states its
//! [`Needs`], and then gets whole groups, a [`Batch`] at a time, with the claim on their outputs. Whether
//! a batch lies in rows or columns, how short segments are packed, which thread takes it and when the
//! call pauses is decided here, by code that knows no element type. Products of matrices get
//! [`Block`]s of results in the same way.

mod batch;
mod blocks;
mod part;
mod rooms;
mod schedule;
mod segments;
mod shape;

pub use segments::*;
pub(crate) use {batch::*, blocks::*, part::*, rooms::*, schedule::*, shape::*};
