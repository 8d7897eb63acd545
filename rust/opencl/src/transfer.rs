//! Moves elements between the host and a device.

use std::ops::Range;

use tilefold::Result;

use crate::error::{error, require};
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
                fill((piece.start - bytes.start) as usize, staging.settled(half, &piece)?)?;
                staging.start(half, &piece, &array.memory, true)?;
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
                    staging.start(*half, piece, &array.memory, false)?;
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
        assert!(bytes.is_empty() || bytes.end <= array.memory.bytes);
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
    let (count, element) = (size / width, array.element);
    require!(size == count * width, "{size} bytes are not a whole number of {element} elements");
    if start > len || count > len - start {
        return Err(error!(OutOfBounds, "{count} elements from {start} leave an array of {len}"));
    }
    Ok(start * width..start * width + size)
}

/// Each piece, and the half of the staging buffer that it takes.
fn pieces(bytes: &Range<u64>) -> impl Iterator<Item = (usize, Range<u64>)> {
    let starts = bytes.clone().step_by(PIECE_BYTES as usize);
    [0, 1].into_iter().cycle().zip(starts.map(|start| start..bytes.end.min(start + PIECE_BYTES)))
}
