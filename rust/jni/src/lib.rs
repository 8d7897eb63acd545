//! The native library behind `io.tilefold`: the bridge from Java's memory to the core's views.
//!
//! A call arrives in [`entry`], with the number of one of the [`routines`] and some [`operand`]s.
//! [`access`] lends their memory to the core for as long as the routine runs, and [`native`] turns
//! the outcome into a return value or an exception.

mod access;
mod device;
mod entry;
mod env;
mod handle;
mod heap;
mod load;
mod native;
mod operand;
mod routines;
mod settings;
mod steps;
mod tag;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic becomes an exception, after which calls go on. So no lock stays poisoned.
#[inline]
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An error that the bridge finds itself.
fn invalid(message: impl Into<String>) -> tilefold::Error {
    tilefold::Error::new(tilefold::ErrorKind::InvalidArgument, message)
}
