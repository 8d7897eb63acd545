//! Deciding whether a call pins its arrays or copies them.
//!
//! On many JVMs a pinned array holds off the garbage collector, and a thread that is held off a few
//! times in a row gets an `OutOfMemoryError` though the heap is mostly garbage. Short pins don't cure
//! that. What does: one caller pins at a time, and once a collection has run during a call, all
//! callers copy for as long as [`Collisions`] says. A single calling thread never pays, however much
//! it allocates.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, TryLockError};
use std::time::{Duration, Instant};

use super::collisions::Collisions;
use crate::env::{Canary, Env};
use crate::settings::AccessMode;

/// Arrays of up to this many bytes in all are quicker to copy than to pin safely. The `sum` rows of
/// the JMH benchmarks at 2^6 to 2^10 show the step.
pub const SHORT_BYTES: usize = 1024;

/// An older canary might be promoted, and so outlive a collection of young objects.
const CANARY_LIFE: Duration = Duration::from_millis(100);

/// What the holder of the token knows of the collector.
struct Watch {
    canary: Option<(Canary, Instant)>,
    collisions: Collisions,
}

static TOKEN: Mutex<Watch> = Mutex::new(Watch { canary: None, collisions: Collisions::NONE });
static TOKEN_PINS: AtomicU64 = AtomicU64::new(0);
static COLLECTOR_TOLERATES_PINS: OnceLock<bool> = OnceLock::new();

/// How many calls have pinned under the token.
pub fn token_pins() -> u64 {
    TOKEN_PINS.load(Ordering::Relaxed)
}

/// The leave to pin, or the lack of it. It must outlive the pins.
pub struct Permit {
    env: Env,
    pub pins: bool,
    token: Option<MutexGuard<'static, Watch>>,
}

impl Permit {
    /// Never waits: callers that queued behind one collection would hold off the next.
    #[inline]
    pub fn request(env: Env, mode: AccessMode, heap_bytes: usize) -> Self {
        let mut permit = Self { env, pins: mode == AccessMode::Pin, token: None };
        if mode == AccessMode::Auto && heap_bytes > SHORT_BYTES {
            if COLLECTOR_TOLERATES_PINS.get() != Some(&true) {
                permit.token = take_token(env);
            }
            permit.pins = permit.token.is_some() || collector_tolerates_pins(env);
        }
        permit
    }
}

impl Drop for Permit {
    #[inline]
    fn drop(&mut self) {
        if let Some(watch) = &mut self.token
            && watch.canary.as_ref().is_some_and(|(canary, _)| self.env.is_dead(canary))
        {
            watch.collisions.record(Instant::now());
        }
    }
}

/// Returns the token with a live canary, unless it is taken or a collision was recent.
fn take_token(env: Env) -> Option<MutexGuard<'static, Watch>> {
    let mut watch = match TOKEN.try_lock() {
        Ok(watch) => watch,
        Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
        Err(TryLockError::WouldBlock) => return None,
    };
    let now = Instant::now();
    if !watch.collisions.allow_pin(now) {
        return None;
    }
    if let Some((canary, _)) =
        watch.canary.take_if(|(canary, born)| now - *born > CANARY_LIFE || env.is_dead(canary))
    {
        env.delete_canary(canary);
    }
    if watch.canary.is_none() {
        watch.canary = Some((env.new_canary()?, now));
    }
    // Only the holder of the token writes the count.
    TOKEN_PINS.store(token_pins() + 1, Ordering::Relaxed);
    Some(watch)
}

/// Asks Java only when the answer would spare a copy, since finding out takes milliseconds.
fn collector_tolerates_pins(env: Env) -> bool {
    if let Some(&known) = COLLECTOR_TOLERATES_PINS.get() {
        return known;
    }
    let answer = env.ask(c"collectorToleratesPins");
    answer.is_some_and(|answer| *COLLECTOR_TOLERATES_PINS.get_or_init(|| answer))
}
