//! What threads share behind a lock.

use std::sync::{Mutex, MutexGuard, PoisonError, TryLockError};

use super::error::{Error, Result};

/// A panic becomes an exception in a binding, after which calls go on. So no lock stays poisoned.
pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// As [`lock`], unless another thread has it.
pub fn try_lock<T>(shared: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    match shared.try_lock() {
        Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
        other => other.ok(),
    }
}

/// The fault at the lowest position that any thread has found, so that the cuts show in no message.
#[derive(Default)]
pub(crate) struct Earliest(Mutex<Option<(usize, Error)>>);

impl Earliest {
    pub fn note(&self, fault: Option<(usize, Error)>) {
        if let Some(fault) = fault {
            let mut first = lock(&self.0);
            *first = first.take().filter(|known| known.0 < fault.0).or(Some(fault));
        }
    }

    pub fn check(self) -> Result<()> {
        lock(&self.0).take().map_or(Ok(()), |(_, error)| Err(error))
    }
}
