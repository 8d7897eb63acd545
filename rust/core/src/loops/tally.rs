//! The running state of tile order.
//!
//! Tile order is a tree with 128 children to a node, and only its right edge is ever needed: the
//! total of the open tile at each level. Level 0 takes values, level 1 takes the totals of full
//! tiles, and so on. Sums, scans, staged pieces and threads all feed this state.
//!
//! The result so far is `open[4] + (open[3] + (open[2] + (open[1] + open[0])))`. A level that holds
//! only the identity changes nothing, since a total that began at `+0.0` is never `-0.0`.

use super::Kernel;
use crate::base::*;

/// Enough for [`MAX_ELEMENTS`](crate::MAX_ELEMENTS).
pub(crate) const LEVELS: usize = 5;

/// The tile-order state of `width` sequences that advance together.
#[derive(Clone)]
pub(crate) struct Tally<T, Open = [T; LEVELS]> {
    pub kernel: Kernel<T>,
    /// The first value of a single sequence. Alone, it is the result, even if it is `-0.0`.
    pub first: T,
    count: usize,
    width: usize,
    /// A row of `width` totals for each level.
    open: Open,
}

impl<T: Element> Tally<T> {
    /// The state of one sequence.
    pub fn new(kernel: Kernel<T>) -> Self {
        Self::resume(kernel, 0, kernel.identity(), [kernel.identity(); LEVELS])
    }

    /// The state of one sequence that has had `count` values.
    pub fn resume(kernel: Kernel<T>, count: usize, first: T, open: [T; LEVELS]) -> Self {
        Self { kernel, first, count, width: 1, open }
    }

    /// The state of `width` sequences, of at most `len` values each.
    pub fn of_columns(
        kernel: Kernel<T>,
        width: usize,
        len: usize,
        memory: &mut Scratch<T>,
    ) -> Tally<T, &mut [T]> {
        let is_reached = |&level: &usize| kernel.is_ordered() && kernel.span(level) <= len;
        let levels = 1 + (1..LEVELS).take_while(is_reached).count();
        let open = memory.take(levels * width);
        open.fill(kernel.identity());
        Tally { kernel, first: kernel.identity(), count: 0, width, open }
    }

    /// Feeds a single sequence the `entries` of `level`, one at a time.
    pub fn feed(&mut self, level: usize, mut entries: &[T]) {
        while !entries.is_empty() {
            let (now, later) = entries.split_at(entries.len().min(self.room(level)));
            let slot = if self.kernel.is_ordered() { level } else { 0 };
            self.open[slot] = self.kernel.serial(self.open[slot], now);
            self.advance(level, now.len());
            entries = later;
        }
    }

    /// The result of a single sequence.
    pub fn result(&self) -> T {
        match self.count {
            1 => self.first,
            _ => self.kernel.serial(self.open[0], &self.open[1..]),
        }
    }
}

impl<T: Element, Open: AsRef<[T]> + AsMut<[T]>> Tally<T, Open> {
    /// How many values each sequence has had.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The totals of all levels, from level 0 up.
    pub fn open(&mut self) -> &mut [T] {
        self.open.as_mut()
    }

    /// How many more entries the open tile at `level` takes.
    pub fn room(&self, level: usize) -> usize {
        if !self.kernel.is_ordered() || level == LEVELS - 1 {
            return usize::MAX;
        }
        let tile = self.kernel.tile();
        tile - (self.count >> self.kernel.span(level).trailing_zeros() & (tile - 1))
    }

    /// Notes that `entries` were combined into the open tile at `level`, which had room for them,
    /// and closes the tiles that are now full. All lower levels must be empty.
    pub fn advance(&mut self, level: usize, entries: usize) {
        let fills_tile = entries == self.room(level);
        self.count += entries * self.kernel.span(level);
        if fills_tile {
            self.close_from(level);
        }
    }

    fn close_from(&mut self, lowest: usize) {
        let (kernel, width) = (self.kernel, self.width);
        let is_full = |level: &usize| self.count.is_multiple_of(kernel.span(level + 1));
        for level in (lowest..LEVELS - 1).take_while(is_full) {
            let (full, above) = self.open.as_mut()[level * width..].split_at_mut(width);
            kernel.combine(&mut above[..width], full);
            full.fill(kernel.identity());
        }
    }

    /// The result of each sequence, but for a lone `-0.0`, which comes out as `+0.0`.
    pub fn results(&self, results: &mut [T]) {
        let (lowest, above) = self.open.as_ref().split_at(self.width);
        results.copy_from_slice(lowest);
        for level in above.chunks_exact(self.width) {
            self.kernel.combine(results, level);
        }
    }
}
