//! Decoding, encoding and converting elements.

use half::{bf16, f16};
use num_traits::AsPrimitive;

use super::{layout::*, map::*, moves::*};
use crate::base::ElementType::{self, Bool, I8};
use crate::{base::*, simd::*};

/// The maps that lead from one form of an element to another.
#[derive(Clone, Copy)]
pub(crate) struct Conversion {
    width: usize,
    maps: [Option<Map>; 3],
}

impl Conversion {
    /// From elements as they are stored, but for bits, which have no address.
    #[inline(always)]
    pub fn reading(encoding: Encoding, order: ByteOrder, to: ElementType) -> Self {
        let (width, own) = (encoding.width(), encoding.element_type());
        Self { width, maps: [swap(width, order), decoder(encoding), cast(own, to)] }
    }

    /// To elements as they are stored.
    #[inline(always)]
    pub fn writing(from: ElementType, encoding: Encoding, order: ByteOrder) -> Self {
        let (width, own) = (encoding.width(), encoding.element_type());
        Self { width: from.width(), maps: [cast(from, own), encoder(encoding), swap(width, order)] }
    }

    /// # Safety
    ///
    /// As for [`Matrix::copy_to`].
    #[inline(always)]
    pub unsafe fn apply(self, target: Target, shape: Shape, from: Matrix, to: Matrix) {
        // SAFETY: the matrices are the caller's.
        unsafe {
            match self.maps {
                [None, None, None] => from.copy_to(to, target, self.width, shape),
                [Some(map), None, None] | [None, Some(map), None] | [None, None, Some(map)] => {
                    map.apply(target, shape, to, &[from])
                }
                _ => self.apply_several(target, shape, from, to),
            }
        }
    }

    #[inline(never)]
    unsafe fn apply_several(mut self, target: Target, shape: Shape, from: Matrix, to: Matrix) {
        let map = self.maps.iter_mut().rev().find_map(Option::take).expect("there are several");
        let width = self.maps.iter().flatten().last().expect("there are several").width(0);
        let mut room = Scratch::default();
        let is_crossed = from.strides[0].abs() < from.strides[1].abs();
        for_each_block(shape, is_crossed, STAGE / 2, |corner, shape| {
            let bytes = room.take_bytes(shape[0] * shape[1] * width);
            let between = Matrix::rows(bytes.as_mut_ptr(), shape[1]);
            // SAFETY: the room holds the block, which is a part of the caller's matrices.
            unsafe {
                self.apply(target, shape, from.from(corner, self.width), between);
                map.apply(target, shape, to.from(corner, map.width(0)), &[between]);
            }
        });
    }
}

/// Converts as Rust's `as` does, unless the bits stay. A mask is any byte, and true unless it is zero.
pub(crate) fn cast(from: ElementType, to: ElementType) -> Option<Map> {
    (from != to && (from, to) != (I8, Bool)).then(|| changing_cast(from, to))
}

fn changing_cast(from: ElementType, to: ElementType) -> Map {
    fn number<F: Element + AsPrimitive<T>, T: Element>() -> Map {
        if const { F::TYPE as u8 == T::TYPE as u8 } {
            unreachable!("the types differ")
        } else if const { F::TYPE.is_float() && !T::TYPE.is_float() } {
            unreachable!("it has a map of its own")
        } else {
            map!(|value: F| -> T { value.as_() })
        }
    }
    match (from, to) {
        // Java can hold any byte in a `boolean`, so it is never read as a Rust `bool`.
        (Bool, _) => with_element!(to, T => map!(narrow |flag: i8| -> T { T::from(flag != 0) })),
        (_, Bool) => with_width!(from, F => map!(narrow |x: F| -> i8 { i8::from(x != 0) })),
        // As `as`, which the compiler would leave scalar.
        _ if from.is_float() && !to.is_float() => {
            with_float!(from, F => with_width!(to, T => map!(narrow |value: F| -> T {
                let least = T::MIN as F;
                let inside = if (least < value) & (value < -least) { value } else { 0.0 };
                // SAFETY: the type holds the whole part of what is inside.
                let whole: T = unsafe { inside.to_int_unchecked() };
                if value <= least { T::MIN } else if value >= -least { T::MAX } else { whole }
            })))
        }
        _ => with_element!(from, F => with_element!(to, T => number::<F, T>())),
    }
}

fn swap(width: usize, order: ByteOrder) -> Option<Map> {
    (order == ByteOrder::Swapped && width > 1).then(|| {
        with_type!(width, T => map!(|value: T| -> T { value.swap_bytes() }),
            2 => i16, 4 => i32, _ => i64)
    })
}

/// The map between float16 and float, with the processor's own conversion where it has one.
macro_rules! halves {
    ($in_vectors:ident, |$value:ident: $from:ty| -> $to:ty $body:block) => {
        Map::new::<$to, $from, (), ()>(|target, job| {
            // SAFETY: `Map::apply` made the job, for elements of these widths.
            vectorized!(target, isa => unsafe {
                job.for_each_chunk::<$to, $from, (), ()>(#[inline(always)] |chunk, _, _| {
                    let chunk = chunk.as_ptr().cast::<[$from; CHUNK]>().read_unaligned();
                    $in_vectors(isa, chunk).unwrap_or_else(|| chunk.map(|$value| $body))
                })
            })
        })
    };
}

fn decoder(encoding: Encoding) -> Option<Map> {
    Some(match encoding {
        Encoding::Plain(_) | Encoding::Bit => return None,
        Encoding::Float16 => halves!(widen_halves, |x: u16| -> f32 { f16::from_bits(x).to_f32() }),
        Encoding::Bfloat16 => map!(|bits: u16| -> u32 { u32::from(bits) << 16 }),
        Encoding::U8 => map!(narrow |value: u8| -> u16 { value.into() }),
        Encoding::U16 => map!(narrow |value: u16| -> u32 { value.into() }),
        Encoding::U32 => map!(narrow |value: u32| -> u64 { value.into() }),
    })
}

fn encoder(encoding: Encoding) -> Option<Map> {
    Some(match encoding {
        Encoding::Float16 => {
            halves!(narrow_to_halves, |x: f32| -> u16 { f16::from_f32(x).to_bits() })
        }
        Encoding::Bfloat16 => map!(narrow |value: f32| -> u16 { bf16::from_f32(value).to_bits() }),
        _ => return None,
    })
}
