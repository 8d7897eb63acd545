//! Running the steps of a derived view, one block at a time, as numexpr and DuckDB do.
//!
//! A plain stored view is read where it lies, the last steps overwrite each other in the destination, and
//! the few other blocks stay in the nearest caches. A block has a single row, or a single column,
//! where its values don't change that way. So the work on a broadcast operand is done once.

use smallvec::SmallVec;

use super::{function::*, recipe::*, step::*};
use crate::view::{Axis, ByteOrder, Stored, convert::*, map::CHUNK, moves::Matrix, region::Patch};
use crate::{base::*, simd::*};

/// What a source reads of a derived view.
#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    /// The elements, with these bits in the place of the absent ones.
    Values { absent: u64 },
    /// Whether each element is present.
    Presence,
}

/// A step's values for one small patch.
pub(super) struct Block {
    pub element: ElementType,
    pub shape: [usize; 2],
    /// Its strides are zero where its lengths are one, so it serves for any shape that it stretches to.
    pub matrix: Matrix,
    memory: Scratch<i64>,
}

impl Default for Block {
    fn default() -> Self {
        let (matrix, memory) = (Matrix::rows(std::ptr::null(), 0), Scratch::default());
        Self { element: ElementType::I8, shape: [0; 2], matrix, memory }
    }
}

// A block that is returned is written in pieces and then copied whole, which stalls. So each is set in place.
impl Block {
    /// Becomes values that lie elsewhere.
    #[inline(always)]
    pub fn point(&mut self, element: ElementType, shape: [usize; 2], mut matrix: Matrix) {
        matrix.strides = [0, 1].map(|side| if shape[side] == 1 { 0 } else { matrix.strides[side] });
        (self.element, self.shape, self.matrix) = (element, shape, matrix);
    }

    /// Becomes room for values, which is the `destination` if they fill that.
    #[inline(always)]
    pub fn reserve(&mut self, element: ElementType, shape: [usize; 2], destination: Option<&Self>) {
        if let Some(all) = destination.filter(|all| all.shape == shape && all.element == element) {
            return self.point(element, shape, all.matrix);
        }
        let start = self.memory.take_bytes(shape[0] * shape[1] * element.width()).as_mut_ptr();
        self.point(element, shape, Matrix::rows(start, shape[1]));
    }

    /// Gives its memory to later steps, which then find it in the cache.
    pub fn release(&mut self) {
        (self.memory, self.shape) = (Scratch::default(), [0; 2]);
    }

    /// Itself, having checked that it still has its values.
    #[inline(always)]
    fn live(&self) -> &Self {
        assert!(self.shape[0] > 0, "a block was released before its last reader");
        self
    }

    /// Whether its values outlast it.
    pub fn is_borrowed(&self) -> bool {
        self.memory.is_unused()
    }

    /// Becomes the one value in the low end of `bits`, which must outlive the block.
    fn hold(&mut self, element: ElementType, bits: &u64) {
        let low = if cfg!(target_endian = "little") { 0 } else { 8 - element.width() };
        let start = std::ptr::from_ref(bits).cast::<u8>().wrapping_add(low);
        self.point(element, [1, 1], Matrix::rows(start, 0));
    }
}

/// How one call of [`Recipe::load`] treats a step that it needs.
#[derive(Clone, Copy)]
struct Use {
    /// The type that it is computed in: its own, or a narrower one if only low bits are needed of it.
    lanes: ElementType,
    /// The last step that reads it.
    last_reader: usize,
    /// Whether it may be computed in the destination, where its last reader then overwrites it.
    is_chained: bool,
}

type Uses = SmallVec<[Option<Use>; 24]>;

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
        let mut uses = Uses::new();
        self.find_uses(value, element, flags, &mut uses);
        // Bytes serve as a condition as they are.
        let is_raw_flags =
            matches!(wanted, Wanted::Presence) && self.steps[value].element == ElementType::I8;
        let widths = uses.iter().flatten().map(|step| step.lanes.width());
        let widest = widths.fold(element.width(), usize::max);

        let (mut frame, mut blocks) = (Frame::new(self, target, patch), SmallVec::<[_; 24]>::new());
        blocks.extend(uses.iter().map(|_| Block::default()));
        let (blocks, [all, filler, chosen]) = (&mut *blocks, &mut <[Block; 3]>::default());
        filler.hold(element, &absent);
        patch.for_each_block(STEP_BLOCK_BYTES >> widest.trailing_zeros(), |block| {
            frame.shape = block.shape();
            self.locate(block.offset, &mut frame.corner);
            all.point(element, frame.shape, block.in_copy(to, element.width()));
            for (step, used) in uses.iter().enumerate() {
                let Some(Use { lanes, is_chained, .. }) = *used else { continue };
                let is_last = step == value && condition.is_none();
                let fills = is_last || is_chained && frame.shape[1].is_multiple_of(CHUNK);
                frame.evaluate(step, lanes, blocks, (fills && !is_raw_flags).then_some(all));
                for &operand in self.steps[step].action.operands() {
                    if uses[operand].is_some_and(|used| used.last_reader == step) {
                        blocks[operand].release();
                    }
                }
            }
            if is_raw_flags {
                blocks[value].element = ElementType::Bool;
            }
            if condition.is_some() {
                let operands =
                    [flags.map_or(&*filler, |flags| &blocks[flags]), &blocks[value], filler];
                let (function, operands) = match flags {
                    Some(_) => (Function::Choose, &operands[..]),
                    None => (Function::NumberOr, &operands[1..]),
                };
                frame.apply(function, element, operands, Some(all), chosen);
            }
            let result = if condition.is_some() { &*chosen } else { &blocks[value] };
            if result.matrix.start != all.matrix.start {
                frame.convert(result, all);
            }
            [value, flags.unwrap_or(value)].into_iter().for_each(|step| blocks[step].release());
        });
    }

    /// Lists the steps that `value` needs to be read as `element`, and those that the `flags` need.
    fn find_uses(&self, value: usize, element: ElementType, flags: Option<usize>, uses: &mut Uses) {
        uses.resize(value.max(flags.unwrap_or(0)) + 1, None);
        let need = |uses: &mut Uses, step: usize, low_bits: Option<ElementType>, last_reader| {
            let Step { element: own, action, .. } = self.steps[step];
            let is_ring = || matches!(action, Action::Apply(of, ..) if of.class() == Class::Ring);
            let is_narrower = |low: &ElementType| {
                own.is_integer() && low.is_integer() && low.width() < own.width() && is_ring()
            };
            let lanes = low_bits.filter(is_narrower).unwrap_or(own);
            let used =
                uses[step].get_or_insert(Use { lanes, last_reader, is_chained: step == value });
            used.lanes = if lanes.width() > used.lanes.width() { lanes } else { used.lanes };
        };
        flags.inspect(|&flags| need(uses, flags, None, usize::MAX));
        need(uses, value, Some(element), usize::MAX);
        for step in (0..uses.len()).rev() {
            let Some(Use { lanes, is_chained, .. }) = uses[step] else { continue };
            let action = &self.steps[step].action;
            let wraps = match action {
                Action::Apply(function, ..) => function.class() == Class::Ring,
                _ => matches!(action, Action::Convert(_)),
            };
            for &operand in action.operands() {
                need(uses, operand, wraps.then_some(lanes), step);
            }
            // The latest operand that dies here is the one that is still cached.
            let dies = |at: &&usize| uses[**at].is_some_and(|used| used.last_reader == step);
            let is_computed = |at: &&usize| {
                !matches!(self.steps[**at].action, Action::Constant(_) | Action::Load(_))
            };
            if is_chained
                && matches!(action, Action::Apply(..))
                && let Some(&link) = action.operands().iter().filter(dies).filter(is_computed).max()
            {
                uses[link].iter_mut().for_each(|used| used.is_chained = true);
            }
        }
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

    /// Stores the `coordinates` of an `offset` on the grid.
    fn locate(&self, mut offset: isize, coordinates: &mut [isize]) {
        for (axis, steps) in self.grid.iter().zip(coordinates) {
            *steps = if axis.stride == 1 { offset } else { offset / axis.stride };
            offset -= *steps * axis.stride;
        }
    }
}

impl<'a> Frame<'a> {
    #[inline(always)]
    pub fn new(recipe: &'a Recipe, target: Target, patch: Patch) -> Self {
        let zeros = || match recipe.grid.len() {
            len @ ..=4 => PerAxis::from_buf_and_len([0; 4], len),
            len => PerAxis::from_elem(0, len),
        };
        let (mut corner, mut moves) = (zeros(), [zeros(), zeros()]);
        recipe.locate(patch.offset, &mut corner);
        for (axis, next) in [patch.rows, patch.columns].into_iter().zip(&mut moves) {
            recipe.locate(patch.offset + if axis.len == 1 { 0 } else { axis.stride }, next);
            next.iter_mut().zip(&corner).for_each(|(next, first)| *next -= first);
        }
        Self { recipe, target, shape: patch.shape(), corner, moves }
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

    /// Sets the block of `step` to its values as `lanes`. They go `to` there, if they fill it and must be computed.
    #[inline(always)]
    pub fn evaluate(&self, step: usize, lanes: ElementType, all: &mut [Block], to: Option<&Block>) {
        let (earlier, [out, ..]) = all.split_at_mut(step) else { unreachable!("it has a block") };
        match &self.recipe.steps[step].action {
            &Action::Load(leaf) => self.load(&self.recipe.leaves[leaf], to, out),
            &Action::Gather { leaf, index, rows, stride } => {
                let (index, room) = (earlier[index].live(), &mut Block::default());
                let is_long = index.element == ElementType::I64;
                let element = if is_long { ElementType::I64 } else { ElementType::I32 };
                let (leaf, rows) = (&self.recipe.leaves[leaf], Axis { len: rows, stride });
                self.gather(leaf, rows, self.converted(index, element, room), to, out);
            }
            Action::Constant(value) => out.hold(lanes, value.bits()),
            &Action::Convert(step) => {
                out.reserve(lanes, earlier[step].shape, to);
                self.convert(&earlier[step], out);
            }
            &Action::Apply(function, domain, steps) => {
                let domain = if function.class() == Class::Ring { lanes } else { domain };
                let operands = steps.map(|operand| &earlier[operand]);
                self.apply(function, domain, &operands[..function.arity()], to, out);
            }
        }
    }

    #[inline(always)]
    fn apply(
        &self,
        function: Function,
        domain: ElementType,
        operands: &[&Block],
        to: Option<&Block>,
        out: &mut Block,
    ) {
        let (class, mut shape) = (function.class(), [1, 1]);
        let (mut rooms, mut matrices) = (<[Block; 3]>::default(), [operands[0].matrix; 3]);
        for (at, (&operand, room)) in operands.iter().zip(&mut rooms).enumerate() {
            shape = [0, 1].map(|side| shape[side].max(operand.shape[side]));
            let element =
                if at == 0 && class == Class::Choice { ElementType::Bool } else { domain };
            let is_twin = at == 1 && class != Class::Choice && std::ptr::eq(operand, operands[0]);
            matrices[at] = if is_twin {
                matrices[0]
            } else {
                self.converted(operand.live(), element, room).matrix
            };
        }
        // A test gives just 0 and 1, which are bytes as well as a mask.
        let is_mask = to.is_some_and(|all| all.element == ElementType::Bool);
        let flags = if is_mask { ElementType::Bool } else { ElementType::I8 };
        out.reserve(if class == Class::Test { flags } else { domain }, shape, to);
        let matrices = &matrices[..operands.len()];
        // SAFETY: each operand stretches to the shape. `out` is a room of its own, or else the destination,
        // which holds an operand only in whole chunks.
        unsafe { function.map(domain).apply(self.target, shape, out.matrix, matrices) };
    }

    /// The values of `block` as another type, in a `room` unless they have those bits already.
    #[inline(always)]
    fn converted<'b>(&self, block: &'b Block, to: ElementType, room: &'b mut Block) -> &'b Block {
        if cast(block.element, to).is_none() {
            return block;
        }
        room.reserve(to, block.shape, None);
        self.convert(block, room);
        room
    }

    /// Converts `block` to the type of `out`, which is a room, and stretches it to that shape.
    pub fn convert(&self, block: &Block, out: &Block) {
        let conversion = Conversion::reading(block.element.into(), ByteOrder::Native, out.element);
        // SAFETY: the block stretches to the shape of `out`, and is apart from it.
        unsafe { conversion.apply(self.target, out.shape, block.live().matrix, out.matrix) }
    }

    #[inline(always)]
    fn load(&self, leaf: &Leaf, destination: Option<&Block>, out: &mut Block) {
        let (patch, element) = (self.patch(leaf), leaf.encoding().element_type());
        let reach = patch.reach();
        if (patch.columns.stride == 1 || patch.columns.len == 1)
            && let Some(lowest) = leaf.stored.plain_address(reach.clone())
        {
            let start =
                lowest.wrapping_add((patch.offset - reach.start) as usize * element.width());
            return out.point(element, patch.shape(), patch.matrix(start));
        }
        out.reserve(element, patch.shape(), destination);
        let patch = Patch { pitch: out.matrix.strides[0] as usize, ..patch };
        // SAFETY: `out` is a room with the shape and the pitch of the patch.
        unsafe { leaf.stored.load(self.target, patch, element, out.matrix.start) };
    }
}
