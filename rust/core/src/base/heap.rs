//! Allocations that grow with the input, and so may fail. A call makes them before its first write.

use smallvec::SmallVec;

use super::error::{Error, Result};

/// Allocates room for `len` items.
pub(crate) fn try_with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| Error::out_of_memory::<T>(len))?;
    Ok(items)
}

/// Makes room for `more` items.
pub(crate) fn try_grow<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    items.try_reserve(more).map_err(|_| Error::out_of_memory::<T>(items.len() + more))
}

/// Allocates `len` zeros. Their pages cost nothing until they are touched.
pub(crate) fn try_zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| Error::out_of_memory::<T>(len))
}

/// Room for `len` items, which allocates nothing for one.
#[inline]
pub(crate) fn try_list<T>(len: usize) -> Result<SmallVec<[T; 1]>> {
    let mut items = SmallVec::new();
    items.try_reserve_exact(len).map_err(|_| Error::out_of_memory::<T>(len))?;
    Ok(items)
}
