//! Reading several views of one axis together, so that what they share is read and computed once.

use std::{marker::PhantomData, ops::Range};

use smallvec::SmallVec;

use super::{Action, MAX_STEPS, Step, View, evaluate::*, recipe::*};
use crate::{base::*, simd::*, view::Axis, view::Patch, view::moves::Matrix};

/// The views that have been asked for. A *reading* is the values or the flags of one.
#[derive(Default)]
pub(crate) struct Joint<'a> {
    /// Each step that is still needed holds a page of working memory, so many steps make several recipes.
    recipes: Vec<Recipe>,
    readings: Vec<Reading>,
    /// For each step of each recipe: the last step that reads it, if it is needed, and its readings.
    uses: Vec<Vec<(Option<usize>, Vec<usize>)>>,
    borrow: PhantomData<View<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Reading {
    recipe: usize,
    step: usize,
    element: ElementType,
}

/// Some elements of each reading, where they lie or in a room.
pub(crate) struct Readings<'r> {
    starts: SmallVec<[(*const u8, ElementType); 16]>,
    len: usize,
    /// The stored elements that follow those that were read: where they start, and the width of one.
    pub following: SmallVec<[(*const u8, usize); 16]>,
    borrow: PhantomData<&'r [u8]>,
}

impl<'r> Readings<'r> {
    pub fn get<T: Element>(&self, reading: usize) -> &'r [T] {
        let (start, element) = self.starts[reading];
        assert_eq!(element.width(), size_of::<T>());
        // SAFETY: `Joint::read` found that many aligned elements there, which nothing writes for `'r`.
        unsafe { std::slice::from_raw_parts(start.cast(), self.len) }
    }
}

impl<'a> Joint<'a> {
    /// The reading of the values of `view` as `element`s. Absent ones may be anything.
    pub fn values(&mut self, view: &View<'a>, element: ElementType) -> usize {
        let term = self.include(view);
        self.reading(term.value, element)
    }

    /// If elements of `view` may be absent, the reading of bytes that are zero just where they are.
    pub fn presence(&mut self, view: &View<'a>) -> Option<usize> {
        let condition = self.include(view).condition?;
        Some(self.reading(condition, self.recipes.last()?.steps[condition].element))
    }

    fn include(&mut self, view: &View<'a>) -> Term {
        if self.recipes.last().is_none_or(|recipe| recipe.steps.len() > MAX_STEPS) {
            self.recipes.push(Recipe::new());
        }
        self.recipes.last_mut().expect("there is one").include(view)
    }

    fn reading(&mut self, step: usize, element: ElementType) -> usize {
        let recipe = self.recipes.len() - 1;
        position_or_push(&mut self.readings, Reading { recipe, step, element })
    }

    /// The number of readings.
    pub fn count(&self) -> usize {
        self.readings.len()
    }

    /// Ends the asking, for views of `len` elements, and returns the work of reading one of each.
    pub fn finish(&mut self, len: usize) -> usize {
        for (number, recipe) in self.recipes.iter_mut().enumerate() {
            recipe.lay_grid(&mut [Axis { len, stride: 0 }], len);
            let mut uses = vec![(None, Vec::new()); recipe.steps.len()];
            let readings = self.readings.iter().enumerate();
            for (index, reading) in readings.filter(|(_, reading)| reading.recipe == number) {
                uses[reading.step].0 = Some(reading.step);
                uses[reading.step].1.push(index);
            }
            for step in (0..uses.len()).rev() {
                if uses[step].0.is_some() {
                    for &operand in recipe.steps[step].action.operands() {
                        uses[operand].0 = uses[operand].0.max(Some(step));
                    }
                }
            }
            self.uses.push(uses);
        }
        8 * self.uses.iter().flatten().filter(|used| used.0.is_some()).count()
    }

    /// Reads a `range` that fits a page of working memory, until the next pause. Each reading has one of the `rooms`.
    pub fn read<'r, const LEN: usize>(
        &'r self,
        target: Target,
        range: Range<usize>,
        rooms: &'r mut [[i64; LEN]],
    ) -> Readings<'r> {
        let (len, shape) = (range.len(), [1, range.len()]);
        assert!((1..=LEN).contains(&len));
        let patch = Patch::dense(range.start as isize, Axis::POINT, Axis { len, stride: 1 });
        let rooms = rooms.iter_mut().zip(&self.readings);
        let starts = rooms.map(|(room, own)| (room.as_mut_ptr().cast_const().cast(), own.element));
        let (starts, following) = (starts.collect(), SmallVec::new());
        let mut found = Readings { starts, len, following, borrow: PhantomData };
        assert_eq!(found.starts.len(), self.count());
        for (recipe, uses) in self.recipes.iter().zip(&self.uses) {
            let frame = Frame::new(recipe, target, patch);
            let (mut blocks, room) = (SmallVec::<[_; 24]>::new(), &mut Block::default());
            blocks.extend(uses.iter().map(|_| Block::default()));
            for (step, (_, readings)) in
                uses.iter().enumerate().filter(|(_, used)| used.0.is_some())
            {
                let Step { element, action, .. } = recipe.steps[step];
                let first =
                    readings.first().map(|&reading| aim(room, shape, found.starts[reading]));
                frame.evaluate(step, element, &mut blocks, first);
                let block = &blocks[step];
                let is_whole = block.is_borrowed() && block.shape == shape;
                if is_whole && matches!(action, Action::Load(_)) {
                    let width = block.element.width();
                    found.following.push((block.matrix.start.wrapping_add(len * width), width));
                }
                for &reading in readings {
                    if is_whole && block.element == found.starts[reading].1 {
                        found.starts[reading].0 = block.matrix.start;
                    } else {
                        frame.convert(block, aim(room, shape, found.starts[reading]));
                    }
                }
                for &done in action.operands().iter().chain([&step]) {
                    if uses[done].0 == Some(step) {
                        blocks[done].release();
                    }
                }
            }
        }
        found
    }
}

/// Points `room` at a `start` that has a row of that `shape`.
fn aim(room: &mut Block, shape: [usize; 2], (start, element): (*const u8, ElementType)) -> &Block {
    room.point(element, shape, Matrix::rows(start, shape[1]));
    room
}
