//! Arguments that hold indices into another array.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use fearless_simd::prelude::*;

use crate::call::Scratch;
use crate::error::require;
use crate::exec::pieces;
use crate::integers::Integers;
use crate::simd::{Isa, Target, lanes, vectorized};
use crate::view::STAGE;
use crate::{Engine, Error, Result, View};

/// The most rows that an index can choose from, so that inner loops need only `i32`s.
pub(super) const MAX_SLOTS: usize = 1 << 31;

/// Indices that must be below `limit`.
#[derive(Clone, Copy)]
pub(super) struct Index<'a> {
    pub limit: usize,
    target: Target,
    integers: Integers<'a>,
    /// The indices themselves, if they are a slice of `i32`.
    direct: Option<&'a [i32]>,
}

#[derive(Default)]
pub(super) struct IndexBuffers {
    wide: Scratch<i64>,
    narrow: Scratch<i32>,
}

impl<'a> Index<'a> {
    pub fn new(
        engine: &Engine,
        name: &'static str,
        view: &'a View<'_>,
        limit: usize,
    ) -> Result<Self> {
        let integers = Integers::new(engine, name, view)?;
        require!(
            limit <= MAX_SLOTS,
            "{name} chooses from {limit} rows, which passes the limit of 2^31"
        );
        let direct = view.as_slice();
        Ok(Self { limit, target: engine.target, integers, direct })
    }

    pub fn len(&self) -> usize {
        self.integers.len()
    }

    pub fn name(&self) -> &'static str {
        self.integers.name
    }

    /// The longest piece that one [`read`](Self::read) should ask for.
    pub fn piece_len(&self) -> usize {
        if self.direct.is_some() { usize::MAX } else { STAGE / 2 }
    }

    /// The indices of `range`, unchecked. One that doesn't fit 31 bits becomes -1.
    pub fn read<'s>(&self, range: Range<usize>, buffers: &'s mut IndexBuffers) -> &'s [i32]
    where
        'a: 's,
    {
        if let Some(direct) = self.direct {
            return &direct[range];
        }
        let narrow = buffers.narrow.take(range.len());
        let wide = self.integers.source.read(self.integers.span(range), &mut buffers.wide);
        vectorized!(self.target, _isa => {
            for (narrow, &wide) in narrow.iter_mut().zip(wide) {
                *narrow = if wide.cast_unsigned() >> 31 == 0 { wide as i32 } else { -1 };
            }
        });
        narrow
    }

    /// Checks every index, and reports the first that is out of range.
    pub fn check(&self, engine: &Engine) -> Result<()> {
        let is_valid = AtomicBool::new(true);
        engine.crew(self.len() * 4).split(self.len(), |task| {
            let mut buffers = IndexBuffers::default();
            let mut pieces = pieces(task, self.piece_len());
            if !pieces
                .all(|piece| are_below(self.target, [self.read(piece, &mut buffers)], self.limit))
            {
                is_valid.store(false, Ordering::Relaxed);
            }
        });
        if is_valid.into_inner() {
            return Ok(());
        }
        self.integers.try_for_each(0..self.len(), |start, piece| {
            first_outside(self.name(), start, piece.iter().copied(), self.limit)
        })
    }
}

/// Whether all indices of all `runs` are from 0 to below `limit`.
pub(super) fn are_below<'a>(
    target: Target,
    runs: impl IntoIterator<Item = &'a [i32]>,
    limit: usize,
) -> bool {
    let (lowest, highest) = vectorized!(target, isa => extremes(isa, runs));
    lowest >= 0 && i64::from(highest) < limit as i64
}

#[inline(always)]
fn extremes<'a, I: Isa>(isa: I, runs: impl IntoIterator<Item = &'a [i32]>) -> (i32, i32) {
    let lanes = lanes::<I, i32>();
    let (mut lowest, mut highest) = (isa.splat(0), isa.splat(-1));
    macro_rules! take {
        ($indices:expr) => {{
            let indices: I::Vector<i32> = $indices;
            (lowest, highest) = (lowest.min(indices), highest.max(indices));
        }};
    }
    for run in runs {
        if run.len() < lanes {
            for &index in run {
                take!(isa.splat(index));
            }
            continue;
        }
        for indices in run.chunks_exact(lanes) {
            take!(isa.load(indices));
        }
        take!(isa.load(&run[run.len() - lanes..]));
    }
    (lowest.reduce_min(), highest.reduce_max())
}

/// Reports the first of `indices`, which start at `position`, that is not from 0 to below `limit`.
pub(super) fn first_outside(
    name: &str,
    position: usize,
    indices: impl Iterator<Item = i64>,
    limit: usize,
) -> Result<()> {
    let outside =
        (position..).zip(indices).find(|&(_, index)| index.cast_unsigned() >= limit as u64);
    outside.map_or(Ok(()), |(position, index)| Err(Error::outside(name, position, index, limit)))
}
