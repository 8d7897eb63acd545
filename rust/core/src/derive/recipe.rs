//! What a derived view is made of.
//!
//! Drivers find elements by their offsets, so a derived view has a layout too, though nothing lies
//! there. Its *grid* is the view's axes in the order that the largest stored view has in memory,
//! merged wherever every stored view allows it. A gap of one between the grid's axes keeps a `Walk`
//! from merging any others. So each even run of offsets is an even run in every stored view.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::Number;
use crate::call::lender::Loan;
use crate::error::require;
use crate::integers::Integers;
use crate::view::{Axes, Axis, Contents, Memory, Stored};
use crate::{ByteOrder, ElementType, Encoding, Engine, Layout, Result, Scalar, View};

/// The most stored views in one derived view, each use counted.
pub const MAX_STORED_VIEWS: usize = 16;

/// The most steps in one derived view, each use counted.
pub const MAX_STEPS: usize = 64;

/// A gathered element takes about as long as reading this many bytes from the cache.
const GATHER_BYTES: usize = 16;

/// A number for each axis.
pub(super) type PerAxis = SmallVec<[isize; 4]>;

/// The steps of a derived view. Each names earlier ones, by their positions.
#[derive(Debug, Default)]
pub struct Recipe {
    pub(super) steps: Vec<Step>,
    pub(super) leaves: Vec<Leaf>,
    /// The step that gives the elements.
    pub(super) value: usize,
    /// An element is present where none of these steps gives zero.
    pub(super) conditions: Vec<usize>,
    /// The index of each gather, and the number of rows that it chooses from.
    indices: Vec<(View<'static>, usize)>,
    /// What counts toward the limits.
    stored_views: usize,
    user_steps: usize,
    /// Outermost first, with falling strides.
    pub(super) grid: Axes,
    cost: usize,
}

/// One step of a [`Recipe`].
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The type of its result. A `Bool` is any byte, and true unless it is zero.
    pub element: ElementType,
    /// What it does.
    pub action: Action,
}

/// What a [`Step`] does. Unless it widens, its operands have one type.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// Reads a leaf.
    Load(usize),
    /// Reads a leaf, moved by a step of `stride` elements for each unit of an index.
    Gather {
        /// The position of the leaf.
        leaf: usize,
        /// The step that gives the index, as `I32` or `I64`. An absent one may be anything.
        index: usize,
        /// How many rows there are to choose from: at least one.
        rows: usize,
        /// The distance between the rows.
        stride: isize,
    },
    /// One value everywhere.
    Constant(Scalar),
    /// Converts a step's values.
    Widen(usize),
    /// A step's absolute values.
    Abs(usize),
    /// Combines two steps.
    Binary(Binary, usize, usize),
    /// Whether a step's values lie from the first bound to the second.
    Between(usize, [Scalar; 2]),
}

/// The arithmetic of two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Binary {
    Plus,
    Minus,
    Times,
    DividedBy,
}

/// A stored view inside a [`Recipe`].
#[derive(Clone, Debug)]
pub struct Leaf {
    pub(super) stored: Stored,
    /// Along the last axes of the derived view. It is broadcast where they are zero or missing.
    strides: PerAxis,
    /// Its strides along the axes of the grid.
    pub(super) moves: PerAxis,
    /// The number of elements that it brings.
    size: usize,
}

impl Leaf {
    /// Its loan, if it is a view of one.
    pub fn loan(&self) -> Option<&Loan> {
        match self.stored.memory {
            // SAFETY: the derived view that holds this leaf borrows the loan.
            Memory::Lent(loan) => Some(unsafe { loan.as_ref() }),
            Memory::At(_) => None,
        }
    }

    /// How its elements are stored.
    pub fn encoding(&self) -> Encoding {
        self.stored.encoding
    }

    /// The byte, or a bitmap's bit, at which the element with index 0, 0, ... starts.
    pub fn origin(&self) -> usize {
        self.stored.origin as usize
    }

    /// Its stride in elements along `axis` of a derived view that has `rank` axes.
    pub fn stride(&self, axis: usize, rank: usize) -> isize {
        (axis + self.strides.len()).checked_sub(rank).map_or(0, |own| self.strides[own])
    }
}

impl Recipe {
    /// The steps of any `view`, for a back end. A stored one has a single step.
    pub fn for_view<'a>(view: &'a View<'_>) -> Borrowed<'a> {
        let (recipe, value) = Self::of(view);
        Borrowed(Self { value, ..recipe }, std::marker::PhantomData)
    }

    /// If elements of `view` may be absent: a view of the byte 1 that is absent in the same places.
    pub fn presence<'a>(view: &View<'a>) -> Result<Option<View<'a>>> {
        let (mut recipe, _) = Self::of(view);
        let one = recipe.push(ElementType::I8, Action::Constant(1_i8.into()));
        view.is_masked().then(|| recipe.finish(one, view.layout().axes())).transpose()
    }

    /// All steps.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The stored views that the steps read.
    pub fn leaves(&self) -> &[Leaf] {
        &self.leaves
    }

    /// The position of the step that gives the elements.
    pub fn value(&self) -> usize {
        self.value
    }

    /// The steps of which none gives zero where an element is present.
    pub fn conditions(&self) -> &[usize] {
        &self.conditions
    }

    /// The index of each gather, and the limit that its present elements must stay below.
    pub fn indices(&self) -> &[(View<'_>, usize)] {
        &self.indices
    }

    #[inline]
    pub(crate) fn is_masked(&self) -> bool {
        !self.conditions.is_empty()
    }

    /// The work of computing one element, in bytes read from the cache.
    pub(crate) fn cost(&self) -> usize {
        self.cost
    }

    /// Starts with the steps of `view`, and returns the one that gives its elements.
    pub(super) fn of(view: &View<'_>) -> (Self, usize) {
        let mut recipe = Self { steps: Vec::with_capacity(8), ..Self::default() };
        let value = recipe.include(view);
        (recipe, value)
    }

    pub(super) fn push(&mut self, element: ElementType, action: Action) -> usize {
        self.steps.push(Step { element, action });
        self.steps.len() - 1
    }

    pub(super) fn widen(&mut self, step: usize, element: ElementType) -> usize {
        if self.steps[step].element == element {
            step
        } else {
            self.push(element, Action::Widen(step))
        }
    }

    pub(super) fn between(&mut self, step: usize, low: Number, high: Number) -> usize {
        let element = self.steps[step].element.as_number();
        let step = self.widen(step, element);
        self.push(ElementType::Bool, Action::Between(step, Number::as_bounds(low, high, element)))
    }

    pub(super) fn require_true(&mut self, step: usize) {
        self.conditions.push(step);
    }

    pub(super) fn require_below(&mut self, index: &View<'_>, limit: usize) {
        self.indices.push((index.erased(), limit));
    }

    /// Adds the steps of `view`, and returns the one that gives its elements.
    pub(super) fn include(&mut self, view: &View<'_>) -> usize {
        let other = match view.contents() {
            Contents::Stored(stored) => return self.include_stored(stored, view.layout()),
            Contents::Derived(other) => other,
        };
        let (steps, leaves) = (self.steps.len(), self.leaves.len());
        self.steps.extend(other.steps.iter().map(|&Step { element, action }| {
            let action = match action {
                Action::Load(leaf) => Action::Load(leaf + leaves),
                Action::Gather { leaf, index, rows, stride } => {
                    Action::Gather { leaf: leaf + leaves, index: index + steps, rows, stride }
                }
                Action::Constant(_) => action,
                Action::Widen(step) => Action::Widen(step + steps),
                Action::Abs(step) => Action::Abs(step + steps),
                Action::Binary(operation, a, b) => Action::Binary(operation, a + steps, b + steps),
                Action::Between(step, bounds) => Action::Between(step + steps, bounds),
            };
            Step { element, action }
        }));
        self.leaves.extend_from_slice(&other.leaves);
        self.conditions.extend(other.conditions.iter().map(|step| step + steps));
        self.indices.extend_from_slice(&other.indices);
        self.stored_views += other.stored_views;
        self.user_steps += other.user_steps;
        other.value + steps
    }

    fn include_stored(&mut self, stored: Stored, layout: &Layout) -> usize {
        let element = layout.element_type();
        self.stored_views += 1;
        if layout.size() == 0 {
            // Only a gather whose indices are all absent can make elements of it.
            return self.push(element, Action::Constant(Scalar::from_bits(element, 0)));
        }
        let stride = |axis: &Axis| if axis.len == 1 { 0 } else { axis.stride };
        let strides = layout.axes().iter().map(stride).collect();
        let moving = layout.axes().iter().filter(|axis| axis.stride != 0);
        let size = moving.map(|axis| axis.len).product();
        self.leaves.push(Leaf { stored, strides, moves: PerAxis::new(), size });
        self.push(element, Action::Load(self.leaves.len() - 1))
    }

    /// For a recipe that is so far an `index`: adds the rows of `table` that it names.
    pub(super) fn gather(&mut self, table: &View<'_>, index: usize) -> usize {
        let (rank, rows) = (table.layout().rank(), table.layout().axes()[0].len);
        let is_long = self.steps[index].element == ElementType::I64;
        let index = self.widen(index, if is_long { ElementType::I64 } else { ElementType::I32 });
        let mut picks = 1;
        for leaf in &mut self.leaves {
            leaf.strides.extend((1..rank).map(|_| 0));
            picks = picks.max(leaf.size);
        }
        let first = self.steps.len();
        let value = self.include(table);
        for step in &mut self.steps[first..] {
            if let Action::Load(leaf) = step.action
                && self.leaves[leaf].stride(0, rank) != 0
            {
                let table = &mut self.leaves[leaf];
                let stride = table.strides[0];
                (table.strides[0], table.size) = (0, (table.size / rows).saturating_mul(picks));
                step.action = Action::Gather { leaf, index, rows, stride };
            }
        }
        value
    }

    /// Ends one step of a user's, whose result has the lengths of `shape`.
    pub(super) fn into_view<'a>(mut self, value: usize, shape: &[Axis]) -> Result<View<'a>> {
        self.user_steps += 1;
        require!(
            self.stored_views <= MAX_STORED_VIEWS,
            "the derived view would use {} stored views, past the limit of {MAX_STORED_VIEWS}: store a part of it first",
            self.stored_views
        );
        require!(
            self.user_steps <= MAX_STEPS,
            "the derived view would have {} steps, past the limit of {MAX_STEPS}: store a part of it first",
            self.user_steps
        );
        self.finish(value, shape)
    }

    pub(super) fn finish<'a>(mut self, value: usize, shape: &[Axis]) -> Result<View<'a>> {
        let mut axes: Axes =
            shape.iter().map(|&Axis { len, .. }| Axis { len, stride: 0 }).collect();
        let encoding = self.steps[value].element.into();
        let size = Layout::of(encoding, ByteOrder::Native, 0, axes.clone())?.size();
        self.lay_grid(&mut axes, size);
        self.value = value;
        self.cost = self.conditions.iter().chain([&value]).map(|&step| self.cost_of(step)).sum();
        Ok(View::derived(self, Layout::of(encoding, ByteOrder::Native, 0, axes)?))
    }

    /// Makes the grid, and gives `axes` their strides in it.
    fn lay_grid(&mut self, axes: &mut [Axis], size: usize) {
        let rank = axes.len();
        let is_walked = |&axis: &usize| size > 0 && axes[axis].len > 1;
        let mut order: SmallVec<[usize; 4]> = (0..rank).rev().filter(is_walked).collect();
        let largest = self.leaves.iter().min_by_key(|leaf| Reverse(leaf.size));
        if let Some(leaf) = largest.filter(|leaf| leaf.size > size / 2) {
            order.sort_by_key(|&axis| Axis { len: 0, stride: leaf.stride(axis, rank) }.spread());
        }
        self.grid.clear();
        self.leaves.iter_mut().for_each(|leaf| leaf.moves.clear());
        for axis in order {
            let len = axes[axis].len;
            let continues = |inner: &&mut Axis| {
                let end = |leaf: &Leaf| leaf.moves[0].checked_mul(inner.len as isize);
                self.leaves.iter().all(|leaf| end(leaf) == Some(leaf.stride(axis, rank)))
            };
            if let Some(inner) = self.grid.first_mut().filter(continues) {
                axes[axis].stride = inner.at(inner.len);
                inner.len *= len;
            } else {
                axes[axis].stride = self.grid.first().map_or(0, |inner| inner.at(inner.len)) + 1;
                self.grid.insert(0, axes[axis]);
                self.leaves
                    .iter_mut()
                    .for_each(|leaf| leaf.moves.insert(0, leaf.stride(axis, rank)));
            }
        }
    }

    fn cost_of(&self, step: usize) -> usize {
        let Step { element, action } = self.steps[step];
        element.width()
            + match action {
                Action::Load(_) | Action::Constant(_) => 0,
                Action::Gather { index, .. } => GATHER_BYTES + self.cost_of(index),
                Action::Widen(step) | Action::Abs(step) | Action::Between(step, _) => {
                    self.cost_of(step)
                }
                Action::Binary(_, a, b) => self.cost_of(a) + self.cost_of(b),
            }
    }
}

/// A [`Recipe`] that borrows its view.
#[derive(Debug)]
pub struct Borrowed<'a>(Recipe, std::marker::PhantomData<&'a ()>);

impl std::ops::Deref for Borrowed<'_> {
    type Target = Recipe;

    fn deref(&self) -> &Recipe {
        &self.0
    }
}

impl View<'_> {
    /// Checks every present index of every gather in the view.
    #[inline]
    pub(crate) fn check_gathers(&self, engine: &Engine) -> Result<()> {
        let Some(recipe) = self.recipe() else { return Ok(()) };
        recipe.indices.iter().try_for_each(|(index, limit)| {
            Integers::index(engine, "index", index)?.check_below(engine, *limit)
        })
    }
}
