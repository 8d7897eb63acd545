//! Pinning arrays, and releasing them on every way out.

use smallvec::SmallVec;
use tilefold::{Error, ErrorKind, Result};

use crate::env::{Env, Memory};
use crate::heap;
use crate::operand::{Operand, Storage};

/// The arrays that a call has pinned. Dropping this releases them, even during a panic.
pub struct Pins {
    env: Env,
    held: SmallVec<[(Memory, *mut u8, bool); 5]>,
}

impl Pins {
    #[inline]
    pub fn new(env: Env) -> Self {
        let held = SmallVec::new();
        Self { env, held }
    }

    #[inline]
    pub fn pin(&mut self, array: Memory, is_written: bool) -> Result<*mut u8> {
        heap::reserve(&mut self.held, 1)?;
        // SAFETY: the owner makes no other JNI call until it has dropped `self`.
        let elements = unsafe { self.env.pin(array) };
        if elements.is_null() {
            return Err(Error::new(ErrorKind::OutOfMemory, "the JVM could not lend an array"));
        }
        self.held.push((array, elements, is_written));
        Ok(elements)
    }

    /// The address of the first byte that `operand` spans.
    #[inline]
    pub fn start_of(&mut self, operand: &Operand, is_written: bool) -> Result<*mut u8> {
        let base = match operand.storage {
            Storage::Direct(base) => base,
            Storage::Array(array, _) => self.pin(array, is_written)?,
        };
        Ok(base.wrapping_add(operand.start))
    }
}

impl Drop for Pins {
    #[inline]
    fn drop(&mut self) {
        while let Some((array, elements, is_written)) = self.held.pop() {
            // SAFETY: the array was pinned once for this entry, and its views are no longer used.
            unsafe { self.env.unpin(array, elements, is_written) };
        }
    }
}
