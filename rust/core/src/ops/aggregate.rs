//! The results that folds by key and windows share.

use super::{call::check_output, stats::Stat};
use crate::{base::*, view::*};

/// What is made of the values of a group by key, or of a window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aggregate {
    /// `Sum`, `Mean`, `Min` or `Max`.
    Op(Op),
    /// `Count`, a variance or a deviation.
    Stat(Stat),
}

impl From<Op> for Aggregate {
    fn from(op: Op) -> Self {
        Self::Op(op)
    }
}

impl From<Stat> for Aggregate {
    fn from(stat: Stat) -> Self {
        Self::Stat(stat)
    }
}

impl Aggregate {
    /// Checks that `call` has it, and that `out` can hold it for up to `len` elements of `input`.
    pub(super) fn check(self, call: &str, input: &Layout, len: usize, out: &Layout) -> Result<()> {
        match self {
            Self::Op(op) => {
                require!(op != Op::Product, "op = PRODUCT, but {call} takes SUM, MEAN, MIN or MAX");
                check_output(op, input, out)
            }
            Self::Stat(stat) => {
                require!(
                    stat == Stat::Count || stat.spread().is_some(),
                    "stat = {stat}, but {call} takes COUNT, a variance or a deviation"
                );
                stat.check(input, len, out)
            }
        }
    }
}
