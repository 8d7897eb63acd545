//! Stream compaction: dropping, repeating and interleaving rows along the first axis, in order.
//!
//! These only move data, so they are compiled for each element width and not for each type.

mod filter;
mod interleave;
mod mask;

mod repeat;

mod stream;

use std::marker::PhantomData;

use crate::base::element::{Element, with_element, with_type, with_width};
use crate::base::error::{Result, out_of_bounds, require};
use crate::base::heap::{try_list, try_with_capacity};
use crate::exec::Engine;
use crate::loops::compact::selection::infinity;
use crate::view::{
    Axis, Input, Integers, Layout, Sink, Source, View, ViewMut, check_same_type, same_shape,
};
use filter::{Filter, Indices};
pub(crate) use mask::Mask;
use repeat::Repeat;
use stream::{Job, Reader, Stream, Writer};

impl Engine {
    /// Copies the rows of `input` whose flag in `keep` is not zero to the start of `out`, and returns
    /// how many there are. The rest of `out` is left as it is.
    ///
    /// ```
    /// use tilefold::{Engine, View, ViewMut};
    ///
    /// let (values, keep) = (View::new(&[1, 2, 3]), View::mask(&[true, false, true]));
    /// let mut out = [0; 3];
    /// assert_eq!(Engine::new().filter(&values, &keep, &mut ViewMut::new(&mut out))?, 2);
    /// assert_eq!(out, [1, 3, 0]);
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `keep` is not a mask or bytes with a flag for each row, or `out` is too short, or has
    /// another type or row shape.
    #[inline]
    pub fn filter<'a>(
        &self,
        input: impl Into<Input<'a>>,
        keep: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<usize> {
        self.filter_by_mask(input.into(), keep, out)
    }

    fn filter_by_mask(
        &self,
        input: Input<'_>,
        keep: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<usize> {
        let mask = Mask::new(self, "keep", keep)?;
        let rows = input.layout(out).rows("in")?.0.len;
        require!(mask.len() == rows, "keep has {} flags, but in has {rows} rows", mask.len());
        if let Some(count) = self.filter_short_line(input, &mask, out) {
            return Ok(count);
        }
        self.call(&[keep], || self.keep_rows(&[input], Some(&mask), out))
    }

    /// The commonest small call goes straight to its inner loop. Any other, right or wrong, is left.
    #[inline]
    fn filter_short_line(
        &self,
        input: Input<'_>,
        mask: &Mask<'_>,
        out: &mut ViewMut<'_>,
    ) -> Option<usize> {
        let (Input::Apart(input), 1, 1) = (input, input.layout(out).rank(), out.layout().rank())
        else {
            return None;
        };
        with_element!(out.layout().element_type(), T => {
            let (values, selection) = (self.short_slice::<T>(input).filter(|_| out.is_slice::<T>())?, mask.select_all()?);
            selection.compress(1, values, out.prefix_mut(selection.count())?);
            Some(selection.count())
        })
    }

    /// Copies the rows of each stream in turn to `out`, but for those whose first element is
    /// infinite, and returns how many it copied. The rest of `out` is filled with +∞.
    ///
    /// # Errors
    ///
    /// If the streams are not floating, `out` is too short, the types or row shapes differ, or
    /// [`Input::InPlace`] is not the only stream.
    pub fn drop_infinite(&self, streams: &[Input<'_>], out: &mut ViewMut<'_>) -> Result<usize> {
        let element =
            streams.first().map_or(out.layout(), |stream| stream.layout(out)).element_type();
        require!(element.is_float(), "dropInfinite takes float or double, not {element}");
        require!(
            streams.len() == 1 || streams.iter().all(|stream| matches!(stream, Input::Apart(_))),
            "only a single stream can be compacted in place"
        );
        self.call(&[], || self.keep_rows(streams, None, out))
    }

    fn keep_rows(
        &self,
        streams: &[Input<'_>],
        mask: Option<&Mask<'_>>,
        out: &mut ViewMut<'_>,
    ) -> Result<usize> {
        out.layout().check_writable_from(
            streams.first().map_or(out.layout(), |stream| stream.layout(out)).element_type(),
        )?;
        let room = Room::check(streams.iter().map(|stream| stream.layout(out)), out.layout())?;
        self.check_streams(streams.iter().flat_map(Input::views).copied())?;
        let is_in_place = matches!(streams, [Input::InPlace]);
        let layout = out.layout().clone();
        with_width!(layout.element_type(), T => {
            let sink = Sink::new(self, out);
            let (mut inputs, mut lens) = (try_list(streams.len())?, try_list(streams.len())?);
            inputs.extend(streams.iter().map(|stream| match stream {
                Input::Apart(view) => self.reader(view),
                Input::InPlace => Stream::new(sink.source::<T>(), &layout),
            }));
            lens.extend(inputs.iter().map(|input| input.len));
            let out = room.writer(sink, &layout);
            // In place, a later part would overwrite rows that an earlier one has yet to read.
            let crew = if is_in_place { self.lone_crew(room.cost::<T>()) } else { self.crew(room.cost::<T>()) };
            let job = Job { lens: &lens, capacity: out.len, only_drops: true, row_bytes: out.width * size_of::<T>() };
            let count = job.run(self, crew, &Filter { target: self.target, inputs: &inputs, mask, out: &out })?;
            if mask.is_none() {
                // SAFETY: `out` is borrowed uniquely, and does not overlap itself.
                unsafe { sink.claim(out.rest(count)) }.fill(self, infinity::<T>());
            }
            Ok(count)
        })
    }

    /// Writes the index of each flag in `keep` that is not zero, and returns how many there are.
    ///
    /// # Errors
    ///
    /// If `keep` is not a mask or bytes, or `out` is too short or holds neither `I32` nor `I64`.
    pub fn indices(&self, keep: &View<'_>, out: &mut ViewMut<'_>) -> Result<usize> {
        let (mask, layout) = (Mask::new(self, "keep", keep)?, out.layout().clone());
        let (len, is_narrow) = (mask.len(), layout.check_positions("out", mask.len())?);
        let job = Job {
            lens: &[len],
            capacity: layout.only_axis("out")?.len,
            only_drops: true,
            row_bytes: layout.element_type().width(),
        };
        self.call(&[keep], || {
            with_type!(is_narrow, T => {
            let out = Stream::new(Sink::new(self, out), &layout);
            job.run(self, self.crew(len * size_of::<T>()), &Indices::<T> { mask: &mask, out, index: PhantomData })
        }, true => i32, false => i64)
        })
    }

    /// Writes row `i` of `input` `counts[i]` times, and returns the number of rows written.
    ///
    /// # Errors
    ///
    /// If a count is negative, there isn't one for each row, or `out` is too short or doesn't fit.
    pub fn repeat(
        &self,
        input: &View<'_>,
        counts: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<usize> {
        let rows = input.layout().rows("in")?.0.len;
        input.check_all_present("in")?;
        let (views, counts) = ([input, counts], Integers::counts(self, "counts", counts)?);
        require!(
            counts.len() == rows,
            "counts has {} elements, but in has {rows} rows",
            counts.len()
        );
        out.layout().check_writable()?;
        let (room, layout) =
            (Room::check([input.layout()].into_iter(), out.layout())?, out.layout().clone());
        let job = Job {
            lens: &[rows],
            capacity: room.capacity,
            only_drops: false,
            row_bytes: room.width.saturating_mul(layout.element_type().width()),
        };
        self.call(&views, || {
            with_width!(layout.element_type(), T => {
                let out = room.writer(Sink::new(self, out), &layout);
                let crew = self.crew(room.cost::<T>().saturating_add(rows * 16));
                job.run(self, crew, &Repeat { engine: self, input: self.reader::<T>(input), counts, out })
            })
        })
    }

    /// Writes row `p / k` of stream `p % k` to row `p` of `out`, for `k` streams of equal length, and
    /// returns the number of rows written.
    ///
    /// # Errors
    ///
    /// If the streams differ in type or shape, or `out` is too short or doesn't fit.
    pub fn interleave(&self, streams: &[View<'_>], out: &mut ViewMut<'_>) -> Result<usize> {
        out.layout().check_writable()?;
        let (room, layout) =
            (Room::check(streams.iter().map(View::layout), out.layout())?, out.layout().clone());
        let len_of = |stream: &View<'_>| stream.layout().axes()[0].len;
        let len = streams.first().map_or(0, len_of);
        for (index, found) in streams.iter().map(len_of).enumerate() {
            require!(found == len, "streams[{index}] has {found} rows, but streams[0] has {len}");
        }
        if room.input_rows > room.capacity {
            return Err(out_of_bounds!(
                "out has room for {} rows, but the result has {}",
                room.capacity,
                room.input_rows
            ));
        }
        self.call(&[], || {
            self.check_streams(streams.iter())?;
            if room.width > 0 {
                with_width!(layout.element_type(), T => {
                    let mut inputs = try_with_capacity(streams.len())?;
                    inputs.extend(streams.iter().map(|stream| self.reader::<T>(stream)));
                    let out = room.writer(Sink::new(self, out), &layout);
                    // SAFETY: disjoint rows of the inputs go to disjoint rows of `out`.
                    self.crew(room.cost::<T>()).split(len, |rows| unsafe {
                        interleave::interleave(self.target, &inputs, rows, &out);
                    });
                });
            }
            Ok(room.input_rows)
        })
    }

    fn check_streams<'a>(&self, mut streams: impl Iterator<Item = &'a View<'a>>) -> Result<()> {
        streams.try_for_each(|stream| {
            stream.check_all_present("in")?;
            stream.check_gathers(self)
        })
    }

    fn reader<'a, T: Element>(&self, view: &'a View<'_>) -> Reader<'a, T> {
        Stream::new(Source::bits(self, view), view.layout())
    }
}

/// What a compaction's output can take.
struct Room {
    width: usize,
    capacity: usize,
    input_rows: usize,
}

impl Room {
    /// Checks that all `streams` have the type of `out`, and rows of one shape that it can hold.
    fn check<'a>(streams: impl Iterator<Item = &'a Layout>, out: &'a Layout) -> Result<Self> {
        let (mut shape, mut input_rows): (Option<&[Axis]>, usize) = (None, 0);
        for (index, stream) in streams.enumerate() {
            let (first, row) = stream.rows("a stream")?;
            check_same_type(stream, out)?;
            let expected = *shape.get_or_insert(row);
            require!(
                same_shape(row, expected),
                "streams[{index}] has rows of shape {:?}, but streams[0] has {:?}",
                Axis::lengths(row),
                Axis::lengths(expected)
            );
            input_rows = input_rows.saturating_add(first.len);
        }
        let row = match shape {
            Some(row) => row,
            None => out.rows("out")?.1,
        };
        Ok(Self { width: Axis::count(row), capacity: out.row_capacity(row)?, input_rows })
    }

    /// The work of reading every input row, and writing it.
    fn cost<T>(&self) -> usize {
        self.input_rows.saturating_mul(self.width).saturating_mul(2 * size_of::<T>())
    }

    fn writer<'a>(&self, sink: Sink<'a>, out: &Layout) -> Writer<'a> {
        Stream::shaped(sink, out.walk(), self.capacity, self.width)
    }
}
