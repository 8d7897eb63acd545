//! Computing each element of a matrix from those at its place in others.
//!
//! Every conversion and every step of a derived view is such a [`Map`]. Its own code is one short loop
//! over whole chunks of neighbours. All other layouts are staged for it here, by code that they share.

use std::{mem::MaybeUninit, ptr::read_unaligned};

use bytemuck::Zeroable;

use super::moves::{Matrix, Shape, Unaligned};
use crate::{base::*, simd::*};

/// The elements that one turn of a map's loop takes.
pub(crate) const CHUNK: usize = 32;

/// A loop on up to three operands.
#[derive(Clone, Copy)]
pub(crate) struct Map {
    /// The bytes in an element of the result, and of each operand. One that it lacks has none.
    /// As one number they let a map travel in registers.
    widths: u32,
    run: unsafe fn(Target, &Job),
}

/// The result and the operands of a map, in rows of a chunk or more. The result's elements are
/// neighbours, and an operand's are too, or are one repeated value.
pub(crate) struct Job {
    shape: Shape,
    sides: [Matrix; 4],
}

/// Makes the [`Map`] of a formula on single values, which the compiler turns into vector code. After
/// the word `narrow` it gets no copy in 512-bit vectors.
macro_rules! map {
    ($($narrow:ident)? |$a:ident: $A:ty| $($rest:tt)+) => {
        map!($($narrow)? |$a: $A, _b: ()| $($rest)+)
    };
    ($($narrow:ident)? |$a:ident: $A:ty, $b:ident: $B:ty| $($rest:tt)+) => {
        map!($($narrow)? |$a: $A, $b: $B, _c: ()| $($rest)+)
    };
    ($($narrow:ident)? |$($operand:ident: $type:ty),+| -> $R:ty $body:block) => {
        $crate::view::Map::new::<$R, $($type),+>(|target, job| {
            $crate::simd::vectorized!($($narrow)? target, _isa => {
                let formula = std::convert::identity(
                    #[inline(always)] |$($operand: $type),+| -> $R { $body });
                // SAFETY: `Map::apply` made the job, for elements of these widths.
                unsafe {
                    let Some((b, c)) = job.numbers() else { return job.for_each(formula) };
                    job.for_each(#[inline(always)] |a, (), ()| formula(a, b, c))
                }
            })
        })
    };
}

pub(crate) use map;

impl Job {
    /// The later operands, if they are wide and one value each, which can then stay in registers.
    ///
    /// # Safety
    ///
    /// As for [`for_each`](Self::for_each).
    pub unsafe fn numbers<B: Copy, C: Copy>(&self) -> Option<(B, C)> {
        let [.., b, c] = self.sides;
        let are_single = b.strides == [0, 0] && (size_of::<C>() == 0 || c.strides == [0, 0]);
        // SAFETY: the caller vouches for the types, and no side is empty.
        let read = || unsafe { (read_unaligned(b.start.cast()), read_unaligned(c.start.cast())) };
        (const { size_of::<B>() >= 4 } && are_single).then(read)
    }

    /// # Safety
    ///
    /// The job must come from [`Map::apply`] of a map with these types, in which any bits are valid.
    #[inline(always)]
    pub unsafe fn for_each<R: Copy + Zeroable, A: Copy, B: Copy, C: Copy>(
        &self,
        formula: impl Fn(A, B, C) -> R,
    ) {
        // SAFETY: the caller vouches for the types.
        unsafe {
            self.for_each_chunk(
                #[inline(always)]
                |a, b, c| {
                    let mut results = [R::zeroed(); CHUNK];
                    for lane in 0..CHUNK {
                        results[lane] = formula(a[lane].0, b[lane].0, c[lane].0);
                    }
                    results
                },
            );
        }
    }

    /// # Safety
    ///
    /// As for [`for_each`](Self::for_each).
    #[inline(always)]
    pub unsafe fn for_each_chunk<R, A: Copy, B: Copy, C: Copy>(
        &self,
        formula: impl Fn(&Chunk<A>, &Chunk<B>, &Chunk<C>) -> [R; CHUNK],
    ) {
        let (last, sides) = (self.shape[1] - CHUNK, self.sides);
        let mut repeated = (MaybeUninit::uninit(), MaybeUninit::uninit(), MaybeUninit::uninit());
        for row in 0..self.shape[0] {
            // SAFETY: each row of each side is valid, and holds every chunk up to the last.
            unsafe {
                let out = sides[0].from([row, 0], size_of::<R>()).start.cast::<R>();
                let a = Cursor::new(sides[1], row, &mut repeated.0);
                let b = Cursor::new(sides[2], row, &mut repeated.1);
                let c = Cursor::new(sides[3], row, &mut repeated.2);
                let mut next = 0;
                while next < last + CHUNK {
                    // The last chunk may overlap the one before it.
                    let at = next.min(last);
                    let results = formula(a.chunk(at), b.chunk(at), c.chunk(at));
                    out.add(at).cast::<[R; CHUNK]>().write_unaligned(results);
                    next += CHUNK;
                }
            }
        }
    }
}

pub(crate) type Chunk<T> = [Unaligned<T>; CHUNK];

/// One row of an operand. A repeated value is a chunk that never moves, so it needs no loop of its own.
struct Cursor<T> {
    start: *const Unaligned<T>,
    moves: usize,
}

impl<T: Copy> Cursor<T> {
    #[inline(always)]
    unsafe fn new(side: Matrix, row: usize, repeated: &mut MaybeUninit<Chunk<T>>) -> Self {
        let start = side.from([row, 0], size_of::<T>()).start.cast::<Unaligned<T>>();
        if size_of::<T>() > 0 && side.strides[1] == 0 {
            // SAFETY: the caller vouches for the row.
            return Self { start: repeated.write([unsafe { *start }; CHUNK]).as_ptr(), moves: 0 };
        }
        Self { start, moves: usize::MAX }
    }

    #[inline(always)]
    unsafe fn chunk(&self, at: usize) -> &Chunk<T> {
        let start = self.start.wrapping_add(at & self.moves);
        prefetch_run(start.wrapping_byte_add(RUN_PREFETCH_BYTES), CHUNK);
        // SAFETY: the caller vouches for the chunk.
        unsafe { &*start.cast() }
    }
}

impl Map {
    pub const fn new<R, A, B, C>(run: unsafe fn(Target, &Job)) -> Self {
        let [result, a, b, c] = [size_of::<R>(), size_of::<A>(), size_of::<B>(), size_of::<C>()];
        Self { widths: (result | a << 8 | b << 16 | c << 24) as u32, run }
    }

    /// The bytes in an element of a `side`, of which the result is the first.
    pub fn width(self, side: usize) -> usize {
        self.widths.to_le_bytes()[side].into()
    }

    /// Fills `out`, which is not empty, from the `operands`.
    ///
    /// # Safety
    ///
    /// Each matrix must be valid in that `shape`, and `out` be the caller's alone. It must be apart from
    /// the operands, unless it has the very elements of one, and all rows are whole chunks that need no staging.
    #[inline(always)]
    pub unsafe fn apply(self, target: Target, mut shape: Shape, out: Matrix, operands: &[Matrix]) {
        let operand = |at: usize| operands.get(at).copied().unwrap_or(out);
        let (mut sides, count) = ([out, operand(0), operand(1), operand(2)], 1 + operands.len());
        assert_eq!(count, (0..4).filter(|&side| self.width(side) > 0).count());
        if shape == [1, 1] {
            sides[0].strides = [1, 1];
        } else if shape[1] == 1 {
            shape.reverse();
            sides.iter_mut().for_each(|side| side.strides.reverse());
        } else if shape[0] > 1 && sides.iter().all(|side| is_line(side, shape)) {
            shape = [1, shape[0] * shape[1]];
        }
        // SAFETY: these are the caller's matrices, or parts of them.
        unsafe {
            if shape[1] >= CHUNK && sides.iter().all(has_runs) {
                return (self.run)(target, &Job { shape, sides });
            }
            let mut strides = sides.iter().map(|side| side.strides);
            let is_crossed = strides.any(|[down, across]| (1..across.abs()).contains(&down.abs()));
            for_each_block(shape, is_crossed, STAGE / 2, |corner, shape| {
                let part = |side: usize| sides[side].from(corner, self.width(side));
                self.apply_staged(target, shape, std::array::from_fn(part), count);
            });
        }
    }

    /// Copies the sides that the loop can't take. Short rows become one long one.
    #[inline(never)]
    unsafe fn apply_staged(self, target: Target, shape: Shape, given: [Matrix; 4], count: usize) {
        let (len, is_short) = (shape[0] * shape[1], shape[1] < CHUNK);
        let (mut sides, mut rooms) = (given, <[Scratch<i64>; 4]>::default());
        let padded = len.max(CHUNK);
        for (index, (side, room)) in sides[..count].iter_mut().zip(&mut rooms).enumerate() {
            let is_long_line = is_line(side, shape) && (len >= CHUNK || side.strides[1] == 0);
            if !has_runs(side) || is_short && !is_long_line || index == 0 && side.strides[1] != 1 {
                let width = self.width(index);
                *side = Matrix::rows(room.take_bytes(padded * width).as_mut_ptr(), shape[1]);
                if index > 0 {
                    // SAFETY: the room holds the shape.
                    unsafe { given[index].copy_to(*side, target, width, shape) };
                }
            }
        }
        // SAFETY: each side is the caller's, or a room of at least a chunk.
        unsafe {
            (self.run)(target, &Job { shape: if is_short { [1, padded] } else { shape }, sides });
            if sides[0].start != given[0].start {
                sides[0].copy_to(given[0], target, self.width(0), shape);
            }
        }
    }
}

fn has_runs(side: &Matrix) -> bool {
    matches!(side.strides[1], 0 | 1)
}

fn is_line(side: &Matrix, [rows, columns]: Shape) -> bool {
    rows == 1 || side.strides[0] == columns as isize * side.strides[1]
}
