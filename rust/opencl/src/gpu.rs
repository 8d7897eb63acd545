//! An open device, and the arrays on it.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use opencl3::context::Context;
use tilefold::{ElementType, Error, ErrorKind, MAX_ELEMENTS, Result};

use crate::device;
use crate::error::{Doing, invalid};
use crate::memory::{Elements, Heap, Memory};
use crate::queue::Queue;
use crate::signals::keeping_handlers;

/// An open OpenCL device.
///
/// Calls from several threads take turns. Each returns when its result is complete, and one that
/// is refused has changed no array. An output may also be an input, and then gets the result of
/// reading every input first.
pub struct Gpu {
    pub(crate) heap: Arc<Heap>,
    queue: Mutex<Queue>,
}

/// A flat array in the memory of a [`Gpu`], freed when it is dropped.
pub struct Array {
    pub(crate) memory: Memory,
    pub(crate) element: ElementType,
    pub(crate) len: u64,
}

impl Gpu {
    /// Opens the device with that position in [`devices`](crate::devices).
    pub fn open(number: usize) -> Result<Self> {
        let (device, limits) = device::get(number)?;
        let context = keeping_handlers(|| Context::from_device(device)).doing("open the device")?;
        let heap = Heap::new(context, limits.clone());
        let queue = Mutex::new(Queue::new(Arc::clone(&heap))?);
        Ok(Self { heap, queue })
    }

    /// The device's name, as [`devices`](crate::devices) gives it.
    pub fn name(&self) -> &str {
        &self.heap.limits.name
    }

    /// Makes an array of zeros. Refuses a floating type if the device would give other results
    /// than the CPU.
    pub fn allocate(&self, element: ElementType, len: u64) -> Result<Array> {
        let array = self.unfilled(element, len)?;
        let mut queue = self.queue();
        // Clearing also makes a driver that allocates lazily report a lack of memory now.
        queue.clear(&array.memory)?;
        queue.finish()?;
        Ok(array)
    }

    /// Overwrites elements `start` and on with `bytes`, which are in the machine's byte order. A
    /// `Bool` must be 0 or 1.
    pub fn write(&self, array: &Array, start: u64, bytes: &[u8]) -> Result<()> {
        let offset = self.byte_offset(array, start, bytes)?;
        self.queue().write(&array.memory, offset, bytes)
    }

    /// Copies elements `start` and on into `bytes`, in the machine's byte order.
    pub fn read(&self, array: &Array, start: u64, bytes: &mut [u8]) -> Result<()> {
        let offset = self.byte_offset(array, start, bytes)?;
        self.queue().read(&array.memory, offset, bytes)
    }

    fn byte_offset(&self, array: &Array, start: u64, bytes: &[u8]) -> Result<u64> {
        self.check_owns("array", &array.memory)?;
        let (width, size, len) = (array.element.width(), bytes.len(), array.len);
        if !size.is_multiple_of(width) {
            let element = array.element;
            return Err(invalid(format!(
                "{size} bytes are not a whole number of {element} elements"
            )));
        }
        let count = (size / width) as u64;
        if start > len || count > len - start {
            let message = format!("{count} elements from {start} leave an array of {len}");
            return Err(Error::new(ErrorKind::OutOfBounds, message));
        }
        Ok(start * width as u64)
    }

    /// An array with unspecified contents.
    pub(crate) fn unfilled(&self, element: ElementType, len: u64) -> Result<Array> {
        self.heap.limits.check_type(element)?;
        if len > MAX_ELEMENTS as u64 {
            return Err(invalid(format!("length = {len} is outside 0..{MAX_ELEMENTS}")));
        }
        let memory = self.heap.allocate(len * element.width() as u64)?;
        Ok(Array { memory, element, len })
    }

    pub(crate) fn queue(&self) -> MutexGuard<'_, Queue> {
        // Every launch sets all its arguments, so a panic leaves nothing half done in there.
        let mut queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        queue.forget_commands();
        queue
    }

    pub(crate) fn check_owns(&self, name: impl fmt::Display, memory: &Memory) -> Result<()> {
        if memory.belongs_to(&self.heap) {
            Ok(())
        } else {
            Err(invalid(format!("{name} belongs to another Gpu")))
        }
    }

    /// Checks that both arrays are this device's, and that `out` can hold results of `input`.
    pub(crate) fn check_pair(&self, name: &str, input: &Array, out: &Array) -> Result<()> {
        self.check_owns(name, &input.memory)?;
        self.check_owns("out", &out.memory)?;
        input.element.check_widens_to(out.element)
    }
}

impl Array {
    /// The number of elements.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The type of the elements.
    pub fn element_type(&self) -> ElementType {
        self.element
    }

    /// The type in which the elements are written and read: bytes for a mask.
    pub fn stored_type(&self) -> ElementType {
        match self.element {
            ElementType::Bool => ElementType::I8,
            element => element,
        }
    }

    pub(crate) fn elements(&self) -> Elements<'_> {
        Elements::new(&self.memory, self.element, self.len)
    }

    pub(crate) fn check_len(&self, name: &str, expected: u64) -> Result<()> {
        match self.len {
            len if len == expected => Ok(()),
            len => Err(invalid(format!("{name} has {len} elements, and must have {expected}"))),
        }
    }

    /// A copy of this output if it is also among the inputs, for the kernel to read instead.
    pub(crate) fn snapshot<'a>(
        &'a self,
        queue: &mut Queue,
        inputs: &[&Array],
    ) -> Result<Snapshot<'a>> {
        let is_input = inputs.iter().any(|input| std::ptr::eq(*input, self));
        let copy = is_input.then(|| queue.duplicate(&self.memory));
        Ok(Snapshot { out: self, copy: copy.transpose()? })
    }
}

/// What an output held before the call.
pub(crate) struct Snapshot<'a> {
    out: &'a Array,
    copy: Option<Memory>,
}

impl Snapshot<'_> {
    /// Where to read `input` while the output is being written.
    pub fn of<'a>(&'a self, input: &'a Array) -> &'a Memory {
        match &self.copy {
            Some(copy) if std::ptr::eq(input, self.out) => copy,
            _ => &input.memory,
        }
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gpu").field(&self.name()).finish()
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Array({}; {})", self.element, self.len)
    }
}
