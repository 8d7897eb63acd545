//! Moves elements between the host and a device.
//!
//! A card reads and writes page-locked memory several times as fast as any other. So transfers go in
//! pieces through two such buffers, and the host fills or empties one while the other travels.

use std::ops::Range;

use tilefold::Result;

use crate::{error::*, gpu::*, staging::*};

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

    /// Shows `visit` each piece of some `bytes` before it goes up, or after it has come down, with its
    /// distance from the first. `visit` must not use this `Gpu`.
    #[doc(hidden)]
    pub fn transfer(
        &self,
        array: &Array,
        bytes: Range<u64>,
        is_up: bool,
        mut visit: impl FnMut(usize, &mut [u8]) -> Result<()>,
    ) -> Result<()> {
        self.check_owns("array", &array.memory)?;
        assert!(bytes.is_empty() || bytes.end <= array.memory.bytes);
        let mut queue = self.queue();
        let staging = queue
            .staging
            .take()
            .map_or_else(|| Staging::new(&queue.heap.context, &queue.queue), Ok)?;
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
