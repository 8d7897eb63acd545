//! Reading any view as slices of one type: the *load* and *map* stages of every call.
//!
//! Inner loops take aligned elements in native order. A [`Source`] lends them the view's own memory
//! where it has that form. Everything else (conversions, encodings, odd strides, lent memory and the
//! steps of a derived view) passes through a small staging buffer.

use std::{marker::PhantomData, slice};

use super::{Contents, Rows, Span, Stored, View, derive::*, region::*};
use crate::{base::*, exec::Engine, simd::*};

/// No sum of finite values overflows once they are multiplied by this, `2^-40`.
pub const SHRINKING: f64 = 1.0 / (1_u64 << 40) as f64;

/// Reads a view's elements as `T`. Absent ones read as zero.
#[derive(Clone, Copy)]
pub(crate) struct Source<'a, T> {
    reader: Reader<'a>,
    element: PhantomData<&'a [T]>,
}

/// All of a [`Source`] but its type, so that its code is compiled once.
#[derive(Clone, Copy)]
struct Reader<'a> {
    target: Target,
    supply: Supply<'a>,
    /// The type that holds the view's values, and the one that they are read as.
    own: ElementType,
    read_as: ElementType,
    /// Whether the view's memory may be lent out, which it can't while a sink writes to it.
    lends: bool,
    /// Whether each value is multiplied by [`SHRINKING`].
    shrinks: bool,
}

#[derive(Clone, Copy)]
enum Supply<'a> {
    Stored(Stored),
    Derived(&'a Recipe, Wanted),
}

impl<'a, T: Element> Source<'a, T> {
    /// How many elements of a sequence are staged at a time. They leave half of the first cache free.
    pub const PIECE: usize = if size_of::<T>() == 8 { STAGE / 2 } else { STAGE };

    /// Converts each value to `T`.
    pub fn new(engine: &Engine, view: &'a View<'_>) -> Self {
        Self::bits_as(engine, view, T::TYPE)
    }

    /// Reads each element's bits as the integer `T` of its width. A mask gives 0 and 1.
    pub fn bits(engine: &Engine, view: &'a View<'_>) -> Self {
        Self::bits_as(engine, view, view.layout.element_type().as_number())
    }

    /// Reads bytes that are zero just where the values are.
    pub fn flags(engine: &Engine, view: &'a View<'_>) -> Self {
        let is_byte = view.value_type() == ElementType::I8;
        Self::bits_as(engine, view, if is_byte { ElementType::I8 } else { ElementType::Bool })
    }

    /// Converts each value to `read_as`, and reads its bits as the integer `T` of that width.
    pub fn bits_as(engine: &Engine, view: &'a View<'_>, read_as: ElementType) -> Self {
        let supply = match view.contents() {
            Contents::Stored(stored) => Supply::Stored(stored),
            Contents::Derived(recipe) => Supply::Derived(recipe, Wanted::Values { absent: 0 }),
        };
        let (target, own) = (engine.target, view.value_type());
        Reader { target, supply, own, read_as, lends: true, shrinks: false }.typed()
    }

    /// Reads what a sink writes to. Everything is staged, so that it can then be overwritten.
    pub(super) fn of_output(target: Target, stored: Stored) -> Self {
        let (supply, own) = (Supply::Stored(stored), stored.encoding.element_type());
        let read_as = own.as_number();
        Reader { target, supply, own, read_as, lends: false, shrinks: false }.typed()
    }

    /// The same source, with `value` in the place of each absent element.
    pub fn absent_as(mut self, value: T) -> Self {
        if let Supply::Derived(_, Wanted::Values { absent }) = &mut self.reader.supply {
            *absent = value.to_raw();
        }
        self
    }

    /// If elements may be absent, a source with 1 at the offsets of those that are present, and 0
    /// at the others.
    pub fn presence<P: Element>(&self) -> Option<Source<'a, P>> {
        let Supply::Derived(recipe, _) = self.reader.supply else { return None };
        let (supply, own) = (Supply::Derived(recipe, Wanted::Presence), ElementType::Bool);
        recipe.is_masked().then(|| Reader { supply, own, read_as: P::TYPE, ..self.reader }.typed())
    }

    /// The same floating values, times [`SHRINKING`].
    pub fn shrunk(&self) -> Self {
        Reader { lends: false, shrinks: true, ..self.reader }.typed()
    }

    /// The same elements, converted to another type. Absent ones read as zero again.
    pub fn cast<F: Element>(&self) -> Source<'a, F> {
        Reader { read_as: F::TYPE, ..self.reader }.typed().absent_as(F::ZERO)
    }

    /// The same elements before they are converted. `F` holds their type, and a mask gives flags.
    pub fn unconverted<F: Element>(&self) -> Source<'a, F> {
        Reader { read_as: self.reader.own, ..self.reader }.typed()
    }

    /// The type that holds the view's values.
    pub fn own_type(&self) -> ElementType {
        self.reader.own
    }

    /// Whether the view's memory holds plain `T`s, which may be lent out.
    pub fn is_plain(&self) -> bool {
        self.reader.plain().is_some_and(|stored| stored.plain_address(0..0).is_some())
    }

    /// `patch` where it lies, if it is rows of plain `T`s.
    pub fn patch(&self, patch: Patch) -> Option<Rows<'a, T>> {
        rows_of(self.reader.plain()?, patch)
    }

    /// If `region` is the product of two plain matrices of `T`, their rows. A factor that doesn't
    /// change along them has rows of one value.
    pub fn factors(&self, region: Region<'_>) -> Option<[Rows<'a, T>; 2]> {
        let Reader { target, supply, lends, .. } = self.reader;
        let Supply::Derived(recipe, Wanted::Values { .. }) = supply else { return None };
        let (patch, steps) = (region.as_patch().filter(|_| lends)?, recipe.factors()?);
        let rows = |step| recipe.stored::<T>(target, step, patch).and_then(|(a, b)| rows_of(&a, b));
        Some([rows(steps[0])?, rows(steps[1])?])
    }

    /// `region` itself, if it is a slice of `T`.
    pub fn borrow<'r>(&self, region: impl Into<Region<'r>>) -> Option<&'a [T]> {
        let region = region.into();
        let start = self.reader.slice_start(&region)?;
        // SAFETY: the elements are aligned neighbours in the view, any bits are a valid `T`, and no
        // sink writes to a source that lends.
        Some(unsafe { slice::from_raw_parts(start.cast(), region.len()) })
    }

    /// The elements of `region` in row-major order, borrowed or staged.
    pub fn read<'r, 's>(&self, region: impl Into<Region<'r>>, stage: &'s mut Scratch<T>) -> &'s [T]
    where
        'a: 's,
    {
        let region = region.into();
        self.borrow(region).unwrap_or_else(|| self.stage(region, stage))
    }

    /// The rows of `region`, where they lie or staged.
    pub fn rows<'s>(&self, region: Region<'_>, stage: &'s mut Scratch<T>) -> Rows<'s, T>
    where
        'a: 's,
    {
        let in_place = region.as_patch().and_then(|patch| self.patch(patch));
        in_place.unwrap_or_else(|| Rows::dense(self.stage(region, stage), region.columns.len()))
    }

    /// The cache lines that reading `region` will need, if it is runs of a stored view.
    pub fn ahead(&self, region: Region<'_>) -> Ahead {
        self.reader.ahead(region).unwrap_or(Ahead::NOTHING)
    }

    /// If `region` is a plain matrix of `T` whose absent elements read as zero, its rows with those still in them,
    /// and whether they are its NaNs.
    pub fn unmasked(&self, region: Region<'_>) -> Option<(Rows<'a, T>, bool)> {
        let Reader { target, supply, lends, .. } = self.reader;
        let Supply::Derived(recipe, Wanted::Values { absent: 0 }) = supply else { return None };
        let patch = region.as_patch().filter(|_| lends)?;
        let (stored, own) = recipe.stored::<T>(target, recipe.result.value, patch)?;
        let rows = rows_of(&stored, own).filter(|rows| rows.len == patch.columns.len)?;
        Some((rows, recipe.skips_just_nan(T::TYPE)))
    }

    /// A private copy of the elements of `region`, in row-major order.
    pub fn stage<'r, 's>(
        &self,
        region: impl Into<Region<'r>>,
        stage: &'s mut Scratch<T>,
    ) -> &'s mut [T] {
        let region = region.into();
        let copy = stage.take(region.len());
        self.copy(region, copy);
        copy
    }

    /// Copies the elements of `region` to `copy`, in row-major order.
    pub fn copy<'r>(&self, region: impl Into<Region<'r>>, copy: &mut [T]) {
        self.reader.copy(&region.into(), bytemuck::cast_slice_mut(copy));
    }

    /// The work of reading one element for [`Engine::crew`], given whether neighbours are read together.
    pub fn cost(&self, is_contiguous: bool) -> usize {
        let Reader { own, read_as, .. } = self.reader;
        let is_widened = own != read_as && !read_as.is_float();
        match &self.reader.supply {
            Supply::Stored(_) if is_contiguous && (is_widened || self.is_plain()) => own.width(),
            Supply::Stored(_) => size_of::<T>() * STAGING_COST,
            Supply::Derived(recipe, _) => size_of::<T>() + recipe.cost,
        }
    }

    /// The longest piece of `span` that one [`read`](Self::read) should ask for.
    pub fn piece_len(&self, span: Span<'_>) -> usize {
        match self.borrow(span) {
            Some(_) => usize::MAX,
            None if span.is_transposed() => TRANSPOSED_STAGE,
            None => Self::PIECE,
        }
    }

    /// Calls `visit` on consecutive pieces of `span`, each with the index at which it starts.
    pub fn for_each(&self, span: Span, stage: &mut Scratch<T>, mut visit: impl FnMut(usize, &[T])) {
        for piece in pieces(0..span.len(), self.piece_len(span)) {
            visit(piece.start, self.read(span.slice(piece), stage));
        }
    }
}

fn rows_of<'a, T: Element>(stored: &Stored, patch: Patch) -> Option<Rows<'a, T>> {
    let (Patch { offset, rows, columns, .. }, end) = (patch, stored.offsets().end);
    let pitch = if rows.len == 1 { rows.stride.max(0) } else { rows.stride };
    let pitch = usize::try_from(pitch).ok().filter(|_| columns.len == 1 || columns.stride == 1)?;
    let start = stored.plain_address(offset..end)?;
    // SAFETY: the range is inside the view and aligned, and no sink writes to a source that lends.
    Some(unsafe { Rows::new(start.cast(), (end - offset) as usize, columns.len, pitch) })
}

impl<'a> Reader<'a> {
    fn typed<T: Element>(self) -> Source<'a, T> {
        assert_eq!(self.read_as.width(), size_of::<T>());
        Source { reader: self, element: PhantomData }
    }

    /// The stored elements, if they need no conversion and may be lent out.
    fn plain(&self) -> Option<&Stored> {
        let Supply::Stored(stored) = &self.supply else { return None };
        let is_plain = self.own == self.read_as && stored.encoding == self.own.into();
        (self.lends && is_plain).then_some(stored)
    }

    fn ahead(&self, region: Region<'_>) -> Option<Ahead> {
        let Supply::Stored(stored) = self.supply else { return None };
        let Patch { offset, rows, columns, .. } = region.as_patch()?;
        let (runs, run) = if columns.stride == 1 { (rows, columns) } else { (columns, rows) };
        let (start, width) = (stored.address(offset..offset + 1)?, stored.encoding.width());
        let pitch = runs.stride * width as isize;
        (run.stride == 1).then(|| Ahead::new(start, run.len * width, runs.len, pitch))
    }

    #[inline(never)]
    fn slice_start(&self, region: &Region<'_>) -> Option<*mut u8> {
        if region.len() == 0 {
            return Some(std::ptr::dangling_mut::<u64>().cast());
        }
        self.plain()?.plain_address(region.as_range()?)
    }

    #[inline(never)]
    fn copy(&self, region: &Region<'_>, copy: &mut [u8]) {
        let Self { target, read_as, .. } = *self;
        region.for_each_patch(&mut |patch| {
            assert!(patch.end() * read_as.width() <= copy.len());
            let to = copy.as_mut_ptr();
            // SAFETY: the copy holds the patch, is aligned, and is borrowed uniquely.
            unsafe {
                match self.supply {
                    Supply::Stored(stored) => stored.load(target, patch, read_as, to),
                    Supply::Derived(recipe, wanted) => {
                        recipe.load(target, patch, wanted, read_as, to)
                    }
                }
            }
        });
        if self.shrinks {
            with_float!(read_as, T => shrink::<T>(bytemuck::cast_slice_mut(copy)));
        }
    }
}

/// Multiplies floating values by [`SHRINKING`].
pub(crate) fn shrink<T: Element>(values: &mut [T]) {
    let factor = T::from_f64(SHRINKING);
    values.iter_mut().for_each(|value| *value = value.times(factor));
}
