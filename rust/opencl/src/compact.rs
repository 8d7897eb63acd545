//! Operations that move elements: dropping, repeating and interleaving them.

use std::{fmt::Display, sync::Arc};

use tilefold::ElementType::{self, F32, F64, I32, I64};
use tilefold::{Error, Op, Result, ScanMode};

use crate::queue::Arg::{self, Buffer, Nullable, Uint, Ulong};
use crate::{error::*, gpu::*, grid::Shape, memory::Memory, operand::*, program::*, queue::Queue};

/// How many streams one launch of `interleave` takes.
const STREAMS_PER_LAUNCH: usize = 4;

impl Gpu {
    /// Writes the elements of one stream after another to `out`, without the infinite ones, and
    /// fills the rest of `out` with +∞. Returns how many stayed.
    pub fn drop_infinite(&self, streams: &[&Array], out: &Array) -> Result<u64> {
        self.check_streams(streams, out)?;
        require!(out.element.is_float(), "out must hold float or double, not {}", out.element);
        let mut queue = self.queue();
        let program = &fitted(&mut queue, Kernels::DropInfinite, out.element)?;
        let block = program.block();
        let blocks_of = |stream: &Array| stream.len.div_ceil(block);
        let blocks = streams.iter().copied().map(blocks_of).sum();
        let ends = queue.scratch(blocks * 8)?;
        let before = kept_from(&mut queue, out, streams)?;
        let each_stream = |queue: &mut Queue, name, further: &[Arg]| {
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
        queue.finish().map(|()| kept)
    }

    /// Writes each `input[i]` to `out`, `counts[i]` times, and returns how many elements that
    /// makes. `counts` holds 32- or 64-bit integers. Takes 8 bytes for each while it runs.
    pub fn repeat(&self, input: &Array, counts: &Array, out: &Array) -> Result<u64> {
        self.check_movable("in", input, out)?;
        self.check_owns("counts", &counts.memory)?;
        let is_wide = matches!(counts.element, I32 | I64);
        require!(is_wide, "counts must hold int or long, not {}", counts.element);
        counts.check_len("counts", input.len)?;
        if input.is_empty() {
            return Ok(0);
        }

        let mut queue = self.queue();
        let counts = Source::stored(&Operand::dense(&counts.memory, counts.element, &[input.len]));
        if let Some((at, value)) = queue.first_negative(&counts, input.len)? {
            return Err(error!(InvalidArgument, "counts[{at}] = {value} must be 0 or more"));
        }
        let ends = queue.scratch(input.len * 8)?;
        let total = running_totals(&mut queue, counts, input.len, &ends)?;
        // No count is negative, so the first total to wrap is.
        if queue.first_negative(&longs(&ends, input.len), input.len)?.is_some() {
            return Err(too_short(out, format_args!("more than {}", i64::MAX)));
        }
        check_room(out, total)?;

        let before = kept_from(&mut queue, out, &[input])?;
        let program = &fitted(&mut queue, Kernels::Expand, out.element)?;
        let [from, ends, to] = [&before[0], &ends, &out.memory].map(|memory| Buffer(memory));
        let args = [from, ends, Ulong(input.len), Ulong(total), to];
        let groups = total.div_ceil(program.block());
        // SAFETY: `ends` is as long as the input, and `out` holds `total` elements.
        unsafe { queue.launch(program, "repeat", groups, &args)? };
        queue.finish().map(|()| total)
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
        let program = &fitted(&mut queue, Kernels::Expand, out.element)?;
        let groups = len.div_ceil(program.block() / STREAMS_PER_LAUNCH as u64);
        for (launch, some) in before.chunks(STREAMS_PER_LAUNCH).enumerate() {
            let streams = [0, 1, 2, 3].map(|index| Nullable(some.get(index).map(Arc::as_ref)));
            let sizes = [len, (launch * STREAMS_PER_LAUNCH) as u64, columns].map(Ulong);
            let args = [&streams[..], &[Uint(some.len() as u32)], &sizes, &[Buffer(&out.memory)]];
            // SAFETY: each stream has `len` elements, and `out` holds `len` rows of `columns`.
            unsafe { queue.launch(program, "interleave", groups, &args.concat())? };
        }
        queue.finish().map(|()| total)
    }

    fn check_streams(&self, streams: &[&Array], out: &Array) -> Result<()> {
        self.check_owns("out", &out.memory)?;
        let check = |(index, stream)| self.check_movable(&format!("streams[{index}]"), stream, out);
        streams.iter().copied().enumerate().try_for_each(check)
    }

    fn check_movable(&self, name: &str, input: &Array, out: &Array) -> Result<()> {
        self.check_owns(name, &input.memory)?;
        self.check_owns("out", &out.memory)?;
        let (from, needed, to) = (input.element, input.stored_type(), out.element);
        require!(to == needed, "{name} holds {from}, so out must hold {needed}, not {to}");
        Ok(())
    }
}

fn fitted(queue: &mut Queue, kernels: Kernels, element: ElementType) -> Result<Program> {
    // Elements that are only moved share the program of the integers of their width.
    let element = match (kernels, element) {
        (Kernels::Expand, F32) => I32,
        (Kernels::Expand, F64) => I64,
        _ => element,
    };
    let mut program = Program::new(kernels, element, &queue.heap.limits)?;
    queue.fit(&mut program).map(|_| program)
}

/// Writes the inclusive scan of `len` counts to the 64-bit `ends`, and returns the last.
fn running_totals(queue: &mut Queue, counts: Source, len: u64, ends: &Arc<Memory>) -> Result<u64> {
    let Some(last) = len.checked_sub(1) else { return Ok(0) };
    let out = Operand::dense(ends, I64, &[len]);
    let shape = Shape { lens: [len].into_iter().collect(), members: 1 };
    queue.tiles(Op::Sum, I64).scan(ScanMode::Inclusive, &shape, &counts, &out)?;
    queue.read_bits(ends, last, 8)
}

fn longs(memory: &Arc<Memory>, len: u64) -> Source {
    Source::stored(&Operand::dense(memory, I64, &[len]))
}

/// Where to read each of the `inputs` while `out` is being written: in a copy, if it is `out`.
fn kept_from(queue: &mut Queue, out: &Array, inputs: &[&Array]) -> Result<Vec<Arc<Memory>>> {
    let is_out = |input: &&Array| std::ptr::eq(*input, out);
    let copy = inputs.iter().any(is_out).then(|| queue.duplicate(&out.memory, 0..out.memory.bytes));
    let copy = copy.transpose()?;
    let memory = |input| copy.as_ref().filter(|_| is_out(input)).unwrap_or(&input.memory).clone();
    Ok(inputs.iter().map(memory).collect())
}

fn check_room(out: &Array, needed: u64) -> Result<()> {
    if needed <= out.len { Ok(()) } else { Err(too_short(out, needed)) }
}

fn too_short(out: &Array, needed: impl Display) -> Error {
    error!(OutOfBounds, "out has {} elements, and the result has {needed}", out.len)
}
