//! Prefetching what comes next, a few cache lines at a time, from a loop that works on something else.

use super::prefetch_later;
use crate::base::*;

/// Evenly spaced runs of memory, which need not be valid.
#[derive(Clone, Copy)]
pub(crate) struct Ahead {
    run: *const u8,
    next: usize,
    len: usize,
    runs: usize,
    pitch: isize,
}

impl Ahead {
    pub const NOTHING: Self = Self { run: std::ptr::null(), next: 0, len: 0, runs: 0, pitch: 0 };

    /// That many `runs` of `len` bytes, which start `pitch` bytes apart.
    pub fn new(start: *const u8, len: usize, runs: usize, pitch: isize) -> Self {
        let (len, runs) = if pitch == len as isize { (len * runs, 1) } else { (len, runs) };
        // A run's first line is most often the last of what was read before it.
        Self { run: start.wrapping_add(LINE - 1), next: 0, len, runs, pitch }
    }

    /// Asks for the next `LINES` lines.
    #[inline(always)]
    pub fn fetch<const LINES: usize>(&mut self) {
        if self.runs > 0 {
            prefetch_later(self.run.wrapping_add(self.next), LINES * LINE);
            self.next += LINES * LINE;
            if self.next >= self.len {
                self.run = self.run.wrapping_offset(self.pitch);
                (self.next, self.runs) = (0, self.runs - 1);
            }
        }
    }
}
