//! The natives of `Gpu` and `GpuArray`.

use std::ops::Deref;

use tilefold::{Layout, MAX_ELEMENTS, Result, ScatterPlan, ViewMut};
use tilefold_opencl::{Array, Gpu, Plan};

use crate::access::{self, Usage, Writes};
use crate::env::{Bytes, Env, Longs, Object};
use crate::error::invalid;
use crate::handle::{self, Handle};
use crate::native::{Body, NativeMethod};
use crate::operand::Operand;
use crate::routines::reply;
use crate::{heap, tag};

pub fn methods() -> Vec<NativeMethod> {
    vec![
        device_count.named("deviceCount"),
        device_name.named("deviceName"),
        preferred_device.named("preferredDevice"),
        open.named("open"),
        allocate.named("allocate"),
        write.named("write"),
        read.named("read"),
        whole.named("whole"),
        partials.named("partials"),
        scan.named("scan"),
        upload_plan.named("uploadPlan"),
        scatter.named("scatter"),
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

fn allocate(_: Env, gpu: Handle<Gpu>, element: i32, length: i64) -> Result<i64> {
    let len = u64::try_from(length)
        .map_err(|_| invalid(format!("length = {length} is outside 0..{MAX_ELEMENTS}")))?;
    gpu.allocate(tag::element(element)?, len).map(handle::new)
}

/// Native memory between Java's and the device's, so that no array is pinned during a wait.
struct Staging {
    words: Vec<u64>,
    layout: Layout,
}

impl Staging {
    /// Room for `len` elements, in the type that `array` stores.
    fn new(array: &Array, len: i64) -> Result<Self> {
        let layout = Layout::flat(array.stored_type(), len as usize)?;
        Ok(Self { words: heap::zeroed_words(layout.bytes().len())?, layout })
    }

    fn bytes(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[self.layout.bytes()]
    }

    fn view(&mut self) -> Result<ViewMut<'_>> {
        let layout = self.layout.clone();
        ViewMut::with_layout(self.bytes(), layout)
    }
}

fn write(
    env: Env,
    gpu: Handle<Gpu>,
    array: Handle<Array>,
    start: i64,
    len: i64,
    object: Object,
    head: i64,
    shape: i64,
) -> Result<()> {
    let mut staging = Staging::new(&array, len)?;
    let usage = Usage { writes: Writes::Nothing, works_in_place: false };
    // SAFETY: `GpuArray` passes an input.
    unsafe {
        access::with_views(env, &[Operand { object, head, shape }], usage, |inputs, _| {
            reply(inputs.engine.copy(&inputs.views[0], &mut staging.view()?))
        })?
    };
    gpu.write(&array, start as u64, staging.bytes())
}

fn read(
    env: Env,
    gpu: Handle<Gpu>,
    array: Handle<Array>,
    start: i64,
    len: i64,
    object: Object,
    head: i64,
    shape: i64,
) -> Result<()> {
    let mut staging = Staging::new(&array, len)?;
    gpu.read(&array, start as u64, staging.bytes())?;
    let usage = Usage { writes: Writes::All, works_in_place: false };
    // SAFETY: `GpuArray` passes an output.
    unsafe {
        access::with_views(env, &[Operand { object, head, shape }], usage, |inputs, out| {
            reply(inputs.engine.copy(&staging.view()?.as_view(), &mut out[0]))
        })
        .map(drop)
    }
}

fn whole(_: Env, gpu: Handle<Gpu>, op: i32, result: i32, input: Handle<Array>) -> Result<i64> {
    reply(gpu.whole(tag::op(op)?, &input, tag::element(result)?))
}

fn partials(
    _: Env,
    gpu: Handle<Gpu>,
    input: Handle<Array>,
    factor: i32,
    pack: i32,
    out: Handle<Array>,
) -> Result<()> {
    gpu.partials(&input, factor, pack, &out)
}

fn scan(
    _: Env,
    gpu: Handle<Gpu>,
    op: i32,
    mode: i32,
    input: Handle<Array>,
    out: Handle<Array>,
) -> Result<()> {
    gpu.scan(tag::op(op)?, tag::mode(mode)?, &input, &out)
}

fn upload_plan(_: Env, gpu: Handle<Gpu>, plan: Handle<ScatterPlan>) -> Result<i64> {
    gpu.upload_plan(&plan).map(handle::new)
}

fn scatter(
    _: Env,
    gpu: Handle<Gpu>,
    op: i32,
    plan: Handle<Plan>,
    values: Handle<Array>,
    out: Handle<Array>,
) -> Result<()> {
    gpu.scatter(tag::op(op)?, &plan, &values, &out)
}

fn drop_infinite(env: Env, gpu: Handle<Gpu>, streams: Longs, out: Handle<Array>) -> Result<i64> {
    with_streams(env, streams, |streams| gpu.drop_infinite(streams, &out))
}

fn repeat(
    _: Env,
    gpu: Handle<Gpu>,
    input: Handle<Array>,
    counts: Handle<Array>,
    out: Handle<Array>,
) -> Result<i64> {
    gpu.repeat(&input, &counts, &out).map(u64::cast_signed)
}

fn interleave(env: Env, gpu: Handle<Gpu>, streams: Longs, out: Handle<Array>) -> Result<i64> {
    with_streams(env, streams, |streams| gpu.interleave(streams, &out))
}

/// `addresses` is a `long[]` of handles that only this call can reach.
fn with_streams(
    env: Env,
    addresses: Longs,
    body: impl FnOnce(&[&Array]) -> Result<u64>,
) -> Result<i64> {
    let addresses = env.longs(addresses).into_iter();
    // SAFETY: Java's `GpuCall` holds each of these arrays.
    let held = |address| unsafe { Handle::<Array>::held(address) };
    let handles: Vec<_> = addresses.map(held).collect();
    let streams: Vec<&Array> = handles.iter().map(Deref::deref).collect();
    body(&streams).map(u64::cast_signed)
}
