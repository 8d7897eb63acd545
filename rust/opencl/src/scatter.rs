//! Planned scatter: each output gathers its own edges, in order, so nothing is atomic.

use std::fmt;

use tilefold::{EdgeGroups, Op, Result, ScatterPlan};

use crate::error::invalid;
use crate::gpu::{Array, Gpu};
use crate::memory::Memory;
use crate::program::{BATCH, CROWDED, Program, Source, op_code};
use crate::queue::Arg::{Buffer, Uint, Ulong};

/// The edges of a [`ScatterPlan`] in the memory of a [`Gpu`]: 4 bytes each, and 4 for each output.
pub struct Plan {
    in_size: u64,
    out_size: u64,
    offsets: Memory,
    sources: Memory,
    crowded: Memory,
    crowded_count: u64,
}

impl Gpu {
    /// Copies a plan's edges to the device.
    pub fn upload_plan(&self, plan: &ScatterPlan) -> Result<Plan> {
        let EdgeGroups { offsets, sources } = plan.groups()?;
        // The kernels count edges in 32 bits.
        let (edges, most) = (sources.len(), i32::MAX as usize);
        if edges > most {
            return Err(invalid(format!(
                "the plan has {edges} edges, and a device takes at most {most}"
            )));
        }
        let crowded: Vec<u32> = (0..)
            .zip(offsets.windows(2))
            .filter(|(_, ends)| ends[1] - ends[0] > CROWDED)
            .map(|(output, _)| output)
            .collect();
        let upload = |words: &[u32], capacity: usize| {
            let memory = self.heap.allocate(capacity as u64 * 4)?;
            self.queue().write(&memory, 0, bytemuck::cast_slice(words))?;
            Result::Ok(memory)
        };
        Ok(Plan {
            in_size: plan.in_size() as u64,
            out_size: plan.out_size() as u64,
            offsets: upload(&offsets, offsets.len())?,
            sources: upload(&sources, edges.next_multiple_of(BATCH))?,
            crowded: upload(&crowded, crowded.len())?,
            crowded_count: crowded.len() as u64,
        })
    }

    /// Combines `values[pre[i]]` into `out[post[i]]` for each edge `i` of the plan, with the bits
    /// of the serial loop. Takes any operation but the mean.
    pub fn scatter(&self, op: Op, plan: &Plan, values: &Array, out: &Array) -> Result<()> {
        self.check_owns("plan", &plan.offsets)?;
        self.check_pair("values", values, out)?;
        values.check_len("values", plan.in_size)?;
        out.check_len("out", plan.out_size)?;
        let op = op_code(op)?;

        let mut queue = self.queue();
        let before = out.snapshot(&mut queue, &[values])?;
        let program = Program::new(Source::Scatter, values.element, out.element);
        let args = |outputs| {
            [
                Uint(op),
                Buffer(&plan.offsets),
                Buffer(&plan.sources),
                Buffer(before.of(values)),
                outputs,
                Buffer(&out.memory),
            ]
        };
        let groups = out.len.div_ceil(queue.grain(program).group);
        // SAFETY: a plan's sources are below its in_size, which is the length of `values`. It has
        // an offset for each output and one more, and its sources are padded to whole batches.
        unsafe {
            let crowded = args(Buffer(&plan.crowded));
            queue.launch(program, "scatter_crowded", plan.crowded_count, &crowded)?;
            queue.launch(program, "scatter_outputs", groups, &args(Ulong(out.len)))?;
        }
        queue.finish()
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Plan({} to {})", self.in_size, self.out_size)
    }
}
