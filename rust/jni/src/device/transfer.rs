//! `copyTo` between the host and a device.
//!
//! Only contiguous elements travel. An upload computes each piece of any view as it sends it. Other
//! sides that aren't contiguous go through a copy, where they are. If elements may be absent, a byte
//! for each travels too, and masks them again on the other side.
//!
//! Java's memory is borrowed for one piece at a time, so that no array is pinned during a wait.

use std::ops::Range;

use tilefold::backend::Recipe;
use tilefold::{ByteOrder, ElementType, Encoding, Engine, Layout, Result, View, ViewMut};
use tilefold_opencl::{Array, Gpu};

use super::Program;
use crate::access::{self, Usage, Writes};
use crate::env::Env;
use crate::heap;
use crate::operand::Operand;

/// The view on the host.
pub struct Host(Env, Operand);

type Body<'a> = dyn FnMut(&Engine, &[View<'_>], &mut [ViewMut<'_>]) -> Result<i64> + 'a;

impl Host {
    /// # Safety
    ///
    /// As for [`access::with_views`]: an input for [`upload`], and an output for [`download`].
    pub unsafe fn new(env: Env, operand: Operand) -> Self {
        Self(env, operand)
    }

    fn read<R>(&self, body: impl FnOnce(&Engine, &View<'_>) -> Result<R>) -> Result<R> {
        self.borrow(Writes::Nothing, |engine, views, _| body(engine, &views[0]))
    }

    fn write<R>(&self, body: impl FnOnce(&Engine, ViewMut<'_>) -> Result<R>) -> Result<R> {
        self.borrow(Writes::Some(1), |engine, _, outs| {
            body(engine, std::mem::replace(&mut outs[0], ViewMut::new::<i8>(&mut [])))
        })
    }

    fn borrow<R>(
        &self,
        writes: Writes,
        body: impl FnOnce(&Engine, &[View<'_>], &mut [ViewMut<'_>]) -> Result<R>,
    ) -> Result<R> {
        let (mut body, mut result) = (Some(body), None);
        self.lend(writes, &mut |engine, views, outs| {
            result = body.take().map(|body| body(engine, views, outs)).transpose()?;
            Ok(0)
        })?;
        Ok(result.expect("the body has run"))
    }

    /// It is compiled once, since `with_views` is large.
    fn lend(&self, writes: Writes, body: &mut Body<'_>) -> Result<i64> {
        let Self(env, operand) = self;
        let usage = Usage::new(writes);
        // SAFETY: `new`'s caller vouches for the operand. Its reference is older than the frame.
        unsafe {
            env.in_frame(|| {
                access::with_views(*env, &[*operand], usage, |inputs, outs| {
                    body(inputs.engine, inputs.views, outs)
                })
            })
        }
    }
}

pub fn upload(gpu: &Gpu, host: &Host, to: &Program) -> Result<()> {
    let (mut out, (array, layout)) = (to.output()?, to.last());
    let (shape, is_masked) = host.read(|engine, view| {
        gpu.engine().check(|engine| engine.copy_to(view, &mut out))?;
        engine.check_indices(view)?;
        Ok((view.layout().shape(), Recipe::presence(view)?.is_some()))
    })?;
    let send = |array: &Array, layout: &Layout, is_presence: bool| {
        gpu.write_with(array, bytes_of(layout), |at, piece| {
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
    let values = DeviceCopy::new(gpu, layout.encoding(), &shape)?;
    let flags =
        is_masked.then(|| DeviceCopy::new(gpu, ElementType::I8.into(), &shape)).transpose()?;
    send(&values.array, &values.layout, false)?;
    let mut view = values.view()?;
    if let Some(flags) = &flags {
        send(&flags.array, &flags.layout, true)?;
        view = view.present_where(&flags.view()?)?;
    }
    gpu.engine().copy_to(&view, &mut out)
}

pub fn download(gpu: &Gpu, from: &Program, host: &Host) -> Result<()> {
    let input = &from.inputs(0)?[0];
    let is_flat = host.write(|_, mut out| {
        gpu.engine().check(|engine| engine.copy_to(input, &mut out))?;
        Ok(out.layout().is_contiguous())
    })?;
    let store = |view: &View<'_>| {
        let copy =
            DeviceCopy::new(gpu, view.layout().element_type().into(), &view.layout().shape())?;
        gpu.engine().copy_to(view, &mut copy.array.view_mut_with(copy.layout.clone())?)?;
        Result::Ok(copy)
    };
    let values = (!from.steps.is_empty() || !input.layout().is_contiguous())
        .then(|| store(input))
        .transpose()?;
    let flags = Recipe::presence(input)?.as_ref().map(store).transpose()?;
    let (array, layout) = values.as_ref().map_or(from.last(), |copy| (&copy.array, &copy.layout));
    if is_flat && flags.is_none() {
        return gpu.read_with(array, bytes_of(layout), |at, piece| {
            let (elements, own) = piece_of(layout, at, piece.len());
            let piece = View::with_layout(piece, own)?;
            host.write(|engine, out| {
                engine.copy(&piece, &mut out.reshape(&[layout.size()])?.range(elements)?)
            })
        });
    }
    let fetch = |array: &Array, layout: &Layout| {
        let mut copy = HostCopy::new(layout)?;
        gpu.read(array, (layout.bytes().start / layout.encoding().width()) as u64, copy.bytes())?;
        Result::Ok(copy)
    };
    let values = fetch(array, layout)?;
    let flags = flags.map(|flags| fetch(&flags.array, &flags.layout)).transpose()?;
    let mut view = values.view()?;
    if let Some(flags) = &flags {
        view = view.present_where(&flags.view()?)?;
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

/// Contiguous elements on the device, which start as zeros.
struct DeviceCopy {
    array: Array,
    layout: Layout,
}

impl DeviceCopy {
    fn new(gpu: &Gpu, encoding: Encoding, shape: &[usize]) -> Result<Self> {
        let layout = Layout::contiguous(encoding, ByteOrder::Native, 0, shape)?;
        let is_half = matches!(encoding, Encoding::Float16 | Encoding::Bfloat16);
        let element = if is_half { ElementType::I16 } else { encoding.element_type() };
        Ok(Self { array: gpu.allocate(element, layout.size() as u64)?, layout })
    }

    fn view(&self) -> Result<View<'_>> {
        self.array.view_with(self.layout.clone())
    }
}

/// Likewise in native memory.
struct HostCopy {
    words: Vec<u64>,
    layout: Layout,
}

impl HostCopy {
    fn new(contiguous: &Layout) -> Result<Self> {
        let mut layout = contiguous.clone();
        layout.rebase();
        Ok(Self { words: heap::zeroed_words(layout.bytes().len())?, layout })
    }

    fn bytes(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[self.layout.bytes()]
    }

    fn view(&self) -> Result<View<'_>> {
        View::with_layout(bytemuck::cast_slice(&self.words), self.layout.clone())
    }
}
