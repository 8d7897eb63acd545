//! Operations that move elements: dropping, repeating and interleaving them.

use std::sync::Arc;

use tilefold::{ElementType, Error, ErrorKind, Op, Result, ScanMode};

use crate::error::invalid;
use crate::gpu::{Array, Gpu};
use crate::grid::Shape;
use crate::integers::first_negative;
use crate::memory::Memory;
use crate::operand::{Operand, Source};
use crate::program::{Kernels, Program};
use crate::queue::Arg::{self, Buffer, Uint, Ulong};
use crate::queue::Queue;
use crate::tiles::scan;

/// How many streams one launch of `interleave` takes.
const STREAMS_PER_LAUNCH: usize = 4;

impl Gpu {
    /// Writes the elements of one stream after another to `out`, without the infinite ones, and
    /// fills the rest of `out` with +∞. Returns how many stayed.
    pub fn drop_infinite(&self, streams: &[&Array], out: &Array) -> Result<u64> {
        self.check_streams(streams, out)?;
        if !out.element.is_float() {
            let element = out.element;
            return Err(invalid(format!("out must hold float or double, not {element}")));
        }
        let mut queue = self.queue();
        let program = &mut Program::new(Kernels::DropInfinite, out.element, &self.heap.limits)?;
        let block = queue.fit(program).map(|_| program.block())?;
        let blocks_of = |stream: &Array| stream.len.div_ceil(block);
        let blocks = streams.iter().copied().map(blocks_of).sum();
        let ends = queue.scratch(blocks * 8)?;
        let before = kept_from(&mut queue, out, streams)?;
        let each_stream = |queue: &mut Queue, name, further: &[Arg<'_>]| {
            let mut first_block = 0;
            for (&stream, memory) in streams.iter().zip(&before) {
                let place = [Buffer(memory), Ulong(stream.len), Ulong(first_block)];
                let args = [&place, further].concat();
                // SAFETY: `ends` has an element for each block of each stream, and the second
                // kernel runs only once `out` is known to hold all that the first one counted.
                unsafe { queue.launch(program, name, blocks_of(stream), &args)? };
                first_block += blocks_of(stream);
            }
            Result::Ok(())
        };
        each_stream(&mut queue, "count_kept", &[Buffer(&ends)])?;
        let kept = running_totals(&mut queue, longs(&ends, blocks), blocks, &ends)?;
        check_room(out, kept)?;
        each_stream(&mut queue, "write_kept", &[Buffer(&ends), Buffer(&out.memory)])?;
        let groups = out.len.div_ceil(block) - kept / block;
        let rest = [Ulong(kept), Ulong(out.len), Buffer(&out.memory)];
        // SAFETY: the kernel writes nothing past `out.len`.
        unsafe { queue.launch(program, "fill_rest", groups, &rest)? };
        queue.finish()?;
        Ok(kept)
    }

    /// Writes each `input[i]` to `out`, `counts[i]` times, and returns how many elements that
    /// makes. `counts` holds 32- or 64-bit integers. Takes 8 bytes for each while it runs.
    pub fn repeat(&self, input: &Array, counts: &Array, out: &Array) -> Result<u64> {
        self.check_movable("in", input, out)?;
        self.check_owns("counts", &counts.memory)?;
        if !matches!(counts.element, ElementType::I32 | ElementType::I64) {
            let element = counts.element;
            return Err(invalid(format!("counts must hold int or long, not {element}")));
        }
        counts.check_len("counts", input.len)?;
        if input.is_empty() {
            return Ok(0);
        }

        let mut queue = self.queue();
        let counts = Source::stored(&Operand::dense(&counts.memory, counts.element, &[input.len]));
        if let Some((at, value)) = first_negative(&mut queue, &counts, input.len)? {
            return Err(invalid(format!("counts[{at}] = {value} must be 0 or more")));
        }
        let ends = queue.scratch(input.len * 8)?;
        let total = running_totals(&mut queue, counts, input.len, &ends)?;
        // No count is negative, so the first total to wrap is.
        if first_negative(&mut queue, &longs(&ends, input.len), input.len)?.is_some() {
            return Err(too_short(out, format_args!("more than {}", i64::MAX)));
        }
        check_room(out, total)?;

        let before = kept_from(&mut queue, out, &[input])?;
        let program = &mover(&mut queue, out.element)?;
        let args = [
            Buffer(&before[0]),
            Buffer(&ends),
            Ulong(input.len),
            Ulong(total),
            Buffer(&out.memory),
        ];
        let groups = total.div_ceil(program.block());
        // SAFETY: `ends` is as long as the input, and `out` holds `total` elements.
        unsafe { queue.launch(program, "repeat", groups, &args)? };
        queue.finish()?;
        Ok(total)
    }

    /// Writes element `p / k` of stream `p % k` to `out[p]`, for `k` streams of one length.
    /// Returns how many elements that makes.
    pub fn interleave(&self, streams: &[&Array], out: &Array) -> Result<u64> {
        self.check_streams(streams, out)?;
        let len = streams.first().map_or(0, |stream| stream.len);
        for (index, stream) in streams.iter().enumerate() {
            stream.check_len(&format!("streams[{index}]"), len)?;
        }
        let columns = streams.len() as u64;
        let total = len.saturating_mul(columns);
        check_room(out, total)?;

        let mut queue = self.queue();
        let before = kept_from(&mut queue, out, streams)?;
        let program = &mover(&mut queue, out.element)?;
        let groups = len.div_ceil(program.block() / STREAMS_PER_LAUNCH as u64);
        for (launch, some) in before.chunks(STREAMS_PER_LAUNCH).enumerate() {
            let stream = |index: usize| Arg::buffer_or_null(some.get(index).map(Arc::as_ref));
            let args = [
                stream(0),
                stream(1),
                stream(2),
                stream(3),
                Uint(some.len() as u32),
                Ulong(len),
                Ulong((launch * STREAMS_PER_LAUNCH) as u64),
                Ulong(columns),
                Buffer(&out.memory),
            ];
            // SAFETY: each stream has `len` elements, and `out` holds `len` rows of `columns`.
            unsafe { queue.launch(program, "interleave", groups, &args)? };
        }
        queue.finish()?;
        Ok(total)
    }

    fn check_streams(&self, streams: &[&Array], out: &Array) -> Result<()> {
        self.check_owns("out", &out.memory)?;
        streams.iter().enumerate().try_for_each(|(index, stream)| {
            self.check_movable(&format!("streams[{index}]"), stream, out)
        })
    }

    fn check_movable(&self, name: &str, input: &Array, out: &Array) -> Result<()> {
        self.check_owns(name, &input.memory)?;
        self.check_owns("out", &out.memory)?;
        let (from, needed, to) = (input.element, input.stored_type(), out.element);
        if to != needed {
            return Err(invalid(format!(
                "{name} holds {from}, so out must hold {needed}, not {to}"
            )));
        }
        Ok(())
    }
}

/// The program that moves elements of this width.
fn mover(queue: &mut Queue, element: ElementType) -> Result<Program> {
    let integer = match element {
        ElementType::F32 => ElementType::I32,
        ElementType::F64 => ElementType::I64,
        other => other,
    };
    let mut program = Program::new(Kernels::Expand, integer, queue.limits())?;
    queue.fit(&mut program).map(|_| program)
}

/// Writes the inclusive scan of `len` counts to the 64-bit `ends`, and returns the last.
fn running_totals(queue: &mut Queue, counts: Source, len: u64, ends: &Arc<Memory>) -> Result<u64> {
    let Some(last) = len.checked_sub(1) else { return Ok(0) };
    let out = Operand::dense(ends, ElementType::I64, &[len]);
    scan(queue, (Op::Sum, ScanMode::Inclusive), &Shape::line(len), counts, out)?;
    queue.read_bits(ends, last, 8)
}

fn longs(memory: &Arc<Memory>, len: u64) -> Source {
    Source::stored(&Operand::dense(memory, ElementType::I64, &[len]))
}

/// Where to read each of the `inputs` while `out` is being written: in a copy, if it is `out`.
fn kept_from(queue: &mut Queue, out: &Array, inputs: &[&Array]) -> Result<Vec<Arc<Memory>>> {
    let is_out = |input: &&Array| std::ptr::eq(*input, out);
    let copy =
        inputs.iter().any(is_out).then(|| queue.duplicate(&out.memory, 0..out.memory.bytes()));
    let copy = copy.transpose()?;
    let memory = |input| copy.as_ref().filter(|_| is_out(input)).unwrap_or(&input.memory).clone();
    Ok(inputs.iter().map(memory).collect())
}

fn check_room(out: &Array, needed: u64) -> Result<()> {
    if needed <= out.len { Ok(()) } else { Err(too_short(out, format_args!("{needed}"))) }
}

fn too_short(out: &Array, needed: std::fmt::Arguments<'_>) -> Error {
    let message = format!("out has {} elements, and the result has {needed}", out.len);
    Error::new(ErrorKind::OutOfBounds, message)
}
