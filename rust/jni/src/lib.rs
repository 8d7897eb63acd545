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
mod load;
mod native;
mod operand;
mod routines;
mod settings;
mod steps;
mod tag;

use tilefold::backend::{lock, try_lock};

/// An error that the bridge finds itself.
fn invalid(message: impl Into<String>) -> tilefold::Error {
    tilefold::Error::new(tilefold::ErrorKind::InvalidArgument, message)
}
