//! Keeping some rows: those that a mask names, or those that don't start with an infinity.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Reader, Writer};
use crate::loops::compact::selection::{MAX_ROWS, Selection, infinity};
use crate::{base::*, exec::Engine, loops::*, view::*};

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
    pub fn filter<'a>(
        &self,
        input: impl Into<Input<'a>>,
        keep: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<usize> {
        Mask::new(self, "keep", keep)?.filter(input.into(), out)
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
}

/// Booleans or bytes along one axis. Any byte but zero is true.
pub(crate) struct Mask<'a> {
    engine: &'a Engine,
    view: &'a View<'a>,
    flags: Source<'a, i8>,
    axis: Axis,
}

impl<'a> Mask<'a> {
    pub fn new(engine: &'a Engine, name: &str, view: &'a View<'a>) -> Result<Self> {
        let element = view.layout().element_type();
        require!(element.width() == 1, "{name} holds {element}, but must hold boolean or byte");
        let axis = view.layout().only_axis(name)?;
        Ok(Self { engine, view, flags: Source::flags(engine, view), axis })
    }

    pub fn len(&self) -> usize {
        self.axis.len
    }

    /// How many of `rows` are true.
    fn count(&self, rows: Range<usize>) -> usize {
        let mut count = 0;
        let flags = Span::along(0, &self.axis).slice(rows);
        let add = |_, flags: &[i8]| count += count_nonzero(self.engine.target, flags);
        self.flags.for_each(flags, &mut Scratch::default(), add);
        count
    }

    fn filter(&self, input: Input<'_>, out: &mut ViewMut<'_>) -> Result<usize> {
        let (engine, rows) = (self.engine, input.layout(out).rows("in")?.0.len);
        require!(self.len() == rows, "keep has {} flags, but in has {rows} rows", self.len());
        if let Some(count) = input.view().and_then(|input| self.filter_short_line(input, out)) {
            return Ok(count);
        }
        engine.call(&[self.view], || engine.keep_rows(&[input], Some(self), out))
    }

    /// The commonest small call goes straight to its inner loop. Any other, right or wrong, is left.
    fn filter_short_line(&self, input: &View<'_>, out: &mut ViewMut<'_>) -> Option<usize> {
        let is_line = input.layout().rank() == 1 && out.layout().rank() == 1;
        let input = Some(input).filter(|_| is_line && self.len() <= MAX_ROWS)?;
        with_element!(out.layout().element_type(), T => {
            let values = self.engine.short_slice::<T>(input).filter(|_| out.is_slice::<T>())?;
            let flags = self.flags.borrow(Span::along(0, &self.axis))?;
            let selection = Selection::nonzero(self.engine.target, flags);
            selection.compress(1, values, out.prefix_mut(selection.count())?);
            Some(selection.count())
        })
    }

    /// Which of `rows` are true.
    pub fn select(&self, rows: Range<usize>, stage: &mut Scratch<i8>) -> Selection {
        let flags = self.flags.read(Span::along(0, &self.axis).slice(rows), stage);
        Selection::nonzero(self.engine.target, flags)
    }
}

impl Writer<'_> {
    /// Keeps the rows that `mask` names. Without one, it keeps those whose first element is not
    /// infinite, and fills the rest.
    fn keep<T: Element>(&self, from: &[Input<'_>], mask: Option<&Mask<'_>>) -> Result<usize> {
        let Self { engine, sink, ref walk, width, .. } = *self;
        let (mut inputs, mut lens) = (SmallVec::<[_; 1]>::new(), SmallVec::<[_; 1]>::new());
        try_reserve(&mut inputs, from.len())?;
        try_reserve(&mut lens, from.len())?;
        for stream in from {
            let in_place = || Reader { source: sink.source::<T>(), walk: walk.clone(), width };
            inputs.push(stream.view().map_or_else(in_place, |view| Reader::new(engine, view)));
            lens.push(stream.view().map_or(self.capacity, |view| view.layout().axes()[0].len));
        }
        let count = |stream: usize, rows: Range<usize>| {
            let (input, (mut stage, mut firsts)) = (&inputs[stream], Default::default());
            let finite = |rows| self.finite(input.read_step(rows, &mut stage), &mut firsts).count();
            Ok(match mask {
                Some(mask) => mask.count(rows),
                None if width == 0 => rows.len(),
                None => pieces(rows, input.rows_per_piece()).map(finite).sum(),
            })
        };
        // In place, a later part would overwrite rows that an earlier one has yet to read.
        let (is_in_place, cost) = (matches!(from, [Input::InPlace]), self.cost());
        let crew = if is_in_place { engine.lone_crew(cost) } else { engine.crew(cost) };
        let kept = self.compact(crew, &lens, true, &count, &|stream, rows, room| {
            let input = &inputs[stream];
            let (mut stage, mut flags, mut firsts, mut out_stage) = Default::default();
            for rows in pieces(rows, input.rows_per_piece()) {
                let values = input.read_step(rows.clone(), &mut stage);
                let selection = match mask {
                    Some(mask) => mask.select(rows.clone(), &mut flags),
                    None => self.finite(values, &mut firsts),
                };
                if !input.is_wide() {
                    let fill = |out: &mut [T]| selection.compress(width, values, out);
                    room.take(selection.count()).write(&mut out_stage, fill);
                } else if selection.count() > 0 {
                    input.copy_row(rows.start, room, &mut stage);
                }
            }
        })?;
        if mask.is_none() {
            let rest = walk.span(kept * width..walk.len());
            // SAFETY: the output is borrowed uniquely, and does not overlap itself.
            unsafe { sink.claim(rest) }.fill(engine, infinity::<T>());
        }
        Ok(kept)
    }

    /// Marks the finite rows among `values`.
    fn finite<T: Element>(&self, values: &[T], firsts: &mut Scratch<T>) -> Selection {
        if self.width == 1 {
            return Selection::not_infinite(self.engine.target, values);
        }
        let firsts = firsts.take(values.len().div_ceil(self.width));
        for (first, &value) in firsts.iter_mut().zip(values.iter().step_by(self.width)) {
            *first = value;
        }
        Selection::not_infinite(self.engine.target, firsts)
    }

    /// Writes the numbers of the rows that `mask` names.
    fn indices<T: Element>(&self, mask: &Mask<'_>) -> Result<usize> {
        let crew = self.engine.crew(mask.len() * size_of::<T>());
        let count = |_, rows| Ok(mask.count(rows));
        self.compact(crew, &[mask.len()], true, &count, &|_, rows, room| {
            let (mut steps, mut flags, mut stage) = <(Scratch<T>, _, _)>::default();
            let steps = steps.take(rows.len().min(MAX_ROWS));
            (0..).zip(&mut *steps).for_each(|(step, slot)| *slot = T::from_raw(step));
            for rows in pieces(rows, MAX_ROWS) {
                let selection = mask.select(rows.clone(), &mut flags);
                room.take(selection.count()).write(&mut stage, |out| {
                    selection.compress(1, &steps[..rows.len()], out);
                    let first = T::from_raw(rows.start as u64);
                    out.iter_mut().for_each(|index| *index = index.plus(first));
                });
            }
        })
    }
}
