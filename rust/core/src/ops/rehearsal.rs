//! The checks of a call without its work, so that another back end refuses what this one does, in the
//! same words.

use std::num::NonZeroUsize;

use crate::{base::*, exec::Engine, simd::*};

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
}
