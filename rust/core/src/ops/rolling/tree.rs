//! The one order in which every window's elements are merged.
//!
//! The state of the `2k` elements that end at `i` is merged from those of the `k` that end at `i - k` and at
//! `i`. A window takes one such stretch for each bit of its width, the shortest at its end. So an element
//! passes through at most 32 merges, and each level is one pass of vector code over the block.

use crate::{loops::windows::Merge, simd::*};

/// The buffers that a tree needs.
pub(super) const BUFFERS: usize = 2;

/// A block of states: rows of `lanes`, one for each line.
#[derive(Clone, Copy)]
pub(super) struct Tree {
    pub target: Target,
    pub width: usize,
    pub lanes: usize,
    pub rows: usize,
    /// The first row whose window is wanted. Either its window is all in the block, or the block starts the line.
    pub first: usize,
}

impl Tree {
    /// The states in a plane, which starts in other cache sets than the one before it.
    pub fn pitch(len: usize) -> usize {
        len.next_multiple_of(16) + 8
    }

    /// Lets `start` fill the planes with the states of single elements, and returns those of the windows,
    /// from the first that is wanted.
    pub fn grow<'r>(
        &self,
        merge: Merge,
        room: &'r mut [i64],
        start: impl FnOnce(&mut [i64]),
    ) -> &'r mut [i64] {
        let (width, pitch) = (self.width, Self::pitch(self.rows * self.lanes));
        let (stretches, windows) =
            room[..BUFFERS * merge.planes() * pitch].split_at_mut(merge.planes() * pitch);
        // Each state from the row `from` on takes in the one that lies `shift` rows before it, if any does.
        let pass = |earlier: Option<&[i64]>, shift: usize, from: usize, states: &mut [i64]| {
            if shift.max(from) < self.rows {
                let places = shift.max(from) * self.lanes..self.rows * self.lanes;
                merge.apply(self.target, earlier, shift * self.lanes, states, places);
            }
        };
        start(stretches);
        let (mut len, mut covered, wanted) = (1, 0, self.first * self.lanes);
        while len <= width / 2 && len < self.rows {
            // Meeting an element twice changes no extreme, so two long stretches make up its window.
            if width & len != 0 && merge != Merge::Greatest {
                match covered {
                    0 => windows[wanted..].copy_from_slice(&stretches[wanted..]),
                    _ => pass(Some(stretches), covered, self.first, windows),
                }
                covered += len;
            }
            pass(None, len, self.first.saturating_sub(width - 2 * len), stretches);
            len *= 2;
        }
        if covered > 0 {
            pass(Some(stretches), covered, self.first, windows);
        } else if merge == Merge::Greatest && width > len {
            pass(None, width - len, self.first, stretches);
        }
        &mut (if covered > 0 { windows } else { stretches })[wanted..]
    }
}
