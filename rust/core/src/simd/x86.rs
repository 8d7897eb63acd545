//! The x86-64 intrinsics that portable operations can't stand in for.

use std::arch::x86_64::*;

use bytemuck::{Pod, cast, cast_slice, pod_read_unaligned};
use fearless_simd::{Level, kernel, prelude::*};

use super::{InstructionSet, Isa, Pair};
use crate::base::*;

pub(super) fn best_level(ceiling: InstructionSet) -> Level {
    let found = Level::new();
    let allowed = |set| ceiling >= set || cfg!(tested_without_sse2) && set == InstructionSet::Avx2;
    let avx512 = found.as_avx512().filter(|_| allowed(InstructionSet::Avx512));
    let avx2 = found.as_avx2().filter(|_| allowed(InstructionSet::Avx2));
    (avx512.map(Level::Avx512))
        .or(avx2.map(Level::Avx2))
        .or(found.as_sse2().map(Level::Sse2))
        .expect("every x86-64 processor has SSE2")
}

/// The interleaving of a transposition, in the 256-bit and 512-bit vectors of the hardware.
#[inline(always)]
pub(super) fn zip<I: Isa, T: Element>(isa: I, unit: usize, pair: Pair<I, T>) -> Option<Pair<I, T>> {
    let (a, b) = (pair[0].as_slice(), pair[1].as_slice());
    match (isa.simd().level(), I::Bytes::LEN) {
        (Level::Avx2(avx2), 32) => {
            let [low, high] = zip_256(avx2, unit, register(a), register(b));
            Some([isa.load(cast_slice(&[low])), isa.load(cast_slice(&[high]))])
        }
        (Level::Avx512(avx512), 64) => {
            let [low, high] = zip_512(avx512, unit, register(a), register(b));
            Some([isa.load(cast_slice(&[low])), isa.load(cast_slice(&[high]))])
        }
        _ => None,
    }
}

/// Compresses 4-byte or 8-byte lanes on AVX2. The portable form turns the bits into a vector and
/// back, and clears the unused lanes, which doubles the work.
#[inline(always)]
pub(super) fn compress_lanes<I: Isa, T: Element>(
    isa: I,
    values: I::Vector<T>,
    bits: u64,
) -> Option<I::Vector<T>> {
    static WORDS: Patterns<256> = Patterns::new(1);
    static PAIRS: Patterns<16> = Patterns::new(2);

    let (Level::Avx2(_), 32, 4 | 8) = (isa.simd().level(), I::Bytes::LEN, size_of::<T>()) else {
        return None;
    };
    let bits = bits as usize;
    let pattern = if size_of::<T>() == 4 { WORDS.0[bits % 256] } else { PAIRS.0[bits % 16] };
    // SAFETY: the level has the instruction.
    let packed = unsafe { _mm256_permutevar8x32_epi32(register(values.as_slice()), cast(pattern)) };
    Some(isa.load(cast_slice(&[packed])))
}

/// Converts float16s in vectors, if `isa` can. The `half` crate makes a call for each vector, which
/// takes thrice as long.
#[inline(always)]
pub(crate) fn widen_halves<I: Isa>(isa: I, halves: [u16; 32]) -> Option<[f32; 32]> {
    // SAFETY: both levels include the conversions.
    unsafe {
        match isa.simd().level() {
            Level::Avx512(_) => {
                let [a, b]: [__m256i; 2] = cast(halves);
                Some(cast([_mm512_cvtph_ps(a), _mm512_cvtph_ps(b)]))
            }
            Level::Avx2(_) => {
                let [a, b, c, d]: [__m128i; 4] = cast(halves);
                let low = [_mm256_cvtph_ps(a), _mm256_cvtph_ps(b)];
                Some(cast([low, [_mm256_cvtph_ps(c), _mm256_cvtph_ps(d)]]))
            }
            _ => None,
        }
    }
}

/// The reverse of [`widen_halves`], to nearest even.
#[inline(always)]
pub(crate) fn narrow_to_halves<I: Isa>(isa: I, floats: [f32; 32]) -> Option<[u16; 32]> {
    isa.simd().level().as_avx2()?;
    let (floats, mut halves): ([__m256; 4], [__m128i; 4]) = (cast(floats), cast([0_u16; 32]));
    for (halves, floats) in halves.iter_mut().zip(floats) {
        // SAFETY: AVX2's level includes the conversions.
        *halves = unsafe { _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(floats) };
    }
    Some(cast(halves))
}

/// `if a < b { a } else { b }` for floats, which is x86's `min`. The compiler fails to see that for
/// AVX-512, and `fearless_simd` doesn't promise what its own `min` does with NaN and zeros.
#[inline(always)]
pub(super) fn pick_lesser<I: Isa, T: Element>([a, b]: Pair<I, T>) -> Option<I::Vector<T>> {
    let (simd, a, b) = (a.token(), a.as_slice(), b.as_slice());
    macro_rules! with {
        ($min:ident) => {{
            // SAFETY: the level has vectors of this width.
            let lesser = unsafe { $min(register(a), register(b)) };
            Some(SimdBase::from_slice(simd, cast_slice(&[lesser])))
        }};
    }
    match (simd.level(), I::Bytes::LEN, size_of::<T>()) {
        (Level::Avx512(_), 64, 4) => with!(_mm512_min_ps),
        (Level::Avx512(_), 64, 8) => with!(_mm512_min_pd),
        (Level::Avx2(_), 32, 4) => with!(_mm256_min_ps),
        (Level::Avx2(_), 32, 8) => with!(_mm256_min_pd),
        _ => None,
    }
}

/// The sum of the products, or of the squared differences, of the first bytes, and how many those are. The
/// compiler would use half of each multiplication of pairs.
#[inline(always)]
pub fn sum_byte_terms<I: Isa, const SQUARES: bool>(
    isa: I,
    a: &[i8],
    b: &[i8],
) -> Option<(i32, usize)> {
    macro_rules! with {
        ($len:literal, $widen:ident, $minus:ident, $pairs:ident, $plus:ident) => {{
            let (mut sums, a) = (cast([0_i16; $len]), a.as_chunks::<$len>().0);
            for (a, b) in a.iter().zip(b.as_chunks::<$len>().0) {
                // SAFETY: the level has these instructions.
                unsafe {
                    let (a, b) = ($widen(cast(*a)), $widen(cast(*b)));
                    let (a, b) = if SQUARES { ($minus(a, b), $minus(a, b)) } else { (a, b) };
                    sums = $plus(sums, $pairs(a, b));
                }
            }
            let sums: [i32; $len / 2] = cast(sums);
            Some((sums.into_iter().fold(0, i32::wrapping_add), a.len() * $len))
        }};
    }
    match isa.simd().level() {
        Level::Avx512(_) => {
            with!(32, _mm512_cvtepi8_epi16, _mm512_sub_epi16, _mm512_madd_epi16, _mm512_add_epi32)
        }
        Level::Avx2(_) => {
            with!(16, _mm256_cvtepi8_epi16, _mm256_sub_epi16, _mm256_madd_epi16, _mm256_add_epi32)
        }
        _ => None,
    }
}

/// For each set of lanes, the 32-bit words that they are made of.
#[repr(align(32))]
struct Patterns<const SETS: usize>([[u32; 8]; SETS]);

impl<const SETS: usize> Patterns<SETS> {
    const fn new(words_per_lane: usize) -> Self {
        let mut patterns = [[0; 8]; SETS];
        let mut set = 0;
        while set < SETS {
            let (mut word, mut kept) = (0, 0);
            while word < 8 {
                patterns[set][kept] = word as u32;
                kept += set >> (word / words_per_lane) & 1;
                word += 1;
            }
            set += 1;
        }
        Self(patterns)
    }
}

#[inline(always)]
fn register<R: Pod, T: Pod>(lanes: &[T]) -> R {
    pod_read_unaligned(cast_slice(lanes))
}

kernel!(
    #[inline(always)]
    fn zip_256(avx2: Avx2, unit: usize, a: __m256, b: __m256) -> [__m256; 2] {
        if unit == 8 {
            let (a, b) = (cast(a), cast(b));
            cast([_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b)])
        } else {
            [_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b)]
        }
    }
);

kernel!(
    #[inline(always)]
    fn zip_512(avx512: Avx512, unit: usize, a: __m512, b: __m512) -> [__m512; 2] {
        if unit == 4 {
            return [_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b)];
        }
        let (a, b) = (cast(a), cast(b));
        cast(if unit == 8 {
            [_mm512_unpacklo_pd(a, b), _mm512_unpackhi_pd(a, b)]
        } else {
            [
                _mm512_permutex2var_pd(a, _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13), b),
                _mm512_permutex2var_pd(a, _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15), b),
            ]
        })
    }
);
