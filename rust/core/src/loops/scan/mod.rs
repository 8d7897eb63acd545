//! Scanning slices: one sequence, dense rows, or short segments.

mod columns;
mod ordered;
mod unordered;

use super::Kernel;
use super::operator::{Operator, with_unscaled};
use super::tally::Tally;
use crate::base::tuning::{MIN_GROUP, SCAN_GROUP, TINY_LINE};
use crate::base::{Element, Scratch, pieces};
use crate::groups::Part;
use crate::view::Rows;
use ordered::Carries;

impl<T: Element> Tally<T> {
    /// Feeds `values` to a single sequence, and stores its result after (or before) each.
    pub fn scan_slice(
        &mut self,
        is_exclusive: bool,
        values: &[T],
        out: &mut [T],
        scratch: &mut Scratch<T>,
    ) {
        let (Some(&first), earlier) = (values.first(), self.count()) else {
            return;
        };
        if earlier == 0 {
            self.first = first;
        }
        if self.kernel.is_ordered() {
            self.scan_tiles(is_exclusive, values, out, scratch);
        } else {
            self.open()[0] = self.kernel.scan_unordered(self.open()[0], is_exclusive, values, out);
            self.advance(0, values.len());
        }
        // The result of one value is that value, untouched.
        if let Some(slot) =
            usize::from(is_exclusive).checked_sub(earlier).and_then(|at| out.get_mut(at))
        {
            *slot = self.first;
        }
    }

    fn scan_tiles(
        &mut self,
        is_exclusive: bool,
        values: &[T],
        out: &mut [T],
        scratch: &mut Scratch<T>,
    ) {
        let (kernel, tile) = (self.kernel, self.kernel.tile());
        let mut done = 0;
        while done < values.len() {
            let (rest, out) = (&values[done..], &mut out[done..]);
            let tiles = (rest.len() >> tile.trailing_zeros()).min(self.room(1));
            if self.room(0) == tile && tiles >= MIN_GROUP {
                let (nearest, above) = self.open()[1..].split_at_mut(1);
                let carries = Carries { nearest, above: [above[0], above[1], above[2]] };
                let (rows, out) = (Rows::dense(rest, tile), &mut out[..tiles * tile]);
                kernel.scan_rows(is_exclusive, rows, carries, out, scratch);
                self.advance(1, tiles);
                done += tiles * tile;
            } else {
                let len = rest.len().min(self.room(0));
                kernel.scan_within_tile(is_exclusive, self.open(), &rest[..len], out);
                self.advance(0, len);
                done += len;
            }
        }
    }
}

impl<T: Element> Kernel<T> {
    /// Scans dense rows that need two levels at most.
    pub fn scan_dense_rows(
        self,
        is_exclusive: bool,
        len: usize,
        values: &[T],
        out: &mut [T],
        scratch: &mut Scratch<T>,
    ) {
        let (kernel, identity) = (self, self.identity());
        if len <= TINY_LINE.min(kernel.tile()) {
            return kernel.scan_short_rows(is_exclusive, len, values, out);
        } else if !kernel.is_ordered() {
            for (values, out) in values.chunks_exact(len).zip(out.chunks_exact_mut(len)) {
                kernel.scan_unordered(identity, is_exclusive, values, out);
            }
        } else {
            let batch = 4 * SCAN_GROUP * len;
            for (values, out) in values.chunks(batch).zip(out.chunks_mut(batch)) {
                let (mut totals, last_row) = ([identity; 4 * SCAN_GROUP], values.len() - len);
                for tile in pieces(0..len, kernel.tile()) {
                    let rows = Rows::dense(values, len).columns(tile.clone());
                    let carries = Carries { nearest: &mut totals, above: [identity; 3] };
                    let out = &mut out[tile.start..last_row + tile.end];
                    kernel.scan_rows(is_exclusive, rows, carries, out, scratch);
                }
            }
        }
        // The result of one value is that value, untouched.
        let place = usize::from(is_exclusive);
        if kernel.is_ordered() {
            for (values, out) in values.chunks_exact(len).zip(out.chunks_exact_mut(len)) {
                out[place] = values[0];
            }
        }
    }

    /// Scans down the dense rows of each segment of `part`.
    pub fn scan_segments(self, is_exclusive: bool, part: &Part<'_>, values: &[T], out: &mut [T]) {
        let (width, mut scratch) = (part.groups.len(), Scratch::default());
        let tiny = if width == 1 { (2 * TINY_LINE).min(self.tile()) } else { self.tile() };
        with_unscaled!(self.op, T, O => for rows in part.segment_rows().filter(|rows| !rows.is_empty()) {
            let elements = rows.start * width..rows.end * width;
            let (values, out) = (&values[elements.clone()], &mut out[elements]);
            if rows.len() <= tiny {
                scan_down::<T, O>(is_exclusive, width, values, out);
            } else {
                self.scan_long_segment(is_exclusive, width, values, out, &mut scratch);
            }
        });
    }

    #[inline(never)]
    fn scan_long_segment(
        self,
        is_exclusive: bool,
        width: usize,
        values: &[T],
        out: &mut [T],
        scratch: &mut Scratch<T>,
    ) {
        if width == 1 {
            return Tally::new(self).scan_slice(is_exclusive, values, out, scratch);
        }
        let mut first_row = Scratch::default();
        Tally::of_columns(self, width, values.len() / width, scratch).scan_down(
            is_exclusive,
            first_row.take(width),
            values,
            out,
        );
    }
}

impl<T: Element> Tally<T, &mut [T]> {
    /// Feeds dense rows to its sequences, and stores their results after, or before, each. It keeps their
    /// `first_row` there.
    pub fn scan_down(
        &mut self,
        is_exclusive: bool,
        first_row: &mut [T],
        mut values: &[T],
        mut out: &mut [T],
    ) {
        let (kernel, width, place) = (self.kernel, first_row.len(), usize::from(is_exclusive));
        while !values.is_empty() {
            let rows = self.count()..self.count() + self.room(0).min(values.len() / width);
            let now = values.split_off(..rows.len() * width).expect("they are whole rows");
            let results = out.split_off_mut(..now.len()).expect("there are as many");
            if rows.start == 0 {
                first_row.copy_from_slice(&now[..width]);
            }
            kernel.scan_columns(self.open(), width, is_exclusive, now, results);
            // The result of one value is that value, untouched.
            if rows.contains(&place) {
                results[(place - rows.start) * width..][..width].copy_from_slice(first_row);
            }
            self.advance(0, rows.len());
        }
    }
}

/// Scans each column of one or more dense rows, a value at a time.
#[inline(always)]
fn scan_down<T: Element, O: Operator>(
    is_exclusive: bool,
    width: usize,
    mut values: &[T],
    mut out: &mut [T],
) {
    if is_exclusive {
        out.split_off_mut(..width).expect("there is a row").fill(O::identity());
        values = &values[..out.len()];
    }
    let Some(first_row) = values.get(..width) else { return };
    if width < 8 {
        for (column, &first) in first_row.iter().enumerate() {
            // The result of one value is that value, untouched.
            out[column] = first;
            let (mut total, mut at) = (O::apply(O::identity(), first), column + width);
            while let Some(&value) = values.get(at) {
                total = O::apply(total, value);
                out[at] = total;
                at += width;
            }
        }
        return;
    }
    out[..width]
        .iter_mut()
        .zip(first_row)
        .for_each(|(out, &first)| *out = O::apply(O::identity(), first));
    for start in (width..values.len()).step_by(width) {
        let (above, row) = out[start - width..start + width].split_at_mut(width);
        for ((out, &above), &value) in row.iter_mut().zip(&*above).zip(&values[start..]) {
            *out = O::apply(above, value);
        }
    }
    out[..width].copy_from_slice(first_row);
}
