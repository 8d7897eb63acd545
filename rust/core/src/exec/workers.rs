//! Lending a borrowed closure to a rayon pool, without waiting for sleeping threads.
//!
//! A rayon scope ends only when every spawned job has run, so it costs the wake-up of a worker even
//! if the caller has long finished the work. Here a worker must pass a gate to reach the closure,
//! and the caller waits only for those that got in before it closed.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, atomic::AtomicUsize, atomic::Ordering};
use std::{any::Any, io};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::thread::NativeThread;
use crate::{base::*, simd::prefetch_run};

/// A job's body. Its argument tells the calling thread from the workers.
type Work<'a> = dyn Fn(bool) + Sync + 'a;

pub(super) struct Workers {
    // Fields drop in order: the pool tells its threads to end, and then they are joined.
    pool: ThreadPool,
    threads: Vec<NativeThread>,
    /// Requests for help that no worker has picked up yet.
    unanswered: Arc<AtomicUsize>,
}

impl Workers {
    /// Returns `None` if the system refuses a thread, or its memory.
    pub fn start(count: usize) -> Option<Self> {
        let mut threads = Vec::new();
        let builder = ThreadPoolBuilder::new().num_threads(count).spawn_handler(|worker| {
            let name = format!("tilefold-{}", worker.index());
            let workspace = Workspace::new().map_err(io::Error::other)?;
            // A thread inherits the floating-point mode of the one that starts it.
            let run = move || workspace.serve(|| in_default_mode(|| worker.run()));
            NativeThread::spawn(&name, run).map(|thread| threads.push(thread))
        });
        let pool = builder.build().ok()?;
        Some(Self { pool, threads, unanswered: Arc::default() })
    }

    /// Runs `work` on this thread, and on each of up to `helpers` workers that arrives meanwhile.
    pub fn share(&self, helpers: usize, work: &Work<'_>) {
        let gate = Arc::new(Gate {
            // SAFETY: only the lifetime changes. The pointer is followed only inside the gate, and
            // this function neither returns nor unwinds before the gate is closed and empty.
            work: unsafe { std::mem::transmute::<&Work<'_>, *const Work<'static>>(work) },
            inside: AtomicUsize::new(0),
            panic: Mutex::new(None),
        });
        // Workers that get no processor time must not let requests pile up.
        let room = (2 * self.threads.len()).saturating_sub(self.unanswered.load(Ordering::Relaxed));
        let closer = CloseOnDrop(&gate);
        for _ in 0..helpers.min(room) {
            let (gate, unanswered) = (Arc::clone(&gate), Arc::clone(&self.unanswered));
            unanswered.fetch_add(1, Ordering::Relaxed);
            self.pool.spawn(move || {
                unanswered.fetch_sub(1, Ordering::Relaxed);
                gate.help();
            });
        }
        work(true);
        drop(closer);
        if let Some(panic) = lock(&gate.panic).take() {
            resume_unwind(panic);
        }
    }
}

struct Gate {
    work: *const Work<'static>,
    /// The number of workers inside, plus [`CLOSED`] once no more may enter.
    inside: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

const CLOSED: usize = 1 << (usize::BITS - 1);

// SAFETY: `work` stands for a shared reference to a `Sync` closure. The other fields are `Send`.
unsafe impl Send for Gate {}
// SAFETY: as above, and the other fields are `Sync`.
unsafe impl Sync for Gate {}

impl Gate {
    fn help(&self) {
        let enter = |inside| (inside < CLOSED).then_some(inside + 1);
        if self.inside.fetch_update(Ordering::Acquire, Ordering::Relaxed, enter).is_err() {
            return;
        }
        prefetch_run(self.work.cast::<u8>(), JOB_FRAME_BYTES);
        // SAFETY: the gate was open, so the closure's owner waits until this thread leaves.
        let work = unsafe { &*self.work };
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| work(false))) {
            *lock(&self.panic) = Some(panic);
        }
        self.inside.fetch_sub(1, Ordering::Release);
    }
}

struct CloseOnDrop<'a>(&'a Gate);

impl Drop for CloseOnDrop<'_> {
    fn drop(&mut self) {
        self.0.inside.fetch_or(CLOSED, Ordering::Relaxed);
        let mut spins = 0..SPINS_BEFORE_YIELDING;
        while self.0.inside.load(Ordering::Acquire) != CLOSED {
            if spins.next().is_some() { std::hint::spin_loop() } else { std::thread::yield_now() }
        }
    }
}
