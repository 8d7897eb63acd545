//! Everything that folds an array: sums, scans, statistics, products of matrices, folds by key, sorting,
//! windows, scatter-add and compaction. The same input gives the same bits on any number of threads, in any
//! batch and on any processor.
//!
//! Every operation is a method of [`Engine`], and works on [`View`]s: slices with a shape and strides.
//!
//! ```
//! use tilefold::{Engine, Op, View, ViewMut};
//!
//! let engine = Engine::new();
//! let values = [1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0];
//! assert_eq!(engine.sum(&values), 21.0);
//!
//! let mut row_sums = [0.0_f32; 2];
//! let matrix = View::new(&values).reshape(&[2, 3])?;
//! engine.along(Op::Sum, &matrix, &[1], &mut ViewMut::new(&mut row_sums))?;
//! assert_eq!(row_sums, [6.0, 15.0]);
//! # Ok::<(), tilefold::Error>(())
//! ```
//!
//! A view can also be *derived*: a product, a gather or a masked form of others, which a call computes
//! as it reads. See [`View::times`] and the methods beside it.
//!
//! # Tile order
//!
//! Floating additions round, so their order is part of the result. Reductions and scans cut their
//! values into tiles of 128, add each tile left to right from `+0.0`, and then add the tiles' totals
//! by the same rule. A single value is its own result. Scatter follows the order of its edges.
//!
//! # Errors
//!
//! A call that returns an [`Error`] has changed no output: it checks its arguments, and takes its
//! working memory, before it writes.

#[cfg(not(target_pointer_width = "64"))]
compile_error!("tilefold needs a 64-bit target");

// From the lowest layer to the highest. None imports one that comes after it.
mod base;
mod simd;
mod exec;
mod view;
mod groups;
mod loops;
mod ops;

#[cfg(test)]
mod tests;

pub use base::element::{Element, ElementType, Scalar};
pub use base::error::{Error, ErrorKind, Result};
pub use ops::scatter::{EdgeGroups, EdgeWeights, Events, ScatterPlan, Values};
pub use ops::{aggregate::Aggregate, exact::ExactSum, group_by::GroupBy, matrices::Metric};
pub use ops::{
    order::Order, order::Side, reduce::partials_shape, running::Running, scan::ScanMode,
};
pub use {base::op::Op, exec::Engine, ops::stats::Stat, simd::InstructionSet};

pub use view::derive::{MAX_STEPS, MAX_STORED_VIEWS, Number, Operand};
pub use view::{
    ByteOrder, Encoding, Input, Layout, MAX_AXES, MAX_ELEMENTS, Strided, View, ViewMut,
};

/// What the JNI bridge and the GPU back end need of this crate. It may change in any release.
#[doc(hidden)]
pub mod backend {
    pub use crate::base::heap::*;
    pub use crate::base::lender::{Lender, Loan, lend};
    pub use crate::base::locks::{lock, try_lock};
    pub use crate::base::{error::refusal, float_mode::in_default_mode};
    pub use crate::groups::{check_offset, check_offsets};
    pub use crate::loops::scatter::crowded::CROWD;
    pub use crate::ops::matrices::{Contraction, Pairing};
    pub use crate::ops::rehearsal::Rehearsal;
    pub use crate::simd::softmax_text;
    pub use crate::view::SHRINKING;
    pub use crate::view::derive::{Action, Borrowed, Class, Function, Leaf, Recipe, Step, Term};
}
