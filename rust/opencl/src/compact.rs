//! Operations that move elements: dropping, repeating and interleaving them.

use std::sync::Arc;

use tilefold::{ElementType, Error, ErrorKind, Op, Result, ScanMode};

use crate::error::invalid;
use crate::gpu::{Array, Gpu};
use crate::grid::Shape;
use crate::memory::Memory;
use crate::operand::{Operand, Source};
use crate::program::{Kernels, Program};
use crate::queue::Arg::{self, Buffer, Uint, Ulong};
use crate::queue::Queue;
use crate::tiles::{fold, scan};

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
        let before = out.snapshot(&mut queue, streams)?;
        let each_stream = |queue: &mut Queue, name, further: &[Arg<'_>]| {
            let mut first_block = 0;
            for &stream in streams {
                let place = [Buffer(before.of(stream)), Ulong(stream.len), Ulong(first_block)];
                let args = [&place, further].concat();
                // SAFETY: `ends` has an element for each block of each stream, and the second
                // kernel runs only once `out` is known to hold all that the first one counted.
                unsafe { queue.launch(program, name, blocks_of(stream), &args)? };
                first_block += blocks_of(stream);
            }
            Result::Ok(())
        };
        each_stream(&mut queue, "count_kept", &[Buffer(&ends)])?;
        let kept = running_totals(&mut queue, &ends, ElementType::I64, blocks, &ends)?;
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
        if has_negative(&mut queue, counts)? {
            return Err(first_negative_count(&mut queue, counts)?);
        }
        let ends = self.unfilled(ElementType::I64, counts.len)?;
        let total =
            running_totals(&mut queue, &counts.memory, counts.element, counts.len, &ends.memory)?;
        // No count is negative, so the first total to wrap is.
        if has_negative(&mut queue, &ends)? {
            return Err(too_short(out, format_args!("more than {}", i64::MAX)));
        }
        check_room(out, total)?;

        let before = out.snapshot(&mut queue, &[input])?;
        let program = &mover(&mut queue, out.element)?;
        let args = [
            Buffer(before.of(input)),
            Buffer(&ends.memory),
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
        let before = out.snapshot(&mut queue, streams)?;
        let program = &mover(&mut queue, out.element)?;
        let groups = len.div_ceil(program.block() / STREAMS_PER_LAUNCH as u64);
        for (launch, some) in streams.chunks(STREAMS_PER_LAUNCH).enumerate() {
            let stream = |index: usize| Arg::buffer_or_null(some.get(index).map(|s| before.of(s)));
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
fn running_totals(
    queue: &mut Queue,
    counts: &Arc<Memory>,
    element: ElementType,
    len: u64,
    ends: &Arc<Memory>,
) -> Result<u64> {
    let Some(last) = len.checked_sub(1) else { return Ok(0) };
    let source = Source::stored(&Operand::dense(counts, element, &[len]));
    let out = Operand::dense(ends, ElementType::I64, &[len]);
    scan(queue, (Op::Sum, ScanMode::Inclusive), &Shape::line(len), source, out)?;
    queue.read_bits(ends, last, 8)
}

fn has_negative(queue: &mut Queue, integers: &Array) -> Result<bool> {
    let Array { memory, element, len, .. } = integers;
    let source = Source::stored(&Operand::dense(memory, *element, &[*len]));
    let least = queue.scratch(8)?;
    fold(queue, Op::Min, &Shape::line(*len), &source, &Operand::dense(&least, *element, &[]))?;
    Ok(queue.read_bits(&least, 0, element.width())? >> (element.width() * 8 - 1) == 1)
}

/// Searches on the host, since only a refused call gets here.
fn first_negative_count(queue: &mut Queue, counts: &Array) -> Result<Error> {
    let width = counts.element.width();
    let mut words = vec![0_i64; 1 << 17];
    let step = words.len() * 8 / width;
    for start in (0..counts.len).step_by(step) {
        let len = (counts.len - start).min(step as u64) as usize;
        let bytes = &mut bytemuck::cast_slice_mut(&mut words)[..len * width];
        queue.read(&counts.memory, start * width as u64, bytes)?;
        let count = |index: usize| match counts.element {
            ElementType::I32 => bytemuck::cast_slice::<_, i32>(&words)[index].into(),
            _ => words[index],
        };
        if let Some(index) = (0..len).find(|&index| count(index) < 0) {
            let (at, value) = (start + index as u64, count(index));
            return Ok(invalid(format!("counts[{at}] = {value} must be 0 or more")));
        }
    }
    unreachable!("the least count is negative, and the queue's lock keeps it so")
}

fn check_room(out: &Array, needed: u64) -> Result<()> {
    if needed <= out.len { Ok(()) } else { Err(too_short(out, format_args!("{needed}"))) }
}

fn too_short(out: &Array, needed: std::fmt::Arguments<'_>) -> Error {
    let message = format!("out has {} elements, and the result has {needed}", out.len);
    Error::new(ErrorKind::OutOfBounds, message)
}
