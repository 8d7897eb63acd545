//! The inner loop that leaves out absent values as it adds, with the bits of a sum that has zeros for them.

use fearless_simd::prelude::*;

use super::{Kernel, Loops, of_floating_sums, operator::*};
use crate::{base::*, exec::TILE, simd::*};

impl<T: Element> Kernel<T> {
    /// Stores the total of the `values` in each tile whose `flags` are not zero, or without any that are not NaN.
    /// They must make whole groups.
    pub fn total_masked_tiles(self, values: &[T], flags: Option<&[i8]>, totals: &mut [T]) {
        assert!(self.fuses() && totals.len().is_multiple_of(MAX_GROUP));
        of_floating_sums!(self, T, wide if true, isa => match flags {
            Some(flags) => Add::on(isa).fold_masked::<true>(values, flags, totals),
            None => Add::on(isa).fold_masked::<false>(values, &[], totals),
        })
    }
}

impl<I: Isa, T: Element> Loops<I, T, Add> {
    /// Each 32 bits of a lane hold the gaps of the next 32 columns of its tile.
    #[inline(always)]
    fn fold_masked<const HAS_FLAGS: bool>(self, values: &[T], flags: &[i8], totals: &mut [T]) {
        let (isa, len, words) = (self.isa, Self::GROUP * TILE, size_of::<T>() / 4);
        let groups = totals.chunks_exact_mut(Self::GROUP).zip(values.chunks_exact(len));
        for (group, (totals, tiles)) in groups.enumerate() {
            let flags = if HAS_FLAGS { &flags[group * len..][..len] } else { flags };
            let mut gaps = [[0; 2 * MAX_GROUP]; TILE / 32];
            for (index, flags) in flags.as_chunks().0.iter().enumerate() {
                let (bits, lane, half) = (zero_bits(isa, flags), index / 2, index % 2);
                gaps[2 * half][lane * words..][..words].fill(bits as i32);
                gaps[2 * half + 1][lane * words..][..words].fill((bits >> 32) as i32);
            }
            let fetch = Self::fetch_run(tiles.as_ptr().wrapping_add(Self::LEAD));
            let sums = &mut [self.identities(); CHAINS][..Self::GROUP / Self::LANES];
            for column in (0..TILE).step_by(Self::SIDE) {
                fetch(column);
                prefetch_run(
                    flags.as_ptr().wrapping_add(len + column * Self::GROUP),
                    64 * usize::from(HAS_FLAGS),
                );
                for (sum, first) in sums.iter_mut().zip((0..).step_by(Self::LANES)) {
                    let row = |lane| tiles.as_ptr().wrapping_add((first + lane) * TILE + column);
                    // SAFETY: `tiles` holds a whole tile for each lane.
                    let square = unsafe { Square::<I, T>::load(isa, row) };
                    let gaps = isa.load(&gaps[column / 32][first * words..]).to_bytes();
                    let (mut bit, zeros) = (isa.splat(1_i32 << (column % 32)), isa.splat(0_i32));
                    for &values in &square.columns[..Self::SIDE] {
                        let gaps = I::Vector::<i32>::from_bytes(gaps & bit.to_bytes());
                        let kept = gaps.simd_eq(zeros).select(values.bitcast(), zeros);
                        let numbers = values.simd_eq(values).select(values, self.identities());
                        *sum = self.apply(*sum, if HAS_FLAGS { kept.bitcast() } else { numbers });
                        bit += bit;
                    }
                }
            }
            for (&sum, totals) in sums.iter().zip(totals.chunks_exact_mut(Self::LANES)) {
                isa.store(sum, totals);
            }
        }
    }
}
