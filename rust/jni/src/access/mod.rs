//! Lending the memory of operands to the core, as views.
//!
//! Direct buffers are used where they are. Arrays are pinned or copied, as the [`Permit`] says. An
//! input that overlaps the output is copied first, unless the operation can work in place. So the
//! core never sees two views of the same bytes of which one is mutable.
//!
//! Every other JNI call comes before the first pin or after the last release.

mod collisions;
mod copies;
mod lend;
mod overlap;
mod permit;
mod pins;
mod windows;

use std::ops::Range;
use std::slice;

use tilefold::{Element, Engine, Input, Result, View, ViewMut};

use crate::env::{Env, Memory};
use crate::operand::{Operand, Storage};
use crate::settings;

pub use copies::read_short;
use overlap::Overlap;
use permit::Permit;
pub use permit::token_pins;
use pins::Pins;
pub use windows::windows_of;

/// A call that reads this many elements for each byte of its arrays counts as long.
const LONG_CALL: usize = 16;

/// What an operation does with its output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// It only writes, or takes the old values to be zeros.
    Overwrite,
    /// It only writes, and can take its first input in place.
    OverwriteInPlace,
    /// It reads the old values too, and may leave any of them alone.
    Update,
}

/// The views of one call.
pub struct Call<'a> {
    /// In the order of the operands. One that is taken in place is empty.
    pub inputs: &'a [View<'a>],
    /// The first input, for operations that can work in place.
    pub first: Input<'a>,
    pub out: ViewMut<'a>,
    /// The row-major elements of `out` that the call has written: all, unless it says otherwise.
    pub written: Range<usize>,
}

impl Call<'_> {
    /// Notes that only the first `rows` were written, of the first input's shape, and returns that.
    pub fn wrote_rows(&mut self, rows: usize) -> i64 {
        let layout = match self.first {
            Input::Apart(view) => view.layout(),
            Input::InPlace => self.out.layout(),
        };
        self.written = 0..rows * layout.row_len();
        rows as i64
    }
}

/// The leave of one call to reach its operands.
pub struct Access {
    env: Env,
    permit: Permit,
    pub engine: &'static Engine,
}

/// Runs `body` on the views of `inputs`.
#[inline]
pub fn read<R>(
    env: Env,
    inputs: &[Operand],
    body: impl FnOnce(&Engine, &[View<'_>]) -> Result<R>,
) -> Result<R> {
    let access = Access::new(env, inputs)?;
    access.read(inputs, |views| body(access.engine, views))
}

/// Runs `body` on the views of `inputs` and `out`.
#[inline]
pub fn write<R>(
    env: Env,
    inputs: &[Operand],
    out: &Operand,
    usage: Use,
    body: impl FnOnce(&Engine, &mut Call<'_>) -> Result<R>,
) -> Result<R> {
    let access = Access::new(env, inputs.iter().chain([out]))?;
    access.write(inputs, out, usage, |call| body(access.engine, call))
}

impl Access {
    #[inline]
    pub fn new<'a>(env: Env, operands: impl IntoIterator<Item = &'a Operand>) -> Result<Self> {
        let (mut spanned, mut read) = (0_usize, 0_usize);
        for operand in operands {
            if let Storage::Array(..) = operand.storage {
                spanned += operand.bytes().len();
                read = read.saturating_add(operand.layout.size());
            }
        }
        // A broadcast view is read many times over.
        if read / LONG_CALL > spanned {
            Self::for_long_call(env)
        } else {
            Self::for_bytes(env, spanned)
        }
    }

    /// For a call that takes far longer than a copy of its arrays would. In the `auto` mode it makes
    /// that copy, and so never holds off the collector.
    pub fn for_long_call(env: Env) -> Result<Self> {
        Self::for_bytes(env, 0)
    }

    /// For arrays of `heap_bytes` in all.
    #[inline(always)]
    pub fn for_bytes(env: Env, heap_bytes: usize) -> Result<Self> {
        let settings = settings::current()?;
        let permit = Permit::request(env, settings.access, heap_bytes);
        Ok(Self { env, permit, engine: &settings.engine })
    }

    /// Runs `body` on some `elements` of an array, if it may be pinned.
    ///
    /// # Safety
    ///
    /// `array` must hold `T`s, and have the `elements`.
    #[inline]
    pub unsafe fn read_pinned<T: Element, R>(
        &self,
        array: Memory,
        elements: Range<usize>,
        body: impl FnOnce(&[T]) -> R,
    ) -> Result<Option<R>> {
        if !self.permit.pins {
            return Ok(None);
        }
        let mut pins = Pins::new(self.env);
        let start = pins.pin(array, false)?.cast::<T>().wrapping_add(elements.start);
        // SAFETY: the caller vouches for the elements, which are pinned until this function ends.
        Ok(Some(body(unsafe { slice::from_raw_parts(start, elements.len()) })))
    }

    /// Whether `operand` would be copied.
    pub fn copies(&self, operand: &Operand) -> bool {
        !self.permit.pins && matches!(operand.storage, Storage::Array(..))
    }

    /// Runs `body` on the views of `inputs`.
    #[inline]
    pub fn read<R>(
        &self,
        inputs: &[Operand],
        body: impl FnOnce(&[View<'_>]) -> Result<R>,
    ) -> Result<R> {
        let (mut body, mut result) = (Some(body), None);
        self.lend(inputs, None, &mut |views, _| {
            result = body.take().map(|body| body(views)).transpose()?;
            Ok(0..0)
        })?;
        Ok(result.expect("`lend` calls its body"))
    }

    /// Runs `body` on the views of `inputs` and `out`.
    #[inline]
    pub fn write<R>(
        &self,
        inputs: &[Operand],
        out: &Operand,
        usage: Use,
        body: impl FnOnce(&mut Call<'_>) -> Result<R>,
    ) -> Result<R> {
        let (mut body, mut result) = (Some(body), None);
        self.lend(inputs, Some((out, usage)), &mut |inputs, out| {
            let (out, is_in_place) = out.expect("there is an output");
            let first =
                inputs.first().filter(|_| !is_in_place).map_or(Input::InPlace, Input::Apart);
            let mut call = Call { inputs, first, written: 0..out.layout().size(), out };
            result = body.take().map(|body| body(&mut call)).transpose()?;
            Ok(call.written)
        })?;
        Ok(result.expect("`lend` calls its body"))
    }
}
