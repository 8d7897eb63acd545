//! Shaped, strided views of memory, and the means by which kernels read and write them.

mod bits;
mod convert;
pub(crate) mod derive;
mod fit;
mod integers;
mod layout;
mod map;
mod moves;
mod region;
mod rows;
mod shape;
mod sink;
mod source;
mod stored;
mod walk;

use std::{fmt, ops::Deref, ops::Range, slice, sync::Arc};

use crate::{base::lender::Loan, base::*, exec::Engine};

pub use layout::{ByteOrder, Encoding, Layout, MAX_AXES, MAX_ELEMENTS};

pub use source::SHRINKING;
pub(crate) use {derive::Recipe, map::Map, moves::transpose, source::*};
pub(crate) use {fit::*, integers::*, region::*, rows::*, sink::*, stored::*, walk::*};

/// Memory with a [`Layout`]. Use it as a [`View`] or a [`ViewMut`].
#[derive(Clone)]
pub struct Strided<M> {
    /// Empty unless the backing is `Own`. Its lifetime then stands for what the backing borrows.
    memory: M,
    backing: Backing,
    layout: Layout,
}

#[derive(Clone)]
enum Backing {
    Own,
    Foreign(Memory),
    Derived(Arc<Recipe>),
}

/// Where the elements of a view come from.
pub(crate) enum Contents<'a> {
    Stored(Stored),
    Derived(&'a Recipe),
}

/// Elements to read. They may be unaligned or byte-swapped, and strides may be zero or negative.
///
/// ```
/// use tilefold::View;
///
/// let matrix = [1, 2, 3, 4, 5, 6];
/// let transposed = View::new(&matrix).strided(0, &[3, 2], &[1, 3])?;
/// assert_eq!(transposed.layout().shape(), [3, 2]);
/// # Ok::<(), tilefold::Error>(())
/// ```
pub type View<'a> = Strided<&'a [u8]>;

/// Elements to write. No two indices may name the same one.
pub type ViewMut<'a> = Strided<&'a mut [u8]>;

/// # Panics
///
/// `new` and `mask` do, for more than [`MAX_ELEMENTS`].
impl<'a> View<'a> {
    /// Views `values` along one axis.
    pub fn new<T: Element>(values: &'a [T]) -> Self {
        Self::flat(bytemuck::cast_slice(values), T::TYPE)
    }

    /// Views `flags` along one axis, as the numbers 0 and 1.
    pub fn mask(flags: &'a [bool]) -> Self {
        Self::flat(bytemuck::cast_slice(flags), ElementType::Bool)
    }

    /// Views some `bits` of a bitmap as a mask. The lowest bit of a byte comes first, as in Arrow.
    ///
    /// # Errors
    ///
    /// If the bits leave the bitmap.
    pub fn bitmap(bytes: &'a [u8], bits: Range<usize>) -> Result<Self> {
        let axes = [(bits.len(), 1)];
        let layout = Layout::encoded(Encoding::Bit, ByteOrder::Native, bits.start, axes)?;
        Self::with_layout(bytes, layout)
    }

    /// Views the memory of a `loan`, for bindings and back ends.
    ///
    /// # Safety
    ///
    /// The loan must have the [bytes](Layout::bytes) of `layout`. A slice of the view must not be
    /// kept across another call.
    #[doc(hidden)]
    pub unsafe fn lent(loan: &'a Loan, layout: Layout) -> Self {
        Self { memory: &[], backing: Backing::Foreign(Memory::Lent(loan.into())), layout }
    }

    pub(crate) fn recipe(&self) -> Option<&Recipe> {
        if let Backing::Derived(recipe) = &self.backing { Some(recipe) } else { None }
    }

    /// The type that holds the true values. For derived integers it may be wider than the element type,
    /// which only says how narrow an output may be, or narrower.
    pub(crate) fn value_type(&self) -> ElementType {
        self.recipe().map_or(self.layout.element_type(), Recipe::value_type)
    }

    /// The work of the steps for one element, in bytes read from the cache.
    pub(crate) fn step_cost(&self) -> usize {
        self.recipe().map_or(0, |recipe| recipe.cost)
    }

    /// Whether the view has a `present_where` or a `skip_nan` in it.
    pub(crate) fn is_masked(&self) -> bool {
        self.recipe().is_some_and(Recipe::is_masked)
    }

    /// Refuses the argument `name` if its elements may be absent.
    pub(crate) fn check_all_present(&self, name: &str) -> Result<()> {
        require!(
            !self.is_masked(),
            "{name} has a where or a skipNaN in it, but this call needs every element of it: \
             use orElse"
        );
        Ok(())
    }
}

/// These take what the same methods of a [`View`] take.
impl<'a> ViewMut<'a> {
    /// Views `values` along one axis.
    pub fn new<T: Element>(values: &'a mut [T]) -> Self {
        Self::flat(bytemuck::cast_slice_mut(values), T::TYPE)
    }

    /// Views `flags` along one axis, for [`Engine::copy_to`] and [`Engine::filter`] of a mask.
    pub fn mask(flags: &'a mut [bool]) -> Self {
        // SAFETY: no method changes the encoding of a mask, and a call writes only 0 and 1 to one.
        let bytes = unsafe { slice::from_raw_parts_mut(flags.as_mut_ptr().cast(), flags.len()) };
        Self::flat(bytes, ElementType::Bool)
    }

    /// As [`View::bitmap`], for the calls that write a [mask](Self::mask). The other bits are kept.
    pub fn bitmap(bytes: &'a mut [u8], bits: Range<usize>) -> Result<Self> {
        let layout = View::bitmap(bytes, bits)?.layout;
        Self::with_layout(bytes, layout)
    }

    /// Views the memory of a `loan`, for bindings and back ends.
    ///
    /// # Safety
    ///
    /// As for [`View::lent`], and any other view of the call that shares an element with this one must
    /// say so in [`Loan::written`].
    #[doc(hidden)]
    pub unsafe fn lent(loan: &'a Loan, layout: Layout) -> Self {
        Self { memory: &mut [], backing: Backing::Foreign(Memory::Lent(loan.into())), layout }
    }

    /// The same elements, to read.
    pub fn as_view(&self) -> View<'_> {
        View { memory: self.memory, backing: self.backing.clone(), layout: self.layout.clone() }
    }

    #[inline]
    fn stored_mut(&mut self) -> Stored {
        let memory = match self.backing {
            Backing::Own => Memory::At(self.memory.as_mut_ptr()),
            Backing::Foreign(memory) => memory,
            Backing::Derived(_) => unreachable!("only a `View` has steps"),
        };
        Stored::new(memory, &self.layout)
    }

    /// Where the elements start, if they are aligned `T`s with no gaps.
    #[inline]
    pub(crate) fn plain_start<T: Element>(&mut self) -> Option<*mut T> {
        let memory = self.stored_mut().memory;
        self.slice_start(memory)
    }

    /// The first `len` elements as a slice, if there are as many and they have that form.
    pub(crate) fn prefix_mut<T: Element>(&mut self, len: usize) -> Option<&mut [T]> {
        let start = self.plain_start().filter(|_| len <= self.layout.size())?;
        // SAFETY: the elements are aligned `T`s with no gaps, and the view is borrowed uniquely.
        Some(unsafe { slice::from_raw_parts_mut(start, len) })
    }
}

impl<M: Deref<Target = [u8]>> Strided<M> {
    fn flat(memory: M, element: ElementType) -> Self {
        let layout = Layout::flat(element, memory.len() / element.width());
        let layout = layout.unwrap_or_else(|error| panic!("{error}"));
        Self { memory, backing: Backing::Own, layout }
    }

    /// Views raw bytes.
    ///
    /// # Errors
    ///
    /// If an element of `layout` lies outside `memory`.
    pub fn with_layout(memory: M, layout: Layout) -> Result<Self> {
        let (end, len) = (layout.bytes().end, memory.len());
        if end > len {
            return Err(out_of_bounds!("the view reaches byte {end}, but its memory has {len}"));
        }
        Ok(Self { memory, backing: Backing::Own, layout })
    }

    /// The type, shape and place of the elements. A derived view has no place, and its strides only
    /// say which axes are quick to follow.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Whether the elements are aligned `T`s with no gaps, for now.
    pub(crate) fn is_slice<T: Element>(&self) -> bool {
        self.storage().is_ok_and(|memory| self.slice_start::<T>(memory).is_some())
    }

    /// The elements as a slice, if they are contiguous, aligned `T`s in native order.
    #[inline(always)]
    pub fn as_slice<T: Element>(&self) -> Option<&[T]> {
        let start = self.slice_start::<T>(self.storage().ok()?)?;
        // SAFETY: the elements are aligned `T`s with no gaps, and the view is borrowed.
        Some(unsafe { slice::from_raw_parts(start, self.layout.size()) })
    }

    #[inline]
    fn slice_start<T: Element>(&self, memory: Memory) -> Option<*mut T> {
        let layout = &self.layout;
        let is_plain = layout.encoding == T::TYPE.into() && layout.order == ByteOrder::Native;
        let len = (is_plain && layout.is_contiguous()).then_some(layout.size())?;
        if len == 0 {
            return Some(std::ptr::dangling_mut());
        }
        // This spells out `Stored::plain_address`, since a short call would notice a `Stored`.
        assert!(layout.origin + len * size_of::<T>() <= layout.places.end, "a slice left its view");
        let start = memory.address()?.wrapping_add(layout.origin).cast::<T>();
        start.is_aligned().then_some(start)
    }

    pub(crate) fn contents(&self) -> Contents<'_> {
        let stored = |memory| Contents::Stored(Stored::new(memory, &self.layout));
        self.storage().map_or_else(Contents::Derived, stored)
    }

    /// The memory that holds all bytes of the layout, or else the recipe of a derived view.
    #[inline(always)]
    fn storage(&self) -> std::result::Result<Memory, &Recipe> {
        match &self.backing {
            // Any `Deref` may give other bytes each time that it is asked.
            Backing::Own => {
                Ok(Memory::At(self.memory[..self.layout.bytes().end].as_ptr().cast_mut()))
            }
            Backing::Foreign(memory) => Ok(*memory),
            Backing::Derived(recipe) => Err(recipe),
        }
    }
}

impl<M> fmt::Debug for Strided<M> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.layout.fmt(formatter)
    }
}

/// The input of an operation that can also work in place.
#[derive(Clone, Copy, Debug)]
pub enum Input<'a> {
    /// Elements apart from the output. A `&View` converts to this.
    Apart(&'a View<'a>),
    /// The output's own elements, as they were before the call.
    InPlace,
}

impl<'a> From<&'a View<'a>> for Input<'a> {
    fn from(view: &'a View<'a>) -> Self {
        Self::Apart(view)
    }
}

impl<'a> Input<'a> {
    pub(crate) fn layout(self, out: &'a ViewMut<'_>) -> &'a Layout {
        self.view().map_or(out.layout(), View::layout)
    }

    /// A source for the input of a call that writes to `sink`.
    pub(crate) fn source<T: Element>(self, engine: &Engine, sink: Sink<'a>) -> Source<'a, T> {
        match self {
            Self::Apart(view) => Source::new(engine, view),
            Self::InPlace => with_width!(sink.element(), W => sink.source::<W>().cast()),
        }
    }

    /// The view, unless it is the output.
    pub(crate) fn view(self) -> Option<&'a View<'a>> {
        self.views().first().copied()
    }

    /// The view, for [`Engine::call`](crate::Engine::call) to check.
    pub(crate) fn views(&self) -> &[&'a View<'a>] {
        match self {
            Self::Apart(view) => slice::from_ref(view),
            Self::InPlace => &[],
        }
    }
}
