//! The calls on whole arrays, which are short forms of those on views.

use tilefold::{ElementType, Op, Result, Scalar, ScanMode, partials_shape};

use crate::gpu::{Array, Gpu};
use crate::scatter::Plan;

impl Gpu {
    /// Reduces all of `input` in tile order, with the arithmetic in `result`, as
    /// [`Engine::whole`](tilefold::Engine::whole) does.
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

    /// Combines `values[pre[i]]` into `out[post[i]]` for each edge `i` of the plan, with the bits
    /// of the serial loop. Takes any operation but the mean.
    pub fn scatter(&self, op: Op, plan: &Plan, values: &Array, out: &Array) -> Result<()> {
        self.check_pair("values", values, out)?;
        values.check_len("values", plan.outline.in_size() as u64)?;
        out.check_len("out", plan.outline.out_size() as u64)?;
        self.engine().scatter_into(op, plan, &values.view(), &mut out.view_mut())
    }

    /// Checks that both arrays are this device's, and that `out` can hold results of `input`.
    fn check_pair(&self, name: &str, input: &Array, out: &Array) -> Result<()> {
        self.check_owns(name, &input.memory)?;
        self.check_owns("out", &out.memory)?;
        input.element.check_widens_to(out.element)
    }
}
