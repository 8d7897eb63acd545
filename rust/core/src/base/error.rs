//! What a call reports when it refuses its arguments.

use std::fmt::{self, Display};

/// The result of a call that checks its arguments.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call was refused. The message names the argument, its value and what is allowed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

/// Boxed, since moving a `Result` that holds this inline takes a tenth of a short scan.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
}

/// The classes of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An index, offset or stride leaves its array, or an output is too short.
    OutOfBounds,
    /// Types, shapes, lengths or axes don't fit, or a limit is passed.
    InvalidArgument,
    /// Memory that grows with the input could not be had.
    OutOfMemory,
    /// The hardware lacks what the call needs.
    Unsupported,
    /// A total that must be true doesn't fit its integer output.
    Overflow,
}

impl Error {
    /// Makes an error, for back ends and bindings that share this type.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into() }))
    }

    /// Reports that `len` items of type `T` could not be allocated.
    #[cold]
    pub fn out_of_memory<T>(len: usize) -> Self {
        let bytes = len.saturating_mul(size_of::<T>());
        let message = format!("could not allocate {bytes} bytes of native memory");
        Self::new(ErrorKind::OutOfMemory, message)
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Reports that `name[position]` holds `value`, which is not below `limit`.
    #[doc(hidden)]
    pub fn outside(name: &str, position: usize, value: i64, limit: usize) -> Self {
        match limit.checked_sub(1) {
            Some(last) => out_of_bounds!("{name}[{position}] = {value} is outside 0..{last}"),
            None => out_of_bounds!("{name}[{position}] = {value}, but there are no rows to choose"),
        }
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.message)
    }
}

impl std::error::Error for Error {}

/// Kept apart, so that a check that passes is only a comparison.
#[cold]
#[inline(never)]
pub fn refusal(message: fmt::Arguments<'_>) -> Error {
    Error::new(ErrorKind::InvalidArgument, message.to_string())
}

macro_rules! out_of_bounds {
    ($($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::OutOfBounds, format!($($message)+))
    };
}

macro_rules! invalid {
    ($($message:tt)+) => { $crate::base::error::refusal(format_args!($($message)+)) };
}

/// Returns an [`ErrorKind::InvalidArgument`] unless the condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::backend::refusal(format_args!($($message)+)));
        }
    };
}

pub(crate) use {invalid, out_of_bounds, require};
