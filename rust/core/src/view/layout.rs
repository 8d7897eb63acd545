//! How a view's elements are stored, and where they lie in its memory.

use std::fmt::{self, Display};
use std::ops::Range;

use super::walk::{Axes, Axis, Walk, copy_axes};
use crate::base::*;

/// The most axes that a view can have.
pub const MAX_AXES: usize = 32;

/// The most elements that a view can have: five levels of tiles.
pub const MAX_ELEMENTS: usize = 1 << 35;

/// The form of a view's elements in memory. Each reads exactly as its [`ElementType`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// As the type itself.
    Plain(ElementType),
    /// IEEE 754 half precision, which reads as `F32`. An output is rounded to nearest even.
    Float16,
    /// The upper half of an `F32`. An output is rounded to nearest even.
    Bfloat16,
    /// `u8`, which reads as `I16`. For inputs only.
    U8,
    /// `u16`, which reads as `I32`. For inputs only.
    U16,
    /// `u32`, which reads as `I64`. For inputs only.
    U32,
    /// One bit, the lowest of a byte first, which reads as `Bool`.
    Bit,
}

impl Encoding {
    /// The type that the elements read as.
    pub const fn element_type(self) -> ElementType {
        match self {
            Self::Plain(element) => element,
            Self::Float16 | Self::Bfloat16 => ElementType::F32,
            Self::U8 => ElementType::I16,
            Self::U16 => ElementType::I32,
            Self::U32 => ElementType::I64,
            Self::Bit => ElementType::Bool,
        }
    }

    /// The size of a stored element in bytes, but 1 for a bit, since a bitmap's places count bits.
    pub const fn width(self) -> usize {
        match self {
            Self::Plain(element) => element.width(),
            Self::U8 | Self::Bit => 1,
            Self::Float16 | Self::Bfloat16 | Self::U16 => 2,
            Self::U32 => 4,
        }
    }

    /// The number of places in a byte, as a power of two.
    pub(crate) const fn place_bits(self) -> u32 {
        if matches!(self, Self::Bit) { 3 } else { 0 }
    }
}

impl From<ElementType> for Encoding {
    fn from(element: ElementType) -> Self {
        Self::Plain(element)
    }
}

impl Display for Encoding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Plain(element) => return element.fmt(formatter),
            Self::Float16 => "float16",
            Self::Bfloat16 => "bfloat16",
            Self::U8 => "unsigned byte",
            Self::U16 => "unsigned short",
            Self::U32 => "unsigned int",
            Self::Bit => "bits",
        })
    }
}

/// The order of the bytes in an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    /// This machine's.
    Native,
    /// The other one.
    Swapped,
}

/// The type, shape and place of a view's elements, apart from the memory that holds them.
///
/// Bindings use it to learn which bytes a call needs before they borrow them.
#[derive(Debug, PartialEq, Eq)]
pub struct Layout {
    pub(super) encoding: Encoding,
    pub(super) order: ByteOrder,
    /// The place at which the element with index 0, 0, ... starts: a byte, or a bitmap's bit.
    pub(super) origin: usize,
    pub(super) axes: Axes,
    /// From the lowest element to the highest.
    pub(super) places: Range<usize>,
    size: usize,
}

/// The derived form copies the axes one by one, which short calls would notice.
impl Clone for Layout {
    fn clone(&self) -> Self {
        Self { axes: copy_axes(&self.axes), places: self.places.clone(), ..*self }
    }
}

impl Layout {
    /// `len` consecutive elements in native order, from byte 0.
    ///
    /// # Errors
    ///
    /// If `len` passes [`MAX_ELEMENTS`].
    pub fn flat(element: ElementType, len: usize) -> Result<Self> {
        require!(len <= MAX_ELEMENTS, "length {len} passes the limit of 2^35 elements");
        Ok(Self::line(element.into(), ByteOrder::Native, 0, len))
    }

    /// Consecutive elements, at most [`MAX_ELEMENTS`] of them, from an `origin` below 2^62.
    pub(crate) fn line(encoding: Encoding, order: ByteOrder, origin: usize, len: usize) -> Self {
        let places = origin..origin + len * encoding.width();
        let axes = copy_axes(&[Axis { len, stride: 1 }]);
        Self { encoding, order, origin, axes, places, size: len }
    }

    /// Elements that follow each other in row-major order, from `origin` and with the errors of
    /// [`encoded`](Self::encoded).
    #[inline(always)]
    pub fn contiguous(
        encoding: Encoding,
        order: ByteOrder,
        origin: usize,
        shape: &[usize],
    ) -> Result<Self> {
        let is_modest = |len: usize| (2..1 << 31).contains(&len) && origin < 1 << 62;
        match *shape {
            [len] if is_modest(len) => Ok(Self::line(encoding, order, origin, len)),
            [rows, len] if is_modest(rows) && is_modest(len) && rows * len <= MAX_ELEMENTS => {
                let axes = [Axis { len: rows, stride: len as isize }, Axis { len, stride: 1 }];
                let (axes, size) = (copy_axes(&axes), rows * len);
                let places = origin..origin + size * encoding.width();
                Ok(Self { encoding, order, origin, axes, places, size })
            }
            _ => Self::of(encoding, order, origin, Axis::row_major(shape.iter().copied(), 1)),
        }
    }

    /// Elements from byte `origin`, with a `(length, stride in elements)` for each axis.
    ///
    /// # Errors
    ///
    /// If a limit is passed, or an element would lie before byte 0 or past `isize::MAX`.
    pub fn new(
        element: ElementType,
        order: ByteOrder,
        origin: usize,
        axes: impl IntoIterator<Item = (usize, isize)>,
    ) -> Result<Self> {
        Self::encoded(element.into(), order, origin, axes)
    }

    /// As [`new`](Self::new), for elements in any encoding. The `origin` of a bitmap counts bits.
    pub fn encoded(
        encoding: Encoding,
        order: ByteOrder,
        origin: usize,
        axes: impl IntoIterator<Item = (usize, isize)>,
    ) -> Result<Self> {
        let axes = axes.into_iter().take(MAX_AXES + 1).map(|(len, stride)| Axis { len, stride });
        Self::of(encoding, order, origin, axes.collect())
    }

    pub(crate) fn of(
        encoding: Encoding,
        order: ByteOrder,
        origin: usize,
        mut axes: Axes,
    ) -> Result<Self> {
        require!(axes.len() <= MAX_AXES, "shape passes the limit of {MAX_AXES} axes");
        let (size, shape) = (Axis::count(&axes), || Axis::lengths(&axes));
        require!(size <= MAX_ELEMENTS, "shape {:?} passes the limit of 2^35 elements", shape());
        // A stride that is never taken may be anything, and must not overflow later sums.
        for axis in axes.iter_mut().filter(|axis| size == 0 || axis.len == 1) {
            axis.stride = 0;
        }
        let places = if size == 0 { 0..0 } else { reach(origin, &axes, encoding.width())? };
        let origin = if size == 0 { 0 } else { origin };
        Ok(Self { encoding, order, origin, axes, places, size })
    }

    /// The type of the elements.
    pub fn element_type(&self) -> ElementType {
        self.encoding.element_type()
    }

    /// How the elements are stored.
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// The length of each axis.
    pub fn shape(&self) -> Vec<usize> {
        Axis::lengths(&self.axes)
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.axes.len()
    }

    /// The number of elements.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The number of elements in one row along the first axis.
    pub fn row_len(&self) -> usize {
        Axis::count(self.axes.get(1..).unwrap_or_default())
    }

    /// The bytes from the lowest element to the highest.
    pub fn bytes(&self) -> Range<usize> {
        let bits = self.encoding.place_bits();
        self.places.start >> bits..(self.places.end + (1 << bits) - 1) >> bits
    }

    /// Moves the elements so that [`bytes`](Self::bytes) starts at 0.
    pub fn rebase(&mut self) {
        let skipped = self.bytes().start << self.encoding.place_bits();
        self.origin -= skipped;
        self.places = self.places.start - skipped..self.places.end - skipped;
    }

    /// Whether the elements follow each other in row-major order, with no gaps.
    pub fn is_contiguous(&self) -> bool {
        let mut step = 1;
        let continues = |axis: &Axis| {
            let continues = axis.len == 1 || axis.stride == step;
            step *= axis.len as isize;
            continues
        };
        self.size == 0 || self.axes.iter().rev().all(continues)
    }

    /// The first `len` elements of a contiguous layout, along one axis.
    pub fn prefix(&self, len: usize) -> Self {
        Self::line(self.encoding, self.order, self.origin, len.min(self.size))
    }

    /// Whether `output` names the very same elements, in a shape that suits an output for `self`.
    pub fn is_overwritten_by(&self, output: &Self) -> bool {
        (self.encoding, self.order, self.origin) == (output.encoding, output.order, output.origin)
            && (self.axes == output.axes || output.axes.len() == 1 && self.walk() == output.walk())
    }

    /// Whether this layout and `other`, whose memory starts `distance` bytes later, may share a byte. Those
    /// that interleave evenly, as the columns of a matrix do, share none.
    #[doc(hidden)]
    pub fn may_meet(&self, other: &Self, distance: isize) -> bool {
        let mut period = 0;
        for layout in [self, other] {
            for axis in &layout.axes {
                let mut step = axis.stride.unsigned_abs() * layout.encoding.width();
                while step != 0 {
                    (period, step) = (step, period % step);
                }
            }
        }
        let gap = other.origin as isize + distance - self.origin as isize;
        let gap = gap.checked_rem_euclid(period as isize).map(isize::cast_unsigned);
        gap.is_none_or(|gap| gap < self.encoding.width() || period - gap < other.encoding.width())
    }

    pub(crate) fn axes(&self) -> &[Axis] {
        &self.axes
    }

    /// The elements in row-major order.
    pub(crate) fn walk(&self) -> Walk {
        Walk::new(0, &self.axes)
    }
}

/// The places that the elements of a layout that is not empty cover.
fn reach(origin: usize, axes: &[Axis], width: usize) -> Result<Range<usize>> {
    // At most 2^35 steps of 2^63 elements of 8 bytes are taken, which `i128` holds.
    let (mut low, mut high) = (origin as i128, origin as i128 + width as i128);
    for axis in axes {
        let distance = (axis.len - 1) as i128 * axis.stride as i128 * width as i128;
        low += distance.min(0);
        high += distance.max(0);
    }
    if low < 0 || high > isize::MAX as i128 {
        return Err(out_of_bounds!("the strides reach bytes {low} to {high}, outside any memory"));
    }
    Ok(low as usize..high as usize)
}
