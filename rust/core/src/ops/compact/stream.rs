//! Inputs and outputs as streams of rows, and the two passes that let threads share a compaction.

use std::ops::Range;

use crate::base::element::Element;
use crate::base::error::{Result, out_of_bounds};
use crate::base::heap::try_with_capacity;
use crate::base::lender;
use crate::base::ranges::pieces;
use crate::base::scratch::Scratch;
use crate::base::tuning::STAGE;
use crate::exec::{Crew, Engine};
use crate::view::{Layout, Sink, Source, Span, Walk};

/// A view as `len` rows of `width` elements, in row-major order.
pub(super) struct Stream<Port> {
    pub port: Port,
    pub len: usize,
    pub width: usize,
    walk: Walk,
}

pub(super) type Reader<'a, T> = Stream<Source<'a, T>>;
pub(super) type Writer<'a> = Stream<Sink<'a>>;

impl<Port> Stream<Port> {
    /// The rows along the first axis of `layout`, which must have one.
    pub fn new(port: Port, layout: &Layout) -> Self {
        Self::shaped(port, layout.walk(), layout.axes()[0].len, layout.row_len())
    }

    pub fn shaped(port: Port, walk: Walk, len: usize, width: usize) -> Self {
        Self { port, len, width, walk }
    }

    pub fn rows(&self, rows: Range<usize>) -> Span<'_> {
        self.walk.span(rows.start * self.width..rows.end * self.width)
    }

    /// The elements from row `first` to the end of the view, a ragged end included.
    pub fn rest(&self, first: usize) -> Span<'_> {
        self.walk.span(first * self.width..self.walk.len())
    }

    /// Whether rows are so long that they are moved one at a time, in pieces.
    pub fn is_wide(&self) -> bool {
        self.width > STAGE
    }

    /// How many rows fit the staging buffer.
    pub fn rows_per_piece(&self) -> usize {
        (STAGE / self.width.max(1)).max(1)
    }
}

impl Writer<'_> {
    /// Copies row `from` of `input` to row `to`.
    ///
    /// # Safety
    ///
    /// Nothing else may use row `to`.
    pub unsafe fn copy_row<T: Element>(
        &self,
        input: &Reader<'_, T>,
        from: usize,
        to: usize,
        stage: &mut Scratch<T>,
    ) {
        // SAFETY: the caller has the row alone.
        let row = unsafe { self.port.claim(self.rows(to..to + 1)) };
        row.transfer(&input.port, input.rows(from..from + 1), stage);
    }
}

/// Some rows of one input stream.
#[derive(Clone)]
pub(super) struct Stretch {
    pub stream: usize,
    pub rows: Range<usize>,
}

/// An operation that turns each input row into some number of output rows.
pub(super) trait Compaction: Sync {
    /// The number of output rows that `part` gives. It saturates.
    fn count(&self, part: &Stretch) -> Result<usize>;

    /// Writes the output of `part` from the start of `room`, as far as it fits, and returns where
    /// it ends.
    ///
    /// # Safety
    ///
    /// Nothing else may use the output rows of `room`.
    unsafe fn write(&self, part: &Stretch, room: Range<usize>) -> usize;
}

/// What is known of a compaction before it starts.
pub(super) struct Job<'a> {
    /// The number of rows of each input stream.
    pub lens: &'a [usize],
    /// The number of rows that the output has room for.
    pub capacity: usize,
    /// Whether each row gives one at most, and can't be refused.
    pub only_drops: bool,
    /// The size of a row of the output.
    pub row_bytes: usize,
}

impl Job<'_> {
    /// Counts the output of each part, checks that all of it fits, and then writes each part where
    /// the scan of the counts puts it. Returns the number of rows written.
    pub fn run(
        &self,
        engine: &Engine,
        crew: Crew<'_>,
        compaction: &dyn Compaction,
    ) -> Result<usize> {
        let total = self.lens.iter().fold(0_usize, |sum, &len| sum.saturating_add(len));
        let part_len = crew.task_len(total).saturating_add(63) & !63;
        let parts = self.lens.iter().enumerate().flat_map(|(stream, &len)| {
            pieces(0..len, part_len).map(move |rows| Stretch { stream, rows })
        });
        if crew.is_alone() && self.only_drops && self.row_bytes > 0 && total <= self.capacity {
            return Ok(parts.fold(0, |end, part| {
                // SAFETY: each part borrows its slices itself, and this thread works alone.
                unsafe {
                    lender::pause_before(part.rows.len().saturating_mul(self.row_bytes));
                    compaction.write(&part, end..self.capacity)
                }
            }));
        }
        let mut tasks = try_with_capacity(total / part_len + self.lens.len())?;
        tasks.extend(parts.map(|part| (part, Ok(0), 0)));
        crew.run(tasks.iter_mut(), |(part, count, _)| *count = compaction.count(part));
        let mut end = 0_usize;
        for (_, count, start) in &mut tasks {
            *start = end;
            end = end.saturating_add(count.clone()?);
        }
        if end > self.capacity {
            let needed = if end > isize::MAX as usize {
                "more than 2^63 - 1".to_owned()
            } else {
                end.to_string()
            };
            return Err(out_of_bounds!(
                "out has room for {} rows, but the result has {needed}",
                self.capacity
            ));
        }
        if self.row_bytes > 0 {
            // A few counts may make most of the output, so only now is the work known.
            let longest =
                tasks.iter().filter_map(|(_, count, _)| count.clone().ok()).max().unwrap_or(0);
            let crew = if self.only_drops {
                crew
            } else {
                drop(crew);
                engine.crew(end * self.row_bytes)
            };
            let crew = crew.with_longest_task(longest * self.row_bytes);
            crew.run(tasks.into_iter(), |(part, count, start)| {
                // SAFETY: the scan of the counts gives each part rows of its own.
                unsafe { compaction.write(&part, start..start + count.unwrap_or(0)) };
            });
        }
        Ok(end)
    }
}
