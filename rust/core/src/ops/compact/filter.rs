//! Keeping some rows: those that a mask names, or those that don't start with an infinity.

use std::ops::Range;

use super::stream::{Reader, Writer};
use crate::base::{Element, Result, Scratch, pieces, require, try_list};
use crate::exec::Engine;
use crate::loops::compact::selection::{MAX_ROWS, Selection, infinity};
use crate::loops::count_nonzero;
use crate::simd::Target;
use crate::view::{Axis, Input, Source, Span, View};

/// Booleans or bytes along one axis. Any byte but zero is true.
pub(crate) struct Mask<'a> {
    target: Target,
    flags: Source<'a, i8>,
    axis: Axis,
}

impl<'a> Mask<'a> {
    pub fn new(engine: &Engine, name: &str, view: &'a View<'_>) -> Result<Self> {
        let element = view.layout().element_type();
        require!(element.width() == 1, "{name} holds {element}, but must hold boolean or byte");
        let axis = view.layout().only_axis(name)?;
        Ok(Self { target: engine.target, flags: Source::flags(engine, view), axis })
    }

    pub fn len(&self) -> usize {
        self.axis.len
    }

    /// How many of `rows` are true.
    pub fn count(&self, rows: Range<usize>) -> usize {
        let mut count = 0;
        let flags = Span::along(0, &self.axis).slice(rows);
        let add = |_, flags: &[i8]| count += count_nonzero(self.target, flags);
        self.flags.for_each(flags, &mut Scratch::default(), add);
        count
    }

    /// Which rows are true, if the flags are a slice that one selection holds.
    #[inline]
    pub fn select_all(&self) -> Option<Selection> {
        let flags = self.flags.borrow(Span::along(0, &self.axis))?;
        (flags.len() <= MAX_ROWS).then(|| Selection::nonzero(self.target, flags))
    }

    /// Which of `rows` are true.
    pub fn select(&self, rows: Range<usize>, stage: &mut Scratch<i8>) -> Selection {
        let flags = self.flags.read(Span::along(0, &self.axis).slice(rows), stage);
        Selection::nonzero(self.target, flags)
    }
}

impl<T: Element> Reader<'_, T> {
    /// The elements of `rows` that one step reads: all of them, but only the first of a wide row.
    fn read_step<'s>(&'s self, rows: Range<usize>, stage: &'s mut Scratch<T>) -> &'s [T] {
        let span = self.span(rows);
        self.source.read(if self.is_wide() { span.slice(0..1) } else { span }, stage)
    }
}

impl Writer<'_> {
    /// Keeps the rows that `mask` names. Without one, it keeps those whose first element is not
    /// infinite, and fills the rest.
    pub fn keep<T: Element>(&self, from: &[Input<'_>], mask: Option<&Mask<'_>>) -> Result<usize> {
        let Self { engine, sink, ref walk, width, .. } = *self;
        let (mut inputs, mut lens) = (try_list(from.len())?, try_list(from.len())?);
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
                    room.copy_row(input, rows.start, &mut stage);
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
    pub fn indices<T: Element>(&self, mask: &Mask<'_>) -> Result<usize> {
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
