//! The calls that make passes over each group: arg forms, statistics and normalising. This is the
//! host's side of `kernels/teams.cl`.

use tilefold::{ElementType, Op, Result, Stat, View, ViewMut};

use crate::queue::Arg::{self, Buffer, Nullable, Uint, Ulong, Words};
use crate::{call::Call, error::error, grid::*, operand::Source, program::Kernels, queue::Queue};

/// The work-items that add one block of a statistic, and the members that each of them takes.
const LANES: u64 = 16;
const DEPTH: u64 = 32;

/// No formula's `Total` or `State` is larger.
const TOTAL_BYTES: u64 = 32;
const STATE_BYTES: u64 = 48;

/// The bits of the choice in `kernels/moments.cl`.
pub(crate) const CENTRED: u64 = 1;
const ROOT: u64 = 2;
const SAMPLE: u64 = 4;

/// An input, with the name of the function that reads it.
type Named = (&'static str, Source);

/// The scale and the shift of a norm, along the last axis.
type Affine<'a> = [Option<&'a View<'a>>; 2];

impl Call<'_> {
    /// Writes where the least member is, or the greatest.
    pub fn arg(self, op: Op, out: &ViewMut) -> Result<()> {
        let choice = if op == Op::Min { !0 } else { 0 };
        self.write(out, &|call| call.run(Kernels::Arg, [choice, 0], &[]))
    }

    /// Queues a statistic of each group.
    pub fn stat(&mut self, stat: Stat) -> Result<()> {
        let (kernels, choice) = match stat {
            Stat::Count => return self.counts().and_then(|counts| self.store(&counts)),
            Stat::Variance => (Kernels::Moments, CENTRED),
            Stat::SampleVariance => (Kernels::Moments, CENTRED | SAMPLE),
            Stat::Deviation => (Kernels::Moments, CENTRED | ROOT),
            Stat::SampleDeviation => (Kernels::Moments, CENTRED | ROOT | SAMPLE),
            Stat::Norm => (Kernels::Moments, ROOT),
            Stat::LogSumExp => (Kernels::Exponentials, 0),
            _ => return Err(error!(Unsupported, "stat = {stat} does not run on a device")),
        };
        self.run(kernels, [choice, 0], &[])
    }

    pub fn softmax(self, is_log: bool, out: &ViewMut) -> Result<()> {
        self.map(out, &|call| call.run(Kernels::Exponentials, [is_log.into(), 0], &[]))
    }

    /// Writes the layer norm if the `choice` is [`CENTRED`], and the RMS norm if it is 0.
    pub fn norm(mut self, choice: u64, epsilon: f64, affine: Affine, out: &ViewMut) -> Result<()> {
        affine.iter().flatten().try_for_each(|view| self.queue.check_gathers(view))?;
        self.map(out, &|call| {
            let (lens, out, mut further) = (&call.shape.lens, &call.out, Vec::new());
            let names = [("scale", "load_scale"), ("shift", "load_shift")];
            for ((name, function), view) in names.into_iter().zip(affine) {
                let Some(view) = view else { continue };
                let mut source = Source::of(&call.queue.heap, name, view, lens.len())?;
                source.keep_from(&mut call.queue, lens, (out, lens), false)?;
                further.push((function, source));
            }
            call.run(Kernels::Moments, [choice | ROOT, epsilon.to_bits()], &further)
        })
    }

    /// Queues the formula of some kernels for each group, or for each column of each segment. The `options`
    /// are those of `kernels/share.cl`.
    fn run(&mut self, kernels: Kernels, options: [u64; 2], further: &[Named]) -> Result<()> {
        let Self { queue, shape, source: input, bounds, out, maps, .. } = self;
        let (maps, bounds) = (*maps, bounds.as_ref());
        let mut sources = vec![("load", &*input)];
        sources.extend(further.iter().map(|(name, source)| (*name, source)));
        let [least_passes, most_passes]: [u32; 2] = match kernels {
            Kernels::Arg => [1, 1],
            Kernels::Moments => queue.heap.limits.check_type(ElementType::F64).map(|()| [1, 5])?,
            _ => queue.heap.limits.check_type(ElementType::F64).map(|()| [2, 2])?,
        };
        let mut grid = Grid::new(queue, kernels, shape, &[out], &sources)?;
        let is_variance = kernels == Kernels::Moments && !maps && options[0] & CENTRED != 0;
        let (program, types) = (&mut grid.program, [input.value_type(), out.element()]);
        program.loads_longs = is_variance && types == [ElementType::I64, ElementType::F64];
        let has = |function| sources.iter().any(|&(name, _)| name == function);
        program.define("LEAST_PASSES", least_passes).define("MOST_PASSES", most_passes);
        program.define("MAPS", maps).define("IS_MASKED", input.condition.is_some());
        program.define("SCALES", has("load_scale")).define("SHIFTS", has("load_shift"));

        let (columns, members) = (shape.group_count(), shape.member_count());
        let (segments, longest) = bounds.map_or((1, members), |all| (all.segments, all.longest));
        let group = queue.fit(program.define("ALONE", longest <= DEPTH))?;
        if group < LANES {
            let lack = "its work-groups have fewer than 16 items";
            return Err(queue.heap.limits.refuse("this call", lack));
        }
        let side_by_side = if grid.is_across { grid.rows.next_power_of_two() } else { 1 };
        let usual = longest.min(members.div_ceil(segments.max(1)).saturating_mul(2));
        let team = usual.div_ceil(DEPTH).next_power_of_two().min(group / side_by_side).max(LANES);
        let team = if longest <= DEPTH { 1 } else { team };
        let sizes = [segments, members, team.ilog2().into(), grid.is_across.into()];
        let teams = [&divisor(columns)[..], &sizes, &options].concat();
        let offsets = bounds.and_then(|bounds| bounds.offsets.memory.as_deref());
        let common = [Words(&teams), Nullable(offsets)];
        let launch = |queue: &mut Queue, name, units: u64, team: u64, args: &[Arg]| {
            let work_groups = (units * columns).div_ceil(group / team);
            // SAFETY: any bounds rise within the members. `out` has a place for each member or each
            // segment, and `parts` and `states` one for each slot that they use.
            unsafe { grid.launch(queue, name, work_groups, &[&common, args].concat()) }
        };

        let most_parts = longest.div_ceil(team * DEPTH);
        if most_parts <= 1 {
            return launch(queue, "short_groups", segments, team, &[]);
        }
        let slots = bounds.map_or(most_parts, |_| members / (team * DEPTH / 2) + 1);
        let states = queue.scratch(bounds.map_or(1, |_| slots) * columns * STATE_BYTES)?;
        let (parts, needed) = (queue.scratch(slots * columns * TOTAL_BYTES)?, queue.scratch(4)?);
        // Many groups keep the device busy with small teams, and most of them may be short.
        let adders = (most_parts / 2).min((1 << 20) / (segments * columns).max(1)).clamp(1, group);
        let adders = 1 << adders.ilog2();
        queue.clear(&needed, 4)?;
        if bounds.is_some() {
            launch(queue, "short_groups", segments, team, &[])?;
        }
        for pass in 0..most_passes {
            if pass >= least_passes && queue.read_bits(&needed, 0, 4)? <= pass.into() {
                break;
            }
            let args = [Buffer(&states), Buffer(&parts), Uint(pass)];
            launch(queue, "total_parts", slots, team, &args)?;
            let more = [Uint(u64::ilog2(adders)), Ulong(most_parts), Buffer(&needed)];
            launch(queue, "end_pass", segments, adders, &[args, more].concat())?;
        }
        if maps { launch(queue, "write_parts", slots, team, &[Buffer(&states)]) } else { Ok(()) }
    }
}
