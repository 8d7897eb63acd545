//! The calls that make passes over each group: arg forms, statistics and normalising. This is the
//! host's side of `kernels/teams.cl`.

use tilefold::{ElementType, Result};

use crate::grid::{Grid, Shape, divisor};
use crate::integers::Bounds;
use crate::operand::{Operand, Source};
use crate::program::Kernels;
use crate::queue::Arg::{self, Buffer, Uint, Ulong, Words};
use crate::queue::Queue;

/// The work-items that add one block of a statistic, and the members that each of them takes.
const LANES: u64 = 16;
const DEPTH: u64 = 32;

/// No formula's `Total` or `State` is larger.
const TOTAL_BYTES: u64 = 32;
const STATE_BYTES: u64 = 48;

/// What is worked out for each group.
#[derive(Clone, Copy)]
pub(crate) enum Formula {
    /// Where the least member is, or the greatest, among values of a type.
    Arg {
        is_least: bool,
        element: ElementType,
    },
    Variance {
        is_sample: bool,
        is_root: bool,
    },
    Norm,
    /// The layer norm or the RMS norm.
    Standardize {
        is_centred: bool,
        epsilon: f64,
    },
    LogSumExp,
    Softmax {
        is_log: bool,
    },
}

impl Formula {
    /// Whether it gives each member a result, and not each group.
    pub fn maps(self) -> bool {
        matches!(self, Self::Standardize { .. } | Self::Softmax { .. })
    }

    /// Its kernels, the least and the most passes that they make, and their `Options`.
    fn parts(self) -> (Kernels, [u32; 2], [u64; 2]) {
        let moments = |is_centred, is_root, is_sample, epsilon: f64| {
            let choice =
                u64::from(is_centred) | u64::from(is_root) << 1 | u64::from(is_sample) << 2;
            (Kernels::Moments, [1, 5], [choice, epsilon.to_bits()])
        };
        match self {
            Self::Arg { is_least, .. } => {
                (Kernels::Arg, [1, 1], [if is_least { !0 } else { 0 }, 0])
            }
            Self::Variance { is_sample, is_root } => moments(true, is_root, is_sample, 0.0),
            Self::Norm => moments(false, true, false, 0.0),
            Self::Standardize { is_centred, epsilon } => moments(is_centred, true, false, epsilon),
            Self::LogSumExp => (Kernels::Exponentials, [2, 2], [0, 0]),
            Self::Softmax { is_log } => (Kernels::Exponentials, [2, 2], [is_log.into(), 0]),
        }
    }

    fn grid<'a>(
        self,
        queue: &Queue,
        shape: &Shape,
        sources: &[(&'static str, &'a Source)],
        out: &'a Operand,
    ) -> Result<Grid<'a>> {
        let (limits, (kernels, [least, most], _)) = (queue.limits(), self.parts());
        let element = match self {
            Self::Arg { element, .. } => element,
            _ => limits.check_type(ElementType::F64).map(|()| out.element())?,
        };
        let mut grid = Grid::new(queue, (kernels, element), shape, &[out], sources)?;
        grid.program.loads_longs = matches!(self, Self::Variance { .. })
            && element == ElementType::F64
            && sources[0].1.value_type() == ElementType::I64;
        let has = |function| sources.iter().any(|&(name, _)| name == function);
        grid.program
            .define("LEAST_PASSES", least)
            .define("MOST_PASSES", most)
            .define("MAPS", self.maps())
            .define("IS_MASKED", sources[0].1.is_masked())
            .define("SCALES", has("load_scale"))
            .define("SHIFTS", has("load_shift"));
        Ok(grid)
    }

    /// Queues the formula for each group or, with `bounds`, for each column of each segment.
    pub fn run(
        self,
        queue: &mut Queue,
        shape: &Shape,
        bounds: Option<&Bounds>,
        sources: &[(&'static str, &Source)],
        out: &Operand,
    ) -> Result<()> {
        let (mut grid, (_, [least_passes, most_passes], options)) =
            (self.grid(queue, shape, sources, out)?, self.parts());
        let (columns, members) = (shape.group_count(), shape.member_count());
        let (segments, longest) = bounds.map_or((1, members), |all| (all.segments, all.longest));
        let group = queue.fit(grid.program.define("ALONE", longest <= DEPTH))?;
        if group < LANES {
            let lack = "its work-groups have fewer than 16 items";
            return Err(queue.limits().refuse("this call", lack));
        }
        let side_by_side = if grid.is_across { grid.rows.next_power_of_two() } else { 1 };
        let usual = longest.min(members.div_ceil(segments.max(1)).saturating_mul(2));
        let team = usual.div_ceil(DEPTH).next_power_of_two().min(group / side_by_side).max(LANES);
        let team = if longest <= DEPTH { 1 } else { team };
        let sizes = [segments, members, team.ilog2().into(), grid.is_across.into()];
        let teams = [&divisor(columns)[..], &sizes, &options].concat();
        let common = [Words(&teams), Arg::buffer_or_null(bounds.map(|bounds| &*bounds.memory))];
        let launch = |queue: &mut Queue, name, units: u64, team: u64, args: &[Arg<'_>]| {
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
        if self.maps() {
            launch(queue, "write_parts", slots, team, &[Buffer(&states)])
        } else {
            Ok(())
        }
    }
}
