//! What the states of windows start as, and what is made of them.

use bytemuck::cast_slice_mut;

use super::tree::{BUFFERS, Tree};
use crate::loops::windows::{Merge, planes_of};
use crate::ops::{aggregate::Aggregate, exact::scaled, extremes::*, stats::*};
use crate::{base::*, groups::*, loops::*, simd::*, view::*};

/// Values within this power of two of 1 have squared distances that are far from over- and underflow.
const ORDINARY: i32 = 300;
/// The power of two that brings any others as far in.
const RESCALING: i32 = 600;

pub(super) struct Fold<'a> {
    pub target: Target,
    pub aggregate: Aggregate,
    pub source: Source<'a, i64>,
    /// Of the input and of the output.
    pub types: [ElementType; 2],
    pub width: usize,
}

/// The elements that some windows cover.
struct Block<'b> {
    part: &'b Part<'b>,
    tree: Tree,
    /// Zero for each that is absent. Sums and counts have none.
    flags: &'b [i8],
}

impl Fold<'_> {
    pub fn planes(&self) -> usize {
        let is_spread = matches!(self.aggregate, Aggregate::Stat(stat) if stat.spread().is_some());
        if is_spread { Merge::Moments.planes() } else { 1 }
    }

    /// The longs that a block of `len` elements needs.
    pub fn room(&self, len: usize) -> usize {
        (BUFFERS * self.planes() + 3) * Tree::pitch(len)
    }

    /// The results of the windows that end in `part`, from its `first` member on. They are doubles for a
    /// floating output, and otherwise longs.
    pub fn results<'r>(&self, part: &Part<'_>, first: usize, room: &'r mut [i64]) -> &'r [i64] {
        let (len, lanes, target) = (part.len(), part.count(), self.target);
        let rows = part.members.len();
        let tree = Tree { target, width: self.width, lanes, rows, first };
        let (lists, room) = room.split_at_mut(3 * Tree::pitch(len));
        let mut lists = lists.chunks_exact_mut(Tree::pitch(len));
        let [flags, counts, results] = [len, len - first * lanes, len - first * lanes]
            .map(|len| &mut lists.next().expect("there are three")[..len]);
        let is_summed = matches!(
            self.aggregate,
            Aggregate::Op(Op::Sum | Op::Mean) | Aggregate::Stat(Stat::Count)
        );
        let flags = &mut cast_slice_mut(flags)[..if is_summed { 0 } else { len }];
        match self.source.presence().filter(|_| !is_summed) {
            Some(presence) => presence.copy(part.region(), flags),
            None => flags.fill(1),
        }
        let block = Block { part, tree, flags };
        match self.aggregate {
            Aggregate::Op(Op::Sum) if self.types[1].is_float() => {
                let sums = self.sums(&block, self.source.cast(), room);
                // Adding zero gives an empty window the sign of one that has absent elements.
                vectorized!(target, _isa => sums.iter_mut().for_each(|sum| *sum += 0.0));
                return bytemuck::cast_slice(sums);
            }
            Aggregate::Op(Op::Sum) => {
                return &tree.grow(Merge::WholeSum, room, |states| {
                    self.source.copy(part.region(), &mut states[..len])
                })[..results.len()];
            }
            Aggregate::Op(Op::Mean) => {
                self.means(&block, self.counts(&block, room, counts), room, cast_slice_mut(results))
            }
            Aggregate::Op(op) => {
                let extremes = Extremes::new(op, self.types[0]);
                let counts = self.counts(&block, room, counts);
                let keys = tree.grow(Merge::Greatest, room, |states| {
                    let states = &mut states[..len];
                    with_type!(extremes.element.is_float(), T => {
                        self.source.cast::<T>().copy(part.region(), cast_slice_mut(states))
                    }, true => f64, false => i64);
                    extremes.to_keys(target, flags, states);
                });
                extremes.finish(target, self.types, counts, keys);
                return &keys[..results.len()];
            }
            Aggregate::Stat(stat) => match stat.spread() {
                Some(spread) => self.spreads(&block, spread, room, [counts, &mut *results]),
                None => return self.counts(&block, room, counts),
            },
        }
        results
    }

    fn counts<'c>(&self, block: &Block<'_>, room: &mut [i64], counts: &'c mut [i64]) -> &'c [i64] {
        let Block { part, tree, .. } = block;
        if let Some(presence) = self.source.presence() {
            let start =
                |states: &mut [i64]| presence.copy(part.region(), &mut states[..part.len()]);
            counts.copy_from_slice(&tree.grow(Merge::WholeSum, room, start)[..counts.len()]);
        } else {
            counts.fill(self.width as i64);
            let short = (part.members.start + tree.first + 1..self.width)
                .zip(counts.chunks_exact_mut(tree.lanes));
            short.for_each(|(count, counts)| counts.fill(count as i64));
        }
        counts
    }

    fn sums<'r>(&self, block: &Block, source: Source<f64>, room: &'r mut [i64]) -> &'r mut [f64] {
        let Block { part, tree, .. } = block;
        let sums = tree.grow(Merge::Sum, room, |states| {
            source.copy(part.region(), cast_slice_mut(&mut states[..part.len()]))
        });
        cast_slice_mut(&mut sums[..(tree.rows - tree.first) * tree.lanes])
    }

    fn means(&self, block: &Block<'_>, counts: &[i64], room: &mut [i64], means: &mut [f64]) {
        let sums = self.sums(block, self.source.cast(), room);
        let are_finite = vectorized!(self.target, _isa => {
            let mut are_finite = true;
            for ((mean, &sum), &count) in means.iter_mut().zip(&*sums).zip(counts) {
                (*mean, are_finite) = (mean_of(sum + 0.0, count), are_finite & (sum.abs() < f64::INFINITY));
            }
            are_finite
        });
        if !are_finite && self.types[0] == ElementType::F64 {
            let sums = self.sums(block, self.source.cast().shrunk(), room);
            for ((mean, &sum), &count) in means.iter_mut().zip(&*sums).zip(counts) {
                *mean = if mean.is_finite() { *mean } else { mean_of_shrunk(sum, count) };
            }
        }
    }

    /// A window whose squares left the range takes them from its values times a power of two. That choice looks
    /// at the window alone, and those passes are left out only where they could change nothing.
    fn spreads(&self, block: &Block<'_>, spread: Spread, room: &mut [i64], lists: [&mut [i64]; 2]) {
        let [squares, results] = lists.map(cast_slice_mut::<_, f64>);
        let finish = |spread: Spread, count: f64, squares: f64| {
            let variance = squares / (count - spread.lost);
            let variance = if count > spread.lost { variance } else { f64::NAN };
            if spread.is_root { variance.sqrt() } else { variance }
        };
        let ([counts, found], [has_large, has_small]) = self.moments(block, 0, room);
        squares.copy_from_slice(found);
        vectorized!(self.target, _isa => {
            let own = spread;
            for ((result, &count), &squares) in results.iter_mut().zip(counts).zip(found) {
                *result = finish(own, count, squares);
            }
        });
        let passes = [has_large.then_some(-RESCALING), has_small.then_some(RESCALING)];
        for exponent in passes.into_iter().flatten() {
            let ([counts, found], _) = self.moments(block, exponent, room);
            let back = if spread.is_root { -exponent } else { -2 * exponent };
            for (place, (result, before)) in results.iter_mut().zip(&*squares).enumerate() {
                let is_tiny = *before < scaled(1.0, -3 * ORDINARY + 100);
                let is_lost = if exponent < 0 { !before.is_finite() } else { is_tiny };
                if is_lost && found[place].is_finite() {
                    *result = scaled(finish(spread, counts[place], found[place]), back);
                }
            }
        }
    }

    /// The count and the squares of each window's values times two to the `exponent`, and whether any finite value is
    /// larger than is ordinary, or smaller.
    fn moments<'r>(
        &self,
        block: &Block<'_>,
        exponent: i32,
        room: &'r mut [i64],
    ) -> ([&'r [f64]; 2], [bool; 2]) {
        let (Block { part, tree, flags }, mut odd) = (block, [false; 2]);
        let (len, pitch) = (part.len(), Tree::pitch(part.len()));
        let states = tree.grow(Merge::Moments, room, |states| {
            let [counts, highs, lows, squares] = planes_of(states, pitch, len);
            self.source.cast().copy(part.region(), highs);
            lows.fill(0.0);
            if self.source.own_type() == ElementType::I64 {
                self.source.copy(part.region(), cast_slice_mut(lows));
                for (low, high) in lows.iter_mut().zip(&mut *highs) {
                    // Both halves are exact, and so is the error of their sum.
                    let [upper, lower] = [-1 << 32, (1 << 32) - 1].map(|half| (word(*low) & half) as f64);
                    *high = upper + lower;
                    *low = lower - (*high - upper);
                }
            }
            odd = vectorized!(self.target, _isa => {
                let (factor, limits) = (scaled(1.0, exponent), [scaled(1.0, ORDINARY), scaled(1.0, -ORDINARY)]);
                let (mut large, mut small) = (false, false);
                for (((count, high), squares), &flag) in counts.iter_mut().zip(highs).zip(squares).zip(*flags) {
                    large |= (high.abs() > limits[0]) & (high.abs() < f64::INFINITY);
                    small |= (high.abs() < limits[1]) & (*high != 0.0);
                    *high *= factor;
                    *count = if flag == 0 { 0.0 } else { 1.0 };
                    *squares = if high.abs() < f64::INFINITY { 0.0 } else { f64::NAN };
                }
                [large, small]
            });
        });
        let [counts, _, _, squares] =
            planes_of(states, pitch, (tree.rows - tree.first) * tree.lanes);
        ([counts, squares], odd)
    }
}
