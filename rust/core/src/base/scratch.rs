//! Working memory that can't run out in the middle of a call.
//!
//! Each running call and each worker has a [`Workspace`], and every [`Scratch`] buffer on that thread
//! is some pages of it. So a call allocates nothing once its engine is warm.

use std::cell::{Cell, UnsafeCell};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicBool, Ordering};

use memmap2::{MmapMut, MmapRaw};

use super::{element::Element, error::*, tuning::*};

/// A staging buffer of floats, and a few cache lines so that pages start in different cache sets.
const PAGE: usize = (16 << 10) + 5 * LINE;

const PAGES: usize = u128::BITS as usize;

thread_local! {
    // It has no destructor, which would keep an unloaded library mapped.
    static CURRENT: Cell<*const Workspace> = const { Cell::new(ptr::null()) };
}

/// About 2 MiB of addresses, of which only the pages that are used become resident. They are mapped
/// directly: `malloc` would clear them all when it reuses a block, and keep them once they are freed.
pub(crate) struct Workspace {
    memory: MmapRaw,
    /// A bit for each page that no buffer has.
    free: Cell<u128>,
}

impl Workspace {
    pub fn new() -> Result<Self> {
        let len = PAGES * PAGE;
        let memory = MmapMut::map_anon(len).map_err(|_| Error::out_of_memory::<u8>(len))?;
        Ok(Self { memory: memory.into(), free: Cell::new(u128::MAX) })
    }

    /// Makes this the workspace of the thread while `work` runs.
    pub fn serve(&self, work: impl FnOnce()) {
        CURRENT.set(self);
        let _leave = Entered::default();
        work();
    }

    /// Takes the first `count` free pages in a row, and returns the number of the first.
    fn take(&self, count: usize) -> usize {
        let free = self.free.get();
        let starts = (1..count.min(PAGES)).fold(free, |starts, next| starts & free >> next);
        assert!(starts != 0 && count < PAGES, "the working memory is used up");
        let first = starts.trailing_zeros() as usize;
        self.flip(first, count);
        first
    }

    /// Frees pages that are taken, or takes free ones.
    #[inline(never)]
    fn flip(&self, first: usize, count: usize) {
        self.free.set(self.free.get() ^ ((1 << count) - 1) << first);
    }
}

/// The workspaces that an engine keeps for its callers.
pub(crate) struct Workspaces(Box<[Kept]>);

#[derive(Default)]
#[repr(align(64))]
struct Kept {
    is_taken: AtomicBool,
    workspace: UnsafeCell<Option<Workspace>>,
}

// SAFETY: only the thread that has set `is_taken` touches the workspace.
unsafe impl Sync for Kept {}

impl std::panic::RefUnwindSafe for Kept {}

/// Gives the workspace back when the call ends.
#[derive(Default)]
pub(crate) struct Entered<'a> {
    is_taken: Option<&'a AtomicBool>,
    _own: Option<Box<Workspace>>,
}

impl Workspaces {
    pub fn new() -> Self {
        Self((0..KEPT_WORKSPACES).map(|_| Kept::default()).collect())
    }

    /// Gives this thread a workspace, unless it is inside a call already.
    pub fn enter(&self) -> Result<Option<Entered<'_>>> {
        CURRENT.with(|current| {
            if !current.get().is_null() {
                return Ok(None);
            }
            let mut entered = Entered::default();
            // A thread starts its search at a place of its own, and so finds its cached pages again.
            let home = ptr::from_ref(current).addr().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
            let mut kept = (home..home + KEPT_WORKSPACES).map(|at| &self.0[at % KEPT_WORKSPACES]);
            current.set(match kept.find(|kept| !kept.is_taken.swap(true, Ordering::Acquire)) {
                Some(kept) => {
                    entered.is_taken = Some(&kept.is_taken);
                    // SAFETY: this thread has set `is_taken`.
                    match unsafe { &mut *kept.workspace.get() } {
                        Some(workspace) => workspace,
                        none => none.insert(Workspace::new()?),
                    }
                }
                None => &**entered._own.insert(Box::new(Workspace::new()?)),
            });
            Ok(Some(entered))
        })
    }
}

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        CURRENT.set(ptr::null());
        if let Some(is_taken) = self.is_taken {
            is_taken.store(false, Ordering::Release);
        }
    }
}

/// A buffer of bounded size that starts on a cache line, and costs nothing until it is used. It
/// lives inside one call, on one thread.
pub(crate) struct Scratch<T> {
    workspace: *const Workspace,
    /// The first of its pages, and how many it has.
    pages: [u32; 2],
    start: NonNull<T>,
    capacity: usize,
}

impl<T> Default for Scratch<T> {
    fn default() -> Self {
        Self { workspace: ptr::null(), pages: [0; 2], start: NonNull::dangling(), capacity: 0 }
    }
}

impl<T: Element> Scratch<T> {
    /// Returns `len` elements. They keep their values until a call asks for more than any before.
    pub fn take(&mut self, len: usize) -> &mut [T] {
        if self.capacity < len {
            self.grow(len);
        }
        // SAFETY: the pages are aligned, initialised and this buffer's alone, and hold `capacity`.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), len) }
    }

    pub fn is_unused(&self) -> bool {
        self.capacity == 0
    }

    fn grow(&mut self, len: usize) {
        *self = Self::default();
        // SAFETY: a workspace outlives the call in which it is current, and so this buffer.
        let workspace = unsafe { CURRENT.get().as_ref() }.expect("a call has a workspace");
        let count = len.saturating_mul(size_of::<T>()).div_ceil(PAGE);
        let first = workspace.take(count);
        (self.pages, self.workspace) = ([first as u32, count as u32], workspace);
        let start = workspace.memory.as_mut_ptr().wrapping_add(first * PAGE);
        self.start = NonNull::new(start.cast()).expect("it points into the workspace");
        self.capacity = count * PAGE / size_of::<T>();
    }
}

impl Scratch<i64> {
    /// Returns `len` items of any plain type.
    pub fn take_any<S: bytemuck::Pod>(&mut self, len: usize) -> &mut [S] {
        bytemuck::cast_slice_mut(self.take_bytes(len * size_of::<S>()))
    }

    /// Returns `len` bytes that are aligned for any element.
    pub fn take_bytes(&mut self, len: usize) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(self.take(len.div_ceil(8).max(1)))[..len]
    }
}

impl<T> Drop for Scratch<T> {
    fn drop(&mut self) {
        // SAFETY: as in `grow`.
        if let Some(workspace) = unsafe { self.workspace.as_ref() } {
            workspace.flip(self.pages[0] as usize, self.pages[1] as usize);
        }
    }
}
