//! The engine and access mode that calls use.

use std::{num::NonZeroUsize, ptr};
use std::{sync::Arc, sync::Mutex, sync::atomic::AtomicPtr, sync::atomic::Ordering};

use tilefold::InstructionSet::{self, Avx2, Avx512, Baseline};
use tilefold::{Engine, Result};

use crate::{invalid, lock, tag};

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
}

const ACCESS_MODES: [AccessMode; 3] = [AccessMode::Auto, AccessMode::Pin, AccessMode::Copy];
pub const INSTRUCTION_SETS: [InstructionSet; 3] = [Baseline, Avx2, Avx512];

static CURRENT: AtomicPtr<Settings> = AtomicPtr::new(ptr::null_mut());

/// Every combination that was ever chosen, since a running call may still use an earlier one. Only
/// tests choose more than one.
static ALL: Mutex<Vec<([i32; 3], Arc<Settings>)>> = Mutex::new(Vec::new());

pub fn configure(choice @ [threads, simd, access]: [i32; 3]) -> Result<()> {
    let threads = NonZeroUsize::new(tag::size("threads", threads)?);
    let threads = threads.ok_or_else(|| invalid("threads = 0 must be 1 or more"))?;
    let ceiling = tag::choose("simd", simd, &INSTRUCTION_SETS)?;
    let access = tag::choose("access", access, &ACCESS_MODES)?;
    let mut all = lock(&ALL);
    let known = all.iter().position(|known| known.0 == choice).unwrap_or_else(|| {
        all.push((choice, Arc::new(Settings { engine: Engine::with(threads, ceiling), access })));
        all.len() - 1
    });
    CURRENT.store(Arc::as_ptr(&all[known].1).cast_mut(), Ordering::Release);
    Ok(())
}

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
    *lock(&ALL) = Vec::new();
}
