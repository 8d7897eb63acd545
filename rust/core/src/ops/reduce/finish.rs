//! Turning totals into results: means, and the extremes of groups in which nothing is present.

use super::fold::Folder;
use crate::base::{Element, ElementType, Op, Scratch};
use crate::groups::Batch;
use crate::loops::Kernel;
use crate::loops::mean::{mean_of, mean_of_shrunk};
use crate::view::derive::Recipe;
use crate::view::{Source, View};

/// What a `Min` or `Max` of `input` gives as a `T` where no element is present, unless that is the identity.
pub(crate) fn empty_value<T: Element>(op: Op, input: &View<'_>) -> Option<T> {
    let skips_nan = T::TYPE.is_float() && input.recipe().is_some_and(Recipe::skips_nan);
    match op {
        Op::Min | Op::Max if skips_nan => Some(T::from_f64(f64::NAN)),
        Op::Min | Op::Max if input.layout().element_type() == ElementType::Bool => {
            Some(T::from(op == Op::Min))
        }
        _ => None,
    }
}

/// Stores how many members of each group are present.
pub(crate) fn count_present(
    batch: &mut Batch<'_>,
    presence: Option<Source<'_, i64>>,
    counts: &mut [i64],
) {
    if let Some(presence) = presence {
        return Folder::new(Kernel::new(batch.engine, Op::Sum), presence).totals(batch, counts);
    }
    let lens = batch.part.segment_rows().map(|rows| rows.len() as i64);
    counts.chunks_mut(batch.part.groups.len()).zip(lens).for_each(|(counts, len)| counts.fill(len));
}

impl<T: Element> Folder<'_, T> {
    /// Stores the result of each group. `empty` comes from [`empty_value`].
    pub(super) fn results(&self, batch: &mut Batch<'_>, empty: Option<T>, results: &mut [T]) {
        self.totals(batch, results);
        let (identity, mut counts) = (self.kernel.identity(), Scratch::default());
        if let Some(empty) = empty.filter(|_| results.contains(&identity)) {
            let counts = counts.take(results.len());
            count_present(batch, self.source.presence(), counts);
            results
                .iter_mut()
                .zip(counts)
                .filter(|(_, count)| **count == 0)
                .for_each(|(result, _)| *result = empty);
        } else if const { T::TYPE.is_float() } && self.kernel.op == Op::Mean {
            let (counts, mut shrunk) = (counts.take(results.len()), Scratch::default());
            count_present(batch, self.source.presence(), counts);
            if results.iter().fold(true, |are_finite, sum| are_finite & sum.is_finite()) {
                return results
                    .iter_mut()
                    .zip(counts)
                    .for_each(|(sum, &mut count)| *sum = mean_of(*sum, count));
            }
            let shrunk = shrunk.take(results.len());
            Self { source: self.source.shrunk(), ..*self }.totals(batch, shrunk);
            for ((sum, &shrunk), &count) in results.iter_mut().zip(&*shrunk).zip(&*counts) {
                *sum = if sum.is_finite() {
                    mean_of(*sum, count)
                } else {
                    mean_of_shrunk(shrunk, count)
                };
            }
        }
    }
}
