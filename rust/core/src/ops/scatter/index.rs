//! Arguments that hold indices into another array.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::runs::Runs;
use crate::{base::*, exec::Engine, loops::scatter::load_once, simd::*, view::*};

/// The most rows that an index can choose from, so that inner loops need only `i32`s.
pub(super) const MAX_SLOTS: usize = 1 << 31;

/// What an index reads as if it is absent, or doesn't fit 31 bits. Inner loops skip it.
pub(super) const NOWHERE: i32 = -1;

/// Indices of any integer type, that must be below `limit`.
#[derive(Clone, Copy)]
pub(super) struct Index<'a> {
    pub name: &'static str,
    pub view: &'a View<'a>,
    pub limit: usize,
}

#[derive(Default)]
pub(super) struct IndexRoom {
    wide: Scratch<i64>,
    narrow: Scratch<i32>,
}

impl<'a> Index<'a> {
    pub fn new(name: &'static str, view: &'a View<'a>, limit: usize) -> Result<Self> {
        view.layout().check_integers(name)?;
        view.layout().only_axis(name)?;
        let fits = limit <= MAX_SLOTS;
        require!(fits, "{name} chooses from {limit} rows, which passes the limit of 2^31");
        Ok(Self { name, view, limit })
    }

    pub fn len(self) -> usize {
        self.view.layout().size()
    }

    /// Checks that the argument `other`, which has `len` elements, has one for each index.
    pub fn check_len(self, other: &str, len: usize) -> Result<()> {
        let (name, needed) = (self.name, self.len());
        require!(len == needed, "{other} has {len} elements, but {name} has {needed}");
        Ok(())
    }

    /// The indices of `range`, unchecked. They must fit a staging buffer.
    pub fn read(self, engine: &Engine, range: Range<usize>, room: &'a mut IndexRoom) -> &'a [i32] {
        if let Some(indices) = self.view.as_slice() {
            return &indices[range];
        }
        let span = Span::along(0, &self.view.layout().axes()[0]).slice(range);
        if self.view.value_type() != ElementType::I64 {
            return Source::new(engine, self.view).absent_as(NOWHERE).read(span, &mut room.narrow);
        }
        let source = Source::new(engine, self.view).absent_as(i64::from(NOWHERE));
        let wide = source.read(span, &mut room.wide);
        let narrow = room.narrow.take(wide.len());
        vectorized!(engine.target, _isa => {
            for (narrow, &wide) in narrow.iter_mut().zip(wide) {
                *narrow = if wide.cast_unsigned() >> 31 == 0 { wide as i32 } else { NOWHERE };
            }
        });
        narrow
    }

    /// Checks the indices that are present, and reports the first that is out of range.
    pub fn check(self, engine: &Engine) -> Result<()> {
        let are_valid = |indices| are_below::<i32>(engine.target, [indices], self.limit);
        if self.len() <= SHORT_SCATTER && self.view.as_slice().is_some_and(are_valid) {
            return Ok(());
        }
        Integers::index(engine, self.name, self.view)?.check_below(engine, self.limit)
    }

    /// As [`check`](Self::check), for the indices of some `runs`.
    pub fn check_runs(self, engine: &Engine, runs: Runs<'_>) -> Result<()> {
        for round in runs.rounds(engine, 1) {
            let runs = || round.pieces(usize::MAX);
            let slices =
                self.view.as_slice::<i32>().map(|indices| runs().map(move |run| &indices[run]));
            if !slices.is_some_and(|slices| are_below(engine.target, slices, self.limit)) {
                let integers = Integers::index(engine, self.name, self.view)?;
                runs().try_for_each(|run| integers.check_range(engine, run, self.limit))?;
            }
        }
        Ok(())
    }
}

/// Checks `name[position]`, which holds `index`.
pub(super) fn check_index(name: &str, position: usize, index: i64, limit: usize) -> Result<usize> {
    let row = usize::try_from(index).ok().filter(|&row| row < limit);
    row.ok_or_else(|| Error::outside(name, position, index, limit))
}

pub(super) fn changed_meanwhile(index: Index<'_>) -> Error {
    invalid!("{} was changed by another thread during the call", index.name)
}

/// The slots that are hit, numbered from 0 in the order of their first edges.
#[derive(Default)]
pub(super) struct SlotNumbers {
    pub numbers: FxHashMap<i32, i32>,
    pub slots: Vec<i32>,
}

impl SlotNumbers {
    pub fn look_up<'s>(&self, targets: &[i32], scratch: &'s mut Scratch<i32>) -> &'s [i32] {
        let numbers = scratch.take(targets.len());
        for (number, target) in numbers.iter_mut().zip(targets) {
            *number = self.numbers.get(&(load_once(target) as i32)).copied().unwrap_or(NOWHERE);
        }
        numbers
    }
}
