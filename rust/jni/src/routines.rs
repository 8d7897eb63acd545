//! Everything that Java can ask for, in the order of `Routine.java`.
//!
//! A routine gets two numbers `p` and `q`, the views of its inputs, and those of its outputs. More numbers
//! cross as an input, and more views as a list.

use std::ops::Index;

use smallvec::SmallVec;
use tilefold::{
    Element, ElementType, Engine, ExactSum, GroupBy, Input, Op, Result, Running, Scalar,
    ScatterPlan, Stat, Values, View, ViewMut,
};
use tilefold_opencl::{GpuEngine, Plan};

use crate::access::{InPlace, Inputs, Usage, Writes};
use crate::handle::{self, Handle};
use crate::{heap, tag};

pub const ROUTINES: &[Routine] = &[
    routine("WHOLE", Writes::Nothing, |call, _| {
        reply(call.engine.whole(call.op()?, &call[0], tag::element(call.q as i32)?))
    })
    .on_gpu(|gpu, call, _| reply(gpu.whole(call.op()?, &call[0], tag::element(call.q as i32)?))),
    routine("DOT", Writes::Nothing, |call, _| reply(call.engine.dot(&call[0], &call[1]))),
    routine("ARG", Writes::Nothing, |call, _| reply(call.engine.arg(call.op()?, &call[0]))),
    routine("ALONG", Writes::All, |call, out| {
        reply(call.engine.along(call.op()?, &call[0], &call.axes(), &mut out[0]))
    })
    .on_gpu(|gpu, call, out| reply(gpu.along(call.op()?, &call[0], &call.axes(), out))),
    routine("ARG_ALONG", Writes::All, |call, out| {
        reply(call.engine.arg_along(call.op()?, &call[0], call.q as isize, &mut out[0]))
    })
    .on_gpu(|gpu, call, out| reply(gpu.arg_along(call.op()?, &call[0], call.q as isize, out))),
    routine("SEGMENTS", Writes::All, |call, out| {
        reply(call.engine.reduce_segments(call.op()?, &call[0], &call[1], &mut out[0]))
    })
    .on_gpu(|gpu, call, out| reply(gpu.reduce_segments(call.op()?, &call[0], &call[1], out))),
    routine("PARTIALS", Writes::All, |call, out| {
        reply(call.engine.partials(&call[0], call.p as isize, call.q as isize, &mut out[0]))
    }),
    routine("TOP", Writes::All, |call, out| {
        reply(call.engine.top(call.op()?, &call[0], call.q as isize, &mut out[0]))
    }),
    routine("STAT_WHOLE", Writes::Nothing, |call, _| {
        reply(call.engine.stat(call.stat()?, &call[0]))
    })
    .on_gpu(|gpu, call, _| reply(gpu.stat(call.stat()?, &call[0]))),
    routine("STAT_ALONG", Writes::All, |call, out| {
        reply(call.engine.stat_along(call.stat()?, &call[0], &call.axes(), &mut out[0]))
    })
    .on_gpu(|gpu, call, out| reply(gpu.stat_along(call.stat()?, &call[0], &call.axes(), out))),
    routine("STAT_SEGMENTS", Writes::All, |call, out| {
        reply(call.engine.stat_segments(call.stat()?, &call[0], &call[1], &mut out[0]))
    })
    .on_gpu(|gpu, call, out| reply(gpu.stat_segments(call.stat()?, &call[0], &call[1], out))),
    routine("SOFTMAX", Writes::All, |call, out| {
        reply(call.engine.softmax(call.first, call.q as isize, &mut out[0]))
    })
    .in_place(InPlace::Derived)
    .on_gpu(|gpu, call, out| reply(gpu.softmax(&call[0], call.q as isize, out))),
    routine("LOG_SOFTMAX", Writes::All, |call, out| {
        reply(call.engine.log_softmax(call.first, call.q as isize, &mut out[0]))
    })
    .in_place(InPlace::Derived)
    .on_gpu(|gpu, call, out| reply(gpu.log_softmax(&call[0], call.q as isize, out))),
    routine("SOFTMAX_SEGMENTS", Writes::Some(1), |call, out| {
        reply(call.engine.softmax_segments(call.first, &call[1], &mut out[0]).map(drop))
    })
    .in_place(InPlace::Derived)
    .on_gpu(|gpu, call, out| reply(gpu.softmax_segments(&call[0], &call[1], out))),
    routine("LAYER_NORM", Writes::All, |call, out| {
        let (scale, shift) = (call.inputs.get(1), call.inputs.get(2));
        reply(call.engine.layer_norm(call.first, scale, shift, call.double(), &mut out[0]))
    })
    .in_place(InPlace::Derived)
    .on_gpu(|gpu, call, out| {
        reply(gpu.layer_norm(&call[0], call.inputs.get(1), call.inputs.get(2), call.double(), out))
    }),
    routine("RMS_NORM", Writes::All, |call, out| {
        reply(call.engine.rms_norm(call.first, call.inputs.get(1), call.double(), &mut out[0]))
    })
    .in_place(InPlace::Derived)
    .on_gpu(|gpu, call, out| reply(gpu.rms_norm(&call[0], call.inputs.get(1), call.double(), out))),
    routine("EXACT_SUM", Writes::Nothing, |call, _| {
        let (sum, is_single) = (call.exact_sum()?, element_type(&call[0]) == ElementType::F32);
        Ok(if is_single { Scalar::from(sum.to_f32()) } else { sum.to_f64().into() }.bits())
    }),
    // Writes the digits of a finite sum and returns 0, or else returns that double.
    routine("EXACT_DIGITS", Writes::All, |call, out| {
        let sum = call.exact_sum()?;
        match sum.to_digits() {
            Some(digits) => reply(call.engine.copy(&View::new(&digits), &mut out[0])),
            None => Ok(Scalar::from(sum.to_f64()).bits()),
        }
    }),
    routine("COPY", Writes::Some(1), |call, out| match call.first {
        Input::Apart(input) => reply(call.engine.copy_to(input, &mut out[0])),
        _ => reply(out[0].layout().check_copy_onto_itself()),
    })
    .in_place(InPlace::Derived)
    .on_gpu(|gpu, call, out| reply(gpu.copy_to(&call[0], out))),
    routine("SCAN_TO_TOTAL", Writes::All, |call, out| {
        let mut running = Running::new(call.engine, call.op()?, out[0].layout().element_type());
        running.scan(tag::mode(call.q as i32)?, call.first, &mut out[0])?;
        Ok(running.result().bits())
    })
    .in_place(InPlace::Stored),
    routine("SCAN_ALONG", Writes::All, |call, out| {
        let (axis, mode) = ((call.q >> 32) as isize, tag::mode(call.q as i32)?);
        reply(call.engine.scan(call.op()?, mode, call.first, axis, &mut out[0]))
    })
    .in_place(InPlace::Derived)
    .on_gpu(|gpu, call, out| {
        reply(gpu.scan(
            call.op()?,
            tag::mode(call.q as i32)?,
            &call[0],
            (call.q >> 32) as isize,
            out,
        ))
    }),
    routine("SCAN_SEGMENTS", Writes::Some(1), |call, out| {
        let (op, mode) = (call.op()?, tag::mode(call.q as i32)?);
        reply(call.engine.scan_segments(op, mode, call.first, &call[1], &mut out[0]).map(drop))
    })
    .in_place(InPlace::Derived),
    routine("FILTER", Writes::Rows, |call, out| {
        reply(call.engine.filter(call.first, &call[1], &mut out[0]))
    })
    .in_place(InPlace::Stored),
    routine("INDICES", Writes::Rows, |call, out| reply(call.engine.indices(&call[0], &mut out[0]))),
    routine("DROP_INFINITE", Writes::All, |call, out| {
        reply(call.engine.drop_infinite(&[call.first], &mut out[0]))
    })
    .in_place(InPlace::Stored),
    routine("DROP_INFINITE_STREAMS", Writes::All, |call, out| {
        let mut streams = heap::with_capacity(call.inputs.len())?;
        streams.extend(call.inputs.iter().map(Input::Apart));
        reply(call.engine.drop_infinite(&streams, &mut out[0]))
    }),
    routine("REPEAT", Writes::Rows, |call, out| {
        reply(call.engine.repeat(&call[0], &call[1], &mut out[0]))
    }),
    routine("INTERLEAVE", Writes::Rows, |call, out| {
        reply(call.engine.interleave(call.inputs, &mut out[0]))
    }),
    // The outputs of the next three are new arrays, which hold zeros.
    routine("SCATTER_SUM", Writes::All, |call, out| {
        let (values, pre) = (Values::Of(&call[0]), call.inputs.get(2));
        let post = (if pre.is_some() { "post" } else { "index" }, &call[1]);
        reply(call.engine.add_edges(values, pre, post, true, &mut out[0]))
    }),
    routine("SCATTER_CONSTANT", Writes::All, |call, out| {
        reply(call.engine.add_edges(
            call.constant(&out[0]),
            None,
            ("post", &call[0]),
            true,
            &mut out[0],
        ))
    }),
    routine("COUNT", Writes::All, |call, out| {
        reply(call.engine.add_edges(
            Values::Constant(1_i32.into()),
            None,
            ("index", &call[0]),
            true,
            &mut out[0],
        ))
    }),
    routine("SCATTER_INTO", Writes::Some(1), |call, out| {
        reply(call.engine.scatter_into(call.op()?, &call[0], &call[1], &mut out[0]))
    }),
    routine("SCATTER_REDUCE", Writes::Some(1), |call, out| {
        reply(call.engine.scatter_reduce(call.op()?, &call[0], &call[1], &mut out[0]))
    }),
    routine("EVENTS", Writes::Some(1), |call, out| {
        let weights = call.weights(&out[0]);
        reply(call.engine.events(&call[0], &call[1], &call[2], weights, &mut out[0]))
    }),
    routine("EVENTS_FROM_LIST", Writes::Some(1), |call, out| {
        let (rows, weights) = (call[0].clone().range(0..call.q as usize)?, call.weights(&out[0]));
        reply(call.engine.events_from_list(&rows, &call[1], &call[2], weights, &mut out[0]))
    }),
    routine("SCATTER_ARG", Writes::All, |call, out| {
        reply(call.engine.scatter_arg(call.op()?, &call[0], &call[1], &mut out[0]))
    }),
    routine("GROUP", Writes::Some(2), |call, out| {
        let (order, offsets) = out.split_at_mut(1);
        reply(call.engine.group(&call[0], &mut order[0], &mut offsets[0]))
    }),
    routine("PLAN", Writes::Nothing, |call, _| {
        let (in_size, out_size) = (tag::size("inSize", call.p)?, tag::size("outSize", call.q)?);
        let (engine, pre, post) = (call.engine, &call[0], &call[1]);
        let plan = match call.inputs.get(2) {
            Some(weights) => ScatterPlan::weighted(engine, pre, post, weights, in_size, out_size),
            None => ScatterPlan::new(engine, pre, post, in_size, out_size),
        };
        plan.map(handle::new)
    }),
    routine("PLAN_INTO", Writes::Some(1), |call, out| {
        // SAFETY: Java passes this routine a plan that it holds.
        let plan = unsafe { Handle::<ScatterPlan>::held(call.q) };
        reply(plan.scatter_into(call.engine, call.op()?, &call[0], &mut out[0]))
    })
    .in_place(InPlace::Detaches)
    .on_gpu(|gpu, call, out| {
        // SAFETY: for a device, Java passes the copy of the plan that lies there.
        let plan = unsafe { Handle::<Plan>::held(call.q) };
        reply(gpu.scatter_into(call.op()?, &plan, &call[0], out))
    }),
    routine("PLAN_REDUCE", Writes::Some(1), |call, out| {
        // SAFETY: as above.
        let plan = unsafe { Handle::<ScatterPlan>::held(call.q) };
        reply(plan.scatter_reduce(call.engine, call.op()?, &call[0], &mut out[0]))
    })
    .in_place(InPlace::Detaches),
    routine("MAT_MUL", Writes::All, |call, out| {
        reply(call.engine.mat_mul(&call[0], &call[1], &mut out[0]))
    })
    .on_gpu(|gpu, call, out| reply(gpu.mat_mul(&call[0], &call[1], out))),
    routine("DISTANCES", Writes::All, |call, out| {
        reply(call.engine.distances(tag::metric(call.p as i32)?, &call[0], &call[1], &mut out[0]))
    })
    .on_gpu(|gpu, call, out| {
        reply(gpu.distances(tag::metric(call.p as i32)?, &call[0], &call[1], out))
    }),
    routine("GROUP_BY_CHECK", Writes::Some(1), |call, out| reply(call.group_by()?.check(out))),
    routine("GROUP_BY", Writes::Some(1), |call, out| reply(call.group_by()?.run(call.engine, out))),
    routine("SORT", Writes::Some(1), |call, out| {
        reply(call.engine.sort(
            tag::order(call.p as i32)?,
            call.first,
            call.q as isize,
            &mut out[0],
        ))
    })
    .in_place(InPlace::Derived),
    routine("ARG_SORT", Writes::All, |call, out| {
        reply(call.engine.arg_sort(
            tag::order(call.p as i32)?,
            &call[0],
            call.q as isize,
            &mut out[0],
        ))
    }),
    routine("SEARCH", Writes::All, |call, out| {
        reply(call.engine.search(tag::side(call.p as i32)?, &call[0], &call[1], &mut out[0]))
    }),
    routine("QUANTILES", Writes::All, |call, out| {
        reply(call.engine.quantiles(&call.list(1)?, &call[0], &call.axes(), &mut out[0]))
    }),
    routine("SEGMENT_QUANTILES", Writes::All, |call, out| {
        reply(call.engine.quantiles_of_segments(&call.list(1)?, &call[0], &call[2], &mut out[0]))
    }),
    routine("HISTOGRAM", Writes::All, |call, out| {
        reply(call.engine.histogram(&call[0], &call[1], &mut out[0]))
    }),
    routine("SEGMENT_TOP", Writes::All, |call, out| {
        reply(call.engine.top_of_segments(call.op()?, &call[0], &call[1], &mut out[0]))
    }),
    routine("ROLLING", Writes::All, |call, out| {
        let (aggregate, axis) = (tag::aggregate(call.p as i32)?, (call.p >> 32) as isize);
        reply(call.engine.rolling(
            aggregate,
            call.first,
            axis,
            tag::size("width", call.q)?,
            &mut out[0],
        ))
    })
    .in_place(InPlace::Derived),
    routine("LINEAR", Writes::All, |call, out| {
        reply(call.engine.linear(
            tag::mode(call.p as i32)?,
            &call[1],
            call.first,
            call.q as isize,
            &mut out[0],
        ))
    })
    .in_place(InPlace::Derived),
];

type Run = fn(&Call<'_>, &mut [ViewMut<'_>]) -> Result<i64>;

type RunOnGpu = fn(&GpuEngine<'_>, &Call<'_>, &mut ViewMut<'_>) -> Result<i64>;

pub struct Routine {
    #[cfg_attr(not(test), expect(dead_code, reason = "a test holds it against Java's"))]
    pub name: &'static str,
    pub usage: Usage,
    pub run: Run,
    /// How it runs on views that lie on a device, if it does.
    pub run_on_gpu: Option<RunOnGpu>,
}

const fn routine(name: &'static str, writes: Writes, run: Run) -> Routine {
    Routine { name, usage: Usage::new(writes), run, run_on_gpu: None }
}

impl Routine {
    pub fn numbered(number: i32) -> Result<&'static Self> {
        ROUTINES.get(number as usize).ok_or_else(|| tag::unknown("routine", number))
    }

    const fn in_place(mut self, in_place: InPlace) -> Self {
        self.usage.in_place = in_place;
        self
    }

    const fn on_gpu(self, run: RunOnGpu) -> Self {
        Self { run_on_gpu: Some(run), ..self }
    }
}

/// The arguments of a routine, apart from its outputs. `call[i]` is input `i`.
pub struct Call<'a> {
    engine: &'a Engine,
    p: i64,
    q: i64,
    inputs: &'a [View<'a>],
    first: Input<'a>,
}

impl<'a> Call<'a> {
    #[inline]
    pub fn new(inputs: &Inputs<'a>, p: i64, q: i64) -> Self {
        Self { engine: inputs.engine, p, q, inputs: inputs.views, first: inputs.first }
    }

    /// `p` as an operation.
    #[inline]
    fn op(&self) -> Result<Op> {
        tag::op(self.p as i32)
    }

    /// `p` as a statistic.
    fn stat(&self) -> Result<Stat> {
        tag::stat(self.p as i32)
    }

    /// `p` as the bits of a double.
    fn double(&self) -> f64 {
        f64::from_bits(self.p.cast_unsigned())
    }

    /// `p` as the bits of an element of `out`.
    fn constant(&self, out: &ViewMut<'_>) -> Values<'static> {
        Values::Constant(Scalar::from_bits(out.layout().element_type(), self.p.cast_unsigned()))
    }

    /// `q` as a set of axes.
    #[inline]
    fn axes(&self) -> SmallVec<[isize; 4]> {
        let (mut axes, mut set) = (SmallVec::new(), self.q);
        while set != 0 {
            axes.push(set.trailing_zeros() as isize);
            set &= set - 1;
        }
        axes
    }

    /// The weights of events: a fourth input, or else a constant.
    fn weights(&self, out: &ViewMut<'_>) -> Values<'a> {
        self.inputs.get(3).map_or(self.constant(out), Values::Of)
    }

    /// A private copy of the numbers that are input `index`.
    fn list<T: Element>(&self, index: usize) -> Result<Vec<T>> {
        let mut numbers = heap::with_capacity(self[index].layout().size())?;
        numbers.resize(self[index].layout().size(), T::default());
        self.engine.copy(&self[index], &mut ViewMut::new(&mut numbers))?;
        Ok(numbers)
    }

    /// The inputs are the aggregates, the keys and the values of each fold, and `p` is the number of groups.
    fn group_by(&self) -> Result<GroupBy<'a>> {
        let (start, folds) =
            (GroupBy::new(&self[1], tag::size("groups", self.p)?), self.list::<i32>(0)?);
        folds.into_iter().zip(&self.inputs[2..]).try_fold(start, |all, (aggregate, values)| {
            Ok(all.fold(tag::aggregate(aggregate)?, values))
        })
    }

    fn exact_sum(&self) -> Result<ExactSum> {
        let mut sum = ExactSum::new();
        sum.try_add(self.engine, &self[0])?;
        Ok(sum)
    }
}

impl<'a> Index<usize> for Call<'a> {
    type Output = View<'a>;

    #[inline]
    fn index(&self, index: usize) -> &View<'a> {
        &self.inputs[index]
    }
}

fn element_type(view: &View<'_>) -> ElementType {
    view.layout().element_type()
}

/// What goes back to Java in a `long`.
trait Reply {
    fn bits(self) -> i64;
}

impl Reply for () {
    fn bits(self) -> i64 {
        0
    }
}

impl Reply for usize {
    fn bits(self) -> i64 {
        self as i64
    }
}

impl Reply for Scalar {
    fn bits(self) -> i64 {
        self.to_bits().cast_signed()
    }
}

#[inline]
fn reply(result: Result<impl Reply>) -> Result<i64> {
    result.map(Reply::bits)
}
