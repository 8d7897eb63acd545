//! Scanning groups of consecutive rows.

use std::ops::Range;

use super::batch::Lines;
use super::{Buffers, Scanner};
use crate::segments::{Segments, group_rows};
use crate::view::{Axis, STAGE, Span, Walk};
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
        to: &[Axis],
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
        let short = STAGE.min(self.kernel.span(2));
        segments.for_each(engine, |_, mut bounds| {
            let mut buffers = Buffers::default();
            while let [start, end, ..] = *bounds {
                let fitting = bounds.partition_point(|&bound| (bound - start) as usize <= short);
                if from_row.len() == 1 && fitting > 1 {
                    // Short groups of single values share one read and one write.
                    let window = turned(start as usize..bounds[fitting - 1] as usize);
                    let values =
                        self.source.read(from_steps.slice(window.clone()), &mut buffers.input);
                    let fill = |out: &mut [T]| {
                        for rows in group_rows(&bounds[..fitting])
                            .map(turned)
                            .filter(|rows| !rows.is_empty())
                        {
                            let part = rows.start - window.start..rows.end - window.start;
                            self.short_rows(
                                part.len(),
                                &values[part.clone()],
                                &mut out[part],
                                &mut buffers.prefixes,
                            );
                        }
                    };
                    // SAFETY: each row belongs to one group, and a shared input is staged.
                    unsafe {
                        self.sink.write(to_steps.slice(window.clone()), &mut buffers.output, fill)
                    };
                    bounds = &bounds[fitting - 1..];
                    continue;
                }
                let rows = turned(start as usize..end as usize);
                let from = Lines { starts: from_row.all(), steps: from_steps.slice(rows.clone()) };
                let to = Lines { starts: to_row.all(), steps: to_steps.slice(rows) };
                // SAFETY: each row belongs to one group.
                unsafe { self.lines(engine, from, to) };
                bounds = &bounds[1..];
            }
        });
    }
}
