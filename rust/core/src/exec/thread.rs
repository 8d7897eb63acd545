//! Threads that leave nothing behind when the library is unloaded.
//!
//! On Unix, `std::thread::spawn` registers a thread-local destructor on the thread that calls it.
//! That is a Java thread, which may live for ever, and glibc keeps the library mapped as long. The
//! new thread also takes one of the process's 1024 pthread keys, which is never given back. A
//! server that redeploys an application would lose an image and a key each time. Plain pthreads do
//! neither.

pub use system::NativeThread;

#[cfg(unix)]
mod system {
    use std::ffi::{CString, c_void};
    use std::mem::MaybeUninit;
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::{io, ptr};

    /// What `std::thread` gives. The default of musl, 128 KiB, is too little for staging buffers.
    const STACK_BYTES: usize = 2 << 20;

    /// A running thread. Dropping it waits until it has ended, its thread-local destructors included.
    pub struct NativeThread(libc::pthread_t);

    // SAFETY: a thread's identifier, which is a pointer on some systems, may be used by any thread.
    unsafe impl Send for NativeThread {}

    /// A thread's name, and its work.
    type Start = (CString, Box<dyn FnOnce() + Send>);

    impl NativeThread {
        /// Starts `work` on a new thread. Linux takes a name of at most 15 bytes.
        pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<Self> {
            let start = Box::into_raw(Box::<Start>::new((CString::new(name)?, Box::new(work))));
            let (mut attributes, mut thread) = (MaybeUninit::uninit(), MaybeUninit::uninit());
            let (attributes, id) = (attributes.as_mut_ptr(), thread.as_mut_ptr());
            // SAFETY: the attributes are used only between their init and destroy. `start` goes to
            // the new thread if there is one, in which case `thread` is set, or is freed here.
            unsafe {
                let mut status = libc::pthread_attr_init(attributes);
                if status == 0 {
                    libc::pthread_attr_setstacksize(attributes, STACK_BYTES);
                    status = libc::pthread_create(id, attributes, run, start.cast());
                    libc::pthread_attr_destroy(attributes);
                }
                if status != 0 {
                    drop(Box::from_raw(start));
                    return Err(io::Error::from_raw_os_error(status));
                }
                Ok(Self(thread.assume_init()))
            }
        }
    }

    impl Drop for NativeThread {
        fn drop(&mut self) {
            // SAFETY: the thread is joinable, and is joined only here.
            unsafe { libc::pthread_join(self.0, ptr::null_mut()) };
        }
    }

    extern "C" fn run(start: *mut c_void) -> *mut c_void {
        // SAFETY: `spawn` made the pointer from a box, and gave it to this thread alone.
        let (name, work) = *unsafe { Box::from_raw(start.cast::<Start>()) };
        // SAFETY: the name ends in a zero byte. One that is too long is refused, which is harmless.
        unsafe {
            #[cfg(target_os = "linux")]
            libc::pthread_setname_np(libc::pthread_self(), name.as_ptr());
            #[cfg(target_os = "macos")]
            libc::pthread_setname_np(name.as_ptr());
        }
        // A panic that reached the C frame below would abort the JVM. Its hook has reported it.
        drop(catch_unwind(AssertUnwindSafe(work)));
        ptr::null_mut()
    }
}

#[cfg(not(unix))]
mod system {
    use std::{io, thread};

    /// A running thread. Dropping it waits until it has ended.
    pub struct NativeThread(Option<thread::JoinHandle<()>>);

    impl NativeThread {
        /// Starts `work` on a new thread.
        pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<Self> {
            Ok(Self(Some(thread::Builder::new().name(name.to_owned()).spawn(work)?)))
        }
    }

    impl Drop for NativeThread {
        fn drop(&mut self) {
            drop(self.0.take().map(thread::JoinHandle::join));
        }
    }
}

#[cfg(test)]
mod tests;
