use fearless_simd::Simd;

use super::Isa;
use crate::base::Element;

/// 512-bit vectors made of narrower ones, so that an AVX2 machine tests the shapes of AVX-512.
#[derive(Clone, Copy)]
pub(crate) struct Wide<S>(pub S);

impl<S: Simd> Isa for Wide<S> {
    type Simd = S;
    type Bytes = fearless_simd::u8x64<S>;
    type Vector<T: Element> = T::Wide<Self::Simd>;

    fn simd(self) -> Self::Simd {
        self.0
    }
}
