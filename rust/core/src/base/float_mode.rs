//! Running arithmetic in the default floating-point mode: rounding to nearest, with subnormals.
//!
//! The mode belongs to the thread, and any library may have changed it. One that was linked with
//! `-ffast-math` turns on flush-to-zero as it loads.

/// Runs `work` in the default mode, and then gives the thread its own back.
#[inline(always)]
pub fn in_default_mode<R>(work: impl FnOnce() -> R) -> R {
    let own = register::read();
    let is_default = own & register::CONTROL == register::DEFAULT;
    let _restore = (!is_default).then(|| {
        register::write(register::DEFAULT);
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

struct Restore(u64);

impl Drop for Restore {
    #[inline]
    fn drop(&mut self) {
        register::write(self.0);
    }
}

/// MXCSR, whose six lowest bits are flags.
#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    pub const CONTROL: u64 = 0xffc0;
    pub const DEFAULT: u64 = 0x1f80;

    #[inline(always)]
    pub fn read() -> u64 {
        let mut bits = 0_u32;
        // SAFETY: the instruction only stores to `bits`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
        bits.into()
    }

    #[inline(always)]
    pub fn write(bits: u64) {
        // SAFETY: the bits are the default that Rust assumes, or those that the thread came with.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &(bits as u32), options(nostack)) };
    }
}

/// FPCR, which holds no flags.
#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub const CONTROL: u64 = u64::MAX;
    pub const DEFAULT: u64 = 0;

    #[inline(always)]
    pub fn read() -> u64 {
        let bits;
        // SAFETY: the instruction only reads the register.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack, preserves_flags)) };
        bits
    }

    #[inline(always)]
    pub fn write(bits: u64) {
        // SAFETY: the bits are the default that Rust assumes, or those that the thread came with.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack, preserves_flags)) };
    }
}

/// Other processors are left as they are.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub const CONTROL: u64 = 0;
    pub const DEFAULT: u64 = 0;

    pub fn read() -> u64 {
        0
    }

    pub fn write(_: u64) {}
}

#[cfg(all(test, any(target_arch = "x86_64", target_arch = "aarch64")))]
mod tests {
    use std::hint::black_box;
    use std::num::NonZeroUsize;

    use super::{Restore, register};
    use crate::{ElementType, Engine, InstructionSet, Op, Running, View};

    /// Flush-to-zero, and rounding up.
    const MODES: [u64; 2] =
        if cfg!(target_arch = "x86_64") { [0x9fc0, 0x5f80] } else { [1 << 24, 1 << 22] };

    #[test]
    fn results_ignore_the_callers_mode_and_leave_it() {
        let tiny = vec![f32::from_bits(1 << 22); 1 << 22];
        let thirds = vec![1.0_f32 / 3.0; 1 << 20];
        let results = || {
            // A new engine's workers inherit the mode of this thread.
            let engine = Engine::with(NonZeroUsize::new(3).unwrap(), InstructionSet::Avx512);
            let mut mean = Running::new(&engine, Op::Mean, ElementType::F32);
            mean.add(&View::new(&thirds[..1001])).unwrap();
            let exact = engine.exact_sum(&View::new(&tiny)).to_f32();
            let short = engine.sum(black_box(&thirds[..20]));
            let sums = [engine.sum(&tiny), exact, engine.sum(&thirds), short];
            (sums.map(f32::to_bits), mean.result())
        };
        let expected = results();
        assert_eq!(expected.0[..2], [2_f32.powi(-105).to_bits(); 2]);
        for mode in MODES {
            let restore = Restore(register::read());
            register::write(mode);
            let found = (black_box(&results)(), register::read() & register::CONTROL);
            drop(restore);
            assert_eq!(found, (expected, mode));
        }
    }
}
