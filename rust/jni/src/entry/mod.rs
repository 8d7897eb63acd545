//! The bodies of the native methods, in the order of their Java declarations.

#![allow(clippy::too_many_arguments, reason = "an operand crosses JNI as three arguments")]

#[cfg(test)]
mod tests;

use tilefold::{Error, ErrorKind, Result};

use crate::{access, device, env::*, handle, native::*, operand::*, routines::*, settings, tag};

/// Each Java class that has native methods, named from the API's package, with those methods.
pub fn tables() -> Vec<(&'static str, Vec<NativeMethod>)> {
    let own = vec![
        native("configure", |_: Env, threads: i32, simd: i32, access: i32| {
            settings::configure([threads, simd, access])
        }),
        native("simd", |_: Env| {
            let in_use = settings::current()?.engine.instruction_set();
            Ok(settings::INSTRUCTION_SETS.iter().filter(|&&set| set < in_use).count() as i32)
        }),
        native("tokenPins", |_: Env| Ok(access::token_pins() as i64)),
        native("address", |env: Env, buffer: Buffer| {
            Ok(env.direct_address(buffer).ok_or_else(hidden)?.expose_provenance() as i64)
        }),
        native("hiddenArray", |env: Env, buffer: Buffer, kind: i32, start: Longs| {
            env.hidden_array(buffer, tag::primitive(kind)?, start).ok_or_else(hidden)
        }),
        native("free", |_: Env, handle: i64| {
            handle::free(handle);
            Ok(())
        }),
        native("call", call),
    ];
    let (gpu, loader) = (device::methods(), vec![native("probe", |_: Env| Ok(()))]);
    vec![("bridge/Native", own), ("bridge/GpuNative", gpu), ("loader/NativeLibrary", loader)]
}

fn hidden() -> Error {
    Error::new(ErrorKind::Unsupported, "this JVM hides the memory of the buffer")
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
    let usage = (routine.writes, routine.in_place);
    // SAFETY: only `Bridge.java` calls this, with the operands that the routine takes.
    unsafe {
        access::with_views(env, &operands, usage, |engine, inputs, first, outputs| {
            routine.run(&Call { engine, p, q, inputs, first }, outputs)
        })
    }
}
