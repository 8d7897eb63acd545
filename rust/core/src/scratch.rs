//! Working memory. Nothing here aborts the process when memory runs out.

use std::panic::resume_unwind;

use crate::{Element, Error, Result};

/// Allocates room for `len` items, where `len` grows with the input.
pub(crate) fn try_with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| Error::out_of_memory::<T>(len))?;
    Ok(items)
}

/// Makes room for `more` items, where their number grows with the input.
pub(crate) fn try_grow<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    items.try_reserve(more).map_err(|_| Error::out_of_memory::<T>(items.len() + more))
}

/// Allocates `len` copies of `item`, where `len` grows with the input.
pub(crate) fn try_filled<T: Clone>(len: usize, item: T) -> Result<Vec<T>> {
    let mut items = try_with_capacity(len)?;
    items.resize(len, item);
    Ok(items)
}

/// A small buffer that starts on a cache line, and costs nothing until it is used.
#[derive(Default)]
pub(crate) struct Scratch<T>(Vec<T>);

impl<T: Element> Scratch<T> {
    const PADDING: usize = 64 / size_of::<T>();

    /// Returns `len` elements. They keep their values until a call asks for more than any before.
    #[inline]
    pub fn take(&mut self, len: usize) -> &mut [T] {
        if self.0.len() < len + Self::PADDING {
            self.grow(len);
        }
        let skip = self.0.as_ptr().align_offset(64).min(Self::PADDING);
        &mut self.0[skip..skip + len]
    }

    /// Inner loops return no `Result`, so the error unwinds instead, as the panic's payload.
    #[cold]
    fn grow(&mut self, len: usize) {
        self.0 = try_filled(len + Self::PADDING, T::ZERO)
            .unwrap_or_else(|error| resume_unwind(Box::new(error)));
    }
}
