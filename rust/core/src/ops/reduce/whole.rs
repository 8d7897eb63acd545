//! Reducing all of a slice or a view.

use crate::loops::matrices::{BYTE_DEPTH, Pairing, add_byte_rows};
use crate::{base::*, exec::Engine, groups::*, loops::*, ops::call::one_result, view::*};

impl Engine {
    /// The tile-order sum of `values`. Integers wrap.
    ///
    /// ```
    /// assert_eq!(tilefold::Engine::new().sum(&[1.5, 2.0, 3.0]), 6.5);
    /// ```
    ///
    /// # Panics
    ///
    /// If there are more than [`MAX_ELEMENTS`] values, or memory runs out.
    pub fn sum<T: Element>(&self, values: &[T]) -> T {
        // One short tile is not worth a call.
        if (2..=32.min(1 << self.tuning.tile_bits)).contains(&values.len()) {
            return in_default_mode(|| Add::serial(T::ZERO, values));
        }
        T::from_raw(self.sum_bytes(T::TYPE, bytemuck::cast_slice(values)).to_bits())
    }

    /// Not generic, so that other crates don't compile the kernels again.
    fn sum_bytes(&self, element: ElementType, bytes: &[u8]) -> Scalar {
        with_element!(element, T => {
            let values: &[T] = bytemuck::cast_slice(bytes);
            if bytes.len() > BYTES_PER_THREAD {
                let sum = self.whole(Op::Sum, &View::new(values), element);
                sum.unwrap_or_else(|error| panic!("{error}"))
            } else {
                in_default_mode(|| Kernel::new(self, Op::Sum).fold(values).into())
            }
        })
    }

    /// Reduces all of `input` in row-major tile order, with the arithmetic in `result`. An empty
    /// input gives the identity. So integers wrap in `result`, and `I64` gives their true sum.
    ///
    /// # Errors
    ///
    /// If the input does not [widen](ElementType::check_widens_to) to `result`, or a mean's
    /// `result` is an integer type.
    pub fn whole(&self, op: Op, input: &View<'_>, result: ElementType) -> Result<Scalar> {
        op.check_types(input.layout().element_type(), result)?;
        with_element!(result, T => {
            if let Some(values) = self.short_slice::<T>(input).filter(|_| op != Op::Product) {
                let total = in_default_mode(|| Kernel::new(self, op).fold(values));
                if op != Op::Mean {
                    return Ok(total.into());
                } else if total.is_finite() {
                    return Ok(in_default_mode(|| mean_of(total, values.len() as i64)).into());
                }
            }
        });
        let reduce = |to| {
            let split = Split::whole(input.layout());
            one_result(to, |out| self.reduce(op, input, Groups::of(&split, out.layout())?, out))
        };
        let (own, is_extreme) = (input.value_type(), matches!(op, Op::Min | Op::Max));
        if is_extreme && own.is_integer() && result.is_integer() && own.width() < result.width() {
            // Narrow lanes are quicker, and only their identity may stand for another value.
            let identity = with_width!(own, T => Kernel::<T>::new(self, op).identity().into());
            let extreme: Scalar = reduce(own)?;
            if extreme != identity {
                return Ok(Scalar::from_bits(result, extreme.to_whole().cast_unsigned()));
            }
        }
        reduce(result)
    }

    /// The sum of `a.times(b)`, for two views of one shape and type. Bytes give the exact `I64`.
    ///
    /// ```
    /// use tilefold::{Engine, View};
    ///
    /// let dot = Engine::new().dot(&View::new(&[1.0, 2.0]), &View::new(&[3.0, 4.0]))?;
    /// assert_eq!(dot.get(), Some(11.0));
    /// # Ok::<(), tilefold::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the shapes or types differ, or the type is neither floating nor `I8`.
    pub fn dot(&self, a: &View<'_>, b: &View<'_>) -> Result<Scalar> {
        let (first, second) = (a.layout(), b.layout());
        let (element, other) = (first.element_type(), second.element_type());
        require!(element == other, "a holds {element}, but b holds {other}");
        let is_alike = same_shape(first.axes(), second.axes());
        require!(is_alike, "a has shape {:?}, but b has {:?}", first.shape(), second.shape());
        if element == ElementType::I8 {
            if let Some((a, b)) = self.short_slice(a).zip(b.as_slice()) {
                let mut sum = [0];
                for (a, b) in a.chunks(BYTE_DEPTH).zip(b.chunks(BYTE_DEPTH)) {
                    let b = Rows::dense(b, b.len());
                    add_byte_rows(self.target, Pairing::Product, a, b, &mut sum);
                }
                return Ok(sum[0].into());
            }
            return self.whole(Op::Sum, &a.times(b)?, ElementType::I64);
        }
        require!(element.is_float(), "dot takes float, double or byte, not {element}");
        with_float!(element, T => {
            let mut tally = Tally::new(Kernel::<T>::new(self, Op::Sum));
            let slices = self.short_slice(a).zip(b.as_slice());
            if let Some((a, b)) = slices.filter(|_| tally.kernel.fuses()) {
                return Ok(in_default_mode(|| {
                    tally.extend_products(a, b);
                    tally.result().into()
                }));
            }
        });
        self.whole(Op::Sum, &a.times(b)?, element)
    }

    /// The elements of `view`, if they are a slice that one thread should take with no more ado.
    #[inline(always)]
    pub(crate) fn short_slice<'a, T: Element>(&self, view: &'a View<'_>) -> Option<&'a [T]> {
        let values = view.as_slice().filter(|_| !self.is_rehearsing)?;
        (self.weigh(size_of_val(values)) <= BYTES_PER_THREAD).then_some(values)
    }
}
