//! The calls on device views, and their short forms for whole arrays. Each has the CPU's engine check
//! its arguments, and then runs a [`Call`].

use tilefold::{backend::in_default_mode, *};

use crate::{call::Call, gpu::*, operand::is_scaled, teams::CENTRED};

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

    /// Reduces all of `input` in tile order, with the arithmetic in `result`, as
    /// [`Engine::whole`] does.
    pub fn whole(&self, op: Op, input: &Array, result: ElementType) -> Result<Scalar> {
        self.check_owns("in", &input.memory)?;
        self.engine().whole(op, &input.view(), result)
    }

    /// Sums `input`, in the shape `(factor / pack, len / factor, pack)`, along its first and last
    /// axes. `factor` must divide the length, and `pack` must divide `factor`.
    pub fn partials(&self, input: &Array, factor: i32, pack: i32, out: &Array) -> Result<()> {
        self.check_pair("in", input, out)?;
        let shape = partials_shape(input.len as usize, factor as isize, pack as isize)?;
        out.check_len("out", shape[1] as u64)?;
        self.engine().along(Op::Sum, &input.view().reshape(&shape)?, &[0, 2], &mut out.view_mut())
    }

    /// Writes the tile-order result of each prefix of `input`, or of each suffix, to `out`, which
    /// has the same length and the same or a wider type. Takes any operation but the mean.
    pub fn scan(&self, op: Op, mode: ScanMode, input: &Array, out: &Array) -> Result<()> {
        self.check_pair("in", input, out)?;
        out.check_len("out", input.len)?;
        self.engine().scan(op, mode, &input.view(), 0, &mut out.view_mut())
    }

    /// Checks that both arrays are this device's, and that `out` can hold results of `input`.
    pub(crate) fn check_pair(&self, name: &str, input: &Array, out: &Array) -> Result<()> {
        self.check_owns(name, &input.memory)?;
        self.check_owns("out", &out.memory)?;
        input.element.check_widens_to(out.element)
    }
}

impl GpuEngine<'_> {
    /// Returns the error, if any, that the CPU's engine finds in the arguments of `call`.
    #[doc(hidden)]
    pub fn check<R>(self, call: impl FnOnce(&Engine) -> Result<R>) -> Result<()> {
        self.0.rehearsal.check(call)
    }

    /// As [`Engine::whole`].
    pub fn whole(self, op: Op, input: &View, result: ElementType) -> Result<Scalar> {
        self.check(|engine| engine.whole(op, input, result))?;
        let mut call = Call::new(self.0, "in", input, u64::MAX)?;
        if is_scaled(op, result) || call.empty(op, result).is_some() {
            return call.result(result, &|call| call.reduce(op));
        }
        if op != Op::Mean {
            return call.queue.tiles(op, result).fold_whole(&call.shape, &call.source);
        }
        // On the host, since the device may have no doubles.
        let count = match call.source.condition {
            Some(_) => call.result(ElementType::I64, &|call| call.stat(Stat::Count))?.to_bits(),
            None => input.layout().size() as u64,
        };
        let sum = call.queue.tiles(Op::Sum, result).fold_whole(&call.shape, &call.source)?;
        let divide = |sum: f64| sum / count as f64;
        let mean = in_default_mode(|| match sum.get::<f32>() {
            Some(sum) => sum.is_finite().then(|| (divide(sum.into()) as f32).into()),
            None => sum.get().map(divide).filter(|mean| mean.is_finite()).map(Scalar::from),
        });
        mean.map_or_else(|| call.result(result, &|call| call.reduce(op)), Ok)
    }

    /// As [`Engine::along`].
    pub fn along(self, op: Op, input: &View, axes: &[isize], out: &mut ViewMut) -> Result<()> {
        self.check(|engine| engine.along(op, input, axes, out))?;
        Call::along(self.0, input, axes)?.write(out, &|call| call.reduce(op))
    }

    /// As [`Engine::arg_along`].
    pub fn arg_along(self, op: Op, input: &View, axis: isize, out: &mut ViewMut) -> Result<()> {
        self.check(|engine| engine.arg_along(op, input, axis, out))?;
        Call::along(self.0, input, &[axis])?.arg(op, out)
    }

    /// As [`Engine::reduce_segments`].
    pub fn reduce_segments(
        self,
        op: Op,
        input: &View,
        offsets: &View,
        out: &mut ViewMut,
    ) -> Result<()> {
        self.check(|engine| engine.reduce_segments(op, input, offsets, out))?;
        Call::of_segments(self.0, input, offsets)?.write(out, &|call| call.reduce(op))
    }

    /// As [`Engine::scan`].
    pub fn scan(
        self,
        op: Op,
        mode: ScanMode,
        input: &View,
        axis: isize,
        out: &mut ViewMut,
    ) -> Result<()> {
        self.check(|engine| engine.scan(op, mode, input, axis, out))?;
        Call::along(self.0, input, &[axis])?.map(out, &|call| call.scan(op, mode))
    }

    /// As [`Engine::copy_to`], within the device.
    pub fn copy_to(self, input: &View, out: &mut ViewMut) -> Result<()> {
        self.check(|engine| engine.copy_to(input, out))?;
        Call::along(self.0, input, &[])?.map(out, &|call| call.store(&call.source.clone()))
    }

    /// As [`Engine::stat`].
    pub fn stat(self, stat: Stat, input: &View) -> Result<Scalar> {
        let element = stat.result_type(input.layout().element_type());
        Call::new(self.0, "in", input, u64::MAX)?.result(element, &|call| call.stat(stat))
    }

    /// As [`Engine::stat_along`].
    pub fn stat_along(
        self,
        stat: Stat,
        input: &View,
        axes: &[isize],
        out: &mut ViewMut,
    ) -> Result<()> {
        self.check(|engine| engine.stat_along(stat, input, axes, out))?;
        Call::along(self.0, input, axes)?.write(out, &|call| call.stat(stat))
    }

    /// As [`Engine::stat_segments`].
    pub fn stat_segments(
        self,
        stat: Stat,
        input: &View,
        offsets: &View,
        out: &mut ViewMut,
    ) -> Result<()> {
        self.check(|engine| engine.stat_segments(stat, input, offsets, out))?;
        Call::of_segments(self.0, input, offsets)?.write(out, &|call| call.stat(stat))
    }

    /// As [`Engine::softmax`].
    pub fn softmax(self, input: &View, axis: isize, out: &mut ViewMut) -> Result<()> {
        self.check(|engine| engine.softmax(input, axis, out))?;
        Call::along(self.0, input, &[axis])?.softmax(false, out)
    }

    /// As [`Engine::log_softmax`].
    pub fn log_softmax(self, input: &View, axis: isize, out: &mut ViewMut) -> Result<()> {
        self.check(|engine| engine.softmax(input, axis, out))?;
        Call::along(self.0, input, &[axis])?.softmax(true, out)
    }

    /// As [`Engine::softmax_segments`].
    pub fn softmax_segments(self, input: &View, offsets: &View, out: &mut ViewMut) -> Result<()> {
        self.check(|engine| engine.softmax_segments(input, offsets, out))?;
        Call::of_segments(self.0, input, offsets)?.softmax(false, out)
    }

    /// As [`Engine::layer_norm`].
    pub fn layer_norm(
        self,
        input: &View,
        scale: Option<&View>,
        shift: Option<&View>,
        epsilon: f64,
        out: &mut ViewMut,
    ) -> Result<()> {
        self.check(|engine| engine.layer_norm(input, scale, shift, epsilon, out))?;
        Call::along(self.0, input, &[-1])?.norm(CENTRED, epsilon, [scale, shift], out)
    }

    /// As [`Engine::rms_norm`].
    pub fn rms_norm(
        self,
        input: &View,
        scale: Option<&View>,
        epsilon: f64,
        out: &mut ViewMut,
    ) -> Result<()> {
        self.check(|engine| engine.rms_norm(input, scale, epsilon, out))?;
        Call::along(self.0, input, &[-1])?.norm(0, epsilon, [scale, None], out)
    }
}
