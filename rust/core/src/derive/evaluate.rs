//! Running the steps of a derived view, one block at a time, as numexpr and DuckDB do.
//!
//! A plain stored view is read where it lies, the last step writes straight to its destination, and
//! the few blocks between them stay in the first cache.

use super::block::Block;
use super::recipe::PerAxis;
use super::{Action, Binary, Leaf, Recipe, Step};
use crate::simd::Target;
use crate::view::{Axis, Patch, Stored};
use crate::{ElementType, Scalar};

/// The usual size of a block of the widest type in a recipe.
const BLOCK_BYTES: usize = 8 << 10;

/// So few steps have little to keep between them, and take blocks of twice the size.
const FEW_STEPS: usize = 2;

/// What a source reads of a derived view.
#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    /// The elements, with these bits in the place of the absent ones.
    Values { absent: u64 },
    /// Whether each element is present.
    Presence,
}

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
        let widest = self
            .steps
            .iter()
            .fold(element.width(), |widest, step| widest.max(step.element.width()));
        let mut frame = Frame::new(self, target, patch);
        let bytes = BLOCK_BYTES << usize::from(self.steps.len() <= FEW_STEPS);
        patch.for_each_block(bytes >> widest.trailing_zeros(), |block| {
            frame.shape = [block.rows.len, block.columns.len];
            frame.corner = self.coordinates(block.offset);
            let start = to.wrapping_add(block.index * element.width());
            // SAFETY: the block is a part of the caller's copy, and only one such block is written.
            let destination =
                || unsafe { Block::at(element, frame.shape, start, block.pitch as isize) };
            let result = match wanted {
                Wanted::Values { absent } => frame.values(absent, destination()),
                Wanted::Presence => frame.presence(),
            };
            if result.start() != start {
                result.copy_to(target, &mut destination());
            }
        });
    }

    /// If the recipe just multiplies two stored views, those and the `patch` in each.
    pub(crate) fn factors(&self, target: Target, patch: Patch) -> Option<[(Stored, Patch); 2]> {
        let ([a, b, product], 2, false) = (&self.steps[..], self.value, self.is_masked()) else {
            return None;
        };
        let (Action::Load(a), Action::Load(b), Action::Binary(Binary::Times, 0, 1)) =
            (a.action, b.action, product.action)
        else {
            return None;
        };
        let frame = Frame::new(self, target, patch);
        Some([a, b].map(|leaf| (self.leaves[leaf].stored, frame.patch(&self.leaves[leaf]))))
    }

    /// The bounds, if all that makes an element present is that it lies between them, as for `skip_nan`.
    fn own_bounds(&self) -> Option<[Scalar; 2]> {
        let [condition] = self.conditions[..] else { return None };
        let Action::Between(step, bounds) = self.steps[condition].action else { return None };
        (step == self.value).then_some(bounds)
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
    pub fn patch(&self, leaf: &Leaf) -> Patch {
        let distance = |steps: &PerAxis| steps.iter().zip(&leaf.moves).map(|(a, b)| a * b).sum();
        let [rows, columns] = [0, 1].map(|side| match distance(&self.moves[side]) {
            0 => Axis { len: 1, stride: 0 },
            stride => Axis { len: self.shape[side], stride },
        });
        Patch::dense(distance(&self.corner), rows, columns)
    }

    fn values(&self, absent: u64, destination: Block) -> Block {
        let (value, element) = (self.recipe.value, destination.element);
        let is_own = self.recipe.steps[value].element == element;
        if !self.recipe.is_masked() {
            return self.evaluate(
                value,
                Some(destination).filter(|_| is_own && element != ElementType::Bool),
            );
        }
        let values = self.evaluate(value, None);
        if let Some(bounds) = self.recipe.own_bounds().filter(|_| is_own && element.is_float()) {
            let mut out = self.room(element, values.shape(), Some(destination));
            values.select_between(self.target, bounds, absent, &mut out);
            return out;
        }
        let values = if is_own { values } else { self.widen(&values, element, None) };
        let flags = self.presence();
        let mut out = self.room(element, values.shape_with(&flags), Some(destination));
        values.select(self.target, flags, absent, &mut out);
        out
    }

    fn presence(&self) -> Block {
        let conditions = self.recipe.conditions.iter().map(|&step| self.evaluate(step, None));
        let both = |a: Block, b: Block| {
            let mut out = Block::new(ElementType::Bool, a.shape_with(&b));
            a.select(self.target, b, 0, &mut out);
            out
        };
        let mut flags = conditions.reduce(both).expect("the view is masked");
        flags.element = ElementType::Bool;
        flags
    }

    /// The values of `step`. They go to the `destination`, if they fill it and must be computed.
    pub fn evaluate(&self, step: usize, destination: Option<Block>) -> Block {
        let Step { element, action } = self.recipe.steps[step];
        match action {
            Action::Load(leaf) => self.load(&self.recipe.leaves[leaf], destination),
            Action::Gather { leaf, index, rows, stride } => {
                let (leaf, rows) = (&self.recipe.leaves[leaf], Axis { len: rows, stride });
                self.gather(leaf, rows, &self.evaluate(index, None), destination)
            }
            Action::Constant(value) => Block::constant(value),
            Action::Widen(step) => self.widen(&self.evaluate(step, None), element, destination),
            Action::Abs(step) => {
                let values = self.evaluate(step, None);
                let mut out = self.room(element, values.shape(), destination);
                values.abs(self.target, &mut out);
                out
            }
            Action::Between(step, bounds) => {
                let values = self.evaluate(step, None);
                let mut out = self.room(element, values.shape(), destination);
                values.between(self.target, bounds, &mut out);
                out
            }
            Action::Binary(operation, a, b) => {
                let (a, b) = (self.evaluate(a, None), self.evaluate(b, None));
                let mut out = self.room(element, a.shape_with(&b), destination);
                a.binary(self.target, operation, b, &mut out);
                out
            }
        }
    }

    /// A block to compute. Taking it after the operands lets a long chain reuse a few pages.
    pub fn room(
        &self,
        element: ElementType,
        shape: [usize; 2],
        destination: Option<Block>,
    ) -> Block {
        destination
            .filter(|block| block.shape() == shape)
            .unwrap_or_else(|| Block::new(element, shape))
    }

    fn widen(&self, values: &Block, element: ElementType, destination: Option<Block>) -> Block {
        let mut out = self.room(element, values.shape(), destination);
        values.copy_to(self.target, &mut out);
        out
    }

    fn load(&self, leaf: &Leaf, destination: Option<Block>) -> Block {
        let (patch, element) = (self.patch(leaf), leaf.encoding().element_type());
        let (shape, reach) = ([patch.rows.len, patch.columns.len], patch.reach());
        if (patch.columns.stride == 1 || patch.columns.len == 1)
            && let Some(lowest) = leaf.stored.plain_address(reach.clone())
        {
            let start =
                lowest.wrapping_add((patch.offset - reach.start) as usize * element.width());
            // SAFETY: the patch is inside the view and aligned, and an operand is only read.
            return unsafe { Block::at(element, shape, start, patch.rows.stride) };
        }
        let out = self.room(element, shape, destination);
        let patch = Patch { pitch: out.pitch() as usize, ..patch };
        // SAFETY: `out` has the shape and the pitch of the patch.
        unsafe { leaf.stored.load(self.target, patch, element, out.start()) };
        out
    }
}
