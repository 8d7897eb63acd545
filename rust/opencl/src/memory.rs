//! Device memory, and the count of how much of it is taken.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::{collections::HashMap, ptr::null_mut};

use opencl3::context::Context;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::cl_mem;
use tilefold::{Result, backend::lock};

use crate::{device::Limits, error::*};

/// The loans of arrays are numbered from here, past those of any host memory.
pub(crate) const FIRST_LOAN: usize = 1 << 32;

/// The memory of one open device.
///
/// Drivers grant buffers beyond what the device has, and fail, or have the process killed, when
/// they are touched. So requests are held against the reported size here.
pub(crate) struct Heap {
    pub context: Context,
    pub limits: Limits,
    taken: AtomicU64,
    /// The memory of each array, by the number of the loan that its views have.
    arrays: Mutex<HashMap<usize, Weak<Memory>>>,
}

impl Heap {
    pub fn new(context: Context, limits: Limits) -> Arc<Self> {
        Arc::new(Self { context, limits, taken: AtomicU64::new(0), arrays: Mutex::default() })
    }

    pub fn arrays(&self) -> MutexGuard<'_, HashMap<usize, Weak<Memory>>> {
        lock(&self.arrays)
    }

    /// The memory behind a stored view in the argument `name`.
    pub fn memory_of(&self, name: &str, loan: Option<usize>) -> Result<Arc<Memory>> {
        let number = loan.unwrap_or(0);
        require!(number >= FIRST_LOAN, "{name} is on the host, but the call is on a Gpu");
        let memory = self.arrays().get(&number).and_then(Weak::upgrade);
        memory.ok_or_else(|| error!(InvalidArgument, "{name} belongs to another Gpu"))
    }

    /// Takes `bytes` of memory with unspecified contents.
    pub fn allocate(self: &Arc<Self>, bytes: u64) -> Result<Arc<Memory>> {
        // OpenCL has no empty buffers.
        let bytes = bytes.max(1);
        let Limits { ref name, buffer_bytes, global_bytes, .. } = self.limits;
        let refuse = |why| error!(OutOfMemory, "{name} has no room for {bytes} bytes: {why}");
        let size = usize::try_from(bytes).ok().filter(|_| bytes <= buffer_bytes);
        let size = size.ok_or_else(|| refuse(format!("one array has at most {buffer_bytes}")))?;
        let take = |taken: u64| taken.checked_add(bytes).filter(|&sum| sum <= global_bytes);
        let counted = self.taken.fetch_update(Relaxed, Relaxed, take);
        counted.map_err(|taken| refuse(format!("{taken} of {global_bytes} are taken")))?;
        // SAFETY: no host pointer is passed, and the flags ask for none.
        let buffer = unsafe { Buffer::create(&self.context, CL_MEM_READ_WRITE, size, null_mut()) };
        let buffer = buffer.inspect_err(|_| _ = self.taken.fetch_sub(bytes, Relaxed));
        let buffer = buffer.doing("allocate device memory")?;
        Ok(Arc::new(Memory { buffer, bytes, heap: Arc::clone(self) }))
    }
}

/// A device buffer. It may be dropped while commands use it: OpenCL frees it after them.
pub(crate) struct Memory {
    buffer: Buffer<u8>,
    /// They count as taken until this is dropped.
    pub bytes: u64,
    pub heap: Arc<Heap>,
}

impl Memory {
    pub fn handle(&self) -> cl_mem {
        self.buffer.get()
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.heap.taken.fetch_sub(self.bytes, Relaxed);
    }
}
