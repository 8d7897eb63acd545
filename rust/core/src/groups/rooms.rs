//! Working memory that grows with the input, for each thread of a call.

use std::sync::{Mutex, PoisonError};

use crate::base::error::Result;
use crate::base::heap::try_with_capacity;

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

    /// Lends `work` a room. One that was used before comes first, so those that no thread needs stay untouched.
    pub fn with<O>(&self, work: impl FnOnce(&mut R) -> O) -> O {
        let rooms = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut room = rooms().pop().expect("each thread has a room");
        let outcome = work(&mut room);
        rooms().push(room);
        outcome
    }

    pub fn into_inner(self) -> Vec<R> {
        self.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
