//! Reading several views of one axis together, so that what they share is read and computed once.

use std::marker::PhantomData;
use std::ops::Range;

use smallvec::SmallVec;

use super::evaluate::{Block, Frame};
use super::recipe::{Recipe, Term};
use super::{Action, MAX_STEPS, Step, View};
use crate::base::element::ElementType;

use crate::simd::Target;
use crate::view::moves::Matrix;
use crate::view::region::Patch;
use crate::view::walk::Axis;

/// The views that have been asked for. Each *reading* is a row of 8-byte values.
pub(crate) struct Joint<'a> {
    /// Each step that is still needed holds a page of working memory, so many steps make several recipes.
    recipes: Vec<Recipe>,
    readings: Vec<Reading>,
    /// For each step of each recipe that is needed: the last step that reads it.
    last_readers: Vec<Vec<Option<usize>>>,
    borrow: PhantomData<View<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Reading {
    recipe: usize,
    step: usize,
    element: ElementType,
}

impl<'a> Joint<'a> {
    pub fn new() -> Self {
        Self {
            recipes: Vec::new(),
            readings: Vec::new(),
            last_readers: Vec::new(),
            borrow: PhantomData,
        }
    }

    /// The reading of the values of `view` as `element`s. Absent ones may be anything.
    pub fn values(&mut self, view: &View<'a>, element: ElementType) -> usize {
        let term = self.include(view);
        self.reading(term.value, element)
    }

    /// If elements of `view` may be absent, the reading that is 1 where they are present, and 0 elsewhere.
    pub fn presence(&mut self, view: &View<'a>) -> Option<usize> {
        let condition = self.include(view).condition?;
        let recipe = self.recipes.last_mut().expect("it has the view");
        // Bytes serve as a condition as they are, but must count as 0 and 1 here.
        let flags = match recipe.steps[condition].element {
            ElementType::Bool => condition,
            _ => recipe.push(Step::new(ElementType::Bool, Action::Convert(condition))),
        };
        Some(self.reading(flags, ElementType::I64))
    }

    fn include(&mut self, view: &View<'a>) -> Term {
        if self.recipes.last().is_none_or(|recipe| recipe.steps.len() > MAX_STEPS) {
            self.recipes.push(Recipe::new());
        }
        self.recipes.last_mut().expect("there is one").include(view)
    }

    fn reading(&mut self, step: usize, element: ElementType) -> usize {
        let reading = Reading { recipe: self.recipes.len() - 1, step, element };
        self.readings.iter().position(|known| *known == reading).unwrap_or_else(|| {
            self.readings.push(reading);
            self.readings.len() - 1
        })
    }

    /// The number of readings.
    pub fn count(&self) -> usize {
        self.readings.len()
    }

    /// Ends the asking, for views of `len` elements, and returns the work of reading one of each.
    pub fn finish(&mut self, len: usize) -> usize {
        for (number, recipe) in self.recipes.iter_mut().enumerate() {
            recipe.lay_grid(&mut [Axis { len, stride: 0 }], len);
            let mut readers = vec![None; recipe.steps.len()];
            self.readings
                .iter()
                .filter(|reading| reading.recipe == number)
                .for_each(|reading| readers[reading.step] = Some(reading.step));
            for step in (0..readers.len()).rev() {
                if readers[step].is_some() {
                    for &operand in &*{ recipe.steps[step].action }.operands() {
                        readers[operand] = readers[operand].max(Some(step));
                    }
                }
            }
            self.last_readers.push(readers);
        }
        8 * self.last_readers.iter().flatten().flatten().count()
    }

    /// Starts a row of `rows` with some elements of each reading. They must fit a page of working memory.
    pub fn read<const LEN: usize>(
        &self,
        target: Target,
        range: Range<usize>,
        rows: &mut [[i64; LEN]],
    ) {
        assert!((1..=LEN).contains(&range.len()));
        let (shape, patch) = (
            [1, range.len()],
            Patch::dense(range.start as isize, Axis::POINT, Axis { len: range.len(), stride: 1 }),
        );
        // One pointer serves all rows, since earlier ones are still read as steps.
        let start = rows[..self.count()].as_mut_ptr();
        for (number, (recipe, readers)) in self.recipes.iter().zip(&self.last_readers).enumerate() {
            let (frame, mut blocks) =
                (Frame::new(recipe, target, patch), SmallVec::<[_; 24]>::new());
            blocks.resize_with(readers.len(), || None);
            for step in (0..readers.len()).filter(|&step| readers[step].is_some()) {
                let wanted = self
                    .readings
                    .iter()
                    .enumerate()
                    .filter(|(_, reading)| (reading.recipe, reading.step) == (number, step));
                let wanted = wanted.map(|(row, reading)| {
                    Block::at(
                        reading.element,
                        shape,
                        Matrix::rows(start.wrapping_add(row).cast(), LEN),
                    )
                });
                let block = frame.evaluate(
                    step,
                    recipe.steps[step].element,
                    &blocks,
                    wanted.clone().next().as_ref(),
                );
                wanted
                    .filter(|to| to.matrix.start != block.matrix.start)
                    .for_each(|to| frame.convert(&block, &to));
                blocks[step] = Some(block);
                for &done in { recipe.steps[step].action }.operands().iter().chain([&step]) {
                    blocks[done].take_if(|_| readers[done] == Some(step));
                }
            }
        }
    }
}
