//! The inner loops: the only code that is compiled for each type, operation and instruction set.
//!
//! They take plain slices and rows. Most are methods of [`Kernel`], which picks the right copy at each call.

mod columns;
pub(crate) mod compact;
mod dot;
pub(crate) mod keys;
mod masked;
pub(crate) mod matrices;
pub(crate) mod mean;
pub(crate) mod operator;
pub(crate) mod product;
mod rows;
pub(crate) mod scan;
pub(crate) mod scatter;
pub(crate) mod search;
mod segments;
mod sequence;
pub(crate) mod slots;
pub(crate) mod stats;
pub(crate) mod tally;
mod widening;
pub(crate) mod windows;

use std::marker::PhantomData;

use crate::{base::*, exec::Engine, simd::*};
pub(crate) use {keys::*, mean::*, operator::*, sequence::*, tally::*, widening::count_nonzero};

/// Threads share a sequence in blocks of one entry of this level, so the cuts show in no result.
pub(crate) const BLOCK_LEVEL: usize = 2;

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
        let (target, tile_bits) = (engine.target, engine.tuning.tile_bits);
        Self { op, target, is_streaming: false, tile_bits, element: PhantomData }
    }

    /// The same kernel, tuned for an input of `len` elements.
    pub fn for_len(self, engine: &Engine, len: usize) -> Self {
        let bytes = len.saturating_mul(size_of::<T>() * engine.tuning.work_scale);
        Self { is_streaming: bytes > LAST_CACHE_BYTES, ..self }
    }

    /// [`TILE`](crate::exec::TILE), except in tests, where a tiny tile reaches every level with little data.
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
}

/// A [`Kernel`] as a type, which [`Operator::on`] makes. Its methods are the loops themselves.
#[derive(Clone, Copy)]
pub(crate) struct Loops<I, T, O> {
    isa: I,
    types: PhantomData<(T, O)>,
}

impl<I: Isa, T: Element, O: Operator> Loops<I, T, O> {
    const LANES: usize = lanes::<I, T>();
    const SIDE: usize = side::<I, T>();
    /// The number of rows that are reduced together.
    const GROUP: usize =
        if CHAINS * Self::LANES < MAX_GROUP { CHAINS * Self::LANES } else { MAX_GROUP };

    #[inline(always)]
    fn identities(self) -> I::Vector<T> {
        self.isa.splat(O::identity())
    }

    #[inline(always)]
    fn apply(self, a: I::Vector<T>, b: I::Vector<T>) -> I::Vector<T> {
        O::lanewise::<I, T>(a, b)
    }
}

/// Evaluates `$body` with `$O` as the kernel's operator and `$isa` as its instruction set. 512-bit vectors
/// are only worth their code for the types `$T` and operators that are used most.
macro_rules! specialized {
    ($kernel:expr, $T:ident, $O:ident, $isa:ident => $body:expr) => {
        $crate::loops::operator::with_unscaled!($kernel.op, $T, $O => {
            if const { size_of::<$T>() >= 4 && !$O::IS_PRODUCT } {
                $crate::simd::vectorized!($kernel.target, $isa => $body)
            } else {
                $crate::simd::vectorized!(narrow $kernel.target, $isa => $body)
            }
        })
    };
}

/// Evaluates `$body` for the transposing loops, which only floating sums call. They run in 512-bit vectors
/// where `wide if` says that this pays.
macro_rules! of_floating_sums {
    ($kernel:expr, $T:ident, wide if $is_wide:expr, $isa:ident => $body:expr) => {
        if const { $T::TYPE.is_float() } {
            debug_assert!(matches!($kernel.op, $crate::Op::Sum | $crate::Op::Mean));
            $crate::simd::vectorized!(wide if $is_wide, $kernel.target, $isa => $body)
        } else {
            unreachable!("the kernel is not ordered")
        }
    };
}

pub(crate) use {of_floating_sums, specialized};
