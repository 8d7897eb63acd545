//! The natives of `Compact`.

use tilefold::{Engine, Input, Result};

use crate::access::{self, Access, Call, Use, windows_of};
use crate::env::{Booleans, Env, Ints, LongArrays, Longs, Memories, Memory};
use crate::heap;
use crate::native::{Body, NativeMethod};
use crate::operand::Operand;
use crate::tag::{self, Primitive};

pub fn methods() -> Vec<NativeMethod> {
    vec![
        filter_array.named("filterArray"),
        indices.named("indices"),
        drop_infinite_array.named("dropInfiniteArray"),
        filter.named("filter"),
        repeat.named("repeat"),
        drop_infinite.named("dropInfinite"),
        interleave.named("interleave"),
    ]
}

fn filter_array(env: Env, kind: i32, input: Memory, keep: Booleans, out: Memory) -> Result<i32> {
    let kind = tag::primitive(kind)?;
    let inputs =
        [Operand::array(env, kind, input)?, Operand::array(env, Primitive::Boolean, keep)?];
    Ok(filter_rows(env, &inputs, &Operand::array(env, kind, out)?)? as i32)
}

fn filter(
    env: Env,
    input: Memory,
    in_layout: Longs,
    keep: Memory,
    keep_layout: Longs,
    out: Memory,
    out_layout: Longs,
) -> Result<i64> {
    let inputs = [Operand::view(env, input, in_layout)?, Operand::view(env, keep, keep_layout)?];
    filter_rows(env, &inputs, &Operand::view(env, out, out_layout)?)
}

fn filter_rows(env: Env, inputs: &[Operand; 2], out: &Operand) -> Result<i64> {
    let access = Access::new(env, inputs.iter().chain([out]))?;
    let keep = |engine: &Engine, call: &mut Call<'_>| {
        engine.filter(call.first, &call.inputs[1], &mut call.out)
    };
    let rows = if access.writes_in_windows(inputs, out) {
        keep_in_windows(&access, inputs, out, keep)?
    } else {
        keep_rows(&access, inputs, out, keep)?
    };
    Ok(rows as i64)
}

/// Runs `keep`, which returns how many rows it wrote.
fn keep_rows(
    access: &Access,
    inputs: &[Operand],
    out: &Operand,
    keep: impl Fn(&Engine, &mut Call<'_>) -> Result<usize>,
) -> Result<usize> {
    access.write(inputs, out, Use::OverwriteInPlace, |call| {
        let rows = keep(access.engine, call)?;
        Ok(call.wrote_rows(rows) as usize)
    })
}

/// As [`keep_rows`], where each window's rows follow those of the one before.
fn keep_in_windows<const N: usize>(
    access: &Access,
    inputs: &[Operand; N],
    out: &Operand,
    keep: impl Fn(&Engine, &mut Call<'_>) -> Result<usize>,
) -> Result<usize> {
    windows_of(out, 0..inputs[0].layout.size()).try_fold(0, |kept, window| {
        let room = out.window(kept..kept + window.len());
        let parts = inputs.each_ref().map(|input| input.window(window.clone()));
        Ok(kept + keep_rows(access, &parts, &room, &keep)?)
    })
}

fn indices(env: Env, keep: Booleans, out: Ints) -> Result<i32> {
    let (keep, out) =
        (Operand::array(env, Primitive::Boolean, keep)?, Operand::array(env, Primitive::Int, out)?);
    access::write(env, &[keep], &out, Use::Overwrite, |engine, call| {
        let rows = engine.indices(&call.inputs[0], &mut call.out)?;
        Ok(call.wrote_rows(rows) as i32)
    })
}

fn drop_infinite_array(env: Env, kind: i32, input: Memory, out: Memory) -> Result<i32> {
    let kind = tag::primitive(kind)?;
    Ok(drop_infinite_rows(
        env,
        &[Operand::array(env, kind, input)?],
        &Operand::array(env, kind, out)?,
    )? as i32)
}

fn drop_infinite(
    env: Env,
    streams: Memories,
    layouts: LongArrays,
    out: Memory,
    out_layout: Longs,
) -> Result<i64> {
    drop_infinite_rows(
        env,
        &Operand::views(env, streams, layouts)?,
        &Operand::view(env, out, out_layout)?,
    )
}

fn drop_infinite_rows(env: Env, streams: &[Operand], out: &Operand) -> Result<i64> {
    let access = Access::new(env, streams.iter().chain([out]))?;
    let keep =
        |engine: &Engine, call: &mut Call<'_>| engine.drop_infinite(&[call.first], &mut call.out);
    let rows = match streams.as_array::<1>() {
        Some(stream) if access.writes_in_windows(stream, out) => {
            let kept = keep_in_windows(&access, stream, out, keep)?;
            // With no stream, a call only pads its output.
            for rest in windows_of(out, kept..out.layout.size()) {
                access.write(&[], &out.window(rest), Use::Overwrite, |call| {
                    access.engine.drop_infinite(&[], &mut call.out)
                })?;
            }
            kept
        }
        Some(stream) => {
            access.write(stream, out, Use::OverwriteInPlace, |call| keep(access.engine, call))?
        }
        None => access.write(streams, out, Use::Overwrite, |call| {
            let mut streams = heap::with_capacity(call.inputs.len())?;
            streams.extend(call.inputs.iter().map(Input::Apart));
            access.engine.drop_infinite(&streams, &mut call.out)
        })?,
    };
    Ok(rows as i64)
}

fn repeat(
    env: Env,
    input: Memory,
    in_layout: Longs,
    counts: Memory,
    counts_layout: Longs,
    out: Memory,
    out_layout: Longs,
) -> Result<i64> {
    let inputs =
        [Operand::view(env, input, in_layout)?, Operand::view(env, counts, counts_layout)?];
    access::write(
        env,
        &inputs,
        &Operand::view(env, out, out_layout)?,
        Use::Overwrite,
        |engine, call| {
            let rows = engine.repeat(&call.inputs[0], &call.inputs[1], &mut call.out)?;
            Ok(call.wrote_rows(rows))
        },
    )
}

fn interleave(
    env: Env,
    streams: Memories,
    layouts: LongArrays,
    out: Memory,
    out_layout: Longs,
) -> Result<i64> {
    let (streams, out) =
        (Operand::views(env, streams, layouts)?, Operand::view(env, out, out_layout)?);
    access::write(env, &streams, &out, Use::Overwrite, |engine, call| {
        let rows = engine.interleave(call.inputs, &mut call.out)?;
        Ok(call.wrote_rows(rows))
    })
}
