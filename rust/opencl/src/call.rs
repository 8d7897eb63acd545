//! One call on device views: its checked operands, and the launches that each kind of call is made of.

use std::sync::{Arc, MutexGuard};

use tilefold::ElementType::{Bool, F64, I8, I64};
use tilefold::backend::Function::{Between, Choose, DividedBy, Max, Min, Minus, Times};
use tilefold::backend::{Action, Recipe, SHRINKING};
use tilefold::{ElementType, Op, Result, Scalar, ScanMode, View, ViewMut};

use crate::{gpu::Gpu, grid::*, integers::Bounds, operand::*, program::Kernels, queue::*};

/// The elements that one work-item copies.
const COPIES: u64 = 8;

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
    pub bounds: Option<Bounds>,
    pub out: Operand,
    /// At first it has one result for each group.
    pub out_shape: Few<u64>,
    /// Whether it gives each member a result, and not each group.
    pub maps: bool,
}

impl<'a> Call<'a> {
    /// `members` has a bit for each axis of `input` that runs through a group. The views must have
    /// passed a rehearsal.
    pub fn new(gpu: &'a Gpu, name: &str, input: &View, members: u64) -> Result<Self> {
        let (mut queue, shape) = (gpu.queue(), Shape { lens: shape_of(input), members });
        let source = queue.source(name, input)?;
        let (out, out_shape, maps) = (Operand::none(I8), shape.reduced(), false);
        let is_mask = input.layout().element_type() == Bool;
        let skips_nan = Recipe::for_view(input).skips_nan;
        Ok(Self { queue, shape, source, is_mask, skips_nan, bounds: None, out, out_shape, maps })
    }

    /// As [`new`](Self::new), for the groups along some `axes`.
    pub fn along(gpu: &'a Gpu, input: &View, axes: &[isize]) -> Result<Self> {
        let rank = input.layout().rank() as isize;
        Self::new(gpu, "in", input, axes.iter().map(|axis| 1 << axis.rem_euclid(rank)).sum())
    }

    /// As [`new`](Self::new), for the segments of the first axis.
    pub fn of_segments(gpu: &'a Gpu, input: &View, offsets: &View) -> Result<Self> {
        let mut call = Self::new(gpu, "in", input, 1)?;
        let bounds = call.queue.bounds(offsets, call.shape.lens[0])?;
        call.out_shape[0] = bounds.segments;
        Ok(Self { bounds: Some(bounds), ..call })
    }

    /// Has `work` queue the results for `out`, unless there are none, and waits for them.
    pub fn write(mut self, out: &ViewMut, work: Work<'_, 'a>) -> Result<()> {
        self.out = Operand::output(&self.queue.heap, &out.as_view(), &self.out_shape)?;
        if size(&self.out_shape) > 0 {
            let out = (&self.out, &self.out_shape[..]);
            self.source.keep_from(&mut self.queue, &self.shape.lens, out, self.maps)?;
            work(&mut self)?;
        }
        self.queue.finish()
    }

    /// As [`write`](Self::write), for a result in the place of each element, which no work-item but
    /// the one that writes it reads by then.
    pub fn map(self, out: &ViewMut, work: Work<'_, 'a>) -> Result<()> {
        Self { out_shape: self.shape.lens.clone(), maps: true, ..self }.write(out, work)
    }

    /// Has `work` queue the result of the only group, and returns it.
    pub fn result(&mut self, element: ElementType, work: Work<'_, 'a>) -> Result<Scalar> {
        let memory = self.queue.scratch(8)?;
        self.out = Operand::dense(&memory, element, &[]);
        work(self)?;
        Ok(Scalar::from_bits(element, self.queue.read_bits(&memory, 0, element.width())?))
    }

    /// Queues the sum of each group, into working memory.
    fn sums(&mut self, source: &Source, element: ElementType) -> Result<Operand> {
        let sums = self.queue.tiles(Op::Sum, element).totals(&self.out_shape)?;
        self.fold(Op::Sum, source, &sums).map(|()| sums)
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
                self.fold(op, &source, &out)?;
                self.store_where_zero(counts, empty)
            }
            None if op == Op::Mean => self.mean(source, element),
            None => self.fold(op, &source, &out),
        }
    }

    /// Queues the means. Those whose sums are not finite are taken again, from shrunk values.
    fn mean(&mut self, mut values: Source, element: ElementType) -> Result<()> {
        let (sums, mut means) = (self.sums(&values, element)?, self.counts()?);
        let (count, sum) = (means.value, means.load(&sums));
        let mean = means.apply(DividedBy, F64, &[sum, count]);
        if self.queue.are_finite(&sums, size(&self.out_shape))? {
            return self.store(&means);
        }
        let factors = [values.value, values.constant(SHRINKING.into())];
        values.apply(Times, element, &factors);
        let largest = if element == F64 { f64::MAX } else { f32::MAX.into() };
        let [low, high, factor] = [-largest, largest, SHRINKING].map(|x| means.constant(x.into()));
        let shrunk_sum = means.load(&self.sums(&values, element)?);
        let mut apply = |function, steps: &[usize]| means.apply(function, F64, steps);
        let shrunk_mean = apply(DividedBy, &[shrunk_sum, count]);
        let grown = apply(DividedBy, &[shrunk_mean, factor]);
        let capped = apply(Min, &[grown, high]);
        let clamped = apply(Max, &[capped, low]);
        let is_shrunk_finite = apply(Between, &[shrunk_sum, low, high]);
        let again = apply(Choose, &[is_shrunk_finite, clamped, shrunk_mean]);
        let is_finite = apply(Between, &[sum, low, high]);
        apply(Choose, &[is_finite, mean, again]);
        self.store(&means)
    }

    /// Queues a scan along the only axis of members.
    pub fn scan(&mut self, op: Op, mode: ScanMode) -> Result<()> {
        let empty = self.empty(op, self.out.element());
        let Self { queue, shape, source, out, .. } = self;
        let Some(empty) = empty else {
            return queue.tiles(op, out.element()).scan(mode, shape, source, out);
        };
        // The running maximum of ones is one just from the first element that is present.
        let seen = queue.tiles(Op::Max, I8).totals(&shape.lens)?;
        queue.tiles(Op::Max, I8).scan(mode, shape, &source.filled(1_i8), &seen)?;
        queue.tiles(op, out.element()).scan(mode, shape, source, out)?;
        self.store_where_zero(Source::stored(&seen), empty)
    }

    /// Queues `value` for the outputs whose `counts` are not positive.
    fn store_where_zero(&mut self, mut counts: Source, value: Scalar) -> Result<()> {
        let steps = [counts.value, counts.constant(i64::MIN.into()), counts.constant(0_i64.into())];
        counts.condition = Some(counts.apply(Between, I64, &steps));
        self.store(&counts.filled(value))
    }

    /// The number of members that are present in each group.
    pub fn counts(&mut self) -> Result<Source> {
        let mut counts = Source::default();
        if self.source.condition.is_some() {
            counts.load(&self.sums(&self.source.filled(1_i64), I64)?);
        } else if let Some(Bounds { offsets, .. }) = &self.bounds {
            let ends = [8, 0].map(|origin| counts.load(&Operand { origin, ..offsets.clone() }));
            counts.apply(Minus, I64, &ends);
        } else {
            counts.constant(Scalar::from_bits(I64, self.shape.member_count()));
        }
        Ok(counts)
    }

    /// Queues a copy of the elements of `source` that are present, in the output's shape.
    pub fn store(&mut self, source: &Source) -> Result<()> {
        let Self { queue, out, out_shape, .. } = self;
        let (shape, size) = (Shape { lens: out_shape.clone(), members: 0 }, size(out_shape));
        let mut grid = Grid::new(queue, Kernels::Copy, &shape, &[out], &[("load", source)])?;
        let work_groups = size.div_ceil(queue.fit(grid.program.define("LOADS", COPIES))? * COPIES);
        // SAFETY: the kernel takes the elements of the shape, which both sides have.
        unsafe { grid.launch(queue, "copy", work_groups, &[Arg::Ulong(size)]) }
    }
}

impl Source {
    /// Copies the leaves that writing `out`, in `out_shape`, could change before they are read. If
    /// the call `maps` each element to its own place, it can work in place.
    pub fn keep_from(
        &mut self,
        queue: &mut Queue,
        shape: &[u64],
        (out, out_shape): (&Operand, &[u64]),
        maps: bool,
    ) -> Result<()> {
        let Some(written) = out.memory.as_ref().filter(|_| size(shape) > 0) else { return Ok(()) };
        for step in &self.steps {
            let Some(leaf) = step.action.leaf().map(|at| &mut self.leaves[at]) else { continue };
            if !leaf.memory.as_ref().is_some_and(|memory| Arc::ptr_eq(memory, written)) {
                continue;
            }
            let width = leaf.encoding.width() as i64;
            let gather = match step.action {
                Action::Gather { rows, stride, .. } => (rows as i64 - 1) * stride as i64 * width,
                _ => 0,
            };
            let (read, changed) = (leaf.span(shape, gather), out.span(out_shape, 0));
            let is_in_place = (maps && gather == 0)
                && (leaf.origin, width) == (out.origin, out.encoding.width() as i64)
                && (0..shape.len()).all(|axis| leaf.stride(axis) == out.stride(axis));
            if read.start < changed.end && changed.start < read.end && !is_in_place {
                leaf.memory = Some(queue.duplicate(written, read.start as u64..read.end as u64)?);
                leaf.origin -= read.start;
            }
        }
        Ok(())
    }
}
