//! An open device, and the arrays on it.

use std::sync::{Arc, Mutex, MutexGuard};
use std::{fmt, sync::atomic::AtomicUsize, sync::atomic::Ordering};

use opencl3::context::Context;
use opencl3::device::Device;
use tilefold::backend::{Loan, Rehearsal, lock};
use tilefold::{ElementType, Encoding, Layout, MAX_ELEMENTS, Result, View, ViewMut};

use crate::device::{self, Limits};
use crate::{error::*, memory::*, queue::Queue, signals::keeping_handlers};

/// An open OpenCL device.
///
/// Calls from several threads take turns. Each returns when its result is complete, and one that
/// is refused has changed no array. An output may also be an input, and then gets the result of
/// reading every input first.
pub struct Gpu {
    pub(crate) heap: Arc<Heap>,
    pub(crate) rehearsal: Rehearsal,
    queue: Mutex<Queue>,
}

/// A flat array in the memory of a [`Gpu`], freed when it is dropped.
pub struct Array {
    pub(crate) memory: Arc<Memory>,
    /// What its views name it by.
    loan: Loan,
    pub(crate) element: ElementType,
    pub(crate) len: u64,
}

impl Gpu {
    /// Opens the device with that position in [`devices`](crate::devices).
    pub fn open(number: usize) -> Result<Self> {
        let (device, limits) = device::get(number)?;
        Self::within(device, limits.clone())
    }

    pub(crate) fn within(device: &Device, limits: Limits) -> Result<Self> {
        let context = keeping_handlers(|| Context::from_device(device)).doing("open the device")?;
        let heap = Heap::new(context, limits);
        let queue = Mutex::new(Queue::new(Arc::clone(&heap))?);
        Ok(Self { heap, rehearsal: Rehearsal::default(), queue })
    }

    /// The device's name, as [`devices`](crate::devices) gives it.
    pub fn name(&self) -> &str {
        &self.heap.limits.name
    }

    /// Makes an array of zeros. Refuses a floating type if the device would give other results
    /// than the CPU.
    pub fn allocate(&self, element: ElementType, len: u64) -> Result<Array> {
        self.heap.limits.check_type(element)?;
        require!(len <= MAX_ELEMENTS as u64, "length = {len} is outside 0..{MAX_ELEMENTS}");
        let memory = self.heap.allocate(len * element.width() as u64)?;
        let mut queue = self.queue();
        // Clearing also makes a driver that allocates lazily report a lack of memory now.
        queue.clear(&memory, memory.bytes)?;
        queue.finish()?;
        static NEXT_LOAN: AtomicUsize = AtomicUsize::new(FIRST_LOAN);
        let loan = Loan::new(NEXT_LOAN.fetch_add(1, Ordering::Relaxed));
        self.heap.arrays().insert(loan.number(), Arc::downgrade(&memory));
        Ok(Array { memory, loan, element, len })
    }

    pub(crate) fn queue(&self) -> MutexGuard<'_, Queue> {
        // Every launch sets all its arguments, so a panic leaves nothing half done in there.
        let mut queue = lock(&self.queue);
        // A call that left any has returned early, and so has reported an error already.
        queue.unchecked.clear();
        queue
    }

    pub(crate) fn check_owns(&self, name: &str, memory: &Memory) -> Result<()> {
        require!(Arc::ptr_eq(&memory.heap, &self.heap), "{name} belongs to another Gpu");
        Ok(())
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
        if self.element == ElementType::Bool { ElementType::I8 } else { self.element }
    }

    /// The elements along one axis, to shape and derive from. Only [`Gpu::engine`] can read them: the
    /// CPU's engine panics.
    pub fn view(&self) -> View<'_> {
        self.view_with(self.layout()).expect("an array holds its own elements")
    }

    /// As [`view`](Self::view), for an output. A device takes its calls in turn, so no unique borrow is
    /// needed.
    pub fn view_mut(&self) -> ViewMut<'_> {
        self.view_mut_with(self.layout()).expect("an array holds its own elements")
    }

    /// A view of any layout that the array has the elements of.
    #[doc(hidden)]
    pub fn view_with(&self, layout: Layout) -> Result<View<'_>> {
        self.check_holds(&layout)?;
        // SAFETY: the array has those bytes, and the loan never gets an address to make a slice of.
        Ok(unsafe { View::lent(&self.loan, layout) })
    }

    /// As [`view_with`](Self::view_with), for an output.
    #[doc(hidden)]
    pub fn view_mut_with(&self, layout: Layout) -> Result<ViewMut<'_>> {
        self.check_holds(&layout)?;
        // SAFETY: as above. The host never touches the elements, so views may share them.
        Ok(unsafe { ViewMut::lent(&self.loan, layout) })
    }

    fn layout(&self) -> Layout {
        Layout::flat(self.element, self.len as usize).expect("the length was checked")
    }

    fn check_holds(&self, layout: &Layout) -> Result<()> {
        let (encoding, width, bytes) = (layout.encoding(), self.element.width(), layout.bytes());
        let is_element = encoding != Encoding::Bit && encoding.width() == width;
        let is_inside = bytes.start % width == 0 && bytes.end as u64 <= self.len * width as u64;
        require!(is_element && is_inside, "{self:?} does not have the elements of {layout:?}");
        Ok(())
    }

    pub(crate) fn check_len(&self, name: &str, expected: u64) -> Result<()> {
        let len = self.len;
        require!(len == expected, "{name} has {len} elements, and must have {expected}");
        Ok(())
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        self.memory.heap.arrays().remove(&self.loan.number());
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
