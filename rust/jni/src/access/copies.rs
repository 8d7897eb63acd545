//! Copying between the storage of operands and private memory.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;

use tilefold::Result;

use super::SHORT_ARRAY_BYTES;
use crate::env::Env;
use crate::heap;
use crate::operand::{Part, Storage};
use crate::tag::Primitive;

const STACK_WORDS: usize = 4 * SHORT_ARRAY_BYTES / 8;

/// The most that one JNI call copies. No collection can start during such a call, so every thread
/// that needs one waits for it.
const PIECE_BYTES: usize = 256 << 10;

pub const EMPTY_STACK: [MaybeUninit<u64>; STACK_WORDS] = [MaybeUninit::uninit(); STACK_WORDS];

/// Hands out aligned memory that lives as long as it does: from the stack while that lasts.
pub struct Copies<'a> {
    env: Env,
    stack: &'a mut [MaybeUninit<u64>],
    heap: Vec<Vec<u64>>,
}

impl<'a> Copies<'a> {
    #[inline]
    pub fn new(env: Env, stack: &'a mut [MaybeUninit<u64>]) -> Self {
        Self { env, stack, heap: Vec::new() }
    }

    #[inline]
    pub fn has_stack_for(&self, bytes: usize) -> bool {
        bytes <= size_of_val(self.stack)
    }

    #[inline(always)]
    fn allocate(&mut self, bytes: usize) -> Result<*mut u8> {
        match self.stack.split_off_mut(..bytes.div_ceil(8)) {
            Some(room) => Ok(room.as_mut_ptr().cast()),
            None => self.allocate_on_heap(bytes),
        }
    }

    fn allocate_on_heap(&mut self, bytes: usize) -> Result<*mut u8> {
        let mut room = heap::with_capacity::<u64>(bytes.div_ceil(8))?;
        let address = room.as_mut_ptr().cast();
        heap::push(&mut self.heap, room)?;
        Ok(address)
    }

    #[inline(always)]
    pub fn zeros(&mut self, bytes: usize) -> Result<*mut u8> {
        let room = self.allocate(bytes)?;
        // SAFETY: the room is new, and that long.
        unsafe { room.write_bytes(0, bytes) };
        Ok(room)
    }

    /// A copy of the bytes that `part` spans.
    #[inline(always)]
    pub fn span_of(&mut self, part: &Part) -> Result<*mut u8> {
        let room = self.allocate(part.len)?;
        // SAFETY: the room is new, aligned and that long.
        unsafe { read(self.env, part, 0..part.len, room) };
        Ok(room)
    }
}

/// Copies some `bytes` of `part`.
///
/// # Safety
///
/// They must be whole elements inside its span, `to` aligned room for them, and no array pinned.
#[inline(always)]
pub unsafe fn read(env: Env, part: &Part, bytes: Range<usize>, to: *mut u8) {
    match part.storage {
        Storage::Array(array, kind) => for_each_piece(part, kind, bytes, |elements, done| {
            // SAFETY: a part is inside its array, and the caller vouches for the rest.
            unsafe { env.read(kind, array, elements, to.add(done)) }
        }),
        // SAFETY: likewise.
        Storage::Native => unsafe {
            let from = ptr::with_exposed_provenance(part.start + bytes.start);
            to.copy_from_nonoverlapping(from, bytes.len());
        },
    }
}

/// Overwrites some `bytes` of a `part` of an array.
///
/// # Safety
///
/// As for [`read`].
#[inline(always)]
pub unsafe fn write(env: Env, part: &Part, bytes: Range<usize>, from: *const u8) {
    let Storage::Array(array, kind) = part.storage else {
        unreachable!("native memory is written where it is");
    };
    for_each_piece(part, kind, bytes, |elements, done| {
        // SAFETY: a part is inside its array, and the caller vouches for the rest.
        unsafe { env.write(kind, array, elements, from.add(done)) }
    });
}

/// Cuts some `bytes` of `part` into pieces, and visits the array's elements in each with the number
/// of bytes before it.
#[inline(always)]
fn for_each_piece(
    part: &Part,
    kind: Primitive,
    bytes: Range<usize>,
    mut visit: impl FnMut(Range<usize>, usize),
) {
    debug_assert!(bytes.end <= part.len);
    debug_assert!(
        bytes.is_empty() || (part.start | bytes.start | bytes.end).is_multiple_of(kind.width())
    );
    let (mut start, shift) = (bytes.start, kind.width().trailing_zeros());
    while start < bytes.end {
        let end = bytes.end.min(start + PIECE_BYTES);
        visit((part.start + start) >> shift..(part.start + end) >> shift, start - bytes.start);
        start = end;
    }
}
