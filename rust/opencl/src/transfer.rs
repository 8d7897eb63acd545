//! Moves elements between the host and a device.
//!
//! A card reads and writes page-locked memory several times as fast as any other. So transfers go in
//! pieces through two such buffers, and the host fills or empties one while the other travels.

use std::ops::Range;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use opencl3::command_queue::{
    CommandQueue, enqueue_map_buffer, enqueue_read_buffer, enqueue_unmap_mem_object,
    enqueue_write_buffer,
};
use opencl3::event::Event;
use opencl3::memory::{Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, ClMem};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};
use tilefold::Result;

use crate::error::{Doing, error, require};
use crate::gpu::{Array, Gpu};
use crate::memory::Memory;
use crate::queue::Queue;

/// Long enough that starting a piece costs little, and a multiple of every element's width.
const PIECE_BYTES: u64 = 8 << 20;

/// The half of the staging buffer that some bytes of an array take, and those bytes.
type Piece = (usize, Range<u64>);

impl Gpu {
    /// Overwrites elements `start` and on with `bytes`, which are in the machine's byte order. A
    /// `Bool` must be 0 or 1.
    pub fn write(&self, array: &Array, start: u64, bytes: &[u8]) -> Result<()> {
        self.transfer(array, byte_range(array, start, bytes)?, true, |at, piece| {
            piece.copy_from_slice(&bytes[at..][..piece.len()]);
            Ok(())
        })
    }

    /// Copies elements `start` and on into `bytes`, in the machine's byte order.
    pub fn read(&self, array: &Array, start: u64, bytes: &mut [u8]) -> Result<()> {
        self.transfer(array, byte_range(array, start, bytes)?, false, |at, piece| {
            bytes[at..][..piece.len()].copy_from_slice(piece);
            Ok(())
        })
    }

    /// Overwrites some `bytes` of an array. `fill` gets one piece after another, with its distance from
    /// the first, and must not use this `Gpu`.
    #[doc(hidden)]
    pub fn write_with(
        &self,
        array: &Array,
        bytes: Range<u64>,
        fill: impl FnMut(usize, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        self.transfer(array, bytes, true, fill)
    }

    /// As [`write_with`](Self::write_with), the other way.
    #[doc(hidden)]
    pub fn read_with(
        &self,
        array: &Array,
        bytes: Range<u64>,
        mut take: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        self.transfer(array, bytes, false, |at, piece| take(at, piece))
    }

    /// Shows `visit` each piece before it goes up, or after it has come down.
    fn transfer(
        &self,
        array: &Array,
        bytes: Range<u64>,
        is_up: bool,
        mut visit: impl FnMut(usize, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        self.check_owns("array", &array.memory)?;
        assert!(bytes.is_empty() || bytes.end <= array.memory.bytes);
        let mut queue = self.queue();
        let staging = queue.staging.take().map_or_else(|| Staging::new(&queue), Ok)?;
        let staging = queue.staging.insert(staging);
        let starts = bytes.clone().step_by(PIECE_BYTES as usize);
        let ranges = starts.map(|start| start..bytes.end.min(start + PIECE_BYTES));
        let mut pieces = [0, 1].into_iter().cycle().zip(ranges);
        let mut visit = |staging: &mut Staging, piece: &Piece| {
            visit((piece.1.start - bytes.start) as usize, staging.settled(piece)?)
        };
        // A piece that comes down is visited while the next one travels.
        let mut arriving = None;
        let outcome = pieces.try_for_each(|piece| {
            if is_up {
                visit(staging, &piece)?;
                return staging.start(&piece, &array.memory, true);
            }
            staging.start(&piece, &array.memory, false)?;
            arriving.replace(piece).map_or(Ok(()), |arrived| visit(staging, &arrived))
        });
        let outcome = outcome.and_then(|()| arriving.map_or(Ok(()), |last| visit(staging, &last)));
        let [first, second] = [0, 1].map(|half| staging.wait(half));
        outcome.and(first).and(second)
    }
}

/// The bytes of `array` that `bytes` stand for, from element `start`.
fn byte_range(array: &Array, start: u64, bytes: &[u8]) -> Result<Range<u64>> {
    let (width, size, len) = (array.element.width() as u64, bytes.len() as u64, array.len);
    let (count, element) = (size / width, array.element);
    require!(size == count * width, "{size} bytes are not a whole number of {element} elements");
    if start > len || count > len - start {
        return Err(error!(OutOfBounds, "{count} elements from {start} leave an array of {len}"));
    }
    Ok(start * width..start * width + size)
}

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
    fn new(queue: &Queue) -> Result<Self> {
        let (context, commands) = (&queue.heap.context, Arc::clone(&queue.queue));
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
    fn start(&mut self, piece: &Piece, of: &Memory, is_up: bool) -> Result<()> {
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
    fn wait(&mut self, half: usize) -> Result<()> {
        self.travelling[half].take().map_or(Ok(()), |event| event.wait().doing("finish a transfer"))
    }

    /// Room for a piece in its half, once the device is done with that.
    fn settled(&mut self, &(half, ref bytes): &Piece) -> Result<&mut [u8]> {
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
