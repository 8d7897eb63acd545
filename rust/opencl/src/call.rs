//! One call on device views: its checked operands, and the launches that each kind of call is made of.

use std::sync::MutexGuard;

use tilefold::backend::{Action, Binary};
use tilefold::{ElementType, Op, Result, Scalar, View, ViewMut};

use crate::gpu::Gpu;
use crate::grid::{Grid, Shape};
use crate::integers::{Bounds, check_gathers};
use crate::operand::{Few, Operand, Source, shape_of, size};
use crate::program::Kernels;
use crate::queue::{Arg, Queue};
use crate::teams::Formula;
use crate::tiles::{fold, fold_segments};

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

/// A call that has the device to itself. Its input is checked, and safe from its output.
pub(crate) struct Call<'a> {
    pub queue: MutexGuard<'a, Queue>,
    pub shape: Shape,
    pub source: Source,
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
        Ok(Self { queue, shape, source, bounds: None, out, out_shape })
    }

    /// As [`new`](Self::new), for the segments of the first axis.
    pub fn of_segments(gpu: &'a Gpu, input: &View<'_>, offsets: &View<'_>) -> Result<Self> {
        let mut call = Self::new(gpu, "in", input, 1)?;
        let bounds = Bounds::new(&mut call.queue, offsets, call.shape.lens[0])?;
        call.out_shape[0] = bounds.segments;
        Ok(Self { bounds: Some(bounds), ..call })
    }

    /// Has `work` queue the `results` for `out`, unless there are none, and waits for them.
    pub fn write(
        mut self,
        results: Results,
        out: &ViewMut<'_>,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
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
    pub fn result(
        &mut self,
        element: ElementType,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Scalar> {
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

    /// Queues `op` over each group. A mean stays a sum.
    fn fold(&mut self, op: Op) -> Result<()> {
        self.fold_into(op, &self.source.clone(), &self.out.clone())
    }

    fn fold_into(&mut self, op: Op, source: &Source, out: &Operand) -> Result<()> {
        match &self.bounds {
            Some(bounds) => fold_segments(&mut self.queue, op, &self.shape, bounds, source, out),
            None => fold(&mut self.queue, op, &self.shape, source, out),
        }
    }

    pub fn reduce(&mut self, op: Op) -> Result<()> {
        if op != Op::Mean {
            return self.fold(op);
        }
        let sums = Operand::scratch(&mut self.queue, self.out.element(), &self.out_shape)?;
        self.fold_into(op, &self.source.clone(), &sums)?;
        let counts = self.counts()?;
        let (count, sum) = (counts.value, counts.steps.len());
        let means = counts
            .then_load(&sums)
            .then(ElementType::F64, Action::Widen(sum))
            .then(ElementType::F64, Action::Widen(count))
            .then(ElementType::F64, Action::Binary(Binary::DividedBy, sum + 1, sum + 2));
        self.store(&means)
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
            Some(bounds) => Source::stored(&bounds.from(1))
                .then_load(&bounds.from(0))
                .then(long, Action::Binary(Binary::Minus, 0, 1)),
            None => Source::default().then(long, Action::Constant(len)),
        })
    }

    /// Queues a copy of the elements of `source` that are present, in the output's shape.
    pub fn store(&mut self, source: &Source) -> Result<()> {
        let (kernels, size) = ((Kernels::Copy, self.out.element()), size(&self.out_shape));
        let shape = Shape { lens: self.out_shape.clone(), members: 0 };
        let mut grid = Grid::new(&self.queue, kernels, &shape, &[&self.out], &[("load", source)])?;
        let work_groups = size.div_ceil(grid.program.define("LOADS", COPIES).group * COPIES);
        // SAFETY: the kernel takes the elements of the shape, which both sides have.
        unsafe { grid.launch(&mut self.queue, "copy", work_groups, &[Arg::Ulong(size)]) }
    }

    /// Queues a formula, with any `further` inputs under the names of their functions.
    pub fn apply(&mut self, formula: Formula, further: &[(&'static str, &Source)]) -> Result<()> {
        let sources = [&[("load", &self.source)], further].concat();
        formula.run(&mut self.queue, &self.shape, self.bounds.as_ref(), &sources, &self.out)
    }
}
