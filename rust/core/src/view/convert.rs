//! Copying a patch of elements while decoding or widening them, or changing their strides.

use std::marker::PhantomData;

use half::{bf16, f16};
use num_traits::AsPrimitive;

use super::{ByteOrder, Encoding, Patch};
use crate::element::{with_element, with_width};
use crate::simd::{Isa, Native};
use crate::simd::{LINE, Square, Target, halves, lanes, prefetch, prefetch_run, side, vectorized};
use crate::{Element, ElementType};

/// One loop of a copy, with its steps in elements of the source and of the destination.
#[derive(Clone, Copy)]
pub(crate) struct Loop {
    pub len: usize,
    pub from: isize,
    pub to: isize,
}

impl Loop {
    /// The loops that copy `patch` out of a view.
    #[inline]
    pub fn out_of(patch: Patch) -> [Self; 2] {
        let Patch { rows, columns, pitch, .. } = patch;
        [
            Self { len: rows.len, from: rows.stride, to: pitch as isize },
            Self { len: columns.len, from: columns.stride, to: 1 },
        ]
    }

    /// The loops that copy `patch` into a view.
    #[inline]
    pub fn into(patch: Patch) -> [Self; 2] {
        Self::out_of(patch).map(|Self { len, from, to }| Self { len, from: to, to: from })
    }
}

/// Copies from the first address to the second, along rows and columns. Neither need be aligned.
///
/// Its callers must keep every element that the loops reach valid, and the two sides apart.
pub(crate) type Convert = unsafe fn(Target, *const u8, *mut u8, [Loop; 2]);

/// Runs shorter than this gain nothing from vectors.
const SHORT_RUN: usize = 8;

const ROWS_AHEAD: isize = 4;

/// The copy from `from` to a type that it widens to. A mask gives 0 and 1. Swapped bytes can only
/// keep their type.
#[inline]
pub(crate) fn widener(from: ElementType, order: ByteOrder, to: ElementType) -> Convert {
    if from == ElementType::Bool {
        return with_element!(to, T => copy::<Truth<T>>);
    } else if from == to {
        return match order {
            ByteOrder::Native => with_width!(to, T => copy_same::<T>),
            ByteOrder::Swapped => with_width!(to, T => reading::<Same<T>>(order)),
        };
    }
    with_element!(from, F => with_element!(to, T => {
        if const { F::TYPE.widens_to(T::TYPE) && F::TYPE as u8 != T::TYPE as u8 } {
            assert!(order == ByteOrder::Native || size_of::<F>() == 1);
            copy::<Cast<F, T>>
        } else {
            unreachable!("{from} does not widen to {to}")
        }
    }))
}

/// The copy from an `encoding` to its own element type. Bits have no address, and so no such copy.
pub(crate) fn decoder(encoding: Encoding, order: ByteOrder) -> Convert {
    match encoding {
        Encoding::Plain(element) => widener(element, order, element),
        Encoding::Float16 if order == ByteOrder::Native => copy_halves::<FromFloat16>,
        Encoding::Float16 => copy::<SwapBefore<FromFloat16>>,
        Encoding::Bfloat16 => reading::<FromBfloat16>(order),
        Encoding::U8 => reading::<Unsigned<i8, i16>>(order),
        Encoding::U16 => reading::<Unsigned<i16, i32>>(order),
        Encoding::U32 => reading::<Unsigned<i32, i64>>(order),
        Encoding::Bit => unreachable!("see `unpack_bits`"),
    }
}

/// The copy from an element type to a writable `encoding` of it.
#[inline]
pub(super) fn encoder(encoding: Encoding, order: ByteOrder) -> Convert {
    match (encoding, order) {
        // Swapping bytes is its own inverse.
        (Encoding::Plain(element), _) => widener(element, order, element),
        (Encoding::Float16, ByteOrder::Native) => copy_halves::<ToFloat16>,
        (Encoding::Float16, ByteOrder::Swapped) => copy::<SwapAfter<ToFloat16>>,
        (Encoding::Bfloat16, ByteOrder::Native) => copy::<ToBfloat16>,
        (Encoding::Bfloat16, ByteOrder::Swapped) => copy::<SwapAfter<ToBfloat16>>,
        (Encoding::U8 | Encoding::U16 | Encoding::U32 | Encoding::Bit, _) => {
            unreachable!("{encoding} is for inputs only")
        }
    }
}

fn reading<C: Change>(order: ByteOrder) -> Convert {
    match order {
        ByteOrder::Swapped if const { size_of::<C::From>() > 1 } => copy::<SwapBefore<C>>,
        ByteOrder::Native | ByteOrder::Swapped => copy::<C>,
    }
}

/// What a copy does to each element.
trait Change {
    type From: Element;
    type To: Element;
    /// Whether it changes nothing. Only then are reversing and repeating worth vector loops.
    const KEEPS_BITS: bool = false;

    fn apply(value: Self::From) -> Self::To;
}

macro_rules! change {
    ($name:ident $(<$($param:ident: $bound:path),+>)?, |$value:ident: $from:ty| -> $to:ty $body:block
        $(where $($extra:tt)+)?) => {
        struct $name$(<$($param),+>(PhantomData<($($param,)+)>))?;

        impl$(<$($param: $bound),+>)? Change for $name$(<$($param),+>)? $(where $($extra)+)? {
            type From = $from;
            type To = $to;

            #[inline(always)]
            fn apply($value: $from) -> $to $body
        }
    };
}

struct Same<T>(PhantomData<T>);

impl<T: Element> Change for Same<T> {
    type From = T;
    type To = T;
    const KEEPS_BITS: bool = true;

    #[inline(always)]
    fn apply(value: T) -> T {
        value
    }
}

change!(Cast<F: Element, T: Element>, |value: F| -> T { value.as_() } where F: AsPrimitive<T>);
// Java can hold any byte in a `boolean`, so it is never read as a Rust `bool`.
change!(Truth<T: Element>, |flag: i8| -> T { T::from(flag != 0) });
change!(Unsigned<F: Element, T: Element>, |value: F| -> T { T::from_raw(value.to_raw()) });
change!(FromFloat16, |bits: i16| -> f32 { f16::from_bits(bits as u16).to_f32() });
change!(FromBfloat16, |bits: i16| -> f32 { f32::from_bits(u32::from(bits as u16) << 16) });
change!(ToFloat16, |value: f32| -> i16 { f16::from_f32(value).to_bits() as i16 });
change!(ToBfloat16, |value: f32| -> i16 { bf16::from_f32(value).to_bits() as i16 });
change!(SwapBefore<C: Change>, |value: C::From| -> C::To { C::apply(swapped(value)) });
change!(SwapAfter<C: Change>, |value: C::From| -> C::To { swapped(C::apply(value)) });

#[inline(always)]
fn swapped<T: Element>(value: T) -> T {
    T::from_raw(match T::BITS {
        16 => (value.to_raw() as u16).swap_bytes().into(),
        32 => (value.to_raw() as u32).swap_bytes().into(),
        bits => value.to_raw().swap_bytes() >> (64 - bits),
    })
}

/// Makes one loop of two that continue each other.
#[inline(always)]
fn merged([outer, inner]: [Loop; 2]) -> [Loop; 2] {
    let len = inner.len as isize;
    if outer.from == len * inner.from && outer.to == len * inner.to {
        [Loop { len: 1, ..outer }, Loop { len: outer.len * inner.len, ..inner }]
    } else if inner.len == 1 {
        [inner, outer]
    } else {
        [outer, inner]
    }
}

unsafe fn copy<C: Change>(target: Target, from: *const u8, to: *mut u8, loops: [Loop; 2]) {
    let (from, to) = (from.cast::<C::From>(), to.cast::<C::To>());
    let [mut outer, mut inner] = merged(loops);
    let is_unit = inner.len >= SHORT_RUN && inner.from.abs() <= 1 && inner.to.abs() == 1;
    if is_unit && (inner.from == inner.to || C::KEEPS_BITS) {
        // SAFETY: the loops are the caller's.
        return vectorized!(target, _isa => unsafe { copy_runs::<C>(from, to, outer, inner) });
    }
    let widest_step = |steps: Loop| steps.from.abs().max(steps.to.abs());
    if inner.len < SHORT_RUN.min(outer.len) {
        std::mem::swap(&mut outer, &mut inner);
    }
    // A transposition touches a new cache line at each step, on one side or the other. Short
    // stretches of the inner loop let the outer one use up those lines while they are cached, even
    // if a stride that is a power of two puts them all into one cache set.
    let is_far = widest_step(inner) as usize * size_of::<C::From>() >= LINE;
    let stretch = match outer.len {
        1 => inner.len.max(1),
        _ if is_far => SHORT_RUN,
        _ => 256,
    };
    for first in (0..inner.len).step_by(stretch) {
        if is_far {
            let later = first + 2 * stretch..inner.len.min(first + 3 * stretch);
            later.for_each(|step| prefetch(from.wrapping_offset(step as isize * inner.from)));
        }
        for row in 0..outer.len as isize {
            for step in first as isize..inner.len.min(first + stretch) as isize {
                // SAFETY: the caller vouches for every element that the loops reach.
                unsafe {
                    move_one::<C>(
                        from.offset(row * outer.from + step * inner.from),
                        to.offset(row * outer.to + step * inner.to),
                    );
                }
            }
        }
    }
}

/// The copy whose inner loop takes steps of one element, up or down, or repeats its source.
#[inline(always)]
unsafe fn copy_runs<C: Change>(from: *const C::From, to: *mut C::To, outer: Loop, inner: Loop) {
    let last = inner.len - 1;
    for row in 0..outer.len as isize {
        // The processor finds a long run by itself, but not the next short one.
        if inner.len <= 128 && row + ROWS_AHEAD < outer.len as isize {
            prefetch_run(from.wrapping_offset((row + ROWS_AHEAD) * outer.from), inner.len);
            prefetch_run(to.wrapping_offset((row + ROWS_AHEAD) * outer.to), inner.len);
        }
        // SAFETY: the caller vouches for every element that the loops reach. Both runs are taken
        // from their lowest element here, and one is read backwards if their directions differ.
        unsafe {
            let from = from.offset(row * outer.from + inner.from.min(0) * last as isize);
            let to = to.offset(row * outer.to + inner.to.min(0) * last as isize);
            if inner.from == inner.to || !C::KEEPS_BITS {
                for step in 0..inner.len {
                    move_one::<C>(from.add(step), to.add(step));
                }
            } else if inner.from == 0 {
                let value = C::apply(from.read_unaligned());
                for step in 0..inner.len {
                    to.add(step).write_unaligned(value);
                }
            } else {
                for step in 0..inner.len {
                    move_one::<C>(from.add(last - step), to.add(step));
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn move_one<C: Change>(from: *const C::From, to: *mut C::To) {
    // SAFETY: the caller vouches for both addresses, and any bits are a valid element.
    unsafe { to.write_unaligned(C::apply(from.read_unaligned())) }
}

/// The copy to or from float16, with the processor's conversions where there are runs.
unsafe fn copy_halves<C: Change>(target: Target, from: *const u8, to: *mut u8, loops: [Loop; 2]) {
    let [outer, inner] = merged(loops);
    let is_run = inner.from == 1 && inner.to == 1;
    let is_widening = size_of::<C::From>() == 2;
    let mut done = 0;
    for row in (0..outer.len as isize).filter(|_| is_run) {
        let from = from.cast::<C::From>().wrapping_offset(row * outer.from);
        let to = to.cast::<C::To>().wrapping_offset(row * outer.to);
        // SAFETY: the caller vouches for both runs.
        done = unsafe { halves(target, is_widening, from.cast(), to.cast(), inner.len) };
    }
    // SAFETY: these are the rest of the caller's loops.
    unsafe { copy_rest::<C>(target, from, to, [outer, inner], [0, done]) }
}

/// The copy that changes nothing but the strides. It transposes in vectors.
unsafe fn copy_same<T: Element>(target: Target, from: *const u8, to: *mut u8, loops: [Loop; 2]) {
    let [mut outer, mut inner] = loops;
    if inner.from == 1 && outer.to == 1 {
        std::mem::swap(&mut outer, &mut inner);
    }
    let is_aligned = from.cast::<T>().is_aligned() && to.cast::<T>().is_aligned();
    let is_transposed = outer.from == 1 && inner.to == 1 && outer.len >= 4 && inner.len >= 16;
    // SAFETY: the squares and the two rests are parts of the caller's loops.
    unsafe {
        if const { size_of::<T>() >= 4 } && is_transposed && is_aligned {
            let [rows, columns] = vectorized!(narrow target, isa => {
                transpose::<_, T>(isa, from.cast(), to.cast(), outer, inner)
            });
            let done = Loop { len: rows, ..outer };
            copy_rest::<Same<T>>(target, from, to, [done, inner], [0, columns]);
            copy_rest::<Same<T>>(target, from, to, [outer, inner], [rows, 0]);
        } else {
            copy::<Same<T>>(target, from, to, loops);
        }
    }
}

/// Copies whole squares, a cache line of the destination at a time. Returns how far they reach.
#[inline(always)]
unsafe fn transpose<S: fearless_simd::Simd, T: Element>(
    isa: Native<S>,
    from: *const T,
    to: *mut T,
    outer: Loop,
    inner: Loop,
) -> [usize; 2] {
    let (side, lanes, line) =
        (side::<Native<S>, T>(), lanes::<Native<S>, T>(), LINE / size_of::<T>());
    let (rows, columns) = (outer.len - outer.len % side, inner.len - inner.len % line);
    for first in (0..columns).step_by(line) {
        for row in (0..rows).step_by(side) {
            // Each step asks for its share of the next strip.
            let (skipped, along) = (row % line, row - row % line);
            for column in first + line + skipped..first + line + skipped + side {
                prefetch(from.wrapping_offset(column as isize * inner.from).wrapping_add(along));
            }
            for column in (first..first + line).step_by(lanes) {
                let start = |lane| from.wrapping_offset((column + lane) as isize * inner.from);
                // SAFETY: the square lies inside the caller's loops, on both sides, and is aligned.
                unsafe {
                    let square = Square::<_, T>::load(isa, |lane| start(lane).wrapping_add(row));
                    for (step, &values) in square.columns[..side].iter().enumerate() {
                        let to = to.offset((row + step) as isize * outer.to).add(column);
                        isa.store(values, std::slice::from_raw_parts_mut(to, lanes));
                    }
                }
            }
        }
    }
    [rows, columns]
}

/// Copies what is left of the loops after the steps that are `done`.
unsafe fn copy_rest<C: Change>(
    target: Target,
    from: *const u8,
    to: *mut u8,
    mut loops: [Loop; 2],
    done: [usize; 2],
) {
    let (mut from, mut to) = (from.cast::<C::From>(), to.cast::<C::To>());
    for (steps, done) in loops.iter_mut().zip(done) {
        steps.len -= done;
        from = from.wrapping_offset(done as isize * steps.from);
        to = to.wrapping_offset(done as isize * steps.to);
    }
    if loops.iter().all(|steps| steps.len > 0) {
        // SAFETY: the loops are a part of the caller's.
        unsafe { copy::<C>(target, from.cast(), to.cast(), loops) }
    }
}
