//! What surrounds every operation: the floating-point mode, working memory, and the check of indices.

use super::rehearsal::curtain;
use crate::{base::*, exec::Engine, view::*};

impl Engine {
    /// Runs the `work` of one operation, having checked the indices inside its derived `inputs`.
    ///
    /// The working memory is taken first, so `work` can't run out of it with an output half written.
    pub(crate) fn call<R>(&self, inputs: &[&View], work: impl FnOnce() -> Result<R>) -> Result<R> {
        if self.is_rehearsing {
            return Err(curtain());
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

/// Checks that the results of `op` on `input` can be written to `out`.
pub(super) fn check_output(op: Op, input: &Layout, out: &Layout) -> Result<()> {
    op.check_types(input.element_type(), out.element_type())?;
    out.check_writable()
}

/// The `element` that `call` writes to an output of one.
pub(super) fn one_result(
    element: ElementType,
    call: impl FnOnce(&mut ViewMut<'_>) -> Result<()>,
) -> Result<Scalar> {
    let mut bits = 0_u64;
    let low = if cfg!(target_endian = "little") { 0 } else { 8 - element.width() };
    let bytes = &mut bytemuck::bytes_of_mut(&mut bits)[low..];
    call(&mut ViewMut::with_layout(bytes, Layout::flat(element, 1)?)?)?;
    Ok(Scalar::from_bits(element, bits))
}
