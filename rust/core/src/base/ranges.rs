//! Cutting ranges.

use std::ops::Range;

/// Cuts `range` into consecutive pieces of `len`, the last one possibly shorter.
pub(crate) fn pieces(
    range: Range<usize>,
    len: usize,
) -> impl DoubleEndedIterator<Item = Range<usize>> + ExactSizeIterator + Clone {
    // Most ranges are one piece, and a short call would notice the division.
    let count = if range.len() <= len { range.len().min(1) } else { range.len().div_ceil(len) };
    let starts = (0..count).map(move |index| range.start + index * len);
    starts.map(move |start| start..range.end.min(start.saturating_add(len)))
}

/// Cuts a matrix into blocks of at most `limit` elements, and visits the corner and the shape of each.
/// If its memory `is_crossed`, and so runs down the columns, they are tall enough to use up cache lines.
pub(crate) fn for_each_block(
    [rows, columns]: [usize; 2],
    is_crossed: bool,
    limit: usize,
    mut visit: impl FnMut([usize; 2], [usize; 2]),
) {
    let (height, width) = if rows * columns <= limit {
        (rows, columns)
    } else {
        let width = columns.min(limit / if is_crossed { rows.min(32) } else { 1 });
        (limit / width, width)
    };
    for rows in pieces(0..rows, height) {
        for columns in pieces(0..columns, width) {
            visit([rows.start, columns.start], [rows.len(), columns.len()]);
        }
    }
}
