//! Taking long arrays in pieces where they must be copied, so that the copies stay in the cache.

use std::ops::Range;
use std::slice;

use tilefold::{Layout, Result, View};

use super::{Access, Overlap, copies};
use crate::heap;
use crate::operand::Operand;

/// How much of an operand is copied at a time. It is about the first-level cache.
const WINDOW_BYTES: usize = 32 << 10;

impl Access {
    /// Calls `visit` on consecutive row-major pieces of `input`: on the whole if it needs no copy.
    #[inline]
    pub fn read_in_windows(
        &self,
        input: &Operand,
        mut visit: impl FnMut(&View<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut read = |part: &Operand| self.read(slice::from_ref(part), |views| visit(&views[0]));
        if self.is_long_copy(input) && input.layout.is_contiguous() {
            windows_of(input, 0..input.layout.size())
                .try_for_each(|window| read(&input.window(window)))
        } else {
            read(input)
        }
    }

    /// Whether to go through windows, for an operation that writes at most one element of `out` for
    /// each position of its `inputs`, from first to last.
    #[inline]
    pub fn writes_in_windows(&self, inputs: &[Operand], out: &Operand) -> bool {
        let (all, len) = (|| inputs.iter().chain([out]), inputs[0].layout.size());
        all().any(|operand| self.is_long_copy(operand))
            // With no window, nothing would check the types.
            && len > 0
            && all().all(|operand| operand.layout.rank() == 1 && operand.layout.is_contiguous())
            && inputs.iter().all(|input| input.layout.size() == len)
            // An output that is too short must be refused before any of it is written.
            && out.layout.size() >= len
            // An early window must not overwrite the input of a later one.
            && inputs.iter().all(|input| Overlap::of(self.env, input, out) != Overlap::Partial)
    }

    /// Copies some runs of elements of a contiguous `operand`, back to back, and lends them to `body`.
    pub fn read_runs<R>(
        &self,
        operand: &Operand,
        runs: &[Range<usize>],
        body: impl FnOnce(&View<'_>) -> Result<R>,
    ) -> Result<R> {
        let layout =
            Layout::flat(operand.layout.element_type(), runs.iter().map(Range::len).sum())?;
        let mut words = heap::zeroed_words(layout.bytes().len())?;
        let mut to = words.as_mut_ptr().cast::<u8>();
        for run in runs.iter().map(|run| operand.window(run.clone())) {
            // SAFETY: a window is no longer than its run, and `words` has aligned room for all runs.
            unsafe {
                copies::read(self.env, &run, to);
                to = to.add(run.bytes().len());
            }
        }
        body(&View::with_layout(bytemuck::cast_slice(&words), layout)?)
    }

    #[inline]
    fn is_long_copy(&self, operand: &Operand) -> bool {
        self.copies(operand) && operand.bytes().len() > WINDOW_BYTES
    }
}

/// Cuts some `elements` of `operand` into windows.
pub fn windows_of(
    operand: &Operand,
    elements: Range<usize>,
) -> impl Iterator<Item = Range<usize>> + use<> {
    let (len, end) = (WINDOW_BYTES / operand.layout.element_type().width(), elements.end);
    elements.step_by(len).map(move |start| start..end.min(start + len))
}
