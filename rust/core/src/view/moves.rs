//! Copying a matrix of elements to other strides.

use crate::{base::*, simd::*};

/// The numbers of rows and of columns.
pub(super) type Shape = [usize; 2];

/// An element at any address.
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub(crate) struct Unaligned<T>(pub T);

/// Where the elements of a matrix lie. They need not be aligned.
#[derive(Clone, Copy)]
pub(crate) struct Matrix {
    pub start: *mut u8,
    /// In elements: from row to row, and from column to column.
    pub strides: [isize; 2],
}

impl Matrix {
    /// Rows of neighbours that start `pitch` elements apart.
    pub fn rows(start: *const u8, pitch: usize) -> Self {
        Self { start: start.cast_mut(), strides: [pitch as isize, 1] }
    }

    /// The same matrix from some row and column on, for elements of `width` bytes.
    pub fn from(self, [row, column]: [usize; 2], width: usize) -> Self {
        let offset = row as isize * self.strides[0] + column as isize * self.strides[1];
        Self { start: self.start.wrapping_offset(offset * width as isize), ..self }
    }

    /// Copies a matrix of that `shape`, whose elements have `width` bytes.
    ///
    /// # Safety
    ///
    /// Every element must be valid on both sides, and the two sides apart.
    pub unsafe fn copy_to(self, to: Self, target: Target, mut width: usize, shape: Shape) {
        let along = |at: usize| Loop { len: shape[at], from: self.strides[at], to: to.strides[at] };
        let (from, to, mut loops) = (self.start, to.start, merged(along(0), along(1)));
        // Two neighbours move as one wider element.
        if let [rows, Loop { len: 2, from: 1, to: 1 }] = loops
            && width < 8
            && (rows.from | rows.to) & 1 == 0
        {
            let pairs = Loop { from: rows.from / 2, to: rows.to / 2, ..rows };
            (loops, width) = ([Loop { len: 1, ..pairs }, pairs], 2 * width);
        }
        // SAFETY: the loops are the caller's.
        with_type!(width, T => unsafe { copy_any::<T>(target, from.cast(), to.cast(), loops) },
            1 => i8, 2 => i16, 4 => i32, _ => i64)
    }
}

/// Writes the columns of `values`, which has rows of `len`, as the rows of `out`.
pub(crate) fn transpose<T: Element>(target: Target, values: &[T], len: usize, out: &mut [T]) {
    let rows = out.len().min(values.len()) / len;
    let from = Matrix { start: values.as_ptr().cast_mut().cast(), strides: [1, len as isize] };
    let to = Matrix::rows(out.as_mut_ptr().cast(), rows);
    // SAFETY: both slices hold that many rows.
    unsafe { from.copy_to(to, target, size_of::<T>(), [len, rows]) }
}

/// One loop of a copy, with its steps in elements of the source and of the destination.
#[derive(Clone, Copy)]
struct Loop {
    len: usize,
    from: isize,
    to: isize,
}

/// Makes one loop of two that continue each other.
#[inline(always)]
fn merged(outer: Loop, inner: Loop) -> [Loop; 2] {
    let len = inner.len as isize;
    if outer.from == len * inner.from && outer.to == len * inner.to {
        [Loop { len: 1, ..outer }, Loop { len: outer.len * inner.len, ..inner }]
    } else if inner.len == 1 {
        [inner, outer]
    } else {
        [outer, inner]
    }
}

/// Transposes whole squares in vectors, and copies what is left.
#[inline(never)]
unsafe fn copy_any<T: Element>(target: Target, from: *const T, to: *mut T, loops: [Loop; 2]) {
    let [mut outer, mut inner] = loops;
    if inner.from == 1 && outer.to == 1 {
        std::mem::swap(&mut outer, &mut inner);
    }
    let is_transposed = outer.from == 1 && inner.to == 1 && outer.len >= 4 && inner.len >= 16;
    // SAFETY: the squares and the two rests are parts of the caller's loops.
    unsafe {
        if const { size_of::<T>() >= 4 } && is_transposed && from.is_aligned() && to.is_aligned() {
            let [rows, columns] =
                vectorized!(narrow target, isa => transpose_squares(isa, from, to, outer, inner));
            let right = [Loop { len: rows, ..outer }, Loop { len: inner.len - columns, ..inner }];
            let skipped = columns as isize * inner.from;
            copy(target, from.wrapping_offset(skipped), to.wrapping_add(columns), right);
            let below = [Loop { len: outer.len - rows, ..outer }, inner];
            let skipped = rows as isize * outer.to;
            copy(target, from.wrapping_add(rows), to.wrapping_offset(skipped), below);
        } else {
            copy(target, from, to, loops);
        }
    }
}

#[inline(never)]
unsafe fn copy<T: Element>(target: Target, from: *const T, to: *mut T, loops: [Loop; 2]) {
    let [mut outer, mut inner] = loops;
    if inner.len >= SHORT_RUN && inner.from.abs() <= 1 && inner.to.abs() == 1 {
        // SAFETY: the loops are the caller's.
        return vectorized!(narrow target, _isa => unsafe { copy_runs(from, to, outer, inner) });
    }
    if inner.len < SHORT_RUN.min(outer.len) {
        std::mem::swap(&mut outer, &mut inner);
    }
    if outer.len == 1 && inner.to == 1 {
        // SAFETY: as above.
        return unsafe { pack_run(from, to, inner) };
    }
    // A transposition touches a new cache line at each step, on one side or the other. Short
    // stretches of the inner loop let the outer one use up those lines while they are cached, even
    // if a stride that is a power of two puts them all into one cache set.
    let is_far = inner.from.abs().max(inner.to.abs()) as usize * size_of::<T>() >= LINE;
    let stretch = match outer.len {
        0 => return,
        1 => inner.len.max(1),
        _ if is_far => SHORT_RUN,
        _ => 256,
    };
    for first in (0..inner.len).step_by(stretch) {
        if is_far {
            let later = first + 2 * stretch..inner.len.min(first + 3 * stretch);
            later.for_each(|step| prefetch(from.wrapping_offset(step as isize * inner.from)));
        }
        for row in 0..outer.len as isize {
            let mut from = from.wrapping_offset(row * outer.from + first as isize * inner.from);
            let mut to = to.wrapping_offset(row * outer.to + first as isize * inner.to);
            let len = stretch.min(inner.len - first);
            let mut step = || {
                // SAFETY: the caller vouches for every element that the loops reach.
                unsafe { to.write_unaligned(from.read_unaligned()) };
                (from, to) = (from.wrapping_offset(inner.from), to.wrapping_offset(inner.to));
            };
            (0..len / 4).for_each(|_| (0..4).for_each(|_| step()));
            (0..len % 4).for_each(|_| step());
        }
    }
}

/// The copy of one run to neighbours. Those are stored four at a time, since the stores set the pace.
#[inline(never)]
unsafe fn pack_run<T: Element>(from: *const T, to: *mut T, run: Loop) {
    // SAFETY: the caller vouches for every element of the run.
    unsafe {
        let read = |step: usize| from.offset(step as isize * run.from).read_unaligned();
        for at in (0..run.len / 4).map(|four| 4 * four) {
            let four = [read(at), read(at + 1), read(at + 2), read(at + 3)];
            to.add(at).cast::<[T; 4]>().write_unaligned(four);
        }
        (run.len / 4 * 4..run.len).for_each(|at| to.add(at).write_unaligned(read(at)));
    }
}

/// The copy whose inner loop takes [`SHORT_RUN`] or more steps of one element, up or down, or repeats its source.
#[inline(always)]
unsafe fn copy_runs<T: Element>(from: *const T, to: *mut T, outer: Loop, inner: Loop) {
    let last = inner.len - 1;
    for row in 0..outer.len as isize {
        // The processor finds a long run by itself, but not the next short one.
        let later = row + ROWS_AHEAD as isize;
        if inner.len <= 128 && later < outer.len as isize {
            prefetch_run(from.wrapping_offset(later * outer.from), inner.len);
            prefetch_run(to.wrapping_offset(later * outer.to), inner.len);
        }
        // SAFETY: the caller vouches for every element that the loops reach. Both runs are taken
        // from their lowest element here, and one is read backwards if their directions differ.
        unsafe {
            let from = from.offset(row * outer.from + inner.from.min(0) * last as isize);
            let to = to.offset(row * outer.to + inner.to.min(0) * last as isize);
            let copy =
                |at, len| to.add(at).cast::<Unaligned<T>>().copy_from(from.add(at).cast(), len);
            if inner.from == inner.to && inner.len <= 2 * SHORT_RUN {
                copy(0, SHORT_RUN);
                copy(inner.len - SHORT_RUN, SHORT_RUN);
            } else if inner.from == inner.to {
                let runs = pieces(0..inner.len, COPY_BYTES / size_of::<T>());
                runs.for_each(|run| copy(run.start, run.len()));
            } else if inner.from == 0 {
                let value = from.read_unaligned();
                (0..inner.len).for_each(|step| to.add(step).write_unaligned(value));
            } else {
                // The last chunk may overlap the one before it.
                let end = inner.len - SHORT_RUN;
                for step in (0..inner.len).step_by(SHORT_RUN).map(|step| step.min(end)) {
                    let mut chunk = from.add(end - step).cast::<[T; SHORT_RUN]>().read_unaligned();
                    chunk.reverse();
                    to.add(step).cast::<[T; SHORT_RUN]>().write_unaligned(chunk);
                }
            }
        }
    }
}

/// Copies whole squares, a cache line of the destination at a time. Returns how far they reach.
#[inline(always)]
unsafe fn transpose_squares<S: fearless_simd::Simd, T: Element>(
    isa: Native<S>,
    from: *const T,
    to: *mut T,
    outer: Loop,
    inner: Loop,
) -> [usize; 2] {
    let (side, lanes) = (side::<Native<S>, T>(), lanes::<Native<S>, T>());
    let line = LINE / size_of::<T>();
    let (rows, columns) = (outer.len - outer.len % side, inner.len - inner.len % line);
    for first in (0..columns).step_by(line) {
        for row in (0..rows).step_by(side) {
            // Each step asks for its share of the next strip.
            let (skipped, along) = (row % line, row - row % line);
            for column in first + line + skipped..first + line + skipped + side {
                prefetch(from.wrapping_offset(column as isize * inner.from).wrapping_add(along));
            }
            for column in (first..first + line).step_by(lanes) {
                let start = |lane| from.wrapping_offset((column + lane) as isize * inner.from);
                // SAFETY: the square lies inside the caller's loops, on both sides, and is aligned.
                unsafe {
                    let square = Square::<_, T>::load(isa, |lane| start(lane).wrapping_add(row));
                    for (step, &values) in square.columns[..side].iter().enumerate() {
                        let to = to.offset((row + step) as isize * outer.to).add(column);
                        isa.store(values, std::slice::from_raw_parts_mut(to, lanes));
                    }
                }
            }
        }
    }
    [rows, columns]
}
