//! Working memory that grows with the input, for each thread of a call.

use std::sync::Mutex;

use bytemuck::Pod;

use crate::{base::*, exec::Engine};

/// A room for each thread that may work at once. All are taken before the call's first write.
pub(crate) struct Rooms<R>(Mutex<Vec<R>>);

impl<R> Rooms<R> {
    pub fn new(count: usize, make: impl Fn() -> Result<R>) -> Result<Self> {
        let mut rooms = try_with_capacity(count)?;
        for _ in 0..count {
            rooms.push(make()?);
        }
        Ok(Self(Mutex::new(rooms)))
    }

    /// Lends `work` a room. A used one comes first, so those that no thread needs stay untouched.
    pub fn with<O>(&self, work: impl FnOnce(&mut R) -> O) -> O {
        let mut room = lock(&self.0).pop().expect("each thread has a room");
        let outcome = work(&mut room);
        lock(&self.0).push(room);
        outcome
    }

    pub fn into_inner(self) -> Vec<R> {
        std::mem::take(&mut lock(&self.0))
    }
}

/// Plain items for each thread, which hold whatever was last written there.
pub(crate) struct Space(Rooms<Zeros>);

impl Space {
    /// Takes room for up to `len` items of `T` on each thread. A little comes from its own workspace.
    pub fn for_threads<T>(engine: &Engine, len: usize) -> Result<Self> {
        Self::for_tasks::<T>(engine, usize::MAX, len)
    }

    /// As [`for_threads`](Self::for_threads), for a call that has no more `tasks`.
    pub fn for_tasks<T>(engine: &Engine, tasks: usize, len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        let count = if bytes > SMALL_ROOM_BYTES { engine.threads().min(tasks) } else { 0 };
        Rooms::new(count, || Zeros::new::<u8>(bytes)).map(Self)
    }

    /// Lends `work` that many items.
    pub fn with<T: Pod>(&self, len: usize, mut work: impl FnMut(&mut [T])) {
        self.with_bytes(len * size_of::<T>(), &mut |bytes| work(bytemuck::cast_slice_mut(bytes)));
    }

    fn with_bytes(&self, len: usize, work: &mut dyn FnMut(&mut [u8])) {
        match len > SMALL_ROOM_BYTES {
            true => self.0.with(|room| work(&mut room.items()[..len])),
            false => work(Scratch::default().take_bytes(len)),
        }
    }
}
