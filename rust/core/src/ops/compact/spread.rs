//! Writing each row a given number of times, and taking a row from each stream in turn.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::{Reader, Room, Writer};
use crate::loops::compact::moves::{repeat_rows, spread_rows, zip_values};
use crate::{base::*, exec::Engine, view::*};

impl Engine {
    /// Writes row `i` of `input` `counts[i]` times, and returns the number of rows written.
    ///
    /// # Errors
    ///
    /// If a count is negative, there isn't one for each row, or `out` is too short or doesn't fit.
    pub fn repeat(&self, input: &View, counts: &View, out: &mut ViewMut) -> Result<usize> {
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
}

impl Writer<'_> {
    fn repeat<T: Element>(&self, input: &View<'_>, counts: &Integers<'_>) -> Result<usize> {
        let (engine, width) = (self.engine, self.width);
        let (input, row_bytes) = (Reader::<T>::new(engine, input), self.row_bytes());
        let count = |_, rows| {
            let mut sum = 0_usize;
            counts.try_for_each(engine, rows, |start, counts| {
                let refuse = |(at, count)| invalid!("counts[{at}] = {count} must be 0 or more");
                sum = sum.saturating_add(total(start, counts).map_err(refuse)?);
                Ok(())
            })?;
            Ok(sum)
        };
        let crew = engine.crew(self.cost().saturating_add(counts.len() * 16));
        self.compact(crew, &[counts.len()], false, &count, &|_, rows, room| {
            let (mut private, mut stage, mut out_stage) = Default::default();
            for rows in pieces(rows, input.rows_per_piece().min(INTEGER_PIECE)) {
                let counts = counts.copy(rows.clone(), &mut private);
                // A count is negative here only if another thread has changed it.
                let copies = total(0, counts).unwrap_or(0).min(room.len());
                if input.is_wide() {
                    (0..copies).for_each(|_| input.copy_row(rows.start, room, &mut stage));
                    continue;
                }
                let (values, mut done) = (input.read(rows, &mut stage), 0);
                for piece in pieces(0..copies, input.rows_per_piece()) {
                    room.take(piece.len()).write::<T>(&mut out_stage, |out| {
                        let (values, out) =
                            (cast_slice(&values[done * width..]), cast_slice_mut(out));
                        done += repeat_rows(row_bytes, values, &mut counts[done..], out);
                    });
                }
            }
        })
    }

    /// Interleaves `streams` of `len` rows each, which are not empty, and all fit.
    fn interleave<T: Element>(&self, streams: &[View<'_>], len: usize) -> Result<()> {
        let mut inputs = try_with_capacity(streams.len())?;
        inputs.extend(streams.iter().map(|stream| Reader::<T>::new(self.engine, stream)));
        self.engine.crew(self.cost()).split(len, |rows| {
            // SAFETY: disjoint rows of the inputs go to disjoint rows of the output.
            let room = unsafe { self.room(rows.start * inputs.len()..rows.end * inputs.len()) };
            interleave(&inputs, rows, room);
        });
        Ok(())
    }
}

/// The saturating total of `counts`, or the first that is negative and its index, counted from `start`.
fn total(start: usize, counts: &[i64]) -> std::result::Result<usize, (usize, i64)> {
    // A piece of counts below 2^32 can't overflow, and that case needs no test for each.
    if counts.iter().fold(0, |bits, count| bits | count) >> 32 == 0 {
        return Ok(counts.iter().sum::<i64>() as usize);
    }
    (start..).zip(counts).try_fold(0_usize, |sum, (index, &count)| {
        usize::try_from(count).map(|count| sum.saturating_add(count)).map_err(|_| (index, count))
    })
}

fn interleave<T: Element>(inputs: &[Reader<'_, T>], rows: Range<usize>, mut room: Room<'_>) {
    let (streams, width, target) = (inputs.len(), room.out.width, room.out.engine.target);
    let [mut stage, mut second_stage, mut out_stage] = <[Scratch<T>; 3]>::default();
    if streams * width > 4 * STAGE {
        for row in rows {
            inputs.iter().for_each(|input| input.copy_row(row, &mut room, &mut stage));
        }
        return;
    }
    for rows in pieces(rows, STAGE.div_ceil(streams * width)) {
        room.take(rows.len() * streams).write(&mut out_stage, |out| {
            if let ([first, second], 1) = (inputs, width) {
                let first = first.read(rows.clone(), &mut stage);
                return zip_values(target, first, second.read(rows, &mut second_stage), out);
            }
            let row_bytes = width * size_of::<T>();
            for (stream, input) in inputs.iter().enumerate() {
                let values = cast_slice(input.read(rows.clone(), &mut stage));
                let out = cast_slice_mut(&mut out[stream * width..]);
                spread_rows(row_bytes, values, out, streams * row_bytes);
            }
        });
    }
}
