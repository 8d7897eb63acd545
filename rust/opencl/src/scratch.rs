//! Operands in a queue's working memory.

use std::ops::Range;
use std::sync::Arc;

use tilefold::backend::Action;
use tilefold::{ElementType, Op, Result};

use crate::operand::{Operand, SCALED_BYTES, Source, is_scaled, row_major, size};
use crate::queue::Queue;

impl Operand {
    /// Working memory in the row-major `shape`.
    pub fn scratch(queue: &mut Queue, element: ElementType, shape: &[u64]) -> Result<Self> {
        Ok(Self::dense(&queue.scratch(size(shape) * element.width() as u64)?, element, shape))
    }

    /// Working memory for totals of `op` on `element`s.
    pub fn totals(queue: &mut Queue, op: Op, element: ElementType, shape: &[u64]) -> Result<Self> {
        let is_scaled = is_scaled(op, element);
        let width = if is_scaled { SCALED_BYTES } else { element.width() as u64 };
        let (memory, strides) =
            (Some(queue.scratch(size(shape) * width)?), row_major(shape, width as i64));
        Ok(Self { memory, is_scaled, strides, ..Self::none(element) })
    }

    /// The bytes from the lowest element to the highest, with a gather's move as one more axis.
    fn span(&self, shape: &[u64], gather: i64) -> Range<i64> {
        let moves = shape.iter().zip(&self.strides).map(|(&len, step)| (len as i64 - 1) * step);
        let first = self.origin..self.origin + self.encoding.width() as i64;
        moves.chain([gather]).fold(first, |span, by| span.start + by.min(0)..span.end + by.max(0))
    }

    fn is_same_as(&self, other: &Self, rank: usize) -> bool {
        (self.origin, self.encoding.width()) == (other.origin, other.encoding.width())
            && (0..rank).all(|axis| self.stride(axis) == other.stride(axis))
    }
}

impl Source {
    /// Copies the leaves that writing `out`, in `out_shape`, could change before they are read. If
    /// the call `maps` each element to its own place, it can work in place.
    pub fn keep_from(
        &mut self,
        queue: &mut Queue,
        shape: &[u64],
        (out, out_shape): (&Operand, &[u64]),
        maps: bool,
    ) -> Result<()> {
        let Some(written) = out.memory.as_ref().filter(|_| size(shape) > 0) else { return Ok(()) };
        for step in &self.steps {
            let (leaf, gather) = match step.action {
                Action::Load(leaf) => (&mut self.leaves[leaf], 0),
                Action::Gather { leaf, rows, stride, .. } => {
                    let leaf = &mut self.leaves[leaf];
                    let distance = (rows as i64 - 1) * stride as i64 * leaf.encoding.width() as i64;
                    (leaf, distance)
                }
                _ => continue,
            };
            if !leaf.memory.as_ref().is_some_and(|memory| Arc::ptr_eq(memory, written)) {
                continue;
            }
            let (read, changed) = (leaf.span(shape, gather), out.span(out_shape, 0));
            let is_in_place = maps && gather == 0 && leaf.is_same_as(out, shape.len());
            if read.start < changed.end && changed.start < read.end && !is_in_place {
                leaf.memory = Some(queue.duplicate(written, read.start as u64..read.end as u64)?);
                leaf.origin -= read.start;
            }
        }
        Ok(())
    }
}
