//! The numbers of a scatter's edges, and the rounds between which a call may pause.

use std::ops::Range;

use crate::{base::*, exec::Engine};

/// Cuts `0..len` into rounds of single elements that each miss the cache, and pauses before each.
pub(super) fn rounds(engine: &Engine, len: usize) -> impl Iterator<Item = Range<usize>> + use<> {
    engine.rounds(0..len, LINE)
}

/// The numbers of some edges, in the order in which they are visited.
#[derive(Clone, Copy)]
pub(super) struct Runs<'a> {
    /// The first run, from which rounds are taken.
    start: usize,
    end: usize,
    later: &'a [Range<usize>],
    /// The edges in all. The runs may have more, which are left out.
    pub len: usize,
}

impl<'a> Runs<'a> {
    /// The first `len` edges.
    pub fn first(len: usize) -> Self {
        Self { start: 0, end: len, later: &[], len }
    }

    pub fn listed(runs: &'a [Range<usize>]) -> Self {
        let len = runs.iter().fold(0_usize, |len, run| len.saturating_add(run.len()));
        Self { start: 0, end: 0, later: runs, len }
    }

    /// The first run that has edges, cut to `most` of them, which are removed.
    fn take_run(&mut self, most: usize) -> Option<Range<usize>> {
        if self.len == 0 {
            return None;
        }
        while self.start == self.end {
            Range { start: self.start, end: self.end } = *self.later.split_off_first()?;
        }
        let (start, len) = (self.start, (self.end - self.start).min(self.len).min(most));
        self.start += len;
        self.len -= len;
        Some(start..start + len)
    }

    /// The runs, cut so that none has more than `most` edges.
    pub fn pieces(mut self, most: usize) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || self.take_run(most))
    }

    /// Removes the first edges, at most `most` of them.
    pub fn take_front(&mut self, most: usize) -> Option<Self> {
        let front = Self { len: self.len.min(most), ..*self };
        let mut left = front.len;
        while left > 0 {
            left -= self.take_run(left)?.len();
        }
        (front.len > 0).then_some(front)
    }

    /// Cuts edges that carry `width` elements each into rounds, and pauses before each.
    pub fn rounds(mut self, engine: &Engine, width: usize) -> impl Iterator<Item = Self> + use<'a> {
        let rounds = engine.rounds(0..self.len, width.saturating_mul(LINE));
        rounds.map_while(move |round| self.take_front(round.len()))
    }

    /// The edges after the first `count`.
    pub fn skip(mut self, count: usize) -> Self {
        self.take_front(count);
        self
    }
}
