//! Long sequences in tile order, which threads share in whole blocks.

use std::ops::Range;

use crate::{base::*, groups::*, loops::*, view::*};

/// Splits `members`, which come next for `sequence`, into the rest of the open block, whole blocks, and
/// what is left.
pub(super) fn split_at_blocks<T: Element>(
    sequence: &impl Sequence<T>,
    members: Range<usize>,
) -> [Range<usize>; 3] {
    let (block, count) = (sequence.kernel().span(BLOCK_LEVEL), sequence.count());
    let head = members.end.min(members.start + count.next_multiple_of(block) - count);
    let tail = members.end - (members.end - head) % block;
    [members.start..head, head..tail, tail..members.end]
}

/// The total of each block of the only group of `batch`, which has whole ones.
pub(super) fn total_blocks<'s, T: Element, S: Sequence<T>>(
    kernel: Kernel<T>,
    batch: &mut Batch<'_>,
    source: &Source<'_, T>,
    room: &'s mut Scratch<i64>,
) -> &'s [S::Total] {
    let block = kernel.span(BLOCK_LEVEL);
    let totals = room.take_any(batch.part.members.len() / block);
    batch.map(block, totals, &|part, totals| S::total_blocks(kernel, source, part.line(0), totals));
    totals
}

/// Feeds the only group of `batch` to `sequence`.
pub fn extend<T: Element, S: Sequence<T>>(sequence: &mut S, batch: &mut Batch, source: &Source<T>) {
    let (kernel, part) = (sequence.kernel(), batch.part.clone());
    if !kernel.is_streaming && !batch.is_cut() {
        return sequence.take(source, part.line(0));
    }
    let ranges = split_at_blocks(sequence, part.members.clone());
    let [head, blocks, tail] = ranges.map(|members| part.with_members(members));
    sequence.take(source, head.line(0));
    batch.narrowed(blocks).in_rounds(ROUND_BLOCKS * kernel.span(BLOCK_LEVEL), &mut |round| {
        sequence.take_blocks(total_blocks::<T, S>(kernel, round, source, &mut Scratch::default()));
    });
    sequence.take(source, tail.line(0));
}
