//! Taking a row from each stream in turn.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::stream::{Reader, Writer};
use crate::base::element::Element;
use crate::base::ranges::pieces;
use crate::base::scratch::Scratch;
use crate::base::tuning::STAGE;
use crate::loops::compact::moves::{spread_rows, zip_values};
use crate::simd::Target;

/// Interleaves some `rows` of all `inputs`, whose rows are not empty.
///
/// # Safety
///
/// Nothing else may use the output rows that they go to.
pub(super) unsafe fn interleave<T: Element>(
    target: Target,
    inputs: &[Reader<'_, T>],
    rows: Range<usize>,
    out: &Writer<'_>,
) {
    let (streams, width) = (inputs.len(), out.width);
    let [mut stage, mut second_stage, mut out_stage] = <[Scratch<T>; 3]>::default();
    if streams * width > 4 * STAGE {
        for row in rows {
            for (stream, input) in inputs.iter().enumerate() {
                // SAFETY: the caller has the row alone.
                unsafe { out.copy_row(input, row, row * streams + stream, &mut stage) };
            }
        }
        return;
    }
    for rows in pieces(rows, STAGE.div_ceil(streams * width)) {
        let fill = |slots: &mut [T]| {
            if let ([first, second], 1) = (inputs, width) {
                let first = first.port.read(first.rows(rows.clone()), &mut stage);
                let second = second.port.read(second.rows(rows.clone()), &mut second_stage);
                return zip_values(target, first, second, slots);
            }
            let row_bytes = width * size_of::<T>();
            for (stream, input) in inputs.iter().enumerate() {
                let values = cast_slice(input.port.read(input.rows(rows.clone()), &mut stage));
                spread_rows(
                    row_bytes,
                    values,
                    cast_slice_mut(&mut slots[stream * width..]),
                    streams * row_bytes,
                );
            }
        };
        // SAFETY: the caller has these rows alone.
        unsafe {
            out.port.write(out.rows(rows.start * streams..rows.end * streams), &mut out_stage, fill)
        };
    }
}
