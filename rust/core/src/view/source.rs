//! Reading any view as slices of one type: the *load* and *map* stages of every call.
//!
//! Inner loops take aligned slices in native order. A [`Source`] lends them the view's own memory
//! where it has that form. Everything else (widening, encodings, odd strides, lent memory and the
//! steps of a derived view) passes through a small staging buffer, so no driver knows of it.

use std::marker::PhantomData;
use std::slice;

use super::{Contents, Patch, Region, Span, Stored, View};
use crate::call::Scratch;
use crate::derive::{Recipe, Wanted};
use crate::exec::pieces;
use crate::kernel::Rows;
use crate::simd::Target;
use crate::{Element, ElementType, Engine};

/// The number of elements that are staged at a time: whole tiles that fit the first cache.
pub(crate) const STAGE: usize = 4096;

/// A transposed layout is staged in larger pieces, which use more of each cache line they fetch.
const TRANSPOSED_STAGE: usize = 8 * STAGE;

#[derive(Clone, Copy)]
enum Supply<'a> {
    Stored(Stored),
    Derived(&'a Recipe, Wanted),
}

/// Reads a view's elements as `T`. Absent ones read as zero.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a, T> {
    target: Target,
    supply: Supply<'a>,
    /// The type of the view, and the one that it is read as, which has the width of `T`.
    own: ElementType,
    read_as: ElementType,
    /// Whether the view's memory may be lent out, which it can't while a sink writes to it.
    lends: bool,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T: Element> Source<'a, T> {
    /// About how many times longer a staged element takes than a borrowed one.
    pub const STAGING_COST: usize = 4;

    /// How many elements of a sequence are staged at a time. They leave half of the first cache free.
    pub const PIECE: usize = if size_of::<T>() == 8 { STAGE / 2 } else { STAGE };

    /// Converts each value to `T`, which must be a type that it widens to.
    #[inline]
    pub fn new(engine: &Engine, view: &'a View<'_>) -> Self {
        Self::of(engine, view, T::TYPE)
    }

    /// Reads each element's bits as the integer `T` of its width. A mask gives 0 and 1.
    #[inline]
    pub fn bits(engine: &Engine, view: &'a View<'_>) -> Self {
        Self::of(engine, view, view.layout.element_type().as_number())
    }

    /// Reads a mask's bytes as they are, for loops that only test them for zero.
    #[inline]
    pub fn flags(engine: &Engine, view: &'a View<'_>) -> Self {
        Self::of(engine, view, view.layout.element_type())
    }

    #[inline]
    fn of(engine: &Engine, view: &'a View<'_>, read_as: ElementType) -> Self {
        let supply = match view.contents() {
            Contents::Stored(stored) => Supply::Stored(stored),
            Contents::Derived(recipe) => Supply::Derived(recipe, Wanted::Values { absent: 0 }),
        };
        let (target, own) = (engine.target, view.layout.element_type());
        assert!(read_as.width() == size_of::<T>() && own.widens_to(read_as.as_number()));
        Self { target, supply, own, read_as, lends: true, borrow: PhantomData }
    }

    /// Reads what a sink writes to. Everything is staged, so that it can then be overwritten.
    #[inline]
    pub(super) fn of_output(target: Target, stored: Stored) -> Self {
        let (supply, own) = (Supply::Stored(stored), stored.encoding.element_type());
        Self { target, supply, own, read_as: own, lends: false, borrow: PhantomData }
    }

    /// The same source, with `value` in the place of each absent element.
    #[inline]
    pub fn absent_as(mut self, value: T) -> Self {
        if let Supply::Derived(_, Wanted::Values { absent }) = &mut self.supply {
            *absent = value.to_raw();
        }
        self
    }

    /// If elements may be absent, a source with 1 at the offsets of those that are present, and 0
    /// at the others.
    #[inline]
    pub fn presence(&self) -> Option<Source<'a, i8>> {
        self.presence_as()
    }

    /// As [`presence`](Self::presence), in any type.
    #[inline]
    pub fn presence_as<P: Element>(&self) -> Option<Source<'a, P>> {
        match self.supply {
            Supply::Derived(recipe, _) if recipe.is_masked() => Some(Source {
                target: self.target,
                supply: Supply::Derived(recipe, Wanted::Presence),
                own: ElementType::Bool,
                read_as: P::TYPE,
                lends: false,
                borrow: PhantomData,
            }),
            Supply::Derived(..) | Supply::Stored(_) => None,
        }
    }

    /// The same elements before they are widened. `F` holds their type, and a mask gives flags.
    #[inline]
    pub fn narrow<F: Element>(&self) -> Source<'a, F> {
        let Self { target, supply, own, lends, .. } = *self;
        assert_eq!(F::TYPE, own.as_number());
        Source { target, supply, own, read_as: own, lends, borrow: PhantomData }
    }

    /// The memory from `offset` to the end of the view, if it holds plain `T`s.
    #[inline]
    pub fn tail(&self, offset: isize) -> Option<&'a [T]> {
        (self.own == self.read_as).then(|| self.stored_tail(offset))?
    }

    /// As [`tail`](Self::tail), before any conversion. `F` has the width of the view's type.
    #[inline]
    pub fn stored_tail<F: Element>(&self, offset: isize) -> Option<&'a [F]> {
        assert_eq!(size_of::<F>(), self.own.width());
        let (Supply::Stored(stored), true) = (&self.supply, self.lends) else { return None };
        let end = stored.end().max(offset);
        let start = stored.plain_address(offset..end)?;
        // SAFETY: the range is inside the view and aligned, any bits are a valid `F`, and no sink
        // writes to a source that lends. A strided view's gaps are in the range, and may be another
        // thread's to write: no loop lets what it loads from them reach a result.
        Some(unsafe { slice::from_raw_parts(start.cast(), (end - offset) as usize) })
    }

    /// The type of the view.
    pub fn stored_type(&self) -> ElementType {
        self.own
    }

    /// If `region` is the product of two plain matrices of `T`, their rows. A factor that doesn't
    /// change along them has rows of one value.
    pub fn factors(&self, region: Region<'_>) -> Option<[Rows<'a, T>; 2]> {
        let Supply::Derived(recipe, Wanted::Values { .. }) = self.supply else { return None };
        let patch = region.as_patch().filter(|_| self.own == T::TYPE)?;
        let [a, b] = recipe.factors(self.target, patch)?.map(
            |(stored, Patch { offset, rows, columns, .. })| {
                let values = Self { supply: Supply::Stored(stored), ..*self }.tail(offset)?;
                let pitch = usize::try_from(rows.stride)
                    .ok()
                    .filter(|_| columns.len == 1 || columns.stride == 1)?;
                Some(Rows { values, len: columns.len, pitch })
            },
        );
        Some([a?, b?])
    }

    /// `region` itself, if it is a slice of `T`.
    #[inline]
    pub fn borrow<'r>(&self, region: impl Into<Region<'r>>) -> Option<&'a [T]> {
        let region = region.into();
        if region.len() == 0 {
            return Some(&[]);
        }
        Some(&self.tail(region.contiguous_start()?)?[..region.len()])
    }

    /// The elements of `region` in row-major order, borrowed or staged.
    #[inline]
    pub fn read<'r, 's>(&self, region: impl Into<Region<'r>>, stage: &'s mut Scratch<T>) -> &'s [T]
    where
        'a: 's,
    {
        let region = region.into();
        self.borrow(region).unwrap_or_else(|| {
            let copy = stage.take(region.len());
            self.copy(region, copy);
            copy
        })
    }

    /// Copies the elements of `region` to `copy`, in row-major order.
    pub fn copy<'r>(&self, region: impl Into<Region<'r>>, copy: &mut [T]) {
        let (target, element) = (self.target, self.read_as);
        region.into().for_each_patch(&mut |patch| {
            assert!(patch.end() <= copy.len());
            let to = copy.as_mut_ptr().cast();
            // SAFETY: the copy holds the patch, is borrowed uniquely, and has the width of `element`.
            unsafe {
                match self.supply {
                    Supply::Stored(stored) => stored.load(target, patch, element, to),
                    Supply::Derived(recipe, wanted) => {
                        recipe.load(target, patch, wanted, element, to)
                    }
                }
            }
        });
    }

    /// The work of reading `span`, for [`Engine::crew`].
    #[inline]
    pub fn cost(&self, span: Span<'_>) -> usize {
        let is_converted = self.own != self.read_as && T::TYPE.is_float();
        match &self.supply {
            Supply::Stored(stored)
                if self.lends
                    && !is_converted
                    && span.is_contiguous()
                    && stored.plain_address(0..0).is_some() =>
            {
                span.len() * self.own.width()
            }
            Supply::Stored(_) | Supply::Derived(..) => self.staged_cost(span.len()),
        }
    }

    /// The work of reading `len` elements in the order that suits them.
    #[inline]
    pub fn bulk_cost(&self, len: usize) -> usize {
        match self.supply {
            Supply::Stored(_) => len * size_of::<T>(),
            Supply::Derived(..) => self.staged_cost(len),
        }
    }

    /// The work of staging `len` elements.
    #[inline]
    pub fn staged_cost(&self, len: usize) -> usize {
        len.saturating_mul(match self.supply {
            Supply::Stored(_) => size_of::<T>() * Self::STAGING_COST,
            Supply::Derived(recipe, _) => size_of::<T>() + recipe.cost(),
        })
    }

    /// The longest piece of `span` that one [`read`](Self::read) should ask for.
    #[inline]
    pub fn piece_len(&self, span: Span<'_>) -> usize {
        match self.borrow(span) {
            Some(_) => usize::MAX,
            None if span.is_transposed() => TRANSPOSED_STAGE,
            None => Self::PIECE,
        }
    }

    /// Calls `visit` on consecutive pieces of `span`, each with the index at which it starts.
    #[inline]
    pub fn for_each(
        &self,
        span: Span<'_>,
        stage: &mut Scratch<T>,
        mut visit: impl FnMut(usize, &[T]),
    ) {
        for piece in pieces(0..span.len(), self.piece_len(span)) {
            visit(piece.start, self.read(span.slice(piece), stage));
        }
    }
}
