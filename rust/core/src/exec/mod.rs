//! Sharing work among threads. No other module starts one, or waits for one.

mod crew;
mod thread;
mod workers;

use std::{fmt, num::NonZeroUsize, ops::Range, sync::Mutex, thread::available_parallelism};

use crate::{base::*, simd::*};
pub(crate) use crew::Crew;

/// The number of values in a tile.
pub(crate) const TILE: usize = 128;

/// Runs operations on a number of threads and an instruction set. Neither shows in any result.
///
/// Make one and share it: it is safe to call from many threads. Its workers start when a call first
/// gains from them, and a call that finds them busy works alone. Dropping it waits for them to end.
pub struct Engine {
    pub(crate) target: Target,
    pub(crate) tuning: Tuning,
    pub(crate) workspaces: Workspaces,
    /// See `ops::rehearsal`.
    pub(crate) is_rehearsing: bool,
    threads: usize,
    pool: Mutex<crew::Pool>,
}

/// Sizes that tests shrink, so that small inputs take the paths of large ones.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    pub tile_bits: u32,
    /// Every amount of work counts this many times when threads are weighed.
    pub work_scale: usize,
}

impl Engine {
    /// An engine for all of this machine's processors, on its best instruction set.
    pub fn new() -> Self {
        let threads = available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Self::with(threads, InstructionSet::Avx512)
    }

    /// An engine for `threads` threads, the caller included, on the best instruction set that the
    /// processor has up to `ceiling`.
    pub fn with(threads: NonZeroUsize, ceiling: InstructionSet) -> Self {
        Self {
            target: Target::detect(ceiling),
            tuning: Tuning { tile_bits: TILE.ilog2(), work_scale: 1 },
            workspaces: Workspaces::new(),
            is_rehearsing: false,
            threads: threads.get().min(MAX_THREADS),
            pool: Mutex::default(),
        }
    }

    /// The most threads that one call uses, the caller included.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The instruction set in use.
    pub fn instruction_set(&self) -> InstructionSet {
        self.target.instruction_set()
    }

    /// Whether such a job might be shared among threads, or need a pause.
    pub(crate) fn is_worth_cutting(&self, bytes: usize) -> bool {
        let bytes = self.weigh(bytes);
        bytes > BYTES_PER_THREAD && (self.threads() > 1 || Crew::alone(bytes).tasks() > 1)
    }

    /// The most threads that such a job would get.
    pub(crate) fn threads_for(&self, bytes: usize) -> usize {
        self.weigh(bytes).div_ceil(BYTES_PER_THREAD).clamp(1, self.threads)
    }

    /// Cuts `items`, each of which takes as long as reading `bytes`, into rounds, and pauses before each.
    /// So the caller borrows the slices of each round anew.
    pub(crate) fn rounds(
        &self,
        items: Range<usize>,
        bytes: usize,
    ) -> impl Iterator<Item = Range<usize>> + use<> {
        let bytes = self.weigh(bytes).max(1);
        let is_long = items.len().saturating_mul(bytes) > UNPAUSED_BYTES;
        pieces(items, (ROUND_BYTES / bytes).max(1)).inspect(move |round| {
            if is_long {
                // SAFETY: no slice of a view outlives its round.
                unsafe { lender::pause_before(round.len().saturating_mul(bytes)) };
            }
        })
    }

    /// The size that `bytes` count as when a path is chosen.
    pub(crate) fn weigh(&self, bytes: usize) -> usize {
        bytes.saturating_mul(self.tuning.work_scale)
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Engine");
        fields.field("threads", &self.threads).field("instruction_set", &self.instruction_set());
        fields.finish()
    }
}
