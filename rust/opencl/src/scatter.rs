//! Planned scatter: each output gathers its own edges, in order, so nothing is atomic.

use std::{fmt, sync::Arc};

use tilefold::backend::CROWD;
use tilefold::{EdgeGroups, EdgeWeights, ElementType, Op, Result, ScatterPlan, View, ViewMut};

use crate::queue::Arg::{Buffer, Nullable, Uint, Ulong, Words};
use crate::{call::Call, engine::*, error::*, gpu::*, grid::*, memory::*, program::*};

/// How many edges a work-item fetches at once.
const BATCH: usize = 8;

/// An output with more edges than this gets a whole work-group to fetch them.
const CROWDED: u32 = 1024;

/// The edges of a [`ScatterPlan`] in the memory of a [`Gpu`]: 4 bytes and any weight for each, and 4
/// bytes for each output.
pub struct Plan {
    /// The plan without its edges, which still checks a call.
    outline: ScatterPlan,
    offsets: Arc<Memory>,
    sources: Arc<Memory>,
    weights: Option<Arc<Memory>>,
    crowded: Arc<Memory>,
    crowded_count: u64,
    /// Whether any output has so many edges that a float sum is taken in doubles.
    has_crowd: bool,
}

impl Gpu {
    /// Copies a plan's edges to the device.
    pub fn upload_plan(&self, plan: &ScatterPlan) -> Result<Plan> {
        let EdgeGroups { offsets, sources } = plan.groups()?;
        // The kernels count edges in 32 bits.
        let (edges, most) = (sources.len(), i32::MAX as usize);
        require!(edges <= most, "the plan has {edges} edges, and a device takes at most {most}");
        let degrees = || offsets.windows(2).map(|ends| ends[1] - ends[0]);
        let crowded = (0_u32..).zip(degrees()).filter(|&(_, degree)| degree > CROWDED);
        let crowded: Vec<_> = crowded.map(|(output, _)| output).collect();
        let weights = plan.grouped_weights()?.map(|weights| match weights {
            EdgeWeights::F32(weights) => self.upload_padded(&weights),
            EdgeWeights::F64(weights) => self.upload_padded(&weights),
        });
        Ok(Plan {
            outline: plan.outline(),
            offsets: self.upload_padded(&offsets)?,
            sources: self.upload_padded(&sources)?,
            weights: weights.transpose()?,
            crowded: self.upload_padded(&crowded)?,
            crowded_count: crowded.len() as u64,
            has_crowd: degrees().any(|degree| degree as usize > CROWD),
        })
    }

    /// Combines `values[pre[i]]` into `out[post[i]]` for each edge `i` of the plan, with the bits
    /// of the serial loop. Takes any operation but the mean.
    pub fn scatter(&self, op: Op, plan: &Plan, values: &Array, out: &Array) -> Result<()> {
        self.check_pair("values", values, out)?;
        values.check_len("values", plan.outline.in_size() as u64)?;
        out.check_len("out", plan.outline.out_size() as u64)?;
        self.engine().scatter_into(op, plan, &values.view(), &mut out.view_mut())
    }

    /// Leaves room up to a whole batch.
    fn upload_padded<T: bytemuck::Pod>(&self, values: &[T]) -> Result<Arc<Memory>> {
        let bytes = values.len().next_multiple_of(BATCH) * size_of::<T>();
        let memory = self.heap.allocate(bytes as u64)?;
        self.queue().write(&memory, 0, bytemuck::cast_slice(values))?;
        Ok(memory)
    }
}

impl GpuEngine<'_> {
    /// As [`ScatterPlan::scatter_into`].
    pub fn scatter_into(self, op: Op, plan: &Plan, values: &View, out: &mut ViewMut) -> Result<()> {
        self.0.check_owns("plan", &plan.offsets)?;
        self.check(|engine| plan.outline.scatter_into(engine, op, values, out))?;
        let outputs = plan.outline.out_size() as u64;
        let mut call = Call::new(self.0, "values", values, 1)?;
        call.out_shape[0] = outputs;
        call.write(out, &|call| {
            let Call { queue, shape, source, out, .. } = call;
            let mut grid = Grid::new(queue, Kernels::Scatter, shape, &[out], &[("load", source)])?;
            grid.program.define("BATCH", BATCH as u64).define("CROWDED", CROWDED);
            let widens = plan.has_crowd && op == Op::Sum && out.element() == ElementType::F32;
            grid.program.define("CROWD", if widens { CROWD as u64 } else { 0 });
            let weight = plan.outline.weight_type();
            grid.program.define("WEIGHT", weight.map_or(0, ElementType::width) as u64);
            for element in widens.then_some(ElementType::F64).into_iter().chain(weight) {
                queue.heap.limits.check_type(element)?;
            }
            let (op, columns) = (Uint(op_code(op)?), shape.group_count());
            let by_columns = divisor(columns);
            let (offsets, sources) = (Buffer(&plan.offsets), Buffer(&plan.sources));
            let weights = Nullable(plan.weights.as_deref());
            let args = |outputs| [op, Words(&by_columns), offsets, sources, weights, outputs];
            let work_groups = (outputs * columns).div_ceil(queue.fit(&mut grid.program)?);
            // SAFETY: a plan's sources are below its in_size, which is the number of rows. It has an
            // offset for each output and one more, and its edges are padded to whole batches.
            unsafe {
                let crowded = args(Buffer(&plan.crowded));
                grid.launch(queue, "scatter_crowded", plan.crowded_count * columns, &crowded)?;
                grid.launch(queue, "scatter_outputs", work_groups, &args(Ulong(outputs)))
            }
        })
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Plan({} to {})", self.outline.in_size(), self.outline.out_size())
    }
}
