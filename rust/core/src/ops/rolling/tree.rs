//! The one order in which every window's elements are merged.
//!
//! The state of the `2k` elements that end at `i` is merged from those of the `k` that end at `i - k` and at
//! `i`. A window takes one such stretch for each bit of its width, the shortest at its end. So an element
//! passes through at most 32 merges, and each level is one pass of vector code over the block.

use crate::loops::windows::Merge;
use crate::simd::Target;

/// The buffers that a tree needs.
pub(super) const BUFFERS: usize = 3;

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
        let mut buffers =
            room.chunks_exact_mut(merge.planes() * Self::pitch(self.rows * self.lanes));
        let [mut stretches, mut windows, mut spare] =
            [(); BUFFERS].map(|()| buffers.next().expect("there is room"));
        start(stretches);
        let (mut len, mut covered) = (1, 0);
        loop {
            let is_last = len > self.width / 2 || len >= self.rows;
            if merge == Merge::Greatest && is_last && self.width > len {
                // Meeting an element twice changes no extreme, so two stretches may overlap.
                self.merge(merge, [stretches, stretches], self.width - len, self.first, windows);
            } else if self.width & len != 0 && merge != Merge::Greatest || is_last {
                if covered == 0 && is_last {
                    return &mut stretches[self.first * self.lanes..];
                }
                let (later, shift) =
                    if covered == 0 { (&*stretches, self.rows) } else { (&*windows, covered) };
                self.merge(merge, [stretches, later], shift, self.first, spare);
                (windows, spare, covered) = (spare, windows, covered + len);
            }
            if is_last {
                return &mut windows[self.first * self.lanes..];
            }
            let needed = self.first.saturating_sub(self.width - 2 * len);
            self.merge(merge, [stretches, stretches], len, needed, spare);
            (stretches, spare, len) = (spare, stretches, 2 * len);
        }
    }

    /// Merges each `later` state from the row `from` on with the `earlier` one that lies `shift` rows before, if any does.
    fn merge(
        &self,
        merge: Merge,
        [earlier, later]: [&[i64]; 2],
        shift: usize,
        from: usize,
        merged: &mut [i64],
    ) {
        let (pitch, lanes) = (Self::pitch(self.rows * self.lanes), self.lanes);
        let paired = shift.clamp(from, self.rows);
        for plane in (0..merge.planes()).filter(|_| paired > from) {
            let alone = plane * pitch + from * lanes..plane * pitch + paired * lanes;
            merged[alone.clone()].copy_from_slice(&later[alone]);
        }
        if paired < self.rows {
            let states = [&earlier[(paired - shift) * lanes..], &later[paired * lanes..]];
            merge.apply(
                self.target,
                states,
                pitch,
                (self.rows - paired) * lanes,
                &mut merged[paired * lanes..],
            );
        }
    }
}
