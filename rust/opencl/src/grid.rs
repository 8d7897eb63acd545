//! Sees a call's elements as groups and their members, and tells a kernel where those are. This is the
//! host's side of `kernels/grid.cl`.

use std::cmp::Reverse;

use smallvec::smallvec;
use tilefold::Result;

use crate::{accessors::Loader, operand::*, program::*, queue::*};

/// OpenCL guarantees 1,024 bytes of arguments. This leaves room for each kernel's own.
const MOST_ARGUMENT_WORDS: usize = 100;

/// The bytes of a `Vector` of `element.cl`.
const VECTOR: i64 = 16;

/// The lengths of a call's axes, and which of them run through the members of a group.
#[derive(Clone)]
pub(crate) struct Shape {
    pub lens: Few<u64>,
    /// Bit `i` is set if axis `i` does.
    pub members: u64,
}

impl Shape {
    fn is_member(&self, axis: usize) -> bool {
        self.members >> axis & 1 == 1
    }

    /// The shape of one result for each group.
    pub fn reduced(&self) -> Few<u64> {
        let lens = self.lens.iter().enumerate();
        lens.map(|(axis, &len)| if self.is_member(axis) { 1 } else { len }).collect()
    }

    /// The same groups with `len` members each, along a new last axis.
    pub fn with_members(&self, len: u64) -> Self {
        let mut lens = self.reduced();
        lens.push(len);
        Self { members: 1 << (lens.len() - 1), lens }
    }

    pub fn group_count(&self) -> u64 {
        size(&self.reduced())
    }

    pub fn member_count(&self) -> u64 {
        let lens = self.lens.iter().enumerate().filter(|&(axis, _)| self.is_member(axis));
        lens.fold(1, |count, (_, &len)| count.saturating_mul(len))
    }
}

/// A length, and each operand's stride.
#[derive(Clone)]
struct Axis {
    len: u64,
    strides: Few<i64>,
}

/// The axes and operands of one launch, and the program that reads them.
pub(crate) struct Grid<'a> {
    pub program: Program,
    pub shape: &'a Shape,
    /// The groups along the innermost of their axes.
    pub rows: u64,
    /// Whether memory runs from group to group, and not from member to member.
    pub is_across: bool,
    /// Whether each group's members are stored side by side in the kernels' type, from an address that
    /// suits vectors. That holds for the one input, and for an output with a place for each member.
    pub is_packed: bool,
    operands: Few<&'a Operand>,
    numbers: Vec<u64>,
    needs_buffer: bool,
}

impl<'a> Grid<'a> {
    /// `targets` are the output and any other operands that the kernels name. Each source comes with
    /// the name of its function. The kernels' arithmetic is in the output's type, unless that is a position.
    pub fn new(
        queue: &Queue,
        kernels: Kernels,
        shape: &'a Shape,
        targets: &[&'a Operand],
        sources: &[(&'static str, &'a Source)],
    ) -> Result<Self> {
        let (limits, finds) = (&queue.heap.limits, kernels == Kernels::Arg);
        let element = if finds { sources[0].1.value_type() } else { targets[0].element() };
        let mut program = Program::new(kernels, element, limits)?;
        (program.output, program.keeps_scaled) = (targets[0].encoding, targets[0].is_scaled);
        let (mut operands, mut constants) = (Few::from_slice(targets), Vec::new());
        for &(function, source) in sources {
            let loader = Loader::new(source, operands.len(), &mut constants);
            loader.check(limits)?;
            program.loaders.push((function, loader));
            operands.extend(&source.leaves);
        }
        // C has no empty arrays.
        constants.push(0);

        // What a reduction writes is too little to count.
        let maps = matches!(kernels, Kernels::Copy | Kernels::Scan);
        let busy = (targets.len()..operands.len()).chain(maps.then_some(0));
        let cost = |axis: &Axis| busy.clone().map(|operand| cost(axis.strides[operand])).sum();
        let [groups, mut members] = arrange(shape, &operands, &cost);
        // A lone axis stays, whatever its length: the output may have other members along it.
        if members.len() != 1 && kernels != Kernels::Product {
            merge(&mut members, 1, operands.len());
        }
        let (rows, columns) = (&groups[groups.len() - 1], &members[members.len() - 1]);
        let are_runs_short = columns.len < 4 && members.len() > 1;
        let is_across = rows.len > 1 && (are_runs_short || cost(rows) < cost(columns));
        let has_vectors = |at: usize| {
            let starts = groups.iter().map(|axis| axis.strides[at]).chain([operands[at].origin]);
            operands[at].encoding == element.into()
                && columns.strides[at] == element.width() as i64
                && starts.fold(0, |all, bytes| all | bytes) % VECTOR == 0
        };
        let is_packed = matches!(sources, [(_, source)] if source.is_stored())
            && members.len() == 1
            && busy.clone().all(has_vectors);

        let mut numbers = Vec::with_capacity(MOST_ARGUMENT_WORDS);
        numbers.extend(operands.iter().map(|operand| operand.origin as u64));
        for axis in groups.iter().chain(&members) {
            numbers.extend(divisor(axis.len));
            numbers.extend(axis.strides.iter().map(|&stride| stride as u64));
        }
        numbers.extend(&constants);
        program.operands = operands.len();
        let (rows, needs_buffer) = (rows.len, operands.len() + numbers.len() > MOST_ARGUMENT_WORDS);
        program.define("GROUP_AXES", groups.len() as u64);
        program.define("MEMBER_AXES", members.len() as u64);
        program.define("CONSTANTS", constants.len() as u64);
        program.define("NUMBERS_IN_BUFFER", needs_buffer);
        Ok(Self { program, shape, rows, is_across, is_packed, operands, numbers, needs_buffer })
    }

    /// Queues a kernel over that many work-groups. `args` follow the grid's.
    ///
    /// # Safety
    ///
    /// As for [`Queue::launch`]. The operands must hold what the kernel takes of the grid's shape.
    pub unsafe fn launch(
        &self,
        queue: &mut Queue,
        name: &str,
        work_groups: u64,
        args: &[Arg],
    ) -> Result<()> {
        let bytes: &[u8] = bytemuck::cast_slice(&self.numbers);
        let buffer = self.needs_buffer.then(|| queue.scratch(bytes.len() as u64)).transpose()?;
        buffer.iter().try_for_each(|buffer| queue.write(buffer, 0, bytes))?;

        let mut all = Vec::with_capacity(self.operands.len() + 1 + args.len());
        all.extend(self.operands.iter().map(|operand| Arg::Nullable(operand.memory.as_deref())));
        all.push(buffer.as_deref().map_or(Arg::Words(&self.numbers), Arg::Buffer));
        all.extend(args);
        // SAFETY: these are the grid's parameters, and the caller vouches for the rest.
        unsafe { queue.launch(&self.program, name, work_groups, &all) }
    }
}

/// A `Divisor` of `grid.cl`.
pub(crate) fn divisor(len: u64) -> [u64; 2] {
    [len.max(1), u64::MAX / len.max(1)]
}

/// The axes of the groups, in the order that suits memory, and those of the members, in their own.
fn arrange(shape: &Shape, operands: &[&Operand], cost: &dyn Fn(&Axis) -> u64) -> [Vec<Axis>; 2] {
    let (mut groups, mut members) = (Vec::new(), Vec::new());
    for (index, &len) in shape.lens.iter().enumerate() {
        let axis = Axis { len, strides: operands.iter().map(|one| one.stride(index)).collect() };
        if shape.is_member(index) { &mut members } else { &mut groups }.push(axis);
    }
    let reach = |axis: &Axis| axis.strides.iter().map(|stride| stride.unsigned_abs()).max();
    groups.sort_by_key(|axis| Reverse((cost(axis), reach(axis))));
    merge(&mut groups, 2, operands.len());

    // A work-group stays on the innermost axis, so that should not be very short.
    let is_short = |axis: &Axis| axis.len.saturating_mul(shape.member_count()) < 256;
    if shape.members != 0 && groups.last().is_some_and(is_short) {
        let longest = (0..groups.len()).max_by_key(|&axis| groups[axis].len).unwrap_or(0);
        groups[longest..].rotate_left(1);
    }
    [groups, members]
}

/// Drops the axes of length 1, and joins those that continue each other in every operand. Fewer
/// than the `least`, which serve most calls, are padded to that, so that those calls share programs.
fn merge(axes: &mut Vec<Axis>, least: usize, operands: usize) {
    axes.retain(|axis| axis.len != 1);
    axes.dedup_by(|axis, outer| {
        let ends = axis.strides.iter().map(|stride| stride.wrapping_mul(axis.len as i64));
        let continues = ends.eq(outer.strides.iter().copied());
        if continues {
            *outer = Axis { len: outer.len.saturating_mul(axis.len), ..axis.clone() };
        }
        continues
    });
    let point = Axis { len: 1, strides: smallvec![0; operands] };
    (axes.len()..least).for_each(|_| axes.insert(0, point.clone()));
}
