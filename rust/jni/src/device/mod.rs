//! Calls on views that lie on a device, in the form that `Device.java` describes.

pub mod transfer;

use tilefold::{Input, Layout, Result, View, ViewMut};
use tilefold_opencl::{Array, Gpu};

use crate::access::Writes;
use crate::handle::Handle;
use crate::operand::Instruction;
use crate::routines::{Call, Routine};
use crate::settings;
use crate::steps::Step;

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

    /// Runs a `routine` that [runs on a device](Routine::run_on_gpu), with the numbers that it has on the host.
    pub fn run(&self, gpu: &Gpu, routine: &Routine, [p, q]: [i64; 2]) -> Result<i64> {
        let views = self.inputs(usize::from(routine.usage.writes != Writes::Nothing))?;
        let (engine, first) = (&settings::current()?.engine, Input::Apart(&views[0]));
        let call = Call { engine, p, q, inputs: &views, first };
        routine.run_on_gpu.expect("Java has asked")(&gpu.engine(), &call, &mut self.output()?)
    }

    /// The views that all but the last `outputs` parts make.
    fn inputs(&self, outputs: usize) -> Result<Vec<View<'_>>> {
        let (mut views, mut steps) = (Vec::new(), self.steps.iter().peekable());
        let view = |part: usize| self.parts[part].0.view_with(self.parts[part].1.clone());
        for index in 0..self.parts.len() - outputs {
            views.push(view(index)?);
            while let Some(step) = steps.next_if(|step| step.after == index + 1) {
                let derived = step.derive(&mut || views.pop(), &view)?;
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
