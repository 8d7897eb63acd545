//! The natives of `Gpu` and `GpuArray`.

use tilefold::{MAX_ELEMENTS, Result, ScatterPlan};
use tilefold_opencl::{Array, Gpu};

use crate::device::Program;
use crate::device::transfer::{self, Host};
use crate::env::{Bytes, Env, Longs, Object};
use crate::handle::{self, Handle};
use crate::native::{Body, NativeMethod};
use crate::operand::Operand;
use crate::routines::Routine;
use crate::{invalid, tag};

type Device = Handle<Gpu>;
type GpuArray = Handle<Array>;

pub fn methods() -> Vec<NativeMethod> {
    vec![
        device_count.named("deviceCount"),
        device_name.named("deviceName"),
        preferred_device.named("preferredDevice"),
        open.named("open"),
        allocate.named("allocate"),
        upload_plan.named("uploadPlan"),
        runs.named("runs"),
        call.named("call"),
        upload.named("upload"),
        download.named("download"),
        partials.named("partials"),
        drop_infinite.named("dropInfinite"),
        repeat.named("repeat"),
        interleave.named("interleave"),
    ]
}

fn device_count(_: Env) -> Result<i32> {
    Ok(tilefold_opencl::devices().len() as i32)
}

fn device_name(env: Env, device: i32, bytes: Bytes) -> Result<i32> {
    let name = tilefold_opencl::devices().nth(device as usize).unwrap_or_default();
    env.set_bytes(bytes, name.as_bytes());
    Ok(name.len() as i32)
}

fn preferred_device(_: Env) -> Result<i32> {
    Ok(tilefold_opencl::preferred_device()? as i32)
}

fn open(_: Env, device: i32) -> Result<i64> {
    Gpu::open(device as usize).map(handle::new)
}

fn allocate(_: Env, gpu: Device, element: i32, length: i64) -> Result<i64> {
    let len = u64::try_from(length)
        .map_err(|_| invalid(format!("length = {length} is outside 0..{MAX_ELEMENTS}")))?;
    gpu.allocate(tag::element(element)?, len).map(handle::new)
}

fn runs(_: Env, routine: i32) -> Result<i32> {
    Ok(Routine::numbered(routine)?.run_on_gpu.is_some().into())
}

fn call(env: Env, gpu: Device, routine: i32, p: i64, q: i64, program: Longs) -> Result<i64> {
    // SAFETY: only `Device.java` calls this, which holds the arrays, and `ScatterPlan` the plan.
    unsafe { Program::decode(&env.longs(program))? }.run(&gpu, Routine::numbered(routine)?, [p, q])
}

fn upload(env: Env, gpu: Device, to: Longs, object: Object, head: i64, shape: i64) -> Result<()> {
    let input = Operand { object, head, shape };
    // SAFETY: `Device.java` holds the arrays, and passes an input.
    unsafe { transfer::upload(&gpu, &Host::new(env, input), &Program::decode(&env.longs(to))?) }
}

fn download(env: Env, gpu: Device, from: Longs, out: Object, head: i64, shape: i64) -> Result<()> {
    let out = Operand { object: out, head, shape };
    // SAFETY: `Device.java` holds the arrays, and passes an output.
    unsafe { transfer::download(&gpu, &Program::decode(&env.longs(from))?, &Host::new(env, out)) }
}

fn partials(
    _: Env,
    gpu: Device,
    input: GpuArray,
    factor: i32,
    pack: i32,
    out: GpuArray,
) -> Result<()> {
    gpu.partials(&input, factor, pack, &out)
}

fn upload_plan(_: Env, gpu: Device, plan: Handle<ScatterPlan>) -> Result<i64> {
    gpu.upload_plan(&plan).map(handle::new)
}

fn drop_infinite(env: Env, gpu: Device, streams: Longs, out: GpuArray) -> Result<i64> {
    with_streams(env, streams, |streams| gpu.drop_infinite(streams, &out))
}

fn repeat(_: Env, gpu: Device, input: GpuArray, counts: GpuArray, out: GpuArray) -> Result<i64> {
    gpu.repeat(&input, &counts, &out).map(u64::cast_signed)
}

fn interleave(env: Env, gpu: Device, streams: Longs, out: GpuArray) -> Result<i64> {
    with_streams(env, streams, |streams| gpu.interleave(streams, &out))
}

/// `streams` is a `long[]` of handles that only this call can reach.
fn with_streams(env: Env, streams: Longs, body: impl Fn(&[&Array]) -> Result<u64>) -> Result<i64> {
    // SAFETY: Java's `GpuCall` holds each of these arrays.
    let held = |address| unsafe { GpuArray::held(address) };
    let handles: Vec<_> = env.longs(streams).into_iter().map(held).collect();
    body(&Vec::from_iter(handles.iter().map(|array| &**array))).map(u64::cast_signed)
}
