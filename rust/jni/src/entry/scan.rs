//! The natives of `Scan`.

use std::slice;

use tilefold::{Op, Result, Running, Scalar, ScanMode};

use super::reduce::bits;
use crate::access::{self, Access, Use, windows_of};
use crate::env::{Env, Longs, Memory};
use crate::error::invalid;
use crate::native::{Body, NativeMethod};
use crate::operand::Operand;
use crate::tag;

pub fn methods() -> Vec<NativeMethod> {
    vec![
        scan_array.named("scanArray"),
        scan_along.named("scanAlong"),
        scan_segments.named("scanSegments"),
    ]
}

fn scan_array(env: Env, mode: i32, kind: i32, input: Memory, out: Memory) -> Result<i64> {
    let kind = tag::primitive(kind)?;
    let (input, out) = (Operand::array(env, kind, input)?, Operand::array(env, kind, out)?);
    let (len, room) = (input.layout.size(), out.layout.size());
    if len != room {
        return Err(invalid(format!("out has length {room}, but must have that of in, {len}")));
    }
    scan_forward(env, Op::Sum, tag::mode(mode)?, input, &out).map(bits)
}

/// Scans one axis into an output of equal size, through windows if it must copy.
fn scan_forward(env: Env, op: Op, mode: ScanMode, input: Operand, out: &Operand) -> Result<Scalar> {
    let access = Access::new(env, [&input, out])?;
    let mut running = Running::new(access.engine, op, out.layout.element_type());
    let mut scan = |input: Operand, out: &Operand| {
        access.write(&[input], out, Use::OverwriteInPlace, |call| {
            running.scan(mode, call.first, &mut call.out)
        })
    };
    if access.writes_in_windows(slice::from_ref(&input), out) {
        for window in windows_of(out, 0..out.layout.size()) {
            scan(input.window(window.clone()), &out.window(window))?;
        }
    } else {
        scan(input, out)?;
    }
    Ok(running.result())
}

fn scan_along(
    env: Env,
    op: i32,
    mode: i32,
    input: Memory,
    in_layout: Longs,
    axis: i32,
    out: Memory,
    out_layout: Longs,
) -> Result<()> {
    let (op, mode) = (tag::op(op)?, tag::mode(mode)?);
    let (input, out) =
        (Operand::view(env, input, in_layout)?, Operand::view(env, out, out_layout)?);
    let is_line = input.layout.rank() == 1 && out.layout.rank() == 1 && matches!(axis, 0 | -1);
    if is_line && !mode.is_reverse() && input.layout.size() == out.layout.size() {
        return scan_forward(env, op, mode, input, &out).map(drop);
    }
    access::write(env, &[input], &out, Use::OverwriteInPlace, |engine, call| {
        engine.scan(op, mode, call.first, axis as isize, &mut call.out)
    })
}

fn scan_segments(
    env: Env,
    op: i32,
    mode: i32,
    input: Memory,
    in_layout: Longs,
    offsets: Memory,
    offsets_layout: Longs,
    out: Memory,
    out_layout: Longs,
) -> Result<()> {
    let (op, mode, out) = (tag::op(op)?, tag::mode(mode)?, Operand::view(env, out, out_layout)?);
    let inputs =
        [Operand::view(env, input, in_layout)?, Operand::view(env, offsets, offsets_layout)?];
    access::write(env, &inputs, &out, Use::OverwriteInPlace, |engine, call| {
        let rows = engine.scan_segments(op, mode, call.first, &call.inputs[1], &mut call.out)?;
        let width = inputs[0].layout.row_len();
        call.written = rows.start * width..rows.end * width;
        Ok(())
    })
}
