//! Lending the memory of operands to the core, as views.
//!
//! Native memory is used where it is, and short arrays are copied to the stack. Other arrays are
//! left to [`Arrays`], which pins them or hands out the pieces that the core asks for. An input that
//! overlaps an output is copied first, unless the operation can work in place. So no two views of a
//! call share an element if one of them is written, and no slice of Java's memory is made here.

mod arrays;
mod collisions;
mod copies;
mod permit;

use std::ptr;

use smallvec::SmallVec;
use tilefold::backend::lend;
use tilefold::{Engine, Input, Result, View, ViewMut};

use crate::env::Env;
use crate::error::invalid;
use crate::operand::{Operand, Operands, Part, Storage};
use crate::{heap, settings};
use arrays::Arrays;
use copies::{Copies, EMPTY_STACK};
pub use permit::token_pins;

/// An array of up to this many bytes is quicker to copy than to pin safely.
const SHORT_ARRAY_BYTES: usize = 2048;

/// What an operation does with its last operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writes {
    /// All operands are inputs.
    Nothing,
    /// It writes every element of one output, and finds zeros in those that it reads first.
    All,
    /// It writes the first rows of one output, shaped as the first input's, and returns how many.
    Rows,
    /// It reads and writes any elements of that many outputs. Other threads may own the rest.
    Some(usize),
}

/// How an operation uses its operands.
#[derive(Clone, Copy)]
pub struct Usage {
    pub writes: Writes,
    /// Whether it can take its first input from its output, as [`Input::InPlace`].
    pub works_in_place: bool,
}

/// What an operation reads.
pub struct Inputs<'a> {
    pub engine: &'static Engine,
    /// In the order of the operands. One that is taken in place is empty.
    pub views: &'a [View<'a>],
    /// The first view, for operations that work in place.
    pub first: Input<'a>,
}

/// Runs `body` on the views of `operands`. It may make no JNI call, since arrays may be pinned.
///
/// # Safety
///
/// Java's `Operand` must have made each operand for this call, and the outputs for writing.
#[inline(always)]
pub unsafe fn with_views(
    env: Env,
    operands: &[Operand],
    usage: Usage,
    body: impl FnOnce(&Inputs<'_>, &mut [ViewMut<'_>]) -> Result<i64>,
) -> Result<i64> {
    let (settings, mut decoded) = (settings::current()?, Operands::default());
    for &operand in operands.iter().filter(|operand| !operand.object.is_null()) {
        // SAFETY: the caller vouches for the operand.
        unsafe { decoded.add(env, operand)? };
    }
    let outputs = match usage.writes {
        Writes::Nothing => 0,
        Writes::All | Writes::Rows => 1,
        Writes::Some(outputs) => outputs,
    };
    let first_output = decoded.parts.len() - outputs;
    let mut stack = EMPTY_STACK;
    let mut copies = Copies::new(env, &mut stack);
    let (inputs, outputs) = decoded.parts.split_at_mut(first_output);
    let is_output_short = place_outputs(env, &mut copies, outputs, usage.writes)?;
    // A short output is written only at the end, and so overlaps nothing.
    let written = if is_output_short { &[] } else { &*outputs };
    let may_be_in_place = usage.works_in_place && !decoded.is_first_derived;
    let is_in_place = place_inputs(env, &mut copies, inputs, written, may_be_in_place)?;

    let (inputs, outputs) = decoded.parts.split_at(first_output);
    let (mut views, mut steps) = (SmallVec::<[View<'_>; 4]>::new(), &decoded.steps[..]);
    heap::reserve(&mut views, inputs.len())?;
    for (index, input) in inputs.iter().enumerate() {
        views.push(match index {
            0 if is_in_place => View::new::<i8>(&[]),
            // SAFETY: the part is inside its storage or its copy, which lasts until this returns.
            _ => unsafe { View::lent(&input.loan, input.layout.clone()) },
        });
        while let [step, rest @ ..] = steps
            && step.after == index + 1
        {
            let derived = step.derive(|| views.pop().expect("a step follows its views"))?;
            views.push(derived);
            steps = rest;
        }
    }
    let mut outs = SmallVec::<[ViewMut<'_>; 2]>::new();
    for output in outputs {
        // In place, the input has the same elements, and the shape that counts.
        let layout = if is_in_place { &inputs[0].layout } else { &output.layout };
        // SAFETY: as above, and every part that overlapped this one has been copied or refused.
        outs.push(unsafe { ViewMut::lent(&output.loan, layout.clone()) });
    }

    let first = views.first().filter(|_| !is_in_place).map_or(Input::InPlace, Input::Apart);
    let inputs = Inputs { engine: &settings.engine, views: &views, first };
    let result = if decoded.parts.iter().all(|part| !part.loan.address().is_null()) {
        body(&inputs, &mut outs)?
    } else {
        let arrays = Arrays::new(env, settings.access, &decoded.parts, first_output);
        lend(&arrays, || body(&inputs, &mut outs))?
    };
    if is_output_short {
        let elements = match (usage.writes, views.first()) {
            (Writes::Rows, first) => result as usize * first.map_or(0, |v| v.layout().row_len()),
            _ => outputs[0].layout.size(),
        };
        // SAFETY: the output's loan is its copy on the stack.
        unsafe { copies::write_back(env, &outputs[0], elements) };
    }
    Ok(result)
}

/// Gives the outputs the addresses that need no pin, and returns whether one is on the stack.
#[inline(always)]
fn place_outputs(env: Env, copies: &mut Copies<'_>, outputs: &[Part], of: Writes) -> Result<bool> {
    match outputs {
        [out] if matches!(of, Writes::All | Writes::Rows) && is_short(out) => {
            if out.layout.is_contiguous() {
                out.loan.set_address(copies.zeros(out.span().len())?);
                return Ok(true);
            }
        }
        [a, b] if overlap(env, a, b) => return Err(invalid("the two outputs overlap")),
        _ => {}
    }
    outputs.iter().for_each(place_fixed);
    Ok(false)
}

/// Likewise for the inputs, and returns whether the first is taken in place.
#[inline(always)]
fn place_inputs(
    env: Env,
    copies: &mut Copies<'_>,
    inputs: &mut [Part],
    outputs: &[Part],
    may_be_in_place: bool,
) -> Result<bool> {
    let mut is_in_place = false;
    for (index, input) in inputs.iter_mut().enumerate() {
        if is_short(input) && copies.has_stack_for(input.span().len()) {
            input.loan.set_address(copies.span_of(input)?);
            continue;
        }
        match outputs.iter().find(|out| overlap(env, input, out)) {
            Some(out)
                if (index == 0 && may_be_in_place)
                    && input.start == out.start
                    && input.layout.is_overwritten_by(&out.layout) =>
            {
                input.loan.set_address(NOWHERE);
                is_in_place = true;
            }
            Some(_) => copies.replace(input)?,
            None => place_fixed(input),
        }
    }
    Ok(is_in_place)
}

/// The address of a loan of which nothing is read.
const NOWHERE: *mut u8 = ptr::dangling_mut::<u64>().cast();

#[inline(always)]
fn place_fixed(part: &Part) {
    match part.storage {
        _ if part.layout.size() == 0 => part.loan.set_address(NOWHERE),
        Storage::Native => part.loan.set_address(ptr::with_exposed_provenance_mut(part.start)),
        Storage::Array(..) => {}
    }
}

#[inline(always)]
fn is_short(part: &Part) -> bool {
    matches!(part.storage, Storage::Array(..)) && part.span().len() <= SHORT_ARRAY_BYTES
}

/// Whether two parts span a common byte.
#[inline]
fn overlap(env: Env, a: &Part, b: &Part) -> bool {
    a.start.max(b.start) < a.span().end.min(b.span().end)
        && match (a.storage, b.storage) {
            (Storage::Native, Storage::Native) => true,
            (Storage::Array(a, kind), Storage::Array(b, other)) => {
                kind == other && env.is_same(a, b)
            }
            (Storage::Native, Storage::Array(..)) | (Storage::Array(..), Storage::Native) => false,
        }
}
