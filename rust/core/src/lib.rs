//! Sums, scans, scatter-add and stream compaction that run at the speed of memory, and give the
//! same bits on any number of threads and any processor.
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

mod call;
mod compact;
mod copy;
mod derive;
mod element;
mod engine;
mod error;
mod exact;
mod exec;
mod heap;
mod integers;
mod kernel;
mod op;
mod reduce;
mod running;
mod scan;
mod scatter;
mod segments;
mod simd;
mod stats;
mod tally;
#[cfg(test)]
mod tests;
mod view;

pub use derive::{MAX_STEPS, MAX_STORED_VIEWS, Number, Operand};
pub use element::{Element, ElementType, Scalar};
pub use engine::Engine;
pub use error::{Error, ErrorKind, Result};
pub use exact::ExactSum;
pub use op::Op;
pub use reduce::partials_shape;
pub use running::Running;
pub use scan::ScanMode;
pub use scatter::{EdgeGroups, EdgeWeights, Events, ScatterPlan, Values};
pub use simd::InstructionSet;
pub use stats::Stat;
pub use view::{
    ByteOrder, Encoding, Input, Layout, MAX_AXES, MAX_ELEMENTS, Strided, View, ViewMut,
    changed_runs,
};

/// What the JNI bridge and the GPU back end need of this crate. It may change in any release.
#[doc(hidden)]
pub mod backend {
    pub use crate::call::in_default_mode;
    pub use crate::call::lender::{Lender, Loan, lend};
    pub use crate::call::rehearsal::Rehearsal;
    pub use crate::derive::{Action, Binary, Borrowed, Leaf, Recipe, Step};
}
