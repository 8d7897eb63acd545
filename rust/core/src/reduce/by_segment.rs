//! Reducing groups of consecutive rows.

use std::ops::Range;

use super::groups::{Groups, count_present, divide};
use crate::element::with_element;
use crate::kernel::{Kernel, Rows};

use crate::call::Scratch;
use crate::segments::{Segments, group_count, group_rows};
use crate::tally::Tally;
use crate::view::{Axes, Axis, Claim, Region, STAGE, Sink, Source, Span, Walk};
use crate::{Element, Engine, Op, Result, View, ViewMut};

impl Engine {
    /// Reduces the rows `offsets[s]..offsets[s + 1]` of `input` to row `s` of `out`, for each `s`.
    ///
    /// # Errors
    ///
    /// If the offsets decrease or leave the input, or the type or shape of `out` doesn't fit.
    pub fn reduce_segments(
        &self,
        op: Op,
        input: &View<'_>,
        offsets: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let element = out.layout().element_type();
        op.check_types(input.layout().element_type(), element)?;
        out.layout().check_writable()?;
        let (first, row) = input.layout().rows("in")?;
        let row_bytes = Axis::count(row).saturating_mul(element.width());
        let mut result = Axes::from_slice(input.layout().axes());
        result[0].len = group_count(offsets.layout())?;
        let out_axes = out.layout().fit(&result)?;
        self.call(&[input, offsets], || {
            let row_bytes = row_bytes.saturating_add(Axis::count(row).saturating_mul(input.step_cost()));
            let segments = Segments::new(self, offsets, first.len, row_bytes)?;
            if segments.count() == 0 || row_bytes == 0 {
                return Ok(());
            }
            let (row, to) = (Walk::new(0, row), Walk::new(0, &out_axes));
            with_element!(element, T => {
                let kernel = Kernel::<T>::new(self, op);
                let source = Source::new(self, input).absent_as(kernel.identity());
                let (outputs, members) = (row.all(), Span::along(0, &first));
                let table = Table { engine: self, all: Groups { kernel, source, outputs, members } };
                let sink = Sink::new(self, out);
                segments.for_each(self, |first_group, bounds| {
                    let groups = first_group..first_group + bounds.len() - 1;
                    let to = to.span(groups.start * row.len()..groups.end * row.len());
                    // SAFETY: each group comes once, and has its own part of `out`, which is borrowed
                    // uniquely and does not overlap itself.
                    table.reduce(bounds, unsafe { sink.claim(to) });
                });
            });
            Ok(())
        })
    }
}

/// An input whose rows are the members, and whose columns are the outputs, of one large group.
struct Table<'a, T> {
    engine: &'a Engine,
    all: Groups<'a, T>,
}

impl<T: Element> Table<'_, T> {
    /// Writes a row of results for each segment between `bounds`. Short segments share
    /// one read and one write.
    fn reduce(&self, mut bounds: &[i64], mut to: Claim<'_, T>) {
        let width = self.all.outputs.len();
        let most_rows = STAGE / self.engine.tuning.work_scale.min(256) / width;
        let (mut stage, mut done) = (Scratch::default(), 0);
        while let [start, end, ..] = *bounds {
            let near = &bounds[..bounds.len().min(STAGE / width + 1)];
            let fitting = near.partition_point(|&bound| (bound - start) as usize <= most_rows) - 1;
            let groups = fitting.max(1);
            let now = to.columns(done * width..(done + groups) * width);
            if fitting > 0 {
                now.write(&mut stage, |results| self.reduce_short(&bounds[..=fitting], results));
            } else {
                self.reduce_long(start as usize..end as usize, now);
            }
            (bounds, done) = (&bounds[groups..], done + groups);
        }
    }

    fn reduce_long(&self, rows: Range<usize>, to: Claim<'_, T>) {
        let (Groups { kernel, source, outputs, .. }, engine) = (self.all, self.engine);
        let group = self.all.part(0..outputs.len(), rows);
        if outputs.len() > 1 {
            return group.reduce(engine, to);
        }
        let mut tally = Tally::new(kernel);
        tally.extend_in_parallel(engine, &source, group.members);
        let present =
            kernel.counted(&source).map(|presence| count_present(engine, &presence, group.members));
        let mut result = [tally.result()];
        kernel.finish(&mut result, present.unwrap_or(group.members.len()));
        to.copy(&result);
    }

    fn reduce_short(&self, bounds: &[i64], results: &mut [T]) {
        let Groups { kernel, source, outputs, members } = self.all;
        self.all.fold_segments(bounds, results);
        if let Some(source) = kernel.counted(&source) {
            let (kernel, mut counts) = (Kernel::new(self.engine, Op::Sum), Scratch::default());
            let counts = counts.take(results.len());
            Groups { kernel, source, outputs, members }.fold_segments(bounds, counts);
            divide(results, counts);
        } else if kernel.op == Op::Mean {
            for (rows, results) in group_rows(bounds).zip(results.chunks_exact_mut(outputs.len())) {
                kernel.finish(results, rows.len());
            }
        }
    }
}

impl<T: Element> Groups<'_, T> {
    /// Stores a row of totals for each segment of the members, which all fit the staging buffer.
    fn fold_segments(&self, bounds: &[i64], totals: &mut [T]) {
        let (kernel, width, mut stage) = (self.kernel, self.outputs.len(), Scratch::default());
        let (first, end) = (bounds[0] as usize, bounds[bounds.len() - 1] as usize);
        let window = self.members.slice(first..end);
        let region =
            if width == 1 { window.into() } else { Region { rows: window, columns: self.outputs } };
        let values = self.source.read(region, &mut stage);
        if !kernel.fold_segments(values, width, bounds, totals) {
            return;
        }
        for (rows, totals) in group_rows(bounds).zip(totals.chunks_exact_mut(width)) {
            if rows.len() > kernel.tile() {
                let values = &values[(rows.start - first) * width..(rows.end - first) * width];
                match totals {
                    [total] => *total = kernel.fold(values),
                    _ => kernel.fold_long_columns(values, totals),
                }
            }
        }
    }
}

impl<T: Element> Kernel<T> {
    /// Stores the tile-order result of each column of dense rows, of which there are several.
    fn fold_long_columns(self, values: &[T], results: &mut [T]) {
        let (width, mut open) = (results.len(), Scratch::default());
        let mut tally = Tally::of_columns(self, width, values.len() / width, &mut open);
        for tile in values.chunks(self.tile() * width) {
            let rows = tile.len() / width;
            self.fold_columns(Rows::dense(tile, width), rows, &mut tally.open()[..width]);
            tally.advance(0, rows);
        }
        tally.results(results);
    }
}
