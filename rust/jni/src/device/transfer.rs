//! `copyTo` between the host and a device.
//!
//! Only contiguous elements travel. An upload computes each piece of any view as it sends it. Other
//! sides that aren't contiguous go through a copy, where they are. If elements may be absent, a byte
//! for each travels too, and masks them again on the other side.
//!
//! Java's memory is borrowed for one piece at a time, so that no array is pinned during a wait.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use tilefold::backend::Recipe;
use tilefold::{ByteOrder, ElementType, Encoding, Engine, Input, Layout, Result, View, ViewMut};
use tilefold_opencl::{Array, Gpu};

use super::{Device, Program};
use crate::access::{self, InPlace, Writes};
use crate::{env::*, operand::Operand};

/// The view on the host, from `Device.java`: an input for [`upload`], and an output for [`download`].
struct Host(Env, Operand);

type Body<'a> = dyn FnMut(&Engine, &[View], Input, &mut [ViewMut]) -> Result<i64> + 'a;

impl Host {
    fn read(&self, mut body: impl FnMut(&Engine, &View<'_>) -> Result<()>) -> Result<()> {
        self.lend(Writes::Nothing, &mut |engine, views, _, _| body(engine, &views[0]).map(|()| 0))
    }

    fn write(&self, mut body: impl FnMut(&Engine, ViewMut<'_>) -> Result<()>) -> Result<()> {
        self.lend(Writes::Some(1), &mut |engine, _, _, outs| {
            body(engine, std::mem::replace(&mut outs[0], ViewMut::new::<i8>(&mut []))).map(|()| 0)
        })
    }

    /// It is compiled once, since `with_views` is large.
    fn lend(&self, writes: Writes, body: &mut Body<'_>) -> Result<()> {
        let (&Self(env, operand), usage) = (self, (writes, InPlace::Never));
        // SAFETY: Java made the operand for this use. Its reference is older than the frame.
        unsafe { env.in_frame(|| access::with_views(env, &[operand], usage, body)) }.map(drop)
    }
}

pub fn upload(env: Env, gpu: Device, to: Longs, of: Object, head: i64, shape: i64) -> Result<()> {
    let (gpu, host) = (&*gpu, Host(env, Operand { object: of, head, shape }));
    // SAFETY: only `Device.java` calls this, which holds the arrays.
    let to = unsafe { Program::decode(env, to)? };
    let (mut out, (array, layout)) = (to.output()?, to.last());
    let (mut shape, mut is_masked) = (Vec::new(), false);
    host.read(|engine, view| {
        gpu.engine().check(|engine| engine.copy_to(view, &mut out))?;
        engine.check_indices(view)?;
        (shape, is_masked) = (view.layout().shape(), Recipe::presence(view)?.is_some());
        Ok(())
    })?;
    let send = |array: &Array, layout: &Layout, is_presence: bool| {
        gpu.transfer(array, bytes_of(layout), true, |at, piece| {
            let (elements, layout) = piece_of(layout, at, piece.len());
            // The flags of absent elements are absent too, and so are not written.
            if is_presence {
                piece.fill(0);
            }
            let mut piece = ViewMut::with_layout(piece, layout)?;
            host.read(|engine, view| {
                let presence = if is_presence { Recipe::presence(view)? } else { None };
                engine.copy_part(presence.as_ref().unwrap_or(view), elements.start, &mut piece)
            })
        })
    };
    if layout.is_contiguous() && !is_masked {
        return send(array, layout, false);
    }
    let sent = |encoding, is_presence| {
        let (array, layout) = contiguous(gpu, encoding, &shape)?;
        send(&array, &layout, is_presence).map(|()| (array, layout))
    };
    let (values, layout) = sent(layout.encoding(), false)?;
    let values = values.view_with(layout)?;
    if !is_masked {
        return gpu.engine().copy_to(&values, &mut out);
    }
    let (flags, layout) = sent(ElementType::I8.into(), true)?;
    gpu.engine().copy_to(&values.present_where(&flags.view_with(layout)?)?, &mut out)
}

pub fn download(env: Env, gpu: Device, of: Longs, to: Object, head: i64, shape: i64) -> Result<()> {
    let (gpu, host) = (&*gpu, Host(env, Operand { object: to, head, shape }));
    // SAFETY: only `Device.java` calls this, which holds the arrays.
    let from = unsafe { Program::decode(env, of)? };
    let (input, mut is_flat) = (&from.inputs(0)?[0], false);
    host.write(|_, mut out| {
        is_flat = out.layout().is_contiguous();
        gpu.engine().check(|engine| engine.copy_to(input, &mut out))
    })?;
    let store = |view: &View<'_>| {
        let (element, shape) = (view.layout().element_type(), view.layout().shape());
        let (array, layout) = contiguous(gpu, element.into(), &shape)?;
        gpu.engine().copy_to(view, &mut array.view_mut_with(layout.clone())?)?;
        Result::Ok((array, layout))
    };
    let needs_copy = !from.steps.is_empty() || !input.layout().is_contiguous();
    let values = needs_copy.then(|| store(input)).transpose()?;
    let flags = Recipe::presence(input)?.as_ref().map(store).transpose()?;
    let (array, layout) = values.as_ref().map_or(from.last(), |(array, layout)| (array, layout));
    if is_flat && flags.is_none() {
        return gpu.transfer(array, bytes_of(layout), false, |at, piece| {
            let (elements, own) = piece_of(layout, at, piece.len());
            let piece = View::with_layout(piece, own)?;
            host.write(|engine, out| {
                engine.copy(&piece, &mut out.reshape(&[layout.size()])?.range(elements.clone())?)
            })
        });
    }
    let (values, layout) = fetch(gpu, array, layout)?;
    let flags = flags.map(|(array, layout)| fetch(gpu, &array, &layout)).transpose()?;
    let mut view = View::with_layout(cast_slice(&values), layout)?;
    if let Some((flags, layout)) = &flags {
        view = view.present_where(&View::with_layout(cast_slice(flags), layout.clone())?)?;
    }
    host.write(|engine, mut out| engine.copy_to(&view, &mut out))
}

fn bytes_of(layout: &Layout) -> Range<u64> {
    layout.bytes().start as u64..layout.bytes().end as u64
}

/// Which elements of a contiguous layout `len` bytes from byte `at` are, and their own layout.
fn piece_of(whole: &Layout, at: usize, len: usize) -> (Range<usize>, Layout) {
    let width = whole.encoding().width();
    let mut layout = whole.prefix(len / width);
    layout.rebase();
    (at / width..(at + len) / width, layout)
}

/// Makes contiguous elements on the device, which start as zeros.
fn contiguous(gpu: &Gpu, encoding: Encoding, shape: &[usize]) -> Result<(Array, Layout)> {
    let layout = Layout::contiguous(encoding, ByteOrder::Native, 0, shape)?;
    let is_half = matches!(encoding, Encoding::Float16 | Encoding::Bfloat16);
    let element = if is_half { ElementType::I16 } else { encoding.element_type() };
    Ok((gpu.allocate(element, layout.size() as u64)?, layout))
}

/// Copies contiguous elements to native memory, which is aligned for any of them.
fn fetch(gpu: &Gpu, array: &Array, layout: &Layout) -> Result<(Vec<u64>, Layout)> {
    let (start, mut own) = (layout.bytes().start / layout.encoding().width(), layout.clone());
    own.rebase();
    let mut words = tilefold::backend::try_zeroed(own.bytes().len().div_ceil(8))?;
    gpu.read(array, start as u64, &mut cast_slice_mut(&mut words)[own.bytes()])?;
    Ok((words, own))
}
