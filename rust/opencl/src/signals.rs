//! Keeps drivers from taking over the process's signal handlers.
//!
//! As PoCL starts, it and its LLVM replace the handlers of fifteen signals. A JVM runs on its own:
//! under PoCL's, an integer division by zero in Java is skipped instead of throwing. The kernels
//! need none of the new handlers, as they never divide by zero.

/// Runs `work`, and then puts back the handlers that it replaced.
#[cfg(unix)]
pub(crate) fn keeping_handlers<T>(work: impl FnOnce() -> T) -> T {
    use std::ptr::{null, null_mut};
    use std::sync::Mutex;

    fn action_of(signal: libc::c_int) -> libc::sigaction {
        // SAFETY: zeros are a valid `sigaction`, and with no new action the call only reads.
        unsafe {
            let mut action = std::mem::zeroed();
            libc::sigaction(signal, null(), &mut action);
            action
        }
    }

    // Or one thread could take a driver's handlers, installed by another, for the ones to keep.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = tilefold::backend::lock(&TURN);

    let before: Vec<_> = (1..32).map(|signal| (signal, action_of(signal))).collect();
    let result = work();
    for (signal, action) in before {
        if action_of(signal).sa_sigaction != action.sa_sigaction {
            // SAFETY: this is the action that the process had a moment ago.
            unsafe { libc::sigaction(signal, &action, null_mut()) };
        }
    }
    result
}

/// Runs `work`. Only Unix has these handlers.
#[cfg(not(unix))]
pub(crate) fn keeping_handlers<T>(work: impl FnOnce() -> T) -> T {
    work()
}
