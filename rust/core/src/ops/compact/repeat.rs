//! Writing each row a given number of times.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::stream::{Compaction, Reader, Stretch, Writer};
use crate::base::element::Element;
use crate::base::error::{Result, invalid};
use crate::base::ranges::pieces;
use crate::base::tuning::INTEGER_PIECE;
use crate::exec::Engine;
use crate::loops::compact::moves::repeat_rows;
use crate::view::Integers;

pub(super) struct Repeat<'a, T> {
    pub engine: &'a Engine,
    pub input: Reader<'a, T>,
    pub counts: Integers<'a>,
    pub out: Writer<'a>,
}

/// The saturating total of `counts`, or the index of the first that is negative.
fn total(counts: &[i64]) -> std::result::Result<usize, usize> {
    // A piece of counts below 2^32 can't overflow, and that case needs no test for each.
    if counts.iter().fold(0, |bits, count| bits | count) >> 32 == 0 {
        return Ok(counts.iter().sum::<i64>() as usize);
    }
    counts.iter().enumerate().try_fold(0_usize, |sum, (index, &count)| {
        usize::try_from(count).map(|count| sum.saturating_add(count)).map_err(|_| index)
    })
}

impl<T: Element> Compaction for Repeat<'_, T> {
    fn count(&self, part: &Stretch) -> Result<usize> {
        let mut sum = 0_usize;
        self.counts.try_for_each(self.engine, part.rows.clone(), |start, counts| {
            let negative =
                |at: usize| invalid!("counts[{}] = {} must be 0 or more", start + at, counts[at]);
            sum = sum.saturating_add(total(counts).map_err(negative)?);
            Ok(())
        })?;
        Ok(sum)
    }

    unsafe fn write(&self, part: &Stretch, mut room: Range<usize>) -> usize {
        let (input, out) = (&self.input, &self.out);
        let (mut private, mut stage, mut out_stage) = Default::default();
        for rows in pieces(part.rows.clone(), input.rows_per_piece().min(INTEGER_PIECE)) {
            let counts = self.counts.copy(rows.clone(), &mut private);
            // A count is negative here only if another thread has changed it.
            let end = room.start + total(counts).unwrap_or(0).min(room.len());
            if input.is_wide() {
                // SAFETY: the caller has `room` alone.
                (room.start..end)
                    .for_each(|to| unsafe { out.copy_row(input, rows.start, to, &mut stage) });
            } else {
                let values = input.port.read(input.rows(rows), &mut stage);
                let (row_bytes, mut done) = (input.width * size_of::<T>(), 0);
                for piece in pieces(room.start..end, out.rows_per_piece()) {
                    let fill = |slots: &mut [T]| {
                        let values = cast_slice(&values[done * input.width..]);
                        done += repeat_rows(
                            row_bytes,
                            values,
                            &mut counts[done..],
                            cast_slice_mut(slots),
                        );
                    };
                    // SAFETY: the caller has `room` alone.
                    unsafe { out.port.write(out.rows(piece), &mut out_stage, fill) };
                }
            }
            room.start = end;
        }
        room.start
    }
}
