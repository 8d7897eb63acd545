//! Makes the library's errors, from messages and from OpenCL's status codes.

use opencl3::error_codes::*;
use tilefold::{Error, ErrorKind, Result};

/// An error of some kind, with a formatted message.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        tilefold::Error::new(tilefold::ErrorKind::$kind, format!($($message)+))
    };
}

pub(crate) use {error, tilefold::require};

pub(crate) trait Doing<T> {
    /// Says what the driver was asked to do, in words that follow "could not".
    fn doing(self, action: &str) -> Result<T>;
}

impl<T, E: Into<ClError>> Doing<T> for std::result::Result<T, E> {
    fn doing(self, action: &str) -> Result<T> {
        self.map_err(|status| driver_error(status.into(), action))
    }
}

fn driver_error(status: ClError, action: &str) -> Error {
    // Drivers allocate a buffer when it is first used, so any command may run out of memory.
    let kind = match status.0 {
        CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY => {
            ErrorKind::OutOfMemory
        }
        _ => ErrorKind::Unsupported,
    };
    Error::new(kind, format!("OpenCL could not {action}: {status}"))
}
