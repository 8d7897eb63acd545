//! The calls that give every element an output, from its value and its group's statistics.

use std::{iter::zip, ops::Range};

use smallvec::SmallVec;

use super::{moments::Moments, passes::*, reduce::check_floating};
use crate::{base::*, exec::Engine, groups::*, loops::stats::outputs::Formula, simd::*, view::*};

#[derive(Clone, Copy)]
enum Kind<'a> {
    Softmax,
    LogSoftmax,
    Norm(Norm<'a>),
}

#[derive(Clone, Copy)]
struct Norm<'a> {
    is_centred: bool,
    epsilon: f64,
    /// The scale and the shift.
    affine: [Option<&'a View<'a>>; 2],
}

impl Engine {
    /// Writes `exp(x)` over the sum of its group's exponentials, for the groups along `axis`. `out`
    /// holds `F32` or `F64`, and has the input's shape or is flat. An absent element gives 0.
    ///
    /// ```
    /// use tilefold::{Engine, Input, ViewMut};
    ///
    /// let mut logits = [1.0_f32, 2.0];
    /// Engine::new().softmax(Input::InPlace, -1, &mut ViewMut::new(&mut logits))?;
    /// assert_eq!(logits, [0.26894143, 0.7310586]);
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the axis is missing, or the type or shape of `out` doesn't fit.
    pub fn softmax<'a>(
        &self,
        input: impl Into<Input<'a>>,
        axis: isize,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.normalize(Kind::Softmax, input.into(), axis, None, out).map(drop)
    }

    /// Writes the logarithm of [`softmax`](Self::softmax). An absent element gives -∞.
    pub fn log_softmax<'a>(
        &self,
        input: impl Into<Input<'a>>,
        axis: isize,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.normalize(Kind::LogSoftmax, input.into(), axis, None, out).map(drop)
    }

    /// Writes the [`softmax`](Self::softmax) of the rows `offsets[s]..offsets[s + 1]` for each `s`,
    /// column by column, and returns the rows that the offsets cover. The others are left as they are.
    ///
    /// # Errors
    ///
    /// If the offsets decrease or leave the input, or the type or shape of `out` doesn't fit.
    pub fn softmax_segments<'a>(
        &self,
        input: impl Into<Input<'a>>,
        offsets: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<Range<usize>> {
        let input = input.into();
        input.layout(out).rows("in")?;
        self.normalize(Kind::Softmax, input, 0, Some(offsets), out)
    }

    /// Writes `(x - mean) / √(variance + epsilon) · scale + shift` along the last axis. `scale` and
    /// `shift` have one axis of that length.
    ///
    /// # Errors
    ///
    /// If `epsilon` is negative or NaN, an input may have absent elements, or a type or shape doesn't
    /// fit.
    pub fn layer_norm<'a>(
        &self,
        input: impl Into<Input<'a>>,
        scale: Option<&View<'_>>,
        shift: Option<&View<'_>>,
        epsilon: f64,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.norm(Norm { is_centred: true, epsilon, affine: [scale, shift] }, input.into(), out)
    }

    /// Writes `x / √(mean of x² + epsilon) · scale` along the last axis.
    ///
    /// # Errors
    ///
    /// As [`layer_norm`](Self::layer_norm).
    pub fn rms_norm<'a>(
        &self,
        input: impl Into<Input<'a>>,
        scale: Option<&View<'_>>,
        epsilon: f64,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.norm(Norm { is_centred: false, epsilon, affine: [scale, None] }, input.into(), out)
    }

    fn norm(&self, norm: Norm<'_>, input: Input<'_>, out: &mut ViewMut<'_>) -> Result<()> {
        let (epsilon, layout) = (norm.epsilon, input.layout(out));
        require!((0.0..).contains(&epsilon), "epsilon = {epsilon:?}, but must be 0 or more");
        layout.rows("in")?;
        check_floating(layout, out.layout())?;
        input.view().map_or(Ok(()), |view| view.check_all_present("in"))?;
        let (len, needed) = (layout.axes()[layout.rank() - 1].len, out.layout().element_type());
        for (name, view) in zip(["scale", "shift"], norm.affine) {
            let Some(view) = view else { continue };
            view.check_all_present(name)?;
            let (own, found) = (view.layout().only_axis(name)?.len, view.layout().element_type());
            require!(own == len, "{name} has {own} elements, but the last axis of in has {len}");
            let widens = found.widens_to(needed);
            require!(widens, "{name} holds {found}, which does not widen to the {needed} of out");
        }
        self.normalize(Kind::Norm(norm), input, -1, None, out).map(drop)
    }

    /// Returns the positions along `axis` that were written.
    fn normalize(
        &self,
        kind: Kind<'_>,
        input: Input<'_>,
        axis: isize,
        offsets: Option<&View<'_>>,
        out: &mut ViewMut<'_>,
    ) -> Result<Range<usize>> {
        let axis = input.layout(out).resolve_axis("axis", axis)?;
        check_floating(input.layout(out), out.layout())?;
        let groups = Groups::lines(input.layout(out), axis, offsets, out.layout())?;
        let (effort, affine) = match kind {
            Kind::Softmax | Kind::LogSoftmax => (8, [None; 2]),
            Kind::Norm(norm) => (4, norm.affine),
        };
        let inputs: SmallVec<[_; 4]> =
            [input.view(), offsets, affine[0], affine[1]].into_iter().flatten().collect();
        let sink = Sink::new(self, out);
        self.call(&inputs, || with_float!(sink.element(), T => {
            let source = input.source::<T>(self, sink).absent_as(T::NEG_INFINITY);
            let absent = if matches!(kind, Kind::LogSoftmax) { T::NEG_INFINITY } else { 0.0 };
            let affine = affine.map(|view| {
                view.map(|view| (Source::new(self, view), Span::along(0, &view.layout().axes()[0])))
            });
            let needs = stat_needs(&source, &groups.grid(), effort, false);
            let finish = Finish { source, absent, affine };
            groups.run(self, &needs, sink, &|batch, out| kind.write(&finish, batch, out))
        }))
    }
}

impl Kind<'_> {
    fn write<T: Real>(self, finish: &Finish<'_, T>, batch: &mut Batch<'_>, mut out: Claim<'_>) {
        let is_packed = matches!(batch.part.arrangement, Arrangement::Ragged(_));
        let is_by_column = is_packed && batch.part.runs_down();
        if batch.part.len() == 0 {
            return;
        }
        Passes::each(batch, finish.source, &mut |passes, column| {
            let out = match is_by_column {
                true => out.columns(column..column + 1).transposed_if(true),
                false => out.all(),
            };
            let mut scratch = Scratch::default();
            let (greatest, formula) = match self {
                Self::Softmax => {
                    let [greatest, sums] = passes.arrays(&mut scratch);
                    passes.sum_exp(greatest, out.address(), sums);
                    sums.iter_mut().for_each(|sum| *sum = 1.0 / *sum);
                    (Some(&*greatest), Formula::Product { factor: sums })
                }
                Self::LogSoftmax => {
                    let [greatest, log] = passes.arrays(&mut scratch);
                    passes.log_sum_exp(greatest, out.address(), log);
                    (None, Formula::LogSoftmax { greatest, log })
                }
                Self::Norm(Norm { is_centred, epsilon, .. }) => {
                    let moments = Moments::of(passes, is_centred, epsilon, None, &mut scratch);
                    (None, standardize::<T>(moments, epsilon))
                }
            };
            passes.write(greatest, formula, finish, out);
        });
    }
}

/// Turns each group's centre and offset into the two parts of its mean, and its squares into a factor.
fn standardize<T: Real>(moments: Moments<'_>, epsilon: f64) -> Formula<'_> {
    let Moments { count, scale, centre: high, offset: low, squares: factor } = moments;
    // Equal values must give 0, and not 0 · ∞, however small an epsilon is.
    let limit = if epsilon > 0.0 { T::MAX } else { f64::INFINITY };
    for ((squares, &count), &scale) in factor.iter_mut().zip(&*count).zip(&*scale) {
        let factor = 1.0 / (*squares / count + epsilon * scale * scale).sqrt();
        let factor = if factor > limit { limit } else { factor };
        *squares = if *squares < f64::INFINITY { factor } else { f64::NAN };
    }
    for ((high, low), &scale) in high.iter_mut().zip(&mut *low).zip(&*scale) {
        let (centre, offset) = (*high * scale, *low);
        *high = T::nearest(centre + offset).into();
        *low = (centre - *high) + offset;
    }
    Formula::Standard([scale, high, low, factor])
}
