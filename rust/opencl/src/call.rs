//! One call on device views: its checked operands, and the launches that each kind of call is made of.

use std::sync::MutexGuard;

use tilefold::backend::{Action, Function, Recipe, SHRINKING};
use tilefold::{ElementType, Op, Result, Scalar, ScanMode, View, ViewMut};

use crate::gpu::Gpu;
use crate::grid::{Grid, Shape};
use crate::integers::{Bounds, are_finite, check_gathers};
use crate::operand::{Few, Operand, Source, shape_of, size};
use crate::program::Kernels;
use crate::queue::{Arg, Queue};
use crate::teams::Formula;
use crate::tiles::{fold, fold_segments, scan};

/// The elements that one work-item copies.
const COPIES: u64 = 8;

/// What a call writes.
#[derive(Clone, Copy)]
pub(crate) enum Results {
    /// One for each group.
    Groups,
    /// One for each element, which no work-item but the one that writes it reads by then.
    Elements,
    /// This many rows, with the shape of the input's.
    Rows(u64),
}

/// Queues a call's results. It is not generic, so that what surrounds it is compiled once.
type Work<'w, 'a> = &'w dyn Fn(&mut Call<'a>) -> Result<()>;

/// A call that has the device to itself. Its input is checked, and safe from its output.
pub(crate) struct Call<'a> {
    pub queue: MutexGuard<'a, Queue>,
    pub shape: Shape,
    pub source: Source,
    /// What the input is, for [`empty`](Self::empty).
    is_mask: bool,
    skips_nan: bool,
    /// If the first axis is cut into segments.
    bounds: Option<Bounds>,
    pub out: Operand,
    out_shape: Few<u64>,
}

impl<'a> Call<'a> {
    /// `members` has a bit for each axis of `input` that runs through a group. The views must have
    /// passed a rehearsal.
    pub fn new(gpu: &'a Gpu, name: &str, input: &View<'_>, members: u64) -> Result<Self> {
        let (mut queue, shape) = (gpu.queue(), Shape { lens: shape_of(input), members });
        let source = Source::of(queue.heap(), name, input, shape.lens.len())?;
        check_gathers(&mut queue, input)?;
        let (out, out_shape) = (Operand::none(ElementType::I8), shape.reduced());
        let (is_mask, skips_nan) = (
            input.layout().element_type() == ElementType::Bool,
            Recipe::for_view(input).skips_nan(),
        );
        Ok(Self { queue, shape, source, is_mask, skips_nan, bounds: None, out, out_shape })
    }

    /// As [`new`](Self::new), for the segments of the first axis.
    pub fn of_segments(gpu: &'a Gpu, input: &View<'_>, offsets: &View<'_>) -> Result<Self> {
        let mut call = Self::new(gpu, "in", input, 1)?;
        let bounds = Bounds::new(&mut call.queue, offsets, call.shape.lens[0])?;
        call.out_shape[0] = bounds.segments;
        Ok(Self { bounds: Some(bounds), ..call })
    }

    /// Has `work` queue the `results` for `out`, unless there are none, and waits for them.
    pub fn write(mut self, results: Results, out: &ViewMut<'_>, work: Work<'_, 'a>) -> Result<()> {
        match results {
            Results::Groups => {}
            Results::Elements => self.out_shape.clone_from(&self.shape.lens),
            Results::Rows(rows) => self.out_shape[0] = rows,
        }
        self.out = Operand::output(self.queue.heap(), &out.as_view(), &self.out_shape)?;
        let (out, maps) = ((&self.out, &self.out_shape[..]), matches!(results, Results::Elements));
        if size(&self.out_shape) > 0 {
            self.source.keep_from(&mut self.queue, &self.shape.lens, out, maps)?;
            work(&mut self)?;
        }
        self.queue.finish()
    }

    /// Has `work` queue the result of the only group, and returns it.
    pub fn result(&mut self, element: ElementType, work: Work<'_, 'a>) -> Result<Scalar> {
        let memory = self.queue.scratch(8)?;
        self.out = Operand::dense(&memory, element, &[]);
        work(self)?;
        Ok(Scalar::from_bits(element, self.queue.read_bits(&memory, 0, element.width())?))
    }

    /// A further input, which runs along the last axis. Its gathers must have been checked.
    pub fn along_last_axis(&mut self, name: &str, view: &View<'_>) -> Result<Source> {
        let (shape, out) = (&self.shape.lens, (&self.out, &self.out_shape[..]));
        let mut source = Source::of(self.queue.heap(), name, view, shape.len())?;
        source.keep_from(&mut self.queue, shape, out, false)?;
        Ok(source)
    }

    fn fold_into(&mut self, op: Op, source: &Source, out: &Operand) -> Result<()> {
        match &self.bounds {
            Some(bounds) => fold_segments(&mut self.queue, op, &self.shape, bounds, source, out),
            None => fold(&mut self.queue, op, &self.shape, source, out),
        }
    }

    /// What `op` gives as an `element` where nothing is present, unless that is its identity.
    pub fn empty(&self, op: Op, element: ElementType) -> Option<Scalar> {
        match op {
            Op::Min | Op::Max if self.skips_nan && element.is_float() => Some(f32::NAN.into()),
            Op::Min | Op::Max if self.is_mask => Some(i8::from(op == Op::Min).into()),
            _ => None,
        }
    }

    /// Queues `op` over each group.
    pub fn reduce(&mut self, op: Op) -> Result<()> {
        let (element, source, out) = (self.out.element(), self.source.clone(), self.out.clone());
        match self.empty(op, element) {
            Some(empty) => {
                let counts = self.counts()?;
                self.fold_into(op, &source, &out)?;
                self.store_where_zero(counts, empty)
            }
            None if op == Op::Mean => self.mean(element),
            None => self.fold_into(op, &source, &out),
        }
    }

    /// Queues the means. Those whose sums are not finite are taken again, from shrunk values.
    fn mean(&mut self, element: ElementType) -> Result<()> {
        let sums = Operand::scratch(&mut self.queue, element, &self.out_shape)?;
        let source = self.source.clone();
        self.fold_into(Op::Sum, &source, &sums)?;
        let (counts, double) = (self.counts()?, ElementType::F64);
        let (count, sum) = (counts.value, counts.steps.len());
        let means =
            counts.then_load(&sums).then_apply(Function::DividedBy, double, [sum, count, 0]);
        if are_finite(&mut self.queue, &sums, size(&self.out_shape))? {
            return self.store(&means);
        }
        let (value, factor) = (source.value, source.steps.len());
        let source = source.then(double, Action::Constant(SHRINKING.into())).then_apply(
            Function::Times,
            element,
            [value, factor, 0],
        );
        let shrunk = Operand::scratch(&mut self.queue, element, &self.out_shape)?;
        self.fold_into(Op::Sum, &source, &shrunk)?;
        let largest = if element == double { f64::MAX } else { f32::MAX.into() };
        let ([low, high, factor, again], means) = (
            [2, 3, 4, 5].map(|step| sum + step),
            [-largest, largest, SHRINKING]
                .into_iter()
                .fold(means, |means, value| means.then(double, Action::Constant(value.into()))),
        );
        let means = means
            .then_load(&shrunk)
            .then_apply(Function::DividedBy, double, [again, count, 0])
            .then_apply(Function::DividedBy, double, [again + 1, factor, 0])
            .then_apply(Function::Min, double, [again + 2, high, 0])
            .then_apply(Function::Max, double, [again + 3, low, 0])
            .then_apply(Function::Between, double, [again, low, high])
            .then_apply(Function::Choose, double, [again + 5, again + 4, again + 1])
            .then_apply(Function::Between, double, [sum, low, high])
            .then_apply(Function::Choose, double, [again + 7, sum + 1, again + 6]);
        self.store(&means)
    }

    /// Queues a scan along the only axis of members.
    pub fn scan(&mut self, op: Op, mode: ScanMode) -> Result<()> {
        let (source, out, byte) = (self.source.clone(), self.out.clone(), ElementType::I8);
        let Some(empty) = self.empty(op, out.element()) else {
            return scan(&mut self.queue, (op, mode), &self.shape, source, out);
        };
        // The running maximum of ones is one just from the first element that is present.
        let seen = Operand::scratch(&mut self.queue, byte, &self.out_shape)?;
        scan(
            &mut self.queue,
            (Op::Max, mode),
            &self.shape,
            source.clone().then(byte, Action::Constant(1_i8.into())),
            seen.clone(),
        )?;
        scan(&mut self.queue, (op, mode), &self.shape, source, out)?;
        self.store_where_zero(Source::stored(&seen), empty)
    }

    /// Queues `value` for the outputs whose `counts` are not positive.
    fn store_where_zero(&mut self, counts: Source, value: Scalar) -> Result<()> {
        let (count, low, long) = (counts.value, counts.steps.len(), ElementType::I64);
        let bounds = counts
            .then(long, Action::Constant(i64::MIN.into()))
            .then(long, Action::Constant(0_i64.into()));
        let is_zero = bounds.then_apply(Function::Between, long, [count, low, low + 1]);
        let condition = Some(is_zero.value);
        self.store(&Source {
            condition,
            ..is_zero.then(value.element_type(), Action::Constant(value))
        })
    }

    /// Queues the number of members that are present in each group.
    pub fn count(&mut self) -> Result<()> {
        let counts = self.counts()?;
        self.store(&counts)
    }

    fn counts(&mut self) -> Result<Source> {
        let long = ElementType::I64;
        if self.source.is_masked() {
            let counts = Operand::scratch(&mut self.queue, long, &self.out_shape)?;
            let ones = self.source.clone().then(long, Action::Constant(1_i64.into()));
            self.fold_into(Op::Sum, &ones, &counts)?;
            return Ok(Source::stored(&counts));
        }
        let len = Scalar::from_bits(long, self.shape.member_count());
        Ok(match &self.bounds {
            Some(bounds) => Source::stored(&bounds.from(1)).then_load(&bounds.from(0)).then_apply(
                Function::Minus,
                long,
                [0, 1, 0],
            ),
            None => Source::default().then(long, Action::Constant(len)),
        })
    }

    /// Queues a copy of the elements of `source` that are present, in the output's shape.
    pub fn store(&mut self, source: &Source) -> Result<()> {
        let (kernels, size) = ((Kernels::Copy, self.out.element()), size(&self.out_shape));
        let shape = Shape { lens: self.out_shape.clone(), members: 0 };
        let mut grid = Grid::new(&self.queue, kernels, &shape, &[&self.out], &[("load", source)])?;
        let group = self.queue.fit(grid.program.define("LOADS", COPIES))?;
        let work_groups = size.div_ceil(group * COPIES);
        // SAFETY: the kernel takes the elements of the shape, which both sides have.
        unsafe { grid.launch(&mut self.queue, "copy", work_groups, &[Arg::Ulong(size)]) }
    }

    /// Queues a formula, with any `further` inputs under the names of their functions.
    pub fn apply(&mut self, formula: Formula, further: &[(&'static str, &Source)]) -> Result<()> {
        let sources = [&[("load", &self.source)], further].concat();
        formula.run(&mut self.queue, &self.shape, self.bounds.as_ref(), &sources, &self.out)
    }
}
