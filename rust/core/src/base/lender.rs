//! Memory that belongs to a runtime which may move it, such as the arrays of a JVM.
//!
//! While such memory is *held*, it has an address and is used like any other. Otherwise the calling
//! thread, and no other, copies pieces of it through its [`Lender`]. Either way a call costs only what
//! it touches, and no operation knows the difference: see `view::stored`.
//!
//! Holding memory may keep the runtime from collecting garbage. So a long call *pauses* between its
//! tasks, and the lender may then move the memory, or keep it. **No slice of a view may be alive
//! across a pause**, and so none across `Crew::run` or `Engine::rounds`, except inside `steady`. A
//! `Batch` lends its slices only until its next pass, so there the borrow checker sees to that.

use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{cell::Cell, ops::Range};

use super::tuning::LONGEST_HOLD_BYTES;

/// The owner of the [`Loan`]s of one call.
///
/// # Safety
///
/// The addresses of the loans must stay valid, and unchanged, except inside `pause` and `release`. But `read`
/// may give its loan one, if that is only read.
pub unsafe trait Lender {
    /// Whether every loan has an address, so that any thread may use it.
    fn is_held(&self) -> bool;

    /// Whether it is time for [`pause`](Self::pause).
    fn is_due(&self) -> bool;

    /// Lets the runtime at its memory for a moment. The loans may then have other addresses, or none.
    ///
    /// # Safety
    ///
    /// No slice of a loan may be used again after this.
    unsafe fn pause(&self);

    /// Gives the addresses up if holding them for long would do harm. A pause may bring them back.
    ///
    /// # Safety
    ///
    /// As for [`pause`](Self::pause).
    unsafe fn release(&self);

    /// Copies some `bytes` of a loan that has no address.
    ///
    /// # Safety
    ///
    /// They must be whole elements of a view of that loan, and `to` aligned room for them.
    unsafe fn read(&self, loan: usize, bytes: Range<usize>, to: *mut u8);

    /// Overwrites some `bytes` of a loan that has no address.
    ///
    /// # Safety
    ///
    /// As for [`read`](Self::read).
    unsafe fn write(&self, loan: usize, bytes: Range<usize>, from: *const u8);
}

/// One piece of a [`Lender`]'s memory.
#[derive(Debug)]
pub struct Loan {
    pub(crate) number: usize,
    /// For an input: the bytes that the call's outputs span, counted from its own first. Such a view must
    /// go through `Engine::detach`, unless the operation says that it does that itself.
    pub written: Range<isize>,
    /// For an output: whether a derived input reads those very elements.
    pub is_read: bool,
    address: AtomicPtr<u8>,
}

impl Loan {
    /// A loan with no address, that its lender knows by `number`.
    pub const fn new(number: usize) -> Self {
        Self { number, written: 0..0, is_read: false, address: AtomicPtr::new(ptr::null_mut()) }
    }

    /// The number that its lender knows it by.
    pub fn number(&self) -> usize {
        self.number
    }

    /// Where its first byte is, or null.
    pub fn address(&self) -> *mut u8 {
        // Workers join and leave a job through a gate, which orders this.
        self.address.load(Ordering::Relaxed)
    }

    /// Sets what [`address`](Self::address) returns.
    ///
    /// # Safety
    ///
    /// Unless it is null, the address must hold the bytes of every view of this loan. While a call uses
    /// such a view, only its [`Lender`] may change it, as that trait says.
    pub unsafe fn set_address(&self, address: *mut u8) {
        self.address.store(address, Ordering::Relaxed);
    }
}

#[derive(Clone, Copy)]
struct State {
    lender: Option<NonNull<dyn Lender>>,
    is_steady: bool,
}

thread_local! {
    static STATE: Cell<State> = const { Cell::new(State { lender: None, is_steady: false }) };
}

fn with_state<R>(change: impl FnOnce(State) -> State, work: impl FnOnce() -> R) -> R {
    struct Restore<'a>(&'a Cell<State>, State);

    impl Drop for Restore<'_> {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }

    STATE.with(|state| {
        let _restore = Restore(state, state.replace(change(state.get())));
        work()
    })
}

/// Runs `work`, whose operations may use views of the loans of `lender`.
pub fn lend<R>(lender: &dyn Lender, work: impl FnOnce() -> R) -> R {
    // SAFETY: only the lifetime changes, and the pointer is dropped before this function ends.
    let lender = unsafe { std::mem::transmute::<&dyn Lender, NonNull<dyn Lender>>(lender) };
    with_state(|_| State { lender: Some(lender), is_steady: false }, work)
}

/// Runs `work` with no pause in it.
pub(crate) fn steady<R>(work: impl FnOnce() -> R) -> R {
    with_state(|state| State { is_steady: true, ..state }, work)
}

/// Runs `work` that uses only slices, with no pause in it, and on any threads.
pub(crate) fn on_slices<R>(work: impl FnOnce() -> R) -> R {
    with_state(|_| State { lender: None, is_steady: true }, work)
}

/// Asks the lender of this thread's call, if there is one.
pub(crate) fn ask<R>(question: impl FnOnce(&dyn Lender) -> R) -> Option<R> {
    // SAFETY: `lend` keeps the lender alive for as long as it is in the state.
    STATE.get().lender.map(|lender| question(unsafe { lender.as_ref() }))
}

/// Whether a pause could come here.
pub(crate) fn may_pause() -> bool {
    let state = STATE.get();
    state.lender.is_some() && !state.is_steady
}

/// Whether workers may touch the call's views.
pub(crate) fn is_shareable() -> bool {
    ask(|lender| lender.is_held()).unwrap_or(true)
}

/// Whether the lender is waiting for a pause.
pub(crate) fn is_due() -> bool {
    ask(|lender| lender.is_due()).unwrap_or(false)
}

/// Lets the lender move its memory, if it is time, before a stretch that takes as long as reading `bytes`.
///
/// # Safety
///
/// No slice of a lent view may be used again after this.
pub(crate) unsafe fn pause_before(bytes: usize) {
    if may_pause() {
        // SAFETY: the caller has no slice of the lender's memory.
        ask(|lender| unsafe {
            if lender.is_due() {
                lender.pause();
            }
            if bytes > LONGEST_HOLD_BYTES {
                lender.release();
            }
        });
    }
}
