//! What surrounds every operation: the floating-point mode, working memory, and lent memory.

mod float_mode;
pub(crate) mod lender;
pub(crate) mod rehearsal;
mod scratch;

use crate::{Engine, Result, View};
pub use float_mode::in_default_mode;
pub(crate) use scratch::{Scratch, Workspace, Workspaces};

impl Engine {
    /// Runs the `work` of one operation, having checked the indices inside its derived `inputs`.
    ///
    /// The working memory is taken first, so `work` can't run out of it with an output half written.
    #[inline]
    pub(crate) fn call<R>(
        &self,
        inputs: &[&View<'_>],
        work: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        if self.is_rehearsing {
            return Err(rehearsal::curtain());
        }
        let _workspace = self.workspaces.enter()?;
        in_default_mode(|| {
            for (index, &input) in inputs.iter().enumerate() {
                if !inputs[..index].iter().any(|&earlier| std::ptr::eq(earlier, input)) {
                    input.check_gathers(self)?;
                }
            }
            work()
        })
    }
}
