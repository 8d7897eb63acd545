//! The engine and access mode that calls use.

use std::num::NonZeroUsize;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Mutex, PoisonError};

use tilefold::{Engine, InstructionSet, Result};

use crate::invalid;

/// The value of `tilefold.access`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AccessMode {
    Auto,
    Pin,
    Copy,
}

pub struct Settings {
    pub engine: Engine,
    pub access: AccessMode,
    threads: NonZeroUsize,
    ceiling: InstructionSet,
}

static CURRENT: AtomicPtr<Settings> = AtomicPtr::new(ptr::null_mut());

/// Every combination that was ever chosen, since a running call may still use an earlier one. Only
/// tests choose more than one.
static ALL: Mutex<Vec<&'static Settings>> = Mutex::new(Vec::new());

pub fn configure(threads: NonZeroUsize, ceiling: InstructionSet, access: AccessMode) {
    let mut all = ALL.lock().unwrap_or_else(PoisonError::into_inner);
    let is_wanted = |known: &&Settings| {
        (known.threads, known.ceiling, known.access) == (threads, ceiling, access)
    };
    let settings = all.iter().copied().find(is_wanted).unwrap_or_else(|| {
        let engine = Engine::with(threads, ceiling);
        let settings = Box::leak(Box::new(Settings { engine, access, threads, ceiling }));
        all.push(settings);
        settings
    });
    CURRENT.store(ptr::from_ref(settings).cast_mut(), Ordering::Release);
}

#[inline]
pub fn current() -> Result<&'static Settings> {
    // SAFETY: the pointer is null or one of `ALL`, which live until no call can run any more.
    let settings = unsafe { CURRENT.load(Ordering::Acquire).as_ref() };
    settings.ok_or_else(|| invalid("the native library has not been configured"))
}

/// Ends all workers and frees the settings.
///
/// # Safety
///
/// No call may be running.
pub unsafe fn shut_down() {
    CURRENT.store(ptr::null_mut(), Ordering::Release);
    for settings in std::mem::take(&mut *ALL.lock().unwrap_or_else(PoisonError::into_inner)) {
        // SAFETY: `configure` leaked this box, and the caller says that nothing refers to it.
        drop(unsafe { Box::from_raw(ptr::from_ref(settings).cast_mut()) });
    }
}
