//! Private copies of operands, and the writing back of an output.

use std::mem::MaybeUninit;
use std::ops::Range;

use smallvec::SmallVec;
use tilefold::{Element, Layout, Result, changed_runs};

use super::permit::SHORT_BYTES;
use crate::env::{Env, Memory};
use crate::heap;
use crate::operand::{Operand, Storage};
use crate::tag::Primitive;

/// Room for the operands of a short call, with each rounded up to whole words.
const STACK_WORDS: usize = SHORT_BYTES / 8 + 4;

/// The most that one JNI call copies. No collection can start during such a call, so every thread
/// that needs one waits for it.
const PIECE_BYTES: usize = 256 << 10;

/// An input that spans this many times its own size is quicker to copy element by element.
const SPARSE: usize = 16;

pub type Stack = [MaybeUninit<u64>; STACK_WORDS];

pub const EMPTY_STACK: Stack = [MaybeUninit::uninit(); STACK_WORDS];

/// Hands out aligned memory that lives as long as it does: from the stack while that lasts.
pub struct Copies<'a> {
    stack: &'a mut [MaybeUninit<u64>],
    heap: SmallVec<[Vec<u64>; 4]>,
}

impl<'a> Copies<'a> {
    pub fn new(stack: &'a mut Stack) -> Self {
        Self { stack, heap: SmallVec::new() }
    }

    fn allocate(&mut self, bytes: usize) -> Result<*mut u8> {
        let words = bytes.div_ceil(8);
        if let Some(room) = self.stack.split_off_mut(..words) {
            return Ok(room.as_mut_ptr().cast());
        }
        let mut room = heap::with_capacity::<u64>(words)?;
        heap::reserve(&mut self.heap, 1)?;
        let address = room.as_mut_ptr().cast();
        self.heap.push(room);
        Ok(address)
    }

    /// As many zeros as `operand` spans.
    pub fn zeroed(&mut self, operand: &Operand) -> Result<*mut u8> {
        let room = self.allocate(operand.bytes().len())?;
        // SAFETY: the room is new, and that long.
        unsafe { room.write_bytes(0, operand.bytes().len()) };
        Ok(room)
    }

    /// The bytes that `operand` spans.
    pub fn of(&mut self, env: Env, operand: &Operand) -> Result<*mut u8> {
        let room = self.allocate(operand.bytes().len())?;
        // SAFETY: the room is new, aligned and that long.
        unsafe { read(env, operand, room) };
        Ok(room)
    }

    /// A copy of an input, and its layout. One that is mostly gaps, such as a column of a matrix, is
    /// copied without them.
    pub fn of_input(&mut self, env: Env, input: &Operand) -> Result<(*mut u8, Option<Layout>)> {
        let (span, layout) = (input.bytes().len(), &input.layout);
        if span <= SHORT_BYTES || layout.is_contiguous() {
            return Ok((self.of(env, input)?, None));
        }
        let (runs, packed) = layout.packed()?;
        if span / SPARSE <= packed.bytes().len() {
            return Ok((self.of(env, input)?, None));
        }
        let room = self.allocate(packed.bytes().len())?;
        let mut to = room;
        runs.for_each_run(0..runs.size(), |run| {
            // SAFETY: the runs are inside the operand, and the room has their total length.
            unsafe {
                read_bytes(env, input.storage, input.start + run.start..input.start + run.end, to);
                to = to.add(run.len());
            }
        });
        Ok((room, Some(packed)))
    }

    /// A second copy of what `operand` spans.
    ///
    /// # Safety
    ///
    /// `copy` must be a first one.
    pub unsafe fn again(&mut self, operand: &Operand, copy: *const u8) -> Result<*mut u8> {
        let room = self.allocate(operand.bytes().len())?;
        // SAFETY: both are that long, and the room is new.
        unsafe { room.copy_from_nonoverlapping(copy, operand.bytes().len()) };
        Ok(room)
    }
}

/// Runs `body` on a copy of some `elements` of an array, if they are few enough for the stack.
///
/// # Safety
///
/// `array` must hold `kind`, which is `T`, and have the `elements`.
#[inline(always)]
pub unsafe fn read_short<T: Element, R>(
    env: Env,
    kind: Primitive,
    array: Memory,
    elements: Range<usize>,
    body: impl FnOnce(&[T]) -> R,
) -> Option<R> {
    let (mut stack, len) = (EMPTY_STACK, elements.len());
    if len * size_of::<T>() > SHORT_BYTES {
        return None;
    }
    // SAFETY: the stack is aligned and long enough, and the slice covers only what was read.
    Some(body(unsafe {
        env.read(kind, array, elements, stack.as_mut_ptr().cast());
        std::slice::from_raw_parts(stack.as_ptr().cast(), len)
    }))
}

/// Copies the bytes that `operand` spans.
///
/// # Safety
///
/// `to` must be aligned room for them.
pub unsafe fn read(env: Env, operand: &Operand, to: *mut u8) {
    // SAFETY: an operand is inside its storage, and the caller vouches for `to`.
    unsafe { read_bytes(env, operand.storage, operand.bytes(), to) };
}

/// # Safety
///
/// `bytes` must be whole elements of `storage`, and `to` aligned room for them.
unsafe fn read_bytes(env: Env, storage: Storage, bytes: Range<usize>, to: *mut u8) {
    // SAFETY: the caller vouches for both sides.
    unsafe {
        match storage {
            Storage::Array(array, kind) => for_each_piece(kind, bytes, |elements, done| {
                env.read(kind, array, elements, to.add(done));
            }),
            Storage::Direct(base) => {
                to.copy_from_nonoverlapping(base.add(bytes.start), bytes.len())
            }
        }
    }
}

/// Writes back part of an array's copy, since other threads may own the rest: the elements that
/// differ from an earlier copy `before` if there is one, or else the row-major elements `written`.
pub fn write_back(
    env: Env,
    out: &Operand,
    copy: &[u8],
    before: Option<&[u8]>,
    written: Range<usize>,
) {
    let Storage::Array(array, kind) = out.storage else {
        return;
    };
    assert!(copy.len() == out.bytes().len() && copy.as_ptr().addr().is_multiple_of(kind.width()));
    let mut write = |run: Range<usize>| {
        let from = &copy[run.clone()];
        for_each_piece(kind, out.start + run.start..out.start + run.end, |elements, done| {
            // SAFETY: the run is inside the copy, and so inside the operand and its array.
            unsafe { env.write(kind, array, elements, from[done..].as_ptr()) };
        });
    };
    let width = out.layout.element_type().width();
    match before {
        Some(before) => changed_runs(before, copy, width)
            .for_each(|run| write(run.start * width..run.end * width)),
        None => out.layout.for_each_run(written, &mut write),
    }
}

/// Cuts some `bytes` of an array into pieces, and visits the elements of each with the number of
/// bytes before it.
#[inline]
fn for_each_piece(
    kind: Primitive,
    bytes: Range<usize>,
    mut visit: impl FnMut(Range<usize>, usize),
) {
    let mut start = bytes.start;
    while start < bytes.end {
        let end = bytes.end.min(start + PIECE_BYTES);
        visit(start / kind.width()..end / kind.width(), start - bytes.start);
        start = end;
    }
}
