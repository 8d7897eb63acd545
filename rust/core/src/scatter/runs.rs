//! Which edges a call visits, and the rounds into which a long call is cut.

use std::ops::Range;

use crate::Engine;
use crate::call::lender;
use crate::exec::pieces;

/// The elements that are handled between two pauses. They take about 20 ms if each misses the cache.
const ROUND: usize = 1 << 20;

/// Fewer elements than this are not worth asking the lender about.
pub(super) const SHORT: usize = 1 << 14;

/// How many rows of `width` elements make a round.
pub(super) fn round_len(engine: &Engine, width: usize) -> usize {
    (ROUND / engine.weigh(width)).max(1)
}

/// Cuts `0..len` into rounds of single elements, and pauses before each.
pub(super) fn rounds(engine: &Engine, len: usize) -> impl Iterator<Item = Range<usize>> + use<> {
    let is_long = engine.weigh(len) > SHORT;
    pieces(0..len, round_len(engine, 1)).inspect(move |_| {
        if is_long {
            lender::pause();
        }
    })
}

/// The numbers of some edges, in the order in which they are visited.
#[derive(Clone, Copy)]
pub(super) struct Runs<'a> {
    /// The first run, from which rounds are taken.
    start: usize,
    end: usize,
    later: &'a [Range<usize>],
    /// The edges in all. The runs may have more, which are left out.
    len: usize,
}

impl<'a> Runs<'a> {
    #[inline]
    pub fn single(run: Range<usize>) -> Self {
        Self { start: run.start, end: run.end, later: &[], len: run.len() }
    }

    pub fn listed(runs: &'a [Range<usize>]) -> Self {
        let len = runs.iter().fold(0_usize, |len, run| len.saturating_add(run.len()));
        Self { start: 0, end: 0, later: runs, len }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.len
    }

    /// The first run that has edges, cut to `most` of them, which are removed.
    #[inline]
    pub fn take_run(&mut self, most: usize) -> Option<Range<usize>> {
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
    #[inline]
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
    pub fn rounds(mut self, engine: &Engine, width: usize) -> impl Iterator<Item = Self> {
        let is_long = engine.weigh(self.len.saturating_mul(width)) > SHORT;
        let most = round_len(engine, width);
        std::iter::from_fn(move || self.take_front(most)).inspect(move |round| {
            if is_long {
                lender::pause();
                // One row can be longer than a round should be.
                lender::expect(round.len * width * size_of::<f64>());
            }
        })
    }

    /// The edges after the first `count`.
    pub fn skip(mut self, count: usize) -> Self {
        self.take_front(count);
        self
    }
}
