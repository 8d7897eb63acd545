//! Spacing out collisions: collections that had to wait for a pinned array.

use std::time::{Duration, Instant};

/// How long calls copy after a collision, so that the threads that it held off can allocate.
const QUIET_PERIOD: Duration = Duration::from_millis(250);

/// HotSpot fails an allocation that meets three collisions, so three must span more time than any
/// allocation takes. `./x stress --args=allocation` prints how long those take on a crowded heap.
const LONGEST_ALLOCATION: Duration = Duration::from_secs(10);

/// A thread that a collision held off asks for a collection of its own at once, unless it could allocate. So
/// after this long without any, no allocation is still counting its collisions.
pub const CALM: Duration = Duration::from_millis(100);

/// When the last two collisions were, since the heap was last calm.
pub struct Collisions {
    last: Option<Instant>,
    before_last: Option<Instant>,
}

impl Collisions {
    pub const NONE: Self = Self { last: None, before_last: None };

    /// Where pins were `shared`, another may be queued behind this collection, which counts as two.
    pub fn record(&mut self, now: Instant, shared: bool) {
        let last = self.last.replace(now);
        self.before_last = if shared { Some(now) } else { last };
    }

    /// Whether another collision would be harmless.
    pub fn allow_pin(&self, now: Instant, shared: bool) -> bool {
        let quiet_period = if shared { LONGEST_ALLOCATION } else { QUIET_PERIOD };
        self.last.is_none_or(|time| now - time >= quiet_period)
            && self.before_last.is_none_or(|time| now - time >= LONGEST_ALLOCATION)
    }
}

#[cfg(test)]
mod tests;
