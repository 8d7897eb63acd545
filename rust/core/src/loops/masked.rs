//! The inner loop that leaves out absent values as it adds, with the bits of a sum that has zeros for them.

use fearless_simd::prelude::*;

use super::operator::{Add, Operator};
use super::{Kernel, Loops, of_floating_sums};
use crate::base::Element;
use crate::base::tuning::{CHAINS, MAX_GROUP};
use crate::exec::TILE;
use crate::simd::{Isa, Square, prefetch_run, zero_bits};

impl<T: Element> Kernel<T> {
    /// Stores the total of the `values` in each tile whose `flags` are not zero. They must make whole groups.
    pub fn total_masked_tiles(self, values: &[T], flags: &[i8], totals: &mut [T]) {
        assert!(self.fuses() && totals.len().is_multiple_of(MAX_GROUP));
        of_floating_sums!(self, T, wide if true, isa => Add::on(isa).fold_masked(values, flags, totals))
    }
}

impl<I: Isa, T: Element> Loops<I, T, Add> {
    /// Each 32 bits of a lane hold the gaps of the next 32 columns of its tile.
    #[inline(always)]
    fn fold_masked(self, values: &[T], flags: &[i8], totals: &mut [T]) {
        let (isa, len, words) = (self.isa, Self::GROUP * TILE, size_of::<T>() / 4);
        let groups = values.chunks_exact(len).zip(flags.chunks_exact(len));
        for (totals, (tiles, flags)) in totals.chunks_exact_mut(Self::GROUP).zip(groups) {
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
                prefetch_run(flags.as_ptr().wrapping_add(len + column * Self::GROUP), 64);
                for (sum, first) in sums.iter_mut().zip((0..).step_by(Self::LANES)) {
                    let row = |lane| tiles.as_ptr().wrapping_add((first + lane) * TILE + column);
                    // SAFETY: `tiles` holds a whole tile for each lane.
                    let square = unsafe { Square::<I, T>::load(isa, row) };
                    let gaps = isa.load(&gaps[column / 32][first * words..]).to_bytes();
                    let (mut bit, zeros) = (isa.splat(1_i32 << (column % 32)), isa.splat(0_i32));
                    for values in &square.columns[..Self::SIDE] {
                        let gaps = I::Vector::<i32>::from_bytes(gaps & bit.to_bytes());
                        let kept =
                            gaps.simd_eq(zeros).select(Bytes::from_bytes(values.to_bytes()), zeros);
                        (*sum, bit) =
                            (self.apply(*sum, Bytes::from_bytes(kept.to_bytes())), bit + bit);
                    }
                }
            }
            for (&sum, totals) in sums.iter().zip(totals.chunks_exact_mut(Self::LANES)) {
                isa.store(sum, totals);
            }
        }
    }
}
