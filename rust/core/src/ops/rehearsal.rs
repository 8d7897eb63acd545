//! The checks of a call without its work, so that another back end refuses what this one does, in the
//! same words.

use std::num::NonZeroUsize;

use crate::{base::*, exec::Engine, groups::*, simd::*, view::*};

/// An engine whose calls check types, shapes and axes, and stop where they would read an element.
#[derive(Debug)]
pub struct Rehearsal(Engine);

/// How a rehearsed call ends once its arguments have passed. No refusal has this form.
#[cold]
pub(super) fn curtain() -> Error {
    Error::new(ErrorKind::Unsupported, "")
}

impl Default for Rehearsal {
    fn default() -> Self {
        let mut engine = Engine::with(NonZeroUsize::MIN, InstructionSet::Baseline);
        engine.is_rehearsing = true;
        Self(engine)
    }
}

impl Rehearsal {
    /// Returns the error, if any, that `call` meets before its work. Its views need no address.
    pub fn check<R>(&self, call: impl FnOnce(&Engine) -> Result<R>) -> Result<()> {
        call(&self.0).err().filter(|error| *error != curtain()).map_or(Ok(()), Err)
    }

    /// Checks all of `offsets` but its elements, and returns the number of segments.
    pub fn check_offsets(offsets: &View<'_>) -> Result<usize> {
        offsets.check_all_present("offsets")?;
        offsets.layout().check_integers("offsets")?;
        group_count(offsets.layout())
    }

    /// The error for an offset that is past the `rows`, or below the `previous` one.
    pub fn bad_offset(position: usize, offset: i64, previous: usize, rows: usize) -> Error {
        check_offset(position, offset, previous, rows).expect_err("the offset is bad")
    }

    /// The error for an index of a gather that is not below `rows`.
    pub fn bad_index(position: usize, index: i64, rows: usize) -> Error {
        Error::outside("index", position, index, rows)
    }
}
