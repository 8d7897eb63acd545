//! Stream compaction: dropping, repeating and interleaving rows along the first axis, in order.
//!
//! These only move data, so they are compiled for each element width and not for each type. Here are their
//! inputs and outputs as streams of rows, and the two passes that let threads share them.

mod filter;
mod spread;

use std::ops::Range;

use crate::{base::*, exec::*, view::*};
pub(crate) use filter::Mask;

/// The bits of an input, as rows of `width` elements.
struct Reader<'a, T> {
    source: Source<'a, T>,
    walk: Walk,
    width: usize,
}

impl<'a, T: Element> Reader<'a, T> {
    fn new(engine: &Engine, view: &'a View<'_>) -> Self {
        let layout = view.layout();
        Self { source: Source::bits(engine, view), walk: layout.walk(), width: layout.row_len() }
    }

    fn span(&self, rows: Range<usize>) -> Span<'_> {
        self.walk.span(rows.start * self.width..rows.end * self.width)
    }

    fn read<'s>(&'s self, rows: Range<usize>, stage: &'s mut Scratch<T>) -> &'s [T] {
        self.source.read(self.span(rows), stage)
    }

    /// The elements of `rows` that one step reads: all of them, but only the first of a wide row.
    fn read_step<'s>(&'s self, rows: Range<usize>, stage: &'s mut Scratch<T>) -> &'s [T] {
        let span = self.span(rows);
        self.source.read(if self.is_wide() { span.slice(0..1) } else { span }, stage)
    }

    /// Fills the next row of `room`, if there is one, with a `row`.
    fn copy_row(&self, row: usize, room: &mut Room<'_>, stage: &mut Scratch<T>) {
        if room.len() > 0 {
            room.take(1).transfer(&self.source, self.span(row..row + 1), stage);
        }
    }

    /// Whether rows are so long that they are moved one at a time, in pieces.
    fn is_wide(&self) -> bool {
        self.width > STAGE
    }

    /// How many rows fit the staging buffer.
    fn rows_per_piece(&self) -> usize {
        (STAGE / self.width.max(1)).max(1)
    }
}

/// An output with room for `capacity` rows of `width` elements, in row-major order.
struct Writer<'a> {
    engine: &'a Engine,
    sink: Sink<'a>,
    walk: Walk,
    capacity: usize,
    width: usize,
    /// The rows of all inputs together.
    input_rows: usize,
}

/// Rows of the output that one task has alone, and fills from the front.
struct Room<'a> {
    out: &'a Writer<'a>,
    rows: Range<usize>,
}

impl Room<'_> {
    /// Removes the first `count` rows, or as many as are left.
    fn take(&mut self, count: usize) -> Claim<'_> {
        let (Writer { sink, walk, width, .. }, start) = (self.out, self.rows.start);
        self.rows.start += count.min(self.len());
        // SAFETY: the room has its rows alone, and an input that shares their memory is staged.
        unsafe { sink.claim(walk.span(start * width..self.rows.start * width)) }
    }

    fn len(&self) -> usize {
        self.rows.len()
    }
}

impl<'a> Writer<'a> {
    /// Checks that all `streams` have the type of `out`, which is writable, and rows of one shape that
    /// it can hold.
    fn new<'s>(
        engine: &'a Engine,
        streams: impl IntoIterator<Item = &'s Layout>,
        out: &'a mut ViewMut<'_>,
    ) -> Result<Self> {
        let (layout, mut shape, mut input_rows) = (out.layout(), None, 0_usize);
        for (index, stream) in streams.into_iter().enumerate() {
            let (first, row) = stream.rows("a stream")?;
            let (own, found) = (stream.element_type(), layout.element_type());
            let needed = own.as_number();
            require!(found == needed || found == own, "out holds {found}, but must hold {needed}");
            let expected = *shape.get_or_insert(row);
            require!(
                same_shape(row, expected),
                "streams[{index}] has rows of shape {:?}, but streams[0] has {:?}",
                Axis::lengths(row),
                Axis::lengths(expected)
            );
            input_rows = input_rows.saturating_add(first.len);
        }
        let row = shape.map_or_else(|| layout.rows("out").map(|(_, row)| row), Ok)?;
        let (walk, width, capacity) = (layout.walk(), Axis::count(row), layout.row_capacity(row)?);
        Ok(Self { engine, sink: Sink::new(engine, out), walk, capacity, width, input_rows })
    }

    fn row_bytes(&self) -> usize {
        self.width.saturating_mul(self.sink.element().width())
    }

    /// The work of reading every input row, and writing it.
    fn cost(&self) -> usize {
        self.input_rows.saturating_mul(self.row_bytes()).saturating_mul(2)
    }

    /// # Safety
    ///
    /// Nothing else may use the `rows`.
    unsafe fn room(&self, rows: Range<usize>) -> Room<'_> {
        Room { out: self, rows }
    }

    fn too_short(&self, needed: impl std::fmt::Display) -> Error {
        out_of_bounds!("out has room for {} rows, but the result has {needed}", self.capacity)
    }

    /// Turns each row of streams with some `lens` into any number of rows, and returns how many it wrote.
    /// If it `only_drops`, each gives one at most, and can't be refused.
    ///
    /// It has `count` give the output of each part, saturating, and checks that all of it fits. Then it
    /// has `write` put each part where the scan of the counts says. A part is some rows of one stream.
    fn compact(
        &self,
        crew: Crew<'_>,
        lens: &[usize],
        only_drops: bool,
        count: &(dyn Fn(usize, Range<usize>) -> Result<usize> + Sync),
        write: &(dyn Fn(usize, Range<usize>, &mut Room<'_>) + Sync),
    ) -> Result<usize> {
        let total = lens.iter().fold(0_usize, |sum, &len| sum.saturating_add(len));
        let part_len = crew.task_len(total).saturating_add(63) & !63;
        let parts_of = |stream| pieces(0..lens[stream], part_len).map(move |rows| (stream, rows));
        let (parts, row_bytes) = ((0..lens.len()).flat_map(parts_of), self.row_bytes());
        if crew.is_alone() && only_drops && row_bytes > 0 && total <= self.capacity {
            // SAFETY: this thread works alone.
            let mut room = unsafe { self.room(0..self.capacity) };
            parts.for_each(|(stream, rows)| {
                // SAFETY: each part borrows its slices itself.
                unsafe { lender::pause_before(rows.len().saturating_mul(row_bytes)) };
                write(stream, rows, &mut room);
            });
            return Ok(room.rows.start);
        }
        let mut tasks = try_with_capacity(total / part_len + lens.len())?;
        tasks.extend(parts.map(|(stream, rows)| (stream, rows, Ok(0), 0..0)));
        crew.run(tasks.iter_mut(), |(stream, rows, len, _)| *len = count(*stream, rows.clone()));
        let (mut end, mut longest) = (0_usize, 0);
        for (.., len, room) in &mut tasks {
            *room = end..end.saturating_add(len.clone()?);
            (end, longest) = (room.end, longest.max(room.len()));
        }
        if end > isize::MAX as usize {
            return Err(self.too_short("more than 2^63 - 1"));
        } else if end > self.capacity {
            return Err(self.too_short(end));
        } else if row_bytes == 0 {
            return Ok(end);
        }
        // A few counts may make most of the output, so only now is the work known.
        let crew = only_drops.then_some(crew);
        let crew = crew.unwrap_or_else(|| self.engine.crew(end * row_bytes));
        let crew = crew.with_longest_task(longest * row_bytes);
        crew.run(tasks.into_iter(), |(stream, rows, _, room)| {
            // SAFETY: the scan of the counts gives each part rows of its own.
            write(stream, rows, &mut unsafe { self.room(room) });
        });
        Ok(end)
    }
}

impl Engine {
    fn check_streams<'a>(&self, mut streams: impl Iterator<Item = &'a View<'a>>) -> Result<()> {
        streams.try_for_each(|stream| {
            stream.check_all_present("in")?;
            stream.check_gathers(self)
        })
    }
}
