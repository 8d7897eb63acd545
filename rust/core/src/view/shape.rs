//! Other shapes and encodings of the same memory.

use std::ops::{Deref, Range};

use super::{Axes, Axis, Backing, Encoding, Layout, Strided};
use crate::error::{out_of_bounds, require};
use crate::{ElementType, Result};

/// These take a stored view. A derived one is refused: shape it first, and then derive.
impl<M: Deref<Target = [u8]>> Strided<M> {
    /// Keeps `rows` along the first axis.
    ///
    /// # Errors
    ///
    /// If there is no axis, or `rows` leaves it.
    pub fn range(self, rows: Range<usize>) -> Result<Self> {
        self.check_stored("range")?;
        let (first, _) = self.layout.rows("the view")?;
        if rows.start > rows.end || rows.end > first.len {
            return Err(out_of_bounds!("rows {rows:?} are outside 0..{}", first.len));
        }
        let mut axes = self.layout.axes.clone();
        axes[0].len = rows.len();
        self.relaid(first.at(rows.start), axes)
    }

    /// Gives a contiguous view another row-major shape.
    ///
    /// # Errors
    ///
    /// If the view is not contiguous, or `shape` has another number of elements.
    pub fn reshape(self, shape: &[usize]) -> Result<Self> {
        self.check_stored("reshape")?;
        let (axes, size) = (Axis::row_major(shape.iter().copied(), 1), self.layout.size());
        require!(self.layout.is_contiguous(), "only a contiguous view can be reshaped");
        require!(Axis::count(&axes) == size, "shape {shape:?} does not have {size} elements");
        self.relaid(0, axes)
    }

    /// Picks from a contiguous view: index `i` is its element `offset + Σ i[k] * strides[k]`.
    ///
    /// # Errors
    ///
    /// If the view is not contiguous, the lengths differ, or an element lies outside the view.
    pub fn strided(self, offset: usize, shape: &[usize], strides: &[isize]) -> Result<Self> {
        self.check_stored("strided")?;
        require!(self.layout.is_contiguous(), "only a contiguous view can be strided");
        require!(
            shape.len() == strides.len(),
            "shape {shape:?} and strides {strides:?} differ in length"
        );
        let (bounds, size) = (self.layout.places.clone(), self.layout.size());
        let outside = || {
            out_of_bounds!(
                "offset {offset}, shape {shape:?} and strides {strides:?} leave {size} elements"
            )
        };
        if offset > size {
            return Err(outside());
        }
        let axes = shape.iter().zip(strides).map(|(&len, &stride)| Axis { len, stride });
        let view = self.relaid(offset as isize, axes.collect())?;
        let places = &view.layout.places;
        let is_inside =
            places.is_empty() || (bounds.start <= places.start && places.end <= bounds.end);
        if is_inside { Ok(view) } else { Err(outside()) }
    }

    /// Makes axis `axes[i]` the axis `i`. A negative one counts from the end.
    ///
    /// # Errors
    ///
    /// Unless `axes` names each axis once.
    pub fn permute(self, axes: &[isize]) -> Result<Self> {
        self.check_stored("permute")?;
        let rank = self.layout.rank();
        require!(axes.len() == rank, "axes {axes:?} must name each of the {rank} axes once");
        self.layout.resolve_axes(axes)?;
        let own = |&axis: &isize| self.layout.axes[axis.rem_euclid(rank as isize) as usize];
        let axes = axes.iter().map(own).collect();
        self.relaid(0, axes)
    }

    /// Reverses the axes.
    ///
    /// # Errors
    ///
    /// If the view is derived.
    pub fn transpose(mut self) -> Result<Self> {
        self.check_stored("transpose")?;
        self.layout.axes.reverse();
        Ok(self)
    }

    /// Takes `i16`s as the bits of IEEE half-precision numbers, which read as `f32`.
    ///
    /// # Errors
    ///
    /// If the view holds another type.
    pub fn as_float16(self) -> Result<Self> {
        self.recoded("as_float16", &[(ElementType::I16, Encoding::Float16)])
    }

    /// Takes `i16`s as the bits of bfloat16 numbers, which read as `f32`.
    ///
    /// # Errors
    ///
    /// If the view holds another type.
    pub fn as_bfloat16(self) -> Result<Self> {
        self.recoded("as_bfloat16", &[(ElementType::I16, Encoding::Bfloat16)])
    }

    /// Takes `i8`s, `i16`s or `i32`s as unsigned. They read as the next wider type.
    ///
    /// # Errors
    ///
    /// If the view holds another type.
    pub fn as_unsigned(self) -> Result<Self> {
        use ElementType::{I8, I16, I32};
        self.recoded(
            "as_unsigned",
            &[(I8, Encoding::U8), (I16, Encoding::U16), (I32, Encoding::U32)],
        )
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

    pub(crate) fn check_stored(&self, name: &str) -> Result<()> {
        require!(
            !matches!(self.backing, Backing::Derived(_)),
            "{name} can't take a derived view: shape first, then derive"
        );
        Ok(())
    }

    /// The callers keep the elements inside those of the view.
    fn relaid(self, offset: isize, axes: Axes) -> Result<Self> {
        let Layout { encoding, order, origin, .. } = self.layout;
        let origin = origin.wrapping_add_signed(offset * encoding.width() as isize);
        Ok(Self { layout: Layout::of(encoding, order, origin, axes)?, ..self })
    }
}
