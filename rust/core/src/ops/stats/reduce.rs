//! The calls that give one statistic for each group.

use std::{fmt, fmt::Display, iter::zip};

use super::{moments::*, passes::*};
use crate::{base::*, exec::Engine, groups::*, simd::*, view::*};
use crate::{loops::stats::sums::Fold, ops::call::one_result};

/// A statistic of the elements of a group that are present.
///
#[doc = include_str!("formulas.md")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stat {
    /// Their number.
    Count,
    /// The mean of the squared distances from the mean: the population's variance.
    Variance,
    /// The sum of those squares, divided by one less than their number.
    SampleVariance,
    /// The square root of `Variance`.
    Deviation,
    /// The square root of `SampleVariance`.
    SampleDeviation,
    /// The square root of the sum of squares.
    Norm,
    /// The logarithm of the sum of exponentials.
    LogSumExp,
}

/// A sum of squares is divided by the count less `lost`, and then its root may be taken.
#[derive(Clone, Copy)]
pub(crate) struct Spread {
    pub lost: f64,
    pub is_root: bool,
}

/// Writes the statistic's Java name.
impl Display for Stat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&java_name(self))
    }
}

impl Stat {
    /// The type of [`Engine::stat`]'s result for an `input` type.
    pub fn result_type(self, input: ElementType) -> ElementType {
        match self {
            Self::Count => ElementType::I64,
            _ if input == ElementType::F32 => ElementType::F32,
            _ => ElementType::F64,
        }
    }

    /// Checks that `out` can hold this statistic of up to `group_len` elements of `input`.
    pub(crate) fn check(self, input: &Layout, group_len: usize, out: &Layout) -> Result<()> {
        match self {
            Self::Count => out.check_positions("out", group_len.saturating_add(1)).map(drop),
            _ => check_floating(input, out),
        }
    }

    /// What it makes of a sum of squared distances from the mean, if it is a variance or a deviation.
    pub(crate) fn spread(self) -> Option<Spread> {
        let (lost, is_root) = match self {
            Self::Variance => (0.0, false),
            Self::SampleVariance => (1.0, false),
            Self::Deviation => (0.0, true),
            Self::SampleDeviation => (1.0, true),
            Self::Count | Self::Norm | Self::LogSumExp => return None,
        };
        Some(Spread { lost, is_root })
    }

    fn write<T: Real>(self, source: Source<'_, T>, batch: &mut Batch<'_>, out: Claim<'_>) {
        let (mut room, mut scratch) = (Scratch::default(), Scratch::default());
        let results = room.take(batch.part.count());
        Passes::each(batch, source, &mut |passes, column| {
            let (count, found) = (passes.batch.part.count(), self.of(passes, &mut scratch));
            let width = results.len() / count;
            zip(results.chunks_exact_mut(width), found)
                .for_each(|(row, &found)| row[column] = T::nearest(found));
        });
        out.store(results);
    }

    fn of<'s, T: Real>(self, passes: &mut Passes<T>, scratch: &'s mut Scratch<f64>) -> &'s [f64] {
        match (self, self.spread()) {
            (_, Some(Spread { lost, is_root })) => {
                let Moments { count, scale, squares, .. } = Moments::of_spread(passes, scratch);
                for ((squares, &count), &scale) in squares.iter_mut().zip(&*count).zip(&*scale) {
                    let (variance, unit) = (*squares / (count - lost), inverse(scale));
                    *squares = if is_root { variance.sqrt() } else { variance * unit } * unit;
                }
                squares
            }
            (Self::Norm, _) => {
                let Moments { scale, squares, .. } = Moments::of(passes, false, 0.0, None, scratch);
                zip(&mut *squares, scale).for_each(|(to, scale)| *to = to.sqrt() * inverse(*scale));
                squares
            }
            (Self::LogSumExp, _) => log_sum_exp(passes, scratch),
            _ => {
                let [counts] = passes.arrays(scratch);
                passes.count(counts);
                counts
            }
        }
    }
}

/// Returns each group's logarithm of the sum of `exp(x)`.
fn log_sum_exp<'s, T: Real>(passes: &mut Passes<T>, room: &'s mut Scratch<f64>) -> &'s [f64] {
    let [results, logs] = passes.arrays(room);
    passes.log_sum_exp(results, None, logs);
    let (results, mut is_any_infinite) = (&mut results[..passes.batch.part.count()], false);
    for (greatest, &log) in results.iter_mut().zip(&*logs) {
        is_any_infinite |= greatest.is_infinite();
        *greatest = if greatest.is_infinite() | (log == 0.0) { *greatest } else { *greatest + log };
    }
    if is_any_infinite {
        // An infinity makes the sum NaN too, so only another pass tells whether a member is.
        passes.fold(Fold::Squares, logs);
        for (result, &squares) in results.iter_mut().zip(&*logs) {
            *result = if squares.is_nan() { squares } else { *result };
        }
    }
    results
}

/// Checks an output that must hold floating values, in which the arithmetic is done.
pub(crate) fn check_floating(input: &Layout, out: &Layout) -> Result<()> {
    let element = out.element_type();
    require!(element.is_float(), "out holds {element}, but must hold float or double");
    let own = input.element_type();
    require!(own.widens_to(element), "out holds {element}, but {own} values need double");
    out.check_writable()
}

impl Engine {
    /// A statistic of all of `input`, in the type that [`Stat::result_type`] gives.
    ///
    /// ```
    /// use tilefold::{Engine, Stat, View};
    ///
    /// let values = [4e12 + 1.0, 4e12 + 2.0, 4e12 + 6.0];
    /// let variance = Engine::new().stat(Stat::Variance, &View::new(&values))?;
    /// assert_eq!(variance.get(), Some(14.0 / 3.0));
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If an index inside `input` is out of range.
    pub fn stat(&self, stat: Stat, input: &View<'_>) -> Result<Scalar> {
        one_result(stat.result_type(input.layout().element_type()), |out| {
            let groups = Groups::of(&Split::whole(input.layout()), out.layout())?;
            self.write_stats(stat, input, &groups, Sink::new(self, out))
        })
    }

    /// Writes a statistic of each group along `axes`, which are as for [`along`](Self::along). `out`
    /// holds `I32` or `I64` for a count, and otherwise `F32` or `F64`.
    ///
    /// # Errors
    ///
    /// If an axis is missing or named twice, or the type or shape of `out` doesn't fit.
    pub fn stat_along(
        &self,
        stat: Stat,
        input: &View<'_>,
        axes: &[isize],
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        let groups = Groups::along(input.layout(), axes, out.layout())?;
        stat.check(input.layout(), groups.grid().members.len(), out.layout())?;
        self.write_stats(stat, input, &groups, Sink::new(self, out))
    }

    /// Writes a statistic of the rows `offsets[s]..offsets[s + 1]` of `input` to row `s` of `out`, for
    /// each `s`, column by column. The types are as for [`stat_along`](Self::stat_along).
    ///
    /// # Errors
    ///
    /// If the offsets decrease or leave the input, or the type or shape of `out` doesn't fit.
    pub fn stat_segments(
        &self,
        stat: Stat,
        input: &View<'_>,
        offsets: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        stat.check(input.layout(), input.layout().rows("in")?.0.len, out.layout())?;
        let groups = Groups::segments(input.layout(), offsets, out.layout())?;
        self.write_stats(stat, input, &groups, Sink::new(self, out))
    }

    fn write_stats(&self, stat: Stat, input: &View, groups: &Groups, sink: Sink) -> Result<()> {
        let is_exponential = stat == Stat::LogSumExp;
        let effort = if is_exponential { 8 } else { 2 };
        self.call(&[input, groups.offsets().unwrap_or(input)], || with_float!(sink.element(), T => {
            let absent = if is_exponential { T::LEAST } else { T::ZERO };
            let source = Source::<T>::new(self, input).absent_as(absent);
            let needs = stat_needs(&source, &groups.grid(), effort, !is_exponential);
            groups.run(self, &needs, sink, &|batch, out| stat.write(source, batch, out)).map(drop)
        }))
    }
}
