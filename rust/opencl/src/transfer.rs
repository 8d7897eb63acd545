//! Moves elements between the host and a device.

use std::ops::Range;
use std::ptr::null;

use opencl3::command_queue::{enqueue_read_buffer, enqueue_write_buffer};
use opencl3::event::Event;
use opencl3::types::CL_NON_BLOCKING;
use tilefold::{Error, ErrorKind, Result};

use crate::error::{Doing, invalid};
use crate::gpu::{Array, Gpu};
use crate::staging::{PIECE_BYTES, Staging};

impl Gpu {
    /// Overwrites elements `start` and on with `bytes`, which are in the machine's byte order. A
    /// `Bool` must be 0 or 1.
    pub fn write(&self, array: &Array, start: u64, bytes: &[u8]) -> Result<()> {
        self.write_with(array, byte_range(array, start, bytes)?, |at, piece| {
            piece.copy_from_slice(&bytes[at..][..piece.len()]);
            Ok(())
        })
    }

    /// Copies elements `start` and on into `bytes`, in the machine's byte order.
    pub fn read(&self, array: &Array, start: u64, bytes: &mut [u8]) -> Result<()> {
        self.read_with(array, byte_range(array, start, bytes)?, |at, piece| {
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
        mut fill: impl FnMut(usize, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        self.transfer(array, &bytes, |staging| {
            for (half, piece) in pieces(&bytes) {
                let host = staging.settled(half, &piece)?;
                fill((piece.start - bytes.start) as usize, host)?;
                let (data, size, offset) = (host.as_ptr().cast(), host.len(), piece.start as usize);
                let (queue, to) = (staging.commands.get(), array.memory.handle());
                // SAFETY: the half is left alone until this ends. OpenCL checks the buffer's range.
                let sent = unsafe {
                    enqueue_write_buffer(queue, to, CL_NON_BLOCKING, offset, size, data, 0, null())
                };
                staging.start(half, Event::new(sent.doing("write to the device")?))?;
            }
            Ok(())
        })
    }

    /// As [`write_with`](Self::write_with), the other way.
    #[doc(hidden)]
    pub fn read_with(
        &self,
        array: &Array,
        bytes: Range<u64>,
        mut take: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        self.transfer(array, &bytes, |staging| {
            let mut arriving = None;
            for next in pieces(&bytes).map(Some).chain([None]) {
                if let Some((half, piece)) = &next {
                    let host = staging.settled(*half, piece)?;
                    let (data, size, offset) =
                        (host.as_mut_ptr().cast(), host.len(), piece.start as usize);
                    let (queue, from) = (staging.commands.get(), array.memory.handle());
                    // SAFETY: the half is left alone until this ends. OpenCL checks the buffer's range.
                    let asked = unsafe {
                        enqueue_read_buffer(
                            queue,
                            from,
                            CL_NON_BLOCKING,
                            offset,
                            size,
                            data,
                            0,
                            null(),
                        )
                    };
                    staging.start(*half, Event::new(asked.doing("read from the device")?))?;
                }
                if let Some((half, piece)) = std::mem::replace(&mut arriving, next) {
                    take((piece.start - bytes.start) as usize, staging.settled(half, &piece)?)?;
                }
            }
            Ok(())
        })
    }

    fn transfer(
        &self,
        array: &Array,
        bytes: &Range<u64>,
        work: impl FnOnce(&mut Staging) -> Result<()>,
    ) -> Result<()> {
        self.check_owns("array", &array.memory)?;
        assert!(bytes.is_empty() || bytes.end <= array.memory.bytes());
        let mut queue = self.queue();
        let staging = queue.staging()?;
        let outcome = work(staging);
        let [first, second] = [0, 1].map(|half| staging.wait(half));
        outcome.and(first).and(second)
    }
}

/// The bytes of `array` that `bytes` stand for, from element `start`.
fn byte_range(array: &Array, start: u64, bytes: &[u8]) -> Result<Range<u64>> {
    let (width, size, len) = (array.element.width() as u64, bytes.len() as u64, array.len);
    if !size.is_multiple_of(width) {
        let element = array.element;
        return Err(invalid(format!("{size} bytes are not a whole number of {element} elements")));
    }
    let count = size / width;
    if start > len || count > len - start {
        let message = format!("{count} elements from {start} leave an array of {len}");
        return Err(Error::new(ErrorKind::OutOfBounds, message));
    }
    Ok(start * width..start * width + size)
}

/// Each piece, and the half of the staging buffer that it takes.
fn pieces(bytes: &Range<u64>) -> impl Iterator<Item = (usize, Range<u64>)> {
    let starts = bytes.clone().step_by(PIECE_BYTES as usize);
    [0, 1].into_iter().cycle().zip(starts.map(|start| start..bytes.end.min(start + PIECE_BYTES)))
}
