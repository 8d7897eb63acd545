//! Scanning groups of consecutive rows.

use std::ops::Range;

use super::batch::TINY_LINE;
use super::{Buffers, Scanner};
use crate::call::Scratch;
use crate::op::{Operator, with_operator};
use crate::segments::{Segments, group_rows};
use crate::view::{Axis, Region, STAGE, Sink, Span, Walk};
use crate::{Element, Engine};

impl<T: Element> Scanner<'_, T> {
    /// Scans each segment of the rows that `from` and `to` describe.
    ///
    /// # Safety
    ///
    /// Nothing else may use the elements of `to`, and they must be distinct.
    pub unsafe fn segments(
        &self,
        engine: &Engine,
        segments: &Segments<'_>,
        is_reversed: bool,
        from: &[Axis],
        (sink, to): (Sink<'_, T>, &[Axis]),
    ) {
        let (from_row, to_row) = Walk::pair_in_memory_order(&from[1..], &to[1..]);
        // A reverse scan is a forward one over the rows counted from the far end.
        let (mut from_steps, mut to_steps, row_count) = (from[0], to[0], from[0].len);
        let (from_start, to_start) =
            if is_reversed { (from_steps.flip(), to_steps.flip()) } else { (0, 0) };
        let (from_steps, to_steps) =
            (Span::along(from_start, &from_steps), Span::along(to_start, &to_steps));
        let turned = |rows: Range<usize>| {
            if is_reversed { row_count - rows.end..row_count - rows.start } else { rows }
        };
        let (width, tile) = (from_row.len(), self.kernel.tile());
        let short = (STAGE / width).min(if width == 1 { self.kernel.span(2) } else { usize::MAX });
        segments.for_each(engine, |_, mut bounds| {
            let mut buffers = Buffers::default();
            while let [start, _, ..] = *bounds {
                let mut fitting =
                    bounds.partition_point(|&bound| (bound - start) as usize <= short);
                if width > 1 {
                    fitting = 1 + group_rows(&bounds[..fitting])
                        .take_while(|rows| rows.len() <= tile)
                        .count();
                }
                // Short groups share one read and one write.
                let groups = fitting.max(2) - 1;
                let window = turned(start as usize..bounds[groups] as usize);
                let from =
                    Region { rows: from_steps.slice(window.clone()), columns: from_row.all() };
                let to = Region { rows: to_steps.slice(window.clone()), columns: to_row.all() };
                // SAFETY: each row belongs to one group, and the caller has all of them alone.
                let to = unsafe { sink.claim(to) };
                if fitting > 1 {
                    let values = self.source.read(from, &mut buffers.input);
                    let parts = group_rows(&bounds[..fitting]).map(turned).map(|rows| {
                        (rows.start - window.start) * width..(rows.end - window.start) * width
                    });
                    to.write(&mut buffers.output, |out| {
                        self.short_groups(width, parts, values, out, &mut buffers.prefixes)
                    });
                } else {
                    self.lines(engine, from.transposed(), to.transposed());
                }
                bounds = &bounds[groups..];
            }
        });
    }

    /// Scans down the dense rows in each of `parts`, which have at most a tile of them unless the
    /// `width` is one.
    fn short_groups(
        &self,
        width: usize,
        parts: impl Iterator<Item = Range<usize>>,
        values: &[T],
        out: &mut [T],
        scratch: &mut Scratch<T>,
    ) {
        let tiny = if width == 1 { (2 * TINY_LINE).min(self.kernel.tile()) } else { usize::MAX };
        with_operator!(self.kernel.op, O => for part in parts.filter(|part| !part.is_empty()) {
            let (values, out) = (&values[part.clone()], &mut out[part]);
            if values.len() <= tiny {
                scan_down::<T, O>(self.is_exclusive, width, values, out);
            } else {
                self.short_rows(values.len(), values, out, scratch);
            }
        });
    }
}

/// Scans each column of one or more dense rows, a value at a time.
#[inline(always)]
fn scan_down<T: Element, O: Operator>(
    is_exclusive: bool,
    width: usize,
    mut values: &[T],
    mut out: &mut [T],
) {
    if is_exclusive {
        out.split_off_mut(..width).expect("there is a row").fill(O::identity());
        values = &values[..out.len()];
    }
    let Some(first_row) = values.get(..width) else { return };
    if width < 8 {
        for (column, &first) in first_row.iter().enumerate() {
            // The result of one value is that value, untouched.
            out[column] = first;
            let (mut total, mut at) = (O::apply(O::identity(), first), column + width);
            while let Some(&value) = values.get(at) {
                total = O::apply(total, value);
                out[at] = total;
                at += width;
            }
        }
        return;
    }
    out[..width]
        .iter_mut()
        .zip(first_row)
        .for_each(|(out, &first)| *out = O::apply(O::identity(), first));
    for start in (width..values.len()).step_by(width) {
        let (above, row) = out[start - width..start + width].split_at_mut(width);
        for ((out, &above), &value) in row.iter_mut().zip(&*above).zip(&values[start..]) {
            *out = O::apply(above, value);
        }
    }
    out[..width].copy_from_slice(first_row);
}
