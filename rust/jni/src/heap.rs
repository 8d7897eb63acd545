//! Allocations that grow with the input, and so may fail.

use smallvec::{Array, SmallVec};
use tilefold::{Error, Result};

pub fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| Error::out_of_memory::<T>(len))?;
    Ok(items)
}

/// Makes room for `more` items.
#[inline]
pub fn reserve<A: Array>(items: &mut SmallVec<A>, more: usize) -> Result<()> {
    items.try_reserve(more).map_err(|_| Error::out_of_memory::<A::Item>(items.len() + more))
}

pub fn push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    items.try_reserve(1).map_err(|_| Error::out_of_memory::<T>(items.len() + 1))?;
    items.push(item);
    Ok(())
}

pub fn zeros<T: Clone + Default>(len: usize) -> Result<Vec<T>> {
    let mut items = with_capacity(len)?;
    items.resize(len, T::default());
    Ok(items)
}
