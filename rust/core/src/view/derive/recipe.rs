//! What a derived view is made of.
//!
//! Calls find elements by their offsets, so a derived view has a layout too, though nothing lies
//! there. Its *grid* is the view's axes in the order that the largest stored view has in memory,
//! merged wherever every stored view allows it. A gap of one between the grid's axes keeps a `Walk`
//! from merging any others. So each even run of offsets is an even run in every stored view.

use std::{cmp::Reverse, marker::PhantomData, sync::Arc};

use smallvec::SmallVec;

use super::{function::*, step::*};
use crate::{base::*, view::*};

/// The most stored views in one derived view, each use counted.
pub const MAX_STORED_VIEWS: usize = 16;

/// The most steps in one derived view, each use counted.
pub const MAX_STEPS: usize = 64;

/// A number for each axis.
pub(super) type PerAxis = SmallVec<[isize; 4]>;

/// The steps of a derived view. It is reached only through a view that borrows its memory.
#[derive(Debug, Default)]
pub struct Recipe {
    /// Each comes after those that it reads.
    pub steps: Vec<Step>,
    /// The stored views that the steps read.
    pub leaves: Vec<Leaf>,
    /// The steps that give the elements.
    pub result: Term,
    /// Each index of a gather, and the number of rows that it chooses from.
    pub(super) checks: Vec<(Term, usize)>,
    /// What counts toward the limits.
    pub(super) stored_views: usize,
    pub(super) user_steps: usize,
    /// Whether a `skip_nan` went into it.
    pub skips_nan: bool,
    /// Outermost first, with falling strides.
    pub(super) grid: Axes,
    /// The work of computing one element, in bytes read from the cache.
    pub(crate) cost: usize,
}

/// A view within a [`Recipe`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Term {
    /// The step that gives the elements.
    pub value: usize,
    /// The mask that says which are present, if any may be absent.
    pub condition: Option<usize>,
}

/// A step whose elements are all present.
impl From<usize> for Term {
    fn from(value: usize) -> Self {
        Self { value, condition: None }
    }
}

/// A stored view inside a [`Recipe`].
#[derive(Debug, PartialEq, Eq)]
pub struct Leaf {
    pub(super) stored: Stored,
    /// Along the last axes of the derived view. It is broadcast where they are zero or missing.
    pub(super) strides: PerAxis,
    /// Its strides along the axes of the grid.
    pub(super) moves: PerAxis,
}

impl Leaf {
    /// The number of its loan, if it is a view of one.
    pub fn loan(&self) -> Option<usize> {
        self.stored.memory.loan().map(|loan| loan.number)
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

    pub(super) fn new(stored: Stored, axes: &[Axis]) -> Self {
        let strides = axes.iter().map(|axis| if axis.len == 1 { 0 } else { axis.stride }).collect();
        Self { stored, strides, moves: PerAxis::new() }
    }

    /// Its strides, with the lengths of a derived view's `axes`.
    pub(super) fn axes(&self, axes: &[Axis]) -> Axes {
        let own = |axis| Axis { stride: self.stride(axis, axes.len()), ..axes[axis] };
        (0..axes.len()).map(own).collect()
    }

    /// Not `Clone`, which would let a leaf outlive the view that borrows its memory.
    pub(super) fn copy(&self) -> Self {
        Self { stored: self.stored, strides: self.strides.clone(), moves: PerAxis::new() }
    }
}

impl Recipe {
    /// The steps of any `view`, for a back end. A stored one has a single step.
    pub fn for_view<'a>(view: &'a View<'_>) -> Borrowed<'a> {
        Borrowed(Self::of(view), PhantomData)
    }

    /// If elements of `view` may be absent: a view of the byte 1 that is absent in the same places.
    pub fn presence<'a>(view: &View<'a>) -> Result<Option<View<'a>>> {
        let mut recipe = Self::of(view);
        recipe.result.value = recipe.constant(1_i8.into());
        view.is_masked().then(|| recipe.finish(ElementType::I8, view.layout.axes())).transpose()
    }

    /// The index of each gather in `view`, as far as it is read, and the limit that its present elements
    /// must stay below.
    pub fn indices<'a>(view: &View<'a>) -> impl Iterator<Item = Result<(View<'a>, usize)>> {
        let checks = view.recipe().map_or(&[][..], |recipe| &recipe.checks);
        checks.iter().map(|&(term, limit)| {
            Ok((view.recipe().expect("it has checks").part(term, view.layout().axes())?, limit))
        })
    }

    /// If converting `view` to `element`s gives the products of two views as such elements, or the squares of
    /// their differences: whether it is the latter, and the two.
    pub(crate) fn factors_of<'a>(
        view: &View<'a>,
        element: ElementType,
    ) -> Option<(bool, [View<'a>; 2])> {
        let recipe = view.recipe().filter(|recipe| !recipe.is_masked())?;
        let operands = |step: usize, wanted: Function| match recipe.steps[step].action {
            Action::Apply(function, domain, [a, b, _]) if function == wanted => {
                (domain == element || domain.is_integer() && element.is_integer()).then_some([a, b])
            }
            _ => None,
        };
        let [a, b] = operands(recipe.result.value, Function::Times)?;
        let difference = operands(a, Function::Minus).filter(|_| a == b);
        let part = |value: usize| recipe.part(value.into(), view.layout().axes()).ok();
        let [a, b] = difference.unwrap_or([a, b]);
        Some((difference.is_some(), [part(a)?, part(b)?]))
    }

    /// Whether it only reads a view of plain `element`s.
    pub(crate) fn is_load_of(&self, element: ElementType) -> bool {
        let [Step { action: Action::Load(leaf), .. }] = self.steps[..] else { return false };
        self.leaves[leaf].encoding() == element.into()
    }

    /// A view of `term` alone, for one with these `axes`. It has a single element wherever nothing changes.
    pub(super) fn part<'a>(&self, term: Term, axes: &[Axis]) -> Result<View<'a>> {
        let (mut part, mut shape) = (Self::new(), Axes::from_slice(axes));
        part.result = part.take_steps(self, &[term], &mut |_, _, _| ())[0];
        for (axis, Axis { len, .. }) in shape.iter_mut().enumerate() {
            let moves = |leaf: &Leaf| leaf.stride(axis, axes.len()) != 0;
            // An empty view has become a constant, but an index beside empty rows still has its leaf.
            let least = usize::from(!part.leaves.is_empty());
            *len = if part.leaves.iter().any(moves) { *len } else { (*len).clamp(least, 1) };
        }
        let element = part.value_type();
        part.finish(element, &shape)
    }

    /// A view with `layout` in another shape. `change` gives each stored view its new offset and axes.
    pub(crate) fn shaped<'a>(&self, layout: &Layout, change: Shaping<'_>) -> Result<View<'a>> {
        let shape = change(&stretched(&[], layout.axes()))?.1;
        let (mut recipe, mut refusal) = (Self::new(), None);
        let mut edit = |_: &mut Self, step: &mut Step, leaf: &mut Leaf| {
            let zero = Step::constant(Scalar::from_bits(step.element, 0));
            match change(&leaf.axes(layout.axes())) {
                Ok(_) if Axis::count(&shape) == 0 => *step = zero,
                Ok((offset, axes)) => *leaf = Leaf::new(leaf.stored.moved(offset), &axes),
                Err(error) => refusal = Some(error),
            }
        };
        recipe.result = recipe.merge(self, None, &mut edit);
        refusal.map_or_else(|| recipe.finish(layout.element_type(), &shape), Err)
    }

    /// The type that holds the true values.
    pub fn value_type(&self) -> ElementType {
        self.steps[self.result.value].element
    }

    pub(crate) fn is_masked(&self) -> bool {
        self.result.condition.is_some()
    }

    pub(super) fn new() -> Self {
        Self { steps: Vec::with_capacity(8), ..Self::default() }
    }

    /// Starts with the steps and the result of `view`.
    pub(super) fn of(view: &View<'_>) -> Self {
        let mut recipe = Self::new();
        recipe.result = recipe.include(view);
        recipe
    }

    /// Adds a step, unless it is there already.
    pub(super) fn push(&mut self, step: Step) -> usize {
        position_or_push(&mut self.steps, step)
    }

    pub(super) fn constant(&mut self, value: Scalar) -> usize {
        self.push(Step::constant(value))
    }

    /// The values of `step` as the type `element` would hold them. Integers that fit keep their lanes.
    pub(super) fn convert(&mut self, step: usize, element: ElementType) -> usize {
        let Step { element: own, range, .. } = self.steps[step];
        let stays_true =
            element == ElementType::Bool && holds(ElementType::I8, range) && own.width() == 1;
        let fits = stays_true || !own.is_float() && element.is_integer() && holds(element, range);
        match own {
            ElementType::Bool if fits && element != own => {
                self.push(Step { element: ElementType::I8, action: Action::Convert(step), range })
            }
            _ if fits || own == element => step,
            _ => self.push(Step::new(element, Action::Convert(step))),
        }
    }

    /// Applies `function` to steps that meet in the type `common`. For integers that only says so.
    pub(super) fn apply(&mut self, function: Function, common: ElementType, to: &[usize]) -> usize {
        let (class, mut steps) = (function.class(), [0; 3]);
        steps[..to.len()].copy_from_slice(to);
        let values = &mut steps[usize::from(class == Class::Choice)..to.len()];
        let (mut domain, mut range) = (common, bounds_of(common.into()));
        if common.is_integer() {
            let [first, last] = [0, values.len() - 1].map(|at| self.steps[values[at]].range);
            range = bounds_after(function, first, last);
            let ranges = values.iter().map(|&step| self.steps[step].range);
            domain =
                narrowest(if class == Class::Ring { range } else { ranges.fold(range, union) });
            // A constant that has the right type needs no converting for each block.
            for step in values {
                let Step { action, range: [value, _], .. } = self.steps[*step];
                if matches!(action, Action::Constant(_)) {
                    *step = self.constant(Scalar::from_bits(domain, value.cast_unsigned()));
                }
            }
        }
        let action = Action::Apply(function, domain, steps);
        match class {
            Class::Test => self.push(Step::new(ElementType::Bool, action)),
            _ => self.push(Step { element: domain, action, range }),
        }
    }

    /// The condition that both hold.
    pub(super) fn both(&mut self, a: Option<usize>, b: Option<usize>) -> Option<usize> {
        let two = a.zip(b).filter(|(a, b)| a != b);
        two.map(|(a, b)| self.apply(Function::And, ElementType::Bool, &[a, b])).or(a).or(b)
    }

    /// Makes the result absent where a `condition` fails.
    pub(super) fn keep_where(&mut self, condition: Option<usize>) {
        self.result.condition = self.both(self.result.condition, condition);
    }

    /// Adds the steps of `view`.
    pub(super) fn include(&mut self, view: &View<'_>) -> Term {
        let (stored, layout) = match view.contents() {
            Contents::Stored(stored) => (stored, view.layout()),
            Contents::Derived(other) => return self.merge(other, None, &mut |_, _, _| ()),
        };
        let (element, range) = (layout.element_type(), bounds_of(layout.encoding()));
        self.stored_views += 1;
        if layout.size() == 0 {
            // Only a gather whose indices are all absent can make elements of it.
            return self.constant(Scalar::from_bits(element, 0)).into();
        }
        let step = Step { element, action: Action::Load(0), range };
        let step = self.with_leaf(step, Leaf::new(stored, layout.axes()));
        self.push(step).into()
    }

    /// Adds the steps of `other`, whose indices then count only where a `condition` holds. `edit` may
    /// change each step that reads a leaf, and that leaf.
    pub(super) fn merge(&mut self, other: &Self, condition: Option<usize>, edit: Edit) -> Term {
        let terms: Terms = other.checks.iter().map(|check| check.0).chain([other.result]).collect();
        let terms = self.take_steps(other, &terms, edit);
        for (&index, &(_, limit)) in terms.iter().zip(&other.checks) {
            let index = Term { condition: self.both(index.condition, condition), ..index };
            self.require_below(index, limit);
        }
        self.stored_views += other.stored_views;
        self.user_steps += other.user_steps;
        self.skips_nan |= other.skips_nan;
        terms[other.checks.len()]
    }

    pub(super) fn require_below(&mut self, index: Term, limit: usize) {
        position_or_push(&mut self.checks, (index, limit));
    }

    /// Adds those steps of `other` that its `terms` need, and returns what these then are.
    fn take_steps(&mut self, other: &Self, terms: &[Term], edit: Edit) -> Terms {
        let mut places = SmallVec::<[Option<usize>; 16]>::from_elem(None, other.steps.len());
        for step in terms.iter().flat_map(|term| term.condition.into_iter().chain([term.value])) {
            places[step] = Some(0);
        }
        for (position, step) in other.steps.iter().enumerate().rev() {
            if places[position].is_some() {
                step.action.operands().iter().for_each(|&operand| places[operand] = Some(0));
            }
        }
        for (position, mut step) in other.steps.iter().copied().enumerate() {
            if places[position].is_none() {
                continue;
            }
            for operand in step.action.operands_mut() {
                *operand = places[*operand].expect("it is needed");
            }
            if let Some(mut leaf) = step.action.leaf().map(|leaf| other.leaves[leaf].copy()) {
                edit(self, &mut step, &mut leaf);
                step = self.with_leaf(step, leaf);
            }
            places[position] = Some(self.push(step));
        }
        let at = |step: usize| places[step].expect("it is needed");
        let moved = |old: &Term| Term { value: at(old.value), condition: old.condition.map(at) };
        terms.iter().map(moved).collect()
    }

    /// `step` with this `leaf` in the place of its own, if it reads one.
    pub(super) fn with_leaf(&mut self, mut step: Step, leaf: Leaf) -> Step {
        if let Action::Load(own) | Action::Gather { leaf: own, .. } = &mut step.action {
            *own = position_or_push(&mut self.leaves, leaf);
        }
        step
    }

    /// Ends one step of a user's, whose result has the type `element` and the lengths of `shape`.
    pub(super) fn end_step<'a>(mut self, element: ElementType, shape: &[Axis]) -> Result<View<'a>> {
        self.user_steps += 1;
        let views = (self.stored_views, MAX_STORED_VIEWS, "stored views");
        for (count, limit, what) in [views, (self.user_steps, MAX_STEPS, "steps")] {
            require!(
                count <= limit,
                "the derived view would have {count} {what}, past the limit of {limit}: \
                 store a part of it first"
            );
        }
        self.finish(element, shape)
    }

    /// As [`end_step`](Self::end_step), for what the limits don't count. The caller keeps what the recipe
    /// reads borrowed for `'a`.
    pub(super) fn finish<'a>(mut self, element: ElementType, shape: &[Axis]) -> Result<View<'a>> {
        let mut axes = stretched(&[], shape);
        let size = Layout::of(element.into(), ByteOrder::Native, 0, axes.clone())?.size();
        self.lay_grid(&mut axes, size);
        let cost = |step: &Step| match step.action {
            Action::Gather { .. } => step.element.width() + GATHER_BYTES,
            _ => step.element.width(),
        };
        self.cost = self.steps.iter().map(cost).sum();
        let layout = Layout::of(element.into(), ByteOrder::Native, 0, axes)?;
        Ok(View { memory: &[], backing: Backing::Derived(Arc::new(self)), layout })
    }

    /// The leaf that brings the most elements to a view with these `axes`, if over half of its `size`.
    fn leader(&self, axes: &[Axis], size: usize) -> Option<&Leaf> {
        let brought = self.steps.iter().filter_map(|step| {
            let leaf = &self.leaves[step.action.leaf()?];
            let is_gathered = matches!(step.action, Action::Gather { .. });
            let moves = |&axis: &usize| is_gathered || leaf.stride(axis, axes.len()) != 0;
            let lengths = (0..axes.len()).filter(moves).map(|axis| axes[axis].len);
            Some((leaf, lengths.fold(1, usize::saturating_mul)))
        });
        let (leaf, count) = brought.min_by_key(|&(_, count)| Reverse(count))?;
        (count > size / 2).then_some(leaf)
    }

    /// Makes the grid, and gives `axes` their strides in it.
    pub(super) fn lay_grid(&mut self, axes: &mut [Axis], size: usize) {
        let rank = axes.len();
        let is_walked = |&axis: &usize| size > 0 && axes[axis].len > 1;
        let mut order: SmallVec<[usize; 4]> = (0..rank).rev().filter(is_walked).collect();
        if let Some(leaf) = (rank > 1).then(|| self.leader(axes, size)).flatten() {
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
                for leaf in &mut self.leaves {
                    leaf.moves.insert(0, leaf.stride(axis, rank));
                }
            }
        }
    }
}

type Terms = SmallVec<[Term; 4]>;

/// See [`Recipe::shaped`].
pub(crate) type Shaping<'s> = &'s dyn Fn(&[Axis]) -> Result<(isize, Axes)>;

/// See [`Recipe::merge`].
type Edit<'e> = &'e mut dyn FnMut(&mut Recipe, &mut Step, &mut Leaf);

/// A [`Recipe`] that borrows its view.
#[derive(Debug)]
pub struct Borrowed<'a>(Recipe, PhantomData<&'a ()>);

impl std::ops::Deref for Borrowed<'_> {
    type Target = Recipe;

    fn deref(&self) -> &Recipe {
        &self.0
    }
}
