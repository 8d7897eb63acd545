//! The natives of `GpuNative.java`, and their views in the form that `Device.java` describes.

mod transfer;

use tilefold::{
    Input, Layout, MAX_ELEMENTS, Result, ScatterPlan, View, ViewMut, backend::try_push,
};
use tilefold_opencl::{Array, Gpu, devices, preferred_device};

use crate::{access::Writes, env::*, handle::*, native::*, routines::*, steps::Step};
use crate::{handle, invalid, operand, settings, tag};

type Device = Handle<Gpu>;
type Held = Handle<Array>;

pub fn methods() -> Vec<NativeMethod> {
    vec![
        native("deviceCount", |_: Env| Ok(devices().len() as i32)),
        native("deviceName", |env: Env, device: i32, bytes: Bytes| {
            let name = devices().nth(device as usize).unwrap_or_default();
            env.set_bytes(bytes, name.as_bytes());
            Ok(name.len() as i32)
        }),
        native("preferredDevice", |_: Env| Ok(preferred_device()? as i32)),
        native("open", |_: Env, device: i32| Gpu::open(device as usize).map(handle::new)),
        native("allocate", |_: Env, gpu: Device, element: i32, length: i64| {
            let negative = |_| invalid(format!("length = {length} is outside 0..{MAX_ELEMENTS}"));
            let len = u64::try_from(length).map_err(negative)?;
            gpu.allocate(tag::element(element)?, len).map(handle::new)
        }),
        native("uploadPlan", |_: Env, gpu: Device, plan: Handle<ScatterPlan>| {
            gpu.upload_plan(&plan).map(handle::new)
        }),
        native("runs", |_: Env, routine: i32| {
            Ok(i32::from(Routine::numbered(routine)?.run_on_gpu.is_some()))
        }),
        native("call", call),
        native("upload", transfer::upload),
        native("download", transfer::download),
        native("partials", |_: Env, gpu: Device, of: Held, factor: i32, pack: i32, out: Held| {
            gpu.partials(&of, factor, pack, &out)
        }),
        native("dropInfinite", |env: Env, gpu: Device, streams: Longs, out: Held| {
            with_streams(env, streams, |streams| gpu.drop_infinite(streams, &out))
        }),
        native("repeat", |_: Env, gpu: Device, input: Held, counts: Held, out: Held| {
            gpu.repeat(&input, &counts, &out).map(u64::cast_signed)
        }),
        native("interleave", |env: Env, gpu: Device, streams: Longs, out: Held| {
            with_streams(env, streams, |streams| gpu.interleave(streams, &out))
        }),
    ]
}

/// Runs a `routine` that [runs on a device](Routine::run_on_gpu), with the numbers that it has on the host.
fn call(env: Env, gpu: Device, routine: i32, p: i64, q: i64, program: Longs) -> Result<i64> {
    // SAFETY: only `Device.java` calls this, which holds the arrays, and `ScatterPlan` the plan.
    let program = unsafe { Program::decode(env, program)? };
    let routine = Routine::numbered(routine)?;
    let views = program.inputs(usize::from(routine.writes != Writes::Nothing))?;
    let (engine, first) = (&settings::current()?.engine, Input::Apart(&views[0]));
    let call = Call { engine, p, q, inputs: &views, first };
    routine.run_on_gpu.expect("Java has asked")(&gpu.engine(), &call, &mut program.output()?)
}

/// `streams` is a `long[]` of handles that only this call can reach.
fn with_streams(env: Env, streams: Longs, body: impl Fn(&[&Array]) -> Result<u64>) -> Result<i64> {
    // SAFETY: Java's `GpuCall` holds each of these arrays.
    let held = |address| unsafe { Handle::<Array>::held(address) };
    let handles: Vec<_> = env.longs(streams).into_iter().map(held).collect();
    body(&Vec::from_iter(handles.iter().map(|array| &**array))).map(u64::cast_signed)
}

/// The views of a call, as arrays with layouts and the steps between them.
struct Program {
    parts: Vec<(Held, Layout)>,
    steps: Vec<Step>,
}

impl Program {
    /// # Safety
    ///
    /// `Device.java` must have made `words`, and hold their arrays while this lives.
    unsafe fn decode(env: Env, words: Longs) -> Result<Self> {
        let (mut parts, mut steps) = (Vec::new(), Vec::new());
        operand::decode(&env.longs(words), 0, &mut steps, |_, handle, layout| {
            // SAFETY: the caller vouches for the array.
            try_push(&mut parts, (unsafe { Handle::held(handle as i64) }, layout))
        })?;
        Ok(Self { parts, steps })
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
