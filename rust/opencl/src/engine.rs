//! The calls on device views. Each has the CPU's engine check its arguments, and then runs a [`Call`].

use tilefold::backend::in_default_mode;
use tilefold::{ElementType, Engine, Op, Result, Scalar, ScanMode, Stat, View, ViewMut};

use crate::call::{Call, Results};
use crate::error::unsupported;
use crate::gpu::Gpu;
use crate::integers::check_gathers;
use crate::operand::is_scaled;
use crate::teams::Formula;
use crate::tiles::fold_whole;

/// The calls of an [`Engine`], for the [views](crate::Array::view) of one [`Gpu`]. They give the same
/// bits and the same errors. Views from the host or another `Gpu` are refused.
///
/// An output may overlap any input, and then gets the result of reading every input first. To work in
/// place, pass the same elements as both.
#[derive(Clone, Copy, Debug)]
pub struct GpuEngine<'a>(pub(crate) &'a Gpu);

impl Gpu {
    /// The calls on [views](crate::Array::view) of this device's arrays.
    pub fn engine(&self) -> GpuEngine<'_> {
        GpuEngine(self)
    }
}

impl GpuEngine<'_> {
    /// Returns the error, if any, that the CPU's engine finds in the arguments of `call`.
    #[doc(hidden)]
    pub fn check<R>(self, call: impl FnOnce(&Engine) -> Result<R>) -> Result<()> {
        self.0.rehearsal.check(call)
    }

    /// As [`Engine::whole`].
    pub fn whole(self, op: Op, input: &View<'_>, result: ElementType) -> Result<Scalar> {
        self.check(|engine| engine.whole(op, input, result))?;
        let mut call = Call::new(self.0, "in", input, u64::MAX)?;
        if is_scaled(op, result) || call.empty(op, result).is_some() {
            return call.result(result, &|call| call.reduce(op));
        }
        let fold = |call: &mut Call<'_>, op| {
            fold_whole((&mut call.queue, &self.0.host), op, &call.shape, &call.source, result)
        };
        if op != Op::Mean {
            return fold(&mut call, op);
        }
        // On the host, since the device may have no doubles.
        let count = match call.source.is_masked() {
            true => call.result(ElementType::I64, &Call::count)?.to_bits(),
            false => input.layout().size() as u64,
        };
        let sum = fold(&mut call, Op::Sum)?;
        let mean = in_default_mode(|| match sum.get::<f32>() {
            Some(sum) => sum.is_finite().then(|| ((f64::from(sum) / count as f64) as f32).into()),
            None => Some(f64::from_bits(sum.to_bits()) / count as f64)
                .filter(|mean| mean.is_finite())
                .map(Scalar::from),
        });
        mean.map_or_else(|| call.result(result, &|call| call.reduce(op)), Ok)
    }

    /// As [`Engine::along`].
    pub fn along(
        self,
        op: Op,
        input: &View<'_>,
        axes: &[isize],
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.check(|engine| engine.along(op, input, axes, out))?;
        let call = Call::new(self.0, "in", input, members(input, axes))?;
        call.write(Results::Groups, out, &|call| call.reduce(op))
    }

    /// As [`Engine::arg_along`].
    pub fn arg_along(
        self,
        op: Op,
        input: &View<'_>,
        axis: isize,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.check(|engine| engine.arg_along(op, input, axis, out))?;
        let call = Call::new(self.0, "in", input, members(input, &[axis]))?;
        let formula = Formula::Arg { is_least: op == Op::Min, element: call.source.value_type() };
        call.write(Results::Groups, out, &|call| call.apply(formula, &[]))
    }

    /// As [`Engine::reduce_segments`].
    pub fn reduce_segments(
        self,
        op: Op,
        input: &View<'_>,
        offsets: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.check(|engine| engine.reduce_segments(op, input, offsets, out))?;
        Call::of_segments(self.0, input, offsets)?
            .write(Results::Groups, out, &|call| call.reduce(op))
    }

    /// As [`Engine::scan`].
    pub fn scan(
        self,
        op: Op,
        mode: ScanMode,
        input: &View<'_>,
        axis: isize,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.check(|engine| engine.scan(op, mode, input, axis, out))?;
        let call = Call::new(self.0, "in", input, members(input, &[axis]))?;
        call.write(Results::Elements, out, &|call| call.scan(op, mode))
    }

    /// As [`Engine::copy_to`], within the device.
    pub fn copy_to(self, input: &View<'_>, out: &mut ViewMut<'_>) -> Result<()> {
        self.check(|engine| engine.copy_to(input, out))?;
        let call = Call::new(self.0, "in", input, 0)?;
        call.write(Results::Elements, out, &|call| call.store(&call.source.clone()))
    }

    /// As [`Engine::stat`].
    pub fn stat(self, stat: Stat, input: &View<'_>) -> Result<Scalar> {
        let element = stat.result_type(input.layout().element_type());
        Call::new(self.0, "in", input, u64::MAX)?.result(element, &|call| run_stat(call, stat))
    }

    /// As [`Engine::stat_along`].
    pub fn stat_along(
        self,
        stat: Stat,
        input: &View<'_>,
        axes: &[isize],
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.check(|engine| engine.stat_along(stat, input, axes, out))?;
        let call = Call::new(self.0, "in", input, members(input, axes))?;
        call.write(Results::Groups, out, &|call| run_stat(call, stat))
    }

    /// As [`Engine::stat_segments`].
    pub fn stat_segments(
        self,
        stat: Stat,
        input: &View<'_>,
        offsets: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.check(|engine| engine.stat_segments(stat, input, offsets, out))?;
        let call = Call::of_segments(self.0, input, offsets)?;
        call.write(Results::Groups, out, &|call| run_stat(call, stat))
    }

    /// As [`Engine::softmax`].
    pub fn softmax(self, input: &View<'_>, axis: isize, out: &mut ViewMut<'_>) -> Result<()> {
        self.exponentiate(false, input, axis, out)
    }

    /// As [`Engine::log_softmax`].
    pub fn log_softmax(self, input: &View<'_>, axis: isize, out: &mut ViewMut<'_>) -> Result<()> {
        self.exponentiate(true, input, axis, out)
    }

    fn exponentiate(
        self,
        is_log: bool,
        input: &View<'_>,
        axis: isize,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.check(|engine| engine.softmax(input, axis, out))?;
        let call = Call::new(self.0, "in", input, members(input, &[axis]))?;
        call.write(Results::Elements, out, &|call| call.apply(Formula::Softmax { is_log }, &[]))
    }

    /// As [`Engine::softmax_segments`].
    pub fn softmax_segments(
        self,
        input: &View<'_>,
        offsets: &View<'_>,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.check(|engine| engine.softmax_segments(input, offsets, out))?;
        let (call, formula) =
            (Call::of_segments(self.0, input, offsets)?, Formula::Softmax { is_log: false });
        call.write(Results::Elements, out, &|call| call.apply(formula, &[]))
    }

    /// As [`Engine::layer_norm`].
    pub fn layer_norm(
        self,
        input: &View<'_>,
        scale: Option<&View<'_>>,
        shift: Option<&View<'_>>,
        epsilon: f64,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.check(|engine| engine.layer_norm(input, scale, shift, epsilon, out))?;
        self.standardize(
            Formula::Standardize { is_centred: true, epsilon },
            input,
            [scale, shift],
            out,
        )
    }

    /// As [`Engine::rms_norm`].
    pub fn rms_norm(
        self,
        input: &View<'_>,
        scale: Option<&View<'_>>,
        epsilon: f64,
        out: &mut ViewMut<'_>,
    ) -> Result<()> {
        self.check(|engine| engine.rms_norm(input, scale, epsilon, out))?;
        self.standardize(
            Formula::Standardize { is_centred: false, epsilon },
            input,
            [scale, None],
            out,
        )
    }

    fn standardize(
        self,
        formula: Formula,
        input: &View<'_>,
        affine: [Option<&View<'_>>; 2],
        out: &ViewMut<'_>,
    ) -> Result<()> {
        let mut call = Call::new(self.0, "in", input, members(input, &[-1]))?;
        affine.iter().flatten().try_for_each(|view| check_gathers(&mut call.queue, view))?;
        call.write(Results::Elements, out, &|call| {
            let mut sources = Vec::new();
            let names = [("scale", "load_scale"), ("shift", "load_shift")];
            for ((name, function), view) in names.into_iter().zip(affine) {
                if let Some(view) = view {
                    sources.push((function, call.along_last_axis(name, view)?));
                }
            }
            let named: Vec<_> = sources.iter().map(|(name, source)| (*name, source)).collect();
            call.apply(formula, &named)
        })
    }
}

/// A bit for each of some `axes`, which have been checked.
fn members(input: &View<'_>, axes: &[isize]) -> u64 {
    axes.iter().map(|axis| 1 << axis.rem_euclid(input.layout().rank() as isize)).sum()
}

fn run_stat(call: &mut Call<'_>, stat: Stat) -> Result<()> {
    let formula = match stat {
        Stat::Count => return call.count(),
        Stat::Variance => Formula::Variance { is_sample: false, is_root: false },
        Stat::SampleVariance => Formula::Variance { is_sample: true, is_root: false },
        Stat::Deviation => Formula::Variance { is_sample: false, is_root: true },
        Stat::SampleDeviation => Formula::Variance { is_sample: true, is_root: true },
        Stat::Norm => Formula::Norm,
        Stat::LogSumExp => Formula::LogSumExp,
        _ => return Err(unsupported(format!("stat = {stat} does not run on a device"))),
    };
    call.apply(formula, &[])
}
