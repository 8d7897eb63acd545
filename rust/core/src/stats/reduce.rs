//! The calls that give one statistic for each group.

use std::fmt::{self, Display};

use super::batch::Batch;
use super::exponentials::log_sum_exp;
use super::moments::{Moments, inverse};
use super::part::{Grid, Part};
use super::schedule::Job;
use crate::call::Scratch;
use crate::element::with_type;
use crate::error::require;
use crate::reduce::Split;
use crate::segments::{Segments, group_count};
use crate::simd::Real;
use crate::view::{Axes, Axis, Region, Sink, Source, Span, Walk};
use crate::{Element, ElementType, Engine, Layout, Result, Scalar, View, ViewMut};

/// A statistic of the elements of a group that are present.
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

/// Writes the statistic's Java name.
impl Display for Stat {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Count => "COUNT",
            Self::Variance => "VARIANCE",
            Self::SampleVariance => "SAMPLE_VARIANCE",
            Self::Deviation => "DEVIATION",
            Self::SampleDeviation => "SAMPLE_DEVIATION",
            Self::Norm => "NORM",
            Self::LogSumExp => "LOG_SUM_EXP",
        })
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
    fn check(self, input: &Layout, group_len: usize, out: &Layout) -> Result<()> {
        match self {
            Self::Count => out.check_positions("out", group_len.saturating_add(1)).map(drop),
            _ => check_floating(input, out),
        }
    }

    /// How many times longer an element takes than in a sum.
    fn effort(self) -> usize {
        if self == Self::LogSumExp { 8 } else { 2 }
    }

    fn of<'s, T: Real>(self, batch: &mut Batch<'_, T>, scratch: &'s mut Scratch<f64>) -> &'s [f64] {
        let (lost, is_root) = match self {
            Self::Count => {
                let [counts] = batch.arrays(scratch);
                batch.count(counts);
                return counts;
            }
            Self::LogSumExp => return log_sum_exp(batch, scratch),
            Self::Norm => {
                let Moments { scale, squares, .. } = Moments::of(batch, false, 0.0, scratch);
                for (squares, &scale) in squares.iter_mut().zip(&*scale) {
                    *squares = squares.sqrt() * inverse(scale);
                }
                return squares;
            }
            Self::Variance => (0.0, false),
            Self::SampleVariance => (1.0, false),
            Self::Deviation => (0.0, true),
            Self::SampleDeviation => (1.0, true),
        };
        let Moments { count, scale, squares, .. } = Moments::of(batch, true, 0.0, scratch);
        for ((squares, &count), &scale) in squares.iter_mut().zip(&*count).zip(&*scale) {
            let (variance, unit) = (*squares / (count - lost), inverse(scale));
            *squares = if is_root { variance.sqrt() * unit } else { variance * unit * unit };
        }
        squares
    }
}

/// Checks an output that must hold floating values, in which the arithmetic is done.
pub(super) fn check_floating(input: &Layout, out: &Layout) -> Result<()> {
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
        let split = Split::of(input.layout().axes(), u32::MAX);
        let element = stat.result_type(input.layout().element_type());
        with_type!(element == ElementType::F32, T => {
            let result = std::sync::OnceLock::new();
            self.call(&[input], || {
                let members = Walk::new(0, &split.reduced);
                let grid = Grid { groups: Span::point(0), members: members.all() };
                self.for_each_stat::<T>(stat, input, grid, None, &|_, results| {
                    result.get_or_init(|| match stat {
                        Stat::Count => Scalar::from(results[0] as i64),
                        _ => Scalar::from(T::nearest(results[0])),
                    });
                });
                Ok(())
            })?;
            Ok(result.into_inner().expect("there is one group"))
        }, true => f32, false => f64)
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
        let split = Split::new(input.layout(), axes)?;
        let out_axes = split.fit(out.layout())?;
        stat.check(input.layout(), Axis::count(&split.reduced), out.layout())?;
        let (groups, to) = Walk::pair_in_memory_order(&split.kept, &out_axes);
        let members = Walk::new(0, &split.reduced);
        let grid = Grid { groups: groups.all(), members: members.all() };
        self.call(&[input], || {
            self.write_stats(stat, input, grid, None, to.all().into(), out);
            Ok(())
        })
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
        let (first, row) = input.layout().rows("in")?;
        stat.check(input.layout(), first.len, out.layout())?;
        let mut result = Axes::from_slice(input.layout().axes());
        result[0].len = group_count(offsets.layout())?;
        let out_axes = out.layout().fit(&result)?;
        let (groups, to) = Walk::pair_in_memory_order(row, &out_axes[1..]);
        let grid = Grid { groups: groups.all(), members: Span::along(0, &first) };
        let to = Region { rows: Span::along(0, &out_axes[0]), columns: to.all() };
        let row_bytes =
            groups.len().saturating_mul(stat.effort() * out.layout().element_type().width());
        self.call(&[input, offsets], || {
            let segments = Segments::new(self, offsets, first.len, row_bytes)?;
            self.write_stats(stat, input, grid, Some(&segments), to, out);
            Ok(())
        })
    }

    /// Writes the results `to` the elements of `out`, of which each segment has a row.
    fn write_stats(
        &self,
        stat: Stat,
        input: &View<'_>,
        grid: Grid<'_>,
        segments: Option<&Segments<'_>>,
        to: Region<'_>,
        out: &mut ViewMut<'_>,
    ) {
        macro_rules! write {
            ($work:ty, $out:ty) => {{
                let sink = Sink::<$out>::new(self, out);
                self.for_each_stat::<$work>(stat, input, grid, segments, &|part, results| {
                    // SAFETY: each result comes once, and `out` does not overlap itself.
                    unsafe { store(&sink, to, part, results, |result| result as $out) };
                })
            }};
        }
        match (stat == Stat::Count, out.layout().element_type().width() == 8) {
            (true, true) => write!(f64, i64),
            (true, false) => write!(f64, i32),
            (false, true) => write!(f64, f64),
            (false, false) => write!(f32, f32),
        }
    }

    /// Calls `emit` on each batch's results, which are yet to be rounded to `T`.
    fn for_each_stat<T: Real>(
        &self,
        stat: Stat,
        input: &View<'_>,
        grid: Grid<'_>,
        segments: Option<&Segments<'_>>,
        emit: &(dyn Fn(&Part<'_>, &[f64]) + Sync),
    ) {
        let absent = if stat == Stat::LogSumExp { T::LEAST } else { T::ZERO };
        let source = Source::<T>::new(self, input).absent_as(absent);
        let work = &|batch: &mut Batch<'_, T>| {
            let mut scratch = Scratch::default();
            let results = stat.of(batch, &mut scratch);
            emit(&batch.part, results);
        };
        let (effort, is_read_only) = (stat.effort(), stat != Stat::LogSumExp);
        Job { engine: self, source, grid, effort, is_read_only, output: None, work }.run(segments);
    }
}

/// # Safety
///
/// Nothing else may use the part's elements of `to`, and they must be distinct.
unsafe fn store<O: Element>(
    sink: &Sink<'_, O>,
    to: Region<'_>,
    part: &Part<'_>,
    results: &[f64],
    convert: impl Fn(f64) -> O,
) {
    let rows = to.rows.slice(part.segments.clone());
    let region = Region { rows, columns: to.columns.slice(part.groups.clone()) };
    let fill = |slots: &mut [O]| {
        slots.iter_mut().zip(results).for_each(|(slot, &result)| *slot = convert(result));
    };
    // SAFETY: the caller has the region alone.
    unsafe { sink.write(region, &mut Scratch::default(), fill) };
}
