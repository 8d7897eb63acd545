//! Outputs that need not be slices: strided, byte-swapped, or lent without an address.

use super::runs::rounds;
use crate::loops::scatter::{EdgeBatch, load_once};
use crate::{base::*, exec::Engine, loops::*, view::*};

/// An output's rows. Elements are numbered in row-major order.
pub(super) struct Output<'a, T> {
    sink: Sink<'a>,
    source: Source<'a, T>,
    elements: Walk,
    rows: Axis,
    row: Walk,
}

impl<'a, T: Element> Output<'a, T> {
    /// `out` has rows of `width` elements, or one axis.
    pub fn new(engine: &Engine, out: &'a mut ViewMut<'_>, width: usize) -> Self {
        let (rows, row) = match *out.layout().axes() {
            [Axis { len, stride }] => {
                let rows = Axis { len: len / width, stride: stride.wrapping_mul(width as isize) };
                (rows, Walk::new(0, &[Axis { len: width, stride }]))
            }
            [rows, ref row @ ..] => (rows, Walk::new(0, row)),
            [] => unreachable!("an output has rows"),
        };
        let elements = out.layout().walk();
        let sink = Sink::new(engine, out);
        Self { sink, source: sink.source(), elements, rows, row }
    }

    pub fn read(&self, first: usize, values: &mut [T]) {
        self.source.copy(self.elements.span(first..first + values.len()), values);
    }

    /// Writes those groups of `group_len` of the `values` that have `hits`. Other threads may own the rest.
    pub fn write_hit(&mut self, first: usize, values: &[T], hits: &[i64], group_len: usize) {
        let span = self.elements.span(first..first + values.len());
        let has_gaps = hits.iter().fold(0, |gaps, &hits| gaps | (hits - 1)) < 0;
        if !has_gaps && values.len() >= 4 * SHORT_RUN {
            // SAFETY: the output is borrowed uniquely.
            return unsafe { self.sink.claim(span) }.copy(values);
        }
        if (group_len < SHORT_RUN || values.len() < 4 * SHORT_RUN)
            && let Some(cells) = self.sink.cells::<T>()
        {
            for (group, _) in hits.iter().enumerate().filter(|&(_, &hits)| hits > 0) {
                let start = group * group_len;
                for (index, &value) in (start..).zip(&values[start..][..group_len]) {
                    // SAFETY: the output is borrowed uniquely, and nothing here pauses.
                    unsafe { cells.update(span.offset(index), |_| value) };
                }
            }
            return;
        }
        let mut start = 0;
        for run in hits.split(|&hits| hits == 0) {
            let end = start + run.len() * group_len;
            if end > start {
                // SAFETY: the output is borrowed uniquely.
                unsafe { self.sink.claim(span.slice(start..end)) }.copy(&values[start..end]);
            }
            start = end + group_len;
        }
    }

    /// Combines the edges into it, an element at a time.
    pub fn scatter(&mut self, kernel: Kernel<T>, batch: EdgeBatch<'_, T>) {
        let (mut room, width) = ([T::ZERO; COLUMN_BLOCK], batch.width);
        for edges in pieces(0..batch.targets.len(), COLUMN_BLOCK) {
            let EdgeBatch { targets, carried, .. } = batch.slice(edges);
            for column in 0..width {
                let values = carried.column(column, width, &mut room[..targets.len()]);
                let column = batch.first_column + column;
                with_operator!(kernel.op, O => self.update(column, targets, values, O::apply));
            }
        }
    }

    /// Sets the rows that `targets` name to `value`.
    pub fn fill(&mut self, targets: &[i32], value: T) {
        let values = [value; COLUMN_BLOCK];
        for targets in targets.chunks(COLUMN_BLOCK) {
            for column in 0..self.row.len() {
                self.update(column, targets, &values, |_, value| value);
            }
        }
    }

    /// Combines `values` into one `column` of the rows that `targets` name, unless they are out of range.
    #[inline(never)]
    fn update(&mut self, column: usize, targets: &[i32], values: &[T], apply: impl Fn(T, T) -> T) {
        let (rows, column) = (self.rows, self.row.all().offset(column));
        let edges = targets.iter().map(load_once).zip(values);
        let Some(cells) = self.sink.cells::<T>() else {
            for (slot, &value) in edges.filter(|&(slot, _)| slot < rows.len) {
                self.update_remotely(column + rows.at(slot), &|total| apply(total, value));
            }
            return;
        };
        for (slot, &value) in edges {
            if slot < rows.len {
                // SAFETY: the output is borrowed uniquely, and nothing here pauses.
                unsafe { cells.update(column + rows.at(slot), |total| apply(total, value)) };
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn update_remotely(&mut self, offset: isize, change: &dyn Fn(T) -> T) {
        let mut element = [T::ZERO];
        self.source.copy(Span::point(offset), &mut element);
        // SAFETY: the output is borrowed uniquely.
        unsafe { self.sink.claim(Span::point(offset)) }.copy(&element.map(change));
    }
}

/// Stands in for a view that must be read or written as one slice, once it no longer is one. Its room
/// is taken before the call's first write, and costs nothing unless it is used.
pub(super) struct StandIn<T>(Vec<T>);

impl<T: Element> StandIn<T> {
    /// Takes room for `len` elements, unless `view` is a slice and sure to stay one.
    pub fn reserve(view: &View<'_>, len: usize, may_pause: bool) -> Result<Self> {
        let is_needed = may_pause || !view.is_slice::<T>();
        try_with_capacity(if is_needed { len } else { 0 }).map(Self)
    }

    /// Copies the start of `view` if that has become necessary, and returns whether it did. It may pause.
    pub fn take_over(&mut self, engine: &Engine, view: &View<'_>, len: usize) -> bool {
        let is_needed = self.0.len() < len && !view.is_slice::<T>();
        if is_needed {
            append(engine, view, len, &mut self.0);
        }
        is_needed
    }

    /// The copy, if one was made.
    pub fn get(&mut self) -> Option<&mut [T]> {
        (!self.0.is_empty()).then_some(&mut self.0)
    }
}

/// Appends the first `len` elements of `view` to `copy`, which has room for them. It may pause.
pub(super) fn append<T: Element>(engine: &Engine, view: &View<'_>, len: usize, copy: &mut Vec<T>) {
    debug_assert!(copy.capacity() - copy.len() >= len);
    let (source, walk) = (Source::new(engine, view), view.layout().walk());
    let mut extend = |_, values: &[T]| copy.extend_from_slice(values);
    for round in rounds(engine, len) {
        source.for_each(walk.span(round), &mut Scratch::default(), &mut extend);
    }
}

/// Overwrites the start of `out` with `values`, converted. It may pause.
pub(super) fn write_all<T: Element>(engine: &Engine, values: &[T], out: &mut ViewMut<'_>) {
    let (walk, sink) = (out.layout().walk(), Sink::new(engine, out));
    for round in rounds(engine, values.len()) {
        // SAFETY: the output is borrowed uniquely.
        unsafe { sink.claim(walk.span(round.clone())) }.store(&values[round]);
    }
}
