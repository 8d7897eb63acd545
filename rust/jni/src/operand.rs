//! An argument's memory and layout, checked against each other but not yet touched.

use std::ops::Range;

use tilefold::{ByteOrder, Error, ErrorKind, Layout, Result};

use crate::env::{Env, LongArrays, Longs, Memories, Memory};
use crate::error::invalid;
use crate::heap;
use crate::tag::{self, Primitive};

/// Where an operand's bytes are.
#[derive(Clone, Copy)]
pub enum Storage {
    Array(Memory, Primitive),
    /// A direct buffer's address. The reference that Java passed keeps it alive during the call.
    Direct(*mut u8),
}

#[derive(Clone)]
pub struct Operand {
    pub storage: Storage,
    /// The byte of the storage at which the layout's bytes start.
    pub start: usize,
    pub layout: Layout,
}

impl Operand {
    /// All of an array of `kind`.
    #[inline]
    pub fn array(env: Env, kind: Primitive, array: impl Into<Memory>) -> Result<Self> {
        let array = array.into();
        let layout = Layout::flat(kind.element(), env.len(array))?;
        Ok(Self { storage: Storage::Array(array, kind), start: 0, layout })
    }

    /// A view, in the form that `Native.java` describes.
    pub fn view(env: Env, memory: Memory, description: Longs) -> Result<Self> {
        const DIRECT: i64 = 1;
        const SWAPPED: i64 = 2;

        let description = env.longs(description);
        let Some((&[kind, flags, element, origin], axes)) = description.split_first_chunk() else {
            return Err(invalid("the view's layout is incomplete"));
        };
        let (kind, element) = (tag::primitive(kind as i32)?, tag::element(element as i32)?);
        let order = if flags & SWAPPED == 0 { ByteOrder::Native } else { ByteOrder::Swapped };
        // A negative length or origin becomes a huge one, which the layout refuses.
        let (shape, strides) = axes.split_at(axes.len() / 2);
        let axes = shape.iter().zip(strides).map(|(&len, &stride)| (len as usize, stride as isize));
        let mut layout = Layout::new(element, order, origin as usize, axes)?;
        let (storage, len) = if flags & DIRECT == 0 {
            (Storage::Array(memory, kind), env.len(memory))
        } else {
            let (address, len) = env.direct_buffer(memory)?;
            (Storage::Direct(address), len)
        };
        let (bytes, capacity) = (layout.bytes(), len * kind.width());
        if bytes.end > capacity || bytes.start % kind.width() != 0 || element.width() < kind.width()
        {
            let message = format!("the view's bytes {bytes:?} don't fit its memory of {capacity}");
            return Err(Error::new(ErrorKind::OutOfBounds, message));
        }
        layout.rebase();
        Ok(Self { storage, start: bytes.start, layout })
    }

    /// Any number of views.
    pub fn views(env: Env, memories: Memories, layouts: LongArrays) -> Result<Vec<Self>> {
        let pairs = env.pairs(memories, layouts);
        let mut operands = heap::with_capacity(pairs.len())?;
        for (memory, layout) in pairs {
            operands.push(Self::view(env, memory, layout)?);
        }
        Ok(operands)
    }

    /// The bytes of the storage that the operand spans.
    pub fn bytes(&self) -> Range<usize> {
        self.start..self.start + self.layout.bytes().end
    }

    /// Some `elements` of a contiguous operand, along one axis. What lies past its end is left out.
    #[inline]
    pub fn window(&self, elements: Range<usize>) -> Self {
        let skipped = elements.start.min(self.layout.size());
        Self {
            storage: self.storage,
            start: self.start + skipped * self.layout.element_type().width(),
            layout: self.layout.prefix(elements.len().min(self.layout.size() - skipped)),
        }
    }

    /// How many bytes after `other` this starts, if both are in one array or both off the heap.
    pub fn distance(&self, env: Env, other: &Self) -> Option<isize> {
        let base = match (self.storage, other.storage) {
            (Storage::Direct(a), Storage::Direct(b)) => a.addr().wrapping_sub(b.addr()),
            (Storage::Array(a, kind), Storage::Array(b, other_kind))
                if kind == other_kind && env.is_same(a, b) =>
            {
                0
            }
            _ => return None,
        };
        Some(base.wrapping_add(self.start).wrapping_sub(other.start).cast_signed())
    }
}
