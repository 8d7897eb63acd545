//! Views as the kernels need them: buffers with strides, and the steps that lead from those to values.

use std::{ops::Range, sync::Arc};

use smallvec::{SmallVec, smallvec};
use tilefold::backend::{Action, Class, Function, Leaf, Recipe, Step};
use tilefold::{ElementType, Encoding, Op, Result, Scalar, View};

use crate::memory::{Heap, Memory};

/// A number for each axis or operand. Allocating these would show in the time of a short call.
pub(crate) type Few<T> = SmallVec<[T; 8]>;

/// The size of a `Scaled` of `kernels/scaled.cl`.
pub(crate) const SCALED_BYTES: u64 = 16;

/// Whether `op` on `element`s is a floating product, whose totals keep their exponents apart.
pub(crate) fn is_scaled(op: Op, element: ElementType) -> bool {
    op == Op::Product && element.is_float()
}

/// Stored elements, which lie inside their memory for the shape that they are used with.
#[derive(Clone)]
pub(crate) struct Operand {
    /// With none, a kernel gets a null pointer.
    pub memory: Option<Arc<Memory>>,
    pub encoding: Encoding,
    /// Whether it is working memory of a product, with a mantissa and an exponent in each element.
    pub is_scaled: bool,
    /// The byte at which the element with index 0, 0, ... starts.
    pub origin: i64,
    /// In bytes. Those that are missing at the end are zero.
    pub strides: Few<i64>,
}

impl Operand {
    pub fn none(encoding: impl Into<Encoding>) -> Self {
        let encoding = encoding.into();
        Self { memory: None, encoding, is_scaled: false, origin: 0, strides: Few::new() }
    }

    /// The first elements of `memory`, in the row-major `shape`.
    pub fn dense(memory: &Arc<Memory>, element: ElementType, shape: &[u64]) -> Self {
        let width = element.width() as u64;
        assert!(size(shape) * width <= memory.bytes);
        let strides = row_major(shape, width as i64);
        Self { memory: Some(Arc::clone(memory)), strides, ..Self::none(element) }
    }

    /// An output for a result of `shape`. The view has passed the checks of its call, so it has one
    /// axis, or the result's axes if those of length 1 are left aside.
    pub fn output(heap: &Heap, view: &View, shape: &[u64]) -> Result<Self> {
        let (own, recipe) = (shape_of(view), Recipe::for_view(view));
        assert_eq!(size(&own), size(shape));
        let Some(leaf) = recipe.leaves.first() else {
            return Ok(Self::none(view.layout().encoding()));
        };
        let mut operand = Self::of_leaf(heap, "out", leaf, own.len())?;
        let mut moving = own.iter().zip(&operand.strides).filter(|&(&len, _)| len > 1);
        let mut next = |len| moving.next().filter(|&(&own, _)| own == len).map(|(_, &step)| step);
        let matched = shape.iter().map(|&len| if len > 1 { next(len) } else { Some(0) });
        operand.strides =
            matched.collect::<Option<_>>().unwrap_or_else(|| row_major(shape, operand.stride(0)));
        Ok(operand)
    }

    fn of_leaf(heap: &Heap, name: &str, leaf: &Leaf, rank: usize) -> Result<Self> {
        let (encoding, origin) = (leaf.encoding(), leaf.origin() as i64);
        let stride = |axis| leaf.stride(axis, rank) as i64 * encoding.width() as i64;
        let memory = Some(heap.memory_of(name, leaf.loan())?);
        let strides = (0..rank).map(stride).collect();
        Ok(Self { memory, encoding, is_scaled: false, origin, strides })
    }

    pub fn element(&self) -> ElementType {
        self.encoding.element_type()
    }

    pub fn stride(&self, axis: usize) -> i64 {
        self.strides.get(axis).copied().unwrap_or(0)
    }

    /// The bytes from the lowest element to the highest, with a gather's move as one more axis.
    pub fn span(&self, shape: &[u64], gather: i64) -> Range<i64> {
        let moves = shape.iter().zip(&self.strides).map(|(&len, step)| (len as i64 - 1) * step);
        let first = self.origin..self.origin + self.encoding.width() as i64;
        moves.chain([gather]).fold(first, |span, by| span.start + by.min(0)..span.end + by.max(0))
    }

    /// Turns an axis of `len` around.
    pub fn flip(&mut self, axis: usize, len: u64) {
        self.origin += self.stride(axis) * (len as i64 - 1);
        self.strides.iter_mut().skip(axis).take(1).for_each(|stride| *stride = -*stride);
    }
}

/// An input: a [`Recipe`] whose leaves are on the device. A step that is added gives the elements
/// from then on, and its method returns its position.
#[derive(Clone, Default)]
pub(crate) struct Source {
    pub steps: Vec<Step>,
    pub leaves: Vec<Operand>,
    /// The step that gives the elements.
    pub value: usize,
    /// The step that is zero where an element is absent, if any may be.
    pub condition: Option<usize>,
}

impl Source {
    /// The argument `name`, as the last of `rank` axes. Its gathers are still to be checked.
    pub fn of(heap: &Heap, name: &str, view: &View, rank: usize) -> Result<Self> {
        let recipe = Recipe::for_view(view);
        let leaves = recipe.leaves.iter().map(|leaf| Operand::of_leaf(heap, name, leaf, rank));
        let (leaves, result) = (leaves.collect::<Result<_>>()?, recipe.result);
        let (value, condition) = (result.value, result.condition);
        Ok(Self { steps: recipe.steps.clone(), leaves, value, condition })
    }

    pub fn stored(operand: &Operand) -> Self {
        let mut source = Self::default();
        source.load(operand);
        source
    }

    /// A source of `value` wherever this one is present.
    pub fn filled(&self, value: impl Into<Scalar>) -> Self {
        let mut source = self.clone();
        source.constant(value.into());
        source
    }

    fn push(&mut self, element: ElementType, action: Action) -> usize {
        self.value = self.steps.len();
        self.steps.push(Step::new(element, action));
        self.value
    }

    pub fn constant(&mut self, value: Scalar) -> usize {
        self.push(value.element_type(), Action::Constant(value))
    }

    pub fn load(&mut self, operand: &Operand) -> usize {
        self.leaves.push(operand.clone());
        self.push(operand.element(), Action::Load(self.leaves.len() - 1))
    }

    /// Applies `function` to some steps, as `element`s.
    pub fn apply(&mut self, function: Function, element: ElementType, to: &[usize]) -> usize {
        let result = if function.class() == Class::Test { ElementType::Bool } else { element };
        let steps = [0, 1, 2].map(|at| to.get(at).copied().unwrap_or(0));
        self.push(result, Action::Apply(function, element, steps))
    }

    /// Adds the steps of `other`, which has no absent elements.
    pub fn append(&mut self, other: &Self) -> usize {
        let (first, first_leaf) = (self.steps.len(), self.leaves.len());
        self.leaves.extend_from_slice(&other.leaves);
        for mut step in other.steps.iter().copied() {
            step.action.operands_mut().iter_mut().for_each(|operand| *operand += first);
            if let Action::Load(leaf) | Action::Gather { leaf, .. } = &mut step.action {
                *leaf += first_leaf;
            }
            self.steps.push(step);
        }
        self.value = first + other.value;
        self.value
    }

    /// The type that holds the true values.
    pub fn value_type(&self) -> ElementType {
        self.steps[self.value].element
    }

    /// Whether it gives the elements of its only leaf as they are.
    pub fn is_stored(&self) -> bool {
        matches!(self.steps[..], [Step { action: Action::Load(_), .. }]) && self.condition.is_none()
    }
}

/// How scattered the accesses of work-items that are `stride` bytes apart are.
pub(crate) fn cost(stride: i64) -> u64 {
    // Steps of this many bytes or more are equally bad.
    stride.unsigned_abs().min(128)
}

pub(crate) fn shape_of(view: &View) -> Few<u64> {
    view.layout().shape().into_iter().map(|len| len as u64).collect()
}

/// The number of elements. It saturates, as it can beside an empty axis.
pub(crate) fn size(shape: &[u64]) -> u64 {
    shape.iter().fold(1, |size, &len| size.saturating_mul(len))
}

/// An axis of length 1 gets the stride 0, as in every view.
pub(crate) fn row_major(shape: &[u64], mut stride: i64) -> Few<i64> {
    let mut strides: Few<_> = smallvec![0; shape.len()];
    for (own, &len) in strides.iter_mut().zip(shape).rev().filter(|(_, len)| **len != 1) {
        *own = stride;
        stride = stride.saturating_mul(len as i64);
    }
    strides
}
