//! Allocations that grow with the input, and so may fail.

use smallvec::{Array, SmallVec};

use tilefold::{Error, Result, backend::try_grow};

/// Makes room for `more` items.
#[inline(always)]
pub fn reserve<A: Array>(items: &mut SmallVec<A>, more: usize) -> Result<()> {
    items.try_reserve(more).map_err(|_| Error::out_of_memory::<A::Item>(items.len() + more))
}

pub fn push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    try_grow(items, 1).map(|()| items.push(item))
}
