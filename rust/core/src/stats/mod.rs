//! Statistics of groups, and values normalised by them. `docs/statistics.md` has the formulas.
//!
//! The calls are in `reduce` and `normalize`. `schedule` cuts their groups into batches, and a formula
//! from `moments` or `exponentials` makes a few passes over each `batch`. The inner loops of a pass are
//! in `sums` and `outputs`.

mod batch;
mod exponentials;
mod moments;
mod normalize;
mod outputs;
mod part;
mod reduce;
mod schedule;
mod sums;

pub use reduce::Stat;
