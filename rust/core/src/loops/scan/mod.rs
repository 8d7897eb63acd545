//! Scanning slices: one sequence, dense rows, or short segments.

mod columns;
mod ordered;
mod unordered;

use super::{Kernel, operator::*, tally::Tally};
use crate::{base::*, groups::*, view::*};
use columns::Matrix;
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
        let (kernel, tile, earlier) = (self.kernel, self.kernel.tile(), self.count());
        let Some(&first) = values.first() else { return };
        if earlier == 0 {
            self.first = first;
        }
        let mut done = 0;
        if !kernel.is_ordered() {
            self.open()[0] = kernel.scan_unordered(self.open()[0], is_exclusive, values, out);
            self.advance(0, values.len());
            done = values.len();
        }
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
        // The result of one value is that value, untouched.
        let place = usize::from(is_exclusive).checked_sub(earlier);
        if let Some(slot) = place.and_then(|place| out.get_mut(place)) {
            *slot = self.first;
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
        let identity = self.identity();
        if len <= TINY_LINE.min(self.tile()) {
            self.scan_short_rows(is_exclusive, len, values, out);
        } else if !self.is_ordered() {
            for (values, out) in values.chunks_exact(len).zip(out.chunks_exact_mut(len)) {
                self.scan_unordered(identity, is_exclusive, values, out);
            }
        } else {
            let batch = 4 * SCAN_GROUP * len;
            for (values, out) in values.chunks(batch).zip(out.chunks_mut(batch)) {
                let (mut totals, last_row) = ([identity; 4 * SCAN_GROUP], values.len() - len);
                for tile in pieces(0..len, self.tile()) {
                    let rows = Rows::dense(values, len).columns(tile.clone());
                    let carries = Carries { nearest: &mut totals, above: [identity; 3] };
                    let out = &mut out[tile.start..last_row + tile.end];
                    self.scan_rows(is_exclusive, rows, carries, out, scratch);
                }
            }
            // The result of one value is that value, untouched.
            for (values, out) in values.chunks_exact(len).zip(out.chunks_exact_mut(len)) {
                out[usize::from(is_exclusive)] = values[0];
            }
        }
    }

    /// Scans down the dense rows of each segment of `part`.
    pub fn scan_segments(self, is_exclusive: bool, part: &Part<'_>, values: &[T], out: &mut [T]) {
        let (width, mut scratch) = (part.groups.len(), Scratch::default());
        let tiny = if width == 1 { (2 * TINY_LINE).min(self.tile()) } else { self.tile() };
        let segments = part.segment_rows().filter(|rows| !rows.is_empty());
        with_unscaled!(self.op, T, O => for rows in segments {
            let elements = rows.start * width..rows.end * width;
            let (values, out) = (&values[elements.clone()], &mut out[elements]);
            if rows.len() <= tiny {
                scan_tiny::<T, O>(is_exclusive, width, values, out);
            } else {
                self.scan_long_segment(Matrix { width, is_exclusive, values, out }, &mut scratch);
            }
        });
    }

    #[inline(never)]
    fn scan_long_segment(self, segment: Matrix<'_, T>, scratch: &mut Scratch<T>) {
        let Matrix { width, is_exclusive, values, out } = segment;
        if width == 1 {
            return Tally::new(self).scan_slice(is_exclusive, values, out, scratch);
        }
        let mut first_row = Scratch::default();
        let mut tally = Tally::of_columns(self, width, values.len() / width, scratch);
        tally.scan_down(is_exclusive, first_row.take(width), values, out);
    }
}

/// Scans each column of one or more dense rows, a value at a time.
#[inline(always)]
fn scan_tiny<T: Element, O: Operator>(is_exclusive: bool, width: usize, rows: &[T], out: &mut [T]) {
    let (mut values, mut out) = (rows, out);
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
    for (out, &first) in out[..width].iter_mut().zip(first_row) {
        *out = O::apply(O::identity(), first);
    }
    for start in (width..values.len()).step_by(width) {
        let (above, row) = out[start - width..start + width].split_at_mut(width);
        for ((out, &above), &value) in row.iter_mut().zip(&*above).zip(&values[start..]) {
            *out = O::apply(above, value);
        }
    }
    out[..width].copy_from_slice(first_row);
}
