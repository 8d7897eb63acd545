//! Lending the memory of operands to the core, as views.
//!
//! Native memory is used where it is, and short arrays are copied to the stack. Other arrays are
//! left to [`Arrays`], which pins them or hands out the pieces that the core asks for. What a call reads
//! of an input that overlaps an output is copied first, unless the operation can work in place. No slice of
//! Java's memory is made here.

mod arrays;
mod collisions;
mod permit;

use std::{mem::MaybeUninit, ptr};

use smallvec::SmallVec;
use tilefold::{Engine, Input, Result, View, ViewMut, backend::lend, backend::try_reserve};

use crate::{access::arrays::Arrays, env::*, invalid, operand::*, settings, steps::Step};
pub use permit::token_pins;

/// An array of up to this many bytes is quicker to copy than to pin safely.
const SHORT_ARRAY_BYTES: usize = 2048;

/// The room that is left for the copies of short arrays. Each starts on a cache line.
type Stack<'a> = &'a mut [MaybeUninit<u64>];

/// What an operation does with its last operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writes {
    /// All operands are inputs.
    Nothing,
    /// It writes every element of one output, and finds zeros in those that it reads first.
    All,
    /// It writes the first rows of one output, shaped as the first input's, and returns how many.
    Rows,
    /// It reads and writes any elements of that many operands, which may be lists. Other threads may
    /// own the rest.
    Some(usize),
}

/// What an operation can do where its first input overlaps its output. Anything else is copied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InPlace {
    Never,
    /// It takes the output's very elements as [`Input::InPlace`].
    Stored,
    /// It also takes a view that is derived from those.
    Derived,
    /// It copies what it reads itself.
    Detaches,
}

/// Runs `body` on the views of `operands`: the inputs, the first again for operations that work in
/// place, and the outputs. It may make no JNI call, since arrays may be pinned.
///
/// # Safety
///
/// Java's `Operand` must have made each operand for this call, and the outputs for writing.
#[inline(always)]
pub unsafe fn with_views(
    env: Env,
    operands: &[Operand],
    (writes, in_place): (Writes, InPlace),
    body: impl FnOnce(&Engine, &[View<'_>], Input<'_>, &mut [ViewMut<'_>]) -> Result<i64>,
) -> Result<i64> {
    let (settings, mut decoded) = (settings::current()?, Operands::default());
    let outputs = match writes {
        Writes::Nothing => 0,
        Writes::All | Writes::Rows => 1,
        Writes::Some(outputs) => outputs,
    };
    let given = || operands.iter().filter(|operand| !operand.object.is_null());
    let (inputs, mut first_output) = (given().count() - outputs, 0);
    for (index, &operand) in given().enumerate() {
        // SAFETY: the caller vouches for the operand.
        unsafe { decoded.add(env, operand)? };
        first_output = if index < inputs { decoded.parts.len() } else { first_output };
    }
    let room = &mut [const { MaybeUninit::uninit() }; 4 * SHORT_ARRAY_BYTES / 8 + 8];
    let first = room.as_ptr().align_offset(64);
    let mut stack = &mut room[first..];
    let (inputs, outputs) = decoded.parts.split_at_mut(first_output);
    let is_output_short = place_outputs(env, &mut stack, outputs, writes)?;
    // A short output is written only at the end, and so overlaps nothing.
    let written = if is_output_short { &[] } else { &*outputs };
    let may_be_in_place =
        matches!(in_place, InPlace::Stored | InPlace::Derived) && !decoded.is_first_derived;
    let is_in_place = place_inputs(env, &mut stack, inputs, written, may_be_in_place)?;
    let overlaps = inputs.iter().any(|input| !input.loan.written.is_empty());
    let keeps_first = overlaps && in_place == InPlace::Derived && decoded.is_first_derived;
    if keeps_first {
        outputs[0].loan.is_read = true;
    }

    let (inputs, outputs) = decoded.parts.split_at(first_output);
    let mut written_bytes = usize::MAX;
    // Behind a call it would take a tenth of the time of a short sum.
    let run = std::convert::identity(
        #[inline(always)]
        || {
            let (engine, mut detached) = (&settings.engine, Vec::new());
            let (mut views, mut outs) = (SmallVec::new(), SmallVec::<[_; 2]>::new());
            view_inputs(inputs, &decoded.steps, &mut views)?;
            if is_in_place {
                views[0] = View::new::<i8>(&[]);
            }
            try_reserve(&mut outs, outputs.len())?;
            for output in outputs {
                // In place, the input has the same elements, and the shape that counts.
                let shaped = if is_in_place { &inputs[0] } else { output };
                // SAFETY: there is room for the view. The part is inside its storage or its copy, and
                // every part that overlaps it says so, or has been refused.
                unsafe {
                    shaped.push_view(&mut outs, |layout| ViewMut::lent(&output.loan, layout))?
                };
            }
            if overlaps {
                let kept = keeps_first.then(|| outs[0].layout());
                let skipped = usize::from(in_place == InPlace::Detaches);
                for (index, view) in views.iter_mut().enumerate().skip(skipped) {
                    // SAFETY: the copies outlive the views.
                    *view =
                        unsafe { engine.detach(view, kept.filter(|_| index == 0), &mut detached)? };
                }
            }
            let first = views.first().filter(|_| !is_in_place).map_or(Input::InPlace, Input::Apart);
            let result = body(engine, &views, first, &mut outs)?;
            if writes == Writes::Rows {
                let row_len = views.first().map_or(0, |first| first.layout().row_len());
                written_bytes = result as usize * row_len * outs[0].layout().encoding().width();
            }
            Ok(result)
        },
    );
    let needs_lender = decoded.parts.iter().any(|part| part.loan.address().is_null());
    let lender = || Arrays::new(env, settings.access, &decoded.parts, first_output);
    let result = if needs_lender { lend(&lender(), run)? } else { run()? };
    if let ([out], true) = (outputs, is_output_short) {
        // SAFETY: the output is contiguous, its loan is a copy of it, and the pins are gone.
        unsafe { out.copy::<WRITE>(env, 0..out.len.min(written_bytes), out.loan.address()) };
    }
    Ok(result)
}

/// Runs the `steps` on the stored `inputs`, which leaves the `views` of the operands.
#[inline(always)]
fn view_inputs<'a>(
    inputs: &'a [Part],
    mut steps: &[Step],
    views: &mut SmallVec<[View<'a>; 4]>,
) -> Result<()> {
    try_reserve(views, inputs.len())?;
    // SAFETY: a part is inside its storage or its copy.
    let again = |part: usize| Ok(unsafe { View::lent(&inputs[part].loan, inputs[part].layout()?) });
    for (index, input) in inputs.iter().enumerate() {
        // SAFETY: there is room for the view, and the part is inside its storage or its copy.
        unsafe { input.push_view(views, |layout| View::lent(&input.loan, layout))? };
        while let [step, rest @ ..] = steps
            && step.after == index + 1
        {
            let derived = step.derive(&mut || views.pop(), &again)?;
            try_reserve(views, inputs.len() - index)?;
            views.push(derived);
            steps = rest;
        }
    }
    Ok(())
}

/// Gives the outputs the addresses that need no pin, and returns whether one is on the stack.
#[inline(always)]
fn place_outputs(env: Env, stack: &mut Stack<'_>, outputs: &[Part], of: Writes) -> Result<bool> {
    if let ([out], Writes::All | Writes::Rows) = (outputs, of)
        && is_short(out)
        && out.is_contiguous()
        && let Some(room) = place_on(stack, out)
    {
        // SAFETY: the room is new, and that long.
        unsafe { room.write_bytes(0, out.len) };
        return Ok(true);
    }
    if outputs.len() > 1 {
        check_apart(env, outputs)?;
    }
    outputs.iter().for_each(place_fixed);
    Ok(false)
}

#[inline(never)]
fn check_apart(env: Env, outputs: &[Part]) -> Result<()> {
    for (second, b) in outputs.iter().enumerate() {
        for (first, a) in outputs[..second].iter().enumerate().filter(|(_, a)| overlap(env, a, b)) {
            if a.layout()?.may_meet(&b.layout()?, b.start.wrapping_sub(a.start) as isize) {
                return Err(invalid(format!("the outputs {first} and {second} overlap")));
            }
        }
    }
    Ok(())
}

/// Likewise for the inputs, and returns whether the first is taken in place.
#[inline(always)]
fn place_inputs(
    env: Env,
    stack: &mut Stack<'_>,
    inputs: &mut [Part],
    outputs: &[Part],
    may_be_in_place: bool,
) -> Result<bool> {
    let mut is_in_place = false;
    for (index, input) in inputs.iter_mut().enumerate() {
        if is_short(input)
            && let Some(room) = place_on(stack, input)
        {
            // SAFETY: the room is new, aligned and that long, and nothing is pinned yet.
            unsafe { input.copy::<READ>(env, 0..input.len, room) };
            continue;
        }
        let overlapped = outputs.iter().filter(|out| overlap(env, input, out)).map(Part::span);
        if let Some(written) = overlapped.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) {
            if (index == 0 && may_be_in_place && input.start == written.start)
                && input.layout()?.is_overwritten_by(&outputs[0].layout()?)
            {
                place(input, NOWHERE);
                is_in_place = true;
                continue;
            }
            let from_start = |byte: usize| byte.wrapping_sub(input.start) as isize;
            input.loan.written = from_start(written.start)..from_start(written.end);
        }
        place_fixed(input);
    }
    Ok(is_in_place)
}

/// The address of a loan of which nothing is read.
const NOWHERE: *mut u8 = ptr::dangling_mut::<u64>().cast();

#[inline(always)]
fn place(part: &Part, address: *mut u8) {
    // SAFETY: the callers above pass the part's own memory or a copy of it, before there is any view.
    unsafe { part.loan.set_address(address) };
}

/// Gives `part` room on the `stack`, while that lasts, for the caller to fill.
#[inline(always)]
fn place_on(stack: &mut Stack<'_>, part: &Part) -> Option<*mut u8> {
    let room = stack.split_off_mut(..part.len.div_ceil(64) * 8)?.as_mut_ptr().cast();
    place(part, room);
    Some(room)
}

#[inline(always)]
fn place_fixed(part: &Part) {
    if part.len == 0 {
        place(part, NOWHERE);
    } else if part.array.is_none() {
        place(part, ptr::with_exposed_provenance_mut(part.start));
    }
}

fn is_short(part: &Part) -> bool {
    part.array.is_some() && part.len <= SHORT_ARRAY_BYTES
}

/// Whether two parts span a common byte.
fn overlap(env: Env, a: &Part, b: &Part) -> bool {
    a.start.max(b.start) < a.span().end.min(b.span().end)
        && match (a.array, b.array) {
            (Some(a), Some(b)) => a.1 == b.1 && env.is_same(a.0, b.0),
            both => matches!(both, (None, None)),
        }
}
