//! The threads of one job.
//!
//! A job asks for a [`Crew`] and hands it an iterator of tasks. The caller takes tasks from the
//! front and the workers from the back, so repeated calls find their data in the same caches. The
//! caller never waits for a worker to wake: if none arrives, it does every task itself.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, atomic::AtomicBool, atomic::Ordering};
use std::time::{Duration, Instant};

use super::{Engine, workers::Workers};
use crate::base::*;

/// Worker threads that one caller at a time may use.
#[derive(Default)]
pub(super) struct Pool {
    workers: Option<Workers>,
    last_job: Option<Instant>,
    failed_start: Option<Instant>,
}

impl Engine {
    /// The threads for a job that takes about as long as reading `bytes` from the cache.
    pub(crate) fn crew(&self, bytes: usize) -> Crew<'_> {
        let (mut crew, wanted) = (self.lone_crew(bytes), self.threads_for(bytes));
        if wanted > 1 && lender::is_shareable() {
            self.enlist(&mut crew, wanted);
        }
        crew
    }

    /// As [`crew`](Self::crew), for a job that the caller must do alone.
    pub(crate) fn lone_crew(&self, bytes: usize) -> Crew<'_> {
        Crew::alone(self.weigh(bytes))
    }

    fn enlist<'a>(&'a self, crew: &mut Crew<'a>, wanted: usize) {
        let Some(mut pool) = try_lock(&self.pool) else { return };
        let pays = crew.bytes >= BYTES_TO_WAKE || is_recent(pool.last_job, BURST_GAP);
        // A system that has no threads to give is asked once a second.
        if pays && pool.workers.is_none() && !is_recent(pool.failed_start, Duration::from_secs(1)) {
            pool.workers = Workers::start(self.threads - 1);
            pool.failed_start = pool.workers.is_none().then(Instant::now);
        }
        crew.threads = if pays && pool.workers.is_some() { wanted } else { 1 };
        crew.pool = Some(pool);
    }
}

fn is_recent(event: Option<Instant>, period: Duration) -> bool {
    event.is_some_and(|time| time.elapsed() < period)
}

/// A value in cache lines of its own, so that writing to it takes no other from a thread.
#[repr(align(128))]
struct Apart<T>(T);

/// The threads of one job. While it lives, other jobs (nested ones too) run on their caller alone.
pub(crate) struct Crew<'a> {
    pool: Option<MutexGuard<'a, Pool>>,
    threads: usize,
    bytes: usize,
    /// The work of the longest task, where the tasks are known to be uneven.
    longest: usize,
}

impl Crew<'_> {
    pub fn alone(bytes: usize) -> Self {
        Self { pool: None, threads: 1, bytes, longest: 0 }
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The same threads, for a job with a task that takes as long as reading `bytes`.
    pub fn with_longest_task(mut self, bytes: usize) -> Self {
        (self.bytes, self.longest) = (self.bytes.max(bytes), bytes);
        self
    }

    pub fn is_alone(&self) -> bool {
        self.threads == 1
    }

    /// How many tasks to cut the job into.
    pub fn tasks(&self) -> usize {
        if self.is_alone() {
            return self.bytes.div_ceil(LONE_TASK_BYTES).max(1);
        }
        let share = self.bytes / (TASKS_PER_THREAD * self.threads);
        self.bytes / share.clamp(TASK_BYTES.start, TASK_BYTES.end)
    }

    /// How many of the job's `items` equal parts make one task.
    pub fn task_len(&self, items: usize) -> usize {
        items.div_ceil(self.tasks()).max(1)
    }

    /// Calls `work` on each task, in any order and on any of the threads. The call may
    /// [pause](lender) before each, so a task borrows its slices itself.
    pub fn run<I: DoubleEndedIterator + Send>(&self, tasks: I, work: impl Fn(I::Item) + Sync) {
        let count = tasks.size_hint().1;
        let Apart(queue) = &Apart(Mutex::new(tasks));
        self.drain(count, &|is_caller| {
            let next = |mut queue: MutexGuard<'_, I>| {
                if is_caller { queue.next() } else { queue.next_back() }
            };
            queue.lock().ok().and_then(next).map(&work).is_some()
        });
    }

    /// Has the threads call `take_task` until it finds none of the `count` left.
    fn drain(&self, count: Option<usize>, take_task: &(dyn Fn(bool) -> bool + Sync)) {
        if self.bytes < TASK_BYTES.start {
            return lender::steady(|| while take_task(true) {});
        }
        let threads = self.threads.min(count.unwrap_or(usize::MAX));
        let workers = self.pool.as_ref().and_then(|pool| pool.workers.as_ref());
        let (may_pause, is_done) = (lender::may_pause(), AtomicBool::new(false));
        let longest = self.longest.max(self.bytes / count.unwrap_or(1).max(1));
        while !is_done.load(Ordering::Relaxed) {
            // SAFETY: each task borrows its slices itself.
            unsafe { lender::pause_before(longest) };
            let is_due = AtomicBool::new(false);
            let take_tasks = |is_caller: bool| {
                while !is_due.load(Ordering::Relaxed) {
                    if !take_task(is_caller) {
                        return is_done.store(true, Ordering::Relaxed);
                    }
                    if is_caller && may_pause && lender::is_due() {
                        is_due.store(true, Ordering::Relaxed);
                    }
                }
            };
            match workers.filter(|_| threads > 1 && lender::is_shareable()) {
                Some(workers) => lender::steady(|| workers.share(threads - 1, &take_tasks)),
                None => lender::steady(|| take_tasks(true)),
            }
        }
    }

    /// Calls `work` on ranges that cover `0..items`.
    pub fn split(&self, items: usize, work: impl Fn(Range<usize>) + Sync) {
        self.run(pieces(0..items, self.task_len(items)), work);
    }
}

impl Drop for Crew<'_> {
    fn drop(&mut self) {
        if let Some(pool) = &mut self.pool {
            pool.last_job = Some(Instant::now());
        }
    }
}
