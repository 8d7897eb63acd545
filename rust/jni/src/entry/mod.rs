//! The bodies of the native methods, in the order of their Java declarations.

#![allow(clippy::too_many_arguments, reason = "an operand crosses JNI as three arguments")]

mod buffers;
mod gpu;
#[cfg(test)]
mod signatures;

use std::num::NonZeroUsize;

use tilefold::{InstructionSet, Result};

use crate::env::{Env, Object};
use crate::native::{Body, NativeMethod};
use crate::operand::Operand;
use crate::routines::{Call, Routine};
use crate::settings::AccessMode;
use crate::{access, handle, invalid, settings, tag};

/// Each Java class that has native methods, named from the API's package, with those methods.
pub fn tables() -> Vec<(&'static str, Vec<NativeMethod>)> {
    let own = vec![
        configure.named("configure"),
        simd.named("simd"),
        token_pins.named("tokenPins"),
        buffers::address.named("address"),
        buffers::hidden_array.named("hiddenArray"),
        free.named("free"),
        call.named("call"),
    ];
    vec![
        ("bridge/Native", own),
        ("bridge/GpuNative", gpu::methods()),
        ("loader/NativeLibrary", vec![probe.named("probe")]),
    ]
}

const INSTRUCTION_SETS: [InstructionSet; 3] =
    [InstructionSet::Baseline, InstructionSet::Avx2, InstructionSet::Avx512];

fn configure(_: Env, threads: i32, simd: i32, access: i32) -> Result<()> {
    let threads = NonZeroUsize::new(tag::size("threads", threads)?);
    settings::configure(
        threads.ok_or_else(|| invalid("threads = 0 must be 1 or more"))?,
        tag::choose("simd", simd, &INSTRUCTION_SETS)?,
        tag::choose("access", access, &[AccessMode::Auto, AccessMode::Pin, AccessMode::Copy])?,
    );
    Ok(())
}

fn simd(_: Env) -> Result<i32> {
    let in_use = settings::current()?.engine.instruction_set();
    Ok(INSTRUCTION_SETS.iter().filter(|&&set| set < in_use).count() as i32)
}

fn token_pins(_: Env) -> Result<i64> {
    Ok(access::token_pins() as i64)
}

fn free(_: Env, handle: i64) -> Result<()> {
    handle::free(handle);
    Ok(())
}

#[rustfmt::skip]
#[inline(always)]
fn call(
    env: Env, routine: i32, p: i64, q: i64,
    a: Object, a_head: i64, a_shape: i64,
    b: Object, b_head: i64, b_shape: i64,
    c: Object, c_head: i64, c_shape: i64,
    d: Object, d_head: i64, d_shape: i64,
    e: Object, e_head: i64, e_shape: i64,
) -> Result<i64> {
    let operands = [
        Operand { object: a, head: a_head, shape: a_shape },
        Operand { object: b, head: b_head, shape: b_shape },
        Operand { object: c, head: c_head, shape: c_shape },
        Operand { object: d, head: d_head, shape: d_shape },
        Operand { object: e, head: e_head, shape: e_shape },
    ];
    let routine = Routine::numbered(routine)?;
    // SAFETY: only `Bridge.java` calls this, with the operands that the routine takes.
    unsafe {
        access::with_views(env, &operands, routine.usage, |engine, inputs, first, outputs| {
            routine.run(&Call { engine, p, q, inputs, first }, outputs)
        })
    }
}

fn probe(_: Env) -> Result<()> {
    Ok(())
}
