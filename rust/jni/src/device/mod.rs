//! Calls on views that lie on a device, in the form that `Device.java` describes.

mod routines;
pub mod transfer;

use tilefold::{Layout, Result, View, ViewMut};
use tilefold_opencl::Array;

use crate::handle::Handle;
use crate::operand::{Instruction, Step};
pub use routines::run;

/// The views of a call, as arrays with layouts and the steps between them.
pub struct Program {
    parts: Vec<(Handle<Array>, Layout)>,
    steps: Vec<Step>,
}

impl Program {
    /// # Safety
    ///
    /// `Device.java` must have made `words`, and hold their arrays while this lives.
    pub unsafe fn decode(mut words: &[i64]) -> Result<Self> {
        let (mut parts, mut steps) = (Vec::new(), Vec::new());
        while let Some(instruction) = Instruction::take(&mut words, parts.len())? {
            match instruction {
                Instruction::Load { start, layout, .. } => {
                    // SAFETY: the caller vouches for the array.
                    parts.push((unsafe { Handle::held(start as i64) }, layout));
                }
                Instruction::Step(step) => steps.push(step),
            }
        }
        Ok(Self { parts, steps })
    }

    /// The views that all but the last `outputs` parts make.
    fn inputs(&self, outputs: usize) -> Result<Vec<View<'_>>> {
        let (mut views, mut steps) = (Vec::new(), self.steps.iter().peekable());
        for (index, (array, layout)) in self.parts[..self.parts.len() - outputs].iter().enumerate()
        {
            views.push(array.view_with(layout.clone())?);
            while let Some(step) = steps.next_if(|step| step.after == index + 1) {
                let derived = step.derive(|| views.pop().expect("a step follows its views"))?;
                views.push(derived);
            }
        }
        Ok(views)
    }

    fn last(&self) -> (&Array, &Layout) {
        let (array, layout) = self.parts.last().expect("a call has a view");
        (array, layout)
    }

    fn output(&self) -> Result<ViewMut<'_>> {
        let (array, layout) = self.last();
        array.view_mut_with(layout.clone())
    }
}
