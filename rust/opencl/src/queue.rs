//! Sends commands to a device, which runs them in order.

use std::{num::NonZeroUsize, ops::Range, ptr::null, ptr::null_mut, sync::Arc};

use opencl3::command_queue::*;
use opencl3::event::Event;
use opencl3::kernel::set_kernel_arg;
use opencl3::types::{CL_BLOCKING, cl_event, cl_int, cl_mem};
use tilefold::{Engine, InstructionSet, Result};

use crate::{error::Doing, memory::*, program::*, staging::Staging};

/// An argument of a kernel.
#[derive(Clone, Copy)]
pub(crate) enum Arg<'a> {
    Uint(u32),
    Ulong(u64),
    /// A struct of `ulong`s.
    Words(&'a [u64]),
    Buffer(&'a Memory),
    Nullable(Option<&'a Memory>),
}

/// Derived views can take any number of forms, and a program holds memory on host and device.
const MOST_PROGRAMS: usize = 256;

/// Larger working memory is freed after its call.
const MOST_KEPT_BYTES: u64 = 64 << 20;

/// A device's command queue, with the state that one call at a time may use: kernels, whose
/// arguments are not safe to set from two threads, and scratch buffers.
pub(crate) struct Queue {
    pub staging: Option<Staging>,
    pub queue: Arc<CommandQueue>,
    pub heap: Arc<Heap>,
    /// Folds the few totals that are not worth a launch.
    pub host: Engine,
    /// From the longest unused. OpenCL keeps a dropped kernel until its launches end.
    programs: Vec<(Program, Option<Built>)>,
    scratch: Vec<Arc<Memory>>,
    /// The commands whose outcome is still to be read, each with what it does.
    pub unchecked: Vec<(&'static str, Event)>,
}

impl Queue {
    pub fn new(heap: Arc<Heap>) -> Result<Self> {
        let queue = CommandQueue::create_default(&heap.context, 0).doing("create a queue")?.into();
        let host = Engine::with(NonZeroUsize::MIN, InstructionSet::Baseline);
        let (staging, programs, scratch, unchecked) = Default::default();
        Ok(Self { staging, queue, heap, host, programs, scratch, unchecked })
    }

    /// At least `bytes` of working memory with unspecified contents. It is kept for later, because
    /// allocating on a GPU takes as long as summing millions of elements. Commands run in order, so
    /// it can be handed out again as soon as its last user is queued and drops it.
    pub fn scratch(&mut self, bytes: u64) -> Result<Arc<Memory>> {
        let is_free = |memory: &Arc<Memory>| Arc::strong_count(memory) == 1;
        let fitting = self.scratch.iter().filter(|kept| is_free(kept) && kept.bytes >= bytes);
        if let Some(memory) = fitting.min_by_key(|memory| memory.bytes) {
            return Ok(Arc::clone(memory));
        }
        let memory = self.heap.allocate(bytes)?;
        if bytes <= MOST_KEPT_BYTES {
            // It takes the place of one that was too small, so they are as few as one call needs.
            if let Some(outgrown) = self.scratch.iter().position(is_free) {
                self.scratch.swap_remove(outgrown);
            }
            self.scratch.push(Arc::clone(&memory));
        }
        Ok(memory)
    }

    /// Builds `program`, and returns the work-items in each of its groups. It halves those until the
    /// device can run its kernels, which may take fewer than the device's own limit.
    pub fn fit(&mut self, program: &mut Program) -> Result<u64> {
        let Self { programs, heap, .. } = self;
        while recent(programs, MOST_PROGRAMS, program, || program.build(heap))?.is_none() {
            if program.group == 1 {
                return Err(heap.limits.refuse("this call", "it has too little local memory"));
            }
            program.group /= 2;
        }
        Ok(program.group)
    }

    /// Queues a kernel of a program that [fits](Self::fit), over that many work-groups.
    ///
    /// # Safety
    ///
    /// The arguments must match the kernel's parameters, and keep it inside its buffers: on a CPU
    /// device those are this process's memory.
    pub unsafe fn launch(
        &mut self,
        program: &Program,
        name: &str,
        groups: u64,
        args: &[Arg],
    ) -> Result<()> {
        if groups == 0 {
            return Ok(());
        }
        let local = program.group as usize;
        let global = groups as usize * local;
        let built =
            recent(&mut self.programs, MOST_PROGRAMS, program, || program.build(&self.heap))?;
        let kernel = &built.as_ref().expect("the program fits")[name];
        for (index, arg) in (0..).zip(args) {
            // SAFETY: the caller vouches for the types. OpenCL copies the value.
            let set = unsafe {
                match arg {
                    Arg::Uint(value) => kernel.set_arg(index, value),
                    Arg::Ulong(value) => kernel.set_arg(index, value),
                    Arg::Words(words) => {
                        let (size, value) = (size_of_val(*words), words.as_ptr().cast());
                        set_kernel_arg(kernel.get(), index, size, value).map_err(Into::into)
                    }
                    Arg::Buffer(to) | Arg::Nullable(Some(to)) => {
                        kernel.set_arg(index, &to.handle())
                    }
                    Arg::Nullable(None) => kernel.set_arg::<cl_mem>(index, &null_mut()),
                }
            };
            set.doing("pass an argument to a kernel")?;
        }
        // SAFETY: each size has the one dimension named, and the caller vouches for the kernel.
        let queued = unsafe {
            self.queue.enqueue_nd_range_kernel(kernel.get(), 1, null(), &global, &local, &[])
        };
        self.unchecked.push(("run a kernel", queued.doing("start a kernel")?));
        Ok(())
    }

    /// Copies `bytes` to the device, and waits until they may be reused.
    pub fn write(&mut self, to: &Memory, offset: u64, bytes: &[u8]) -> Result<()> {
        let (queue, data) = (self.queue.get(), bytes.as_ptr().cast());
        let (offset, size) = (offset as usize, bytes.len());
        // SAFETY: the write blocks, so the slice outlives it. OpenCL checks the buffer's range.
        self.transfer(size, "write to the device", || unsafe {
            enqueue_write_buffer(queue, to.handle(), CL_BLOCKING, offset, size, data, 0, null())
        })?;
        self.check_commands()
    }

    /// Waits for the queued commands, and copies from the device into `bytes`.
    pub fn read(&mut self, from: &Memory, offset: u64, bytes: &mut [u8]) -> Result<()> {
        let (queue, data) = (self.queue.get(), bytes.as_mut_ptr().cast());
        let (offset, size) = (offset as usize, bytes.len());
        // SAFETY: the read blocks, so the slice outlives it. OpenCL checks the buffer's range.
        self.transfer(size, "read from the device", || unsafe {
            enqueue_read_buffer(queue, from.handle(), CL_BLOCKING, offset, size, data, 0, null())
        })?;
        self.check_commands()
    }

    /// Reads element `index`, of `width` bytes, into the low end of the result.
    pub fn read_bits(&mut self, from: &Memory, index: u64, width: usize) -> Result<u64> {
        let mut bytes = [0; 8];
        let low = if cfg!(target_endian = "little") { 0 } else { 8 - width };
        self.read(from, index * width as u64, &mut bytes[low..][..width])?;
        Ok(u64::from_ne_bytes(bytes))
    }

    /// Queues setting the first `bytes` of a buffer to zeros.
    pub fn clear(&mut self, memory: &Memory, bytes: u64) -> Result<()> {
        let (queue, size) = (self.queue.get(), bytes as usize);
        // The pattern must divide the size, and some drivers fill a pattern at a time.
        let (zeros, width) = ([0_u8; 16], 1 << size.trailing_zeros().min(4));
        let pattern = zeros.as_ptr().cast();
        // SAFETY: OpenCL copies the pattern before it returns, and checks the buffer's range.
        self.transfer(size, "clear device memory", || unsafe {
            enqueue_fill_buffer(queue, memory.handle(), pattern, width, 0, size, 0, null())
        })
    }

    /// Queues a copy of some `bytes` of a buffer into working memory.
    pub fn duplicate(&mut self, from: &Memory, bytes: Range<u64>) -> Result<Arc<Memory>> {
        let to = self.scratch(bytes.end - bytes.start)?;
        let (queue, start) = (self.queue.get(), bytes.start as usize);
        let size = bytes.end as usize - start;
        // SAFETY: no host memory is involved, and OpenCL checks both ranges.
        self.transfer(size, "copy device memory", || unsafe {
            enqueue_copy_buffer(queue, from.handle(), to.handle(), start, 0, size, 0, null())
        })?;
        Ok(to)
    }

    /// Waits for the queued commands, and reports the first that failed.
    pub fn finish(&mut self) -> Result<()> {
        let finished = self.queue.finish().doing("run the queued commands");
        self.check_commands().and(finished)
    }

    /// Queues a command unless it moves no bytes, which OpenCL takes for an error.
    fn transfer(
        &mut self,
        size: usize,
        action: &'static str,
        enqueue: impl FnOnce() -> std::result::Result<cl_event, cl_int>,
    ) -> Result<()> {
        if size > 0 {
            self.unchecked.push((action, Event::new(enqueue().doing(action)?)));
        }
        Ok(())
    }

    /// Reports the first command that failed after it was queued. Only its event tells: `clFinish`
    /// and later commands may well succeed.
    fn check_commands(&mut self) -> Result<()> {
        for (action, event) in self.unchecked.drain(..) {
            if let failure @ ..0 = event.command_execution_status().doing(action)?.0 {
                return Err(failure).doing(action);
            }
        }
        Ok(())
    }
}
