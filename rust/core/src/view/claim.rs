//! Sharing out an output among tasks, with the borrow checker keeping them apart.

use std::ops::Range;

use super::region::Region;
use super::sink::Sink;
use super::source::Source;
use super::walk::Span;
use crate::base::element::Element;
use crate::base::ranges::pieces;
use crate::base::scratch::Scratch;
use crate::base::tuning::STAGE;
use crate::exec::Engine;
use crate::simd::vectorized;

/// The sole right to write a matrix of a sink's elements. Like a `&mut` slice, it can be narrowed and
/// split, but not copied. A sequence is a matrix of one row.
pub(crate) struct Claim<'a> {
    sink: Sink<'a>,
    region: Region<'a>,
}

impl<'a> Sink<'a> {
    /// # Safety
    ///
    /// `region` must name each element once at most. While the claim lives, nothing else may write
    /// them, and only the holder of each part may read it, through a source that stages.
    #[inline]
    pub unsafe fn claim(self, region: impl Into<Region<'a>>) -> Claim<'a> {
        Claim { sink: self, region: region.into() }
    }
}

impl<'a> Claim<'a> {
    #[inline]
    pub fn all(&mut self) -> Claim<'_> {
        Claim { sink: self.sink, region: self.region }
    }

    #[inline]
    pub fn rows(&mut self, rows: Range<usize>) -> Claim<'_> {
        Claim { sink: self.sink, region: self.region.rows(rows) }
    }

    #[inline]
    pub fn columns(&mut self, columns: Range<usize>) -> Claim<'_> {
        Claim { sink: self.sink, region: self.region.columns(columns) }
    }

    /// Swaps rows and columns if that `is_wanted`.
    #[inline]
    pub fn transposed_if(self, is_wanted: bool) -> Self {
        Self { region: self.region.transposed_if(is_wanted), ..self }
    }

    /// If that `is_wanted`, a [`write`](Self::write) touches the elements only once `fill` is done.
    #[inline]
    pub fn staged_if(mut self, is_wanted: bool) -> Self {
        self.sink.stages |= is_wanted;
        self
    }

    /// Splits it into `len` columns at a time.
    #[inline]
    pub fn by_columns(self, len: usize) -> impl DoubleEndedIterator<Item = (Range<usize>, Self)> {
        let Self { sink, region } = self;
        pieces(0..region.columns.len(), len)
            .map(move |part| (part.clone(), Self { sink, region: region.columns(part) }))
    }

    /// Splits off the first `len` columns.
    #[inline]
    pub fn split_off(&mut self, len: usize) -> Self {
        let first = Self { sink: self.sink, region: self.region.columns(0..len) };
        self.region = self.region.columns(len..self.region.columns.len());
        first
    }

    /// Splits it into `len` rows at a time.
    #[inline]
    pub fn by_rows(self, len: usize) -> impl DoubleEndedIterator<Item = (Range<usize>, Self)> {
        self.transposed_if(true)
            .by_columns(len)
            .map(|(rows, part)| (rows, part.transposed_if(true)))
    }

    /// Where it starts, if it is a slice.
    #[inline]
    pub fn address(&self) -> Option<*const u8> {
        self.sink.slice_start(&self.region).map(<*mut u8>::cast_const)
    }

    /// The longest piece of a sequence that one [`write`](Self::write) should cover.
    #[inline]
    pub fn piece_len(&self) -> usize {
        if self.address().is_some() { usize::MAX } else { STAGE }
    }

    /// Lets `fill` overwrite all elements, in row-major order, in place or through `stage`. `T` is their
    /// type, or the integer of its width.
    #[inline]
    pub fn write<T: Element>(self, stage: &mut Scratch<T>, fill: impl FnOnce(&mut [T])) {
        // SAFETY: the claim has the region alone.
        unsafe { self.sink.write(self.region, stage, fill) }
    }

    /// Overwrites all elements with `values`, converted, in row-major order.
    #[inline]
    pub fn store<T: Element>(self, values: &[T]) {
        // SAFETY: the claim has the region alone.
        unsafe { self.sink.store(&self.region, T::TYPE, bytemuck::cast_slice(values)) }
    }

    /// Overwrites all elements with the bits of `values`, which have their width.
    #[inline]
    pub fn copy<T: Element>(self, values: &[T]) {
        assert_eq!(self.sink.element().width(), size_of::<T>());
        // SAFETY: the claim has the region alone.
        unsafe { self.sink.store(&self.region, self.sink.element(), bytemuck::cast_slice(values)) }
    }

    /// As [`copy`](Self::copy) for a sequence, but leaves the elements whose flag is zero untouched.
    pub fn copy_where<T: Element>(mut self, values: &[T], flags: &[i8]) {
        assert!(values.len() == self.region.len() && flags.len() == values.len());
        self.sink.stages = false;
        if let Some(start) =
            self.address().filter(|_| self.sink.element().width() == size_of::<T>())
        {
            return vectorized!(self.sink.target, _isa => {
                for (index, (&value, &flag)) in values.iter().zip(flags).enumerate() {
                    if flag != 0 {
                        // SAFETY: the index is inside the region, which the claim has alone.
                        unsafe { start.cast::<T>().cast_mut().add(index).write(value) };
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

    /// Sets all of a sequence to the bits of `value`, on as many threads as pay.
    pub fn fill<T: Element>(self, engine: &Engine, value: T) {
        let len = self.region.len();
        let crew = engine.crew(len * size_of::<T>());
        crew.run(self.by_columns(crew.task_len(len)), |(_, part)| {
            let (len, mut stage) = (part.piece_len(), Scratch::default());
            part.by_columns(len)
                .for_each(|(_, piece)| piece.write(&mut stage, |values| values.fill(value)));
        });
    }

    /// Copies as many elements `from` a source to a sequence, front to back.
    pub fn transfer<T: Element>(
        mut self,
        source: &Source<'_, T>,
        from: Span<'_>,
        stage: &mut Scratch<T>,
    ) {
        source.for_each(from, stage, |index, values| {
            self.columns(index..index + values.len()).copy(values)
        });
    }
}
