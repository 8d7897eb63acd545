//! Reducing all of a slice or a view.

use std::panic::resume_unwind;

use super::groups::{count_present, member_walk};
use crate::call::in_default_mode;
use crate::element::{with_element, with_type};
use crate::error::require;
use crate::exec::ONE_THREAD_BYTES;
use crate::kernel::Kernel;
use crate::op::{Add, Operator};
use crate::tally::Tally;
use crate::view::{Source, same_shape};
use crate::{Element, ElementType, Engine, Op, Result, Running, Scalar, View};

impl Engine {
    /// The tile-order sum of `values`. Integers wrap.
    ///
    /// ```
    /// assert_eq!(tilefold::Engine::new().sum(&[1.5, 2.0, 3.0]), 6.5);
    /// ```
    ///
    /// # Panics
    ///
    /// If there are more than [`MAX_ELEMENTS`](crate::MAX_ELEMENTS) values, or memory runs out.
    #[inline]
    pub fn sum<T: Element>(&self, values: &[T]) -> T {
        // One short tile is not worth a call.
        if (2..=32.min(1 << self.tuning.tile_bits)).contains(&values.len()) {
            return in_default_mode(|| Add::serial(T::ZERO, values));
        }
        let sum = self.sum_bytes(T::TYPE, bytemuck::cast_slice(values));
        T::from_raw(sum.to_bits())
    }

    /// Not generic, so that other crates don't compile the kernels again.
    fn sum_bytes(&self, element: ElementType, bytes: &[u8]) -> Scalar {
        with_element!(element, T => {
            let values: &[T] = bytemuck::cast_slice(bytes);
            if bytes.len() > ONE_THREAD_BYTES {
                let sum = self.whole(Op::Sum, &View::new(values), element);
                sum.unwrap_or_else(|error| resume_unwind(Box::new(error)))
            } else {
                in_default_mode(|| Kernel::new(self, Op::Sum).fold(values).into())
            }
        })
    }

    /// Reduces all of `input` in row-major tile order, with the arithmetic in `result`. An empty
    /// input gives the identity.
    ///
    /// # Errors
    ///
    /// If the input does not [widen](ElementType::check_widens_to) to `result`, or a mean's
    /// `result` is an integer type.
    pub fn whole(&self, op: Op, input: &View<'_>, result: ElementType) -> Result<Scalar> {
        op.check_types(input.layout().element_type(), result)?;
        with_element!(result, T => if let Some(values) = self.short_slice::<T>(input) {
            return Ok(in_default_mode(|| {
                let kernel = Kernel::new(self, op);
                let mut result = [kernel.fold(values)];
                kernel.finish(&mut result, values.len());
                result[0].into()
            }));
        });
        let mut running = Running::new(self, op, result);
        running.add(input)?;
        Ok(running.result())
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
        let element = first.element_type();
        require!(
            element == second.element_type(),
            "a holds {element}, but b holds {}",
            second.element_type()
        );
        require!(
            same_shape(first.axes(), second.axes()),
            "a has shape {:?}, but b has {:?}",
            first.shape(),
            second.shape()
        );
        if element == ElementType::I8 {
            return self.whole(Op::Sum, &a.widened(ElementType::I16)?.times(b)?, ElementType::I64);
        }
        require!(element.is_float(), "dot takes float, double or byte, not {element}");
        with_type!(element == ElementType::F32, T => {
            let mut tally = Tally::new(Kernel::<T>::new(self, Op::Sum));
            if let Some((a, b)) = self.short_slice(a).zip(b.as_slice()).filter(|_| tally.kernel.fuses()) {
                return Ok(in_default_mode(|| {
                    tally.extend_products(a, b);
                    tally.result().into()
                }));
            }
        }, true => f32, false => f64);
        self.whole(Op::Sum, &a.times(b)?, element)
    }

    /// The elements of `view`, if they are a slice that one thread should take with no more ado.
    #[inline]
    pub(crate) fn short_slice<'a, T: Element>(&self, view: &'a View<'_>) -> Option<&'a [T]> {
        view.as_slice().filter(|values| self.weigh(size_of_val(*values)) <= ONE_THREAD_BYTES)
    }
}

impl Running<'_> {
    /// Takes in the elements of `input`, in row-major order.
    ///
    /// # Errors
    ///
    /// As [`Engine::whole`], or if all pieces together pass [`MAX_ELEMENTS`](crate::MAX_ELEMENTS).
    pub fn add(&mut self, input: &View<'_>) -> Result<()> {
        self.check(input.layout())?;
        let engine = self.engine;
        engine.call(&[input], || {
            with_element!(self.element, T => {
                let kernel = Kernel::<T>::new(engine, self.op);
                let walk = member_walk(kernel, input.layout().axes());
                let source = Source::new(engine, input).absent_as(kernel.identity());
                self.update(|tally| tally.extend_in_parallel(engine, &source, walk.all()));
                if let Some(presence) = kernel.counted(&source) {
                    self.absent += walk.len() - count_present(engine, &presence, walk.all());
                }
            });
            Ok(())
        })
    }
}
