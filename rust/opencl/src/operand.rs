//! Views as the kernels need them: buffers with strides, and the steps that lead from those to values.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use tilefold::backend::{Action, Class, Function, Leaf, Recipe, Step};
use tilefold::{ElementType, Encoding, Op, Result, View};

use crate::memory::{Heap, Memory};

/// A number for each axis or operand. Allocating these would show in the time of a short call.
pub(crate) type Few<T> = SmallVec<[T; 8]>;

/// Steps of this many bytes or more are equally bad for neighbouring work-items.
pub(crate) const FAR: u64 = 128;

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
    pub fn none(element: ElementType) -> Self {
        Self {
            memory: None,
            encoding: element.into(),
            is_scaled: false,
            origin: 0,
            strides: Few::new(),
        }
    }

    /// The first elements of `memory`, in the row-major `shape`.
    pub fn dense(memory: &Arc<Memory>, element: ElementType, shape: &[u64]) -> Self {
        let width = element.width() as u64;
        assert!(size(shape) * width <= memory.bytes());
        let strides = row_major(shape, width as i64);
        Self { memory: Some(Arc::clone(memory)), strides, ..Self::none(element) }
    }

    /// An output for a result of `shape`. The view has passed the checks of its call, so it has one
    /// axis, or the result's axes if those of length 1 are left aside.
    pub fn output(heap: &Heap, view: &View<'_>, shape: &[u64]) -> Result<Self> {
        let (own, recipe) = (shape_of(view), Recipe::for_view(view));
        assert_eq!(size(&own), size(shape));
        let Some(leaf) = recipe.leaves().first() else {
            return Ok(Self { encoding: view.layout().encoding(), ..Self::none(ElementType::I8) });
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
        Ok(Self {
            memory,
            encoding,
            is_scaled: false,
            origin,
            strides: (0..rank).map(stride).collect(),
        })
    }

    pub fn element(&self) -> ElementType {
        self.encoding.element_type()
    }

    pub fn stride(&self, axis: usize) -> i64 {
        self.strides.get(axis).copied().unwrap_or(0)
    }

    /// How scattered the accesses of work-items that are side by side on `axis` are.
    pub fn cost(&self, axis: usize) -> u64 {
        self.stride(axis).unsigned_abs().min(FAR)
    }

    /// Turns an axis of `len` around.
    pub fn flip(&mut self, axis: usize, len: u64) {
        self.origin += self.stride(axis) * (len as i64 - 1);
        self.strides.iter_mut().skip(axis).take(1).for_each(|stride| *stride = -*stride);
    }
}

/// An input: a [`Recipe`] whose leaves are on the device.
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
    pub fn of(heap: &Heap, name: &str, view: &View<'_>, rank: usize) -> Result<Self> {
        let recipe = Recipe::for_view(view);
        let leaves = recipe.leaves().iter().map(|leaf| Operand::of_leaf(heap, name, leaf, rank));
        Ok(Self {
            steps: recipe.steps().to_vec(),
            leaves: leaves.collect::<Result<_>>()?,
            value: recipe.result().value,
            condition: recipe.result().condition,
        })
    }

    pub fn stored(operand: &Operand) -> Self {
        Self::default().then_load(operand)
    }

    /// Adds a step, which then gives the elements.
    pub fn then(mut self, element: ElementType, action: Action) -> Self {
        self.value = self.steps.len();
        self.steps.push(Step::new(element, action));
        self
    }

    /// Adds a step that reads `operand`.
    pub fn then_load(mut self, operand: &Operand) -> Self {
        self.leaves.push(operand.clone());
        let action = Action::Load(self.leaves.len() - 1);
        self.then(operand.element(), action)
    }

    /// Adds the steps of `other`, which has no absent elements.
    pub fn then_all(mut self, other: &Self) -> Self {
        let (first, first_leaf) = (self.steps.len(), self.leaves.len());
        self.leaves.extend_from_slice(&other.leaves);
        for mut step in other.steps.iter().copied() {
            match &mut step.action {
                Action::Load(leaf) => *leaf += first_leaf,
                Action::Gather { leaf, index, .. } => {
                    (*leaf, *index) = (*leaf + first_leaf, *index + first);
                }
                Action::Constant(_) => {}
                Action::Convert(from) => *from += first,
                Action::Apply(_, _, from) => *from = from.map(|from| from + first),
            }
            self.steps.push(step);
        }
        Self { value: first + other.value, ..self }
    }

    /// Adds a step that applies `function` to `steps`, as `element`s.
    pub fn then_apply(self, function: Function, element: ElementType, steps: [usize; 3]) -> Self {
        let result = if function.class() == Class::Test { ElementType::Bool } else { element };
        self.then(result, Action::Apply(function, element, steps))
    }

    /// The type that holds the true values.
    pub fn value_type(&self) -> ElementType {
        self.steps[self.value].element
    }

    /// Whether it gives the elements of its only leaf as they are.
    pub fn is_stored(&self) -> bool {
        matches!(self.steps[..], [Step { action: Action::Load(_), .. }]) && !self.is_masked()
    }

    pub fn is_masked(&self) -> bool {
        self.condition.is_some()
    }
}

pub(crate) fn shape_of(view: &View<'_>) -> Few<u64> {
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
