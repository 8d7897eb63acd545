//! The inner loops of a scatter, and the edges and outputs as they take them.

mod combine;
pub(crate) mod crowded;
pub(crate) mod teams;

use std::{marker::PhantomData, ops::Range};

use crate::{base::*, loops::compact::selection::Selection, view::*};

/// What the edges of a [`EdgeBatch`] carry.
#[derive(Clone, Copy)]
pub(crate) enum Carried<'a, T> {
    /// Edge `i` carries row `i`.
    Each(&'a [T]),
    /// Edge `i` carries row `picks[i]`.
    Picked { table: &'a [T], picks: &'a [i32] },
    /// Each edge carries this one value.
    Constant(T),
}

/// Some columns of consecutive edges. Its indices may be out of range, and may even be changing.
#[derive(Clone, Copy)]
pub(crate) struct EdgeBatch<'a, T> {
    pub targets: &'a [i32],
    pub carried: Carried<'a, T>,
    /// A flag for each element that is carried, if any may be absent. Those read as neutral values.
    pub present: Option<&'a [i8]>,
    pub first_edge: usize,
    pub first_column: usize,
    pub width: usize,
}

impl<'a, T: Element> Carried<'a, T> {
    /// The rows, and which of them each edge carries if not its own.
    #[inline(always)]
    pub fn rows(self) -> (&'a [T], Option<&'a [i32]>) {
        match self {
            Self::Each(table) => (table, None),
            Self::Picked { table, picks } => (table, Some(picks)),
            Self::Constant(_) => unreachable!("a constant is a single value"),
        }
    }

    /// One `column` of rows of `width`, for as many edges as `room` has elements.
    pub fn column(self, column: usize, width: usize, room: &'a mut [T]) -> &'a [T] {
        match self {
            Self::Each(values) if width == 1 => return values,
            Self::Each(values) => {
                let rows = values.chunks_exact(width);
                room.iter_mut().zip(rows).for_each(|(value, row)| *value = row[column]);
            }
            Self::Picked { table, picks } => {
                for (value, pick) in room.iter_mut().zip(picks) {
                    // A pick out of range makes the call fail, whatever it carries.
                    let at = load_once(pick).wrapping_mul(width).wrapping_add(column);
                    *value = table.get(at).copied().unwrap_or(T::ZERO);
                }
            }
            Self::Constant(value) => room.fill(value),
        }
        room
    }

    pub fn slice(self, edges: Range<usize>, width: usize) -> Self {
        match self {
            Self::Each(values) => Self::Each(&values[edges.start * width..edges.end * width]),
            Self::Picked { table, picks } => Self::Picked { table, picks: &picks[edges] },
            Self::Constant(_) => self,
        }
    }
}

impl<'a, T: Element> EdgeBatch<'a, T> {
    pub fn new(first: usize, targets: &'a [i32], carried: Carried<'a, T>, width: usize) -> Self {
        Self { targets, carried, present: None, first_edge: first, first_column: 0, width }
    }

    pub fn slice(self, edges: Range<usize>) -> Self {
        let carried = self.carried.slice(edges.clone(), self.width);
        Self::new(edges.start, &self.targets[edges], carried, self.width)
    }
}

impl Selection {
    /// A copy of the single `values` that it marks.
    pub fn keep<'s, T: Element>(&self, values: &[T], scratch: &'s mut Scratch<T>) -> &'s [T] {
        let own = &mut scratch.take(values.len())[..self.count()];
        self.compress(1, values, own);
        own
    }
}

/// A negative index comes out as 2^31 or more, which is past any array.
pub(crate) fn load_once(index: &i32) -> usize {
    // SAFETY: a reference is valid for reads.
    unsafe { std::ptr::read_volatile(index) }.cast_unsigned() as usize
}

/// What an element that is hit starts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    /// The value that the output holds.
    Output,
    Identity,
}

/// Consecutive slots of an output, of `width` elements each. Those that no edge hits may be another
/// thread's, so a reference is only ever made to an element or a row that is hit.
pub(crate) struct Slots<'a, T> {
    pub first: usize,
    pub width: usize,
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: it stands for a unique borrow of its elements.
unsafe impl<T: Send> Send for Slots<'_, T> {}

impl<'a, T: Element> Slots<'a, T> {
    pub fn new(values: &'a mut [T], width: usize) -> Self {
        Self { first: 0, width, start: values.as_mut_ptr(), len: values.len(), borrow: PhantomData }
    }

    /// The elements of `out`, if they are plain neighbours. They last until the next pause.
    pub fn of(out: &'a mut ViewMut<'_>, width: usize) -> Option<Self> {
        let (len, start) = (out.layout().size(), out.plain_start()?);
        Some(Self { first: 0, width, start, len, borrow: PhantomData })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn bytes(&self) -> usize {
        self.len * size_of::<T>()
    }

    /// The address of element `at`, which need not be valid.
    pub fn address(&self, at: usize) -> *const T {
        self.start.wrapping_add(at)
    }

    /// Element `at`, counted from the first of these.
    #[inline(always)]
    pub fn element(&mut self, at: usize) -> Option<&mut T> {
        // SAFETY: the element is one of these.
        (at < self.len).then(|| unsafe {
            std::hint::assert_unchecked(!self.start.add(at).is_null());
            &mut *self.start.add(at)
        })
    }

    /// `len` elements from `at`.
    #[inline(always)]
    pub fn run(&mut self, at: usize, len: usize) -> &mut [T] {
        assert!(at + len <= self.len);
        // SAFETY: the elements are among these.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(at), len) }
    }

    pub fn row(&mut self, slot: u32) -> &mut [T] {
        self.run((slot as usize - self.first) * self.width, self.width)
    }

    /// The same slots, for a while. A loop keeps such a copy in registers.
    pub fn reborrow(&mut self) -> Slots<'_, T> {
        Slots { borrow: PhantomData, ..*self }
    }

    /// Removes the first `count` slots, or as many as are left.
    pub fn split_off(&mut self, count: usize) -> Self {
        let front = Self { len: self.len.min(count * self.width), ..*self };
        let start = self.start.wrapping_add(front.len);
        *self = Self { first: self.first + count, start, len: self.len - front.len, ..*self };
        front
    }

    /// Sets the rows that `targets` name to `value`.
    pub fn fill(&mut self, targets: &[i32], value: T) {
        let (first, width, mut own) = (self.first, self.width, self.reborrow());
        let slots = targets.iter().map(|target| load_once(target).wrapping_sub(first));
        if width == 1 {
            slots.for_each(|slot| _ = own.element(slot).map(|single| *single = value));
        } else {
            let count = own.len / width;
            let slots = slots.filter(|&slot| slot < count);
            slots.for_each(|slot| own.run(slot * width, width).fill(value));
        }
    }
}
