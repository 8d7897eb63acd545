//! The two page-locked buffers that transfers pass through.

use std::{ops::Range, ptr::null, ptr::null_mut, sync::Arc};

use opencl3::command_queue::*;
use opencl3::context::Context;
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, ClMem};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};
use tilefold::Result;

use crate::{error::Doing, memory::Memory};

/// Long enough that starting a piece costs little, and a multiple of every element's width.
pub(crate) const PIECE_BYTES: u64 = 8 << 20;

/// The half of the staging buffer that some bytes of an array take, and those bytes.
pub(crate) type Piece = (usize, Range<u64>);

/// Two pieces of host memory that the driver has locked. It stays mapped until the device is closed.
pub(crate) struct Staging {
    commands: Arc<CommandQueue>,
    buffer: Buffer<u8>,
    address: *mut u8,
    /// The transfer that each half may still be in.
    travelling: [Option<Event>; 2],
}

// SAFETY: the mapping is this value's alone, and OpenCL's objects serve any thread.
unsafe impl Send for Staging {}

impl Staging {
    pub fn new(context: &Context, commands: &Arc<CommandQueue>) -> Result<Self> {
        let commands = Arc::clone(commands);
        let (size, access) = (2 * PIECE_BYTES as usize, CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: no host pointer is passed, and the flags ask for none.
        let buffer = unsafe { Buffer::create(context, CL_MEM_ALLOC_HOST_PTR, size, null_mut()) };
        let (buffer, mut address) = (buffer.doing("allocate page-locked memory")?, null_mut());
        // SAFETY: the range is the buffer's, and the call blocks.
        let mapped = unsafe {
            let (queue, buffer) = (commands.get(), buffer.get());
            enqueue_map_buffer(queue, buffer, CL_BLOCKING, access, 0, size, &mut address, 0, null())
        };
        drop(Event::new(mapped.doing("map page-locked memory")?));
        Ok(Self { commands, buffer, address: address.cast(), travelling: [None, None] })
    }

    /// Starts to move a `piece` up to a buffer, or down from it.
    pub fn start(&mut self, piece: &Piece, of: &Memory, is_up: bool) -> Result<()> {
        let (queue, buffer, at) = (self.commands.get(), of.handle(), piece.1.start as usize);
        let host = self.settled(piece)?;
        let (data, size) = (host.as_mut_ptr().cast(), host.len());
        // SAFETY: `settled` lends the half only after this ends. OpenCL checks the buffer's range.
        let transfer = unsafe {
            if is_up {
                enqueue_write_buffer(queue, buffer, CL_NON_BLOCKING, at, size, data, 0, null())
            } else {
                enqueue_read_buffer(queue, buffer, CL_NON_BLOCKING, at, size, data, 0, null())
            }
        };
        self.travelling[piece.0] = Some(Event::new(transfer.doing("start a transfer")?));
        self.commands.flush().doing("start a transfer")
    }

    /// Waiting for an event also reports its failure.
    pub fn wait(&mut self, half: usize) -> Result<()> {
        self.travelling[half].take().map_or(Ok(()), |event| event.wait().doing("finish a transfer"))
    }

    /// Room for a piece in its half, once the device is done with that.
    pub fn settled(&mut self, &(half, ref bytes): &Piece) -> Result<&mut [u8]> {
        self.wait(half)?;
        let len = (bytes.end - bytes.start) as usize;
        debug_assert!(half < 2 && len as u64 <= PIECE_BYTES);
        let start = self.address.wrapping_add(half * PIECE_BYTES as usize);
        // SAFETY: the half is mapped, no transfer uses it, and `self` stays borrowed.
        Ok(unsafe { std::slice::from_raw_parts_mut(start, len) })
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let (queue, buffer) = (self.commands.get(), self.buffer.get());
        // SAFETY: this is the buffer's mapping, and the queue ends any transfers first.
        let unmapped =
            unsafe { enqueue_unmap_mem_object(queue, buffer, self.address.cast(), 0, null()) };
        // Nothing can be done about a failure here.
        let _ = unmapped.map(|event| Event::new(event).wait());
    }
}
