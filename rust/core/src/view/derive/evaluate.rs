//! Running the steps of a derived view, one block at a time, as numexpr and DuckDB do.
//!
//! A plain stored view is read where it lies, the last step writes straight to its destination, and
//! the few blocks between them stay in the nearest caches. A block has a single row, or a single column,
//! where its values don't change that way. So the work on a broadcast operand is done once.

use smallvec::SmallVec;

use super::{function::*, recipe::*, step::*};
use crate::view::convert::{Conversion, cast};
use crate::view::layout::ByteOrder;
use crate::view::moves::Matrix;
use crate::view::region::Patch;
use crate::view::stored::Stored;
use crate::view::walk::Axis;
use crate::{base::*, simd::*};

/// What a source reads of a derived view.
#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    /// The elements, with these bits in the place of the absent ones.
    Values { absent: u64 },
    /// Whether each element is present.
    Presence,
}

/// A step's values for one small patch, which are only ever read.
pub(super) struct Block {
    pub element: ElementType,
    pub shape: [usize; 2],
    /// Its strides are zero where its lengths are one, so it serves for any shape that it stretches to.
    pub matrix: Matrix,
    memory: Scratch<i64>,
}

impl Block {
    #[inline(always)]
    pub fn at(element: ElementType, shape: [usize; 2], mut matrix: Matrix) -> Self {
        matrix.strides = [0, 1].map(|side| if shape[side] == 1 { 0 } else { matrix.strides[side] });
        Self { element, shape, matrix, memory: Scratch::default() }
    }

    /// Room for values, which is the `destination` if they fill that.
    #[inline(always)]
    pub fn room(element: ElementType, shape: [usize; 2], destination: Option<&Self>) -> Self {
        if let Some(all) = destination.filter(|all| all.shape == shape && all.element == element) {
            return Self::at(element, shape, all.matrix);
        }
        let mut memory = Scratch::default();
        let start = memory.take_bytes(shape[0] * shape[1] * element.width()).as_mut_ptr();
        Self { memory, ..Self::at(element, shape, Matrix::rows(start, shape[1])) }
    }

    /// Whether its values outlast it.
    pub fn is_borrowed(&self) -> bool {
        self.memory.is_unused()
    }

    /// The one value in the low end of `bits`, which must outlive the block.
    fn constant(element: ElementType, bits: &u64) -> Self {
        let low = if cfg!(target_endian = "little") { 0 } else { 8 - element.width() };
        let start = std::ptr::from_ref(bits).cast::<u8>().wrapping_add(low);
        Self::at(element, [1, 1], Matrix::rows(start, 0))
    }
}

/// How one call of [`Recipe::load`] treats a step that it needs.
#[derive(Clone, Copy)]
struct Use {
    /// The type that it is computed in: its own, or a narrower one if only low bits are needed of it.
    lanes: ElementType,
    /// The last step that reads it.
    last_reader: usize,
}

type Uses = SmallVec<[Option<Use>; 12]>;

/// A block's place on the grid.
pub(super) struct Frame<'a> {
    pub recipe: &'a Recipe,
    pub target: Target,
    shape: [usize; 2],
    /// The coordinates of the first element, and how they change with each row and each column.
    corner: PerAxis,
    moves: [PerAxis; 2],
}

impl Recipe {
    /// Computes `patch` as `element`s, at its place in a copy that starts at `to`.
    ///
    /// # Safety
    ///
    /// The copy must be aligned, reach to the patch's end, and be the caller's alone.
    pub(crate) unsafe fn load(
        &self,
        target: Target,
        patch: Patch,
        wanted: Wanted,
        element: ElementType,
        to: *mut u8,
    ) {
        let Term { value, condition } = self.result;
        let (value, condition, absent) = match wanted {
            Wanted::Values { absent } => (value, condition, absent),
            Wanted::Presence => (condition.expect("the view is masked"), None, 0),
        };
        // Skipping a view's own NaNs takes one pass, and not two.
        let flags = condition.filter(|_| !self.skips_just_nan(element));
        let uses = self.uses(value, element, flags);
        // Bytes serve as a condition as they are.
        let is_raw_flags =
            matches!(wanted, Wanted::Presence) && self.steps[value].element == ElementType::I8;
        let widths = uses.iter().flatten().map(|step| step.lanes.width());
        let widest = widths.fold(element.width(), usize::max);

        let (mut frame, mut blocks) = (Frame::new(self, target, patch), SmallVec::<[_; 12]>::new());
        blocks.resize_with(uses.len(), || None);
        patch.for_each_block(STEP_BLOCK_BYTES >> widest.trailing_zeros(), |block| {
            (frame.shape, frame.corner) = (block.shape(), self.coordinates(block.offset));
            let destination = Block::at(element, frame.shape, block.in_copy(to, element.width()));
            for (step, used) in uses.iter().enumerate() {
                let Some(Use { lanes, .. }) = *used else { continue };
                let is_last = step == value && condition.is_none() && !is_raw_flags;
                let to = is_last.then_some(&destination);
                blocks[step] = Some(frame.evaluate(step, lanes, &blocks, to));
                for &operand in &*{ self.steps[step].action }.operands() {
                    let is_done = uses[operand].is_some_and(|used| used.last_reader == step);
                    blocks[operand].take_if(|_| is_done);
                }
            }
            if let Some(flags) = blocks[value].as_mut().filter(|_| is_raw_flags) {
                flags.element = ElementType::Bool;
            }
            let block = |step: usize| blocks[step].as_ref().expect("it was computed");
            let absent = Block::constant(element, &absent);
            let chosen = condition.map(|_| {
                let operands = [flags.map_or(&absent, block), block(value), &absent];
                let (function, operands) = match flags {
                    Some(_) => (Function::Choose, &operands[..]),
                    None => (Function::NumberOr, &operands[1..]),
                };
                frame.apply(function, element, operands, Some(&destination))
            });
            let result = chosen.as_ref().unwrap_or(block(value));
            if result.matrix.start != destination.matrix.start {
                frame.convert(result, &destination);
            }
            blocks.iter_mut().for_each(|block| *block = None);
        });
    }

    /// The steps that `value` needs to be read as `element`, and those that the `flags` need.
    fn uses(&self, value: usize, element: ElementType, flags: Option<usize>) -> Uses {
        let mut uses = Uses::from_elem(None, value.max(flags.unwrap_or(0)) + 1);
        let need = |uses: &mut Uses, step: usize, low_bits: Option<ElementType>, last_reader| {
            let Step { element: own, action, .. } = self.steps[step];
            let is_ring =
                matches!(action, Action::Apply(function, ..) if function.class() == Class::Ring);
            let is_narrower = |low: &ElementType| {
                is_ring && own.is_integer() && low.is_integer() && low.width() < own.width()
            };
            let lanes = low_bits.filter(is_narrower).unwrap_or(own);
            let used = uses[step].get_or_insert(Use { lanes, last_reader });
            used.lanes = if lanes.width() > used.lanes.width() { lanes } else { used.lanes };
        };
        flags.inspect(|&flags| need(&mut uses, flags, None, usize::MAX));
        need(&mut uses, value, Some(element), usize::MAX);
        for step in (0..uses.len()).rev() {
            let Some(Use { lanes, .. }) = uses[step] else { continue };
            let mut action = self.steps[step].action;
            let wraps = match action {
                Action::Apply(function, ..) => function.class() == Class::Ring,
                _ => matches!(action, Action::Convert(_)),
            };
            for &operand in &*action.operands() {
                need(&mut uses, operand, wraps.then_some(lanes), step);
            }
        }
        uses
    }

    /// Whether the elements that are absent are its NaNs as `element`s.
    pub(crate) fn skips_just_nan(&self, element: ElementType) -> bool {
        let test = Action::Apply(Function::IsNumber, element, [self.result.value, 0, 0]);
        self.result.condition.is_some_and(|step| self.steps[step].action == test)
    }

    /// The two steps that the recipe just multiplies, if it does.
    pub(crate) fn factors(&self) -> Option<[usize; 2]> {
        match self.steps[self.result.value].action {
            Action::Apply(Function::Times, _, [a, b, _]) if !self.is_masked() => Some([a, b]),
            _ => None,
        }
    }

    /// If `step` reads a stored view of `T`s, that and the `patch` in it.
    pub(crate) fn stored<T: Element>(
        &self,
        target: Target,
        step: usize,
        patch: Patch,
    ) -> Option<(Stored, Patch)> {
        let Action::Load(leaf) = self.steps[step].action else { return None };
        let leaf = Some(&self.leaves[leaf]).filter(|leaf| leaf.encoding() == T::TYPE.into())?;
        Some((leaf.stored, Frame::new(self, target, patch).patch(leaf)))
    }

    fn coordinates(&self, mut offset: isize) -> PerAxis {
        let mut coordinates = PerAxis::new();
        for axis in &self.grid {
            let steps = if axis.stride == 1 { offset } else { offset / axis.stride };
            offset -= steps * axis.stride;
            coordinates.push(steps);
        }
        coordinates
    }
}

// A block that a function returns is written in pieces and then copied whole, which stalls. So all is inlined.
impl<'a> Frame<'a> {
    pub fn new(recipe: &'a Recipe, target: Target, patch: Patch) -> Self {
        let corner = recipe.coordinates(patch.offset);
        let moves = [patch.rows, patch.columns].map(|axis| {
            if axis.len == 1 {
                return PerAxis::new();
            }
            let mut next = recipe.coordinates(patch.offset + axis.stride);
            next.iter_mut().zip(&corner).for_each(|(next, first)| *next -= first);
            next
        });
        Self { recipe, target, shape: [patch.rows.len, patch.columns.len], corner, moves }
    }

    /// The block's elements in `leaf`, with a single row or column where it is broadcast.
    #[inline(always)]
    pub fn patch(&self, leaf: &Leaf) -> Patch {
        let distance = |steps: &PerAxis| steps.iter().zip(&leaf.moves).map(|(a, b)| a * b).sum();
        let [rows, columns] = [0, 1].map(|side| match distance(&self.moves[side]) {
            0 => Axis { len: 1, stride: 0 },
            stride => Axis { len: self.shape[side], stride },
        });
        Patch::dense(distance(&self.corner), rows, columns)
    }

    /// The values of `step` as `lanes`. They go to the `destination`, if they fill it and must be computed.
    #[inline(always)]
    pub fn evaluate(
        &self,
        step: usize,
        lanes: ElementType,
        blocks: &[Option<Block>],
        destination: Option<&Block>,
    ) -> Block {
        let block = |step: usize| blocks[step].as_ref().expect("operands come first");
        match &self.recipe.steps[step].action {
            &Action::Load(leaf) => self.load(&self.recipe.leaves[leaf], destination),
            &Action::Gather { leaf, index, rows, stride } => {
                let is_long = block(index).element == ElementType::I64;
                let element = if is_long { ElementType::I64 } else { ElementType::I32 };
                let widened = self.converted(block(index), element);
                let (leaf, rows) = (&self.recipe.leaves[leaf], Axis { len: rows, stride });
                self.gather(leaf, rows, widened.as_ref().unwrap_or(block(index)), destination)
            }
            Action::Constant(value) => Block::constant(lanes, value.bits()),
            &Action::Convert(step) => {
                let out = Block::room(lanes, block(step).shape, destination);
                self.convert(block(step), &out);
                out
            }
            &Action::Apply(function, domain, steps) => {
                let domain = if function.class() == Class::Ring { lanes } else { domain };
                let operands =
                    std::array::from_fn::<_, 3, _>(|at| block(steps[at.min(function.arity() - 1)]));
                self.apply(function, domain, &operands[..function.arity()], destination)
            }
        }
    }

    #[inline(always)]
    fn apply(
        &self,
        function: Function,
        domain: ElementType,
        operands: &[&Block],
        destination: Option<&Block>,
    ) -> Block {
        let (class, mut shape) = (function.class(), [1, 1]);
        let (mut converted, mut matrices) = ([None, None, None], [operands[0].matrix; 3]);
        for (at, &operand) in operands.iter().enumerate() {
            shape = [0, 1].map(|side| shape[side].max(operand.shape[side]));
            let is_flags = at == 0 && class == Class::Choice;
            if at == 1 && class != Class::Choice && std::ptr::eq(operand, operands[0]) {
                matrices[1] = matrices[0];
                continue;
            }
            converted[at] =
                self.converted(operand, if is_flags { ElementType::Bool } else { domain });
            matrices[at] = converted[at].as_ref().unwrap_or(operand).matrix;
        }
        // A test gives just 0 and 1, which are bytes as well as a mask.
        let is_mask = destination.is_some_and(|all| all.element == ElementType::Bool);
        let flags = if is_mask { ElementType::Bool } else { ElementType::I8 };
        let out =
            Block::room(if class == Class::Test { flags } else { domain }, shape, destination);
        // SAFETY: each operand stretches to the shape, and `out` is a room of its own.
        unsafe {
            function.map(domain).apply(self.target, shape, out.matrix, &matrices[..operands.len()])
        };
        out
    }

    /// The values of `block` as `element`s, unless they have those bits already.
    #[inline(always)]
    fn converted(&self, block: &Block, element: ElementType) -> Option<Block> {
        cast(block.element, element)?;
        let out = Block::room(element, block.shape, None);
        self.convert(block, &out);
        Some(out)
    }

    /// Converts `block` to the type of `out`, which is a room, and stretches it to that shape.
    pub fn convert(&self, block: &Block, out: &Block) {
        let conversion = Conversion::reading(block.element.into(), ByteOrder::Native, out.element);
        // SAFETY: the block stretches to the shape of `out`, and is apart from it.
        unsafe { conversion.apply(self.target, out.shape, block.matrix, out.matrix) }
    }

    #[inline(always)]
    fn load(&self, leaf: &Leaf, destination: Option<&Block>) -> Block {
        let (patch, element) = (self.patch(leaf), leaf.encoding().element_type());
        let reach = patch.reach();
        if (patch.columns.stride == 1 || patch.columns.len == 1)
            && let Some(lowest) = leaf.stored.plain_address(reach.clone())
        {
            let start =
                lowest.wrapping_add((patch.offset - reach.start) as usize * element.width());
            return Block::at(element, patch.shape(), patch.matrix(start));
        }
        let out = Block::room(element, patch.shape(), destination);
        let patch = Patch { pitch: out.matrix.strides[0] as usize, ..patch };
        // SAFETY: `out` is a room with the shape and the pitch of the patch.
        unsafe { leaf.stored.load(self.target, patch, element, out.matrix.start) };
        out
    }
}
