//! Other shapes and encodings of the same memory.

use std::ops::{Deref, Range};

use super::{Axes, Axis, Backing, Encoding, Layout, Strided, View, derive::Shaping};
use crate::base::*;

/// None of these copies. `strided` and the encodings take only a stored view, and the encodings
/// refuse any type but those that they name.
impl<M: Deref<Target = [u8]>> Strided<M> {
    /// Keeps `rows` along the first axis.
    ///
    /// # Errors
    ///
    /// If there is no axis, or `rows` leaves it.
    pub fn range(self, rows: Range<usize>) -> Result<Self> {
        self.layout.rows("the view")?;
        self.range_along(0, rows)
    }

    /// Keeps a `range` of `axis`, which may count from the end.
    ///
    /// # Errors
    ///
    /// If the axis is missing, or `range` leaves it.
    pub fn range_along(self, axis: isize, range: Range<usize>) -> Result<Self> {
        let axis = self.layout.resolve_axis("axis", axis)?;
        let len = self.layout.axes[axis].len;
        if range.start > range.end || range.end > len {
            return Err(out_of_bounds!("rows {range:?} are outside 0..{len}"));
        }
        self.shaped(&|axes| {
            let mut axes = Axes::from_slice(axes);
            axes[axis].len = range.len();
            Ok((axes[axis].at(range.start), axes))
        })
    }

    /// The same elements in another row-major shape.
    ///
    /// # Errors
    ///
    /// If `shape` has another number of elements, or joins axes that don't follow each other in memory.
    pub fn reshape(self, shape: &[usize]) -> Result<Self> {
        let (wanted, size) = (Axis::row_major(shape.iter().copied(), 1), self.layout.size());
        require!(Axis::count(&wanted) == size, "shape {shape:?} does not have {size} elements");
        let refusal =
            || invalid!("shape {shape:?} needs a copy of the view: store it with copy_to first");
        self.shaped(&|axes| {
            let axes = if size == 0 { Some(wanted.clone()) } else { restrided(axes, &wanted) };
            Ok((0, axes.ok_or_else(refusal)?))
        })
    }

    /// Picks from a contiguous view: index `i` is its element `offset + Σ i[k] * strides[k]`.
    ///
    /// # Errors
    ///
    /// If the view is not contiguous, the lengths differ, or an element lies outside the view.
    pub fn strided(self, offset: usize, shape: &[usize], strides: &[isize]) -> Result<Self> {
        self.check_stored("strided")?;
        require!(self.layout.is_contiguous(), "only a contiguous view can be strided");
        let is_paired = shape.len() == strides.len();
        require!(is_paired, "shape {shape:?} and strides {strides:?} differ in length");
        let (bounds, size) = (self.layout.places.clone(), self.layout.size());
        let picks = format_args!("offset {offset}, shape {shape:?} and strides {strides:?}");
        let outside = || out_of_bounds!("{picks} leave {size} elements");
        if offset > size {
            return Err(outside());
        }
        let axes = shape.iter().zip(strides).map(|(&len, &stride)| Axis { len, stride });
        let view = self.relaid(offset as isize, axes.collect())?;
        let Range { start, end } = view.layout.places;
        let is_inside = start == end || bounds.start <= start && end <= bounds.end;
        if is_inside { Ok(view) } else { Err(outside()) }
    }

    /// Makes axis `axes[i]` the axis `i`. A negative one counts from the end.
    ///
    /// # Errors
    ///
    /// Unless `axes` names each axis once.
    pub fn permute(self, axes: &[isize]) -> Result<Self> {
        let rank = self.layout.rank();
        require!(axes.len() == rank, "axes {axes:?} must name each of the {rank} axes once");
        self.layout.resolve_axes(axes)?;
        self.shaped(&|own| {
            Ok((0, axes.iter().map(|axis| own[axis.rem_euclid(rank as isize) as usize]).collect()))
        })
    }

    /// Reverses the axes.
    ///
    /// # Errors
    ///
    /// None: it has the form of the methods beside it.
    pub fn transpose(self) -> Result<Self> {
        self.shaped(&|axes| Ok((0, axes.iter().rev().copied().collect())))
    }

    /// Takes `i16`s as the bits of IEEE half-precision numbers, which read as `f32`.
    pub fn as_float16(self) -> Result<Self> {
        self.recoded("as_float16", &[(ElementType::I16, Encoding::Float16)])
    }

    /// Takes `i16`s as the bits of bfloat16 numbers, which read as `f32`.
    pub fn as_bfloat16(self) -> Result<Self> {
        self.recoded("as_bfloat16", &[(ElementType::I16, Encoding::Bfloat16)])
    }

    /// Takes `i8`s, `i16`s or `i32`s as unsigned. They read as the next wider type.
    pub fn as_unsigned(self) -> Result<Self> {
        use ElementType::{I8, I16, I32};
        let forms = [(I8, Encoding::U8), (I16, Encoding::U16), (I32, Encoding::U32)];
        self.recoded("as_unsigned", &forms)
    }

    fn recoded(mut self, name: &str, forms: &[(ElementType, Encoding)]) -> Result<Self> {
        self.check_stored(name)?;
        let own = self.layout.encoding;
        let form = forms.iter().find(|&&(element, _)| own == element.into());
        let taken = || forms.iter().map(|(element, _)| element.to_string()).collect::<Vec<_>>();
        require!(form.is_some(), "the view holds {own}, but {name} takes {}", taken().join(" or "));
        self.layout.encoding = form.map_or(own, |&(_, encoding)| encoding);
        Ok(self)
    }

    fn check_stored(&self, name: &str) -> Result<()> {
        let is_stored = !matches!(self.backing, Backing::Derived(_));
        require!(is_stored, "{name} can't take a derived view: store it with copy_to first");
        Ok(())
    }

    fn shaped(self, change: Shaping<'_>) -> Result<Self> {
        let Backing::Derived(recipe) = &self.backing else {
            let (offset, axes) = change(&self.layout.axes)?;
            return self.relaid(offset, axes);
        };
        let View { backing, layout, .. } = recipe.shaped(&self.layout, change)?;
        Ok(Self { backing, layout, ..self })
    }

    /// The callers keep the elements inside those of the view.
    fn relaid(self, offset: isize, axes: Axes) -> Result<Self> {
        let Layout { encoding, order, origin, .. } = self.layout;
        let origin = origin.wrapping_add_signed(offset * encoding.width() as isize);
        Ok(Self { layout: Layout::of(encoding, order, origin, axes)?, ..self })
    }
}

/// The lengths of `wanted`, with the strides that name the elements of `axes` in the same order, if any do.
fn restrided(axes: &[Axis], wanted: &[Axis]) -> Option<Axes> {
    let (mut result, mut run) = (Axes::from_slice(wanted), Axis::POINT);
    let mut outer = axes.iter().rev().filter(|axis| axis.len > 1);
    for axis in result.iter_mut().rev() {
        while !run.len.is_multiple_of(axis.len) {
            let next =
                outer.next().filter(|next| run.len == 1 || next.stride == run.at(run.len))?;
            run = if run.len == 1 { *next } else { Axis { len: run.len * next.len, ..run } };
        }
        axis.stride = run.stride;
        run = Axis { len: run.len / axis.len, stride: run.at(axis.len) };
    }
    Some(result)
}
