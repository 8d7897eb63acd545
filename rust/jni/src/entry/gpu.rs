//! The natives of `Gpu` and `GpuArray`.

use std::marker::PhantomData;
use std::ops::Deref;
use std::ptr;

use tilefold::{Layout, MAX_ELEMENTS, Result, View, ViewMut};
use tilefold_opencl::{Array, Gpu, Plan};

use super::reduce::bits;
use crate::access::{self, Use};
use crate::env::{Env, JavaType, Longs, Memory};
use crate::error::invalid;
use crate::heap;

use crate::native::{Body, NativeMethod};
use crate::operand::Operand;
use crate::tag::{self, Primitive};

pub fn methods() -> Vec<NativeMethod> {
    vec![
        device_count.named("deviceCount"),
        device_name.named("deviceName"),
        preferred_device.named("preferredDevice"),
        open.named("open"),
        free::<Gpu>.named("freeDevice"),
        allocate.named("allocate"),
        free::<Array>.named("freeArray"),
        write.named("write"),
        read.named("read"),
        whole.named("whole"),
        partials.named("partials"),
        scan.named("scan"),
        upload_plan.named("uploadPlan"),
        free::<Plan>.named("freePlan"),
        scatter.named("scatter"),
        drop_infinite.named("dropInfinite"),
        repeat.named("repeat"),
        interleave.named("interleave"),
    ]
}

/// A `long` that Java passes to a call, and that [`into_handle`] made of a `T`. `NativeHandle`
/// keeps the `T` alive until the call returns.
#[repr(transparent)]
struct Handle<T>(i64, PhantomData<T>);

impl<T> JavaType for Handle<T> {
    const SIGNATURE: &str = i64::SIGNATURE;
}

impl<T: Sync> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the address is that of a live `T`, which other threads only share.
        unsafe { &*ptr::with_exposed_provenance(self.0 as usize) }
    }
}

fn into_handle<T: Send>(value: T) -> i64 {
    Box::into_raw(Box::new(value)).expose_provenance() as i64
}

fn free<T>(_: Env, handle: Handle<T>) -> Result<()> {
    // SAFETY: the address is a box's, and Java frees it once, after the last call that uses it.
    drop(unsafe { Box::<T>::from_raw(ptr::with_exposed_provenance_mut(handle.0 as usize)) });
    Ok(())
}

fn device_count(_: Env) -> Result<i32> {
    Ok(tilefold_opencl::devices().len() as i32)
}

fn device_name(env: Env, device: i32, bytes: Memory) -> Result<i32> {
    let name = tilefold_opencl::devices().nth(device as usize);
    let name: &[i8] = bytemuck::cast_slice(name.unwrap_or_default().as_bytes());
    let out = Operand::array(env, Primitive::Byte, bytes)?;
    if out.layout.size() >= name.len() {
        copy_to_java(env, &View::new(name), &out.window(0..name.len()))?;
    }
    Ok(name.len() as i32)
}

fn preferred_device(_: Env) -> Result<i32> {
    Ok(tilefold_opencl::preferred_device()? as i32)
}

fn open(_: Env, device: i32) -> Result<i64> {
    Gpu::open(device as usize).map(into_handle)
}

fn allocate(_: Env, gpu: Handle<Gpu>, element: i32, length: i64) -> Result<i64> {
    let len = u64::try_from(length)
        .map_err(|_| invalid(format!("length = {length} is outside 0..{MAX_ELEMENTS}")))?;
    gpu.allocate(tag::element(element)?, len).map(into_handle)
}

/// Native memory between Java's and the device's, so that no array is pinned during a wait.
struct Staging {
    words: Vec<u64>,
    layout: Layout,
}

impl Staging {
    /// Room for the elements of `view`, in the type that `array` stores.
    fn new(array: &Array, view: &Operand) -> Result<Self> {
        let layout = Layout::flat(array.stored_type(), view.layout.size())?;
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
    values: Memory,
    layout: Longs,
) -> Result<()> {
    let values = Operand::view(env, values, layout)?;
    let mut staging = Staging::new(&array, &values)?;
    access::read(env, &[values], |engine, views| engine.copy(&views[0], &mut staging.view()?))?;
    gpu.write(&array, start as u64, staging.bytes())
}

fn read(
    env: Env,
    gpu: Handle<Gpu>,
    array: Handle<Array>,
    start: i64,
    out: Memory,
    layout: Longs,
) -> Result<()> {
    let out = Operand::view(env, out, layout)?;
    let mut staging = Staging::new(&array, &out)?;
    gpu.read(&array, start as u64, staging.bytes())?;
    copy_to_java(env, &staging.view()?.as_view(), &out)
}

fn copy_to_java(env: Env, values: &View<'_>, out: &Operand) -> Result<()> {
    access::write(env, &[], out, Use::Overwrite, |engine, call| engine.copy(values, &mut call.out))
}

fn whole(_: Env, gpu: Handle<Gpu>, op: i32, result: i32, input: Handle<Array>) -> Result<i64> {
    gpu.whole(tag::op(op)?, &input, tag::element(result)?).map(bits)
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

fn upload_plan(_: Env, gpu: Handle<Gpu>, plan: i64) -> Result<i64> {
    // SAFETY: Java holds the plan's handle during the call.
    let plan = unsafe { super::scatter::plan(plan) };
    gpu.upload_plan(plan).map(into_handle)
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
    let handles: Vec<Handle<Array>> =
        addresses.map(|address| Handle(address, PhantomData)).collect();
    let streams: Vec<&Array> = handles.iter().map(Deref::deref).collect();
    body(&streams).map(u64::cast_signed)
}
