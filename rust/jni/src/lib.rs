//! The native library behind `io.tilefold`: the bridge from Java's memory to the core's views.
//!
//! A call arrives in [`entry`], which describes its arguments as [`operand`]s. [`access`] pins or
//! copies their memory for as long as the core needs it, and [`native`] turns the outcome into a
//! return value or an exception.

mod access;
mod entry;
mod env;
mod error;
mod heap;
mod load;
mod native;
mod operand;
mod settings;
mod tag;
