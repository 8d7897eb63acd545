//! Stream compaction: dropping, repeating and interleaving rows along the first axis, in order.
//!
//! These only move data, so they are compiled for each element width and not for each type.

mod filter;
mod spread;
mod stream;

use crate::base::{Result, require, with_element, with_type, with_width};
use crate::exec::Engine;
use crate::view::{Input, Integers, View, ViewMut};
pub(crate) use filter::Mask;
use stream::Writer;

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
        let input =
            input.view().filter(|view| view.layout().rank() == 1 && out.layout().rank() == 1)?;
        with_element!(out.layout().element_type(), T => {
            let values = self.short_slice::<T>(input).filter(|_| out.is_slice::<T>())?;
            let selection = mask.select_all()?;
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
        let layout = out.layout().clone();
        let layouts = streams.iter().map(|stream| stream.view().map_or(&layout, View::layout));
        layout.check_writable_from(layouts.clone().next().unwrap_or(&layout).element_type())?;
        let out = Writer::new(self, layouts, out)?;
        self.check_streams(streams.iter().flat_map(Input::views).copied())?;
        with_width!(layout.element_type(), T => out.keep::<T>(streams, mask))
    }

    /// Writes the index of each flag in `keep` that is not zero, and returns how many there are.
    ///
    /// # Errors
    ///
    /// If `keep` is not a mask or bytes, or `out` is too short or holds neither `I32` nor `I64`.
    pub fn indices(&self, keep: &View<'_>, out: &mut ViewMut<'_>) -> Result<usize> {
        let mask = Mask::new(self, "keep", keep)?;
        let is_narrow = out.layout().check_positions("out", mask.len())?;
        out.layout().only_axis("out")?;
        let out = Writer::new(self, [], out)?;
        let write =
            || with_type!(is_narrow, T => out.indices::<T>(&mask), true => i32, false => i64);
        self.call(&[keep], write)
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
        let len = counts.len();
        require!(len == rows, "counts has {len} elements, but in has {rows} rows");
        out.layout().check_writable()?;
        let out = Writer::new(self, [input.layout()], out)?;
        self.call(&views, || with_width!(out.sink.element(), T => out.repeat::<T>(input, &counts)))
    }

    /// Writes row `p / k` of stream `p % k` to row `p` of `out`, for `k` streams of equal length, and
    /// returns the number of rows written.
    ///
    /// # Errors
    ///
    /// If the streams differ in type or shape, or `out` is too short or doesn't fit.
    pub fn interleave(&self, streams: &[View<'_>], out: &mut ViewMut<'_>) -> Result<usize> {
        out.layout().check_writable()?;
        let out = Writer::new(self, streams.iter().map(View::layout), out)?;
        let len_of = |stream: &View<'_>| stream.layout().axes()[0].len;
        let len = streams.first().map_or(0, len_of);
        for (index, found) in streams.iter().map(len_of).enumerate() {
            require!(found == len, "streams[{index}] has {found} rows, but streams[0] has {len}");
        }
        if out.input_rows > out.capacity {
            return Err(out.too_short(out.input_rows));
        }
        self.call(&[], || {
            self.check_streams(streams.iter())?;
            if out.width > 0 {
                with_width!(out.sink.element(), T => out.interleave::<T>(streams, len))?;
            }
            Ok(out.input_rows)
        })
    }

    fn check_streams<'a>(&self, mut streams: impl Iterator<Item = &'a View<'a>>) -> Result<()> {
        streams.try_for_each(|stream| {
            stream.check_all_present("in")?;
            stream.check_gathers(self)
        })
    }
}
