//! The arrays of a call that have no copy: pinned for as long as the [`Permit`] lasts, and otherwise
//! read and written in the pieces that the core asks for.

use std::time::{Duration, Instant};
use std::{cell::Cell, cell::RefCell, ops::Range, ptr, sync::OnceLock};

use tilefold::backend::{Lender, Zeros, try_push};

use super::permit::{self, Collector::WorksAround, Permit};
use crate::{env::*, operand::Part, settings::AccessMode};

/// How long a collection may have to wait for a call, apart from the task that is running then.
const LONGEST_PIN: Duration = Duration::from_millis(20);

/// A request for a piece takes as long as copying this many bytes to new memory.
const REQUEST_BYTES: usize = 64;

/// Whether the JVM answers a pin with a copy, as it does under `-Xcheck:jni`. That takes time for the
/// whole array, and writing it back would undo what other threads wrote beside the output.
static PINS_ARE_COPIES: OnceLock<bool> = OnceLock::new();

/// Dropping this releases the pins, even during a panic.
pub struct Arrays<'a> {
    env: Env,
    mode: AccessMode,
    parts: &'a [Part],
    first_output: usize,
    /// It is there while the arrays are pinned.
    permit: Cell<Option<Permit>>,
    /// When the core first asked whether a pause is due, since the last one.
    since: Cell<Option<Instant>>,
    /// The inputs that were copied whole.
    tables: RefCell<Vec<Zeros>>,
}

impl<'a> Arrays<'a> {
    /// Takes charge of the `parts` that have no address yet.
    pub fn new(env: Env, mode: AccessMode, parts: &'a [Part], first_output: usize) -> Self {
        let (permit, since, tables) = Default::default();
        let arrays = Self { env, mode, parts, first_output, permit, since, tables };
        arrays.hold();
        arrays
    }

    /// Pins the arrays if it may.
    fn hold(&self) {
        let request = || Permit::request(self.env, self.mode, || self.pin());
        self.permit.set(if self.may_pin() { request() } else { None });
    }

    fn may_pin(&self) -> bool {
        let is_read_only = self.first_output == self.parts.len();
        PINS_ARE_COPIES.get() != Some(&true) || self.mode == AccessMode::Pin && is_read_only
    }

    /// Pins every array that has no address, or none.
    fn pin(&self) -> bool {
        for part in self.parts.iter().filter(|part| part.loan.address().is_null()) {
            let Some(JavaArray(array, _)) = part.array else { continue };
            // SAFETY: until `unpin`, this thread makes only such calls: the core reads and writes
            // through the lender only what has no address.
            let (elements, is_copy) = unsafe { self.env.pin(array) };
            if !elements.is_null() {
                part.pinned.set(elements);
                // SAFETY: the part is inside its array, and the call has not begun or is pausing.
                unsafe { part.loan.set_address(elements.wrapping_add(part.start)) };
                if PINS_ARE_COPIES.get().is_none() {
                    PINS_ARE_COPIES.get_or_init(|| is_copy || self.moves(array, elements));
                }
            }
            // Some JVMs copy only certain arrays.
            if elements.is_null() || is_copy || !self.may_pin() {
                self.unpin(false);
                self.env.clear_exception();
                return false;
            }
        }
        true
    }

    /// Whether a second pin has another address. `-Xcheck:jni` copies without saying so.
    #[cold]
    fn moves(&self, array: Object, elements: *mut u8) -> bool {
        // SAFETY: pins may nest, and this one is released at once.
        unsafe {
            let (again, _) = self.env.pin(array);
            if !again.is_null() {
                self.env.unpin(array, again, false);
            }
            again != elements
        }
    }

    fn unpin(&self, was_used: bool) {
        for (index, part) in self.parts.iter().enumerate().rev() {
            let elements = part.pinned.replace(ptr::null_mut());
            if let (Some(JavaArray(array, _)), false) = (part.array, elements.is_null()) {
                // SAFETY: the call is pausing or has ended, and the elements are from one pin of the array.
                unsafe {
                    part.loan.set_address(ptr::null_mut());
                    self.env.unpin(array, elements, was_used && index >= self.first_output);
                }
            }
        }
    }

    fn let_go(&self) {
        if let Some(permit) = self.permit.take() {
            self.unpin(true);
            permit.give_back(self.env);
        }
    }
}

impl Drop for Arrays<'_> {
    fn drop(&mut self) {
        self.let_go();
    }
}

// SAFETY: only `pause`, `release` and `drop` change an address, and `read` gives one only to an input.
unsafe impl Lender for Arrays<'_> {
    fn is_held(&self) -> bool {
        self.parts.iter().all(|part| !part.loan.address().is_null())
    }

    fn is_due(&self) -> bool {
        let is_free = self.permit.get().is_some() && permit::known() == Some(WorksAround);
        if self.mode != AccessMode::Auto || is_free {
            return false;
        }
        let now = Instant::now();
        let since = self.since.get().unwrap_or(now);
        self.since.set(Some(since));
        now - since >= LONGEST_PIN
    }

    unsafe fn pause(&self) {
        self.let_go();
        self.hold();
        self.since.set(None);
    }

    unsafe fn release(&self) {
        if self.mode == AccessMode::Auto && self.permit.get().is_some() {
            self.let_go();
            if permit::collector(self.env) == WorksAround {
                self.hold();
            }
        }
    }

    /// Also copies an input whole, once the requests for its pieces have taken as long as that would. So a
    /// gather costs at most twice the better of the two ways. One that finds no room goes on being fetched.
    unsafe fn read(&self, loan: usize, bytes: Range<usize>, to: *mut u8) {
        debug_assert!(self.permit.get().is_none());
        let part = &self.parts[loan];
        // SAFETY: the loan has no address, so nothing is pinned. The caller vouches for the rest.
        unsafe { part.copy::<READ>(self.env, bytes, to) };
        part.requests.set(part.requests.get() + 1);
        if loan < self.first_output
            && part.loan.written.is_empty()
            && part.requests.get() == part.len / REQUEST_BYTES + 2
            && let Ok(mut table) = Zeros::new::<u8>(part.len)
            && let copy = table.items().as_mut_ptr()
            && try_push(&mut self.tables.borrow_mut(), table).is_ok()
        {
            // SAFETY: the copy gets all its bytes and outlives the call, and the loan is only read.
            unsafe {
                part.copy::<READ>(self.env, 0..part.len, copy);
                part.loan.set_address(copy);
            }
        }
    }

    unsafe fn write(&self, loan: usize, bytes: Range<usize>, from: *const u8) {
        debug_assert!(self.permit.get().is_none() && loan >= self.first_output);
        // SAFETY: as for `read`.
        unsafe { self.parts[loan].copy::<WRITE>(self.env, bytes, from.cast_mut()) }
    }
}
