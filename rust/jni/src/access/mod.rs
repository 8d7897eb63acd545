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
use crate::operand::{Operand, Operands, Part, Step, Storage};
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
    /// The most bytes of a gather's table that are worth copying whole, for what it reads of the view.
    pub longest_table: usize,
}

impl Usage {
    pub const fn new(writes: Writes) -> Self {
        Self { writes, works_in_place: false, longest_table: usize::MAX }
    }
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
    let mut written_bytes = 0;
    let run = || {
        let (engine, mut views, mut outs) =
            (&settings.engine, SmallVec::new(), SmallVec::<[_; 2]>::new());
        view_inputs(engine, &mut copies, inputs, &decoded.steps, &mut views)?;
        if is_in_place {
            views[0] = View::new::<i8>(&[]);
        }
        heap::reserve(&mut outs, outputs.len())?;
        for output in outputs {
            // In place, the input has the same elements, and the shape that counts.
            let shaped = if is_in_place { &inputs[0] } else { output };
            // SAFETY: there is room for the view. The part is inside its storage or its copy, and
            // every part that overlapped it has been copied or refused.
            unsafe { shaped.push_view(&mut outs, |layout| ViewMut::lent(&output.loan, layout))? };
        }
        let first = views.first().filter(|_| !is_in_place).map_or(Input::InPlace, Input::Apart);
        let result = body(&Inputs { engine, views: &views, first }, &mut outs)?;
        written_bytes = match (usage.writes, views.first()) {
            (Writes::Rows, Some(first)) => {
                result as usize * first.layout().row_len() * outs[0].layout().encoding().width()
            }
            (Writes::Rows, None) => 0,
            _ => usize::MAX,
        };
        Ok(result)
    };
    let needs_lender = decoded.parts.iter().any(|part| part.loan.address().is_null());
    let result = if needs_lender {
        let arrays =
            Arrays::new(env, settings.access, &decoded.parts, first_output, usage.longest_table);
        lend(&arrays, run)?
    } else {
        run()?
    };
    if let ([out], true) = (outputs, is_output_short) {
        // SAFETY: the output is contiguous, its loan is a copy of it, and the pins are gone.
        unsafe { copies::write(env, out, 0..out.len.min(written_bytes), out.loan.address()) };
    }
    Ok(result)
}

/// Runs the `steps` on the stored `inputs`, which leaves the `views` of the operands.
#[inline(always)]
fn view_inputs<'a>(
    engine: &Engine,
    copies: &mut Copies<'_>,
    inputs: &'a [Part],
    mut steps: &[Step],
    views: &mut SmallVec<[View<'a>; 4]>,
) -> Result<()> {
    heap::reserve(views, inputs.len())?;
    for (index, input) in inputs.iter().enumerate() {
        // SAFETY: there is room for the view, and the part is inside its storage or its copy.
        unsafe { input.push_view(views, |layout| View::lent(&input.loan, layout))? };
        while let [step, rest @ ..] = steps
            && step.after == index + 1
        {
            let mut derived = step.derive(|| views.pop().expect("a step follows its views"))?;
            if step.table().is_some_and(|table| inputs[table].is_overwritten) {
                // SAFETY: the copies outlast the call's views.
                derived = unsafe { copies.store(engine, &derived)? };
            }
            views.push(derived);
            steps = rest;
        }
    }
    Ok(())
}

/// Gives the outputs the addresses that need no pin, and returns whether one is on the stack.
#[inline(always)]
fn place_outputs(env: Env, copies: &mut Copies<'_>, outputs: &[Part], of: Writes) -> Result<bool> {
    match outputs {
        [out]
            if matches!(of, Writes::All | Writes::Rows) && is_short(out) && out.is_contiguous() =>
        {
            out.loan.set_address(copies.zeros(out.len)?);
            return Ok(true);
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
        if is_short(input) && copies.has_stack_for(input.len) {
            input.loan.set_address(copies.span_of(input)?);
            continue;
        }
        match outputs.iter().find(|out| overlap(env, input, out)) {
            Some(out)
                if (index == 0 && may_be_in_place)
                    && input.start == out.start
                    && input.layout()?.is_overwritten_by(&out.layout()?) =>
            {
                input.loan.set_address(NOWHERE);
                is_in_place = true;
            }
            Some(_) if input.is_sparsely_gathered() => {
                input.is_overwritten = true;
                place_fixed(input);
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
        _ if part.len == 0 => part.loan.set_address(NOWHERE),
        Storage::Native => part.loan.set_address(ptr::with_exposed_provenance_mut(part.start)),
        Storage::Array(..) => {}
    }
}

#[inline(always)]
fn is_short(part: &Part) -> bool {
    matches!(part.storage, Storage::Array(..)) && part.len <= SHORT_ARRAY_BYTES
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
