//! Deciding whether a call may pin its arrays.
//!
//! On many JVMs a pinned array holds off the garbage collector, and a thread that is held off a few
//! times in a row gets an `OutOfMemoryError` though the heap is mostly garbage. Short pins don't cure
//! that. What does: once a collection has run during a pin, no call pins for as long as
//! [`Collisions`] says, or until the heap has been [`CALM`]. A single calling thread never pays,
//! however much it allocates.
//!
//! A caller that pins while a collection is waiting is queued behind it, and then holds off the next.
//! So callers pin one after another, under the lock of the [`Watch`], and at most one is ever queued.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::collisions::{CALM, Collisions};
use crate::{env::*, settings::AccessMode};

/// An older canary might be promoted, and so outlive a collection of young objects.
const CANARY_LIFE: Duration = Duration::from_millis(100);

/// Enough tries for the lock to outlast another caller's pins, unless that one is queued.
const TRIES: usize = 64;

/// What a pin does to the collector, as `GarbageCollector.java` describes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collector {
    GivesUp,
    Waits,
    WorksAround,
}

/// What the holders of tokens know of the collector.
struct Watch {
    canary: Option<(Canary, Instant)>,
    collisions: Collisions,
    holders: usize,
    /// Whether there were several holders at once, since there was none.
    is_shared: bool,
}

static WATCH: Mutex<Watch> =
    Mutex::new(Watch { canary: None, collisions: Collisions::NONE, holders: 0, is_shared: false });
static TOKEN_PINS: AtomicU64 = AtomicU64::new(0);
static COLLECTOR: OnceLock<Collector> = OnceLock::new();

/// How many tokens were handed out.
pub fn token_pins() -> u64 {
    TOKEN_PINS.load(Ordering::Relaxed)
}

/// The leave to keep arrays pinned.
#[derive(Clone, Copy)]
#[must_use]
pub enum Permit {
    /// The user or the collector allows any pin.
    Free,
    Token,
}

impl Permit {
    /// Calls `pin` if that is allowed, and returns a permit if it succeeds. Never waits for a turn.
    pub fn request(env: Env, mode: AccessMode, pin: impl FnOnce() -> bool) -> Option<Self> {
        let is_free = match mode {
            AccessMode::Pin => true,
            AccessMode::Copy => false,
            AccessMode::Auto if known().is_some_and(|known| known != Collector::GivesUp) => true,
            AccessMode::Auto => {
                let attempt = |_| crate::try_lock(&WATCH).ok_or_else(std::hint::spin_loop).ok();
                if let Some(mut watch) = (0..TRIES).find_map(attempt)
                    && watch.admits(env)
                {
                    return pin().then(|| watch.hand_out());
                }
                collector(env) != Collector::GivesUp
            }
        };
        (is_free && pin()).then_some(Self::Free)
    }

    /// Follows the release of the pins.
    pub fn give_back(self, env: Env) {
        if let Self::Token = self {
            let mut watch = crate::lock(&WATCH);
            if watch.canary.as_ref().is_some_and(|(canary, _)| env.is_dead(canary)) {
                watch.replace_canary(env, None);
            }
            watch.holders -= 1;
        }
    }
}

impl Watch {
    /// Whether one more caller may pin. If so, there is a live canary.
    fn admits(&mut self, env: Env) -> bool {
        let now = Instant::now();
        if !self.collisions.allow_pin(now, self.holders > 0) && !self.forgives(env, now) {
            return false;
        }
        let is_fit =
            |(canary, born): &(Canary, Instant)| now - *born <= CANARY_LIFE && !env.is_dead(canary);
        if self.canary.as_ref().is_some_and(is_fit) {
            return true;
        }
        // The new one comes first, since making it can cause the collection that kills the old one.
        self.replace_canary(env, env.new_canary().map(|canary| (canary, now)));
        self.canary.is_some() && self.collisions.allow_pin(Instant::now(), self.holders > 0)
    }

    /// Forgets the collisions, if a canary that was made after them has seen the heap stay calm.
    #[cold]
    fn forgives(&mut self, env: Env, now: Instant) -> bool {
        match &self.canary {
            // A collection may be waiting for those that still hold a token.
            _ if self.holders > 0 => {}
            Some((canary, born)) if !env.is_dead(canary) => {
                if now - *born >= CALM {
                    self.collisions = Collisions::NONE;
                    return true;
                }
            }
            _ => self.replace_canary(env, env.new_canary().map(|canary| (canary, Instant::now()))),
        }
        false
    }

    fn hand_out(&mut self) -> Permit {
        self.is_shared = self.holders > 0;
        self.holders += 1;
        // Only the holder of the lock writes the count.
        TOKEN_PINS.store(token_pins() + 1, Ordering::Relaxed);
        Permit::Token
    }

    /// Records a collision if the old canary died while a token was out.
    #[cold]
    fn replace_canary(&mut self, env: Env, new: Option<(Canary, Instant)>) {
        if let Some((old, _)) = std::mem::replace(&mut self.canary, new) {
            if self.holders > 0 && env.is_dead(&old) {
                self.collisions.record(Instant::now(), self.is_shared);
            }
            env.delete_canary(old);
        }
    }
}

/// The collector, if Java has been asked.
pub fn known() -> Option<Collector> {
    COLLECTOR.get().copied()
}

/// Asks Java once, which takes milliseconds. No array may be pinned.
pub fn collector(env: Env) -> Collector {
    const ALL: [Collector; 3] = [Collector::GivesUp, Collector::Waits, Collector::WorksAround];
    let ask = || Some(*ALL.get(env.ask(c"collector")? as usize)?);
    known().or_else(ask).map_or(Collector::GivesUp, |answer| *COLLECTOR.get_or_init(|| answer))
}
