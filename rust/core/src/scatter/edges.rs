//! Scatter in edge order.
//!
//! Threads can't share the edges, since the order of each slot's additions would change. They share
//! the slots: each reads all edges, and takes those that end in its own range. That pays when the
//! output is too large for one cache, or the rows are long.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::combine::{CACHED_BYTES, Load, Slots, load_once};
use super::index::{Index, IndexBuffers};
use crate::call::Scratch;
use crate::compact::{MAX_ROWS, Selection};
use crate::exec::pieces;
use crate::heap::try_filled;
use crate::kernel::Kernel;
use crate::view::{STAGE, Source, Span};
use crate::{Element, Engine, Op, Result};

/// Rows of this many bytes are worth sharing out even when the output is cached.
const LONG_ROW_BYTES: usize = 256;

/// More threads would spend their time skipping each other's edges.
const MAX_OWNERS: usize = 8;

/// What the edges carry.
#[derive(Clone, Copy)]
pub(super) enum Cargo<'a, T> {
    /// Edge `i` carries row `i` of these elements.
    Each(Source<'a, T>, Span<'a>),
    /// Edge `i` carries the row of the table that the index names.
    Picked(&'a [T], Index<'a>),
    Constant(T),
}

pub(super) struct Edges<'a, T> {
    pub kernel: Kernel<T>,
    pub cargo: Cargo<'a, T>,
    pub targets: Index<'a>,
    /// The elements in a row. Not zero.
    pub width: usize,
}

#[derive(Default)]
struct Buffers<T> {
    targets: IndexBuffers,
    picks: IndexBuffers,
    values: Scratch<T>,
}

impl<T: Element> Edges<'_, T> {
    /// Combines every edge into `out`. Returns `false`, with the work half done, if it met an index
    /// that is out of range. Indices of rows must have been checked before.
    pub fn combine(&self, engine: &Engine, out: &mut [T]) -> bool {
        let row_bytes = self.width * size_of::<T>();
        let is_uncached =
            size_of_val(out).saturating_mul(engine.tuning.work_scale) > 2 * CACHED_BYTES;
        let gains = is_uncached || row_bytes >= LONG_ROW_BYTES;
        let crew = engine.crew(if gains { self.targets.len() * row_bytes.max(16) } else { 0 });
        if crew.is_alone() || out.is_empty() {
            return self.combine_all(&mut Slots { first: 0, width: self.width, values: out });
        }
        let share = self.targets.limit.div_ceil(crew.threads().min(MAX_OWNERS));
        let is_valid = AtomicBool::new(true);
        crew.run(out.chunks_mut(share * self.width).enumerate(), |(owner, values)| {
            let mut slots = Slots { first: owner * share, width: self.width, values };
            let valid = if self.width == 1 {
                self.combine_own(&mut slots)
            } else {
                self.combine_all(&mut slots)
            };
            is_valid.fetch_and(valid, Ordering::Relaxed);
        });
        is_valid.into_inner()
    }

    /// Reports the first index that is out of range.
    pub fn check(&self, engine: &Engine) -> Result<()> {
        if let Cargo::Picked(_, picks) = self.cargo {
            picks.check(engine)?;
        }
        self.targets.check(engine)
    }

    /// As [`combine`](Self::combine), on checked indices. If `replaces` is set, a slot that is hit
    /// starts from the identity.
    pub fn apply(&self, engine: &Engine, replaces: bool, out: &mut [T]) -> Result<()> {
        if !replaces {
            self.combine(engine, out);
            return Ok(());
        }
        let (width, mut counts) = (self.width, Vec::new());
        if self.kernel.op == Op::Mean {
            counts = try_filled(self.targets.limit, 0_i64)?;
            let kernel = Kernel::new(engine, Op::Sum);
            Edges { kernel, cargo: Cargo::Constant(1), targets: self.targets, width: 1 }
                .combine(engine, &mut counts);
        }
        let (identity, mut buffers) = (self.kernel.identity(), IndexBuffers::default());
        for piece in pieces(0..self.targets.len(), self.targets.piece_len()) {
            for slot in self.targets.read(piece, &mut buffers).iter().map(load_once) {
                match out.get_mut(slot * width..(slot + 1) * width) {
                    Some([single]) => *single = identity,
                    Some(row) => row.fill(identity),
                    None => {}
                }
            }
        }
        self.combine(engine, out);
        for (row, count) in out.chunks_exact_mut(width).zip(counts).filter(|&(_, count)| count > 0)
        {
            self.kernel.finish(row, count as usize);
        }
        Ok(())
    }

    fn piece_len(&self) -> usize {
        self.targets.piece_len().min(match self.cargo {
            Cargo::Each(source, values) if source.borrow(values).is_none() => {
                STAGE.div_ceil(self.width)
            }
            Cargo::Picked(_, picks) => picks.piece_len(),
            _ => usize::MAX,
        })
    }

    fn read<'s>(
        &'s self,
        edges: Range<usize>,
        buffers: &'s mut Buffers<T>,
    ) -> (Load<'s, T>, &'s [i32]) {
        let load = match self.cargo {
            Cargo::Each(source, values) => {
                let rows = values.slice(edges.start * self.width..edges.end * self.width);
                Load::Each(source.read(rows, &mut buffers.values))
            }
            Cargo::Picked(table, picks) => {
                Load::Picked { table, picks: picks.read(edges.clone(), &mut buffers.picks) }
            }
            Cargo::Constant(value) => Load::Constant(value),
        };
        (load, self.targets.read(edges, &mut buffers.targets))
    }

    fn combine_all(&self, out: &mut Slots<'_, T>) -> bool {
        let mut buffers = Buffers::default();
        pieces(0..self.targets.len(), self.piece_len()).all(|edges| {
            match self.read(edges, &mut buffers) {
                (Load::Each(table), targets) if self.width > 1 => {
                    self.kernel.scatter_rows(table, None, targets, out)
                }
                (Load::Picked { table, picks }, targets) if self.width > 1 => {
                    self.kernel.scatter_rows(table, Some(picks), targets, out);
                }
                (load, targets) => return self.kernel.scatter_values(load, targets, out),
            }
            true
        })
    }

    /// Takes the single values that end in `out`. Which do is unpredictable, so they are compacted
    /// first. The outermost owners also take the indices that are out of range, and fail on them.
    fn combine_own(&self, out: &mut Slots<'_, T>) -> bool {
        let end = out.first + out.values.len();
        let first = if out.first == 0 { i32::MIN } else { out.first as i32 };
        let last = if end == self.targets.limit { i32::MAX } else { end as i32 - 1 };
        let mut buffers = Buffers::default();
        let (mut own_targets, mut own_picks, mut own_values) = Default::default();
        pieces(0..self.targets.len(), self.piece_len().min(MAX_ROWS)).all(|edges| {
            let (load, targets) = self.read(edges, &mut buffers);
            let own = Selection::within(self.kernel.target, targets, first, last);
            let load = match load {
                Load::Each(values) => Load::Each(selected(&own, values, &mut own_values)),
                Load::Picked { table, picks } => {
                    Load::Picked { table, picks: selected(&own, picks, &mut own_picks) }
                }
                constant => constant,
            };
            self.kernel.scatter_values(load, selected(&own, targets, &mut own_targets), out)
        })
    }
}

fn selected<'s, T: Element>(
    selection: &Selection,
    values: &[T],
    scratch: &'s mut Scratch<T>,
) -> &'s [T] {
    let own = &mut scratch.take(values.len())[..selection.count()];
    selection.compress(1, values, own);
    own
}
