//! A step's values for one small patch, and the loops that compute one block from others.
//!
//! A block has a single row, or a single column, where its values don't change that way. So the work
//! on a broadcast operand is done once.

use std::slice;

use super::Binary;
use crate::call::Scratch;
use crate::element::{Arithmetic, with_element, with_type, with_width};
use crate::simd::{Target, prefetch_run, vectorized};
use crate::view::convert::{Convert, Loop, decoder, widener};
use crate::{ByteOrder, Element, ElementType, Encoding, Scalar};

/// Rows narrower than this are quicker as one long row, even if an operand must be expanded for it.
const NARROW: usize = 16;

/// The elements that a loop takes between its prefetches, and how far ahead those go.
const STRETCH: usize = 64;
const PREFETCH_BYTES: usize = 2048;

/// Aligned elements in rows.
pub(super) struct Block {
    pub element: ElementType,
    pub rows: usize,
    pub columns: usize,
    start: *mut u8,
    pitch: isize,
    _memory: Scratch<i64>,
}

impl Block {
    /// A block to compute, in working memory.
    #[inline]
    pub fn new(element: ElementType, [rows, columns]: [usize; 2]) -> Self {
        let mut memory = Scratch::default();
        let start = memory.take_bytes(rows * columns * element.width()).as_mut_ptr();
        Self { element, rows, columns, start, pitch: columns as isize, _memory: memory }
    }

    /// # Safety
    ///
    /// The rows must be aligned and valid while the block lives, and be its alone if it is written.
    #[inline]
    pub unsafe fn at(
        element: ElementType,
        [rows, columns]: [usize; 2],
        start: *mut u8,
        pitch: isize,
    ) -> Self {
        Self { element, rows, columns, start, pitch, _memory: Scratch::default() }
    }

    pub fn constant(value: Scalar) -> Self {
        let mut block = Self::new(value.element_type(), [1, 1]);
        with_width!(block.element, T => block.row_mut(0)[0] = T::from_raw(value.to_bits()));
        block
    }

    #[inline]
    pub fn shape(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    /// The shape that this block and `other` stretch to.
    #[inline]
    pub fn shape_with(&self, other: &Self) -> [usize; 2] {
        [self.rows.max(other.rows), self.columns.max(other.columns)]
    }

    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.start
    }

    /// The distance between rows, in elements. It is zero for a single row, which serves for any.
    #[inline(always)]
    pub fn pitch(&self) -> isize {
        if self.rows == 1 { 0 } else { self.pitch }
    }

    #[inline(always)]
    pub fn row_start<T>(&self, row: usize) -> *mut T {
        assert!(size_of::<T>() == self.element.width() && (row < self.rows || self.rows == 1));
        self.start.cast::<T>().wrapping_offset(row as isize * self.pitch())
    }

    #[inline(always)]
    fn row<T: Element>(&self, row: usize) -> &[T] {
        // SAFETY: the row is one of the block's, and any bits are a valid `T`.
        unsafe { slice::from_raw_parts(self.row_start(row), self.columns) }
    }

    #[inline(always)]
    pub fn row_mut<T: Element>(&mut self, row: usize) -> &mut [T] {
        // SAFETY: as in `row`, and a block that is written has its rows alone.
        unsafe { slice::from_raw_parts_mut(self.row_start(row), self.columns) }
    }

    /// The same elements as one row, if the block has all of `shape` with no gaps, or is one value.
    #[inline]
    pub fn as_line(&self, shape: [usize; 2]) -> Option<Self> {
        let is_dense =
            self.shape() == shape && (self.rows == 1 || self.pitch == self.columns as isize);
        let len = self.rows * self.columns;
        // SAFETY: the elements are this block's, and the callers use only one of the two at a time.
        (is_dense || len == 1).then(|| unsafe { Self::at(self.element, [1, len], self.start, 0) })
    }

    /// Converts this block to the type of `out`, and stretches it to that shape.
    pub fn copy_to(&self, target: Target, out: &mut Self) {
        self.convert(target, widener(self.element, ByteOrder::Native, out.element), out);
    }

    /// As [`copy_to`](Self::copy_to), for a block of elements as they are stored.
    pub fn decode_to(&self, target: Target, encoding: Encoding, order: ByteOrder, out: &mut Self) {
        assert!(encoding.width() == self.element.width() && encoding.element_type() == out.element);
        self.convert(target, decoder(encoding, order), out);
    }

    fn convert(&self, target: Target, convert: Convert, out: &mut Self) {
        assert_eq!(self.shape_with(out), out.shape());
        let loops = [
            Loop { len: out.rows, from: self.pitch(), to: out.pitch() },
            Loop { len: out.columns, from: isize::from(self.columns > 1), to: 1 },
        ];
        // SAFETY: the loops cover `out`, and stay inside this block.
        unsafe { convert(target, self.start, out.start, loops) }
    }

    pub fn abs(&self, target: Target, out: &mut Self) {
        with_element!(self.element, T => self.map(target, out, T::magnitude));
    }

    pub fn between(&self, target: Target, bounds: [Scalar; 2], out: &mut Self) {
        with_element!(self.element, T => {
            let [low, high] = bounds.map(|bound| T::from_raw(bound.to_bits()));
            self.map(target, out, move |value: T| i8::from((low <= value) & (value <= high)));
        });
    }

    pub fn binary(self, target: Target, operation: Binary, other: Self, out: &mut Self) {
        let element = out.element;
        match operation {
            Binary::Plus => {
                with_element!(element, T => self.zip::<true, _, _, _>(target, other, out, T::plus))
            }
            Binary::Minus => {
                with_element!(element, T => self.zip::<false, _, _, _>(target, other, out, T::minus))
            }
            Binary::Times => {
                with_element!(element, T => self.zip::<true, _, _, _>(target, other, out, T::times))
            }
            Binary::DividedBy => with_type!(element == ElementType::F32, T => {
                self.zip::<false, _, _, _>(target, other, out, |a: T, b: T| a / b);
            }, true => f32, false => f64),
        }
    }

    /// This block's values where `flags` are not zero, and elsewhere those bits.
    pub fn select(self, target: Target, flags: Self, otherwise: u64, out: &mut Self) {
        with_width!(self.element, T => {
            let otherwise = T::from_raw(otherwise);
            self.zip::<false, _, _, _>(target, flags, out, move |value: T, flag: i8| if flag == 0 { otherwise } else { value });
        });
    }

    /// As [`select`](Self::select) by the flags of [`between`](Self::between), for floating values.
    pub fn select_between(
        &self,
        target: Target,
        bounds: [Scalar; 2],
        otherwise: u64,
        out: &mut Self,
    ) {
        with_type!(self.element == ElementType::F32, T => {
            let ([low, high], otherwise) = (bounds.map(|bound| T::from_raw(bound.to_bits())), T::from_raw(otherwise));
            self.map(target, out, move |value: T| if (low <= value) & (value <= high) { value } else { otherwise });
        }, true => f32, false => f64);
    }

    fn map<A: Element, R: Element>(
        &self,
        target: Target,
        out: &mut Self,
        step: impl Fn(A) -> R + Copy,
    ) {
        let mut lines = self.as_line(out.shape()).zip(out.as_line(out.shape()));
        let (from, out) = lines.as_mut().map_or((self, out), |(from, out)| (&*from, out));
        vectorized!(target, _isa => {
            for row in 0..out.rows {
                map_row(from.row(row), out.row_mut(row), step);
            }
        });
    }

    /// A `step` that commutes needs no loop for a lone value on its left.
    fn zip<const COMMUTES: bool, A: Element, B: Element, R: Element>(
        self,
        target: Target,
        other: Self,
        out: &mut Self,
        step: impl Fn(A, B) -> R + Copy,
    ) {
        let mut blocks = Operands::new(target, [self, other], out);
        let ([a, b], out) = blocks.parts();
        let (a, b) = if COMMUTES && a.columns == 1 { (b, a) } else { (a, b) };
        vectorized!(target, _isa => {
            for row in 0..out.rows {
                match (a.row::<A>(row), b.row::<B>(row)) {
                    (a, &[b]) => map_row(a, out.row_mut(row), move |a| step(a, b)),
                    (&[a], b) if !COMMUTES => map_row(b, out.row_mut(row), move |b| step(a, b)),
                    (a, b) => zip_rows(a, b, out.row_mut(row), step),
                }
            }
        });
    }
}

/// Two operands and their result, as one long row each where that is possible and pays.
struct Operands<'a> {
    operands: [Block; 2],
    out: &'a mut Block,
    lines: Option<([Block; 2], Block)>,
}

impl<'a> Operands<'a> {
    fn new(target: Target, mut operands: [Block; 2], out: &'a mut Block) -> Self {
        let shape = out.shape();
        let line = out.as_line(shape).filter(|_| out.rows > 1);
        for operand in operands.iter_mut().filter(|_| line.is_some() && out.columns < NARROW) {
            if operand.as_line(shape).is_none() {
                let mut dense = Block::new(operand.element, shape);
                operand.copy_to(target, &mut dense);
                *operand = dense;
            }
        }
        let lines = line.and_then(|line| {
            Some(([operands[0].as_line(shape)?, operands[1].as_line(shape)?], line))
        });
        Self { operands, out, lines }
    }

    #[inline]
    fn parts(&mut self) -> (&[Block; 2], &mut Block) {
        self.lines.as_mut().map_or((&self.operands, self.out), |(operands, out)| (operands, out))
    }
}

#[inline(always)]
fn map_row<A: Copy, R>(values: &[A], out: &mut [R], step: impl Fn(A) -> R) {
    zip_rows(values, values, out, |value, _| step(value));
}

#[inline(always)]
fn zip_rows<A: Copy, B: Copy, R>(a: &[A], b: &[B], out: &mut [R], step: impl Fn(A, B) -> R) {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<STRETCH>(), b.as_chunks::<STRETCH>());
    let (out, out_rest) = out.as_chunks_mut::<STRETCH>();
    for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
        prefetch_run(a.as_ptr().wrapping_byte_add(PREFETCH_BYTES), STRETCH);
        prefetch_run(b.as_ptr().wrapping_byte_add(PREFETCH_BYTES), STRETCH);
        zip_stretch(a, b, out, &step);
    }
    zip_stretch(a_rest, b_rest, out_rest, &step);
}

#[inline(always)]
fn zip_stretch<A: Copy, B: Copy, R>(a: &[A], b: &[B], out: &mut [R], step: impl Fn(A, B) -> R) {
    for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
        *out = step(a, b);
    }
}
