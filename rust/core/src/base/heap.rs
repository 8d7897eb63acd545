//! Allocations that grow with the input, and so may fail. A call makes them before its first write.

use memmap2::MmapMut;
use smallvec::{Array, SmallVec};

use super::{error::*, tuning::*};

/// Allocates room for `len` items.
pub fn try_with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(len).map_err(|_| Error::out_of_memory::<T>(len))?;
    Ok(items)
}

/// Makes room for `more` items.
pub fn try_grow<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    items.try_reserve(more).map_err(|_| Error::out_of_memory::<T>(items.len() + more))
}

/// Allocates `len` zeros. Their pages cost nothing until they are touched.
pub fn try_zeroed<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| Error::out_of_memory::<T>(len))
}

/// As [`try_grow`], for a list that allocates nothing while it is short.
#[inline(always)]
pub fn try_reserve<A: Array>(items: &mut SmallVec<A>, more: usize) -> Result<()> {
    // A short call would notice even the asking.
    if more <= items.capacity() - items.len() {
        return Ok(());
    }
    items.try_reserve(more).map_err(|_| Error::out_of_memory::<A::Item>(items.len() + more))
}

/// Adds an `item`.
pub fn try_push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    try_grow(items, 1).map(|()| items.push(item))
}

/// Adds an `item` to a short list, unless it is there already, and returns its position.
pub(crate) fn position_or_push<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|known| *known == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}

/// Zeros that start on a cache line.
pub struct Zeros {
    few: Vec<u8>,
    /// In large pages, where the system has them: touching small ones first takes longer than a sort's pass.
    many: Option<MmapMut>,
}

impl Zeros {
    /// At least `len` items of `T`.
    pub fn new<T>(len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>()).saturating_add(LINE);
        if bytes < HUGE_PAGE_BYTES {
            return try_zeroed(bytes).map(|few| Self { few, many: None });
        }
        // Linux aligns a mapping of whole large pages.
        let whole = bytes.checked_next_multiple_of(HUGE_PAGE_BYTES);
        let pages = whole.and_then(|bytes| MmapMut::map_anon(bytes).ok());
        let pages = pages.ok_or_else(|| Error::out_of_memory::<T>(len))?;
        #[cfg(target_os = "linux")]
        drop(pages.advise(memmap2::Advice::HugePage));
        Ok(Self { few: Vec::new(), many: Some(pages) })
    }

    /// The items that were asked for, and maybe a few more.
    pub fn items<T: bytemuck::Pod>(&mut self) -> &mut [T] {
        let bytes = self.many.as_deref_mut().unwrap_or(&mut self.few);
        let range = whole_items::<T>(bytes);
        bytemuck::cast_slice_mut(&mut bytes[range])
    }

    /// As [`items`](Self::items), to read.
    pub fn read<T: bytemuck::Pod>(&self) -> &[T] {
        let bytes = self.many.as_deref().unwrap_or(&self.few);
        bytemuck::cast_slice(&bytes[whole_items::<T>(bytes)])
    }
}

fn whole_items<T>(bytes: &[u8]) -> std::ops::Range<usize> {
    let skipped = bytes.as_ptr().align_offset(LINE);
    skipped..bytes.len() - (bytes.len() - skipped) % size_of::<T>()
}
