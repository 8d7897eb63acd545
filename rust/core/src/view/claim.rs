//! Sharing out an output among tasks, with the borrow checker keeping them apart.

use std::ops::Range;

use super::{Region, STAGE, Sink, Source, Span};
use crate::call::Scratch;
use crate::exec::pieces;
use crate::simd::vectorized;
use crate::{Element, Engine};

/// The sole right to write a matrix of a sink's elements. Like a `&mut` slice, it can be narrowed and
/// split, but not copied. A sequence is a matrix of one row.
pub(crate) struct Claim<'a, T> {
    sink: Sink<'a, T>,
    region: Region<'a>,
}

impl<'a, T: Element> Sink<'a, T> {
    /// # Safety
    ///
    /// The elements of `region` must be distinct. While the claim lives, nothing else may write
    /// them, and only the holder of each part may read it, through a source that stages.
    #[inline]
    pub unsafe fn claim(self, region: impl Into<Region<'a>>) -> Claim<'a, T> {
        Claim { sink: self, region: region.into() }
    }
}

impl<'a, T: Element> Claim<'a, T> {
    #[inline]
    pub fn rows(&mut self, rows: Range<usize>) -> Claim<'_, T> {
        Claim { sink: self.sink, region: self.region.rows(rows) }
    }

    #[inline]
    pub fn columns(&mut self, columns: Range<usize>) -> Claim<'_, T> {
        Claim { sink: self.sink, region: self.region.columns(columns) }
    }

    #[inline]
    pub fn transposed(self) -> Self {
        Self { region: self.region.transposed(), ..self }
    }

    /// Splits it into `len` columns at a time.
    #[inline]
    pub fn by_columns(self, len: usize) -> impl DoubleEndedIterator<Item = (Range<usize>, Self)> {
        let Self { sink, region } = self;
        pieces(0..region.columns.len(), len)
            .map(move |part| (part.clone(), Self { sink, region: region.columns(part) }))
    }

    /// Splits it into `len` rows at a time.
    #[inline]
    pub fn by_rows(self, len: usize) -> impl DoubleEndedIterator<Item = (Range<usize>, Self)> {
        self.transposed().by_columns(len).map(|(rows, part)| (rows, part.transposed()))
    }

    /// The longest piece of a sequence that one [`write`](Self::write) should cover.
    #[inline]
    pub fn piece_len(&self) -> usize {
        if self.sink.slice_start(self.region).is_some() { usize::MAX } else { STAGE }
    }

    /// Lets `fill` overwrite all elements, in row-major order, in place or through `stage`.
    #[inline]
    pub fn write(self, stage: &mut Scratch<T>, fill: impl FnOnce(&mut [T])) {
        // SAFETY: the claim has the region alone.
        unsafe { self.sink.write(self.region, stage, fill) }
    }

    /// Overwrites all elements with `values`, in row-major order.
    #[inline]
    pub fn copy(self, values: &[T]) {
        // SAFETY: the claim has the region alone.
        unsafe { self.sink.copy(self.region, values) }
    }

    /// As [`copy`](Self::copy) for a sequence, but leaves the elements whose flag is zero untouched.
    pub fn copy_where(mut self, values: &[T], flags: &[i8]) {
        assert!(values.len() == self.region.len() && flags.len() == values.len());
        if let Some(start) = self.sink.slice_start(self.region) {
            return vectorized!(self.sink.target, _isa => {
                for (index, (&value, &flag)) in values.iter().zip(flags).enumerate() {
                    if flag != 0 {
                        // SAFETY: the index is inside the region, which the claim has alone.
                        unsafe { start.add(index).write(value) };
                    }
                }
            });
        }
        let mut start = 0;
        for run in flags.chunk_by(|&a, &b| (a == 0) == (b == 0)) {
            let part = start..start + run.len();
            start = part.end;
            if run[0] != 0 {
                self.columns(part.clone()).copy(&values[part]);
            }
        }
    }

    /// Sets all of a sequence to `value`, on as many threads as pay.
    pub fn fill(self, engine: &Engine, value: T) {
        let len = self.region.len();
        let crew = engine.crew(len * size_of::<T>());
        crew.run(self.by_columns(crew.task_len(len)), |(_, part)| {
            let (len, mut stage) = (part.piece_len(), Scratch::default());
            part.by_columns(len)
                .for_each(|(_, piece)| piece.write(&mut stage, |values| values.fill(value)));
        });
    }

    /// Copies as many elements `from` a source to a sequence, front to back.
    pub fn transfer(mut self, source: &Source<'_, T>, from: Span<'_>, stage: &mut Scratch<T>) {
        source.for_each(from, stage, |index, values| {
            self.columns(index..index + values.len()).copy(values)
        });
    }
}
