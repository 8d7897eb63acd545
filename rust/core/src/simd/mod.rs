//! Choosing an instruction set, and the few vector steps that `fearless_simd` lacks.

mod ahead;
mod exp;
mod floating;
pub(crate) mod formulas;
mod pack;
#[cfg(all(test, target_arch = "x86_64", not(tested_with_avx512)))]
pub(crate) mod tests;
mod transpose;
#[cfg(target_arch = "x86_64")]
mod x86;

use fearless_simd::{Level, prelude::*};

use crate::base::*;

pub use exp::softmax_text;
#[cfg(target_arch = "x86_64")]
pub(crate) use x86::{narrow_to_halves, sum_byte_terms, widen_halves};
pub(crate) use {
    ahead::*, exp::*, floating::Variable, formulas::unbiased_log, pack::*, transpose::*,
};

/// The vector instructions that kernels may use, from the narrowest to the widest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum InstructionSet {
    /// 128-bit vectors: SSE2 on x86-64 and NEON on AArch64.
    Baseline,
    /// 256-bit vectors.
    Avx2,
    /// 512-bit vectors, with the extensions of Ice Lake and Zen 4.
    Avx512,
}

/// An instruction set that this processor is known to have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub level: Level,
    /// Whether to run the 512-bit shapes on AVX2.
    #[cfg(test)]
    #[cfg_attr(any(tested_with_avx512, not(target_arch = "x86_64")), allow(dead_code))]
    pub wide: bool,
}

impl Target {
    pub fn detect(ceiling: InstructionSet) -> Self {
        #[cfg(target_arch = "x86_64")]
        let level = x86::best_level(ceiling);
        #[cfg(not(target_arch = "x86_64"))]
        let (level, _) = (Level::baseline(), ceiling);
        Self {
            level,
            #[cfg(test)]
            wide: false,
        }
    }

    /// The same level, but AVX2 in place of AVX-512.
    pub fn narrow_level(self) -> Level {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.level.as_avx2() {
            return Level::Avx2(avx2);
        }
        self.level
    }

    pub fn instruction_set(self) -> InstructionSet {
        match self.level {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512(_) => InstructionSet::Avx512,
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => InstructionSet::Avx2,
            _ => InstructionSet::Baseline,
        }
    }
}

/// An instruction set and a vector width, as a type. Inner loops are generic over it.
pub(crate) trait Isa: Copy {
    type Simd: Simd;
    type Bytes: SimdInt<Self::Simd, Element = u8>;
    type Vector<T: Element>: SimdBase<Self::Simd, Element = T, ByteVector = Self::Bytes>;

    fn simd(self) -> Self::Simd;

    #[inline(always)]
    fn splat<T: Element>(self, value: T) -> Self::Vector<T> {
        SimdBase::splat(self.simd(), value)
    }

    /// Loads the start of `values`.
    #[inline(always)]
    fn load<T: Element>(self, values: &[T]) -> Self::Vector<T> {
        SimdBase::from_slice(self.simd(), &values[..Self::Vector::<T>::LEN])
    }

    /// Loads a vector without making a reference to it.
    ///
    /// # Safety
    ///
    /// That many elements must be readable, though they need not be aligned.
    #[inline(always)]
    unsafe fn read<T: Element>(self, from: *const T) -> Self::Vector<T> {
        let mut vector = self.splat(T::ZERO);
        let to = vector.as_mut_slice().as_mut_ptr().cast::<u8>();
        // SAFETY: the caller vouches for the source.
        unsafe { to.copy_from_nonoverlapping(from.cast(), Self::Bytes::LEN) };
        vector
    }

    /// Overwrites the start of `values`.
    #[inline(always)]
    fn store<T: Element>(self, vector: Self::Vector<T>, values: &mut [T]) {
        vector.store_slice(&mut values[..Self::Vector::<T>::LEN]);
    }
}

/// Two vectors.
type Pair<I, T> = [<I as Isa>::Vector<T>; 2];

/// The number of `T`s in a vector.
pub(crate) const fn lanes<I: Isa, T: Element>() -> usize {
    I::Vector::<T>::LEN
}

/// The number of bytes in the widest vector of any instruction set.
pub(crate) const WIDEST: usize = 64;

/// The vectors that `S` has in hardware.
#[derive(Clone, Copy)]
pub(crate) struct Native<S>(pub S);

impl<S: Simd> Isa for Native<S> {
    type Simd = S;
    type Bytes = S::u8s;
    type Vector<T: Element> = T::Native<S>;

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }
}

/// Evaluates `$body` with `$isa` as the [`Isa`] of a [`Target`], and its instructions enabled.
/// They are enabled only in code that is inlined here, so inner loops are `#[inline(always)]`.
/// `$body` borrows what it names, so a loop should copy its numbers first: it can't keep borrowed ones in
/// registers.
///
/// After the word `narrow`, vectors have 256 bits at most, for a loop that can't fill wider ones or
/// is not worth a copy in them. After `wide if`, a condition decides.
macro_rules! vectorized {
    (@on $simd:ident as $($shape:ident)::+, $isa:ident => $body:expr) => {{
        let $isa = $crate::simd::$($shape)::+($simd);
        fearless_simd::Simd::vectorize($simd, #[inline(always)] || $body)
    }};
    (narrow $target:expr, $isa:ident => $body:expr) => {{
        use fearless_simd::Level;
        match $target.narrow_level() {
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(simd) => $crate::simd::vectorized!(@on simd as Native, $isa => $body),
            #[cfg(all(target_arch = "x86_64", not(tested_without_sse2)))]
            Level::Sse2(simd) => $crate::simd::vectorized!(@on simd as Native, $isa => $body),
            #[cfg(target_arch = "aarch64")]
            Level::Neon(simd) => $crate::simd::vectorized!(@on simd as Native, $isa => $body),
            #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
            Level::Fallback(simd) => $crate::simd::vectorized!(@on simd as Native, $isa => $body),
            #[allow(unreachable_patterns, reason = "some processors have one level only")]
            _ => unreachable!("`Target::detect` picks no other level"),
        }
    }};
    (wide if $is_wide:expr, $target:expr, $isa:ident => $body:expr) => {
        match $target.level {
            #[cfg(all(test, target_arch = "x86_64", not(tested_with_avx512)))]
            fearless_simd::Level::Avx2(simd) if $target.wide && $is_wide => {
                $crate::simd::vectorized!(@on simd as tests::Wide, $isa => $body)
            }
            #[cfg(all(target_arch = "x86_64", not(tested_without_avx512)))]
            fearless_simd::Level::Avx512(simd) if $is_wide => {
                $crate::simd::vectorized!(@on simd as Native, $isa => $body)
            }
            _ => $crate::simd::vectorized!(narrow $target, $isa => $body),
        }
    };
    ($target:expr, $isa:ident => $body:expr) => {
        $crate::simd::vectorized!(wide if true, $target, $isa => $body)
    };
}

pub(crate) use vectorized;

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T0);
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the instruction never faults, and changes no register or memory.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address,
            options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}

/// Prefetches the `len` elements from `start`.
#[inline(always)]
pub(crate) fn prefetch_run<T>(start: *const T, len: usize) {
    for line in 0..(len * size_of::<T>()).div_ceil(LINE) {
        prefetch(start.wrapping_byte_add(line * LINE));
    }
}

/// Other processors convert halves one at a time.
#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn widen_halves<I: Isa>(_: I, _: [u16; 32]) -> Option<[f32; 32]> {
    None
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn narrow_to_halves<I: Isa>(_: I, _: [f32; 32]) -> Option<[u16; 32]> {
    None
}

#[cfg(not(target_arch = "x86_64"))]
pub fn sum_byte_terms<I: Isa, const SQUARES: bool>(
    _: I,
    _: &[i8],
    _: &[i8],
) -> Option<(i32, usize)> {
    None
}

/// As [`prefetch_run`], but only as far as the second cache.
#[inline(always)]
pub(crate) fn prefetch_later<T>(start: *const T, len: usize) {
    for line in 0..(len * size_of::<T>()).div_ceil(LINE) {
        let address = start.wrapping_byte_add(line * LINE);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: as in `prefetch`.
        unsafe {
            std::arch::x86_64::_mm_prefetch(address.cast(), std::arch::x86_64::_MM_HINT_T1);
        }
        #[cfg(not(target_arch = "x86_64"))]
        prefetch(address);
    }
}

/// Moves the lanes whose bits are set to the front, in order. The other lanes are unspecified.
#[inline(always)]
pub(crate) fn compress_lanes<I: Isa, T: Element>(
    isa: I,
    values: I::Vector<T>,
    bits: u64,
) -> I::Vector<T> {
    #[cfg(target_arch = "x86_64")]
    if let Some(packed) = x86::compress_lanes(isa, values, bits) {
        return packed;
    }
    values.compress(SimdMask::from_bitmask(isa.simd(), bits))
}

/// `a` in the lanes where it is less than `b`, and `b` elsewhere: beside a NaN or an equal too.
#[inline(always)]
pub(crate) fn pick_lesser<I: Isa, T: Element>(a: I::Vector<T>, b: I::Vector<T>) -> I::Vector<T> {
    #[cfg(target_arch = "x86_64")]
    if let Some(lesser) = x86::pick_lesser::<I, T>([a, b]) {
        return lesser;
    }
    a.simd_lt(b).select(a, b)
}

#[inline(always)]
pub(crate) fn xor<I: Isa, T: Element>(a: I::Vector<T>, b: I::Vector<T>) -> I::Vector<T> {
    Bytes::from_bytes(a.to_bytes() ^ b.to_bytes())
}

/// The products of `a` and `b`, or the squares of their differences.
#[inline(always)]
pub(crate) fn terms<I: Isa, T: Element, const SQUARES: bool>([a, b]: Pair<I, T>) -> I::Vector<T> {
    if SQUARES { (a - b) * (a - b) } else { a * b }
}

/// A bit for each of `flags`, which is set where it is zero.
#[inline(always)]
pub(crate) fn zero_bits<I: Isa>(isa: I, flags: &[i8; 64]) -> u64 {
    let mut zeros = 0;
    for first in (0..64).step_by(lanes::<I, i8>()) {
        zeros |= isa.load(&flags[first..]).simd_eq(isa.splat(0_i8)).to_bitmask() << first;
    }
    zeros
}
