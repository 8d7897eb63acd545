//! Running arithmetic in the default floating-point mode: rounding to nearest, with subnormals.
//!
//! The mode belongs to the thread, and any library may have changed it. One that was linked with
//! `-ffast-math` turns on flush-to-zero as it loads.

/// The bits of the register that hold the mode. The six lowest of MXCSR are flags, and FPCR has none.
const CONTROL: u32 = if cfg!(target_arch = "x86_64") { 0xffc0 } else { u32::MAX };
const DEFAULT: u32 = if cfg!(target_arch = "x86_64") { 0x1f80 } else { 0 };

/// Runs `work` in the default mode, and then gives the thread its own back.
#[inline(always)]
pub fn in_default_mode<R>(work: impl FnOnce() -> R) -> R {
    let own = read();
    let _restore = (own & CONTROL != DEFAULT).then(|| {
        write(DEFAULT);
        Restore(own)
    });
    apart(work)
}

/// The compiler takes arithmetic to be independent of the mode, and would move it across a switch.
/// It can't move it out of a call.
#[inline(never)]
fn apart<R>(work: impl FnOnce() -> R) -> R {
    std::hint::black_box(());
    work()
}

struct Restore(u32);

impl Drop for Restore {
    fn drop(&mut self) {
        write(self.0);
    }
}

/// MXCSR, or FPCR, whose upper half is zero. Other processors are left as they are.
#[inline(always)]
#[allow(unused, reason = "it depends on the processor")]
fn read() -> u32 {
    let mut bits = DEFAULT;
    // SAFETY: the instruction only copies the register to `bits`.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("mrs {:x}, fpcr", out(reg) bits, options(nostack, preserves_flags));
    }
    bits
}

#[inline(always)]
#[allow(unused, reason = "it depends on the processor")]
fn write(bits: u32) {
    // SAFETY: the bits are the default that Rust assumes, or those that the thread came with.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        std::arch::asm!("ldmxcsr [{}]", in(reg) &bits, options(nostack));
        #[cfg(target_arch = "aarch64")]
        std::arch::asm!("msr fpcr, {}", in(reg) u64::from(bits), options(nostack, preserves_flags));
    }
}

#[cfg(all(test, any(target_arch = "x86_64", target_arch = "aarch64")))]
mod tests;
