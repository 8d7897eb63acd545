//! The routines that also run on a device, with the numbers and operands that they have on the host.

use tilefold::{Error, ErrorKind, Input, Result};
use tilefold_opencl::{Gpu, Plan};

use super::Program;
use crate::access::{Inputs, Writes};
use crate::handle::Handle;
use crate::routines::{Call, Routine, reply};
use crate::{settings, tag};

/// # Safety
///
/// For `PLAN_INTO`, `q` must be the handle of a plan on a device, which Java holds.
pub unsafe fn run(
    gpu: &Gpu,
    routine: &Routine,
    [p, q]: [i64; 2],
    program: &Program,
) -> Result<i64> {
    let views = program.inputs(usize::from(routine.usage.writes != Writes::Nothing))?;
    let (engine, first) = (&settings::current()?.engine, Input::Apart(&views[0]));
    let call = Call::new(&Inputs { engine, views: &views, first }, p, q);
    let (gpu, input, out) = (gpu.engine(), &views[0], &mut program.output()?);
    let (stat, axis) = (|| tag::stat(p as i32), q as isize);
    match routine.name {
        "WHOLE" => reply(gpu.whole(call.op()?, input, tag::element(q as i32)?)),
        "ALONG" => reply(gpu.along(call.op()?, input, &call.axes(), out)),
        "ARG_ALONG" => reply(gpu.arg_along(call.op()?, input, axis, out)),
        "SEGMENTS" => reply(gpu.reduce_segments(call.op()?, input, &call[1], out)),
        "STAT_WHOLE" => reply(gpu.stat(stat()?, input)),
        "STAT_ALONG" => reply(gpu.stat_along(stat()?, input, &call.axes(), out)),
        "STAT_SEGMENTS" => reply(gpu.stat_segments(stat()?, input, &call[1], out)),
        "SOFTMAX" => reply(gpu.softmax(input, axis, out)),
        "LOG_SOFTMAX" => reply(gpu.log_softmax(input, axis, out)),
        "SOFTMAX_SEGMENTS" => reply(gpu.softmax_segments(input, &call[1], out)),
        "LAYER_NORM" => {
            reply(gpu.layer_norm(input, views.get(1), views.get(2), call.double(), out))
        }
        "RMS_NORM" => reply(gpu.rms_norm(input, views.get(1), call.double(), out)),
        "COPY" => reply(gpu.copy_to(input, out)),
        "SCAN_ALONG" => reply(gpu.scan(call.op()?, tag::mode(q as i32)?, input, axis >> 32, out)),
        "PLAN_INTO" => {
            // SAFETY: the caller vouches for the plan.
            let plan = unsafe { Handle::<Plan>::held(q) };
            reply(gpu.scatter_into(call.op()?, &plan, input, out))
        }
        name => Err(Error::new(ErrorKind::Unsupported, format!("{name} does not run on a Gpu"))),
    }
}
