//! The handle through which drivers reach inner loops.
//!
//! Each family has two layers. Its *drivers* choose a loop order and share out the work; they are
//! compiled once for each element type. Its *inner loops* take plain slices, and are compiled for
//! each operation and instruction set too. The inner loops are methods of [`Kernel`], which picks
//! the right copy at each call.

mod columns;
mod products;
mod rows;
mod segments;
mod widening;

use std::marker::PhantomData;

use crate::op::{Operator, is_ordered, with_operator};
use crate::simd::Target;
use crate::{Element, Engine, Op};
pub(crate) use rows::{MAX_GROUP, MIN_GROUP, Rows};
pub(crate) use widening::{count_nonzero, widening_sum};

/// The number of values in a tile.
pub(crate) const TILE: usize = 128;

/// Threads share a sequence in blocks of one entry of this level, so the cuts show in no result.
pub(crate) const BLOCK_LEVEL: usize = 2;

/// About the largest cache that a core has. The `sum` benchmark shows the step from 2^20 to 2^26.
const LAST_CACHE_BYTES: usize = 32 << 20;

/// An operation on `T`, bound to an instruction set.
#[derive(Clone, Copy)]
pub(crate) struct Kernel<T> {
    pub op: Op,
    pub target: Target,
    /// Whether the input is too large for any cache.
    pub is_streaming: bool,
    tile_bits: u32,
    element: PhantomData<T>,
}

impl<T: Element> Kernel<T> {
    pub fn new(engine: &Engine, op: Op) -> Self {
        Self {
            op,
            target: engine.target,
            is_streaming: false,
            tile_bits: engine.tuning.tile_bits,
            element: PhantomData,
        }
    }

    /// The same kernel, tuned for an input of `len` elements.
    pub fn for_len(self, engine: &Engine, len: usize) -> Self {
        let bytes = len.saturating_mul(size_of::<T>() * engine.tuning.work_scale);
        Self { is_streaming: bytes > LAST_CACHE_BYTES, ..self }
    }

    /// [`TILE`], except in tests, where a tiny tile reaches every level with little data.
    pub fn tile(self) -> usize {
        self.span(1)
    }

    /// How many values stand behind one entry of a tile at `level`.
    pub fn span(self, level: usize) -> usize {
        1 << (self.tile_bits as usize * level)
    }

    /// Whether the result depends on the order of the steps. If not, tiles can be ignored.
    pub fn is_ordered(self) -> bool {
        with_operator!(self.op, O => is_ordered::<T, O>())
    }

    pub fn identity(self) -> T {
        with_operator!(self.op, O => O::identity())
    }

    pub fn apply(self, a: T, b: T) -> T {
        with_operator!(self.op, O => O::apply(a, b))
    }

    /// Combines `values` into `seed`, left to right.
    pub fn serial(self, seed: T, values: &[T]) -> T {
        with_operator!(self.op, O => O::serial(seed, values))
    }

    /// Turns the totals of `count` values each into results, which only changes a mean.
    pub fn finish(self, totals: &mut [T], count: usize) {
        if T::TYPE.is_float() && self.op == Op::Mean {
            totals.iter_mut().for_each(|sum| *sum = sum.mean_of(count));
        }
    }
}

/// Evaluates `$body` with `$O` as the kernel's operator and `$isa` as its instruction set.
macro_rules! specialized {
    ($kernel:expr, $O:ident, $isa:ident => $body:expr) => {
        $crate::op::with_operator!($kernel.op, $O => {
            $crate::simd::vectorized!($kernel.target, $isa => $body)
        })
    };
}

/// As [`specialized`], for the transposing loops that only ordered kernels call. No others are
/// compiled. Only sums get a copy in 512-bit vectors, which runs where `wide if` says that it pays.
macro_rules! specialized_ordered {
    ($kernel:expr, $T:ident, $O:ident, wide if $is_wide:expr, $isa:ident => $body:expr) => {
        $crate::op::with_operator!($kernel.op, $O => {
            if const { !$crate::op::is_ordered::<$T, $O>() } {
                unreachable!("the kernel is not ordered")
            } else if const { <$O as $crate::op::Operator>::IS_SUM } {
                $crate::simd::vectorized!(wide if $is_wide, $kernel.target, $isa => $body)
            } else {
                $crate::simd::vectorized!(narrow $kernel.target, $isa => $body)
            }
        })
    };
}

pub(crate) use {specialized, specialized_ordered};
