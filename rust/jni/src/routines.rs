//! Everything that Java can ask for, in the order of `Routine.java`.
//!
//! A routine gets two numbers `p` and `q`, the views of its inputs, and those of its outputs. More numbers
//! cross as an input, and more views as a list.

use std::ops::Index;

use smallvec::SmallVec;
use tilefold::*;
use tilefold_opencl::{GpuEngine, Plan};

use crate::handle::{self, Handle};
use crate::{access::*, tag};

pub const ROUTINES: &[Routine] = &[
    reads("WHOLE", |cpu, call, _| {
        bits(cpu.whole(call.op()?, &call[0], tag::element(call.q as i32)?))
    })
    .on_gpu(|gpu, call, _| bits(gpu.whole(call.op()?, &call[0], tag::element(call.q as i32)?))),
    reads("DOT", |cpu, call, _| bits(cpu.dot(&call[0], &call[1]))),
    reads("ARG", |cpu, call, _| count(cpu.arg(call.op()?, &call[0]))),
    fills("ALONG", |cpu, call, out| cpu.along(call.op()?, &call[0], &call.axes(), out))
        .on_gpu(|gpu, call, out| done(gpu.along(call.op()?, &call[0], &call.axes(), out))),
    fills("ARG_ALONG", |cpu, call, out| cpu.arg_along(call.op()?, &call[0], call.axis(), out))
        .on_gpu(|gpu, call, out| done(gpu.arg_along(call.op()?, &call[0], call.axis(), out))),
    fills("SEGMENTS", |cpu, call, out| cpu.reduce_segments(call.op()?, &call[0], &call[1], out))
        .on_gpu(|gpu, call, out| done(gpu.reduce_segments(call.op()?, &call[0], &call[1], out))),
    fills("PARTIALS", |cpu, call, out| cpu.partials(&call[0], call.p as _, call.q as _, out)),
    fills("TOP", |cpu, call, out| cpu.top(call.op()?, &call[0], call.axis(), out)),
    reads("STAT_WHOLE", |cpu, call, _| bits(cpu.stat(call.stat()?, &call[0])))
        .on_gpu(|gpu, call, _| bits(gpu.stat(call.stat()?, &call[0]))),
    fills("STAT_ALONG", |cpu, call, out| cpu.stat_along(call.stat()?, &call[0], &call.axes(), out))
        .on_gpu(|gpu, call, out| done(gpu.stat_along(call.stat()?, &call[0], &call.axes(), out))),
    fills("STAT_SEGMENTS", |cpu, call, out| {
        cpu.stat_segments(call.stat()?, &call[0], &call[1], out)
    })
    .on_gpu(|gpu, call, out| done(gpu.stat_segments(call.stat()?, &call[0], &call[1], out))),
    fills("SOFTMAX", |cpu, call, out| cpu.softmax(call.first, call.axis(), out))
        .in_place(InPlace::Derived)
        .on_gpu(|gpu, call, out| done(gpu.softmax(&call[0], call.axis(), out))),
    fills("LOG_SOFTMAX", |cpu, call, out| cpu.log_softmax(call.first, call.axis(), out))
        .in_place(InPlace::Derived)
        .on_gpu(|gpu, call, out| done(gpu.log_softmax(&call[0], call.axis(), out))),
    updates("SOFTMAX_SEGMENTS", |cpu, call, out| {
        cpu.softmax_segments(call.first, &call[1], out).map(drop)
    })
    .in_place(InPlace::Derived)
    .on_gpu(|gpu, call, out| done(gpu.softmax_segments(&call[0], &call[1], out))),
    fills("LAYER_NORM", |cpu, call, out| {
        let (scale, shift) = (call.inputs.get(1), call.inputs.get(2));
        cpu.layer_norm(call.first, scale, shift, call.double(), out)
    })
    .in_place(InPlace::Derived)
    .on_gpu(|gpu, call, out| {
        done(gpu.layer_norm(&call[0], call.inputs.get(1), call.inputs.get(2), call.double(), out))
    }),
    fills("RMS_NORM", |cpu, call, out| {
        cpu.rms_norm(call.first, call.inputs.get(1), call.double(), out)
    })
    .in_place(InPlace::Derived)
    .on_gpu(|gpu, call, out| done(gpu.rms_norm(&call[0], call.inputs.get(1), call.double(), out))),
    reads("EXACT_SUM", |_, call, _| {
        let sum = call.exact_sum()?;
        let is_single = call[0].layout().element_type() == ElementType::F32;
        bits(Ok(if is_single { sum.to_f32().into() } else { sum.to_f64().into() }))
    }),
    // Writes the digits of a finite sum and returns 0, or else returns that double.
    routine("EXACT_DIGITS", Writes::All, |cpu, call, out| {
        let sum = call.exact_sum()?;
        let Some(digits) = sum.to_digits() else { return bits(Ok(sum.to_f64().into())) };
        done(cpu.copy(&View::new(&digits), &mut out[0]))
    }),
    updates("COPY", |cpu, call, out| match call.first {
        Input::Apart(input) => cpu.copy_to(input, out),
        _ => out.layout().check_writable_from(out.layout().element_type()),
    })
    .in_place(InPlace::Derived)
    .on_gpu(|gpu, call, out| done(gpu.copy_to(&call[0], out))),
    routine("SCAN_TO_TOTAL", Writes::All, |cpu, call, out| {
        let mut running = Running::new(cpu, call.op()?, out[0].layout().element_type());
        running.scan(tag::mode(call.q)?, call.first, &mut out[0])?;
        bits(Ok(running.result()))
    })
    .in_place(InPlace::Stored),
    fills("SCAN_ALONG", |cpu, call, out| {
        cpu.scan(call.op()?, tag::mode(call.q)?, call.first, (call.q >> 32) as isize, out)
    })
    .in_place(InPlace::Derived)
    .on_gpu(|gpu, call, out| {
        done(gpu.scan(call.op()?, tag::mode(call.q)?, &call[0], (call.q >> 32) as isize, out))
    }),
    updates("SCAN_SEGMENTS", |cpu, call, out| {
        let (op, mode) = (call.op()?, tag::mode(call.q)?);
        cpu.scan_segments(op, mode, call.first, &call[1], out).map(drop)
    })
    .in_place(InPlace::Derived),
    routine("FILTER", Writes::Rows, |cpu, call, out| {
        count(cpu.filter(call.first, &call[1], &mut out[0]))
    })
    .in_place(InPlace::Stored),
    routine("INDICES", Writes::Rows, |cpu, call, out| count(cpu.indices(&call[0], &mut out[0]))),
    routine("DROP_INFINITE", Writes::All, |cpu, call, out| {
        count(cpu.drop_infinite(&[call.first], &mut out[0]))
    })
    .in_place(InPlace::Stored),
    routine("DROP_INFINITE_STREAMS", Writes::All, |cpu, call, out| {
        let mut streams = backend::try_with_capacity(call.inputs.len())?;
        streams.extend(call.inputs.iter().map(Input::Apart));
        count(cpu.drop_infinite(&streams, &mut out[0]))
    }),
    routine("REPEAT", Writes::Rows, |cpu, call, out| {
        count(cpu.repeat(&call[0], &call[1], &mut out[0]))
    }),
    routine("INTERLEAVE", Writes::Rows, |cpu, call, out| {
        count(cpu.interleave(call.inputs, &mut out[0]))
    }),
    // The outputs of the next three are new arrays, which hold zeros.
    fills("SCATTER_SUM", |cpu, call, out| {
        let post = (if call.inputs.get(2).is_some() { "post" } else { "index" }, &call[1]);
        cpu.add_edges(Values::Of(&call[0]), call.inputs.get(2), post, true, out)
    }),
    fills("SCATTER_CONSTANT", |cpu, call, out| {
        cpu.add_edges(call.weights(out), None, ("post", &call[0]), true, out)
    }),
    fills("COUNT", |cpu, call, out| {
        cpu.add_edges(Values::Constant(1_i32.into()), None, ("index", &call[0]), true, out)
    }),
    updates("SCATTER_INTO", |cpu, call, out| cpu.scatter_into(call.op()?, &call[0], &call[1], out)),
    updates("SCATTER_REDUCE", |cpu, call, out| {
        cpu.scatter_reduce(call.op()?, &call[0], &call[1], out)
    }),
    updates("EVENTS", |cpu, call, out| {
        cpu.events(&call[0], &call[1], &call[2], call.weights(out), out)
    }),
    updates("EVENTS_FROM_LIST", |cpu, call, out| {
        let rows = call[0].clone().range(0..call.q as usize)?;
        cpu.events_from_list(&rows, &call[1], &call[2], call.weights(out), out)
    }),
    fills("SCATTER_ARG", |cpu, call, out| cpu.scatter_arg(call.op()?, &call[0], &call[1], out)),
    routine("GROUP", Writes::Some(2), |cpu, call, out| {
        let (order, offsets) = out.split_at_mut(1);
        done(cpu.group(&call[0], &mut order[0], &mut offsets[0]))
    }),
    reads("PLAN", |cpu, call, _| {
        let (in_size, out_size) = (tag::size("inSize", call.p)?, tag::size("outSize", call.q)?);
        let (pre, post) = (&call[0], &call[1]);
        let plan = match call.inputs.get(2) {
            Some(weights) => ScatterPlan::weighted(cpu, pre, post, weights, in_size, out_size),
            None => ScatterPlan::new(cpu, pre, post, in_size, out_size),
        };
        plan.map(handle::new)
    }),
    updates("PLAN_INTO", |cpu, call, out| {
        // SAFETY: Java passes this routine a plan that it holds.
        let plan = unsafe { Handle::<ScatterPlan>::held(call.q) };
        plan.scatter_into(cpu, call.op()?, &call[0], out)
    })
    .in_place(InPlace::Detaches)
    .on_gpu(|gpu, call, out| {
        // SAFETY: for a device, Java passes the copy of the plan that lies there.
        let plan = unsafe { Handle::<Plan>::held(call.q) };
        done(gpu.scatter_into(call.op()?, &plan, &call[0], out))
    }),
    updates("PLAN_REDUCE", |cpu, call, out| {
        // SAFETY: as above.
        let plan = unsafe { Handle::<ScatterPlan>::held(call.q) };
        plan.scatter_reduce(cpu, call.op()?, &call[0], out)
    })
    .in_place(InPlace::Detaches),
    fills("MAT_MUL", |cpu, call, out| cpu.mat_mul(&call[0], &call[1], out))
        .on_gpu(|gpu, call, out| done(gpu.mat_mul(&call[0], &call[1], out))),
    fills("DISTANCES", |cpu, call, out| {
        cpu.distances(tag::metric(call.p)?, &call[0], &call[1], out)
    })
    .on_gpu(|gpu, call, out| done(gpu.distances(tag::metric(call.p)?, &call[0], &call[1], out))),
    routine("GROUP_BY_CHECK", Writes::Some(1), |_, call, out| done(call.group_by()?.check(out))),
    routine("GROUP_BY", Writes::Some(1), |cpu, call, out| done(call.group_by()?.run(cpu, out))),
    updates("SORT", |cpu, call, out| cpu.sort(tag::order(call.p)?, call.first, call.axis(), out))
        .in_place(InPlace::Derived),
    fills("ARG_SORT", |cpu, call, out| {
        cpu.arg_sort(tag::order(call.p)?, &call[0], call.axis(), out)
    }),
    fills("SEARCH", |cpu, call, out| cpu.search(tag::side(call.p)?, &call[0], &call[1], out)),
    fills("QUANTILES", |cpu, call, out| cpu.quantiles(&call.list(1)?, &call[0], &call.axes(), out)),
    fills("SEGMENT_QUANTILES", |cpu, call, out| {
        cpu.quantiles_of_segments(&call.list(1)?, &call[0], &call[2], out)
    }),
    fills("HISTOGRAM", |cpu, call, out| cpu.histogram(&call[0], &call[1], out)),
    fills("SEGMENT_TOP", |cpu, call, out| cpu.top_of_segments(call.op()?, &call[0], &call[1], out)),
    fills("ROLLING", |cpu, call, out| {
        let (aggregate, width) = (tag::aggregate(call.p)?, tag::size("width", call.q)?);
        cpu.rolling(aggregate, call.first, (call.p >> 32) as isize, width, out)
    })
    .in_place(InPlace::Derived),
    fills("LINEAR", |cpu, call, out| {
        cpu.linear(tag::mode(call.p)?, &call[1], call.first, call.axis(), out)
    })
    .in_place(InPlace::Derived),
];

type Run = fn(&Engine, &Call<'_>, &mut [ViewMut<'_>]) -> Result<i64>;

/// The usual kind, which has one output and returns nothing.
type Write = fn(&Engine, &Call<'_>, &mut ViewMut<'_>) -> Result<()>;

type RunOnGpu = fn(&GpuEngine<'_>, &Call<'_>, &mut ViewMut<'_>) -> Result<i64>;

enum Body {
    Run(Run),
    Write(Write),
}

pub struct Routine {
    #[cfg_attr(not(test), expect(dead_code, reason = "a test holds it against Java's"))]
    pub name: &'static str,
    pub writes: Writes,
    pub in_place: InPlace,
    body: Body,
    /// How it runs on views that lie on a device, if it does.
    pub run_on_gpu: Option<RunOnGpu>,
}

const fn routine(name: &'static str, writes: Writes, run: Run) -> Routine {
    Routine::new(name, writes, Body::Run(run))
}

const fn reads(name: &'static str, run: Run) -> Routine {
    routine(name, Writes::Nothing, run)
}

const fn fills(name: &'static str, write: Write) -> Routine {
    Routine::new(name, Writes::All, Body::Write(write))
}

const fn updates(name: &'static str, write: Write) -> Routine {
    Routine::new(name, Writes::Some(1), Body::Write(write))
}

impl Routine {
    const fn new(name: &'static str, writes: Writes, body: Body) -> Self {
        Self { name, writes, in_place: InPlace::Never, body, run_on_gpu: None }
    }

    #[inline(always)]
    pub fn run(&self, call: &Call<'_>, outputs: &mut [ViewMut<'_>]) -> Result<i64> {
        match self.body {
            Body::Run(run) => run(call.engine, call, outputs),
            Body::Write(write) => done(write(call.engine, call, &mut outputs[0])),
        }
    }

    pub fn numbered(number: i32) -> Result<&'static Self> {
        ROUTINES.get(number as usize).ok_or_else(|| tag::unknown("routine", number))
    }

    const fn in_place(self, in_place: InPlace) -> Self {
        Self { in_place, ..self }
    }

    const fn on_gpu(self, run: RunOnGpu) -> Self {
        Self { run_on_gpu: Some(run), ..self }
    }
}

/// The arguments of a routine, apart from its outputs. `call[i]` is input `i`.
pub struct Call<'a> {
    pub engine: &'a Engine,
    pub p: i64,
    pub q: i64,
    /// In the order of the operands. One that is taken in place is empty.
    pub inputs: &'a [View<'a>],
    /// The first of them, for operations that work in place.
    pub first: Input<'a>,
}

impl<'a> Call<'a> {
    /// `p` as an operation.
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

    /// `q` as an axis.
    fn axis(&self) -> isize {
        self.q as isize
    }

    /// `q` as a set of axes.
    fn axes(&self) -> SmallVec<[isize; 4]> {
        let (mut axes, mut set) = (SmallVec::new(), self.q);
        while set != 0 {
            axes.push(set.trailing_zeros() as isize);
            set &= set - 1;
        }
        axes
    }

    /// The weights of edges: a fourth input, or else `p` as the bits of an element of `out`.
    fn weights(&self, out: &ViewMut<'_>) -> Values<'a> {
        let constant = Scalar::from_bits(out.layout().element_type(), self.p.cast_unsigned());
        self.inputs.get(3).map_or(Values::Constant(constant), Values::Of)
    }

    /// A private copy of the numbers that are input `index`.
    fn list<T: Element>(&self, index: usize) -> Result<Vec<T>> {
        let mut numbers = backend::try_zeroed(self[index].layout().size())?;
        self.engine.copy(&self[index], &mut ViewMut::new(&mut numbers))?;
        Ok(numbers)
    }

    /// The inputs are the aggregates, the keys and the values of each fold, and `p` is the number of groups.
    fn group_by(&self) -> Result<GroupBy<'a>> {
        let mut all = GroupBy::new(&self[1], tag::size("groups", self.p)?);
        for (aggregate, values) in self.list::<i32>(0)?.into_iter().zip(&self.inputs[2..]) {
            all = all.fold(tag::aggregate(aggregate.into())?, values);
        }
        Ok(all)
    }

    fn exact_sum(&self) -> Result<ExactSum> {
        let mut sum = ExactSum::new();
        sum.try_add(self.engine, &self[0]).map(|()| sum)
    }
}

impl<'a> Index<usize> for Call<'a> {
    type Output = View<'a>;

    fn index(&self, index: usize) -> &View<'a> {
        &self.inputs[index]
    }
}

/// The `long` that goes back to Java for an operation that returns nothing, a count or a value.
fn done(result: Result<()>) -> Result<i64> {
    result.map(|()| 0)
}

fn count(result: Result<usize>) -> Result<i64> {
    result.map(|count| count as i64)
}

fn bits(result: Result<Scalar>) -> Result<i64> {
    result.map(|value| value.to_bits().cast_signed())
}
